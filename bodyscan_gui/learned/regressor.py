"""A trained model for one sex: a linear map or a small residual network, with its intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bodyscan_gui.support.arrays import Floats, Mask

RESIDUAL_LAYERS = (1, 2)
"""The first two layers that are as wide as their input."""


def forward(
    layers: Sequence[Floats], x: Floats, dropout: Mapping[int, Floats] | None = None
) -> tuple[Floats, list[Floats], list[Floats | Mask]]:
    """Return the output and, for training, each layer's input and the slope of each hidden layer's rectifier.

    Each layer is (..., 1 + inputs, outputs), its bias first. One alone is a linear map. `dropout` has factors by depth.
    """
    inputs, slopes = [x], []
    for depth, layer in enumerate(layers[:-1]):
        sums = _affine(layer, x)
        slopes.append((sums > 0) * dropout[depth] if dropout and depth in dropout else sums > 0)
        sums *= slopes[-1]
        inputs.append(x := x + sums if depth in RESIDUAL_LAYERS else sums)
    return _affine(layers[-1], x), inputs, slopes


def _affine(layer: Floats, x: Floats) -> Floats:
    return layer[..., :1, :] + x @ layer[..., 1:, :]


@dataclass(frozen=True, eq=False)
class Regressor:
    input_centre: Floats
    input_scale: Floats
    layers: tuple[Floats, ...]
    output_centre: Floats
    output_scale: Floats

    def standardised(self, inputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
        """As the layers take and give them."""
        return (inputs - self.input_centre) / self.input_scale, (targets - self.output_centre) / self.output_scale

    def with_last_input(self, value: float) -> "Regressor":
        """The same function of the other inputs: the last one joins the first layer's bias."""
        first, *rest = self.layers
        bias = first[0] + first[-1] * (value - self.input_centre[-1]) / self.input_scale[-1]
        layers = (np.vstack([bias, first[1:-1]]), *rest)
        return replace(self, input_centre=self.input_centre[:-1], input_scale=self.input_scale[:-1], layers=layers)

    def __call__(self, inputs: Floats) -> Floats:
        """(rows, inputs) to (rows, targets)."""
        standard = forward(self.layers, (inputs - self.input_centre) / self.input_scale)[0]
        return self.output_centre + self.output_scale * standard


SIZE_INPUTS = ("height_cm", "weight_kg", "bmi")
"""The first inputs of every model. Then come age, if it is used, and the shape scores."""
_WEIGHT = SIZE_INPUTS.index("weight_kg")
_RANGE_MARGIN = 0.05


@dataclass(frozen=True, eq=False)
class SexModel:
    names: tuple[str, ...]
    regressor: Regressor
    half_widths: Floats
    """(names,) of the 90 % interval, for one kilogram of body weight."""
    weight_powers: Floats
    """(names,) how an interval grows with body weight."""
    floors: Floats
    """(names,) zero for a quantity that is never negative, else minus infinity."""
    ranges: Floats
    """(2, inputs before the shape scores) the least and the greatest in training."""
    usual_gauge: Floats
    """A scalar, under its name in the file: the 95th percentile of the training fits' `fit_quality`."""

    def estimate(self, inputs: Floats, fit_qualities: Floats) -> Floats:
        """(value, low and high; rows; names). A fit less sure than those of training gets a wider interval."""
        values = self.regressor(inputs)
        halves = self.half_widths * inputs[:, [_WEIGHT]] ** self.weight_powers
        halves = halves * np.maximum(fit_qualities / self.usual_gauge, 1)[:, None]
        return np.maximum([values, values - halves, values + halves], self.floors)

    def has_seen(self, inputs: Floats) -> bool:
        """Whether one row's size and age lie among those of training."""
        low, high = self.ranges
        margin, own = _RANGE_MARGIN * (high - low), inputs[: len(low)]
        return bool(np.all((low - margin <= own) & (own <= high + margin)))
