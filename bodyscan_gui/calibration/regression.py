"""Ridge regression on linear and smooth nonlinear features. It keeps weights only, never a patient's row."""

from dataclasses import dataclass

import numpy as np

from bodyscan_gui.arrays import Floats, Indices

_WAVE_COUNT = 400
_WAVE_LENGTH = 2.0
_WAVE_SHARES = (0.0, 0.5, 1.5)
_PENALTIES = np.logspace(-3, 2.5, 12)


@dataclass(frozen=True, eq=False)
class Features:
    """Standardised inputs, then random Fourier features of them: a Gaussian kernel without its stored rows."""

    centre: Floats
    scale: Floats
    frequencies: Floats

    @classmethod
    def for_inputs(cls, inputs: Floats, importance: Floats) -> "Features":
        spread = inputs.std(axis=0)
        scale = np.where(spread > 0, spread, np.inf) / importance * np.linalg.norm(importance)
        frequencies = np.random.default_rng(0).normal(size=(inputs.shape[1], _WAVE_COUNT)) / _WAVE_LENGTH
        return cls(inputs.mean(axis=0), scale, frequencies)

    def __call__(self, inputs: Floats) -> Floats:
        linear = (inputs - self.centre) / self.scale
        phases = linear @ self.frequencies
        return np.hstack([linear, np.hstack([np.cos(phases), np.sin(phases)]) / np.sqrt(_WAVE_COUNT)])


def ridge(features: Floats, targets: Floats, people: Indices) -> tuple[Floats, Floats]:
    """Weights (1 + features, targets), and each row's error when its person is left out.

    `people` numbers the rows' persons from 0. Each person counts once, however many rows they have, and each target
    gets the penalty and the share of nonlinearity that predict left-out people best.
    """
    counts = np.bincount(people)
    roots = counts[people, None] ** -0.5
    mean_feature, mean_target = (np.average(each, axis=0, weights=roots[:, 0] ** 2) for each in (features, targets))
    wanted = (targets - mean_target) * roots
    order = np.argsort(people, kind="stable")
    firsts = np.cumsum(counts) - counts
    by_count = [order[firsts[counts == count, None] + np.arange(count)] for count in np.unique(counts)]

    weights, errors = np.zeros((features.shape[1], targets.shape[1])), np.full(targets.shape, np.inf)
    for wave_share in _WAVE_SHARES:
        emphasis = np.ones(features.shape[1])
        emphasis[-2 * _WAVE_COUNT :] = wave_share
        design = (features - mean_feature) * emphasis * roots
        strengths, axes = np.linalg.eigh(design.T @ design)
        strengths, axes = strengths[strengths > 1e-6], axes[:, strengths > 1e-6]
        turned = design @ axes
        for penalty in _PENALTIES:
            solution = (turned.T @ wanted) / (strengths + penalty)[:, None]
            levers = np.hstack([turned / np.sqrt(strengths + penalty), roots / np.sqrt(len(counts))])
            left_out = wanted - turned @ solution
            for rows in by_count:
                own = np.eye(rows.shape[1]) - levers[rows] @ levers[rows].transpose(0, 2, 1)
                left_out[rows] = np.linalg.solve(own, left_out[rows])
            better = (np.abs(left_out) * roots).sum(axis=0) < (np.abs(errors) * roots**2).sum(axis=0)
            weights[:, better] = emphasis[:, None] * (axes @ solution[:, better])
            errors[:, better] = left_out[:, better] / roots
    return np.vstack([mean_target - mean_feature @ weights, weights]), errors
