"""Registering one patient's 3D scan, and the signs that a registration is not to be trusted."""

from collections.abc import Iterator

import numpy as np

from bodyscan_gui.body.parts import Part
from bodyscan_gui.core.bodies import ScannedBody
from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.registration.registration import Registration, register
from bodyscan_gui.registration.scan import Scan
from bodyscan_gui.registration.template import Template, open_template
from bodyscan_gui.support.progress import Progress

_FACE_RADIUS_MM = 90.0
_MOST_DISTANCE_MM = 3.0
_LEAST_COVERAGES = {
    Part.TRUNK: ("trunk", 0.75),
    Part.ARM: ("arms", 0.75),
    Part.THIGH: ("thighs", 0.75),
    Part.SHANK: ("lower legs", 0.75),
    # Scanners miss dark hair, and little of a head is enough to give the stature.
    Part.HEAD: ("head", 0.25),
}


def register_patient(scan: Scan, sex: Sex, progress: Progress) -> ScannedBody:
    # The body is printed and stored, so it keeps the mannequin's face.
    template = open_template(sex).leaving_out({"nose": _FACE_RADIUS_MM})
    found = register(scan, template, progress=progress)
    assert found.posed is not None
    vertices = found.posed.to_reference_pose(found.vertices_m)[: len(template.vertices)]
    fat_pct = float(found.posed.model.fat_pct_map @ np.r_[1, found.posed.shape])
    return ScannedBody(sex, vertices, fat_pct, found.coverage, tuple(doubts_about(found, template)))


def doubts_about(found: Registration, template: Template) -> Iterator[Message]:
    if found.distance_mm > _MOST_DISTANCE_MM:
        yield message("scan_fit")
    if not template.model:
        return
    anatomy, areas = template.model.anatomy, template.surface.areas * template.is_fitted
    for part, (name, least) in _LEAST_COVERAGES.items():
        sides = (areas * (anatomy.region(part) & side) for side in (anatomy.on_right, ~anatomy.on_right))
        if any(np.vdot(found.is_covered, side) < least * side.sum() for side in sides):
            yield message("scan_gap_{part}", part=part.name.lower(), region=name)
