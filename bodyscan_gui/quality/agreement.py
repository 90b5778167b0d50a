"""Whether one body explains each outline, and whether the views show the same person."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.ndimage import median_filter
from scipy.spatial.distance import cdist

from bodyscan_gui.body.parts import Part
from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.views import View, ViewKind
from bodyscan_gui.fitting.fit import ViewFit
from bodyscan_gui.segmentation.backdrop import to_lab
from bodyscan_gui.segmentation.boxes import Box
from bodyscan_gui.support.arrays import Floats

LEAST_IOU = {ViewKind.FRONT: 0.89, ViewKind.BACK: 0.89, ViewKind.SIDE: 0.83}
MOST_FLAW_MM = {ViewKind.FRONT: 35.0, ViewKind.BACK: 35.0, ViewKind.SIDE: 80.0}
"""From the side, hands and hair stand out from the trunk."""
_HOPELESS_IOU = 0.7
_MOST_COLOUR_DIFFERENCE = 10.0
_GARMENT_BANDS = ((0.25, 0.42), (0.52, 0.68))
"""Trunk and thighs, as shares of the height from the top."""


def check_overlap(fitted: ViewFit) -> Iterator[Message]:
    kind = fitted.view.kind
    like = ViewKind.SIDE if fitted.view.is_oblique else fitted.view.facing
    if fitted.iou < _HOPELESS_IOU:
        yield message("poor_overlap/none", view=kind)
    elif fitted.iou < LEAST_IOU[like]:
        yield message("poor_overlap", view=kind)
    elif flaw_mm(fitted) > MOST_FLAW_MM[like]:
        yield message("outline_flaw", view=kind)


def flaw_mm(fitted: ViewFit) -> float:
    """The largest gap that lasts for several centimetres of the outline, where the main girths are taken."""
    gaps = np.where((fitted.part == Part.TRUNK) | (fitted.part == Part.THIGH), fitted.gap_mm, 0)
    return float(np.abs(median_filter(gaps, 7)).max())


def check_same_clothes(first: View, second: View) -> Iterator[Message]:
    """Yesterday's photo, or the last patient's, is most easily told by its colours."""
    bands = zip(_garment_colours(first), _garment_colours(second), strict=True)
    for distances in (cdist(a, b) for a, b in bands if len(a) and len(b)):
        # How far most colours of one view lie from any of the other's: the lesser way, since a bare arm adds skin.
        if min(np.median(distances.min(axis=axis)) for axis in (0, 1)) > _MOST_COLOUR_DIFFERENCE:
            yield message("clothes_differ")
            return


def _garment_colours(view: View) -> list[Floats]:
    pixels, mask = view.photo, view.mask
    assert pixels is not None
    box = Box.around(mask)
    step = max(1, box.height // 100)
    inside = cv2.erode(mask[::step, ::step].astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    lab = to_lab(pixels[::step, ::step])
    bands = [slice(*(round((box.top + share * box.height) / step) for share in band)) for band in _GARMENT_BANDS]
    return [lab[band][inside[band]] for band in bands]
