"""The regions of the body that the tape and the fit tell apart."""

from enum import IntEnum


class Part(IntEnum):
    HEAD = 0
    NECK = 1
    TRUNK = 2
    ARM = 3
    HAND = 4
    THIGH = 5
    SHANK = 6
    FOOT = 7
