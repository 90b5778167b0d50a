"""The residual network that gives the shares of `tissues`, evaluated with NumPy."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bodyscan_gui.arrays import Floats
from bodyscan_gui.composition.people import OLDEST_Y, People
from bodyscan_gui.patient import Sex


def network_inputs(sex: Sex, people: People, scores: Floats, oldest_y: float = OLDEST_Y) -> Floats:
    """(people, inputs): a constant, era, sex, the three basics, and the tape's scores with their gaps filled."""
    one = np.ones(len(scores))
    return np.column_stack([one, one * people.early_era, one * (sex == Sex.MALE), people.basics(oldest_y), scores])


@dataclass(frozen=True, eq=False)
class Network:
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
            mixed = state @ layer
            state = state + mixed * expit(mixed)
        return (state @ self.read_out).mean(axis=0) + inputs @ self.direct
