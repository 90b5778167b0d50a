"""Anny's mesh made lighter, closed and plain: a patient is shown a mannequin, not a nude."""

import numpy as np
import pymeshlab
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from bodyscan_gui.arrays import Floats, Indices, Mask

_FACE_COUNT = 11000
# Half-axes of the ellipsoid that is smoothed over around each feature.
_SMOOTHED_M = {
    "nipple": (0.03, 0.03, 0.03),
    "navel": (0.02, 0.02, 0.03),
    "eye": (0.019, 0.012, 0.04),
    "mouth": (0.03, 0.014, 0.06),
}


class Mannequin:
    """A linear map from Anny's vertices to the mannequin's."""

    def __init__(self, vertices: Floats, outer_faces: Indices, features: dict[str, Floats], fineness: Floats) -> None:
        """`fineness` is near one on the head, hands and feet, which lose most of their triangles."""
        self._closed, faces = _close(vertices, outer_faces)
        closed = vertices[self._closed]
        start, end = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
        ring_mean = sparse.csr_array((1 / np.bincount(start)[start], (start, end)))
        roughness = sparse.eye_array(len(closed)) - ring_mean
        mirrored = np.column_stack([-np.abs(closed[:, 0]), closed[:, 1:]])
        near = [np.linalg.norm((mirrored - features[name]) / axes, axis=1) < 1 for name, axes in _SMOOTHED_M.items()]
        on_face = np.linalg.norm((mirrored - features["nose"]) / (0.06, 0.06, 0.06), axis=1) < 1
        self._held: Mask = ~np.any(near, axis=0)
        stiffness = sparse.diags_array(np.where(self._held, 1.5 * on_face, 1.0))
        self._smoother = splu(sparse.csc_array(sparse.diags_array(self._held.astype(float)) + stiffness @ roughness))
        self._thinned, self.faces = _thin(self._smooth(vertices), faces, fineness[self._closed])
        self.sources = self._closed[self._thinned]

    def __call__(self, vertices: Floats) -> Floats:
        return self._smooth(vertices)[self._thinned]

    def _smooth(self, vertices: Floats) -> Floats:
        return self._smoother.solve(vertices[self._closed] * self._held[:, None])


def _close(vertices: Floats, faces: Indices) -> tuple[Indices, Indices]:
    meshes = pymeshlab.MeshSet()
    meshes.add_mesh(pymeshlab.Mesh(vertices, faces))
    meshes.meshing_remove_connected_component_by_face_number(mincomponentsize=1000)
    meshes.meshing_repair_non_manifold_vertices()
    meshes.meshing_close_holes(maxholesize=500, selfintersection=False)
    return _survivors(meshes, vertices)


def _thin(vertices: Floats, faces: Indices, fineness: Floats) -> tuple[Indices, Indices]:
    meshes = pymeshlab.MeshSet()
    meshes.add_mesh(pymeshlab.Mesh(vertices, faces, v_scalar_array=fineness))
    meshes.compute_selection_by_condition_per_face(condselect="q0 > 0.8 && q1 > 0.8 && q2 > 0.8")
    mesh = meshes.current_mesh()
    meshes.meshing_decimation_quadric_edge_collapse(
        targetfacenum=_FACE_COUNT - (mesh.face_number() - mesh.selected_face_number()),
        selected=True,
        optimalplacement=False,
        preservetopology=True,
        preservenormal=True,
        qualitythr=0.7,
    )
    return _survivors(meshes, vertices)


def _survivors(meshes: pymeshlab.MeshSet, vertices: Floats) -> tuple[Indices, Indices]:
    """Which of `vertices` the mesh still has, and its faces."""
    mesh = meshes.current_mesh()
    mesh.compact()
    return KDTree(vertices).query(mesh.vertex_matrix())[1], mesh.face_matrix().astype(np.int32)
