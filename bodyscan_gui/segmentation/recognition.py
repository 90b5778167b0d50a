"""Which way the patient faces in each picture."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from bodyscan_gui.core.views import PHOTO_KINDS, ViewKind
from bodyscan_gui.segmentation.faces import head_box
from bodyscan_gui.segmentation.keypoints import KeypointEstimate
from bodyscan_gui.segmentation.outline import Outline
from bodyscan_gui.support.arrays import Mask, Pixels

Odds = Mapping[ViewKind, float]
"""The probability of each kind of view."""

# Of every tone of skin, in YCrCb (Chai and Ngan, IEEE Trans. Circuits Syst. Video Technol. 1999).
_SKIN = (np.array([40, 133, 77]), np.array([255, 173, 127]))
_FRONT_PRIOR = 0.7


def view_odds(mask: Mask, pixels: Pixels | None = None) -> dict[ViewKind, float]:
    """The outline tells a side view from the others. Front and back outlines are alike; a face tells them apart."""
    side = KeypointEstimate(Outline.of(mask)).side_probability
    front = _FRONT_PRIOR if pixels is None else _face_probability(mask, pixels)
    return {ViewKind.FRONT: (1 - side) * front, ViewKind.SIDE: side, ViewKind.BACK: (1 - side) * (1 - front)}


def assign_kinds(odds: Sequence[Odds]) -> list[ViewKind]:
    """The likeliest kinds for photos dropped together, given that a visit has one front, one back and two sides.

    Photos that fit no free place are repeated shots.
    """
    from scipy.optimize import linear_sum_assignment  # Slow to import, and only the window needs it.

    places = [ViewKind.FRONT, ViewKind.BACK, ViewKind.SIDE, ViewKind.SIDE]
    costs = -np.log(np.reshape([[photo[kind] for kind in PHOTO_KINDS] for photo in odds], (-1, 3)) + 1e-9)
    costs[:, 0] -= 1  # Hardly any visit lacks a front view.
    repeats = [kind for kind in PHOTO_KINDS for _ in odds]
    kinds = places + repeats
    table = costs[:, [PHOTO_KINDS.index(kind) for kind in kinds]] + np.repeat([0, 3], [len(places), len(repeats)])
    return [kinds[column] for column in linear_sum_assignment(table)[1]]


def _face_probability(mask: Mask, pixels: Pixels) -> float:
    """A face has skin in the middle of the head, where the back has hair, and features, where a bald back has none."""
    head = head_box(mask)
    middle = np.s_[
        head.top + round(0.35 * head.height) : head.top + round(0.65 * head.height),
        head.left + round(0.3 * head.width) : head.left + round(0.7 * head.width),
    ]
    colours = pixels[middle][mask[middle]]
    if not len(colours):
        return _FRONT_PRIOR
    grey = cv2.resize(cv2.cvtColor(pixels[head.window], cv2.COLOR_RGB2GRAY), (32, 40), interpolation=cv2.INTER_AREA)
    # Brows, eyes and mouth are stripes across the face.
    stripes = np.abs(np.diff(np.log(grey[14:32, 9:23] + 10.0), 2, axis=0)).mean()
    if np.ptp(colours, axis=1).max() < 4:  # A grey picture shows no skin.
        return float(np.interp(stripes, [0.05, 0.11], [0.55, 0.8]))
    skin = np.count_nonzero(cv2.inRange(cv2.cvtColor(colours[None], cv2.COLOR_RGB2YCrCb), *_SKIN)) / len(colours)
    return float(np.interp(skin, [0.1, 0.9], [0.1, 0.9]) * np.interp(stripes, [0.04, 0.1], [0.6, 1]))
