"""The cohort window."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QCloseEvent, QDesktopServices
from PySide6.QtWidgets import (
    QMainWindow,
    QMenu,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QStackedWidget,
    QWidget,
)

from bodyscan_gui.progress import Progress
from bodyscan_gui.ui.cohort.bench import TABLES, Bench
from bodyscan_gui.ui.cohort.browser import Browser
from bodyscan_gui.ui.cohort.desk import CohortDesk, OpenedRow, read_row
from bodyscan_gui.ui.cohort.table import CohortTable, Entry
from bodyscan_gui.ui.correct_pane.pane import CorrectPane
from bodyscan_gui.ui.state.jobs import Job, Lane
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.confirm import confirm
from bodyscan_gui.ui.widgets.files import ask_file
from bodyscan_gui.ui.widgets.notices import Notice, Placeholder
from bodyscan_gui.ui.widgets.parts import button, column, configured, frame, icon_button, label, row

if TYPE_CHECKING:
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
        self._work, self.desk = work, CohortDesk(work)
        self.table, self._bench = CohortTable(work.settings.units), Bench(self, work.settings, self.desk.jobs)
        self._editing: Entry | None = None
        self._offered: Callable[[], object] = lambda: None
        self.browser, self.correct_pane = Browser(self.table), CorrectPane(self.desk)
        self.pages = QStackedWidget()
        for page in (
            Placeholder("account-group-outline", "No cohort is open", _WELCOME),
            self.browser,
            self.correct_pane,
        ):
            self.pages.addWidget(page)
        self.offer = button("", lambda: self._offered())
        self.notice = Notice(self.offer, icon_button("close", "Dismiss", lambda: self._say("")))
        body = column(self.notice, self.pages, gap=10, margin=14)
        body.setStretchFactor(self.pages, 1)
        self.setCentralWidget(frame(column(self._head(), body, self._foot(), gap=0)))

        self.browser.correction_asked.connect(self._open_row)
        self.desk.jobs.changed.connect(self._refresh)
        self.desk.jobs.failed.connect(partial(self._say, tone="failed"))
        self.desk.visit.shot_edited.connect(self._refresh)
        self._bench.batch_done.connect(self.open_results)
        self._bench.trained.connect(self._offer_model)
        self._bench.validated.connect(self._offer_pdf)
        self._refresh()

    def open_results(self, path: Path | None) -> None:
        def show(found: "tuple[Cohort, list[Entry]]") -> None:
            self.table.show_cohort(*found)
            self._leave_row()

        if path:
            self.desk.jobs.submit(Lane.FILES, partial(_read_cohort, path), show, title="Opening the results")

    def closeEvent(self, event: QCloseEvent) -> None:
        if not (self._may_leave_row() and self._may_stop()):
            event.ignore()
            return
        self.hide()
        self.desk.jobs.close()

    def _head(self) -> QWidget:
        self._title = label("", "brand")
        self._title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.run = button("Run a manifest…", self._bench.run_batch, "play-outline")
        self.open = button(
            "Open results…", lambda: self.open_results(ask_file(self, "Results", TABLES)), "folder-open-outline"
        )
        methods = {"A linear map…": "linear", "A network…": "network"}
        self.train = self._menu("Train", "school-outline", self._bench.train, methods)
        subjects = {"These results…": False, "A trained model…": True}
        self.validate = self._menu("Validate", "chart-scatter-plot", self._bench.validate, subjects)
        layout = row(8, self._title, self.run, self.open, self.train, self.validate, margin=12)
        layout.setStretchFactor(self._title, 1)
        return frame(layout, "header")

    def _menu(self, text: str, glyph: str, start: Callable[..., None], choices: Mapping[str, object]) -> QPushButton:
        made, menu = button(text, lambda: None, glyph), QMenu(self)

        def begin(choice: object) -> None:
            if self.table.cohort:
                start(self.table.cohort.path, choice)

        for title, choice in choices.items():
            menu.addAction(title, partial(begin, choice))
        made.setMenu(menu)
        return made

    def _foot(self) -> QWidget:
        self._bar, self._step = QProgressBar(textVisible=False), label("", "muted")
        self._bar.setFixedWidth(160)
        self.cancel = button("Cancel", lambda: self.desk.jobs.cancel(self._job()), role="quiet")
        self.back = button("Back to the cohort", self._go_back)
        self.save = button("Save and refit", self._save_row, role="primary")
        foot = frame(row(self._bar, self.cancel, self._step, None, self.back, self.save, gap=10, margin=10), "footer")
        foot.setFixedHeight(54)
        return foot

    def _job(self) -> Job | None:
        """The one under way on the cohort itself. A row's live fit is not waited for."""
        return next((job for job in self.desk.jobs.running if job.title and job.lane is Lane.FILES), None)

    def _refresh(self) -> None:
        job, cohort, entry = self._job(), self.table.cohort, self._editing
        self._title.setText(
            " › ".join([cohort.path.name if cohort else "Cohort", *([entry.cells["id"]] if entry else [])])
        )
        self._step.setText(f"{job.step or job.title}…" if job else _HINT if cohort and not entry else "")
        self._bar.setValue(round(100 * job.share) if job else 0)
        for widget, is_shown in ((self._bar, job), (self.cancel, job), (self.back, entry), (self.save, entry)):
            widget.setVisible(bool(is_shown))
        for widget in (self.run, self.open, self.train, self.validate):
            widget.setEnabled(not (job or entry) and (cohort is not None or widget in (self.run, self.open)))
        self.correct_pane.setEnabled(not job)
        self.back.setEnabled(not job)
        self.save.setEnabled(not job and bool(self.desk.edits))

    def _open_row(self, entry: Entry) -> None:
        def show(opened: OpenedRow) -> None:
            assert cohort
            self._editing = entry
            self._say("")
            self.desk.enter(cohort, opened)
            self.pages.setCurrentWidget(self.correct_pane)

        if (cohort := self.table.cohort) and not self._job():
            self.desk.jobs.submit(Lane.FILES, partial(read_row, cohort, entry.position), show, title="Reading the row")

    def _save_row(self) -> None:
        cohort, entry, edits = self.table.cohort, self._editing, self.desk.edits
        assert cohort
        assert entry

        def work(progress: Progress) -> Entry:
            return Entry.of(entry.position, cohort.correct(entry.position, edits, progress))

        def show(refitted: Entry) -> None:
            self.table.replace(refitted)
            self._leave_row()

        self.desk.jobs.submit(Lane.FILES, work, show, title="Saving the correction")

    def _go_back(self) -> None:
        if self._may_leave_row():
            self._leave_row()

    def _leave_row(self) -> None:
        self._editing = None
        self._say("")
        self.desk.leave()
        self.pages.setCurrentWidget(self.browser)
        self._refresh()

    def _may_leave_row(self) -> bool:
        state = "This row's corrections are not saved."
        return not self.desk.edits or confirm(self, state, "They will be lost.", "Discard them", safe="Keep working")

    def _may_stop(self) -> bool:
        state, cost = "Work is still under way.", "A batch resumes when it is run again."
        return self._job() is None or confirm(self, state, cost, "Stop it", safe="Keep working")

    def _say(self, text: str, tone: str = "ok", offer: tuple[str, Callable[[], object]] | None = None) -> None:
        self.notice.say(text, tone)
        self.offer.setVisible(offer is not None)
        if offer:
            self.offer.setText(offer[0])
            self._offered = offer[1]

    def _offer_model(self, path: Path) -> None:
        def adopt() -> None:
            self._work.settings.trained_model = path
            self._work.fitting.reload_calibration()
            self._say(f"The workstation now uses {path.stem}. Its errors are under Calibration.")

        self._say(f"The model is saved as {path.name}.", offer=("Use it in the workstation", adopt))

    def _offer_pdf(self, path: Path) -> None:
        show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path))
        self._say(f"The PDF and the CSV are in {path.parent}.", offer=("Open the PDF", show))


def _read_cohort(path: Path, progress: Progress) -> "tuple[Cohort, list[Entry]]":
    from bodyscan_gui.research.cohort.review import Cohort

    cohort, entries = Cohort(path), []
    for position, cells in enumerate(cohort.rows()):
        progress(position / len(cohort), "")
        entries.append(Entry.of(position, cells))
    return cohort, entries
