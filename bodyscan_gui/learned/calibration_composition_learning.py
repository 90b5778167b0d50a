"""Learning a site's scale of composition from results of any kind and its own reference values."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtrit

from bodyscan_gui.composition.tissues import Share, shares_of, tissues
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.core.quantities import COMPOSITION_NAMES
from bodyscan_gui.errors import InputError
from bodyscan_gui.learned.calibration_composition import CompositionCorrection, moved_half_width, shift_terms
from bodyscan_gui.learned.ridge import ridge
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.support.notices import notify

LEAST_COMPOSITION_PEOPLE = 30
_LEAST_OF_A_SEX = 5
_LARGEST_SHIFT, _HALVINGS = 3.0, 20
_TYPO_MEDIANS = 5.0
"""About 3.4 standard deviations. A greater error counts as this much in the interval's width."""

# The reference values that determine each share, best first. Shares are learned in this order.
_REFERENCES = {
    Share.FAT_OF_WEIGHT: ("fat_pct", "fat_kg", "fmi", "ffm_kg", "ffmi", "lean_kg"),
    Share.BONE_OF_FAT_FREE: ("bmc_kg",),
    Share.LIMBS_OF_FAT: ("limb_fat_kg", "legs_fat_kg", "trunk_fat_kg"),
    Share.LIMBS_OF_LEAN: ("alm_kg", "almi", "legs_lean_kg", "trunk_lean_kg"),
    Share.TRUNK_OF_OTHER_FAT: ("trunk_fat_kg",),
    Share.ANDROID_OF_OTHER_LEAN: ("android_lean_kg",),
    Share.GYNOID_OF_NON_ANDROID_LEAN: ("gynoid_lean_kg",),
    Share.ANDROID_OF_TRUNK_FAT: ("android_fat_kg", "android_fat_pct"),
    Share.GYNOID_OF_NON_ANDROID_FAT: ("gynoid_fat_kg", "gynoid_fat_pct", "ag_ratio"),
    Share.TRUNK_OF_OTHER_LEAN: ("trunk_lean_kg",),
    Share.ARMS_OF_LIMB_FAT: ("arms_fat_kg",),
    Share.ARMS_OF_LIMB_LEAN: ("arms_lean_kg",),
    Share.VISCERAL_OF_TRUNK_FAT: ("vat_kg", "vat_area_cm2"),
    Share.SUBCUTANEOUS_OF_NON_VISCERAL_TRUNK_FAT: ("sat_kg",),
}
_EQUIVALENTS = (_REFERENCES[Share.FAT_OF_WEIGHT], ("alm_kg", "almi"), ("vat_kg", "vat_area_cm2"))
"""A reference for one of a group is a reference for the rest, and sizes their intervals too."""


def learn_composition(rows: pd.DataFrame, truth: pd.DataFrame) -> dict[str, CompositionCorrection]:
    """By basis, from a study's two tables. Raises `InputError` if no basis has enough people."""
    rows = rows.dropna(subset="fat_pct")
    corrections, counts = {}, {}
    for basis, own in rows.groupby("basis"):
        known = _usable_truth(own, truth)
        counts[str(basis)] = int(known.notna().groupby(own["subject"]).any().sum().max())
        if correction := _learn(own, known):
            corrections[str(basis)] = correction
    few = ", ".join(f"{count:,} with {basis}" for basis, count in counts.items() if basis not in corrections)
    need = f"Calibrating composition needs {LEAST_COMPOSITION_PEOPLE} people with an estimate and a reference value"
    if not corrections:
        raise InputError(f"{need}, measured alike; the two tables have {few or 'none'}.")
    if few:
        notify(f"{need}, measured alike. These were too few, and were left out: {few}.")
    return corrections


def _usable_truth(rows: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    known = truth.reindex(index=rows.index, columns=COMPOSITION_NAMES)
    known["limb_fat_kg"] = known["limb_fat_kg"].fillna(known["arms_fat_kg"] + known["legs_fat_kg"])
    known["alm_kg"] = known["alm_kg"].fillna(known["arms_lean_kg"] + known["legs_lean_kg"])
    return known.where(rows[list(COMPOSITION_NAMES)].notna())


def _learn(rows: pd.DataFrame, truth: pd.DataFrame) -> CompositionCorrection | None:
    subjects, is_male = rows["subject"], (rows["sex"] == Sex.MALE).to_numpy()
    people = truth.notna().groupby(subjects).any().sum()
    if not (names := list(people.index[people >= LEAST_COMPOSITION_PEOPLE])):
        return None
    logits = logit(shares_of(rows))
    by_sex = pd.DataFrame(logits.T).groupby(is_male)
    centres = by_sex.mean().reindex([False, True]).fillna(0).to_numpy().T
    spreads = pd.DataFrame(logits - centres[:, is_male.astype(int)]).std(axis=1).fillna(1).clip(lower=0.01).to_numpy()
    terms = shift_terms(logits, is_male, centres, spreads)
    weight_kg, height_cm = (rows["fat_kg"] + rows["ffm_kg"]).to_numpy(), rows["height_cm"].to_numpy()

    # As each share is learned, `logits` takes the shift that each person would have got without their own rows.
    def shifted(share: Share, name: str, shift: Floats) -> Floats:
        return tissues(expit(logits + np.eye(len(Share))[share, :, None] * shift), weight_kg, height_cm)[name]

    weights, truth = np.zeros((len(Share), 3)), truth[names].copy()
    for share, references in _REFERENCES.items():
        if name := next((each for each in references if each in names), None):
            known = truth[name].notna().to_numpy()
            wanted = _solve(partial(shifted, share, name), truth[name].to_numpy())
            for other in (each for group in _EQUIVALENTS if name in group for each in group if each not in names):
                truth[other] = shifted(share, other, wanted)
            fitted, misses = ridge(terms[share, known], wanted[known, None], pd.factorize(subjects[known])[0])
            weights[share] = fitted[:, 0]
            shift = fitted[0, 0] + terms[share] @ fitted[1:, 0]
            shift[known] = wanted[known] - misses[:, 0]
            logits[share] += shift

    left_out = pd.DataFrame(tissues(expit(logits), weight_kg, height_cm), index=rows.index)
    errors = (truth - left_out[truth.columns]).abs()
    scales = {name: _interval_scale(rows, name, left_out[name], errors[name]) for name in truth}
    counts = subjects[truth.notna().any(axis=1)].groupby(rows["sex"]).nunique()
    by_name = pd.DataFrame({"scale": scales, "error": errors.groupby(subjects).mean().mean(), "people": people[names]})
    columns = by_name.reindex(COMPOSITION_NAMES).fillna(0).to_numpy().T
    return CompositionCorrection(tuple(counts.index[counts >= _LEAST_OF_A_SEX]), centres, spreads, weights, *columns)


def _solve(values: Callable[[Floats], Floats], wanted: Floats) -> Floats:
    """Each person's shift that gives the value wanted, or comes nearest to it; NaN where none is wanted."""
    shift, step = np.zeros(len(wanted)), _LARGEST_SHIFT
    direction = np.sign(values(shift + 1) - values(shift))
    for _ in range(_HALVINGS):
        step /= 2
        shift += step * direction * np.sign(wanted - values(shift))
    return shift


def _interval_scale(rows: pd.DataFrame, name: str, left_out: pd.Series, errors: pd.Series) -> float:
    """Student's interval, since the 90th percentile of 30 errors would be far less steady than their spread."""
    value, low, high = (rows[name + end].to_numpy() for end in ("", "_low", "_high"))
    relative = (errors / moved_half_width(value, low, high, left_out.to_numpy())).dropna()
    spread = np.sqrt((relative.clip(upper=_TYPO_MEDIANS * relative.median()) ** 2).mean())
    return float(stdtrit(rows["subject"][relative.index].nunique() - 1, 0.95) * spread)
