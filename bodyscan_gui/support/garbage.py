"""Keeps the garbage collector off the objects of large libraries, and freed memory from piling up."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


@contextmanager
def collector_paused() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def lasting_objects() -> Iterator[None]:
    """For a block that loads a library: passes over its objects would slow the import, and later stall the window."""
    with collector_paused():
        try:
            yield
        finally:
            gc.freeze()


def return_free_memory() -> None:
    """After work that freed a great deal. Linux's C library would keep it, unlike those of Windows and macOS."""
    if _glibc:
        _glibc.malloc_trim(0)


def reuse_freed_memory() -> None:
    """Before threads start. Linux's C library gives each its own heap, and fetches every large array's pages anew."""
    if _glibc:
        for setting, value in {_M_ARENA_MAX: 1, _M_MMAP_THRESHOLD: 32 << 20, _M_TRIM_THRESHOLD: 256 << 20}.items():
            _glibc.mallopt(setting, value)
