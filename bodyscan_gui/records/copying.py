"""Copying every table between a file and a server."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.msgpack import encode
from sqlalchemy import Row, Table, func, select, tuple_

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.database import Connection, Database
from bodyscan_gui.records.embedded import File
from bodyscan_gui.records.folder import make_private_file
from bodyscan_gui.records.tables import erasures, metadata, patients
from bodyscan_gui.support.progress import Progress

_ROWS_A_STEP = 100


def copy_tables(source: Connection, target: Connection, progress: Progress) -> None:
    """Replace the target's rows, and prove by reading them back that it has the source's."""
    tables = metadata.sorted_tables
    if is_server := target.dialect.name == "postgresql":
        target.exec_driver_sql("TRUNCATE " + ", ".join(f'"{table.name}"' for table in tables))
    for db in (source, target):
        if db.dialect.name == "postgresql":
            db.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    total = sum(source.execute(select(func.count()).select_from(table)).scalar_one() for table in tables)
    done = 0
    for table in tables:
        sent = 0
        for rows in _steps(source, table):
            # With RETURNING, SQLAlchemy sends many rows in one statement.
            target.execute(table.insert().returning(table.c[0]), [row._asdict() for row in rows])
            sent, done = sent + _checksum(rows), done + len(rows)
            progress(done / total, "Copying the records")
        if sent != sum(map(_checksum, _steps(target, table))):
            raise InputError(f"The copy of the table {table.name} differs from it. Nothing was changed.")
        if is_server and (key := table.autoincrement_column) is not None:
            target.execute(select(func.setval(func.pg_get_serial_sequence(table.name, key.name), func.max(key))))
    target.execute(erasures.delete())
    if is_server:
        target.exec_driver_sql("ANALYZE " + ", ".join(f'"{table.name}"' for table in tables))


def copy_to_file(source: Connection, target: File, progress: Progress) -> None:
    make_private_file(target.path)
    target.upgrade()
    with target.writing() as db:
        copy_tables(source, db, progress)


def holds_patients(database: Database) -> bool:
    if not database.checked_version():
        return False
    with database.reading() as db:
        return db.scalar(select(patients.c.key).limit(1)) is not None


def _steps(db: Connection, table: Table) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    """A few rows at a time, since the driver holds a whole answer in memory."""
    order = list(table.primary_key)
    if not order:
        yield from db.execute(table.select()).partitions(_ROWS_A_STEP)
        return
    query = first = table.select().order_by(*order).limit(_ROWS_A_STEP)
    while rows := db.execute(query).all():
        yield rows
        query = first.where(tuple_(*order) > tuple(rows[-1]._mapping[column] for column in order))


def _checksum(rows: Sequence[Row[*tuple[Any, ...]]]) -> int:
    """Whatever their order, which differs between the two."""
    return sum(int.from_bytes(hashlib.sha256(encode(tuple(row))).digest()) for row in rows)
