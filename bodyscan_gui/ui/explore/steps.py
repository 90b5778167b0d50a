"""Work that follows a slider."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from bodyscan_gui.ui.state.jobs import JobRunner, Lane, Latest, unwatched

T = TypeVar("T")


class Steps:
    """A step under way finishes and shows, and only the newest of those that arrive meanwhile follows it.

    `Latest` alone would cancel each step for the next, and show nothing until the slider stopped.
    """

    def __init__(self, jobs: JobRunner, on_failed: Callable[[str], object]) -> None:
        self._latest, self._on_failed = Latest(jobs, Lane.EDITS), on_failed
        self._next: Callable[[], None] | None = None

    def take(self, work: Callable[[], T], on_done: Callable[[T], object]) -> None:
        if self._latest.busy:
            self._next = partial(self.take, work, on_done)
        else:
            done, failed = partial(self._end, on_done), partial(self._end, self._on_failed)
            self._latest.submit(unwatched(work), done, on_failed=failed)

    def drop(self) -> None:
        self._next = None
        self._latest.drop()

    def _end(self, tell: Callable[[Any], object], outcome: object) -> None:
        following, self._next = self._next, None
        if following:
            following()
        tell(outcome)
