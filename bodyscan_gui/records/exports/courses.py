"""Every patient's weights and treatments as a table, and the clinic's outcomes as a table or a page."""

import datetime
from itertools import chain
from pathlib import Path

from bodyscan_gui.core.quantities import WAIST_NAMES
from bodyscan_gui.followup.outcomes import THRESHOLDS_PCT, TreatmentOutcome
from bodyscan_gui.intake.table_writer import Row, write_table
from bodyscan_gui.records.course_rows import read_care
from bodyscan_gui.records.database import Connection
from bodyscan_gui.records.exports.source import each_patient, patient_keys, require_export_path
from bodyscan_gui.records.patients import PatientRecord
from bodyscan_gui.records.revisions import VisitRecord
from bodyscan_gui.records.store import Records
from bodyscan_gui.report.options import ReportOptions
from bodyscan_gui.support.files import FilePath, write_bytes
from bodyscan_gui.support.plural import count_of
from bodyscan_gui.support.progress import Progress, silent

_GOAL_COLUMNS = {"weight_kg": "goal_kg"} | {name: f"goal_{name}" for name in WAIST_NAMES}
_COURSE_COLUMNS = (
    *("patient_id", "name", "sex", "birth_date", "height_cm", "language", "next_date", "date", "weight_kg"),
    *("treatment", "kind", "treatment_start", "treatment_end", "dose", "notes", *_GOAL_COLUMNS.values()),
)
_OUTCOME_COLUMNS = (
    *("treatment", "months", "patients", "weighed", "lost_to_follow_up", "mean_loss_pct", "mean_loss_of_all_pct"),
    *(f"share_past_{pct}_pct" for pct in THRESHOLDS_PCT),
    "awaited",
)


def export_courses(
    records: Records,
    out: FilePath,
    *,
    patient_key: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> int:
    """Write a table with a row for each weight, treatment and dose, which `import_patients` reads back.

    Args:
        records: The open records.
        out: A workbook if it ends in .xlsx, and otherwise CSV.
        patient_key: Only this patient.
        overwrite: Whether an existing file may be replaced.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Returns:
        The number of patients written.

    Raises:
        InputError: If the output exists or cannot be written, or anybody but an administrator asks for all patients.
    """
    require_export_path(records, out, overwrite)
    keys = patient_keys(records, patient_key)
    rows = chain.from_iterable(each_patient(records, keys, progress, _course_rows))
    write_table(out, _COURSE_COLUMNS, rows, encoding="utf-8-sig")
    records.audit.note(f"Exported the weights and treatments of {count_of(len(keys), 'patient')}", patient_key)
    return len(keys)


def _course_rows(db: Connection, record: PatientRecord, visits: list[VisitRecord]) -> list[Row]:
    care = read_care(db, record.key, visits)
    who, course = record.identity, care.course
    events: list[Row] = [{"date": each.date, "weight_kg": round(each.weight_kg, 2)} for each in course.weighings]
    for each in course.treatments:
        cells = {"treatment": each.name, "kind": each.kind and each.kind.value, "notes": each.notes}
        span = {"treatment_start": each.start, "treatment_end": each.end}
        events += [{**cells, **span, "date": day, "dose": dose} for day, dose in each.doses or [(each.start, "")]]
    patient: Row = {
        "patient_id": who.patient_id or record.key,
        "name": who.name,
        "sex": who.sex and who.sex.value,
        "birth_date": who.birth_date,
        "height_cm": course.height_cm,
        "language": care.language,
        **({_GOAL_COLUMNS[course.goal.name]: course.goal.value} if course.goal else {}),
        "next_date": care.next_date,
    }
    return [{**patient, **event} for event in sorted(events, key=lambda each: str(each["date"]))] or [patient]


def export_outcomes(
    records: Records, out: FilePath, options: ReportOptions | None = None, *, overwrite: bool = False
) -> list[TreatmentOutcome]:
    """Write the outcomes by treatment at 3, 6 and 12 months. They name no patient.

    Args:
        records: The open records.
        out: A page if it ends in .pdf, a workbook if in .xlsx, and otherwise CSV.
        options: The page's letterhead and paper.
        overwrite: Whether an existing file may be replaced.

    Returns:
        The outcomes, as `records.agenda.outcomes()` gives them.

    Raises:
        InputError: If the output exists or cannot be written.
    """
    require_export_path(records, out, overwrite)
    found = records.agenda.outcomes()
    if Path(out).suffix.lower() == ".pdf":
        from bodyscan_gui.report.outcomes_page import outcomes_bytes

        write_bytes(out, outcomes_bytes(found, datetime.date.today(), options or ReportOptions()))
    else:
        write_table(out, _OUTCOME_COLUMNS, map(_outcome_row, found))
    records.audit.note("Exported the outcomes")
    return found


def _outcome_row(each: TreatmentOutcome) -> Row:
    shares = (each.mean_loss_pct, each.mean_loss_of_all_pct, *map(each.share_pct, each.past.values()))
    cells = (each.treatment, each.months, each.patients, each.weighed, each.lost_to_follow_up)
    rounded = (None if share is None else round(share, 2) for share in shares)
    return dict(zip(_OUTCOME_COLUMNS, (*cells, *rounded, each.awaited), strict=True))
