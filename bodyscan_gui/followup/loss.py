"""Weight lost since a baseline, and what should catch a clinician's eye. docs/course.md gives the sources."""

import datetime
import math
from dataclasses import dataclass
from enum import StrEnum
from statistics import linear_regression

from bodyscan_gui.followup.girths import WEIGHT_SD_SHARE, Z_95

MILESTONES_PCT = (5, 10, 15, 20, 25, 30)
RESPONSE_PCT, RESPONSE_WEEKS = 5, 12
FASTEST_KG_A_WEEK = 1.5
REGAIN_FLAG_PCT = 20
IDEAL_BMI, LOWEST_BMI = 25.0, 18.5
_LEAST_EXCESS_BMI = 27.0
"""Nearer the ideal, the excess is so small that a share of it means nothing."""
_RATE_DAYS, _LEAST_RATE_DAYS = 28, 14


@dataclass(frozen=True, order=True)
class Weighing:
    date: datetime.date
    weight_kg: float
    is_weigh_in: bool = True
    """Otherwise it is a visit's."""


class LossFlag(StrEnum):
    LITTLE_RESPONSE = "little_response"
    TOO_FAST = "too_fast"
    REGAIN = "regain"
    UNDERWEIGHT = "underweight"


def percent_lost(baseline_kg: float, weight_kg: float, decimals: int = 1) -> float:
    """By default rounded as it is printed, so that a patient's loss shown as 5.0 % is never called under 5."""
    return round(100 * (baseline_kg - weight_kg) / baseline_kg, decimals) + 0.0


def weight_noise_kg(first_kg: float, second_kg: float) -> float:
    """The least significant change between two days' weights."""
    return Z_95 * WEIGHT_SD_SHARE * math.hypot(first_kg, second_kg)


@dataclass(frozen=True)
class WeightLoss:
    """A gain is a negative loss."""

    weighings: tuple[Weighing, ...]
    """The baseline and those since: at least two."""
    height_cm: float | None = None
    treatment_start: datetime.date | None = None
    is_under_way: bool = False

    @property
    def baseline(self) -> Weighing:
        return self.weighings[0]

    @property
    def latest(self) -> Weighing:
        return self.weighings[-1]

    @property
    def nadir(self) -> Weighing:
        return min(self.weighings, key=lambda each: each.weight_kg)

    @property
    def weeks(self) -> int:
        """Whole weeks from the treatment's start, or else the baseline, to the latest weight."""
        return (self.latest.date - (self.treatment_start or self.baseline.date)).days // 7

    @property
    def lost_kg(self) -> float:
        return self.baseline.weight_kg - self.latest.weight_kg

    @property
    def noise_kg(self) -> float:
        return weight_noise_kg(self.baseline.weight_kg, self.latest.weight_kg)

    @property
    def total_pct(self) -> float:
        return percent_lost(self.baseline.weight_kg, self.latest.weight_kg)

    def bmi(self, weighing: Weighing) -> float | None:
        return self.height_cm and weighing.weight_kg / (self.height_cm / 100) ** 2

    @property
    def excess_pct(self) -> float | None:
        """Of the weight above a BMI of 25."""
        if (bmi := self.bmi(self.baseline)) is None or bmi < _LEAST_EXCESS_BMI:
            return None
        return 100 * self.lost_kg / (self.baseline.weight_kg * (1 - IDEAL_BMI / bmi))

    @property
    def is_wanted(self) -> bool:
        """Whether a loss is progress. At a healthy weight it may be illness, and earns no milestone."""
        bmi = self.bmi(self.baseline)
        return self.treatment_start is not None if bmi is None else bmi >= (23 if self.treatment_start else IDEAL_BMI)

    @property
    def recent(self) -> tuple[Weighing, ...]:
        """From the last weight that is at least four weeks old."""
        old = sum((self.latest.date - each.date).days >= _RATE_DAYS for each in self.weighings)
        return self.weighings[max(old - 1, 0) :]

    @property
    def kg_a_week(self) -> float | None:
        """The slope through the `recent` weights, once they span two weeks."""
        weeks = [(each.date - self.recent[0].date).days / 7 for each in self.recent]
        if 7 * weeks[-1] < _LEAST_RATE_DAYS:
            return None
        return -linear_regression(weeks, [each.weight_kg for each in self.recent]).slope

    @property
    def milestones(self) -> dict[int, datetime.date]:
        """The day on which each percentage was first reached."""
        days: dict[int, datetime.date] = {}
        for each in self.weighings if self.is_wanted else ():
            lost = percent_lost(self.baseline.weight_kg, each.weight_kg)
            days |= {pct: each.date for pct in MILESTONES_PCT if pct <= lost and pct not in days}
        return days

    @property
    def regained_kg(self) -> float:
        """Since the nadir of a loss of 5 % or more. Zero while it is within a day's noise."""
        nadir_kg, latest_kg = self.nadir.weight_kg, self.latest.weight_kg
        is_real = self.milestones and latest_kg - nadir_kg > weight_noise_kg(nadir_kg, latest_kg)
        return latest_kg - nadir_kg if is_real else 0.0

    @property
    def regained_pct(self) -> float:
        """Of the most that was lost."""
        return self.regained_kg and 100 * self.regained_kg / (self.baseline.weight_kg - self.nadir.weight_kg)

    @property
    def flags(self) -> tuple[LossFlag, ...]:
        is_judged = self.is_under_way and self.is_wanted and self.weeks >= RESPONSE_WEEKS
        holds = {
            LossFlag.LITTLE_RESPONSE: is_judged and self.total_pct < RESPONSE_PCT,
            LossFlag.TOO_FAST: round(self.kg_a_week or 0, 1) > FASTEST_KG_A_WEEK,
            LossFlag.REGAIN: round(self.regained_pct) >= REGAIN_FLAG_PCT,
            LossFlag.UNDERWEIGHT: self.lost_kg > self.noise_kg and (self.bmi(self.latest) or IDEAL_BMI) < LOWEST_BMI,
        }
        return tuple(flag for flag in LossFlag if holds[flag])
