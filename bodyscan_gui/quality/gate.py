"""The quality gate: every reason not to trust a picture, each with what to do about it.

The limits were set on BodyM's calibration people; `tests/benchmarks/quality_gate.py` shows how often each is passed.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from bodyscan_gui.core.messages import Message, Status, message, worst_status
from bodyscan_gui.core.patient import Patient
from bodyscan_gui.core.views import PHOTO_KINDS, View, ViewKind
from bodyscan_gui.fitting.fit import Fit
from bodyscan_gui.fitting.target import ViewTarget
from bodyscan_gui.quality.agreement import check_overlap, check_same_clothes
from bodyscan_gui.quality.clothing import check_clothing
from bodyscan_gui.quality.dxa import check_dxa
from bodyscan_gui.quality.framing import check_framing
from bodyscan_gui.quality.posture import check_posture
from bodyscan_gui.quality.sharpness import check_sharpness
from bodyscan_gui.quality.stance import check_arms, check_direction, check_joints

_LEAST_FAULTY_SHARE = 0.25
"""Of a turn's frames. The others outvote a fault that shows in fewer."""


def with_photo_doubts(patient: Patient, views: Sequence[View]) -> tuple[View, ...]:
    """Put on each view the doubts that only its photo can show."""
    photos = [view for view in views if view.kind in PHOTO_KINDS and view.photo is not None and view.mask.any()]
    frames = [view for view in views if view.kind is ViewKind.TURN and view.mask.any()]
    found = {view: [*check_sharpness(view, patient.height_cm)] for view in photos}
    for view in photos[1:]:
        found[view] += check_same_clothes(photos[0], view)
    if _of_many(check_sharpness(view, patient.height_cm) for view in frames if view.photo is not None):
        found |= {view: [message("blur/video")] for view in frames}
    new = {view: [each for each in found.get(view, ()) if each not in view.messages] for view in views}
    return tuple(replace(view, messages=(*view.messages, *new[view])) if new[view] else view for view in views)


def check_views(targets: Sequence[ViewTarget]) -> tuple[Message, ...]:
    """What the masks show before the fit. The views' own messages are not repeated."""
    has_facing_view = any(target.view.kind is not ViewKind.SIDE for target in targets)
    photos = [target for target in targets if target.view.kind in PHOTO_KINDS]
    frames = [target for target in targets if target.view.kind is ViewKind.TURN]
    of_frames = _of_many(check_framing(each.view, each.outline, each.keypoints, needs_feet=True) for each in frames)
    return _causes_first([*(each for target in photos for each in _check_view(target, has_facing_view)), *of_frames])


def check_fit(patient: Patient, fit: Fit) -> tuple[Message, ...]:
    """What shows only against the fitted body."""
    messages: list[Message] = []
    for fitted in fit.views:
        if fitted.view.kind is ViewKind.DXA:
            messages += check_dxa(patient, fitted)
        elif fitted.view.kind in PHOTO_KINDS:
            messages += [*check_overlap(fitted), *check_clothing(patient, fit, fitted)]
            messages += [*check_joints(fitted), *check_arms(patient, fitted)]
    frames = [fitted for fitted in fit.views if fitted.view.kind is ViewKind.TURN]
    facing = [each for each in frames if each.view.facing is not ViewKind.SIDE and not each.view.is_oblique]
    messages += _of_many([*check_overlap(each), *check_joints(each)] for each in frames)
    messages += _of_many([*check_clothing(patient, fit, each), *check_arms(patient, each)] for each in facing)
    return _causes_first(messages)


def _of_many(by_frame: Iterable[Iterable[Message]]) -> list[Message]:
    """The messages that enough of a turn's frames share."""
    found = [list(each) for each in by_frame]
    counts = Counter(each.key for messages in found for each in messages)
    return [each for messages in found for each in messages if counts[each.key] > _LEAST_FAULTY_SHARE * len(found)]


def _check_view(target: ViewTarget, has_facing_view: bool) -> Iterator[Message]:
    kind = target.view.kind
    # A side view can lose its feet without harm, as long as another view gives the length of the legs.
    needs_feet = kind is not ViewKind.SIDE or not has_facing_view
    framing = list(check_framing(target.view, target.outline, target.keypoints, needs_feet))
    yield from framing
    if worst_status(framing) is Status.OK:  # Otherwise the keypoints are guesses.
        yield from list(check_direction(kind, target.figure.side_probability)) or check_posture(target.keypoints, kind)


def _causes_first(messages: Sequence[Message]) -> tuple[Message, ...]:
    """Each message once. Where one fails the visit, the doubts that follow from it would only distract."""
    failures = [each for each in messages if each.status is Status.FAILED]
    return tuple(dict.fromkeys(failures or messages))
