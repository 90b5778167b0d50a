"""Working through a long list on several cores."""

import math
import uuid
import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TypeVar

import cv2
import psutil
from joblib import Parallel, cpu_count, delayed, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError

from bodyscan_gui.errors import InputError
from bodyscan_gui.support.blas import one_blas_thread

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_IDLE_S = 10
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")

# Whoever cancels a batch knows that work was dropped.
warnings.filterwarnings("ignore", message=".*tasks .*(have been cancelled|but not used)", module="joblib")


def job_count(asked: int | None, items: int, items_per_worker: int, worker_bytes: float) -> int:
    """As many as were asked for; or else one a core, as far as the free memory and the amount of work allow."""
    require_jobs(asked)
    if asked:
        return min(asked, items)
    free = psutil.virtual_memory().available
    if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdecimal():
        free = min(free, int(limit) - psutil.Process().memory_info().rss)
    return max(1, min(cpu_count(), int(free / worker_bytes), math.ceil(items / items_per_worker)))


def require_jobs(asked: int | None) -> None:
    if asked is not None and asked < 1:
        raise InputError(f"The number of jobs must be at least 1, not {asked}.")


def map_in_order(
    work: Callable[[Item], Outcome], items: Iterable[Item], jobs: int, crashed: Callable[[Item], Outcome]
) -> Generator[Outcome, None, None]:
    """`work` of each item on `jobs` processes of one thread each, with only a few items under way at a time.

    An item that kills its process gives `crashed(item)`. `items` is iterated again then. One job runs in this process.
    """
    if jobs == 1:
        yield from _in_this_process(work, items)
        return
    done = 0
    while True:
        try:
            with closing(_in_processes(work, islice(items, done, None), jobs)) as outcomes:
                for outcome in outcomes:
                    done += 1
                    yield outcome
            return
        except TerminatedWorkerError:
            # Any of the items under way may be the culprit, so the first of them is tried by itself.
            suspect = next(islice(items, done, None))
            try:
                (outcome,) = _in_processes(work, [suspect], jobs)
            except TerminatedWorkerError:
                outcome = crashed(suspect)
            done += 1
            yield outcome


def _in_this_process(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Generator[Outcome, None, None]:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with one_blas_thread():
            yield from map(work, items)
    finally:
        cv2.setNumThreads(threads)


def _in_processes(work: Callable[[Item], Outcome], items: Iterable[Item], jobs: int) -> Generator[Outcome, None, None]:
    with parallel_config(
        "loky", inner_max_num_threads=1, idle_worker_timeout=_IDLE_S, initializer=_start, initargs=(uuid.uuid4(),)
    ):
        # Without `max_nbytes`, large arrays would go through files that a kill leaves behind.
        parallel = Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)
    return parallel(map(delayed(work), items))


def _start(token: uuid.UUID) -> None:
    """A new `token` keeps joblib from reusing an earlier call's workers, and whatever files they had loaded."""
    # OpenCV has a thread pool of its own, which joblib does not know.
    cv2.setNumThreads(1)
