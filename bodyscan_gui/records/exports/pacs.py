"""Sending the queued reports to the clinic's PACS, by DICOM's C-STORE."""

import datetime
import logging
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pydicom import Dataset
from pydicom.uid import UID, ExplicitVRLittleEndian, ImplicitVRLittleEndian
from pynetdicom import AE, Association, evt
from pynetdicom.pdu import A_ASSOCIATE_RJ
from pynetdicom.sop_class import (  # type: ignore[attr-defined]
    EncapsulatedPDFStorage,
    StudyRootQueryRetrieveInformationModelFind,
    Verification,
)
from pynetdicom.status import code_to_category

from bodyscan_gui.core.patient import DicomPatient
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.dxa.elements import is_of, patient_of
from bodyscan_gui.records.errors import UnreachableError
from bodyscan_gui.records.exports.dicom import report_dataset
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.pacs_queue import NO_PACS, DeliveryState, PacsServer
from bodyscan_gui.records.store import Records
from bodyscan_gui.support.progress import Progress, silent

# pynetdicom logs each query and answer, and those name the patient.
logging.getLogger("pynetdicom").setLevel(logging.CRITICAL + 1)

_CONNECTING_S, _ANSWERING_S = 5, 20
_OUT_OF_RESOURCES = range(0xA700, 0xA800)


class UnavailableError(InputError):
    """The PACS may take the report later."""


def check_pacs(server: PacsServer) -> None:
    """Ask a PACS for an echo, and whether it takes PDF reports. No patient data is sent.

    Args:
        server: The PACS to ask.

    Raises:
        InputError: If it cannot be reached, turns BodyScan away, or takes no such reports.
    """
    with _associated(server, Verification) as association:
        if association.send_c_echo().get("Status") != 0:
            raise UnavailableError("The PACS did not answer the echo.")
    with _associated(server, EncapsulatedPDFStorage):
        pass


def send_to_pacs(records: Records, *, only_due: bool = False, progress: Progress = silent) -> int:
    """Send the reports that wait in `records.pacs`. One that does not arrive stays there, with the cause.

    Args:
        records: The open records.
        only_due: Whether to leave those whose pause after a failed try has not ended.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Returns:
        The number of reports that the PACS took.

    Raises:
        InputError: If no PACS has been named.
    """
    queue, now = records.pacs, datetime.datetime.now(datetime.UTC)
    if (server := queue.server) is None:
        raise InputError(NO_PACS)
    waiting = [each for each in queue.unsent() if each.state is DeliveryState.WAITING]
    due = [each for each in waiting if not only_due or each.at <= now]
    count, outage = 0, ""
    for at, delivery in enumerate(due):
        progress(at / len(due), "Sending to the PACS")
        try:
            if not outage:
                _send(records, server, delivery.visit_id)
        except (UnavailableError, UnreachableError) as error:
            outage = str(error)
        except InputError as error:
            queue.mark(delivery, DeliveryState.REFUSED, str(error))
            continue
        queue.mark(delivery, DeliveryState.WAITING if outage else DeliveryState.SENT, outage)
        count += not outage
    return count


def _send(records: Records, server: PacsServer, visit_id: str) -> None:
    report = report_dataset(records, visit_id)
    if not report.PatientID:
        raise InputError("The patient has no ID, by which the PACS would file the report.")
    if known := _patients_with_id(server, report.PatientID):
        who = records.patients.get(records.visits.get(visit_id).patient_key).identity
        if not (alike := [each for each in known if _may_be(each, who)]):
            raise InputError("The PACS has somebody of another name or birth date under this ID: check the ID.")
        report = report_dataset(records, visit_id, alike)
    with _associated(server, EncapsulatedPDFStorage) as association:
        status = association.send_c_store(report).get("Status")
    if status is None:
        raise UnavailableError("The PACS broke off before it confirmed the report.")
    if status in _OUT_OF_RESOURCES:
        raise UnavailableError(f"The PACS has no room for the report now (status {status:04X}).")
    if code_to_category(status) not in ("Success", "Warning"):
        raise InputError(f"The PACS refused the report (status {status:04X}): ask its administrator.")


def _may_be(known: DicomPatient, who: Identity) -> bool:
    """Birth dates decide where both are known, since a name can change."""
    if known.birth_date and who.birth_date:
        return known.birth_date == who.birth_date
    return is_of(known, who.name, "")


def _patients_with_id(server: PacsServer, patient_id: str) -> list[DicomPatient]:
    """Empty also where the PACS lets BodyScan store but not search."""
    if {"*", "?"} & set(patient_id):  # A query would read them as wildcards.
        return []
    query = Dataset()
    query.SpecificCharacterSet, query.QueryRetrieveLevel, query.PatientID = "ISO_IR 192", "STUDY", patient_id
    query.PatientName = query.PatientBirthDate = query.IssuerOfPatientID = query.StudyInstanceUID = ""
    model, answers, started_s = StudyRootQueryRetrieveInformationModelFind, [], time.monotonic()
    with suppress(InputError), _associated(server, model) as association:
        answers = list(association.send_c_find(query, model))
    # A PACS that forbids searching breaks off at once. One that is only busy may yet have somebody else under this ID.
    status = answers[-1][0].get("Status") if answers else None
    if status in _OUT_OF_RESOURCES or (status is None and time.monotonic() - started_s >= _ANSWERING_S):
        raise UnavailableError("The PACS was too busy to look up the patient's ID.")
    found = [patient_of(study) for _, study in answers if study]
    return [each for each in found if each and each.patient_id == patient_id]


def _send_without_delay(event: evt.Event) -> None:
    """TCP would hold each message's last packet until the PACS acknowledged the one before."""
    if (transport := event.assoc.dul.socket) and transport.socket:
        transport.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


@contextmanager
def _associated(server: PacsServer, service: UID) -> Iterator[Association]:
    entity = AE(server.own_ae_title)
    entity.connection_timeout = entity.acse_timeout = _CONNECTING_S
    entity.dimse_timeout = entity.network_timeout = _ANSWERING_S
    entity.add_requested_context(service, [ExplicitVRLittleEndian, ImplicitVRLittleEndian])
    # `is_rejected` misses a refusal that the PACS follows at once by hanging up.
    answers: list[object] = []
    handlers: list[evt.EventHandlerType] = [
        (evt.EVT_CONN_OPEN, _send_without_delay),
        (evt.EVT_PDU_RECV, lambda event: answers.append(type(event.pdu))),
    ]
    try:
        association = entity.associate(server.host, server.port, ae_title=server.ae_title, evt_handlers=handlers)
    except OSError as error:
        raise UnavailableError(f"The PACS's host, {server.host}, was not found.") from error
    if A_ASSOCIATE_RJ in answers:
        raise UnavailableError(f"The PACS turned {server.own_ae_title} away: check both AE titles.")
    if association.rejected_contexts:
        raise InputError(f"The PACS does not offer {service.name} to {server.own_ae_title}: ask its administrator.")
    if not association.is_established:
        raise UnavailableError(f"The PACS, {server.label}, does not answer.")
    try:
        yield association
    finally:
        association.release()
