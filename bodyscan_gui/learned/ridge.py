"""Ridge regression on linear and smooth nonlinear features. It keeps weights only, never a patient's row."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bodyscan_gui.support.arrays import Floats, Indices, Mask

_FOURIER_COUNT = 150
_KERNEL_LENGTH = 2.0
_FOURIER_SHARE = 0.5
_PENALTIES = np.logspace(-2, 2.5, 10)
_HUBER_ROUNDS = 4
_HUBER_MEDIANS = 2.2
"""About 1.5 standard deviations."""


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
        frequencies = np.random.default_rng(0).normal(size=(inputs.shape[1], _FOURIER_COUNT)) / _KERNEL_LENGTH
        return cls(inputs.mean(axis=0), scale, frequencies)

    def novelty(self, inputs: Floats) -> Floats:
        """(rows,) about one for a body like those learned from, and more the further it lies from them."""
        return np.sqrt((1 + (((inputs - self.centre) / self.scale) ** 2).sum(axis=1)) / 2)

    def __call__(self, inputs: Floats) -> Floats:
        linear = (inputs - self.centre) / self.scale
        phases = linear @ self.frequencies
        waves = np.hstack([np.cos(phases), np.sin(phases)])
        return np.hstack([linear, waves * _FOURIER_SHARE / np.sqrt(_FOURIER_COUNT)])


def with_same_gaps(targets: Floats) -> Iterator[tuple[Mask, Mask]]:
    """The rows that have a value, and the columns that have it in just those rows, so that one solve serves them."""
    gaps, group = np.unique(np.isnan(targets), axis=1, return_inverse=True)
    return ((~gap, group == number) for number, gap in enumerate(gaps.T))


def ridge(features: Floats, targets: Floats, people: Indices) -> tuple[Floats, Floats]:
    """Weights (1 + features, targets), and each row's error when its person is left out.

    `people` numbers the rows' persons from 0. A person counts once, however many rows they have. Each target gets the
    penalty that predicts left-out people best. The loss is Huber's, so that a mistyped reference does little harm.
    """
    counts = np.bincount(people)
    roots = counts[people, None] ** -0.5
    centre = np.average(features, axis=0, weights=roots[:, 0] ** 2)
    design = (features - centre) * roots
    eigenvalues, axes = np.linalg.eigh(design.T @ design)
    eigenvalues, axes = eigenvalues[eigenvalues > 1e-6], axes[:, eigenvalues > 1e-6]
    # The first column is the constant, which takes no penalty.
    rotated = np.hstack([roots, design @ axes])
    order, firsts = np.argsort(people, kind="stable"), np.cumsum(counts) - counts
    by_count = [order[firsts[counts == count, None] + np.arange(count)] for count in np.unique(counts)]

    best, errors = np.zeros((rotated.shape[1], targets.shape[1])), np.full(targets.shape, np.inf)
    for penalty in _PENALTIES:
        diagonal = np.r_[(roots**2).sum(), eigenvalues + penalty]
        hat_root = rotated / np.sqrt(diagonal)
        # (I − H)⁻¹ of a person's block of the hat matrix H turns their residuals into left-out errors.
        leave_out = [np.linalg.inv(np.eye(rows.shape[1]) - hat_root[rows] @ hat_root[rows].mT) for rows in by_count]
        trimmed = targets
        for _ in range(_HUBER_ROUNDS):
            wanted = trimmed * roots
            solution = rotated.T @ wanted / diagonal[:, None]
            residuals = wanted - rotated @ solution
            for rows, own in zip(by_count, leave_out, strict=True):
                residuals[rows] = own @ residuals[rows]
            left_out = targets - trimmed + residuals / roots
            limit = _HUBER_MEDIANS * np.median(np.abs(left_out), axis=0)
            trimmed = targets - left_out + left_out.clip(-limit, limit)
        better = (np.abs(left_out) * roots**2).sum(axis=0) < (np.abs(errors) * roots**2).sum(axis=0)
        best[:, better], errors[:, better] = solution[:, better], left_out[:, better]
    weights = axes @ best[1:]
    return np.vstack([best[0] - centre @ weights, weights]), errors
