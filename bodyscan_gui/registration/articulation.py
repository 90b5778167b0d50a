"""The body model's shape and pose that lie nearest to a scan."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from bodyscan_gui.body.model import BodyModel
from bodyscan_gui.body.parts import Part
from bodyscan_gui.body.posing import joint_rows, offset_slopes, posed_points, posture_of
from bodyscan_gui.body.render import vertex_normals
from bodyscan_gui.body.skeleton import HINGE_JOINTS, HINGE_NAMES, JOINT_NAMES, LIMITS_RAD, PARENTS, pose_from_degrees
from bodyscan_gui.fitting.stance import SPREADS
from bodyscan_gui.registration.skin import ScanSurface
from bodyscan_gui.support.arrays import Floats, Indices, Mask
from bodyscan_gui.support.progress import Progress

_ARM_STARTS_DEG = (-12, 5, 22, 40, 62)
_BENT_ARMS_DEG = {
    "arm_out": (-15, 10, 35, 62),
    "arm_forward": (-25, 0, 35, 75),
    "arm_twist": (-50, 0, 50, 100),
    "elbow_bend": (10, 50, 90, 125),
}
_UNEXPLAINED_M, _MOST_UNEXPLAINED = 0.035, 0.015
"""Bent arms are looked for if more than this share of the scan lies so far from the body."""
_FREE_HINGES = ("roll", "tilt", "turn", "arm_out", "arm_forward", "elbow_bend", "leg_out")
_STAGES = ((0.06, 500, 5), (0.03, 900, 5), (0.015, 1500, 5), (0.008, 2000, 5))
"""The reach of a match in metres, the points matched each way, and steps."""
_INDEPENDENT_POINTS = 2000
_HEEL_M, _MOST_HEEL_LIFT_M = 0.04, 0.02
_NORMAL_WEIGHT_M = 0.04
"""Normals 60 degrees apart count as this much distance."""
_SKIN_LANDMARK_SD_M, _JOINT_LANDMARK_SD_M = 0.01, 0.03
"""A joint is picked on the skin, and lies under it."""


@dataclass(frozen=True, eq=False)
class PosedBody:
    """A body as it stands in a scan."""

    model: BodyModel
    shape: Floats
    pose: Floats
    pelvis_m: Floats

    @property
    def points(self) -> Floats:
        return posed_points(self.model.anatomy, self.model.points(self.shape), self.pose) + self.pelvis_m

    @property
    def vertices(self) -> Floats:
        return self.points[: self.model.anatomy.vertex_count]

    def to_reference_pose(self, vertices: Floats) -> Floats:
        """The points, standing on the floor, of a body whose posed `vertices` differ in detail from the model's."""
        anatomy, rest = self.model.anatomy, self.model.points(self.shape)
        weights = _joint_weights(self.model)[: len(vertices)]
        turns = np.tensordot(weights, posture_of(anatomy, rest, self.pose).rotations, 1)
        detail = np.einsum("vij,vi->vj", turns, vertices - self.vertices)
        points = anatomy.with_landmarks((rest[: len(vertices)] + detail).astype(np.float32))
        points[:, 1] -= points[anatomy.landmark("sole"), 1]
        return points

    def slopes(self, rows: Indices, along: Floats) -> Floats:
        """How each of the points `rows` moves `along` its own direction, by shape, pose and place."""
        model, weights = self.model, _joint_weights(self.model)[rows]
        posture = posture_of(model.anatomy, model.points(self.shape), self.pose)
        at_rest = np.einsum("pi,pij->pj", along, np.tensordot(weights, posture.rotations, 1))
        offsets = offset_slopes(posture.rotations, model.directions[joint_rows(model.anatomy)])
        by_shape = np.einsum("pa,pac->pc", at_rest, model.directions[rows])
        by_shape += (weights[:, :, None] * along[:, None]).reshape(len(rows), -1) @ offsets.reshape(-1, len(self.shape))
        moments = np.cross(self.points[rows] - self.pelvis_m, along) @ posture.axes.T
        moments -= along @ np.cross(posture.axes, posture.joints[HINGE_JOINTS]).T
        return np.hstack([by_shape, moments * (weights @ _ancestors())[:, HINGE_JOINTS], along])


def articulate(model: BodyModel, skin: ScanSurface, landmarks: Mapping[str, Floats], progress: Progress) -> PosedBody:
    """`skin` is roughly aligned with the model. Front and back look alike until the limbs fit: both are tried."""
    fitter = _Fitter(model, skin, landmarks)
    bodies = [fitter.improve(fitter.start(turn_deg), *_STAGES[0]) for turn_deg in (0, 180)]
    bodies = [fitter.improve(each, *_STAGES[1]) for each in bodies]
    if fitter.unexplained_share(min(bodies, key=fitter.cost)) > _MOST_UNEXPLAINED:
        bodies += [fitter.improve(fitter.with_bent_arms(each), *_STAGES[1]) for each in bodies]
    body = min(bodies, key=fitter.cost)
    for done, stage in enumerate(_STAGES[2:], 2):
        progress(done / len(_STAGES), "Posing the body")
        body = fitter.improve(body, *stage)
    return body


def with_heels_down(model: BodyModel, vertices: Floats) -> Floats:
    """Heights are read from under the heel, which scans lack or round off: it is lowered to its foot's floor."""
    anatomy, lowered = model.anatomy, vertices.copy()
    rest, right_heel = model.template[: len(vertices)], model.template[anatomy.landmark("sole")]
    for side, heel in ((anatomy.on_right, right_heel), (~anatomy.on_right, right_heel * [-1, 1, 1])):
        foot = np.flatnonzero(anatomy.region(Part.FOOT) & side)
        away, floor_m = np.linalg.norm(rest[foot] - heel, axis=1), vertices[foot, 1].min()
        lift_m = min(_MOST_HEEL_LIFT_M, vertices[foot[away.argmin()], 1] - floor_m)
        lowered[foot, 1] = np.maximum(floor_m, vertices[foot, 1] - lift_m * np.exp(-((away / _HEEL_M) ** 2)))
    return lowered


class _Fitter:
    def __init__(self, model: BodyModel, skin: ScanSurface, landmarks: Mapping[str, Floats]) -> None:
        self._model = model
        self._samples = np.hstack([skin.samples, _NORMAL_WEIGHT_M * skin.normals[skin.sample_faces]])[:12_000]
        self._tree = KDTree(self._samples)
        self._order = np.random.default_rng(0).permutation(model.anatomy.vertex_count)
        self._landmark_rows = np.repeat([model.anatomy.landmark(name) for name in landmarks], 3).astype(int)
        self._landmarks = np.reshape(list(landmarks.values()), (-1, 3)).repeat(3, axis=0)
        spreads = [_JOINT_LANDMARK_SD_M if name in JOINT_NAMES else _SKIN_LANDMARK_SD_M for name in landmarks]
        self._landmark_axes = np.kron(1 / np.array(spreads)[:, None], np.eye(3))
        kinds = [name.removeprefix("left_").removeprefix("right_") for name in HINGE_NAMES]
        pose_sd = np.radians([60 if kind in _FREE_HINGES else math.hypot(*SPREADS[kind]) for kind in kinds])
        self._precision = np.r_[np.ones(model.component_count), pose_sd**-2, np.ones(3)]
        self._usual = np.zeros(len(self._precision))

    def start(self, turn_deg: float) -> PosedBody:
        """The usual body of the scan's height, with its arms as far out as suits the scan best."""
        model = self._model
        low_m, high_m = np.percentile(self._samples[:, 1], [0.1, 99.9])
        shape = model.prior.given(100 * (high_m - low_m), None, None).mean
        pelvis = model.points(shape)[model.anatomy.landmark("pelvis")] + [0, low_m, 0]
        poses = (pose_from_degrees(turn=turn_deg, arm_out=angle) for angle in _ARM_STARTS_DEG)
        bodies = [PosedBody(model, shape, pose, pelvis) for pose in poses]
        arms = np.flatnonzero(model.anatomy.region(Part.ARM))[::4]
        return min(bodies, key=lambda each: self._tree.query(self._oriented(each)[arms], eps=1)[0].mean())

    def unexplained_share(self, body: PosedBody) -> float:
        return float(np.mean(KDTree(body.vertices).query(self._samples[:2000, :3], eps=0.5)[0] > _UNEXPLAINED_M))

    def with_bent_arms(self, body: PosedBody) -> PosedBody:
        """With each arm in the pose that best explains what the rest of the body leaves of the scan."""
        anatomy, samples = self._model.anatomy, self._samples[:4000, :3]
        arms, rest = anatomy.region(Part.ARM, Part.HAND), self._model.points(body.shape)
        left_over = samples[KDTree(body.vertices[~arms]).query(samples)[0] > _UNEXPLAINED_M / 2]
        tree, poses, costs = KDTree(left_over), [], []
        sides = [_thinned(rest, arms & side) for side in (~anatomy.on_right, anatomy.on_right)]
        is_arm = np.array([name.partition("_")[2] in _BENT_ARMS_DEG for name in HINGE_NAMES])
        for angles in product(*_BENT_ARMS_DEG.values()):
            bent = pose_from_degrees(**dict(zip(_BENT_ARMS_DEG, angles, strict=True)))
            poses.append(np.where(is_arm, bent, body.pose))
            points = posed_points(anatomy, rest, poses[-1]) + body.pelvis_m
            costs.append([_chamfer_m(points[rows], tree) for rows in sides])
        left, right = (poses[best] for best in np.argmin(costs, axis=0))
        return replace(body, pose=np.where(np.char.startswith(HINGE_NAMES, "left_"), left, right))

    def cost(self, body: PosedBody) -> float:
        return float(self._match(self._oriented(body), 2000)[2].clip(max=0.05).mean())

    def improve(self, body: PosedBody, reach_m: float, count: int, steps: int) -> PosedBody:
        components, usual = len(body.shape), self._usual.copy()
        usual[components + HINGE_NAMES.index("turn")] = body.pose[HINGE_NAMES.index("turn")]
        for _ in range(steps):
            oriented = self._oriented(body)
            rows, samples, distances = self._match(oriented, count)
            weights = _INDEPENDENT_POINTS / len(rows) / (1 + (distances / (2 * reach_m)) ** 2) ** 2
            normals = (samples[:, 3:] + oriented[rows, 3:]) / (2 * _NORMAL_WEIGHT_M)
            along = np.vstack([normals * (np.sqrt(weights) / reach_m)[:, None], self._landmark_axes])
            rows = np.r_[rows, self._landmark_rows]
            gaps = (along * (np.vstack([samples[:, :3], self._landmarks]) - body.points[rows])).sum(axis=1)
            slopes, unknowns = body.slopes(rows, along), np.r_[body.shape, body.pose, body.pelvis_m]
            gradient = slopes.T @ gaps - self._precision * (unknowns - usual)
            damping = np.r_[np.full(components, 100 * reach_m), np.full(len(body.pose) + 3, 10)]
            unknowns += np.linalg.solve(slopes.T @ slopes + np.diag(self._precision + damping), gradient)
            shape, pose, pelvis = np.split(unknowns, [components, -3])
            body = PosedBody(self._model, shape, pose.clip(*LIMITS_RAD.T), pelvis)
        return body

    def _oriented(self, body: PosedBody) -> Floats:
        vertices = body.vertices
        return np.hstack([vertices, _NORMAL_WEIGHT_M * vertex_normals(vertices, self._model.anatomy.faces)])

    def _match(self, oriented: Floats, count: int) -> tuple[Indices, Floats, Floats]:
        """Vertices, their nearest samples, and their distances: matched both ways, by place and normal."""
        rows = self._order[:count]
        out, samples = self._tree.query(oriented[rows], eps=0.5)
        back, nearest = KDTree(oriented, balanced_tree=False).query(self._samples[:count], eps=0.5)
        return np.r_[rows, nearest], self._samples[np.r_[samples, np.arange(count)]], np.r_[out, back]


def _thinned(points: Floats, region: Mask) -> Indices:
    """Rows of a region about 4 cm apart. A hand has more vertices than an arm."""
    rows = np.flatnonzero(region)
    return rows[np.unique(np.floor(points[rows] / 0.04), axis=0, return_index=True)[1]]


def _chamfer_m(points: Floats, tree: KDTree) -> float:
    """The mean distance both ways. The limit leaves out the other arm."""
    there, back = tree.query(points, eps=0.5)[0], cdist(tree.data[:400], points).min(axis=1)
    return float(there.clip(max=0.15).mean() + 2 * back.clip(max=0.15).mean())


@cache
def _joint_weights(model: BodyModel) -> Floats:
    """(points, joints)"""
    anatomy = model.anatomy
    return np.einsum("ps,psj->pj", anatomy.skin_weights, np.eye(len(PARENTS), dtype=np.float32)[anatomy.skin_joints])


@cache
def _ancestors() -> Floats:
    """(joints, joints): 1 where the second is the first or one of its ancestors."""
    carried = np.eye(len(PARENTS))
    for joint, parent in list(enumerate(PARENTS))[1:]:
        carried[joint] += carried[parent]
    return carried
