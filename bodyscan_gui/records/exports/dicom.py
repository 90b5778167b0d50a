"""A signed report as it is, or as a DICOM Encapsulated PDF."""

import re
import uuid
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from bodyscan_gui.core.names import name_key
from bodyscan_gui.core.patient import DicomPatient
from bodyscan_gui.errors import InputError
from bodyscan_gui.records.exports.source import require_export_path
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.revisions import VisitRecord
from bodyscan_gui.records.signing import signed_revision
from bodyscan_gui.records.store import Records
from bodyscan_gui.report.options import ReportOptions
from bodyscan_gui.support.files import FilePath, replacing, write_bytes

if TYPE_CHECKING:
    from pydicom.dataset import Dataset

_LONGEST_BYTES = 64
"""Of a long string or a person's name. The standard counts characters, but many readers count bytes."""


def export_pdf(
    records: Records, out: FilePath, *, visit_id: str, overwrite: bool = False, for_patient: ReportOptions | None = None
) -> None:
    """The frozen report or, with `for_patient`, the patient's copy under that letterhead."""
    require_export_path(records, out, overwrite)
    signing = records.signing
    write_bytes(out, signing.patient_copy(visit_id, for_patient) if for_patient else signing.report(visit_id))
    action = "Exported the patient's copy" if for_patient else "Exported the signed report"
    records.audit.note(action, records.visits.get(visit_id).patient_key, visit_id)


def export_dicom(records: Records, out: FilePath, *, visit_id: str, overwrite: bool = False) -> None:
    """Write a signed report as a DICOM encapsulated PDF.

    Args:
        records: The open records.
        out: The file to write.
        visit_id: A signed visit.
        overwrite: Whether existing files may be replaced.

    Raises:
        InputError: If the output exists or cannot be written, the visit is not signed, the patient's details were
            corrected after signing, or DICOM cannot hold the patient's ID.
    """
    require_export_path(records, out, overwrite)
    data = report_dataset(records, visit_id)
    with replacing(out) as scratch:
        data.save_as(scratch, enforce_file_format=True)
    patient_key = records.visits.get(visit_id).patient_key
    records.audit.note(f"Exported revision {data.InstanceNumber} as DICOM", patient_key, visit_id)


def report_dataset(records: Records, visit_id: str, in_archive: Iterable[DicomPatient] = ()) -> "Dataset":
    """The standing signed report. `in_archive` is how the receiver already spells this patient."""
    from pydicom.dataset import Dataset, FileMetaDataset
    from pydicom.uid import EncapsulatedPDFStorage, ExplicitVRLittleEndian

    visit = records.visits.get(visit_id)
    revision, who = signed_revision(visit), records.patients.get(visit.patient_key).identity
    _require_as_signed(who, records.visits.open(visit_id, revision.number).contents.form.identity)
    patient = _patient_elements(who, _spelling(who, records.visits.of(visit.patient_key), in_archive))
    # An archive keeps what it first got under a UID, so any other patient or date makes a study of its own.
    study = " ".join(map(str, (visit.date, *patient.values())))
    title = "BodyScan report (estimates)" + (f", revision {revision.number}" if revision.number > 1 else "")
    assert revision.signed_at is not None
    pdf, signed = records.signing.report(visit_id, revision.number), revision.signed_at.astimezone()
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    elements: dict[str, Any] = {
        "SpecificCharacterSet": "ISO_IR 192",
        "SOPClassUID": EncapsulatedPDFStorage,
        "SOPInstanceUID": _uid(visit_id, f"revision {revision.number} {study}"),
        **patient,
        "StudyInstanceUID": _uid(visit_id, f"study {study}"),
        "StudyDate": visit.date,
        "StudyTime": "",
        "StudyID": visit_id[:16],
        "StudyDescription": "Body shape and estimated composition",
        "AccessionNumber": "",
        "ReferringPhysicianName": "",
        "SeriesInstanceUID": _uid(visit_id, f"series {study}"),
        "SeriesDescription": "BodyScan report",
        "SeriesNumber": 1,
        "Modality": "DOC",
        "Manufacturer": "BodyScan",
        "SoftwareVersions": version("bodyscan"),
        "ConversionType": "WSD",
        "InstanceNumber": revision.number,
        "ContentDate": f"{signed:%Y%m%d}",
        "ContentTime": f"{signed:%H%M%S}",
        "TimezoneOffsetFromUTC": f"{signed:%z}",
        "AcquisitionDateTime": "",
        "BurnedInAnnotation": "YES",
        "DocumentTitle": title,
        "ConceptNameCodeSequence": [],
        "VerificationFlag": "VERIFIED",
        "MIMETypeOfEncapsulatedDocument": "application/pdf",
        "EncapsulatedDocument": pdf + b"\0" * (len(pdf) % 2),
        "EncapsulatedDocumentLength": len(pdf),
    }
    for keyword, value in elements.items():
        setattr(data, keyword, value)
    return data


def _require_as_signed(who: Identity, signed: Identity) -> None:
    """The header must never name another patient than the PDF inside it. A gap that was filled since does no harm."""
    renamed = signed.name and name_key(signed.name) != name_key(who.name)
    if differing := "name" if renamed else who.clash_with(signed):
        raise InputError(
            f"The patient's {differing} was corrected after this report was signed: amend the visit and sign it again."
        )


def dicom_name(who: Identity, visits: Sequence[VisitRecord]) -> str:
    """`Family^Given`, as the patient's DXA files have it or else as far as the typed name tells."""
    return _spelling(who, visits).name or _person_name(who.name)


def _spelling(who: Identity, visits: Sequence[VisitRecord], in_archive: Iterable[DicomPatient] = ()) -> DicomPatient:
    """The first that is of this patient: the archive's, and then that of the latest DXA file."""
    from_files = filter(None, (each.summary.patient.dicom for each in reversed(visits) if each.summary))
    for each in (*in_archive, *from_files):
        from bodyscan_gui.intake.dxa.elements import is_of  # It loads pydicom, which most FHIR exports can do without.

        if is_of(each, who.name, who.patient_id):
            return each
    return DicomPatient("", "")


def _patient_elements(who: Identity, known: DicomPatient) -> dict[str, Any]:
    patient_id = known.patient_id or who.patient_id
    if _text(patient_id) != patient_id:
        # An archive files by the ID, and a changed one could be somebody else's.
        raise InputError("DICOM cannot hold this patient ID: it has a backslash, or is longer than 64 bytes.")
    born = who.birth_date or (None if who.clash_with(Identity(birth_date=known.birth_date)) else known.birth_date)
    return {
        "PatientName": "=".join(map(_text, known.name.split("=")[:3])) or _person_name(who.name),
        "PatientID": patient_id,
        "IssuerOfPatientID": _text(known.issuer),
        "PatientBirthDate": f"{born:%Y%m%d}" if born else "",
        "PatientSex": who.sex[0].upper() if who.sex else "",
    }


def _uid(visit_id: str, role: str) -> str:
    """Under the root for UUIDs, and the same at every export, so that an archive keeps one copy."""
    return f"2.25.{uuid.uuid5(uuid.UUID(visit_id), role).int}"


def _text(text: str, longest: int = _LONGEST_BYTES) -> str:
    return re.sub(r"[\\\x00-\x1f]", " ", text).encode()[:longest].decode(errors="ignore")


def _person_name(name: str) -> str:
    """`Family, Given` is taken apart. Without a comma nothing tells which is which, and it all stays together."""
    family, _, given = _text(re.sub(r"[=^]", " ", name), _LONGEST_BYTES - 1).partition(",")
    return f"{family.strip()}^{given.strip()}" if name else ""
