"""Whole visits, from import to PDF."""

import weakref
from types import SimpleNamespace

import numpy as np
import pypdfium2
import pytest
from PySide6.QtPdfWidgets import QPdfView
from PySide6.QtPrintSupport import QPrinterInfo
from PySide6.QtWidgets import QLineEdit

from bodyscan_gui.core.messages import Status
from bodyscan_gui.synthetic.demo import DEMO_TAPE_CM
from tests.records.clinic import pages_of
from tests.ui.nurse import STAFF, print_to, wait_until


def open_report(nurse):
    nurse.go("report")
    wait_until(lambda: nurse.work.reporting.pdf or nurse.work.reporting.problem)
    return pages_of(nurse.work.reporting.pdf)


def test_photos_become_a_saved_pdf(nurse, demo, tmp_path):
    window = nurse.window
    nurse.drop(*reversed(demo.photos))
    nurse.enter("female", "Łukasz <b> & Co", "A/17", age_y=41, height_cm="1,66 m", weight_kg="150 lb")
    result = nurse.wait_for_result()
    assert [view.view.kind for view in result.fit.views] == ["side", "front"]
    assert result.status is Status.OK
    assert result.patient.weight_kg == pytest.approx(68.04, abs=0.01)
    assert result.values["waist_iliac_cm"].value == pytest.approx(DEMO_TAPE_CM["waist_iliac_cm"], abs=2.5)

    nurse.click(window.status.next)
    assert window.report_pane.isVisible()
    wait_until(window.report_pane.save_button.isEnabled)
    nurse.answer(tmp_path / "report")
    nurse.click(window.report_pane.save_button)
    nurse.wait()
    pages = pages_of(tmp_path / "report.pdf")
    assert window.report_pane.view.document().pageCount() == len(pages)
    assert all("Łukasz <b> & Co" in page for page in pages)
    assert f"{result.values['hip_cm'].value:.1f}" in "".join(pages)

    nurse.click(window.status.next)
    assert nurse.work.visit.is_empty
    assert window.report_pane.view.document().pageCount() == 0
    assert not any(box.text() for box in nurse.form.findChildren(QLineEdit))


def test_windows_without_a_printer_says_so(fitted, monkeypatch):
    if QPrinterInfo.availablePrinterNames():
        pytest.skip("This computer has a printer.")
    monkeypatch.setattr("bodyscan_gui.ui.widgets.printing.sys", SimpleNamespace(platform="win32"))
    open_report(fitted)
    said = []
    fitted.answer(lambda box: (said.append(box.text()), box.accept()))
    fitted.click(fitted.window.report_pane.print_button)
    assert "has no printer" in said[0]


def test_a_review_prints_only_once_its_doubts_are_accepted_by_name(fitted, tmp_path):
    nurse, pane = fitted, fitted.window.report_pane
    nurse.enter(weight_kg="")
    assert nurse.wait_for_result().status is Status.REVIEW
    assert "draft" in open_report(nurse)[0].lower()
    assert not pane.doubts.accept.isEnabled()
    for tick in pane.doubts.ticks:
        nurse.click(tick)
    assert not pane.print_button.isEnabled()
    nurse.click(pane.doubts.accept)
    pages = open_report(nurse)
    assert "draft" not in pages[0].lower()
    assert STAFF in "".join(pages)

    nurse.answer(print_to(tmp_path / "printed.pdf"))
    nurse.click(pane.print_button)
    nurse.wait()
    printed, shown = (pypdfium2.PdfDocument(pdf) for pdf in (tmp_path / "printed.pdf", nurse.work.reporting.pdf))
    assert len(printed) == len(shown)
    on_paper, on_screen = (pdf[0].render(scale=1).to_pil().convert("L").resize((60, 84)) for pdf in (printed, shown))
    assert np.corrcoef(np.ravel(on_paper), np.ravel(on_screen))[0, 1] > 0.95

    nurse.focus()
    nurse.go("import")
    nurse.enter(height_cm=167)
    open_report(nurse)
    assert not pane.print_button.isEnabled()


def test_a_tape_only_visit_skips_the_outlines(nurse):
    nurse.enter("male", age_y=50, height_cm=180, weight_kg=90, waist_iliac_cm="40 in")
    result = nurse.wait_for_result()
    assert result.patient.tape_cm == {"waist_iliac_cm": pytest.approx(101.6)}
    nurse.click(nurse.window.status.next)
    nurse.click(nurse.window.status.back)
    assert "A tape-only visit" in nurse.reads()
    assert nurse.window.fit_pane.table.rows["fat_pct"].text(1) == f"{result.values['fat_pct'].value:.1f}"
    assert "101.6" in "".join(open_report(nurse))


def test_a_stated_condition_gives_measures_only(fitted):
    fitted.click(fitted.form.stated.handle)
    fitted.click(fitted.form.conditions["pregnancy"])
    values = fitted.wait_for_result().values
    assert "hip_cm" in values
    assert "fat_pct" not in values


def test_a_new_visit_gets_nothing_of_the_last_one(nurse, demo):
    nurse.enter("female", "First", height_cm=166)
    nurse.drop(*demo.photos)
    nurse.answer("Start a new visit")
    nurse.press("Ctrl+N")
    nurse.focus()
    nurse.enter("male", height_cm=180, weight_kg=90, waist_iliac_cm=100)
    result = nurse.wait_for_result()
    assert (result.patient.name, result.fit, nurse.work.visit.shots) == ("", None, [])


def test_photos_dropped_after_a_saved_report_are_the_next_patients(patient_fitted, demo, tmp_path):
    fitted = patient_fitted
    open_report(fitted)
    fitted.answer(tmp_path / "report.pdf")
    fitted.press("Ctrl+S")
    fitted.wait()
    fitted.answer(lambda question: question.defaultButton().click())
    fitted.drop(demo.masks[0])
    assert [shot.name for shot in fitted.work.visit.shots] == ["mask 1.png"]
    assert fitted.work.visit.details.name == ""


def test_a_finished_visits_photos_and_result_leave_memory(fitted):
    for step in ("correct", "fit", "report"):
        fitted.go(step)
        fitted.wait()
    kept = [weakref.ref(fitted.work.fitting.final), *(weakref.ref(shot.pixels) for shot in fitted.work.visit.shots)]
    fitted.work.visit.clear()
    wait_until(lambda: all(each() is None for each in kept), timeout_s=20)


def test_a_result_goes_the_moment_that_its_input_changes(fitted):
    open_report(fitted)
    fitted.go("import")
    fitted.enter(height_cm=650)
    assert (fitted.work.fitting.result, fitted.work.reporting.pdf) == (None, None)
    fitted.go("report")
    assert "Height must be between" in fitted.reads(fitted.window.report_pane)


def test_closing_during_a_job_ends_it(nurse, demo):
    nurse.drop(*demo.photos)
    shot = nurse.work.visit.shots[-1]
    wait_until(lambda: shot.photo)
    nurse.answer("Close BodyScan")
    assert nurse.window.close()
    assert not nurse.work.jobs.running


def test_hiding_covers_screen_and_page_and_is_remembered(start, demo, tmp_path):
    nurse = start()
    nurse.drop(*demo.masks)
    nurse.enter("female", "Müller, Anna", "ZX-4471", age_y=41, height_cm=166, weight_kg=68)
    nurse.click(nurse.form.hiding)
    fat = f"{nurse.wait_for_result().values['fat_pct'].value:.1f}"
    assert nurse.form.fields["weight_kg"].box.displayText().strip("●•*") == ""
    nurse.go("correct")
    assert not nurse.canvas.isVisible()
    nurse.click(nurse.window.correct_pane.reveal)
    assert nurse.window.correct_pane.figures.values["hip_cm"].text().endswith("cm")
    assert nurse.window.correct_pane.figures.values["fat_pct"].text() == "–"
    nurse.go("fit")
    assert not nurse.window.fit_pane.viewport.isVisible()
    assert "hip_cm" in nurse.window.fit_pane.table.rows
    assert not {"fat_pct", "fat_kg", "bmi", "bmi_from_shape"} & nurse.window.fit_pane.table.rows.keys()
    (patient_page,) = open_report(nurse)
    nurse.click(nurse.window.report_pane.clinician_pages)
    _, clinician_page, *_ = open_report(nurse)
    assert "68.0" not in patient_page
    assert fat in clinician_page
    assert nurse.window.report_pane.view.pageMode() == QPdfView.PageMode.SinglePage

    nurse.work.settings.store.sync()
    stored = b"".join(path.read_bytes() for path in (tmp_path / "settings").iterdir()).lower()
    assert not any(word in stored for word in (b"ller", b"anna", b"zx-4471", b"zx4471"))
    for identity, hides in (
        ({"name": "anna muller"}, True),
        ({"patient_id": "zx4471"}, True),
        ({"name": "Ann"}, False),
    ):
        later = start()
        later.enter(**identity)
        later.wait()
        assert later.form.hiding.isChecked() is hides


def test_one_click_says_what_was_worn_for_this_visit_alone(patient_fitted):
    nurse, work = patient_fitted, patient_fitted.work
    choice, before = nurse.window.import_pane.form.clothing, work.fitting.result.values["waist_who_cm"]
    nurse.click(choice.buttons["everyday"])
    nurse.wait_for_result()
    assert work.fitting.result.patient.clothing == "everyday"
    assert work.fitting.result.values["waist_who_cm"].low < before.low - 1
    work.visit.clear()
    assert choice.value is None


def test_a_skinfold_and_impedance_sharpen_the_composition(patient_fitted):
    nurse, work = patient_fitted, patient_fitted.work
    form, before = nurse.window.import_pane.form, work.fitting.result.values["fat_pct"]
    nurse.click(form.tape.handle)
    nurse.enter(triceps_skinfold_mm="22", resistance_ohm="560")
    nurse.wait_for_result()
    after = work.fitting.result.values["fat_pct"]
    assert work.fitting.result.patient.readings == {"triceps_skinfold_mm": 22, "resistance_ohm": 560}
    assert after.high - after.low < 0.95 * (before.high - before.low)
