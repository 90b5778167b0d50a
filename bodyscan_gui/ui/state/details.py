"""What staff have typed about the patient, and what it means."""

import datetime
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from bodyscan_gui.core.measured import Measurement
from bodyscan_gui.core.patient import AGE_RANGE_Y, Ancestry, Clothing, Condition, DicomPatient, Patient, Sex
from bodyscan_gui.core.quantities import READINGS, TYPED_NAMES
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.units import parse_age_y, parse_height_cm, parse_length_cm, parse_reading, parse_weight_kg
from bodyscan_gui.report.units import Units, unit_of

_PARSERS: dict[str, Callable[[str], float]] = {
    "height_cm": parse_height_cm,
    "age_y": parse_age_y,
    "weight_kg": parse_weight_kg,
    **dict.fromkeys(TYPED_NAMES, parse_length_cm),
    **{name: partial(parse_reading, name) for name in READINGS},
}
_ANY_PATIENT = Patient(Sex.FEMALE, 170)


@dataclass(frozen=True)
class Details:
    name: str = field(default="", repr=False)
    patient_id: str = field(default="", repr=False)
    sex: Sex | None = None
    typed: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The text of `age_y`, `height_cm`, `weight_kg` and any tape measure."""
    conditions: frozenset[Condition] = frozenset()
    day: datetime.date | None = None
    """Of a visit that was taken up again, or that a DXA image has dated. A date of birth gives the age on that day."""
    clothing: Clothing | None = None
    measured: tuple[Measurement, ...] = ()
    ancestry: Ancestry | None = None
    dicom: DicomPatient | None = field(default=None, repr=False)

    @classmethod
    def of(cls, patient: Patient) -> "Details":
        values = {"age_y": patient.age_y, "height_cm": patient.height_cm, "weight_kg": patient.weight_kg}
        typed = {
            name: with_unit(name, f"{value:g}", Units.METRIC)
            for name, value in (values | dict(patient.tape_cm) | dict(patient.readings)).items()
            if value is not None
        }
        return cls(
            patient.name,
            patient.patient_id,
            patient.sex,
            typed,
            patient.conditions,
            None,
            patient.clothing,
            patient.measured,
            patient.ancestry,
        )

    def with_text(self, name: str, text: str) -> "Details":
        return replace(self, typed={**self.typed, name: text})

    def unfilled(self, before: "Details", after: "Details") -> "Details":
        """Take back what was filled in between `before` and `after`, but not what staff have changed since."""
        whole = ("name", "patient_id", "sex", "day", "measured", "ancestry", "dicom")
        back = {name: getattr(before, name) for name in whole if getattr(self, name) == getattr(after, name)}
        typed = {
            name: before.typed.get(name, "") if text == after.typed.get(name) else text
            for name, text in self.typed.items()
        }
        return replace(self, typed=typed, conditions=self.conditions - (after.conditions - before.conditions), **back)


@dataclass(frozen=True)
class ParsedDetails:
    patient: Patient | None
    """None while something is missing or wrong."""
    values: Mapping[str, float]
    problems: Mapping[str, str]
    """A sentence for each typed value that cannot be used."""
    missing: tuple[str, ...]
    is_child: bool = False


def with_unit(name: str, text: str, units: Units) -> str:
    """A bare number is in the clinic's units. Naming them keeps its meaning if that setting changes."""
    text = text.strip()
    is_bare = name != "age_y" and re.fullmatch(r"[\d.,/ ¼½¾]+", text)
    return f"{text} {unit_of(name, units)}" if is_bare else text


def read_details(details: Details) -> ParsedDetails:
    """Offer the values to `Patient` one at a time, so that each refusal belongs to one field."""
    patient = _ANY_PATIENT
    values: dict[str, float] = {}
    problems: dict[str, str] = {}
    is_child = False
    for name, parse in _PARSERS.items():
        if not (text := details.typed.get(name, "")):
            continue
        try:
            value = parse_age_y(text, details.day, is_kept=True) if name == "age_y" else parse(text)
            is_child |= name == "age_y" and value < AGE_RANGE_Y[0]
            if name in TYPED_NAMES:
                patient = replace(patient, tape_cm={**patient.tape_cm, name: value})
            elif name in READINGS:
                patient = replace(patient, readings={**patient.readings, name: value})
            elif name != "weight_kg" or "height_cm" in values:
                patient = replace(patient, **{name: value})  # type: ignore[arg-type]
            values[name] = value
        except InputError as error:
            problems[name] = str(error)
    try:
        patient = replace(patient, measured=details.measured, ancestry=details.ancestry)
    except InputError as error:
        problems["weight_kg"] = str(error)
    given = {"sex": details.sex, "height": details.typed.get("height_cm")}
    missing = tuple(label for label, value in given.items() if not value)
    if details.sex is None or missing or problems:
        return ParsedDetails(None, values, problems, missing, is_child)
    patient = replace(
        patient, sex=details.sex, name=details.name, patient_id=details.patient_id, conditions=details.conditions
    )
    return ParsedDetails(replace(patient, clothing=details.clothing, dicom=details.dicom), values, {}, ())
