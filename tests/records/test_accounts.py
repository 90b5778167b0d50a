"""Accounts, roles, consent and the audit chain, in a folder and on a server."""

import time

import pytest

from bodyscan_gui.errors import InputError
from bodyscan_gui.records import chain, passwords
from bodyscan_gui.records.errors import NotAllowedError, SignInError
from bodyscan_gui.records.exports.courses import export_courses
from bodyscan_gui.records.exports.fhir import export_fhir
from bodyscan_gui.records.exports.tables import export_visits
from bodyscan_gui.records.protection import recover_access
from bodyscan_gui.records.restoring import restore_backup
from bodyscan_gui.records.server import Server
from bodyscan_gui.records.store import Records
from bodyscan_gui.records.tables import audit
from tests.records.clinic import PASSPHRASE, PASSWORD, bytes_in, named, sign, stored_bytes, taped

pytestmark = [
    pytest.mark.parametrize("clinic", ["folder", "server"], indirect=True),
    pytest.mark.usefixtures("cheap_key"),
]


def test_each_role_is_refused_what_it_may_not_do(clinic, tmp_path):
    staff, clinician, administrator = map(clinic, ("staff", " CLINICIAN ", "Administrator"))
    visit = staff.visits.add(taped()).record
    with pytest.raises(NotAllowedError, match="Only a clinician"):
        sign(staff, visit.id)
    with pytest.raises(NotAllowedError):
        clinician.audit.staff = "Administrator"
    sign(clinician, visit.id)
    assert staff.visits.get(visit.id).standing.signed_by == "Clinician"
    assert export_visits(staff, tmp_path / "one.csv", patient_key=visit.patient_key) == 1
    backup = tmp_path / "backup"
    deeds = (
        lambda records: export_visits(records, tmp_path / "all.csv"),
        lambda records: export_fhir(records, tmp_path / "all.json"),
        lambda records: export_courses(records, tmp_path / "weights.csv", patient_key=""),
        lambda records: records.backups.write(backup, PASSPHRASE),
        lambda records: setattr(records.signing, "keeps_images", True),
        lambda records: records.accounts.add("New", "administrator", PASSWORD),
        lambda records: records.accounts.set_password("New", "another password"),
        lambda records: records.accounts.set_role("New", "staff"),
        lambda records: records.accounts.remove("New"),
        lambda records: records.delete_patient(visit.patient_key),
        lambda records: restore_backup(
            backup, PASSPHRASE, clinic.folder, records.audit.staff, password=PASSWORD, server=clinic.server
        ),
    )
    for deed in deeds:
        for records in (staff, clinician):
            with pytest.raises(NotAllowedError, match="Only an administrator"):
                deed(records)
        deed(administrator)
    assert staff.visits.get(visit.id).standing.signed_by == "Clinician"
    assert administrator.audit.verify() == []
    staff.visits.add(taped())


def test_nobody_gets_in_without_a_password_and_guessing_is_slowed(clinic, monkeypatch):
    for attempt in (lambda: Records(clinic.folder, "Staff", server=clinic.server), lambda: clinic("Nobody")):
        with pytest.raises(SignInError):
            attempt()
    for _ in range(3):
        with pytest.raises(SignInError, match="password is wrong"):
            clinic("Staff", "a wrong guess")
    with pytest.raises(SignInError, match="try again in 2 seconds"):
        clinic("Staff")
    later = time.time() + 3
    monkeypatch.setattr(passwords.time, "time", lambda: later)
    assert clinic("Staff").audit.role == "staff"
    assert PASSWORD.encode() not in bytes_in(clinic.folder)


def test_a_change_to_an_account_holds_for_whoever_is_signed_in(clinic):
    clinician, administrator = clinic("Clinician"), clinic("Administrator")
    visit_id = clinician.visits.add(taped()).record.id
    clinician.accounts.set_password("clinician", "a password of my own")
    administrator.accounts.set_role("Clinician", "staff")
    with pytest.raises(NotAllowedError):
        sign(clinician, visit_id)
    assert clinic("Clinician", "a password of my own").visits.count() == 1
    administrator.accounts.remove("Clinician")
    for attempt in (
        clinician.patients.search,
        clinician.patients.search,
        lambda: clinic("Clinician", "a password of my own"),
    ):
        with pytest.raises(SignInError):
            attempt()
    with pytest.raises(InputError, match="another administrator"):
        administrator.accounts.remove("administrator")


@pytest.mark.parametrize("changer", ["Administrator", "Clinician"])
def test_a_new_password_ends_the_sign_in_that_the_old_one_made(clinic, changer):
    clinician = clinic("Clinician")
    clinician.visits.add(taped())
    clinic(changer).accounts.set_password("Clinician", "a password for the owner")
    for attempt in (clinician.patients.search, lambda: clinician.audit.note("Idled")):
        with pytest.raises(SignInError, match="password was changed"):
            attempt()


def test_an_administrator_is_recovered(clinic):
    clinic("Staff").visits.add(taped())
    typed = clinic.recovery_key.lower().replace("-", " ").replace("o", "0")
    recover_access(clinic.folder, "Locum", "a fresh password", typed, server=clinic.server)
    records = clinic("Locum", "a fresh password")
    assert (records.audit.role, records.visits.count()) == ("administrator", 1)


def test_opening_a_record_and_consent_are_audited(clinic, photographed):
    staff, result = clinic("Staff"), named(photographed, "Anna Müller", "A-1")
    visit = staff.visits.add(result).record
    staff.patients.set_photo_consent(visit.patient_key, True)
    clinician = clinic("Clinician")
    assert clinician.visits.open(visit.id).contents.views[0].view.photo is None
    clinician.follow_up.history(visit.patient_key)
    assert [(each.staff, each.action) for each in staff.audit.trail(visit.patient_key)] == [
        ("Clinician", "Opened the record"),
        ("Staff", "Recorded the patient's consent to photos"),
        ("Staff", "Started the visit"),
    ]
    later = staff.visits.add(result)
    assert later.contents.views[0].view.photo is not None
    staff.patients.set_photo_consent(visit.patient_key, False)
    for each in (later.record, staff.visits.add(result).record):
        assert [picture.view.photo for picture in staff.visits.open(each.id).contents.views] == [None, None]


def test_photos_are_signed_only_once_consent_is_recorded_and_follow_the_refusal_of_their_patient(clinic, photographed):
    clinician = clinic("Clinician")
    visit = clinician.visits.add(named(photographed, "Anna Müller", "A-1")).record
    with pytest.raises(InputError, match="consent to photos is not recorded"):
        sign(clinician, visit.id)
    clinician.patients.set_photo_consent(visit.patient_key, True)
    visit = clinician.visits.add(named(photographed, "Anna Müller", "A-1")).record
    other = clinician.visits.add(taped("Eva Lind", "E-1", age_y=photographed.patient.age_y)).patient
    clinician.patients.set_photo_consent(other.key, False)
    assert [each.view.photo for each in clinician.visits.move(visit.id, other.key).contents.views] == [None, None]
    assert sign(clinician, visit.id)


def test_a_slip_of_a_move_loses_no_signed_photo_and_signing_it_settles_the_refusal(clinic, photographed):
    def stored(revision=None):
        return [each.view.photo is not None for each in records.visits.open(visit.id, revision).contents.views]

    records = clinic("Administrator")
    records.signing.keeps_images = True
    anna, eva = (
        records.visits.add(taped(*who, age_y=photographed.patient.age_y)).patient.key
        for who in (("Anna Müller", "A-1"), ("Eva Lind", "E-1"))
    )
    records.patients.set_photo_consent(anna, True)
    records.patients.set_photo_consent(eva, False)
    sign(records, (visit := records.visits.add(named(photographed, "Anna Müller", "A-1")).record).id)
    records.visits.move(visit.id, eva)
    assert stored() == [False, False]
    records.visits.move(visit.id, anna)
    assert stored() == stored(1) == [True, True]
    records.visits.move(visit.id, eva)
    sign(records, visit.id)
    assert stored() == stored(1) == [False, False]


def test_every_change_to_the_trail_is_found_but_a_deletion_is_none(clinic):
    records = clinic("Administrator")
    records.delete_patient(records.visits.add(taped("Zebedee Quixote", "Z-1")).patient.key)
    assert b"Started" not in stored_bytes(records)
    records.visits.add(taped())
    assert records.audit.verify() == []
    database = Server(records.database.address) if clinic.server else records.database
    with database.reading() as db:
        rows = [row._asdict() for row in db.execute(audit.select().order_by(audit.c.number))]

    def problems_with(forged):
        with database.writing() as db:
            db.execute(audit.delete())
            db.execute(audit.insert(), forged)
        return " ".join(records.audit.verify())

    blank = {"at": "", "staff": "", "action": "", "patient": None, "visit": None}
    assert problems_with([rows[0], rows[1] | {"staff": "Staff"}, *rows[2:]]) == "Entry 2 was changed."
    assert problems_with([rows[0], *rows[2:]]) == "Entry 2 was removed."
    assert problems_with([rows[0], rows[1] | blank, *rows[2:]]) == "Entry 2 was emptied."
    before = chain.Link(rows[-2]["number"], rows[-2]["link"])
    relinked = dict(zip(rows[0], chain.linked(before, chain.now(), "Staff", "Idled", None, None, None), strict=True))
    assert "rewritten" in problems_with([*rows[:-1], relinked])
    assert "cut short" in problems_with(rows[:-1])
    records.visits.add(taped())
    assert "cut short" in " ".join(records.audit.verify())
