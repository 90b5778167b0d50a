"""A visit with a tape and no pictures."""

from collections.abc import Sequence

import numpy as np

from bodyscan_gui.body.model import load_body_model, model_version
from bodyscan_gui.body.typical import TAPE_SD_SHARE
from bodyscan_gui.composition.estimate import Composition, CompositionInput, estimate_compositions
from bodyscan_gui.composition.predictor import predictor_version
from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.patient import Patient
from bodyscan_gui.core.provenance import Provenance
from bodyscan_gui.core.quantities import QUANTITIES, Estimate
from bodyscan_gui.core.results import Result
from bodyscan_gui.fitting.uncertainty import Measures, exact, mesh_measures
from bodyscan_gui.quality.slips import check_all_typed

_ILIAC = "waist_iliac_cm"
_NO_WEIGHT = message("weight_missing/tape")


def built_in_provenance() -> Provenance:
    return Provenance(model_version(), predictor_version())


def tape_only_result(patient: Patient) -> Result:
    return tape_only_results([TapeVisit(patient)])[0]


class TapeVisit:
    """All but the composition, which is worked out for many visits at once."""

    def __init__(self, patient: Patient) -> None:
        self.patient = patient
        self.case: CompositionInput | None = None
        if patient.weight_kg is not None:
            waist = _iliac_waist_from_other_site(patient, patient.weight_kg)
            inferred = (waist.names, waist.means, waist.covariance) if waist else ((), np.zeros(0), None)
            self.case = CompositionInput(patient, exact(patient.weight_kg), *inferred)

    def result(self, composition: Composition | None, slips: Sequence[Message]) -> Result:
        if composition is None or self.patient.bmi is None:
            return Result(self.patient, built_in_provenance(), (_NO_WEIGHT,))
        estimates, notes = composition
        values = _typed_values(self.patient) | {"bmi": exact(self.patient.bmi)} | estimates
        ordered = {name: values[name] for name in QUANTITIES if name in values}
        # A measure that composition has left out is not doubted a second time.
        named = [{"measure": each.arguments["measure"]} for each in notes if each.key == "unusual_{site}"]
        doubts = [each for each in slips if each.arguments not in named]
        return Result(self.patient, built_in_provenance(), (*doubts, *notes), ordered)


def tape_only_results(visits: Sequence[TapeVisit]) -> list[Result]:
    compositions = iter(estimate_compositions([visit.case for visit in visits if visit.case]))
    checked = zip(visits, check_all_typed([visit.patient for visit in visits], has_body=False), strict=True)
    return [visit.result(next(compositions) if visit.case else None, slips) for visit, slips in checked]


def _typed_values(patient: Patient) -> dict[str, Estimate]:
    typed = {"stature_cm": patient.height_cm, **patient.tape_cm}
    means = np.array(list(typed.values()))
    deviations = TAPE_SD_SHARE * means
    deviations[0] = 0
    measures = Measures(tuple(typed), means, np.diag(deviations**2))
    values = {name: measures.estimate(name) for name in typed}
    if "waist_who_cm" in typed:
        values["waist_height_ratio"] = measures.ratio("waist_who_cm", "stature_cm")
        if "hip_cm" in typed:
            values["waist_hip_ratio"] = measures.ratio("waist_who_cm", "hip_cm")
    return values


def _iliac_waist_from_other_site(patient: Patient, weight_kg: float) -> Measures | None:
    """The predictor knows only NHANES's site, so the body model carries another waist over to it."""
    waists = {name: value for name, value in patient.tape_cm.items() if name.startswith("waist")}
    if not waists or _ILIAC in waists:
        return None
    model = load_body_model(patient.sex)
    prior = model.prior.given(patient.height_cm, weight_kg, patient.age_y)
    expected = mesh_measures(model, prior.mean, np.linalg.inv(prior.precision), (_ILIAC, *waists))
    return expected.with_floors().given_tape(waists).subset([_ILIAC])
