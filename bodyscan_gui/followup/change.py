"""Whether a difference between two visits is more than the noise of measuring twice. See docs/follow-up.md."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

from bodyscan_gui.core.quantities import COMPOSITION_NAMES, Z_90, Group, ValueSource, describe
from bodyscan_gui.followup.girths import compare_girth
from bodyscan_gui.followup.loss import weight_noise_kg
from bodyscan_gui.followup.set_up import Mismatch
from bodyscan_gui.followup.summary import WEIGHT, Summary, own_estimates

INFERRED_NOTE = (
    "An inferred change in composition is not measured. It follows one person from their first visit or measurement, "
    "giving lean a quarter or more of any change in weight, as in trials, and moving that by what the girths show. "
    "It can therefore differ from the estimate on a visit's own report."
)
_CHANGE_SD_KG = 1.8
"""Of an inferred change in fat at a steady weight: a 3D scanner's error against DXA, in published follow-ups."""
_LEAST_LOSS_KG = 2.0


class Verdict(StrEnum):
    """What a difference between two visits means."""

    REAL = "real"
    NOISE = "noise"
    FOLLOWS_WEIGHT = "follows_weight"
    """A girth's change that the typed weights imply, and that the pictures do not show by themselves."""
    INFERRED = "inferred"
    MEASURED = "measured"
    UNTESTED = "untested"
    """Neither weight, a girth nor composition."""

    @property
    def is_indirect(self) -> bool:
        return self in (Verdict.INFERRED, Verdict.FOLLOWS_WEIGHT)

    @property
    def label(self) -> str:
        labels = {"real": "Real change", "noise": "Within noise", "untested": "Not tested"}
        return labels.get(self, self.replace("_", " ").capitalize())


@dataclass(frozen=True)
class Change:
    name: str
    before: float
    after: float
    least_significant: float | None
    """None for all but weight and girths."""
    verdict: Verdict
    method: str = ""
    """Of a measured change."""
    likely_range: tuple[float, float] | None = None
    """Of an inferred difference in fat, lean or percent fat."""
    weight_change_kg: float | None = None
    fitted_difference: float | None = None
    """Of a girth, with both visits fitted on one skeleton. The verdict rests on it."""
    mismatches: tuple[Mismatch, ...] = ()
    """Why a girth's least significant change is the wide one."""

    @property
    def difference(self) -> float:
        return self.after - self.before

    @property
    def share_of_loss(self) -> float | None:
        """For fat or lean mass, where weight was lost."""
        if self.name not in ("lean_kg", "ffm_kg", "fat_kg") or (self.weight_change_kg or 0) > -_LEAST_LOSS_KG:
            return None
        return self.difference / (self.weight_change_kg or 1)


def changes_between(before: Summary, after: Summary) -> dict[str, Change]:
    """Compare two visits.

    Args:
        before, after: The `summary` of two points of a patient's history.

    Returns:
        By name, the change in weight and in each value that both visits have, made the same way.
    """
    from bodyscan_gui.followup.anchoring import carried_from

    measured = {name: change for name in after.values if (change := measured_change(name, before, after))}
    # Two methods' values are never subtracted, so other composition is carried from one visit to the other.
    starts_after = "fat_kg" in after.estimated and "fat_kg" not in before.estimated
    start, end = (after, before) if starts_after else (before, after)
    known = own_estimates(start)
    if "fat_kg" in known:
        known |= {name: each for name, each in start.values.items() if name in COMPOSITION_NAMES}
    followed = replace(end, values=own_estimates(end) | carried_from(known, start, end, 0))
    start = replace(start, values=known)
    pair = (followed, start) if starts_after else (start, followed)
    changes = {name: measured.get(name) or change_in(name, *pair) for name in (WEIGHT, *after.values)}
    return {name: change for name, change in changes.items() if change}


def measured_change(name: str, before: Summary, after: Summary) -> Change | None:
    """None unless one method measured it at both visits. Lean counts if fat did, since bone hardly changes."""
    first, second = before.values.get(name), after.values.get(name)
    if not (first and second and first.method and first.method == second.method):
        return None
    basis = "fat_kg" if name == "lean_kg" and first.source is not ValueSource.MEASURED else name
    both = before.values, after.values
    if any(basis not in each or each[basis].source is not ValueSource.MEASURED for each in both):
        return None
    weight_change_kg = _weight_change_kg(before, after)
    return Change(name, first.value, second.value, None, Verdict.MEASURED, first.method, None, weight_change_kg)


def change_in(name: str, before: Summary, after: Summary) -> Change | None:
    """None unless both visits have the value, made the same way. Composition must already follow one person."""
    first, second = before.estimate(name), after.estimate(name)
    if first is None or second is None or not before.provenance.is_comparable(after.provenance, name):
        return None
    group, difference = describe(name).group, second.value - first.value
    if name == WEIGHT:
        least = weight_noise_kg(first.value, second.value)
        return Change(name, first.value, second.value, least, _verdict(difference, least, is_shown=True))
    if group is Group.GIRTH:
        least, is_shown, fitted, causes = compare_girth(name, before, after)
        verdict = _verdict(difference, least, is_shown=is_shown)
        return Change(name, first.value, second.value, least, verdict, fitted_difference=fitted, mismatches=causes)
    if group is not Group.COMPOSITION:
        return Change(name, first.value, second.value, None, Verdict.UNTESTED)
    from bodyscan_gui.composition.change import fat_change_sd_kg

    weight_change_kg, likely = _weight_change_kg(before, after), None
    if weight_change_kg is not None and name in ("fat_kg", "lean_kg", "ffm_kg", "fat_pct"):
        half = Z_90 * math.hypot(_CHANGE_SD_KG, fat_change_sd_kg(weight_change_kg, 0))
        half *= 100 / (after.patient.weight_kg or 100) if name == "fat_pct" else 1
        likely = (difference - half, difference + half)
    return Change(name, first.value, second.value, None, Verdict.INFERRED, "", likely, weight_change_kg)


def _verdict(difference: float, least: float, *, is_shown: bool) -> Verdict:
    if abs(difference) <= least:
        return Verdict.NOISE
    return Verdict.REAL if is_shown else Verdict.FOLLOWS_WEIGHT


def _weight_change_kg(before: Summary, after: Summary) -> float | None:
    first, second = before.patient.weight_kg, after.patient.weight_kg
    return second - first if first and second else None
