"""Whether the picture holds the whole patient, large enough, and nobody else."""

from collections.abc import Iterator

import cv2
import numpy as np

from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.views import Keypoints, View
from bodyscan_gui.segmentation.outline import Bounds, Outline

_LEAST_HEIGHT_PX = 200
_LEAST_FRAME_SHARE = 0.25
# The rest are shares of the outline's height.
_EAR_TO_CROWN = 0.05
_ANKLE_TO_SOLE = 0.03
_WIDER_THAN_A_HEAD = 0.17
_WIDER_THAN_TWO_CALVES = 0.25
_LONGER_THAN_A_HAND = 0.15


def check_framing(view: View, outline: Outline, keypoints: Keypoints, needs_feet: bool) -> Iterator[Message]:
    mask, height = view.mask, outline.box.height
    if height < _LEAST_HEIGHT_PX:
        yield message("too_small/pixels", view=view.kind)
    elif height < _LEAST_FRAME_SHARE * len(mask):
        yield message("too_small/share", view=view.kind)
    if _has_second_figure(outline):
        yield message("second_person/outline", view=view.kind)

    # Two pixels, since scaling and segmentation often leave the outermost one empty.
    top, bottom = (np.count_nonzero(rows.any(axis=0)) / height for rows in (mask[:2], mask[-2:]))
    side = max(np.count_nonzero(columns.any(axis=1)) for columns in (mask[:, :2], mask[:, -2:])) / height
    if min(top, bottom, side) > _WIDER_THAN_TWO_CALVES:
        yield message("no_outline", view=view.kind)
        return
    ears_y, knees_y, ankles_y = (keypoints.between(part)[1] for part in ("ear", "knee", "ankle"))
    if top:
        lost = "head_cut_off" if ears_y < _EAR_TO_CROWN * height else "head_cut_off/edge"
        yield message("head_cut_off/whole" if top > _WIDER_THAN_A_HEAD else lost, view=view.kind)
    knees_lost = bottom and knees_y > len(mask)
    if bottom > _WIDER_THAN_TWO_CALVES or (knees_lost and needs_feet):
        yield message("legs_cut_off", view=view.kind)
    elif bottom:
        soles_lost = ankles_y + _ANKLE_TO_SOLE * height > len(mask)
        yield message(
            "feet_cut_off" if (soles_lost if needs_feet else knees_lost) else "feet_cut_off/edge", view=view.kind
        )
    if side > _LONGER_THAN_A_HAND:
        yield message("side_cut_off", view=view.kind)


def _has_second_figure(outline: Outline) -> bool:
    """Two large pieces side by side. One above the other is a body cut in two by a belt."""
    outer = [contour for contour in outline.contours if cv2.contourArea(contour, oriented=True) < 0]
    main, *others = (Bounds(*cv2.boundingRect(each)) for each in sorted(outer, key=cv2.contourArea, reverse=True))
    return any(
        min(main.top + main.height, box.top + box.height) - max(main.top, box.top) > 0.5 * main.height for box in others
    )
