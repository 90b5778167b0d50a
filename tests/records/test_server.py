"""What only a server has: rules of its own, TLS, moves and outages."""

import datetime
import re
import shutil
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from bodyscan_gui.errors import InputError
from bodyscan_gui.records import moving, server
from bodyscan_gui.records.address import Address
from bodyscan_gui.records.contents import Contents, Form
from bodyscan_gui.records.errors import GoneError, MovedAwayError, NotAllowedError, SignInError, UnreachableError
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.images import FiledPicture
from bodyscan_gui.records.moving import connect_to_server, move_to_folder, move_to_server
from bodyscan_gui.records.protection import protect_records
from bodyscan_gui.records.restoring import restore_backup
from bodyscan_gui.records.store import Records
from tests.records.clinic import PASSPHRASE, PASSWORD, again, bytes_in, sign, stored_bytes, taped
from tests.records.test_migrations import RELEASED
from tests.released.test_7e27fb7 import assert_whole

on_server = pytest.mark.parametrize("clinic", ["server"], indirect=True)
ENTRY = "INSERT INTO audit VALUES (999, 'now', 'Administrator', 'Idled', NULL, NULL, NULL, '', '')"
NOBODY_MAY = (
    "DELETE FROM audit",
    "TRUNCATE audit",
    "UPDATE audit SET action = 'Idled'",
    "UPDATE revisions SET reason = 'Other' WHERE signed_at IS NOT NULL",
    "UPDATE revisions SET signed_at = 'now', signed_by = 'Somebody else' WHERE signed_at IS NULL",
    "DELETE FROM parts WHERE name = 'pdf'",
    "DELETE FROM revisions",
    "DROP TRIGGER guard ON audit",
    "SET session_replication_role = replica",
    "CREATE ROLE friend LOGIN",
)
ADMINISTRATOR_MAY = (
    ENTRY,
    "DELETE FROM patients",
    "INSERT INTO settings VALUES ('keep_images', '1')",
    "UPDATE accounts SET role = 'administrator'",
    "UPDATE audit SET action = ''",
    "SELECT close_after_move('1')",
)


@on_server
def test_the_database_itself_holds_each_role_to_its_limits(clinic):
    staff, clinician, administrator = map(clinic, ("Staff", "Clinician", "Administrator"))
    sign(clinician, staff.visits.add(taped()).record.id)
    staff.visits.add(taped())

    def is_allowed(records, statement):
        try:
            with records.database.writing() as db:
                db.exec_driver_sql(statement)
                raise KeyError
        except (NotAllowedError, DBAPIError, KeyError) as error:
            return isinstance(error, KeyError)

    signing = "UPDATE revisions SET signed_at = 'now', signed_by = own_name() WHERE signed_at IS NULL"
    statements = (*NOBODY_MAY, signing, *ADMINISTRATOR_MAY)
    allowed = [[each for each in statements if is_allowed(who, each)] for who in (staff, clinician, administrator)]
    assert allowed == [[], [signing], [signing, *ADMINISTRATOR_MAY]]
    assert list(staff.audit.login.accounts()) == ["staff"]


def copies_in(folder):
    return [path.name for path in folder.rglob("*") if path.suffix == ".sqlite" or path.name == "keyring"]


def test_a_move_that_is_killed_leaves_no_copy_after_the_next_sign_in(clinic, postgres, monkeypatch):
    records = clinic("Administrator")
    records.visits.add(taped())
    records.keep_up()
    (own := records.backups.folder / "mine.bodyscan").write_text("An encrypted backup")
    other_window = clinic("Staff")
    monkeypatch.setattr(records.backups, "remove_with_records", sys.exit)
    with pytest.raises(SystemExit):
        move_to_server(records, postgres.new_database())
    assert len(copies_in(clinic.folder)) == 4
    with pytest.raises(SignInError, match="moved to a server"):
        other_window.visits.add(taped())
    assert Records(clinic.folder, "Staff", password=PASSWORD).visits.count() == 1
    assert (copies_in(clinic.folder), own.exists()) == ([], True)


@on_server
def test_a_folder_with_only_its_backups_left_is_not_given_to_a_server(clinic, tmp_path):
    own = Records(tmp_path / "own")
    own.visits.add(taped())
    own.keep_up()
    own.database.path.unlink()
    with pytest.raises(InputError, match="of its own"):
        connect_to_server(own.folder, clinic.server, "Staff", PASSWORD)
    with pytest.raises(InputError, match="of its own"):
        move_to_folder(Records(own.folder, "Administrator", password=PASSWORD, server=clinic.server))
    assert own.backups.automatic()


def second_room(clinic):
    records = Records(clinic.folder.with_name("other room"), "Staff", password=PASSWORD, server=clinic.server)
    records.audit.login.room.join()
    return records


def keep_waiting(records, name, patient_id, picked=None, consent=None):
    draft = records.visits.start(patient_key=picked)
    records.outbox.keep(draft, Contents(Form(Identity(name, patient_id), {})), consent)
    return draft


@on_server
def test_no_waiting_visit_stays_behind_a_move_to_a_folder_and_no_patient_stays_on_the_server(clinic):
    records, other = clinic("Administrator"), second_room(clinic)
    keep_waiting(records, "Anna Müller", "A-1", consent=False)
    keep_waiting(other, "Tom Reed", "T-1")
    other.audit.login.room.leave()
    with pytest.raises(InputError, match=r"may be waiting, on .*other room"):
        move_to_folder(records)
    other.file_waiting_visits()
    other.audit.login.room.leave()
    move_to_folder(records)
    moved = Records(clinic.folder, "Staff", password=PASSWORD).patients.search()
    assert [(each.identity.name, each.photo_consent) for each in moved] == [("Tom Reed", None), ("Anna Müller", False)]
    left = stored_bytes(SimpleNamespace(database=server.Server(Address.parse(clinic.server))))
    assert (b"Anna" in left, b"Tom" in left, b"Moved the records" in left) == (False, False, True)


@on_server
def test_a_move_to_a_folder_that_is_killed_leaves_the_records_in_one_place(clinic, monkeypatch):
    records = clinic("Administrator")
    records.visits.add(taped())
    second_room(clinic)
    rename, point_at = moving.rename_durably, moving.point_at
    with monkeypatch.context() as patch:
        patch.setattr(moving, "rename_durably", lambda *paths: sys.exit(rename(*paths)))
        with pytest.raises(SystemExit):
            move_to_folder(records, abandon_rooms=True)
    assert (Records(clinic.folder, "Staff", password=PASSWORD).visits.count(), copies_in(clinic.folder)) == (1, [])
    monkeypatch.setattr(moving, "point_at", lambda *given: point_at(*given) if given[1] else sys.exit())
    with pytest.raises(SystemExit):
        move_to_folder(records, abandon_rooms=True)
    with pytest.raises(MovedAwayError):
        records.finish_moving()
    with pytest.raises(SignInError, match="moved to this computer"):
        Records(clinic.folder, "Staff", password=PASSWORD)
    assert Records(clinic.folder, "Staff", password=PASSWORD).visits.count() == 1


@on_server
def test_a_deletion_reaches_the_visits_that_wait_in_another_room(clinic, postgres):
    records, other = clinic("Administrator"), second_room(clinic)
    key = records.visits.add(taped()).patient.key
    on_screen = keep_waiting(other, "ana muller", "a-1")
    for waiting in (("", "A-1"), ("Anna Müller", "", key), ("Tom Reed", "A-1")):
        keep_waiting(other, *waiting)
    records.delete_patient(key)
    with pytest.raises(GoneError):
        on_screen.save(Contents(Form(Identity("Anna Müller", "A-1"), {})))
    returned = other.visits.start()
    returned.save(Contents(Form(Identity("Anna Müller", "A-1"), {})))
    returned.withdraw()
    assert other.file_waiting_visits() == 1
    assert [each.identity.name for each in records.patients.search()] == ["Tom Reed"]
    assert other.audit.login.room.waiting_files() == []
    assert postgres.run("SELECT * FROM bodyscan.deletions", Address.parse(clinic.server).database) == []


@on_server
def test_a_deletion_waits_for_a_room_however_long_and_nobody_else_can_read_it(clinic, postgres):
    records, other, database = clinic("Administrator"), second_room(clinic), Address.parse(clinic.server).database
    key = records.visits.add(taped()).patient.key
    draft = other.visits.start()
    draft.begun_at = "2019-01-01"
    other.outbox.keep(draft, Contents(Form(Identity("Anna Müller", "A-1"), {})), None)
    records.delete_patient(key)
    postgres.run("UPDATE bodyscan.deletions SET at = '2020-01-01'", database)
    records.file_waiting_visits()
    ((sealed,),) = postgres.run("SELECT sealed_hashes FROM bodyscan.deletions", database)
    assert not re.search(rb"[0-9a-f]{32}", sealed)
    assert other.file_waiting_visits() == 0
    assert records.patients.search() == []


@on_server
@pytest.mark.parametrize("were_photos", [False, True])
def test_a_visit_that_waited_without_its_photos_still_needs_consent(clinic, photographed, were_photos):
    records = clinic("Administrator")
    views = [FiledPicture.of(view if were_photos else replace(view, photo=None)) for view in photographed.views]
    records.outbox.keep(draft := records.visits.start(), Contents(Form(Identity("Anna Müller"), {}), views), None)
    records.file_waiting_visits()
    opened = records.visits.open(draft.visit_id)
    assert (opened.had_photos, [each.view.photo for each in opened.contents.views]) == (were_photos, [None, None])


@on_server
def test_a_waiting_visit_outlasts_a_restore_but_not_its_discarding_or_deletion(clinic, tmp_path, cheap_key):
    def filed_then_waiting(name):
        (draft := other.visits.start()).save(contents := Contents(Form(Identity(name), {})))
        other.outbox.keep(draft, contents, None)
        return other.visits.get(draft.visit_id)

    Records(tmp_path / "earlier").backups.write(backup := tmp_path / "backup", PASSPHRASE)
    records, other = clinic("Administrator"), second_room(clinic)
    filed_then_waiting("Anna Müller")
    options = {"password": PASSWORD, "server": clinic.server, "overwrite": True}
    restore_backup(backup, PASSPHRASE, clinic.folder, "Administrator", **options)
    records.visits.discard(filed_then_waiting("Tom Reed").id)
    records.delete_patient(filed_then_waiting("Eva Lind").patient_key)
    assert second_room(clinic).file_waiting_visits() == 1
    assert [each.identity.name for each in records.patients.search()] == ["Anna Müller"]


@on_server
def test_a_mistyped_address_or_a_missing_owners_password_is_named(clinic, tmp_path, monkeypatch):
    with pytest.raises(SignInError, match=r"wrong for the database 'clinic_\w+x'"):
        connect_to_server(tmp_path / "room", f"{clinic.server}x", "Staff", PASSWORD)
    monkeypatch.delenv("PGPASSWORD", raising=False)
    with pytest.raises(SignInError, match="set PGPASSWORD"):
        Records(tmp_path / "room", server=replace(Address.parse(clinic.server), owner_password=""))


@on_server
def test_a_reset_cuts_off_another_programs_connection(clinic):
    with clinic("Staff").database.engine.connect() as db:
        assert db.exec_driver_sql("SELECT count(*) FROM patients").scalar() == 0
        clinic("Administrator").accounts.set_password("Staff", "a password for the owner")
        with pytest.raises(DBAPIError, match="patients"):
            db.exec_driver_sql("SELECT name FROM patients")


def test_records_and_accounts_move_to_a_server_and_back(postgres, tmp_path, cheap_passwords):
    (first := tmp_path / "first").mkdir()
    shutil.copy(RELEASED, first)
    protect_records(first, "Ada", PASSWORD)
    records, url = Records(first, "Ada", password=PASSWORD), postgres.new_database()
    records.accounts.add("Bo", "clinician", "another password")
    assert records.backups.automatic()
    move_to_server(records, url)
    assert copies_in(first) == []
    connect_to_server(second := tmp_path / "second", url, "Bo", "another password")
    assert b"owner" not in bytes_in(first) + bytes_in(second)
    other_room = Records(second, "Bo", password="another password")
    assert_whole(other_room)
    pdf = sign(other_room, visit_id := other_room.visits.add(taped()).record.id)
    with pytest.raises(NotAllowedError):
        move_to_folder(other_room)
    assert move_to_folder(Records(first, "Ada", password=PASSWORD))
    with pytest.raises(MovedAwayError):
        other_room.patients.search()
    back = Records(first, "Bo", password="another password")
    assert_whole(back)
    assert (back.signing.report(visit_id), back.audit.verify()) == (pdf, [])
    assert b"Anna M" not in bytes_in(first)
    move_to_server(Records(first, "Ada", password=PASSWORD), url)
    assert Records(first, "Ada", password=PASSWORD).audit.verify() == []


def certificate(name):
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    start, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    made = x509.CertificateBuilder(subject, subject, key.public_key(), 1, start - day, start + day)
    made = made.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    return made.public_bytes(pem), key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def test_another_computers_server_needs_verified_tls(postgres, tmp_path, monkeypatch):
    assert [Address.parse(f"postgresql://{host}/b").is_local for host in ("[::1]", "db.example")] == [True, False]
    by_number = postgres.new_database()
    url = by_number.replace("127.0.0.1", "localhost")
    monkeypatch.setattr(Address, "is_local", False)
    for given, cause in ((url, "offers no TLS"), (f"{url}?sslmode=disable", "needs verified TLS")):
        with pytest.raises(InputError, match=cause):
            Records(tmp_path, server=given)
    trusted = [
        postgres.add_file(*each) for each in zip(("server.crt", "server.key"), certificate("localhost"), strict=True)
    ]
    postgres.configure(ssl="on")
    postgres.stop("fast")
    postgres.start()
    for given in (url, f"{url}?sslmode=require", f"{by_number}?sslrootcert={trusted[0]}"):
        with pytest.raises(InputError, match="not trusted"):
            Records(tmp_path, server=given)
    with Records(tmp_path, server=f"{url}?sslrootcert={trusted[0]}").database.reading() as db:
        assert db.exec_driver_sql("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()").scalar()


@pytest.mark.parametrize("records", ["server"], indirect=True)
def test_a_save_whose_answer_is_lost_is_filed_once(records, monkeypatch):
    send, losses = Connection.exec_driver_sql, []

    def lose_the_answer(db, statement, *rest):
        if statement == "COMMIT" and losses and db.info.pop("afterwards", None) is not None:
            if losses.pop() == "after":
                send(db, statement)
            raise ConnectionResetError
        return send(db, statement, *rest)

    def save(weight, loss=None):
        losses.extend([loss] if loss else [])
        return draft.save(Contents(Form(Identity("Anna Müller", "A-1"), {"weight_kg": weight})))

    monkeypatch.setattr(Connection, "exec_driver_sql", lose_the_answer)
    draft = records.visits.start()
    with pytest.raises(UnreachableError, match="does not answer"):
        save("70", "before")
    assert records.visits.count() == 0
    save("71", "after")
    monkeypatch.setattr(server, "_CONFIRMATION_TIMEOUT_S", 0)
    with pytest.raises(UnreachableError, match="before it confirmed"):
        save("72", "after")
    assert not save("73").was_copied
    other = again(records)
    other.visits.resume(theirs := other.visits.get(draft.visit_id)).save(other.visits.open(theirs.id).contents)
    with pytest.raises(UnreachableError):
        save("74", "after")
    assert save("75").was_copied
    visits = records.visits.of(theirs.patient_key)
    assert [records.visits.open(each.id).contents.form.typed["weight_kg"] for each in visits] == ["73", "75"]
