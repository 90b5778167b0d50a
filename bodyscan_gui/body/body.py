"""One person's body, standing in the reference pose.

Body coordinates are metres: x to the patient's left, y up from the floor, z forward.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from bodyscan_gui.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Body:
    vertices_m: Floats
    """(vertices, 3)"""
    faces: Indices
    """(faces, 3), anticlockwise from outside."""
    tapes_m: Mapping[str, Floats]
    """For each girth's name, the closed path (points, 3) that the tape takes, without its first point repeated."""
