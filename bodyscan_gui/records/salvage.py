"""Copying what can still be read of damaged records into a sound file."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec import MsgspecError
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from bodyscan_gui.core.names import id_key
from bodyscan_gui.records import migrations
from bodyscan_gui.records.database import Connection
from bodyscan_gui.records.digests import damaged_rows
from bodyscan_gui.records.embedded import File, version_of
from bodyscan_gui.records.folder import make_private_file
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.leaf_pages import FilePages, pages_of, rows_in
from bodyscan_gui.records.packing import unpack
from bodyscan_gui.records.patients import write_patient
from bodyscan_gui.records.stored import StoredForm
from bodyscan_gui.records.tables import images, patients, revisions, visits

_TYPES: dict[str, Any] = {
    "INT": int,
    "BOOL": int,
    "BLOB": bytes,
    "REAL": int | float,
    "DOUB": int | float,
    "FLOA": int | float,
}
"""By how a column's declared type begins. Any other holds text."""


@dataclass(frozen=True)
class _Layout:
    """A table of the file's own version, by which its rows are known."""

    name: str
    columns: list[str]
    types: list[Any]
    parents: list[tuple[int, str]]
    """For each foreign key that must hold, its column and a query that finds the parent."""

    def fits(self, row: list[Any]) -> bool:
        return len(row) == len(self.types) and all(map(isinstance, row, self.types))

    def has_parents(self, db: Connection, row: list[Any]) -> bool:
        return all(db.exec_driver_sql(query, (row[column],)).first() for column, query in self.parents)

    def insert(self, db: Connection, number: int, row: list[Any]) -> None:
        names, marks = ", ".join(f'"{name}"' for name in self.columns), ", ".join("?" * len(row))
        # A key that is the row's number is stored as nothing.
        values = [number if kind is type(None) else value for value, kind in zip(row, self.types, strict=True)]
        with suppress(IntegrityError):
            db.exec_driver_sql(f"INSERT INTO {self.name} (rowid, {names}) VALUES (?, {marks})", (number, *values))


def copy_readable_rows(source: File, target: File) -> None:
    """Damaged rows come too, unless nothing says whose they are."""
    make_private_file(target.path)
    with pages_of(source) as pages:
        target.upgrade(_version_in(pages))
        with target.connected() as db:
            db.exec_driver_sql("PRAGMA foreign_keys = OFF")
            db.exec_driver_sql("BEGIN")
            _copy(db, pages)
            # A revision names its patient, so it can do without its visit.
            _drop_orphans(db, but="revisions")
            db.exec_driver_sql("COMMIT")


def drop_damaged_rows(file: File) -> None:
    """A visit goes whole if any of its revisions is damaged, or a replaced one would stand again."""
    with file.writing() as db:
        for table, key in list(damaged_rows(db, version_of(db))):
            if table is revisions:
                db.execute(visits.delete().where(visits.c.id.in_(select(revisions.c.visit).filter_by(key=key))))
            elif table is images:
                db.execute(images.update().filter_by(key=key).values(jpeg=None))
            else:
                db.execute(table.delete().where(table.primary_key.columns[0] == key))
        db.execute(visits.delete().where(visits.c.id.not_in(select(revisions.c.visit))))
        _drop_orphans(db)


def _version_in(pages: FilePages) -> int:
    for _, row in rows_in(pages):
        match row:
            case [str(version)] if re.fullmatch(r"0\d{3}", version) and 0 < int(version) <= migrations.newest():
                return int(version)
            case [None, str(), int(), str(), str(), _, _, bytes(), _]:
                return 1  # A row of `revisions` in records 1, which stored no version in a table.
    return migrations.newest()


def _copy(db: Connection, pages: FilePages) -> None:
    layouts, unsure = _layouts(db), []
    for number, row in rows_in(pages):
        match [layout for layout in layouts if layout.fits(row)]:
            case [layout]:
                layout.insert(db, number, row)
            case [_, *_] as several:
                unsure.append((several, number, row))
    _remake_patients(db)
    # Rows of one shape go to the table in which they have parents. Those with the most to match choose first.
    for _ in range(2):
        left = []
        for several, number, row in unsure:
            if found := next((each for each in several if each.parents and each.has_parents(db, row)), None):
                found.insert(db, number, row)
            else:
                left.append((several, number, row))
        unsure = left
    for several, number, row in unsure:
        # A single text is the schema's version, which the target has already, a measure's name or a person's.
        if len(row) == 1:
            if row[0].isdigit():
                continue
            name = "learned_names" if re.fullmatch(r"[a-z0-9]+_\w+", row[0]) else "staff"
            several = [each for each in several if each.name == name]
        for layout in [each for each in several if not each.parents][:1]:
            layout.insert(db, number, row)


def _layouts(db: Connection) -> list[_Layout]:
    layouts = []
    for name in db.exec_driver_sql("SELECT name FROM sqlite_master WHERE type = 'table'").scalars().all():
        columns = db.exec_driver_sql(f"PRAGMA table_info({name})").all()
        names, keys = [each.name for each in columns], [each for each in columns if each.pk]
        types = [_type_of(each, is_rowid=keys == [each] and each.type == "INTEGER") for each in columns]
        parents = [
            (names.index(column), f'SELECT 1 FROM {parent} WHERE "{target or _key_of(db, parent)}" = ?')
            for _, _, parent, column, target, *_ in db.exec_driver_sql(f"PRAGMA foreign_key_list({name})").all()
            if columns[names.index(column)].notnull
        ]
        layouts.append(_Layout(name, names, types, parents))
    return sorted(layouts, key=lambda each: -len(each.parents))


def _key_of(db: Connection, table: str) -> str:
    return str(db.exec_driver_sql("SELECT name FROM pragma_table_info(?) WHERE pk", (table,)).scalar())


def _type_of(column: Any, *, is_rowid: bool) -> Any:
    if is_rowid:
        return type(None)
    kind = next(
        (kind for start, kind in _TYPES.items() if column.type.startswith(start)), str if column.type else str | int
    )
    return kind if column.notnull or column.pk else kind | None


def _drop_orphans(db: Connection, but: str = "") -> None:
    while orphans := [row for row in db.exec_driver_sql("PRAGMA foreign_key_check") if row.table != but]:
        for table, number, *_ in orphans:
            db.exec_driver_sql(f"DELETE FROM {table} WHERE rowid = ?", (number,))


def _remake_patients(db: Connection) -> None:
    """A patient whose own row is lost is known from their last form."""
    lost = select(revisions.c.patient, revisions.c.form).where(revisions.c.patient.not_in(select(patients.c.key)))
    for key, form in dict(db.execute(lost.order_by(revisions.c.key)).all()).items():
        with suppress(MsgspecError, ValueError, TypeError):
            who = unpack(form, StoredForm).identity
            is_taken = db.scalar(select(patients.c.key).where(patients.c.id_key == (id_key(who.patient_id) or "")))
            identity = Identity(who.name, "" if is_taken else who.patient_id, who.sex, who.birth_date, who.birth_year)
            write_patient(db, key, identity)
