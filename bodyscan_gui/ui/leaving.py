"""Questions asked before work could be lost, or be filed under the wrong patient."""

from collections.abc import Iterable

from PySide6.QtWidgets import QWidget

from bodyscan_gui.ui.state.shot import Shot
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.form import confirm


def may_leave(parent: QWidget, work: Workstation, action: str) -> bool:
    """Work is saved as it happens, so there is a question only when saving has failed or a photo is not ready."""
    if problem := "" if work.filing.saver.is_kept else work.filing.problem:
        state, cost = "This visit is not saved.", f"{problem} What was typed and corrected since will be lost."
    elif any(shot.is_pending for shot in work.visit.shots) and not work.filing.is_demo:
        state, cost = "A picture is still being outlined.", "It is saved with the visit only once that is done."
    else:
        return True
    is_accepted = confirm(parent, state, cost, action, safe="Keep working")
    if is_accepted and problem:
        work.filing.abandon()
    return is_accepted


def settle_whose(parent: QWidget, work: Workstation, question: str, *, replaces: bool = False) -> bool:
    """Ask whether a new entry is the next patient's, if the report is done or it `replaces` part of a finished visit.

    A demo is cleared without asking. Returns whether the entry may go into the visit that is then on screen.
    """
    if work.filing.is_demo:
        work.visit.clear()
    if not (work.reporting.is_done or (replaces and work.filing.slot.is_finished)):
        return True
    state = f"The visit of {work.filing.identity.label} is finished."
    if confirm(parent, state, question, "This patient's", safe="The next patient's"):
        work.reporting.is_done = False
        return True
    if has_left := may_leave(parent, work, "Start a new visit"):
        work.visit.clear()
    return has_left


def may_remove(parent: QWidget, work: Workstation, shots: Iterable[Shot] = ()) -> bool:
    """Ask before corrections are lost, and once a visit whether staff are making room for the next patient."""
    if any(shot.is_edited or shot.is_reopened for shot in shots):
        cost = "They would be removed too, and cannot be brought back."
        return confirm(parent, "This outline may hold corrections.", cost, "Remove it", safe="Keep it")
    slot = work.filing.slot
    if not (work.filing.is_demo or slot.may_lose_pictures):
        is_settled = settle_whose(parent, work, "Whose pictures will take this one's place?", replaces=True)
        if not is_settled or slot is not work.filing.slot:
            return False
        slot.may_lose_pictures = slot.is_finished
    return True
