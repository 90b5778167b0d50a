"""Finding the nearest place on a scan's surface."""

from dataclasses import dataclass

import numpy as np
import trimesh
from scipy.spatial import KDTree

from bodyscan_gui.body.render import vertex_normals
from bodyscan_gui.support.arrays import Floats, Indices, Mask

_SAMPLES = 40_000
_SEAM_M = 0.001
"""A crack between two patches is no hole."""
_LEAST_FACING = 0.5
"""The cosine of the widest angle between two normals that can be the same skin."""


def area_vectors(vertices: Floats, faces: Indices) -> Floats:
    """(faces, 3): each face's normal, as long as its area."""
    a, b, c = vertices[faces].transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


def sample_surface(vertices: Floats, faces: Indices, count: int) -> tuple[Floats, Indices]:
    """Points spread by area, in random order and the same each time, with the face of each."""
    rng, areas = np.random.default_rng(0), np.linalg.norm(area_vectors(vertices, faces), axis=1)
    chosen = rng.choice(len(faces), count, p=areas / areas.sum())
    return np.einsum("pc,pca->pa", rng.dirichlet(np.ones(3), count), vertices[faces[chosen]]), chosen


def face_normals(vertices: Floats, faces: Indices) -> Floats:
    """From the corners' normals, which noise disturbs less than the face's own."""
    normals = vertex_normals(vertices, faces)[faces].sum(axis=1)
    return normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-20)


def on_rim(faces: Indices, vertex_count: int = 0) -> Mask:
    """(vertices,). Around a vertex inside the surface, each neighbour comes once before it and once after."""
    before_minus_after = np.roll(faces, 1, axis=1) - np.roll(faces, -1, axis=1)
    return np.bincount(faces.ravel(), before_minus_after.ravel(), vertex_count) != 0


@dataclass(frozen=True, eq=False)
class Matches:
    places: Floats
    normals: Floats
    faces: Indices
    distances: Floats
    is_over_hole: Mask
    """The scan ends before it comes under this point, so the nearest place is merely the rim."""

    def trust(self, normals: Floats, reach: float) -> Floats:
        """From 0 to 1, for points with these normals: none over a hole or back to back, and fading beyond `reach`."""
        is_facing = (normals * self.normals).sum(axis=1) > _LEAST_FACING
        return (is_facing & ~self.is_over_hole) / (1 + (self.distances / reach) ** 2) ** 2


class ScanSurface:
    def __init__(self, vertices: Floats, faces: Indices) -> None:
        self.vertices, self.faces = vertices, faces
        self.normals = face_normals(vertices, faces)
        self.samples, self.sample_faces = sample_surface(vertices, faces, _SAMPLES)
        # Centres find the small triangles, and samples the large ones.
        self._tree = KDTree(np.vstack([vertices[faces].mean(axis=1), self.samples]), 32, False, False, False)
        self._tree_faces = np.r_[np.arange(len(faces)), self.sample_faces]
        self._is_on_rim = np.any(on_rim(faces)[faces], axis=1)

    def nearest(self, points: Floats, candidates: int = 2) -> Matches:
        """Exact, among the triangles of so many `candidates`."""
        faces = self._tree_faces[self._tree.query(points, candidates, eps=0.2)[1]].reshape(len(points), candidates)
        # In millimetres, since trimesh's tolerances take a triangle of a fine scan in metres for a point.
        corners, asked = 1000 * self.vertices[self.faces[faces.ravel()]], 1000 * np.repeat(points, candidates, axis=0)
        offsets = (trimesh.triangles.closest_point(corners, asked) - asked).reshape(-1, candidates, 3) / 1000
        best = np.arange(len(points)), np.einsum("pca,pca->pc", offsets, offsets).argmin(axis=1)
        offsets, faces = offsets[best], faces[best]
        distances, normals = np.linalg.norm(offsets, axis=1), self.normals[faces]
        is_aside = np.abs((offsets * normals).sum(axis=1)) < 0.95 * distances
        is_aside &= distances > _SEAM_M
        return Matches(points + offsets, normals, faces, distances, self._is_on_rim[faces] & is_aside)
