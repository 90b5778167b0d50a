"""The key of a protected folder, and its accounts.

`keyring` holds the key once for each account, sealed to a key pair that only its password gives, and once for the
recovery key. The accounts themselves lie under the key. Sealing needs no password, so the key can change at any time.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock
from nacl.exceptions import CryptoError
from nacl.public import PrivateKey, PublicKey, SealedBox
from nacl.secret import SecretBox
from nacl.utils import random

from bodyscan_gui.errors import InputError
from bodyscan_gui.records import passwords
from bodyscan_gui.records.errors import SignInError
from bodyscan_gui.records.folder import (
    KEYS_NAME,
    flush,
    flush_folder,
    is_protected,
    keyring_paths,
    make_private_folder,
    points_at_server,
)
from bodyscan_gui.records.login import ENDED, MOVED, Account, Login
from bodyscan_gui.records.roles import Role
from bodyscan_gui.support.files import replacing

_RECOVERY = "recovery"


class _Slot(msgspec.Struct):
    salt: bytes
    sealed_key: bytes


class _File(msgspec.Struct):
    salt: bytes
    slots: dict[str, _Slot]
    secrets: bytes
    format: int = 1


class Secrets(msgspec.Struct):
    keys: list[bytes]
    """Newest first. The older ones open copies that were made before."""
    accounts: dict[str, Account]
    recovery_public_key: bytes = b""
    is_settled: bool = False
    """Whether every file in the folder has the newest key."""


class Keyring(Login):
    def __init__(self, folder: Path, name: str, private_key: PrivateKey, salt: bytes = b"") -> None:
        self.folder, self.name, self._private_key, self._salt = folder, name, private_key, salt
        self._last: tuple[_File, Secrets] | None = None

    @classmethod
    def sign_in(cls, folder: Path, name: str, password: str) -> "Keyring":
        with passwords.guess(folder, name):
            file = _read(folder)
            # An unknown name takes as long as a known one.
            salt = file.slots.get(_slot_name(file.salt, name), _Slot(file.salt, b"")).salt
            keyring = cls(folder, name, passwords.private_key(password, salt), salt)
            keyring.name = keyring.secrets(passwords.WRONG).accounts[passwords.account_key(name)].name
        return keyring

    @classmethod
    def recover(cls, folder: Path, recovery_key: str) -> "Keyring":
        keyring = cls(folder, "", passwords.recovery_private_key(recovery_key))
        keyring.secrets("That is not the recovery key of these records.")
        return keyring

    @staticmethod
    def create(folder: Path, accounts: Sequence[Account], *, has_plain_files: bool) -> str:
        """Returns the recovery key."""
        keys = [random(32), b""] if has_plain_files else [random(32)]
        secrets = Secrets(keys, {each.key: each for each in accounts})
        recovery_key = renew_recovery_key(secrets)
        with _lock(folder):
            if is_protected(folder):
                raise InputError(f"The records in {folder} are protected already.")
            _write(folder, secrets)
        return recovery_key

    def secrets(self, refusal: str = ENDED) -> Secrets:
        """Read afresh for each use, so that removing an account stops it at once."""
        file, last = _read(self.folder), self._last
        if last is None or last[0] != file:
            self._last = last = file, self._open(file, refusal)
        return last[1]

    def keys(self) -> Sequence[bytes]:
        return self.secrets().keys

    def role(self) -> Role:
        return self.accounts()[passwords.account_key(self.name)].role

    def accounts(self) -> dict[str, Account]:
        return self.secrets().accounts

    @contextmanager
    def editing(self) -> Iterator[Secrets]:
        with _lock(self.folder):
            secrets = self._open(_read(self.folder), ENDED)
            yield secrets
            _write(self.folder, secrets)

    @contextmanager
    def changing(self) -> Iterator[dict[str, Account]]:
        with self.editing() as secrets:
            before = set(secrets.accounts)
            yield secrets.accounts
            if before - set(secrets.accounts):
                # Whoever has left may have kept a copy of this file.
                secrets.keys, secrets.is_settled = [random(32), *secrets.keys], False

    def has_password(self, password: str) -> bool:
        return passwords.private_key(password, self._salt) == self._private_key

    def follow_password(self, password: str) -> None:
        file = _read(self.folder)
        self._salt = file.slots[_slot_name(file.salt, self.name)].salt
        self._private_key = passwords.private_key(password, self._salt)

    def _open(self, file: _File, refusal: str) -> Secrets:
        try:
            slot = file.slots[_slot_name(file.salt, self.name) if self._salt else _RECOVERY]
            key = SealedBox(self._private_key).decrypt(slot.sealed_key)
            return msgspec.msgpack.decode(SecretBox(key).decrypt(file.secrets), type=Secrets)
        except (KeyError, CryptoError):
            raise SignInError(refusal) from None


def renew_recovery_key(secrets: Secrets) -> str:
    recovery_key = passwords.new_recovery_key()
    secrets.recovery_public_key = bytes(passwords.recovery_private_key(recovery_key).public_key)
    return recovery_key


def _lock(folder: Path) -> FileLock:
    return FileLock(folder / "keys.lock", mode=0o600)


def _slot_name(salt: bytes, name: str) -> str:
    return hashlib.sha256(salt + passwords.account_key(name).encode()).hexdigest()


def _read(folder: Path) -> _File:
    for path in keyring_paths(folder):
        try:
            data = path.read_bytes()
            file = msgspec.json.decode(data[:-65], type=_File)
        except (OSError, ValueError, msgspec.MsgspecError):
            continue
        if data[-64:] == _checksum(data[:-65]):
            if file.format > 1:
                raise InputError("These records were protected by a newer BodyScan: update this one.")
            return file
    if points_at_server(folder):
        raise SignInError(MOVED)
    raise InputError(f"{folder / KEYS_NAME} is missing or damaged. Put a copy back, or restore into a new folder.")


def _checksum(data: bytes) -> bytes:
    """Or damage would look like a wrong password, and the copy would never be tried."""
    return hashlib.sha256(data).hexdigest().encode()


def _write(folder: Path, secrets: Secrets) -> None:
    key, salt = secrets.keys[0], random(16)
    holders = {_slot_name(salt, each.name): (each.salt, each.public_key) for each in secrets.accounts.values()}
    holders[_RECOVERY] = (b"", secrets.recovery_public_key)
    slots = {name: _Slot(own, SealedBox(PublicKey(public)).encrypt(key)) for name, (own, public) in holders.items()}
    data = msgspec.json.encode(_File(salt, slots, bytes(SecretBox(key).encrypt(msgspec.msgpack.encode(secrets)))))
    for path in keyring_paths(folder):
        make_private_folder(path.parent)
        with replacing(path) as scratch:
            scratch.write_bytes(data + b"\n" + _checksum(data))
            flush(scratch)
        flush_folder(path.parent)
