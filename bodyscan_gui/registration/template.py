"""The mesh that is fitted to every scan."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from bodyscan_gui.body.model import BodyModel, load_body_model
from bodyscan_gui.body.render import shade
from bodyscan_gui.body.surface import Surface
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.errors import InputError
from bodyscan_gui.registration.landmarks import landmark_name
from bodyscan_gui.registration.scan import read_scan
from bodyscan_gui.registration.units import UNITS_M
from bodyscan_gui.simulation.rulers import Ruler
from bodyscan_gui.simulation.shipped_spaces import SHIPPED_SPACES, open_space
from bodyscan_gui.support.arrays import Floats, Indices, Mask
from bodyscan_gui.support.files import FilePath

MOST_VERTICES = 200_000
HEAD_LANDMARKS = ("nose", "sellion", "chin", "left_eye", "right_eye", "left_ear", "right_ear")
_PAIRED = ("ear", "acromion", "elbow", "wrist", "knee", "ankle")
BODY_LANDMARKS = ("crown", "nose", "navel", "crotch", *(f"{s}_{part}" for part in _PAIRED for s in ("left", "right")))
_BENDS = ((0.6, 0.025), (0.25, 0.012), (0.1, 0.008), (0.05, 0.005))
"""The reach and the standard deviation of each scale of difference between people, as shares of the template's size."""
_ANCHORS, _MODES = 700, 220
_HEAD_SIZE_M = 0.25


@dataclass(frozen=True, eq=False)
class Template:
    """In metres, with y up."""

    name: str
    vertices: Floats
    faces: Indices
    landmarks: Mapping[str, Floats]
    is_fitted: Mask
    """(vertices,) False where scans are not to be followed."""
    rulers: Mapping[str, Ruler]
    sex: Sex | None = None
    """Of a body template, which brings that sex's skeleton and sites."""

    @property
    def model(self) -> BodyModel | None:
        return load_body_model(self.sex) if self.sex else None

    @cached_property
    def surface(self) -> Surface:
        return Surface(self.vertices, self.faces)

    @cached_property
    def size_m(self) -> float:
        """The diameter of a ball with as much surface."""
        return float(np.sqrt(self.surface.areas.sum() / np.pi))

    @cached_property
    def modes(self) -> Floats:
        """(vertices, modes): smooth fields, broadest first, each as large as one standard deviation of bending.

        They are the four affine ones, and then the leading eigenfunctions of a Gaussian process.
        """
        anchors = self.vertices[np.random.default_rng(0).permutation(len(self.vertices))[:_ANCHORS]]
        variances, vectors = np.linalg.eigh(self._kernel(anchors, anchors))
        bends = self._kernel(self.vertices, anchors) @ (vectors / np.sqrt(variances.clip(1e-14)))[:, ::-1][:, :_MODES]
        affine = np.column_stack([np.full(len(bends), self.size_m), self.vertices - self.vertices.mean(axis=0)])
        return np.hstack([0.1 * affine, bends]).astype(np.float32)

    def vertex_at(self, name: str) -> int:
        return int(np.linalg.norm(self.vertices - self.landmarks[name], axis=1).argmin())

    def leaving_out(self, radii_mm: Mapping[str, float]) -> "Template":
        """The skin within so many millimetres of each named landmark only follows the skin around it."""
        is_fitted = self.is_fitted.copy()
        for text, radius_mm in radii_mm.items():
            if (name := landmark_name(text)) not in self.landmarks:
                raise InputError(f"The template has no landmark {text}: it has {', '.join(self.landmarks) or 'none'}.")
            is_fitted &= np.linalg.norm(self.vertices - self.landmarks[name], axis=1) > radius_mm / 1000
        if is_fitted.mean() < 0.2:
            raise InputError("The regions to leave out cover most of the template: their radii are in millimetres.")
        return replace(self, is_fitted=is_fitted)

    def reshaped(self, vertices: Floats) -> "Template":
        at = {name: self.vertex_at(name) for name in self.landmarks}
        moved = {name: self.landmarks[name] + vertices[row] - self.vertices[row] for name, row in at.items()}
        return replace(self, vertices=vertices, landmarks=moved)

    def _kernel(self, points: Floats, anchors: Floats) -> Floats:
        squared = cdist(points, anchors, "sqeuclidean") / self.size_m**2
        return np.sum([(sd * self.size_m) ** 2 * np.exp(squared / (-2 * reach**2)) for reach, sd in _BENDS], axis=0)


def open_template(source: FilePath) -> Template:
    """`female`, `male`, `head`, or a complete mesh with y up, whose landmarks lie beside it."""
    if not isinstance(source, str) or source.lower() not in SHIPPED_SPACES:
        return _from_file(Path(source))
    if source.lower() == "head":
        return _head()
    model = load_body_model(sex := Sex(source.lower()))
    anatomy, points = model.anatomy, model.template.astype(float)
    landmarks = {name: points[anatomy.landmark(name)] for name in BODY_LANDMARKS}
    count = anatomy.vertex_count
    return Template(f"{sex} body", points[:count], anatomy.faces, landmarks, np.ones(count, bool), {}, sex)


def _from_file(path: Path) -> Template:
    if not path.exists():
        raise InputError(f"{path} is not a template: name {', '.join(SHIPPED_SPACES)} or a mesh that exists.")
    mesh = read_scan(path)
    if len(mesh.vertices) > MOST_VERTICES:
        raise InputError(f"A template has at most {MOST_VERTICES:,} vertices: thin {path.name}.")
    extents = np.ptp(mesh.vertices, axis=0)
    # Nothing that is scanned lies between a bust and a small adult, so the proportions say which this is.
    usual_m = 1.7 if extents[1] > 3 * extents.min() else 1.2 * _HEAD_SIZE_M
    unit_m = min(UNITS_M.values(), key=lambda each: abs(np.log(each * extents[1] / usual_m)))
    vertices, everywhere = unit_m * mesh.vertices, np.ones(len(mesh.vertices), bool)
    landmarks = {name: unit_m * place for name, place in mesh.landmarks.items()}
    names = ("breadth_cm", "height_cm", "depth_cm")
    rulers = {name: Ruler(np.flatnonzero(everywhere), (axis,)) for axis, name in enumerate(names)}
    return Template(path.stem, vertices, mesh.faces, landmarks, everywhere, rulers)


def _head() -> Template:
    space = open_space("head")
    vertices, mirror = space.mean_m.astype(float), np.array([-1, 1, 1])
    face, pupils, ear = (
        vertices[space.rulers[f"{name}_cm"].vertices] for name in ("face_height", "pupil_distance", "ear_length")
    )
    downwards, leftmost_first = face[np.argsort(-face[:, 1])], pupils[np.argsort(-pupils[:, 0])]
    places = vertices[vertices[:, 2].argmax()], *downwards, *leftmost_first, ear.mean(axis=0) * mirror, ear.mean(axis=0)
    landmarks = dict(zip(HEAD_LANDMARKS, places, strict=True))
    is_fitted = _can_be_seen(vertices, space.faces)
    is_fitted[space.faces[(space.faces == len(vertices) - 1).any(axis=1)]] = False  # The lid that closes the neck.
    return Template("head", vertices, space.faces, landmarks, is_fitted, space.rulers)


def _can_be_seen(vertices: Floats, faces: Indices) -> Mask:
    """No scanner sees the inside of the mouth, or the backs of the eyes."""
    seen = np.zeros(len(vertices), bool)
    for tilt in (-40, 0, 60):
        for turn in range(0, 360, 60):
            turned = Rotation.from_euler("yx", [turn, tilt], degrees=True).apply(vertices)
            picture = shade(turned, faces, size_px=(200, 200))
            x, y = np.rint(picture.project(turned)).astype(int).T
            seen |= -turned[:, 2] < picture.depth_m[y, x].clip(max=-turned[:, 2].min()) + 0.002
    return seen
