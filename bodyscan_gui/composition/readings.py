"""Skinfolds and impedance, as a correction to what the tape says. docs/composition.md has the method."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from bodyscan_gui.composition.people import ALL_INPUTS, TAPE_INPUTS, UNDER_60_ONLY, People
from bodyscan_gui.composition.predictor import READINGS_PATH, Prediction, Predictor, load_model, stored_part
from bodyscan_gui.composition.tape_model import TapeModel
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.core.quantities import COMPOSITION_NAMES
from bodyscan_gui.support.arrays import Floats

OLDEST_IMPEDANCE_Y = 49.0
_CALIPER_MM = 45.0
"""NHANES's caliper opened no further."""
_LARGEST = np.array([_CALIPER_MM if name.endswith("_mm") else np.inf for name in ALL_INPUTS])
_TAPE_COUNT = len(TAPE_INPUTS)
_TAKEN_ALONG = [at for at, name in enumerate(TAPE_INPUTS) if name not in ("hip_cm", "sagittal_abd_diam_cm")]
_UNMOVED = np.isin(COMPOSITION_NAMES, UNDER_60_ONLY)
"""No survey has these with a reading, and more fat under the skin need not mean more inside."""


def correction_terms(tape: TapeModel, people: People, scores: Floats) -> Floats:
    """(..., people, terms) from (..., people, inputs) scores without gaps."""
    given = tape.correlation[:_TAPE_COUNT]
    gain = np.linalg.solve(given[:, :_TAPE_COUNT], given[:, _TAPE_COUNT:])
    unexplained = scores[..., _TAPE_COUNT:] - scores[..., :_TAPE_COUNT] @ gain
    # Few of the very heavy or old have readings, so the slopes are held level out there.
    height, bmi, age = people.basics().clip(-2, 2).T
    context = np.column_stack([np.ones(len(age)), height, bmi, age, bmi**2, bmi * age])
    # A reading also changes what a girth means: a thick arm under a thin fold is muscle.
    has_each_kind = np.isfinite(people.tape_cm[:, _TAPE_COUNT:]).reshape(-1, 2, 2).max(axis=2)
    products = (unexplained[..., None] * context[:, None], scores[..., _TAKEN_ALONG, None] * has_each_kind[:, None])
    return np.concatenate([each.reshape(*scores.shape[:-1], -1) for each in products], axis=-1)


@dataclass(frozen=True, eq=False)
class ReadingPredictor(Predictor):
    """Its `tape` and its people have `ALL_INPUTS`, so that readings and tape fill each other's gaps."""

    weights: Floats
    """(terms, shares) from `correction_terms` to logits."""
    narrowing: Floats
    """(quantities,) the share of the error's variance that all four readings leave; NaN where no survey can tell."""

    def usable_scores(self, people: People) -> Floats:
        return np.where(people.tape_cm <= _LARGEST, super().usable_scores(people), np.nan)

    def logits(self, people: People, trials: Floats) -> Floats:
        correction = correction_terms(self.tape, people, trials) @ self.weights
        return super().logits(people, trials[..., :_TAPE_COUNT]) + np.moveaxis(correction, -1, 0)

    def sharpen(
        self,
        plain: Prediction,
        people: People,
        log_tape_covariance: Floats | None = None,
        log_weight_sd: Floats | float = 0.0,
    ) -> Prediction:
        """`plain` is from the tape alone, and stays as it is for people without a usable reading."""
        if log_tape_covariance is not None:
            more = (0, len(ALL_INPUTS) - _TAPE_COUNT)
            log_tape_covariance = np.pad(log_tape_covariance, ((0, 0), more, more))
        people = replace(people, tape_cm=np.where(np.isnan(self.usable_scores(people)), np.nan, people.tape_cm))
        own = self.predict(people, log_tape_covariance, log_weight_sd)
        has_reading = ~np.isnan(people.tape_cm[:, _TAPE_COUNT:]).all(axis=1, keepdims=True)
        is_narrowed = has_reading & ~np.isnan(self.narrowing)
        return replace(
            plain,
            values=np.where(has_reading & ~_UNMOVED, own.values, plain.values),
            input_variance=np.where(is_narrowed, own.input_variance, plain.input_variance),
            narrowing=np.where(is_narrowed, self.narrowing, 1.0),
        )


@cache
def load_reading_predictor(sex: Sex) -> ReadingPredictor:
    tape = TapeModel(**stored_part(READINGS_PATH, f"{sex}_tape"))
    return ReadingPredictor(sex, tape, load_model(sex)[0].regressor, **stored_part(READINGS_PATH, f"{sex}_correction"))
