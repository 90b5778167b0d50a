"""Analysing a stored visit again: for another patient, corrected details, or today's models."""

import datetime
from dataclasses import replace
from typing import TYPE_CHECKING

from bodyscan_gui.core.patient import Patient
from bodyscan_gui.core.quantities import PICTURE_BMI
from bodyscan_gui.core.results import Result
from bodyscan_gui.records.contents import Contents
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.support.progress import Progress, silent

if TYPE_CHECKING:
    from bodyscan_gui.pipeline.capture import Capture
    from bodyscan_gui.pipeline.method import Method


def capture_of(contents: Contents) -> "Capture | None":
    """None for a 3D scan of which only the result was stored."""
    from bodyscan_gui.pipeline.capture import Capture

    result = contents.result
    if result and result.provenance.is_scan and not contents.scanned:
        return None
    return Capture(
        result.views if result and result.fit else tuple(each.view for each in contents.views), contents.scanned
    )


def analyze_again(contents: Contents, patient: Patient, method: "Method", progress: Progress = silent) -> Result | None:
    from bodyscan_gui.pipeline.analysis import analyze_capture

    capture, before = capture_of(contents), contents.result
    if capture is None:
        return None
    result = analyze_capture(patient, capture, method, progress=progress)
    if before and result.values and (opinion := before.values.get(PICTURE_BMI.name)):
        # The network is too large to store, and its opinion rests on the front picture alone.
        provenance = replace(result.provenance, second_opinion=before.provenance.second_opinion)
        result = replace(result, values={**result.values, PICTURE_BMI.name: opinion}, provenance=provenance)
        result = result.with_messages(*(each for each in before.messages if each.code.startswith("second_opinion")))
    return result


def reassign(
    contents: Contents, who: Identity, day: datetime.date, method: "Method | None" = None, *, is_moved: bool = False
) -> Contents:
    """Give the contents the details of `who`. Another sex or age changes the numbers, so they are worked out anew."""
    form, result = contents.form, contents.result
    unnamed = replace(who, name="", patient_id="")
    sex, age_y = who.sex or form.identity.sex, who.age_on(day)
    typed = dict(form.typed)
    if who.birth_date:
        typed["age_y"] = who.birth_date.isoformat()
    elif is_moved or form.identity.birth_date or unnamed.clash_with(form.identity):
        typed["age_y"] = "" if age_y is None else f"{age_y:g}"
    elif result:
        age_y = result.patient.age_y
    if result and contents.method:
        patient = replace(result.patient, name=who.name, patient_id=who.patient_id, sex=sex or result.patient.sex)
        patient = replace(patient, dicom=None) if is_moved else patient
        if (patient.sex, age_y) == (result.patient.sex, result.patient.age_y):
            result = replace(result, patient=patient)
        else:
            method = method.or_else(contents.method) if method else contents.method
            result = analyze_again(contents, replace(patient, age_y=age_y), method)
    form = replace(form, identity=replace(who, sex=sex), typed=typed, hide_sensitive=None)
    return replace(contents, form=form, result=result)
