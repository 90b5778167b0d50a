"""Simulated DXA scans of known bodies.

The flattening here is on purpose not that of `body.lying`: each section sags under its own weight and bulges most
near the table, by an amount that grows with fat and varies along the body and between people.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from bodyscan_gui.body.parts import Part
from bodyscan_gui.body.posing import posed_points
from bodyscan_gui.body.skeleton import pose_from_degrees
from bodyscan_gui.fitting.rim import fill, find_folds
from resources.recipes.keypoints.scenes import random_lying_pose

MM_PER_PX = 2.4
USUAL_POSE = pose_from_degrees(shrug=8, arm_out=-24, arm_twist=25, elbow_bend=10, leg_out=0.5, toes_down=40)
# How far a section sinks, as a share of its depth at 30 % fat, by height as a share of stature. At the waist that is
# the difference between ANSUR II's standing depth and NHANES's supine one.
_SINKING = {0.05: 0.0, 0.2: 0.05, 0.28: 0.02, 0.42: 0.07, 0.51: 0.12, 0.62: 0.09, 0.73: 0.05, 0.84: 0.0}


@dataclass(frozen=True)
class Scan:
    tissue: np.ndarray
    bone: np.ndarray
    mask: np.ndarray


def flattened(body, rng):
    anatomy = body.model.anatomy
    vertices = body.points[: anatomy.vertex_count].astype(float)
    stature = vertices[:, 1].max()
    # Deurenberg's equation, Br J Nutr 1991.
    fat_pct = 1.2 * body.patient.bmi + 0.23 * body.patient.age_y - 10.8 * (body.patient.sex == "male") - 5.4
    softness = (max(fat_pct, 8) / 30) ** 0.5 * rng.lognormal(0, 0.2)
    levels = np.linspace(0, 1, 61)
    sinking = softness * np.interp(levels, *zip(*_SINKING.items(), strict=True))
    sinking *= np.exp(0.8 * gaussian_filter1d(rng.normal(size=len(levels)), 4))
    # From a section that keeps its girth to one that keeps its area.
    bulging = rng.uniform(0.55, 1.1)
    crotch = body.points[anatomy.landmark("crotch"), 1] / stature
    arms, right = anatomy.region(Part.ARM, Part.HAND), anatomy.on_right
    for group in (~arms & right, ~arms & ~right, arms & right, arms & ~right):
        x, y, z = vertices[group].T
        level, side = y / stature, np.sign(x.mean())
        back, front = (sign * _profile(sign * z, level, levels) for sign in (-1, 1))
        inner, outer = (sign * side * _profile(sign * side * x, level, levels) for sign in (-1, 1))
        if (group & arms).any():
            sunk, middle = np.full(len(x), 0.04 * softness), (inner + outer) / 2
        else:
            sunk = np.interp(level, levels, sinking)
            middle = (inner + outer) / 2 * np.interp(level, [crotch - 0.08, crotch], [1, 0])
        above = ((z - back) / (front - back + 1e-6)).clip(0, 1)
        vertices[group, 0] = middle + (x - middle) * (1 + bulging * sunk * 2 * (1 - above))
        vertices[group, 2] = back + (z - back) * (1 - sunk)
    vertices[:, 1] *= 1 + rng.uniform(0.002, 0.012)
    return anatomy.with_landmarks(vertices.astype(np.float32))


def _profile(values, level, levels):
    """The greatest of `values` at about each one's level."""
    bins = np.rint(level * (len(levels) - 1)).astype(int).clip(0, len(levels) - 1)
    greatest = np.full(len(levels), -np.inf)
    np.maximum.at(greatest, bins, values)
    known = np.isfinite(greatest)
    return np.interp(level, levels[known], gaussian_filter1d(maximum_filter1d(greatest[known], 2), 1))


def scan_of(body, seed=0, pose=None, table_m=(0.66, 1.95)):
    """A patient too wide for the table lies with their right side whole; one too tall loses the feet."""
    rng, anatomy = np.random.default_rng(seed), body.model.anatomy
    points = flattened(body, rng)
    posed = posed_points(anatomy, points, random_lying_pose(anatomy, points, rng) if pose is None else pose)
    left = min(-table_m[0] / 2, posed[:, 0].min() - 0.008)
    fine = 2
    columns, rows = (round(1000 * side / MM_PER_PX) for side in table_m)
    points_px = (posed[:, :2] - [left, posed[:, 1].max() + 0.03]) * [1, -1] * (1000 * fine / MM_PER_PX)
    margin = 200
    folds = find_folds(np.ascontiguousarray(posed[:, :2]), anatomy.faces, anatomy.edges)
    covered = fill(points_px + margin, folds, fine * columns + 2 * margin, fine * rows + 2 * margin)
    inward = cv2.distanceTransform(covered.view(np.uint8), cv2.DIST_L2, 5)[margin:-margin, margin:-margin]
    tissue = 16 * np.sqrt(inward).clip(max=14)
    bone = 0.55 * tissue

    def at(name):
        return points_px[anatomy.landmark(name)]

    for side in ("left", "right"):
        lung = np.zeros_like(tissue)
        cv2.ellipse(lung, ((0.6 * at("thorax") + 0.4 * at(f"{side}_shoulder")).tolist(), (70, 130), 0), 1, cv2.FILLED)
        tissue *= 1 - 0.4 * cv2.GaussianBlur(lung, (0, 0), 6)
        for chain in (("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle")):
            cv2.polylines(bone, [np.int32([at(f"{side}_{joint}") for joint in chain])], False, 230, 20)
    tissue, bone, share = (
        cv2.resize(image * (inward > 0), (columns, rows), interpolation=cv2.INTER_AREA)
        for image in (tissue, bone, np.ones_like(tissue))
    )
    grain = rng.normal(1, 0.015, tissue.shape)
    return Scan(*((image * grain).clip(0, 252).astype(np.uint8) for image in (tissue, bone)), share > 0.5)
