"""One body for each row of the tables, in the wide space of all deformations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from tqdm import tqdm

from bodyscan_gui.body.mass import lung_air_l, tissue_density_kg_l
from bodyscan_gui.body.prior import Gaussian, spread_factor
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.support.arrays import Floats
from resources.recipes.body.people import ANSUR_MEASURES, NHANES_MEASURES
from resources.recipes.body.roundness import ROUND_SITES
from resources.recipes.body.wide_space import WideSpace

_VOLUME_SD_SHARE = 0.015
_UNMEASURED_SPREAD = 0.85
"""The share of the guessed spread that is kept where no table has a measure; with more, bodies look lumpy."""
_CIVILIAN_SPREAD = 1.1
"""Soldiers are chosen and trained, so the public varies more in what NHANES does not measure."""


@dataclass(frozen=True, eq=False)
class AnsurBodies:
    """How the bodies that meet ANSUR II vary."""

    trend: Floats
    """(features, directions) with height, weight and age."""
    covariance: Floats
    """(directions, directions) about that trend, at an ordinary BMI."""


@dataclass(frozen=True, eq=False)
class NhanesBodies:
    """The bodies that meet NHANES."""

    bodies: Floats
    """(rows, directions), the likeliest for each row."""
    covariance: Floats
    """(directions, directions) of what a row leaves open, at an ordinary BMI."""


def fit_ansur(space: WideSpace, rows: pd.DataFrame, sex: Sex) -> AnsurBodies:
    def evidence(row: pd.Series) -> dict[str, tuple[float, float]]:
        measured = {name: (row[column], slack) for name, (column, slack) in ANSUR_MEASURES.items()}
        return measured | _volume_evidence(row) | _roundness_evidence(space, row, sex)

    unit = np.eye(space.directions.shape[2])
    average = evidence(rows.mean(numeric_only=True))
    # A mean is known far better than one row. What it missed would be pushed into every body's unmeasured parts.
    closely = {name: (value, slack / 2) for name, (value, slack) in average.items()}
    centre = space.meet(Gaussian(np.zeros(len(unit)), unit), closely, steps=8)
    jacobian = space.misfit(centre, average)[1]
    left_open = np.linalg.inv(unit + jacobian.T @ jacobian)
    # Soldiers lie near enough to their mean for every measure to be linear in the deformations.
    usual, slack = np.array(list(average.values())).T
    values = np.array([[value for value, _ in evidence(row).values()] for _, row in rows.iterrows()])
    volume = list(average).index("volume_l")
    values[:, volume] = 2 * np.sqrt(usual[volume] * values[:, volume]) - usual[volume]  # Girths grow as its root.
    bodies = centre + (values - usual) / slack @ jacobian @ left_open
    trend = np.linalg.lstsq(_trend_features(rows), bodies)[0]
    measured = np.cov(((bodies - _trend_features(rows) @ trend) / spread_factor(rows.bmi)[:, None]).T)
    return AnsurBodies(trend, measured + _UNMEASURED_SPREAD**2 * left_open)


def fit_nhanes(
    space: WideSpace, rows: pd.DataFrame, sex: Sex, soldiers: AnsurBodies, rng: np.random.Generator
) -> NhanesBodies:
    """NHANES has few measures, so each body starts as the usual soldier of its size."""
    precision = np.linalg.inv(_CIVILIAN_SPREAD**2 * soldiers.covariance)

    def evidence(row: pd.Series, chance: Floats) -> dict[str, tuple[float, float]]:
        found = {"stature_cm": (row.height_cm, 0.2), **_volume_evidence(row)}
        # The soldiers already vary in roundness as they should. This only holds it at sizes that they do not reach.
        found |= _roundness_evidence(space, row, sex, slack=1.5)
        for (name, slack), draw in zip(NHANES_MEASURES.items(), chance, strict=True):
            found[name] = (row[name] + row[f"{name}_sd"] * draw, slack)
        return found

    bodies = []
    means = _trend_features(rows) @ soldiers.trend
    for (_, row), mean in zip(rows.iterrows(), tqdm(means, "NHANES", disable=None), strict=True):
        like_sized = Gaussian(mean, precision / spread_factor(row.bmi) ** 2)
        bodies.append(space.meet(like_sized, evidence(row, rng.normal(size=len(NHANES_MEASURES)))))
    average = evidence(rows.mean(numeric_only=True), np.zeros(len(NHANES_MEASURES)))
    jacobian = space.misfit(np.mean(bodies, axis=0), average)[1]
    return NhanesBodies(np.array(bodies), np.linalg.inv(precision + jacobian.T @ jacobian))


def _trend_features(rows: pd.DataFrame) -> Floats:
    # The soldiers say nothing of ages past 55.
    return np.column_stack(
        [np.ones(len(rows)), rows.height_cm, np.sqrt(rows.weight_kg / rows.height_cm), rows.age_y.clip(upper=55)]
    )


def _roundness_evidence(space: WideSpace, row: pd.Series, sex: Sex, slack: float = 1) -> dict[str, tuple[float, float]]:
    return {
        name: (space.of_base(name) + each.over_mean_scan(sex, row.bmi), slack * each.spread)
        for name, each in ROUND_SITES.items()
    }


def _volume_evidence(row: pd.Series) -> dict[str, tuple[float, float]]:
    tissue_l = row.weight_kg / tissue_density_kg_l(row.fat_pct)
    volume_l = tissue_l + lung_air_l(row.height_cm, tissue_l + 2)
    return {"volume_l": (volume_l, _VOLUME_SD_SHARE * volume_l)}
