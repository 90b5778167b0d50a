"""Blur, measured where it matters: across the patient's outline."""

from collections.abc import Iterator

import cv2
import numpy as np

from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.views import View
from bodyscan_gui.errors import InputError
from bodyscan_gui.segmentation.outline import Outline
from bodyscan_gui.support.arrays import Pixels

_MOST_EDGE_MM = 14.0
_SHARP_EDGE_PX = 4.0
"""What a sharp photo stays within, however few pixels it has."""
_REACH_MM = 25.0
_LEAST_CONTRAST = 25.0


def check_sharpness(view: View, height_cm: float) -> Iterator[Message]:
    assert view.photo is not None
    try:
        outline = Outline.of(view.mask)
    except InputError:  # It is too small to measure, and the analysis fails for that.
        return
    mm_per_px = 10 * height_cm / outline.box.height
    if edge_width_px(view.photo, outline, mm_per_px) > max(_SHARP_EDGE_PX, _MOST_EDGE_MM / mm_per_px):
        yield message("blur", view=view.kind)


def edge_width_px(pixels: Pixels, outline: Outline, mm_per_px: float) -> float:
    """The median, along the outline, of the step in colour over its steepest slope. Zero where no edge shows."""
    points, normals = outline.samples(spacing_px=outline.box.height / 50)
    if not len(points):
        return 0.0
    reach = max(6, round(_REACH_MM / mm_per_px))
    across = points[:, None] + np.arange(-reach, reach + 1)[:, None] * normals[:, None]
    # Three profiles side by side average out the noise of a dim photo, which would pass for a steep slope.
    along = 2 * normals[:, None, ::-1] * [1, -1]
    profiles = np.mean(
        [
            cv2.remap(pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for x, y in (np.moveaxis(across + shift * along, -1, 0).astype(np.float32) for shift in (-1, 0, 1))
        ],
        axis=0,
    )
    steps = profiles[:, -3:].mean(axis=1) - profiles[:, :3].mean(axis=1)
    contrast = np.linalg.norm(steps, axis=1)
    clear = contrast > _LEAST_CONTRAST
    if not clear.any():
        return 0.0
    rise = np.einsum("pnc,pc->pn", profiles[clear], steps[clear] / contrast[clear, None])
    return float(np.median(contrast[clear] / np.gradient(rise, axis=1).max(axis=1)))
