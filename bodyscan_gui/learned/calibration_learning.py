"""Learning the calibration of measures from batch results and reference measures."""

import numpy as np
import pandas as pd

from bodyscan_gui.core.patient import Sex
from bodyscan_gui.core.quantities import QUANTITIES
from bodyscan_gui.errors import InputError
from bodyscan_gui.learned.calibration import MEASURE_NAMES, Calibration, Correction
from bodyscan_gui.learned.ridge import Features, ridge, with_same_gaps
from bodyscan_gui.learned.scope import LEAST_PEOPLE, Pictures, conformal_level

_SHAPE_IMPORTANCE = 0.25


def shape_names_in(rows: pd.DataFrame) -> list[str]:
    """The scores that these rows' body model has."""
    return list(rows.filter(regex=r"^shape_\d+$").dropna(axis=1, how="all"))


def learn(rows: pd.DataFrame, truth: pd.DataFrame) -> Calibration:
    """From a study's two tables, which share their index. A `subject`'s rows are left out together for the errors."""
    if fixed := [name for name in truth if name in QUANTITIES and name not in MEASURE_NAMES]:
        raise InputError(
            f"The column {fixed[0]} follows from other measures, and cannot be calibrated: remove or rename it."
        )
    kinds = rows["pictures"].value_counts()
    if len(kinds) > 1:
        mix = " and ".join(f"{count:,} from {kind}" for kind, count in kinds.items())
        raise InputError(f"A calibration serves one kind of picture, and the fits are {mix}: keep one kind's rows.")
    corrections = {sex: _learn_sex(rows[rows["sex"] == sex], truth) for sex in Sex}
    if not any(corrections.values()):
        raise InputError(
            f"A calibration needs {LEAST_PEOPLE} people of one sex with a fit and a reference value; "
            f"the two tables have {rows['subject'].nunique()} fitted people in common."
        )
    return Calibration({sex: each for sex, each in corrections.items() if each}, Pictures(kinds.index[0]))


def _learn_sex(rows: pd.DataFrame, truth: pd.DataFrame) -> Correction | None:
    subjects, truth = rows["subject"], truth.loc[rows.index]
    names = [name for name in truth if subjects[truth[name].notna()].nunique() >= LEAST_PEOPLE]
    if not names:
        return None
    shape_names = shape_names_in(rows)
    inputs = rows[[*MEASURE_NAMES, *shape_names]].to_numpy(float)
    importance = np.r_[np.ones(len(MEASURE_NAMES)), np.full(len(shape_names), _SHAPE_IMPORTANCE)]
    features = Features.for_inputs(inputs, importance)
    design = features(inputs)
    targets = np.column_stack([truth[name] - (rows[name] if name in MEASURE_NAMES else 0) for name in names])
    widths = rows["fit_quality"].to_numpy() * features.novelty(inputs)

    weights = np.zeros((1 + design.shape[1], len(names)))
    half_widths, mean_errors, counts = np.zeros((3, len(names)))
    for known, columns in with_same_gaps(targets):
        people = pd.factorize(subjects[known])[0]
        weights[:, columns], errors = ridge(design[known], targets[known][:, columns], people)
        row_weights = 1 / np.bincount(people)[people]
        count = people.max() + 1
        # An interval is for one visit, so every row counts.
        relative = np.abs(errors) / widths[known, None]
        half_widths[columns] = np.quantile(relative, conformal_level(count), axis=0, method="inverted_cdf")
        mean_errors[columns], counts[columns] = np.average(np.abs(errors), axis=0, weights=row_weights), count
    return Correction(tuple(names), features, weights, half_widths, mean_errors, counts)
