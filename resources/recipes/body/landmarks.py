"""Regions and landmarks on the base body. Bony levels that the skin does not show come from ANSUR II."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from bodyscan_gui.body.anatomy import Anatomy
from bodyscan_gui.body.parts import Part
from bodyscan_gui.body.skeleton import JOINT_NAMES
from bodyscan_gui.support.arrays import Floats, Indices, Mask
from resources.recipes.body.anny_source import AnnySource

_PART_OF_JOINT = {
    "head": Part.HEAD,
    "neck": Part.NECK,
    "shoulder": Part.ARM,
    "elbow": Part.ARM,
    "wrist": Part.HAND,
    "hip": Part.THIGH,
    "knee": Part.SHANK,
    "ankle": Part.FOOT,
}
_MIRROR = np.array([-1, 1, 1])
_RULE_PRESSES_M = 0.02
_LEVELS = {
    "chest": "chestheight_cm",
    "tenth_rib": "tenthribheight_cm",
    "iliac_crest": "iliocristaleheight_cm",
    "navel": "waistheightomphalion_cm",
    # An inseam is taken with the rule pressed up into the crotch.
    "inseam_top": "crotchheight_cm",
}
"""Each landmark's column of heights in ANSUR II."""


def build_anatomy(source: AnnySource, vertices: Floats, ansur: pd.DataFrame) -> Anatomy:
    """`vertices` are the source's, perhaps moved; its joints and features move with them."""
    joint_parts = np.array([_PART_OF_JOINT.get(name.rpartition("_")[2], Part.TRUNK) for name in JOINT_NAMES])
    parts = (source.skin_weights @ (joint_parts[:, None] == np.array(Part))).argmax(axis=1).astype(np.int8)
    anywhere, unmoved = np.ones(len(parts), bool), source.vertices()
    joints = {
        name: _regressor(unmoved, place, 0.05, _near_joint(name, parts)) @ vertices
        for name, place in zip(JOINT_NAMES, source.joints, strict=True)
    }
    features = {name: _regressor(unmoved, place, 0.012, anywhere) @ vertices for name, place in source.features.items()}
    floor_m, stature_m = vertices[:, 1].min(), np.ptp(vertices[:, 1])
    levels = {name: floor_m + stature_m * (ansur[column] / ansur.height_cm).mean() for name, column in _LEVELS.items()}
    on_skin = _skin_landmarks(vertices, parts, joints, features, levels)
    parts = _with_legs_raised(parts, vertices, levels["inseam_top"] - on_skin["crotch"][1] - _RULE_PRESSES_M)
    inside = joints | {
        "neck_low": joints["neck"],
        # A tape around the neck slopes down towards the throat.
        "neck_high": joints["neck"] + [0, 0.05, 0.02],
    }
    weights = [_regressor(vertices, place, 0.05, _near_joint(name, parts)) for name, place in inside.items()]
    weights += [
        _regressor(vertices, place, 0.03 if name in _LEVELS else 0.012, anywhere) for name, place in on_skin.items()
    ]
    landmark_weights = np.array(weights, np.float32)
    followed = np.abs(landmark_weights) @ source.skin_weights
    followed[: len(JOINT_NAMES)] = np.eye(len(JOINT_NAMES))
    skin = np.concatenate([source.skin_weights, followed])
    skin_joints = np.argsort(-skin, axis=1)[:, :4]
    skin_weights = np.take_along_axis(skin, skin_joints, axis=1)
    skin_weights[skin_weights < 0.01] = 0
    return Anatomy(
        source.faces,
        parts,
        unmoved[:, 0] < -1e-5,
        (*inside, *on_skin),
        landmark_weights,
        skin_joints.astype(np.int32),
        (skin_weights / skin_weights.sum(axis=1, keepdims=True)).astype(np.float32),
    )


def _skin_landmarks(
    vertices: Floats,
    parts: Indices,
    joints: Mapping[str, Floats],
    features: Mapping[str, Floats],
    levels: dict[str, float],
) -> dict[str, Floats]:
    x, y, z = vertices.T
    right = x < 1e-3
    torso, foot = np.isin(parts, [Part.TRUNK, Part.THIGH]) & right, (parts == Part.FOOT) & right
    head = parts == Part.HEAD

    def extreme(among: Mask, score: Floats) -> Floats:
        return vertices[among][score[among].argmax()]

    def on_level(name: str, place: Floats) -> Floats:
        return np.array([place[0], levels[name], place[2]])

    def flank(name: str) -> Floats:
        return on_level(name, extreme(torso & (np.abs(y - levels[name]) < 0.015), -x))

    crotch = extreme(torso & (x > -1e-3), -y)
    shoulder = joints["right_shoulder"]
    over_shoulder = np.hypot(x - shoulder[0] + 0.013, z - shoulder[2]) < 0.018
    acromion = np.array([shoulder[0] - 0.013, y[over_shoulder & (y > shoulder[1])].mean(), shoulder[2]])
    seat = torso & (np.abs(y - joints["right_hip"][1]) < 0.1)
    return {
        "crown": extreme(head, y),
        "sole": extreme(foot & (z < joints["right_ankle"][2]), -y),
        "crotch": crotch,
        "inseam_top": on_level("inseam_top", crotch),
        "buttock": np.average(vertices[seat], axis=0, weights=np.exp(-z[seat] / 0.003)),
        "kneecap": features["knee"],
        "navel": on_level("navel", features["navel"]),
        "chest": on_level("chest", features["nipple"]),
        "iliac_crest": flank("iliac_crest"),
        "tenth_rib": flank("tenth_rib"),
        "right_acromion": acromion,
        "left_acromion": acromion * _MIRROR,
        "nose": features["nose"] * [0, 1, 1],
        "right_eye": features["eye"],
        "left_eye": features["eye"] * _MIRROR,
        "right_ear": features["ear"],
        "left_ear": features["ear"] * _MIRROR,
        "heel": extreme(foot, -z),
        "toe": extreme(foot, z),
        "fingertip": extreme((parts == Part.HAND) & right, -y),
    }


def _with_legs_raised(parts: Indices, vertices: Floats, by_m: float) -> Indices:
    """The scanned people's underwear hangs below the crotch, and draws the border between trunk and legs down."""
    below = KDTree(vertices).query(vertices - [0, by_m, 0])[1]
    is_leg = (parts == Part.TRUNK) & (parts[below] == Part.THIGH) & (np.abs(vertices[:, 0]) > 0.02)
    return np.where(is_leg & (by_m > 0), Part.THIGH, parts).astype(np.int8)


def _near_joint(name: str, parts: Indices) -> Mask:
    """A joint follows its own limb, never the flank or hand that happens to be close."""
    if name.endswith(("elbow", "wrist")):
        return np.isin(parts, [Part.ARM, Part.HAND])
    return parts != Part.HAND


def _regressor(vertices: Floats, place: Floats, reach_m: float, allowed: Mask) -> Floats:
    """(vertices,) weights, local and summing to one, whose weighted mean is `place`."""
    offsets = vertices - place
    squared = (offsets**2).sum(axis=1)
    nearness = np.exp(-(squared - squared[allowed].min()) / (2 * reach_m**2)) * allowed
    nearness[nearness < 1e-3] = 0
    design = np.column_stack([np.ones(len(vertices)), offsets / reach_m])
    moments = design.T @ (nearness[:, None] * design) + np.diag([0, 1e-3, 1e-3, 1e-3])
    return nearness * (design @ np.linalg.solve(moments, [1, 0, 0, 0]))
