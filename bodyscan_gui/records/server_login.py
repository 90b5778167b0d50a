"""Accounts on a server, where each is a login of its own and no workstation keeps a secret."""

import hmac
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from bodyscan_gui.records import passwords
from bodyscan_gui.records.address import Address
from bodyscan_gui.records.database import Connection, add_missing
from bodyscan_gui.records.errors import SignInError
from bodyscan_gui.records.login import ENDED, Account, Login
from bodyscan_gui.records.roles import Role
from bodyscan_gui.records.rooms import Room
from bodyscan_gui.records.server import Server
from bodyscan_gui.records.server_rules import accounts, admit_accounts
from bodyscan_gui.records.settings import read_setting
from bodyscan_gui.records.tables import settings

OUTBOX_KEY = "outbox_key"


class ServerLogin(Login):
    def __init__(self, address: Address, name: str, password: str, folder: Path) -> None:
        self.name = name
        with passwords.guess(folder, name):
            secret = passwords.server_secret(name, password)
            self.server = Server(address, (address.login_of(passwords.account_key(name)), secret))
            try:
                account = self._own()
            except SignInError:
                # A login derives from the database's name, so the server cannot say which of the three is mistyped.
                raise SignInError(f"The name or the password is wrong for the database {address.database!r}.") from None
            # A server may be set to trust every connection from its own computer.
            if passwords.scram_verifier(secret, like=account.verifier) != account.verifier:
                raise SignInError(passwords.WRONG)
        self.name, self.server.password_salt = account.name, account.salt
        self.room = Room(self.server, folder)
        with self.server.reading() as db:
            self.outbox_key = bytes.fromhex(read_setting(db, OUTBOX_KEY))

    def role(self) -> Role:
        return self._own().role

    def accounts(self) -> dict[str, Account]:
        with self.server.reading() as db:
            return read_accounts(db)

    @contextmanager
    def changing(self) -> Iterator[dict[str, Account]]:
        with self.server.writing() as db:
            wanted = read_accounts(db)
            yield wanted
            write_accounts(db, self.server, wanted)

    def has_password(self, password: str) -> bool:
        return hmac.compare_digest(passwords.server_secret(self.name, password), self.server.login[1])

    def follow_password(self, password: str) -> None:
        self.server.login = self.server.login[0], passwords.server_secret(self.name, password)
        self.server.password_salt = b""
        self.server.password_salt = self._own().salt

    def _own(self) -> Account:
        if account := self.accounts().get(passwords.account_key(self.name)):
            return account
        raise SignInError(ENDED)


def read_accounts(db: Connection) -> dict[str, Account]:
    """Only an administrator, or the owner, sees others'."""
    rows = db.execute(accounts.select())
    found = (Account(row.name, Role(row.role), row.salt, row.public_key, row.verifier) for row in rows)
    return {each.key: each for each in found}


def write_accounts(db: Connection, server: Server, wanted: dict[str, Account], outbox_key: str = "") -> None:
    """A trigger makes, alters and drops the logins. A server without an outbox key gets this one, or a new one."""
    if server.is_owner and wanted:
        admit_accounts(db, server.address.group)
        add_missing(db, settings, {"name": OUTBOX_KEY, "value": outbox_key or secrets.token_hex(32)})
    present = read_accounts(db)
    for key in present.keys() | wanted.keys():
        login = server.address.login_of(key)
        if key not in wanted:
            db.execute(accounts.delete().filter_by(login=login))
        elif key not in present:
            db.execute(accounts.insert(), {"login": login, **asdict(wanted[key])})
        elif wanted[key] != present[key]:
            db.execute(accounts.update().filter_by(login=login), asdict(wanted[key]) | {"name": present[key].name})
