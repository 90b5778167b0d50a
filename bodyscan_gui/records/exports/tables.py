"""Visits as a table: one for the clinic, and one for research that names nobody."""

import secrets
from collections.abc import Iterator

from bodyscan_gui.core.measured import MEASURABLE
from bodyscan_gui.core.quantities import QUANTITIES, READINGS, TYPED_NAMES
from bodyscan_gui.followup.summary import own_estimates
from bodyscan_gui.intake.table_writer import Cell, Row, write_table
from bodyscan_gui.records.exports.source import each_patient, patient_keys, require_export_path
from bodyscan_gui.records.patients import PatientRecord
from bodyscan_gui.records.revisions import VisitRecord
from bodyscan_gui.records.store import Records
from bodyscan_gui.records.tables import learned_names
from bodyscan_gui.report.result_rows import TRAILING_COLUMNS, message_cells, value_cells, value_columns
from bodyscan_gui.support.files import FilePath
from bodyscan_gui.support.garbage import collector_paused
from bodyscan_gui.support.plural import count_of
from bodyscan_gui.support.progress import Progress, silent

OLDEST_AGE_Y = 90
"""In the research table, anybody older is given this age, since few are."""

_INPUTS = ("sex", "age_y", "height_cm", "weight_kg", "conditions", "clothing", "views", "model_version", "status")
_CLINIC = ("visit_id", "patient_id", "name", "birth_date", "date", "revision", "signed_by", "signed_at", *_INPUTS)
_RESEARCH = ("id", "subject", "visit_number", "days_since_first", "signed", *_INPUTS)
_TYPED_AND_MEASURED = (
    *(f"typed_{name}" for name in (*TYPED_NAMES, *READINGS)),
    *(f"{method}_{name}" for method, names in MEASURABLE.items() for name in names),
)


def export_visits(
    records: Records,
    out: FilePath,
    *,
    patient_key: str | None = None,
    research: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> int:
    """Write a table with one row for each visit.

    Args:
        records: The open records.
        out: A workbook if it ends in .xlsx, and otherwise CSV.
        patient_key: Only this patient's visits.
        research: Leave out names, IDs and dates.
        overwrite: Whether existing files may be replaced.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Returns:
        The number of visits written.

    Raises:
        InputError: If the output exists or cannot be written.
    """
    require_export_path(records, out, overwrite)
    keys = patient_keys(records, patient_key)
    if research:
        secrets.SystemRandom().shuffle(keys)
        columns = [*_RESEARCH, *value_columns(QUANTITIES), *_TYPED_AND_MEASURED, *TRAILING_COLUMNS]
    else:
        values = value_columns([*QUANTITIES, *_calibrated_names(records)])
        columns = [*_CLINIC, "message", *values, *_TYPED_AND_MEASURED, *TRAILING_COLUMNS]
    count = 0

    def rows() -> Iterator[Row]:
        nonlocal count
        for patient, visits in each_patient(records, keys, progress, lambda _, patient, visits: (patient, visits)):
            made = _research_rows(visits) if research else [_clinic_row(patient, visit) for visit in visits]
            count += len(made)
            yield from made

    # The visits' many small objects would set off passes over the whole heap, which find nothing to free.
    with collector_paused():
        # Without the byte order mark, Excel reads names in the computer's own code page.
        write_table(out, columns, rows(), encoding="utf-8" if research else "utf-8-sig")
    table = "research table" if research else "table"
    records.audit.note(f"Exported a {table} of {count_of(count, 'visit')}", patient_key)
    return count


def _calibrated_names(records: Records) -> list[str]:
    with records.database.reading() as db:
        return sorted(db.scalars(learned_names.select()))


def _cells(visit: VisitRecord) -> dict[str, Cell]:
    cells: dict[str, Cell] = {f"{each.method}_{each.name}": each.value for each in visit.measurements}
    summary = visit.standing.summary
    if summary is None:
        return cells | {"status": "unfinished"}
    patient = summary.patient
    return {
        **cells,
        "sex": patient.sex.value,
        "age_y": patient.age_y,
        "height_cm": patient.height_cm,
        "weight_kg": patient.weight_kg,
        "conditions": " ".join(sorted(patient.conditions)) or None,
        "clothing": patient.clothing and patient.clothing.value,
        "views": " ".join(summary.view_kinds) or None,
        "model_version": summary.provenance.model_version,
        "predictor_version": summary.provenance.predictor_label,
        "status": summary.status.value,
        "calibration": summary.provenance.calibration_name or None,
        **message_cells(summary.messages),
        **value_cells(own_estimates(summary)),
        **{f"typed_{name}": value for name, value in {**patient.tape_cm, **patient.readings}.items()},
    }


def _clinic_row(patient: PatientRecord, visit: VisitRecord) -> Row:
    who, revision = patient.identity, visit.standing
    return _cells(visit) | {
        "visit_id": visit.id,
        "patient_id": who.patient_id or None,
        "name": who.name or None,
        "birth_date": who.birth_date,
        "date": visit.date,
        "revision": revision.number,
        "signed_by": revision.signed_by,
        "signed_at": revision.signed_at and revision.signed_at.isoformat(timespec="seconds"),
    }


def _research_rows(visits: list[VisitRecord]) -> list[Row]:
    """The IDs are drawn for this file alone, and kept nowhere."""
    usable = [(visit, summary) for visit in visits if (summary := visit.summary)]
    subject = "s" + secrets.token_hex(8)
    return [
        _cells(visit)
        | {
            "id": "v" + secrets.token_hex(8),
            "subject": subject,
            "visit_number": number,
            "days_since_first": (visit.date - usable[0][0].date).days,
            "signed": int(visit.standing.signed_at is not None),
            "age_y": summary.patient.age_y and min(int(summary.patient.age_y), OLDEST_AGE_Y),
            # Its name is somebody's free text.
            "calibration": f"c{used.digest}" if (used := summary.provenance.calibration) else "",
        }
        for number, (visit, summary) in enumerate(usable, 1)
    ]
