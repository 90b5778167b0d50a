"""A clinic's daily work through Python, the command line and the real window, at a usual size and at ten times that.

    xvfb-run -a -s "-screen 0 1920x1080x24" python -m tests.benchmarks.clinic_features [FEATURE...]

The records are protected and synthetic. Each patient has a treatment, up to 14 weigh-ins and a next date, and one in
ten has a tape visit. Python and the window are signed in already, and a command signs in as part of its time. The usual
size includes what a feature loads on first use. On a busy computer, judge by the figures in brackets, which count only
processor time.
"""

import contextlib
import datetime
import os
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

import bodyscan_gui as bodyscan
from bodyscan_gui.intake.inbox import Inbox
from bodyscan_gui.intake.table_writer import write_table
from bodyscan_gui.ui.today.outcomes import OutcomesDialog
from tests.benchmarks.features import run, seconds
from tests.benchmarks.inputs import VIEWS, fresh
from tests.benchmarks.window import Stalls
from tests.benchmarks.window_features import here
from tests.intake.test_inbox import snap
from tests.orthanc import Orthanc
from tests.records.clinic import named, rendered, sign, taped
from tests.ui.nurse import PASSWORD, STAFF, dialog, open_signed_in, protect, wait_until

TREATMENTS = {"Semaglutide": 0.15, "Tirzepatide": 0.2, "Sleeve gastrectomy": 0.28, "Lifestyle programme": 0.05}
COLUMNS = ("patient_id", "name", "sex", "birth_date", "height_cm", "date", "weight_kg", "treatment", "next_date")
TODAY = datetime.date.today()


def patient_rows(patient_id, draw):
    treatment, start = draw.choice(list(TREATMENTS)), TODAY - datetime.timedelta(draw.randint(30, 900))
    weight_kg, effect = draw.uniform(90, 150), TREATMENTS[treatment] * draw.uniform(0.1, 1.7)
    days = [day for day in range(0, 28 * draw.randint(2, 30), 28) if start + datetime.timedelta(day) < TODAY][:14]
    who = patient_id, f"Synthetic patient {patient_id}", "female", datetime.date(draw.randint(1950, 2000), 3, 24), 168
    for day in days:
        weight = round(weight_kg * (1 - effect * (1 - 0.5 ** (day / 130))) + draw.gauss(0, 0.3), 1)
        cells = start + datetime.timedelta(day), weight, treatment, start + datetime.timedelta(days[-1] + 28)
        yield dict(zip(COLUMNS, (*who, *cells), strict=True))


def patient_table(path, count):
    """The IDs start with the file's name."""
    draw, prefix = random.Random(0), Path(path).stem
    write_table(path, COLUMNS, (row for number in range(count) for row in patient_rows(f"{prefix}-{number}", draw)))
    return path


class Clinic:
    """Protected records, and a window that is signed in to them."""

    def __init__(self, times, pacs):
        self.times, self.size, folder = times, f"{500 * times:,} patients", Path(fresh())
        self.records = records = bodyscan.Records(protect(folder), STAFF, password=PASSWORD, upkeep=False)
        self.key = records.course.add_patient(bodyscan.Identity("Synthetic", "weighed")).key
        with ThreadPoolExecutor() as pool:
            importing, waits = (
                pool.submit(bodyscan.import_patients, records, patient_table(fresh(".csv"), 500 * times)),
                [],
            )
            while wait([importing], 0.5).not_done:
                waits.append(seconds(lambda: records.course.weigh(self.key, 100)))
        importing.result()
        self.slowest_weigh_in_s, result = max(waits, default=0), taped()
        self.visits = [
            records.visits.add(named(result, "Synthetic", f"taped-{at}")).record.id for at in range(50 * times)
        ]
        records.pacs.server = bodyscan.PacsServer("127.0.0.1", pacs.port, "CLINIC")
        Path("password").write_text(PASSWORD)
        self.options = f"--data-dir {folder} --staff {STAFF} --password-file password"
        self.nurse = open_signed_in(*here(fresh(), folder), starts_visit=False)
        self.window, self.work = self.nurse.window, self.nurse.work
        self.work.warm_up()
        self.nurse.wait()

    @cached_property
    def returning_patient(self):
        """The size, the patient's key and the last visit, which is unsigned. Each visit has photos' masks."""
        count, course = 4 * self.times, self.records.course
        results = [rendered("Synthetic", "returning", 100 - 3 * step, 110 - 3 * step) for step in range(4)]
        for at in range(count):
            day = TODAY - datetime.timedelta(weeks=2 * (count - 1 - at))
            visit = self.records.visits.add(results[at // self.times], day).record
            course.treat(visit.patient_key, "Semaglutide", day, dose=f"{1 + at // self.times} mg")
            for days in (3, 6, 9):
                course.weigh(visit.patient_key, 100 - 9 * at / count, day - datetime.timedelta(days))
        return f"{count} visits and {3 * count} weigh-ins", visit.patient_key, visit.id


def weigh_in(clinic):
    def in_window():
        clinic.window.today_pane.weigh(clinic.key)
        clinic.nurse.wait()
        (form := dialog()).weight.setText("100.2")
        yield
        form.confirm.click()
        wait_until(lambda: "Saved" in clinic.window.today_pane.notice.text)

    command = f"records weigh --patient weighed --weight 100.1 {clinic.options}"
    return clinic.size, lambda: clinic.records.course.weigh(clinic.key, 100), command, in_window()


def lists(clinic):
    def in_window():
        yield
        clinic.window.today_pane.reload()

    return clinic.size, clinic.records.agenda.lists, f"records today {clinic.options}", in_window()


def outcomes(clinic):
    def in_window():
        yield
        clinic.window.today_pane.outcomes_button.click()
        wait_until(lambda: QApplication.activeModalWidget().table.objects)
        dialog(OutcomesDialog).accept()

    return clinic.size, clinic.records.agenda.outcomes, f"records outcomes {clinic.options}", in_window()


def record(clinic):
    size, key, _ = clinic.returning_patient

    def call():
        history = clinic.records.follow_up.history(key)
        assert all(history.trend(name).change for name in history.headline_names())

    def in_window():
        yield
        clinic.window.today_pane.record_wanted.emit(key)
        wait_until(lambda: (dossier := clinic.window.records_pane.dossier) and dossier.patient.key == key)

    return size, call, f"records show --patient returning {clinic.options}", in_window()


def progress_report(clinic):
    """Python and the command draw a signed visit's pages for the patient, and the window a draft's whole report."""
    size, key, draft = clinic.returning_patient
    signed = clinic.records.visits.of(key)[-2].id
    sign(clinic.records, signed)

    def in_window():
        clinic.work.filing.resume(draft)
        clinic.nurse.wait_for_result()
        yield
        clinic.nurse.go("report")
        wait_until(lambda: clinic.work.reporting.pdf)

    command = f"export --visit {signed} --patient-page-only --out {fresh('.pdf')} {clinic.options}"
    return size, lambda: clinic.records.signing.patient_copy(signed), command, in_window()


def from_menu(clinic, action, path, outcome):
    clinic.window.show_patients()
    clinic.nurse.wait()
    clinic.nurse.answer(*here(path))
    clinic.nurse.open(action)
    yield
    wait_until(lambda: outcome in clinic.window.records_pane.notice.text)


def fhir(clinic):
    command = f"export --out {fresh('.json')} {clinic.options}"
    in_window = from_menu(clinic, "visits.json", fresh(".json"), "Saved as")
    return clinic.size, lambda: bodyscan.export_fhir(clinic.records, fresh(".json")), command, in_window


def import_table(clinic):
    count = 100 * clinic.times
    first, second, third = (patient_table(fresh(".csv"), count) for _ in range(3))
    command = f"records import-patients {second} {clinic.options}"
    in_window = from_menu(clinic, "import_patients", third, f"New patients: {count}.")
    return f"{count:,} patients", lambda: bodyscan.import_patients(clinic.records, first), command, in_window


def inbox(clinic):
    """Each interface looks twice, to see that no file is still being copied. The command waits 1 s between."""
    folder, count = Path(fresh()).absolute(), 10 * clinic.times
    pixels = Image.fromarray(VIEWS[0].photo).resize((3000, 4000))
    data = snap(folder / "0.jpg", "09:00:00", pixels=np.asarray(pixels)).read_bytes()
    for at in range(count):
        (folder / f"{at}.jpg").write_bytes(data.replace(b"09:00:00", b"%02d:%02d:00" % divmod(at // 2 * 10, 60)))

    def call():
        (looking := Inbox(folder)).look()
        assert len(looking.look().groups) == count // 2

    def in_window():
        clinic.window.new_visit()
        clinic.work.inbox.clock.setInterval(0)
        yield
        clinic.work.settings.choose_file("inbox", folder)
        wait_until(lambda: clinic.window.import_pane.inbox.cards)
        clinic.work.settings.choose_file("inbox", None)

    return f"{count} new photos of 12 MP", call, f"inbox {folder}", in_window()


def pacs(clinic):
    """Each interface sends the same reports again. Python's time includes queueing them twice."""
    records, visits = clinic.records, clinic.visits[: 3 * clinic.times]
    for visit in visits:
        sign(records, visit)

    def queue():
        assert not records.pacs.unsent()
        for visit in visits:
            records.pacs.add(visit)

    def call():
        queue()
        bodyscan.send_to_pacs(records)
        queue()

    def in_window():
        queue()
        yield
        clinic.work.pacs.send()
        clinic.nurse.wait()
        assert not records.pacs.unsent()

    return f"{len(visits)} reports", call, f"pacs send {clinic.options}", in_window()


FEATURES = (weigh_in, lists, outcomes, record, progress_report, fhir, import_table, inbox, pacs)
"""Each gives its size, a call, a command and a generator, which yields once: where the window's clock starts."""


def timed(work):
    before = sum(os.times()[2:4]) + time.process_time()
    return f"{seconds(work):.3f} ({sum(os.times()[2:4]) + time.process_time() - before:.3f})"


def main(wanted, server):
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    app, stalls = QApplication([]), Stalls()  # noqa: F841
    print("| Feature | Size | Python, s | Command, s | Window, s | Longest stall, ms |\n|---|---|---|---|---|---|")
    for times in (1, 10):
        clinic = Clinic(times, server)
        print(f"| slowest weigh-in during an import | {clinic.size} | {clinic.slowest_weigh_in_s:.3f} | | | |")
        for feature in (each for each in FEATURES if not wanted or each.__name__ in wanted):
            size, call, command, steps = feature(clinic)
            figures = f"{timed(call)} | {timed(partial(run, command))}"
            next(steps)
            stalls.start()
            next(steps, None)
            clinic.nurse.wait()
            window_s, stall_ms = stalls.stop()
            figures += " | {:.3f} ({:.3f}) | {:.0f} ({:.0f})".format(*window_s, *stall_ms)
            print(f"| {feature.__name__} | {size} | {figures} |", flush=True)
            clinic.nurse.focus()
            clinic.work.visit.clear()
            clinic.window.show_today()
            clinic.nurse.wait()
        clinic.window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch), Orthanc(Path(scratch)) as orthanc:
        main(sys.argv[1:], orthanc)
