"""Which way up a picture lies, from the outline in it."""

import math

import numpy as np

from bodyscan_gui.core.views import HEAD_KEYPOINTS, ViewKind
from bodyscan_gui.errors import InputError
from bodyscan_gui.segmentation.keypoints import KeypointEstimate
from bodyscan_gui.segmentation.outline import Outline
from bodyscan_gui.support.arrays import Mask

SURE_SPREAD = 0.0098
"""Below this `head_spread`, the person is upright."""
MOST_SPREAD = 0.02
"""Above this, no head is on top."""
LEAST_GAIN = 1.25
"""How many times less the spread must be for a picture to be turned."""
WIDEST = 1.4
"""Width over height. Outspread arms reach 1.1, and more when the frame cuts the legs."""


def head_spread(mask: Mask) -> float:
    """How unsure the keypoint network, which knows only people who stand, is of the head, as a share of the height."""
    try:
        outline = Outline.of(mask)
    except InputError:
        return math.inf
    if outline.box.width > WIDEST * outline.box.height:
        return math.inf
    spread_px = KeypointEstimate(outline).keypoints(ViewKind.FRONT).spread_px[HEAD_KEYPOINTS]
    return float(np.exp(np.log(spread_px).mean()) / outline.box.height)


def way_up(mask: Mask) -> tuple[int, float]:
    """The anticlockwise quarter turns that stand the person up, none unless clearly better, and the spread then."""
    if (as_it_lies := head_spread(mask)) < SURE_SPREAD:
        return 0, as_it_lies
    spread, turns = min((head_spread(np.rot90(mask, turns)), turns) for turns in (1, 2, 3))
    return (turns, spread) if spread < min(MOST_SPREAD, as_it_lies / LEAST_GAIN) else (0, as_it_lies)
