"""Coaching a patient through one turn before a live camera, and deciding when the recording starts and stops."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

import cv2
import numpy as np

from bodyscan_gui.core.language import translatable
from bodyscan_gui.core.views import View, ViewKind
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.photos import Photo
from bodyscan_gui.intake.video import Clip
from bodyscan_gui.segmentation.backdrop import relit
from bodyscan_gui.segmentation.boxes import Box
from bodyscan_gui.segmentation.keypoints import KeypointEstimate
from bodyscan_gui.segmentation.outline import Outline
from bodyscan_gui.segmentation.turn.angles import Sighting, longest_turn, sweep_deg
from bodyscan_gui.segmentation.turn.scene import FixedScene, largest_figure
from bodyscan_gui.support.arrays import Mask, Pixels

HOLD_S = 2.0
QUICKEST_TURN_S, SLOWEST_TURN_S = 5.0, 45.0
_WHOLE_TURN_DEG = 330
_SETTLING_S = 2.0
"""After the outline looks frontal again, which is a little before the patient is."""
_LOST_S, _REMARK_S = 1.5, 3.0
_MATCHING_PATIENCE_S = 12.0
"""The camera may have moved since the last visit, and then no place matches."""
_STANCE_HEIGHT_PX, _TRACKING_HEIGHT_PX = 640, 320
_MARGIN = 0.02
"""Of the frame's height. A foot comes nearer the camera during the turn."""
_LEAST_HEIGHT, _MOST_OFF_CENTRE = 0.55, 0.2
_LEAST_ARM_DEG = 14
_SAME_PLACE, _ON_THE_SPOT = 0.04, 0.2
"""Of the patient's height."""


class Cue(Enum):
    """Left and right are the patient's, who faces the camera."""

    ABSENT = translatable("Stand in front of the camera")
    NOT_ALONE = translatable("Only one person, please")
    STEP_BACK = translatable("Step back")
    SHOW_FEET = translatable("Step back until your feet are in view")
    STEP_CLOSER = translatable("Step closer")
    STEP_LEFT = translatable("Step to your left")
    STEP_RIGHT = translatable("Step to your right")
    FACE_CAMERA = translatable("Face the camera")
    ARMS_OUT = translatable("Hold your arms out from your sides")
    HOLD = translatable("Good. Hold still")
    TURN = translatable("Turn slowly, all the way round")
    TOO_FAST = translatable("Once more, and more slowly")
    AGAIN = translatable("Once more: stay on the spot, and turn all the way")
    DONE = translatable("Done. Thank you")


@dataclass(frozen=True)
class Coaching:
    cue: Cue
    turned: float = 0.0
    """The share of the turn that has been seen."""
    problem: str = ""
    """For staff: why nobody can be made out."""


class Coach:
    """Takes a camera's frames one at a time. The recording exists only in memory.

    Args:
        segment: Outlines a photo, and raises `InputError` if it shows nobody. It is not called during the turn.
        last_visit: The patient's mask from the front at their last visit, through this camera.
    """

    def __init__(self, segment: Callable[[Photo], View], last_visit: Mask | None = None) -> None:
        self._segment = segment
        self._last_place = None if last_visit is None else _place(last_visit)
        self._outlined: deque[View] = deque(maxlen=3)
        self._advice = Coaching(Cue.ABSENT)
        self._since_s = 0.0
        self._matching_since_s: float | None = None
        self._held_place = np.zeros(3)
        self._recording: _Recording | None = None
        self.clip: Clip | None = None
        """The turn, once the cue is `DONE`."""

    def see(self, pixels: Pixels, time_s: float) -> Coaching:
        """Take an upright RGB frame, and return what to tell the patient."""
        cue = self._advice.cue
        if cue is Cue.DONE or (cue in (Cue.TOO_FAST, Cue.AGAIN) and time_s - self._since_s < _REMARK_S):
            return self._advice
        if self._recording:
            advice = self._recording.see(pixels, time_s)
            if advice.cue is not Cue.TURN:
                self.clip, self._recording = self._recording.clip if advice.cue is Cue.DONE else None, None
        else:
            advice = self._position(pixels, time_s)
        if advice.cue is not cue:
            self._since_s = time_s
        self._advice = advice
        return advice

    def _position(self, pixels: Pixels, time_s: float) -> Coaching:
        try:
            view = self._segment(Photo(_reduced(pixels, _STANCE_HEIGHT_PX), is_upright=True))
            cue = _stance_cue(view) or self._matching_cue(view.mask, time_s)
        except InputError as error:
            return Coaching(Cue.ABSENT, problem=str(error).replace("the photo", "the picture"))
        if cue:
            return Coaching(cue)
        self._outlined.append(view)
        place = _place(view.mask)
        if self._advice.cue is not Cue.HOLD or np.abs(place - self._held_place).max() > _SAME_PLACE * place[2]:
            self._held_place, self._since_s = place, time_s
        if time_s - self._since_s < HOLD_S:
            return Coaching(Cue.HOLD)
        self._recording = _Recording(self._outlined, time_s)
        return self._recording.see(pixels, time_s)

    def _matching_cue(self, mask: Mask, time_s: float) -> Cue | None:
        """Towards where the patient stood last time."""
        if self._last_place is None:
            return None
        self._matching_since_s = time_s if self._matching_since_s is None else self._matching_since_s
        across, _, taller = (_place(mask) - self._last_place) / self._last_place[2]
        if time_s - self._matching_since_s > _MATCHING_PATIENCE_S or max(abs(across), abs(taller)) < _SAME_PLACE:
            return None
        if abs(taller) >= _SAME_PLACE:
            return Cue.STEP_BACK if taller > 0 else Cue.STEP_CLOSER
        return Cue.STEP_RIGHT if across > 0 else Cue.STEP_LEFT


class _Recording:
    """Follows the turn in cheap outlines, by the same method that will choose its frames."""

    def __init__(self, outlined: Sequence[View], start_s: float) -> None:
        self.clip = Clip()
        self._scene, self._start_s = FixedScene(outlined), start_s
        self._first: Pixels | None = None
        self._sightings: list[Sighting] = []
        self._times_s: list[float] = []
        self._whole_s: float | None = None

    def see(self, pixels: Pixels, time_s: float) -> Coaching:
        self.clip.add(pixels, time_s)
        small = _reduced(pixels, _TRACKING_HEIGHT_PX)
        self._first = small if self._first is None else self._first
        # A webcam adjusts its exposure as the patient turns, and the scene has seen only the first.
        seen = Sighting.of(largest_figure(self._scene.rough(relit(small, self._first)))[0])
        if seen and _is_near(seen, next(iter(self._sightings), seen)):
            self._sightings.append(seen)
            self._times_s.append(time_s)
        if time_s - max(self._times_s, default=self._start_s) > _LOST_S or time_s - self._start_s > SLOWEST_TURN_S:
            return Coaching(Cue.AGAIN)
        angles = longest_turn(self._sightings) if self._sightings else {}
        if self._whole_s is None and sweep_deg(angles) >= _WHOLE_TURN_DEG:
            # From a side view to the other, since the patient may wait a while before they begin.
            sides_s = np.interp(
                min(angles.values()) // 180 * 180 + np.array([90, 270]),
                [*angles.values()],
                [self._times_s[at] for at in angles],
            )
            if 2 * np.ptp(sides_s) < QUICKEST_TURN_S:
                return Coaching(Cue.TOO_FAST)
            self._whole_s = time_s
        if self._whole_s is not None and time_s - self._whole_s >= _SETTLING_S:
            return Coaching(Cue.DONE, 1.0)
        return Coaching(Cue.TURN, min(1.0, sweep_deg(angles) / 360))


def _stance_cue(view: View) -> Cue | None:
    """The first thing to put right, if any."""
    rows, columns = view.mask.shape
    box, margin = Box.around(view.mask), _MARGIN * rows
    if any(each.code == "second_person" for each in view.messages):
        return Cue.NOT_ALONE
    if box.bottom > rows - margin:
        return Cue.STEP_BACK if box.top < margin else Cue.SHOW_FEET
    is_cut_left, is_cut_right = box.left < margin, box.right > columns - margin
    if box.top < margin or (is_cut_left and is_cut_right):
        return Cue.STEP_BACK
    off_centre = (box.left + box.right) / 2 / columns - 0.5
    if is_cut_left or is_cut_right or abs(off_centre) > _MOST_OFF_CENTRE:
        return Cue.STEP_RIGHT if off_centre > 0 else Cue.STEP_LEFT
    if box.height < _LEAST_HEIGHT * rows:
        return Cue.STEP_CLOSER
    figure = KeypointEstimate(Outline.of(view.mask))
    if figure.side_probability > 0.5:
        return Cue.FACE_CAMERA
    keypoints = figure.keypoints(ViewKind.FRONT)
    out, down = (keypoints.pair("wrist") - keypoints.pair("shoulder")).T
    return Cue.ARMS_OUT if np.degrees(np.arctan2(np.abs(out), down)).min() < _LEAST_ARM_DEG else None


def _place(mask: Mask) -> np.ndarray:
    """The outline's middle, across and down, and its height, over the frame's height."""
    box = Box.around(mask)
    return np.array([(box.left + box.right) / 2, (box.top + box.bottom) / 2, box.height]) / len(mask)


def _is_near(seen: Sighting, first: Sighting) -> bool:
    moves = np.subtract((seen.height, *seen.centre), (first.height, *first.centre))
    return bool(np.abs(moves).max() < _ON_THE_SPOT * first.height)


def _reduced(pixels: Pixels, height_px: int) -> Pixels:
    scale = min(1, height_px / len(pixels))
    return np.asarray(cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)
