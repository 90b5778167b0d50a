"""Keeping the records in step with the visit on screen."""

import datetime
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from bodyscan_gui.errors import InputError
from bodyscan_gui.results import Result
from bodyscan_gui.ui.state.archive import Archive
from bodyscan_gui.ui.state.details import Details
from bodyscan_gui.ui.state.fitting import Fitting
from bodyscan_gui.ui.state.jobs import JobRunner, Lane, unwatched
from bodyscan_gui.ui.state.reporting import Reporting
from bodyscan_gui.ui.state.saving import Hold, Saver, Snapshot, identity_of
from bodyscan_gui.ui.state.shot import Shot
from bodyscan_gui.ui.state.visit import Visit

if TYPE_CHECKING:
    from bodyscan_gui.followup.history import History
    from bodyscan_gui.records.identity import Identity
    from bodyscan_gui.records.store import Records
    from bodyscan_gui.records.visits import OpenedVisit

_RETRY_MS = 5000


class Filing(QObject):
    changed = Signal()
    copied = Signal()
    """Somebody else changed this visit too, so the work on screen went into a new one."""
    resumed = Signal()
    signed = Signal(str, str)
    """The patient's key and the visit's ID. The screen has been cleared."""

    def __init__(self, visit: Visit, fitting: Fitting, reporting: Reporting, archive: Archive, jobs: JobRunner) -> None:
        super().__init__()
        self._visit, self._fitting, self._reporting = visit, fitting, reporting
        self._archive, self._jobs, self._saver = archive, jobs, Saver(archive.records)
        self._retry = QTimer(self, singleShot=True, interval=_RETRY_MS)
        self._retry.timeout.connect(self._write)
        self._is_loading = False
        self._hiding: bool | None = None
        self.hold = Hold()
        self.revision, self.is_resumed = 1, False
        self.demo_name: str | None = None
        """A visit under this name is synthetic, and is never stored."""
        self.problem = ""
        """Why something is unsaved."""
        self.is_signing = False
        fitting.reviewer = self._reviewer
        visit.cleared.connect(self._start_afresh)
        for signal in (visit.details_changed, visit.shots_changed, visit.shot_edited):
            signal.connect(self.save)
        visit.hiding_changed.connect(self._follow_hiding)
        fitting.changed.connect(self._follow_result)
        archive.changed.connect(self._fetch_history)

    @property
    def is_demo(self) -> bool:
        return self._visit.details.name == self.demo_name

    @property
    def identity(self) -> "Identity":
        return identity_of(self._visit.details, self._visit.reading.values.get("age_y"), self.hold.date)

    @property
    def visit_id(self) -> str | None:
        """Once the visit is in the records."""
        draft = self.hold.draft
        return draft.visit_id if draft and draft.stamp else None

    def save(self) -> None:
        visit = self._visit
        if self._is_loading or self.is_demo:
            return
        if visit.has_work or self.revision > 1:
            shots = [(shot.view, shot.outlined) for shot in visit.shots if shot.view and shot.outlined]
            self._saver.put(self.hold, Snapshot(visit.details, self.identity, self._hiding, shots, self._fitting.final))
        elif self.hold.draft or not self._saver.is_idle:
            self._saver.put(self.hold, None)
        else:
            # The window may have stood empty overnight.
            self.hold.date = datetime.date.today()
            return
        self._write()

    def backdate(self, day: datetime.date) -> None:
        """A visit that begins with a DXA scan is of the day of that scan."""
        if self.hold.draft is None and not self._visit.has_work:
            self.hold.date = self._reporting.date = day

    def flush(self) -> None:
        """Write what is waiting, on this thread, before the window closes."""
        self.problem = self._saver.write_all()

    def abandon(self) -> None:
        """Staff have accepted the loss of what could not be saved."""
        self._saver.abandon()
        self.problem = ""

    def note(self, action: str) -> None:
        """In the audit trail of the visit on screen."""
        if (saved := self.hold.saved) and (visit_id := self.visit_id):
            self._archive.ask(lambda records: records.audit.note(action, saved.patient.key, visit_id))

    def resume(self, visit_id: str, amend_because: str = "") -> None:
        """Bring an unsigned visit to the screen, or a new revision of a signed one."""

        def load(records: "Records") -> "tuple[OpenedVisit, Hold, list[Shot]]":
            from bodyscan_gui.ui.state.outlining import reopened

            visits = records.visits
            if (summary := visits.get(visit_id).summary) and not (summary.basis.is_built_in or summary.view_kinds):
                raise InputError("This visit came from a 3D scan: change it with `bodyscan analyze --visit`.")
            opened = visits.amend(visit_id, amend_because) if amend_because else visits.open(visit_id)
            hold = Hold(opened.record.date, opened.patient.key, visits.resume(opened.record))
            outlines = [reopened(each) for each in opened.contents.views]
            return opened, hold, [Shot("From the records", o.view.kind, outlined=o, view=o.view) for o in outlines]

        self._archive.ask(load, lambda loaded: self._enter(*loaded))

    def sign(self, result: Result | None) -> None:
        """Exactly this result, which the signer has seen, or nothing."""
        hold, options = self.hold, self._reporting.options

        def work(records: "Records") -> tuple[str, str]:
            self._saver.write_all()
            if hold.problem or hold.draft is None or hold.written is None or hold.written.result is not result:
                raise InputError(hold.problem or "The visit has changed: look at the report again, and then sign.")
            visit_id = hold.draft.visit_id
            records.signing.sign(visit_id, options, stamp=hold.draft.stamp)
            return records.visits.get(visit_id).patient_key, visit_id

        def finish(where: tuple[str, str]) -> None:
            self._saver.abandon(hold)
            self._set_signing(False)
            if hold is self.hold:
                self._visit.clear()
            self.signed.emit(*where)

        def refuse(problem: str) -> None:
            self._set_signing(False)
            self._jobs.failed.emit(problem)

        self._set_signing(True)
        self._archive.ask(work, finish, on_failed=refuse)

    def _set_signing(self, is_signing: bool) -> None:
        self.is_signing = is_signing
        self.changed.emit()

    def _enter(self, opened: "OpenedVisit", hold: Hold, shots: list[Shot]) -> None:
        visit, form = self._visit, opened.contents.form
        who, typed = form.identity, dict(form.typed)
        if who.birth_date and hold.date != datetime.date.today():
            # The form would read a date of birth as today's age.
            typed["age_y"] = f"{who.age_on(hold.date):g}"
        visit.clear()
        self._is_loading = True
        try:
            self.hold, self.revision, self._reporting.date = hold, opened.record.revisions[-1].number, hold.date
            visit.shots, self.is_resumed = shots, True
            visit.set_hiding(opened.patient.hide_sensitive)
            visit.set_details(Details(who.name, who.patient_id, who.sex, typed, form.conditions))
            visit.shots_changed.emit()
        finally:
            self._is_loading = False
        self.resumed.emit()
        self.changed.emit()

    def _start_afresh(self) -> None:
        self.hold, self.revision, self._hiding, self._reporting.date = Hold(), 1, None, None
        self.is_resumed = False
        self.changed.emit()

    def _follow_hiding(self) -> None:
        """A patient's standing wish is lifted only by unticking it."""
        if self._visit.hide_sensitive or self._hiding:
            self._hiding = self._visit.hide_sensitive
            self.save()

    def _follow_result(self) -> None:
        if self._fitting.final is not None:
            self.save()

    def _write(self) -> None:
        self._jobs.submit(
            Lane.RECORDS, unwatched(self._saver.write_all), self._take_outcome, on_failed=self._take_outcome
        )
        self.changed.emit()

    def _take_outcome(self, problem: str) -> None:
        self.problem, saved = problem, self.hold.saved
        if problem:
            self._retry.start()
        if saved and saved.was_copied:
            self.hold.saved, self.revision = replace(saved, was_copied=False), 1
            self.copied.emit()
        self._fetch_history()
        self.changed.emit()

    def _fetch_history(self) -> None:
        written, visit_id = self.hold.written, self.visit_id
        if visit_id and written and (result := written.result) is not None and result is self._fitting.final:
            take: Callable[[History], None] = partial(self._reporting.set_history, result)
            self._archive.ask(lambda records: records.follow_up.history_up_to(visit_id), take, on_failed=lambda _: None)

    def _reviewer(self) -> Callable[[Result], Result]:
        """For the fit's worker: adds the doubt about a picture that another visit has used."""
        hold, outlines = self.hold, [shot.outlined for shot in self._visit.shots if shot.outlined]

        def review(result: Result) -> Result:
            try:
                return self._saver.draft_of(hold).checked([each.fingerprint for each in outlines], result)
            except InputError:
                # Saving reports the cause, and a patient can still be measured without the records.
                return result

        return (lambda result: result) if self.is_demo else review
