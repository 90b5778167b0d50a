"""Checks the typed values against each other: the weight, the sex and each tape measure.

Each slip is an explanation that may fit the typed values better than the values as they stand. Its gain is twice the
logarithm of that likelihood ratio. The slip whose gain most exceeds its limit is named.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.patient import Condition, Patient
from bodyscan_gui.quality.usual import other_sex, stature_gain, usual_on_tape
from bodyscan_gui.support.arrays import Floats

# docs/accuracy.md has how often NHANES's people pass these.
_WEIGHT_LIMIT = 12.0
_UNIT_LIMIT = 6.0
_MEASURE_LIMIT = 18.0
_SWAP_LIMIT = 10.0
_SEX_LIMIT = 11.0
_LOG_POUNDS_PER_KG = np.log(2.2046)
_USUAL_BMI, _BMI_LOG_SD = 28.0, 0.22
_PREGNANT_WAIST_SD = 0.12
_CONDITION_VARIANCE = 2.0
"""Our assumption of how much more the measures vary with a stated condition."""


def check_typed(patient: Patient, has_body: bool) -> list[Message]:
    """With `has_body`, outlines or a scan speak for the weight and the sex, far more surely than a tape does."""
    return check_all_typed([patient], has_body)[0]


def check_all_typed(patients: Sequence[Patient], has_body: bool) -> list[list[Message]]:
    """Quicker than one by one, since people with the same sex, measures and conditions are checked together."""
    alike: defaultdict[object, list[int]] = defaultdict(list)
    for at, patient in enumerate(patients):
        if patient.weight_kg is not None and (patient.tape_cm or not has_body):
            alike[patient.sex, tuple(patient.tape_cm), frozenset(patient.conditions)].append(at)
    doubts: list[list[Message]] = [[] for _ in patients]
    for group in alike.values():
        typed = _Typed([patients[at] for at in group])
        slips = [*typed.wrong_measures(), *typed.swaps(), *typed.wrong_weight()]
        slips += () if has_body else typed.wrong_sex()
        excesses = np.array([excess for excess, _, _ in slips])
        for column in np.flatnonzero(excesses.max(axis=0) > 0):
            _, key, arguments = slips[excesses[:, column].argmax()]
            if not (has_body and key.startswith("weight")):
                doubts[group[column]].append(message(key, **arguments))
    return doubts


Slips = Iterator[tuple[Floats, str, dict[str, str]]]
"""By how much each passes its limit for each person, and its message's key and arguments."""


class _Typed:
    """Of people with the same sex, measures and conditions. Arrays are (people, measures)."""

    def __init__(self, patients: Sequence[Patient]) -> None:
        self._patients, first = patients, patients[0]
        self._sizes = [(each.height_cm, each.weight_kg or 0, each.age_y) for each in patients]
        self._names = tuple(first.tape_cm)
        usual = usual_on_tape(first.sex, self._names)
        covariance = usual.covariance * (_CONDITION_VARIANCE if first.conditions else 1)
        if Condition.PREGNANCY in first.conditions:
            waists = [name.startswith("waist") for name in self._names]
            covariance += _PREGNANT_WAIST_SD**2 * np.outer(waists, waists)
        self._precision = np.linalg.inv(covariance)
        self._logs, self._by_weight = np.log([[*each.tape_cm.values()] for each in patients]), usual.by_weight
        self._residuals = self._logs - usual.means(self._sizes)
        self._pull = self._residuals @ self._precision

    def wrong_measures(self) -> Slips:
        for name, gain in zip(self._names, (self._pull**2 / self._precision.diagonal()).T, strict=True):
            yield gain - _MEASURE_LIMIT, "tape_disagrees_{measure}/typed", {"measure": name}

    def swaps(self) -> Slips:
        for first, second in combinations(range(len(self._names)), 2):
            change = np.zeros_like(self._logs)
            change[:, first] = self._logs[:, first] - self._logs[:, second]
            change[:, second] = -change[:, first]
            names = {"measure": self._names[first], "other_measure": self._names[second]}
            yield self._gain(change) - _SWAP_LIMIT, "tape_swapped", names

    def wrong_weight(self) -> Slips:
        """A mistyped digit, or the other unit. The second shows even without a tape, as a BMI that few people have."""
        if (information := self._by_weight @ self._precision @ self._by_weight) > 0:
            yield (self._pull @ self._by_weight) ** 2 / information - _WEIGHT_LIMIT, "weight_disagrees/tape", {}
        log_bmi = np.log([(each.bmi or _USUAL_BMI) / _USUAL_BMI for each in self._patients])
        for shift in (-_LOG_POUNDS_PER_KG, _LOG_POUNDS_PER_KG):
            gain = self._gain(shift * self._by_weight) + (log_bmi**2 - (log_bmi + shift) ** 2) / _BMI_LOG_SD**2
            yield gain - _UNIT_LIMIT, "weight_disagrees/tape" if self._names else "weight_disagrees/height", {}

    def wrong_sex(self) -> Slips:
        """Height alone never raises this doubt."""
        other = usual_on_tape(other_sex(self._patients[0].sex), self._names).means(self._sizes)
        gain = self._gain(other - self._logs + self._residuals)
        yield gain + np.minimum(gain, [*map(stature_gain, self._patients)]) - _SEX_LIMIT, "sex_disagrees", {}

    def _gain(self, change: Floats) -> Floats:
        """Of taking `change` out of the residuals."""
        return (change * (2 * self._pull - change @ self._precision)).sum(axis=1)
