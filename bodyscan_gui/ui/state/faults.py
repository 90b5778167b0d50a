"""Turning an exception into a sentence for the user."""

import logging
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from bodyscan_gui.errors import InputError

LOG = logging.getLogger("bodyscan")


def explain(error: BaseException) -> str:
    """An unexpected error is logged by type and place only: its text may hold a name or a path."""
    if isinstance(error, InputError):
        return str(error)
    kind = type(error).__name__
    LOG.error("%s\n%s", kind, "".join(traceback.format_tb(error.__traceback__)))
    logs = [each.baseFilename for each in LOG.handlers if isinstance(each, logging.FileHandler)]
    advice = (
        f" If it happens again, send {logs[0]} to whoever looks after BodyScan: it names no patient." if logs else ""
    )
    return f"Something went wrong inside BodyScan ({kind}). Nothing that you entered is lost.{advice}"


def catch_faults(log: Path, tell: Callable[[str], object]) -> None:
    """From now on, an error that nobody handles, on any thread, is told and logged instead of printed with its text."""
    with suppress(OSError):  # A folder that cannot be written must not keep the window shut.
        log.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log, maxBytes=1 << 20, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        LOG.addHandler(handler)
    sys.excepthook = lambda kind, error, trace: tell(explain(error))
    threading.excepthook = lambda raised: raised.exc_value and tell(explain(raised.exc_value))
