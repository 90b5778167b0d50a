"""Time the first run of the window, and how soon a visit begun in one room shows in another's list of patients.

xvfb-run -a -s "-screen 0 1920x1080x24" python -m tests.benchmarks.records_rooms
"""

import random
import shutil
import tempfile
import time
from pathlib import Path

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bodyscan_gui.records.address import point_at
from bodyscan_gui.records.moving import move_to_server
from bodyscan_gui.ui.app import open_window
from tests.postgres import Postgres
from tests.records.test_migrations import RELEASED
from tests.ui.nurse import PASSWORD, Nurse, wait_until


def first_run(app, scratch):
    (scratch / "first").mkdir()
    shutil.copy(RELEASED, scratch / "first")
    start, nurse = time.perf_counter(), Nurse(open_window(app, scratch / "settings", scratch / "first"))
    page = nurse.window.curtain.page
    nurse.type(page.again, PASSWORD)
    nurse.sign_in()
    nurse.click(page.kept)
    nurse.click(page.confirm)
    nurse.wait()
    print(f"First run, with released records converted, but without the typing: {time.perf_counter() - start:.1f} s")
    return nurse


def main():
    app, server, rng, delays = QApplication([]), Postgres(durable=True), random.Random(0), []
    with tempfile.TemporaryDirectory() as name:
        try:
            first = first_run(app, scratch := Path(name))
            move_to_server(first.work.archive.records(), server.new_database())
            wait_until(lambda: first.window.curtain.is_drawn)
            point_at(scratch / "second", first.work.archive.place().address)
            second = Nurse(open_window(app, scratch / "settings", scratch / "second"))
            assert second.sign_in()
            assert first.sign_in()
            second.window.show_patients()
            listed = second.window.records_pane.patients.table
            for number in range(10):
                first.window.new_visit()
                first.enter("female", f"Synthetic {number}", f"S-{number}", age_y=41, height_cm=166)
                QTest.qWait(rng.randrange(750))
                start = time.perf_counter()
                first.enter(weight_kg=68)
                wait_until(lambda at=number: f"S-{at}" in [each.identity.patient_id for each in listed.objects])
                delays.append(time.perf_counter() - start)
            print(f"Ten visits showed in the other room after {min(delays):.2f} to {max(delays):.2f} s")
            first.window.close()
            second.window.close()
        finally:
            server.remove()


if __name__ == "__main__":
    main()
