"""The smallest likely change of a body that meets new girths or a new weight, on the same skeleton."""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import block_diag

from bodyscan_gui.body.measures import CM_PER_M
from bodyscan_gui.body.model import BodyModel
from bodyscan_gui.body.prior import Gaussian, spread_factor
from bodyscan_gui.body.reading import path_length
from bodyscan_gui.body.typical import misfit, most_likely
from bodyscan_gui.simulation.baseline import Baseline
from bodyscan_gui.support.arrays import Floats

FREE_WEIGHT_SD = 2.0
"""Of log weight, where weight does whatever the change needs."""
_SLACK_SHARE = 2e-5
_FRAME_SLACK_CM = 0.01
_FRAME_MEASURES = ("stature_cm", "arm_length_cm", "biacromial_cm")
_LONG_BONES = (("right_elbow", "right_wrist"), ("right_hip", "right_knee"), ("right_knee", "right_ankle"))
_STEPS = 5
_WEIGHT_STEP = 1e-3


def reshape(baseline: Baseline, ratios: Mapping[str, float], weight_sd: float = FREE_WEIGHT_SD) -> Floats:
    """The shape whose measures are `ratios` times the baseline's.

    The unknowns are a log weight ratio u, which moves the body as people of one frame and age differ by weight, and a
    further change d. They minimise (u / weight_sd)² + dᵀ P d, where P is the prior's precision at the present weight.
    """
    model, patient, weight_kg = baseline.model, baseline.patient, baseline.reported["weight_kg"]
    now = model.prior.given(patient.height_cm, weight_kg, patient.age_y)
    frame_now, frame_slopes = frame_cm(model, model.points(baseline.shape))
    # Heavier people also have wider frames, and nobody's grows with a diet: this takes that part out of a change.
    keep_frame = np.linalg.solve(now.precision + frame_slopes.T @ frame_slopes / _FRAME_SLACK_CM**2, now.precision)

    def at_weight(log_ratio: float) -> Floats:
        ratio = np.exp(np.clip(log_ratio, -2, 2))
        usual = model.prior.given(patient.height_cm, weight_kg * ratio, patient.age_y).mean
        # What sets this body apart from the usual shrinks and grows with it.
        own = (baseline.shape - now.mean) * spread_factor(ratio) / spread_factor(1.0)
        return baseline.shape + keep_frame @ (usual + own - baseline.shape)

    evidence = {n: (baseline.on_mesh[n] * ratio, baseline.on_mesh[n] * _SLACK_SHARE) for n, ratio in ratios.items()}

    def residuals(unknowns: Floats) -> tuple[Floats, Floats]:
        trend = at_weight(unknowns[0])
        shape = trend + unknowns[1:]
        points = model.points(shape)
        misses, slopes = misfit([model.measure(shape, points, name) for name in evidence], evidence)
        frame, frame_slopes = frame_cm(model, points)
        slopes = np.vstack([slopes, frame_slopes / _FRAME_SLACK_CM])
        by_weight = slopes @ (at_weight(unknowns[0] + _WEIGHT_STEP) - trend) / _WEIGHT_STEP
        return np.r_[misses, (frame - frame_now) / _FRAME_SLACK_CM], np.column_stack([by_weight, slopes])

    start = np.r_[np.log(ratios.get("weight_kg", 1)), np.zeros(model.component_count)]
    unknowns = most_likely(Gaussian(start, block_diag(weight_sd**-2, now.precision)), residuals, _STEPS)
    return at_weight(unknowns[0]) + unknowns[1:]


def frame_cm(model: BodyModel, points: Floats) -> tuple[Floats, Floats]:
    """The lengths that bones set, and their slopes by shape.

    Joints inside the trunk follow the skin, so there only two heights are held, and the upper arm counts from the
    shoulder's tip. Holding more would keep fat from coming off, and deform the body.
    """
    measurer, at = model.measurer, model.anatomy.landmark
    readings = [measurer.read(points, name) for name in _FRAME_MEASURES]
    readings += [measurer.height_of(points, joint) for joint in ("right_hip", "neck")]
    readings += [path_length(points, [at(start), at(end)]).times(CM_PER_M) for start, end in _LONG_BONES]
    # In double precision: these are weighted ten thousand times more than the prior.
    slopes = np.array([each.slope(model.directions) for each in readings], np.float64)
    return np.array([each.value for each in readings]), slopes
