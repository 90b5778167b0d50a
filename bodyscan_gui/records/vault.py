"""A file encrypted with a passphrase, by libsodium: Argon2id for the key, and XChaCha20-Poly1305 as a secret stream.

The layout is `MAGIC`, a 16-byte salt, the stream's 24-byte header, and then chunks of `_CHUNK` bytes and a tag each.
Backup 1 holds a plain database. Backup 2 holds an encrypted one, after a first chunk with its key.
"""

import unicodedata
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from nacl import bindings as sodium
from nacl.exceptions import CryptoError
from nacl.pwhash import argon2id
from nacl.utils import random

from bodyscan_gui.errors import InputError
from bodyscan_gui.support.progress import Progress

MAGIC, _KEYED_MAGIC = b"BodyScan backup 1\n", b"BodyScan backup 2\n"
_KEY_BYTES = 32
_SHORTEST_PASSPHRASE = 10
_CHUNK = 1 << 20
_PASSES, _MEMORY_BYTES = 3, 256 << 20
_MORE = sodium.crypto_secretstream_xchacha20poly1305_TAG_MESSAGE
_FINAL = sodium.crypto_secretstream_xchacha20poly1305_TAG_FINAL


def require_strong(passphrase: str) -> None:
    if len(passphrase.strip()) < _SHORTEST_PASSPHRASE:
        raise InputError(f"The passphrase needs at least {_SHORTEST_PASSPHRASE} characters.")


def keys_from(passphrase: str) -> Callable[[bytes], bytes]:
    """The key for a salt. Deriving it is slow on purpose, so a backup that is read back derives it once."""
    return cache(partial(_key, passphrase))


def is_encrypted(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(MAGIC)).startswith(MAGIC[:-2])
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def encrypt(source: Path, target: Path, key_for: Callable[[bytes], bytes], progress: Progress, file_key: bytes) -> None:
    salt, state = random(argon2id.SALTBYTES), sodium.crypto_secretstream_xchacha20poly1305_state()
    header, size = sodium.crypto_secretstream_xchacha20poly1305_init_push(state, key_for(salt)), source.stat().st_size
    with source.open("rb") as plain, target.open("wb") as sealed:
        sealed.write((_KEYED_MAGIC if file_key else MAGIC) + salt + header)
        if file_key:
            sealed.write(sodium.crypto_secretstream_xchacha20poly1305_push(state, file_key))
        while chunk := plain.read(_CHUNK):
            tag = _FINAL if plain.tell() == size else _MORE
            sealed.write(sodium.crypto_secretstream_xchacha20poly1305_push(state, chunk, tag=tag))
            progress(plain.tell() / size, "Encrypting")


def decrypt(source: Path, target: Path, key_for: Callable[[bytes], bytes], progress: Progress) -> bytes:
    """Returns the key of the database, if it has one."""
    file_key = b""
    state, size, tag = sodium.crypto_secretstream_xchacha20poly1305_state(), source.stat().st_size, _MORE
    with source.open("rb") as sealed, target.open("wb") as plain:
        if (magic := sealed.read(len(MAGIC))) not in (MAGIC, _KEYED_MAGIC):
            raise InputError(f"{source.name} was made by a newer BodyScan: update this one.")
        try:
            key = key_for(sealed.read(argon2id.SALTBYTES))
            header = sealed.read(sodium.crypto_secretstream_xchacha20poly1305_HEADERBYTES)
            sodium.crypto_secretstream_xchacha20poly1305_init_pull(state, header, key)
            if magic == _KEYED_MAGIC:
                chunk = sealed.read(_KEY_BYTES + sodium.crypto_secretstream_xchacha20poly1305_ABYTES)
                file_key, _ = sodium.crypto_secretstream_xchacha20poly1305_pull(state, chunk)
            while tag != _FINAL:
                chunk = sealed.read(_CHUNK + sodium.crypto_secretstream_xchacha20poly1305_ABYTES)
                data, tag = sodium.crypto_secretstream_xchacha20poly1305_pull(state, chunk)
                plain.write(data)
                progress(sealed.tell() / size, "Decrypting")
        except CryptoError as error:
            cause = "is damaged or cut short" if plain.tell() or file_key else "has another passphrase, or is damaged"
            raise InputError(f"{source.name} {cause}. Nothing was changed.") from error
    return file_key


def _key(passphrase: str, salt: bytes) -> bytes:
    # Keyboards differ in how they spell an accented letter.
    secret = unicodedata.normalize("NFKC", passphrase).encode()
    return argon2id.kdf(sodium.crypto_secretstream_xchacha20poly1305_KEYBYTES, secret, salt, _PASSES, _MEMORY_BYTES)
