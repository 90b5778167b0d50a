"""Training the residual network of Qiao et al. (2024). It is small, so NumPy serves, and no install needs PyTorch."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from bodyscan_gui.learned.regressor import RESIDUAL_LAYERS, forward
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.support.progress import Progress

# The paper's: about 16,000 weights, and Adam at this rate for this many epochs.
_WIDTH, _DEPTH = 64, 4
_EPOCHS = 100
_LEARNING_RATE = 0.01
# The paper gives none of these. Only the residual branches drop out, which did best on the training people.
_DROPOUT = 0.5
_WEIGHT_DECAY = 1.0
_BATCH_ROWS = (128, 512)


def loss_gradients(
    unknowns: Sequence[Floats], x: Floats, y: Floats, weights: Floats, dropout: Mapping[int, Floats]
) -> list[Floats]:
    """Of Σᵢ mean squared errorᵢ / 2σᵢ² + log σᵢ over the targets i, by each layer and then by log σ.

    `x`, `y` and `weights` are (networks, rows, columns), with no weight at a gap. log σ is (networks, 1, targets).
    """
    *layers, log_sigma = unknowns
    estimates, inputs, slopes = forward(layers, x, dropout)
    totals = weights.sum(axis=1, keepdims=True)
    by_output = (estimates - y) * weights * (np.exp(-2 * log_sigma) / totals.clip(min=1e-9))
    gradients = [(totals > 0) - (by_output * (estimates - y)).sum(axis=1, keepdims=True)]
    for depth, layer in reversed(list(enumerate(layers))):
        by_sum = by_output * slopes[depth] if depth < len(slopes) else by_output
        gradients.append(np.concatenate([by_sum.sum(axis=1, keepdims=True), inputs[depth].mT @ by_sum], axis=1))
        if depth:
            by_input = by_sum @ layer[:, 1:].mT
            by_output = by_input + by_output if depth in RESIDUAL_LAYERS else by_input
    return gradients[::-1]


def train_networks(
    samples: Sequence[tuple[Floats, Floats, Floats]], seed: int, progress: Progress
) -> list[tuple[Floats, ...]]:
    """The layers of one network for each sample: standardised inputs and targets (NaN for a gap), and row weights.

    The networks share no weight. They are trained as one stack, which spares the overhead of many small calls.
    """
    random, count = np.random.default_rng(seed), max(len(each[0]) for each in samples)
    arrays = [(x, np.nan_to_num(y), ~np.isnan(y) * row_weights[:, None]) for x, y, row_weights in samples]
    # A row of padding has no weight.
    x, y, weights = (
        np.array([np.pad(each, ((0, count - len(each)), (0, 0))) for each in part], np.float32)
        for part in zip(*arrays, strict=True)
    )
    starts = [
        random.uniform(-1, 1, (1 + before, after)) / math.sqrt(before)
        for before, after in itertools.pairwise((x.shape[2], *[_WIDTH] * _DEPTH, y.shape[2]))
    ]
    unknowns = [np.array([each] * len(x), np.float32) for each in (*starts, np.zeros((1, y.shape[2])))]
    means, squares = ([np.zeros_like(each) for each in unknowns] for _ in range(2))
    batches, steps = math.ceil(count / np.clip(count / 4, *_BATCH_ROWS)), itertools.count(1)
    for epoch in range(_EPOCHS):
        progress(epoch / _EPOCHS, "Training the networks")
        rate = _LEARNING_RATE * (1 + math.cos(math.pi * epoch / _EPOCHS)) / 2
        for rows, step in zip(np.array_split(random.permutation(count), batches), steps, strict=False):
            kept = random.random((len(RESIDUAL_LAYERS), len(rows), _WIDTH), np.float32) > _DROPOUT
            dropout = dict(zip(RESIDUAL_LAYERS, kept / np.float32(1 - _DROPOUT), strict=True))
            gradients = loss_gradients(unknowns, x[:, rows], y[:, rows], weights[:, rows], dropout)
            # AdamW (Loshchilov and Hutter 2019). σ does not decay.
            for layer in unknowns[:-1]:
                layer *= 1 - rate * _WEIGHT_DECAY
            for unknown, mean, square, gradient in zip(unknowns, means, squares, gradients, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.001 * (gradient**2 - square)
                unknown -= rate / (1 - 0.9**step) * mean / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    return list(zip(*(layer.astype(float) for layer in unknowns[:-1]), strict=True))
