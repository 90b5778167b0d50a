"""A visit's values as FHIR R4 observations."""

import datetime
import uuid
from collections.abc import Iterable, Iterator
from typing import Any

from bodyscan_gui.core.measured import MeasuringMethod
from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.quantities import Estimate, describe
from bodyscan_gui.followup.loss import Weighing
from bodyscan_gui.followup.summary import WEIGHT, Summary
from bodyscan_gui.records.revisions import VisitRecord

Json = dict[str, Any]

LOINC, UCUM = "http://loinc.org", "http://unitsofmeasure.org"
OWN_CODES = "urn:uuid:6f0b9d0e-52c1-4b7a-9d55-0c5f3b1f7a42"
"""BodyScan's code system: the names of its quantities and methods."""
_CATEGORIES = "http://terminology.hl7.org/CodeSystem/observation-category"
_WEIGHT_LOINC = "29463-7"
_VITAL_SIGNS = (WEIGHT, "stature_cm", "bmi")
_UCUM_CODES = {"": "1", "°": "deg", "ohm": "Ohm"}
_ESTIMATED, _ANCHORED, _TYPED = "estimated", "anchored", "typed"
_METHODS = {
    _ESTIMATED: "Estimated by BodyScan, not measured",
    _TYPED: "Measured by staff and typed in, or calculated from what they typed",
}


def observations_of(visit: VisitRecord) -> dict[str, Json]:
    """By their keys, such as `estimated hip_cm`."""
    summary, revision = visit.summary, visit.standing
    assert summary is not None
    status = "preliminary" if revision.signed_at is None else "final" if revision.number == 1 else "amended"
    doubts = [{"text": each.text} for each in summary.messages if each.status is Status.REVIEW]
    device = {"display": _device(summary)}
    made, whose = {}, (visit.id, visit.patient_key, visit.date)
    for key, estimate in _values(summary, set(summary.patient.measured) <= set(visit.measurements)):
        method, name = key.split(" ", 1)
        text = _METHODS.get(method) or f"Worked out from a measurement: {MeasuringMethod(estimate.method).label}"
        is_estimate = estimate.low != estimate.high
        made[key] = _observation(*whose, key, estimate.value, text) | present(
            status=status,
            issued=revision.signed_at,
            performer=revision.signed_by and [{"display": revision.signed_by}],
            device=is_estimate and device,
            note=is_estimate and [{"text": "An estimate, with its 90 % interval as components."}, *doubts],
            component=is_estimate and [_bound(name, end, getattr(estimate, end)) for end in ("low", "high")],
        )
    for each in visit.measurements:
        key = f"{each.method} {each.name}"
        made[key] = _observation(*whose, key, each.value, f"Measured: {each.method.label}")
    return made


def weigh_in_observations(patient_key: str, weighings: Iterable[Weighing]) -> dict[str, dict[str, Json]]:
    """Each weigh-in as a visit of one observation, under an ID that its patient and day give."""
    key = f"{_TYPED} {WEIGHT}"
    by_id = {uuid.uuid5(uuid.UUID(patient_key), str(each.date)).hex: each for each in weighings}
    return {
        own_id: {key: _observation(own_id, patient_key, each.date, key, each.weight_kg, _METHODS[_TYPED])}
        for own_id, each in by_id.items()
    }


def signed_keys(visit: VisitRecord) -> set[str]:
    """Of the observations that the visit's earlier signed revisions made."""
    earlier = [each.summary for each in visit.revisions if each.number < visit.standing.number and each.summary]
    measured = {f"{each.method} {each.name}" for summary in earlier for each in summary.patient.measured}
    return measured | {key for summary in earlier for key, _ in _values(summary)}


def withdrawn(visit_id: str, patient_key: str, key: str) -> Json:
    """What takes the place of an observation that no longer holds. It has no value."""
    method, name = key.split(" ", 1)
    quantity = describe(name)
    loinc = _WEIGHT_LOINC if name == WEIGHT else quantity.loinc
    codes = [{"system": LOINC, "code": loinc}] if loinc else []
    codes.append({"system": OWN_CODES, "code": "_".join(name.split())})
    return {
        **identified("Observation", uuid.uuid5(uuid.UUID(visit_id), key)),
        "status": "entered-in-error",
        "category": [{"coding": [{"system": _CATEGORIES, "code": "vital-signs" if name in _VITAL_SIGNS else "exam"}]}],
        "code": {"coding": codes, "text": f"{quantity.label} (estimated)" if method == _ESTIMATED else quantity.label},
        "subject": {"reference": uuid.UUID(patient_key).urn},
    }


def identified(kind: str, own_id: uuid.UUID) -> Json:
    """The same at every export, so that a second import replaces the first."""
    return {
        "resourceType": kind,
        "id": str(own_id),
        "identifier": [{"system": "urn:ietf:rfc:3986", "value": own_id.urn}],
    }


def present(**elements: object) -> Json:
    """FHIR forbids empty elements."""
    return {name: value for name, value in elements.items() if value}


def _values(summary: Summary, anchors_hold: bool = True) -> Iterator[tuple[str, Estimate]]:
    """If a measurement was corrected after signing, nothing that was worked out from it holds."""
    patient = summary.patient
    typed = {"stature_cm": patient.height_cm, **patient.tape_cm, **patient.readings}
    replaced = {each.name for each in patient.measured}
    if not anchors_hold:
        replaced = {name for name, each in summary.values.items() if each.method}
    for name in dict.fromkeys((WEIGHT, *summary.values, *typed)):
        if name in typed:
            yield f"{_TYPED} {name}", Estimate(*[typed[name]] * 3)
        elif estimate := summary.estimated.get(name) if name in replaced else summary.estimate(name):
            method = _ANCHORED if estimate.method else _TYPED if estimate.low == estimate.high else _ESTIMATED
            yield f"{method} {name}", estimate


def _observation(visit_id: str, patient_key: str, day: datetime.date, key: str, value: float, method_text: str) -> Json:
    method, name = key.split(" ", 1)
    return withdrawn(visit_id, patient_key, key) | {
        "status": "final",
        "effectiveDateTime": day,
        "valueQuantity": _quantity(name, value),
        "method": {"coding": [{"system": OWN_CODES, "code": method}], "text": method_text},
    }


def _bound(name: str, end: str, value: float) -> Json:
    code = {"coding": [{"system": OWN_CODES, "code": f"interval_90_{end}"}], "text": f"90 % interval, {end} end"}
    return {"code": code, "valueQuantity": _quantity(name, value)}


def _quantity(name: str, value: float) -> Json:
    quantity = describe(name)
    code = _UCUM_CODES.get(quantity.unit, quantity.unit.replace("²", "2"))
    return {"value": round(value, quantity.decimals), "unit": code, "system": UCUM, "code": code}


def _device(summary: Summary) -> str:
    made = summary.provenance
    calibration = f", calibration {made.calibration.name}" if made.calibration else ""
    return f"BodyScan, model {made.model_version}, predictor {made.predictor_label}{calibration}"
