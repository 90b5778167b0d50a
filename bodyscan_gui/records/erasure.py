"""Deleting a patient so that no byte of them stays in the data folder, and nothing of anybody else goes.

`secure_delete` zeroes a deleted row, but not the copies of it that moving rows between pages has left. So every file
is then rewritten.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import exists, inspect, select, union
from sqlalchemy.exc import DBAPIError

from bodyscan_gui.core.names import are_alike, id_key, name_key
from bodyscan_gui.records import chain, rooms, tables
from bodyscan_gui.records.audit import Audit, entries_of
from bodyscan_gui.records.backups import Backups
from bodyscan_gui.records.database import Connection, Database, add_missing, upsert
from bodyscan_gui.records.embedded import APPLICATION_ID, File, version_of
from bodyscan_gui.records.errors import DamagedError
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.leaf_pages import pages_of
from bodyscan_gui.records.packing import pack, unpack
from bodyscan_gui.records.patients import PatientRecord, find_patient, identity_in, require_patient
from bodyscan_gui.records.rewriting import rewrite
from bodyscan_gui.records.roles import Role
from bodyscan_gui.records.salvage import copy_readable_rows
from bodyscan_gui.records.stored import StoredForm, StoredIdentity
from bodyscan_gui.records.tables import erasures, patient_columns, patients, revisions, visits
from bodyscan_gui.support.plural import count_of
from bodyscan_gui.support.progress import Progress, part_of, silent


@dataclass(frozen=True)
class _Erased:
    keys: list[str]
    """Of patients and of visits."""
    identities: set[Identity]
    """Under which an older copy may hold them, if they were discarded or restored away, and then entered again."""


def begin_erasure(database: Database, audit: Audit, key: str) -> None:
    """The patient's rows are overwritten, and what `finish_erasures` must still find is noted."""
    audit.require(Role.ADMINISTRATOR, "delete a patient")
    with database.writing() as db:
        patient = require_patient(db, key)
        if isinstance(database, File):
            _note_for_copies(db, patient)
        else:
            rooms.note_deletion(db, key, patient.identity)
        blanked = chain.blank(db, entries_of(key))
        db.execute(patients.delete().filter_by(key=key))
        count = patient.visit_count
        audit.log(db, f"Deleted a patient with {count_of(count, 'visit')}", blanked=blanked)


def _note_for_copies(db: Connection, patient: PatientRecord) -> None:
    key = patient.key
    forms = db.scalars(select(revisions.c.form).filter_by(patient=key))
    identities = [patient.identity, *(unpack(form, StoredForm).identity for form in forms)]
    upsert(db, erasures, {"key": key, "identities": pack(identities, list[StoredIdentity])})
    # The trail also names their discarded visits.
    named = union(select(visits.c.id).filter_by(patient=key), select(tables.audit.c.visit).where(entries_of(key)))
    add_missing(db, erasures, [{"key": each} for each in db.scalars(named).all() if each])


def finish_erasures(database: File, backups: Backups, progress: Progress = silent) -> None:
    """Rid the copies of what was deleted, and rewrite each file. If this is cut short, the next call goes on."""
    if not _pending(database).keys:
        return
    with backups.locked() as scratch:
        # Another thread or instance may have done the work while this one waited.
        if not (erased := _pending(database)).keys:
            return
        copies = list(copies_of(database, backups))
        for at, copy in enumerate(copies):
            progress(at / (len(copies) + 1), "Clearing the backups")
            _purge(copy, erased, database, scratch)
        progress(len(copies) / (len(copies) + 1), "Rewriting the records")
        with database.writing() as db:
            db.execute(erasures.update().where(erasures.c.key.in_(erased.keys)).values(identities=None))
        rewrite(database, scratch, part_of(progress, len(copies) / (len(copies) + 1), 1))
        with database.writing() as db:
            db.execute(erasures.delete().where(erasures.c.key.in_(erased.keys)))


def _pending(database: Database) -> _Erased:
    with database.reading() as db:
        rows = db.execute(erasures.select()).all()
    known = (each for _, data in rows if data for each in unpack(data, list[StoredIdentity], list[Identity]))
    return _Erased([key for key, _ in rows], set(known))


def copies_of(records: File, backups: Backups) -> Iterator[File]:
    """BodyScan's own, and any that somebody has made beside them."""
    own = {*backups.automatic(), *backups.folder.glob("*.damaged")}
    for path in sorted([*records.path.parent.iterdir(), *backups.folder.iterdir()]):
        # The records themselves are never opened here: closing them would drop this process's locks.
        is_other = path.is_file() and not path.is_symlink() and not path.samefile(records.path)
        if is_other and path.stat().st_size and (path in own or _has_our_application_id(records.beside(path))):
            yield records.beside(path)


def _has_our_application_id(file: File) -> bool:
    with suppress(OSError), pages_of(file) as pages:
        return pages.count > 0 and int.from_bytes(pages.read(1)[68:72]) == APPLICATION_ID
    return False


def _purge(copy: File, erased: _Erased, records: Database, scratch: Path) -> None:
    if copy.path.name.endswith("-journal.damaged"):
        # Loose pages from before one unfinished save, in which nothing says whose they are.
        copy.path.unlink()
        return
    if copy.path.suffix != ".damaged":
        with suppress(DamagedError, DBAPIError):
            _delete_from(copy, erased, records)
            rewrite(copy, scratch)
            return
    if _mentions(copy, erased):
        readable = copy.beside(scratch.with_suffix(".readable.tmp"))
        copy_readable_rows(copy, readable)
        _delete_from(readable, erased, records)
        rewrite(readable, scratch)
        readable.path.replace(copy.path)


def _mentions(file: File, erased: _Erased) -> bool:
    texts = set(erased.keys)
    for who in erased.identities:
        texts |= {who.patient_id, id_key(who.patient_id) or "", who.name, name_key(who.name)}
    wanted = [text.encode() for text in texts if text]
    with pages_of(file) as pages:
        return any(text in page for page in pages for text in wanted)


def _delete_from(copy: File, erased: _Erased, records: Database) -> None:
    """Of any version. In an older copy, a visit may still lie under a misspelt record or the wrong patient."""
    with copy.writing() as db:
        keys = [*erased.keys, *_earlier_records(db, erased.identities, records)]
        holders = db.scalars(select(visits.c.patient).where(visits.c.id.in_(keys))).all()
        db.execute(visits.delete().where(visits.c.id.in_(keys) | visits.c.patient.in_(keys)))
        # A damaged copy may have lost the rows from which these would follow.
        db.execute(revisions.delete().where(revisions.c.visit.in_(keys) | revisions.c.patient.in_(keys)))
        db.execute(patients.delete().where(patients.c.key.in_(keys)))
        present = inspect(db).get_table_names()
        columns = [each for each in (revisions.c.patient, *patient_columns()) if each.table.name in present]
        unused = (~exists().where(column == patients.c.key) for column in columns)
        db.execute(patients.delete().where(patients.c.key.in_(holders), *unused))
        db.execute(erasures.delete())
        if version_of(db) > 1:
            entry = tables.audit.c
            is_left = exists().where(visits.c.id == entry.visit)
            if blanked := chain.blank(db, entry.visit.in_(keys) | entry.patient.in_(keys) & ~is_left):
                chain.append(db, chain.last_link(db), "BodyScan", "Cleared a deleted patient", None, None, blanked)


def _earlier_records(db: Connection, identities: set[Identity], records: Database) -> Iterator[str]:
    """The keys of a copy's records that are of one of these people, and of nobody who is still on record."""
    ids = {id_key(who.patient_id) for who in identities} - {None}
    names = {name_key(who.name) for who in identities} - {""}
    columns = patients.c["key", "id_key", "name_key", "name", "patient_id", "sex", "birth_date", "birth_year"]
    for row in db.execute(select(*columns)).all():
        if row.id_key in ids or any(are_alike(name, row.name_key) for name in names):
            signed = exists().where(revisions.c.patient == row.key, revisions.c.signed_at.is_not(None))
            then, is_signed = identity_in(row), bool(db.scalar(select(signed)))
            with records.reading() as present:
                now = find_patient(present, row.key)
            is_on_record = now and not now.identity.clash_with(then)
            if not is_on_record and any(_is_same_person(then, who, is_signed) for who in identities):
                yield row.key


def _is_same_person(then: Identity, who: Identity, is_signed: bool) -> bool:
    """A record that was never signed may have been discarded for a slip in its ID, sex or age."""
    if id_key(then.patient_id) and id_key(then.patient_id) == id_key(who.patient_id):
        return not Identity(then.name).clash_with(who)
    if name_key(then.name) and name_key(then.name) == name_key(who.name):
        return not (then if is_signed else replace(then, patient_id="")).clash_with(who)
    return bool(then.name and who.name) and not is_signed and not then.clash_with(who)
