"""A 3D scan of a patient, as a visit like any other."""

import os
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bodyscan_gui.analysis import estimates_from
from bodyscan_gui.blas import one_blas_thread
from bodyscan_gui.body.model import load_body_model, model_version
from bodyscan_gui.body.parts import Part
from bodyscan_gui.errors import InputError
from bodyscan_gui.fitting.uncertainty import mesh_measures
from bodyscan_gui.messages import Message, Status
from bodyscan_gui.patient import Patient
from bodyscan_gui.progress import Progress, silent
from bodyscan_gui.research.scans.registration import Registration, register
from bodyscan_gui.research.scans.scan import Scan, read_scan
from bodyscan_gui.research.scans.template import Template, open_template
from bodyscan_gui.results import Result

_HEIGHT_TOLERANCE_CM = 4.0
_FACE_RADIUS_MM = 90.0
_MOST_DISTANCE_MM = 3.0
_MEASURED_PARTS = {Part.TRUNK: "trunk", Part.ARM: "arms", Part.THIGH: "thighs", Part.SHANK: "lower legs"}
_LEAST_PART_COVERAGE = 0.75
_LEAST_DOUBT_SD = 0.05
"""An assumption of ours: the shape is in doubt by the share of the skin that the scan missed, and at least this."""


def analyze_scan(patient: Patient, scan: Scan | str | os.PathLike[str], *, progress: Progress = silent) -> Result:
    """Measure the registered surface itself, stood in the reference pose, and estimate composition from its girths.

    A file that is no mesh raises `InputError`; a mesh that is no whole body to scale gives a failed result.
    """
    scan, version = scan if isinstance(scan, Scan) else read_scan(scan), f"scan-{model_version()}"
    # The body is printed and stored, so it keeps the mannequin's face.
    template, model = open_template(patient.sex).leaving_out({"nose": _FACE_RADIUS_MM}), load_body_model(patient.sex)
    try:
        found = register(scan, template, progress=progress)
    except InputError as error:
        return Result(patient, version, (Message(Status.FAILED, "unusable_scan", str(error)),))
    assert found.stand is not None
    points, unmoved = found.stand.to_reference_pose(found.vertices_m), np.zeros(model.component_count)
    fat_pct = model.fat_pct_map @ np.r_[1, found.stand.shape]
    own = replace(model, template=points, fat_pct_map=np.r_[fat_pct, model.fat_pct_map[1:]])
    doubt = max(_LEAST_DOUBT_SD, 1 - found.coverage) ** 2 * np.eye(model.component_count)
    with one_blas_thread():
        measures = mesh_measures(own, unmoved, doubt, (*model.measurer.names, "weight_kg")).with_floors()
        bmi_from_shape = measures.estimate("weight_kg", times=(100 / patient.height_cm) ** 2)
        values, messages = estimates_from(patient, measures, bmi_from_shape)
    doubts = _check(patient, values["stature_cm"].value, found, template)
    return Result(patient, version, (*doubts, *messages), values, model.measurer.body(points))


def _check(patient: Patient, stature_cm: float, found: Registration, template: Template) -> Iterator[Message]:
    if abs(stature_cm - patient.height_cm) > _HEIGHT_TOLERANCE_CM:
        text = f"The scan is {stature_cm:.0f} cm tall: check the typed height, the scanner's scale, shoes and hair."
        yield Message(Status.REVIEW, "scan_height", text)
    if found.distance_mm > _MOST_DISTANCE_MM:
        text = "The body does not follow the scan closely: remove any platform or handles, and check the clothes."
        yield Message(Status.REVIEW, "scan_fit", text)
    anatomy, areas = load_body_model(patient.sex).anatomy, template.surface.areas
    for part, name in _MEASURED_PARTS.items():
        sides = (anatomy.region(part) & side for side in (anatomy.on_right, ~anatomy.on_right))
        if min(np.average(found.is_covered, weights=areas * side) for side in sides) < _LEAST_PART_COVERAGE:
            text = f"The scan misses much of the {name}, so measures there are partly guessed: scan again."
            yield Message(Status.REVIEW, f"scan_gap_{part.name.lower()}", text)
