"""Making a backup the records, in a folder or on a server."""

import shutil
from contextlib import suppress
from pathlib import Path

from nacl.utils import random

from bodyscan_gui.errors import InputError
from bodyscan_gui.records import erasure, migrations, vault
from bodyscan_gui.records.address import Address
from bodyscan_gui.records.audit import Audit
from bodyscan_gui.records.backups import Backups, holds_patients_or_damage
from bodyscan_gui.records.copying import copy_tables, holds_patients
from bodyscan_gui.records.embedded import File
from bodyscan_gui.records.encryption import apply_newest_key
from bodyscan_gui.records.errors import DamagedError, NotAllowedError, SignInError
from bodyscan_gui.records.folder import BACKUPS_NAME, KEYS_NAME, is_protected, make_private_file, rename_durably
from bodyscan_gui.records.keyring import Keyring
from bodyscan_gui.records.login import Account, Login
from bodyscan_gui.records.place import PROTECTED, Place
from bodyscan_gui.records.rewriting import rewrite
from bodyscan_gui.records.roles import Role
from bodyscan_gui.records.salvage import copy_readable_rows, drop_damaged_rows
from bodyscan_gui.records.settings import read_setting
from bodyscan_gui.records.witness import RESTORED, SALVAGED
from bodyscan_gui.support.files import FilePath
from bodyscan_gui.support.progress import Progress, part_of, silent

_ACTION = "restore a backup"


def restore_backup(
    backup: FilePath,
    passphrase: str = "",
    data_dir: FilePath | None = None,
    staff: str = "",
    *,
    password: str | Login = "",
    server: str | Address | None = None,
    overwrite: bool = False,
    salvage: bool = False,
    progress: Progress = silent,
) -> str | None:
    """Make a backup the records of a data folder, even one whose records are damaged or absent. Accounts stay.

    Args:
        backup: An encrypted backup or an automatic one.
        passphrase: Of an encrypted backup.
        data_dir: The records' folder. By default, this user's own.
        staff: Who is at work, for signatures and the audit trail.
        password: Of an administrator. Records that are not protected yet become so, with this account.
        server: A PostgreSQL address that names the database's owner, in place of the folder.
        overwrite: Whether to replace records that hold patients. A folder's are kept as a backup.
        salvage: Whether to take the whole visits of a damaged file, which may be the records themselves.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Returns:
        The recovery key of a folder that this has protected, and otherwise None.

    Raises:
        InputError: If the backup is damaged, the passphrase is wrong, or there are records already. Nothing is then
            changed.
    """
    place, source = Place.of(data_dir, server), Path(backup)
    if place.address:
        _restore_on_server(place, source, passphrase, staff, password, overwrite, salvage, progress)
        return None
    new_account, login = None, password if isinstance(password, Login) else None
    if password and isinstance(password, str):
        if is_protected(place.folder):
            login = place.sign_in(staff, password)
        else:
            new_account = Account.new(staff, Role.ADMINISTRATOR, password)
    database = place.file(login, create=True, checked=False)
    audit = Audit(database, staff, login)
    audit.require(Role.ADMINISTRATOR, _ACTION)
    backups, present = Backups(database, audit, place.folder), database.beside(database.path)
    with suppress(DamagedError):
        # Or a patient whose deletion was cut short would come back.
        if database.checked_version() == migrations.newest():
            erasure.finish_erasures(database, backups)
    if not overwrite and holds_patients_or_damage(present):
        raise InputError(f"{place.folder} holds records already: replace them with --overwrite.")
    if source.resolve() == present.path.resolve() and (not salvage or present.is_whole()):
        raise InputError(f"{source} is the records themselves: choose a backup.")
    keys = [random(32)] if new_account else list(present.known_keys())
    recovery_key = None
    with backups.locked() as scratch:
        keys += _keys_beside(source, place, staff, password)
        incoming = _checked_copy(source, passphrase, File(scratch, lambda: keys), keys, salvage, progress)
        with incoming.writing() as db:
            Audit(incoming, audit.staff).log(db, SALVAGED if salvage else RESTORED)
        if new_account:
            recovery_key = Keyring.create(place.folder, [new_account], has_plain_files=True)
            present = File(present.path, Keyring.recover(place.folder, recovery_key).keys)
        backups.set_aside(present, scratch.with_suffix(".old.tmp"), part_of(progress, 0.5, 0.9))
        if incoming.key() != present.known_keys()[0]:
            keys.append(present.known_keys()[0])
            rewrite(incoming, scratch.with_suffix(".keyed.tmp"), key=keys[-1])
        with present.alone():
            rename_durably(scratch, present.path)
        database.mark.unlink(missing_ok=True)
    if recovery_key:
        apply_newest_key(present, backups, Keyring.recover(place.folder, recovery_key), silent)
    return recovery_key


def _restore_on_server(
    place: Place,
    source: Path,
    passphrase: str,
    staff: str,
    password: str | Login,
    overwrite: bool,
    salvage: bool,
    progress: Progress,
) -> None:
    from bodyscan_gui.records.server_login import OUTBOX_KEY, read_accounts, write_accounts

    if not (place.address and place.address.owner) or isinstance(password, Login):
        raise InputError("Only the database's owner can restore a server: run `bodyscan restore` with --server OWNER@…")
    server = place.owned_server()
    with server.reading() as db:
        accounts, outbox_key = read_accounts(db), read_setting(db, OUTBOX_KEY)
    if accounts:
        if not password:
            raise SignInError(PROTECTED)
        Audit(server, staff, place.sign_in(staff, password)).require(Role.ADMINISTRATOR, _ACTION)
    elif password:
        first = Account.new(staff, Role.ADMINISTRATOR, password)
        accounts = {first.key: first}
    if not overwrite and holds_patients(server):
        raise InputError("The server holds records already: back them up, and replace them with --overwrite.")
    audit = Audit(server, staff)
    with Backups(server, audit, place.folder).locked() as scratch:
        keys = [random(32) if password else b"", *_keys_beside(source, place, staff, password)]
        incoming = _checked_copy(source, passphrase, File(scratch, lambda: keys), keys, salvage, progress)
        with incoming.reading() as rows, server.writing() as db:
            copy_tables(rows, db, part_of(progress, 0.5, 1))
            write_accounts(db, server, accounts, outbox_key)
            audit.log(db, RESTORED)


def _keys_beside(source: Path, place: Place, staff: str, password: str | Login) -> list[bytes]:
    """An automatic backup of another folder opens for an administrator of that folder."""
    is_anothers = source.resolve().parent not in (place.folder.resolve(), place.folder.resolve() / BACKUPS_NAME)
    if not (is_anothers and (source.parent / KEYS_NAME).exists()) or vault.is_encrypted(source):
        return []
    if not (password and isinstance(password, str)):
        raise InputError("That backup is of another protected folder: run `bodyscan restore` as its administrator.")
    keyring = Keyring.sign_in(source.parent, staff, password)
    if keyring.role() is not Role.ADMINISTRATOR:
        raise NotAllowedError(f"Only an administrator may {_ACTION}.")
    return list(keyring.keys())


def _checked_copy(
    source: Path, passphrase: str, incoming: File, keys: list[bytes], salvage: bool, progress: Progress
) -> File:
    """The backup as a whole file of today's version. `keys` are those of `incoming`, and gain the backup's own."""
    scratch = incoming.path
    make_private_file(scratch)
    keys.append(b"")
    if not vault.is_encrypted(source):
        shutil.copyfile(source, scratch)
    elif key := vault.decrypt(source, scratch, vault.keys_from(passphrase), part_of(progress, 0, 0.5)):
        if not keys[0]:
            raise InputError(
                "This backup is of protected records: name their administrator (--staff, --password-file)."
            )
        keys.append(key)
    if salvage and scratch.stat().st_size:
        damaged = scratch.rename(scratch.with_suffix(".damaged.tmp"))
        copy_readable_rows(incoming.beside(damaged), incoming)
        damaged.unlink()
        drop_damaged_rows(incoming)
    if salvage and not holds_patients_or_damage(incoming):
        raise InputError(f"No whole visit could be read from {source.name}. Nothing was changed.")
    if not incoming.is_whole() or not incoming.checked_version():
        raise InputError(f"{source.name} is not a BodyScan backup, or is damaged. Nothing was changed.")
    incoming.upgrade()
    return incoming
