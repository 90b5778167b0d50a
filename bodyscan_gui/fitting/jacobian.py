"""How points of the projected body move with the shape, the pose and the camera."""

import numpy as np
from numba import njit

from bodyscan_gui.body.model import BodyModel
from bodyscan_gui.body.posing import Posture, joint_rows, offset_slopes
from bodyscan_gui.body.skeleton import HINGE_JOINTS, PARENTS
from bodyscan_gui.fitting.camera import SHIFT_X
from bodyscan_gui.support.arrays import Floats, Indices


def movement(
    model: BodyModel, posture: Posture, posed: Floats, view: Floats, pairs: Indices, shares: Floats, along: Floats
) -> Floats:
    """(rows, components + VIEW_SIZE), with EDGE's column left at zero.

    Row i is for the place `shares[i]` of the way between the points `pairs[i]`, and gives the derivative of its
    position on the canvas, dotted with `along[i]`.
    """
    anatomy = model.anatomy
    by_shape = offset_slopes(posture.rotations, model.directions[joint_rows(anatomy)])
    by_load = _joint_slopes(by_shape, posture.joints, posture.axes, PARENTS, HINGE_JOINTS)
    rig = anatomy.skin_joints, anatomy.skin_weights, posture.rotations
    return _rows(pairs, shares, along, posed, view[SHIFT_X:], model.directions, *rig, by_load)


@njit(cache=True, nogil=True, fastmath=True)
def _joint_slopes(by_shape: Floats, joints: Floats, axes: Floats, parents: Indices, hinge_joints: Indices) -> Floats:
    """(joints, 6, components + hinges): how each joint's frame shifts, and then turns, about the origin."""
    components = by_shape.shape[2]
    slopes = np.zeros((len(joints), 6, components + len(axes)), np.float32)
    for joint in range(len(joints)):
        for row in range(3):
            for component in range(components):
                slopes[joint, row, component] = by_shape[joint, row, component]
        mover = joint
        for hinge in range(len(axes) - 1, -1, -1):
            while mover > hinge_joints[hinge]:
                mover = parents[mover]
            for row in range(3 * (mover == hinge_joints[hinge])):
                a, b, column = (row + 1) % 3, (row + 2) % 3, components + hinge
                slopes[joint, row, column] = joints[mover, a] * axes[hinge, b] - joints[mover, b] * axes[hinge, a]
                slopes[joint, 3 + row, column] = axes[hinge, row]
    return slopes


@njit(cache=True, nogil=True, fastmath=True)
def _rows(
    pairs: Indices,
    shares: Floats,
    along: Floats,
    posed: Floats,
    camera: Floats,
    directions: Floats,
    skin_joints: Indices,
    skin_weights: Floats,
    rotations: Floats,
    by_load: Floats,
) -> Floats:
    rows = np.zeros((len(pairs), by_load.shape[2] + len(camera)), np.float32)
    scale = np.exp(camera[2])
    nearness = scale / np.exp(camera[3])
    # For each joint, the force on the skin that it carries, and that force's moment about the origin.
    loads = np.zeros((len(rotations), 6), np.float32)
    for index in range(len(pairs)):
        row = rows[index]
        for end in range(2 if shares[index] else 1):
            point, share = pairs[index, end], shares[index] if end else 1 - shares[index]
            x, y, z = posed[point, 0], posed[point, 1], posed[point, 2]
            growth = 1 / max(0.2, 1 - nearness * z)
            by_x, by_y = share * growth * along[index, 0], share * growth * along[index, 1]
            by_depth = (by_x * (scale * x + camera[0]) + by_y * (scale * y + camera[1])) * growth * nearness
            row[-5] += by_x
            row[-4] += by_y
            row[-3] += scale * (by_x * x + by_y * y) + by_depth * z
            row[-2] -= by_depth * z
            at_rest_x = at_rest_y = at_rest_z = np.float32(0)
            for slot in range(skin_weights.shape[1]):
                weight, joint = skin_weights[point, slot], skin_joints[point, slot]
                if weight == 0:
                    break
                gx, gy = np.float32(weight * scale * by_x), np.float32(weight * scale * by_y)
                gz = np.float32(weight * by_depth)
                turned = rotations[joint]
                at_rest_x += gx * turned[0, 0] + gy * turned[1, 0] + gz * turned[2, 0]
                at_rest_y += gx * turned[0, 1] + gy * turned[1, 1] + gz * turned[2, 1]
                at_rest_z += gx * turned[0, 2] + gy * turned[1, 2] + gz * turned[2, 2]
                for column, load in enumerate((gx, gy, gz, y * gz - z * gy, z * gx - x * gz, x * gy - y * gx)):
                    loads[joint, column] += load
            _add(row, directions[point], at_rest_x, at_rest_y, at_rest_z)
        for joint in range(len(loads)):
            if loads[joint, 0] != 0 or loads[joint, 1] != 0:
                _add(row, by_load[joint], loads[joint, 0], loads[joint, 1], loads[joint, 2])
                _add(row, by_load[joint, 3:], loads[joint, 3], loads[joint, 4], loads[joint, 5])
                loads[joint] = 0
    return rows


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _add(row: Floats, directions: Floats, x: float, y: float, z: float) -> None:
    for component in range(directions.shape[1]):
        row[component] += x * directions[0, component] + y * directions[1, component] + z * directions[2, component]
