"""Hiding faces while the patient's outline stays visible."""

import cv2
import numpy as np

from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.views import HEAD_KEYPOINTS, Keypoints, View, ViewKind
from bodyscan_gui.segmentation.boxes import Box
from bodyscan_gui.segmentation.edges import signed_distance
from bodyscan_gui.segmentation.keypoints import find_keypoints
from bodyscan_gui.segmentation.upright import way_up
from bodyscan_gui.support.arrays import Mask, Pixels

_HEAD_SHARE = 0.135
"""Crown to chin, of the whole height."""
_WIDEST_HEAD = 1.15
_BLOCKS_ACROSS_HEAD = 3
_BLOCKS_ALONG_PHOTO = 16
_BAND_SHARE = 0.004
"""Of the height: about 7 mm, in which staff can still see where the true edge lies."""
_SURE_SPREAD, _MOST_SPREAD = 0.012, 0.016
"""Of `upright.head_spread`: below the first the clothes stay sharp, and below the second the edge."""
_LEAST_REDNESS = 132
"""Cr, where grey is 128."""


def head_box(mask: Mask) -> Box:
    """The head of somebody who stands upright, from the outline alone."""
    body = Box.around(mask)
    bottom = body.top + round(_HEAD_SHARE * body.height)
    # Above the jaw, where no shoulder reaches.
    skull = Box.around(mask[: body.top + max(1, round(0.7 * _HEAD_SHARE * body.height))])
    return Box(skull.left, body.top, skull.right, bottom)


def cover_faces(view: View) -> Pixels:
    """For storing and printing: the photo with all blurred but the patient's clothes and the outline below the neck.

    No face is looked for, so none can be missed: the room goes, and so does whatever within the outline may be skin,
    since a child or a reflection may have joined it. Where the outline is in doubt, the clothes go too, and where it
    is not that of somebody upright, everything.
    """
    pixels, mask = view.photo, view.mask
    assert pixels is not None
    if view.kind is ViewKind.DXA:
        return pixels
    block_px = max(mask.shape) / _BLOCKS_ALONG_PHOTO
    turns, spread = way_up(mask)
    if turns or spread > _MOST_SPREAD:
        return np.where(mask[..., None], _smear(pixels, mask, block_px), _smear(pixels, ~mask, block_px))
    keypoints, depth_px, height_px = find_keypoints(mask, view.kind), signed_distance(mask), Box.around(mask).height
    is_sure = spread < _SURE_SPREAD and all(each.status is Status.OK for each in view.messages)
    blurred = _may_be_skin(pixels, mask, height_px) if is_sure else mask.copy()
    neck = np.s_[: max(0, round(0.6 * keypoints.between("shoulder")[1] + 0.4 * keypoints.between("ear")[1]))]
    blurred[neck] = mask[neck]
    band_px = _BAND_SHARE * height_px
    sharp = (depth_px > -band_px) & (~blurred | (depth_px < band_px))
    sharp[neck] = False
    opacity = cv2.blur(sharp.astype(np.float32), (1 + round(band_px / 2),) * 2)
    covered = np.where(mask[..., None], _smear(pixels, blurred, block_px), _smear(pixels, ~mask, block_px))
    return np.asarray(cv2.blendLinear(cover_head(pixels, keypoints, mask), covered, opacity, 1 - opacity), np.uint8)


def _may_be_skin(pixels: Pixels, mask: Mask, height_px: int) -> Mask:
    """Every tone of skin is redder than grey. Where nothing is, as in a grey photo, all of the body may be skin."""
    redness = cv2.blur(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)[..., 1], (5, 5))
    warm = mask & (redness >= _LEAST_REDNESS)
    if np.count_nonzero(warm) < 0.01 * np.count_nonzero(mask):
        return mask.copy()
    # Closed over eyes, glasses and a beard.
    closed = cv2.morphologyEx(warm.view(np.uint8), cv2.MORPH_CLOSE, np.ones((round(0.04 * height_px) | 1,) * 2))
    return mask & (cv2.dilate(closed, np.ones((round(0.008 * height_px) | 1,) * 2)) > 0)


def cover_head(pixels: Pixels, keypoints: Keypoints | None, mask: Mask | None = None) -> Pixels:
    """For the screen: a copy with the patient's head reduced to a few blended colours, and the rest as it was.

    The mask and the keypoints each place the head, and both places are covered. With a mask, the blur keeps
    to its own side of the outline, so that staff can still judge it. With neither, the whole picture is blurred.
    """
    heads = [] if keypoints is None else [_head_from_keypoints(keypoints)]
    if mask is not None and mask.any():
        heads.append(_head_from_mask(mask))
    if not heads:
        return _smear(pixels, np.ones(pixels.shape[:2], bool), max(pixels.shape) / _BLOCKS_ALONG_PHOTO)
    covered = pixels.copy()
    for head in heads:
        box = head.grown(0.2 * head.height, pixels.shape)
        if not box.area:
            continue
        patch = covered[box.window]
        person = np.ones(patch.shape[:2], bool) if mask is None else mask[box.window]
        block_px = max(2.0, head.height / _BLOCKS_ACROSS_HEAD)
        # Outside the outline too: a mask may have missed part of the face.
        smeared = np.where(person[..., None], _smear(patch, person, block_px), _smear(patch, ~person, block_px))
        y, x = np.ogrid[: box.height, : box.width]
        across = (x + box.left - (head.left + head.right) / 2) / (head.width / 2 + 0.2 * head.height)
        down = (y + box.top - (head.top + head.bottom) / 2) / (0.7 * head.height)
        opacity = np.clip((1 - np.hypot(across, down)) / 0.12, 0, 1)[..., None]
        patch[:] = np.rint(opacity * smeared + (1 - opacity) * patch)
    return covered


def _head_from_mask(mask: Mask) -> Box:
    head = head_box(mask)
    if head.width < _WIDEST_HEAD * head.height:
        return head
    # The mask lacks its head or its legs, or holds raised arms: the face is somewhere about its top.
    return Box(head.left, head.top - round(0.8 * head.width), head.right, head.top + round(1.3 * head.width))


def _head_from_keypoints(keypoints: Keypoints) -> Box:
    trunk_px = float(np.linalg.norm(keypoints.between("shoulder") - keypoints.between("hip")))
    x, y = keypoints.points_px[HEAD_KEYPOINTS].mean(axis=0)
    half_width, half_height = 0.19 * trunk_px, 0.24 * trunk_px
    return Box(round(x - half_width), round(y - half_height), round(x + half_width), round(y + half_height))


def _smear(pixels: Pixels, region: Mask, block_px: float) -> Pixels:
    """The region's colours averaged over blocks, then blended back to full size."""
    rows, columns = region.shape
    blocks = (max(1, round(columns / block_px)), max(1, round(rows / block_px)))
    sample = np.s_[:: max(1, int(block_px / 16)), :: max(1, int(block_px / 16))]
    weighted = np.dstack([pixels[sample], np.ones_like(region[sample])]) * (
        region[sample][..., None] + np.float32(1e-4)
    )
    coarse = cv2.resize(cv2.resize(weighted, blocks, interpolation=cv2.INTER_AREA), weighted.shape[1::-1])
    colours = cv2.convertScaleAbs(coarse[..., :3] / coarse[..., 3:])
    return np.asarray(cv2.resize(colours, (columns, rows)), np.uint8)
