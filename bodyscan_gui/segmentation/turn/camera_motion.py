"""Whether the camera stood still."""

from collections.abc import Sequence

import cv2
import numpy as np

from bodyscan_gui.support.arrays import Floats, Mask, Pixels

_DETAIL_SHARE = 0.008
"""Of the frame's height: the scale of the detail that is compared, and so about the least shift that shows."""
_TILES = (10, 10)
_LEAST_DETAIL = 0.5
"""In grey levels, once noise is blurred away. A tile with less is a plain wall."""
_LEAST_TILES = 5
_FLOOR = slice(8, None)
"""Rows of tiles that the patient's shadow sweeps."""
_MOST_CHANGED_SHARE = 0.7
"""Of the tiles. Arms, shadows and passers-by change fewer."""


def steady_frames(frames: Sequence[Pixels], reference: int, patient: Mask) -> list[int]:
    """Return the frames in which the room's detail lies where it does in the reference.

    Before a plain wall that is all of them, and only the patient's own place can show a movement.
    """
    detail = _detail(frames[reference])
    power = _by_tile(detail**2)
    is_textured = (power > _LEAST_DETAIL**2) & (_by_tile(patient.astype(np.float32)) == 0)[..., None]
    is_textured[_FLOOR] = False
    counts = np.maximum(is_textured.sum(axis=(0, 1)), _LEAST_TILES / _MOST_CHANGED_SHARE)
    changed = np.array([is_textured & (_by_tile((_detail(each) - detail) ** 2) > power / 2) for each in frames])
    return np.flatnonzero((changed.sum(axis=(1, 2)) <= _MOST_CHANGED_SHARE * counts).all(axis=1)).tolist()


def _detail(pixels: Pixels) -> Floats:
    """(rows, columns, 2) across and down, kept apart since a skirting board hides a pan and a door frame a tilt."""
    sigma = _DETAIL_SHARE * len(pixels)
    grey = cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), sigma)
    return sigma**2 * np.dstack([cv2.Sobel(grey, cv2.CV_32F, *order, ksize=1) for order in ((2, 0), (0, 2))])


def _by_tile(values: Floats) -> Floats:
    return np.asarray(cv2.resize(values, _TILES, interpolation=cv2.INTER_AREA))
