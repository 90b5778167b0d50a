"""Outlining any frame of a fixed camera cheaply, from a few frames that are already outlined."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from bodyscan_gui.core.views import View
from bodyscan_gui.intake.silhouettes import Window
from bodyscan_gui.segmentation.backdrop import fill_along_rows
from bodyscan_gui.segmentation.boxes import Box
from bodyscan_gui.segmentation.edges import refine_edges, tidy
from bodyscan_gui.support.arrays import Floats, Mask, Pixels

_WORKING_HEIGHT_PX = 640
_BINS, _RANGES = [32] * 3, [0, 256] * 3
_MOST_ODDS = 5.0
_COLOUR_WEIGHT = 0.6
_HIDDEN_ODDS = 1.5
"""Where the patient hid the room in every outlined frame, they most likely still do."""
_DIFFERENCES = np.arange(256) - 128.0
_DIFFERENCE_CODES = np.clip(128 + 14 * np.sign(_DIFFERENCES) * np.sqrt(np.abs(_DIFFERENCES)), 0, 255).astype(np.uint8)
"""Fine bins for small differences, where noise and shadows lie."""


class MaskVideo:
    """Cuts every upright frame as `find_silhouette` cut one: inside any margin, by its contrast with the ground."""

    def __init__(self, pixels: Pixels, window: Window, person: Mask, turns: int) -> None:
        self._ground = np.r_[np.median(pixels[window][~person][::7], axis=0), 0]
        interior = cv2.erode(person.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        self._level = np.percentile(self._contrast(pixels)[window][interior if interior.any() else person], 10) / 2
        inside = np.zeros(pixels.shape[:2], np.uint8)
        inside[window] = 1
        # Less the margin's blurred edge.
        self._inside = cv2.erode(np.ascontiguousarray(np.rot90(inside, turns)), np.ones((9, 9), np.uint8))

    def rough(self, pixels: Pixels) -> Mask:
        return (self._contrast(pixels) > self._level) & (cv2.resize(self._inside, pixels.shape[1::-1]) > 0)

    def outline(self, pixels: Pixels) -> Mask:
        """A bright label bleeds further than a dark one, so the edge lies at half the contrast beside it."""
        rough, contrast, near = self.rough(pixels), self._contrast(pixels), np.ones((5, 5), np.uint8)
        return (cv2.erode(rough.view(np.uint8), near) > 0) | (rough & (contrast > cv2.dilate(contrast, near) // 2))

    def _contrast(self, pixels: Pixels) -> np.ndarray:
        return np.maximum.reduce(cv2.split(cv2.absdiff(pixels, self._ground)))


class FixedScene:
    """The empty room, and how the patient's pixels and the room's differ in colour and from that room.

    Both are histograms learned from the outlined frames, so shadows and noise need no thresholds.
    """

    def __init__(self, outlined: Sequence[View]) -> None:
        rows, columns = outlined[0].mask.shape
        scale = min(1, _WORKING_HEIGHT_PX / rows)
        self._size = (round(scale * columns), round(scale * rows))
        colours = [self._colours(view.photo, self._size) for view in outlined if view.photo is not None]
        masks = [cv2.resize(view.mask.view(np.uint8), self._size, interpolation=cv2.INTER_NEAREST) for view in outlined]
        rooms = [1 - cv2.dilate(mask, np.ones((7, 7), np.uint8)) for mask in masks]
        people = [cv2.erode(mask, np.ones((3, 3), np.uint8)) for mask in masks]
        # At each pixel, the lightest frame is the one without a shadow.
        lightness = np.array([room * (1.0 + each[..., 0]) for each, room in zip(colours, rooms, strict=True)])
        self._room = np.take_along_axis(np.array(colours), lightness.argmax(axis=0)[None, ..., None], axis=0)[0]
        self._hidden = (lightness.max(axis=0) == 0).view(np.uint8)
        fill_along_rows(self._room, self._hidden.view(bool))
        self._colour_odds = _log_odds(colours, people, rooms)
        self._difference_odds = _log_odds([_difference(each, self._room) for each in colours], people, rooms)

    def rough(self, pixels: Pixels) -> Mask:
        """Return everything that is not the room, at the size of `pixels`."""
        size = min(pixels.shape[1::-1], self._size)
        colours = self._colours(pixels, size)
        room, hidden = (cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (self._room, self._hidden))
        by_difference = _look_up(self._difference_odds, _difference(colours, room))
        odds = _COLOUR_WEIGHT * _look_up(self._colour_odds, colours)
        odds += np.where(hidden, _HIDDEN_ODDS + by_difference / 2, by_difference)
        return cv2.resize(cv2.GaussianBlur(odds, (0, 0), 0.8), pixels.shape[1::-1]) > 0

    def outline(self, pixels: Pixels) -> Mask:
        """Return the largest figure, with its edge refined as a photo's is."""
        figure = largest_figure(self.rough(pixels))[0]
        mask, window = np.zeros_like(figure), Box.around(figure).grown(0.03 * len(figure), figure.shape).window
        if figure.any():
            mask[window] = tidy(refine_edges(pixels[window], tidy(figure[window])))
        return mask

    @staticmethod
    def _colours(pixels: Pixels, size: tuple[int, ...]) -> np.ndarray:
        return cv2.cvtColor(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2YCrCb)


def largest_figure(rough: Mask) -> tuple[Mask, bool]:
    """Return the largest piece, with any that a belt or a hem has cut from it, and whether another figure is there."""
    joined = cv2.dilate(rough.view(np.uint8), np.ones((max(3, len(rough) // 40), max(1, len(rough) // 200)), np.uint8))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
    if count < 2:
        return rough, False
    first, *others = 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA])
    has_second = bool(others) and bool((stats[others[0], 3:] > np.array([0.5, 0.25]) * stats[first, 3:]).all())
    return rough & (labels == first), has_second


def raggedness(rough: Mask) -> float:
    """The length of its outline over that of the same outline smoothed: about 1 for a person, and more with speckle."""
    smooth = cv2.medianBlur(rough.view(np.uint8), max(3, len(rough) // 60 | 1))
    as_it_is, smoothed = (
        np.count_nonzero(cv2.morphologyEx(each, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)))
        for each in (rough.view(np.uint8), smooth)
    )
    return float(as_it_is / np.maximum(1, smoothed))


def _difference(colours: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Less the shift of the whole picture, since phones keep adjusting their exposure."""
    shift = np.median(colours[::8, ::8].astype(np.int16) - room[::8, ::8], axis=(0, 1))
    return cv2.LUT(cv2.subtract(cv2.addWeighted(colours, 1, room, -1, 128), np.r_[shift, 0]), _DIFFERENCE_CODES)


def _log_odds(pictures: Sequence[np.ndarray], people: Sequence[np.ndarray], rooms: Sequence[np.ndarray]) -> Floats:
    def density(regions: Sequence[np.ndarray]) -> Floats:
        pairs = zip(pictures, regions, strict=True)
        counts = np.sum([cv2.calcHist([each], [0, 1, 2], region, _BINS, _RANGES) for each, region in pairs], axis=0)
        return gaussian_filter(counts / max(1, counts.sum()), 0.5)

    # Whatever neither has shown is more likely to be the patient's other side than a new part of the room.
    return np.log((density(people) + 3e-6) / (density(rooms) + 1e-6)).clip(-_MOST_ODDS, _MOST_ODDS).astype(np.float32)


def _look_up(odds: Floats, picture: np.ndarray) -> Floats:
    bins = picture >> 3
    return odds.take((bins[..., 0].astype(np.int16) << 10) | (bins[..., 1].astype(np.int16) << 5) | bins[..., 2])
