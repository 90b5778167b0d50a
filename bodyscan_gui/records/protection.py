"""Giving records their first account, and an administrator back when every password is lost."""

from contextlib import suppress

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.address import Address
from bodyscan_gui.records.audit import Audit
from bodyscan_gui.records.errors import DamagedError
from bodyscan_gui.records.folder import is_protected
from bodyscan_gui.records.keyring import Keyring
from bodyscan_gui.records.login import Account
from bodyscan_gui.records.place import Place
from bodyscan_gui.records.roles import Role
from bodyscan_gui.records.store import Records
from bodyscan_gui.support.files import FilePath
from bodyscan_gui.support.progress import Progress, silent


def protect_records(
    data_dir: FilePath | None,
    staff: str,
    password: str,
    *,
    server: str | Address | None = None,
    progress: Progress = silent,
) -> str:
    """Make `staff` the administrator, and encrypt a folder's records and automatic backups in place.

    Args:
        data_dir: The records' folder, or None for this user's own. It may be new.
        staff: The administrator's name.
        password: At least ten characters.
        server: A PostgreSQL address that names the database's owner, in place of the folder.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Returns:
        The recovery key, which is kept nowhere. A server has none.

    Raises:
        InputError: If the records are protected already, or the password is weak. After a kill, the same call goes on.
    """
    place, account = Place.of(data_dir, server), Account.new(staff, Role.ADMINISTRATOR, password)
    if place.address:
        _set_on_server(place, account, "Protected the records", is_first=True)
        return ""
    recovery_key = "" if is_protected(place.folder) else begin_protecting(place, account)
    records = Records(place.folder, staff, password=password, upkeep=False)
    if not recovery_key:
        if isinstance(keyring := records.audit.login, Keyring) and keyring.secrets().is_settled:
            raise InputError(f"The records in {place.folder} are protected already.")
        recovery_key = records.accounts.new_recovery_key()
    records.finish_encrypting(progress)
    return recovery_key


def begin_protecting(place: Place, administrator: Account) -> str:
    """Make the keyring, and return the recovery key. The first upkeep encrypts the files."""
    file = place.file(None, create=True, checked=False)
    # Another program's file is refused. A damaged one is for the administrator to restore.
    with suppress(DamagedError):
        file.checked_version()
    return Keyring.create(place.folder, [administrator], has_plain_files=True)


def recover_access(
    data_dir: FilePath | None, staff: str, password: str, recovery_key: str = "", *, server: str | Address | None = None
) -> None:
    """Make `staff` an administrator with this password, when no administrator can sign in.

    Args:
        data_dir: The records' folder, or None for this user's own.
        staff: A new account's name, or an existing one's.
        password: The new password.
        recovery_key: As it was printed when the folder was protected.
        server: A PostgreSQL address that names the database's owner, who needs no recovery key.

    Raises:
        InputError: If the recovery key is wrong, or the password is weak.
    """
    place, account = Place.of(data_dir, server), Account.new(staff, Role.ADMINISTRATOR, password)
    if place.address:
        _set_on_server(place, account, "Was made an administrator by the database's owner", is_first=False)
        return
    with Keyring.recover(place.folder, recovery_key).changing() as accounts:
        accounts[account.key] = account
    # Damaged records must not keep out the administrator who is to restore them.
    with suppress(DamagedError):
        Records(place.folder, staff, password=password, upkeep=False).audit.note("Used the recovery key")


def _set_on_server(place: Place, account: Account, action: str, *, is_first: bool) -> None:
    from bodyscan_gui.records.server_login import read_accounts, write_accounts

    server = place.owned_server()
    with server.writing() as db:
        if (accounts := read_accounts(db)) and is_first:
            raise InputError("The records on this server are protected already.")
        write_accounts(db, server, accounts | {account.key: account})
        Audit(server, account.name).log(db, action)
