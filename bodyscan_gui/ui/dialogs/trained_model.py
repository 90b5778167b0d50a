"""Choosing a group's own trained model."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from bodyscan_gui.progress import Progress
from bodyscan_gui.quantities import describe
from bodyscan_gui.report.units import format_value
from bodyscan_gui.ui.state.jobs import Lane
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import ask_file, pattern
from bodyscan_gui.ui.widgets.parts import button, column, configured, label, row

if TYPE_CHECKING:
    from bodyscan_gui.trained import TrainedModel

_ABOUT = (
    "A model trained on your own cohort, in the cohort window or with “bodyscan train”, gives body composition in "
    "place of the built-in predictor. Only the measures that it learned are reported, and the report names it."
)


class TrainedModelPage(QWidget):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work = work
        self.in_use, self._origin = label("", "heading"), label("", "muted", wrap=True)
        self.errors = configured(QTreeWidget(), rootIsDecorated=False, accessibleName="Errors of the model")
        self.errors.setHeaderLabels(["Measure", "Sex", "People", "RMSE on people left out"])
        self.errors.setColumnWidth(0, 220)
        self.choose, self.clear = button("Choose a model…", self._choose), button("Use none", self._adopt_none)
        actions = row(self.choose, self.clear, None)
        self.setLayout(
            column(6, label(_ABOUT, "muted", wrap=True), actions, self.in_use, self._origin, self.errors, gap=10)
        )
        work.settings.changed.connect(self._follow)
        self._follow()

    def _choose(self) -> None:
        if path := ask_file(self, "Trained model", pattern("Models", (".npz",))):
            self._work.jobs.submit(Lane.FILES, partial(_load, path), partial(self._adopt, path))

    def _adopt(self, path: Path, model: "TrainedModel") -> None:
        self._work.settings.trained_model = path
        # The name may be the same and the file new.
        self._work.fitting.reload_calibration()
        self._show(model)

    def _adopt_none(self) -> None:
        self._work.settings.trained_model = None

    def _follow(self, setting: str = "trained_model") -> None:
        if setting == "trained_model":
            self._show(None)
            if path := self._work.settings.trained_model:
                self._work.jobs.submit(Lane.FILES, partial(_load, path), self._show)

    def _show(self, model: "TrainedModel | None") -> None:
        path, units = self._work.settings.trained_model, self._work.settings.units
        self.in_use.setText(f"In use: {path.stem}" if path else "The built-in predictor is in use.")
        self.clear.setEnabled(path is not None)
        self.errors.clear()
        self._origin.clear()
        if model and path:
            about = model.provenance
            self._origin.setText(f"{model.title}, trained on {about.trained_on}. {about.description}")
            for name, sex, people, rmse in model.summary[["measure", "sex", "people", "rmse"]].itertuples(index=False):
                QTreeWidgetItem(self.errors, [describe(name).label, sex, str(people), format_value(name, rmse, units)])


def _load(path: Path, progress: Progress) -> "TrainedModel":
    from bodyscan_gui.trained import TrainedModel

    return TrainedModel.load(path)
