"""The clinic's PACS, and the signed reports that wait for it or have reached it. `exports.pacs` sends them."""

import datetime
import re
from dataclasses import dataclass
from enum import StrEnum

import msgspec
from sqlalchemy import ColumnElement, select

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.audit import Audit
from bodyscan_gui.records.database import Connection, Database, upsert
from bodyscan_gui.records.revisions import require_visit
from bodyscan_gui.records.roles import Role
from bodyscan_gui.records.settings import read_setting, write_setting
from bodyscan_gui.records.tables import pacs_queue, patients, revisions, visits

NO_PACS = "No PACS has been named: an administrator does that first."
_LONGEST_PAUSE_MIN = 30


@dataclass(frozen=True)
class PacsServer:
    """Where signed reports go.

    Attributes:
        host, port, ae_title: Of the PACS.
        own_ae_title: By which the PACS knows BodyScan.
        sends_all: Whether every report is queued as it is signed.

    Raises:
        InputError: If the host, the port or a title cannot be one.
    """

    host: str
    port: int
    ae_title: str
    own_ae_title: str = "BODYSCAN"
    sends_all: bool = False

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*|[\da-fA-F]*(:[\da-fA-F.]*){2,7}", self.host, re.ASCII):
            raise InputError("Give the PACS's host name or IP address alone, such as pacs.example.org.")
        if not 0 < self.port < 65536:
            raise InputError("The port must be between 1 and 65535. It is often 104, 4242 or 11112.")
        for title in (self.ae_title, self.own_ae_title):
            if not re.fullmatch(r"[ -\[\]-~]{1,16}", title) or not title.strip():
                raise InputError("An AE title has 1 to 16 ASCII characters, and no backslash.")

    @property
    def label(self) -> str:
        return f"{self.ae_title} at {self.host}:{self.port}"


class DeliveryState(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    REFUSED = "refused"


@dataclass(frozen=True)
class Delivery:
    """One signed revision's way to the PACS."""

    revision_key: int
    revision: int
    visit_id: str
    visit_date: datetime.date
    patient_key: str
    patient_id: str
    state: DeliveryState
    at: datetime.datetime
    """When it was sent or refused, or is next tried."""
    attempts: int
    problem: str

    @property
    def text(self) -> str:
        at = self.at.astimezone()
        if self.state is DeliveryState.SENT:
            return f"Sent to the PACS on {at.day} {at:%b %Y} at {at:%H:%M}."
        if self.state is DeliveryState.REFUSED:
            return f"Not sent. {self.problem}"
        if self.problem:
            return f"{self.problem} The next try is at {at:%H:%M}, if the window is open."
        return "Waiting to be sent to the PACS."


class PacsQueue:
    def __init__(self, database: Database, audit: Audit) -> None:
        self._database, self._audit = database, audit

    @property
    def server(self) -> PacsServer | None:
        """None until an administrator names one. Nothing is sent anywhere else."""
        with self._database.reading() as db:
            return _server(db)

    @server.setter
    def server(self, server: PacsServer | None) -> None:
        self._audit.require(Role.ADMINISTRATOR, "name the PACS")
        with self._database.writing() as db:
            write_setting(db, "pacs", msgspec.json.encode(server).decode())
            self._audit.log(db, f"Named the PACS {server.label}" if server else "Stopped sending to the PACS")

    def add(self, visit_id: str) -> None:
        """Queue a visit's signed report, afresh if it was sent or refused before."""
        with self._database.writing() as db:
            if _server(db) is None:
                raise InputError(NO_PACS)
            visit = require_visit(db, visit_id)
            if visit.standing.signed_at is None:
                raise InputError("Only a signed report can be sent to the PACS.")
            _queue(db, visit_id, visit.standing.key)
            self._audit.log(db, f"Queued revision {visit.standing.number} for the PACS", visit.patient_key, visit_id)

    def remove(self, delivery: Delivery) -> None:
        """Give up on a report that has not been sent."""
        with self._database.writing() as db:
            if db.execute(pacs_queue.delete().where(_is(delivery), _UNSENT)).rowcount:
                action = f"Took revision {delivery.revision} off the PACS queue"
                self._audit.log(db, action, delivery.patient_key, delivery.visit_id)

    def of(self, visit_id: str) -> list[Delivery]:
        """Oldest revision first."""
        with self._database.reading() as db:
            return _select(db, revisions.c.visit == visit_id)

    def unsent(self) -> list[Delivery]:
        with self._database.reading() as db:
            return _select(db, _UNSENT)

    def mark(self, delivery: Delivery, state: DeliveryState, problem: str = "") -> None:
        """Record a try. The pause before the next one doubles from a minute."""
        pause_min = min(2**delivery.attempts, _LONGEST_PAUSE_MIN) if state is DeliveryState.WAITING else 0
        values = {"state": state.value, "at": _time_in(pause_min), "attempts": delivery.attempts + 1}
        with self._database.writing() as db:
            # Another room may have sent it meanwhile.
            changed = db.execute(pacs_queue.update().where(_is(delivery), _UNSENT).values(**values, problem=problem))
            if changed.rowcount and state is DeliveryState.SENT:
                action = f"Sent revision {delivery.revision} to the PACS"
                self._audit.log(db, action, delivery.patient_key, delivery.visit_id)


def queue_on_signing(db: Connection, visit_id: str, revision_key: int) -> None:
    """An amendment always follows the report that it replaces."""
    if (server := _server(db)) and (server.sends_all or _select(db, revisions.c.visit == visit_id)):
        _queue(db, visit_id, revision_key)


_UNSENT = pacs_queue.c.state.in_([DeliveryState.WAITING.value, DeliveryState.REFUSED.value])


def _is(delivery: Delivery) -> ColumnElement[bool]:
    return pacs_queue.c.revision == delivery.revision_key


def _server(db: Connection) -> PacsServer | None:
    return msgspec.json.decode(read_setting(db, "pacs", "null"), type=PacsServer | None)


def _time_in(minutes: int) -> str:
    return (datetime.datetime.now(datetime.UTC) + datetime.timedelta(minutes=minutes)).isoformat(timespec="seconds")


def _queue(db: Connection, visit_id: str, revision_key: int) -> None:
    of_visit = select(revisions.c.key).where(revisions.c.visit == visit_id)
    db.execute(pacs_queue.delete().where(_UNSENT, pacs_queue.c.revision.in_(of_visit)))
    row = {"revision": revision_key, "state": DeliveryState.WAITING.value, "at": _time_in(0)}
    upsert(db, pacs_queue, row | {"attempts": 0, "problem": ""})


def _select(db: Connection, test: ColumnElement[bool]) -> list[Delivery]:
    query = (
        select(*pacs_queue.c, *revisions.c["number", "visit", "patient"], visits.c.date, patients.c.patient_id)
        .join(revisions, revisions.c.key == pacs_queue.c.revision)
        .join(visits, visits.c.id == revisions.c.visit)
        .join(patients, patients.c.key == revisions.c.patient)
        .where(test)
        .order_by(pacs_queue.c.revision)
    )
    return [
        Delivery(
            row.revision,
            row.number,
            row.visit,
            datetime.date.fromisoformat(row.date),
            row.patient,
            row.patient_id,
            DeliveryState(row.state),
            datetime.datetime.fromisoformat(row.at),
            row.attempts,
            row.problem,
        )
        for row in db.execute(query)
    ]
