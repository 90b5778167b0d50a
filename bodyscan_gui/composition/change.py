"""How one person's composition changes with their weight. docs/composition.md gives the method.

The predictor compares different people, and heavier people also have more lean, so the difference between two of its
estimates overstates the lean that one person loses.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.special import lambertw

from bodyscan_gui.composition.estimate import estimate_composition
from bodyscan_gui.composition.people import UNDER_60_ONLY
from bodyscan_gui.core.patient import Patient, Sex
from bodyscan_gui.core.quantities import Z_90, Estimate

Values = Mapping[str, Estimate]

_FORBES_KG = 10.4
_TRIALS_LEAN_SHARE = 0.25
"""Forbes's curve gives heavy people less than this, which trials do not bear out."""
_GIRTH_TRUST = 0.5
"""Our assumption of how much of a change in the girths, beyond what the weight explains, is fat."""
_SHARE_SD = 0.08
_FIRST_YEAR_SD_KG = 1.5
_FAT_PARTS = (
    *(f"{part}_fat_kg" for part in ("trunk", "arms", "legs", "limb", "android", "gynoid")),
    *UNDER_60_ONLY,
)
_LEAN_PARTS = ("alm_kg", *(f"{part}_lean_kg" for part in ("trunk", "arms", "legs", "android", "gynoid")))


def fat_change_kg(fat_kg: float, weight_change_kg: float) -> float:
    """Solves weight change = (F2 - F1) + 10.4 ln(F2 / F1) (Forbes 1987; Hall 2007), with the trials' floor on lean."""
    ratio = fat_kg / _FORBES_KG
    forbes = _FORBES_KG * lambertw(ratio * math.exp(ratio + weight_change_kg / _FORBES_KG)).real - fat_kg
    return float(min(forbes, (1 - _TRIALS_LEAN_SHARE) * weight_change_kg, key=abs))


def fat_change_sd_kg(weight_change_kg: float, years: float) -> float:
    return math.hypot(_SHARE_SD * weight_change_kg, _FIRST_YEAR_SD_KG * math.sqrt(abs(years)))


def fat_shown_by_girths_kg(patient: Patient, estimated: Values) -> float:
    """The trusted share of the fat that the girths add to the estimate from sex, age, height and weight alone."""
    if "fat_kg" not in estimated or patient.age_y is None:
        return 0.0
    usual = _usual_fat_kg(patient.sex, patient.height_cm, weight_of(patient, estimated), patient.age_y)
    return _GIRTH_TRUST * (estimated["fat_kg"].value - usual) if usual else 0.0


def weight_of(patient: Patient, values: Values) -> float:
    """Zero if it is neither typed nor estimated."""
    return patient.weight_kg or sum(values[name].value for name in ("fat_kg", "ffm_kg") if name in values)


def with_fat(
    patient: Patient, estimated: Values, fat_kg: float, sd_kg: float, bone_kg: float | None
) -> dict[str, Estimate]:
    """The composition with this much fat. Each region keeps its estimated share of the fat or of the lean."""
    weight_kg, height_m2 = weight_of(patient, estimated), (patient.height_cm / 100) ** 2
    fat = np.clip(fat_kg + Z_90 * sd_kg * np.array([0, -1, 1]), 0.02 * weight_kg, 0.8 * weight_kg)
    fat_free = weight_kg - fat[[0, 2, 1]]
    ends = {"fat_kg": fat, "fat_pct": 100 * fat / weight_kg, "fmi": fat / height_m2}
    ends |= {"ffm_kg": fat_free, "ffmi": fat_free / height_m2}
    if bone_kg is not None:
        ends["lean_kg"] = fat_free - bone_kg
    values = {name: Estimate(*each.tolist()) for name, each in ends.items()}
    for total, parts in (("fat_kg", _FAT_PARTS), ("lean_kg", _LEAN_PARTS)):
        if total in values and total in estimated:
            factor = values[total].value / estimated[total].value
            values |= {name: scaled(estimated[name], factor) for name in parts if name in estimated}
    return with_ratios(patient, estimated, values)


def with_ratios(patient: Patient, estimated: Values, values: dict[str, Estimate]) -> dict[str, Estimate]:
    """Add what follows from the regions' masses."""
    values = dict(values)
    if alm := values.get("alm_kg"):
        values["almi"] = scaled(alm, (100 / patient.height_cm) ** 2)
    shares = {}
    for region in ("android", "gynoid"):
        fat, lean, name = values.get(f"{region}_fat_kg"), values.get(f"{region}_lean_kg"), f"{region}_fat_pct"
        if fat and lean and name in estimated:
            shares[region] = 100 * fat.value / (fat.value + lean.value)
            values[name] = scaled(estimated[name], shares[region] / estimated[name].value)
    if len(shares) == 2 and (ratio := estimated.get("ag_ratio")):
        values["ag_ratio"] = scaled(ratio, shares["android"] / shares["gynoid"] / ratio.value)
    return values


def carried(
    known: Values,
    start: tuple[Patient, Values],
    end: tuple[Patient, Values],
    years: float,
    *,
    use_girths: bool = True,
) -> dict[str, Estimate]:
    """Carry the composition `known` at the start to the end. Each of those is the patient and their own estimates."""
    fat, weight_change_kg = known["fat_kg"], weight_of(*end) - weight_of(*start)
    fat_kg = fat.value + fat_change_kg(fat.value, weight_change_kg)
    if use_girths:
        fat_kg += fat_shown_by_girths_kg(*end) - fat_shown_by_girths_kg(*start)
    sd_kg = math.hypot((fat.high - fat.low) / 2 / Z_90, fat_change_sd_kg(weight_change_kg, years))
    # Bone, with whatever the scanner's total differs from the scale's.
    rest_kg = weight_of(*start) - fat.value - known["lean_kg"].value if "lean_kg" in known else None
    before, after = with_fat(*start, fat.value, 0, rest_kg), with_fat(*end, fat_kg, sd_kg, rest_kg)
    for name in (*_FAT_PARTS, *_LEAN_PARTS):
        if name in known and name in before and name in after:
            after[name] = scaled(after[name], known[name].value / before[name].value)
    bone = known.get("bmc_kg") or start[1].get("bmc_kg")
    return with_ratios(*end, after) | ({"bmc_kg": bone} if bone else {})


def scaled(estimate: Estimate, factor: float) -> Estimate:
    return replace(estimate, value=factor * estimate.value, low=factor * estimate.low, high=factor * estimate.high)


@lru_cache(1024)
def _usual_fat_kg(sex: Sex, height_cm: float, weight_kg: float, age_y: float) -> float:
    weight = Estimate(weight_kg, weight_kg, weight_kg)
    values, _ = estimate_composition(Patient(sex, height_cm, None, age_y), weight, (), np.zeros(0), None)
    return values["fat_kg"].value if values else 0.0
