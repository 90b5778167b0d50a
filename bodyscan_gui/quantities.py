"""One table of every output, and the estimate that carries its value."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class Estimate:
    """A value with its 90 % interval."""

    value: float
    low: float
    high: float


Z_90 = 1.6448536269514722
"""Half-width of a normal 90 % interval, in standard deviations."""


class Group(StrEnum):
    GIRTH = "girth"
    LENGTH = "length"
    SIZE = "size"
    INDEX = "index"
    COMPOSITION = "composition"


@dataclass(frozen=True)
class Quantity:
    name: str
    label: str
    unit: str
    decimals: int
    group: Group
    site: str = ""
    loinc: str = ""


def _girth(name: str, label: str, site: str, loinc: str = "") -> Quantity:
    return Quantity(name, label, "cm", 1, Group.GIRTH, site, loinc)


def _length(name: str, label: str, site: str, loinc: str = "") -> Quantity:
    return Quantity(name, label, "cm", 1, Group.LENGTH, site, loinc)


_BODY = (
    _girth("neck_cm", "Neck", "just below the larynx"),
    _girth("chest_cm", "Chest", "level, at the fullest point of the chest"),
    _girth("waist_narrowest_cm", "Waist, narrowest", "the least level girth between ribs and hips"),
    _girth("waist_who_cm", "Waist, WHO midpoint", "halfway between the lowest rib and the iliac crest"),
    _girth("waist_iliac_cm", "Waist, iliac crest", "just above the iliac crest, as in NHANES", "56086-2"),
    _girth("waist_navel_cm", "Waist, navel", "level, at the navel", "8280-0"),
    _girth("hip_cm", "Hip", "level, where the buttocks stand out most", "62409-8"),
    _girth("upper_arm_cm", "Upper arm", "relaxed, halfway from shoulder to elbow"),
    _girth("forearm_cm", "Forearm", "relaxed, at its fullest"),
    _girth("wrist_cm", "Wrist", "at the wrist bones"),
    _girth("thigh_cm", "Thigh", "at the fold of the buttock"),
    _girth("mid_thigh_cm", "Mid-thigh", "halfway from groin to kneecap"),
    _girth("calf_cm", "Calf", "at its fullest"),
    _girth("ankle_cm", "Ankle", "at its narrowest"),
    _length("stature_cm", "Stature", "floor to crown", "8302-2"),
    _length("arm_length_cm", "Arm length", "shoulder tip to wrist"),
    _length("inseam_cm", "Inseam", "floor to crotch"),
    _length("biacromial_cm", "Shoulder breadth", "between the shoulder tips"),
    Quantity("volume_l", "Body volume", "L", 1, Group.SIZE, "with the air in the lungs"),
    Quantity("head_volume_l", "Head and neck volume", "L", 1, Group.SIZE),
    Quantity("trunk_volume_l", "Trunk volume", "L", 1, Group.SIZE),
    Quantity("arms_volume_l", "Arm volume, both", "L", 1, Group.SIZE),
    Quantity("legs_volume_l", "Leg volume, both", "L", 1, Group.SIZE),
    Quantity("surface_m2", "Body surface", "m²", 2, Group.SIZE),
    Quantity("bmi", "BMI", "kg/m²", 1, Group.INDEX, "from the typed height and weight", "39156-5"),
    Quantity("bmi_from_shape", "BMI from shape", "kg/m²", 1, Group.INDEX, "from the outlines, without the scale"),
    Quantity("waist_hip_ratio", "Waist to hip", "", 2, Group.INDEX, "WHO midpoint waist over hip"),
    Quantity("waist_height_ratio", "Waist to height", "", 2, Group.INDEX, "WHO midpoint waist over height"),
)

QUANTITIES: dict[str, Quantity] = {quantity.name: quantity for quantity in _BODY}

TAPE_NAMES = tuple(
    name
    for name, quantity in QUANTITIES.items()
    if quantity.group in (Group.GIRTH, Group.LENGTH) and name != "stature_cm"
)
"""The measures that staff can take with a tape and type in."""
