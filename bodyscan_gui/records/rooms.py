"""The server's list of the computers on which a visit may wait for it.

A server cannot be told that a visit waits, since that happens only while it is out of reach. So a window joins the list
when somebody signs in, and leaves it when it closes with everything filed.
"""

import datetime
import hashlib
import socket
from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import Column, Connection, ForeignKey, MetaData, Table, Text, exists, select

from bodyscan_gui.core.names import id_key, words
from bodyscan_gui.records.chain import now
from bodyscan_gui.records.database import Database, add_missing
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.tables import visits

metadata = MetaData()
_rooms = Table("rooms", metadata, Column("name", Text, primary_key=True))
# Hashes by which a waiting visit is known to be a deleted patient's. They go once their room has filed what waited.
_deletions = Table(
    "deletions",
    metadata,
    Column("hash", Text, nullable=False, index=True),
    Column("room", ForeignKey("rooms.name", ondelete="CASCADE"), nullable=False),
    Column("at", Text, nullable=False),
)
_NO_NAME, _ANY_NAME = "", "*"
_KEPT_AT_MOST = datetime.timedelta(days=30)
"""A short ID can be guessed from its hash, and a broken or renamed computer never comes back for it."""


class Room:
    """One computer's data folder."""

    def __init__(self, server: Database, data_folder: Path) -> None:
        self._server, self.name = server, f"{socket.gethostname()} ({data_folder})"
        self.waiting_folder = data_folder / "waiting"

    def waiting_files(self) -> list[Path]:
        return sorted(self.waiting_folder.glob("[0-9a-f]" * 32))

    def join(self) -> None:
        with self._server.writing() as db:
            add_missing(db, _rooms, {"name": self.name})

    def leave(self) -> None:
        if not self.waiting_files():
            with self._server.writing() as db:
                db.execute(_rooms.delete().filter_by(name=self.name))

    def forget_deletions(self) -> None:
        oldest = (datetime.datetime.now(datetime.UTC) - _KEPT_AT_MOST).isoformat()
        with self._server.writing() as db:
            db.execute(_deletions.delete().where((_deletions.c.room == self.name) | (_deletions.c.at < oldest)))

    def others(self, db: Connection) -> list[str]:
        return list(db.scalars(select(_rooms.c.name).where(_rooms.c.name != self.name).order_by(_rooms.c.name)))


def note_deletion(db: Connection, patient_key: str, who: Identity) -> None:
    hashes = _hashes(patient_key, who, [_NO_NAME, *(words(who.name) or [_ANY_NAME])])
    hashes += db.scalars(select(visits.c.id).filter_by(patient=patient_key))
    if rows := [{"hash": each, "room": room, "at": now()} for room in db.scalars(select(_rooms)) for each in hashes]:
        db.execute(_deletions.insert(), rows)


def was_deleted_since(db: Connection, at: str, visit_id: str, picked_key: str | None, who: Identity) -> bool:
    """Whether the visit's patient is gone. One who was only picked or typed must share a word with any name given."""
    if db.dialect.name != "postgresql":
        return False
    hashes = _hashes(picked_key, who, [*words(who.name), _ANY_NAME] if who.name else [_NO_NAME])
    return bool(db.scalar(select(exists().where(_deletions.c.hash.in_([visit_id, *hashes]), _deletions.c.at > at))))


def _hashes(key: str | None, who: Identity, names: Iterable[str]) -> list[str]:
    ids = [each for each in (key, id_key(who.patient_id)) if each]
    return [hashlib.sha256(f"{each} {name}".encode()).hexdigest() for name in names for each in ids]
