"""A tape laid around a mesh in one plane: it bridges hollows, so its path is the cut's convex hull."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from bodyscan_gui.support.arrays import Floats, Indices

UP = np.array([0.0, 1.0, 0.0])


@dataclass(frozen=True, eq=False)
class Loop:
    """A closed path whose every corner lies on an edge of the mesh."""

    length: float
    path: Floats
    """(corners, 3)"""
    edges: Indices
    """(corners, 2)"""
    shares: Floats
    """(corners,) how far along its edge each corner lies."""
    normal: Floats

    def length_gradient(self) -> Floats:
        """(corners, 3): how the length changes as each corner moves."""
        steps = np.diff(self.path[np.arange(-1, len(self.path) + 1) % len(self.path)], axis=0)
        steps /= np.linalg.norm(steps, axis=1, keepdims=True) + 1e-12
        return steps[:-1] - steps[1:]

    def pull_back(self, points: Floats, corner_gradient: Floats) -> tuple[Indices, Floats, Floats]:
        """Turn a gradient on the corners into one on mesh vertices and one on the plane's origin.

        A corner stays in the plane, so it slides along its edge when either of them moves.
        """
        along = points[self.edges[:, 1]] - points[self.edges[:, 0]]
        sliding = np.outer((corner_gradient * along).sum(axis=1) / (along @ self.normal), self.normal)
        held = corner_gradient - sliding
        shares = self.shares[:, None]
        return self.edges.T.ravel(), np.concatenate([held * (1 - shares), held * shares]), sliding.sum(axis=0)


def lay_tape(points: Floats, edges: Indices, origin: Floats, normal: Floats = UP) -> Loop | None:
    """The tape around those of `edges` that cross the plane; None where the plane misses them."""
    crossing, shares, cut, flat = _cut(points, edges, origin, normal)
    if len(crossing) < 3:
        return None
    hull = cv2.convexHull(flat, returnPoints=False).ravel()
    return Loop(cv2.arcLength(flat[hull], True), cut[hull], edges[crossing[hull], :2], shares[hull], normal)


@njit(cache=True, nogil=True)
def _cut(points: Floats, edges: Indices, origin: Floats, normal: Floats) -> tuple[Indices, Floats, Floats, Floats]:
    """The crossing edges, the share along each, and the crossings in space and in the plane's own axes."""
    nx, ny, nz = normal[0], normal[1], normal[2]
    level = nx * origin[0] + ny * origin[1] + nz * origin[2]
    # No tape lies in a plane that faces forward, so (ny, -nx, 0) never vanishes.
    size = np.hypot(nx, ny)
    ax, ay = ny / size, -nx / size
    crossing = np.empty(len(edges), np.int64)
    shares = np.empty(len(edges))
    cut = np.empty((len(edges), 3))
    flat = np.empty((len(edges), 2), np.float32)
    count = 0
    for edge in range(len(edges)):
        a, b = np.uint32(edges[edge, 0]), np.uint32(edges[edge, 1])
        above_a = nx * points[a, 0] + ny * points[a, 1] + nz * points[a, 2] - level
        above_b = nx * points[b, 0] + ny * points[b, 1] + nz * points[b, 2] - level
        if (above_a > 0) == (above_b > 0):
            continue
        crossing[count] = edge
        shares[count] = above_a / (above_a - above_b)
        for axis in range(3):
            cut[count, axis] = points[a, axis] + shares[count] * (points[b, axis] - points[a, axis])
        x, y, z = cut[count, 0] - origin[0], cut[count, 1] - origin[1], cut[count, 2] - origin[2]
        flat[count, 0] = ax * x + ay * y
        flat[count, 1] = -nz * ay * x + nz * ax * y - size * z
        count += 1
    return crossing[:count], shares[:count], cut[:count], flat[:count]
