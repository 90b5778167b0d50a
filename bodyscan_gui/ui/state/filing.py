"""Keeping the records in step with the visit on screen."""

import datetime
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from bodyscan_gui.core.results import Result
from bodyscan_gui.errors import InputError
from bodyscan_gui.ui.state.archive import RecordsAccess
from bodyscan_gui.ui.state.fitting import Fitting
from bodyscan_gui.ui.state.jobs import JobRunner, Lane, unwatched
from bodyscan_gui.ui.state.reopening import Reopened, reopen
from bodyscan_gui.ui.state.reporting import Reporting
from bodyscan_gui.ui.state.saving import Saver, Snapshot, VisitSlot, as_on_record, identity_of
from bodyscan_gui.ui.state.visit import Visit

if TYPE_CHECKING:
    from bodyscan_gui.records.identity import Identity
    from bodyscan_gui.records.patients import PatientRecord

_RETRY_MS = 5000


class Filing(QObject):
    changed = Signal()
    copied = Signal()
    """Somebody else changed this visit too, so the work on screen went into a new one."""
    resumed = Signal()

    def __init__(
        self, visit: Visit, fitting: Fitting, reporting: Reporting, archive: RecordsAccess, jobs: JobRunner
    ) -> None:
        super().__init__()
        self._visit, self._fitting, self._reporting = visit, fitting, reporting
        self._archive, self._jobs, self.saver = archive, jobs, Saver(archive.records)
        self._retry = QTimer(self, singleShot=True, interval=_RETRY_MS)
        self._retry.timeout.connect(self._write)
        self._is_loading = self._is_child = False
        self._hiding: bool | None = None
        self._advised: object = None
        self.slot = VisitSlot()
        self.revision, self.is_resumed = 1, False
        self.is_demo = False
        """The visit on screen is synthetic, and is never stored."""
        self.problem = ""
        """Why something is unsaved."""
        fitting.reviewer = self._reviewer
        visit.cleared.connect(self._start_afresh)
        for signal in (visit.details_changed, visit.shots_changed, visit.shot_edited):
            signal.connect(self.save)
        visit.hiding_changed.connect(self._follow_hiding)
        fitting.changed.connect(self._follow_result)
        reporting.advised.connect(self._save_advice)
        archive.changed.connect(self._fetch_history)
        archive.changed.connect(self.follow_anchor)
        archive.signed_in.connect(self._follow_sign_in)
        archive.away_changed.connect(self._write)

    @property
    def day(self) -> datetime.date:
        return self._visit.details.day or self.slot.begun or datetime.date.today()

    @property
    def identity(self) -> "Identity":
        return identity_of(self._visit.details, self._visit.reading.values.get("age_y"), self.day)

    @property
    def visit_id(self) -> str | None:
        """Once the visit is in the records."""
        draft = self.slot.draft
        return draft.visit_id if draft and draft.stamp else None

    def save(self) -> None:
        visit = self._visit
        self._is_child = visit.reading.is_child and not self.slot.is_finished
        if self._is_loading or self.is_demo or self._is_child:
            return
        if visit.has_work or self.revision > 1:
            self.slot.begun = self.slot.begun or datetime.date.today()
            shots = [(shot.view, shot.outlined) for shot in visit.shots if shot.view and shot.outlined]
            final, scanned = self._fitting.final, visit.surface.scanned if visit.surface else None
            snapshot = Snapshot(visit.details, self.identity, self.day, self._hiding, shots, final, scanned)
            self.saver.put(self.slot, snapshot)
        elif self.slot.draft or not self.saver.is_idle:
            self.slot.begun = None
            self.saver.put(self.slot, None)
        else:
            return
        self._write()

    def set_photo_consent(self, given: bool) -> None:
        self.slot.photo_consent = given
        self.save()

    def _follow_sign_in(self) -> None:
        if saved := self.slot.saved:
            self._archive.ask(lambda records: records.audit.note_opening(saved.patient.key), on_failed=lambda _: None)
        self._write()

    def follow_correction(self, record: "PatientRecord") -> None:
        if record.key in (self.slot.picked, self.slot.saved and self.slot.saved.patient.key):
            # A corrected record no longer follows what is typed, and without an ID nothing else would lead to it.
            self.slot.picked = record.key
            typed = replace(self.identity, name="", patient_id="")
            self._visit.set_details(as_on_record(self._visit.details, typed, record.identity))

    def follow_anchor(self) -> None:
        """An earlier visit's measured values may have changed, and with them the result on screen."""
        if (shown := self._fitting.final) is None:
            return
        review = self._reviewer()

        def take(current: Result) -> None:
            if self._fitting.final is shown and current.values != shown.values:
                self._fitting.start_over()

        self._archive.ask(lambda _: review(shown), take, on_failed=lambda _: None)

    def refile(self) -> None:
        """Save the visit on screen into records that were restored under it."""
        draft = self.slot.draft
        self._archive.ask(lambda _: draft.reattach() if draft else None, lambda _: self.save())

    def withdraw_child(self) -> None:
        """Unfile a child's visit. Only once typing has ended, since 41 begins as 4."""
        if self._is_child and (self.slot.draft or not self.saver.is_idle):
            self.saver.put(self.slot, None)
            self._write()

    def flush(self) -> None:
        """Write what is waiting, on this thread, before the window closes."""
        self.withdraw_child()
        self.problem = self.saver.write_all()

    def abandon(self) -> None:
        """Staff have accepted the loss of what could not be saved."""
        self.saver.abandon()
        self.problem = ""

    def note(self, action: str) -> None:
        """In the audit trail of the visit on screen."""
        if (saved := self.slot.saved) and (visit_id := self.visit_id):
            self._archive.ask(lambda records: records.audit.note(action, saved.patient.key, visit_id))

    def resume(self, visit_id: str, amend_because: str = "") -> None:
        """Bring an unsigned visit to the screen, or a new revision of a signed one."""
        self._archive.ask(lambda records: reopen(records, visit_id, amend_because), self._enter)

    def _enter(self, opened: Reopened) -> None:
        visit = self._visit
        visit.clear()
        self._is_loading = True
        try:
            self.slot, self.revision, self.is_resumed = opened.slot, opened.revision, True
            self.slot.is_finished = True
            visit.shots, visit.surface, visit.stored_method = opened.shots, opened.surface, opened.method
            visit.set_hiding(opened.hide_sensitive)
            visit.set_details(opened.details)
            visit.shots_changed.emit()
        finally:
            self._is_loading = False
        self.resumed.emit()
        self.changed.emit()

    def _start_afresh(self) -> None:
        self.withdraw_child()
        self.slot, self.revision, self._hiding = VisitSlot(), 1, None
        self.is_resumed = self.is_demo = self._is_child = False
        self.changed.emit()

    def _follow_hiding(self) -> None:
        """A patient's standing wish is lifted only by unticking it."""
        if self._visit.hide_sensitive or self._hiding:
            self._hiding = self._visit.hide_sensitive
            self.save()

    def _follow_result(self) -> None:
        if self._fitting.final is not None:
            self.slot.is_finished |= bool(self._fitting.final.values)
            self.save()

    def _write(self) -> None:
        self._jobs.submit(
            Lane.RECORDS, unwatched(self.saver.write_all), self._take_outcome, on_failed=self._take_outcome
        )
        self.changed.emit()

    def _take_outcome(self, problem: str) -> None:
        self.problem, saved = problem, self.slot.saved
        if problem:
            self._retry.start()
            self._archive.look()
        if saved and saved.was_copied:
            self.slot.saved, self.revision = replace(saved, was_copied=False), 1
            self.copied.emit()
        if not problem:
            self._save_advice()
        self._fetch_history()
        self.changed.emit()

    def _fetch_history(self) -> None:
        written, visit_id = self.slot.written, self.visit_id
        if visit_id and written and (result := written.result) is not None and result is self._fitting.final:
            self._archive.ask(
                lambda records: (records.follow_up.history_up_to(visit_id), *records.course.advice_at(visit_id)),
                lambda found: self._reporting.take_from_records(result, *found),
                on_failed=lambda _: None,
            )

    def _save_advice(self) -> None:
        advice, language = self._reporting.advice, self._reporting.language
        if (visit_id := self.visit_id) and self._reporting.is_advised and self._advised != (visit_id, advice, language):
            self._advised = (visit_id, advice, language)
            self._archive.ask(lambda records: records.course.advise(visit_id, advice, language))

    def _reviewer(self) -> Callable[[Result], Result]:
        """For the fit's worker: adds the doubts that only the other visits can raise."""
        slot, day = self.slot, self.day
        outlines = [shot.outlined for shot in self._visit.shots if shot.outlined]

        def review(result: Result) -> Result:
            try:
                return self.saver.draft_of(slot).checked([each.fingerprint for each in outlines], result, day)
            except InputError:
                # Saving reports the cause, and a patient can still be measured without the records.
                return result

        return (lambda result: result) if self.is_demo else review
