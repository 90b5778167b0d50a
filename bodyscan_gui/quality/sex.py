"""Whether a body's proportions are those of the sex that was typed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from bodyscan_gui.body.model import load_body_model
from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.patient import Patient, Sex
from bodyscan_gui.core.quantities import TAPE_NAMES
from bodyscan_gui.core.views import ViewKind
from bodyscan_gui.fitting.fit import Fit
from bodyscan_gui.fitting.objective import Objective
from bodyscan_gui.fitting.settings import DEFAULT_SETTINGS
from bodyscan_gui.fitting.solver import least_energy
from bodyscan_gui.fitting.target import ViewTarget
from bodyscan_gui.fitting.uncertainty import Measures
from bodyscan_gui.quality.usual import other_sex, stature_gain, usual_on_mesh
from bodyscan_gui.support.arrays import Floats

_NAMES = tuple(name for name in TAPE_NAMES if not name.startswith(("wrist", "forearm", "mid_thigh", "calf", "ankle")))
"""A mask's edge moves thin limbs more than sex does."""
_AT = [TAPE_NAMES.index(name) for name in _NAMES]
_MEASURE_SD = 0.015
_FIT_SHARE = 0.45
"""A fit starts from the typed sex, and shows about this share of the way to the other."""
_LEAST_GAIN_TO_REFIT, _ENERGY_SHARE, _FIT_LIMIT = -3.0, 0.2, 2.5
_FRAMES_PER_PAIR = 4
"""The frames of a turn repeat each other's evidence: this many count as one more pair of photos."""
_SCAN_LIMIT = 8.0


def check_sex_of_scan(patient: Patient, measures: Measures) -> Iterator[Message]:
    if not patient.conditions and _proportions_gain(patient, measures, 1) > _SCAN_LIMIT:
        yield message("sex_disagrees")


def check_sex_of_fit(
    patient: Patient, measures: Measures, fit: Fit, targets: Sequence[ViewTarget]
) -> Iterator[Message]:
    """Where the proportions leave it open, the other sex's body is fitted too."""
    if patient.conditions or (gain := _proportions_gain(patient, measures, _FIT_SHARE)) < _LEAST_GAIN_TO_REFIT:
        return
    other = replace(patient, sex=other_sex(patient.sex), tape_cm={})
    energy = least_energy(Objective(load_body_model(other.sex), other, targets, DEFAULT_SETTINGS))
    share = _ENERGY_SHARE / (1 + sum(each.view.kind is ViewKind.TURN for each in targets) / _FRAMES_PER_PAIR)
    if gain + share * (sum(fit.energies[-1].values()) - energy) > _FIT_LIMIT:
        yield message("sex_disagrees")


def _proportions_gain(patient: Patient, measures: Measures, share: float) -> float:
    """Twice the log likelihood ratio of the other sex, by Fisher's discriminant between the two body models."""
    size = patient.height_cm, measures.estimate("weight_kg").value, patient.age_y
    own, other = (usual_on_mesh(sex).means(*size)[_AT] for sex in (patient.sex, other_sex(patient.sex)))
    change, residuals = other - own, np.log(measures.subset(_NAMES).means) - own
    return float(change @ _pooled_precision() @ (2 * residuals - share * change)) + stature_gain(patient)


@cache
def _pooled_precision() -> Floats:
    pooled = np.mean([usual_on_mesh(sex).covariance for sex in Sex], axis=0)[np.ix_(_AT, _AT)]
    return np.linalg.inv(pooled + _MEASURE_SD**2 * np.eye(len(_AT)))
