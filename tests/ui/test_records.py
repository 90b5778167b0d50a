"""Records and follow-up, through the window."""

import csv
import threading
from dataclasses import replace

import numpy as np
import pydicom
import pytest
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QPushButton

from bodyscan_gui.core.measured import Measurement
from bodyscan_gui.errors import InputError
from bodyscan_gui.pipeline import analysis
from bodyscan_gui.records import vault
from bodyscan_gui.records.drafts import Draft
from bodyscan_gui.segmentation.faces import cover_faces
from bodyscan_gui.ui.records_pane.signed_report import SignedReport
from tests.records.clinic import JANUARY, JUNE, bytes_in, pages_of, rendered, sign, taped
from tests.ui.nurse import STAFF, dialog, wait_until

ANNA = {"sex": "female", "name": "Anna Müller", "patient_id": "A-1", "age_y": 41, "height_cm": 166, "weight_kg": 68}


def fill_in(nurse, **texts):
    """Type into the open form's boxes, by their names, and confirm it."""
    form = dialog()
    for name, text in texts.items():
        (box,) = [each for each in form.findChildren(QLineEdit) if each.accessibleName() == name]
        box.setText(text)
    nurse.click(form.confirm)
    nurse.wait()
    return form


def open_patients(nurse, text=""):
    nurse.click(nurse.window.header.patients)
    pane = nurse.window.records_pane
    nurse.type(pane.patients.search, text)
    nurse.wait()
    return pane


def test_a_half_corrected_mask_survives_a_crash(start, demo, records):
    nurse = start()
    nurse.click(nurse.form.consent)
    nurse.drop(*demo.photos)
    nurse.wait()
    nurse.go("correct")
    nurse.press("B")
    shot = nurse.work.visit.shots[0]
    nurse.stroke((300, 600), (400, 620))
    nurse.wait()
    assert shot.is_edited
    assert nurse.window.status.filing.state.text() == "Saved"

    # The first window is never closed, so nothing that closing does can help.
    later = start()
    later.click(later.window.records_notice.resume)
    later.wait()
    front, _ = later.work.visit.shots
    np.testing.assert_array_equal(front.view.mask, shot.view.mask)
    assert np.abs(front.view.photo.astype(int) - cover_faces(shot.view)).mean() < 1
    later.enter(**ANNA)
    result = later.wait_for_result()
    assert "image_reused" not in [message.code for message in result.messages]
    (patient,) = records.patients.search()
    assert [visit.summary.values for visit in records.visits.of(patient.key)] == [result.values]


def test_switching_patient_during_a_fit_puts_no_result_on_the_wrong_one(nurse, demo, records, monkeypatch):
    at_work, go_on, analyze = threading.Event(), threading.Event(), analysis.analyze_capture

    def slow(patient, capture, method, *_):
        """Finishes its fit although it was cancelled meanwhile."""
        if capture.views:
            at_work.set()
            go_on.wait(30)
        return analyze(patient, capture, method)

    monkeypatch.setattr(analysis, "analyze_capture", slow)
    nurse.enter(**ANNA)
    nurse.drop(*demo.masks)
    wait_until(at_work.is_set)
    nurse.press("Ctrl+N")
    nurse.enter("male", "Tom Reed", "T-1", age_y=60, height_cm=180, weight_kg=90, waist_iliac_cm=100)
    go_on.set()
    nurse.wait_for_result()
    anna, tom = (
        records.visits.open(records.visits.of(records.patients.with_id(each).key)[0].id) for each in ("A-1", "T-1")
    )
    assert (anna.result, len(anna.contents.views)) == (None, 2)
    assert (tom.result.patient.name, tom.result.fit, tom.contents.views) == ("Tom Reed", None, [])


def test_a_returning_patient_is_filled_in_and_a_mistyped_id_leaves_nothing(nurse, records):
    records.visits.add(analysis.analyze(replace(taped().patient, conditions={"limb_loss", "oedema"}), []), JANUARY)
    nurse.enter(patient_id="a-1")
    nurse.wait()
    assert nurse.work.visit.details.conditions == {"limb_loss"}
    assert (nurse.form.name.text(), nurse.form.sex.value) == ("Anna Müller", "female")
    assert [nurse.form.fields[name].box.text() for name in ("height_cm", "weight_kg")] == ["166 cm", ""]
    assert "Returning patient, with 1 other visit" in nurse.reads()
    assert records.patients.with_id("A-1").visit_count == 1
    nurse.enter(patient_id="A-11")
    nurse.wait()
    assert (nurse.form.name.text(), nurse.form.sex.value, nurse.form.fields["height_cm"].box.text()) == ("", None, "")
    assert not nurse.work.visit.details.conditions
    nurse.enter(name="Tom Reed", patient_id="A-1", weight_kg=90)
    nurse.wait()
    assert "The name differs from the record of Anna Müller" in nurse.reads()
    assert records.patients.with_id("A-1").visit_count == 1


def test_a_likely_duplicate_is_offered(nurse, records):
    records.visits.add(taped(), JANUARY)
    nurse.enter(name="Mueller, Anna", weight_kg=66)
    nurse.wait()
    assert "on record already" in nurse.reads()
    (offer,) = [each for each in nurse.form.record.findChildren(QPushButton) if each.isVisible()]
    nurse.click(offer)
    nurse.wait()
    assert [(each.identity.patient_id, each.visit_count) for each in records.patients.search()] == [("A-1", 2)]


def test_signing_amending_and_a_reused_picture(nurse, demo, records, tmp_path):
    records.visits.add(taped(weight_kg=80), JANUARY)
    nurse.enter(**ANNA)
    nurse.drop(*demo.photos)
    nurse.wait_for_result()
    nurse.go("report")
    wait_until(lambda: nurse.work.reporting.pdf and not nurse.work.jobs.running)
    assert "85.0 % of baseline" in " ".join(pages_of(nurse.work.reporting.pdf))
    nurse.sign()
    pane = nurse.window.records_pane
    visit = pane.visits.table.current
    assert nurse.work.visit.is_empty
    assert visit.state == f"Signed by {STAFF}"
    assert [each.view.photo for each in records.visits.open(visit.id).contents.views] == [None, None]

    nurse.click(pane.visits.amend)
    fill_in(nurse, Reason="Mistyped")
    nurse.focus()
    assert "revision 2" in nurse.reads()
    nurse.enter(weight_kg=67)
    nurse.sign()
    assert [each.summary.patient.weight_kg for each in records.visits.get(visit.id).revisions] == [68, 67]
    nurse.answer(tmp_path / "report.dcm")
    pane.findChild(QAction, "report.dcm").trigger()
    nurse.wait()
    assert pydicom.dcmread(tmp_path / "report.dcm").InstanceNumber == 2

    nurse.focus()
    nurse.click(pane.new_visit)
    nurse.enter(weight_kg=68)
    nurse.drop(*demo.photos)
    assert "image_reused" in [message.code for message in nurse.wait_for_result().messages]


def test_work_that_cannot_be_saved_says_so_and_is_saved_later(nurse, records, monkeypatch):
    def refuse(*_, **__):
        raise InputError("The disk is full.")

    with monkeypatch.context() as full:
        full.setattr(Draft, "save", refuse)
        nurse.enter(**ANNA, waist_iliac_cm=88)
        nurse.wait_for_result()
        assert "The disk is full" in nurse.reads()
        nurse.answer("Keep working")
        nurse.press("Ctrl+N")
        assert nurse.form.name.text() == "Anna Müller"
    assert nurse.window.close()
    assert records.visits.of(records.patients.with_id("A-1").key)[0].summary.patient.weight_kg == 68


def test_trends_comparison_and_measured_values(nurse, records):
    for day, weight_kg, waist_cm in ((JANUARY, 80, 98), (JUNE, 72, 89)):
        opened = records.visits.add(rendered(weight_kg=weight_kg, waist_cm=waist_cm), day)
    records.visits.add(taped("Tom Reed", "T-1"))
    pane = open_patients(nurse, "muller")
    nurse.click(pane.visits.measured)
    assert "between 2 and 75" in fill_in(nurse, **{"DXA Body fat": "312"}).notice.text
    fill_in(nurse, **{"DXA Body fat": "31,2"})
    pane.tabs.setCurrentWidget(pane.trends)
    cards = {card.choice.currentData(): card for card in pane.trends.cards}
    assert cards["weight_kg"].headline.text() == "−8.0 kg, 90.0 % of baseline"
    assert [cards[name].verdict.text() for name in ("waist_who_cm", "lean_kg")] == ["Real change", "Inferred"]
    assert [each.value for _, each in cards["fat_pct"].plot.shown[0].measured] == [31.2]
    assert not pane.trends.grab().isNull()

    pane.tabs.setCurrentWidget(pane.compare)
    nurse.wait()
    np.testing.assert_array_equal(pane.compare.pair.bodies[1].vertices_m, opened.result.body.vertices_m)
    assert ["DXA", "", "31.2"] in [
        [item.text(at).strip() for at in range(3)] for item in pane.compare.table.items_shown
    ]

    nurse.focus()
    nurse.click(pane.new_visit)
    nurse.click(nurse.form.hiding)
    nurse.enter(weight_kg=71)
    pane = open_patients(nurse, "muller")
    assert "kg" not in " ".join(item.text(at) for item in pane.visits.table.items_shown for at in range(6))
    assert not {"weight_kg", "fat_pct"} & {card.choice.currentData() for card in pane.trends.cards}
    assert pane.compare.pair.bodies is None


def test_a_lower_weight_on_the_same_outlines_is_said_to_follow_the_weight(nurse, records):
    first = rendered(weight_kg=80, waist_cm=98)
    records.visits.add(first, JANUARY)
    records.visits.add(analysis.analyze(replace(first.patient, weight_kg=74), first.views), JUNE)
    nurse.window.setGeometry(0, 0, 1366, 728)
    pane = open_patients(nurse, "muller")
    pane.tabs.setCurrentWidget(pane.trends)
    cards = {card.choice.currentData(): card.verdict.text() for card in pane.trends.cards}
    assert (cards["weight_kg"], cards["hip_cm"]) == ("Real change", "Follows weight")
    assert "the pictures do not show it" in nurse.reads()
    pane.tabs.setCurrentWidget(pane.compare)
    nurse.wait()
    assert [item.text(0) for item in pane.compare.table.items_shown if item.text(4) == "Real change"] == ["Weight"]
    assert "the pictures do not show it" in nurse.reads()
    table, choice = pane.compare.table, pane.trends.cards[0].choice
    assert all(table.columnWidth(at) >= table.sizeHintForColumn(at) for at in range(5))
    for names in ([item.text(0) for item in table.items_shown], map(choice.itemText, range(choice.count()))):
        assert sum(name.startswith("Waist, ") for name in names) == 1


def test_the_visits_and_their_comparison_name_the_method_once(nurse, records):
    for day, fat_pct in ((JANUARY, 40), (JUNE, 36)):
        visit_id = records.visits.add(taped(), day).record.id
        records.visits.set_measurements(visit_id, [Measurement("dxa", "fat_pct", fat_pct)])
    pane = open_patients(nurse, "anna")
    assert [item.text(2) for item in pane.visits.table.items_shown] == ["Tape, DXA"] * 2
    pane.tabs.setCurrentWidget(pane.compare)
    nurse.wait()
    rows = {item.text(0).strip(): [item.text(3), item.text(4)] for item in pane.compare.table.items_shown}
    assert rows["Body fat"] == ["−4.0 points", "DXA"]
    assert "DXA" not in rows


def test_moving_exporting_backing_up_deleting_and_restoring(nurse, records, tmp_path, monkeypatch):
    monkeypatch.setattr(vault, "_MEMORY_BYTES", 1 << 16)
    sign(records, records.visits.add(taped("Tom Reed", "T-1"), JANUARY).record.id)
    records.visits.add(taped(), JUNE)
    pane = open_patients(nurse, "anna")
    pane.findChild(QAction, "move_visit").trigger()
    fill_in(nurse, **{"Name, ID or date of birth": "tom"})
    fill_in(nurse)
    assert records.patients.with_id("T-1").visit_count == 2

    nurse.answer(tmp_path / "all.csv")
    pane.findChild(QAction, "visits.csv").trigger()
    nurse.wait()
    assert [row["name"] for row in csv.DictReader((tmp_path / "all.csv").read_text().splitlines())] == ["Tom Reed"] * 2
    pane.findChild(QAction, "back_up").trigger()
    assert "differ" in fill_in(nurse, Passphrase="correct horse", Again="correct house").notice.text
    nurse.answer(tmp_path / "all.bodyscan")
    fill_in(nurse, Again="correct horse")

    nurse.focus()
    pane = open_patients(nurse, "tom")
    nurse.click(pane.delete)
    fill_in(nurse, Confirmation="delete")
    assert not records.patients.search("tom")
    assert b"Tom Reed" not in bytes_in(tmp_path / "settings")
    nurse.answer(tmp_path / "all.bodyscan")
    pane.findChild(QAction, "restore").trigger()
    fill_in(nurse, Passphrase="correct horse")
    assert pane.name.text() == "Tom Reed"
    assert len(pane.visits.table.objects) == 2


def test_a_slip_in_a_returning_patients_height_is_a_doubt(nurse, demo, records):
    records.visits.add(taped(), JANUARY)
    nurse.drop(*demo.masks)
    for height_cm, is_doubted in ((160, True), (166, False)):
        nurse.enter(**ANNA | {"height_cm": height_cm})
        assert ("height_changed" in [message.code for message in nurse.wait_for_result().messages]) == is_doubted


@pytest.mark.parametrize(("state", "when"), [("missing", "before"), ("damaged", "before"), ("damaged", "during")])
def test_lost_records_stop_the_window_until_the_offered_backup_is_restored(start, records, state, when):
    records.visits.add(taped("Tom Reed", "T-1"))
    records.keep_up()
    path, nurse = records.database.path, start() if when == "during" else None
    if nurse:
        nurse.enter(name="Anna Roth", weight_kg=70)
        nurse.wait()
    path.unlink() if state == "missing" else path.write_bytes(b"rubbish" * 1000)
    if nurse:
        nurse.enter(weight_kg=71)
    nurse = nurse or start()
    notice = nurse.window.stopped_notice
    wait_until(notice.isVisible, 20)
    nurse.wait()
    assert f"are {state}" in notice.text
    assert (nurse.form.isEnabled(), nurse.window.notice.text) == (False, "")
    nurse.click(notice.newest)
    nurse.click(dialog().confirm)
    nurse.wait()
    assert (nurse.form.isEnabled(), notice.isVisible(), nurse.work.filing.problem) == (True, False, "")
    names = {each.identity.name for each in records.patients.search()}
    assert names == {"Tom Reed", *["Anna Roth"] * (when == "during")}


def test_a_signed_report_goes_out_without_a_hidden_weight_unless_staff_add_it(nurse, records, tmp_path):
    sign(records, records.visits.add(taped(weight_kg=71.3), hide_sensitive=True).record.id)
    nurse.click(open_patients(nurse, "anna").visits.report)
    report = dialog(SignedReport)
    for name in ("patient.pdf", "whole.pdf"):
        nurse.answer(tmp_path / name)
        nurse.click(report.save_button)
        nurse.wait()
        assert ("71.3" in " ".join(pages_of((tmp_path / name).read_bytes()))) == (name == "whole.pdf")
        report.clinician_pages.setChecked(True)
    report.accept()


def test_the_list_shows_a_long_id_whole(nurse, records):
    records.visits.add(taped(patient_id=(long_id := "NHS 943 476 5919/B")))
    table = open_patients(nurse, "anna").patients.table
    assert table.columnWidth(1) > table.fontMetrics().horizontalAdvance(long_id)
    assert table.columnWidth(0) > table.fontMetrics().horizontalAdvance("Anna Müller")
