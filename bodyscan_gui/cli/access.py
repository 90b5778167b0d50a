"""The actions of `records` that protect the records, keep their accounts, and move them."""

import argparse
from pathlib import Path

from bodyscan_gui.cli.records_options import open_records, read_password, read_secret
from bodyscan_gui.errors import InputError
from bodyscan_gui.records.roles import Role


def add_arguments(parsers: dict[str, argparse.ArgumentParser]) -> None:
    for name in ("add-account", "remove-account", "set-role", "set-password"):
        parsers[name].add_argument("name", metavar="NAME")
    for name in ("add-account", "set-role"):
        parsers[name].add_argument("role", type=str.lower, choices=[each.value for each in Role])
    for name in ("add-account", "set-password"):
        parsers[name].add_argument("--new-password-file", type=Path, metavar="FILE", help="otherwise it is asked for")
    parsers["to-folder"].add_argument(
        "--abandon-rooms", action="store_true", help="go on without the visits that may wait on a broken computer"
    )
    parsers["recover"].add_argument("--recovery-key-file", type=Path, metavar="FILE", help="otherwise it is asked for")


def show_recovery_key(key: str | None) -> None:
    if key:
        print(f"Recovery key: {key}")
        print("Keep it on paper, away from this computer. Without it or a password, nobody can open these records.")


def _protect(options: argparse.Namespace) -> None:
    """encrypt the records and their backups, and make --staff the administrator"""
    from bodyscan_gui.cli.console import progress_bar
    from bodyscan_gui.records.protection import protect_records

    password = _administrators_password(options)
    with progress_bar() as progress:
        key = protect_records(options.data_dir, options.staff, password, server=options.server, progress=progress)
    print("The records are protected.")
    show_recovery_key(key)


def _accounts(options: argparse.Namespace) -> None:
    """list the accounts and their roles"""
    for account in open_records(options).accounts.all():
        print(account.name, account.role, sep="\t")


def _add_account(options: argparse.Namespace) -> None:
    """give a member of staff an account"""
    open_records(options).accounts.add(options.name, options.role, _new_password(options))
    print("Added.")


def _remove_account(options: argparse.Namespace) -> None:
    """end an account's access"""
    open_records(options).accounts.remove(options.name)
    print("Removed.")


def _set_role(options: argparse.Namespace) -> None:
    """change what an account may do"""
    open_records(options).accounts.set_role(options.name, options.role)
    print("Changed.")


def _set_password(options: argparse.Namespace) -> None:
    """change your own password or, as an administrator, anybody's"""
    open_records(options).accounts.set_password(options.name, _new_password(options))
    print("Changed.")


def _recovery_key(options: argparse.Namespace) -> None:
    """make a new recovery key, in place of the last"""
    show_recovery_key(open_records(options).accounts.new_recovery_key())


def _recover(options: argparse.Namespace) -> None:
    """make --staff an administrator with a new password, by the recovery key or as the server's owner"""
    from bodyscan_gui.records.place import Place
    from bodyscan_gui.records.protection import recover_access

    is_on_server = Place.of(options.data_dir, options.server).address
    key = "" if is_on_server else read_secret(options.recovery_key_file, "recovery key", "--recovery-key-file")
    recover_access(options.data_dir, options.staff, _administrators_password(options), key, server=options.server)
    print("You can sign in with the new password.")


def _to_server(options: argparse.Namespace) -> None:
    """move this folder's records and accounts to --server, whose address names the database's owner"""
    from bodyscan_gui.cli.console import progress_bar
    from bodyscan_gui.records.moving import move_to_server

    server, options.server = _required_server(options), None
    records = open_records(options)
    with progress_bar() as progress:
        move_to_server(records, server, progress)
    print("Moved. This computer keeps no copy: the server's administrator must now back the records up.")


def _to_folder(options: argparse.Namespace) -> None:
    """move the server's records and accounts into this computer's folder"""
    from bodyscan_gui.cli.console import progress_bar
    from bodyscan_gui.records.moving import move_to_folder

    records = open_records(options)
    with progress_bar() as progress:
        key = move_to_folder(records, progress, abandon_rooms=options.abandon_rooms)
    print(f"Moved to {records.folder}. The server keeps no patient, so back the records up to another disk.")
    show_recovery_key(key)


def _connect(options: argparse.Namespace) -> None:
    """point this computer at --server from now on"""
    from bodyscan_gui.records.moving import connect_to_server

    connect_to_server(options.data_dir, _required_server(options), options.staff, read_password(options))
    print("This computer now uses the server.")


def _upgrade(options: argparse.Namespace) -> None:
    """bring the tables on --server up to this BodyScan, as the database's owner"""
    from bodyscan_gui.records.place import Place

    Place.of(options.data_dir, _required_server(options)).owned_server()
    print("The server's tables are up to date.")


_ON_ACCOUNTS = (_accounts, _add_account, _remove_account, _set_role, _set_password, _recovery_key, _recover)
ACTIONS = (_protect, *_ON_ACCOUNTS, _to_server, _to_folder, _connect, _upgrade)


def _administrators_password(options: argparse.Namespace) -> str:
    if not options.staff.strip():
        raise InputError("Name the administrator with --staff.")
    return read_secret(options.password_file, "new password", "--password-file", twice=True)


def _new_password(options: argparse.Namespace) -> str:
    return read_secret(options.new_password_file, "new password", "--new-password-file", twice=True)


def _required_server(options: argparse.Namespace) -> str:
    if not options.server:
        raise InputError("Give the server's address with --server.")
    return str(options.server)
