"""The foot of the window: what is running, and the way onward."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy

from bodyscan_gui.messages import Status
from bodyscan_gui.ui.records_pane.in_visit import FilingStatus
from bodyscan_gui.ui.state.jobs import Job
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.parts import button, label, restyle, row

_VERDICTS = {
    Status.OK: "The result is ready.",
    Status.REVIEW: "The result has doubts to put right or accept.",
    Status.FAILED: "These pictures give no result: see why under Fit.",
}


class StatusBar(QFrame):
    def __init__(self, work: Workstation, go_back: Callable[[], object], go_on: Callable[[], object]) -> None:
        super().__init__()
        self.setProperty("role", "footer")
        self._work = work
        self._is_about_the_visit = True
        self.text = label("", "muted")
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(160)
        self.cancel = button("Cancel", lambda: work.jobs.cancel(self._job()), role="quiet")
        self.back, self.next = button("Back", go_back), button("", go_on, role="primary")
        self.filing = FilingStatus(work)
        self.next.setMinimumWidth(170)
        layout = row(self.bar, self.cancel, self.text, self.filing, self.back, self.next, gap=10)
        layout.setStretchFactor(self.text, 1)
        layout.setContentsMargins(16, 8, 16, 8)
        self.setLayout(layout)
        for signal in (work.jobs.changed, work.fitting.changed, work.reporting.changed):
            signal.connect(self._refresh)
        self._refresh()

    def follow_visit(self, follows: bool) -> None:
        """Under another patient's record, the visit's verdict would mislead."""
        self._is_about_the_visit = follows
        self._refresh()

    def _job(self) -> Job | None:
        return next((job for job in self._work.jobs.running if job.title), None)

    def _refresh(self) -> None:
        job, fitting = self._job(), self._work.fitting
        status = fitting.final and (Status.OK if self._work.reporting.accepted_by else fitting.final.status)
        self.bar.setVisible(job is not None)
        self.cancel.setVisible(job is not None)
        if job is not None:
            self.bar.setValue(round(100 * job.share))
            self.text.setText(f"{job.step or job.title}…")
        elif self._is_about_the_visit:
            self.text.setText(_VERDICTS[status] if status else fitting.waiting_for)
        else:
            self.text.clear()
        restyle(self.text, "tone", str(status) if status and not job else "")
