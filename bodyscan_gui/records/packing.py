"""The engine's dataclasses as MessagePack, by field name, so that a field added later takes its default."""

import io
import zlib
from typing import Any, TypeVar

import msgspec
import numpy as np

T = TypeVar("T")

_ARRAY, _MASK = 1, 2
"""MessagePack extension types: a deflated .npy file; and a shape followed by deflated bits."""


def pack(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_encode)


def unpack(data: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(data, type=kind, ext_hook=_decode, dec_hook=lambda kind, array: array)


def _encode(value: Any) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        raise NotImplementedError(f"{type(value).__name__} cannot be stored.")
    if value.dtype == np.bool_:
        return msgspec.msgpack.Ext(_MASK, pack((value.shape, zlib.compress(np.packbits(value).tobytes()))))
    file = io.BytesIO()
    np.save(file, value, allow_pickle=False)
    return msgspec.msgpack.Ext(_ARRAY, zlib.compress(file.getvalue()))


def _decode(code: int, data: memoryview) -> np.ndarray:
    if code == _MASK:
        shape, bits = msgspec.msgpack.decode(data)
        flat = np.unpackbits(np.frombuffer(zlib.decompress(bits), np.uint8), count=int(np.prod(shape)))
        return flat.reshape(shape).view(np.bool_)
    return np.load(io.BytesIO(zlib.decompress(data)), allow_pickle=False)
