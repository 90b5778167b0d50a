"""Telling a ready-made mask from a photograph, and finding the person in it.

A mask is a picture of two values, a soft matte, a map of labels, or a cut-out with transparency. Any of them may have
been compressed, scaled or saved with a margin.
"""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from bodyscan_gui.support.arrays import Mask, Pixels

Window = tuple[slice, slice]
_Levels = NDArray[np.uint8]

_WHOLE = np.s_[:, :]
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_MOST_LABELS = 64
_RINGING = 10
"""In levels of 255: how far compression moves a flat colour."""
_LEAST_GROUND_SHARE = 0.15
_MOST_SOLIDITY = 0.93
"""Area over that of the convex hull. A person has less; a photo with transparent corners has more."""


def find_silhouette(pixels: Pixels, alpha: _Levels | None = None) -> tuple[Window, Mask] | None:
    """The part of the picture inside any margin, and the person there. None for a photograph."""
    if alpha is not None and _is_figure(opaque := alpha > alpha.max() // 2):
        return _WHOLE, opaque
    sample = _sparse(pixels)
    colours, shares = _commonest_colours(sample)
    if len(colours) <= 2:  # As nearly every mask is.
        ground = _near(pixels, colours[0], 0)
        if _rim(ground).mean() > 0.5 and not _has_straight_edge(ground):
            return _WHOLE, ~ground
    grounds = [colour for colour in colours[:3] if _near(sample, colour, _RINGING).mean() > _LEAST_GROUND_SHARE]
    if not grounds:
        return None
    flat = colours[shares > _LEAST_GROUND_SHARE]
    is_exact = len(colours) <= 2 or (len(colours) <= _MOST_LABELS and not any(_rings(pixels, each) for each in flat))
    tolerance = 0 if is_exact else _RINGING
    window = _inside_margin(pixels, grounds if tolerance or not len(flat) else list(flat), tolerance)
    inside = np.ascontiguousarray(pixels[window])
    # Exact labels go first: faint ones beside a bright one would pass for the ground of two tones.
    mask = None if tolerance else _labelled(inside, 0)
    if mask is None:
        mask = _two_toned(inside)
    if mask is None:
        mask = _labelled(inside, _RINGING)
    return None if mask is None else (window, mask)


def _is_figure(region: Mask) -> bool:
    if not region.any() or _rim(region).mean() > 0.5:
        return False
    hull = cv2.convexHull(cv2.findNonZero(region.view(np.uint8)))
    return bool(np.count_nonzero(region) < _MOST_SOLIDITY * cv2.contourArea(hull))


def _sparse(pixels: Pixels) -> Pixels:
    step = max(1, max(pixels.shape) // 160)
    size = pixels[::step, ::step].shape[1::-1]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST), np.uint8)


def _packed(pixels: Pixels) -> NDArray[np.uint32]:
    """Each colour as one number, which is far quicker to compare and to sort."""
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA).view(np.uint32)[..., 0]


def _commonest_colours(pixels: Pixels) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Of a sample of the pixels, with the share of each."""
    packed, counts = np.unique(_packed(_sparse(pixels)), return_counts=True)
    order = np.argsort(-counts)
    return packed[order, None].view(np.uint8)[:, :3].astype(np.int64), counts[order] / counts.sum()


def _near(pixels: Pixels, colour: NDArray[np.int64], tolerance: int) -> Mask:
    if not tolerance:
        return _packed(pixels) == _packed(colour.astype(np.uint8)[None, None]).item()
    return np.asarray(cv2.inRange(pixels, colour - tolerance, colour + tolerance) > 0)


def _rings(pixels: Pixels, colour: NDArray[np.int64]) -> bool:
    """Whether the shades next to a colour are specks left by compression, and not labels of their own."""
    faint = _near(pixels, colour, _RINGING) & ~_near(pixels, colour, 0)
    return bool(faint.any() and np.count_nonzero(_eroded(faint, 2)) < 0.4 * np.count_nonzero(faint))


def _rim(picture: np.ndarray) -> np.ndarray:
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def _ground_box(regions: Iterable[Mask], inset_px: int) -> tuple[int, int, int, int] | None:
    """Left, top, right and bottom of the innermost flat rectangle that is not empty, unless that is the whole."""
    grounds = []
    for region in regions:
        _, labels, stats, _ = cv2.connectedComponentsWithStats(region.view(np.uint8), connectivity=4)
        for label in 1 + np.flatnonzero(stats[1:, 4] > _LEAST_GROUND_SHARE * labels.size):
            left, top, width, height, area = stats[label]
            box = labels[top + inset_px : top + height - inset_px, left + inset_px : left + width - inset_px]
            if box.size and area < 0.99 * width * height and np.mean(_rim(box) == label) > 0.5:
                grounds.append(np.array([left, top, -(left + width), -(top + height)]))
    innermost = [box for box in grounds if not any((box <= other).all() and (box < other).any() for other in grounds)]
    if not innermost:
        return None
    left, top, right, bottom = np.abs(np.min(innermost, axis=0)).tolist()
    return None if (bottom - top, right - left) == labels.shape else (left, top, right, bottom)


def _has_straight_edge(region: Mask) -> bool:
    """As a margin has and a person has not, which is quick to see."""
    for axis, least_share in ((1, 0.15), (0, 0.5)):
        shares = cv2.reduce(region.view(np.uint8), axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel() / region.shape[axis]
        if np.abs(np.diff(shares)).max(initial=0) > least_share:
            return True
    return False


def _inside_margin(pixels: Pixels, colours: Sequence[NDArray[np.int64]], tolerance: int) -> Window:
    """Without a margin, a letterbox or a plot's axes."""
    if not _has_straight_edge(_near(pixels, colours[0], tolerance)):
        return _WHOLE
    # Scaling and compression soften the ground's border.
    if not (box := _ground_box((_near(pixels, colour, tolerance) for colour in colours), 2 if tolerance else 0)):
        return _WHOLE
    left, top, right, bottom = box
    outside = np.ones(pixels.shape[:2], bool)
    outside[top:bottom, left:right] = False
    # A floor with legs on it is no margin.
    is_flat = _commonest_colours(pixels[outside][None])[1][0] > (0.75 if tolerance else 0.9)
    return np.s_[top:bottom, left:right] if is_flat else _WHOLE


def _two_toned(pixels: Pixels) -> Mask | None:
    """The person in a picture of two values or a soft matte, cut at half the contrast."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    darkest, lightest, _, _ = cv2.minMaxLoc(grey)
    if darkest == lightest:
        return np.zeros(grey.shape, bool)
    person = grey > (darkest + lightest) / 2
    if is_inverted := _rim(person).mean() > 0.5:
        person = ~person
    levels = cv2.normalize(cv2.bitwise_not(grey) if is_inverted else grey, grey.copy(), 0, 100, cv2.NORM_MINMAX)
    # In percent of the contrast: a sharp mask, then a soft one.
    # Only a matte that is light on dark may be unsure within the person: dark clothes before a white wall look alike.
    softest = 90 if is_inverted else 60
    for edge_px, ground_limit, person_limit in ((4, 5, 90), (0.015 * max(grey.shape), 10, softest)):
        ground, body = (levels[::2, ::2][_eroded(side, edge_px)[::2, ::2]] for side in (~person, person))
        if not ground.size or not body.size or (edge_px > 4 and not _is_grey(pixels)):
            return None
        # Even a black suit before a white wall has a face and folds; a mask has nothing but ringing.
        if np.ptp(np.percentile(ground, [0.2, 99.8])) <= ground_limit and np.percentile(body, 0.5) >= person_limit:
            detail = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, _NEIGHBOURS)[_eroded(person, edge_px)]
            return person if np.percentile(detail, 99) < 8 else None
    return None


def _is_grey(pixels: Pixels) -> bool:
    return bool(np.ptp(_sparse(pixels), axis=2).max() <= _RINGING)


def _labelled(pixels: Pixels, tolerance: int) -> Mask | None:
    """Whatever is not the colour along the border, in a picture made of flat colours."""
    colours, shares = _commonest_colours(_rim(pixels)[None])
    person = ~_near(pixels, colours[0], tolerance)
    if not tolerance and len(_commonest_colours(pixels)[0]) <= 2:
        return person
    if _rim(person).mean() > 0.15 or shares[0] < 0.5:
        return None
    steps = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, _NEIGHBOURS)[_eroded(person, 4)][::5]
    # Among few colours, a step of one level is a renderer's rounding; among many it is shading.
    if not steps.size or np.mean(steps.max(axis=1) <= (0 if tolerance else 1)) < 0.5:
        return None
    # A report's page has flat colours too, but in many pieces or in panels.
    areas = cv2.connectedComponentsWithStats(person.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    if areas.max() < 0.7 * areas.sum() or not _is_figure(person):
        return None
    if not tolerance:
        return person
    contrast = np.abs(pixels - colours[0].astype(np.int16)).sum(axis=2, dtype=np.float32)
    return np.asarray(person & (2 * contrast > cv2.dilate(contrast, np.ones((17, 17), np.uint8))))


def _eroded(mask: Mask, radius_px: float) -> Mask:
    side = 2 * round(radius_px) + 1
    return np.asarray(cv2.erode(mask.view(np.uint8), np.ones((side, side), np.uint8)) > 0)
