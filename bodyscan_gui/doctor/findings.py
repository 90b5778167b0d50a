"""What a check finds."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from bodyscan_gui.errors import InputError


class CheckStatus(StrEnum):
    OK = "ok"
    LIMITED = "limited"
    """BodyScan works, without something."""
    FAILED = "failed"


@dataclass(frozen=True)
class Finding:
    status: CheckStatus
    text: str


def outcome_of(check: Callable[[], Finding]) -> Finding:
    """A check that breaks has found something too. It handles no patient's data, so its error can be shown whole."""
    try:
        return check()
    except InputError as error:
        return Finding(CheckStatus.FAILED, str(error))
    except Exception as error:
        return Finding(CheckStatus.FAILED, " ".join(f"{type(error).__name__}: {error}".split()))
