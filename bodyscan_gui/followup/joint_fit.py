"""Two visits' pictures fitted together: one skeleton, and a change of the soft tissue on it.

Both visits' energies are quadratic in the shape, so the fit is in closed form. The unknowns are the body halfway
between the visits, and the change. See docs/methods.md#change-between-visits.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bodyscan_gui.core.evidence import PictureEvidence
from bodyscan_gui.support.arrays import Floats

_LEAST_RESPONSE = 0.5
"""A girth that the pictures hardly see is not magnified any further."""
_RIDGE = 1e-2


class GirthReading(NamedTuple):
    """A change in cm, and its standard deviation if the pictures erred as each fit assumes."""

    cm: float
    sd: float


class GirthChange(NamedTuple):
    at_equal_weight: GirthReading
    """What the pictures show if the weight stayed as it was."""
    unweighed: GirthReading
    """What they show if nothing is known of the weight."""
    cm_by_weight: float
    """What a known change of weight adds to the first, for each unit of its logarithm."""


class JointFit(NamedTuple):
    girths: dict[str, GirthChange]
    misfit: float
    """The root of the energy left over. It rises where the pictures differ in ways that soft tissue cannot explain."""


@lru_cache(maxsize=8)  # Every girth of a pair asks for the same fit.
def fit_together(before: PictureEvidence, after: PictureEvidence) -> JointFit:
    """Both must come from one body model."""
    information, pull = _normal_equations(before, after)
    identity = np.eye(len(pull))
    change = (_square(before.change_root) + _square(after.change_root)) / 2
    slopes = (before.girth_slopes.astype(float) + after.girth_slopes) / 2
    weight_slope = (before.weight_slope.astype(float) + after.weight_slope) / 2
    by_weight = change @ weight_slope / (weight_slope @ change @ weight_slope)
    change_at_equal_weight = change - np.outer(by_weight, weight_slope @ change)

    def gains_for(prior: Floats) -> Floats:
        """(girths, components) from `pull` to each girth's change."""
        likeliest = slopes @ prior
        gains = np.linalg.solve(identity + prior @ information, likeliest.T).T
        # The prior shrinks every change. This undoes that, so that a real one reads at its full size.
        response = ((gains @ information) * likeliest).sum(axis=1) / (slopes * likeliest).sum(axis=1)
        return gains / np.maximum(response, _LEAST_RESPONSE)[:, None]

    def readings(gains: Floats) -> list[GirthReading]:
        sds = np.sqrt(((gains @ information) * gains).sum(axis=1))
        return list(map(GirthReading, (gains @ pull).tolist(), sds.tolist()))

    equal, free = gains_for(change_at_equal_weight), gains_for(change)
    cm_by_weight = (slopes - equal @ information) @ by_weight
    girths = map(GirthChange, readings(equal), readings(free), cm_by_weight.tolist())
    spread = information + information @ change @ information + _RIDGE * identity
    return JointFit(dict(zip(after.girths, girths, strict=True)), float(np.sqrt(pull @ np.linalg.solve(spread, pull))))


def _normal_equations(before: PictureEvidence, after: PictureEvidence) -> tuple[Floats, Floats]:
    """The Hessian and the downhill gradient by the change, with the body between the visits free to follow."""
    first, second = _square(before.information_root), _square(after.information_root)
    half_way = (after.shape.astype(float) - before.shape) / 2
    first_pull, second_pull = -before.gradient - first @ half_way, -after.gradient + second @ half_way
    coupling = (second - first) / 2
    # Scores have unit variance among people, which holds the shared body where neither visit sees it.
    following = np.linalg.solve(first + second + np.eye(len(first)), coupling).T
    information = (first + second) / 4 - following @ coupling
    return information, (second_pull - first_pull) / 2 - following @ (first_pull + second_pull)


def _square(root: Floats) -> Floats:
    exact = root.astype(float)
    return exact.T @ exact
