"""Linear blend skinning. The pelvis joint of a posed body is at the origin."""

from typing import NamedTuple

import numpy as np
from numba import njit

from bodyscan_gui.body.anatomy import Anatomy
from bodyscan_gui.body.skeleton import HINGE_AXES, HINGE_JOINTS, JOINT_NAMES, PARENTS
from bodyscan_gui.support.arrays import Floats, Indices


class Posture(NamedTuple):
    rotations: Floats
    """(joints, 3, 3)"""
    offsets: Floats
    """(joints, 3): a joint carries point p to rotation @ p + offset."""
    joints: Floats
    """(joints, 3)"""
    axes: Floats
    """(hinges, 3)"""


def joint_rows(anatomy: Anatomy) -> slice:
    """The joints are the first landmarks."""
    return slice(anatomy.vertex_count, anatomy.vertex_count + len(JOINT_NAMES))


def posture_of(anatomy: Anatomy, points: Floats, pose: Floats) -> Posture:
    return Posture(*_kinematics(points[joint_rows(anatomy)], pose, PARENTS, HINGE_JOINTS, HINGE_AXES))


def posed_points(anatomy: Anatomy, points: Floats, pose: Floats) -> Floats:
    posture = posture_of(anatomy, points, pose)
    return skin(points, anatomy.skin_joints, anatomy.skin_weights, posture.rotations, posture.offsets)


def offset_slopes(rotations: Floats, joint_directions: Floats) -> Floats:
    """(joints, 3, components): how each joint's offset changes with shape."""
    return _offset_slopes(rotations, joint_directions, PARENTS)


@njit(cache=True, nogil=True, fastmath=True)
def skin(points: Floats, joints: Indices, weights: Floats, rotations: Floats, offsets: Floats) -> Floats:
    posed = np.empty(points.shape, np.float32)
    for point in range(len(points)):
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        new_x = new_y = new_z = np.float32(0)
        for slot in range(weights.shape[1]):
            weight, j = weights[point, slot], np.uint32(joints[point, slot])
            if weight == 0:
                break
            new_x += weight * (rotations[j, 0, 0] * x + rotations[j, 0, 1] * y + rotations[j, 0, 2] * z + offsets[j, 0])
            new_y += weight * (rotations[j, 1, 0] * x + rotations[j, 1, 1] * y + rotations[j, 1, 2] * z + offsets[j, 1])
            new_z += weight * (rotations[j, 2, 0] * x + rotations[j, 2, 1] * y + rotations[j, 2, 2] * z + offsets[j, 2])
        posed[point, 0], posed[point, 1], posed[point, 2] = new_x, new_y, new_z
    return posed


@njit(cache=True, nogil=True)
def _kinematics(
    rest: Floats, pose: Floats, parents: Indices, hinge_joints: Indices, hinge_axes: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    rotations = np.zeros((len(rest), 3, 3), np.float32)
    offsets, joints = np.zeros((len(rest), 3), np.float32), np.zeros((len(rest), 3), np.float32)
    axes = np.zeros((len(pose), 3), np.float32)
    hinge = 0
    for joint in range(len(rest)):
        parent, turned = parents[joint], rotations[joint]
        for row in range(3):
            for k in range(3):
                turned[row, k] = rotations[parent, row, k] if parent >= 0 else row == k
                if parent >= 0:
                    joints[joint, row] += turned[row, k] * rest[joint, k] + offsets[parent, row] / 3
        while hinge < len(pose) and hinge_joints[hinge] == joint:
            for row in range(3):
                for k in range(3):
                    axes[hinge, row] += turned[row, k] * hinge_axes[hinge, k]
            _turn_columns(turned, axes[hinge], pose[hinge])
            hinge += 1
        for row in range(3):
            offsets[joint, row] = joints[joint, row]
            for k in range(3):
                offsets[joint, row] -= turned[row, k] * rest[joint, k]
    return rotations, offsets, joints, axes


@njit(cache=True, nogil=True)
def _turn_columns(matrix: Floats, axis: Floats, angle: float) -> None:
    """Rodrigues' rotation of each column, in place."""
    sine, cosine = np.sin(angle), np.cos(angle)
    for column in range(3):
        x, y, z = matrix[0, column], matrix[1, column], matrix[2, column]
        along = (axis[0] * x + axis[1] * y + axis[2] * z) * (1 - cosine)
        matrix[0, column] = x * cosine + (axis[1] * z - axis[2] * y) * sine + axis[0] * along
        matrix[1, column] = y * cosine + (axis[2] * x - axis[0] * z) * sine + axis[1] * along
        matrix[2, column] = z * cosine + (axis[0] * y - axis[1] * x) * sine + axis[2] * along


@njit(cache=True, nogil=True, fastmath=True)
def _offset_slopes(rotations: Floats, directions: Floats, parents: Indices) -> Floats:
    slopes = np.zeros(directions.shape, np.float32)
    for joint in range(len(parents)):
        parent = parents[joint]
        for row in range(3):
            for k in range(3):
                change = (rotations[parent, row, k] if parent >= 0 else 0) - rotations[joint, row, k]
                for component in range(directions.shape[2]):
                    slopes[joint, row, component] += change * directions[joint, k, component]
            if parent >= 0:
                for component in range(directions.shape[2]):
                    slopes[joint, row, component] += slopes[parent, row, component]
    return slopes
