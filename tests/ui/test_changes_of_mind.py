"""Steps out of order lose nothing, and never put one patient's data under another's name or day."""

import datetime
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication, QLineEdit

from bodyscan_gui import Measurement, Patient, analyze
from bodyscan_gui.ui.records_pane.signed_report import SignedReport
from bodyscan_gui.ui.state import filing
from bodyscan_gui.ui.state.details import Details
from tests.records.clinic import JANUARY, sign, taped
from tests.ui.nurse import dialog, wait_until

ANNA = {"sex": "female", "name": "Anna Roth", "patient_id": "A-1", "age_y": 41, "height_cm": 166, "weight_kg": 68}


def names_on_record(records):
    return sorted((each.identity.name, each.visit_count) for each in records.patients.search())


def open_patients(nurse):
    nurse.click(nurse.window.header.patients)
    nurse.wait()
    return nurse.window.records_pane


def test_a_window_left_open_overnight_files_the_first_visit_under_the_new_day(start, demo, monkeypatch):
    with monkeypatch.context() as yesterday:
        yesterday.setattr(filing, "datetime", SimpleNamespace(date=SimpleNamespace(today=lambda: JANUARY)))
        nurse = start()
        nurse.enter(name="Anna Roth")
        nurse.wait()
    nurse.drop(*demo.masks)
    nurse.wait()
    assert nurse.work.archive.records().visits.get(nurse.work.filing.visit_id).date == datetime.date.today()


def test_an_old_visit_shows_its_day_and_reads_a_date_of_birth_on_it(nurse, records):
    records.visits.add(taped(), datetime.date(2020, 6, 1))
    nurse.click(open_patients(nurse).visits.resume)
    nurse.wait()
    nurse.enter(age_y="1979-07-01")
    assert nurse.wait_for_result().patient.age_y == 40
    assert nurse.window.status.filing.state.text() == "Saved under 1 Jun 2020"


@pytest.mark.parametrize(
    ("answer", "on_record"),
    [("The next patient's", ["Anna Roth", None]), ("This patient's", [None])],
)
@pytest.mark.parametrize("typed", [{"name": "Tom Reed"}, {"name": "Hanna Roth"}, {"name": ""}])
def test_a_name_typed_over_a_finished_visit_asks_whose_it_is(nurse, records, typed, answer, on_record):
    nurse.enter(**ANNA, waist_iliac_cm=88)
    nurse.wait_for_result()
    nurse.answer(answer)
    nurse.enter(**typed)
    assert ("waist_iliac_cm" in nurse.work.visit.details.typed) == (len(on_record) == 1)
    nurse.focus()
    nurse.enter(weight_kg=90)
    nurse.wait()
    assert names_on_record(records) == sorted((name or typed["name"], 1) for name in on_record)


@pytest.mark.parametrize("first", ["picture", "ID", "weight", "sex"])
def test_whatever_is_replaced_first_the_finished_visit_stays(patient_fitted, records, first):
    nurse, visit_id = patient_fitted, patient_fitted.work.filing.visit_id
    before = records.visits.get(visit_id).summary
    if first in ("weight", "sex"):
        nurse.go("report")
        wait_until(nurse.window.report_pane.print_button.isEnabled)
        nurse.go("import")
    nurse.answer("The next patient's")
    if first == "picture":
        nurse.click(next(iter(nurse.window.import_pane.cards.values())).remove)
    else:
        nurse.enter(**{"ID": {"patient_id": "T-1"}, "weight": {"weight_kg": 90}, "sex": {"sex": "male"}}[first])
    nurse.wait()
    details = nurse.work.visit.details
    entered = details.patient_id or details.sex or details.typed.get("weight_kg")
    assert (nurse.work.visit.shots, entered) == ([], {"ID": "T-1", "weight": "90 kg", "sex": "male"}.get(first))
    assert records.visits.get(visit_id).summary == before


@pytest.mark.parametrize("is_age_first", [True, False])
def test_a_child_gets_no_record(nurse, records, is_age_first):
    nurse.enter(name="Tom Reed", **dict([("age_y", 12), ("weight_kg", 40)][:: 1 if is_age_first else -1]))
    nurse.wait()
    assert names_on_record(records) == []
    nurse.enter(age_y=21)
    nurse.wait()
    assert names_on_record(records) == [("Tom Reed", 1)]


def test_a_birth_date_that_reads_two_ways_is_asked_about(nurse):
    nurse.enter(age_y="01/02/1974" if datetime.date.today().month > 2 else "04/05/1974")
    assert "two ways" in nurse.form.fields["age_y"].note.text()


def test_a_photo_that_is_not_yet_saved_holds_back_the_next_visit(nurse, demo):
    nurse.drop(*demo.photos)
    nurse.answer("Keep working")
    nurse.press("Ctrl+N")
    nurse.wait()
    assert len(nurse.work.visit.ready_shots) == 2


def test_corrections_are_not_removed_unasked_and_a_reopened_picture_is_not_taken_twice(nurse, demo):
    visit = nurse.work.visit
    nurse.drop(demo.masks[0])
    nurse.wait()
    visit.edit_mask(visit.shots[0], np.roll(visit.shots[0].view.mask, 1))
    nurse.answer("Keep it")
    nurse.click(nurse.window.import_pane.cards[visit.shots[0]].remove)
    nurse.wait()
    nurse.window.new_visit()
    nurse.click(open_patients(nurse).visits.resume)
    nurse.wait()
    nurse.drop(demo.masks[0])
    nurse.wait()
    assert [shot.name for shot in visit.shots] == ["From the records"]
    nurse.answer("Remove it")
    nurse.click(nurse.window.import_pane.cards[visit.shots[0]].remove)
    assert not visit.shots


@pytest.mark.parametrize(("is_on_screen", "patient_id"), [(True, "B-2"), (True, ""), (False, "B-2")])
def test_an_unsigned_visit_follows_a_correction_of_its_patients_record(nurse, records, is_on_screen, patient_id):
    nurse.enter(**ANNA, waist_iliac_cm=88)
    nurse.wait_for_result()
    if not is_on_screen:
        nurse.press("Ctrl+N")
    pane = open_patients(nurse)
    key = pane.dossier.patient.key
    nurse.click(pane.correct)
    for box, text in zip(dialog().findChildren(QLineEdit), ("Hanna Berg", patient_id, "1960-01-01"), strict=True):
        box.setText(text)
    nurse.click(dialog().confirm)
    nurse.wait()
    nurse.focus()
    nurse.click(pane.visits.resume)
    nurse.wait()
    nurse.enter(weight_kg=67)
    patient = nurse.wait_for_result().patient
    assert (patient.name, patient.patient_id, patient.age_y) == (
        "Hanna Berg",
        patient_id,
        datetime.date.today().year - 1960,
    )
    assert [(each.key, each.identity.name) for each in records.patients.search()] == [(key, "Hanna Berg")]


def test_another_name_takes_back_what_a_picked_patient_without_an_id_filled_in(nurse):
    nurse.enter(**ANNA | {"patient_id": ""}, waist_iliac_cm=88)
    nurse.wait_for_result()
    nurse.click(open_patients(nurse).new_visit)
    nurse.wait()
    assert nurse.form.fields["height_cm"].box.text() == "166 cm"
    nurse.enter(name="Tom Reed")
    nurse.wait()
    assert (nurse.form.sex.value, nurse.form.fields["height_cm"].box.text()) == (None, "")


def test_a_report_is_offered_under_its_patient_and_day_in_the_folder_last_saved_to(nurse, records, tmp_path):
    sign(records, records.visits.add(taped(), JANUARY).record.id)
    nurse.click(open_patients(nurse).visits.report)
    report = dialog(SignedReport)
    (tmp_path / "reports").mkdir()
    for reply in (tmp_path / "reports" / "first", lambda box: box.accept()):
        nurse.answer(reply)
        nurse.click(report.save_button)
        nurse.wait()
    assert report.notice.text == f"Saved as BodyScan A-1 {JANUARY}.pdf."
    assert (tmp_path / "reports" / f"BodyScan A-1 {JANUARY}.pdf").exists()
    report.accept()


def test_deleting_the_patient_on_screen_draws_no_complaint(nurse, records):
    nurse.enter(**ANNA)
    nurse.wait()
    nurse.click(open_patients(nurse).delete)
    dialog().findChild(QLineEdit).setText("delete")
    nurse.click(dialog().confirm)
    nurse.wait()
    assert (nurse.window.notice.text, names_on_record(records), nurse.work.visit.is_empty) == ("", [], True)


def test_the_demo_body_never_becomes_a_real_patients(fitted, demo):
    visit = fitted.work.visit
    fitted.enter(name="Tom Reed")
    assert (visit.details, visit.shots) == (Details(name="Tom Reed"), [])
    fitted.press("Ctrl+N")
    fitted.work.load_demo()
    fitted.wait()
    fitted.drop(demo.masks[0])
    assert (visit.details.name, len(visit.shots)) == ("", 1)


def test_a_wish_for_hiding_that_arrives_late_still_covers_the_photos(fitted):
    fitted.go("correct")
    fitted.work.visit.set_hiding(True)
    assert not fitted.canvas.isVisible()


def test_no_folder_that_staff_chose_is_left_in_qts_own_settings(nurse, demo, tmp_path):
    (folder := tmp_path / "Anna Roth").mkdir()
    shutil.copy(demo.masks[0], folder / "front.png")

    def choose(box):
        box.setDirectory(str(folder))
        # `selectFile` does nothing once the field has the focus.
        box.findChild(QLineEdit, "fileNameEdit").setText("front.png")
        box.accept()

    nurse.answer(choose)
    nurse.window.import_pane.choose_photos()
    nurse.wait()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    stored = QSettings(QSettings.Scope.UserScope, "QtProject")
    assert len(nurse.work.visit.shots) == 1
    assert "FileDialog/lastVisited" in stored.allKeys()
    assert "Anna" not in str([stored.value(key) for key in stored.allKeys()])


def test_the_visit_on_screen_follows_a_measurement_added_to_an_earlier_one(nurse, records):
    patient = Patient("female", 166, 68, 41, "Anna Roth", "A-1", {"waist_iliac_cm": 88})
    earlier = records.visits.add(analyze(patient, []), datetime.date.today() - datetime.timedelta(days=30)).record.id
    nurse.enter(**ANNA, waist_iliac_cm=88)
    assert nurse.wait_for_result().values["fat_pct"].source == "estimated"
    nurse.work.archive.change(lambda own, _: own.visits.set_measurements(earlier, [Measurement("dxa", "fat_pct", 25)]))
    wait_until(lambda: (result := nurse.work.fitting.final) and result.estimated, 20)
    assert nurse.wait_for_result().values["fat_pct"].value == pytest.approx(25)


def test_measured_values_entered_after_the_report_may_be_the_next_patients(patient_fitted):
    nurse = patient_fitted
    nurse.go("report")
    wait_until(nurse.window.report_pane.print_button.isEnabled)
    nurse.go("import")
    nurse.answer("The next patient's")
    nurse.form.measured.click()
    assert nurse.work.visit.is_empty
    dialog().reject()
