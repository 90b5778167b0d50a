"""The clinic as a whole: today's patients, unsigned visits, who is overdue, and outcomes by treatment."""

import datetime
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, case, exists, func, select, union

from bodyscan_gui.followup.outcomes import THRESHOLDS_PCT, TreatmentOutcome
from bodyscan_gui.records.database import Connection, Database
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.patients import identity_in
from bodyscan_gui.records.tables import due, outcomes, patients, revisions, visits, weigh_ins

_WHO = patients.c["key", "name", "patient_id", "sex", "birth_date", "birth_year"]
_IS_UNSIGNED = revisions.c.signed_at.is_(None)


@dataclass(frozen=True)
class AgendaEntry:
    patient_key: str
    identity: Identity
    date: datetime.date
    """Of the visit, or on which the patient was due."""
    state: str
    visit_id: str = ""
    """Of an unsigned visit."""


@dataclass(frozen=True)
class DayLists:
    today: list[AgendaEntry]
    """Those still expected come first."""
    unsigned: list[AgendaEntry]
    overdue: list[AgendaEntry]
    """This and `unsigned` have the latest first, and may be cut short."""
    unsigned_count: int
    overdue_count: int


class Agenda:
    def __init__(self, database: Database) -> None:
        self._database = database

    def lists(self, day: datetime.date | None = None, limit: int | None = 200) -> DayLists:
        """Return the patients of `day`, which is today by default, and what is left over from before it."""
        today = (day or datetime.date.today()).isoformat()
        unsigned = select(*_WHO, visits.c.date, visits.c.id, revisions.c.number, revisions.c.summary.is_(None))
        unsigned = unsigned.select_from(revisions.join(visits).join(patients, patients.c.key == visits.c.patient))
        unsigned = unsigned.where(_IS_UNSIGNED).order_by(visits.c.date.desc(), patients.c.name_key)
        is_late = due.c.date < today
        overdue = select(*_WHO, due.c.date, due.c.is_booked).join_from(due, patients).where(is_late)
        overdue = overdue.order_by(due.c.date.desc(), due.c.patient.desc())
        with self._database.reading() as db:
            return DayLists(
                _of_the_day(db, today),
                [_entry(row, _draft_state(row.number, row[-1]), row.id) for row in db.execute(unsigned.limit(limit))],
                [_entry(row, "Missed" if row.is_booked else "No date") for row in db.execute(overdue.limit(limit))],
                db.execute(select(func.count()).select_from(revisions).where(_IS_UNSIGNED)).scalar_one(),
                db.execute(select(func.count()).select_from(due).where(is_late)).scalar_one(),
            )

    def outcomes(self, day: datetime.date | None = None) -> list[TreatmentOutcome]:
        """Return each treatment's outcomes at each of 3, 6 and 12 months that any patient has reached by `day`."""
        today, loss = (day or datetime.date.today()).isoformat(), outcomes.c.loss_pct
        query = (
            select(
                func.min(outcomes.c.name),
                outcomes.c.months,
                func.count(),
                func.count(loss),
                func.count(case((loss.is_(None) & (outcomes.c.closes >= today), 1))),
                func.avg(loss),
                *(func.count(case((loss >= pct, 1))) for pct in THRESHOLDS_PCT),
            )
            .where(outcomes.c.due <= today)
            .group_by(outcomes.c.treatment, outcomes.c.months)
        )
        with self._database.reading() as db:
            rows = sorted(db.execute(query), key=lambda row: (row[0].casefold(), row[1]))
        names: dict[str, str] = {}
        return [
            TreatmentOutcome(
                names.setdefault(name.casefold(), name),
                months,
                reached - awaited,
                weighed,
                awaited,
                mean,
                dict(zip(THRESHOLDS_PCT, past, strict=True)),
            )
            for name, months, reached, weighed, awaited, mean, *past in rows
        ]


def _of_the_day(db: Connection, today: str) -> list[AgendaEntry]:
    def who(table: Any) -> Select[Any]:
        return select(table.c.patient).where(table.c.date == today)

    own = (visits.c.patient == patients.c.key) & (visits.c.date == today)
    # As a join, SQLite would go through every unsigned visit for each patient.
    draft = select(func.min(visits.c.id)).where(own, visits.c.id.in_(select(revisions.c.visit).where(_IS_UNSIGNED)))
    query = select(
        *_WHO,
        draft.correlate(patients).scalar_subquery().label("draft"),
        exists().where(own).label("has_visit"),
        exists().where(weigh_ins.c.patient == patients.c.key, weigh_ins.c.date == today).label("was_weighed"),
    ).where(patients.c.key.in_(union(who(visits), who(weigh_ins), who(due).where(due.c.is_booked))))
    entries = []
    rows: Any = db.execute(query.order_by(func.lower(patients.c.name)))
    for row in rows:
        state = "Unsigned" if row.draft else "Signed" if row.has_visit else "Weighed" if row.was_weighed else "Expected"
        entries.append(
            AgendaEntry(row.key, identity_in(row), datetime.date.fromisoformat(today), state, row.draft or "")
        )
    return sorted(entries, key=lambda each: (each.state != "Expected", each.state != "Unsigned"))


def _draft_state(number: int, is_empty: bool) -> str:
    return "Amendment" if number > 1 else "Unfinished" if is_empty else "Unsigned"


def _entry(row: Any, state: str, visit_id: str = "") -> AgendaEntry:
    return AgendaEntry(row.key, identity_in(row), datetime.date.fromisoformat(row.date), state, visit_id)
