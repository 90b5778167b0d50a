"""The folder, the schema's version, backups and deletion."""

import datetime
import os
import shutil
import sqlite3
import stat
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from bodyscan_gui.errors import InputError
from bodyscan_gui.records import backups, vault
from bodyscan_gui.records.contents import Contents, Form
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.place import FILE_NAME
from bodyscan_gui.records.restoring import restore_backup
from bodyscan_gui.records.store import Records
from bodyscan_gui.support.progress import Cancelled
from tests.records.clinic import PASSPHRASE, bytes_in, ids_in, named, sign, taped

pytestmark = pytest.mark.usefixtures("cheap_key")


@pytest.fixture
def records(in_folder):
    return in_folder


@pytest.mark.skipif(os.name != "posix", reason="Windows closes a user's folders by its own means.")
def test_only_the_owner_can_read_anything(tmp_path):
    before = os.umask(0)
    try:
        records = Records(tmp_path / "data")
        records.visits.add(taped())
        records.keep_up()
    finally:
        os.umask(before)
    paths = [records.folder, *records.folder.rglob("*")]
    assert records.backups.automatic()[0] in paths
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in paths} == {0}


@pytest.mark.parametrize(
    ("kind", "options"), [("nfs4", "rw"), ("cifs", "rw"), ("fuse.sshfs", ""), ("NTFS", "rw,remote")]
)
@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_network_share_is_refused_even_behind_a_link(tmp_path, monkeypatch, kind, options):
    (share := tmp_path / "share").mkdir()
    (tmp_path / "link").symlink_to(share)
    mounts = [("/", "ext4", "rw"), (str(share), kind, options), (str(share / "local"), "ext4", "rw")]
    table = [SimpleNamespace(mountpoint=place, fstype=kind, opts=options) for place, kind, options in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: table)
    with pytest.raises(InputError, match="network share"):
        Records(tmp_path / "link" / "data")
    assert not list(share.iterdir())
    assert Records(tmp_path / "shared").folder.exists()
    assert Records(share / "local").folder.exists()


def test_a_newer_schema_is_refused_untouched(records):
    records.visits.add(taped())
    with closing(sqlite3.connect(records.database.path)) as db:
        db.execute("PRAGMA user_version = 99")
    before = bytes_in(records.folder)
    for attempt in (lambda: Records(records.folder), lambda: records.visits.add(taped())):
        with pytest.raises(InputError, match="newer BodyScan"):
            attempt()
    assert bytes_in(records.folder) == before


def test_another_programs_database_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute("CREATE TABLE songs (title)")
    with pytest.raises(InputError, match="another program's"):
        Records(tmp_path)


def test_one_backup_a_day_and_only_the_last_few_are_kept(records):
    records.visits.add(taped())
    records.backups.folder.mkdir()
    for day in range(1, 9):
        (records.backups.folder / f"2020-01-0{day}-000000-daily.sqlite").touch()
    for _ in range(2):
        Records(records.folder)
    names = [path.name for path in records.backups.automatic()]
    assert [name[:10] for name in names] == [str(datetime.date.today()), *(f"2020-01-0{day}" for day in (8, 7, 6, 5))]


def test_a_backup_that_would_fill_the_disk_is_reported_and_not_made(records, monkeypatch):
    records.visits.add(taped())
    monkeypatch.setattr(backups.shutil, "disk_usage", lambda _: SimpleNamespace(free=1 << 20))
    assert "no room" in Records(records.folder).upkeep_problem
    assert not records.backups.automatic()


def test_an_encrypted_backup_restores_everything_and_shows_nothing(records, tmp_path):
    visit_id = records.visits.add(taped()).record.id
    pdf, file = sign(records, visit_id), tmp_path / "clinic.bodyscan"
    with pytest.raises(InputError, match="at least 10"):
        records.backups.write(file, "short")
    records.backups.write(file, PASSPHRASE)
    assert not any(word in file.read_bytes() for word in (b"Anna", b"SQLite", b"%PDF"))

    records.visits.add(taped("Tom Reed", "T-1"))
    with pytest.raises(InputError, match="holds records already"):
        restore_backup(file, PASSPHRASE, records.folder)
    restore_backup(file, PASSPHRASE.replace("ô", "o\u0302"), records.folder, overwrite=True)
    assert ids_in(records.folder) == ["A-1"]
    assert records.signing.report(visit_id) == pdf
    restore_backup(records.backups.automatic()[0], data_dir=records.folder, overwrite=True)
    assert ids_in(records.folder) == ["A-1", "T-1"]


def test_a_bad_backup_changes_nothing(records, tmp_path):
    records.visits.add(taped())
    records.backups.write(good := tmp_path / "good", PASSPHRASE)
    sealed, before = good.read_bytes(), records.database.path.read_bytes()
    whole_chunks = len(vault.MAGIC) + 16 + 24 + 2 * (vault._CHUNK + 17)
    for data, passphrase, cause in (
        (sealed, "another passphrase", "has another passphrase"),
        (sealed[:whole_chunks], PASSPHRASE, "cut short"),
        (sealed[:-1] + bytes([sealed[-1] ^ 1]), PASSPHRASE, "damaged"),
        (sealed[:25], PASSPHRASE, "damaged"),
        (before[: len(before) // 2], "", "not a BodyScan backup"),
        (b"", "", "not a BodyScan backup"),
        (b"id,name\n" * 99, "", "not a BodyScan backup"),
    ):
        (bad := tmp_path / "bad").write_bytes(data)
        with pytest.raises(InputError, match=cause):
            restore_backup(bad, passphrase, records.folder, overwrite=True)
    assert records.database.path.read_bytes() == before
    assert [path.name for path in records.backups.folder.iterdir() if path.name != "lock"] == []


def test_deleting_a_patient_leaves_no_byte_of_them(records, photographed):
    others = [records.visits.add(taped(f"Other {number}", f"O-{number}")) for number in range(30)]
    signed = records.visits.add(named(photographed, "Zebedee Quixote", "ZQ-4471"))
    pdf = sign(records, signed.record.id)
    records.visits.amend(signed.record.id, "Xylophone lessons")
    misfiled = records.visits.add(taped("Zebedee Quixote", "ZQ-4471")).record.id
    sign(records, misfiled)
    misspelt = records.visits.start()
    misspelt.save(Contents(Form(Identity("Zebedee Quixotte"))))
    records.keep_up()
    misspelt.save(Contents(Form(Identity("Zebedee Quixote", "ZQ-4471"))))
    records.visits.move(misfiled, others[0].patient.key)
    records.backups.make_before_upgrade()
    (records.backups.folder / "working.tmp").write_bytes(records.database.path.read_bytes())
    fingerprint = signed.contents.views[0].fingerprint.encode()
    traces = (b"zebedee", b"quixot", b"zq-4471", b"zq4471", b"xylophone", fingerprint, pdf[5000:5040].lower(), b"%pdf")
    assert all(trace in bytes_in(records.folder).lower() for trace in traces)

    records.delete_patient(signed.patient.key)
    assert [trace for trace in traces if trace in bytes_in(records.folder).lower()] == []
    assert records.visits.open(misfiled).result.patient.name == "Other 0"
    assert records.audit.trail()[0].action == "Deleted a patient with 2 visits"
    restore_backup(records.backups.automatic()[-1], data_dir=records.folder.parent / "again")
    assert len(ids_in(records.folder.parent / "again")) == 30


def test_a_deletion_that_was_cut_short_is_finished_at_the_next_opening(records):
    key = records.visits.add(taped()).patient.key
    records.keep_up()

    def cancel(share, step):
        raise Cancelled

    with pytest.raises(Cancelled):
        records.delete_patient(key, cancel)
    assert b"Anna" in bytes_in(records.folder)
    Records(records.folder)
    assert b"Anna" not in bytes_in(records.folder)


def test_visits_are_saved_while_a_deletion_clears_the_backups(records):
    key = records.visits.add(taped()).patient.key
    records.keep_up()
    records.begin_deleting(key)
    assert ids_in(records.folder) == []
    added = []

    def work_on(share, step):
        added.append(records.visits.add(taped("Tom Reed", f"T-{len(added):02}")).record)
        if len(added) % 3 == 0:
            records.visits.discard(added[-2].id)
            records.patients.correct(added[-3].patient_key, Identity("Tom Reed", f"T-{len(added) - 2:02}"))

    records.finish_deleting(work_on)
    assert len(added) > 6
    assert ids_in(records.folder)[:4] == ["T-01", "T-02", "T-04", "T-05"]
    assert records.visits.count() == len(added) - len(added) // 3
    assert records.database.is_whole()
    assert b"Anna" not in bytes_in(records.folder)
    assert os.name != "posix" or not records.backups.automatic()[0].stat().st_mode & 0o077


@pytest.mark.parametrize("first_id", ["ZQ-4471", "ZQ-4417", ""])
def test_a_patient_who_was_discarded_and_entered_again_is_deleted_from_every_copy(records, first_id):
    slip = records.visits.start()
    slip.save(Contents(Form(Identity("Zebedee Quixote", first_id))))
    records.keep_up()
    shutil.copy(records.database.path, records.folder / "copy of records.bak")
    records.visits.discard(slip.visit_id)
    records.delete_patient(records.visits.add(taped("Zebedee Quixote", "ZQ-4471")).patient.key)
    assert b"zebedee" not in bytes_in(records.folder).lower()


def test_a_patient_who_was_restored_away_is_deleted_and_their_namesakes_stay(records, tmp_path):
    records.visits.add(taped("Zebedee Quixote", "ON-RECORD"))
    records.backups.write(early := tmp_path / "early", PASSPHRASE)
    for patient_id in ("ZQ-4471", "ONLY-HERE"):
        sign(records, records.visits.add(taped("Zebedee Quixote", patient_id)).record.id)
    restore_backup(early, PASSPHRASE, records.folder, overwrite=True)
    records.delete_patient(records.visits.add(taped("Quixote, Zebedee", "zq-4471")).patient.key)
    assert b"zq-4471" not in bytes_in(records.folder).lower()
    restore_backup(records.backups.automatic()[0], data_dir=tmp_path / "again")
    assert ids_in(tmp_path / "again") == ["ON-RECORD", "ONLY-HERE"]


def test_restoring_does_not_undo_a_deletion_that_was_cut_short(records):
    key = records.visits.add(taped()).patient.key
    records.keep_up()
    records.begin_deleting(key)
    restore_backup(records.backups.automatic()[0], data_dir=records.folder)
    assert b"Anna" not in bytes_in(records.folder)
