"""Pairs the body's rim with the mask's outline, both ways, and turns the pairs into robust residuals."""

import numpy as np
from numba import njit

from bodyscan_gui.support.arrays import Floats, Indices

_BANDS = 128


@njit(cache=True, nogil=True, fastmath=True)
def nearest(queries: Floats, among: Floats, normal_worth: float) -> Indices:
    """For each (x, y, normal x, normal y), the index of the closest in place and direction together."""
    low = among[:, 1].min()
    band_height = (among[:, 1].max() - low) / _BANDS + np.float32(1e-6)
    # Level bands, each a linked list of its points: a query looks only as far up and down as its best so far.
    first, following = np.full(_BANDS, -1, np.int32), np.empty(len(among), np.int32)
    for index in range(len(among)):
        band = int((among[index, 1] - low) / band_height)
        first[band], following[index] = index, first[band]
    found, worth = np.zeros(len(queries), np.int64), np.float32(normal_worth**2)
    for query in range(len(queries)):
        x, y, normal_x, normal_y = queries[query, 0], queries[query, 1], queries[query, 2], queries[query, 3]
        own_band = min(_BANDS - 1, max(0, int((y - low) / band_height)))
        best, closest = np.float32(1e9), 0
        for band, direction in ((own_band, 1), (own_band - 1, -1)):
            while 0 <= band < _BANDS:
                if max(0, direction * (low + (band + (direction < 0)) * band_height - y)) ** 2 >= best:
                    break
                index = first[band]
                while index >= 0:
                    turned = (among[index, 2] - normal_x) ** 2 + (among[index, 3] - normal_y) ** 2
                    cost = (among[index, 0] - x) ** 2 + (among[index, 1] - y) ** 2 + worth * turned
                    best, closest = min(best, cost), index if cost < best else closest
                    index = following[index]
                band += direction
        found[query] = closest
    return found


@njit(cache=True, nogil=True, fastmath=True)
def outline_residuals(
    rim: Floats,
    rim_lengths: Floats,
    rim_parts: Indices,
    outline: Floats,
    spacing: float,
    edge: float,
    normal_worth: float,
    part_weights: Floats,
    reaches: Floats,
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each rim point's direction, gap and weight, pooled over all the pairs that it is in, and each part's energy.

    The loss is Cauchy's. `reaches` is (2, parts): its scale where the mask lies inside the body, then outside.
    """
    of_rim, of_outline = nearest(rim, outline, normal_worth), nearest(outline, rim, normal_worth)
    directions = np.zeros((len(rim), 2), np.float32)
    gaps, weights = np.zeros(len(rim), np.float32), np.zeros(len(rim), np.float32)
    energies = np.zeros(len(part_weights))
    for pair in range(len(rim) + len(outline)):
        if pair < len(rim):
            own, other, length = pair, of_rim[pair], float(rim_lengths[pair])
        else:
            own, other, length = of_outline[pair - len(rim)], pair - len(rim), spacing
        # On a curve, the mean of the two normals is square to the chord, so a true fit has no gap.
        normal_x, normal_y = rim[own, 2] + outline[other, 2], rim[own, 3] + outline[other, 3]
        size = np.sqrt(normal_x**2 + normal_y**2) + 1e-6
        normal_x, normal_y = normal_x / size, normal_y / size
        dx, dy = outline[other, 0] - rim[own, 0], outline[other, 1] - rim[own, 1]
        gap = dx * normal_x + dy * normal_y - edge
        astray = max(0.0, abs(dx * normal_y - dy * normal_x) - spacing)
        reach = reaches[int(gap > 0), rim_parts[own]]
        fading = 1 + (gap**2 + astray**2) / reach**2
        share = part_weights[rim_parts[own]] * length / 2
        energies[rim_parts[own]] += share * reach**2 * np.log(fading)
        weight = share / fading
        weights[own] += weight
        gaps[own] += weight * gap
        directions[own, 0] += weight * normal_x
        directions[own, 1] += weight * normal_y
    for own in range(len(rim)):
        gaps[own] /= weights[own] + 1e-20
        directions[own, 0] /= weights[own] + 1e-20
        directions[own, 1] /= weights[own] + 1e-20
    return directions, gaps, weights, energies
