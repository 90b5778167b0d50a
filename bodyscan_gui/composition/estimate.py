"""One patient's composition, or the reason why none is given."""

from collections.abc import Sequence

import numpy as np

from bodyscan_gui.arrays import Floats
from bodyscan_gui.composition.people import OLDEST_REGIONAL_Y, TAPE_INPUTS, People
from bodyscan_gui.composition.predictor import intervals, load_model, predictor_version
from bodyscan_gui.messages import Message, Status
from bodyscan_gui.patient import Patient, Sex
from bodyscan_gui.quantities import COMPOSITION_NAMES, Z_90, Estimate, describe

__all__ = ["estimate_composition", "predictor_version"]

# Past each limit NHANES has about one scan in a thousand, or fewer.
BMI_LIMITS = (15.0, 60.0)
HEIGHT_LIMITS_CM = {Sex.FEMALE: (135.0, 190.0), Sex.MALE: (145.0, 205.0)}

UNDER_60_ONLY = ("vat_kg", "vat_area_cm2", "sat_kg")


def estimate_composition(
    patient: Patient, weight: Estimate, tape_names: Sequence[str], tape_cm: Floats, tape_covariance: Floats | None
) -> tuple[dict[str, Estimate], tuple[Message, ...]]:
    """Every name in `COMPOSITION_NAMES` that the data support, and what must be said about them.

    `tape_covariance` is None for real tape. A typed measure that `tape_names` lacks is read from the patient.
    """
    if refusal := _refusal(patient, weight.value):
        return {}, (refusal,)
    tape = {**patient.tape_cm, **dict(zip(tape_names, tape_cm, strict=True))}
    inputs_cm = np.array([tape.get(name, np.nan) for name in TAPE_INPUTS])
    height_cm, weight_kg, age_y = np.array([[patient.height_cm], [weight.value], [patient.age_y]], dtype=float)
    person = People(height_cm, weight_kg, age_y, inputs_cm[None])

    log_covariance = None
    if tape_covariance is not None:
        to_logs = np.array([[(name == wanted) / tape[name] for name in tape_names] for wanted in TAPE_INPUTS])
        log_covariance = to_logs @ tape_covariance @ to_logs.T
    predictor, errors = load_model(patient.sex)
    prediction = predictor.predict(person, log_covariance, (weight.high - weight.low) / (2 * Z_90 * weight.value))
    lows, highs = intervals(errors, person, prediction)[:, 0].tolist()
    values = dict(zip(COMPOSITION_NAMES, map(Estimate, prediction.values[0].tolist(), lows, highs), strict=True))

    unused = np.isnan(predictor.usable_scores(person)[0])
    messages = [_unusual(name) for name, out in zip(TAPE_INPUTS, unused, strict=True) if out and name in tape]
    if "waist_iliac_cm" not in tape:
        text = "Composition was estimated without a waist: measure it at the iliac crest for narrower intervals."
        messages.append(Message(Status.OK, "composition_without_waist", text))
    if age_y[0] >= OLDEST_REGIONAL_Y + 1:
        values = {name: value for name, value in values.items() if name not in UNDER_60_ONLY}
        text = "Visceral and subcutaneous fat are not given from age 60, where the reference scans stop."
        messages.append(Message(Status.OK, "visceral_fat_withheld", text))
    return values, tuple(messages)


def _refusal(patient: Patient, weight_kg: float) -> Message | None:
    if patient.conditions:
        stated = " and ".join(sorted(condition.label for condition in patient.conditions))
        text = f"Only measures are given, because shape does not predict composition with {stated}."
        return Message(Status.OK, "measures_only", text)
    if patient.age_y is None:
        return Message(Status.OK, "age_missing", "Composition is not given without an age: enter one to get it.")
    shortest, tallest = HEIGHT_LIMITS_CM[patient.sex]
    bmi = weight_kg / (patient.height_cm / 100) ** 2
    if not (BMI_LIMITS[0] <= bmi <= BMI_LIMITS[1] and shortest <= patient.height_cm <= tallest):
        text = "Composition is not given, because the reference scans hold too few people of this height and weight."
        return Message(Status.OK, "size_beyond_data", text)
    return None


def _unusual(name: str) -> Message:
    label = describe(name).label
    text = f"“{label}” is very unusual for this height and weight, so composition leaves it out: check all three."
    return Message(Status.REVIEW, f"unusual_{name.removesuffix('_cm')}", text)
