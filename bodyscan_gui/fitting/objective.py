"""The energy of a fit, and its Gauss-Newton model.

The unknowns are the shape scores, followed by each view's parameters (see `camera`). Every term is a sum of squared
residuals in standard deviations.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from bodyscan_gui.arrays import Floats, Indices
from bodyscan_gui.body.model import BodyModel
from bodyscan_gui.body.posing import Posture, posture_of, skin
from bodyscan_gui.body.skeleton import LIMITS_RAD
from bodyscan_gui.body.typical import evidence_misfit, evidence_of
from bodyscan_gui.fitting.camera import EDGE, POSE, SHIFT_X, VIEW_SIZE, project
from bodyscan_gui.fitting.jacobian import movement
from bodyscan_gui.fitting.matching import pulls
from bodyscan_gui.fitting.rim import find_folds, sample_rim
from bodyscan_gui.fitting.settings import Settings, Stage
from bodyscan_gui.fitting.stance import stance_prior
from bodyscan_gui.fitting.target import Target
from bodyscan_gui.patient import Patient
from bodyscan_gui.views import KEYPOINT_NAMES

_EVIDENCE_TERMS = {"stature_cm": "height", "weight_kg": "mass"}
_KEYPOINT_REACH = 2.5
"""In standard deviations: a keypoint further off than this is likely to be wrong."""
_LOST_ENERGY = 1e9
_REPEAT_LIKENESS = 0.7
"""The correlation of errors between shots from one direction, which share the person's clothes and hair."""


@dataclass(frozen=True, eq=False)
class Quadratic:
    """energy(x + step) is about sum(terms) + 2 gradient·step + stepᵀ hessian step."""

    terms: dict[str, float]
    gradient: Floats
    hessian: Floats

    @property
    def energy(self) -> float:
        return sum(self.terms.values())


@dataclass(frozen=True, eq=False)
class Projection:
    """The body as one view sees it."""

    posture: Posture
    posed: Floats
    places: Floats

    @classmethod
    def of(cls, model: BodyModel, points: Floats, view: Floats) -> "Projection":
        anatomy = model.anatomy
        posture = posture_of(anatomy, points, view[POSE])
        posed = skin(points, anatomy.skin_joints, anatomy.skin_weights, posture.rotations, posture.offsets)
        return cls(posture, posed, project(posed, view[SHIFT_X:]))

    def folds(self, model: BodyModel) -> Indices:
        return find_folds(self.places, model.anatomy.faces, model.anatomy.edges)

    def rim(self, folds: Indices, target: Target, spacing_m: float) -> tuple[Indices, Floats, Floats, Floats]:
        width, height = (np.array(target.canvas.frame_px) / 2 - 1.5) * target.canvas.units_per_px
        return sample_rim(self.places, folds, spacing_m, width, height)


class Objective:
    def __init__(self, model: BodyModel, patient: Patient, targets: Sequence[Target], settings: Settings) -> None:
        self.model, self.targets, self.settings = model, targets, settings
        self.shape = slice(model.component_count)
        self.views = [slice(at, at + VIEW_SIZE) for at in self.shape.stop + VIEW_SIZE * np.arange(len(targets))]
        self._evidence = evidence_of(patient, model)
        shape = model.prior.given(patient.height_cm, patient.weight_kg, patient.age_y)
        stance = stance_prior(targets, settings)
        self.prior_mean = np.concatenate([shape.mean, stance.mean])
        self._prior_precision = block_diag(settings.shape_prior_weight * shape.precision, stance.precision)
        self.lower, self.upper = np.full((2, len(self.prior_mean)), [[-np.inf], [np.inf]])
        for view in self.views:
            self.lower[view][POSE], self.upper[view][POSE] = LIMITS_RAD.T
        self._keypoints = np.array([model.anatomy.landmark(name) for name in KEYPOINT_NAMES], np.int32)
        self._keypoint_pairs = np.repeat(self._keypoints, 4).reshape(-1, 2)
        self._keypoint_axes = np.tile(np.eye(2, dtype=np.float32), (len(KEYPOINT_NAMES), 1))
        shots = Counter(target.turn_rad for target in targets)
        self._view_weights = [1 / (1 + _REPEAT_LIKENESS * (shots[target.turn_rad] - 1)) for target in targets]

    def linearise(self, unknowns: Floats, stage: Stage | None) -> Quadratic:
        """Without a stage, the outlines are left out."""
        shape = self.shape
        points = self.model.points(unknowns[shape])
        departure = unknowns - self.prior_mean
        hessian = self._prior_precision.copy()
        gradient = hessian @ departure
        terms: dict[str, float] = defaultdict(float)
        terms["shape prior"] = departure[shape] @ gradient[shape]
        terms["pose prior"] = departure @ gradient - terms["shape prior"]

        residuals, jacobian = evidence_misfit(self.model, unknowns[shape], points, self._evidence)
        for name, residual in zip(self._evidence, residuals, strict=True):
            terms[_EVIDENCE_TERMS.get(name, "tape")] += residual**2
        hessian[shape, shape] += jacobian.T @ jacobian
        gradient[shape] += jacobian.T @ residuals

        own = slice(shape.stop, None)
        for target, view, weight in zip(self.targets, self.views, self._view_weights, strict=True):
            seen = Projection.of(self.model, points, unknowns[view])
            found = {"keypoints": self._keypoint_term(target, unknowns[view], seen, stage)}
            if stage is not None:
                found["outline"] = self._outline_term(target, unknowns[view], seen, stage)
            for name, (energy, residuals, jacobian) in found.items():
                terms[name] += weight * energy
                square, slope = weight * (jacobian.T @ jacobian), weight * (residuals @ jacobian)
                for rows, local_rows in ((shape, shape), (view, own)):
                    gradient[rows] += slope[local_rows]
                    hessian[rows, shape] += square[local_rows, shape]
                    hessian[rows, view] += square[local_rows, own]
        return Quadratic({name: float(value) for name, value in terms.items()}, gradient, hessian)

    def _keypoint_term(
        self, target: Target, view: Floats, seen: Projection, stage: Stage | None
    ) -> tuple[float, Floats, Floats]:
        spreads = target.keypoint_spreads[:, None] * (self.settings.keypoint_inflation if stage else 1)
        misses = (seen.places[self._keypoints] - target.keypoint_places) / spreads
        # At the start every keypoint is far off, and none may be given up.
        reach = _KEYPOINT_REACH if stage else 1000.0
        fading = 1 + (misses**2).sum(axis=1, keepdims=True) / reach**2
        along = self._keypoint_axes / np.repeat(spreads * np.sqrt(fading), 2, axis=0).astype(np.float32)
        shares = np.zeros(len(along), np.float32)
        jacobian = movement(self.model, seen.posture, seen.posed, view, self._keypoint_pairs, shares, along)
        return reach**2 * np.log(fading).sum(), (misses / np.sqrt(fading)).astype(np.float32).ravel(), jacobian

    def _outline_term(
        self, target: Target, view: Floats, seen: Projection, stage: Stage
    ) -> tuple[float, Floats, Floats]:
        settings = self.settings
        pairs, shares, rim, lengths = seen.rim(seen.folds(self.model), target, stage.spacing_m)
        if len(rim) == 0:
            return _LOST_ENERGY, np.zeros(0), np.zeros((0, self.shape.stop + VIEW_SIZE))
        error_m = settings.outline_sd_m * np.sqrt(stage.reach_m / settings.stages[-1].reach_m)
        normals, gaps, weights, energy = pulls(
            rim,
            lengths,
            self.model.parts[pairs[:, 0]],
            target.samples(stage.spacing_m),
            stage.spacing_m,
            view[EDGE],
            settings.normal_worth_m,
            np.array(settings.part_weights) / (error_m**2 * settings.outline_correlation_m),
            stage.reach_m * np.array([np.ones(len(settings.outside_reach)), settings.outside_reach]),
        )
        roots = np.sqrt(weights)
        jacobian = movement(self.model, seen.posture, seen.posed, view, pairs, shares, normals * roots[:, None])
        jacobian[:, self.shape.stop + EDGE] = roots
        return energy, -gaps * roots, jacobian
