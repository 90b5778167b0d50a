"""The pictures' share of a fit's posterior. See docs/methods.md#change-between-visits."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from bodyscan_gui.body.model import BodyModel
from bodyscan_gui.body.render import vertex_normals
from bodyscan_gui.body.sites import SITES
from bodyscan_gui.body.skeleton import HINGE_NAMES
from bodyscan_gui.body.typical import evidence_of, misfit
from bodyscan_gui.core.evidence import PictureEvidence
from bodyscan_gui.core.patient import Patient
from bodyscan_gui.fitting.camera import POSE
from bodyscan_gui.fitting.fit import Fit
from bodyscan_gui.fitting.garments import Garment
from bodyscan_gui.fitting.uncertainty import Measures
from bodyscan_gui.followup.set_up import STANCE_HINGES
from bodyscan_gui.simulation.reshaping import frame_cm
from bodyscan_gui.support.arrays import Floats

# How one person's skin moves between visits: with their weight, and in smooth patches besides.
_LOG_WEIGHT_SD = 0.15
_PATCH_SD_M, _PATCH_REACH_M = 0.005, 0.1
_SOFTNESS = (0.1, 0.4, 1.0, 0.5, 0.05, 0.8, 0.4, 0.05)
"""By `Part`: head, neck, trunk, arm, hand, thigh, shank, foot."""
_PATCH_EVERY = 24
"""Vertices."""
_FRAME_SLACK_CM = 0.01

_THICKNESS_SD_SHARE = 0.015
"""Hair, a slouch or the perspective change every breadth and depth beside the height, in all of a visit's pictures."""
_RIDGE = 1e-4


class _Tissue(NamedTuple):
    """In shape scores."""

    patches: Floats
    """(components, components) the covariance of local changes."""
    keep_frame: Floats
    """(components, components) takes any change of the bones out of a change."""
    thicker: Floats
    """(components,) one standard deviation of a visit's error in thickness."""


def picture_evidence(model: BodyModel, patient: Patient, fit: Fit, measures: Measures) -> PictureEvidence:
    """`fit` is fresh from the solver and had no typed tape. `measures` are its own, the weight among them."""
    shape, tissue, identity = fit.shape, _tissue(model), np.eye(model.component_count)
    usual = model.prior.given(patient.height_cm, patient.weight_kg, patient.age_y)
    typed = evidence_of(patient, model)
    residuals, jacobian = misfit([measures.on_mesh[name] for name in typed], typed)
    # At the fit, the pictures' pull balances that of the other terms.
    gradient = -usual.precision @ (shape - usual.mean) - jacobian.T @ residuals
    precision = np.linalg.inv(fit.covariance - (fit.sizes.shape_doubt if fit.sizes else 0))
    strengths, axes = np.linalg.eigh(precision - usual.precision - jacobian.T @ jacobian)
    information = axes * np.maximum(strengths, 0) @ axes.T
    fading = np.linalg.inv(identity + information @ np.outer(tissue.thicker, tissue.thicker))

    weight_kg, weight_slope = measures.on_mesh["weight_kg"]
    lighter, heavier = (model.prior.given(patient.height_cm, k * weight_kg, patient.age_y).mean for k in (1, 1.01))
    by_weight = _LOG_WEIGHT_SD * tissue.keep_frame @ (heavier - lighter) / np.log(1.01)
    change = tissue.patches + np.outer(by_weight, by_weight)
    return PictureEvidence(
        shape=shape.astype(np.float32),
        gradient=(fading @ gradient).astype(np.float32),
        information_root=np.linalg.cholesky(fading @ information + _RIDGE * identity).T.astype(np.float16),
        change_root=np.linalg.cholesky(change + _RIDGE**2 * identity).T.astype(np.float16),
        girths=tuple(SITES),
        girth_slopes=np.array([measures.on_mesh[name][1] for name in SITES], np.float16),
        weight_slope=(weight_slope / weight_kg).astype(np.float32),
        set_up=_set_up(fit),
    )


@lru_cache(maxsize=4)
def _tissue(model: BodyModel) -> _Tissue:
    anatomy, count = model.anatomy, model.anatomy.vertex_count
    vertices, directions = model.template[:count], model.directions[:count]
    normals = vertex_normals(vertices, anatomy.faces).astype(np.float32)
    flat = directions.reshape(-1, model.component_count)
    to_scores = np.linalg.inv((flat.T @ flat).astype(float))

    either_side = np.column_stack([np.abs(vertices[:, 0]), vertices[:, 1:]])
    bumps = np.exp(-cdist(either_side, either_side[::_PATCH_EVERY], "sqeuclidean") / _PATCH_REACH_M**2)
    bumps *= (_PATCH_SD_M * np.array(_SOFTNESS)[model.parts[:count]] / np.linalg.norm(bumps, axis=1))[:, None]
    patches = to_scores @ (np.einsum("vx,vxc->cv", normals, directions) @ bumps)

    precision, frame = model.prior.given(170, 75, None).precision, frame_cm(model, model.template)[1]
    keep_frame = np.linalg.solve(precision + frame.T @ frame / _FRAME_SLACK_CM**2, precision)

    thicker = _THICKNESS_SD_SHARE * (vertices - vertices.mean(axis=0)) * np.array([1, 0, 1], np.float32)
    return _Tissue(keep_frame @ patches @ (keep_frame @ patches).T, keep_frame, to_scores @ (thicker.ravel() @ flat))


def _set_up(fit: Fit) -> dict[str, dict[str, float]]:
    worn = {
        f"{garment}_mm": fit.layer.mean_mm(garment) if fit.layer else 0.0 for garment in (Garment.TOP, Garment.TROUSERS)
    }
    set_up = {}
    for kind in dict.fromkeys(each.view.kind for each in fit.views):
        views = [each for each in fit.views if each.view.kind is kind]
        pose_deg = np.degrees(np.mean([each.parameters[POSE] for each in views], axis=0))
        angles = {
            f"{hinge}_deg": float(pose_deg[[name.endswith(hinge) for name in HINGE_NAMES]].mean())
            for hinge in ("tilt", *STANCE_HINGES)
        }
        set_up[kind.value] = angles | worn | {"log_distance": float(np.log([each.distance_m for each in views]).mean())}
    return set_up
