"""Options of the commands that use the records."""

import argparse
import datetime
import getpass
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bodyscan_gui.errors import InputError

if TYPE_CHECKING:
    from bodyscan_gui.records.store import Records


def add_data_dir(parser: argparse._ActionsContainer) -> None:
    # Suppressed, or a command's default would undo a --data-dir that came before the command's name.
    parser.add_argument(
        "--data-dir",
        type=Path,
        metavar="DIR",
        default=argparse.SUPPRESS,
        help="the records' folder, if not the usual one",
    )


def add_records_options(parser: argparse._ActionsContainer) -> None:
    add_data_dir(parser)
    parser.add_argument(
        "--server", metavar="URL", help="PostgreSQL, in place of the folder: postgresql://HOST/DATABASE"
    )
    parser.add_argument("--staff", default="", metavar="NAME", help="who does this: in protected records, an account")
    parser.add_argument(
        "--password-file", type=Path, metavar="FILE", help="holds that account's password; otherwise it is asked for"
    )


def add_actions(actions: Any, functions: Iterable[Callable[..., None]]) -> dict[str, argparse.ArgumentParser]:
    """An action of `records` for each function, with its name and docstring. Returns their parsers by name."""
    parsers = {}
    for act in functions:
        name = act.__name__.removeprefix("_").replace("_", "-")
        parsers[name] = actions.add_parser(name, help=act.__doc__, description=act.__doc__, allow_abbrev=False)
        parsers[name].set_defaults(act=act)
        add_records_options(parsers[name])
    return parsers


def read_password(options: argparse.Namespace) -> str:
    """Empty where the records need none, or nobody is there to ask."""
    from bodyscan_gui.records.folder import is_protected
    from bodyscan_gui.records.place import Place

    place = Place.of(options.data_dir, options.server)
    is_needed = not place.address.owner if place.address else is_protected(place.folder)
    if options.password_file or (is_needed and options.staff and sys.stdin.isatty()):
        return read_secret(options.password_file, "password", "--password-file")
    return ""


def open_records(options: argparse.Namespace, *, create: bool = False) -> "Records":
    from bodyscan_gui.records.store import Records

    password = read_password(options)
    records = Records(options.data_dir, options.staff, password=password, server=options.server, create=create)
    if records.upkeep_problem:
        print("bodyscan:", records.upkeep_problem, file=sys.stderr)
    return records


def any_day(text: str) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text.strip())
    except ValueError:
        raise argparse.ArgumentTypeError(f"write {text!r} as year-month-day, like 2026-03-24") from None


def day(text: str) -> datetime.date:
    if (date := any_day(text)) > datetime.date.today():
        raise argparse.ArgumentTypeError(f"{date} is in the future")
    return date


def add_passphrase_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--passphrase-file", type=Path, metavar="FILE", help="holds the passphrase; otherwise it is asked for"
    )


def read_passphrase(options: argparse.Namespace, *, twice: bool) -> str:
    return read_secret(options.passphrase_file, "passphrase", "--passphrase-file", twice=twice)


def read_secret(file: Path | None, what: str, option: str, *, twice: bool = False) -> str:
    """Never from an argument, which other users and the shell's history would see."""
    if file:
        try:
            data = file.read_bytes()
            # PowerShell's `>` writes UTF-16.
            text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        except OSError as error:
            raise InputError(f"{file} cannot be read: {error.strerror}.") from error
        except UnicodeError as error:
            raise InputError(f"{file} cannot be read as UTF-8 text.") from error
        if not text.strip("\r\n"):
            raise InputError(f"{file} is empty: it must hold the {what}.")
        return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")
    if not sys.stdin.isatty():
        raise InputError(f"There is no terminal to ask for the {what}: give {option}.")
    secret = getpass.getpass(f"{what.capitalize()}: ")
    if twice and getpass.getpass("Again: ") != secret:
        raise InputError(f"The two {what}s differ.")
    return secret


def one_line(text: str) -> str:
    """A pasted tab or line break would shift a script's columns, and an escape would command the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
