import gc
import shutil
import weakref

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from bodyscan_gui import ChosenModel, Patient, Sex, run_batch, write_demo_cohort, write_example_scans
from bodyscan_gui.body.model import load_body_model
from bodyscan_gui.research.picture_bmi.framing import Crop, Framing
from bodyscan_gui.research.picture_bmi.model import PictureBmi, Training
from bodyscan_gui.research.picture_bmi.network import BmiNetwork
from bodyscan_gui.simulation.population import Peers, sample_of
from bodyscan_gui.ui.cohort.table import NAMES
from bodyscan_gui.ui.cohort.window import CohortWindow
from tests.known_bodies import KnownBody
from tests.picture_networks import write_cohort
from tests.simulated_scans import USUAL_POSE, scan_of
from tests.ui.nurse import LEFT, wait_until


def settle(window):
    wait_until(lambda: not window.desk.jobs.running)


def ids(window):
    return [entry.cells["id"] for entry in window.table.shown]


@pytest.fixture
def window(nurse):
    nurse.work.settings.research_controls = True
    nurse.press("Ctrl+K")
    return nurse.window.findChild(CohortWindow)


@pytest.fixture
def small(nurse, window, demo, tmp_path):
    """Three rows, run through the window: one good, one with a lump on the hip, one without pictures."""
    for name in ("good", "lump"):
        for view, path in zip(("front", "side"), demo.masks, strict=True):
            shutil.copy(path, tmp_path / f"{name}_{view}.png")
    mask = demo.views[0].mask.copy()
    right = np.flatnonzero(mask[750])[-1]
    mask[720:780, right - 5 : right + 50] = True
    Image.fromarray(mask).save(tmp_path / "lump_front.png")
    rows = "".join(f"{name},F,166,68,41\n" for name in ("good", "lump", "lost"))
    (tmp_path / "people.csv").write_text("id,sex,height_cm,weight_kg,age_y\n" + rows)

    def give_pattern(dialog):
        dialog.findChild(QLineEdit).setText("{id}_{view}.png")
        dialog.confirm.click()

    nurse.answer(tmp_path / "people.csv", tmp_path / "results.csv", give_pattern)
    nurse.click(window.run)
    wait_until(lambda: window.table.entries or window.notice.text)
    return right


def open_lump(nurse, window, view):
    spot = view.visualRect(window.table.index(ids(window).index("lump"), 0)).center()
    QTest.mouseClick(view.viewport(), LEFT, pos=spot)
    QTest.mouseDClick(view.viewport(), LEFT, pos=spot)
    wait_until(lambda: window.desk.fitting.final)
    nurse.canvas = window.editor.pane.canvas


def test_worst_fits_come_first_and_columns_sort(nurse, window, small):
    assert ids(window) == ["lost", "lump", "good"]
    assert "There is no picture" in nurse.reads(window)
    header = window.browser.list.header()
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(NAMES.index("id")) + 20, 8))
    assert ids(window) == ["good", "lost", "lump"]
    nurse.click(window.browser.only.buttons["failed"])
    assert ids(window) == ["lost"]


def test_a_double_click_corrects_a_mask_and_refits_that_row(nurse, window, small, tmp_path):
    before = pd.read_csv(tmp_path / "results.csv").set_index("id")
    nurse.click(window.browser.look.buttons[1])
    open_lump(nurse, window, window.browser.sheet)
    assert not window.editor.save.isEnabled()
    nurse.stroke((small + 33, 715), (small + 33, 785), button=Qt.MouseButton.RightButton)
    nurse.answer("Keep working")
    nurse.click(window.editor.back)
    nurse.click(window.editor.save)
    wait_until(window.browser.isVisible)
    after = pd.read_csv(tmp_path / "results.csv").set_index("id")
    assert after.loc["lump", "iou_front"] > before.loc["lump", "iou_front"] + 0.01
    assert after["corrected"].dropna().to_dict() == {"lump": "front"}
    assert after.loc["good"].dropna().equals(before.loc["good"].dropna())
    assert window.browser.current.cells["corrected"] == "front"
    assert nurse.work.visit.is_empty

    open_lump(nurse, window, window.browser.sheet)
    assert not window.desk.visit.shots[0].view.mask[750, small + 30]
    assert not window.editor.save.isEnabled()


def test_a_closed_cohort_leaves_memory(nurse):
    nurse.wait()
    window = nurse.window.open_cohort()
    kept = [weakref.ref(each) for each in (window.table, window.desk)]
    window.close()
    del window
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert [each() for each in kept] == [None, None]


def test_a_table_of_tape_measures_opens_and_is_validated(nurse, window, tmp_path):
    rows = "".join(f"{number},M,{180 if number else 18},90,50,{98 + number}\n" for number in range(7))
    (tmp_path / "tape.csv").write_text("id,sex,height_cm,weight_kg,age_y,waist_iliac_cm\n" + rows)
    (tmp_path / "dxa.csv").write_text(
        "id,DXA body fat (%),fat_kg,BodPod,Site\n" + "".join(f"{n},{26 + n},25,{24 + n},{n // 4}\n" for n in range(7))
    )
    nurse.answer(tmp_path / "tape.csv", "composition.csv")
    nurse.click(window.predict)
    wait_until(window.browser.isVisible)
    assert (ids(window), window.browser.correct.isVisible()) == ([*"0123456"], False)
    assert "Height must be" in nurse.reads(window)
    assert 24 < window.table.shown[1].cells["fat_pct"] < 34
    assert [action.isEnabled() for action in window.train.menu().actions()] == [False, False, True]

    def fill(dialog):
        for name, role in (("dxa_fat_pct", "targets"), ("site", "groups"), ("bodpod", "compare")):
            dialog.roles[name].buttons[role].click()
        dialog.other.path = shutil.copy(tmp_path / "composition.csv", tmp_path / "other.csv")
        dialog.confirm.click()

    nurse.answer(tmp_path / "dxa.csv", fill)
    nurse.click(window.validate)
    wait_until(lambda: window.notice.text)
    table = pd.read_csv(next(tmp_path.glob("validation*/validation.csv")))
    assert (set(table["measure"]), set(table["group"])) == ({"fat_pct"}, {"All", "site 0", "site 1"})
    everybody = table.query("group == 'All'").set_index("method")
    assert (everybody["people"]["reported"], everybody["people"]["other.csv"]) == (6, 6)
    assert everybody["bias"]["bodpod"] == -2


def test_a_dxa_row_with_no_body_found_takes_a_box(nurse, window, tmp_path):
    known = KnownBody.drawn(Patient("male", 177, 78, 53))
    page = np.pad(scan_of(known, pose=USUAL_POSE).tissue, 100)
    box = (90, 90, page.shape[1] - 90, page.shape[0] - 90)
    Image.fromarray(page).save(tmp_path / "page.png")
    (tmp_path / "people.csv").write_text(
        "id,sex,height_cm,weight_kg,age_y,dxa,dxa_box\n../p,M,177,78,53,page.png,0 0 80 99\n"
    )
    nurse.answer(tmp_path / "people.csv", tmp_path / "results.csv")
    nurse.click(window.run)
    wait_until(lambda: window.table.entries)
    assert window.browser.current.status == "failed"

    def draw(dialog):
        assert not dialog.confirm.isEnabled()
        start, end = (dialog.crop.on_screen(*corner).toPoint() for corner in (box[:2], box[2:]))
        QTest.mousePress(dialog.crop, LEFT, pos=start)
        QTest.mouseRelease(dialog.crop, LEFT, pos=end)
        wait_until(dialog.confirm.isEnabled)
        dialog.confirm.click()

    nurse.answer(draw)
    nurse.click(window.browser.box)
    wait_until(lambda: window.browser.current.status != "failed")
    assert window.browser.current.cells["hip_cm"] == pytest.approx(known.true("hip_cm"), abs=5)
    assert run_batch(tmp_path / "people.csv", tmp_path / "again.csv")["failed"] == 0

    nurse.answer(tmp_path)
    window.more.menu().actions()[0].trigger()
    settle(window)
    assert [path.name for path in tmp_path.glob("meshes*/*")] == ["%2E%2E%2Fp.body.ply"]


def test_scans_are_registered_and_their_attributes_become_sliders(nurse, window, tmp_path):
    paths = write_example_scans(tmp_path / "scans", "male", 3)
    (tmp_path / "ages.csv").write_text("id,age\n" + "".join(f"{p.stem},{30 + 9 * n}\n" for n, p in enumerate(paths)))

    def fill(dialog):
        dialog.confirm.click()
        assert dialog.notice.text == "Choose the folder of scans."
        dialog.scans.path, dialog.attributes.path, dialog.out.path = paths[0].parent, tmp_path / "ages.csv", tmp_path
        dialog.template.choose("male")
        dialog.confirm.click()

    nurse.answer(fill)
    window.more.menu().actions()[1].trigger()
    wait_until(lambda: window.notice.text)
    assert window.notice.text.startswith("Scans: 3 ok, 0 review, 0 failed.")
    nurse.click(window.offer)
    sheet = QApplication.activeModalWidget()
    wait_until(lambda: "age_y" in sheet.measures and sheet.measures["age_y"].value)
    assert (sheet.ticks["age_y"].text(), sheet.measures["age_y"].box.text()) == ("Age", "39.0 years")
    sheet.accept()


def test_a_scans_row_offers_no_masks(nurse, window, tmp_path):
    (path,) = write_example_scans(tmp_path / "scans", "male", 1)
    (tmp_path / "men.csv").write_text(f"id,sex,height_cm,weight_kg,scan\n1,M,175,80,{path}\n")
    nurse.answer(tmp_path / "men.csv", tmp_path / "results.csv")
    nurse.click(window.run)
    wait_until(lambda: window.table.entries)
    assert (window.browser.isVisible(), window.browser.correct.isVisible()) == (True, False)
    assert "Fitted body" not in nurse.reads(window)


def test_the_body_types_of_a_table_are_found(nurse, window, tmp_path):
    traits = sample_of(Peers(Sex.MALE)).traits
    pd.DataFrame(traits).head(60).assign(sex="M").to_csv(tmp_path / "men.csv", index=False)
    nurse.answer(tmp_path / "men.csv")
    window.more.menu().actions()[2].trigger()
    settle(window)
    assert pd.read_csv(next(tmp_path.glob("body types*/size_clusters.csv")))["people"].sum() == 60


def test_a_network_is_scored_and_gives_a_batch_its_second_opinion(nurse, window, tmp_path):
    manifest, _ = write_cohort(tmp_path, people=10)
    network, training = BmiNetwork((1, 1, 1, 1)), Training("head", "", 0, {}, [], 0, 0, 1.2, 0)
    network.head.weight.data[:], network.head.bias.data[:] = 0, np.log(25)
    PictureBmi("", network, Framing(Crop.FULL, 64, True), training).save(path := tmp_path / "always 25.safetensors")

    def fill(dialog):
        dialog.network.path, dialog.manifest.path = path, manifest
        dialog.confirm.click()

    nurse.answer(fill)
    window.more.menu().actions()[3].trigger()
    wait_until(lambda: window.notice.text)
    people = pd.read_csv(manifest)
    error_kg = (25 * (people["height_cm"] / 100) ** 2 - people["weight_kg"]).abs().mean()
    assert f"or {error_kg:.1f} kg, on 10 people" in window.notice.text

    nurse.work.settings.second_opinion = path
    people.head(1).to_csv(manifest, index=False)
    nurse.answer(manifest, tmp_path / "results.csv")
    nurse.click(window.run)
    wait_until(lambda: window.table.entries)
    assert pd.read_csv(tmp_path / "results.csv")["bmi_from_picture"][0] == pytest.approx(25)


def test_unused_columns_are_named_beside_the_results(nurse, window, demo, tmp_path):
    (tmp_path / "people.csv").write_text(
        f"id,sex,height_cm,weight_kg,Shoe size,front\n1,F,166,68,39,{demo.masks[0]}\n", "utf-8"
    )
    nurse.answer(tmp_path / "people.csv", tmp_path / "results.csv")
    nurse.click(window.run)
    wait_until(lambda: window.table.entries)
    assert "These columns of people.csv are not used: Shoe size." in nurse.reads(window)


def test_a_table_that_no_batch_wrote_is_refused(nurse, window, tmp_path):
    (tmp_path / "other.csv").write_text("id\n1\n")
    nurse.answer(tmp_path / "other.csv")
    nurse.click(window.open)
    settle(window)
    assert "Open the results of a batch" in window.notice.text


def test_a_model_is_trained_chosen_and_named_on_the_report(nurse, window, tmp_path):
    write_demo_cohort(tmp_path, people=40)
    pattern = tmp_path / "masks" / "{id}_{view}.png"
    run_batch(tmp_path / "people.csv", tmp_path / "results.csv", pattern=pattern, jobs=1, weight_check=False)
    window.open_results(tmp_path / "results.csv")
    settle(window)
    nurse.answer(tmp_path / "reference.csv", tmp_path / "ours.npz")
    window.train.menu().actions()[0].trigger()
    settle(window)
    nurse.click(window.offer)
    window.close()

    nurse.work.load_demo()
    assert nurse.wait_for_result().trained_model.startswith("ours (linear, 40 people")
    nurse.go("report")
    wait_until(lambda: nurse.work.reporting.pdf)
    text = "".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(nurse.work.reporting.pdf))
    assert "trained model ours" in " ".join(text.split())

    dialog = nurse.open("calibration")
    dialog.tabs.setCurrentWidget(dialog.trained)
    nurse.click(dialog.trained.clear)
    assert not nurse.wait_for_result().trained_model
    nurse.answer(tmp_path / "ours.npz")
    nurse.click(dialog.trained.choose)
    nurse.wait()
    assert (nurse.wait_for_result().trained_model[:4], dialog.trained.errors.topLevelItemCount()) == ("ours", 4)
    dialog.accept()


def test_the_chosen_body_model_serves_the_batch_and_its_corrections(nurse, window, tmp_path, request):
    built_in = load_body_model(Sex.FEMALE)
    count = built_in.anatomy.vertex_count
    chosen = ChosenModel("space", Sex.FEMALE, built_in.template[:count], built_in.directions[:count, :, :30])
    chosen.save(tmp_path / "ours.npz")
    nurse.work.settings.female_body_model = tmp_path / "ours.npz"
    request.getfixturevalue("small")
    assert set(pd.read_csv(tmp_path / "results.csv")["model_version"].dropna()) == {chosen.version}
    open_lump(nurse, window, window.browser.sheet)
    assert window.desk.fitting.final.model_version == chosen.version
