"""Turning an exception into a sentence for the user."""

import logging
import traceback

from bodyscan_gui.errors import InputError

LOG = logging.getLogger("bodyscan")


def explain(error: BaseException) -> str:
    """An unexpected error is logged by type and place only: its text may hold a name or a path."""
    if isinstance(error, InputError):
        return str(error)
    kind = type(error).__name__
    LOG.error("%s\n%s", kind, "".join(traceback.format_tb(error.__traceback__)))
    return f"Something went wrong inside BodyScan ({kind}). Nothing that you entered is lost."
