"""Teaching the product a site's tape protocol and its camera."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QTabWidget, QTreeWidget, QTreeWidgetItem, QWidget

from bodyscan_gui.progress import Progress
from bodyscan_gui.quantities import describe
from bodyscan_gui.report.units import format_value
from bodyscan_gui.ui.dialogs.sheet import Sheet
from bodyscan_gui.ui.dialogs.station import StationPage
from bodyscan_gui.ui.dialogs.trained_model import TrainedModelPage
from bodyscan_gui.ui.scanning.research_page import ResearchPage
from bodyscan_gui.ui.state.jobs import Lane
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import ask_file, ask_where_to_save, pattern
from bodyscan_gui.ui.widgets.parts import button, column, configured, frame, label, row

if TYPE_CHECKING:
    from bodyscan_gui.calibration import Calibration

_TABLES = pattern("Tables", (".csv", ".tsv", ".txt", ".xlsx"))
_ABOUT = (
    "A calibration makes the reported measures agree with your own tape. It is learned from the results of "
    "“bodyscan batch” and a table of your measures for the same IDs. Body composition is not changed."
)


class CalibrationDialog(Sheet):
    def __init__(self, parent: QWidget, work: Workstation) -> None:
        super().__init__(parent, work, "Calibration")
        self.in_use = label("", "heading")
        self.errors = configured(QTreeWidget(), rootIsDecorated=False, accessibleName="Errors of the calibration")
        self.errors.setHeaderLabels(["Measure", "Sex", "People", "Mean error on people left out"])
        self.errors.setColumnWidth(0, 220)
        self.learn = button("Learn from files…", self._learn)
        self.choose = button("Choose a saved one…", self._choose)
        self.clear = button("Use none", partial(self._adopt, None, None))
        actions = row(self.learn, self.choose, self.clear, None)
        protocol = column(6, label(_ABOUT, "muted", wrap=True), actions, self.in_use, self.errors, gap=10)
        self.station = StationPage(work)
        self.tabs = QTabWidget()
        self.tabs.addTab(frame(protocol), "Tape protocol")
        self.tabs.addTab(self.station, "Camera station")
        self.trained = TrainedModelPage(work)
        self.tabs.addTab(self.trained, "Trained model")
        self.research = ResearchPage(work)
        self.tabs.addTab(self.research, "Research models")
        self.tabs.setMinimumHeight(430)
        self.fill(self.tabs, width_px=760)
        self._show(None)
        if path := work.settings.calibration:
            work.jobs.submit(Lane.FILES, partial(_load, path), self._show)

    def _learn(self) -> None:
        results = ask_file(self, "1 of 3: the results of a batch", _TABLES)
        reference = results and ask_file(self, "2 of 3: your own measures of the same people", _TABLES)
        out = reference and ask_where_to_save(self, "3 of 3: where to save it", "our tape.npz", "Calibration")
        if not (results and reference and out):
            return

        def learn(progress: Progress) -> "Calibration":
            from bodyscan_gui.research.calibrate import calibrate_files

            return calibrate_files(results, reference, out, overwrite=True)

        self.notice.say("Learning the calibration…")
        self.work.jobs.submit(Lane.FILES, learn, partial(self._adopt, out), title="Learning the calibration")

    def _choose(self) -> None:
        if path := ask_file(self, "Calibration", pattern("Calibrations", (".npz",))):
            self.work.jobs.submit(Lane.FILES, partial(_load, path), partial(self._adopt, path))

    def _adopt(self, path: Path | None, calibration: "Calibration | None") -> None:
        self.work.settings.calibration = path
        # The name may be the same and the file new.
        self.work.fitting.reload_calibration()
        self.notice.say("")
        self._show(calibration)

    def _show(self, calibration: "Calibration | None") -> None:
        path, units = self.work.settings.calibration, self.work.settings.units
        self.in_use.setText(f"In use: {path.stem}" if path else "No calibration is in use.")
        self.clear.setEnabled(path is not None)
        self.errors.clear()
        for name, sex, people, error in calibration.summary.itertuples(index=False) if calibration else ():
            QTreeWidgetItem(self.errors, [describe(name).label, sex, str(people), format_value(name, error, units)])


def _load(path: Path, progress: Progress) -> "Calibration":
    from bodyscan_gui.calibration import Calibration

    return Calibration.load(path)
