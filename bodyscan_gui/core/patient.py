"""What staff type about a patient, checked on the way in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from bodyscan_gui.core.measured import Measurement, checked_together
from bodyscan_gui.core.quantities import LIMITS, READINGS, TYPED_NAMES, describe
from bodyscan_gui.errors import InputError

HEIGHT_RANGE_CM = (120.0, 230.0)
WEIGHT_RANGE_KG = (25.0, 350.0)
AGE_RANGE_Y = (18.0, 110.0)
BMI_RANGE = (10.0, 100.0)
LONGEST_NAME = 300
DXA_TAPE_NAMES = ("waist_who_cm", "hip_cm")
"""The girths that give the depth which a DXA outline lacks."""


class Sex(StrEnum):
    """The sex whose body model and reference data apply."""

    FEMALE = "female"
    MALE = "male"


class Condition(StrEnum):
    """States in which shape no longer predicts composition, so that only measures are given."""

    PREGNANCY = "pregnancy"
    LIMB_LOSS = "limb_loss"
    OEDEMA = "oedema"
    CONTOURING_SURGERY = "contouring_surgery"
    CANNOT_STAND = "cannot_stand"

    @property
    def label(self) -> str:
        labels = {Condition.CONTOURING_SURGERY: "body-contouring surgery", Condition.CANNOT_STAND: "inability to stand"}
        return labels.get(self, self.replace("_", " "))


class Ancestry(StrEnum):
    """The patient's stated background, which chooses the limits of BMI and waist and changes no estimate."""

    EUROPEAN = "european"
    ASIAN = "asian"
    AFRICAN = "african"

    @property
    def label(self) -> str:
        return {"european": "European or other", "asian": "Asian", "african": "African or Middle Eastern"}[self]


class Clothing(StrEnum):
    """What the patient wore for the pictures."""

    SKIN = "skin"
    """Underwear or swimwear."""
    TIGHT = "tight"
    EVERYDAY = "everyday"

    @property
    def label(self) -> str:
        return {"skin": "Underwear", "tight": "Close-fitting", "everyday": "Everyday"}[self]


@dataclass(frozen=True, repr=False)
class DicomPatient:
    """A patient exactly as a DICOM file has them, so that a report goes back under the same name and ID."""

    name: str
    """With DICOM's separators: `Family^Given^Middle`, and other scripts after `=`."""
    patient_id: str
    issuer: str = ""
    birth_date: date | None = None

    def birth_date_at(self, age_y: float | None, day: date) -> date | None:
        """The birth date, unless it contradicts this age on this day."""
        born = self.birth_date
        return born if born and age_y and -0.1 < (day - born).days / 365.25 - age_y < 1.1 else None


@dataclass(frozen=True)
class Patient:
    """What staff type about a patient.

    Attributes:
        sex: `female` or `male`.
        height_cm: Standing height.
        weight_kg: Without it, weight is estimated from shape and the result needs review.
        age_y: Without it, there is no composition.
        name, patient_id: For the report and the records.
        tape_cm: Typed tape measures, by their names in `QUANTITIES`.
        conditions: With any of these, only measures are given.
        clothing: `skin`, `tight` or `everyday`. Unsaid, photos show what is covered, and masks are taken as skin.
        readings: Any of `triceps_skinfold_mm`, `subscapular_skinfold_mm`, `resistance_ohm` and `reactance_ohm`.
        measured: Values from DXA and other methods at this visit. They take the place of the estimates.
        ancestry: `european`, `asian` or `african`, for the limits of BMI and waist.
        dicom: Who a DXA file says that this is. It is filled in when the file is analysed.

    Raises:
        InputError: If a value is outside the range of adults, or a name or a choice is unknown.
    """

    sex: Sex
    height_cm: float
    weight_kg: float | None = None
    age_y: float | None = None
    name: str = field(default="", repr=False)
    patient_id: str = field(default="", repr=False)
    tape_cm: Mapping[str, float] = field(default_factory=dict)
    conditions: frozenset[Condition] = frozenset()
    clothing: Clothing | None = None
    readings: Mapping[str, float] = field(default_factory=dict)
    measured: tuple[Measurement, ...] = ()
    ancestry: Ancestry | None = None
    dicom: DicomPatient | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "sex", _member(Sex, self.sex, "Sex"))
        conditions = frozenset(_member(Condition, each, "A condition") for each in self.conditions)
        object.__setattr__(self, "conditions", conditions)
        if self.clothing is not None:
            object.__setattr__(self, "clothing", _member(Clothing, self.clothing, "Clothing"))
        if self.ancestry is not None:
            object.__setattr__(self, "ancestry", _member(Ancestry, self.ancestry, "Ancestry"))
        object.__setattr__(self, "measured", checked_together(self.measured, self.weight_kg))
        require_short("The name", self.name)
        require_short("The patient ID", self.patient_id)
        _require_within("Height", self.height_cm, HEIGHT_RANGE_CM, "cm")
        if self.age_y is not None:
            if 0 <= self.age_y < AGE_RANGE_Y[0]:
                raise InputError(f"BodyScan is for adults only, and age {self.age_y:g} is under 18.")
            _require_within("Age", self.age_y, AGE_RANGE_Y, "years")
        if self.weight_kg is not None:
            _require_within("Weight", self.weight_kg, WEIGHT_RANGE_KG, "kg")
        if self.bmi is not None and not BMI_RANGE[0] <= self.bmi <= BMI_RANGE[1]:
            raise InputError(f"This height and weight give a BMI of {self.bmi:.0f}: check both and their units.")
        for name, value in self.tape_cm.items():
            if name not in TYPED_NAMES:
                raise InputError(f"{name!r} is not a tape measure: use one of {', '.join(TYPED_NAMES)}.")
            _require_within(describe(name).label, value, LIMITS[name], "cm")
        for name, value in self.readings.items():
            if name not in READINGS:
                raise InputError(f"{name!r} is not a reading: use one of {', '.join(READINGS)}.")
            _require_within(READINGS[name].label, value, LIMITS[name], READINGS[name].unit)

    @property
    def bmi(self) -> float | None:
        return None if self.weight_kg is None else self.weight_kg / (self.height_cm / 100) ** 2


def require_short(label: str, text: str, longest: int = LONGEST_NAME) -> None:
    if len(text) > longest:
        raise InputError(f"{label} is longer than {longest} characters.")


def _member(kind: type[StrEnum], value: str, label: str) -> StrEnum:
    if value not in list(kind):
        *others, last = kind
        raise InputError(f"{label} must be {', '.join(others)} or {last}, not {value!r}.")
    return kind(value)


def _require_within(label: str, value: float, limits: tuple[float, float], unit: str) -> None:
    low, high = limits
    if not low <= value <= high:
        raise InputError(f"{label} must be between {low:g} and {high:g} {unit}, not {value:g}.")
