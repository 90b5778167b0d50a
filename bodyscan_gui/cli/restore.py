"""Make a backup the records of a data folder. It may be an encrypted backup or an automatic one. Records that it
replaces are kept among the automatic backups."""

import argparse
from pathlib import Path

from bodyscan_gui.cli.access import show_recovery_key
from bodyscan_gui.cli.records_options import add_passphrase_option, add_records_options, read_passphrase, read_password
from bodyscan_gui.support.plural import count_of

SUMMARY = "a backup into the data folder"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("backup", type=Path, metavar="FILE")
    parser.add_argument("--overwrite", action="store_true", help="replace the records that are there")
    parser.add_argument("--salvage", action="store_true", help="FILE is damaged: take the visits in it that are whole")
    add_passphrase_option(parser)
    add_records_options(parser)


def run(options: argparse.Namespace) -> None:
    from bodyscan_gui.cli.console import progress_bar
    from bodyscan_gui.records.restoring import restore_backup
    from bodyscan_gui.records.store import Records
    from bodyscan_gui.records.vault import is_encrypted

    passphrase = read_passphrase(options, twice=False) if is_encrypted(options.backup) else ""
    password = read_password(options)
    with progress_bar() as progress:
        recovery_key = restore_backup(
            options.backup,
            passphrase,
            options.data_dir,
            options.staff,
            password=password,
            server=options.server,
            overwrite=options.overwrite,
            salvage=options.salvage,
            progress=progress,
        )
    show_recovery_key(recovery_key)
    count = Records(
        options.data_dir, options.staff, password=password, server=options.server, upkeep=False
    ).visits.count()
    print(f"Restored {options.backup}: {count_of(count, 'visit')}")
