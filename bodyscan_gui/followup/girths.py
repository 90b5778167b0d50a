"""How far noise would move a girth between two visits, and whether the pictures themselves show its change."""

import math
from typing import NamedTuple

from bodyscan_gui.core.quantities import QUANTITIES, Z_90
from bodyscan_gui.core.views import ViewKind
from bodyscan_gui.followup.joint_fit import JointFit, fit_together
from bodyscan_gui.followup.set_up import Mismatch, mismatches, tilt_gap_deg
from bodyscan_gui.followup.summary import Summary

Z_95 = 1.959963984540054
"""With two equal precisions, this makes the least significant change the usual 2.77 times the precision."""
WEIGHT_SD_SHARE = 0.008
"""Meals, water and clothes from one day to another. Assumed: the data hold no repeated weighing."""
_WEIGHT_NOISE = Z_95 * math.sqrt(2) * WEIGHT_SD_SHARE
_USUAL_MISFIT = 4.0
_LEAST_MISFIT = 3.0
"""Pictures that agree better are mostly taken within minutes, and say little of visits weeks apart."""
_MISFIT_PER_DEG = 0.5
"""What a difference in the camera's tilt counts for."""
_LEAST_TURN_SD_SHARE = 0.006
"""Of a girth: the chest and waists of three real turns. Simulated turns repeat better, but are not trusted to."""


class GirthFinding(NamedTuple):
    least_significant: float
    """Of the difference between the two visits' own values."""
    is_shown: bool
    """Whether the change stands without the typed change of weight."""
    fitted_difference: float | None = None
    mismatches: tuple[Mismatch, ...] = ()


def compare_girth(name: str, before: Summary, after: Summary) -> GirthFinding:
    """Both visits have the girth, made the same way."""
    visits = before, after
    if all(name in each.patient.tape_cm or not each.view_kinds for each in visits):
        # A tape or a 3D scan gives the girth without using the typed weight.
        return _from_values(name, before, after, 0.0)
    causes = mismatches(before, after)
    # Tape narrows a visit's intervals, which then no longer say how wrong its pictures can be.
    if not (before.evidence and after.evidence) or (causes and any(each.patient.tape_cm for each in visits)):
        return _from_values(name, before, after, _unseen_weight_change(before, after))._replace(mismatches=causes)

    together = fit_together(before.evidence, after.evidence)
    equal, unweighed, cm_by_weight = together.girths[name]
    equal_sd, unweighed_sd = retest_sds(name, together, tilt_gap_deg(before.evidence, after.evidence))
    if causes:
        widening = max(1.0, _whole_sd(name, before, after) / equal_sd)
        equal_sd, unweighed_sd = widening * equal_sd, widening * unweighed_sd
    first, second = before.values[name].value, after.values[name].value
    way = math.copysign(1, second - first)
    weight_change = _log_ratio(before.patient.weight_kg, after.patient.weight_kg)
    if weight_change is None:
        fitted, least, is_shown = unweighed.cm, Z_95 * unweighed_sd, True
    else:
        fitted = equal.cm + cm_by_weight * weight_change
        least = math.hypot(Z_95 * equal_sd, cm_by_weight * min(abs(weight_change), _WEIGHT_NOISE))
        # A wrong weight also changes which parts of an outline a fit trusts, so its unconfirmed pull counts as noise.
        pull = min(max(way * (fitted - unweighed.cm), 0), abs(fitted - equal.cm))
        # The scale has already said which way, so the second test is one-sided.
        tests = (equal.cm, Z_95 * equal_sd), (unweighed.cm, Z_90 * unweighed_sd)
        is_shown = any(way * cm > math.hypot(noise, pull) for cm, noise in tests)
    # Staff read the signed values, so any part of their difference that the joint fit lacks adds to the threshold.
    least = max(least + way * (second - first - fitted), least / 2)
    if ViewKind.TURN in after.view_kinds:
        least = max(least, Z_95 * _LEAST_TURN_SD_SHARE * math.hypot(first, second))
    return GirthFinding(least, is_shown, fitted, causes)


def retest_sds(name: str, together: JointFit, tilt_deg: float) -> tuple[float, float]:
    """Of a change between matching visits, at equal weight and unweighed. Visits that fit ill together repeat worse."""
    change, retest = together.girths[name], QUANTITIES[name].retest
    assert retest
    roughness = math.hypot(max(together.misfit, _LEAST_MISFIT), _MISFIT_PER_DEG * tilt_deg) / _USUAL_MISFIT
    return roughness * retest[0] * change.at_equal_weight.sd, roughness * retest[1] * change.unweighed.sd


def _from_values(name: str, before: Summary, after: Summary, unseen_weight_change: float) -> GirthFinding:
    """Nothing is known to cancel, so both whole errors count. A girth changes by a smaller share than the weight."""
    first, second = before.values[name].value, after.values[name].value
    least = Z_95 * _whole_sd(name, before, after)
    way = math.copysign(1, second - first)
    by_weight = max(0.0, way * unseen_weight_change) * first
    return GirthFinding(least, is_shown=abs(second - first) - by_weight > least)


def _whole_sd(name: str, before: Summary, after: Summary) -> float:
    return math.hypot(*((each.values[name].high - each.values[name].low) / 2 / Z_90 for each in (before, after)))


def _unseen_weight_change(before: Summary, after: Summary) -> float:
    """The part of the typed change of log weight that the outlines' own BMI does not bear out."""
    first, second = (_outline_weight_kg(each) for each in (before, after))
    typed = _log_ratio(before.patient.weight_kg or first, after.patient.weight_kg or second) or 0.0
    seen = _log_ratio(first, second) or 0.0
    return typed - sorted((0.0, seen, typed))[1]


def _outline_weight_kg(visit: Summary) -> float | None:
    bmi = visit.values.get("bmi_from_shape")
    return bmi.value * (visit.patient.height_cm / 100) ** 2 if bmi else None


def _log_ratio(first: float | None, second: float | None) -> float | None:
    return math.log(second / first) if first and second else None
