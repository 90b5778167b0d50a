"""The energy of a fit, and its Gauss-Newton model.

The unknowns are the shape scores, the scores of clothes and hair (see `layer`), and then each view's parameters (see
`camera` and `dxa_table`). Every term is a sum of squared residuals in standard deviations.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from bodyscan_gui.body.lying import LYING_LIMITS_RAD
from bodyscan_gui.body.model import BodyModel
from bodyscan_gui.body.parts import HAS_GIRTHS
from bodyscan_gui.body.prior import Gaussian
from bodyscan_gui.body.skeleton import LIMITS_RAD
from bodyscan_gui.body.typical import evidence_misfit, evidence_of
from bodyscan_gui.core.patient import Patient
from bodyscan_gui.core.views import KEYPOINT_NAMES, ViewKind
from bodyscan_gui.fitting.camera import EDGE, POSE, VIEW_SIZE
from bodyscan_gui.fitting.dxa_table import LYING_SIZE, DxaTable
from bodyscan_gui.fitting.layer import Layer
from bodyscan_gui.fitting.matching import outline_residuals
from bodyscan_gui.fitting.projection import Projection
from bodyscan_gui.fitting.settings import FitSettings, Stage
from bodyscan_gui.fitting.stance import stance_prior
from bodyscan_gui.fitting.target import ViewTarget
from bodyscan_gui.support.arrays import Floats, Indices

_EVIDENCE_TERMS = {"stature_cm": "height", "weight_kg": "mass"}
_KEYPOINT_REACH = 2.5
"""In standard deviations: a keypoint further off than this is likely to be wrong."""
_LOST_ENERGY = 1e9
_REPEAT_LIKENESS = 0.7
"""The correlation of errors between shots from one direction, which share the person's clothes and hair."""


class Term(NamedTuple):
    """The residuals of one term of a view. `pairs`, `shares` and `along` are as `jacobian.movement` takes them."""

    energy: float
    residuals: Floats
    pairs: Indices
    shares: Floats
    along: Floats
    by_edge: Floats


class OutlineRows(NamedTuple):
    """One view's outline, with the view's weight in it."""

    residuals: Floats
    jacobian: Floats
    columns: Indices
    """The unknown that each of the Jacobian's columns is for."""


@dataclass(frozen=True, eq=False)
class Quadratic:
    """energy(x + step) is about sum(terms) + 2 gradient·step + stepᵀ hessian step."""

    terms: dict[str, float]
    gradient: Floats
    hessian: Floats
    outlines: list[OutlineRows]

    @property
    def energy(self) -> float:
        return sum(self.terms.values())


class Objective:
    def __init__(
        self, model: BodyModel, patient: Patient, targets: Sequence[ViewTarget], settings: FitSettings
    ) -> None:
        self.model, self.targets, self.settings = model, targets, settings
        self.shape = slice(model.component_count)
        shape = model.prior.given(patient.height_cm, patient.weight_kg, patient.age_y)
        heavier = model.prior.given(patient.height_cm, patient.weight_kg and 1.01 * patient.weight_kg, patient.age_y)
        self.shape_by_weight = (heavier.mean - shape.mean) / np.log(1.01)
        self.layer = Layer(model, patient, [each for each in targets if not each.is_lying], shape.mean)
        self.worn = slice(self.shape.stop, self.shape.stop + len(self.layer.patches))
        sizes = [VIEW_SIZE + LYING_SIZE * target.is_lying for target in targets]
        ends = (self.worn.stop + np.cumsum(sizes)).tolist()
        self.views = [slice(end - size, end) for end, size in zip(ends, sizes, strict=True)]
        self._evidence = evidence_of(patient, model)
        self._tables = {each: DxaTable(model, patient.bmi, shape.mean, each) for each in targets if each.is_lying}
        stance = self._view_prior()
        self.prior_mean = np.concatenate([shape.mean, self.layer.prior.mean, stance.mean])
        self._prior_precision = block_diag(shape.precision, self.layer.prior.precision, stance.precision)
        self.lower, self.upper = np.full((2, len(self.prior_mean)), [[-np.inf], [np.inf]])
        for target, view in zip(targets, self.views, strict=True):
            limits = LYING_LIMITS_RAD if target.is_lying else LIMITS_RAD
            self.lower[view][-VIEW_SIZE:][POSE], self.upper[view][-VIEW_SIZE:][POSE] = limits.T
        self._keypoints = np.array([model.anatomy.landmark(name) for name in KEYPOINT_NAMES], np.int32)
        self._keypoint_pairs = np.repeat(self._keypoints, 4).reshape(-1, 2)
        self._keypoint_axes = np.tile(np.eye(2, dtype=np.float32), (len(KEYPOINT_NAMES), 1))
        directions = [(target.turn_rad, target.view.kind) for target in targets]
        self._view_weights = [
            settings.frame_weight
            if each[1] is ViewKind.TURN
            else 1 / (1 + _REPEAT_LIKENESS * (directions.count(each) - 1))
            for each in directions
        ]

    def shift_stance(self, pose: Floats) -> None:
        """Move the usual pose of every view, and its limits, by these angles."""
        for view in self.views:
            for each in (self.prior_mean, self.lower, self.upper):
                each[view][-VIEW_SIZE:][POSE] += pose

    def project(self, unknowns: Floats, points: Floats) -> list[Projection]:
        """Each view of the dressed body. `points` are those of its skin, standing."""
        shape, dressed = unknowns[self.shape], self.layer.dressed
        if self.layer.patches:
            points = dressed.points(np.r_[shape, self.layer.thickness_m(unknowns[self.worn])])
        return [
            self._tables[target].project(shape, own) if target.is_lying else Projection.of(dressed, points, own)
            for target, own in zip(self.targets, (unknowns[view] for view in self.views), strict=True)
        ]

    def linearise(self, unknowns: Floats, stage: Stage | None) -> Quadratic:
        """Without a stage, only the keypoints and the priors count."""
        shape, worn = self.shape, self.worn
        points = self.model.points(unknowns[shape])
        departure = unknowns - self.prior_mean
        hessian = self._prior_precision.copy()
        gradient = hessian @ departure
        terms: dict[str, float] = defaultdict(float)
        terms["shape prior"] = departure[shape] @ gradient[shape]
        terms["pose prior"] = departure[worn.stop :] @ gradient[worn.stop :]
        if self.layer.patches:
            terms["clothes prior"] = departure[worn] @ gradient[worn]

        if stage is not None:
            residuals, jacobian = evidence_misfit(self.model, unknowns[shape], points, self._evidence)
            for name, residual in zip(self._evidence, residuals, strict=True):
                terms[_EVIDENCE_TERMS.get(name, "tape")] += residual**2
            hessian[shape, shape] += jacobian.T @ jacobian
            gradient[shape] += jacobian.T @ residuals

        by_score = self.layer.slopes(unknowns[worn])
        projections = self.project(unknowns, points)
        outlines, everything = [], np.arange(len(unknowns))
        for target, seen, view, weight in zip(self.targets, projections, self.views, self._view_weights, strict=True):
            found = {"outline": self._outline_term(target, seen, stage)} if stage else {}
            found["keypoints"] = self._keypoint_term(target, seen, stage)
            for name, term in found.items():
                terms[name] += weight * term.energy
            _, *columns = zip(*found.values(), strict=True)
            residuals, pairs, shares, along, by_edge = (np.concatenate(each) for each in columns)
            root = np.float32(weight**0.5)
            residuals, jacobian = root * residuals, seen.slopes(pairs, shares, root * along)
            jacobian[:, EDGE - VIEW_SIZE] = root * by_edge
            if target.is_lying:
                contact, by_contact = self._tables[target].contact_residuals(seen)
                terms["pose prior"] += weight * float(contact @ contact)
                residuals, jacobian = np.r_[residuals, root * contact], np.r_[jacobian, root * by_contact]
            elif self.layer.patches:
                jacobian[:, worn] *= by_score
            shared = shape if target.is_lying else slice(worn.stop)
            own = slice(shared.stop, None)
            square, slope = jacobian.T @ jacobian, residuals @ jacobian
            for rows, local_rows in ((shared, shared), (view, own)):
                gradient[rows] += slope[local_rows]
                hessian[rows, shared] += square[local_rows, shared]
                hessian[rows, view] += square[local_rows, own]
            if stage:
                count, used = len(found["outline"].residuals), np.concatenate([everything[shared], everything[view]])
                outlines.append(OutlineRows(residuals[:count], jacobian[:count], used))
        return Quadratic({name: float(value) for name, value in terms.items()}, gradient, hessian, outlines)

    def _view_prior(self) -> Gaussian:
        """The photos share habits and a camera, and so do the frames of a turn. A DXA image shares nothing."""
        groups = [0 if each.is_lying else 1 + (each.view.kind is ViewKind.TURN) for each in self.targets]
        priors = [table.prior for table in self._tables.values()]
        for group in sorted(set(groups) - {0}):
            own = [target for target, its in zip(self.targets, groups, strict=True) if its == group]
            priors.append(stance_prior(own, self.settings))
        if len(set(groups)) == 1:
            return priors[0]
        order = np.argsort(np.argsort(np.repeat(groups, [at.stop - at.start for at in self.views]), kind="stable"))
        precision = block_diag(*(prior.precision for prior in priors))
        return Gaussian(np.concatenate([prior.mean for prior in priors])[order], precision[np.ix_(order, order)])

    def _keypoint_term(self, target: ViewTarget, seen: Projection, stage: Stage | None) -> Term:
        spreads = target.keypoint_spreads[:, None] * (self.settings.keypoint_inflation if stage else 1)
        misses = (seen.places[self._keypoints] - target.keypoint_places) / spreads
        # At the start every keypoint is far off, and none may be given up.
        reach = _KEYPOINT_REACH if stage else 1000.0
        fading = 1 + (misses**2).sum(axis=1, keepdims=True) / reach**2
        along = np.divide(self._keypoint_axes, np.repeat(spreads * np.sqrt(fading), 2, axis=0), dtype=np.float32)
        residuals, zeros = (misses / np.sqrt(fading)).astype(np.float32).ravel(), np.zeros(len(along), np.float32)
        return Term(reach**2 * np.log(fading).sum(), residuals, self._keypoint_pairs, zeros, along, zeros)

    def _outline_term(self, target: ViewTarget, seen: Projection, stage: Stage) -> Term:
        settings = self.settings
        pairs, shares, rim, lengths = seen.rim(seen.folds(), target, stage.spacing_m)
        if len(rim) == 0:
            return Term(_LOST_ENERGY, lengths, pairs, shares, rim[:, :2], lengths)
        coarseness = stage.reach_m / settings.stages[-1].reach_m
        variance = settings.outline_sd_m**2 * settings.outline_correlation_m * coarseness
        parts = self.model.parts[pairs[:, 0]]
        alike = np.ones(len(settings.outside_reach))  # A scan shows neither hair nor clothes.
        normals, gaps, weights, energies = outline_residuals(
            rim,
            lengths,
            parts,
            target.samples(stage.spacing_m),
            stage.spacing_m,
            seen.view[EDGE],
            settings.normal_worth_m,
            np.array(settings.part_weights) / variance,
            stage.reach_m * np.array([alike, alike if target.is_lying else settings.outside_reach]),
        )
        if stage.adapts_trust and not target.is_lying:
            on_girths = HAS_GIRTHS[parts]
            square_gap = energies[HAS_GIRTHS].sum() * variance / (lengths[on_girths].sum() + stage.spacing_m)
            energy_factor, trust = _trust(float(square_gap), settings)
            energies[HAS_GIRTHS] *= energy_factor
            weights[on_girths] *= trust
        roots = np.sqrt(weights)
        return Term(energies.sum(), -gaps * roots, pairs, shares, normals * roots[:, None], roots)


def _trust(square_gap_m2: float, settings: FitSettings) -> tuple[float, float]:
    """Return the factor on an outline's energy, and that on its residuals' weights, which is the product's slope.

    A mask that no body follows is likely to be wrong also where one does, and a clean one is followed closely.
    """
    roughness = square_gap_m2 / settings.rough_gap_m**2 + 1e-9
    least, extra = settings.least_trust, settings.most_trust - settings.least_trust
    return least + extra * np.arctan(roughness) / roughness, least + extra / (1 + roughness**2)
