"""The regions of the body that the tape and the fit tell apart."""

from enum import IntEnum

import numpy as np


class Part(IntEnum):
    HEAD = 0
    NECK = 1
    TRUNK = 2
    ARM = 3
    HAND = 4
    THIGH = 5
    SHANK = 6
    FOOT = 7


HAS_GIRTHS = np.isin(list(Part), [Part.TRUNK, Part.THIGH, Part.SHANK])
"""By `Part`: the trunk and legs, whose outline decides the girths that matter most."""
