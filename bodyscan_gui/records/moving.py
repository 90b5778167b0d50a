"""Moving the records, with their accounts, from a folder to a server and back."""

import uuid
from pathlib import Path

from sqlalchemy import func, select

from bodyscan_gui.errors import InputError
from bodyscan_gui.records import rotation
from bodyscan_gui.records.address import Address, move_under_way, point_at, points_at
from bodyscan_gui.records.audit import Audit
from bodyscan_gui.records.copying import copy_tables, copy_to_file, holds_patients
from bodyscan_gui.records.embedded import File
from bodyscan_gui.records.folder import BACKUPS_NAME, is_protected, make_private_folder, rename_durably, require_local
from bodyscan_gui.records.keyring import Keyring
from bodyscan_gui.records.login import Login
from bodyscan_gui.records.place import FILE_NAME, Place
from bodyscan_gui.records.roles import Role
from bodyscan_gui.records.server import Server
from bodyscan_gui.records.server_login import read_accounts, write_accounts
from bodyscan_gui.records.store import Records
from bodyscan_gui.records.witness import MOVED_TO_SERVER
from bodyscan_gui.support.files import FilePath
from bodyscan_gui.support.progress import Progress, silent

_ACTION = "move the records"


def move_to_server(records: Records, server: str | Address, progress: Progress = silent) -> None:
    """Copy protected records and their accounts to PostgreSQL, check the copy, and point the data folder at it.

    The folder's records and automatic backups are then removed.

    Args:
        records: Opened by an administrator. Open them again afterwards.
        server: The address of an empty database, which names its owner.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Raises:
        InputError: If the server holds records already. Nothing is then changed.
    """
    records.audit.require(Role.ADMINISTRATOR, _ACTION)
    file, login, place = records.database, records.audit.login, Place.of(records.folder, server)
    if not isinstance(file, File):
        raise InputError("These records are on a server already.")
    if login is None:
        raise InputError("Records on a server need accounts: protect these first, with `bodyscan records protect`.")
    records.finish_encrypting()
    records.finish_deleting()
    target = place.owned_server()
    if holds_patients(target):
        raise InputError("That database holds records already: choose an empty one.")
    if not file.is_whole():
        raise InputError("The records are damaged: restore a backup first.")
    records.audit.note("Began to move the records to a server")
    with records.backups.locked(), file.alone():
        with file.connected(through_gate=False) as source, target.writing() as db:
            copy_tables(source, db, progress)
            write_accounts(db, target, login.accounts())
            Audit(target, login.name).log(db, MOVED_TO_SERVER)
        point_at(records.folder, target.address, uuid.uuid4().hex)
        records.backups.remove_with_records()
        point_at(records.folder, target.address)


def move_to_folder(records: Records, progress: Progress = silent, *, abandon_rooms: bool = False) -> str:
    """Bring the records and their accounts into this computer's data folder, check the copy, and empty the server.

    Args:
        records: Opened by an administrator. Open them again afterwards.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.
        abandon_rooms: Whether to move although a visit may wait on another computer, such as one that is broken.

    Returns:
        The folder's new recovery key.

    Raises:
        InputError: If the folder holds records of its own, or another room may have a visit that is not filed.
    """
    records.audit.require(Role.ADMINISTRATOR, _ACTION)
    server, folder, room = records.database, records.folder, records.audit.login and records.audit.login.room
    if not (isinstance(server, Server) and room):
        raise InputError("These records are not on a server with accounts.")
    require_local(folder)
    make_private_folder(folder)
    records.finish_moving()
    if _has_work(folder):
        raise InputError(f"{folder} holds records of its own: choose another data folder.")
    records.file_waiting_visits()
    # One transaction, so that the server either keeps everything or has handed everything over.
    with records.backups.locked() as scratch, server.writing() as db:
        if (others := room.others(db)) and not abandon_rooms:
            raise InputError(
                f"BodyScan is open, or a visit may be waiting, on {', '.join(others)}. Sign in there, and close it."
            )
        point_at(folder, server.address, move_id := uuid.uuid4().hex)
        records.audit.log(db, "Moved the records off the server")
        recovery_key = Keyring.create(folder, list(read_accounts(db).values()), has_plain_files=False)
        copy_to_file(db, File(scratch, Keyring.recover(folder, recovery_key).keys), progress)
        rename_durably(scratch, folder / FILE_NAME)
        db.execute(select(func.close_after_move(move_id)))
    point_at(folder, None)
    return recovery_key


def connect_to_server(data_dir: FilePath | None, server: str | Address, staff: str, password: str) -> Login:
    """Point a computer without records of its own at the clinic's server, once an account has signed in there."""
    place = Place.of(data_dir, server)
    is_same_server = points_at(place.folder, place.address)
    if not is_same_server and _has_work(place.folder):
        raise InputError(f"{place.folder} holds records of its own: move them, or choose another data folder.")
    login = place.sign_in(staff, password)
    point_at(place.folder, place.address, move_under_way(place.folder) if is_same_server else "")
    return login


def _has_work(folder: Path) -> bool:
    if is_protected(folder) or rotation.automatic_backups(folder / BACKUPS_NAME):
        return True
    return (folder / FILE_NAME).exists() and holds_patients(File(folder / FILE_NAME))
