"""The last audit entry that this computer wrote, kept outside the database.

A chain alone cannot show that its end was cut off, or that it was worked out anew from some entry on.
"""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import exists, select

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.chain import Link, now
from bodyscan_gui.records.database import Connection
from bodyscan_gui.records.tables import audit
from bodyscan_gui.support.files import write_bytes

RESTORED, SALVAGED = "Restored the records from a backup", "Restored the records by salvage"
MOVED_TO_SERVER = "Moved the records to a server"
_REPLACING_THE_TRAIL = (RESTORED, SALVAGED, MOVED_TO_SERVER)


class Witness:
    def __init__(self, path: Path) -> None:
        self.path = path

    def keep(self, entry: Link) -> None:
        with suppress(InputError):
            write_bytes(self.path, f"{entry.number} {entry.link.hex()} {now()}".encode())

    def read(self) -> tuple[Link, str] | None:
        with suppress(OSError, ValueError):
            number, link, at = self.path.read_text().split()
            return Link(int(number), bytes.fromhex(link)), at
        return None


def is_contradicted(db: Connection, seen: tuple[Link, str] | None, last: Link) -> bool:
    if seen is None or seen[0] == last:
        return False
    entry, at = seen
    if db.scalar(select(audit.c.link).filter_by(number=entry.number)) == entry.link:
        return False
    return not db.scalar(select(exists().where(audit.c.action.in_(_REPLACING_THE_TRAIL), audit.c.at > at)))
