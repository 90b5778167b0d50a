"""Whether the outlines show a body of the typed weight, all together and one by one.

Each question is a score test on the fit's last Gauss-Newton model, so it needs no further solve: let some views see the
body a little heavier than the fit has it, with every other unknown free to follow.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bodyscan_gui.support.arrays import Floats

if TYPE_CHECKING:
    from bodyscan_gui.fitting.objective import Quadratic

_MEAN_EXCESS = 0.015
"""Hair and underwear only add to an outline."""
_USUAL_EXCESS = 0.035
"""Up to this, a disagreement is what honest weights and outlines give, and the fit's own covariance covers it."""
_BARE_SD = 0.03
"""Five in six pairs of outlines in close-fitting clothes give a weight this closely."""
_UNSEEN_SD = 0.02
"""Hair, breath, meals and the segmenter, which no number of clean outlines averages out."""


class Excess(NamedTuple):
    """The logarithm of how much heavier the outlines look than the fitted body, beyond what is usual."""

    value: float
    sd: float

    @property
    def gain(self) -> float:
        """How much energy the fit would lose by allowing it."""
        return (self.value / self.sd) ** 2

    @property
    def surprise(self) -> float:
        return abs(self.value) / float(np.hypot(self.sd, _UNSEEN_SD))


@dataclass(frozen=True, eq=False)
class SizeCheck:
    together: Excess
    alone: tuple[Excess, ...]
    """For each view, against the weight and the other views."""
    shape_doubt: Floats
    """(components, components) what a wrong weight would add to the shape's covariance."""


def check_sizes(quadratic: "Quadratic", inverse: Floats, by_weight: Floats) -> SizeCheck:
    """`inverse` is the Hessian's, and `by_weight` (components,) the usual shape's slope by log weight."""
    count = len(by_weight)
    slopes, couplings = np.zeros(len(quadratic.outlines)), np.zeros((len(quadratic.outlines), len(inverse)))
    for view, (residuals, jacobian, columns) in enumerate(quadratic.outlines):
        rows = jacobian.astype(float)
        heavier = rows[:, :count] @ by_weight
        slopes[view], couplings[view, columns] = heavier @ residuals, heavier @ rows

    def excess(slope: float, coupling: Floats) -> Excess:
        following = inverse @ coupling
        information = max(1.0, float(coupling[:count] @ by_weight - coupling @ following))
        value = float(following @ quadratic.gradient - slope) / information
        return Excess(value - _MEAN_EXCESS, information**-0.5)

    together = excess(slopes.sum(), couplings.sum(axis=0))
    # If outlines and weight both grew, the shape would grow by `by_weight`. The weight causes the rest of that.
    moved = by_weight - inverse[:count] @ couplings.sum(axis=0)
    # Under clothes the outlines say less, and a disagreement is more likely to be the clothes' doing.
    credit = min(1.0, _BARE_SD / together.sd) ** 4
    unexplained = credit * max(0.0, together.value**2 - max(_USUAL_EXCESS, 1.5 * together.sd) ** 2)
    return SizeCheck(together, tuple(map(excess, slopes, couplings)), unexplained * np.outer(moved, moved))
