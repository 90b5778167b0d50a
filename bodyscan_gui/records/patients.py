"""The list of patients."""

import datetime
import uuid
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Row, bindparam, false, func, literal, or_, select

from bodyscan_gui.core.names import are_alike, id_key, name_key, search_text, words
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.errors import InputError
from bodyscan_gui.records.audit import CONSENTED, Audit
from bodyscan_gui.records.chain import now
from bodyscan_gui.records.database import Connection, Database, upsert
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.tables import images, patients, revisions, visits

GONE = "This patient is no longer in the records."
_MOST_SEARCH_WORDS = 8
_RECORD = ("key", "patient_id", "name", "sex", "birth_date", "birth_year", "hide_sensitive", "photo_consent")
_THEIRS = visits.c.patient == patients.c.key
_RECORDS = select(
    *patients.c[_RECORD],
    select(func.count()).where(_THEIRS).scalar_subquery().label("visit_count"),
    select(func.max(visits.c.date)).where(_THEIRS).scalar_subquery().label("last_visit"),
)
_BY_KEY, _BY_ID = (_RECORDS.where(column == bindparam("wanted")) for column in (patients.c.key, patients.c.id_key))


@dataclass(frozen=True)
class PatientRecord:
    key: str
    """Random, and the same for as long as the record exists."""
    identity: Identity
    hide_sensitive: bool
    visit_count: int
    last_visit: datetime.date | None
    photo_consent: bool | None = None
    """None until the patient has been asked."""


class Patients:
    def __init__(self, database: Database, audit: Audit) -> None:
        self._database, self._audit = database, audit

    def search(self, text: str = "", limit: int = 200) -> list[PatientRecord]:
        """Those whose name, ID or date of birth holds every word: the ID itself first, then the latest seen."""
        wanted = words(text)[:_MOST_SEARCH_WORDS]
        if text.strip() and not wanted:
            return []
        query = _RECORDS.where(*map(patients.c.search_text.contains, wanted)).order_by(patients.c.touched.desc())
        with self._database.reading() as db:
            found = [_record(row) for row in db.execute(query.limit(None if limit < 0 else limit))]
            exact = owner_of(db, text)
        return [exact, *(each for each in found if each != exact)][: len(found) or 1] if exact else found

    def get(self, key: str) -> PatientRecord:
        with self._database.reading() as db:
            return require_patient(db, key)

    def find(self, patient_id: str) -> PatientRecord | None:
        with self._database.reading() as db:
            return owner_of(db, patient_id)

    def with_id(self, patient_id: str) -> PatientRecord:
        if found := self.find(patient_id):
            return found
        raise InputError(f"No patient has the ID {patient_id.strip()!r}.")

    def likely_duplicates(self, identity: Identity, other_than: str | None = None) -> list[PatientRecord]:
        """Records under another ID, or none, that may be of this person."""
        key = name_key(identity.name)
        if not key:
            return []
        # A slip spoils at most one end of one word.
        ends = {end for word in key.split()[:_MOST_SEARCH_WORDS] for end in (word[:3], word[-3:])}
        is_near = or_(*map(patients.c.name_key.contains, ends))
        born = identity.birth_date and identity.birth_date.isoformat()
        with self._database.reading() as db:
            rows = db.execute(select(patients).where(is_near, patients.c.key != other_than)).all()
            unnamed = replace(identity, name="", patient_id="")
            keys = [
                row.key
                for row in rows
                # A new surname leaves the first name and the date of birth.
                if (are_alike(key, row.name_key) or (born and born == row.birth_date and _shares_a_word(key, row)))
                and not unnamed.clash_with(identity_in(row))
            ]
            return [require_patient(db, each) for each in keys[:10]]

    def asks_for_hiding(self, identity: Identity) -> bool:
        """Whether anybody of this name or ID has their weight kept off the screen."""
        with self._database.reading() as db:
            # Without the ID's punctuation, since hiding once too often does no harm.
            bare_id = "".join(words(identity.patient_id))
            is_theirs = or_(
                patients.c.name_key == (name_key(identity.name) or None),
                (literal(" ") + patients.c.search_text).contains(f" {bare_id} ") if bare_id else false(),
            )
            return db.execute(select(1).where(patients.c.hide_sensitive, is_theirs)).first() is not None

    def set_photo_consent(self, key: str, given: bool) -> None:
        """The audit trail says who recorded it, and when. Without it, stored photos go and no more are stored."""
        with self._database.writing() as db:
            write_photo_consent(db, self._audit, key, given)

    def correct(self, key: str, identity: Identity) -> PatientRecord:
        """Change a name, ID, sex or date of birth. Visits keep what was typed at the time."""
        with self._database.writing() as db:
            require_patient(db, key)
            if (owner := owner_of(db, identity.patient_id)) and owner.key != key:
                raise InputError(f"That ID belongs to {owner.identity.label}: move the visits there instead.")
            write_patient(db, key, identity)
            self._audit.log(db, "Corrected the patient's details", key)
            return require_patient(db, key)


def find_patient(db: Connection, key: str | None) -> PatientRecord | None:
    return next(map(_record, db.execute(_BY_KEY, {"wanted": key}).all()), None) if key else None


def require_patient(db: Connection, key: str) -> PatientRecord:
    if found := find_patient(db, key):
        return found
    raise InputError(GONE)


def owner_of(db: Connection, patient_id: str) -> PatientRecord | None:
    wanted = id_key(patient_id)
    return next(map(_record, db.execute(_BY_ID, {"wanted": wanted}).all()), None) if wanted else None


def write_patient(db: Connection, key: str | None, identity: Identity) -> str:
    """Returns the key, a new one if none is given."""
    name, patient_id = identity.name.strip(), identity.patient_id.strip()
    born = identity.birth_date.isoformat() if identity.birth_date else None
    row = {
        "key": key or uuid.uuid4().hex,
        "patient_id": patient_id,
        "name": name,
        "sex": identity.sex and str(identity.sex),
        "birth_date": born,
        "birth_year": identity.birth_year,
        "id_key": id_key(patient_id),
        "name_key": name_key(name),
        "search_text": search_text(name, patient_id, born),
        "touched": now(),
    }
    upsert(db, patients, row)
    return str(row["key"])


def update_patient(db: Connection, key: str, **columns: object) -> None:
    db.execute(patients.update().where(patients.c.key == key), columns)


def write_photo_consent(db: Connection, audit: Audit, key: str, given: bool) -> None:
    if require_patient(db, key).photo_consent is given:
        return
    update_patient(db, key, photo_consent=given)
    if not given:
        theirs = select(revisions.c.key).join(visits).where(visits.c.patient == key)
        db.execute(images.update().where(images.c.revision.in_(theirs)).values(jpeg=None))
    audit.log(db, CONSENTED if given else "Recorded that the patient does not consent to photos", key)


def _shares_a_word(key: str, row: Row[*tuple[Any, ...]]) -> bool:
    return not set(key.split()).isdisjoint(row.name_key.split())


def identity_in(row: Row[*tuple[Any, ...]]) -> Identity:
    sex = Sex(row.sex) if row.sex else None
    return Identity(row.name, row.patient_id, sex, _date(row.birth_date), row.birth_year)


def _date(text: str | None) -> datetime.date | None:
    return datetime.date.fromisoformat(text) if text else None


def _record(row: Row[*tuple[Any, ...]]) -> PatientRecord:
    who = identity_in(row)
    return PatientRecord(row.key, who, row.hide_sensitive, row.visit_count, _date(row.last_visit), row.photo_consent)
