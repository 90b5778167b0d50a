"""The cohort window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QCloseEvent, QDesktopServices
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QWidget

from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.cohort.browser import Browser
from bodyscan_gui.ui.cohort.desk import CohortDesk, RowEditor
from bodyscan_gui.ui.cohort.jobs import CohortJobs
from bodyscan_gui.ui.cohort.table import CohortTable, Entry
from bodyscan_gui.ui.cohort.tools import CohortTools
from bodyscan_gui.ui.state.archive import FOR_ADMINISTRATORS
from bodyscan_gui.ui.state.jobs import Lane
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import TABLES, ask_file
from bodyscan_gui.ui.widgets.form import confirm
from bodyscan_gui.ui.widgets.job_progress import JobProgress
from bodyscan_gui.ui.widgets.notices import Notice, Placeholder
from bodyscan_gui.ui.widgets.parts import OneLine, button, column, configured, frame, icon_button, menu_button, row

if TYPE_CHECKING:
    from bodyscan_gui.research.cohort.results_table import ResultsTable
    from bodyscan_gui.research.cohort.review import Cohort

_WELCOME = "Run a manifest, or open the results of a batch, to look through the fits and correct their masks."
_HINT = "Double-click a row to correct its masks. Corrections are kept for every later run."


class CohortWindow(QMainWindow):
    def __init__(self, parent: QWidget, work: Workstation) -> None:
        super().__init__(parent)
        configured(self, windowTitle="BodyScan cohort")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumSize(1100, 620)
        self.resize(1366, 728)
        self._work, self.desk = work, CohortDesk(self, work)
        self.table = CohortTable(self, work.settings.units)
        self._jobs, self._tools = CohortJobs(self, work.settings, self.desk.jobs), CohortTools(self, self.desk.jobs)
        self._offered: Callable[[], object] = lambda: None
        self.browser, self.editor = Browser(self.table), RowEditor(self, self.desk, self.table)
        self.pages = QStackedWidget()
        welcome = Placeholder("account-group-outline", "No cohort is open", _WELCOME)
        for page in (welcome, self.browser, self.editor.pane):
            self.pages.addWidget(page)
        self._progress = JobProgress(self.desk.jobs, lambda: self.desk.job)
        self.offer = button("", lambda: self._offered())
        self.notice = Notice(self.offer, icon_button("close", "Dismiss", lambda: self._say("")))
        self.left_out = Notice(icon_button("close", "Dismiss", lambda: self.left_out.say("")))
        body = column(self.notice, self.left_out, self.pages, gap=10, margin=14, grows=[self.pages])
        foot = frame(
            row(6, self._progress, self.editor.back, self.editor.save, margin=10, grows=[self._progress]), "footer"
        )
        foot.setFixedHeight(54)
        self.setCentralWidget(frame(column(self._head(), body, foot, gap=0)))

        self.browser.correction_asked.connect(self.editor.open)
        self.browser.box_asked.connect(self.editor.draw_box)
        self.editor.changed.connect(self._turn_page)
        self.desk.jobs.changed.connect(self._refresh)
        self.desk.jobs.failed.connect(partial(self._say, tone="failed"))
        self.desk.jobs.noted.connect(lambda text: self.left_out.say(text, "review"))
        self._jobs.table_asked.connect(lambda: self.left_out.say(""))
        self._jobs.table_written.connect(self.open_results)
        self._jobs.learned.connect(self._offer_learned)
        self._tools.registered.connect(self._offer_space)
        self._tools.written.connect(lambda text, folder: self._offer_file(text, "Open the folder", folder))
        self._jobs.validated.connect(self._offer_pdf)
        self.editor.leave()

    def open_results(self, path: Path | None) -> None:
        def show(found: "tuple[Cohort | ResultsTable, list[Entry]]") -> None:
            self.table.show_cohort(*found)
            self.editor.leave()

        if path:
            self.desk.jobs.submit(Lane.FILES, partial(_read_cohort, path), show, title="Opening the results")

    def closeEvent(self, event: QCloseEvent) -> None:
        if not (self.editor.may_leave() and self._may_stop()):
            event.ignore()
            return
        self.hide()
        self.desk.jobs.close()

    def _head(self) -> QWidget:
        self._title = OneLine("", "brand")
        self.run = button("Run a manifest…", self._jobs.run_batch, "play-outline")
        self.open = button(
            "Open results…", lambda: self.open_results(ask_file(self, "Results", TABLES)), "folder-open-outline"
        )
        jobs, tools, methods = self._jobs, self._tools, QMenu(self)
        methods.addAction("A linear map…", self._on_results(partial(jobs.train, method="linear")))
        methods.addAction("A network…", self._on_results(partial(jobs.train, method="network")))
        methods.addAction("A calibration…", self._on_results(jobs.calibrate))
        self.train = menu_button("Train", "school-outline", methods)
        self.validate = button("Validate…", self._on_results(jobs.validate), "chart-scatter-plot")
        self.predict = button("Tape only…", jobs.predict, "tape-measure")
        self.predict.setToolTip("Body composition for a table of tape measures, with no pictures.")
        others = QMenu(self)
        others.addAction("Write these bodies as meshes…", lambda: tools.write_meshes(self.table.batch))
        others.addAction("Register 3D scans…", tools.register)
        others.addAction("Find the body types of a table…", tools.body_types)
        others.addAction("Score a BMI network…", tools.score_network)
        self.more = menu_button("More", "dots-horizontal", others)
        buttons = self.run, self.predict, self.open, self.train, self.validate, self.more
        return frame(row(8, self._title, *buttons, margin=12, grows=[self._title]), "header")

    def _on_results(self, start: Callable[[Path], None]) -> Callable[[], None]:
        return lambda: start(self.table.cohort.path) if self.table.cohort else None

    def _turn_page(self) -> None:
        cohort, entry = self.table.cohort, self.editor.entry
        self.pages.setCurrentIndex(2 if entry else int(cohort is not None))
        self._title.setText((cohort.path.name if cohort else "Cohort") + (f" › {entry.cells['id']}" if entry else ""))
        self._progress.say_when_idle(_HINT if self.table.batch and not entry else "")
        self._say("")
        self._refresh()

    def _refresh(self) -> None:
        is_free = not (self.desk.job or self.editor.entry)
        for widget in (self.run, self.predict, self.open, self.more):
            widget.setEnabled(is_free)
        for widget in (self.train, self.validate):
            widget.setEnabled(is_free and self.table.cohort is not None)
        for action in self.train.menu().actions()[:2]:
            action.setEnabled(bool(self.table.cohort and self.table.cohort.has_shapes))
        self.more.menu().actions()[0].setEnabled(self.table.batch is not None)

    def _may_stop(self) -> bool:
        state, cost = "Work is still under way.", "A batch or a registration resumes when it is run again."
        return self.desk.job is None or confirm(self, state, cost, "Stop it", safe="Keep working")

    def _say(self, text: str, tone: str = "ok", offer: tuple[str, Callable[[], object]] | None = None) -> None:
        self.notice.say(text, tone)
        self.offer.setVisible(offer is not None)
        if offer:
            self.offer.setText(offer[0])
            self._offered = offer[1]

    def _offer_learned(self, setting: str, path: Path) -> None:
        def adopt() -> None:
            if not self._work.archive.may_configure():
                self._say(FOR_ADMINISTRATORS, "failed")
                return
            self._work.settings.choose_file(setting, path)
            self._say(f"The workstation now uses {path.stem}. Its errors are under Calibration.")

        self._say(
            f"The {setting.replace('_', ' ')} is saved as {path.name}.", offer=("Use it in the workstation", adopt)
        )

    def _offer_pdf(self, path: Path) -> None:
        self._offer_file(f"The PDF and its tables are in {path.parent}.", "Open the PDF", path)

    def _offer_file(self, text: str, action: str, path: Path) -> None:
        self._say(text, offer=(action, partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path))))

    def _offer_space(self, text: str, space: Path | None) -> None:
        def explore() -> None:
            from bodyscan_gui.ui.explore.explorer import ExplorerSheet

            ExplorerSheet(self, self._work, space).open()

        self._say(text, "ok" if space else "review", ("Explore the space", explore) if space else None)


def _read_cohort(path: Path, progress: Progress) -> "tuple[Cohort | ResultsTable, list[Entry]]":
    from bodyscan_gui.research.cohort.results_table import open_results

    cohort, entries = open_results(path), []
    for position, cells in enumerate(cohort.rows()):
        progress(position / len(cohort), "")
        entries.append(Entry.of(position, cells))
    return cohort, entries
