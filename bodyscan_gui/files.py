"""Writing files so that a reader never meets half of one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bodyscan_gui.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that takes `path`'s place if the block ends well."""
    target = Path(path)
    scratch = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(target, error) from error


def unwritable(path: Path, error: OSError) -> InputError:
    # Windows says only "Access is denied" of a file that a viewer holds open.
    may_be_open = isinstance(error, PermissionError) and os.path.isfile(path)  # noqa: PTH113
    advice = " If it is open in another program, close it there." if may_be_open else ""
    return InputError(f"{path} cannot be written: {error.strerror or error}.{advice}")
