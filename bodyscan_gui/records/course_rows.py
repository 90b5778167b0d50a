"""Reading and writing one patient's course inside a transaction, and the rows that follow from it."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import Text, bindparam, exists, or_, select

from bodyscan_gui.followup.course import Advice, Course, Goal
from bodyscan_gui.followup.loss import Weighing
from bodyscan_gui.followup.outcomes import checkpoints
from bodyscan_gui.followup.treatment import Treatment
from bodyscan_gui.records.database import Connection, upsert
from bodyscan_gui.records.revisions import VisitRecord, visits_of
from bodyscan_gui.records.tables import advice, care, due, outcomes, revisions, treatments, visits, weigh_ins

EARLY_DAYS = 7
"""A contact this long before the next date takes its place."""
SILENT_DAYS = 90
"""A patient under treatment who has no next date is due after this long."""

_KEY = bindparam("key", type_=Text)
_CARE = select(care).where(care.c.patient == _KEY)
_WEIGH_INS = (
    select(weigh_ins.c.date, weigh_ins.c.weight_kg).where(weigh_ins.c.patient == _KEY).order_by(weigh_ins.c.date)
)
_TREATMENTS = select(treatments).where(treatments.c.patient == _KEY).order_by(treatments.c.start, treatments.c.name)
_VISIT_DAYS = select(visits.c.date).where(visits.c.patient == _KEY)
_ADVICE = (
    select(visits.c.date, advice.c.next_date, advice.c.language, visits.c.id)
    .select_from(visits.join(revisions).join(advice))
    .where(visits.c.patient == _KEY)
    .order_by(visits.c.date, revisions.c.key)
)
_IS_FOLLOWED = select(
    or_(*(exists().where(each.c.patient == _KEY) for each in (care, treatments, due)), _ADVICE.order_by(None).exists())
)
_Doses = tuple[tuple[datetime.date, str], ...]


@dataclass(frozen=True)
class Booking:
    made: datetime.date
    date: datetime.date | None
    """None where the next date was taken away."""


@dataclass(frozen=True)
class Care:
    """A patient's course, and what the clinic has arranged with them."""

    course: Course
    language: str = ""
    booking: Booking | None = None
    visit_days: tuple[datetime.date, ...] = ()

    @property
    def last_contact(self) -> datetime.date | None:
        return max((*self.visit_days, *(each.date for each in self.course.weighings)), default=None)

    @property
    def next_date(self) -> datetime.date | None:
        """The booked date, or None once the patient has come for it."""
        if not (self.booking and (day := self.booking.date)):
            return None
        kept_from = min(day, max(day - datetime.timedelta(EARLY_DAYS), self.booking.made + datetime.timedelta(1)))
        return None if self.last_contact and self.last_contact >= kept_from else day

    @property
    def due(self) -> datetime.date | None:
        starts = [each.start for each in self.course.treatments if each.end is None]
        if self.next_date or not starts:
            return self.next_date
        return max(self.last_contact or starts[-1], starts[-1]) + datetime.timedelta(SILENT_DAYS)


def as_day(text: str | None) -> datetime.date | None:
    return datetime.date.fromisoformat(text) if text else None


def as_text(day: datetime.date | None) -> str | None:
    return day.isoformat() if day else None


def read_weigh_ins(db: Connection, key: str) -> tuple[Weighing, ...]:
    rows = db.execute(_WEIGH_INS, {"key": key})
    return tuple(Weighing(datetime.date.fromisoformat(date), weight_kg) for date, weight_kg in rows)


def read_course(db: Connection, key: str) -> Course:
    """Without the visits' weights."""
    given, day = {"key": key}, datetime.date.fromisoformat
    row = db.execute(_CARE, given).first()
    return Course(
        read_weigh_ins(db, key),
        tuple(map(_treatment, db.execute(_TREATMENTS, given))),
        Goal(day(row.goal_date), row.goal_name, row.goal_value) if row and row.goal_date else None,
        row.height_cm if row else None,
    )


def read_care(db: Connection, key: str, filed: Sequence[VisitRecord] | None = None) -> Care:
    """`filed` are the visits whose weights count, if not all."""
    given, day = {"key": key}, datetime.date.fromisoformat
    typed = [
        (each.date, each.summary.patient) for each in (visits_of(db, key) if filed is None else filed) if each.summary
    ]
    row = db.execute(_CARE, given).first()
    said = {each.id: each for each in db.execute(_ADVICE, given)}.values()
    bookings = [Booking(day(each.date), day(each.next_date)) for each in said if each.next_date]
    if row and row.booked_on:
        bookings.append(Booking(day(row.booked_on), as_day(row.next_date)))
    languages = [row.language if row else "", *(each.language for each in said)]
    return Care(
        read_course(db, key).with_visits(typed),
        next(filter(None, reversed(languages)), ""),
        max(reversed(bookings), key=lambda each: each.made, default=None),
        tuple(map(day, db.scalars(_VISIT_DAYS, given))),
    )


def _treatment(row: Any) -> Treatment:
    doses = msgspec.json.decode(row.doses, type=_Doses)
    return Treatment(row.name, datetime.date.fromisoformat(row.start), row.kind, doses, as_day(row.stopped), row.notes)


def treatment_rows(key: str, given: Iterable[Treatment]) -> list[dict[str, Any]]:
    return [
        {
            "patient": key,
            "start": each.start.isoformat(),
            "name": each.name,
            "kind": each.kind and each.kind.value,
            "doses": msgspec.json.encode(each.doses).decode(),
            "stopped": as_text(each.end),
            "notes": each.notes,
        }
        for each in given
    ]


def goal_cells(goal: Goal | None) -> dict[str, object]:
    cells = (as_text(goal.date), goal.name, goal.value) if goal else (None, None, None)
    return dict(zip(("goal_date", "goal_name", "goal_value"), cells, strict=True))


def care_row(key: str, given: Care) -> dict[str, Any]:
    course, booking = given.course, given.booking
    booked = {"booked_on": booking and as_text(booking.made), "next_date": booking and as_text(booking.date)}
    return {
        "patient": key,
        "height_cm": course.height_cm,
        "language": given.language,
        **goal_cells(course.goal),
        **booked,
    }


def write_treatments(db: Connection, key: str, given: Iterable[Treatment]) -> None:
    db.execute(treatments.delete().filter_by(patient=key))
    upsert(db, treatments, treatment_rows(key, given))


def read_advice(db: Connection, visit_id: str, revision: int | None = None) -> tuple[Advice, str]:
    """With its language. An amendment keeps what the revision before it said, until that is changed."""
    query = select(advice).join(revisions).where(revisions.c.visit == visit_id).order_by(revisions.c.number.desc())
    row = db.execute(query.where(revisions.c.number <= revision) if revision else query).first()
    return (Advice(row.words, as_day(row.next_date)), row.language) if row else (Advice(), "")


def write_advice(db: Connection, revision: int, said: Advice, language: str) -> None:
    row = {"revision": revision, "words": said.words, "next_date": as_text(said.next_date), "language": language}
    upsert(db, advice, row)


def derived_rows(key: str, given: Care) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """For the tables `outcomes` and `due`."""
    points = [
        {
            "patient": key,
            "treatment": each.treatment.group,
            "months": each.months,
            "name": each.treatment.name,
            "due": each.due.isoformat(),
            "closes": each.closes.isoformat(),
            "loss_pct": each.loss_pct,
        }
        for each in checkpoints(given.course)
    ]
    row = {"patient": key, "date": as_text(given.due), "is_booked": given.next_date is not None}
    return points, [row] if given.due else []


def follow_changes(db: Connection, *keys: str | None) -> None:
    """Call it after any change to these patients' visits or courses, so that lists and outcomes need read no visit."""
    for key in filter(None, set(keys)):
        if not db.scalar(_IS_FOLLOWED, {"key": key}):
            continue
        is_treated = db.execute(_TREATMENTS, {"key": key}).first() is not None
        rows = derived_rows(key, read_care(db, key, None if is_treated else ()))
        for table, own in zip((outcomes, due), rows, strict=True):
            db.execute(table.delete().filter_by(patient=key))
            upsert(db, table, own)
