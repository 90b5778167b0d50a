"""Long work on worker threads, with progress, cancelling, and exactly one ending for each job."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from bodyscan_gui.support.garbage import return_free_memory
from bodyscan_gui.support.notices import listening
from bodyscan_gui.support.progress import Cancelled, Progress
from bodyscan_gui.ui.state.engine import Engine
from bodyscan_gui.ui.state.faults import explain

T = TypeVar("T")


class Lane(Enum):
    """A lane runs its jobs one at a time and in order, so quick work never waits behind slow work of another kind."""

    FILES = auto()
    MASKS = auto()
    EDITS = auto()
    FIT = auto()
    PICTURES = auto()
    REPORT = auto()
    DOWNLOAD = auto()
    INBOX = auto()
    PACS = auto()
    SIGN_IN = auto()
    RECORDS = auto()
    BACKUP = auto()
    """And other long work on the records, behind which no save should wait."""


class Ending(Enum):
    DONE = auto()
    FAILED = auto()
    CANCELLED = auto()


@dataclass(eq=False)
class Job:
    lane: Lane
    title: str
    """Shown with a progress bar and a Cancel button. A job without one runs unseen."""
    on_done: Callable[[Any], object] | None
    on_failed: Callable[[str], object]
    on_cancelled: Callable[[], object] | None
    share: float = 0.0
    step: str = ""
    ending: Ending | None = None
    notices: list[str] = field(default_factory=list)


def unwatched(call: Callable[[], T]) -> Callable[[Progress], T]:
    """As a job's work, a call that is too short to report progress."""
    return lambda _: call()


def _lower_priority() -> None:
    """With every core at work, the window's thread comes first. Windows and macOS see to that themselves."""
    if sys.platform == "linux":
        os.nice(4)  # For this thread alone, and those that it starts.


class JobRunner(QObject):
    """Every callback runs on the window's thread. A cancelled job ends at once, and its late result is dropped."""

    changed = Signal()
    failed = Signal(str)
    """The cause, for a job that has no `on_failed` of its own."""
    noted = Signal(str)
    """What a job left out of its input, such as a table's unused columns. It comes after the job's `on_done`."""
    _progressed = Signal()
    _finished = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.running: list[Job] = []
        self.engine = Engine()
        self._closed = False
        self._lanes = {lane: ThreadPoolExecutor(1, f"bodyscan-{lane.name.lower()}", _lower_priority) for lane in Lane}
        self._progressed.connect(self.changed, Qt.ConnectionType.QueuedConnection)
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def submit(
        self,
        lane: Lane,
        work: Callable[[Progress], T],
        on_done: Callable[[T], object] | None = None,
        *,
        title: str = "",
        on_failed: Callable[[str], object] | None = None,
        on_cancelled: Callable[[], object] | None = None,
    ) -> Job:
        job = Job(lane, title, on_done, on_failed or self.failed.emit, on_cancelled)
        if self._closed:
            job.ending = Ending.CANCELLED
            return job
        self.running.append(job)
        self._lanes[lane].submit(self._run, job, work)
        self.changed.emit()
        return job

    def cancel(self, job: Job | None) -> None:
        if job is not None:
            self._end(job, Ending.CANCELLED)

    def close(self) -> None:
        """Cancel everything, and wait for each worker to reach its next progress report."""
        self._closed = True
        for job in list(self.running):
            self.cancel(job)
        for lane in self._lanes.values():
            lane.shutdown(cancel_futures=True)

    def _run(self, job: Job, work: Callable[[Progress], object]) -> None:
        def progress(share: float, step: str) -> None:
            if job.ending is not None:
                raise Cancelled
            if job.title and (step != job.step or abs(share - job.share) >= 0.01):
                job.share, job.step = share, step
                self._progressed.emit()

        try:
            with self.engine.in_use(), listening(job.notices.append):
                progress(0, "")
                self._finished.emit((job, Ending.DONE, work(progress)))
        except Cancelled:
            self._finished.emit((job, Ending.CANCELLED, None))
        except Exception as error:
            self._finished.emit((job, Ending.FAILED, explain(error)))
        if job.title and self.running in ([], [job]):
            return_free_memory()

    def _deliver(self, outcome: tuple[Job, Ending, Any]) -> None:
        self._end(*outcome)

    def _end(self, job: Job, ending: Ending, value: Any = None) -> None:
        if job.ending is not None:
            return
        job.ending = ending
        self.running.remove(job)
        try:
            if ending is Ending.DONE and job.on_done:
                job.on_done(value)
            elif ending is Ending.FAILED:
                job.on_failed(value)
            elif ending is Ending.CANCELLED and job.on_cancelled:
                job.on_cancelled()
            if job.notices and ending is Ending.DONE:
                self.noted.emit(" ".join(dict.fromkeys(job.notices)))
        finally:
            # The callbacks hold their subject, which may hold the job: without this, photos outlive their visit.
            job.on_done, job.on_failed, job.on_cancelled = None, self.failed.emit, None
            self.changed.emit()


class Latest:
    """A series of jobs in which only the newest matters: starting one cancels the one before."""

    def __init__(self, jobs: JobRunner, lane: Lane) -> None:
        self._jobs, self._lane = jobs, lane
        self._job: Job | None = None

    @property
    def busy(self) -> bool:
        return self._job is not None and self._job.ending is None

    def submit(self, work: Callable[[Progress], T], on_done: Callable[[T], object], **options: Any) -> None:
        self.drop()
        self._job = self._jobs.submit(self._lane, work, on_done, **options)

    def drop(self) -> None:
        """Cancel without a word to `on_cancelled`, which is for the user's own Cancel."""
        job, self._job = self._job, None
        if job is not None:
            job.on_cancelled = None
            self._jobs.cancel(job)
