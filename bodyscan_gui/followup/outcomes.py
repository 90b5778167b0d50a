"""What a treatment had done at 3, 6 and 12 months, for one patient and for a clinic. See docs/course.md."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass

from dateutil.relativedelta import relativedelta

from bodyscan_gui.followup.course import Course
from bodyscan_gui.followup.loss import percent_lost
from bodyscan_gui.followup.treatment import Treatment

WINDOW_DAYS = {3: 30, 6: 45, 12: 60}
"""By month: how far from its day a weight may be."""
THRESHOLDS_PCT = (5, 10, 15)
_DECIMALS = 9
"""Enough to keep 4.96 % under 5, and few enough that floating point never puts an exact 5 % there."""


@dataclass(frozen=True)
class Checkpoint:
    treatment: Treatment
    months: int
    due: datetime.date
    closes: datetime.date
    loss_pct: float | None
    """None without a weight in the window, or at the start."""


def checkpoints(course: Course) -> Iterator[Checkpoint]:
    """A patient counts once for each treatment, from its first start, even if it was stopped."""
    for treatment in {each.group: each for each in reversed(course.treatments)}.values():
        baseline = course.start_weight(treatment)
        for months, days in WINDOW_DAYS.items():
            due = treatment.start + relativedelta(months=months)
            near = min(course.weighings, key=lambda each: abs(each.date - due), default=None)
            loss_pct = None
            if baseline and near and abs((near.date - due).days) <= days:
                loss_pct = percent_lost(baseline.weight_kg, near.weight_kg, _DECIMALS)
            yield Checkpoint(treatment, months, due, due + datetime.timedelta(days), loss_pct)


@dataclass(frozen=True)
class TreatmentOutcome:
    """One treatment at one month.

    Attributes:
        treatment, months: Which.
        patients: All who started long enough ago, including those lost to follow-up.
        weighed: Those of them with a weight at the start and near that month.
        awaited: Further patients who are due now, and can still be weighed in time. They are in no other figure.
        mean_loss_pct: Of those weighed. None if nobody was.
        past: By 5, 10 and 15, how many lost at least that percentage.
    """

    treatment: str
    months: int
    patients: int
    weighed: int
    awaited: int
    mean_loss_pct: float | None
    past: dict[int, int]

    @property
    def lost_to_follow_up(self) -> int:
        return self.patients - self.weighed

    @property
    def mean_loss_of_all_pct(self) -> float | None:
        """With those lost to follow-up taken to have lost nothing."""
        return self.weighed * (self.mean_loss_pct or 0) / self.patients if self.patients else None

    def share_pct(self, count: int) -> float | None:
        """Of all the patients."""
        return 100 * count / self.patients if self.patients else None
