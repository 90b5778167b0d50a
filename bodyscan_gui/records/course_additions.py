"""What one patient's rows of a table add to their record. Nothing here touches the database."""

import datetime
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import TYPE_CHECKING

from bodyscan_gui.errors import InputError
from bodyscan_gui.followup.course import SAME_WEIGHT_KG, Course, Goal, require_next_date
from bodyscan_gui.followup.loss import Weighing
from bodyscan_gui.followup.treatment import Treatment, TreatmentKind
from bodyscan_gui.records.course_rows import Booking, Care
from bodyscan_gui.records.identity import Identity

if TYPE_CHECKING:
    from bodyscan_gui.intake.course_table import CourseRow

_DAY = datetime.timedelta(1)
_OPERATION = re.compile(
    r"surg|ectomy|plasty|bypass|roux|sleeve|duodenal|band(ing)?\b|\b([lv]?sg|l?rygb|l?agb|oagb|sadi)\b"
)
"""For a table without a `kind`."""


@dataclass(frozen=True)
class PatientState:
    key: str | None
    """None for a patient who is not on record."""
    who: Identity
    care: Care


@dataclass(frozen=True)
class Addition:
    rows: "Sequence[CourseRow]"
    before: PatientState
    after: PatientState
    unlikely_rows: list[int]
    """Those with a weight too far from the patient's others."""
    switch_rows: list[int]
    """Those at which a treatment without an end gave way to another."""


def addition_of(rows: "Sequence[CourseRow]", before: PatientState) -> Addition:
    """The table fills the gaps in the record, and changes nothing that is there."""
    who, care = _with_details(rows, before)
    course, switch_rows = _with_switches(rows, _with_treatments(rows, care.course), care.course)
    added = _new_weights(rows, course)
    course = course.with_weights(added)
    after = PatientState(before.key, who, _with_next_date(rows, replace(care, course=course)))
    unlikely_rows = [number for each, number in added.items() if course.doubt_about(each)]
    return Addition(rows, before, after, unlikely_rows, switch_rows)


@contextmanager
def _in(row: "CourseRow") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Row {row.number}: {error}") from None


def _with_details(rows: "Sequence[CourseRow]", before: PatientState) -> tuple[Identity, Care]:
    who, care, today = before.who, before.care, datetime.date.today()
    distinct = {(r.name, r.sex, r.birth_date, r.height_cm, r.language, r.goal): r for r in rows[::-1]}
    for row in sorted(distinct.values(), key=lambda row: row.number):
        with _in(row):
            given = Identity(row.name, "" if before.key else row.patient_id, row.sex, row.birth_date)
            if difference := who.clash_with(given):
                raise InputError(f"The {difference} differs from that of {who.label}.")
            who = who.completed_by(given)
            who.require_adult(row.height_cm)
            course = replace(care.course, height_cm=care.course.height_cm or row.height_cm)
            if row.goal and not course.goal:
                course.require_healthy(goal := Goal(min(row.date or today, today), *row.goal))
                course = replace(course, goal=goal)
            care = replace(care, course=course, language=care.language or row.language)
    return who, care


def _with_next_date(rows: "Sequence[CourseRow]", care: Care) -> Care:
    """The table's latest, unless the record has one to come, or was changed since the row's date."""
    today = datetime.date.today()
    given = [(row.next_date, row.date or datetime.date.min, at) for at, row in enumerate(rows) if row.next_date]
    if not given or (care.next_date and care.next_date >= today):
        return care
    day, _, at = max(given)
    with _in(rows[at]):
        require_next_date(max(day, today), today)
    made = min(rows[at].date or today, today, day - _DAY)
    if care.booking and (care.booking.made >= made or day <= (care.booking.date or datetime.date.min)):
        return care
    return replace(care, booking=Booking(made, day))


def _with_treatments(rows: "Sequence[CourseRow]", course: Course) -> Course:
    """Without a `treatment_start`, a treatment starts at the first row that names it."""
    for row in sorted((row for row in rows if row.treatment), key=lambda row: row.date or datetime.date.min):
        with _in(row):
            if (start := row.treatment_start or row.date) is None:
                raise InputError("A treatment needs its treatment_start.")
            dosed, end = max(row.date or start, start), row.treatment_end
            given = Treatment(row.treatment, start, row.kind, ((dosed, row.dose),) if row.dose else (), None, row.notes)
            # Tables repeat a treatment on the rows of weights that were taken after its end.
            if end and end <= dosed and (end < dosed or not row.treatment_start):
                earlier = (each.start for each in course.treatments if each.group == given.group and each.start <= end)
                given = replace(given, start=row.treatment_start or max(earlier, default=start), doses=())
            course = course.with_treatment(replace(given, end=end))
    return course


def _with_switches(rows: "Sequence[CourseRow]", course: Course, on_record: Course) -> tuple[Course, list[int]]:
    """End each new treatment that later weights show another in place of. Also return the rows of those switches."""
    recorded = {(each.group, each.start) for each in on_record.treatments}
    weighed = sorted(
        ((row.date, row) for row in rows if row.date and row.weight_kg and row.treatment), key=itemgetter(0)
    )
    last_named = {row.treatment.casefold(): day for day, row in weighed}
    numbers = []
    for name, last in last_named.items():
        later = next(((day, row) for day, row in weighed if day > last), None)
        if later is None:
            continue
        day, row = later
        old, new = course.treatment_on(name, last), course.treatment_on(row.treatment, day)
        is_surgery = old.kind is TreatmentKind.SURGERY if old.kind else _OPERATION.search(old.group)
        is_other_kind = is_surgery or (old.kind and new.kind and old.kind != new.kind)
        end = min(new.start, day)
        goes_on = max(last, old.start) >= end or any(dosed >= end for dosed, _ in old.doses)
        if not (old.end or is_other_kind or goes_on or (old.group, old.start) in recorded):
            course = course.with_treatment(replace(old, end=end))
            numbers.append(row.number)
    return course, numbers


def _new_weights(rows: "Sequence[CourseRow]", course: Course) -> dict[Weighing, int]:
    """Each with the number of its row."""
    known, added = {each.date: each for each in course.weighings}, {}
    for row in rows:
        if row.weight_kg is None:
            continue
        with _in(row):
            if row.date is None:
                raise InputError("A weight needs its date.")
            weighing = known.setdefault(row.date, new := Weighing(row.date, row.weight_kg))
            if abs(weighing.weight_kg - row.weight_kg) > SAME_WEIGHT_KG:
                raise InputError(f"This patient has another weight on {row.date}.")
            if weighing is new:
                course.require_possible(new)
                added[new] = row.number
    return added
