"""Giving every file in a protected folder its newest key: after protecting it, and after removing an account."""

from contextlib import suppress

from sqlalchemy.exc import DBAPIError

from bodyscan_gui.records.backups import Backups
from bodyscan_gui.records.embedded import File
from bodyscan_gui.records.erasure import copies_of
from bodyscan_gui.records.errors import DamagedError
from bodyscan_gui.records.folder import rename_durably
from bodyscan_gui.records.keyring import Keyring
from bodyscan_gui.records.rewriting import rewrite
from bodyscan_gui.records.salvage import copy_readable_rows
from bodyscan_gui.support.progress import Progress, part_of


def apply_newest_key(records: File, backups: Backups, keyring: Keyring, progress: Progress) -> None:
    """Each file is replaced whole, and opens with either key meanwhile. If this is cut short, the next call goes on."""
    if keyring.secrets().is_settled:
        return
    with backups.locked() as scratch:
        key, copies = keyring.keys()[0], list(copies_of(records, backups))
        if records.key() != key:
            rewrite(records, scratch, part_of(progress, 0, 1 / (len(copies) + 1)), key)
        for at, copy in enumerate(copies, 1):
            progress(at / (len(copies) + 1), "Encrypting the backups")
            if copy.path.name.endswith("-journal.damaged"):
                copy.path.unlink()
                continue
            with suppress(DamagedError, DBAPIError):
                if copy.path.suffix != ".damaged":
                    if copy.key() != key:
                        rewrite(copy, scratch, key=key)
                    continue
            scratch.unlink(missing_ok=True)
            copy_readable_rows(copy, copy.beside(scratch))
            rename_durably(scratch, copy.path)
        with keyring.editing() as secrets:
            if secrets.keys[0] == key:
                secrets.keys, secrets.is_settled = [each for each in secrets.keys if each], True
