"""A DXA view: a patient who lies on a table, under a camera so distant that it is orthographic.

Its unknowns are `LYING_SIZE` of its own, then those of any view. Its own are the modes of `body.lying`, and last the
logarithm of how much the picture is stretched across.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from bodyscan_gui.body.lying import MODE_COUNT, arm_out_beside_hips_deg, lying_model
from bodyscan_gui.body.model import BodyModel
from bodyscan_gui.body.parts import Part
from bodyscan_gui.body.posing import Posture
from bodyscan_gui.body.prior import Gaussian
from bodyscan_gui.body.skeleton import pose_from_degrees
from bodyscan_gui.fitting.camera import SHIFT_X, VIEW_SIZE
from bodyscan_gui.fitting.jacobian import movement
from bodyscan_gui.fitting.projection import Projection
from bodyscan_gui.fitting.stance import lying_pose_prior
from bodyscan_gui.fitting.target import ViewTarget
from bodyscan_gui.support.arrays import Floats, Indices

LYING_SIZE = MODE_COUNT + 1
STRETCH = MODE_COUNT
WIDEST_TABLE_M = 0.72

_FAR_M = 1e4
_STATED_SCALE_LOG_SD = 0.008
_STATED_STRETCH_LOG_SD = 0.01
"""A fan beam magnifies across the table what lies nearer its source."""
_STRETCH_LOG_SD = 0.02
_RAW_STRETCH_LOG_SD = 0.2
"""An outline wider than any table is likely to be a raw export, whose pixels are not square."""
_EDGE_SD_M = 0.0015
_TABLE_SD_M = 0.02
"""A pad, a thin pillow, and flesh that gives way."""
_FROM_THE_SIDE = np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0]], np.float32)


@dataclass(frozen=True, eq=False)
class LyingProjection(Projection):
    stretch: float = 1.0

    def slopes(self, pairs: Indices, shares: Floats, along: Floats) -> Floats:
        across = self.places[pairs, 0]
        by_stretch = along[:, 0] * (across[:, 0] + shares * (across[:, 1] - across[:, 0]))
        rows = super().slopes(pairs, shares, along * np.array([self.stretch, 1], np.float32))
        return np.insert(rows, -VIEW_SIZE, by_stretch, axis=1)


class DxaTable:
    def __init__(self, standing: BodyModel, bmi: float | None, typical_shape: Floats, target: ViewTarget) -> None:
        self._model = model = lying_model(standing, typical_shape, bmi)
        anatomy, points = model.anatomy, model.points(np.r_[typical_shape, np.zeros(MODE_COUNT)])
        self.prior = _prior(target, arm_out_beside_hips_deg(anatomy, points, gap_m=0.07))
        above_waist = points[: anatomy.vertex_count, 1] > points[anatomy.landmark("tenth_rib"), 1]
        trunk = anatomy.region(Part.TRUNK)
        limbs = [anatomy.region(*parts) for parts in ([Part.ARM], [Part.HAND], [Part.SHANK, Part.FOOT])]
        sided = [limb & side for limb in limbs for side in (anatomy.on_right, ~anatomy.on_right)]
        resting = [anatomy.region(Part.HEAD), trunk & above_waist, trunk & ~above_waist, *sided]
        self._resting = [np.flatnonzero(region) for region in resting]

    def project(self, shape: Floats, own: Floats) -> LyingProjection:
        points = self._model.points(np.r_[shape, own[:MODE_COUNT]])
        seen, stretch = Projection.of(self._model, points, own[LYING_SIZE:]), float(np.exp(own[STRETCH]))
        places = seen.places * np.array([stretch, 1], np.float32)
        return LyingProjection(seen.model, seen.view, seen.posture, seen.posed, places, stretch)

    def contact_residuals(self, seen: Projection) -> tuple[Floats, Floats]:
        """The head, back, buttocks, arms, hands and legs each touch one plane, which an outline cannot show."""
        lowest = np.array([region[seen.posed[region, 2].argmin()] for region in self._resting], np.int32)
        # Seen from the side, height above the table is the first coordinate.
        rotations, *vectors = seen.posture
        posture = Posture(_FROM_THE_SIDE @ rotations, *(each @ _FROM_THE_SIDE.T for each in vectors))
        view = np.r_[seen.view[:SHIFT_X], 0, 0, 0, np.log(_FAR_M), 0]
        shares, along = np.zeros(len(lowest), np.float32), np.tile(np.array([1, 0], np.float32), (len(lowest), 1))
        pairs = np.repeat(lowest, 2).reshape(-1, 2)
        slopes = movement(self._model, posture, seen.posed @ _FROM_THE_SIDE.T, view, pairs, shares, along)
        slopes[:, SHIFT_X - VIEW_SIZE :] = 0
        slopes, heights = np.insert(slopes, -VIEW_SIZE, 0, axis=1), seen.posed[lowest, 2]
        return (heights - heights.mean()) / _TABLE_SD_M, (slopes - slopes.mean(axis=0)) / _TABLE_SD_M


def _prior(target: ViewTarget, arms_deg: float) -> Gaussian:
    if target.view.mm_per_px:
        scale_sd, stretch_sd = _STATED_SCALE_LOG_SD, _STATED_STRETCH_LOG_SD
    else:
        too_wide = target.outline.box[2] * target.canvas.units_per_px > WIDEST_TABLE_M
        scale_sd, stretch_sd = 1.0, _RAW_STRETCH_LOG_SD if too_wide else _STRETCH_LOG_SD
    pose = lying_pose_prior()
    arms = pose_from_degrees(arm_out=arms_deg)
    mean = np.r_[np.zeros(LYING_SIZE), pose.mean + arms, target.centre, 0, np.log(_FAR_M), 0]
    camera = np.diag(np.array([1, 1, scale_sd, 0.01, _EDGE_SD_M]) ** -2)
    return Gaussian(mean, block_diag(np.eye(MODE_COUNT), stretch_sd**-2, pose.precision, camera))
