"""Filing, opening, moving and discarding visits."""

import datetime
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from sqlalchemy import func, select

from bodyscan_gui.core.measured import Measurement, checked_together
from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.patient import Ancestry, Condition, require_short
from bodyscan_gui.core.results import Result
from bodyscan_gui.errors import InputError
from bodyscan_gui.followup.course import Course
from bodyscan_gui.records.audit import Audit
from bodyscan_gui.records.contents import Contents, Form, read_contents, write_contents
from bodyscan_gui.records.course_rows import follow_changes, read_course
from bodyscan_gui.records.database import Connection, Database
from bodyscan_gui.records.digests import read_parts, write_revision
from bodyscan_gui.records.doubts import with_record_doubts
from bodyscan_gui.records.drafts import Draft, drop_if_unused, whose
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.images import FiledPicture, had_photos
from bodyscan_gui.records.measurements import with_measurements, write_measurements
from bodyscan_gui.records.packing import pack, unpack
from bodyscan_gui.records.patients import PatientRecord, require_patient
from bodyscan_gui.records.reanalysis import reassign
from bodyscan_gui.records.revisions import VisitRecord, add_revision, count_change, require_visit, visits_of
from bodyscan_gui.records.stored import StoredMeasurement
from bodyscan_gui.records.tables import revisions, visits

if TYPE_CHECKING:
    from bodyscan_gui.learned.calibration import Calibration
    from bodyscan_gui.learned.trained import TrainedModel

_LASTING = frozenset({Condition.LIMB_LOSS, Condition.CONTOURING_SURGERY, Condition.CANNOT_STAND})
_MEASURED_BEFORE = "measured_before"
_MOVED = "Filed under another patient"
_SIGNED = "This visit is signed, and cannot change: amend it instead."


@dataclass(frozen=True, eq=False)
class OpenedVisit:
    record: VisitRecord
    patient: PatientRecord
    contents: Contents
    had_photos: bool
    """Rather than ready-made masks, whether or not the photos were stored."""

    @property
    def result(self) -> Result | None:
        return self.contents.result


@dataclass(frozen=True)
class CarriedOver:
    """What a returning patient's last visit says about this one."""

    visit_count: int = 0
    height_cm: float | None = None
    conditions: frozenset[Condition] = frozenset()
    ancestry: Ancestry | None = None
    course: Course = field(default_factory=Course)


class Visits:
    def __init__(self, database: Database, audit: Audit) -> None:
        self._database, self._audit = database, audit

    def start(self, date: datetime.date | None = None, patient_key: str | None = None) -> Draft:
        if date and date > datetime.date.today():
            raise InputError(f"The visit's date, {date}, is in the future.")
        return Draft(self._database, self._audit, date or datetime.date.today(), patient_key)

    def resume(self, visit: VisitRecord) -> Draft:
        if visit.draft is None:
            raise InputError(_SIGNED)
        return Draft(self._database, self._audit, visit.date, visit.patient_key, visit.id, visit.stamp)

    def add(
        self,
        result: Result,
        date: datetime.date | None = None,
        birth_date: datetime.date | None = None,
        *,
        hide_sensitive: bool | None = None,
    ) -> OpenedVisit:
        """File a result under its patient's ID, as an unsigned visit. What comes back may hold a further doubt."""
        if not result.patient.patient_id.strip():
            raise InputError("A visit is filed under a patient ID, and this patient has none.")
        return self._file(self.start(date), result, birth_date, hide_sensitive)

    def replace_result(self, visit_id: str, result: Result, *, hide_sensitive: bool | None = None) -> OpenedVisit:
        """Of a visit that is unsigned or being amended."""
        visit = self.get(visit_id)
        with self._database.reading() as db:
            record = require_patient(db, visit.patient_key)
        if record.identity.clash_with(Identity(result.patient.name, result.patient.patient_id)):
            raise InputError(f"That visit is of {record.identity.label}, and this result of somebody else.")
        return self._file(self.resume(visit), result, None, hide_sensitive)

    def whose(
        self, identity: Identity, picked_key: str | None, visit_id: str | None
    ) -> tuple[PatientRecord | None, str | None]:
        """As `drafts.whose`."""
        with self._database.reading() as db:
            return whose(db, identity, picked_key, visit_id)

    def get(self, visit_id: str) -> VisitRecord:
        with self._database.reading() as db:
            visit = require_visit(db, visit_id)
        self._audit.note_opening(visit.patient_key)
        return visit

    def of(self, patient_key: str) -> list[VisitRecord]:
        """Oldest first."""
        self._audit.note_opening(patient_key)
        with self._database.reading() as db:
            return visits_of(db, patient_key)

    def count(self) -> int:
        """Return how many visits the records hold."""
        with self._database.reading() as db:
            return db.execute(select(func.count()).select_from(visits)).scalar_one()

    def carried_over(self, patient_key: str, other_than: str | None = None) -> CarriedOver:
        others = [visit for visit in self.of(patient_key) if visit.id != other_than]
        typed = [(visit.date, visit.summary.patient) for visit in others if visit.summary]
        with self._database.reading() as db:
            course = read_course(db, patient_key).with_visits(typed)
        if not typed:
            return CarriedOver(len(others), course.height_cm, course=course)
        last = typed[-1][1]
        return CarriedOver(len(others), last.height_cm, last.conditions & _LASTING, last.ancestry, course)

    def open(self, visit_id: str, revision: int | None = None) -> OpenedVisit:
        """Everything about the last revision, or the one of that number."""
        with self._database.reading() as db:
            visit = require_visit(db, visit_id)
            chosen = next((each for each in reversed(visit.revisions) if revision in (None, each.number)), None)
            if chosen is None:
                raise InputError(f"This visit has no revision {revision}.")
            contents = read_contents(db, chosen.key)
            contents = replace(contents, form=replace(contents.form, measured=visit.measurements))
            opened = OpenedVisit(visit, require_patient(db, visit.patient_key), contents, had_photos(db, chosen.key))
        self._audit.note_opening(visit.patient_key)
        return opened

    def amend(self, visit_id: str, reason: str) -> OpenedVisit:
        """Start a new revision as a copy of the signed one, under the patient's present name and ID."""
        require_short("The reason", reason)
        if not reason.strip():
            raise InputError("An amendment needs a reason.")
        opened = self.open(visit_id)
        if opened.record.draft:
            raise InputError("This visit is not signed, so it can be changed as it is.")
        contents = reassign(opened.contents, opened.patient.identity, opened.record.date)
        with self._database.writing() as db:
            visit = require_visit(db, visit_id, opened.record.stamp)
            key = _next_revision(db, visit, visit.patient_key, reason.strip())
            _rewrite(db, visit_id, key, visit.patient_key, visit.date, contents)
            count_change(db, visit_id)
            self._audit.log(db, f"Started revision {visit.revisions[-1].number + 1}", visit.patient_key, visit_id)
        return self.open(visit_id)

    def move(
        self,
        visit_id: str,
        patient_key: str,
        calibration: "Calibration | None" = None,
        model: "TrainedModel | None" = None,
    ) -> OpenedVisit:
        """Give a visit to the right patient. A signed one gets a new revision, to be signed under the right name."""
        from bodyscan_gui.pipeline.method import Method

        opened = self.open(visit_id)
        source = opened.record.patient_key
        if source == patient_key:
            raise InputError("The visit is this patient's already.")
        with self._database.reading() as db:
            identity = require_patient(db, patient_key).identity
        contents = reassign(opened.contents, identity, opened.record.date, Method(calibration, model), is_moved=True)
        with self._database.writing() as db:
            visit = require_visit(db, visit_id, opened.record.stamp)
            require_patient(db, patient_key)
            key = visit.draft.key if visit.draft else _next_revision(db, visit, patient_key, _MOVED)
            count_change(db, visit_id, patient=patient_key)
            _rewrite(db, visit_id, key, patient_key, visit.date, contents)
            follow_changes(db, source, patient_key)
            self._audit.log(db, f"Moved the visit of {visit.date} to another patient", source)
            self._audit.log(db, "Moved the visit here from another patient", patient_key, visit_id)
        return self.open(visit_id)

    def set_date(self, visit_id: str, date: datetime.date) -> None:
        """Of a visit that is unsigned or being amended. A known date of birth gives the age on the new day."""
        self.start(date)
        opened = self.open(visit_id)
        who = opened.contents.form.identity.completed_by(Identity(birth_date=opened.patient.identity.birth_date))
        self._restate(opened, who, date, f"Changed the date from {opened.record.date}")

    def follow_record(self, patient_key: str, other_than: str | None = None) -> None:
        """Give the unsigned visits the patient's corrected details."""
        for visit in self.of(patient_key):
            if visit.draft and visit.id != other_than:
                # One that cannot take them, as with a child's age, stays as it is, and signing names the difference.
                with suppress(InputError):
                    opened = self.open(visit.id)
                    self._restate(opened, opened.patient.identity, visit.date, "Took the corrected details")

    def discard(self, visit_id: str) -> None:
        """Throw away an unsigned visit, or the unsigned amendment of a signed one."""
        with self._database.writing() as db:
            visit = require_visit(db, visit_id)
            if visit.draft is None:
                raise InputError(_SIGNED)
            if len(visit.revisions) == 1:
                db.execute(visits.delete().filter_by(id=visit_id))
                self._audit.log(db, f"Discarded the unsigned visit of {visit.date}", visit.patient_key)
                follow_changes(db, visit.patient_key)
                drop_if_unused(db, visit.patient_key)
                return
            if visit.standing is visit.draft:
                raise InputError("This visit was signed under another name: sign it under this one, or move it back.")
            _restore_measurements(db, visit, visit.draft.key)
            db.execute(revisions.delete().filter_by(key=visit.draft.key))
            count_change(db, visit_id)
            follow_changes(db, visit.patient_key)
            self._audit.log(db, f"Discarded revision {visit.draft.number}", visit.patient_key, visit_id)

    def set_measurements(self, visit_id: str, measurements: Iterable[Measurement]) -> None:
        """Replace the measured values. An unsigned visit reports them at once, and a signed one's trends do."""
        with self._database.writing() as db:
            visit = require_visit(db, visit_id)
            summary = visit.revisions[-1].summary
            measured = checked_together(measurements, summary.patient.weight_kg if summary else None)
            write_measurements(db, visit_id, measured)
            if visit.draft:
                contents = read_contents(db, visit.draft.key)
                contents = replace(contents, form=replace(contents.form, measured=measured))
                _rewrite(db, visit_id, visit.draft.key, visit.patient_key, visit.date, contents)
                count_change(db, visit_id)
            self._audit.log(db, "Entered measured values", visit.patient_key, visit_id)

    def anchor_again(self, visit_id: str) -> None:
        """Bring an unsigned visit in step with the patient's measured values as they are now."""
        opened = self.open(visit_id)
        visit = opened.record
        if visit.draft is None:
            raise InputError(_SIGNED)
        with self._database.writing() as db:
            require_visit(db, visit_id, visit.stamp)
            _rewrite(db, visit_id, visit.draft.key, visit.patient_key, visit.date, opened.contents)
            count_change(db, visit_id)

    def _restate(self, opened: OpenedVisit, who: Identity, day: datetime.date, action: str) -> None:
        visit = opened.record
        if visit.draft is None:
            raise InputError(_SIGNED)
        contents = reassign(opened.contents, who, day)
        with self._database.writing() as db:
            require_visit(db, visit.id, visit.stamp)
            _rewrite(db, visit.id, visit.draft.key, visit.patient_key, day, contents)
            count_change(db, visit.id, date=day.isoformat())
            follow_changes(db, visit.patient_key)
            self._audit.log(db, action, visit.patient_key, visit.id)

    def _file(self, draft: Draft, result: Result, birth_date: datetime.date | None, hide: bool | None) -> OpenedVisit:
        if result.status is Status.FAILED:
            raise InputError("A failed result has no numbers to file.")
        # A stored picture keeps its fingerprint, though its photo has since been covered or dropped.
        stored = self.open(draft.visit_id).contents.views if draft.stamp else ()
        known = {each.view.fingerprint: each for each in stored}
        views = [known.get(view.fingerprint) or FiledPicture.of(view) for view in result.views]
        if draft.stamp:
            measured = (*self.get(draft.visit_id).measurements, *result.patient.measured)
            result = replace(result, patient=replace(result.patient, measured=measured))
        result = draft.checked([each.fingerprint for each in views], result)
        form = replace(Form.of(result.patient, draft.date, birth_date), hide_sensitive=hide)
        draft.save(Contents(form, views, result), refuse_clash=True)
        opened = self.open(draft.visit_id)
        return replace(opened, contents=replace(opened.contents, result=result))


def _rewrite(
    db: Connection, visit_id: str, revision: int, patient_key: str, day: datetime.date, contents: Contents
) -> None:
    fingerprints = [each.fingerprint for each in contents.views]
    if result := contents.result:
        result = with_measurements(db, visit_id, patient_key, day, result, contents.form.measured)
        result = with_record_doubts(db, visit_id, patient_key, day, fingerprints, result)
    write_contents(db, visit_id, revision, patient_key, replace(contents, result=result))


def _next_revision(db: Connection, visit: VisitRecord, patient_key: str, reason: str) -> int:
    key = add_revision(db, visit.id, visit.revisions[-1].number + 1, patient_key, reason)
    write_revision(db, key, {_MEASURED_BEFORE: pack(visit.measurements, list[StoredMeasurement])})
    return key


def _restore_measurements(db: Connection, visit: VisitRecord, revision: int) -> None:
    """Bring back what an amendment removed or changed. Values that have been added meanwhile stay."""
    data = read_parts(db, revision, _MEASURED_BEFORE)[_MEASURED_BEFORE]
    if before := unpack(data, list[StoredMeasurement] | None, list[Measurement] | None):
        write_measurements(db, visit.id, checked_together((*visit.measurements, *before), None))
