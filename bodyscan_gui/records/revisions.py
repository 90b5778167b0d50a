"""Listing the revisions of visits, without their bulky parts."""

import datetime
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, Row, select

from bodyscan_gui.core.measured import Measurement, MeasuringMethod
from bodyscan_gui.core.messages import Status
from bodyscan_gui.errors import InputError
from bodyscan_gui.followup.summary import Summary
from bodyscan_gui.records.database import Connection
from bodyscan_gui.records.digests import SEALED, require_sealed
from bodyscan_gui.records.packing import unpack
from bodyscan_gui.records.stored import StoredNumbers, StoredSummary
from bodyscan_gui.records.tables import measurements, revisions, visits


@dataclass(frozen=True)
class Revision:
    key: int
    number: int
    patient_key: str
    """The patient whom it names. That is not the visit's patient if the visit was moved afterwards."""
    reason: str = field(repr=False)
    signed_by: str | None
    signed_at: datetime.datetime | None
    summary: Summary | None
    """None while the draft has no result."""


@dataclass(frozen=True)
class VisitRecord:
    id: str
    patient_key: str
    date: datetime.date
    stamp: int
    revisions: tuple[Revision, ...]
    """Oldest first. Only the last can be unsigned."""
    measurements: tuple[Measurement, ...]

    @property
    def draft(self) -> Revision | None:
        return None if self.revisions[-1].signed_at else self.revisions[-1]

    @property
    def standing(self) -> Revision:
        """The one that trends and exports use: an amendment replaces a signed revision only once it is signed too."""
        signed = [each for each in self.revisions if each.signed_at and each.patient_key == self.patient_key]
        return signed[-1] if signed else self.revisions[-1]

    @property
    def summary(self) -> Summary | None:
        """The standing numbers, if there are any."""
        summary = self.standing.summary
        return summary if summary and summary.status is not Status.FAILED else None

    @property
    def state(self) -> str:
        last = self.revisions[-1]
        if last.signed_at:
            return f"Signed by {last.signed_by}" + (f", revision {last.number}" if last.number > 1 else "")
        if last.number > 1:
            return f"Revision {last.number}, unsigned"
        return "Unsigned" if self.summary else "Unfinished"


_REVISIONS = (
    select(visits.c.id, visits.c.patient.label("owner"), visits.c.date, visits.c.stamp, revisions.c.key, *SEALED)
    .join_from(visits, revisions)
    .order_by(visits.c.id, revisions.c.number)
)
_MEASURED = select(measurements).order_by(measurements.c.method, measurements.c.name)


def select_visits(
    db: Connection, *conditions: ColumnElement[bool], layout: type[StoredNumbers] = StoredSummary
) -> list[VisitRecord]:
    """Oldest first. The conditions are on the tables `visits` and `revisions`."""
    rows = db.execute(_REVISIONS.where(*conditions)).all()
    measured: dict[str, list[Measurement]] = {row.id: [] for row in rows}
    of_chosen = measurements.c.visit.in_(select(visits.c.id).join(revisions).where(*conditions))
    for visit_id, method, name, value in db.execute(_MEASURED.where(of_chosen)) if rows else ():
        measured[visit_id].append(Measurement(MeasuringMethod(method), name, value))
    found = [
        VisitRecord(
            key,
            owner,
            datetime.date.fromisoformat(day),
            stamp,
            tuple(_revision(row, layout) for row in group),
            (*measured[key],),
        )
        for (key, owner, day, stamp), group in groupby(rows, lambda row: row[:4])
    ]
    return sorted(found, key=lambda visit: (visit.date, visit.revisions[0].key))


def visits_of(db: Connection, patient_key: str | None) -> list[VisitRecord]:
    return select_visits(db, visits.c.patient == patient_key) if patient_key else []


def require_visit(db: Connection, visit_id: str, stamp: int | None = None) -> VisitRecord:
    """With `stamp`, only if nobody has changed the visit since it had that one."""
    found = select_visits(db, visits.c.id == visit_id)
    if not found:
        raise InputError(f"There is no visit {visit_id} in the records.")
    if stamp is not None and found[0].stamp != stamp:
        raise InputError("Somebody else has just changed this visit: look at it again.")
    return found[0]


def add_revision(db: Connection, visit_id: str, number: int, patient_key: str, reason: str = "") -> int:
    """An empty one. Returns its key."""
    row = {"visit": visit_id, "number": number, "patient": patient_key, "reason": reason, "form": b""}
    return int(db.execute(revisions.insert().returning(revisions.c.key), row).scalar_one())


def count_change(db: Connection, visit_id: str, **columns: object) -> None:
    """Count a change to the visit, which may be of these columns."""
    db.execute(
        visits.update().where(visits.c.id == visit_id).values(stamp=visits.c.stamp + 1, saved_by=None, **columns)
    )


def _revision(row: Row[*tuple[Any, ...]], layout: type[StoredNumbers]) -> Revision:
    require_sealed(*row[5:])
    signed_at = row.signed_at and datetime.datetime.fromisoformat(row.signed_at)
    summary = row.summary and unpack(row.summary, layout, Summary)
    return Revision(row.key, row.number, row.patient, row.reason, row.signed_by, signed_at, summary)
