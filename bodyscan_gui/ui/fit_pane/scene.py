"""What a viewport shows, apart from how it draws it."""

from dataclasses import dataclass

import numpy as np

from bodyscan_gui.core.bodies import Body
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.ui.look.colours import ATTENTION, INSIDE, SKIN, rgb

RESIDUAL_RANGE_MM = 20.0
TAPE = "#0b6b7c"
MOVABLE_TAPE = "#e69f00"


@dataclass(frozen=True, eq=False)
class Scene:
    body: Body
    vertex_colours: Floats
    """(vertices, 3) from 0 to 255."""
    tapes_m: tuple[Floats, ...]
    frame_m: float | None = None
    """The height that the camera takes in, from the floor; the body's own by default."""


def skin_colours(body: Body) -> Floats:
    return np.tile(np.array(rgb(SKIN), float), (len(body.vertices_m), 1))


def residual_colours(residuals_mm: Floats) -> Floats:
    """Warm where the mask lies outside the body, blue where inside, and bare skin where they agree or none is near."""
    return diverging_colours(np.nan_to_num(residuals_mm) / RESIDUAL_RANGE_MM)


def diverging_colours(share: Floats) -> Floats:
    """From blue at -1 through bare skin to warm at 1."""
    stops = np.array([rgb(INSIDE), rgb(SKIN), rgb(ATTENTION)])
    return np.column_stack([np.interp(share, [-1, 0, 1], channel) for channel in stops.T])
