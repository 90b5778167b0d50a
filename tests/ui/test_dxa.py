import datetime

import numpy as np
import pytest
from PIL import Image
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bodyscan_gui import Patient
from bodyscan_gui.ui.fit_pane.outlines import LyingPicture
from bodyscan_gui.ui.import_pane.dxa_dialog import DxaDialog
from tests.dicom_files import write_dicom
from tests.dxa.forms import page, rgb
from tests.dxa.pages import report_page
from tests.dxa.reports import GE, RESULTS, by_name, write_hologic, write_pdf
from tests.known_bodies import KnownBody
from tests.simulated_scans import USUAL_POSE, scan_of
from tests.ui.nurse import LEFT, wait_until


@pytest.fixture(scope="module")
def scan():
    return scan_of(KnownBody.drawn(Patient("male", 177, 78, 53)), pose=USUAL_POSE)


def offered(nurse, *paths):
    nurse.drop(*paths)
    wait_until(lambda: isinstance(QApplication.activeModalWidget(), DxaDialog))
    dialog = QApplication.activeModalWidget()
    dialog.activateWindow()
    assert QTest.qWaitForWindowActive(dialog)
    return dialog


def drag(dialog, start, end):
    QTest.mousePress(dialog.crop, LEFT, pos=dialog.crop.on_screen(*start).toPoint())
    QTest.mouseRelease(dialog.crop, LEFT, pos=dialog.crop.on_screen(*end).toPoint())


def test_a_dropped_exam_is_confirmed_corrected_and_shown_lying(nurse, scan, tmp_path):
    nurse.enter(weight_kg="80")
    dialog = offered(nurse, write_dicom(tmp_path / "1", scan.bone), write_dicom(tmp_path / "2", scan.tissue))
    assert "Sam Synthetic · SYN001 · 5 Mar 2024" in nurse.reads(dialog)
    assert "The DXA header has weight 78 kg" in nurse.reads(dialog)
    assert not nurse.work.visit.details.name
    nurse.type(dialog.boxes["hip_cm"], "9")
    nurse.click(dialog.use)
    assert "Hip must be between" in dialog.notice.text
    nurse.type(dialog.boxes["hip_cm"], "100")
    nurse.click(dialog.use)
    patient = nurse.wait_for_result().patient
    assert patient == Patient("male", 177, 80, 53, "Sam Synthetic", "SYN001", {"hip_cm": 100})
    assert patient.dicom.name == "Synthetic^Sam"

    nurse.focus()
    nurse.go("correct")
    before = nurse.work.visit.shots[0].view.mask
    nurse.stroke((60, 30), (100, 30))
    assert nurse.wait_for_result().fit.views[0].view.mask.sum() > before.sum()

    nurse.go("fit")
    nurse.window.fit_pane.tabs.setCurrentIndex(1)
    nurse.wait()
    (lying,) = (each for each in nurse.window.findChildren(LyingPicture) if each.isVisible())
    belly, corner = lying.image.pixelColor(137, 330), lying.image.pixelColor(2, 2)
    assert belly.blue() > belly.red() + 20
    assert corner.blue() == 0


def test_another_patients_scan_stops_the_import(nurse, scan, tmp_path):
    nurse.enter(patient_id="SYN002")
    nurse.drop(write_dicom(tmp_path / "scan.dcm", scan.tissue))
    wait_until(lambda: nurse.window.notice.text)
    assert "different patient" in nurse.window.notice.text
    assert not nurse.work.visit.shots
    assert QApplication.activeModalWidget() is None


def test_a_folder_offers_its_studies_and_cancel_changes_nothing(nurse, scan, tmp_path):
    (folder := tmp_path / "exams").mkdir()
    write_dicom(folder / "new", scan.tissue)
    write_dicom(folder / "old", scan.tissue, StudyDate="20200101", StudyInstanceUID="1.9", PatientWeight="75")
    dialog = offered(nurse, folder)
    assert dialog.study.isVisible()
    assert dialog.boxes["weight_kg"].text() == "78 kg"
    dialog.study.setCurrentIndex(0)
    assert dialog.boxes["weight_kg"].text() == "75 kg"
    dialog.reject()
    assert nurse.work.visit.is_empty
    nurse.click(offered(nurse, folder / "old").use)
    nurse.wait_for_result()
    assert str(nurse.work.filing.slot.draft.date) == "2020-01-01"


def test_a_dropped_page_is_recognised_and_its_box_can_be_redrawn(nurse, scan, tmp_path):
    Image.fromarray(page(rgb(scan.tissue), rgb(scan.bone), gap=30)).save(tmp_path / "report.png")
    dialog = offered(nurse, tmp_path / "report.png")
    drag(dialog, (800, 1300), (900, 1600))
    nurse.wait()
    assert not dialog.use.isEnabled()
    drag(dialog, (398, 303), (667, 1108))
    nurse.wait()
    nurse.click(dialog.use)
    assert "sex and height" in dialog.notice.text
    nurse.click(dialog.sex.buttons["male"])
    nurse.type(dialog.boxes["height_cm"], "177")
    nurse.click(dialog.use)
    (fitted,) = nurse.wait_for_result().fit.views
    assert fitted.iou > 0.95
    assert np.median(fitted.view.photo[fitted.view.mask]) == pytest.approx(np.median(scan.bone[scan.mask]), abs=5)


def test_a_dropped_pdf_report_is_offered_with_its_soft_tissue(nurse, scan, tmp_path):
    report = report_page("ge_frames", scan.tissue, scan.bone)
    Image.fromarray(report.at(120)).save(tmp_path / "report.pdf")
    dialog = offered(nurse, tmp_path / "report.pdf")
    nurse.focus(dialog)
    for text in ("m", "53", "177", "78", "", "", ""):
        QTest.keyClicks(QApplication.focusWidget(), text)
        nurse.press("Return")
    assert nurse.wait_for_result().patient == Patient("male", 177, 78, 53)
    assert nurse.wait_for_result().fit.views[0].iou > 0.92


def test_the_scanners_results_are_confirmed_and_leave_with_the_image(nurse, scan, tmp_path):
    dialog = offered(nurse, write_hologic(tmp_path / "scan.dcm", scan.tissue))
    assert dialog.results["fat_pct"].text() == "22.3 %"
    nurse.click(dialog.use)
    result = nurse.wait_for_result()
    assert by_name(result.patient.measured) == RESULTS
    assert result.values["fat_pct"].value == 22.3
    (card,) = nurse.window.import_pane.cards.values()
    nurse.answer("This patient's")
    nurse.click(card.remove)
    nurse.wait()
    assert nurse.work.visit.details.measured == ()


def test_results_that_cannot_be_read_are_asked_for(nurse, scan, tmp_path):
    nurse.enter(sex="male", age_y="53", height_cm="177", weight_kg="78")
    dialog = offered(nurse, write_pdf(tmp_path / "report.pdf", [scan.tissue], GE.replace("78.0", "87.0")))
    assert "Type them from the report" in nurse.reads(dialog)
    nurse.type(dialog.results["fat_pct"], "223")
    nurse.click(dialog.use)
    assert "must be between" in dialog.notice.text
    nurse.type(dialog.results["fat_pct"], "22,3")
    nurse.click(dialog.use)
    assert nurse.wait_for_result().values["fat_pct"].value == 22.3


def test_a_picture_taken_for_a_scan_can_be_used_as_a_photo(nurse, scan, tmp_path):
    Image.fromarray(scan.tissue).save(tmp_path / "grey.png")
    nurse.click(offered(nurse, tmp_path / "grey.png").as_photo)
    nurse.wait()
    assert [shot.photo is not None for shot in nurse.work.visit.shots] == [True]


def test_a_scan_beside_photos_keeps_its_kind(nurse, scan, demo, tmp_path):
    nurse.click(offered(nurse, write_dicom(tmp_path / "scan.dcm", scan.tissue), *demo.masks).use)
    nurse.wait()
    assert [shot.view.kind for shot in nurse.work.visit.shots] == ["front", "side", "dxa"]
    nurse.drop(tmp_path / "scan.dcm")
    wait_until(lambda: nurse.window.notice.text)
    assert "already has a DXA image" in nurse.window.notice.text


def test_a_removed_scan_takes_its_patient_and_its_day_with_it(nurse, scan, tmp_path):
    dialog = offered(nurse, write_dicom(tmp_path / "scan.dcm", scan.tissue))
    nurse.type(dialog.boxes["hip_cm"], "100")
    nurse.click(dialog.use)
    nurse.wait_for_result()
    assert nurse.window.status.filing.state.text() == "Saved under 5 Mar 2024"
    (card,) = nurse.window.import_pane.cards.values()
    nurse.answer("This patient's")
    nurse.click(card.remove)
    nurse.wait()
    details = nurse.work.visit.details
    assert (details.name, details.patient_id, details.sex) == ("", "", None)
    assert [text for text in details.typed.values() if text] == ["100 cm"]
    assert nurse.work.filing.slot.draft.date == datetime.date.today()
