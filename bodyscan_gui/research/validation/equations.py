"""Published equations for composition, as baselines in a validation."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from bodyscan_gui.core.patient import Sex

WAIST_SITES = ("waist_iliac_cm", "waist_who_cm", "waist_navel_cm", "waist_narrowest_cm", "waist_cm")
"""The equations' own site comes first, and a waist of no named site last."""
TAPED_WAIST, TAPED_HIP = "taped waist", "taped hip"
"""With a space, so that no measure of a reference has these names."""
_LEE = {
    "fat_pct": ((50.46, 0.07, -0.26, 0.27, 0.10), (0.02, 0, -0.07, -0.08, 0.48)),
    "fat_kg": ((11.817, 0.041, -0.199, 0.610, 0.044), (-18.592, -0.009, -0.080, 0.226, 0.387)),
    "lean_kg": ((-10.683, -0.039, 0.186, 0.383, -0.043), (19.363, 0.001, 0.064, 0.756, -0.366)),
}
"""For women and for men: a constant, age, height, weight and waist. The terms for race are left out."""

Values = dict[str, pd.Series]


def _deurenberg(people: pd.DataFrame, is_female: pd.Series) -> Values:
    return {"fat_pct": 1.2 * people["bmi"] + 0.23 * people["age_y"] - 10.8 * ~is_female - 5.4}


def _cun_bae(people: pd.DataFrame, is_female: pd.Series) -> Values:
    age, bmi = people["age_y"], people["bmi"]
    slope, curvature = 3.172 + 0.181 * is_female - 0.02 * age, -0.026 - 0.005 * is_female + 0.00021 * age
    return {"fat_pct": -44.988 + 0.503 * age + 10.689 * is_female + slope * bmi + curvature * bmi**2}


def _relative_fat_mass(people: pd.DataFrame, is_female: pd.Series) -> Values:
    return {"fat_pct": 64 - 20 * people["height_cm"] / people[TAPED_WAIST] + 12 * is_female}


def _lee(people: pd.DataFrame, is_female: pd.Series) -> Values:
    terms = people[["age_y", "height_cm", "weight_kg", TAPED_WAIST]]
    weights = {name: np.where(is_female.to_numpy()[:, None], *both) for name, both in _LEE.items()}
    return {name: own[:, 0] + (terms * own[:, 1:]).sum(axis=1, skipna=False) for name, own in weights.items()}


EQUATIONS: dict[str, tuple[str, Callable[[pd.DataFrame, pd.Series], Values]]] = {
    "deurenberg_1991": ("Deurenberg 1991: BMI, age", _deurenberg),
    "cun_bae": ("CUN-BAE: BMI, age", _cun_bae),
    "rfm": ("Relative fat mass: tape waist", _relative_fat_mass),
    "lee_2017": ("Lee 2017: size, age, tape waist", _lee),
}


def values_by(equation: str, people: pd.DataFrame) -> Values:
    """`people` has `sex`, `age_y`, `height_cm`, `weight_kg`, `bmi` and `TAPED_WAIST`. A gap in them gives NaN."""
    return EQUATIONS[equation][1](people, people["sex"] == Sex.FEMALE)
