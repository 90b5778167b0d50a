"""Remakes the manual's pictures of a visit, from the real window and the synthetic demo patient.

xvfb-run -a -s "-screen 0 1920x1080x24" python -m tests.benchmarks.manual_pictures docs/images
"""

import datetime
import sys
import tempfile
from pathlib import Path

import pypdfium2
from PIL import Image, ImageQt
from PySide6.QtTest import QTest

from bodyscan_gui import Advice, Measurement, Records
from bodyscan_gui.report.capture_guide import write_capture_guide
from bodyscan_gui.report.pdf import report_bytes
from tests.records.clinic import rendered, sign
from tests.ui.nurse import PASSWORD, STAFF, open_signed_in, protect
from tests.ui.test_explore import open_sheet
from tests.ui.test_records import open_patients

WINDOW_PX = (1280, 800)
STEPS = {"import": "guide-import", "correct": "guide-correct", "fit": "workstation", "report": "guide-report"}


def save(picture, path, width_px):
    picture = picture.convert("RGB")
    picture.thumbnail((width_px, picture.height), Image.Resampling.LANCZOS)
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE).save(path, optimize=True)


def screenshot(nurse):
    nurse.wait()
    QTest.qWait(600)  # A PDF's pages are drawn on a thread of Qt's own.
    return ImageQt.fromqpixmap(nurse.window.grab())


def file_a_year_of_visits(records):
    """Photos each quarter, and a DXA at either end."""
    for at, (weight_kg, waist_cm, fat_pct) in enumerate(
        [(88, 104, 43.0), (84.5, 100, None), (81, 97, None), (79, 94, None), (77.5, 92, 38.5)]
    ):
        day = datetime.date(2026, 1, 12) + datetime.timedelta(weeks=12 * at)
        visit = records.visits.add(rendered("Demo (synthetic)", "100487", weight_kg, waist_cm), day).record
        if fat_pct:
            records.visits.set_measurements(visit.id, [Measurement("dxa", "fat_pct", fat_pct)])
        records.course.treat(visit.patient_key, "Semaglutide", day, dose=("0.25 mg", "1 mg")[bool(at)], goal_kg=75)
        for weeks in (4, 8) if at < 4 else ():
            records.course.weigh(
                visit.patient_key, weight_kg - (0.3, 0.3, 0.2, 0.1)[at] * weeks, day + datetime.timedelta(weeks=weeks)
            )
    advice = Advice("Well done. Keep up the two strength sessions a week.", day + datetime.timedelta(weeks=12))
    return sign(records, visit.id, advice=advice)


def main(out, scratch):
    records = Records(protect(scratch / "records"), STAFF, password=PASSWORD)
    with pypdfium2.PdfDocument(file_a_year_of_visits(records)) as report:
        save(report[0].render(scale=2).to_pil(), out / "report-progress.png", 800)
    write_capture_guide(scratch / "wall.pdf")
    with pypdfium2.PdfDocument(scratch / "wall.pdf") as wall:
        # The drawings alone: points cut from the left, bottom, right and top.
        save(wall[0].render(scale=2, crop=(38, 298, 38, 100)).to_pil(), out / "guide-poses.png", 720)

    nurse = open_signed_in(scratch / "settings", scratch / "records")
    nurse.window.setGeometry(0, 0, *WINDOW_PX)
    nurse.work.load_demo()
    result = nurse.wait_for_result()
    for step, name in STEPS.items():
        nurse.go(step)
        save(screenshot(nurse), out / f"{name}.png", WINDOW_PX[0] if step == "fit" else 960)
    sheet = open_sheet(nurse, "what_if")
    nurse.work.settings.research_controls = False
    nurse.click(sheet.losses[10])
    nurse.wait()
    save(ImageQt.fromqpixmap(sheet.grab()), out / "what-if.png", 1100)
    sheet.accept()
    nurse.work.visit.clear()
    pane = open_patients(nurse, "100487")
    save(screenshot(nurse), out / "course.png", WINDOW_PX[0])
    pane.tabs.setCurrentWidget(pane.trends)
    save(screenshot(nurse), out / "trends.png", WINDOW_PX[0])
    nurse.window.close()

    with pypdfium2.PdfDocument(report_bytes(result)) as report:
        for page, reader in enumerate(("patient", "clinician")):
            save(report[page].render(scale=2).to_pil(), out / f"report-{reader}.png", 800)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
