"""Patients, past weights and treatments from a clinic's table."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Table, select

from bodyscan_gui.core.names import id_key, name_key
from bodyscan_gui.errors import InputError
from bodyscan_gui.followup.course import Course
from bodyscan_gui.records import tables
from bodyscan_gui.records.course_additions import Addition, PatientState, addition_of
from bodyscan_gui.records.course_rows import Care, as_text, care_row, derived_rows, read_care, treatment_rows
from bodyscan_gui.records.database import Connection
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.patients import find_patient, owner_of, write_patient
from bodyscan_gui.support.files import FilePath
from bodyscan_gui.support.notices import notify
from bodyscan_gui.support.progress import Cancelled, Progress, part_of, silent

if TYPE_CHECKING:
    from bodyscan_gui.intake.course_table import CourseRow
    from bodyscan_gui.records.store import Records

_MOST_ROWS_NAMED = 12
_UNLIKELY, _DOUBLE = "a weight too far from the patient's others", "the name and date of birth of another ID"
_NOTHING = "Nothing was imported."
_PATIENTS_A_TURN = 250
_PAUSE_S = 0.11
"""Between two transactions, for other rooms to save. A writer that waits for SQLite tries again every 0.1 s."""


class UncheckedRowsError(InputError):
    """The table is sound, but for rows that staff should check."""


@dataclass(frozen=True)
class ImportCounts:
    patients: int = 0
    weights: int = 0
    treatments: int = 0

    def __str__(self) -> str:
        return f"New patients: {self.patients}. New weights: {self.weights}. New treatments: {self.treatments}."


def import_patients(
    records: "Records", table: FilePath, *, is_checked: bool = False, progress: Progress = silent
) -> ImportCounts:
    """Add a table's patients, past weights and treatments. Nothing is added until every row is found sound.

    Args:
        records: The open records.
        table: A CSV file or workbook with `patient_id`, and a row for each patient or weight. docs/course.md lists the
            other columns. What is on record already is left as it is, so a table can be imported twice.
        is_checked: Take weights that are too far from the patient's others, and new IDs whose name and date of birth
            are on record already.
        progress: Called with the share done and the step's name. It may raise `Cancelled`, until saving starts.

    Returns:
        How many `patients`, `weights` and `treatments` were new.

    Raises:
        InputError: If a row cannot be read, or disagrees with another or with the records. The message names the row.
    """
    saved: list[Addition] = []
    try:
        additions = _read_additions(records, table, is_checked, part_of(progress, 0, 0.5))
        for first in range(0, len(additions), _PATIENTS_A_TURN):
            if first:
                time.sleep(_PAUSE_S)
            # To stop now would leave half a table in the records.
            with suppress(Cancelled):
                progress(0.5 + 0.5 * first / len(additions), "Saving the patients")
            saved += _save(records, additions[first : first + _PATIENTS_A_TURN])
        records.audit.note(f"Imported a table. {(counts := _counts(saved))}")
    except InputError as error:
        name = Path(table).name
        outcome = f"Patients saved so far: {len(saved)}. Import it again for the rest." if saved else _NOTHING
        cause = str(error) if name in str(error) else f"{name}: {error}"
        raise type(error)(f"{cause} {outcome}") from None
    if switches := [number for each in saved for number in each.switch_rows]:
        notify(_rows_with("a new treatment, so the one before is taken as stopped", switches))
    return counts


def _read_additions(records: "Records", table: FilePath, is_checked: bool, progress: Progress) -> list[Addition]:
    """Check the whole table against the records, and write nothing."""
    from bodyscan_gui.intake.course_table import read_course_table

    by_id = defaultdict(list)
    for row in read_course_table(table):
        if not (key := id_key(row.patient_id)):
            raise InputError(f"Row {row.number}: The patient ID is missing.")
        by_id[key].append(row)
    patients, additions = list(by_id.values()), []
    for first in range(0, len(patients), _PATIENTS_A_TURN):
        progress(first / len(patients), "Checking the patients")
        with records.database.reading() as db:
            known = [(rows, _on_record(db, rows)) for rows in patients[first : first + _PATIENTS_A_TURN]]
        additions += [each for pair in known if (each := addition_of(*pair)).after != each.before]
    if not is_checked:
        unlikely = [number for each in additions for number in each.unlikely_rows]
        found = {_UNLIKELY: unlikely, _DOUBLE: _doubled_rows(records, additions)}
        if doubts := [_rows_with(what, numbers) for what, numbers in found.items() if numbers]:
            raise UncheckedRowsError(" ".join([*doubts, "Correct them, or import as checked."]))
    return additions


def _on_record(db: Connection, rows: "Sequence[CourseRow]") -> PatientState:
    # An export gives a patient who has no ID their record's key.
    if record := owner_of(db, rows[0].patient_id) or find_patient(db, rows[0].patient_id):
        return PatientState(record.key, record.identity, read_care(db, record.key))
    return PatientState(None, Identity(), Care(Course()))


def _doubled_rows(records: "Records", additions: Sequence[Addition]) -> list[int]:
    """A spreadsheet that drops an ID's leading zeros would otherwise double the patient."""
    with records.database.reading() as db:
        known = set(map(tuple, db.execute(select(*tables.patients.c["name_key", "birth_date"]))))
    numbers = []
    for each in additions:
        person = name_key(each.after.who.name), as_text(each.after.who.birth_date)
        if each.before.key is None and all(person) and person in known:
            numbers.append(each.rows[0].number)
        known.add(person)
    return numbers


def _rows_with(what: str, numbers: Sequence[int]) -> str:
    rows = ", ".join(map(str, sorted(numbers)[:_MOST_ROWS_NAMED]))
    if len(numbers) > _MOST_ROWS_NAMED:
        rows += f" and {len(numbers) - _MOST_ROWS_NAMED} more"
    return f"These rows have {what}: {rows}."


def _save(records: "Records", additions: Sequence[Addition]) -> list[Addition]:
    """In one transaction. Returns them as they were saved."""
    saved, new_rows = [], defaultdict[Table, list[dict[str, Any]]](list)
    with records.database.writing() as db:
        for checked in additions:
            # Another room may have changed this patient since the check.
            now = _on_record(db, checked.rows)
            saved.append(each := checked if now == checked.before else addition_of(checked.rows, now))
            key = write_patient(db, now.key, each.after.who)
            for table, rows in _table_rows(key, now.care, each.after.care).items():
                if now.key and table is not tables.weigh_ins:
                    db.execute(table.delete().filter_by(patient=key))
                new_rows[table] += rows
            records.audit.log(db, "Imported from a table", key)
        for table, rows in new_rows.items():
            if rows:
                # With RETURNING, SQLAlchemy sends a thousand rows at a time.
                db.execute(table.insert().returning(table.c.patient), rows)
    return saved


def _table_rows(key: str, before: Care, care: Care) -> dict[Table, list[dict[str, Any]]]:
    """The new weigh-ins, and all of the patient's rows in the other tables."""
    course, (outcomes, due) = care.course, derived_rows(key, care)
    return {
        tables.care: [care_row(key, care)],
        tables.treatments: treatment_rows(key, course.treatments),
        tables.weigh_ins: [
            {"patient": key, "date": each.date.isoformat(), "weight_kg": each.weight_kg}
            for each in set(course.weighings) - set(before.course.weighings)
        ],
        tables.outcomes: outcomes,
        tables.due: due,
    }


def _counts(saved: Sequence[Addition]) -> ImportCounts:
    courses = [(each.before.care.course, each.after.care.course) for each in saved]
    return ImportCounts(
        sum(each.before.key is None for each in saved),
        sum(len(after.weighings) - len(before.weighings) for before, after in courses),
        sum(len(after.treatments) - len(before.treatments) for before, after in courses),
    )
