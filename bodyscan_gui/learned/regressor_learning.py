"""Fitting a regressor, and measuring it on people whom it has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import pandas as pd

from bodyscan_gui.core.patient import Sex
from bodyscan_gui.errors import InputError
from bodyscan_gui.learned.network_learning import train_networks
from bodyscan_gui.learned.regressor import Regressor
from bodyscan_gui.learned.ridge import ridge, with_same_gaps
from bodyscan_gui.learned.scope import LEAST_PEOPLE, conformal_level
from bodyscan_gui.support.arrays import Floats, Indices
from bodyscan_gui.support.progress import Progress, silent

FOLDS = 5
# Chosen on the training people of the NHANES and BodyM runs.
_FIRST_SHAPE_SCALE, _SHAPE_HALF_RANK = 3.0, 4.0
_POWERS = np.linspace(0, 2, 21)


class TrainingMethod(StrEnum):
    LINEAR = "linear"
    NETWORK = "network"

    @classmethod
    def named(cls, name: str) -> "TrainingMethod":
        if name not in list(cls):
            raise InputError(f"The method must be linear or network, not {name!r}.")
        return cls(name)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The rows of one sex, or of both as `pooled` joins them."""

    inputs: pd.DataFrame
    targets: pd.DataFrame
    """NaN where a reference value is lacking."""
    subjects: pd.Series
    weight_kg: Floats

    def rows(self, chosen: np.ndarray) -> "TrainingSet":
        return TrainingSet(self.inputs[chosen], self.targets[chosen], self.subjects[chosen], self.weight_kg[chosen])

    def with_targets(self, names: Sequence[str]) -> "TrainingSet":
        narrowed = replace(self, targets=self.targets[list(names)])
        return narrowed.rows(narrowed.targets.notna().any(axis=1).to_numpy())

    @property
    def people(self) -> Indices:
        return pd.factorize(self.subjects)[0]

    @property
    def row_weights(self) -> Floats:
        """Row weights that count every person once."""
        return 1 / np.bincount(self.people)[self.people]

    def learnable(self) -> "TrainingSet":
        """With only the targets that enough people have, and the rows that have one."""
        counts = {name: self.subjects[column.notna()].nunique() for name, column in self.targets.items()}
        return self.with_targets([str(name) for name, count in counts.items() if count >= LEAST_PEOPLE])


def pooled(by_sex: Mapping[Sex, TrainingSet]) -> TrainingSet | None:
    """Women and then men, with 0 or 1 for the sex as the last input. None unless both have the same columns."""
    samples = [by_sex[sex] for sex in Sex if sex in by_sex]
    if len(samples) < len(Sex) or len({(*each.inputs, *each.targets) for each in samples}) > 1:
        return None
    return TrainingSet(
        pd.concat([each.inputs.assign(sex=code) for code, each in enumerate(samples)]),
        pd.concat([each.targets for each in samples]),
        pd.concat([each.subjects for each in samples]),
        np.concatenate([each.weight_kg for each in samples]),
    )


def fit(
    samples: Sequence[TrainingSet], method: TrainingMethod, seed: int, progress: Progress = silent
) -> list[Regressor]:
    """A regressor for each of some samples with the same columns."""
    blanks = [_scaled_for(sample) for sample in samples]
    standard = [
        blank.standardised(sample.inputs.to_numpy(float), sample.targets.to_numpy(float))
        for blank, sample in zip(blanks, samples, strict=True)
    ]
    if method is TrainingMethod.NETWORK:
        weighted = [(x, y, sample.row_weights) for (x, y), sample in zip(standard, samples, strict=True)]
        learned = train_networks(weighted, seed, progress)
    else:
        progress(0, "Fitting the linear maps")
        learned = [(_linear_map(x, y, sample.subjects),) for (x, y), sample in zip(standard, samples, strict=True)]
    return [replace(blank, layers=layers) for blank, layers in zip(blanks, learned, strict=True)]


def _scaled_for(sample: TrainingSet) -> Regressor:
    """A regressor with the sample's centres and scales, and no layers yet."""
    inputs, targets = sample.inputs.to_numpy(float), sample.targets.to_numpy(float)
    # The later a shape score, the more of it is noise, so the more it is scaled down.
    is_shape = sample.inputs.columns.str.startswith("shape_")
    shape_scales = _FIRST_SHAPE_SCALE * (1 + (is_shape.cumsum() - 1) / _SHAPE_HALF_RANK)
    scale = np.where(is_shape, shape_scales, _spread(inputs))
    return Regressor(inputs.mean(axis=0), scale, (), np.nanmean(targets, axis=0), _spread(targets))


def _linear_map(x: Floats, y: Floats, subjects: pd.Series) -> Floats:
    layer = np.zeros((1 + x.shape[1], y.shape[1]))
    for known, columns in with_same_gaps(y):
        layer[:, columns] = ridge(x[known], y[known][:, columns], pd.factorize(subjects[known])[0])[0]
    return layer


def folds_of(sample: TrainingSet, seed: int) -> Indices:
    """Each row's fold. A person's rows share one, and people with the same gaps are dealt out evenly."""
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed must be from 0 to {2**32 - 1}, not {seed}.")
    has = sample.targets.notna().groupby(sample.people).any()
    shuffled = np.random.default_rng(seed).permutation(len(has))
    order = np.lexsort([shuffled, *(has[name] for name in has.sum().sort_values(ascending=False).index)])
    return (np.argsort(order) % FOLDS)[sample.people]


def left_out(sample: TrainingSet, method: TrainingMethod, seed: int, progress: Progress = silent) -> Floats:
    """(value, low and high; rows; targets): each row by a regressor, and intervals, from the other folds' people."""
    folds, values = folds_of(sample, seed), np.empty(sample.targets.shape)
    regressors = fit([sample.rows(folds != fold) for fold in range(FOLDS)], method, seed, progress)
    for fold, regressor in enumerate(regressors):
        values[folds == fold] = regressor(sample.inputs[folds == fold].to_numpy(float))
    halves = np.empty_like(values)
    for fold in range(FOLDS):
        widths, powers = interval_sizes(sample.rows(folds != fold), values[folds != fold])
        halves[folds == fold] = widths * sample.weight_kg[folds == fold, None] ** powers
    return np.maximum([values, values - halves, values + halves], floors_of(sample))


def interval_sizes(sample: TrainingSet, left_out_values: Floats) -> tuple[Floats, Floats]:
    """For each target, `width` and `power` such that 90 % of errors are within width × weight_kg ** power."""
    sizes = []
    for column, name in enumerate(sample.targets):
        known = sample.targets[name].notna().to_numpy()
        own = sample.rows(known)
        errors = np.abs(left_out_values[known, column] - own.targets[name].to_numpy())
        count = own.people.max() + 1
        # The likeliest power under Laplace errors, held near zero until there are people enough to show it.
        relative = own.weight_kg / np.exp(np.average(np.log(own.weight_kg), weights=own.row_weights))
        mean_errors = np.average(errors / relative ** _POWERS[:, None], axis=1, weights=own.row_weights)
        power = _POWERS[np.argmin(count * np.log(mean_errors + 1e-12) + _POWERS**2 / 2)]
        level = conformal_level(count)
        width = np.quantile(errors / own.weight_kg**power, level, weights=own.row_weights, method="inverted_cdf")
        sizes.append((width, power))
    widths, powers = np.array(sizes).T
    return widths, powers


def floors_of(sample: TrainingSet) -> Floats:
    return np.where(sample.targets.min() >= 0, 0, -np.inf)


def _spread(columns: Floats) -> Floats:
    spread = np.nanstd(columns, axis=0)
    return np.where(spread > 1e-9, spread, 1)
