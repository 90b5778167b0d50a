"""The outline of a projected mesh, found exactly and without drawing it.

A *fold* is an edge between a face that looks at the camera and one that looks away. The folds form closed loops, and
their winding number about a point counts the layers of skin that cover it.
"""

import numpy as np
from numba import njit

from bodyscan_gui.support.arrays import Floats, Indices, Mask

_BANDS = 192
_JUST_OUTSIDE = 2e-4
_GOLDEN_RATIO = 1.618033988749895


@njit(cache=True, nogil=True, fastmath=True)
def find_folds(projected: Floats, faces: Indices, edges: Indices) -> Indices:
    """(folds, 2) vertex pairs, with the body on the left when y is up."""
    facing = np.empty(len(faces), np.bool_)
    for face in range(len(faces)):
        # Unsigned indices save a test for counting from the end.
        a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        ax, ay = projected[a, 0], projected[a, 1]
        facing[face] = (projected[b, 0] - ax) * (projected[c, 1] - ay) > (projected[c, 0] - ax) * (projected[b, 1] - ay)
    folds = np.empty((len(edges), 2), np.int32)
    count = 0
    for edge in range(len(edges)):
        forward = facing[np.uint32(edges[edge, 2])]
        if forward != facing[np.uint32(edges[edge, 3])]:
            folds[count, 0] = edges[edge, 0 if forward else 1]
            folds[count, 1] = edges[edge, 1 if forward else 0]
            count += 1
    return folds[:count]


@njit(cache=True, nogil=True, fastmath=True)
def sample_rim(
    projected: Floats, folds: Indices, spacing: float, half_width: float, half_height: float
) -> tuple[Indices, Floats, Floats, Floats]:
    """Points, about `spacing` apart or less, on the folds that no other skin covers and that lie inside the frame.

    Returns each one's vertex pair, its share of the way between them, (x, y, normal x, normal y), and the length of
    outline that it stands for.
    """
    segments = np.empty((len(folds), 4), np.float32)
    room = 0
    for fold in range(len(folds)):
        for column in range(4):
            segments[fold, column] = projected[folds[fold, column // 2], column % 2]
        reach = abs(segments[fold, 2] - segments[fold, 0]) + abs(segments[fold, 3] - segments[fold, 1])
        room += int(reach / spacing) + 2
    starts, members = _sort_into_bands(segments, half_height)
    pairs, shares = np.empty((room, 2), np.int32), np.empty(room, np.float32)
    samples, lengths = np.empty((room, 4), np.float32), np.empty(room, np.float32)
    count = 0
    for fold in range(len(folds)):
        x0, y0 = segments[fold, 0], segments[fold, 1]
        dx, dy = segments[fold, 2] - x0, segments[fold, 3] - y0
        length = np.sqrt(dx * dx + dy * dy)
        # Fingers and toes have hundreds of short folds. A few, picked by a hash, stand for them all.
        stands_for, hashed = max(length, spacing / 2), (folds[fold, 0] + 31 * folds[fold, 1]) * _GOLDEN_RATIO
        if length <= stands_for * (hashed - np.floor(hashed)):
            continue
        pieces = int(length / spacing) + 1
        for piece in range(pieces):
            share = (piece + 0.5) / pieces
            x, y, normal_x, normal_y = x0 + share * dx, y0 + share * dy, dy / length, -dx / length
            if abs(x) > half_width or abs(y) > half_height:
                continue
            probe_x, probe_y = x + _JUST_OUTSIDE * normal_x, y + _JUST_OUTSIDE * normal_y
            band = _band(probe_y, half_height)
            if _winding(members, starts[band], starts[band + 1], np.float32(probe_x), np.float32(probe_y)) == 0:
                pairs[count, 0], pairs[count, 1] = folds[fold, 0], folds[fold, 1]
                samples[count, 0], samples[count, 1], samples[count, 2], samples[count, 3] = x, y, normal_x, normal_y
                shares[count], lengths[count] = share, stands_for / pieces
                count += 1
    return pairs[:count], shares[:count], samples[:count], lengths[:count]


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _winding(members: Floats, first: int, stop: int, x: np.float32, y: np.float32) -> int:
    """Without branches, and with an unsigned index, so that the loop is vectorised."""
    winding = 0
    for at in range(np.uint64(first), np.uint64(stop)):
        is_right = members[0, at] + (y - members[1, at]) * members[3, at] > x
        winding += is_right * (int(members[2, at] > y) - int(members[1, at] > y))
    return winding


@njit(cache=True, nogil=True, fastmath=True)
def _band(y: float, half_height: float) -> int:
    return min(_BANDS - 1, max(0, int((y / half_height + 1) * (_BANDS / 2))))


@njit(cache=True, nogil=True, fastmath=True)
def _sort_into_bands(segments: Floats, half_height: float) -> tuple[Indices, Floats]:
    """The segments that reach into each level band, as `members[:, starts[band]:starts[band + 1]]`.

    The four rows are the start's x and y, the end's y, and x's slope by y.
    """
    reach = np.empty((len(segments), 2), np.int32)
    ends = np.zeros(_BANDS + 1, np.int32)
    for index in range(len(segments)):
        a, b = _band(segments[index, 1], half_height), _band(segments[index, 3], half_height)
        reach[index, 0], reach[index, 1] = min(a, b), max(a, b) + 1
        for band in range(reach[index, 0], reach[index, 1]):
            ends[band] += 1
    for band in range(_BANDS):
        ends[band + 1] += ends[band]
    members = np.empty((4, ends[-1]), np.float32)
    for index in range(len(segments)):
        x0, y0, x1, y1 = segments[index, 0], segments[index, 1], segments[index, 2], segments[index, 3]
        slope = (x1 - x0) / (y1 - y0) if y1 != y0 else 0
        for band in range(reach[index, 0], reach[index, 1]):
            ends[band] -= 1
            at = ends[band]
            members[0, at], members[1, at], members[2, at], members[3, at] = x0, y0, y1, slope
    return ends, members


@njit(cache=True, nogil=True)
def fill(points_px: Floats, folds: Indices, width: int, height: int) -> Mask:
    """The pixels whose centres the mesh covers."""
    steps = np.zeros((height, width + 1), np.int8)
    left, right = np.full(height, width), np.zeros(height, np.int64)
    for fold in range(len(folds)):
        a, b = folds[fold, 0], folds[fold, 1]
        ax, ay, bx, by = points_px[a, 0], points_px[a, 1], points_px[b, 0], points_px[b, 1]
        for y in range(max(0, int(np.ceil(min(ay, by)))), min(height, int(np.ceil(max(ay, by))))):
            x = min(width, max(0, int(np.ceil(ax + (y - ay) / (by - ay) * (bx - ax)))))
            steps[y, x] += 1 if by > ay else -1
            left[y], right[y] = min(left[y], x), max(right[y], x)
    covered = np.zeros((height, width), np.bool_)
    for y in range(height):
        winding = 0
        for x in range(left[y], right[y]):
            winding += steps[y, x]
            covered[y, x] = winding != 0
    return covered
