"""The quality gate: every reason not to trust a picture, each with what to do about it."""

from collections.abc import Sequence

from bodyscan_gui.fitting.fit import Fit
from bodyscan_gui.messages import Message
from bodyscan_gui.patient import Patient
from bodyscan_gui.quality.agreement import check_overlap
from bodyscan_gui.quality.framing import check_framing
from bodyscan_gui.views import View


def check_views(patient: Patient, views: Sequence[View]) -> tuple[Message, ...]:
    """What can be told before the fit."""
    return tuple(dict.fromkeys(message for view in views for message in check_framing(view)))


def check_fit(patient: Patient, fit: Fit) -> tuple[Message, ...]:
    """What shows only against the fitted body."""
    return tuple(dict.fromkeys(message for view in fit.views for message in check_overlap(view)))
