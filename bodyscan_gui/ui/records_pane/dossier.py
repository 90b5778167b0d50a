"""What the pane shows of one patient, read in one go."""

import datetime
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bodyscan_gui.followup.history import History
from bodyscan_gui.followup.summary import WEIGHT
from bodyscan_gui.report.options import is_sensitive

if TYPE_CHECKING:
    from bodyscan_gui.records.audit import AuditEntry
    from bodyscan_gui.records.patients import PatientRecord
    from bodyscan_gui.records.revisions import VisitRecord
    from bodyscan_gui.records.store import Records

MOST_AUDIT_ENTRIES = 500


@dataclass(frozen=True)
class Dossier:
    patient: "PatientRecord"
    visits: "list[VisitRecord]"
    history: History
    trail: "list[AuditEntry]"
    next_date: datetime.date | None
    treatment_names: list[str]
    """Those that the clinic uses."""

    @classmethod
    def read(cls, records: "Records", key: str) -> "Dossier":
        patient, trail = records.patients.get(key), records.audit.trail(key, MOST_AUDIT_ENTRIES)
        history, next_date = records.follow_up.history(key), records.course.care_of(key).next_date
        history.trend(WEIGHT)  # The first trend works through every visit, which would stall the window.
        return cls(patient, records.visits.of(key), history, trail, next_date, records.course.treatment_names())

    def hides(self, name: str) -> bool:
        return self.patient.hide_sensitive and is_sensitive(name)
