"""An account, and what signing in gives, in a folder and on a server alike."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from nacl.utils import random

from bodyscan_gui.core.patient import require_short
from bodyscan_gui.errors import InputError
from bodyscan_gui.records import passwords
from bodyscan_gui.records.roles import Role

if TYPE_CHECKING:
    from bodyscan_gui.records.rooms import Room

ENDED = "This account was removed, or its password was changed: sign in again."
MOVED = "The records have moved to a server: sign in again."


@dataclass(frozen=True)
class Account:
    """A member of staff. It holds what checks the password in a folder and on a server, so it can move between them.

    Attributes:
        name: As it stands in signatures and the audit trail.
        role: What they may do.
    """

    name: str
    role: Role
    salt: bytes = field(repr=False)
    public_key: bytes = field(repr=False)
    verifier: str = field(repr=False)

    @classmethod
    def new(cls, name: str, role: Role, password: str) -> "Account":
        require_short("The name of the staff member", name)
        if not (name := " ".join(name.split())) or not name.isprintable():
            raise InputError("An account needs the name of the staff member.")
        passwords.require_strong(name, password)
        public_key = passwords.private_key(password, salt := random(16)).public_key
        verifier = passwords.scram_verifier(passwords.server_secret(name, password))
        return cls(name, role, salt, bytes(public_key), verifier)

    @property
    def key(self) -> str:
        return passwords.account_key(self.name)


class Login(ABC):
    name: str
    room: "Room | None" = None
    outbox_key = b""
    """Only a server has these two."""

    @abstractmethod
    def role(self) -> Role:
        """As it is now. Raises `SignInError` once the account has gone."""

    @abstractmethod
    def accounts(self) -> dict[str, Account]:
        """By `Account.key`."""

    @abstractmethod
    def changing(self) -> AbstractContextManager[dict[str, Account]]:
        """What the block does to the accounts is stored at its end."""

    @abstractmethod
    def has_password(self, password: str) -> bool:
        """Without the network, so that a locked screen opens while the server is away."""

    @abstractmethod
    def follow_password(self, password: str) -> None:
        """Stay signed in after changing one's own."""
