"""Knowing a returning patient from what staff type."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from bodyscan_gui.core.names import id_key
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.report.units import Units
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.state.archive import RecordsAccess
from bodyscan_gui.ui.state.details import Details, with_unit
from bodyscan_gui.ui.state.filing import Filing
from bodyscan_gui.ui.state.jobs import JobRunner, Lane, Latest
from bodyscan_gui.ui.state.visit import Visit

if TYPE_CHECKING:
    from bodyscan_gui.records.patients import PatientRecord
    from bodyscan_gui.records.store import Records
    from bodyscan_gui.records.visits import CarriedOver


@dataclass(frozen=True)
class RecordMatch:
    returning: "PatientRecord | None" = None
    carried_over: "CarriedOver | None" = None
    clash: str = ""
    duplicates: "list[PatientRecord]" = field(default_factory=list)
    asks_for_hiding: bool = False


class Recognition(QObject):
    changed = Signal()

    def __init__(self, visit: Visit, filing: Filing, archive: RecordsAccess, jobs: JobRunner) -> None:
        super().__init__()
        self._visit, self._filing, self._archive = visit, filing, archive
        self._latest = Latest(jobs, Lane.RECORDS)
        self._asked = Identity()
        self._filled: tuple[str, Details, Details] | None = None
        """Whose details were filled in, and the form before and after."""
        self._hid_for: tuple[str, str] | None = None
        self.finding = RecordMatch()
        visit.cleared.connect(self._forget)
        visit.details_changed.connect(self._follow_details)
        archive.changed.connect(self._look)

    @property
    def photo_consent(self) -> bool | None:
        return self._filing.slot.known_consent(self.finding.returning)

    def pick(self, record: "PatientRecord") -> None:
        """Make the visit on screen this patient's."""
        who = record.identity
        self._filing.slot.picked = record.key
        self._visit.set_details(replace(self._visit.details, name=who.name, patient_id=who.patient_id))
        self._filing.save()
        self._look()

    def _forget(self) -> None:
        self._latest.drop()
        self._asked, self._filled, self._hid_for, self.finding = Identity(), None, None, RecordMatch()
        self.changed.emit()

    def _follow_details(self) -> None:
        before, now = self._asked, self._filing.identity
        is_other = id_key(now.patient_id) != id_key(before.patient_id) if before.patient_id else now.name != before.name
        if is_other and self._filled:
            self._unfill()
        elif now != before:
            self._look()

    def _look(self) -> None:
        identity, slot = self._filing.identity, self._filing.slot
        self._asked = identity
        if self._filing.is_demo or not (identity.name or identity.patient_id or slot.picked):
            self._latest.drop()
            self._take(RecordMatch())
            return

        def work(progress: Progress) -> RecordMatch:
            visit_id = slot.draft.visit_id if slot.draft else None
            return _find(self._archive.records(), identity, slot.picked, visit_id)

        self._latest.submit(work, self._take, on_failed=lambda _: None)

    def _take(self, finding: RecordMatch) -> None:
        self.finding, who = finding, (self._asked.name, self._asked.patient_id)
        # Once for each name, so that staff can untick it.
        if finding.asks_for_hiding and self._hid_for != who:
            self._hid_for = who
            self._visit.set_hiding(True)
        # A visit that is taken up again keeps its blanks, which staff may have meant.
        record = None if self._filing.is_resumed else finding.returning
        if record and finding.carried_over and not (self._filled and self._filled[0] == record.key):
            self._fill(record, finding.carried_over)
        self.changed.emit()

    def _fill(self, record: "PatientRecord", carried_over: "CarriedOver") -> None:
        """Only the gaps, and never the weight, which is today's to measure."""
        before, who, height_cm = self._visit.details, record.identity, carried_over.height_cm
        age = who.age_on(self._filing.day)
        known = {
            "age_y": who.birth_date.isoformat() if who.birth_date else age and f"{age:g}",
            "height_cm": height_cm and with_unit("height_cm", f"{round(height_cm, 1):g}", Units.METRIC),
        }
        typed = {
            **before.typed,
            **{name: str(text) for name, text in known.items() if text and not before.typed.get(name)},
        }
        conditions = before.conditions | carried_over.conditions
        after = replace(
            before, name=before.name or who.name, sex=before.sex or who.sex, typed=typed, conditions=conditions
        )
        after = replace(after, ancestry=before.ancestry or carried_over.ancestry)
        if id_key(before.patient_id) == id_key(who.patient_id):  # The report prints it as the record spells it.
            after = replace(after, patient_id=who.patient_id)
        self._filled = (record.key, before, after)
        self._visit.set_details(after)

    def _unfill(self) -> None:
        """After a mistyped ID or a wrong pick, nothing of that other patient stays in the form."""
        assert self._filled is not None
        (_, before, after), now, self._filled = self._filled, self._visit.details, None
        self._visit.set_details(now.unfilled(before, after))
        self._look()


def _find(records: "Records", identity: Identity, picked: str | None, visit_id: str | None) -> RecordMatch:
    from bodyscan_gui.records.drafts import clash_with_record

    hide = records.patients.asks_for_hiding(identity)
    meant, own = records.visits.whose(identity, picked, visit_id)
    if meant is None:
        return RecordMatch(
            duplicates=records.patients.likely_duplicates(identity, other_than=own), asks_for_hiding=hide
        )
    if clash := clash_with_record(meant, identity):
        return RecordMatch(clash=clash, asks_for_hiding=hide)
    return RecordMatch(meant, records.visits.carried_over(meant.key, visit_id), asks_for_hiding=hide)
