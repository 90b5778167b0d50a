"""Deforming a template onto a scan, with the data, smoothness and landmark terms of the head-shape paper (2018)."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from bodyscan_gui.body.render import vertex_normals
from bodyscan_gui.registration.skin import ScanSurface, on_rim
from bodyscan_gui.registration.template import Template
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.support.progress import Progress

# Lengths are shares of the template's size, which is about 25 cm for a head and 75 cm for a body.
_BEND_STAGES = ((14, 0.08, 4), (50, 0.04, 5), (120, 0.025, 6), (224, 0.015, 6), (224, 0.008, 5))
"""Modes, the reach of a match, and steps."""
_BEND_POINTS = 2500
_INDEPENDENT_POINTS = 1000
_NORMAL_WEIGHT = 0.04
"""Normals 60 degrees apart count as this much distance."""
_LANDMARK_SD = 0.008
_DRAPE_STAGES = ((0.04, 0.025, 2), (0.014, 0.014, 2), (0.005, 0.008, 3))
"""The length of smoothing along the skin, the reach of a match, and steps."""
_LEAST_WEIGHT = 1e-4
"""Holds a loose piece, such as an eyeball, where the bending left it."""


def bend(
    template: Template, skin: ScanSurface, landmarks: Mapping[str, Floats], progress: Progress, roughly: bool = False
) -> Floats:
    """The template's vertices under the likeliest smooth field.

    Distance is taken to the scan's tangent planes, so that features can slide into place.
    """
    size, modes = template.size_m, template.modes
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(template.is_fitted))[:_BEND_POINTS]
    # Halfway between counting vertices and counting area: vertices crowd where the features are.
    shares = np.sqrt(template.surface.areas[chosen])
    shares *= _INDEPENDENT_POINTS / shares.sum()
    is_inner = template.is_fitted & ~on_rim(template.faces)
    samples, sample_normals = skin.samples[:_BEND_POINTS], skin.normals[skin.sample_faces[:_BEND_POINTS]]
    marked = modes[[template.vertex_at(name) for name in landmarks]] / (_LANDMARK_SD * size)
    asked = np.reshape([landmarks[name] - template.landmarks[name] for name in landmarks], (-1, 3))
    vertices = template.vertices
    for done, (count, reach, steps) in enumerate(_BEND_STAGES[: 2 if roughly else None]):
        progress(done / len(_BEND_STAGES), "Bending the template")
        fields, reach_m = modes[:, :count], reach * size
        prior = np.kron(np.eye(3), np.eye(fields.shape[1]) + marked[:, :count].T @ marked[:, :count])
        landmark_term = (asked.T @ marked[:, :count]).ravel() / (_LANDMARK_SD * size)
        for _ in range(steps):
            normals = vertex_normals(vertices, template.faces)
            out = skin.nearest(vertices[chosen], 1 if reach > 0.02 else 2)
            # Matched from the scan too, by place and normal, a protruding ear or nose attracts the template's.
            tree = KDTree(np.hstack([vertices, _NORMAL_WEIGHT * size * normals]), balanced_tree=False)
            apart, back = tree.query(np.hstack([samples, _NORMAL_WEIGHT * size * sample_normals]), eps=0.3)
            back_trust = is_inner[back] / (1 + (apart / max(reach_m, _NORMAL_WEIGHT * size)) ** 2) ** 2
            weights = np.r_[out.trust(normals[chosen], reach_m) * shares, back_trust * shares.mean()]
            at, places = np.r_[chosen, back], np.vstack([out.places, samples])
            along = np.vstack([out.normals, (sample_normals + normals[back]) / 2]) * np.sqrt(weights)[:, None] / reach_m
            rows = (along.astype(np.float32)[:, :, None] * fields[at, None]).reshape(len(at), -1)
            gaps = (along * (places - template.vertices[at])).sum(axis=1).astype(np.float32)
            amounts = cho_solve(cho_factor(rows.T @ rows + prior), gaps @ rows + landmark_term)
            vertices = template.vertices + fields @ amounts.reshape(3, -1).T
    return vertices


def drape(template: Template, start: Floats, skin: ScanSurface, smoothness: float, progress: Progress) -> Floats:
    """Move each vertex from `start` to the scan, under a membrane penalty that also fills the scan's holes."""
    surface, size = template.surface, template.size_m
    vertices = start
    for done, (spread, reach, steps) in enumerate(_DRAPE_STAGES):
        progress(done / len(_DRAPE_STAGES), "Fitting the detail")
        for step in range(steps):
            matches = skin.nearest(vertices)
            trust = template.is_fitted * matches.trust(vertex_normals(vertices, template.faces), reach * size)
            if not step:
                # The weights stay for a stage, so that one factorisation serves it.
                weights = surface.areas * trust
                stiffness = (smoothness * spread * size) ** 2 * surface.laplacian
                system = sparse.csc_array(sparse.diags_array(weights + _LEAST_WEIGHT * surface.areas) + stiffness)
                solver = splu(system, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
            targets = np.where(trust[:, None] > 0, matches.places, vertices)
            vertices = start + solver.solve(weights[:, None] * (targets - start))
    return vertices
