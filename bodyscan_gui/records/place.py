"""Where the records are, and signing in there."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.address import Address, move_under_way, point_at, server_of
from bodyscan_gui.records.errors import MovedAwayError, SignInError
from bodyscan_gui.records.folder import (
    default_folder,
    is_protected,
    make_private_file,
    make_private_folder,
    points_at_server,
    require_local,
)
from bodyscan_gui.records.keyring import Keyring
from bodyscan_gui.records.login import MOVED, Login
from bodyscan_gui.support.files import FilePath

if TYPE_CHECKING:
    from bodyscan_gui.records.guard import GuardedDatabase
    from bodyscan_gui.records.server import Server

FILE_NAME = "records.sqlite"
PROTECTED = "These records are protected: give the name and password of an account (--staff, --password-file)."


@dataclass(frozen=True)
class Place:
    folder: Path
    """With a server, it holds only what this computer needs to remember."""
    address: Address | None

    @classmethod
    def of(cls, data_dir: FilePath | None, server: str | Address | None = None) -> "Place":
        folder = default_folder() if data_dir is None else Path(data_dir).expanduser().absolute()
        return cls(folder, Address.parse(server) if isinstance(server, str) else server or server_of(folder))

    @property
    def witness_path(self) -> Path:
        return self.folder / f"last-audit-entry-{hashlib.sha256(str(self.address or '').encode()).hexdigest()[:8]}"

    def sign_in(self, name: str, password: str) -> Login:
        if not name.strip():
            raise SignInError("A password needs the name of its account (--staff).")
        try:
            if self.address:
                from bodyscan_gui.records.server_login import ServerLogin

                return ServerLogin(self.address, name, password, self.folder)
            if not is_protected(self.folder):
                raise InputError(f"The records in {self.folder} have no accounts: `bodyscan records protect` adds one.")
            return Keyring.sign_in(self.folder, name, password)
        except MovedAwayError as moved:
            if moved.move_id != move_under_way(self.folder):
                raise
            # The move to this folder was cut short just before its last step.
            point_at(self.folder, None)
            raise SignInError("The records have moved to this computer: sign in again.") from None
        except OSError as error:
            raise InputError(f"{self.folder} cannot be used: {error.strerror}.") from error

    def owned_server(self) -> "Server":
        """As the database's owner, with today's tables."""
        from bodyscan_gui.records import migrations
        from bodyscan_gui.records.server import Server

        assert self.address is not None
        server = Server(self.address)
        if (version := server.checked_version()) < migrations.newest():
            if not version:
                self.witness_path.unlink(missing_ok=True)
            server.upgrade()
        return server

    def file(self, login: Login | None, *, create: bool, checked: bool) -> "GuardedDatabase":
        from bodyscan_gui.records.guard import GuardedDatabase

        database = GuardedDatabase(self.folder / FILE_NAME, partial(self._keys, login))
        try:
            require_local(self.folder)
            database.known_keys()
            if checked:
                database.check()
            if not create and not database.path.exists():
                raise InputError(f"There are no records in {self.folder}.")
            make_private_folder(self.folder)
            make_private_file(database.path)
            make_private_file(database.gate)
        except OSError as error:
            raise InputError(f"{self.folder} cannot hold the records: {error.strerror}.") from error
        return database

    def _keys(self, login: Login | None) -> Sequence[bytes]:
        """Asked at each use, since somebody may protect the folder or move the records meanwhile."""
        if points_at_server(self.folder):
            raise SignInError(MOVED)
        if isinstance(login, Keyring):
            return login.keys()
        if is_protected(self.folder):
            raise SignInError(PROTECTED)
        return [b""]
