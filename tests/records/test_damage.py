"""Damaged, missing and empty records, and backups that must outlive them."""

import datetime
import random
import shutil
import struct
from types import SimpleNamespace

import pytest

from bodyscan_gui.errors import InputError
from bodyscan_gui.records import guard, rotation, vault
from bodyscan_gui.records.embedded import File
from bodyscan_gui.records.errors import DamagedError, RestoreNeededError
from bodyscan_gui.records.restoring import restore_backup
from bodyscan_gui.records.store import Records
from tests.records.clinic import PASSPHRASE, bytes_in, ids_in, overwrite, sign, taped
from tests.records.test_migrations import RELEASED

pytestmark = pytest.mark.usefixtures("cheap_key")


@pytest.fixture
def records(in_folder):
    return in_folder


@pytest.fixture
def open_on(records, monkeypatch):
    def open_on(day):
        clock = SimpleNamespace(date=SimpleNamespace(today=lambda: day), datetime=datetime.datetime)
        monkeypatch.setattr(rotation, "datetime", clock)
        return Records(records.folder)

    return open_on


def days_from(year, count):
    return [datetime.date(year, 1, day) for day in range(1, count + 1)]


def everything(records):
    visits = [visit for patient in records.patients.search() for visit in records.visits.of(patient.key)]
    pdfs = [records.signing.report(visit.id) for visit in visits if not visit.draft]
    return records.patients.search(), visits, [records.visits.open(visit.id).result.values for visit in visits], pdfs


def test_wherever_a_sector_is_zeroed_a_backup_is_refused_or_restores_everything(records, tmp_path):
    sign(records, records.visits.add(taped()).record.id)
    records.visits.add(taped("Tom Reed", "T-1"))
    records.backups.write(file := tmp_path / "good", PASSPHRASE)
    expected, sound, good = everything(records), records.database.path.read_bytes(), file.read_bytes()
    used = [at for at in range(0, len(sound), 512) if any(sound[at : at + 512])]
    refused = 0
    for at in random.Random(0).sample(used, 40):
        records.database.path.write_bytes(sound[:at] + bytes(512) + sound[at + 512 :])
        try:
            records.backups.write(file, PASSPHRASE, overwrite=True)
        except InputError:
            assert file.read_bytes() == good
            refused += 1
        else:
            restore_backup(file, PASSPHRASE, tmp_path / str(at))
            assert everything(Records(tmp_path / str(at), upkeep=False)) == expected
            file.write_bytes(good)
    assert refused > 30


def test_a_backup_that_does_not_read_back_or_holds_nobody_replaces_nothing(records, tmp_path, monkeypatch):
    (file := tmp_path / "good").write_bytes(b"last week's")
    with pytest.raises(InputError, match="no patient"):
        records.backups.write(file, PASSPHRASE, overwrite=True)
    records.visits.add(taped())
    encrypt = vault.encrypt
    monkeypatch.setattr(vault, "encrypt", lambda *given: (encrypt(*given), overwrite(given[1], 9000, b"worn")))
    with pytest.raises(InputError, match="read back"):
        records.backups.write(file, PASSPHRASE, overwrite=True)
    assert file.read_bytes() == b"last week's"


@pytest.mark.parametrize("state", ["missing", "empty", "empty/new", "damaged"])
def test_lost_records_stop_everything_until_they_are_restored(records, open_on, tmp_path, state):
    records.visits.add(taped())
    records.keep_up()
    path, (backup,) = records.database.path, records.backups.automatic()
    if state == "missing":
        path.unlink()
    elif state == "empty/new":
        shutil.copy(Records(tmp_path / "new").database.path, path)
    else:
        path.write_bytes(b"rubbish" * 1000 * (state == "damaged"))
    for day in days_from(2031, 7):
        with pytest.raises(RestoreNeededError, match=f"{state.partition('/')[0]}.*bodyscan restore.*{backup.name}"):
            open_on(day)
    if state != "empty/new":
        with pytest.raises(RestoreNeededError):
            records.visits.add(taped())
    assert (records.backups.automatic(), path.exists()) == ([backup], state != "missing")
    restore_backup(backup, data_dir=records.folder, overwrite=True)
    assert ids_in(records.folder) == ["A-1"]


@pytest.mark.parametrize("what", ["summary", "report", "signer"])
def test_a_flipped_bit_in_a_signed_revision_is_noticed_and_stops_every_instance(records, monkeypatch, what):
    monkeypatch.setattr(guard, "_CHECKED_AT_OPENING_BYTES", 0)
    opened = records.visits.add(taped())
    records.audit.staff = "Zed"
    pdf = sign(records, opened.record.id)
    records.keep_up()
    found = {"summary": struct.pack(">d", opened.result.values["fat_pct"].value), "report": pdf[9000:9008]}
    found["signer"] = b"Zed" + records.visits.get(opened.record.id).standing.signed_at.isoformat().encode()[:22]
    sound = records.database.path.read_bytes()
    overwrite(records.database.path, at := sound.index(found[what]) + 2, bytes([sound[at] ^ 1]))
    with pytest.raises(RestoreNeededError):
        records.signing.report(opened.record.id)
    for attempt in (records.patients.search, lambda: Records(records.folder)):
        with pytest.raises(RestoreNeededError):
            attempt()
    records.database.path.write_bytes(sound)
    assert Records(records.folder).signing.report(opened.record.id) == pdf


def test_released_revisions_get_their_digests(tmp_path):
    shutil.copy(RELEASED, tmp_path)
    records = Records(tmp_path, upkeep=False)
    assert records.database.is_whole()
    with records.database.writing() as db:
        db.exec_driver_sql("DROP TRIGGER signed_parts_stay")
        db.exec_driver_sql("UPDATE parts SET data = zeroblob(9) WHERE name = 'pdf'")
    with pytest.raises(DamagedError):
        records.signing.report(records.visits.of(records.patients.with_id("R-1").key)[0].id, 1)


def test_a_clock_that_was_ahead_costs_no_later_backup(records, open_on):
    records.visits.add(taped())
    for day in [*days_from(2099, 6), *days_from(2027, 2), datetime.date(2099, 1, 6)]:
        made = open_on(day).backups.automatic()
        assert made[0].name.startswith(str(day))
    assert [path.name[:10] for path in made] == ["2099-01-06", "2027-01-02", "2027-01-01", "2099-01-06", "2099-01-05"]


def test_rotation_keeps_the_last_copy_of_a_visit_but_not_of_one_discarded(records, open_on, tmp_path):
    records.visits.add(taped())
    records.backups.write(early := tmp_path / "early", PASSPHRASE)
    records.visits.add(taped("Tom Reed", "T-1"))
    open_on(datetime.date(2030, 1, 1))
    for _ in range(7):
        restore_backup(early, PASSPHRASE, records.folder, overwrite=True)
    slip = records.visits.add(taped("Zebedee Quixote", "Z-1")).record.id
    for day in days_from(2031, 8):
        open_on(day)
        if day.day == 2:
            records.visits.discard(slip)
    with_tom = [path for path in records.backups.automatic() if b"Tom Reed" in path.read_bytes()]
    assert (len(with_tom), len(records.backups.automatic())) == (2, 12)
    assert not any(b"Zebedee" in path.read_bytes() for path in records.backups.automatic())


@pytest.mark.parametrize("is_released", [False, True])
def test_every_whole_visit_is_salvaged_from_a_file_without_its_first_page(tmp_path, is_released):
    shutil.copy(RELEASED, tmp_path)
    records = Records(tmp_path, upkeep=False)
    expected, source = everything(records), records.backups.automatic()[0] if is_released else records.database.path
    overwrite(source, 0, bytes(4096))
    with pytest.raises(InputError, match="damaged"):
        restore_backup(source, data_dir=tmp_path / "again")
    restore_backup(source, data_dir=tmp_path / "again", salvage=True)
    assert everything(Records(tmp_path / "again", upkeep=False)) == expected


def test_salvage_leaves_out_a_damaged_visit(records):
    pdf = sign(records, records.visits.add(taped()).record.id)
    records.visits.add(taped("Tom Reed", "T-1"))
    overwrite(path := records.database.path, path.read_bytes().index(pdf[9000:9020]), bytes(20))
    assert "--salvage" in Records(records.folder).upkeep_problem
    restore_backup(path, data_dir=records.folder, overwrite=True, salvage=True)
    assert records.visits.count() == 1
    assert records.visits.of(records.patients.with_id("T-1").key)[0].summary.patient.name == "Tom Reed"


@pytest.mark.parametrize("place", ["header", "schema", "patients", "visits", "report"])
def test_deleting_clears_a_damaged_copy_of_that_patient_alone(records, tmp_path, place):
    doomed = records.visits.add(taped("Zebedee Quixote", "ZQ-4471"))
    pdf = sign(records, doomed.record.id)
    records.keep_up()
    only_there = sign(records, records.visits.add(taped("Tom Reed", "T-1")).record.id)
    with records.database.reading() as db:
        roots = {
            name: 4096 * (page - 1) for name, page in db.exec_driver_sql("SELECT name, rootpage FROM sqlite_master")
        }
    path = records.database.path
    at = {"header": 0, "schema": 100, "report": path.read_bytes().index(pdf[9000:9020]), **roots}[place]
    overwrite(path, at, bytes(512))
    restore_backup(records.backups.automatic()[0], data_dir=records.folder, overwrite=True)
    (unrelated := records.backups.folder / "other.damaged").write_bytes(b"Somebody else")

    records.delete_patient(doomed.patient.key)
    assert [each for each in (b"zebedee", b"zq-4471", b"zq4471") if each in bytes_in(records.folder).lower()] == []
    assert unrelated.read_bytes() == b"Somebody else"
    (damaged,) = records.backups.folder.glob("*sqlite.damaged")
    with File(damaged).reading() as db:
        assert [data for (data,) in db.exec_driver_sql("SELECT data FROM parts WHERE name = 'pdf'")] == [only_there]
    assert damaged.read_bytes().count(b"%PDF-") == 1
    if place != "visits":
        restore_backup(damaged, data_dir=tmp_path / "again", salvage=True)
        assert ids_in(tmp_path / "again") == ["T-1"]


def test_damage_in_released_records_is_named_before_they_are_converted(tmp_path):
    shutil.copy(RELEASED, path := tmp_path / "records.sqlite")
    with File(path).reading() as db:
        (body,) = db.exec_driver_sql("SELECT data FROM parts WHERE name = 'views' AND length(data) > 999").fetchone()
    overwrite(path, path.read_bytes().index(body[300:330]), bytes(30))
    with pytest.raises(DamagedError, match="--salvage"):
        Records(tmp_path)
    restore_backup(path, data_dir=tmp_path, overwrite=True, salvage=True)
    assert Records(tmp_path, upkeep=False).database.is_whole()
    assert Records(tmp_path, upkeep=False).visits.count() > 0
