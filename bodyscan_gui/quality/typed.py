"""Checks what was typed against the body that outlines or a 3D scan show."""

from collections.abc import Iterable, Iterator, Sequence

from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.patient import Patient
from bodyscan_gui.core.quantities import HAND_MEASURES
from bodyscan_gui.fitting.fit import Fit
from bodyscan_gui.fitting.target import ViewTarget
from bodyscan_gui.fitting.uncertainty import Measures
from bodyscan_gui.quality.sex import check_sex_of_fit, check_sex_of_scan
from bodyscan_gui.quality.slips import check_typed

# In standard deviations. docs/accuracy.md has how often honest visits pass them.
_MOST_WEIGHT_SURPRISE = 2.9
_MOST_VIEW_SURPRISE = 3.2
_MOST_TAPE_SURPRISE = 3.3
_RARER_SLIP = 3.0
"""A wrong picture is rarer than a wrong weight, so it must explain the outlines better by this much."""
_SCAN_WEIGHT_TOLERANCE = 0.08
_GROSS_EXCESS = 0.2


def check_sizes(fit: Fit) -> Iterator[Message]:
    """A wrong weight is at odds with all the views, and another person's picture with the rest."""
    if (sizes := fit.sizes) is None:
        return
    odd_one = max(sizes.alone, key=lambda each: each.gain) if len(sizes.alone) > 1 else sizes.together
    if odd_one.surprise > _MOST_VIEW_SURPRISE or sizes.together.surprise > _MOST_WEIGHT_SURPRISE:
        yield message("views_disagree" if odd_one.gain > sizes.together.gain + _RARER_SLIP else "weight_disagrees")


def check_against_fit(
    patient: Patient, measures: Measures, fit: Fit, targets: Sequence[ViewTarget], is_built_in: bool
) -> Iterator[Message]:
    """All but `check_sizes`. `measures` leave out the typed tape. Only the built-in body model has both sexes."""
    yield from _check_against(patient, measures)
    # A grossly wrong weight distorts the fit, and would raise a false doubt about the sex.
    is_distorted = fit.sizes and abs(fit.sizes.together.value) > _GROSS_EXCESS
    if is_built_in and not is_distorted:
        yield from check_sex_of_fit(patient, measures, fit, targets)


def check_against_scan(patient: Patient, measures: Measures) -> Iterator[Message]:
    yield from _check_against(patient, measures)
    if patient.weight_kg and abs(patient.weight_kg / measures.estimate("weight_kg").value - 1) > _SCAN_WEIGHT_TOLERANCE:
        yield message("weight_disagrees")
    yield from check_sex_of_scan(patient, measures)


def _check_against(patient: Patient, measures: Measures) -> Iterator[Message]:
    of_tape, slips = list(check_tape(patient, measures)), list(check_typed(patient, has_body=True))
    if of_tape and any(each.code == "tape_swapped" for each in slips):
        yield from slips
    else:
        # A rare girth that the body bears out is no slip, but the body shows no hand measure.
        yield from (*of_tape, *(each for each in slips if not HAND_MEASURES.keys().isdisjoint(each.arguments.values())))
    if patient.weight_kg is None:
        yield message("weight_missing")


def check_tape(patient: Patient, pictured: Measures) -> Iterator[Message]:
    for name, typed in patient.tape_cm.items():
        if name in pictured.names and pictured.surprise(name, typed) > _MOST_TAPE_SURPRISE:
            yield message("tape_disagrees_{measure}", measure=name)


def recheck_tape(messages: Iterable[Message], patient: Patient, corrected: Measures) -> tuple[Message, ...]:
    """`messages`, with the tape checked against `corrected` instead."""
    others = (each for each in messages if each.key != "tape_disagrees_{measure}")
    return (*others, *check_tape(patient, corrected))
