"""Stopping all work on records that are missing, empty or damaged, while there is a backup to restore."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.database import Connection
from bodyscan_gui.records.embedded import File, Keys, no_cipher
from bodyscan_gui.records.errors import DamagedError, RestoreNeededError
from bodyscan_gui.records.folder import BACKUPS_NAME
from bodyscan_gui.records.rotation import automatic_backups

_CHECKED_AT_OPENING_BYTES = 32 << 20
"""Larger records would delay every command. The day's backup checks them."""


class GuardedDatabase(File):
    """The clinic's own file. Damage that any thread or process finds leaves a mark, which stops them all."""

    def __init__(self, path: Path, keys: Keys = no_cipher) -> None:
        super().__init__(path, keys)
        self.backups_folder = path.parent / BACKUPS_NAME
        self.mark = self.backups_folder / "damage-found"

    @contextmanager
    def connected(self, *, through_gate: bool = True) -> Iterator[Connection]:
        self.require_usable()
        try:
            with super().connected(through_gate=through_gate) as db:
                yield db
        except DamagedError as error:
            raise self.found_damaged() from error

    def require_usable(self) -> None:
        if not self.path.exists():
            self._stop_if_backed_up("missing")
        elif not self.path.stat().st_size:
            self._stop_if_backed_up("empty")
        elif self.mark.exists():
            self._stop_if_backed_up("damaged")

    def check(self) -> None:
        """At opening. The mark goes if somebody has put a sound file in the damaged one's place."""
        if automatic_backups(self.backups_folder) and self.path.exists():
            if self.mark.exists() or self.path.stat().st_size < _CHECKED_AT_OPENING_BYTES:
                if not self.beside(self.path).is_whole():
                    raise self.found_damaged()
                self.mark.unlink(missing_ok=True)
            if self.is_blank():
                self._stop_if_backed_up("empty")
        self.require_usable()

    def found_damaged(self) -> InputError:
        """Leave the mark, and return the error to raise."""
        if backups := automatic_backups(self.backups_folder):
            self.mark.touch(0o600)
            return self._stopped("damaged", backups[0])
        return DamagedError(
            f"The records in {self.path.parent} are damaged. Restore a backup, or keep what can be read with: "
            f'bodyscan restore "{self.path}" --data-dir "{self.path.parent}" --overwrite --salvage'
        )

    def _stop_if_backed_up(self, state: str) -> None:
        if backups := automatic_backups(self.backups_folder):
            raise self._stopped(state, backups[0])

    def _stopped(self, state: str, backup: Path) -> RestoreNeededError:
        return RestoreNeededError(f"The records in {self.path.parent} are {state}.", backup, state == "damaged")
