"""Lays one outline of a body over another that was cut from a different box."""

from dataclasses import replace

import cv2
import numpy as np

from bodyscan_gui.core.views import View
from bodyscan_gui.segmentation.boxes import Box
from bodyscan_gui.segmentation.dxa.outline import WORKING_LENGTH_PX
from bodyscan_gui.support.arrays import Floats, Mask

_ZOOMS = np.linspace(0.94, 1.06, 25)


def overlap(mask: Mask, other: Mask) -> float:
    """The best IoU at about one length. Toes come and go, so the lengths may differ a little."""
    zooms = _ZOOMS[6:-6:2] * Box.around(other).height / Box.around(mask).height
    return max(_placed(mask, other, zoom)[0] for zoom in zooms)


def in_frame_of(automatic: View, corrected: Mask) -> View:
    """`automatic`, moved and scaled to lie under a stored correction that was drawn in another box."""
    if corrected.shape == automatic.mask.shape or automatic.photo is None:
        return automatic
    zooms = _ZOOMS * Box.around(corrected).height / Box.around(automatic.mask).height
    was_resized = WORKING_LENGTH_PX in (len(corrected), len(automatic.mask))
    if not was_resized and zooms[0] < 1 < zooms[-1]:
        zooms = np.ones(1)
    _, mask, matrix = max((_placed(automatic.mask, corrected, zoom) for zoom in zooms), key=lambda placed: placed[0])
    photo = cv2.warpAffine(automatic.photo, matrix, mask.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    mm_per_px = automatic.mm_per_px and automatic.mm_per_px / float(matrix[0, 0])
    return replace(automatic, mask=mask, photo=np.asarray(photo, np.uint8), mm_per_px=mm_per_px)


def _placed(mask: Mask, other: Mask, zoom: float) -> tuple[float, Mask, Floats]:
    """The IoU, `mask` zoomed and with its centre on the other's, and the affine matrix that puts it there."""
    own_centre, centre = (np.argwhere(each).mean(axis=0)[::-1] for each in (mask, other))
    matrix = np.column_stack([zoom * np.eye(2), centre - zoom * own_centre])
    moved = cv2.warpAffine(mask.astype(np.float32), matrix, other.shape[::-1]) > 0.5
    return np.count_nonzero(moved & other) / np.count_nonzero(moved | other), moved, matrix
