"""One picture of the patient, as the fit takes it.

Image coordinates are (x, y) in pixels: x to the right, y down, and (0, 0) the centre of the top left pixel.
"""

import hashlib
import math
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

import numpy as np

from bodyscan_gui.core.messages import Message
from bodyscan_gui.errors import InputError
from bodyscan_gui.support.arrays import Floats, Mask, Pixels

FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
"""Of 35 mm film, to which cameras refer their focal lengths."""
KEYPOINT_NAMES = (
    "nose",
    *(
        f"{side}_{part}"
        for part in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in ("left", "right")
    ),
)
"""COCO's 17 keypoints in COCO's order; left and right are the patient's."""
HEAD_KEYPOINTS = slice(KEYPOINT_NAMES.index("left_shoulder"))


class ViewKind(StrEnum):
    """The direction from which a picture shows the patient, a DXA image, or a frame of a turn on video."""

    FRONT = "front"
    SIDE = "side"
    BACK = "back"
    DXA = "dxa"
    TURN = "turn"

    @property
    def noun(self) -> str:
        """Within a sentence."""
        return {ViewKind.DXA: "DXA", ViewKind.TURN: "video"}.get(self, self.value)

    @property
    def label(self) -> str:
        return self.noun[0].upper() + self.noun[1:]


PHOTO_KINDS = (ViewKind.FRONT, ViewKind.SIDE, ViewKind.BACK)
MOST_VIEWS = 12
LEAST_FRAMES, MOST_FRAMES = 6, 24
"""Of a turn. They do not count towards `MOST_VIEWS`."""
_SQUARE_WITHIN_DEG = 15


class Zone(StrEnum):
    """The parts of a body that a photo can show to be bare."""

    BELLY = "belly"
    UPPER_ARM = "upper_arm"
    FOREARM = "forearm"
    THIGH = "thigh"
    KNEE = "knee"
    SHANK = "shank"
    FOOT = "foot"


@dataclass(frozen=True, eq=False)
class Keypoints:
    points_px: Floats
    """(17, 2); a point may lie outside a frame that cuts the body."""
    spread_px: Floats
    """(17,) the standard deviation of each point's error; small for a point that staff placed."""
    faces_right: bool
    """In a side view, whether the patient looks towards the picture's right."""

    def pair(self, part: str) -> Floats:
        """(2, 2) the patient's left and right of a part, such as "hip"."""
        return self.points_px[KEYPOINT_NAMES.index(f"left_{part}") :][:2]

    def between(self, part: str) -> Floats:
        left, right = self.pair(part)
        return (left + right) / 2

    @property
    def ear_to_ankle_px(self) -> float:
        return float(np.linalg.norm(self.between("ear") - self.between("ankle")))


@dataclass(frozen=True, eq=False)
class View:
    """One picture of the patient, as the fit takes it.

    Attributes:
        kind: `front`, `side`, `back`, `dxa`, or `turn` for a frame of a video.
        mask: A two-dimensional Boolean array, true on the person.
        photo: The picture under the mask, of the same size. None for an imported mask.
        focal_px: The focal length in the mask's pixels, where it is known.
        keypoints: Found from the mask when not given.
        messages: Doubts about the picture. They stay with the mask when the photo is dropped.
        mm_per_px: The size of a DXA image's square pixels, where the file states it.
        taken: The day on which the photo was taken, where its file records it.
        bare: Where the photo showed skin. None for a ready-made mask.
        turns: The anticlockwise quarter turns that stood the file's picture upright.
        turn_deg: Roughly how far the patient has turned in a frame: 0 from the front, 90 facing the picture's right.

    Raises:
        InputError: If the mask is not Boolean and two-dimensional, or differs in size from the photo.
    """

    kind: ViewKind
    mask: Mask
    photo: Pixels | None = None
    focal_px: float | None = None
    keypoints: Keypoints | None = None
    messages: tuple[Message, ...] = ()
    mm_per_px: float | None = None
    taken: date | None = None
    bare: frozenset[Zone] | None = None
    turns: int = 0
    turn_deg: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", ViewKind(self.kind))
        if self.mask.ndim != 2 or self.mask.dtype != np.bool_:
            raise InputError(f"The {self.kind} mask must be a two-dimensional array of booleans.")
        if self.photo is not None and self.photo.shape[:2] != self.mask.shape:
            raise InputError(f"The {self.kind} mask and its photo differ in size.")
        if self.mm_per_px is not None and not (self.kind is ViewKind.DXA and 0 < self.mm_per_px < 100):
            raise InputError("Only a DXA view has a scale, and its mm_per_px must be between 0 and 100.")
        if (self.kind is ViewKind.TURN) != (self.turn_deg is not None):
            raise InputError("Each frame of a turn needs its turn_deg, and no other view has one.")

    @property
    def facing(self) -> ViewKind:
        """The kind, or for a frame of a turn the kind of photo that it is nearest to."""
        if self.turn_deg is None:
            return self.kind
        return (ViewKind.FRONT, ViewKind.SIDE, ViewKind.BACK, ViewKind.SIDE)[round(self.turn_deg / 90) % 4]

    @property
    def is_oblique(self) -> bool:
        """Whether this is a frame between the square views, which are all that the keypoint network knows."""
        return abs(((self.turn_deg or 0) + 45) % 90 - 45) > _SQUARE_WITHIN_DEG

    def turned(self, quarter_turns: int) -> "View":
        """Return the view turned anticlockwise, without keypoints that would no longer fit."""
        if not quarter_turns % 4:
            return self
        mask = np.ascontiguousarray(np.rot90(self.mask, quarter_turns))
        photo = None if self.photo is None else np.ascontiguousarray(np.rot90(self.photo, quarter_turns))
        return replace(self, mask=mask, photo=photo, keypoints=None, turns=(self.turns + quarter_turns) % 4)

    @property
    def fingerprint(self) -> str:
        """A digest of the pixels, so that neither a new file name nor new metadata hides a repeat."""
        pixels = np.packbits(self.mask) if self.photo is None else np.ascontiguousarray(self.photo)
        return hashlib.blake2b(pixels.data, digest_size=16).hexdigest()
