"""One imported picture: what it shows, and whether it can be used."""

from PySide6.QtWidgets import QFrame, QProgressBar

from bodyscan_gui.core.messages import Status, worst_status
from bodyscan_gui.core.views import PHOTO_KINDS, ViewKind
from bodyscan_gui.ui.leaving import may_remove
from bodyscan_gui.ui.look.colours import MASK
from bodyscan_gui.ui.state.shot import Shot
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.form import confirm
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import OneLine, button, column, frame, icon_button, row
from bodyscan_gui.ui.widgets.segments import Segments
from bodyscan_gui.ui.widgets.shot_picture import ShotPicture


class ShotCard(QFrame):
    def __init__(self, work: Workstation, shot: Shot) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._work, self._shot = work, shot
        self.picture = ShotPicture()
        self.picture.setMinimumHeight(170)
        name = OneLine(shot.name, "small")
        self.remove = icon_button("close", "Remove this picture", self._remove)
        self.turn = icon_button("rotate-right", "Turn this picture", self._turn)
        self.kind = Segments({kind: kind.title() for kind in PHOTO_KINDS})
        self.kind.chosen.connect(lambda kind: work.visit.choose_kinds({shot: ViewKind(kind)}))
        self.notice = Notice()
        self._bar = QProgressBar(textVisible=False)
        self.retry = button("Try again", lambda: work.masking.outline(shot))
        self.by_hand = button("Draw by hand", lambda: work.masking.start_blank(shot))
        self._remedies = frame(row(self.retry, self.by_hand))
        top = row(2, name, self.turn, self.remove, grows=[name])
        self.setLayout(column(top, self.picture, self._bar, self.notice, self._remedies, self.kind, margin=10))
        work.jobs.changed.connect(self._show_progress)
        self.refresh()

    def refresh(self) -> None:
        shot, view = self._shot, self._shot.view
        self.picture.show_shot(shot, [(view.mask, MASK, 0)] if view else [], self._work.visit.hide_sensitive)
        self.kind.show_value(view.kind if view else shot.chosen_kind)
        self.kind.setVisible(not shot.problem and shot.chosen_kind is not ViewKind.DXA)
        self.turn.setVisible(shot.photo is not None)
        self._remedies.setVisible(bool(shot.problem))
        self._bar.setVisible(shot.is_pending)
        if shot.problem:
            self.notice.say(f"Not used. {shot.problem}", Status.FAILED)
        else:
            doubts = [message for message in view.messages if message.status is not Status.OK] if view else []
            self.notice.say(" ".join(doubt.text for doubt in doubts), worst_status(doubts))

    def _remove(self) -> None:
        if self._shot.view is None or may_remove(self, self._work, [self._shot]):
            self._work.masking.remove(self._shot)

    def _turn(self) -> None:
        state, cost = "This picture has corrections.", "Turning it starts the outline again."
        if not self._shot.is_edited or confirm(self, state, cost, "Turn it", safe="Keep it"):
            self._work.masking.turn(self._shot)

    def _show_progress(self) -> None:
        self._bar.setValue(round(100 * self._shot.job.share) if self._shot.job else 0)
