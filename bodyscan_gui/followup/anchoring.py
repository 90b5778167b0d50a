"""Measured values in place of estimates, at their own visit and, carried forward, at later ones."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from bodyscan_gui.composition.change import Values, carried, scaled, weight_of, with_fat, with_ratios
from bodyscan_gui.core.measured import Measurement, MeasuringMethod
from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.quantities import COMPOSITION_NAMES, QUANTITIES, Z_90, Estimate, ValueSource
from bodyscan_gui.core.results import Result
from bodyscan_gui.followup.summary import Summary, own_estimates

Visit = TypeVar("Visit", Result, Summary)

ANCHOR_SD_KG = {MeasuringMethod.DXA: 0.5, MeasuringMethod.BIOIMPEDANCE: 1.5}
"""Of fat, between repeated measurements. DXA's is from NHANES, and bioimpedance's is our assumption."""
_LONGEST_ANCHOR_Y = 3.0
_TOTALS = ("fat_kg", "fat_pct", "fmi", "ffm_kg", "ffmi")


def by_method(
    visit: Result | Summary, measurements: Iterable[Measurement], method: MeasuringMethod
) -> dict[str, Estimate]:
    """What one method measured, what follows from that by arithmetic, and the estimates scaled to agree with it."""
    given = {each.name: each.value for each in measurements if each.method is method}
    patient, own, values = visit.patient, own_estimates(visit), {}
    weight_kg, bone = weight_of(patient, own), own.get("bmc_kg")
    bone_kg = given.get("bmc_kg", bone.value if bone else None)
    fat_free_kg = given.get("ffm_kg") or (bone_kg and "lean_kg" in given and given["lean_kg"] + bone_kg)
    fat_kg = (
        given.get("fat_kg") or weight_kg * given.get("fat_pct", 0) / 100 or (fat_free_kg and weight_kg - fat_free_kg)
    )
    if fat_kg and weight_kg:
        values = _marked(with_fat(patient, own, fat_kg, 0, bone_kg), ValueSource.ANCHORED, method)
        if not given.keys().isdisjoint(_TOTALS) and patient.weight_kg:
            values |= _marked({name: values[name] for name in _TOTALS}, ValueSource.MEASURED, method)
    values |= {
        name: Estimate(value, value, value, source=ValueSource.MEASURED, method=method) for name, value in given.items()
    }
    values |= {name: each for name, each in with_ratios(patient, own, values).items() if name == "almi"}
    for name, over in (("waist_hip_ratio", "hip_cm"), ("waist_height_ratio", "stature_cm")):
        if name in own and not given.keys().isdisjoint(("waist_who_cm", over)):
            ratio = (own | values)["waist_who_cm"].value / (own | values)[over].value
            values |= _marked({name: scaled(own[name], ratio / own[name].value)}, ValueSource.ANCHORED, method)
    return values


def anchor_by(visit: Summary, measurements: Iterable[Measurement], method: MeasuringMethod) -> dict[str, Estimate]:
    """As `by_method`, or empty if it cannot be carried to other visits: that takes fat, and an estimate beside it."""
    known = by_method(visit, measurements, method)
    return known if "fat_kg" in known and "fat_kg" in own_estimates(visit) else {}


def carried_from(known: Values, start: Summary, end: Result | Summary, years: float) -> dict[str, Estimate]:
    """The composition `known` at `start`, at the `end` visit. Empty if either has no estimate of its own."""
    before, after = own_estimates(start), own_estimates(end)
    if not all("fat_kg" in each for each in (known, before, after)):
        return {}
    fat, is_alike = known["fat_kg"], start.provenance.is_comparable(end.provenance, "fat_kg")
    is_alike &= start.patient.readings.keys() == end.patient.readings.keys()
    if fat.low == fat.high and fat.method:
        half_kg = Z_90 * ANCHOR_SD_KG[MeasuringMethod(fat.method)]
        known = {**known, "fat_kg": replace(fat, low=fat.value - half_kg, high=fat.value + half_kg)}
    values = carried(known, (start.patient, before), (end.patient, after), years, use_girths=is_alike)
    values = {name: each for name, each in values.items() if name in after}
    return _marked(values, ValueSource.ANCHORED, fat.method) if fat.method else values


def with_measured(
    visit: Visit,
    measurements: Sequence[Measurement],
    day: datetime.date | None = None,
    earlier: Iterable[tuple[datetime.date, Summary, Sequence[Measurement]]] = (),
) -> Visit:
    """Report `measurements`, and otherwise carry forward the best and latest of the `earlier` visits' to `day`."""
    own = own_estimates(visit)
    values: dict[str, Estimate] = {}
    notes: list[Message] = []
    anchors = [
        (method, date, summary, known)
        for date, summary, theirs in earlier
        if theirs and day and 0 <= _years(date, day) <= _LONGEST_ANCHOR_Y
        for method in ANCHOR_SD_KG
        if (known := anchor_by(summary, theirs, method))
    ]
    if not visit.values or not (measurements or anchors or visit.values != own):
        return visit
    if anchors and day:
        method, date, summary, known = max(anchors, key=lambda each: (each[0] is MeasuringMethod.DXA, each[1]))
        if values := carried_from(known, summary, visit, _years(date, day)):
            notes = [message("anchored", method=_noun(method), day=date)]
    for method in reversed(MeasuringMethod):
        today = by_method(visit, measurements, method)
        if "fat_kg" in today and "fat_kg" in own:
            # One method's composition replaces all of another's, so that the parts add up.
            values = {name: each for name, each in values.items() if name not in COMPOSITION_NAMES}
            notes = [message("anchored/today", method=_noun(method))]
        values |= today
    merged = own | values
    return replace(
        visit,
        values={name: merged[name] for name in QUANTITIES if name in merged} | merged,
        estimated={name: own[name] for name in values if name in own},
        messages=(*(each for each in visit.messages if each.code != "anchored"), *notes),
    )


def _marked(values: Values, source: ValueSource, method: str) -> dict[str, Estimate]:
    return {name: replace(each, source=source, method=method) for name, each in values.items()}


def _years(start: datetime.date, end: datetime.date) -> float:
    return (end - start).days / 365.25


def _noun(method: MeasuringMethod) -> str:
    return "DXA result" if method is MeasuringMethod.DXA else "bioimpedance result"
