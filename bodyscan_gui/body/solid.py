"""Volume and surface area of a mesh, with their gradients."""

import numpy as np
from numba import njit

from bodyscan_gui.support.arrays import Floats, Indices


@njit(cache=True, nogil=True, fastmath=True)
def volume(vertices: Floats, faces: Indices, apex: Floats) -> tuple[float, Floats]:
    """The volume of the cone from `apex` over `faces`, and its gradient (vertices, 3).

    For a closed mesh the apex does not matter. For a limb, the centre of its opening closes it.
    """
    gradient = np.zeros(vertices.shape, np.float32)
    total = 0.0
    for face in range(len(faces)):
        a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        ax, ay, az = vertices[a, 0] - apex[0], vertices[a, 1] - apex[1], vertices[a, 2] - apex[2]
        bx, by, bz = vertices[b, 0] - apex[0], vertices[b, 1] - apex[1], vertices[b, 2] - apex[2]
        cx, cy, cz = vertices[c, 0] - apex[0], vertices[c, 1] - apex[1], vertices[c, 2] - apex[2]
        x, y, z = by * cz - bz * cy, bz * cx - bx * cz, bx * cy - by * cx
        total += ax * x + ay * y + az * z
        _add_to(gradient, a, x, y, z)
        _add_to(gradient, b, cy * az - cz * ay, cz * ax - cx * az, cx * ay - cy * ax)
        _add_to(gradient, c, ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)
    gradient /= 6
    return total / 6, gradient


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _add_to(gradient: Floats, vertex: int, x: float, y: float, z: float) -> None:
    gradient[vertex, 0] += x
    gradient[vertex, 1] += y
    gradient[vertex, 2] += z


@njit(cache=True, nogil=True, fastmath=True)
def area(vertices: Floats, faces: Indices) -> tuple[float, Floats]:
    """The area of `faces`, and its gradient (vertices, 3)."""
    gradient = np.zeros(vertices.shape, np.float32)
    total = 0.0
    for face in range(len(faces)):
        a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        ux, uy, uz = vertices[b, 0] - vertices[a, 0], vertices[b, 1] - vertices[a, 1], vertices[b, 2] - vertices[a, 2]
        vx, vy, vz = vertices[c, 0] - vertices[a, 0], vertices[c, 1] - vertices[a, 1], vertices[c, 2] - vertices[a, 2]
        nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        doubled = np.sqrt(nx * nx + ny * ny + nz * nz) + 1e-20
        total += doubled / 2
        for vertex, x, y, z in ((a, vx - ux, vy - uy, vz - uz), (b, -vx, -vy, -vz), (c, ux, uy, uz)):
            gradient[vertex, 0] += (ny * z - nz * y) / (2 * doubled)
            gradient[vertex, 1] += (nz * x - nx * z) / (2 * doubled)
            gradient[vertex, 2] += (nx * y - ny * x) / (2 * doubled)
    return total, gradient
