"""The joints, and the ways in which each may turn."""

from dataclasses import dataclass

import numpy as np

_SPINE = {"pelvis": "", "waist": "pelvis", "thorax": "waist", "neck": "thorax", "head": "neck"}
_LIMBS = {
    "collar": "thorax",
    "shoulder": "collar",
    "elbow": "shoulder",
    "wrist": "elbow",
    "hip": "pelvis",
    "knee": "hip",
    "ankle": "knee",
}
PARENT_OF = _SPINE | {
    f"{side}_{joint}": parent if parent in _SPINE else f"{side}_{parent}"
    for side in ("left", "right")
    for joint, parent in _LIMBS.items()
}
JOINT_NAMES = tuple(PARENT_OF)
"""Parents come before their children."""
PARENTS = np.array([JOINT_NAMES.index(parent) if parent else -1 for parent in PARENT_OF.values()], np.int32)

REFERENCE_ARM_RAD = np.radians(25)
"""How far the straight arms stand out from the vertical in the reference pose."""

_X, _Y, _Z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
_SIN, _COS = float(np.sin(REFERENCE_ARM_RAD)), float(np.cos(REFERENCE_ARM_RAD))
_ALONG_ARM, _ARM_FORWARD = (_SIN, -_COS, 0.0), (-_COS, -_SIN, 0.0)


@dataclass(frozen=True)
class Hinge:
    """One way to turn. Angles are degrees from the reference pose; limits are for a person who stands."""

    name: str
    joint: str
    axis: tuple[float, float, float]
    low_deg: float
    high_deg: float


_CENTRAL = (
    # The pelvis carries the whole body, so its three hinges are the camera's view of it.
    Hinge("roll", "pelvis", _Z, -45, 45),
    Hinge("tilt", "pelvis", _X, -50, 50),
    Hinge("turn", "pelvis", _Y, -360, 360),
    Hinge("waist_bend", "waist", _X, -20, 30),
    Hinge("waist_lean", "waist", _Z, -20, 20),
    Hinge("thorax_bend", "thorax", _X, -20, 35),
    Hinge("thorax_lean", "thorax", _Z, -15, 15),
    Hinge("thorax_twist", "thorax", _Y, -35, 35),
    Hinge("neck_bend", "neck", _X, -30, 45),
    Hinge("neck_lean", "neck", _Z, -25, 25),
    Hinge("head_nod", "head", _X, -40, 35),
    Hinge("head_turn", "head", _Y, -70, 70),
)
_LEFT = (
    Hinge("shrug", "collar", _Z, -15, 30),
    Hinge("shoulder_back", "collar", _Y, -25, 25),
    Hinge("arm_forward", "shoulder", (-1.0, 0.0, 0.0), -50, 110),
    Hinge("arm_out", "shoulder", _Z, -32, 80),
    Hinge("arm_twist", "shoulder", _ALONG_ARM, -60, 120),
    Hinge("elbow_bend", "elbow", _ARM_FORWARD, -8, 140),
    Hinge("hand_twist", "wrist", _ALONG_ARM, -90, 90),
    Hinge("hand_out", "wrist", _Z, -60, 70),
    Hinge("hand_forward", "wrist", _ARM_FORWARD, -35, 35),
    Hinge("leg_forward", "hip", (-1.0, 0.0, 0.0), -25, 40),
    Hinge("leg_out", "hip", _Z, -8, 30),
    Hinge("leg_twist", "hip", _Y, -25, 45),
    Hinge("knee_bend", "knee", _X, -8, 45),
    Hinge("knee_out", "knee", _Z, -10, 10),
    Hinge("toes_down", "ankle", _X, -25, 50),
    Hinge("foot_out", "ankle", _Y, -25, 35),
)


def _sided(hinge: Hinge, side: str) -> Hinge:
    x, y, z = hinge.axis
    axis = (x, y, z) if side == "left" else (x, -y, -z)
    return Hinge(f"{side}_{hinge.name}", f"{side}_{hinge.joint}", axis, hinge.low_deg, hinge.high_deg)


HINGES = _CENTRAL + tuple(_sided(hinge, side) for side in ("left", "right") for hinge in _LEFT)
"""In the order of their joints; equal angles left and right make a symmetric pose."""
HINGE_NAMES = tuple(hinge.name for hinge in HINGES)
HINGE_JOINTS = np.array([JOINT_NAMES.index(hinge.joint) for hinge in HINGES], np.int32)
HINGE_AXES = np.array([hinge.axis for hinge in HINGES])
LIMITS_RAD = np.radians([[hinge.low_deg, hinge.high_deg] for hinge in HINGES])


def pose_from_degrees(**angles_deg: float) -> np.ndarray:
    """(hinges,) in radians. A limb hinge named without its side turns on both."""
    pose = np.zeros(len(HINGES))
    for name, angle in angles_deg.items():
        for full_name in [name] if name in HINGE_NAMES else [f"left_{name}", f"right_{name}"]:
            pose[HINGE_NAMES.index(full_name)] = np.radians(angle)
    return pose
