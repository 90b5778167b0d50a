"""A routine visit takes few clicks or none, and the window never leaves staff guessing."""

import sys
import threading
from dataclasses import replace

import pypdfium2
import pytest
from PySide6.QtCore import QPoint, QPointF, QSize, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit, QPushButton, QSlider

from bodyscan_gui.report.units import Units
from bodyscan_gui.ui.records_pane.signed_report import SignedReport
from bodyscan_gui.ui.state.faults import LOG, catch_faults
from bodyscan_gui.ui.state.settings import Appearance
from bodyscan_gui.ui.widgets.form import FormDialog
from tests.records.clinic import taped
from tests.ui.nurse import NO_KEYS, PASSWORD, STAFF, dialog, print_to, wait_until


def keys(*strokes):
    """Text or a key, each to whatever has the focus by then."""
    for stroke in strokes:
        (QTest.keyClicks if isinstance(stroke, str) else QTest.keyClick)(QApplication.focusWidget(), stroke)


def find_button(parent, text):
    (found,) = [each for each in parent.findChildren(QPushButton) if each.isVisible() and each.text().strip() == text]
    return found


def signed_by(records):
    (patient,) = records.patients.search("")
    (visit,) = records.visits.of(patient.key)
    return visit.standing.signed_by


ENTER, TAB, SPACE = Qt.Key.Key_Return, Qt.Key.Key_Tab, Qt.Key.Key_Space


def test_a_visit_with_a_doubt_is_signed_and_printed_by_keyboard_alone(nurse, records, demo, tmp_path):
    window, pane = nurse.window, nurse.window.report_pane
    keys("Anna Roth", ENTER, "A-1", ENTER, "f", ENTER, "41", ENTER, "166", ENTER)
    for path, key in zip(demo.masks, ("Return", "Ctrl+O"), strict=True):
        nurse.answer(path)
        nurse.press(key)
        nurse.focus()
    assert nurse.wait_for_result().patient.name == "Anna Roth"
    keys(ENTER)
    assert window.correct_pane.isVisible()
    for _ in range(2):
        nurse.press("Ctrl+Return")
    wait_until(lambda: nurse.work.reporting.pdf)
    assert pane.doubts.ticks, "No weight was typed."
    for tick in pane.doubts.ticks:
        keys(TAB)
        assert tick.hasFocus()
        keys(SPACE)
    keys(TAB, ENTER)
    wait_until(pane.sign_button.isEnabled)
    assert "doubts" not in window.status.progress.text.text()
    nurse.press("Ctrl+Shift+S")
    nurse.focus(dialog(FormDialog))
    keys(ENTER)
    nurse.focus(dialog(SignedReport))
    nurse.answer(print_to(tmp_path / "printed.pdf"))
    nurse.press("Ctrl+P")
    nurse.wait()
    nurse.focus(dialog(SignedReport))
    keys(Qt.Key.Key_Escape)
    nurse.focus()
    nurse.press("Ctrl+Return")
    assert nurse.form.name.hasFocus()
    assert nurse.work.visit.is_empty
    assert signed_by(records) == STAFF
    assert len(pypdfium2.PdfDocument(tmp_path / "printed.pdf")) > 1


def test_enter_passes_the_sex_without_choosing_one(nurse):
    keys(*[ENTER] * 3)
    assert nurse.form.fields["age_y"].box.hasFocus()
    assert nurse.work.visit.details.sex is None


def test_the_sex_is_one_stop_for_tab_and_follows_the_arrows(nurse):
    keys(TAB, TAB, "f", Qt.Key.Key_Right, TAB)
    assert nurse.form.fields["age_y"].box.hasFocus()
    assert nurse.work.visit.details.sex == "male"
    nurse.press("Ctrl+N")
    assert not any(each.isChecked() for each in nurse.form.sex.buttons.values())


def test_four_clicks_lead_from_the_drop_to_a_signed_print(nurse, records, demo, tmp_path):
    window = nurse.window
    nurse.drop(*demo.masks)
    keys("Anna Roth", TAB, "A-1", TAB, "f", TAB, "41", TAB, "166", TAB, "68")
    nurse.wait_for_result()
    nurse.click(window.status.next)
    wait_until(window.report_pane.sign_button.isEnabled)
    nurse.click(window.report_pane.sign_button)
    form = dialog(FormDialog)
    nurse.focus(form)
    assert f"You sign as {STAFF}." in nurse.reads(form)
    nurse.click(find_button(form, "Sign and print…"))
    nurse.answer(print_to(tmp_path / "printed.pdf"))  # The fourth click.
    wait_until(lambda: (tmp_path / "printed.pdf").exists() and QApplication.activeModalWidget() is None)
    assert signed_by(records) == STAFF
    assert len(pypdfium2.PdfDocument(tmp_path / "printed.pdf")) > 1
    assert window.status.next.text() == "Next patient"


def test_enter_signs_in_and_signs_once_consent_is_recorded(start, records, demo):
    nurse = start(signs_in=False)
    keys(STAFF, TAB, PASSWORD, ENTER)
    wait_until(lambda: nurse.work.archive.login, 20)
    nurse.press("Ctrl+N")
    nurse.enter("female", "Anna Roth", "A-1", age_y=41, height_cm=166, weight_kg=68)
    nurse.work.masking.add_views("Photo", demo.views)
    nurse.go("report")
    wait_until(nurse.window.report_pane.sign_button.isEnabled)
    for answer in ("Not now", "They consent"):
        assert QApplication.activeModalWidget() is None
        nurse.answer(answer)
        nurse.click(nurse.window.report_pane.sign_button)
    nurse.focus(dialog(FormDialog))
    keys(ENTER)
    dialog(SignedReport).accept()
    assert records.patients.with_id("A-1").photo_consent is True


def test_next_stays_at_import_and_goes_to_what_is_missing(nurse):
    nurse.enter(name="Anna Roth", hip_cm=9)
    for box, text in ((nurse.form.fields["hip_cm"].box, "99"), (nurse.form.sex.buttons["female"], "f")):
        nurse.click(nurse.window.status.next)
        assert (box.isVisible(), box.hasFocus()) == (True, True)
        nurse.press("Ctrl+A")
        keys(text)
    nurse.click(nurse.window.status.next)
    keys("166")
    nurse.click(nurse.window.status.next)
    assert nurse.window.report_pane.isVisible()


def test_scrolling_past_the_ancestry_leaves_it_unstated(nurse):
    box, idle = nurse.form.ancestry, (Qt.MouseButton.NoButton, NO_KEYS, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(box, QWheelEvent(QPointF(), QPointF(), QPoint(), QPoint(0, -120), *idle))
    assert (box.currentText(), nurse.work.visit.details.ancestry) == ("Not stated", None)


def test_a_returning_patient_keeps_the_records_id_and_sex(nurse, records):
    records.visits.add(taped("Jo Zielinski", "Z-1", sex="male"))
    keys(TAB, "z-1", TAB)
    nurse.wait()
    keys(SPACE)
    assert (nurse.work.visit.details.patient_id, nurse.work.visit.details.sex) == ("Z-1", "male")


def test_the_visit_just_signed_is_the_one_selected(nurse):
    for weight_kg in (90, 84):
        nurse.enter("male", "Jo Zielinski", "Z-1", age_y=50, height_cm=180, weight_kg=weight_kg, waist_iliac_cm=101)
        nurse.sign()
        assert nurse.window.records_pane.visits.table.current.summary.estimate("weight_kg").value == weight_kg
        nurse.click(nurse.window.status.next)


def test_hiding_covers_a_measure_that_a_calibration_adds(fitted):
    result, table = fitted.work.fitting.final, fitted.window.fit_pane.table
    added = replace(result, values={**result.values, "dxa_fat_pct": result.values["fat_pct"]})
    for hide in (False, True):
        fitted.work.visit.set_hiding(hide)
        table.show_result(added, fitted.work.settings, fitted.work.visit.hides)
        assert ("dxa_fat_pct" in table.rows, "hip_cm" in table.rows) == (not hide, True)


@pytest.mark.parametrize("step", ["correct", "fit", "report"])
def test_an_empty_step_says_what_to_do_and_leads_there(nurse, step):
    nurse.go(step)
    assert "Add " in nurse.reads(nurse.window.panes)
    nurse.click(find_button(nurse.window, "Go to Import"))
    assert nurse.form.name.hasFocus()


def test_choices_are_remembered_at_the_next_start(start):
    def brush(window):
        return next(each for each in window.findChildren(QSlider) if each.accessibleName() == "Brush size")

    def choices(window):
        return [each for each in window.findChildren(QPushButton) if each.text() in ("Outline", "Whole page")]

    first = start().window
    first.showNormal()
    first.resize(1240, 660)
    brush(first).setValue(2)
    for each in choices(first):
        each.click()
    first.work.settings.units, first.work.settings.appearance = Units.US, Appearance.DARK
    first.close()
    second = start().window
    assert (second.size(), brush(second).value()) == (QSize(1240, 660), 2)
    assert [each.isChecked() for each in choices(second)] == [True, True]
    assert (second.work.settings.units, second.work.settings.appearance) == (Units.US, Appearance.DARK)


def test_nothing_is_cut_off_in_the_smallest_window(patient_fitted):
    fitted = patient_fitted
    window = fitted.window
    window.showNormal()
    window.resize(window.minimumSize())
    assert window.minimumSizeHint().width() <= window.width() <= 1280
    for step in (*window.header.steps, window.header.patients):
        fitted.click(step)
        fitted.wait()
        shown = [each for each in window.findChildren(QAbstractButton) if each.isVisible() and each.text()]
        assert [each.text() for each in shown if each.width() < each.sizeHint().width()] == []
        assert window.header.name.width() >= window.header.name.fontMetrics().horizontalAdvance("Maria Garcia Lopez")
    assert window.size() == window.minimumSize()


@pytest.mark.qt_no_exception_capture
@pytest.mark.parametrize("on_a_thread", [False, True])
def test_an_unexpected_error_is_shown_and_logged_without_the_patient_and_loses_nothing(
    nurse, records, tmp_path, monkeypatch, on_a_thread
):
    for owner, name, value in (
        (sys, "excepthook", sys.excepthook),
        (threading, "excepthook", threading.excepthook),
        (LOG, "handlers", []),
        (LOG, "propagate", False),
    ):
        monkeypatch.setattr(owner, name, value)
    log = tmp_path / "logs" / "workstation.log"
    catch_faults(log, nurse.work.warned.emit)
    nurse.enter("male", "Jo Zielinski", age_y=50, height_cm=180, weight_kg=90, waist_iliac_cm=101)
    result = nurse.wait_for_result()

    def stumble():
        raise KeyError(nurse.work.visit.details.name)

    if on_a_thread:
        thread = threading.Thread(target=stumble)
        thread.start()
        thread.join()
    else:
        QTimer.singleShot(0, stumble)
    wait_until(lambda: nurse.window.notice.text, 20)
    LOG.handlers[0].close()
    assert "KeyError" in nurse.window.notice.text
    assert str(log) in nurse.window.notice.text
    assert "in stumble" in log.read_text()
    assert "Zielinski" not in log.read_text() + nurse.window.notice.text
    assert nurse.work.fitting.final is result
    assert records.visits.open(nurse.work.filing.visit_id).patient.identity.name == "Jo Zielinski"


def test_the_body_picture_is_left_off_for_this_visit_alone(fitted):
    fitted.go("report")
    fitted.wait()
    with_picture = fitted.work.reporting.pdf
    fitted.click(fitted.window.report_pane.hiding_picture)
    fitted.wait()
    assert fitted.work.reporting.pdf.count(b"/Subtype /Image") < with_picture.count(b"/Subtype /Image")
    fitted.work.visit.clear()
    assert fitted.work.reporting.options.shows_body


def test_a_measured_value_typed_at_the_visit_leads_its_result_and_is_filed(patient_fitted):
    nurse = patient_fitted
    nurse.form.measured.click()
    form = dialog()
    next(box for box in form.findChildren(QLineEdit) if box.accessibleName() == "DXA Body fat").setText("22,3")
    nurse.click(form.confirm)
    assert nurse.wait_for_result().values["fat_pct"].value == 22.3
    visit_id = nurse.work.filing.visit_id
    assert [each.value for each in nurse.work.archive.records().visits.get(visit_id).measurements] == [22.3]
    nurse.work.filing.resume(visit_id)
    nurse.wait()
    assert nurse.wait_for_result().values["fat_pct"].source == "measured"
