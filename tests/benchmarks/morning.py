"""A morning of twelve synthetic patients through the real window: eight weigh-ins and four signed visits.

xvfb-run -a -s "-screen 0 1920x1080x24" python -m tests.benchmarks.morning [FOLDER FOR SCREENSHOTS AND REPORTS]

It prints the seconds that the computer took for each patient.
"""

import datetime
import random
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bodyscan_gui import Advice, Identity, Records, import_patients
from bodyscan_gui.ui.records_pane.signed_report import SignedReport
from bodyscan_gui.ui.today.outcomes import OutcomesDialog
from tests.benchmarks.clinic_features import patient_table
from tests.records.clinic import masks_of, rendered, sign
from tests.ui.nurse import PASSWORD, STAFF, dialog, open_signed_in, protect, wait_until

TODAY = datetime.date.today()
NAMES = ("Ada", "Bea", "Cho", "Dee", "Eva", "Fay", "Gia", "Hana", "Ines", "Joy", "Kim", "Lea")
VISITS = (0, 1, 2, 11)
"""Of whom the last is new, the second reads Spanish, and the third is spared her weight."""


def ago(weeks):
    return TODAY - datetime.timedelta(weeks=weeks)


def prepare(records, folder):
    """Returns each patient's name, ID, weight today and any masks."""
    import_patients(records, patient_table(folder / "S.csv", 60))
    draw, morning = random.Random(1), []
    for number, first_name in enumerate(NAMES):
        name, patient_id, start_kg = f"{first_name} (synthetic)", str(4100 + number), draw.uniform(95, 115)
        share, masks = (0.125, 0.09, 0.07, 0.02, 0.14, 0.05)[number % 6], []
        weight_kg = round(start_kg * (1 - share), 1)
        if number in VISITS:
            for view in masks_of(
                "female",
                rendered(name, patient_id, weight_kg, weight_kg + 10).fit.shape,
                2.5 + 0.2 * VISITS.index(number),
            ):
                masks.append(folder / f"{patient_id} {view.kind}.png")
                Image.fromarray(view.mask).save(masks[-1])
        morning.append((name, patient_id, weight_kg, masks))
        if number == VISITS[-1]:
            continue
        key = records.course.add_patient(
            Identity(name, patient_id, "female", datetime.date(1985, 3, 1 + number)), 166
        ).key
        if masks:
            visit = records.visits.add(rendered(name, patient_id, round(start_kg, 1), start_kg + 10), ago(24)).record
            wishes = {"language": "es" * (number == 1), "hide_sensitive": number == 2}
            sign(records, visit.id, advice=Advice("", ago(20)), **wishes)
        records.course.treat(key, "Semaglutide", ago(24), dose="0.25 mg", goal_kg=round(0.8 * start_kg))
        records.course.treat(key, "Semaglutide", ago(16), dose="1 mg")
        for weeks in range(20 if masks else 24, 0, -4):
            records.course.weigh(key, round(start_kg * (1 - share * (1 - (weeks / 24) ** 1.4)), 1), ago(weeks))
        records.course.book(key, TODAY)
    return morning


class Morning:
    def __init__(self, nurse, out):
        self.nurse, self.window, self.out = nurse, nurse.window, out

    def look(self, name, widget=None):
        self.nurse.wait()
        if self.out:
            QTest.qWait(150)
            (widget or self.window).grab().save(str(self.out / f"{name}.png"))

    def keys(self, *entries):
        """Each is followed by Enter."""
        for text in entries:
            QTest.keyClicks(QApplication.focusWidget(), text)
            self.nurse.wait()
            QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)

    def weigh(self, name, patient_id, weight_kg):
        nurse = self.nurse
        nurse.press("Ctrl+W")
        nurse.focus(form := dialog())
        self.keys(patient_id)
        for text in (f"{weight_kg}\t", "4"):
            QTest.keyClicks(QApplication.focusWidget(), text)
        self.look(f"weigh-in {patient_id}", form)
        self.keys("")
        nurse.wait()
        nurse.focus()

    def visit(self, name, patient_id, weight_kg, masks):
        nurse, window, table = self.nurse, self.window, self.window.today_pane.today.table
        listed = [item for item in table.items_shown if item.text(1) == patient_id]
        if listed:
            QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=table.visualItemRect(listed[0]).center())
            self.keys("")
            nurse.wait()
            QTest.keyClicks(QApplication.focusWidget(), f"{weight_kg}\t")
        else:
            nurse.press("Ctrl+N")
            nurse.enter("female", name, patient_id, age_y="1985-03-24", height_cm=166, weight_kg=weight_kg)
        nurse.drop(*masks)
        self.look(f"import {patient_id}")
        nurse.press("Ctrl+Return")
        pane = window.report_pane
        nurse.wait_for_result()
        if not pane.isVisible():
            nurse.go("report")
        wait_until(lambda: nurse.work.reporting.pdf and not nurse.work.jobs.running)
        nurse.accept_doubts()
        nurse.click(pane.advice.next_date.weeks[12])
        nurse.click(pane.advice.words.viewport())
        QTest.keyClicks(pane.advice.words, "Keep going.")
        self.look(f"report {patient_id}")
        nurse.click(pane.sign_button)
        self.look(f"sign {patient_id}", dialog())
        nurse.click(dialog().confirm)
        self.look(f"signed {patient_id}", dialog(SignedReport))
        dialog(SignedReport).accept()
        nurse.focus()
        nurse.wait()


def main(scratch, out):
    records = Records(protect(scratch / "records"), STAFF, password=PASSWORD)
    patients = prepare(records, scratch)
    nurse = open_signed_in(scratch / "settings", scratch / "records", starts_visit=False)
    nurse.window.setGeometry(0, 0, 1366, 728)
    nurse.work.warm_up()
    morning = Morning(nurse, out)
    morning.look("today, before")
    for name, patient_id, weight_kg, masks in random.Random(2).sample(patients, len(patients)):
        wall, cpu = time.perf_counter(), time.process_time()
        morning.visit(name, patient_id, weight_kg, masks) if masks else morning.weigh(name, patient_id, weight_kg)
        spent = f"{time.perf_counter() - wall:.2f} s ({time.process_time() - cpu:.2f} of CPU)"
        print(f"{name}: {'visit' if masks else 'weigh-in'}, {spent}")
    nurse.press("Ctrl+T")
    morning.look("today, after")
    print(*(f"{each.identity.name}: {each.state}" for each in records.agenda.lists().today), sep="; ")
    nurse.click(nurse.window.today_pane.outcomes_button)
    morning.look("outcomes", dialog(OutcomesDialog))
    dialog(OutcomesDialog).accept()
    for _, patient_id, _, masks in patients[:4] + patients[-1:] if out else ():
        key = records.patients.with_id(patient_id).key
        nurse.window.today_pane.record_wanted.emit(key)
        morning.look(f"course {patient_id}")
        if masks:
            (out / f"{patient_id}.pdf").write_bytes(records.signing.report(records.visits.of(key)[-1].id))
    nurse.window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), Path(sys.argv[1]) if sys.argv[1:] else None)
