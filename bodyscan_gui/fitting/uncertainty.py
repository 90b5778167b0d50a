"""The measures of a fitted body, with their joint uncertainty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bodyscan_gui.body.model import BodyModel
from bodyscan_gui.body.parts import HAS_GIRTHS
from bodyscan_gui.body.typical import TAPE_SD_SHARE
from bodyscan_gui.core.quantities import Z_90, Estimate, ValueSource, describe
from bodyscan_gui.fitting.fit import Fit, ViewFit
from bodyscan_gui.support.arrays import Floats

# docs/methods.md says how these were chosen.
_HESSIAN_INFLATION = 1.1
_CLOTHES_INFLATION = 1.6
_MOST_DRESSED_DOUBT = 2.0
"""Folds and hems leave gaps that say little of the mask, and under clothes the fit leans on the typed values."""
_CLOTHES_LEAN = 0.25
"""The share of its half-width by which an interval moves down, if clothes cause all of it."""
_CLEAN_GAP_MM = 3.4
"""The root mean square gap between body and mask, on the trunk and legs, in tight clothes."""
_GAP_CAP_MM = 40.0
_STEEP_TILT_DEG = 20.0
"""A camera this steep doubles the variance."""
_USUAL_BULK_L_M2 = 27.0
"""Volume over height squared, which is close to BMI."""
_WAIST_LIKENESS = 0.8
_TURN_GAPS_MM = (2.0, 3.0)
"""The median frame's gap, for a still body in perfect masks and for a living one."""
_TURN_INFLATIONS = (0.9, _HESSIAN_INFLATION)
_TURN_FLOOR_SHARES = {"waist": (0.1, 0.7), "hip": (0.1, 0.7), "mid": (0.6, 0.9), "calf": (0.3, 0.8)}
"""At those two gaps, by the first word of a girth whose whole cross-section a turn shows."""


@dataclass(frozen=True, eq=False)
class Measures:
    names: tuple[str, ...]
    means: Floats
    covariance: Floats
    hidden: Mapping[str, float] = field(default_factory=dict)
    """The share of each variance that clothes cause. Skin may lie far inside them but never outside."""
    on_mesh: Mapping[str, tuple[float, Floats]] = field(default_factory=dict)
    """Each measure of the fitted mesh, and its slope by shape."""

    def estimate(self, name: str, times: float = 1.0) -> Estimate:
        at = self.names.index(name)
        return _estimate(times * self.means[at], times**2 * self.covariance[at, at], self.hidden.get(name, 0))

    def ratio(self, numerator: str, denominator: str) -> Estimate:
        pair = self.subset((numerator, denominator))
        value = pair.means[0] / pair.means[1]
        slope = value / pair.means * [1, -1]
        return _estimate(value, slope @ pair.covariance @ slope, self.hidden.get(numerator, 0))

    def subset(self, names: Sequence[str]) -> "Measures":
        at = [self.names.index(name) for name in names]
        return Measures(tuple(names), self.means[at], self.covariance[np.ix_(at, at)], self.hidden)

    def given_tape(self, tape_cm: Mapping[str, float]) -> "Measures":
        at = [index for index, name in enumerate(self.names) if name in tape_cm]
        typed = np.array([tape_cm[self.names[index]] for index in at])
        doubt = self.covariance[np.ix_(at, at)] + np.diag((TAPE_SD_SHARE * typed) ** 2)
        gain = np.linalg.solve(doubt, self.covariance[at]).T
        means = self.means + gain @ (typed - self.means[at])
        covariance = self.covariance - gain @ self.covariance[at]
        variances = zip(self.names, self.covariance.diagonal(), covariance.diagonal(), strict=True)
        left = {name: after / before for name, before, after in variances if before}
        hidden = {name: share * min(1, left.get(name, 0)) for name, share in self.hidden.items()}
        return Measures(self.names, means, covariance, hidden)

    def surprise(self, name: str, typed_cm: float) -> float:
        """How many standard deviations a typed measure lies from this one."""
        at = self.names.index(name)
        return abs(typed_cm - self.means[at]) / np.sqrt(self.covariance[at, at] + (TAPE_SD_SHARE * typed_cm) ** 2)

    def with_floors(self, factor: float | Floats = 1.0) -> "Measures":
        floors = factor * self.means * [describe(name).floor for name in self.names]
        waists = np.array([name.startswith("waist") for name in self.names])
        likeness = np.maximum(np.eye(len(waists)), _WAIST_LIKENESS * np.outer(waists, waists))
        return replace(self, covariance=self.covariance + likeness * np.outer(floors, floors))

    def restated(self, estimates: Mapping[str, Estimate]) -> "Measures":
        """With the values and intervals of `estimates` where it has them, and the same correlations."""
        means, stretch = self.means.copy(), np.ones(len(self.names))
        for at, name in enumerate(self.names):
            if new := estimates.get(name):
                means[at], stretch[at] = new.value, (new.high - new.low) / 2 / Z_90 / np.sqrt(self.covariance[at, at])
        return Measures(self.names, means, self.covariance * np.outer(stretch, stretch), self.hidden)

    def widened(self, variance_factor: float) -> "Measures":
        return replace(self, covariance=self.covariance * variance_factor)


def mesh_measures(model: BodyModel, shape: Floats, shape_covariance: Floats, names: Sequence[str]) -> Measures:
    points = model.points(shape)
    on_mesh = {name: model.measure(shape, points, name) for name in names}
    values, slopes = map(np.array, zip(*(on_mesh[name] for name in names), strict=True))
    return Measures(tuple(names), values, slopes @ shape_covariance @ slopes.T, on_mesh=on_mesh)


def pictured_measures(model: BodyModel, fit: Fit, names: Sequence[str]) -> Measures:
    """Return the means and covariance from the images alone, without typed tape."""
    from bodyscan_gui.fitting.garments import Garment  # Tape alone has no use for its heavy imports.

    fit = fit.untaped
    of_mesh = mesh_measures(model, fit.shape, fit.covariance, names)
    doubt = _capture_doubt(fit)
    if fit.layer and fit.layer.mean_mm(Garment.TOP):
        doubt = min(doubt, _MOST_DRESSED_DOUBT)
    inflation, floors = _HESSIAN_INFLATION, np.full(len(names), _heaviness(model, fit.shape))
    if (gap_mm := _turn_gap_mm(fit)) is not None:
        inflation = float(np.interp(gap_mm, _TURN_GAPS_MM, _TURN_INFLATIONS))
        floors *= [
            np.interp(gap_mm, _TURN_GAPS_MM, _TURN_FLOOR_SHARES.get(name.split("_")[0], (1, 1))) for name in names
        ]
    seen = of_mesh.widened(inflation**2).with_floors(floors).widened(doubt)
    if model.misses:
        misses = seen.means[:, None] * [model.misses[name] for name in names]
        seen = replace(seen, covariance=seen.covariance + misses @ misses.T)
    if not (fit.layer and fit.layer.patches):
        return seen
    # Poor masks do not make clothes any thicker, so this part is taken out of their widening.
    by_clothes = mesh_measures(model, fit.shape, fit.layer.shape_doubt, names).covariance
    covariance = seen.covariance + (_CLOTHES_INFLATION**2 - inflation**2 * doubt) * by_clothes
    shares = _CLOTHES_INFLATION**2 * by_clothes.diagonal() / covariance.diagonal()
    return replace(seen, covariance=covariance, hidden=dict(zip(names, shares.tolist(), strict=True)))


def _heaviness(model: BodyModel, shape: Floats) -> float:
    """On a heavy body a tape's place matters more, and arms and thighs hide more skin."""
    points = model.points(shape)
    volume_l, stature_cm = (model.measurer.read(points, name).value for name in ("volume_l", "stature_cm"))
    return max(1.0, volume_l / (stature_cm / 100) ** 2 / _USUAL_BULK_L_M2)


def _capture_doubt(fit: Fit) -> float:
    """About one for a good capture; more for poor masks, loose clothes and a steep camera."""
    mean_square = (_turn_gap_mm(fit) or _gap_mm(fit.views)) ** 2
    steepness = np.mean([(view.tilt_deg / _STEEP_TILT_DEG) ** 2 for view in fit.views])
    # A gap can also be small because the body has followed the clothes, so it earns little credit.
    return float(max(0.9, 0.4 + 0.6 * mean_square / _CLEAN_GAP_MM**2) * (1 + steepness))


def _gap_mm(views: Sequence[ViewFit]) -> float:
    gaps = [view.gap_mm[HAS_GIRTHS[view.part]] for view in views]
    return float(np.sqrt(np.mean(np.minimum(np.abs(np.concatenate([*gaps, [_CLEAN_GAP_MM]])), _GAP_CAP_MM) ** 2)))


def _turn_gap_mm(fit: Fit) -> float | None:
    """The median frame's, since the others outvote one that was caught in mid-step. None without a turn."""
    gaps = [_gap_mm([view]) for view in fit.views if view.view.turn_deg is not None]
    return float(np.median(gaps)) if gaps else None


def exact(value: float) -> Estimate:
    return Estimate(value, value, value, source=ValueSource.MEASURED)


def _estimate(value: float, variance: float, hidden: float) -> Estimate:
    half = Z_90 * np.sqrt(variance)
    lean = _CLOTHES_LEAN * hidden * half
    return Estimate(float(value), float(max(0, value - half - lean)), float(value + half - lean))
