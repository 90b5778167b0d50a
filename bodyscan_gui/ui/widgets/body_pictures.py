"""Pictures of two bodies through one camera."""

from dataclasses import dataclass, replace
from enum import StrEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from bodyscan_gui.core.bodies import Body
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.ui.fit_pane.scene import diverging_colours
from bodyscan_gui.ui.look.colours import ATTENTION, SKIN, rgb

CHANGE_RANGE_MM = 15.0
_TRUNK = (0.36, 0.86)
"""The part of the height that the closer view keeps."""


class Mode(StrEnum):
    SIDE_BY_SIDE = "Side by side"
    OVERLAY = "Overlay"
    MORPH = "Morph"
    MAP = "Change map"


@dataclass(frozen=True)
class Look:
    mode: Mode
    turn_deg: float
    share: float
    """From the earlier body to the later, for the morph."""
    is_close: bool
    size_px: tuple[int, int]


def draw_comparison(before: Body, after: Body, look: Look) -> NDArray[np.uint8]:
    """(rows, columns, 4). Both bodies always stand on one floor at one scale."""
    skin = np.array(rgb(SKIN), np.float64)
    if look.mode is Mode.SIDE_BY_SIDE:
        half = replace(look, size_px=(look.size_px[0] // 2, look.size_px[1]))
        return np.hstack([_shade(before, after, body, skin, half) for body in (before, after)])
    if look.mode is Mode.MORPH:
        return _shade(before, after, _between(before, after, look.share), skin, look)
    if look.mode is Mode.MAP:
        colours = diverging_colours(_outward_change_mm(before, after) / CHANGE_RANGE_MM)
        return _shade(before, after, after, colours, look)
    earlier, picture = (_shade(before, after, body, skin, look) for body in (before, after))
    # Enlarged, so that the line follows the outline between pixels.
    cover = (cv2.resize(earlier[..., 3], None, fx=4, fy=4) > 127).astype(np.uint8)
    line = np.zeros(picture.shape[:2], np.uint8)
    cv2.polylines(line, cv2.findContours(cover, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0], True, 255, 1, cv2.LINE_AA, 2)
    ink, under = line[..., None] / 255, picture[..., 3:] / 255
    alpha = ink + under * (1 - ink)
    blend = (ink * rgb(ATTENTION) + under * (1 - ink) * picture[..., :3]) / np.maximum(alpha, 1e-6)
    return np.dstack([blend, 255 * alpha]).round().astype(np.uint8)


def _between(before: Body, after: Body, share: float) -> Body:
    return Body(before.vertices_m + share * (after.vertices_m - before.vertices_m), after.faces, {})


def _outward_change_mm(before: Body, after: Body) -> Floats:
    """(vertices,) along the skin's normal, so that sliding over the surface does not count. Growth is positive."""
    from bodyscan_gui.body.render import vertex_normals

    normals = vertex_normals(_between(before, after, 0.5).vertices_m, after.faces)
    return 1000 * np.einsum("ij,ij->i", after.vertices_m - before.vertices_m, normals)


def _shade(before: Body, after: Body, body: Body, colours: Floats, look: Look) -> NDArray[np.uint8]:
    from bodyscan_gui.body.render import shade

    # Points that no face uses still count for the framing, which makes it the same for every picture of the pair.
    both = np.vstack([before.vertices_m, after.vertices_m])
    points, faces = np.vstack([body.vertices_m, both]), body.faces
    if look.is_close:
        low, high = both[:, 1].max() * np.array(_TRUNK)
        heights = points[faces, 1]
        faces = faces[(heights.max(axis=1) > low) & (heights.min(axis=1) < high)]
        points[:, 1] = points[:, 1].clip(low, high)
    painted = np.vstack([np.broadcast_to(colours, body.vertices_m.shape), np.zeros_like(both)])
    return shade(points, faces, turn_deg=look.turn_deg, size_px=look.size_px, vertex_colours=painted).rgba
