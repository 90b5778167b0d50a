"""Deleting a patient so that no byte of them stays in the data folder."""

from pathlib import Path

from bodyscan_gui.progress import Progress, silent
from bodyscan_gui.records.audit import Audit
from bodyscan_gui.records.backups import Backups
from bodyscan_gui.records.database import DamagedError, Database
from bodyscan_gui.records.patients import require_patient


def delete_patient(database: Database, audit: Audit, backups: Backups, key: str, progress: Progress) -> None:
    with database.writing() as db:
        count = require_patient(db, key).visit_count
        db.execute("INSERT OR IGNORE INTO erasures SELECT ? UNION SELECT id FROM visits WHERE patient = ?", (key, key))
        db.execute("DELETE FROM patients WHERE key = ?", (key,))
        audit.log(db, f"Deleted a patient with {count} visit{'s' * (count != 1)}")
    finish_erasures(database, backups, progress)


def finish_erasures(database: Database, backups: Backups, progress: Progress = silent) -> None:
    """Rid the backups of what was deleted, and rewrite each file. If this is cut short, the next call goes on."""
    with database.reading() as db:
        keys = [(row["key"],) for row in db.execute("SELECT key FROM erasures")]
    if not keys:
        return
    with backups.locked():
        copies = backups.automatic()
        for at, path in enumerate(copies):
            progress(at / (len(copies) + 1), "Clearing the backups")
            _purge(path, keys)
        # Nothing can be picked out of these.
        for path in backups.folder.glob("*.damaged"):
            path.unlink()
        progress(len(copies) / (len(copies) + 1), "Rewriting the records")
        _rewrite(database)
        with database.writing() as db:
            db.executemany("DELETE FROM erasures WHERE key = ?", keys)


def _purge(path: Path, keys: list[tuple[str]]) -> None:
    """In an older copy, a visit may still lie under a misspelt record or the wrong patient."""
    copy = Database(path)
    try:
        with copy.writing() as db:
            holders = [row[:] for key in keys for row in db.execute("SELECT patient FROM visits WHERE id = ?", key)]
            db.executemany("DELETE FROM visits WHERE id = ?", keys)
            db.executemany("DELETE FROM patients WHERE key = ?", keys)
            unused = "NOT EXISTS (SELECT 1 FROM revisions WHERE patient = patients.key)"
            db.executemany(f"DELETE FROM patients WHERE key = ? AND {unused}", holders)
        _rewrite(copy)
    except DamagedError:
        path.unlink()


def _rewrite(database: Database) -> None:
    """`secure_delete` zeroes a deleted row, but not the copies that splitting a page has left of it earlier."""
    with database.connected() as db:
        db.execute("VACUUM")
