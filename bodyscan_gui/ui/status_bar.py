"""The foot of the window: running jobs, the visit's state, and Back and Next."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame

from bodyscan_gui.core.messages import Status
from bodyscan_gui.support.plural import count_of
from bodyscan_gui.ui.dialogs.systems import open_systems
from bodyscan_gui.ui.filing_status import FilingStatus
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.job_progress import JobProgress
from bodyscan_gui.ui.widgets.parts import button, row

_VERDICTS = {
    Status.OK: "The result is ready.",
    Status.REVIEW: "The result has doubts to put right or accept.",
    Status.FAILED: "There is no result: see why under Fit.",
}


class StatusBar(QFrame):
    def __init__(self, work: Workstation, go_back: Callable[[], object], go_on: Callable[[], object]) -> None:
        super().__init__()
        self.setProperty("role", "footer")
        self._work = work
        self._is_about_the_visit = True
        self.progress = JobProgress(work.jobs, lambda: next((job for job in work.jobs.running if job.title), None))
        self.back, self.next = button("Back", go_back), button("", go_on, role="primary")
        self.filing = FilingStatus(work)
        self.next.setMinimumWidth(170)
        self.pacs = button("", lambda: open_systems(self.window(), work), "alert-outline", "quiet")
        work.pacs.changed.connect(self._show_pacs)
        self.pacs.hide()
        layout = row(self.progress, self.pacs, self.filing, self.back, self.next, gap=10, grows=[self.progress])
        layout.setContentsMargins(16, 8, 16, 8)
        self.setLayout(layout)
        for signal in (work.fitting.changed, work.reporting.changed):
            signal.connect(self._refresh)
        self._refresh()

    def follow_visit(self, follows: bool) -> None:
        """Under another patient's record, the visit's verdict would mislead."""
        self._is_about_the_visit = follows
        self._refresh()

    def stress_obstacle(self) -> None:
        self.progress.say_when_idle(self._work.visit.obstacle, "failed")

    def _show_pacs(self) -> None:
        count = len(self._work.pacs.unsent) if self._work.pacs.server else 0
        self.pacs.setText(f" {count_of(count, 'report')} not in the PACS")
        self.pacs.setVisible(count > 0)

    def _refresh(self) -> None:
        fitting = self._work.fitting
        status = fitting.final and (Status.OK if self._work.reporting.accepted_by else fitting.final.status)
        text = _VERDICTS[status] if status else fitting.waiting_for
        self.progress.say_when_idle(text if self._is_about_the_visit else "", str(status or ""))
