"""Finding one whole turn among a clip's rough outlines, and each frame's angle in it.

An outline is widest from the front or back and narrowest from the side. A turn passes a side that faces right and then
one that faces left, or the reverse. Outlines alone leave open which wide view is the front: `fitting.turn` settles it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import cv2
import numpy as np
from scipy.ndimage import median_filter

from bodyscan_gui.core.views import ViewKind
from bodyscan_gui.errors import InputError
from bodyscan_gui.segmentation.keypoints import KeypointEstimate
from bodyscan_gui.segmentation.outline import Outline
from bodyscan_gui.support.arrays import Floats, Mask

LEAST_TURN_DEG = 290
_MOST_SIZE_CHANGE = 0.09
"""Of the outline's usual height: a step of 20 cm towards a camera 2 m away."""
_MOST_DRIFT, _MOST_RISE = 0.2, 0.04
"""Of that height, across the picture and up it."""
_LEAST_SPAN_RATIO = 1.15


@dataclass(frozen=True)
class Sighting:
    """The patient in one frame, in pixels of its rough outline."""

    height: float
    centre: tuple[float, float]
    span: float
    """The variance across the picture of the outline's pixels, over the height squared."""
    sideways: float
    """The probability of a side view: positive if it faces right."""

    @classmethod
    def of(cls, figure: Mask) -> "Sighting | None":
        try:
            outline = Outline.of(figure)
        except InputError:
            return None
        height, estimate = outline.box.height, KeypointEstimate(outline)
        moments = cv2.moments(figure.view(np.uint8), binaryImage=True)
        area, side = moments["m00"], estimate.side_probability
        return cls(
            height,
            (moments["m10"] / area, moments["m01"] / area),
            moments["mu20"] / area / height**2,
            side if estimate.keypoints(ViewKind.SIDE).faces_right else -side,
        )


def in_place(seen: dict[int, Sighting]) -> list[int]:
    """Return the frames in which the patient stands on the spot where they are seen most."""
    if not seen:
        return []
    places = np.array([(each.height, *each.centre) for each in seen.values()])
    limits = places[:, None, :1] * [_MOST_SIZE_CHANGE, _MOST_DRIFT, _MOST_RISE]
    near = (np.abs(places[:, None] - places) < limits).all(axis=2)
    return np.array(list(seen))[near[near.sum(axis=1).argmax()]].tolist()


def longest_turn(sightings: Sequence[Sighting]) -> dict[int, float]:
    """Return the angle of each frame in the longest turn one way, in degrees that rise, with 90 facing right."""
    spans = median_filter([each.span for each in sightings], 3, mode="nearest")
    sideways = np.array([each.sideways for each in sightings])
    sides = _sides(spans, sideways)
    if not sides:
        return {}
    edges = [0, *(index for index, _ in sides), len(spans) - 1]
    facings = [start + int(spans[start : stop + 1].argmax()) for start, stop in pairwise(edges)]
    # The ends of a clip may fall short of a square view, so they are held against the others.
    usual_widest = np.median(spans[facings[1:-1]]) if len(sides) > 1 else spans[facings].max()

    def quarter(side: int, facing: int, is_end: bool) -> dict[int, float]:
        """Each frame's degrees from the side view."""
        frames = np.arange(side, facing + np.sign(facing - side), np.sign(facing - side) or 1)
        widest = max(spans[facing], 0.9 * usual_widest) if is_end else spans[facing]
        share = (np.maximum.accumulate(spans[frames]) - spans[side]) / (widest - spans[side] + 1e-12)
        return dict(zip(frames.tolist(), np.degrees(np.arcsin(np.sqrt(share.clip(0, 1)))), strict=True))

    turns: list[dict[int, float]] = []
    angle = 0.0
    for at, (side, faces_right) in enumerate(sides):
        if at == 0 or faces_right == sides[at - 1][1]:  # The same side twice: the patient has turned back.
            turns.append({})
            angle = 90 if faces_right else 270
        turns[-1] |= {index: angle - by for index, by in quarter(side, facings[at], at == 0).items()}
        turns[-1] |= {index: angle + by for index, by in quarter(side, facings[at + 1], at == len(sides) - 1).items()}
        angle += 180
    return dict(sorted(max(turns, key=sweep_deg).items()))


def sweep_deg(angles: dict[int, float]) -> float:
    return max(angles.values(), default=0) - min(angles.values(), default=0)


def steadiest_circle(angles: dict[int, float], sightings: Sequence[Sighting]) -> dict[int, float]:
    """Of more than one turn, return the 360 degrees through which the patient's size and place change least."""

    def unsteadiness(circle: dict[int, float]) -> float:
        return float(np.std([(sightings[at].height, *sightings[at].centre) for at in circle], axis=0).sum())

    first, last = min(angles.values()), max(angles.values())
    starts = np.arange(first, max(first, last - 350) + 1, 45)
    return min(({at: by for at, by in angles.items() if 0 <= by - start <= 360} for start in starts), key=unsteadiness)


def _sides(spans: Floats, sideways: Floats) -> list[tuple[int, bool]]:
    """The narrowest frame of each side view, and whether it faces right."""
    is_side = (np.abs(sideways) > 0.5) & (spans < np.percentile(spans, 95) / _LEAST_SPAN_RATIO)
    runs: list[list[int]] = []
    for _, run in filter(lambda pair: pair[0], groupby(range(len(spans)), is_side.__getitem__)):
        frames = list(run)
        # Two runs are one side view unless the outline widens between them by a good part of its range.
        between = spans[runs[-1][-1] : frames[0] + 1].max() if runs else np.inf
        if between < np.interp(0.4, [0, 1], np.percentile(spans, [5, 95])):
            runs[-1] += frames
        else:
            runs.append(frames)
    # A clip may begin or end on the way to a side view.
    runs = [run for run in runs if 0 < run[0] <= run[-1] < len(spans) - 1 or spans[run].min() < 1.3 * spans.min()]
    return [(_middle_of_least(run, spans[run]), bool(sideways[run].sum() > 0)) for run in runs]


def _middle_of_least(frames: list[int], spans: Floats) -> int:
    """Near a side view the trunk hides the arms, and the span is flat."""
    flat = np.array(frames)[spans < 1.1 * spans.min()]
    return int(flat[len(flat) // 2])
