"""Copies of the records: automatic ones in the data folder, and encrypted ones for anywhere else."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from nacl.utils import random

from bodyscan_gui.errors import InputError
from bodyscan_gui.records import rotation, vault
from bodyscan_gui.records.audit import Audit
from bodyscan_gui.records.copying import copy_to_file, holds_patients
from bodyscan_gui.records.database import Database
from bodyscan_gui.records.embedded import File
from bodyscan_gui.records.errors import DamagedError
from bodyscan_gui.records.folder import BACKUPS_NAME, KEYS_NAME, flush, make_private_folder
from bodyscan_gui.records.guard import GuardedDatabase
from bodyscan_gui.records.images import keeps_images
from bodyscan_gui.records.place import FILE_NAME
from bodyscan_gui.records.rewriting import rewrite
from bodyscan_gui.records.roles import Role
from bodyscan_gui.records.tables import images
from bodyscan_gui.support.files import FilePath, replacing, require_free
from bodyscan_gui.support.progress import Progress, part_of, silent

_SPARE_BYTES = 50 << 20
"""A backup never takes the room that the next visits need."""


class Backups:
    """No copy is kept, or replaces another, until it has passed the check that restoring makes."""

    def __init__(self, database: Database, audit: Audit, data_folder: Path) -> None:
        self._database, self._audit = database, audit
        self.folder = data_folder / BACKUPS_NAME

    def automatic(self) -> list[Path]:
        """Newest first."""
        return rotation.automatic_backups(self.folder)

    def own_files(self) -> list[Path]:
        """Those that no export or backup may replace."""
        return [
            self.folder.parent / FILE_NAME,
            self.folder.parent / KEYS_NAME,
            self.folder / KEYS_NAME,
            *self.automatic(),
        ]

    def remove_with_records(self) -> None:
        """Once a server has the records. No deletion or removal of an account there would reach a copy left here."""
        journal = self.folder.parent / f"{FILE_NAME}-journal"
        for file in (*self.own_files(), journal, *self.folder.glob("*.damaged")):
            file.unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[Path]:
        """Lock the backups, and yield a path for a working copy. Any that a killed process left is removed."""
        scratch = self.folder / "working.tmp"
        try:
            make_private_folder(self.folder)
            with FileLock(self.folder / "lock", mode=0o600):
                self._clear_scratch()
                try:
                    yield scratch
                finally:
                    self._clear_scratch()
        except OSError as error:
            raise InputError(f"{error.filename or self.folder} cannot be used: {error.strerror}.") from error

    def make_daily(self, progress: Progress = silent) -> None:
        """Unless today has one already. A server's are its own administrator's to make."""
        if isinstance(self._database, File) and not rotation.has_todays(self.folder):
            with self.locked() as scratch:
                # Another instance may have made it while this one waited.
                if not rotation.has_todays(self.folder):
                    self._keep(self._database, scratch, "daily", progress)

    def make_before_upgrade(self) -> None:
        if isinstance(self._database, File):
            with self.locked() as scratch:
                self._keep(self._database, scratch, "before-upgrade", silent)

    def write(self, path: FilePath, passphrase: str, *, overwrite: bool = False, progress: Progress = silent) -> None:
        """Write all the records into one encrypted file, and prove that it restores.

        Args:
            path: The file to write.
            passphrase: At least ten characters.
            overwrite: Whether an existing file may be replaced.
            progress: Called with the share done and the step's name. It may raise `Cancelled`.

        Raises:
            InputError: If the records are damaged, or the file cannot be written or read back. An existing file then
                stays as it was.
        """
        self._audit.require(Role.ADMINISTRATOR, "back up all the records")
        vault.require_strong(passphrase)
        require_free(Path(path), overwrite, self.own_files())
        if Path(path).exists() and not holds_patients_or_damage(self._database):
            raise InputError(f"These records hold no patient, so {path} was not replaced.")
        with self.locked() as scratch, replacing(path) as sealed:
            key = random(32) if self._audit.login else b""
            copy, key_for = File(scratch, lambda: [key]), vault.keys_from(passphrase)
            self._copy_out(copy, part_of(progress, 0, 0.3))
            vault.encrypt(scratch, sealed, key_for, part_of(progress, 0.3, 0.6), key)
            flush(sealed)
            try:
                vault.decrypt(sealed, scratch, key_for, part_of(progress, 0.6, 0.9))
            except InputError as error:
                raise InputError(f"The backup could not be read back, so {path} was not written.") from error
            if not copy.is_whole():
                raise self._damaged()
        self._audit.note("Wrote an encrypted backup")

    def _copy_out(self, copy: File, progress: Progress) -> None:
        if not isinstance(self._database, File):
            with self._database.reading() as db:
                copy_to_file(db, copy, progress)
            return
        self._require_room(self._database)
        same = _keyed_like(self._database, copy.path)
        self._database.copy_to(same, progress)
        if (key := copy.known_keys()[0]) != same.known_keys()[0]:
            # So that the backup's passphrase gives away nothing that opens the folder.
            rewrite(same, copy.path.with_suffix(".keyed.tmp"), key=key)

    def _damaged(self) -> InputError:
        if isinstance(self._database, GuardedDatabase):
            return self._database.found_damaged()
        return DamagedError("The records on the server are damaged. Restore a backup.")

    def set_aside(self, present: File, scratch: Path, progress: Progress) -> None:
        """Keep records that a restore is about to replace."""
        if not present.is_whole():
            for file in (present.path, present.path.with_name(f"{present.path.name}-journal")):
                if file.exists():
                    file.replace(self.folder / f"{rotation.stamp()}-{file.name}.damaged")
        elif not present.is_blank():
            self._keep(present, scratch, "before-restore", progress)

    def _keep(self, source: File, scratch: Path, kind: str, progress: Progress) -> None:
        self._require_room(source)
        source.copy_to(copy := _keyed_like(source, scratch), progress)
        if not copy.is_whole():
            raise self._damaged()
        with copy.writing() as db:
            # Or a photo would stay for days after signing had dropped it.
            if not keeps_images(db):
                db.execute(images.update().where(images.c.jpeg.is_not(None)).values(jpeg=None))
        if (key := source.known_keys()[0]) != copy.key():
            rewrite(copy, scratch.with_suffix(".keyed.tmp"), key=key)
        scratch.replace(rotation.next_path(self.folder, kind))
        rotation.rotate(self.folder, kind, source.known_keys)

    def _require_room(self, source: File) -> None:
        if shutil.disk_usage(self.folder).free < source.path.stat().st_size + _SPARE_BYTES:
            raise InputError(f"The disk of {self.folder} has no room for a backup: free some space.")

    def _clear_scratch(self) -> None:
        for file in self.folder.glob("working.*"):
            file.unlink()


def _keyed_like(source: File, path: Path) -> File:
    key = source.key()
    return File(path, lambda: [key])


def holds_patients_or_damage(database: Database) -> bool:
    try:
        return holds_patients(database)
    except DamagedError:
        return True
