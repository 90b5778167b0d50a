"""A patient's composition, or the reason why none is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from bodyscan_gui.composition.people import ALL_INPUTS, OLDEST_REGIONAL_Y, TAPE_INPUTS, UNDER_60_ONLY, People
from bodyscan_gui.composition.predictor import intervals, load_model
from bodyscan_gui.composition.readings import OLDEST_IMPEDANCE_Y, load_reading_predictor
from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.patient import Patient, Sex
from bodyscan_gui.core.quantities import COMPOSITION_NAMES, READINGS, Z_90, Estimate
from bodyscan_gui.support.arrays import Floats

# Past each limit NHANES has about one scan in a thousand, or fewer.
BMI_LIMITS = (15.0, 60.0)
HEIGHT_LIMITS_CM = {Sex.FEMALE: (135.0, 190.0), Sex.MALE: (145.0, 205.0)}


Composition = tuple[dict[str, Estimate], tuple[Message, ...]]
"""Every name in `COMPOSITION_NAMES` that the data support, and what must be said about them."""


@dataclass(frozen=True, eq=False)
class CompositionInput:
    """A typed measure that `tape_names` lacks is read from the patient."""

    patient: Patient
    weight: Estimate
    tape_names: Sequence[str]
    tape_cm: Floats
    tape_covariance: Floats | None
    """None for real tape."""

    @cached_property
    def tape(self) -> dict[str, float]:
        return {**self.patient.tape_cm, **dict(zip(self.tape_names, self.tape_cm, strict=True))}

    @property
    def is_past_impedance_data(self) -> bool:
        return (self.patient.age_y or 0) >= OLDEST_IMPEDANCE_Y + 1

    @property
    def readings(self) -> dict[str, float]:
        """Resistance follows the body's water at any age. Reactance falls with age, by more than the data show."""
        unused = "reactance_ohm" if self.is_past_impedance_data else None
        return {name: value for name, value in self.patient.readings.items() if name != unused}

    def log_covariance(self) -> Floats:
        """Of `TAPE_INPUTS`."""
        if self.tape_covariance is None:
            return np.zeros((len(TAPE_INPUTS), len(TAPE_INPUTS)))
        to_logs = np.array([[(name == each) / self.tape[name] for name in self.tape_names] for each in TAPE_INPUTS])
        return to_logs @ self.tape_covariance @ to_logs.T


def estimate_composition(
    patient: Patient, weight: Estimate, tape_names: Sequence[str], tape_cm: Floats, tape_covariance: Floats | None
) -> Composition:
    return estimate_compositions([CompositionInput(patient, weight, tape_names, tape_cm, tape_covariance)])[0]


def estimate_compositions(cases: Sequence[CompositionInput]) -> list[Composition]:
    """Quicker than one by one, since the network takes all of a sex at once."""
    answers: dict[CompositionInput, Composition] = {
        case: ({}, (refusal,)) for case in cases if (refusal := _refusal(case.patient, case.weight.value))
    }
    for sex in Sex:
        if group := [case for case in cases if case.patient.sex is sex and case not in answers]:
            answers.update(zip(group, _predicted(sex, group), strict=True))
    return [answers[case] for case in cases]


def _predicted(sex: Sex, cases: Sequence[CompositionInput]) -> list[Composition]:
    basics = np.array([(case.patient.height_cm, case.weight.value, case.patient.age_y) for case in cases], dtype=float)
    tape_cm = np.array([[case.tape.get(name, np.nan) for name in TAPE_INPUTS] for case in cases])
    people = People(basics[:, 0], basics[:, 1], basics[:, 2], tape_cm)
    is_real_tape = all(case.tape_covariance is None for case in cases)
    log_covariance = None if is_real_tape else np.array([case.log_covariance() for case in cases])
    log_weight_sd = np.array([case.weight.high - case.weight.low for case in cases]) / (2 * Z_90 * people.weight_kg)
    predictor, errors = load_model(sex)
    prediction = predictor.predict(people, log_covariance, log_weight_sd)
    if any(case.patient.readings for case in cases):
        readings = [[case.readings.get(name, np.nan) for name in READINGS] for case in cases]
        people, predictor = replace(people, tape_cm=np.hstack([tape_cm, readings])), load_reading_predictor(sex)
        prediction = predictor.sharpen(prediction, people, log_covariance, log_weight_sd)
    lows, highs = intervals(errors, people, prediction).tolist()
    unused = np.isnan(predictor.usable_scores(people)) & ~np.isnan(people.tape_cm)
    return [
        _annotated(case, dict(zip(COMPOSITION_NAMES, map(Estimate, *ends), strict=True)), left_out)
        for case, left_out, *ends in zip(cases, unused.tolist(), prediction.values.tolist(), lows, highs, strict=True)
    ]


def _annotated(case: CompositionInput, values: dict[str, Estimate], left_out: Sequence[bool]) -> Composition:
    unusual = list(compress(ALL_INPUTS, left_out))
    messages = list(map(_unusual, unusual))
    if any(name.endswith("_ohm") and name not in unusual for name in case.readings):
        messages.append(message("impedance_used"))
    if case.is_past_impedance_data and any(name.endswith("_ohm") for name in case.patient.readings):
        messages.append(message("impedance_past_data"))
    if "waist_iliac_cm" not in case.tape:
        messages.append(message("composition_without_waist"))
    if (case.patient.age_y or 0) >= OLDEST_REGIONAL_Y + 1:
        values = {name: value for name, value in values.items() if name not in UNDER_60_ONLY}
        messages.append(message("visceral_fat_withheld"))
    return values, tuple(messages)


def _refusal(patient: Patient, weight_kg: float) -> Message | None:
    if patient.conditions:
        stated = " and ".join(sorted(condition.label for condition in patient.conditions))
        return message("measures_only", conditions=stated)
    if patient.age_y is None:
        return message("age_missing")
    shortest, tallest = HEIGHT_LIMITS_CM[patient.sex]
    bmi = weight_kg / (patient.height_cm / 100) ** 2
    if not (BMI_LIMITS[0] <= bmi <= BMI_LIMITS[1] and shortest <= patient.height_cm <= tallest):
        return message("size_beyond_data")
    return None


def _unusual(name: str) -> Message:
    key = "unusual_{site}/reading" if name in READINGS else "unusual_{site}"
    return message(key, site=name.rpartition("_")[0], measure=name)
