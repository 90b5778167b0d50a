"""Composition and its interval from whichever tape measures are known. docs/composition.md has the method."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from bodyscan_gui.composition.people import OLDEST_REGIONAL_Y, OLDEST_Y, TAPE_INPUTS, People
from bodyscan_gui.composition.tape_model import TapeModel, fill_gaps
from bodyscan_gui.composition.tissues import FIRST_LATE_SHARE, Share, tissues
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.core.quantities import COMPOSITION_NAMES
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.support.resources import resource_path

ERA_INPUTS, MALE_INPUT = slice(1, 7), 7
"""Where `network_inputs` puts them."""
_SEEN_LATE = np.array([name not in ("mid_thigh_cm", "calf_cm") for name in TAPE_INPUTS])
MODEL_PATH = resource_path("models", "composition.npz")
READINGS_PATH = resource_path("models", "composition_readings.npz")
SITE_VARIANCE = 1.25
"""What another site's tape and scanner add to the error's variance, as a share of that within NHANES."""
SCORE_LIMIT = 5.0
"""A tape measure more standard deviations than this from the usual is beyond the data, and is left out."""
THIN_BMI = 21.0
_SCORE_STEP = 0.25
_LOG_WEIGHT_STEP = 0.01
Regressor = Callable[[Floats], Floats]


def network_inputs(sex: Sex, people: People, scores: Floats) -> Floats:
    """(2, ..., people, inputs) from (..., people, tape) scores without gaps.

    The inputs are a constant, the early era's own terms, the sex, the three basics and the scores. The second
    copy is for the shares from `FIRST_LATE_SHARE` on, which no scan pairs with a thigh, a calf or an age over 59:
    it has none of them, so that those shares rest on nothing that the data leave free.
    """
    one = np.ones(len(people.age_y))
    male, copies = one * (sex == Sex.MALE), []
    for oldest_y, seen in ((OLDEST_Y, scores), (OLDEST_REGIONAL_Y, scores * _SEEN_LATE)):
        basics = people.basics(oldest_y)
        era = (one * people.early_era)[:, None] * np.column_stack([one, male, basics, basics[:, 1] ** 2])
        fixed = np.column_stack([one, era, male, basics])
        copies.append(np.concatenate([np.broadcast_to(fixed, (*seen.shape[:-1], fixed.shape[1])), seen], axis=-1))
    return np.stack(copies)


@dataclass(frozen=True, eq=False)
class CompositionNetwork:
    """The mean of a few networks, each with two residual layers and a linear path beside them."""

    embed: Floats
    """(members, inputs, width)"""
    hidden: Floats
    """(layers, members, width, width)"""
    read_out: Floats
    """(members, width, shares)"""
    direct: Floats
    """(inputs, shares)"""

    def __call__(self, inputs: Floats) -> Floats:
        """(people, shares) logits."""
        state = inputs @ self.embed
        for layer in self.hidden:
            half = state @ (layer / 2)
            state += half * (1 + np.tanh(half))  # x * expit(x), in a third of its time.
        return (state @ self.read_out).mean(axis=0) + inputs @ self.direct


@dataclass(frozen=True, eq=False)
class ErrorModel:
    """The log error that would remain if every tape measure were known."""

    log_variance: Floats
    """(terms, quantities), on `error_terms`."""
    quantiles: Floats
    """(2, quantities) the 5th and 95th percentiles of the log error over its whole standard deviation."""


@dataclass(frozen=True, eq=False)
class Prediction:
    """Each array is (people, quantities), in the order of `COMPOSITION_NAMES`."""

    values: Floats
    input_variance: Floats
    """Of the log value, from inputs that are missing or uncertain."""
    narrowing: Floats | float = 1.0
    """The share of `own_variance` that skinfolds and impedance leave."""


@dataclass(frozen=True, eq=False)
class Predictor:
    """For one sex."""

    sex: Sex
    tape: TapeModel
    regressor: Regressor

    def predict(
        self, people: People, log_tape_covariance: Floats | None = None, log_weight_sd: Floats | float = 0.0
    ) -> Prediction:
        """`log_tape_covariance` is (people, inputs, inputs), for tape that a fit estimated."""
        scores = self.usable_scores(people)
        filled, covariance = fill_gaps(scores, self.tape.correlation)
        count = scores.shape[1]
        # A known score also moves the gaps that were filled from it, so it is stepped before they are filled.
        steps = _SCORE_STEP * np.eye(count)[:, None]
        gaps = np.flatnonzero(np.isnan(scores).any(axis=0))
        trials = [filled[None], filled + steps[gaps]]
        if log_tape_covariance is not None:
            stepped = fill_gaps((scores + steps).reshape(-1, count), self.tape.correlation)[0]
            trials.append(stepped.reshape(count, -1, count))
        logs = np.log(self._values(people, np.concatenate(trials)))
        slopes = (logs[1:] - logs[0]) / _SCORE_STEP
        variance = _propagated(slopes[: len(gaps)], covariance[:, gaps][:, :, gaps])
        input_sd = np.zeros_like(variance)
        if log_tape_covariance is not None:
            slopes = slopes[len(gaps) :] / self.tape.spread[:, None, None]
            input_sd += np.sqrt(_propagated(slopes, log_tape_covariance).clip(min=0))
        if np.any(log_weight_sd):
            # A weight read from the shape errs with the girths. Adding deviations holds for any correlation.
            heavier = replace(people, weight_kg=people.weight_kg * np.exp(_LOG_WEIGHT_STEP))
            moved = fill_gaps(np.where(np.isnan(scores), np.nan, self.tape.scores(heavier)), self.tape.correlation)[0]
            slope = (np.log(self._values(heavier, moved[None])[0]) - logs[0]) / _LOG_WEIGHT_STEP
            input_sd += np.abs(slope) * np.reshape(log_weight_sd, (-1, 1))
        return Prediction(np.exp(logs[0]), variance + input_sd**2)

    def usable_scores(self, people: People) -> Floats:
        scores = self.tape.scores(people)
        return np.where(np.abs(scores) <= SCORE_LIMIT, scores, np.nan)

    def logits(self, people: People, trials: Floats) -> Floats:
        """(shares, trials, people) from (trials, people, inputs) scores without gaps."""
        inputs = network_inputs(self.sex, people, trials)
        logits = self.regressor(inputs.reshape(-1, inputs.shape[-1])).T.reshape(len(Share), *inputs.shape[:-1])
        return np.concatenate([logits[:FIRST_LATE_SHARE, 0], logits[FIRST_LATE_SHARE:, 1]])

    def _values(self, people: People, trials: Floats) -> Floats:
        """(trials, people, quantities) from (trials, people, inputs) scores without gaps."""
        parts = tissues(expit(self.logits(people, trials)), people.weight_kg, people.height_cm)
        return np.stack([parts[name] for name in COMPOSITION_NAMES], axis=-1)


def _propagated(slopes: Floats, covariance: Floats) -> Floats:
    """(people, quantities) variances from (inputs, people, quantities) slopes and each person's covariance."""
    by_person = slopes.swapaxes(0, 1)
    return (covariance @ by_person * by_person).sum(axis=1)


def error_terms(people: People, prediction: Prediction) -> Floats:
    """What the size of the error depends on: BMI, age and the predicted percent fat."""
    fatness = np.log(prediction.values[:, COMPOSITION_NAMES.index("fat_pct")] / 32) / 0.25
    smooth = people.terms(np.column_stack([people.basics(OLDEST_REGIONAL_Y)[:, 1:], fatness]))
    # Relative errors climb steeply in the very thin, faster than a quadratic can follow.
    return np.column_stack([smooth, (THIN_BMI - people.bmi).clip(min=0)])


def own_variance(errors: ErrorModel, people: People, prediction: Prediction) -> Floats:
    """(people, quantities) of the log value within NHANES, if every tape measure were known."""
    return np.exp(error_terms(people, prediction) @ errors.log_variance)


def intervals(
    errors: ErrorModel, people: People, prediction: Prediction, site_variance: float = SITE_VARIANCE
) -> Floats:
    """(2, people, quantities) the low and high ends of the 90 % intervals."""
    variance = own_variance(errors, people, prediction) * (prediction.narrowing + site_variance)
    return prediction.values * np.exp(errors.quantiles[:, None] * np.sqrt(variance + prediction.input_variance))


def stored_part(path: Path, part: str) -> dict[str, Floats]:
    with np.load(path) as stored:
        return {key.split(".")[1]: stored[key].astype(float) for key in stored if key.split(".")[0] == part}


@cache
def load_model(sex: Sex) -> tuple[Predictor, ErrorModel]:
    tape, errors, network = (stored_part(MODEL_PATH, part) for part in (f"{sex}_tape", f"{sex}_errors", "network"))
    return Predictor(sex, TapeModel(**tape), CompositionNetwork(**network)), ErrorModel(**errors)


@cache
def predictor_version() -> str:
    """Changes whenever the shipped weights or the allowance for a site do."""
    content = MODEL_PATH.read_bytes() + READINGS_PATH.read_bytes() + repr(SITE_VARIANCE).encode()
    return f"nhanes-{hashlib.sha256(content).hexdigest()[:6]}"
