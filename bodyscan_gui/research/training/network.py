"""Training the residual network of Qiao et al. (2024), with their uncertainty-weighted loss."""

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from bodyscan_gui.arrays import Floats
from bodyscan_gui.trained.regressor import forward

# The paper's: about 16,000 weights, and Adam at this rate for this many epochs.
_WIDTHS = (64, 64, 64, 64)
_EPOCHS = 100
_LEARNING_RATE = 0.01
# The paper gives none of these. Only the residual branches drop out, which did best on the training people.
_DROPOUT = 0.5
_WEIGHT_DECAY = 1.0
_BATCH_ROWS = (128, 512)


def uncertainty_weighted_loss(errors: torch.Tensor, weights: torch.Tensor, log_sigma: torch.Tensor) -> torch.Tensor:
    """Σᵢ mean squared errorᵢ / 2σᵢ² + log σᵢ over the targets i. `weights` (rows, targets) is zero at a gap."""
    totals = weights.sum(0)
    squared = (weights * errors**2).sum(0) / totals.clamp(min=1e-9)
    return ((squared / (2 * torch.exp(2 * log_sigma)) + log_sigma) * (totals > 0)).sum()


def train_layers(inputs: Floats, targets: Floats, row_weights: Floats, seed: int) -> tuple[Floats, ...]:
    """From standardised inputs and targets, the latter with NaN for gaps. `row_weights` add up to one a person."""
    random = torch.Generator().manual_seed(seed)
    known = ~np.isnan(targets)
    x, y, weights = (
        torch.tensor(array, dtype=torch.float32)
        for array in (inputs, np.where(known, targets, 0), known * row_weights[:, None])
    )
    layers = [
        ((2 * torch.rand(1 + before, after, generator=random) - 1) / math.sqrt(before)).requires_grad_()
        for before, after in itertools.pairwise((x.shape[1], *_WIDTHS, y.shape[1]))
    ]
    log_sigma = torch.zeros(y.shape[1], requires_grad=True)
    groups = [{"params": layers, "weight_decay": _WEIGHT_DECAY}, {"params": [log_sigma]}]
    optimiser = torch.optim.AdamW(groups, _LEARNING_RATE, weight_decay=0, fused=True)
    batches = math.ceil(len(x) / np.clip(len(x) / 4, *_BATCH_ROWS))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _EPOCHS)

    def drop(active: torch.Tensor) -> torch.Tensor:
        return active * (torch.rand(active.shape, generator=random) > _DROPOUT) / (1 - _DROPOUT)

    with _one_thread():
        for _ in range(_EPOCHS):
            for rows in torch.randperm(len(x), generator=random).chunk(batches):
                optimiser.zero_grad()
                errors = forward(layers, x[rows], drop) - y[rows]
                uncertainty_weighted_loss(errors, weights[rows], log_sigma).backward()
                optimiser.step()
            schedule.step()
    return tuple(layer.detach().numpy().astype(float) for layer in layers)


@contextmanager
def _one_thread() -> Iterator[None]:
    """The matrices are too small to share out, and one thread gives the same model on every run."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
