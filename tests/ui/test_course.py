"""The day, weigh-ins and a course of treatment, through the real window."""

import datetime
import locale
import os

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit, QPushButton

from bodyscan_gui.records.identity import Identity
from bodyscan_gui.ui.records_pane.weigh_in import WeighInDialog
from bodyscan_gui.ui.today.outcomes import OutcomesDialog
from tests.records.clinic import pages_of, sign, taped
from tests.ui.nurse import dialog, wait_until

TODAY = datetime.date.today()


def ago(days):
    return TODAY - datetime.timedelta(days)


@pytest.fixture
def records(records):
    """Two synthetic namesakes, of whom the first is under treatment and expected today."""
    key = records.visits.add(taped("Maria Synthetic", "A-1", 80, 100), ago(120)).patient.key
    records.course.treat(key, "Semaglutide", ago(120), dose="1 mg")
    records.course.weigh(key, 78, ago(28))
    records.course.book(key, TODAY)
    records.course.add_patient(Identity("Mario Synthetic", "A-2"))
    return records


def cells(table):
    return [[item.text(at) for at in range(item.columnCount())] for item in table.items_shown]


def keys(nurse, text):
    QTest.keyClicks(QApplication.focusWidget(), text)
    nurse.wait()


def box(name):
    return next(each for each in dialog().findChildren(QLineEdit) if each.accessibleName() == name)


def confirm(nurse):
    nurse.click(dialog().confirm)
    nurse.wait()
    nurse.focus()


def test_the_window_opens_on_the_day_and_a_weigh_in_takes_the_keyboard_alone(records, start):
    locale.setlocale(locale.LC_TIME, "German" if os.name == "nt" else "C.UTF-8")
    nurse = start(starts_visit=False)
    assert locale.setlocale(locale.LC_TIME) == "C", "dates must not follow the computer's language"
    pane = nurse.window.today_pane
    wait_until(lambda: pane.today.table.objects)
    assert pane.isVisible()
    assert [row[::3] for row in cells(pane.today.table) + cells(pane.unsigned.table)] == [
        ["Maria Synthetic", "Expected"],
        ["Maria Synthetic", "Unsigned"],
    ]
    nurse.press("Ctrl+W")
    nurse.focus(form := dialog(WeighInDialog))
    keys(nurse, "mari")
    nurse.type(form.weight, "77")
    nurse.click(form.confirm)
    assert form.notice.text == "Pick the patient."
    form.patients.search.setFocus()
    form.patients.search.selectAll()
    keys(nurse, "maria")
    assert form.last.text().startswith("Last weight 78.0 kg")
    nurse.press("Return")
    form.weight.selectAll()
    keys(nurse, "57")
    nurse.press("Return")
    assert "too far" in form.notice.text
    form.weight.selectAll()
    keys(nurse, "77,2")
    assert form.outlook.text.startswith("Down 0.8 kg in 28 days.")
    assert form.outlook.text.endswith("Under 5 % lost at 17 weeks.")
    nurse.press("Tab")
    keys(nurse, "4")
    nurse.press("Return")
    nurse.wait()
    assert cells(pane.today.table)[0][3] == "Weighed"
    care = records.course.care_of(records.patients.with_id("A-1").key)
    assert (care.course.weighings[-1].weight_kg, care.next_date) == (77.2, ago(-28))

    nurse.focus()
    nurse.click(pane.outcomes_button)
    nurse.wait()
    assert cells(dialog(OutcomesDialog).table)[0][:5] == ["Semaglutide", "3 months", "1", "0 (0 %)", "2.5 %"]
    dialog(OutcomesDialog).accept()


def test_a_weigh_in_that_cannot_be_saved_stays_on_the_screen(records, nurse):
    key = records.patients.with_id("A-2").key
    nurse.window.today_pane.weigh(key)
    nurse.wait()
    records.delete_patient(key)
    nurse.type(box("Weight"), "90")
    nurse.click(dialog().confirm)
    nurse.wait()
    assert (dialog().notice.text, box("Weight").text()) == (
        "Not saved. This patient is no longer in the records.",
        "90",
    )
    dialog().reject()


def test_the_course_tab_imports_treats_and_keeps_a_hidden_weight_hidden(records, nurse, tmp_path):
    sign(
        records, records.visits.add(taped("Hidden Synthetic", "H-1", 91.5, 108), ago(9)).record.id, hide_sensitive=True
    )
    (table := tmp_path / "past.csv").write_text(f"id,date,weight_kg\nA-2,{ago(70)},120\nA-2,{ago(42)},118\n")
    nurse.window.show_patients()
    pane = nurse.window.records_pane
    nurse.answer(table)
    nurse.open("import_patients")
    nurse.wait()
    assert "New weights: 2" in pane.notice.text
    nurse.type(pane.patients.search, "A-2")
    nurse.wait()
    assert pane.course.isVisible()
    nurse.click(pane.course.treat)
    dialog().findChild(QComboBox).setCurrentText("Tirzepatide")
    nurse.type(box("Start"), ago(70).isoformat())
    nurse.click(next(each for each in dialog().findChildren(QPushButton) if each.text() == "−10 %"))
    assert box("Goal").text() == "108.0 kg"
    for name, text in {"Start": ago(42).isoformat(), "First dose": "2.5 mg", "Goal": "100"}.items():
        nurse.type(box(name), text)
    confirm(nurse)
    nurse.click(pane.course.dose)
    nurse.type(box("Dose"), "5 mg")
    confirm(nurse)
    nurse.click(pane.course.weigh)
    nurse.wait()
    nurse.type(box("Weight"), "106.2")
    confirm(nurse)
    assert pane.course.headline.text().startswith("11.8 kg lost since")
    assert "Goal 100.0 kg, 6.2 kg to go." in pane.course.details.text()
    assert pane.course.flags.text.startswith("Fast loss: 2.0 kg a week")
    assert cells(pane.course.treatments)[0][:3:2] == ["Tirzepatide", "5 mg"]
    records.course.add_patient(Identity("Mario Synthetic", "A-3"))
    nurse.click(pane.course.merge)
    nurse.type(dialog().findChild(QLineEdit), "A-3")
    nurse.wait()
    confirm(nurse)
    assert pane.course.headline.text() == "No weight on record yet."
    assert len(records.course.of(records.patients.with_id("A-3").key).weighings) == 3

    nurse.type(pane.patients.search, "H-1")
    nurse.wait()
    pane.tabs.setCurrentWidget(pane.course)
    nurse.click(pane.course.weigh)
    nurse.wait()
    nurse.type(box("Weight"), "90.5")
    assert box("Weight").echoMode() == QLineEdit.EchoMode.Password
    assert "kg" not in nurse.reads(dialog())
    confirm(nurse)
    assert len(cells(pane.course.weights)) == 2
    assert "kg" not in nurse.reads() + str(cells(pane.course.weights))
    assert pane.course.plot.shown is None


def test_an_expected_patients_visit_ends_in_their_progress_with_a_goal_words_and_language(
    records, start, demo, tmp_path
):
    nurse = start(starts_visit=False)
    window, work = nurse.window, nurse.work
    wait_until(lambda: window.today_pane.today.table.objects)
    nurse.press("Return")
    nurse.wait()
    assert "Last weight 78.0 kg" in nurse.reads()
    nurse.enter(weight_kg=71)
    nurse.drop(*demo.masks)
    nurse.wait_for_result()
    nurse.go("fit")
    nurse.click(window.fit_pane.explore.buttons["what_if"])
    nurse.wait()
    sheet = window.fit_pane.explore.sheets["what_if"]
    nurse.click(sheet.losses[10])
    nurse.wait()
    nurse.click(sheet.keep)
    nurse.wait()
    sheet.accept()
    nurse.focus()
    nurse.go("report")
    panel = window.report_pane.advice
    wait_until(panel.isVisible)
    panel.language.setCurrentIndex(panel.language.findData("fr"))
    panel.language.activated.emit(panel.language.currentIndex())
    nurse.click(panel.next_date.weeks[12])
    panel.words.setFocus()
    nurse.wait()
    bar = window.report_pane.view.verticalScrollBar()
    bar.setValue(400)
    keys(nurse, "Continuez")
    nurse.answer(tmp_path / "draft.pdf")
    nurse.click(window.report_pane.save_button)
    wait_until((tmp_path / "draft.pdf").exists, 20)
    assert "Continuez" in pages_of(tmp_path / "draft.pdf")[0]
    assert bar.value() == 400
    nurse.focus()
    panel.words.setFocus()
    keys(nurse, " ainsi.")
    nurse.sign()
    key = records.patients.with_id("A-1").key
    progress = pages_of(records.signing.report(records.visits.of(key)[-1].id))[0]
    assert all(text in progress for text in ("Vous avez perdu 9,0 kg", "63,9 kg", "Continuez ainsi."))
    assert records.course.care_of(key).next_date == ago(-84)
    assert (work.reporting.advice.words, work.reporting.options.language, panel.words.toPlainText()) == ("", "en", "")
