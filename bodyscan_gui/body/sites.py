"""Where each girth is taken. docs/measures.md shows them."""

from dataclasses import dataclass

from bodyscan_gui.body.parts import Part
from bodyscan_gui.body.skeleton import JOINT_NAMES


@dataclass(frozen=True)
class Region:
    """The skin that a tape may touch, so that a waist never catches an arm."""

    parts: tuple[Part, ...]
    right_only: bool = False
    moved_by: tuple[str, ...] = JOINT_NAMES
    """Joints that together must have a firm hold on the skin."""


TORSO = Region((Part.NECK, Part.TRUNK, Part.THIGH))
# On a very heavy body, the plane of a waist or neck can also cut the breasts.
BELLY = Region(TORSO.parts, moved_by=("pelvis", "waist", "left_hip", "right_hip"))
NECK = Region((Part.HEAD, Part.NECK, Part.TRUNK), moved_by=("neck", "head"))
RIGHT_ARM = Region((Part.ARM, Part.HAND), right_only=True)
RIGHT_LEG = Region((Part.TRUNK, Part.THIGH, Part.SHANK, Part.FOOT), right_only=True)


@dataclass(frozen=True)
class Site:
    """A tape placed some share of the way from one landmark to another."""

    region: Region
    start: str
    end: str
    shares: tuple[float, ...] = (0.0,)
    """Several, where the tape is moved to find the least or greatest girth."""
    least: bool = False
    level: bool = True
    """Horizontal; otherwise square to the line between the landmarks."""


SITES = {
    "neck_cm": Site(NECK, "neck_low", "neck_high", (0.3, 0.5, 0.7), least=True, level=False),
    "chest_cm": Site(TORSO, "chest", "navel"),
    "waist_narrowest_cm": Site(TORSO, "iliac_crest", "tenth_rib", (0.0, 0.5, 1.0, 1.3, 1.6), least=True),
    "waist_who_cm": Site(BELLY, "iliac_crest", "tenth_rib", (0.5,)),
    "waist_iliac_cm": Site(BELLY, "iliac_crest", "tenth_rib"),
    "waist_navel_cm": Site(BELLY, "navel", "chest"),
    "hip_cm": Site(TORSO, "buttock", "navel"),
    "upper_arm_cm": Site(RIGHT_ARM, "right_shoulder", "right_elbow", (0.55,), level=False),
    "forearm_cm": Site(RIGHT_ARM, "right_elbow", "right_wrist", (0.12, 0.2, 0.28), level=False),
    "wrist_cm": Site(RIGHT_ARM, "right_elbow", "right_wrist", (0.95,), level=False),
    "thigh_cm": Site(RIGHT_LEG, "crotch", "right_knee", (0.04,)),
    "mid_thigh_cm": Site(RIGHT_LEG, "right_hip", "right_knee", (0.56,)),
    "calf_cm": Site(RIGHT_LEG, "right_knee", "right_ankle", (0.3, 0.36, 0.42)),
    "ankle_cm": Site(RIGHT_LEG, "right_knee", "right_ankle", (0.8, 0.86, 0.92), least=True),
}
