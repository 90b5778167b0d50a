"""Visits as a FHIR R4 transaction, which can be imported any number of times."""

import re
import sys
import uuid
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec
from sqlalchemy import bindparam, select

from bodyscan_gui.errors import InputError
from bodyscan_gui.followup.loss import Weighing
from bodyscan_gui.records import tables
from bodyscan_gui.records.chain import now
from bodyscan_gui.records.course_rows import read_weigh_ins
from bodyscan_gui.records.database import Connection, upsert
from bodyscan_gui.records.exports.dicom import dicom_name
from bodyscan_gui.records.exports.observations import (
    Json,
    identified,
    observations_of,
    present,
    signed_keys,
    weigh_in_observations,
    withdrawn,
)
from bodyscan_gui.records.exports.source import each_patient, patient_keys, require_export_path
from bodyscan_gui.records.patients import PatientRecord
from bodyscan_gui.records.revisions import VisitRecord
from bodyscan_gui.records.roles import Role
from bodyscan_gui.records.settings import read_setting, write_setting
from bodyscan_gui.records.store import Records
from bodyscan_gui.records.tables import fhir_exported
from bodyscan_gui.support.files import FilePath, spooling
from bodyscan_gui.support.plural import count_of
from bodyscan_gui.support.progress import Progress, silent

_RECORD_NUMBER = {"coding": [{"system": "http://terminology.hl7.org/CodeSystem/v2-0203", "code": "MR"}]}
_THEIR_VISITS = select(tables.visits.c.id).where(tables.visits.c.patient == bindparam("key")).correlate(None)
_EXPORTED = (
    select(fhir_exported, tables.visits.c.id)
    .outerjoin(tables.visits, tables.visits.c.id == fhir_exported.c.visit)
    .where((fhir_exported.c.patient == bindparam("key")) | fhir_exported.c.visit.in_(_THEIR_VISITS))
)
"""What went out under a patient, or of visits that are now theirs. `id` is null if there is no such visit."""


def export_fhir(
    records: Records,
    out: FilePath,
    *,
    patient_key: str | None = None,
    visit_id: str | None = None,
    id_system: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> int:
    """Write one visit, one patient's or everybody's as a FHIR transaction.

    Args:
        records: The open records.
        out: The JSON file to write.
        patient_key: Only this patient's visits.
        visit_id: Only this visit.
        id_system: The URI by which the receiver knows the clinic's patient IDs. By default, the one in the records.
        overwrite: Whether existing files may be replaced.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Returns:
        The number of visits written.

    Raises:
        InputError: If the output exists or cannot be written, `id_system` is no URI, or no visit has a result.
    """
    require_export_path(records, out, overwrite)
    id_system = clinics_id_system(records) if id_system is None else _checked_uri(id_system)
    patient_key = records.visits.get(visit_id).patient_key if visit_id else patient_key
    head = {"resourceType": "Bundle", "id": str(uuid.uuid4()), "type": "transaction", "timestamp": now()}
    ledger, separator = _Ledger(visit_id, is_of_everybody=patient_key is None), b"\n"
    # Entry by entry, since a clinic's whole bundle would not fit in memory.
    with spooling(out) as file:
        file.write(msgspec.json.encode(head)[:-1] + b',"entry":[')
        for each in each_patient(records, patient_keys(records, patient_key), progress, _read_patient):
            if observations := list(ledger.observations(each)):
                entries = [_patient_entry(each.record, each.visits, id_system), *map(_put, observations)]
                file.write(separator + b",\n".join(map(msgspec.json.encode, entries)))
                separator = b",\n"
        if separator == b"\n":
            raise InputError("There is no visit with a result to export, and no weigh-in.")
        file.write(b"\n]}\n")
        with records.database.writing() as db:
            still_here = set(db.scalars(select(tables.patients.c.key)))
            upsert(db, fhir_exported, [row for row in ledger.changed if row["patient"] in still_here])
    records.audit.note(f"Exported {count_of(ledger.count, 'visit')} as FHIR", patient_key, visit_id)
    return ledger.count


def clinics_id_system(records: Records) -> str:
    with records.database.reading() as db:
        return read_setting(db, "id_system")


def set_id_system(records: Records, uri: str) -> None:
    records.audit.require(Role.ADMINISTRATOR, "name the system of patient IDs")
    with records.database.writing() as db:
        write_setting(db, "id_system", _checked_uri(uri))


class _Patient(NamedTuple):
    record: PatientRecord
    visits: list[VisitRecord]
    weigh_ins: list[Weighing]
    exported: Sequence[Any]
    """The rows of `_EXPORTED`."""


def _read_patient(db: Connection, record: PatientRecord, visits: list[VisitRecord]) -> _Patient:
    weighed_at_visits = {each.date for each in visits if each.summary and each.summary.patient.weight_kg}
    weigh_ins = [each for each in read_weigh_ins(db, record.key) if each.date not in weighed_at_visits]
    return _Patient(record, visits, weigh_ins, db.execute(_EXPORTED, {"key": record.key}).all())


class _Ledger:
    """Compares each visit with what earlier exports said of it, so that whatever it has dropped is withdrawn."""

    def __init__(self, only_visit: str | None, is_of_everybody: bool) -> None:
        self._only_visit, self._is_of_everybody = only_visit, is_of_everybody
        self.changed: list[dict[str, str]] = []
        self.count = 0

    def observations(self, patient: _Patient) -> Iterator[Json]:
        patient_key, own = patient.record.key, {visit.id: visit for visit in patient.visits}
        # In everybody's export, a visit that was moved comes with its new patient.
        before = {
            row.visit: (row.patient, row.observations)
            for row in patient.exported
            if row.visit in own or not (row.id and self._is_of_everybody)
        }
        weighed = weigh_in_observations(patient_key, patient.weigh_ins)
        for visit_id in dict.fromkeys((*own, *weighed, *before)):
            if self._only_visit not in (None, visit_id):
                continue
            visit = own.get(visit_id)
            current = observations_of(visit) if visit and visit.summary else weighed.get(visit_id, {})
            earlier = {*before.get(visit_id, ("", ""))[1].splitlines(), *(signed_keys(visit) if visit else ())}
            yield from current.values()
            yield from (withdrawn(visit_id, patient_key, key) for key in sorted(earlier - current.keys()))
            self.count += bool(visit and current)
            # Most visits have the same keys, and then share one string.
            keys = sys.intern("\n".join(sorted(earlier | current.keys())))
            if keys and before.get(visit_id) != (patient_key, keys):
                self.changed.append({"visit": visit_id, "patient": patient_key, "observations": keys})


def _put(resource: Json) -> Json:
    request = {"method": "PUT", "url": f"{resource['resourceType']}/{resource['id']}"}
    return {"fullUrl": f"urn:uuid:{resource['id']}", "resource": resource, "request": request}


def _patient_entry(record: PatientRecord, visits: list[VisitRecord], id_system: str) -> Json:
    """Under the clinic's own system of IDs, a patient whom the receiver has is used, and never changed."""
    who = record.identity
    family, given, middle, *_ = [*dicom_name(who, visits).partition("=")[0].split("^"), "", ""]
    parts = present(family=family, given=[*filter(None, (given, middle))]) if given else {}
    resource = identified("Patient", uuid.UUID(record.key)) | present(
        name=who.name and [{"text": who.name, **parts}], gender=who.sex, birthDate=who.birth_date
    )
    if who.patient_id:
        resource["identifier"].insert(0, present(type=_RECORD_NUMBER, system=id_system, value=who.patient_id))
    entry = _put(resource)
    if who.patient_id and id_system:
        del resource["id"]
        token = "|".join(quote(re.sub(r"([\\,|$])", r"\\\1", text), safe="") for text in (id_system, who.patient_id))
        entry["request"] = {"method": "POST", "url": "Patient", "ifNoneExist": f"identifier={token}"}
    return entry


def _checked_uri(text: str) -> str:
    if text.strip() and not re.fullmatch(r"[a-z][a-z\d+.-]*:\S{1,200}", text.strip()):
        raise InputError("The system of patient IDs is a URI, such as https://example.org/mrn or urn:oid:1.2.3.")
    return text.strip()
