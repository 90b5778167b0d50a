import sys
import threading

import pytest

from bodyscan_gui.errors import InputError
from bodyscan_gui.ui.state.jobs import Ending, JobRunner, Lane, Latest
from tests.ui.nurse import wait_until


@pytest.fixture
def jobs(qapp):
    runner = JobRunner()
    yield runner
    runner.close()


def submit(jobs, work, lane=Lane.FIT):
    endings = []
    job = jobs.submit(
        lane,
        work,
        lambda value: endings.append(("done", value, threading.current_thread())),
        title="Working",
        on_failed=lambda problem: endings.append(("failed", problem)),
        on_cancelled=lambda: endings.append(("cancelled",)),
    )
    return job, endings


def drain(jobs):
    _, endings = submit(jobs, lambda _: None)
    wait_until(lambda: endings)


def endless(progress):
    while True:
        progress(0.5, "Halfway")
        threading.Event().wait(0.001)


def test_work_runs_on_a_worker_and_ends_on_the_windows_thread(jobs):
    job, endings = submit(jobs, lambda _: threading.current_thread())
    wait_until(lambda: endings)
    [(ending, worker, receiver)] = endings
    assert (ending, receiver, job.ending) == ("done", threading.main_thread(), Ending.DONE)
    assert worker is not receiver


def test_progress_arrives_and_cancel_stops_the_work(jobs):
    job, endings = submit(jobs, endless)
    wait_until(lambda: (job.share, job.step) == (0.5, "Halfway"))
    jobs.cancel(job)
    jobs.cancel(job)
    drain(jobs)
    assert endings == [("cancelled",)]


def test_a_result_already_on_its_way_is_dropped_by_cancel(jobs):
    finished = threading.Event()
    job, endings = submit(jobs, lambda _: finished.set())
    finished.wait()
    jobs.cancel(job)
    drain(jobs)
    assert endings == [("cancelled",)]


def test_only_the_newest_of_a_series_reports(jobs):
    latest, heard = Latest(jobs, Lane.FIT), []
    for number in range(5):
        latest.submit(lambda _, number=number: number, heard.append, on_cancelled=lambda: heard.append("cancelled"))
    drain(jobs)
    assert heard == [4]


def test_a_busy_lane_holds_up_no_other(jobs):
    slow, _ = submit(jobs, endless, Lane.MASKS)
    drain(jobs)
    assert jobs.running == [slow]


def test_an_unexpected_error_is_logged_without_its_text(jobs, caplog):
    name = "Nguyễn"

    def fail(error):
        raise error

    _, unexpected = submit(jobs, lambda _: fail(RuntimeError(name)))
    _, expected = submit(jobs, lambda _: fail(InputError("The mask is empty.")))
    drain(jobs)
    assert expected == [("failed", "The mask is empty.")]
    [(_, problem)] = unexpected
    assert "RuntimeError" in problem
    assert "in fail" in caplog.text
    assert name not in caplog.text + problem


def test_no_job_runs_while_another_imports(jobs, tmp_path, monkeypatch):
    (tmp_path / "half_made.py").write_text("import time\ntime.sleep(0.2)\nwhole = True")
    monkeypatch.syspath_prepend(tmp_path)

    def peek(progress):
        threading.Event().wait(0.02)
        return "half_made" not in sys.modules or hasattr(sys.modules["half_made"], "whole")

    peeks = [submit(jobs, peek)[1] for _ in range(8)]
    _, loaded = submit(jobs, lambda _: jobs.engine.load("half_made"), Lane.MASKS)
    wait_until(lambda: loaded and all(peeks))
    assert sys.modules.pop("half_made").whole
    assert all(endings[0][1] for endings in peeks)


def test_closing_ends_running_and_waiting_jobs(jobs):
    running, first = submit(jobs, endless)
    _, second = submit(jobs, endless)
    wait_until(lambda: running.step)
    jobs.close()
    assert first == second == [("cancelled",)]
