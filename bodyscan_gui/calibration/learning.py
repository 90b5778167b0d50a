"""Learning a calibration from batch results and reference measures."""

from collections import defaultdict

import numpy as np
import pandas as pd

from bodyscan_gui.body.model import load_body_model
from bodyscan_gui.calibration.model import MEASURE_NAMES, WIDTH_NAME, Calibration, Correction, require_this_model
from bodyscan_gui.calibration.regression import Features, ridge
from bodyscan_gui.errors import InputError
from bodyscan_gui.patient import Sex
from bodyscan_gui.quantities import QUANTITIES, shape_name

LEAST_PEOPLE = 20
"""Of one sex. With fewer, no left-out error can stand for the 90th percentile."""
_SHAPE_IMPORTANCE = 0.25


def learn(results: pd.DataFrame, reference: pd.DataFrame) -> Calibration:
    """Join on `id`; rows of one `subject` are left out together when errors are measured."""
    for title, table in (("results", results), ("reference", reference)):
        if (repeated := table["id"][table["id"].duplicated()]).size:
            raise InputError(f"The id {repeated.iloc[0]!r} stands twice in the {title} table.")
    if fixed := [name for name in reference if name in QUANTITIES and name not in MEASURE_NAMES]:
        raise InputError(f"Only girths, lengths and sizes can be calibrated: remove or rename the column {fixed[0]}.")
    needed = ["model_version", "sex", *MEASURE_NAMES, f"{WIDTH_NAME}_low", f"{WIDTH_NAME}_high", "shape_00"]
    if missing := [name for name in needed if name not in results]:
        raise InputError(f"The results have no column {missing[0]}: use a table that `bodyscan batch` wrote.")
    for version in results["model_version"].unique():
        require_this_model(version, "The results were")
    truth = reference.set_index("id")
    rows = results.set_index("id").dropna(subset=["shape_00", *MEASURE_NAMES])
    rows = rows[rows.index.isin(truth.index)]
    corrections = {sex: _learn_sex(sex, rows[rows["sex"] == sex], truth) for sex in Sex}
    if not any(corrections.values()):
        raise InputError(
            f"A calibration needs {LEAST_PEOPLE} people of one sex with a fit and a reference value; "
            f"the two tables have {len(rows)} fitted ids in common."
        )
    return Calibration({sex: each for sex, each in corrections.items() if each})


def _learn_sex(sex: Sex, rows: pd.DataFrame, truth: pd.DataFrame) -> Correction | None:
    ids = rows.index.to_series()
    subjects = rows["subject"].replace("", None).fillna(ids) if "subject" in rows else ids
    truth = truth.loc[rows.index]
    names = [name for name in truth if subjects[truth[name].notna()].nunique() >= LEAST_PEOPLE]
    if not names:
        return None
    shape_names = [shape_name(index) for index in range(load_body_model(sex).component_count)]
    inputs = rows[[*MEASURE_NAMES, *shape_names]].to_numpy(float)
    importance = np.r_[np.ones(len(MEASURE_NAMES)), np.full(len(shape_names), _SHAPE_IMPORTANCE)]
    features = Features.for_inputs(inputs, importance)
    design = features(inputs)
    targets = np.column_stack([truth[name] - (rows[name] if name in MEASURE_NAMES else 0) for name in names])
    widths = ((rows[f"{WIDTH_NAME}_high"] - rows[f"{WIDTH_NAME}_low"]) / rows[WIDTH_NAME]).to_numpy()
    widths = widths * features.strangeness(inputs)

    with_same_gaps = defaultdict(list)
    for column in range(len(names)):
        with_same_gaps[np.isnan(targets[:, column]).tobytes()].append(column)
    weights = np.zeros((1 + design.shape[1], len(names)))
    half_widths, mean_errors, counts = np.zeros((3, len(names)))
    for columns in with_same_gaps.values():
        known = ~np.isnan(targets[:, columns[0]])
        people = pd.factorize(subjects[known])[0]
        weights[:, columns], errors = ridge(design[known], targets[known][:, columns], people)
        once_each = 1 / np.bincount(people)[people]
        count = people.max() + 1
        # An interval is for one visit, so every row counts. The level allows for a small sample, as conformal ones do.
        level = min(1.0, 0.9 * (count + 1) / count)
        relative = np.abs(errors) / widths[known, None]
        half_widths[columns] = np.quantile(relative, level, axis=0, method="inverted_cdf")
        mean_errors[columns], counts[columns] = np.average(np.abs(errors), axis=0, weights=once_each), count
    return Correction(tuple(names), features, weights, half_widths, mean_errors, counts)
