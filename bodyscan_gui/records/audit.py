"""Who is at work, and the trail of who did what and when. An entry holds no name, ID or value of a patient."""

import datetime
import getpass
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from sqlalchemy import ColumnElement, exists, select

from bodyscan_gui.core.patient import require_short
from bodyscan_gui.errors import InputError
from bodyscan_gui.records import chain
from bodyscan_gui.records.database import AFTERWARDS, Connection, Database
from bodyscan_gui.records.errors import NotAllowedError
from bodyscan_gui.records.login import Login
from bodyscan_gui.records.revisions import select_visits
from bodyscan_gui.records.roles import Role
from bodyscan_gui.records.tables import audit, patients, visits
from bodyscan_gui.records.witness import Witness, is_contradicted

SIGNED_FOR = "Signed for the doubt "
"""Its code follows. The trail is shown with the words that the signed revision holds."""
OPENED = "Opened the record"
CONSENTED = "Recorded the patient's consent to photos"
_FOUND_CUT = "Found the audit trail cut short or rewritten"
_ONE_OPENING_S = 600


@dataclass(frozen=True)
class AuditEntry:
    at: datetime.datetime
    staff: str
    action: str
    visit_id: str | None
    visit_date: datetime.date | None
    """None also where the visit has since been discarded."""


class Audit:
    def __init__(
        self, database: Database, staff: str, login: Login | None = None, witness: Witness | None = None
    ) -> None:
        self._database, self.login, self._witness = database, login, witness
        self.staff = login.name if login else staff
        self._handled: dict[str | None, float] = {}
        """When the trail last named this account with each patient."""

    @property
    def role(self) -> Role:
        """Records without accounts refuse nothing."""
        return self.login.role() if self.login else Role.ADMINISTRATOR

    @property
    def staff(self) -> str:
        """Who is at work. While it is empty, entries name the computer's account, and nothing can be signed."""
        return self._staff

    @staff.setter
    def staff(self, name: str) -> None:
        require_short("The name of the staff member", name)
        if self.login and name != self.login.name:
            raise NotAllowedError("In protected records, work is done under the name of the account that signed in.")
        self._staff = " ".join(name.split())

    def require(self, role: Role, action: str) -> None:
        """Refuse `action`, such as "delete a patient", unless whoever is at work has this role or a higher one."""
        if role is not Role.STAFF and not self.role.includes(role):
            raise NotAllowedError(f"Only {'an' if role is Role.ADMINISTRATOR else 'a'} {role} may {action}.")

    def signer(self) -> str:
        if not self.staff:
            raise InputError("Nobody is named to sign: give the name of the staff member.")
        self.require(Role.CLINICIAN, "sign")
        return self.staff

    def log(
        self,
        db: Connection,
        action: str,
        patient: str | None = None,
        visit: str | None = None,
        blanked: Sequence[int] = (),
    ) -> None:
        """As part of the transaction that does it."""
        who = self.staff or f"Account {getpass.getuser()}"
        seen, last = self._witness.read() if self._witness else None, chain.last_link(db)
        if is_contradicted(db, seen, last):
            last = chain.append(db, last, who, _FOUND_CUT, None, None, ())
        entry = chain.append(db, last, who, action, patient, visit, blanked)
        db.info[AFTERWARDS].append(partial(self._remember, entry, patient))

    def note_opening(self, patient_key: str) -> None:
        """In protected records, unless the trail has just named this account with this patient."""
        if self.login and time.monotonic() - self._handled.get(patient_key, -math.inf) > _ONE_OPENING_S:
            try:
                self.note(OPENED, patient_key)
            except InputError as error:
                # A full disk must not keep a record from the clinician. The next look tries again.
                if type(error) is not InputError:
                    raise

    def verify(self) -> list[str]:
        """Return a sentence for each sign that an entry was changed or removed; nothing if the trail is whole."""
        seen = self._witness.read() if self._witness else None
        with self._database.reading() as db:
            found = db.scalars(select(audit.c.at).filter_by(action=_FOUND_CUT).order_by(audit.c.number)).all()
            problems = [
                *chain.breaks(db),
                *(f"Before {at[:10]}, the trail was cut short or rewritten." for at in found),
            ]
            if is_contradicted(db, seen, chain.last_link(db)):
                problems.append("The trail was cut short or rewritten: it lacks this computer's last entry.")
        return problems

    def _remember(self, entry: chain.Link, patient: str | None) -> None:
        self._handled[patient] = time.monotonic()
        if self._witness:
            self._witness.keep(entry)

    def note(self, action: str, patient: str | None = None, visit: str | None = None) -> None:
        with self._database.writing() as db:
            self.log(db, action, patient, visit)

    def trail(self, patient_key: str | None = None, limit: int = -1) -> list[AuditEntry]:
        """Newest first: one patient's entries or, without one, the clinic's, such as exports and deletions."""
        # The entries of a record that was a slip pass to the clinic's trail, so that no visit vanishes unseen.
        is_nobodys = ~exists().where(patients.c.key == audit.c.patient) & visits.c.id.is_(None) & (audit.c.action != "")
        query = (
            select(audit.c.at, audit.c.staff, audit.c.action, audit.c.visit, visits.c.date)
            .outerjoin(visits, visits.c.id == audit.c.visit)
            .where(entries_of(patient_key) if patient_key else is_nobodys)
            .order_by(audit.c.number.desc())
            .limit(None if limit < 0 else limit)
        )
        with self._database.reading() as db:
            return [
                AuditEntry(
                    datetime.datetime.fromisoformat(at),
                    who,
                    _in_words(db, action, visit),
                    visit,
                    datetime.date.fromisoformat(day) if day else None,
                )
                for at, who, action, visit, day in db.execute(query).all()
            ]


def entries_of(patient_key: str) -> ColumnElement[bool]:
    """An entry follows its visit to another patient."""
    entry, visit = audit.alias(), visits.alias()
    by_visit = select(entry.c.number).join(visit, visit.c.id == entry.c.visit).where(visit.c.patient == patient_key)
    others = select(entry.c.number).where(entry.c.patient == patient_key, ~exists().where(visit.c.id == entry.c.visit))
    return audit.c.number.in_(by_visit.union_all(others))


def _in_words(db: Connection, action: str, visit_id: str | None) -> str:
    if not action.startswith(SIGNED_FOR):
        return action
    code = action.removeprefix(SIGNED_FOR)
    summaries = (each.summary for visit in select_visits(db, visits.c.id == visit_id) for each in visit.revisions)
    texts = (each.text for summary in summaries if summary for each in summary.messages if each.code == code)
    return f"Accepted a doubt. {next(texts, code.replace('_', ' ').capitalize())}"
