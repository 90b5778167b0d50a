"""The measures of a fitted body, with their joint uncertainty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bodyscan_gui.arrays import Floats
from bodyscan_gui.body.model import BodyModel
from bodyscan_gui.body.parts import Part
from bodyscan_gui.body.typical import TAPE_SD_SHARE
from bodyscan_gui.fitting.fit import Fit
from bodyscan_gui.quantities import Z_90, Estimate

# docs/methods.md says how these were chosen.
HESSIAN_INFLATION = 1.5
CLEAN_GAP_MM = 3.5
"""The root mean square gap between body and mask, on the trunk and legs, in tight clothes."""
_GAP_CAP_MM = 40.0
_FLOOR_SHARE = 0.012
_FLOOR_SHARES = {
    "stature_cm": 0.0,
    "weight_kg": 0.015,
    "volume_l": 0.008,
    "neck_cm": 0.03,
    "upper_arm_cm": 0.03,
    "forearm_cm": 0.025,
    "wrist_cm": 0.03,
    "thigh_cm": 0.02,
    "mid_thigh_cm": 0.02,
    "calf_cm": 0.02,
    "ankle_cm": 0.03,
    "arm_length_cm": 0.018,
    "inseam_cm": 0.015,
    "biacromial_cm": 0.025,
    "head_volume_l": 0.04,
    "arms_volume_l": 0.03,
}
"""Error that no outline can remove, such as where the tape would really lie, as a share of the value."""
_WAIST_LIKENESS = 0.8


@dataclass(frozen=True, eq=False)
class Measures:
    names: tuple[str, ...]
    means: Floats
    covariance: Floats

    def estimate(self, name: str, times: float = 1.0) -> Estimate:
        at = self.names.index(name)
        return _estimate(times * self.means[at], times**2 * self.covariance[at, at])

    def ratio(self, numerator: str, denominator: str) -> Estimate:
        pair = self.subset((numerator, denominator))
        value = pair.means[0] / pair.means[1]
        slope = value / pair.means * [1, -1]
        return _estimate(value, slope @ pair.covariance @ slope)

    def subset(self, names: Sequence[str]) -> "Measures":
        at = [self.names.index(name) for name in names]
        return Measures(tuple(names), self.means[at], self.covariance[np.ix_(at, at)])

    def given_tape(self, tape_cm: Mapping[str, float]) -> "Measures":
        """Real tape also corrects the part of the error that the mesh cannot show."""
        at = [index for index, name in enumerate(self.names) if name in tape_cm]
        typed = np.array([tape_cm[self.names[index]] for index in at])
        doubt = self.covariance[np.ix_(at, at)] + np.diag((TAPE_SD_SHARE * typed) ** 2)
        gain = np.linalg.solve(doubt, self.covariance[at]).T
        means = self.means + gain @ (typed - self.means[at])
        return Measures(self.names, means, self.covariance - gain @ self.covariance[at])


def measures_of(model: BodyModel, shape: Floats, shape_covariance: Floats, names: Sequence[str]) -> Measures:
    points = model.points(shape)
    values, slopes = (
        np.array(column) for column in zip(*(model.measure(shape, points, n) for n in names), strict=True)
    )
    floors = values * [_FLOOR_SHARES.get(name, _FLOOR_SHARE) for name in names]
    waists = np.array([name.startswith("waist") for name in names])
    likeness = np.maximum(np.eye(len(names)), _WAIST_LIKENESS * np.outer(waists, waists))
    return Measures(tuple(names), values, slopes @ shape_covariance @ slopes.T + likeness * np.outer(floors, floors))


def honest_covariance(fit: Fit) -> Floats:
    """The inverse Hessian, widened for what the model leaves out, and more so for poor masks and loose clothes."""
    return fit.covariance * HESSIAN_INFLATION**2 * (1 + (body_gap_mm(fit) / CLEAN_GAP_MM) ** 2) / 2


def body_gap_mm(fit: Fit) -> float:
    gaps = [view.gap_mm[np.isin(view.part, [Part.TRUNK, Part.THIGH, Part.SHANK])] for view in fit.views]
    return float(np.sqrt(np.mean(np.minimum(np.abs(np.concatenate([*gaps, [CLEAN_GAP_MM]])), _GAP_CAP_MM) ** 2)))


def exact(value: float) -> Estimate:
    return Estimate(value, value, value)


def _estimate(value: float, variance: float) -> Estimate:
    half = Z_90 * np.sqrt(variance)
    return Estimate(float(value), float(max(0, value - half)), float(value + half))
