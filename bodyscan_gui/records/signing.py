"""Signing a visit, which freezes it with its PDF."""

import datetime
from dataclasses import replace

from bodyscan_gui.core.language import ENGLISH, usable_language
from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.results import Result
from bodyscan_gui.errors import InputError
from bodyscan_gui.followup.course import Advice, Course
from bodyscan_gui.followup.summary import Summary
from bodyscan_gui.records.audit import SIGNED_FOR, Audit
from bodyscan_gui.records.chain import now
from bodyscan_gui.records.course_rows import follow_changes, read_advice
from bodyscan_gui.records.courses import Courses
from bodyscan_gui.records.database import Database
from bodyscan_gui.records.digests import read_parts, write_revision
from bodyscan_gui.records.drafts import clash_with_record
from bodyscan_gui.records.follow_up import FollowUp
from bodyscan_gui.records.images import drop_images_unless_kept, keeps_images
from bodyscan_gui.records.measurements import with_measurements
from bodyscan_gui.records.packing import pack, unpack
from bodyscan_gui.records.pacs_queue import queue_on_signing
from bodyscan_gui.records.patients import owner_of, require_patient, update_patient
from bodyscan_gui.records.revisions import Revision, VisitRecord, count_change, require_visit
from bodyscan_gui.records.roles import Role
from bodyscan_gui.records.settings import write_setting
from bodyscan_gui.records.stored import StoredCourse
from bodyscan_gui.records.visits import OpenedVisit, Visits
from bodyscan_gui.report.options import ReportOptions, Signature


class Signing:
    def __init__(self, database: Database, audit: Audit, visits: Visits, follow_up: FollowUp, course: Courses) -> None:
        self._database, self._audit = database, audit
        self._visits, self._follow_up, self._course = visits, follow_up, course

    def sign(self, visit_id: str, options: ReportOptions | None = None, *, stamp: int | None = None) -> bytes:
        """Returns the PDF. With `stamp`, the visit is signed only if it is still as the signer saw it."""
        from bodyscan_gui.report.pdf import report_bytes

        signer, opened, options = self._audit.signer(), self._visits.open(visit_id), options or ReportOptions()
        draft, result = self._require_ready(opened, options)
        visit = opened.record
        with self._database.reading() as db:
            current = with_measurements(db, visit_id, visit.patient_key, visit.date, result, visit.measurements)
        if current.values != result.values:
            if stamp is not None:
                raise InputError("This patient's measured values have changed: look at the report again, then sign.")
            self._visits.anchor_again(visit_id)
            opened = self._visits.open(visit_id)
            draft, result = self._require_ready(opened, options)
        if self._audit.login and options.accepted_by:
            # The report must name nobody but the account that signs it.
            options = replace(options, accepted_by=signer)
        signed_at = now()
        options = replace(
            self.completed(visit_id, options),
            signature=Signature(signer, datetime.datetime.fromisoformat(signed_at), draft.number),
            patient_page_only=False,
            # A photo in the frozen PDF would outlive the ones that signing drops.
            include_photos=options.include_photos and self.keeps_images and opened.patient.photo_consent is not False,
        )
        pdf = report_bytes(result, options)
        frozen = {"pdf": pdf, "course": pack(options.history and options.history.course, StoredCourse | None)}
        with self._database.writing() as db:
            require_visit(db, visit_id, opened.record.stamp if stamp is None else stamp)
            write_revision(db, draft.key, frozen, signed_by=signer, signed_at=signed_at)
            drop_images_unless_kept(db, visit_id, draft.key)
            if options.hide_sensitive:
                update_patient(db, opened.patient.key, hide_sensitive=True)
            count_change(db, visit_id)
            queue_on_signing(db, visit_id, draft.key)
            follow_changes(db, opened.patient.key)
            for doubt in dict.fromkeys(each.code for each in result.messages if each.status is Status.REVIEW):
                self._audit.log(db, SIGNED_FOR + doubt, opened.patient.key, visit_id)
            self._audit.log(db, f"Signed revision {draft.number}", opened.patient.key, visit_id)
        return pdf

    def completed(self, visit_id: str, options: ReportOptions) -> ReportOptions:
        """The options for an unsigned visit's report, with what the records know. The visit keeps their advice."""
        said, language = self._course.advice_at(visit_id)
        advice = Advice(options.advice.words or said.words, options.advice.next_date or said.next_date)
        is_plain = advice == Advice() and {options.language, language} <= {"", ENGLISH}
        language = options.language or language
        if not is_plain:
            self._course.advise(visit_id, advice, language)
        return replace(self._from_records(visit_id, options), advice=advice, language=language)

    def _from_records(self, visit_id: str, options: ReportOptions, summary: Summary | None = None) -> ReportOptions:
        with self._database.reading() as db:
            visit = require_visit(db, visit_id)
            patient = require_patient(db, visit.patient_key)
        return replace(
            options,
            date=visit.date,
            birth_date=patient.identity.birth_date,
            history=self._follow_up.history_up_to(visit_id, summary),
            hide_sensitive=options.hide_sensitive or patient.hide_sensitive,
        )

    def report(self, visit_id: str, revision: int | None = None) -> bytes:
        """The frozen PDF of the standing revision, or of the one with that number."""
        signed = signed_revision(self._visits.get(visit_id), revision)
        with self._database.reading() as db:
            return read_parts(db, signed.key, "pdf")["pdf"]

    def patient_copy(self, visit_id: str, options: ReportOptions | None = None, revision: int | None = None) -> bytes:
        """Draw the patient's page of a signed revision, without weight and fat if their record asks for that.

        Args:
            visit_id: A signed visit.
            options: The letterhead, paper and units.
            revision: Its number. By default, the standing one.

        Returns:
            The PDF.

        Raises:
            InputError: If the revision is not signed.
        """
        from bodyscan_gui.report.pdf import report_bytes

        signed, options = signed_revision(self._visits.get(visit_id), revision), options or ReportOptions()
        opened = self._visits.open(visit_id, signed.number)
        assert opened.result is not None
        assert signed.signed_by is not None
        assert signed.signed_at is not None
        with self._database.reading() as db:
            advice, language = read_advice(db, visit_id, signed.number)
            course = unpack(read_parts(db, signed.key, "course")["course"], StoredCourse | None, Course | None)
        options = self._from_records(visit_id, options, signed.summary)
        options = replace(
            options,
            # A goal, treatment or weight that was entered later must not appear over the signature.
            history=options.history and replace(options.history, course=course or options.history.course),
            advice=advice,
            language=options.language or usable_language(language),
            signature=Signature(signed.signed_by, signed.signed_at, signed.number),
            patient_page_only=True,
            accepted_doubts=frozenset(each.code for each in opened.result.messages),
            accepted_by=signed.signed_by,
        )
        return report_bytes(opened.result, options)

    @property
    def keeps_images(self) -> bool:
        """The clinic's choice to keep the working images, faces covered, after signing."""
        with self._database.reading() as db:
            return keeps_images(db)

    @keeps_images.setter
    def keeps_images(self, keep: bool) -> None:
        self._audit.require(Role.ADMINISTRATOR, "choose whether photos are kept")
        with self._database.writing() as db:
            write_setting(db, "keep_images", "1" if keep else "0")
            self._audit.log(db, f"Chose to {'keep' if keep else 'drop'} images at signing")

    def _require_ready(self, opened: OpenedVisit, options: ReportOptions) -> tuple[Revision, Result]:
        draft, result, identity = opened.record.draft, opened.result, opened.contents.form.identity
        if draft is None:
            raise InputError("This visit is signed already.")
        if result is None or result.status is Status.FAILED:
            raise InputError("This visit has no result to sign.")
        if not (identity.name.strip() or identity.patient_id.strip()):
            raise InputError("A visit cannot be signed without the patient's name or ID.")
        with self._database.reading() as db:
            owner = owner_of(db, identity.patient_id)
        if clash := clash_with_record(owner or opened.patient, identity):
            raise InputError(clash)
        if owner and owner.key != opened.patient.key:
            raise InputError(f"This visit has the ID of {owner.identity.label}: move it there first.")
        if self._audit.login and opened.had_photos and opened.patient.photo_consent is None:
            raise InputError(
                "The patient's consent to photos is not recorded: tick it under Import, or use `records consent`."
            )
        if doubts := options.open_doubts(result):
            raise InputError(f"Accept each doubt before signing: {', '.join(doubt.code for doubt in doubts)}.")
        return draft, result


def signed_revision(visit: VisitRecord, number: int | None = None) -> Revision:
    chosen = visit.standing if number is None else next((r for r in visit.revisions if r.number == number), None)
    if chosen is None:
        raise InputError(f"This visit has no revision {number}.")
    if chosen.signed_at is None:
        raise InputError("This visit has not been signed, so it has no frozen report.")
    return chosen
