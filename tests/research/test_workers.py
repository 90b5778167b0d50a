import os
import time
from contextlib import closing

import cv2
import pytest
from threadpoolctl import threadpool_info

from bodyscan_gui.research.workers import map_in_order


def test_order_is_kept_and_an_item_that_kills_its_process_fails_alone():
    def square(number):
        if number == 1:
            os._exit(1)
        time.sleep(0.2 if number == 2 else 0)
        return number**2

    assert list(map_in_order(square, range(7), 2, lambda number: "lost")) == [0, "lost", 4, 9, 16, 25, 36]


def test_a_worker_is_another_process_with_one_thread(monkeypatch):
    def describe(_):
        return os.getpid(), cv2.getNumThreads(), max(pool["num_threads"] for pool in threadpool_info())

    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    for process, *threads in map_in_order(describe, range(4), 2, str):
        assert process != os.getpid()
        assert threads == [1, 1]


def test_one_job_also_has_one_thread_and_gives_the_others_back():
    before = cv2.getNumThreads()
    assert list(map_in_order(lambda _: (os.getpid(), cv2.getNumThreads()), [0], 1, str)) == [(os.getpid(), 1)]
    assert cv2.getNumThreads() == before


@pytest.mark.filterwarnings("ignore::UserWarning:joblib")
def test_a_long_list_is_taken_up_only_as_workers_come_free():
    taken = []

    def items():
        for number in range(100_000):
            taken.append(number)
            yield 0.05

    with closing(map_in_order(time.sleep, items(), 2, str)) as outcomes:
        next(outcomes)
    assert len(taken) < 1000
