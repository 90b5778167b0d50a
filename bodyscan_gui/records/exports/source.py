"""What the exports share: checking the output's path, and finding and reading the patients."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from sqlalchemy import func, select

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.database import Connection
from bodyscan_gui.records.patients import PatientRecord, find_patient
from bodyscan_gui.records.revisions import VisitRecord, select_visits
from bodyscan_gui.records.roles import Role
from bodyscan_gui.records.store import Records
from bodyscan_gui.records.stored import StoredNumbers
from bodyscan_gui.records.tables import patients, revisions, visits
from bodyscan_gui.support.files import FilePath, require_free
from bodyscan_gui.support.progress import Progress

T = TypeVar("T")
_PATIENTS_A_STEP = 25


def require_export_path(records: Records, out: FilePath, overwrite: bool) -> None:
    require_free(Path(out), overwrite, records.backups.own_files())


def last_signed_visit(records: Records, patient_id: str) -> str:
    """Return the ID of the patient's latest visit that has a signed report."""
    for visit in reversed(records.visits.of(records.patients.with_id(patient_id).key)):
        if visit.standing.signed_at:
            return visit.id
    raise InputError("This patient has no signed visit.")


def patient_keys(records: Records, only: str | None) -> list[str]:
    """Return `only` that key or else, for an administrator, everybody's."""
    if only:
        return [records.patients.get(only).key]
    records.audit.require(Role.ADMINISTRATOR, "export everybody")
    with records.database.reading() as db:
        first = select(func.min(revisions.c.key)).where(revisions.c.patient == patients.c.key).scalar_subquery()
        return list(db.scalars(select(patients.c.key).order_by(first.nulls_last(), patients.c.key)))


def each_patient(
    records: Records,
    keys: list[str],
    progress: Progress,
    read: Callable[[Connection, PatientRecord, list[VisitRecord]], T],
) -> Iterator[T]:
    """Yield what `read` makes of each patient. A transaction takes a few, so that others can save meanwhile."""
    for at in range(0, len(keys), _PATIENTS_A_STEP):
        progress(at / len(keys), "Exporting")
        some: dict[str, list[VisitRecord]] = {key: [] for key in keys[at : at + _PATIENTS_A_STEP]}
        with records.database.reading() as db:
            for visit in select_visits(db, visits.c.patient.in_(some), layout=StoredNumbers):
                some[visit.patient_key].append(visit)
            found = [read(db, patient, theirs) for key, theirs in some.items() if (patient := find_patient(db, key))]
        yield from found
