"""The worker's side of saving: what waits to be written, and for which visit."""

import datetime
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from bodyscan_gui.core.bodies import ScannedBody
from bodyscan_gui.core.results import Result
from bodyscan_gui.core.views import View
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.units import parse_birth_date
from bodyscan_gui.records.errors import UnreachableError
from bodyscan_gui.records.identity import Identity, birth_year_from
from bodyscan_gui.ui.state.details import Details
from bodyscan_gui.ui.state.shot import AutomaticOutline

if TYPE_CHECKING:
    from bodyscan_gui.records.drafts import Draft, Saved
    from bodyscan_gui.records.patients import PatientRecord
    from bodyscan_gui.records.store import Records


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The visit at one moment. Nothing in it changes afterwards, so it cannot take on another patient's data."""

    details: Details
    identity: Identity
    day: datetime.date
    hide_sensitive: bool | None
    shots: Sequence[tuple[View, AutomaticOutline]]
    result: Result | None
    scanned: ScannedBody | None


@dataclass(eq=False)
class VisitSlot:
    """One visit's place in the records, from before its first save."""

    begun: datetime.date | None = None
    """The day of the first work on it. The window may have stood empty since the evening before."""
    picked: str | None = None
    draft: "Draft | None" = None
    written: Snapshot | None = None
    saved: "Saved | None" = None
    problem: str = ""
    is_finished: bool = False
    """It has had a result, or was taken up again, so what replaces part of it may be meant for the next patient."""
    photo_consent: bool | None = None
    """What staff have just ticked or unticked, until it is on the patient's record."""
    reopened_for: "PatientRecord | None" = None
    had_photos: bool = False
    """When it was taken up again, though they may not have been stored."""
    kept: Snapshot | None = None
    """What waits on this computer's disk for the server."""
    may_lose_pictures: bool = False
    """Staff have said that it is this patient's pictures that they are replacing."""

    def known_consent(self, recognised: "PatientRecord | None" = None) -> bool | None:
        """None while the patient has not been asked."""
        record = self.saved.patient if self.saved else recognised or self.reopened_for
        return record.photo_consent if record and self.photo_consent is None else self.photo_consent


def identity_of(details: Details, age_y: float | None, day: datetime.date) -> Identity:
    birth_date = parse_birth_date(details.typed.get("age_y", "")) if age_y else None
    birth_date = birth_date or (details.dicom.birth_date_at(age_y, day) if details.dicom else None)
    return Identity(details.name, details.patient_id, details.sex, birth_date, birth_year_from(age_y, day))


def as_on_record(details: Details, typed: Identity, record: Identity) -> Details:
    """The details with the record's current identity. With its old one, the visit would go to another patient."""
    who = record.completed_by(typed)
    details = replace(details, name=who.name, patient_id=who.patient_id, sex=who.sex)
    if record.birth_date and record.clash_with(Identity(birth_date=typed.birth_date, birth_year=typed.birth_year)):
        return details.with_text("age_y", record.birth_date.isoformat())
    return details


class Saver:
    """Only a visit's latest snapshot is written, and one that could not be waits for the next try."""

    def __init__(self, records: "Callable[[], Records]") -> None:
        self._records = records
        self._waiting: dict[VisitSlot, Snapshot | None] = {}
        self._list_lock, self._write_lock = threading.Lock(), threading.RLock()

    @property
    def is_idle(self) -> bool:
        return not self._waiting

    @property
    def is_kept(self) -> bool:
        """Whether all that is unsaved would outlast the window."""
        return all(each and slot.kept is each for slot, each in list(self._waiting.items()))

    def put(self, slot: VisitSlot, snapshot: Snapshot | None) -> None:
        """None stands for a visit that staff have emptied again."""
        with self._list_lock:
            self._waiting[slot] = snapshot

    def abandon(self, only: VisitSlot | None = None) -> None:
        """Forget what waits to be written, for one visit or for all."""
        with self._list_lock:
            self._waiting = {slot: each for slot, each in self._waiting.items() if only and slot is not only}

    def draft_of(self, slot: VisitSlot) -> "Draft":
        with self._write_lock:
            records = self._records()
            slot.draft = slot.draft or records.visits.start()
            slot.draft.work_as(records.database, records.audit)
            return slot.draft

    def write_all(self) -> str:
        """Returns why something is still unsaved, or nothing."""
        problem = ""
        with self._write_lock:
            with self._list_lock:
                waiting = dict(self._waiting)
            for slot, snapshot in waiting.items():
                try:
                    self._write(slot, snapshot)
                except InputError as error:
                    slot.problem = problem = str(error)
                    continue
                slot.written, slot.problem = snapshot, ""
                with self._list_lock:
                    if self._waiting.get(slot) is snapshot:
                        self._waiting.pop(slot, None)
        return problem

    def _write(self, slot: VisitSlot, snapshot: Snapshot | None) -> None:
        from bodyscan_gui.records.contents import Contents, Form
        from bodyscan_gui.records.images import FiledPicture

        draft, records = self.draft_of(slot), self._records()
        if snapshot is None:
            if records.outbox:
                records.outbox.drop(draft)
            draft.withdraw()
            slot.saved = None
            return
        details = snapshot.details
        form = Form(
            snapshot.identity,
            dict(details.typed),
            details.conditions,
            snapshot.hide_sensitive,
            details.clothing,
            details.measured,
            details.ancestry,
        )
        views = [FiledPicture(view, outlined.fingerprint) for view, outlined in snapshot.shots]
        draft.meant_for, draft.date = slot.picked, snapshot.day
        contents, consent = Contents(form, views, snapshot.result, snapshot.scanned), slot.photo_consent
        try:
            slot.saved = draft.save(contents, photo_consent=consent)
        except UnreachableError:
            if records.outbox and slot.kept is not snapshot:
                records.outbox.keep(draft, contents, consent, with_photos=bool(slot.known_consent()))
                slot.kept = snapshot
            raise
        if records.outbox and slot.kept:
            records.outbox.drop(draft)
            slot.kept = None
        if slot.photo_consent is consent:
            slot.photo_consent = None
