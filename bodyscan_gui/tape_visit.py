"""A visit with a tape and no pictures."""

import numpy as np

from bodyscan_gui.body.model import load_body_model, model_version
from bodyscan_gui.body.typical import TAPE_SD_SHARE
from bodyscan_gui.composition.estimate import estimate_composition
from bodyscan_gui.fitting.uncertainty import Measures, exact, mesh_measures
from bodyscan_gui.messages import Message, Status
from bodyscan_gui.patient import Patient
from bodyscan_gui.quantities import QUANTITIES
from bodyscan_gui.results import Result

_ILIAC = "waist_iliac_cm"


def tape_only_result(patient: Patient) -> Result:
    if patient.weight_kg is None or patient.bmi is None:
        cause = Message(Status.FAILED, "weight_missing", "Without pictures, the weight is needed: type it in.")
        return Result(patient, model_version(), (cause,))
    typed = {"stature_cm": patient.height_cm, **patient.tape_cm}
    means = np.array(list(typed.values()))
    measures = Measures(tuple(typed), means, np.diag(np.r_[0, TAPE_SD_SHARE * means[1:]] ** 2))
    values = {name: measures.estimate(name) for name in typed} | {"bmi": exact(patient.bmi)}
    if "waist_who_cm" in typed:
        values["waist_height_ratio"] = measures.ratio("waist_who_cm", "stature_cm")
        if "hip_cm" in typed:
            values["waist_hip_ratio"] = measures.ratio("waist_who_cm", "hip_cm")
    waist = _iliac_waist_from_other_site(patient, patient.weight_kg)
    inferred = (waist.names, waist.means, waist.covariance) if waist else ((), np.zeros(0), None)
    composition, notes = estimate_composition(patient, exact(patient.weight_kg), *inferred)
    values |= composition
    return Result(patient, model_version(), notes, {name: values[name] for name in QUANTITIES if name in values})


def _iliac_waist_from_other_site(patient: Patient, weight_kg: float) -> Measures | None:
    """The predictor knows only NHANES's site, so the body model carries another waist over to it."""
    waists = {name: value for name, value in patient.tape_cm.items() if name.startswith("waist")}
    if not waists or _ILIAC in waists:
        return None
    model = load_body_model(patient.sex)
    prior = model.prior.given(patient.height_cm, weight_kg, patient.age_y)
    expected = mesh_measures(model, prior.mean, np.linalg.inv(prior.precision), (_ILIAC, *waists))
    return expected.with_floors().given_tape(waists).subset([_ILIAC])
