"""Which way a scan stands and faces, and in what unit it is."""

from dataclasses import dataclass

import numpy as np
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from bodyscan_gui.body.parts import Part
from bodyscan_gui.errors import InputError
from bodyscan_gui.registration.scan import Scan
from bodyscan_gui.registration.skin import face_normals, sample_surface
from bodyscan_gui.registration.template import Template
from bodyscan_gui.registration.units import NO_UNIT, UNITS_M
from bodyscan_gui.support.arrays import Floats

SIZE_TOLERANCE = 1.45
"""By how many times a person's size may differ from the template's. Centimetres and inches differ by 2.54."""
_TURNS = 8
_ZOOMS = (1.0, 1.5)
"""A scan may hold more than the template does, as a bust does beside a head."""
_ROUNDS = ((100, 3, 12), (300, 8, 3), (1000, 10, 1))
"""Template points, steps, and how many candidates go on."""


@dataclass(frozen=True, eq=False)
class Placement:
    """Carries a scan's own coordinates to the template's, in metres."""

    rotation: Floats
    scale: float
    shift: Floats
    unit: str = NO_UNIT

    def __call__(self, points: Floats) -> Floats:
        return self.scale * points @ self.rotation.T + self.shift

    def undo(self, points_m: Floats) -> Floats:
        return (points_m - self.shift) @ self.rotation / self.scale


def align(scan: Scan, template: Template, unit: str | None = None) -> Placement:
    """Three landmarks or more give the start. Without them, every way up and round is tried."""
    require_unit(unit)
    points, faces = sample_surface(scan.vertices, scan.faces, 4000)
    search = _Search(points, face_normals(scan.vertices, scan.faces)[faces], template)
    rotations, scales, shifts = _from_landmarks(scan, template) or search.starts()
    for count, steps, survivors in _ROUNDS:
        for _ in range(steps):
            rotations, scales, shifts, costs = search.step(rotations, scales, shifts, count)
        best = np.argsort(costs)[:survivors]
        rotations, scales, shifts = rotations[best], scales[best], shifts[best]
    found = Placement(rotations[0], float(scales[0]), shifts[0])
    if unit == NO_UNIT:
        return found
    unit = unit or min(UNITS_M, key=lambda name: abs(np.log(UNITS_M[name] / found.scale)))
    if abs(np.log(UNITS_M[unit] / found.scale)) > np.log(SIZE_TOLERANCE):
        raise InputError(
            f"Read in {unit}, the scan is {UNITS_M[unit] / found.scale:.2g} times the size of the {template.name} "
            f"template: check the template, and give the unit as {NO_UNIT} if the scan is not to scale."
        )
    middle = search.template_points.mean(axis=0)
    return Placement(found.rotation, UNITS_M[unit], middle - UNITS_M[unit] * found.rotation @ found.undo(middle), unit)


def require_unit(unit: str | None) -> None:
    if unit not in (None, NO_UNIT, *UNITS_M):
        raise InputError(f"The unit is one of {', '.join(UNITS_M)} or {NO_UNIT}, not {unit!r}.")


def shared_landmarks(scan: Scan, template: Template) -> list[str]:
    if scan.landmarks and not scan.landmarks.keys() & template.landmarks.keys():
        known = ", ".join(template.landmarks) or "none"
        raise InputError(f"None of the scan's landmarks is one of the template's, which are: {known}.")
    return [name for name in template.landmarks if name in scan.landmarks]


def _from_landmarks(scan: Scan, template: Template) -> tuple[Floats, Floats, Floats] | None:
    names = shared_landmarks(scan, template)
    source, target = (np.array([marks[name] for name in names]) for marks in (scan.landmarks, template.landmarks))
    if len(names) < 3:
        return None
    for places in (source, target):
        spreads = np.linalg.svd(places - places.mean(axis=0), compute_uv=False)
        if spreads[1] <= 0.15 * spreads[0]:  # Points near one line leave the turn about it open.
            return None
    matrix = trimesh.registration.procrustes(source, target, reflection=False, return_cost=False)
    scale = np.cbrt(np.linalg.det(matrix[:3, :3]))
    return matrix[None, :3, :3] / scale, np.array([scale]), matrix[None, :3, 3]


class _Search:
    """Point-to-plane ICP with scale, for many candidates at once."""

    def __init__(self, points: Floats, normals: Floats, template: Template) -> None:
        self._points, self._normals, self._tree = points, normals, KDTree(points)
        self._size_m = template.size_m
        # A body is scanned whole, so its height gives its scale; left free, a slim one would be zoomed to fit in girth.
        self._zooms = _ZOOMS[:1] if template.model else _ZOOMS
        self._damping = np.diag(np.where(np.arange(7) == 3, 100 if template.model else 3e-4, 3e-4))
        steady = template.is_fitted
        if template.model:
            steady = steady & ~template.model.anatomy.region(Part.ARM, Part.HAND)
        faces = template.faces[steady[template.faces].all(axis=1)]
        self.template_points, chosen = sample_surface(template.vertices, faces, _ROUNDS[-1][0])
        self._template_normals = face_normals(template.vertices, faces)[chosen]

    def starts(self) -> tuple[Floats, Floats, Floats]:
        """Candidates with the crowns aligned, and each of the file's axes and the scan's principal axes as up."""
        own = np.linalg.eigh(np.cov(self._points.T))[1].T
        axes = np.vstack([np.eye(3), own[np.abs(own).max(axis=1) < 0.95]])
        turns = Rotation.from_rotvec(np.outer(np.arange(_TURNS) * 2 * np.pi / _TURNS, [0, 1, 0]))
        rotations, scales, shifts = [], [], []
        for up in (*axes, *-axes):
            upright = Rotation.align_vectors([[0, 1, 0]], [up])[0]
            for zoom in self._zooms:
                scale = zoom * np.ptp(self.template_points[:, 1]) / np.ptp(self._points @ up)
                crown = self._crown(scale * upright.apply(self._points))
                rotations += list((turns * upright).as_matrix())
                scales += [scale] * _TURNS
                shifts += list(self._crown(self.template_points) - turns.apply(crown))
        return np.array(rotations), np.array(scales), np.array(shifts)

    def step(
        self, rotations: Floats, scales: Floats, shifts: Floats, count: int
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """One Gauss-Newton step for each candidate, and its cost before the step."""
        targets, middle = self.template_points[:count], self.template_points.mean(axis=0)
        nearest = self._tree.query((targets - shifts[:, None]) @ rotations / scales[:, None, None], eps=0.5)[1]
        back = rotations.transpose(0, 2, 1)
        places = scales[:, None, None] * self._points[nearest] @ back + shifts[:, None]
        normals = self._normals[nearest] @ back
        gaps, levers = (targets - places) / self._size_m, (places - middle) / self._size_m
        facing = (normals * self._template_normals[:count]).sum(axis=2).clip(0)
        far = (gaps**2).sum(axis=2) / 0.05**2
        rows = np.dstack([np.cross(levers, normals), (levers * normals).sum(axis=2), normals])
        weighted = (rows * (facing / (1 + far / 4))[..., None]).transpose(0, 2, 1) / count
        gradient = weighted @ (gaps * normals).sum(axis=2, keepdims=True)
        updates = np.linalg.solve(weighted @ rows + self._damping, gradient)[..., 0]
        turns, zooms = Rotation.from_rotvec(updates[:, :3]).as_matrix(), np.exp(updates[:, 3])
        shifts = (
            middle + zooms[:, None] * np.einsum("cij,cj->ci", turns, shifts - middle) + self._size_m * updates[:, 4:]
        )
        return turns @ rotations, zooms * scales, shifts, 1 - (facing**2 / (1 + far)).mean(axis=1)

    def _crown(self, points: Floats) -> Floats:
        top = points[:, 1].max()
        x, _, z = points[points[:, 1] > top - 0.4 * self._size_m].mean(axis=0)
        return np.array([x, top, z])
