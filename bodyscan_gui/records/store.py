"""The records of one clinic."""

import os

from bodyscan_gui.errors import InputError
from bodyscan_gui.records import erasure, migrations
from bodyscan_gui.records.accounts import Accounts
from bodyscan_gui.records.address import Address, move_under_way, point_at, points_at, server_of
from bodyscan_gui.records.agenda import Agenda
from bodyscan_gui.records.audit import Audit
from bodyscan_gui.records.backups import Backups
from bodyscan_gui.records.courses import Courses
from bodyscan_gui.records.database import Database
from bodyscan_gui.records.embedded import File
from bodyscan_gui.records.encryption import apply_newest_key
from bodyscan_gui.records.errors import RestoreNeededError, SignInError
from bodyscan_gui.records.follow_up import FollowUp
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.keyring import Keyring
from bodyscan_gui.records.login import Login
from bodyscan_gui.records.outbox import Outbox
from bodyscan_gui.records.pacs_queue import PacsQueue
from bodyscan_gui.records.patients import PatientRecord, Patients
from bodyscan_gui.records.place import PROTECTED, Place
from bodyscan_gui.records.signing import Signing
from bodyscan_gui.records.visits import Visits
from bodyscan_gui.records.witness import Witness
from bodyscan_gui.support.files import FilePath
from bodyscan_gui.support.progress import Progress, silent


class Records:
    """The patients and visits in one data folder, or on a server.

    Threads and processes may share them, and there is nothing to close. The work is done through `patients`, `visits`,
    `signing`, `follow_up`, `course`, `agenda`, `audit`, `accounts` and `backups`.

    Args:
        data_dir: The records' folder. By default, this user's own.
        staff: Who is at work, for signatures and the audit trail.
        password: Of that person's account, if the records are protected.
        server: A PostgreSQL address, in place of the folder or of the server at which the folder points.
        create: Whether to start new records where there are none.
        upkeep: Whether opening makes the day's backup. Otherwise the caller runs `keep_up`.

    Raises:
        RestoreNeededError: If the records are missing, empty or damaged beside automatic backups. Any later call may
            raise it too.
        SignInError: If the records are protected, and the name or password is missing or wrong.
        InputError: If the folder is on a network share or cannot be used, or the records are damaged or from a newer
            BodyScan.
    """

    def __init__(
        self,
        data_dir: FilePath | None = None,
        staff: str = "",
        *,
        password: str | Login = "",
        server: str | Address | None = None,
        create: bool = True,
        upkeep: bool = True,
    ) -> None:
        place = Place.of(data_dir, server)
        login = password if isinstance(password, Login) else place.sign_in(staff, password) if password else None
        self.database: Database = (
            _server(place, login) if place.address else place.file(login, create=create, checked=True)
        )
        self.folder, self._address = place.folder, place.address
        witness = Witness(place.witness_path)
        self.audit = Audit(self.database, staff, login, witness)
        self.accounts = Accounts(self.audit, self.finish_encrypting)
        self.backups = Backups(self.database, self.audit, self.folder)
        self.patients = Patients(self.database, self.audit)
        self.visits = Visits(self.database, self.audit)
        self.course, self.agenda = Courses(self.database, self.audit), Agenda(self.database)
        self.follow_up = FollowUp(self.database, self.audit)
        self.pacs = PacsQueue(self.database, self.audit)
        self.signing = Signing(self.database, self.audit, self.visits, self.follow_up, self.course)
        self.outbox = Outbox(login.room, login.outbox_key) if login and login.room else None
        self.upkeep_problem = ""
        """Why the day's backup was not made. The records work all the same."""
        if self.database.checked_version() < migrations.newest():
            if self.database.is_blank():
                witness.path.unlink(missing_ok=True)
            else:
                self.backups.make_before_upgrade()
            self.database.upgrade()
        if upkeep:
            self.keep_up()

    def keep_up(self, progress: Progress = silent) -> None:
        """Finish any move, encryption or deletion that was cut short, and make the day's backup of any patients."""
        try:
            self.finish_moving()
            self.finish_encrypting(progress)
            self.finish_deleting(progress)
            if self.patients.search(limit=1):
                self.backups.make_daily(progress)
            self.upkeep_problem = ""
        except RestoreNeededError:
            raise
        except InputError as error:
            self.upkeep_problem = f"Today's backup was not made. {error}"

    def correct_patient(self, patient_key: str, identity: Identity, held_visit: str | None = None) -> PatientRecord:
        """Change a patient's details, and their unsigned visits' too, except `held_visit`, which is on screen."""
        record = self.patients.correct(patient_key, identity)
        self.visits.follow_record(patient_key, held_visit)
        return record

    def delete_patient(self, patient_key: str, progress: Progress = silent) -> None:
        """Delete a patient and every visit for good, from the automatic backups too."""
        self.begin_deleting(patient_key)
        self.finish_deleting(progress)

    def begin_deleting(self, patient_key: str) -> None:
        """Delete a patient's rows. `finish_deleting`, or the next upkeep, clears the files and backups."""
        erasure.begin_erasure(self.database, self.audit, patient_key)

    def finish_deleting(self, progress: Progress = silent) -> None:
        """Rewrite every file in a folder without the deleted patients, while others go on saving."""
        if isinstance(self.database, File):
            erasure.finish_erasures(self.database, self.backups, progress)

    def finish_moving(self) -> None:
        """Remove the copy that an interrupted move left in the folder, if the server has the records."""
        if move_under_way(self.folder):
            # Writing waits for the outcome of a move that is under way, and is refused if that closed the server.
            with self.backups.locked(), self.database.writing():
                if move_under_way(self.folder) and points_at(self.folder, self._address):
                    self.backups.remove_with_records()
                    point_at(self.folder, server_of(self.folder))

    def file_waiting_visits(self) -> int:
        """File the visits that a closed window kept on this computer while the server was away, and count them."""
        return self.outbox.file_all(self.visits) if self.outbox else 0

    def finish_encrypting(self, progress: Progress = silent) -> None:
        keyring = self.audit.login
        if isinstance(self.database, File) and isinstance(keyring, Keyring) and not keyring.secrets().is_settled:
            apply_newest_key(self.database, self.backups, keyring, progress)
            self.audit.note("Encrypted the records with a new key")


def _server(place: Place, login: Login | None) -> Database:
    from bodyscan_gui.records.server_login import ServerLogin, read_accounts

    if isinstance(login, ServerLogin):
        return login.server
    if not (place.address and (place.address.owner or "PGUSER" in os.environ)):
        raise SignInError(PROTECTED)
    server = place.owned_server()
    with server.reading() as db:
        if read_accounts(db):
            raise SignInError(PROTECTED)
    return server
