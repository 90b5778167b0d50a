"""Saving an unsigned visit as it is worked on, always under the right patient."""

import datetime
import uuid
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Row, Text, bindparam, exists, or_, select

from bodyscan_gui.core.results import Result
from bodyscan_gui.errors import InputError
from bodyscan_gui.records.audit import CONSENTED, OPENED, Audit
from bodyscan_gui.records.chain import now
from bodyscan_gui.records.contents import Contents, Form, write_contents
from bodyscan_gui.records.course_rows import follow_changes
from bodyscan_gui.records.database import Connection, Database, upsert
from bodyscan_gui.records.doubts import with_record_doubts
from bodyscan_gui.records.errors import GoneError
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.measurements import with_measurements, write_measurements
from bodyscan_gui.records.patients import (
    PatientRecord,
    find_patient,
    owner_of,
    require_patient,
    update_patient,
    write_patient,
    write_photo_consent,
)
from bodyscan_gui.records.revisions import add_revision
from bodyscan_gui.records.tables import audit, patient_columns, patients, revisions, visits

_KEY, _ID = bindparam("key", type_=Text), bindparam("id", type_=Text)
_HAS_OTHER_WORK = or_(
    exists().where(
        revisions.c.patient == visits.c.patient, (revisions.c.visit != _ID) | revisions.c.signed_at.is_not(None)
    ),
    exists().where(
        audit.c.patient == visits.c.patient,
        audit.c.visit.is_distinct_from(_ID),
        audit.c.action != OPENED,
        audit.c.action != CONSENTED,
    ),
    *(exists().where(column == visits.c.patient) for column in patient_columns()),
)
_STATE = select(
    visits,
    select(revisions.c.key).where(revisions.c.visit == _ID, revisions.c.signed_at.is_(None)).label("draft"),
    exists().where(revisions.c.visit == _ID, revisions.c.number > 1).label("is_amendment"),
    _HAS_OTHER_WORK.label("has_other_work"),
).where(visits.c.id == _ID)
_IS_USED = select(or_(*(exists().where(column == _KEY) for column in (revisions.c.patient, *patient_columns()))))


@dataclass(frozen=True)
class Saved:
    patient: PatientRecord
    clash: str
    """Why the visit could not go under the record that was meant. It then lies under a record of its own."""
    was_copied: bool
    """Somebody else had changed the visit meanwhile, so this work became a new visit beside theirs."""


class Draft:
    """An editable handle to an unsigned visit, which detects concurrent edits. The first save files the visit."""

    def __init__(
        self,
        database: Database,
        audit: Audit,
        date: datetime.date,
        meant_for: str | None = None,
        visit_id: str | None = None,
        stamp: int = 0,
    ) -> None:
        self._database, self._audit = database, audit
        self.date = date
        self.meant_for = meant_for
        """The key of the patient whom staff picked. A typed ID needs none."""
        self.visit_id = visit_id or uuid.uuid4().hex
        self.stamp = stamp
        """How often the visit had been changed when this draft last saw it."""
        self.token, self.begun_at = uuid.uuid4().hex, now()
        self._logged_for: str | None = None

    def work_as(self, database: Database, audit: Audit) -> None:
        """After another account has signed in, or the records have moved."""
        self._database, self._audit = database, audit

    def checked(self, fingerprints: list[str], result: Result, day: datetime.date | None = None) -> Result:
        """With the doubts that only the records can raise. `day` is a date that has not been saved yet."""
        day = day or self.date
        with self._database.reading() as db:
            identity = Form.of(result.patient, day).identity
            patient, _ = whose(db, identity, self.meant_for, self.visit_id)
            key = patient.key if patient else None
            # A mistyped ID leads to somebody else's measurements.
            sure_key = None if patient and clash_with_record(patient, identity) else key
            result = with_measurements(db, self.visit_id, sure_key, day, result, result.patient.measured)
            return with_record_doubts(db, self.visit_id, key, day, fingerprints, result)

    def save(self, contents: Contents, *, refuse_clash: bool = False, photo_consent: bool | None = None) -> Saved:
        """`photo_consent` goes on the record of whoever the visit is filed under, before any photo is stored."""
        identity, result = contents.form.identity, contents.result
        if result and (result.patient.name, result.patient.patient_id) != (identity.name, identity.patient_id):
            raise ValueError("The result belongs to another patient than the form.")
        with self._database.writing() as db:
            visit = _state(db, self.visit_id)
            room = self._audit.login.room if self._audit.login else None
            if visit is None and (
                self.stamp
                or (room and room.was_deleted_since(db, self.begun_at, self.visit_id, self.meant_for, identity))
            ):
                raise GoneError("This visit was deleted from the records, so it is no longer saved.")
            # An earlier save may have been stored, although its answer never came.
            stamp = visit.stamp if visit and visit.saved_by == self.token else self.stamp
            was_copied = visit is not None and visit.stamp != stamp
            visit_id = self.visit_id
            if was_copied:
                visit_id, visit = self._place_for_copy(db)
                stamp = visit.stamp if visit else 0
            before = visit.patient if visit else None
            key, clash = self._choose_patient(db, visit, identity)
            if clash and refuse_clash:
                raise InputError(clash)
            row = {"id": visit_id, "patient": key, "date": self.date.isoformat(), "stamp": stamp + 1}
            upsert(db, visits, row | {"saved_by": self.token})
            if photo_consent is not None:
                write_photo_consent(db, self._audit, key, photo_consent)
            revision = visit.draft if visit else add_revision(db, visit_id, 1, key)
            write_contents(db, visit_id, revision, key, contents, needs_consent=self._audit.login is not None)
            write_measurements(db, visit_id, contents.form.measured)
            if (hide := contents.form.hide_sensitive) is not None:
                update_patient(db, key, hide_sensitive=hide)
            follow_changes(db, key, before)
            if before and before != key:
                drop_if_unused(db, before)
            if before != key or self._logged_for != self._audit.staff:
                self._audit.log(db, "Edited the visit" if stamp else "Started the visit", key, visit_id)
            saved = Saved(require_patient(db, key), clash, was_copied)
        self.visit_id, self.stamp, self._logged_for = visit_id, stamp + 1, self._audit.staff
        return saved

    def reattach(self) -> None:
        """After a restore, a visit that the backup lacks is filed anew at the next save. A discarded one is not."""
        with self._database.reading() as db:
            if not (_state(db, self.visit_id) or db.scalar(select(exists().where(audit.c.visit == self.visit_id)))):
                self.stamp = 0

    def withdraw(self) -> None:
        """Take a visit that was never signed out of the records again, unless somebody else has worked on it."""
        self.begun_at = now()
        if not self.stamp:
            return
        with self._database.writing() as db:
            visit = _state(db, self.visit_id)
            if visit and visit.stamp == self.stamp and not visit.is_amendment:
                db.execute(visits.delete().filter_by(id=self.visit_id))
                self._audit.log(db, f"Emptied the unsigned visit of {self.date}", visit.patient)
                follow_changes(db, visit.patient)
                drop_if_unused(db, visit.patient)
        self.visit_id, self.stamp = uuid.uuid4().hex, 0

    def _place_for_copy(self, db: Connection) -> tuple[str, Row[*tuple[Any, ...]] | None]:
        """The ID and any row of this draft's copy. A retry gets the same ID, so no second copy is made."""
        visit_id = self.visit_id
        while True:
            visit_id = uuid.uuid5(uuid.UUID(self.token), visit_id).hex
            if (visit := _state(db, visit_id)) is None or visit.saved_by == self.token:
                return visit_id, visit

    def _choose_patient(
        self, db: Connection, visit: Row[*tuple[Any, ...]] | None, identity: Identity
    ) -> tuple[str, str]:
        """A record that holds nothing but this visit follows what is typed. Any other is only ever added to."""
        meant, own = _whose(db, identity, self.meant_for, visit)
        clash = clash_with_record(meant, identity) if meant else ""
        if meant and clash and visit and visit.is_amendment:
            return meant.key, clash
        if meant and not clash:
            if own:
                update_patient(db, own, id_key=None)
            return write_patient(db, meant.key, meant.identity.completed_by(identity)), ""
        is_taken = (owner := owner_of(db, identity.patient_id)) is not None and owner.key != own
        return write_patient(db, own, replace(identity, patient_id="") if is_taken else identity), clash


def whose(
    db: Connection, identity: Identity, picked_key: str | None, visit_id: str | None
) -> tuple[PatientRecord | None, str | None]:
    """The earlier record that is meant, if any, and the key of a record that holds nothing but this visit."""
    return _whose(db, identity, picked_key, _state(db, visit_id))


def _whose(
    db: Connection, identity: Identity, picked_key: str | None, visit: Row[*tuple[Any, ...]] | None
) -> tuple[PatientRecord | None, str | None]:
    if visit and visit.is_amendment:
        return require_patient(db, visit.patient), None
    own = visit.patient if visit and not visit.has_other_work else None
    picked = find_patient(db, picked_key)
    # Typing another name or ID over the one that was picked means another patient.
    if picked and picked.identity.clash_with(identity) in ("name", "ID"):
        picked = None
    return next((each for each in (owner_of(db, identity.patient_id), picked) if each and each.key != own), None), own


def clash_with_record(record: PatientRecord, identity: Identity) -> str:
    difference = record.identity.clash_with(identity)
    advice = "check it and the ID, or correct the record"
    return difference and f"The {difference} differs from the record of {record.identity.label}: {advice}."


def drop_if_unused(db: Connection, patient_key: str) -> None:
    """Delete a record that has no visit, weigh-in or treatment left: it was entered by mistake."""
    if not db.scalar(_IS_USED, {"key": patient_key}):
        db.execute(patients.delete().filter_by(key=patient_key))


def _state(db: Connection, visit_id: str | None) -> Row[*tuple[Any, ...]] | None:
    return db.execute(_STATE, {"id": visit_id}).first()
