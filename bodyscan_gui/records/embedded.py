"""One SQLite file, plain or encrypted by SQLCipher. It is opened for each transaction, so nothing needs closing.

The journal is SQLite's rollback journal. A write-ahead log would keep deleted pages in a second file, and needs
free space even to read.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path

from sqlalchemy import Connection, Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError
from sqlcipher3 import dbapi2 as sqlcipher

from bodyscan_gui.errors import InputError
from bodyscan_gui.records import migrations
from bodyscan_gui.records.database import Database, require_known
from bodyscan_gui.records.digests import damaged_rows
from bodyscan_gui.records.errors import DamagedError
from bodyscan_gui.records.folder import make_private_file
from bodyscan_gui.support.progress import Progress, silent

Keys = Callable[[], Sequence[bytes]]
"""Those that a file may have, likeliest first. A new file takes the first, and an empty one stands for no cipher."""

APPLICATION_ID = int.from_bytes(b"BdSc")
_TIMEOUT_S = 30.0
_GATE_TIMEOUT_S = 0.3
_PAGES_A_STEP = 4096
_CHECKING_CACHE_KIB = 32 << 10
# Temporary files would carry patients' data out of the folder.
_PRAGMAS = ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA", "fullfsync = ON", "temp_store = MEMORY")
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_CAUSES = {
    "SQLITE_FULL": "the disk is full. Free some space; all that was saved before is safe",
    "SQLITE_IOERR": "the disk is full or failing. All that was saved before is safe",
    "SQLITE_BUSY": "another BodyScan is keeping them busy. Try again shortly",
    "SQLITE_READONLY": "this user may not write there",
    "SQLITE_CANTOPEN": "the file is missing, or this user may not open it",
    "SQLITE_CORRUPT": "the file is damaged. Restore a backup",
    "SQLITE_NOTADB": "the file is damaged, or is not a database. Restore a backup",
}
_TRIGGERS = {
    "signed_revisions_stay": "BEFORE UPDATE ON revisions WHEN old.signed_at IS NOT NULL",
    "signed_parts_stay": """BEFORE UPDATE ON parts
        WHEN (SELECT signed_at FROM revisions WHERE key = old.revision) IS NOT NULL""",
    "audit_stays": "BEFORE UPDATE ON audit WHEN new.action != ''",
}


def no_cipher() -> Sequence[bytes]:
    return [b""]


def key_literal(key: bytes) -> str:
    """In this form SQLCipher takes a key as it is, and derives none."""
    return f"\"x'{key.hex()}'\"" if key else "''"


class File(Database):
    def __init__(self, path: Path, keys: Keys = no_cipher) -> None:
        self.path, self.known_keys = path, keys
        self.gate = path.with_suffix(".gate")
        """An empty database beside a file that others use. Its lock keeps them out while the file is replaced."""

    def beside(self, path: Path) -> "File":
        """Another file with the same keys."""
        return File(path, self.known_keys)

    def key(self) -> bytes:
        """The one that opens it."""
        with self._naming_faults(), self._passing_gate():
            connection, key = self._open()
            connection.close()
        return key

    @contextmanager
    def connected(self, *, through_gate: bool = True) -> Iterator[Connection]:
        """Outside any transaction."""
        gate = self._passing_gate if through_gate else nullcontext
        with self._naming_faults(), gate(), self._engine.connect() as db:
            yield db

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.connected() as db:
            db.exec_driver_sql("BEGIN")
            yield db

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self.connected() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE")
            # A newer BodyScan may have upgraded the file since this one opened it.
            require_known(version_of(db))
            yield db
            db.exec_driver_sql("COMMIT")

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Wait until nobody has the file open, and keep everybody out."""
        if not self.gate.exists():
            yield
            return
        deadline = time.monotonic() + _TIMEOUT_S
        with self._naming_faults(), closing(_connect(self.gate, _GATE_TIMEOUT_S)) as gate:
            # In short tries, since others queue behind each one.
            while not gate.in_transaction:
                try:
                    gate.execute("BEGIN EXCLUSIVE")
                except sqlcipher.OperationalError:
                    if time.monotonic() > deadline:
                        raise
                    time.sleep(_GATE_TIMEOUT_S)
            yield

    def pulse(self) -> object:
        return self.path.stat().st_mtime_ns if self.path.exists() else None

    def is_ours(self) -> bool:
        """Whether the file is BodyScan's, or still empty."""
        with self.reading() as db:
            is_marked = db.exec_driver_sql("PRAGMA application_id").scalar() == APPLICATION_ID
            return is_marked or db.exec_driver_sql("SELECT 1 FROM sqlite_master").first() is None

    def checked_version(self) -> int:
        if not self.is_ours():
            raise InputError(f"{self.path} is another program's database: choose another data folder.")
        with self.reading() as db:
            return require_known(version_of(db))

    def upgrade(self, version: int | None = None) -> None:
        version = version or migrations.newest()
        with self.connected() as db:
            # SQLite alters a table by dropping it, which would delete the rows that belong to its rows.
            db.exec_driver_sql("PRAGMA foreign_keys = OFF")
            db.exec_driver_sql("BEGIN IMMEDIATE")
            for name in _TRIGGERS:
                db.exec_driver_sql(f"DROP TRIGGER IF EXISTS {name}")
            migrations.upgrade(db, require_known(version_of(db)), version)
            for name, when in _TRIGGERS.items():
                db.exec_driver_sql(f"CREATE TRIGGER {name} {when} BEGIN SELECT RAISE(ABORT, '{name}'); END")
            db.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
            db.exec_driver_sql(f"PRAGMA user_version = {version}")
            db.exec_driver_sql("COMMIT")

    def is_whole(self) -> bool:
        """Whether every page, index, reference and digest holds."""
        try:
            if not self.is_ours():
                return False
            version = self.checked_version()
            with self.reading() as db:
                db.exec_driver_sql(f"PRAGMA cache_size = -{_CHECKING_CACHE_KIB}")
                return (
                    db.exec_driver_sql("PRAGMA integrity_check(1)").scalar() == "ok"
                    and not db.exec_driver_sql("PRAGMA foreign_key_check").first()
                    and not (version and any(damaged_rows(db, version)))
                )
        except (DamagedError, DBAPIError):
            return False

    def copy_to(self, target: "File", progress: Progress = silent) -> None:
        """Page for page, in steps between which others may write. Both are encrypted, or neither is."""

        def report(status: int, left: int, total: int) -> None:
            progress(1 - left / max(total, 1), "Copying the records")

        make_private_file(target.path)
        with self.connected() as source, target.connected() as copy:
            source.connection.backup(copy.connection.dbapi_connection, pages=_PAGES_A_STEP, progress=report)

    @cached_property
    def _engine(self) -> Engine:
        return create_engine(
            "sqlite://",
            module=sqlcipher,
            creator=lambda: self._open()[0],
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
        )

    def _open(self) -> tuple[sqlcipher.Connection, bytes]:
        *others, last = self.known_keys()
        for key in others:
            try:
                return self._open_with(key), key
            except sqlcipher.DatabaseError as error:
                if _code_of(error) not in _DAMAGE:
                    raise
        return self._open_with(last), last

    def _open_with(self, key: bytes) -> sqlcipher.Connection:
        connection = _connect(self.path, _TIMEOUT_S)
        try:
            if key:
                # SQLCipher would write each wrong key and damaged page to the terminal.
                connection.execute("PRAGMA cipher_log_level = NONE")
                connection.execute(f"PRAGMA key = {key_literal(key)}")
            for pragma in _PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _passing_gate(self) -> AbstractContextManager[object]:
        if not self.gate.exists():
            return nullcontext()
        gate = _connect(self.gate, _TIMEOUT_S)
        gate.executescript("BEGIN; SELECT 1 FROM sqlite_master")
        return closing(gate)

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlcipher.Error, UnicodeDecodeError) as error:
            if (code := _code_of(getattr(error, "orig", error))) not in _CAUSES:
                raise
            kind = DamagedError if code in _DAMAGE else InputError
            raise kind(f"The records in {self.path} cannot be used: {_CAUSES[code]}.") from error


def version_of(db: Connection) -> int:
    return int(db.exec_driver_sql("PRAGMA user_version").scalar_one())


def _connect(path: Path, timeout_s: float) -> sqlcipher.Connection:
    return sqlcipher.connect(f"{path.absolute().as_uri()}?mode=rw", timeout_s, isolation_level=None, uri=True)


def _code_of(error: BaseException) -> str:
    if name := getattr(error, "sqlite_errorname", None):
        return "_".join(name.split("_")[:2])
    # The driver's own complaint about text that is not UTF-8 has no code.
    return "SQLITE_CORRUPT" if isinstance(error, sqlcipher.OperationalError | UnicodeDecodeError) else ""
