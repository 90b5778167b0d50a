"""The rows that a batch has fitted, in SQLite, so that a kill loses about a second of work."""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from bodyscan_gui.core.messages import Status
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.manifest import ManifestRow
from bodyscan_gui.intake.table_writer import Row
from bodyscan_gui.research.cohort.fitter import Fitted
from bodyscan_gui.research.cohort.settings import FOLDER_NAME
from bodyscan_gui.research.cohort.shared_pictures import find_shared, occasion_of, with_shared_picture

_SAVE_EVERY_S = 1.0
_SCHEMA = """
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
CREATE TABLE IF NOT EXISTS fits (key TEXT PRIMARY KEY, is_reusable INTEGER, cells BLOB, overlays BLOB);
CREATE TABLE IF NOT EXISTS rows (position INTEGER PRIMARY KEY, key TEXT, visit TEXT);
CREATE TABLE IF NOT EXISTS pictures (key TEXT PRIMARY KEY, occasion TEXT, sketches BLOB, shared_with INTEGER);
CREATE TABLE IF NOT EXISTS run (about TEXT);
"""


def store_path(results: Path) -> Path:
    return results.with_name(FOLDER_NAME) / f"{results.name}.sqlite"


@contextmanager
def open_store(results: Path) -> Iterator["Store"]:
    """However the block ends, the rows that were put are saved."""
    path = store_path(results)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(0o600)
    except OSError as error:
        raise InputError(f"{results} cannot be written: {error.strerror or error}.") from error
    try:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(_SCHEMA)
            store = Store(connection)
            try:
                yield store
            finally:
                store.save()
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be used ({error}). It holds no corrections, and may be deleted.") from error


class Store:
    """`fits` grows while a batch runs. `rows` and `run` describe the last one that finished."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._unsaved: list[tuple[str, bool, bytes, bytes]] = []
        self._unsaved_pictures: list[tuple[str, str, bytes]] = []
        self._saved_at = time.monotonic()

    def has(self, key: str) -> bool:
        return self._one("SELECT 1 FROM fits WHERE key = ? AND is_reusable", key) is not None

    def put(self, key: str, fitted: Fitted) -> None:
        cells = zlib.compress(json.dumps(fitted.cells).encode(), 1)
        self._unsaved.append((key, fitted.is_reusable, cells, zlib.compress(fitted.overlays, 1)))
        if fitted.sketches and fitted.cells["status"] != Status.FAILED:
            self._unsaved_pictures.append((key, occasion_of(fitted.cells), fitted.sketches))
        if time.monotonic() - self._saved_at > _SAVE_EVERY_S:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            with self._connection:
                self._connection.executemany("REPLACE INTO fits VALUES (?, ?, ?, ?)", self._unsaved)
                self._connection.executemany("REPLACE INTO pictures VALUES (?, ?, ?, NULL)", self._unsaved_pictures)
        self._unsaved, self._unsaved_pictures, self._saved_at = [], [], time.monotonic()

    def cells(self, key: str) -> Row:
        cells = json.loads(zlib.decompress(self._one("SELECT cells FROM fits WHERE key = ?", key)))
        other_row = self._one("SELECT shared_with FROM pictures WHERE key = ?", key)
        return with_shared_picture(cells, other_row) if other_row else cells

    def mark_shared_pictures(self, keys: Sequence[str]) -> None:
        """Compare the pictures of these rows, which are numbered in this order."""
        self.save()
        query = "SELECT ?, occasion, sketches FROM pictures WHERE key = ?"
        with self._connection as connection:
            shared = find_shared(row for each in enumerate(keys, 1) for row in connection.execute(query, each))
            connection.execute("UPDATE pictures SET shared_with = NULL WHERE shared_with")
            marks = [(other, keys[number - 1]) for number, other in shared.items()]
            connection.executemany("UPDATE pictures SET shared_with = ? WHERE key = ?", marks)

    def overlays(self, key: str) -> bytes:
        packed = self._one("SELECT overlays FROM fits WHERE key = ?", key)
        return zlib.decompress(packed) if packed else b""

    def keys(self) -> list[str]:
        return [key for (key,) in self._connection.execute("SELECT key FROM rows ORDER BY position")]

    def visit(self, position: int) -> ManifestRow:
        stored = json.loads(self._one("SELECT visit FROM rows WHERE position = ?", position))
        return ManifestRow(**stored | {"folder": Path(stored["folder"])})

    def about(self) -> dict[str, Any] | None:
        return json.loads(self._one("SELECT about FROM run") or "null")

    def finish(self, about: dict[str, Any], rows: Iterable[tuple[int, str, ManifestRow]], count: int) -> None:
        """Record a finished run of `count` rows, of which `rows` are new, and delete the fits that no row uses."""
        self.save()
        with self._connection as connection:
            records = ((position, key, json.dumps(vars(visit), default=str)) for position, key, visit in rows)
            connection.executemany("REPLACE INTO rows VALUES (?, ?, ?)", records)
            connection.execute("DELETE FROM rows WHERE position >= ?", [count])
            for table in ("fits", "pictures"):
                connection.execute(f"DELETE FROM {table} WHERE key NOT IN (SELECT key FROM rows)")
            connection.execute("DELETE FROM run")
            connection.execute("INSERT INTO run VALUES (?)", [json.dumps(about, default=str)])

    def _one(self, query: str, *values: object) -> Any:
        return next(iter(self._connection.execute(query, values).fetchone() or ()), None)
