"""The questions between the Sign button and the signature."""

from functools import partial

from PySide6.QtWidgets import QWidget

from bodyscan_gui.records.roles import Role
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.form import FormDialog, choose
from bodyscan_gui.ui.widgets.parts import label

_ANSWERS = {"They consent": True, "They decline": False}
_WHAT_SIGNING_DOES = (
    "This freezes the visit and its report; a later change makes a new revision. "
    "The photos are dropped, from the report too, unless the clinic has chosen to keep them."
)


def ask_to_sign(parent: QWidget, work: Workstation) -> None:
    if not work.archive.role.includes(Role.CLINICIAN):
        work.warned.emit("Only a clinician may sign. The visit is saved, and waits under Today.")
        return
    has_photos = any(shot.view and shot.view.photo is not None for shot in work.visit.shots)
    if (has_photos or work.filing.slot.had_photos) and work.recognition.photo_consent is None:
        state, question = "Consent to photos is not recorded.", "Ask the patient before you sign."
        if (answer := choose(parent, state, question, *_ANSWERS, safe="Not now")) not in _ANSWERS:
            return
        work.filing.set_photo_consent(_ANSWERS[answer])
    sign = partial(work.signing.sign, work.fitting.final)
    title = f"Sign the visit of {work.filing.identity.label}?"
    signer = label(f"You sign as {work.archive.staff}.", wrap=True)
    form = FormDialog(parent, title, _WHAT_SIGNING_DOES, "Sign", partial(sign, False), signer)
    form.add_action("Sign and print…", partial(sign, True))
    form.open()
