"""Backups, salvage, moves and deletion take every table along, without knowing it."""

import datetime

import pytest

from bodyscan_gui.records.exports.fhir import export_fhir
from bodyscan_gui.records.moving import move_to_folder, move_to_server
from bodyscan_gui.records.restoring import restore_backup
from bodyscan_gui.records.store import Records
from bodyscan_gui.records.tables import advice, metadata, pacs_queue
from tests.records.clinic import JANUARY, PASSPHRASE, PASSWORD, named, overwrite, sign

pytestmark = pytest.mark.usefixtures("cheap_key")
SELDOM_FILLED = {"recomputed", "measurements", "learned_names", "erasures"}


def rows_of(records):
    with records.database.reading() as db:
        tables = (table for table in metadata.sorted_tables if table.name not in ("audit", "settings", "staff"))
        return {table.name: set(map(tuple, db.execute(table.select()))) for table in tables}


def test_every_table_comes_along(clinic, postgres, photographed, tmp_path):
    records = clinic("Administrator")
    visit = records.visits.add(named(photographed, "Anna Müller", "A-1"), JANUARY).record
    with records.database.writing() as db:
        db.execute(advice.insert().values(revision=visit.draft.key, words="Walk", language="en"))
        db.execute(pacs_queue.insert().values(revision=visit.draft.key, state="waiting", at="", attempts=0, problem=""))
    records.patients.set_photo_consent(visit.patient_key, True)
    sign(records, visit.id)
    records.course.treat(visit.patient_key, "Semaglutide", JANUARY, goal_kg=60)
    records.course.weigh(visit.patient_key, 67, JANUARY + datetime.timedelta(30))
    export_fhir(records, tmp_path / "all.json")
    expected = rows_of(records)
    assert {name for name, rows in expected.items() if not rows} <= SELDOM_FILLED

    overwrite(path := records.database.path, 0, bytes(4096))
    restore_backup(path, "", clinic.folder, "Administrator", password=PASSWORD, overwrite=True, salvage=True)
    assert rows_of(records) == expected
    move_to_server(records, postgres.new_database())
    shared = clinic("Administrator")
    assert rows_of(shared) == expected
    shared.backups.write(tmp_path / "file", PASSPHRASE)
    restore_backup(tmp_path / "file", PASSPHRASE, tmp_path / "new", "Ada", password=PASSWORD)
    restored = Records(tmp_path / "new", "Ada", password=PASSWORD)
    assert rows_of(restored) == expected
    for each in (restored, shared):
        each.delete_patient(visit.patient_key)
        assert [name for name, rows in rows_of(each).items() if rows] == ["files"]
    move_to_folder(shared)
    assert clinic("Staff").audit.verify() == []
