"""One patient's course of treatment: weights, treatments and the goal. See docs/course.md."""

import datetime
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from bodyscan_gui.core.language import local_day
from bodyscan_gui.core.messages import message
from bodyscan_gui.core.patient import BMI_RANGE, WEIGHT_RANGE_KG, Patient, Sex, require_short
from bodyscan_gui.core.quantities import WAIST_NAMES
from bodyscan_gui.errors import InputError
from bodyscan_gui.followup.loss import IDEAL_BMI, LOWEST_BMI, Weighing, WeightLoss
from bodyscan_gui.followup.slips import is_likely_change
from bodyscan_gui.followup.treatment import LONGEST_WORDS, Treatment

GOAL_LOSSES_PCT = (5, 10, 15)
SAME_WEIGHT_KG = 0.051
"""Two weights this near differ only by their rounding."""
_EARLIEST, _FURTHEST = datetime.date(1950, 1, 1), datetime.timedelta(days=3 * 365)
"""Beyond these, a year was mistyped."""
BASELINE_DAYS = ((-30, 0), (1, 14), (-90, -31))
"""From a treatment's start. The baseline is in the first of these spans that has a weight."""


@dataclass(frozen=True)
class Goal:
    date: datetime.date
    """When it was set."""
    name: str
    """`weight_kg`, or a waist."""
    value: float


@dataclass(frozen=True)
class Advice:
    """What the clinician tells the patient at a visit, for their first page.

    Attributes:
        words: Printed as typed, in any language.
        next_date: The day to come back.

    Raises:
        InputError: If the words are too long.
    """

    words: str = field(default="", repr=False)
    next_date: datetime.date | None = None

    def __post_init__(self) -> None:
        require_short("The message to the patient", self.words, LONGEST_WORDS)


def require_start(start: datetime.date) -> None:
    if not _EARLIEST <= start <= datetime.date.today() + _FURTHEST:
        raise InputError(f"A treatment cannot start on {local_day(start)}: check the year.")


def require_next_date(next_date: datetime.date | None, day: datetime.date) -> None:
    if next_date and not day <= next_date <= day + _FURTHEST:
        raise InputError(f"The next date must be within three years from {local_day(day)}, not {local_day(next_date)}.")


@dataclass(frozen=True)
class Course:
    """One patient's course. Its `loss` has the figures and flags.

    Attributes:
        weighings: From visits and weigh-ins: one a day, oldest first.
        treatments: By their start.
        goal: A weight or a waist, if one is set.
        height_cm: The last one known.
    """

    weighings: tuple[Weighing, ...] = ()
    treatments: tuple[Treatment, ...] = ()
    goal: Goal | None = None
    height_cm: float | None = None

    def with_weights(self, weighings: Iterable[Weighing]) -> "Course":
        """Add these weights, each in place of any other of its day."""
        by_day = {each.date: each for each in (*self.weighings, *weighings)}
        return replace(self, weighings=tuple(sorted(by_day.values())))

    def with_visits(self, typed: Sequence[tuple[datetime.date, Patient]]) -> "Course":
        """With the weights and the height of these visits, oldest first."""
        weighed = [Weighing(day, each.weight_kg, is_weigh_in=False) for day, each in typed if each.weight_kg]
        return replace(self.with_weights(weighed), height_cm=typed[-1][1].height_cm) if typed else self

    def with_treatment(self, new: Treatment) -> "Course":
        """Add a treatment. If it overlaps one of the same name, the two are merged from the earlier start."""
        require_start(new.start)
        others = list(self.treatments)
        for old in self.treatments:
            first, second = sorted((old, new), key=lambda each: each.start)
            overlaps = first.start == second.start or second.start < (first.end or datetime.date.max)
            if old.group == new.group and overlaps:
                others.remove(old)
                notes = old.notes if new.notes in old.notes else f"{old.notes} {new.notes}".strip()
                merged = replace(old, start=first.start, kind=new.kind or old.kind, end=new.end or old.end, notes=notes)
                for dose in new.doses:
                    merged = merged.with_dose(*dose)
                new = merged
        return replace(self, treatments=tuple(sorted((*others, new), key=lambda each: (each.start, each.name))))

    def as_of(self, day: datetime.date) -> "Course":
        return replace(
            self,
            weighings=tuple(each for each in self.weighings if each.date <= day),
            treatments=tuple(each.as_of(day) for each in self.treatments if each.start <= day),
            goal=self.goal if self.goal and self.goal.date <= day else None,
        )

    def treatment_on(self, name: str, day: datetime.date) -> Treatment:
        """The last of this name to have started by `day`, or else the first."""
        named = [each for each in self.treatments if each.group == Treatment(name, day).group]
        if not named:
            raise InputError("This patient has no treatment of that name.")
        return next((each for each in reversed(named) if each.start <= day), named[0])

    def require_possible(self, weighing: Weighing) -> None:
        """Refuse an impossible weight or date. No message gives a weight, since the patient's may be hidden."""
        (low, high), bmi = WEIGHT_RANGE_KG, self._bmi(weighing.weight_kg)
        if not low <= weighing.weight_kg <= high or (bmi and not BMI_RANGE[0] <= bmi <= BMI_RANGE[1]):
            raise InputError(f"That is no weight of {'this patient' if bmi else 'an adult'}: check it and its unit.")
        if not _EARLIEST <= weighing.date <= datetime.date.today():
            raise InputError(f"Nobody was weighed on {local_day(weighing.date)}: check the date.")
        for each in self.weighings:
            is_visit_that_day = each.date == weighing.date and not each.is_weigh_in
            if is_visit_that_day and abs(each.weight_kg - weighing.weight_kg) > SAME_WEIGHT_KG:
                raise InputError(f"The visit of {local_day(each.date)} has another weight: correct it there.")

    def doubt_about(self, weighing: Weighing) -> str:
        """Why staff should look again at a weight that is far from the nearest other. Empty if it is not."""
        at = bisect_left(self.weighings, weighing.date, key=lambda each: each.date)
        others = [each for each in self.weighings[max(at - 1, 0) : at + 2] if each.date != weighing.date]
        if not others:
            return ""
        nearest = min(others, key=lambda each: abs(each.date - weighing.date))
        first, second = sorted((nearest, weighing))
        if is_likely_change(first.weight_kg, second.weight_kg, (second.date - first.date).days, self.height_cm):
            return ""
        return message("weight_changed", day=nearest.date).text

    def require_healthy(self, goal: Goal) -> None:
        if goal.name in WAIST_NAMES:
            Patient(Sex.FEMALE, 170, tape_cm={goal.name: goal.value})  # It refuses an impossible waist.
        elif goal.name != "weight_kg":
            raise InputError(f"A goal is weight_kg or a waist such as waist_who_cm, not {goal.name!r}.")
        elif not WEIGHT_RANGE_KG[0] <= goal.value <= WEIGHT_RANGE_KG[1]:
            raise InputError("That goal is no adult's weight: check it and its unit.")
        elif round(self._bmi(goal.value) or LOWEST_BMI, 1) < LOWEST_BMI:
            raise InputError(f"That goal is under a BMI of {LOWEST_BMI:g}, which is underweight.")

    def _bmi(self, weight_kg: float) -> float | None:
        return self.height_cm and weight_kg / (self.height_cm / 100) ** 2

    @property
    def has_plan(self) -> bool:
        return bool(self.treatments or self.goal)

    @property
    def goal_baseline_kg(self) -> float | None:
        """What a goal in percent is a share of: the weight at the start of a treatment under way, or else the last."""
        start = next((self.start_weight(each) for each in reversed(self.treatments) if each.end is None), None)
        return (start or self.weighings[-1]).weight_kg if self.weighings else None

    def start_weight(self, treatment: Treatment) -> Weighing | None:
        for first, last in BASELINE_DAYS:
            if near := [each for each in self.weighings if first <= (each.date - treatment.start).days <= last]:
                return min(near, key=lambda each: abs(each.date - treatment.start))
        return None

    @cached_property
    def followed(self) -> Treatment | None:
        """The treatment that sets the baseline: the latest with a weight at its start, and one since.

        One that is under way comes before a later one that was stopped.
        """
        if not self.weighings:
            return None
        last = self.weighings[-1].date
        for treatment in sorted(self.treatments, key=lambda each: each.is_under_way(last))[::-1]:
            if (start := self.start_weight(treatment)) and last > max(start.date, treatment.start):
                return treatment
        return None

    @cached_property
    def loss(self) -> WeightLoss | None:
        """Since the baseline, which without a treatment is the first weight. None until there are two."""
        if len(self.weighings) < 2:
            return None
        treatment = self.followed
        baseline = (treatment and self.start_weight(treatment)) or self.weighings[0]
        since = tuple(each for each in self.weighings if each.date >= baseline.date)
        if treatment is None:
            return WeightLoss(since, self.height_cm)
        return WeightLoss(since, self.height_cm, treatment.start, treatment.is_under_way(since[-1].date))

    @property
    def to_goal_kg(self) -> float | None:
        """How much is left, to lose or to gain. Zero once a goal for weight is reached."""
        if not (self.goal and self.goal.name == "weight_kg" and self.weighings):
            return None
        goal = self.goal
        when_set = next((each for each in reversed(self.weighings) if each.date <= goal.date), self.weighings[0])
        # Above a healthy weight, a goal that is higher still was simply passed before it was entered.
        is_to_gain = goal.value > when_set.weight_kg and (self._bmi(when_set.weight_kg) or 0) < IDEAL_BMI
        left = self.weighings[-1].weight_kg - goal.value
        return max(-left if is_to_gain else left, 0.0)
