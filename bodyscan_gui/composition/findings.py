"""What several values say together, for the clinician. docs/composition.md gives each rule's source."""

from collections.abc import Mapping
from dataclasses import replace

from bodyscan_gui.composition.cutoffs import classify
from bodyscan_gui.core.patient import Patient, Sex
from bodyscan_gui.core.quantities import Estimate, ValueSource

_LEAST_ALM_FOR_BMI = {Sex.MALE: 0.789, Sex.FEMALE: 0.512}


def findings(patient: Patient, values: Mapping[str, Estimate]) -> dict[str, str]:
    """A sentence each on `adiposity`, `muscle` and `energy`, where the visit has what it takes."""
    if patient.conditions or patient.bmi is None or not values:
        return {}
    found = {"adiposity": _adiposity(patient, values), "muscle": _muscle(patient, values), "energy": _energy(patient)}
    return {topic: text for topic, text in found.items() if text}


def _adiposity(patient: Patient, values: Mapping[str, Estimate]) -> str:
    ends = ({name: replace(each, value=getattr(each, end)) for name, each in values.items()} for end in ("low", "high"))
    least, most = (_excess_shown_by(patient, each) for each in ends)
    if grounds := _excess_shown_by(patient, values):
        verdict = f"{'confirmed' if least else 'probably confirmed'}, by {grounds}"
    elif "waist_who_cm" in values:
        verdict = "probably not confirmed" if most else "not confirmed"
    else:
        return ""
    return f"Excess adiposity is {verdict} (Lancet Commission 2025). Illness is not assessed."


def _excess_shown_by(patient: Patient, values: Mapping[str, Estimate]) -> str:
    classes = classify(patient, values)
    words, waist = {name: each.scale.labels[each.band] for name, each in classes.items()}, classes.get("waist_who_cm")
    signs = {
        "waist": waist is not None and waist.band == len(waist.edges),
        "waist to hip": words.get("waist_hip_ratio") == "raised",
        "waist to height": "waist_height_ratio" in values and round(values["waist_height_ratio"].value, 2) >= 0.5,
    }
    raised = [name for name, holds in signs.items() if holds]
    if (patient.bmi or 0) > 40:
        return "a BMI over 40"
    if words.get("fmi") == "high" and values["fmi"].source is ValueSource.MEASURED:
        return "measured fat"
    grounds = ["BMI", *raised] if words.get("bmi") == "high" else raised
    return f"{', '.join(grounds[:-1])} and {grounds[-1]}" if len(grounds) > 1 else ""


def _muscle(patient: Patient, values: Mapping[str, Estimate]) -> str:
    if not ((alm := values.get("alm_kg")) and patient.bmi and patient.weight_kg):
        return ""
    limit = _LEAST_ALM_FOR_BMI[patient.sex]
    is_low, *ends = (each / patient.bmi < limit for each in (alm.value, alm.low, alm.high))
    verdict = ("" if ends[0] == ends[1] else "probably ") + ("low" if is_low else "in range")
    grip = classify(patient, values).get("grip_kg")
    return (
        f"Limb lean is {100 * alm.value / patient.weight_kg:.0f} % of weight. Over BMI it is "
        f"{alm.value / patient.bmi:.2f}, {verdict} (FNIH limit {limit}). "
        f"Grip {f'is {grip.label}' if grip else 'was not measured'}."
    )


def _energy(patient: Patient) -> str:
    if patient.age_y is None or patient.weight_kg is None:
        return ""
    kcal = 9.99 * patient.weight_kg + 6.25 * patient.height_cm - 4.92 * patient.age_y
    kcal += 5 if patient.sex is Sex.MALE else -161
    return f"Resting energy is about {round(kcal, -1):,.0f} kcal a day (Mifflin-St Jeor)."
