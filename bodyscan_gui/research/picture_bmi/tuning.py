"""The three fine-tuning strategies of Manichand et al. (2025). The frozen layers' outputs are computed once."""

import math
from copy import deepcopy
from enum import StrEnum

import numpy as np
import torch
from torch import Tensor, nn

from bodyscan_gui.research.picture_bmi.network import BmiNetwork
from bodyscan_gui.support.arrays import Floats, Mask, Pixels
from bodyscan_gui.support.progress import Progress, part_of, silent

_BATCH = 32
_WEIGHT_DECAY = 1e-4
_RIDGES = np.logspace(-3, 2, 11)


class Strategy(StrEnum):
    """What is retrained."""

    HEAD = "head"
    LAST_BLOCK = "last-block"
    ALL = "all"


_PEAK_RATES = {Strategy.LAST_BLOCK: 1e-4, Strategy.ALL: 2e-5}


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def as_batch(pictures: Pixels) -> Tensor:
    return torch.from_numpy(pictures).permute(0, 3, 1, 2)


@torch.no_grad()
def run(layers: nn.Module, inputs: Tensor, device: torch.device, progress: Progress = silent) -> Tensor:
    outputs: list[Tensor] = []
    for batch in inputs.split(_BATCH):
        progress(len(outputs) * _BATCH / len(inputs), "Running the network")
        outputs.append(layers(batch.to(device).float()).cpu())
    return torch.cat(outputs)


def fine_tune(
    network: BmiNetwork,
    pictures: Pixels,
    bmi: Floats,
    parts: tuple[Mask, Mask],
    strategy: Strategy,
    epochs: int,
    progress: Progress,
) -> tuple[Floats, list[float]]:
    """Change `network` to fit the first of `parts`, and keep the epoch that is best on the second.

    Returns every picture's estimate, and the validation error in percent before the first epoch and after each.
    """
    device = best_device()
    network.to(device, memory_format=torch.channels_last)
    start = {Strategy.HEAD: len(network.features), Strategy.LAST_BLOCK: network.last_block_at}.get(strategy, 0)
    frozen, free = network.features[:start], network.features[start:]
    share = {Strategy.HEAD: 1.0, Strategy.LAST_BLOCK: 6 / (6 + epochs)}.get(strategy, 0.0)
    inputs = run(frozen, as_batch(pictures), device, part_of(progress, 0, share)) if start else as_batch(pictures)
    targets = torch.from_numpy(np.log(bmi)).float()[:, None]
    training, validation = (torch.from_numpy(np.flatnonzero(part)) for part in parts)

    # Solve the head first: a random one would give gradients that wreck the pretrained layers.
    later = part_of(progress, share, 1)
    pooled = run(free, inputs, device, lambda _, step: later(0, step))
    _solve_head(network.head, pooled, targets, training, validation)
    estimates = run(network.head, pooled, device)
    errors = [_error_pct(estimates[validation], targets[validation])]
    if strategy is not Strategy.HEAD:
        learner = nn.Sequential(free, network.head)
        best = deepcopy(learner.state_dict())
        steps = epochs * math.ceil(len(training) / _BATCH)
        optimiser = torch.optim.AdamW(learner.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _PEAK_RATES[strategy], total_steps=steps + 1)
        for _ in range(epochs):
            for rows in training[torch.randperm(len(training))].split(_BATCH):
                later(schedule.last_epoch / steps, "Training")
                batch = inputs[rows].to(device).float()
                # Only pictures can be mirrored: features that were cached cannot.
                batch = batch.flip(3) if not start and torch.rand(()) < 0.5 else batch
                optimiser.zero_grad()
                nn.functional.mse_loss(learner(batch), targets[rows].to(device)).backward()
                optimiser.step()
                schedule.step()
            errors.append(_error_pct(run(learner, inputs[validation], device), targets[validation]))
            if errors[-1] == min(errors):
                best = deepcopy(learner.state_dict())
        learner.load_state_dict(best)
        estimates = run(learner, inputs, device, lambda _, step: later(1, step))
    network.to("cpu", memory_format=torch.contiguous_format)
    return estimates[:, 0].exp().double().numpy(), errors


@torch.no_grad()
def _solve_head(head: nn.Linear, pooled: Tensor, targets: Tensor, training: Tensor, validation: Tensor) -> None:
    """Ridge regression, with the penalty that is best on the validation rows."""
    mean, level = pooled[training].mean(dim=0), targets[training].mean()
    # The floor keeps a channel that is all but silent in training from being given a huge weight.
    spread = (pooled[training].var(dim=0) + 0.1 * pooled[training].var(dim=0).mean()).sqrt()
    scaled = ((pooled - mean) / spread).double()
    left, singular, right = torch.linalg.svd(scaled[training], full_matrices=False)
    along = left.T @ (targets[training, 0] - level).double()
    choices = [right.T @ (along * singular / (singular**2 + ridge * len(training))) for ridge in _RIDGES]
    weights = min(choices, key=lambda each: _error_pct(scaled[validation] @ each + level, targets[validation, 0]))
    head.weight[0] = weights.float() / spread
    head.bias[0] = level - (weights.float() / spread) @ mean


def _error_pct(log_estimates: Tensor, log_truths: Tensor) -> float:
    return 100 * float((log_estimates - log_truths).expm1().abs().mean())
