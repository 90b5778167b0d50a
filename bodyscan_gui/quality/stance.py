"""How the patient stands: the way they face, their joints and their arms."""

from collections.abc import Iterator

import numpy as np

from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.patient import Patient
from bodyscan_gui.core.views import ViewKind
from bodyscan_gui.fitting.fit import ViewFit

MOST_TURN_DEG = 20.0
MOST_TILT_DEG = 35.0
MOST_BEND_DEG = 22.0
MOST_ARM_CONTACT = 0.6
_LIKELY_WRONG, _SURELY_WRONG = 0.9, 0.99
_HEAVY_BMI = 35.0
_ARMS_OUT_DEG = -5.0
"""Of `arm_out`: 20 degrees from the vertical, as much as the capture guide asks."""


def check_direction(kind: ViewKind, side_probability: float) -> Iterator[Message]:
    wrong, seen = (1 - side_probability, "front or back") if kind is ViewKind.SIDE else (side_probability, "side")
    if wrong > _LIKELY_WRONG:
        yield message("wrong_view/certain" if wrong > _SURELY_WRONG else "wrong_view", view=kind, seen=seen)


def check_joints(fitted: ViewFit) -> Iterator[Message]:
    kind = fitted.view.kind
    if kind is not ViewKind.TURN and turn_deg(fitted) > MOST_TURN_DEG:
        yield message("turned", view=kind)
    if bend_deg(fitted) > MOST_BEND_DEG:
        yield message("posture/bent", view=kind)
    if abs(fitted.tilt_deg) > MOST_TILT_DEG:
        yield message("camera_tilted", view=kind)


def turn_deg(fitted: ViewFit) -> float:
    """From the nearest square view."""
    return abs((fitted.pose_deg["turn"] + 45) % 90 - 45)


def bend_deg(fitted: ViewFit) -> float:
    """The largest bend of the back or a knee."""
    pose = fitted.pose_deg
    back = np.hypot(pose["waist_bend"] + pose["thorax_bend"], pose["waist_lean"] + pose["thorax_lean"])
    return float(max(back, pose["left_knee_bend"], pose["right_knee_bend"]))


def check_arms(patient: Patient, fitted: ViewFit) -> Iterator[Message]:
    """Hidden flanks widen the intervals by themselves. Only contact that a retake would cure is a doubt."""
    kind = fitted.view.kind
    if kind is ViewKind.SIDE or arm_contact(fitted) <= MOST_ARM_CONTACT:
        return
    held_out = min(fitted.pose_deg[f"{side}_arm_out"] for side in ("left", "right")) > _ARMS_OUT_DEG
    if held_out or (patient.bmi or 0) >= _HEAVY_BMI:
        yield message("arms_touch")
    else:
        yield message("arms_against_trunk", view=kind)


def arm_contact(fitted: ViewFit) -> float:
    """The share of the flanks, from lowest rib to hip, that has no background between it and the arm."""
    mask, keypoints = fitted.view.mask, fitted.keypoints
    neck, pelvis = keypoints.between("shoulder"), keypoints.between("hip")
    spine_x, spine_y = (neck + np.linspace(0.55, 0.9, 8)[:, None] * (pelvis - neck)).T
    rows = np.rint(spine_y).clip(0, len(mask) - 1).astype(int)
    hidden = []
    for arm in np.stack([keypoints.pair(part) for part in ("shoulder", "elbow", "wrist")], axis=1):
        arm_x = np.interp(spine_y, np.maximum.accumulate(arm[:, 1]), arm[:, 0])
        starts, ends = np.sort(np.rint([spine_x, arm_x]).clip(0, mask.shape[1] - 1).astype(int), axis=0)
        is_joined = [mask[row, start : end + 1].all() for row, start, end in zip(rows, starts, ends, strict=True)]
        hidden.append((spine_y < arm[:, 1].max()) & is_joined)
    return float(np.mean(hidden))
