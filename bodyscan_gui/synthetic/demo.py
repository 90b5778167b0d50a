"""A synthetic patient, rendered from the body model."""

from dataclasses import replace

import cv2
import numpy as np

from bodyscan_gui.body.model import BodyModel, load_body_model
from bodyscan_gui.body.parts import Part
from bodyscan_gui.body.render import lit, paint
from bodyscan_gui.body.skeleton import pose_from_degrees
from bodyscan_gui.body.typical import likely_shape
from bodyscan_gui.core.patient import Clothing, Patient, Sex
from bodyscan_gui.core.views import View, ViewKind
from bodyscan_gui.support.arrays import Floats, Pixels
from bodyscan_gui.synthetic.rendering import CameraSetup, Rendering, render_mask

DEMO_PATIENT = Patient(
    Sex.FEMALE, 166, 68, 41, name="Demo patient (synthetic)", patient_id="DEMO", clothing=Clothing.SKIN
)
DEMO_TAPE_CM = {"waist_iliac_cm": 86.0, "hip_cm": 103.0}
"""What the demo body is built to; the analysis is not told."""

_SKIN, _SPORTSWEAR, _WALL, _FLOOR = np.array([(214, 178, 152), (52, 74, 104), (226, 231, 233), (184, 190, 194)])
_POSES = {
    ViewKind.FRONT: (0, pose_from_degrees(arm_out=4, elbow_bend=8, leg_out=5, foot_out=6)),
    ViewKind.SIDE: (90, pose_from_degrees(arm_out=-12, elbow_bend=8, leg_out=3, foot_out=4)),
}


def demo_shape() -> Floats:
    return likely_shape(load_body_model(DEMO_PATIENT.sex), replace(DEMO_PATIENT, tape_cm=DEMO_TAPE_CM))


def demo_visit() -> tuple[Patient, tuple[View, ...]]:
    """Render a synthetic patient from the body model.

    Returns:
        The patient, and her front and side views.
    """
    model = load_body_model(DEMO_PATIENT.sex)
    points = model.points(demo_shape())
    views = []
    for kind, (turn_deg, pose) in _POSES.items():
        shot = CameraSetup(turn_deg, (900, 1200), focal_px=1300, distance_m=2.3, camera_height_m=1.0, tilt_deg=4)
        rendering = render_mask(model.anatomy, points, pose, shot)
        views.append(View(kind, rendering.mask, _photo(model, points, rendering), shot.focal_px))
    return DEMO_PATIENT, tuple(views)


def _photo(model: BodyModel, points: Floats, rendering: Rendering) -> Pixels:
    anatomy = model.anatomy
    count, (rows, columns) = anatomy.vertex_count, rendering.mask.shape
    chest, crotch = points[[anatomy.landmark("chest"), anatomy.landmark("crotch")], 1]
    covered = np.interp(points[:count, 1], [crotch - 0.14, crotch - 0.12, chest + 0.09, chest + 0.11], [0, 1, 1, 0])
    covered = (covered * anatomy.region(Part.TRUNK, Part.THIGH))[:, None]
    colours = lit(rendering.posed_m[:count], anatomy.faces, _SKIN * (1 - covered) + _SPORTSWEAR * covered)
    person, _ = paint(
        np.column_stack([rendering.points_px, -rendering.posed_m[:, 2]]), anatomy.faces, colours, rows, columns
    )
    floor = np.interp(np.arange(rows), [0.79 * rows, 0.8 * rows], [0, 1])[:, None, None]
    scene = (_WALL * (1 - floor) + _FLOOR * floor).astype(np.uint8).repeat(columns, axis=1)
    scene[rendering.mask] = person[rendering.mask].clip(0, 255)
    return np.asarray(cv2.GaussianBlur(scene, (3, 3), 0.6), np.uint8)
