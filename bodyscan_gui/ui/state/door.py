"""Who may use the window: setting up, signing in, and locking when nobody is at work."""

from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication, QObject, QTimer, Signal

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.errors import SignInError, UnreachableError
from bodyscan_gui.records.roles import Role
from bodyscan_gui.ui.state.archive import RecordsAccess
from bodyscan_gui.ui.state.jobs import JobRunner, Lane, unwatched

if TYPE_CHECKING:
    from bodyscan_gui.records.login import Login

IDLE_MS = 600_000


class DoorStage(Enum):
    OPEN = auto()
    SET_UP = auto()
    CONNECT = auto()
    RECOVERY_KEY = auto()
    SIGN_IN = auto()
    RECOVER = auto()


_SIGNED_IN = (DoorStage.OPEN, DoorStage.RECOVERY_KEY)


class Door(QObject):
    """Locking hides the work and stops none of it, so the visit on screen is there for whoever signs in next."""

    changed = Signal()
    refused = Signal(str)
    told = Signal(str)

    def __init__(self, archive: RecordsAccess, jobs: JobRunner) -> None:
        super().__init__()
        self._archive, self._jobs = archive, jobs
        self.stage = DoorStage.SIGN_IN if archive.has_accounts() else DoorStage.SET_UP
        self.recovery_key, self.is_busy = "", False
        self._unconfirmed_keys: dict[str, str] = {}
        """By account: a recovery key that the lock hid before it was written down."""
        self.idle = QTimer(self, singleShot=True, interval=IDLE_MS)
        self.idle.timeout.connect(self.lock)
        archive.sign_in_needed.connect(self._ask_again)
        if app := QCoreApplication.instance():
            app.aboutToQuit.connect(self.leave_room)

    def go(self, stage: DoorStage) -> None:
        self.stage = stage
        self.restart_idle_timer()
        self.changed.emit()

    def restart_idle_timer(self) -> None:
        if self.stage in _SIGNED_IN and self._archive.login:
            self.idle.start()

    def lock(self) -> None:
        if self.stage in _SIGNED_IN:
            if self.recovery_key:
                self._unconfirmed_keys = {self._archive.staff: self.recovery_key}
            self.recovery_key = ""
            self.go(DoorStage.SIGN_IN)

    def set_up(self, name: str, password: str) -> None:
        def work() -> "tuple[Login, str]":
            from bodyscan_gui.records.login import Account
            from bodyscan_gui.records.protection import begin_protecting

            place = self._archive.place()
            key = begin_protecting(place, Account.new(name, Role.ADMINISTRATOR, password))
            return place.sign_in(name, password), key

        self._enter(work)

    def sign_in(self, name: str, password: str) -> None:
        def work() -> "tuple[Login, str]":
            from bodyscan_gui.records import passwords

            place, login = self._archive.place(), self._archive.login
            is_same = login and passwords.account_key(name) == passwords.account_key(login.name)
            if not (login and is_same and self._archive.away):
                try:
                    return place.sign_in(name, password), ""
                except UnreachableError:
                    if not (login and is_same):
                        raise
            with passwords.guess(place.folder, name):
                if not login.has_password(password):
                    raise SignInError(passwords.WRONG)
            return login, ""

        self._enter(work)

    def connect_to(self, server: str, name: str, password: str) -> None:
        def work() -> "tuple[Login, str]":
            from bodyscan_gui.records.moving import connect_to_server

            return connect_to_server(self._archive.data_dir, server, name, password), ""

        self._enter(work)

    def recover(self, recovery_key: str, name: str, password: str) -> None:
        def work() -> "tuple[Login, str]":
            from bodyscan_gui.records.protection import recover_access

            recover_access(self._archive.data_dir, name, password, recovery_key)
            return self._archive.place().sign_in(name, password), ""

        self._enter(work)

    def show_recovery_key(self, key: str) -> None:
        self.recovery_key, self._unconfirmed_keys = key, {}
        self.go(DoorStage.RECOVERY_KEY)

    def leave_recovery_key(self) -> None:
        self.recovery_key = ""
        self.go(DoorStage.OPEN if self._archive.login else DoorStage.SIGN_IN)

    def leave_room(self) -> None:
        """Tell the server that no visit waits on this computer, if none does."""
        if (login := self._archive.login) and login.room and not self._archive.away:
            with suppress(InputError):
                login.room.leave()

    def _enter(self, work: "Callable[[], tuple[Login, str]]") -> None:
        def admit() -> "tuple[Login, Role, str]":
            login, key = work()
            if login is self._archive.login:
                return login, self._archive.role, key
            if login.room:
                login.room.join()
            return login, login.role(), key

        def finish(outcome: "tuple[Login, Role, str]") -> None:
            login, role, key = outcome
            self.recovery_key = key or self._unconfirmed_keys.pop(login.name, "")
            self.is_busy = False
            self._archive.use(login, role)
            self.go(DoorStage.RECOVERY_KEY if self.recovery_key else DoorStage.OPEN)

        def refuse(cause: str) -> None:
            self.is_busy = False
            self.changed.emit()
            self.refused.emit(cause)

        self.is_busy = True
        self.changed.emit()
        self._jobs.submit(Lane.SIGN_IN, unwatched(admit), finish, on_failed=refuse)

    def _ask_again(self, cause: str) -> None:
        if self.stage is DoorStage.OPEN:
            self.go(DoorStage.SIGN_IN)
            self.refused.emit(cause)
