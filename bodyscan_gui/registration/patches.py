"""Scanners deliver a surface in patches, which need not share vertices, nor agree on which side is out."""

import numpy as np
import trimesh
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from bodyscan_gui.registration.skin import area_vectors, sample_surface
from bodyscan_gui.support.arrays import Floats, Indices, Mask

_DIRECTIONS = trimesh.creation.icosphere(1).vertices
"""42 directions from which the surface is looked at."""
_SAMPLES = 120_000
_CELL = 0.012
"""Of the square root of the area: about 15 mm on a body, so that some 15 samples fall in a cell."""


def clusters(vertices: Floats, faces: Indices, reach: float, may_join: Mask) -> Indices:
    """(faces,) a label for each piece. Pieces are one if vertices that `may_join` lie within about `reach`."""
    starts, ends, count = [faces.ravel()], [np.roll(faces, 1, axis=1).ravel()], len(vertices)
    rows = np.flatnonzero(may_join)
    for shift in (0, 1 / 3, 2 / 3) if len(rows) else ():
        cells = np.floor((vertices[rows] - vertices[rows].min(axis=0)) / reach + shift).astype(np.int64)
        _, first, cell = np.unique(cells @ [1, 2**20, 2**40], return_index=True, return_inverse=True)
        starts, ends = [*starts, rows], [*ends, rows[first[cell]]]
    return _components(np.concatenate(starts), np.concatenate(ends), count)[faces[:, 0]]


def turned_outward(vertices: Floats, faces: Indices) -> Indices:
    """The faces, each anticlockwise from outside."""
    starts, ends = faces.ravel().astype(np.int64), np.roll(faces, -1, axis=1).ravel()
    edges = np.minimum(starts, ends) * len(vertices) + np.maximum(starts, ends)
    order = np.argsort(edges)
    # Only an edge of exactly two faces says that they are one sheet.
    is_pair = np.diff(edges[order], prepend=-1, append=-1) == 0
    at = np.flatnonzero(is_pair[1:-1] & ~is_pair[:-2] & ~is_pair[2:])
    first, second = order[at], order[at + 1]
    agree = starts[first] != starts[second]
    patch = _components(first[agree] // 3, second[agree] // 3, len(faces))
    if not patch.any():
        volume = np.vdot(vertices[faces[:, 0]] - vertices.mean(axis=0), area_vectors(vertices, faces))
        return faces if volume > 0 else faces[:, ::-1]
    votes = seen = _votes_from_outside(vertices, faces, patch)
    # A patch in an armpit is never seen, but lies the other way from those that it meets along an edge.
    here, there = patch[np.r_[first[~agree], second[~agree]] // 3], patch[np.r_[second[~agree], first[~agree]] // 3]
    for _ in range(8):
        votes = seen - np.bincount(here, np.sign(votes)[there], len(seen)) + 0.5 * np.sign(votes)
    return np.where((votes[patch] < 0)[:, None], faces[:, ::-1], faces)


def _votes_from_outside(vertices: Floats, faces: Indices, patch: Indices) -> Floats:
    """(patches,) how much more often the front is seen than the back."""
    vectors = area_vectors(vertices, faces)
    areas = np.linalg.norm(vectors, axis=1)
    points, sampled = sample_surface(vertices, faces, _SAMPLES)
    points = ((points - points.mean(axis=0)) / (_CELL * np.sqrt(areas.sum()))).astype(np.float32)
    normals, votes = (vectors / areas[:, None])[sampled].astype(np.float32), np.zeros(patch.max() + 1)
    for direction in _DIRECTIONS:
        axes = trimesh.geometry.align_vectors(direction, [0, 0, 1])[:3, :3].astype(np.float32)
        across, up, towards = axes @ points.T
        cells = (across.astype(np.int32) % 1024) * 1024 + (up - up.min()).astype(np.int32) % 1024
        nearest = np.full(1024**2, -np.inf, np.float32)
        np.maximum.at(nearest, cells, towards)
        facing = normals @ axes[2]
        # At a glancing angle, the far side of a limb is as near as its near side.
        is_seen = (towards > nearest[cells] - 0.7) & (np.abs(facing) > 0.5)
        votes += np.bincount(patch[sampled[is_seen]], facing[is_seen], len(votes))
    return votes


def _components(starts: Indices, ends: Indices, count: int) -> Indices:
    links = sparse.coo_array((np.ones(len(starts), bool), (starts, ends)), shape=(count, count))
    return connected_components(links, directed=False)[1]
