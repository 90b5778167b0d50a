"""The server's list of the computers on which a visit may wait for it.

A server cannot be told that a visit waits, since that happens only while it is out of reach. So a window joins the list
when somebody signs in, and leaves it when it closes with everything filed.
"""

import hashlib
import socket
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from nacl.exceptions import CryptoError
from nacl.public import PrivateKey, PublicKey, SealedBox
from sqlalchemy import Column, Connection, ForeignKey, LargeBinary, MetaData, Table, Text, select

from bodyscan_gui.core.names import id_key, words
from bodyscan_gui.records.chain import now
from bodyscan_gui.records.database import Database, upsert
from bodyscan_gui.records.folder import flush
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.tables import visits
from bodyscan_gui.support.files import replacing

metadata = MetaData()
_rooms = Table(
    "rooms", metadata, Column("name", Text, primary_key=True), Column("public_key", LargeBinary, nullable=False)
)
# Hashes by which a waiting visit is known to be a deleted patient's. They go once their room has filed what waited.
# A short ID can be guessed from its hash, and a broken computer never comes back, so only that room can read them.
_deletions = Table(
    "deletions",
    metadata,
    Column("sealed_hashes", LargeBinary, nullable=False),
    Column("room", ForeignKey("rooms.name", ondelete="CASCADE"), nullable=False),
    Column("at", Text, nullable=False),
)
_NO_NAME, _ANY_NAME = "", "*"


class Room:
    """One computer's data folder."""

    def __init__(self, server: Database, data_folder: Path) -> None:
        self._server, self.name = server, f"{socket.gethostname()} ({data_folder})"
        self.waiting_folder, self._key_file = data_folder / "waiting", data_folder / "room.key"

    def waiting_files(self) -> list[Path]:
        return sorted(self.waiting_folder.glob("[0-9a-f]" * 32))

    def join(self) -> None:
        public_key = bytes(self._key().public_key)
        with self._server.writing() as db:
            upsert(db, _rooms, {"name": self.name, "public_key": public_key})

    def leave(self) -> None:
        if not self.waiting_files():
            with self._server.writing() as db:
                db.execute(_rooms.delete().filter_by(name=self.name))

    def forget_deletions(self) -> None:
        with self._server.writing() as db:
            db.execute(_deletions.delete().filter_by(room=self.name))

    def was_deleted_since(self, db: Connection, at: str, visit_id: str, picked_key: str | None, who: Identity) -> bool:
        """Whether the visit's patient is gone. One who was only picked or typed must share a word with any name."""
        gone: set[str] = set()
        for sealed in db.scalars(
            select(_deletions.c.sealed_hashes).filter_by(room=self.name).where(_deletions.c.at > at)
        ):
            # The data folder may have been made anew since.
            with suppress(CryptoError):
                gone.update(SealedBox(self._key()).decrypt(sealed).decode().split())
        names = [*words(who.name), _ANY_NAME] if who.name else [_NO_NAME]
        return not gone.isdisjoint([visit_id, *_hashes(picked_key, who, names)])

    def others(self, db: Connection) -> list[str]:
        return list(db.scalars(select(_rooms.c.name).where(_rooms.c.name != self.name).order_by(_rooms.c.name)))

    def _key(self) -> PrivateKey:
        if not self._key_file.exists():
            with replacing(self._key_file) as scratch:
                scratch.write_bytes(bytes(PrivateKey.generate()))
                flush(scratch)
        return PrivateKey(self._key_file.read_bytes())


def note_deletion(db: Connection, patient_key: str, who: Identity) -> None:
    hashes = _hashes(patient_key, who, [_NO_NAME, *(words(who.name) or [_ANY_NAME])])
    hashes += db.scalars(select(visits.c.id).filter_by(patient=patient_key))
    for room in db.execute(select(_rooms)).all():
        sealed = SealedBox(PublicKey(room.public_key)).encrypt(" ".join(hashes).encode())
        db.execute(_deletions.insert(), {"sealed_hashes": sealed, "room": room.name, "at": now()})


def _hashes(key: str | None, who: Identity, names: Iterable[str]) -> list[str]:
    ids = [each for each in (key, id_key(who.patient_id)) if each]
    return [hashlib.sha256(f"{each} {name}".encode()).hexdigest() for name in names for each in ids]
