"""The window's access to the records. Calls run on a worker, so a slow disk or another instance stalls nothing."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.errors import RestoreNeededError, SignInError, UnreachableError
from bodyscan_gui.records.folder import default_folder, is_protected, points_at_server
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.roles import Role
from bodyscan_gui.support.plural import count_of
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.state.jobs import JobRunner, Lane

if TYPE_CHECKING:
    from bodyscan_gui.records.login import Login
    from bodyscan_gui.records.place import Place
    from bodyscan_gui.records.store import Records

T = TypeVar("T")

_UPKEEP_EVERY_MS = 3_600_000
_POLL_EVERY_MS = 750
FOR_ADMINISTRATORS = "Only an administrator may change what reports say: the letterhead, cut-offs and calibration."
NEEDS_ACCOUNT = "Sign in to see the records."


class RecordsAccess(QObject):
    changed = Signal()
    """Something was done to the records other than saving the visit on screen."""
    written = Signal()
    """Somebody has written to the records, perhaps in another room."""
    staff_changed = Signal()
    signed_in = Signal()
    sign_in_needed = Signal(str)
    away_changed = Signal()
    stop_changed = Signal()
    restored = Signal(str)
    """A sentence for the user, once stopped records work again."""

    def __init__(self, data_dir: Path | None, jobs: JobRunner) -> None:
        super().__init__()
        self.data_dir, self._jobs = data_dir, jobs
        self._records: Records | None = None
        self._opening = threading.Lock()
        self.staff = ""
        """Who signed in last. It is empty only before the first sign-in."""
        self.login: Login | None = None
        self.role = Role.STAFF
        self.away = ""
        """Why the server cannot be reached."""
        self._pulse: object = None
        self._poll_timer = QTimer(self, singleShot=True, interval=_POLL_EVERY_MS)
        self._poll_timer.timeout.connect(self._poll)
        self.stop: RestoreNeededError | None = None
        """Why nothing can be done until a backup is restored."""
        jobs.failed.connect(self.look)
        self._upkeep = QTimer(self, interval=_UPKEEP_EVERY_MS)
        self._upkeep.timeout.connect(self.keep_up)

    def records(self) -> "Records":
        """For workers. Until the records have opened, each call tries again and raises the cause."""
        from bodyscan_gui.records.store import Records

        with self._opening:
            login, records = self.require_login(), self._records
            try:
                if records is None or records.audit.login is not login:
                    records = self._records = Records(self.data_dir, password=login, upkeep=False)
                records.database.require_usable()
            except RestoreNeededError as error:
                self._set_stop(error)
                raise
            except SignInError as error:
                self.sign_in_needed.emit(str(error))
                raise
            self._set_stop(None)
        return records

    def require_login(self) -> "Login":
        if (login := self.login) is None:
            raise SignInError(NEEDS_ACCOUNT)
        return login

    def place(self) -> "Place":
        from bodyscan_gui.records.place import Place

        return Place.of(self.data_dir)

    def is_on_server(self) -> bool:
        return points_at_server(self.data_dir or default_folder())

    def has_accounts(self) -> bool:
        return self.is_on_server() or is_protected(self.data_dir or default_folder())

    def may_configure(self) -> bool:
        """Whether the settings that change what a signed report says may be changed. The demo may, before set-up."""
        return not self.has_accounts() or (self.login is not None and self.role is Role.ADMINISTRATOR)

    def use(self, login: "Login", role: Role) -> None:
        is_first = not self.staff
        self.login, self.staff, self.role = login, login.name, role
        self.staff_changed.emit()
        self.signed_in.emit()
        self.changed.emit()
        self._poll_timer.start()
        self.keep_up()
        if is_first:
            self.change(lambda records, _: records.file_waiting_visits(), self._tell_filed)

    def sign_out(self) -> None:
        self.login = None

    def _tell_filed(self, count: int) -> None:
        if count:
            visits = count_of(count, "unsigned visit")
            self.restored.emit(f"Work that waited for the server is now filed, in {visits}.")

    def _poll(self) -> None:
        """Poll for other rooms' writes, a changed role, and a server that has gone or come back."""
        login = self.login

        def read(_: Progress) -> tuple[object, Role] | InputError:
            try:
                records = self.records()
                return records.database.pulse(), records.audit.role
            except InputError as error:
                return error

        def take(outcome: tuple[object, Role] | InputError) -> None:
            if self.login:
                self._poll_timer.start()
            if login is not self.login:
                return
            if (away := str(outcome) if isinstance(outcome, UnreachableError) else "") != self.away:
                self.away = away
                self.away_changed.emit()
            if isinstance(outcome, SignInError):
                self.sign_out()
                self.sign_in_needed.emit(str(outcome))
            elif isinstance(outcome, tuple):
                before, (self._pulse, self.role) = (self._pulse, self.role), outcome
                if before[0] != self._pulse:
                    self.written.emit()
                if before[1] is not self.role:
                    self.staff_changed.emit()

        self._jobs.submit(Lane.RECORDS, read, take, on_failed=lambda _: self._poll_timer.start())

    def look(self) -> None:
        """After a failure, find out whether it has stopped the records."""
        if self.stop is None:
            self.ask(lambda _: None, on_failed=lambda _: None)

    def _set_stop(self, stop: RestoreNeededError | None) -> None:
        before, self.stop = self.stop, stop
        if bool(before) != bool(stop):
            self.stop_changed.emit()

    def ask(self, work: "Callable[[Records], T]", on_done: Callable[[T], object] | None = None, **options: Any) -> None:
        """Quick work, in order with the saves."""
        self._jobs.submit(Lane.RECORDS, lambda _: work(self.records()), on_done, **options)

    def change(
        self,
        work: "Callable[[Records, Progress], T]",
        on_done: Callable[[T], object] | None = None,
        *,
        lane: Lane = Lane.RECORDS,
        **options: Any,
    ) -> None:
        def finish(outcome: T) -> None:
            self.changed.emit()
            if on_done:
                on_done(outcome)

        self._jobs.submit(
            lane, lambda progress: work(self.records(), progress), finish, on_cancelled=self.changed.emit, **options
        )

    def hides_for(self, name: str, patient_id: str) -> bool:
        """The one read on the window's thread, for a dialog that must not show a weight even for a moment."""
        try:
            return bool(self.away) or self.records().patients.asks_for_hiding(Identity(name, patient_id))
        except InputError:
            return False

    def keep_up(self) -> None:
        """Hourly, so that a window left open for weeks still makes each day's backup."""

        def work(progress: Progress) -> str:
            records = self.records()
            records.keep_up(progress)
            return records.upkeep_problem

        if self.login is None:
            return
        self._upkeep.start()
        self._jobs.submit(Lane.BACKUP, work, lambda problem: self._jobs.failed.emit(problem) if problem else None)
