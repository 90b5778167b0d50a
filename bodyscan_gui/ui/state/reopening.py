"""The worker's side of taking a visit up again."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bodyscan_gui.errors import InputError
from bodyscan_gui.ui.state.details import Details
from bodyscan_gui.ui.state.saving import VisitSlot, as_on_record
from bodyscan_gui.ui.state.shot import Shot, reopened
from bodyscan_gui.ui.state.visit import SurfaceScan

if TYPE_CHECKING:
    from bodyscan_gui.pipeline.method import Method
    from bodyscan_gui.records.store import Records


@dataclass(frozen=True, repr=False)
class Reopened:
    slot: VisitSlot
    revision: int
    details: Details
    hide_sensitive: bool
    shots: list[Shot]
    surface: SurfaceScan | None
    method: "Method | None"


def reopen(records: "Records", visit_id: str, amend_because: str) -> Reopened:
    visits = records.visits
    opened = visits.open(visit_id)
    if opened.result and opened.result.provenance.is_scan and not opened.contents.scanned:
        # On screen it would be a visit without a scan, and the first save would replace its result.
        raise InputError("Only the result of this visit's 3D scan was kept: change it with `bodyscan analyze --visit`.")
    opened = visits.amend(visit_id, amend_because) if amend_because else opened
    record, form, patient = opened.record, opened.contents.form, opened.patient
    typed = Details(
        typed=dict(form.typed),
        conditions=form.conditions,
        day=record.date,
        clothing=form.clothing,
        measured=form.measured,
        ancestry=form.ancestry,
        dicom=opened.result.patient.dicom if opened.result else None,
    )
    outlines = map(reopened, opened.contents.views)
    return Reopened(
        VisitSlot(record.date, patient.key, visits.resume(record), reopened_for=patient, had_photos=opened.had_photos),
        record.revisions[-1].number,
        as_on_record(typed, form.identity, patient.identity),
        patient.hide_sensitive,
        [
            Shot("From the records", each.view.kind, outlined=each, view=each.view, is_reopened=True)
            for each in outlines
        ],
        SurfaceScan(scanned=opened.contents.scanned) if opened.contents.scanned else None,
        opened.contents.method,
    )
