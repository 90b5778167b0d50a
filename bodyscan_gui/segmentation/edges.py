"""Moving a coarse outline onto the photo's true edge."""

import cv2
import numpy as np

from bodyscan_gui.segmentation.boxes import Box
from bodyscan_gui.segmentation.editing import fill_holes
from bodyscan_gui.support.arrays import Floats, Mask, Pixels

# About one cell of SAM's answer, as a share of the person's height: the doubt that is left to resolve.
_CELL = 1 / 256
_NOISE_VARIANCE = 40.0
_EVIDENCE_LIMIT = 6.0
_PRIOR = 4.0
_HEAD_SHARE = 0.15


def refine_edges(pixels: Pixels, mask: Mask) -> Mask:
    """Give each pixel near the outline to the side whose nearby colours it resembles.

    The evidence is the log likelihood ratio of two local Gaussians with a pooled variance, so it fades where
    person and background look alike, and there the outline stays where it was.
    """
    box = Box.around(mask)
    if not box.area:
        return mask.copy()
    cell_px = max(1.5, _CELL * max(box.height, box.width))
    window = box.grown(6 * cell_px, mask.shape).window
    refined = np.zeros_like(mask)
    refined[window] = _reassign_band(pixels[window].astype(np.float32), mask[window], cell_px)
    return refined


def tidy(mask: Mask) -> Mask:
    """Drop specks, and fill pinholes and the hole that a covered face leaves. Gaps beside limbs stay open."""
    tidied, window = np.zeros_like(mask), Box.around(mask).window
    if not mask.any():
        return tidied
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask[window].astype(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA]
    largest = areas[1:].max()
    kept = areas >= 0.005 * largest  # A hand that a bracelet has cut off is larger.
    kept[0] = False
    tidied[window] = fill_holes(kept[labels], max_area_px=0.0003 * largest)
    box = Box.around(tidied)
    head = box._replace(bottom=box.top + round(_HEAD_SHARE * box.height)).window
    tidied[head] = fill_holes(tidied[head])
    return tidied


def signed_distance(mask: Mask) -> Floats:
    """Pixels from the outline: positive inside."""
    inside, outside = (cv2.distanceTransform(side.astype(np.uint8), cv2.DIST_L2, 3) for side in (mask, ~mask))
    return np.where(mask, inside - 0.5, 0.5 - outside)


def _reassign_band(colours: Floats, mask: Mask, cell_px: float) -> Mask:
    depth = signed_distance(mask) / cell_px
    band = np.nonzero(np.abs(depth) < 2)
    person, person_variance = _local_colour(colours, (depth > 0.4) & (depth < 3), band, cell_px)
    ground, ground_variance = _local_colour(colours, (depth < -0.4) & (depth > -3), band, cell_px)
    contrast = np.einsum("ij,ij->i", colours[band] - (person + ground) / 2, person - ground)
    evidence = contrast / (_NOISE_VARIANCE + (person_variance + ground_variance) / 2)
    odds = np.clip(_PRIOR * depth, -_EVIDENCE_LIMIT, _EVIDENCE_LIMIT)
    odds[band] += np.clip(np.nan_to_num(evidence), -_EVIDENCE_LIMIT, _EVIDENCE_LIMIT)
    return np.asarray(cv2.GaussianBlur(odds, (0, 0), 0.25 * cell_px) > 0)


def _local_colour(colours: Floats, sample: Mask, at: tuple[np.ndarray, ...], cell_px: float) -> tuple[Floats, Floats]:
    """Mean (points, 3) and total variance (points,) of the sampled colours around each point; NaN where none is."""
    step = max(1, int(cell_px / 2))
    weight = sample[::step, ::step, None].astype(np.float32)
    coarse = colours[::step, ::step]
    moments = np.dstack([coarse, np.einsum("ijk,ijk->ij", coarse, coarse)]) * weight
    sigma = 1.5 * cell_px / step
    cells = (at[0] // step, at[1] // step)
    total = cv2.GaussianBlur(weight, (0, 0), sigma)[cells]
    means = cv2.GaussianBlur(moments, (0, 0), sigma)[cells] / np.where(total > 1e-4, total, np.nan)[:, None]
    return means[:, :3], np.maximum(0, means[:, 3] - np.square(means[:, :3]).sum(axis=1))
