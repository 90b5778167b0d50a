"""The correction for skinfolds and impedance, fitted to the errors of a finished predictor."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from bodyscan_gui.composition.people import ALL_INPUTS, TAPE_INPUTS
from bodyscan_gui.composition.predictor import READINGS_PATH, load_model, own_variance
from bodyscan_gui.composition.readings import ReadingPredictor, correction_terms
from bodyscan_gui.composition.tape_model import fill_gaps
from bodyscan_gui.composition.tissues import FIRST_LATE_SHARE, Share, shares_of
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.core.quantities import COMPOSITION_NAMES, READINGS
from bodyscan_gui.support.arrays import Floats

from .nhanes import people_of
from .tape import fit_tape_model

SKINFOLDS, IMPEDANCE = tuple(READINGS)[:2], tuple(READINGS)[2:]
READING_SETS = (SKINFOLDS[:1], SKINFOLDS, IMPEDANCE[:1], IMPEDANCE, (SKINFOLDS[0], *IMPEDANCE), tuple(READINGS))
"""Each person is seen with each of these that they have, as a clinic's visit might be."""
RIDGE = 300.0


def fit_reading_predictor(rows: pd.DataFrame, sex: Sex) -> ReadingPredictor:
    """From rows of one sex. Only the early era has readings: its offset is the network's, and is not learned again."""
    tape = fit_tape_model(rows, ALL_INPUTS)
    blank = ReadingPredictor(sex, tape, load_model(sex)[0].regressor, np.zeros(0), np.zeros(0))
    scanned = rows[~rows.imputed].dropna(subset="fat_kg")
    designs, misses, slopes = [], [], []
    for readings in READING_SETS:
        own = scanned.dropna(subset=list(readings))
        people = people_of(own, (*TAPE_INPUTS, *readings), ALL_INPUTS)
        scores = fill_gaps(blank.usable_scores(people), tape.correlation)[0]
        designs.append(correction_terms(tape, people, scores))
        plain = load_model(sex)[0].logits(people, scores[None, :, : len(TAPE_INPUTS)])[:, 0]
        misses.append((logit(shares_of(own)) - plain).T)
        slopes.append((expit(plain) * expit(-plain)).T)
    design, miss, slope = np.vstack(designs), np.vstack(misses), np.vstack(slopes)
    weights = np.zeros((design.shape[1], len(Share)))
    for share in range(FIRST_LATE_SHARE):
        known = ~np.isnan(miss[:, share])
        # Scaled so that it is the error of the share that counts, and not of its logit.
        scale = slope[known, share] / slope[known, share].mean()
        terms = design[known] * scale[:, None]
        normal = terms.T @ terms + RIDGE * np.eye(terms.shape[1])
        weights[:, share] = np.linalg.solve(normal, terms.T @ (miss[known, share] * scale))
    return _with_narrowing(replace(blank, weights=weights), scanned.dropna(subset=list(READINGS)))


def _with_narrowing(predictor: ReadingPredictor, rows: pd.DataFrame) -> ReadingPredictor:
    plain, errors = load_model(predictor.sex)
    variances = []
    for each, people in ((predictor, people_of(rows, ALL_INPUTS, ALL_INPUTS)), (plain, people_of(rows))):
        prediction = each.predict(people)
        squares = np.log(rows[list(COMPOSITION_NAMES)] / prediction.values) ** 2 - prediction.input_variance
        variances.append((squares / own_variance(errors, people, prediction)).mean().to_numpy())
    return replace(predictor, narrowing=variances[0] / variances[1])


def save_reading_predictors(rows: pd.DataFrame) -> None:
    parts = {}
    for sex in Sex:
        fitted = fit_reading_predictor(rows[rows.sex == sex], sex)
        parts[f"{sex}_tape"] = vars(fitted.tape)
        parts[f"{sex}_correction"] = {"weights": fitted.weights, "narrowing": fitted.narrowing}
    save_parts(READINGS_PATH, parts)


def save_parts(path: Path, parts: Mapping[str, Mapping[str, Floats]]) -> None:
    """As `stored_part` reads them."""
    arrays = {f"{part}.{name}": array.astype(np.float32) for part, own in parts.items() for name, array in own.items()}
    np.savez_compressed(path, allow_pickle=False, **arrays)
