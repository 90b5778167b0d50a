"""Adding, changing and removing the accounts of protected records."""

from collections.abc import Callable
from dataclasses import replace

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.audit import Audit
from bodyscan_gui.records.keyring import Keyring, renew_recovery_key
from bodyscan_gui.records.login import Account, Login
from bodyscan_gui.records.passwords import account_key
from bodyscan_gui.records.roles import Role

_ACTION = "manage accounts"


class Accounts:
    """Anybody may change their own password. The rest is for an administrator."""

    def __init__(self, audit: Audit, change_key: Callable[[], None]) -> None:
        self._audit, self._change_key = audit, change_key

    def all(self) -> list[Account]:
        self._audit.require(Role.ADMINISTRATOR, _ACTION)
        return [account for _, account in sorted(self._login.accounts().items())]

    def add(self, name: str, role: Role | str, password: str) -> None:
        self._audit.require(Role.ADMINISTRATOR, _ACTION)
        account = Account.new(name, _role(role), password)
        with self._login.changing() as accounts:
            if accounts.setdefault(account.key, account) is not account:
                raise InputError(f"{account.name} has an account already.")
        self._audit.note(f"Added the account of {account.name}, as {account.role}")

    def remove(self, name: str, *, finish: bool = True) -> None:
        """Their access ends at once, and a folder then gets a new key: now or, without `finish`, at the next upkeep."""
        self._require_anothers(name)
        with self._login.changing() as accounts:
            account = accounts.pop(_find(accounts, name).key)
        self._audit.note(f"Removed the account of {account.name}")
        if finish:
            self._change_key()

    def set_role(self, name: str, role: Role | str) -> None:
        self._require_anothers(name)
        with self._login.changing() as accounts:
            account = _find(accounts, name)
            accounts[account.key] = replace(account, role=_role(role))
        self._audit.note(f"Gave {account.name} the role {_role(role)}")

    def set_password(self, name: str, password: str) -> None:
        if not (is_own := account_key(name) == account_key(self._login.name)):
            self._audit.require(Role.ADMINISTRATOR, _ACTION)
        made = Account.new(name, Role.STAFF, password)
        with self._login.changing() as accounts:
            account = _find(accounts, name)
            accounts[account.key] = replace(made, name=account.name, role=account.role)
        if is_own:
            self._login.follow_password(password)
        self._audit.note(f"Changed the password of {account.name}")

    def new_recovery_key(self) -> str:
        """The one before stops working."""
        self._audit.require(Role.ADMINISTRATOR, _ACTION)
        if not isinstance(self._login, Keyring):
            raise InputError("A server needs no recovery key: its own administrator can give an account back.")
        with self._login.editing() as secrets:
            recovery_key = renew_recovery_key(secrets)
        self._audit.note("Made a new recovery key")
        return recovery_key

    @property
    def _login(self) -> Login:
        if self._audit.login is None:
            raise InputError("These records have no accounts: protect them first, with `bodyscan records protect`.")
        return self._audit.login

    def _require_anothers(self, name: str) -> None:
        """So that one administrator always stays."""
        self._audit.require(Role.ADMINISTRATOR, _ACTION)
        if account_key(name) == account_key(self._login.name):
            raise InputError("Only another administrator can remove your account or change your role.")


def _find(accounts: dict[str, Account], name: str) -> Account:
    if account := accounts.get(account_key(name)):
        return account
    raise InputError(f"There is no account named {name!r}.")


def _role(role: Role | str) -> Role:
    if role not in list(Role):
        raise InputError(f"The role is one of: {', '.join(Role)}.")
    return Role(role)
