"""An imported turn: its progress, and then its frames."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QProgressBar

from bodyscan_gui.core.messages import Status, worst_status
from bodyscan_gui.ui.leaving import may_remove
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.frame_strip import FrameStrip
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import OneLine, column, icon_button, label, row


class TurnCard(QFrame):
    frame_wanted = Signal(object)
    """Staff want to correct this one."""

    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._work = work
        self._name, self._about = OneLine("", "small"), label("", "muted", wrap=True)
        self.remove = icon_button("close", "Remove this video", self._remove)
        self.strip, self.notice, self._bar = FrameStrip(work, 8), Notice(), QProgressBar(textVisible=False)
        self.strip.setMinimumHeight(240)
        self.strip.itemClicked.connect(lambda: self.frame_wanted.emit(self.strip.current))
        top = row(2, self._name, self.remove, grows=[self._name])
        self.setLayout(column(top, self._bar, self._about, self.strip, self.notice, margin=10))
        work.jobs.changed.connect(self._show_progress)
        work.fitting.changed.connect(self.refresh)

    def refresh(self) -> None:
        visit = self._work.visit
        frames = [shot for shot in visit.shots if shot.is_frame]
        if self.isVisible() or visit.frames != self.strip.frames:
            self.strip.refresh(blurs=visit.hide_sensitive)
        self._name.setText(frames[0].name if frames else "")
        said = dict.fromkeys(each for shot in frames if shot.view for each in shot.view.messages)
        doubts = [each for each in said if each.status is not Status.OK]
        self.notice.say(" ".join(doubt.text for doubt in doubts), worst_status(doubts))
        self._show_progress()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _show_progress(self) -> None:
        frames = [shot for shot in self._work.visit.shots if shot.is_frame]
        job = frames[0].job if frames else None
        self._bar.setVisible(job is not None)
        self._bar.setValue(round(100 * job.share) if job else 0)
        ready = f"{len(frames)} frames of one turn. Click one to correct or drop it. The video itself is not kept."
        self._about.setText(f"{job.step or job.title}…" if job else ready)

    def _remove(self) -> None:
        frames = self._work.visit.frames
        if not frames or may_remove(self, self._work, frames):
            self._work.masking.remove_turn()
