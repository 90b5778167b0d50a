"""What is running, with a way to cancel it, in the status bar and in a pane that waits for a result."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from bodyscan_gui.core.messages import Status
from bodyscan_gui.ui.state.jobs import Job, JobRunner
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.notices import Placeholder
from bodyscan_gui.ui.widgets.parts import OneLine, button, restyle, row


class JobProgress(QWidget):
    def __init__(self, jobs: JobRunner, shown: Callable[[], Job | None]) -> None:
        super().__init__()
        self._shown = shown
        self._idle = "", ""
        self.text, self._bar = OneLine("", "muted"), QProgressBar(textVisible=False)
        self._bar.setFixedWidth(160)
        self.cancel = button("Cancel", lambda: jobs.cancel(shown()), role="quiet")
        self.setLayout(row(self._bar, self.cancel, self.text, gap=10, grows=[self.text]))
        jobs.changed.connect(self._refresh)

    def say_when_idle(self, text: str, tone: str = "") -> None:
        self._idle = text, tone
        self._refresh()

    def _refresh(self) -> None:
        job = self._shown()
        for widget in (self._bar, self.cancel):
            widget.setVisible(job is not None)
        text, tone = (f"{job.step or job.title}…", "") if job else self._idle
        self._bar.setValue(round(100 * job.share) if job else 0)
        self.text.setText(text)
        restyle(self.text, "tone", tone)


class Waiting(Placeholder):
    import_wanted = Signal()

    def __init__(self, work: Workstation, glyph: str, *actions: QWidget) -> None:
        retry = button("Try again", work.fitting.run)
        self.to_import = button("Go to Import", lambda: self.import_wanted.emit(), role="primary")
        super().__init__(glyph, "", "", self.to_import, retry, *actions)
        self._fitting, self._visit, self.retry = work.fitting, work.visit, retry
        work.fitting.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        fitting, final = self._fitting, self._fitting.final
        self.retry.setVisible(bool(fitting.problem))
        has_failed = final is not None and final.status is Status.FAILED
        self.to_import.setVisible(has_failed or self._visit.needs_input)
        if final is not None and has_failed:
            causes = (message.text for message in final.messages if message.status is Status.FAILED)
            self.say("These pictures give no result", "\n".join(causes))
        elif self._visit.obstacle or fitting.problem:
            self.say("No result yet", fitting.waiting_for)
        else:
            self.say("Fitting the body", "This takes a moment.")
