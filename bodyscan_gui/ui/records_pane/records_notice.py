"""Across the window: a visit that cannot be saved, or one that a crash interrupted."""

from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import button

_COPIED = "Somebody else changed this visit meanwhile. Your work is now a second visit beside theirs: discard one."


class RecordsNotice(Notice):
    def __init__(self, work: Workstation) -> None:
        resume = button("Continue it", self._resume)
        super().__init__(resume)
        self._work, self.resume = work, resume
        work.filing.changed.connect(self._refresh)
        work.archive.stop_changed.connect(self._refresh)
        work.archive.away_changed.connect(self._refresh)
        work.filing.copied.connect(lambda: work.warned.emit(_COPIED))
        self._refresh()

    def _resume(self) -> None:
        visit_id, self._work.interrupted_visit = self._work.interrupted_visit, ""
        self._work.filing.resume(visit_id)
        self._refresh()

    def _refresh(self) -> None:
        work = self._work
        if work.filing.visit_id:
            work.interrupted_visit = ""
        self.resume.setVisible(not (work.filing.problem or work.archive.away))
        if work.archive.stop:
            self.say("")
        elif work.archive.away and work.filing.saver.is_kept:
            self.say(f"{work.archive.away} Visits are kept on this computer, and filed when it is back.", "review")
        elif work.filing.problem:
            self.say(f"Not saved, though BodyScan keeps trying. {work.filing.problem}", "failed")
        else:
            self.say("A visit was still open when BodyScan last ran. It is saved." if work.interrupted_visit else "")
