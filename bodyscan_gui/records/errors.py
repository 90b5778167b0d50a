"""The ways in which the records refuse or fail."""

from pathlib import Path

from bodyscan_gui.errors import InputError


class DamagedError(InputError):
    """The file is not a sound database, or holds something that fails its digest."""


class RestoreNeededError(DamagedError):
    """The records are missing, empty or damaged beside automatic backups, so nothing is read or saved.

    Attributes:
        state: What is wrong, as a sentence.
        backup: The newest automatic backup.
        can_salvage: Whether there is a damaged file, of which part may still be read.
    """

    def __init__(self, state: str, backup: Path, can_salvage: bool) -> None:
        super().__init__(state, backup, can_salvage)
        self.state, self.backup, self.can_salvage = state, backup, can_salvage

    def __str__(self) -> str:
        command = f'bodyscan restore "{self.backup}" --data-dir "{self.backup.parent.parent}" --overwrite'
        return f"{self.state} Restore a backup, in the window or with: {command}"


class GoneError(InputError):
    """The visit or its patient has been deleted since it was opened."""


class MovedAwayError(InputError):
    """The records have left this server. `move_id` names the move that took them."""

    def __init__(self, move_id: str) -> None:
        super().__init__(move_id)
        self.move_id = move_id

    def __str__(self) -> str:
        return "These records have moved off the server, to one computer's folder."


class NotAllowedError(InputError):
    """The account's role does not allow this."""


class SignInError(InputError):
    """The records are protected, and no account, or one that was removed, has signed in."""


class UnreachableError(InputError):
    """The server does not answer. The same call may work later."""
