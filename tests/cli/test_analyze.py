import json
from pathlib import Path

import pypdfium2
import pytest
import trimesh

from bodyscan_gui.errors import InputError
from bodyscan_gui.pipeline.loading import PictureOptions, analyze_pictures
from bodyscan_gui.segmentation import weights
from bodyscan_gui.synthetic.demo import DEMO_PATIENT, DEMO_TAPE_CM

PATIENT = f"--sex female --age 41 --height {DEMO_PATIENT.height_cm} --weight {DEMO_PATIENT.weight_kg}"
ANALYZE = f"analyze --front front.png --side side.png {PATIENT} --out visit"
FILES = ["body.ply", "report.pdf", "result.json"]


def written():
    return sorted(path.name for path in Path("visit").glob("*"))


def result():
    return json.loads(Path("visit/result.json").read_text())


def report_text():
    with pypdfium2.PdfDocument("visit/report.pdf") as document:
        return " ".join(page.get_textpage().get_text_range() for page in document)


@pytest.fixture
def earlier_visit(desk):
    (desk / "visit").mkdir()
    for name in [*FILES, "notes.txt"]:
        (desk / "visit" / name).write_text("earlier")


def test_masks_give_the_values_the_report_and_the_mesh(bodyscan):
    outcome = bodyscan(ANALYZE, "--name", "Synthetic <b> & Co", "--id", "007", "--paper", "Letter", "--waist-site=WHO")
    assert (outcome.code, outcome.err, written()) == (0, "", FILES)
    assert "Synthetic" not in outcome.out
    assert result()["status"] == "ok"
    for name, true_cm in DEMO_TAPE_CM.items():
        assert result()["values"][name]["value"] == pytest.approx(true_cm, abs=3)
    fat = result()["values"]["fat_pct"]
    assert 25 < fat["low"] < fat["value"] < fat["high"] < 50
    assert "Synthetic <b> & Co" in report_text()
    with pypdfium2.PdfDocument("visit/report.pdf") as document:
        assert document[0].get_size() == (612, 792)
    assert trimesh.load("visit/body.ply").extents[1] == pytest.approx(DEMO_PATIENT.height_cm / 100, abs=0.02)


def test_tape_conditions_and_typed_units_reach_the_analysis(bodyscan):
    line = "analyze --front front.png --sex F --age 41 --weight 150lb --out visit --pregnancy --no-weight-check"
    assert bodyscan(line, "--height", "1,66 m", "--tape", "Hip_cm=104,5").code == 0
    assert result()["patient"]["height_cm"] == 166
    assert result()["patient"]["weight_kg"] == pytest.approx(68.04, abs=0.01)
    assert result()["values"]["hip_cm"]["value"] == pytest.approx(104.5, abs=1)
    assert not {"fat_pct", "bmi_from_shape"} & result()["values"].keys()


def test_a_doubt_makes_a_draft_until_a_named_person_accepts_it(bodyscan):
    line = ANALYZE.replace(f"--weight {DEMO_PATIENT.weight_kg}", "") + " --overwrite"
    outcome = bodyscan(line)
    codes = [message["code"] for message in result()["messages"] if message["status"] == "review"]
    assert (outcome.code, result()["status"]) == (0, "review")
    assert f"[{codes[0]}]" in outcome.out
    assert "draft" in report_text().lower()
    accepting = [f"--accept={code}" for code in codes]
    bodyscan(line, *accepting).assert_refused("--accepted-by")
    assert bodyscan(line, *accepting, "--accepted-by", "Duty nurse").code == 0
    assert "draft" not in report_text().lower()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("--back notes.png", "notes.png is not a"),
        ("--back lost.png", "lost.png cannot be opened"),
        ("--calibration notes.png", "not a BodyScan calibration"),
        ("--models nowhere", "must hold"),
        ("--focal-35mm 1300", "focal length"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_report_of_the_last_patient(bodyscan, earlier_visit, change, cause):
    bodyscan(f"{ANALYZE} --overwrite {change}").assert_refused(cause)
    assert written() == ["notes.txt"]


def test_a_failed_result_leaves_only_its_causes(bodyscan, earlier_visit):
    bodyscan(f"analyze --front empty.png {PATIENT} --out visit --overwrite").assert_refused("empty")
    assert written() == ["notes.txt", "result.json"]
    assert (result()["status"], result()["values"]) == ("failed", {})


@pytest.mark.parametrize("line", [ANALYZE, "demo --out visit"])
def test_results_are_kept_without_overwrite(bodyscan, earlier_visit, line):
    bodyscan(line).assert_refused("--overwrite")
    assert [Path("visit", name).read_text() for name in FILES] == ["earlier"] * 3


def test_a_file_in_the_folder_s_place_is_named(bodyscan, desk):
    (desk / "visit").touch()
    bodyscan(ANALYZE).assert_refused("cannot be written")


@pytest.mark.parametrize(
    ("pictures", "attempts", "said"),
    [
        ("--front front.png", 0, []),
        ("--front front.jpg --no-networks", 0, []),
        ("--front front.jpg --no-download", 0, ["GrabCut"]),
        ("--front front.jpg --side side.jpg", 1, ["Downloading", "no connection", "GrabCut"]),
    ],
)
def test_the_networks_are_fetched_only_for_a_photo_and_only_if_allowed(bodyscan, monkeypatch, pictures, attempts, said):
    tried = []

    def offline(progress):
        tried.append(progress)
        raise InputError("There is no connection.")

    monkeypatch.setattr(weights, "download_networks", offline)
    outcome = bodyscan(f"analyze {pictures} {PATIENT} --out visit --no-weight-check")
    assert (outcome.code, len(tried)) == (0, attempts)
    for line, words in zip(outcome.err.splitlines(), said, strict=True):
        assert words in line
    assert result()["values"]["hip_cm"]["value"] == pytest.approx(DEMO_TAPE_CM["hip_cm"], abs=4)


def test_the_station_s_focal_length_is_the_one_that_the_fit_uses(desk):
    fitted = analyze_pictures(DEMO_PATIENT, front="front.png", options=PictureOptions(focal_35mm=37.5)).fit.views[0]
    # The demo's frame is 1500 pixels across the diagonal, and 35 mm film is 43.27 mm.
    assert fitted.view.focal_px == pytest.approx(1300, abs=1)


def test_overwriting_never_deletes_the_scan_that_is_being_read(bodyscan, earlier_visit):
    bodyscan(f"analyze --scan visit/body.ply {PATIENT} --out visit --overwrite").assert_refused("one of the inputs")
    assert Path("visit/body.ply").read_text() == "earlier"


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ("--wieght 62", "--wieght"),
        ("--paper a5", "--paper"),
        ("--name", "--name"),
        ("--date 24.03.2026", "year-month-day"),
        ("--height 1.65", "metres"),
        ("--height 650", "between 120 and 230"),
        ("--age 17 --patient A-1", "adults only"),
        ("--age 04/05/1974 --date 2026-01-12 --patient A-1", "1974-04-05 or 1974-05-04"),
        ("--sex other", "female or male"),
        ("--tape waist=80", "not a tape measure"),
        ("--tape 80", "NAME=CM"),
        ("--tape hip_cm=99 --tape hip_cm=98", "twice"),
        ("--logo notes.png", "logo"),
        ("--visit 7", "needs --patient"),
    ],
)
def test_a_mistyped_option_touches_nothing(bodyscan, earlier_visit, slip, cause):
    bodyscan(f"--data-dir clinic {ANALYZE} --overwrite {slip}").assert_refused(cause)
    assert [Path("visit", name).read_text() for name in FILES] == ["earlier"] * 3
    assert not Path("clinic").exists()


def test_tape_alone_gives_a_report_of_the_day_and_age_that_were_given(bodyscan):
    line = "analyze --sex male --age 1980-06-01 --height 177 --weight 78 --date 2025-03-24 --out visit"
    bodyscan(line).assert_refused("--front")
    bodyscan(f"{line} --tape waist_iliac_cm=90 --side side.png").assert_refused("--front")
    assert bodyscan(f"{line} --tape waist_iliac_cm=90").code == 0
    assert written() == ["report.pdf", "result.json"]
    assert result()["values"]["fat_pct"]["value"] == pytest.approx(24.6, abs=2)  # Lee 2017's equation.
    assert all(part in report_text() for part in ("24 March 2025", "44 years"))


def test_what_was_worn_reaches_the_fit_the_json_and_the_report(bodyscan):
    bodyscan(ANALYZE)
    unsaid = result()
    assert unsaid["patient"]["clothing"] is None
    assert "Clothing: not stated, taken as skin-tight" in report_text()
    assert bodyscan(ANALYZE, "--clothing", "everyday", "--overwrite").code == 0
    assert result()["patient"]["clothing"] == "everyday"
    assert result()["values"]["waist_who_cm"]["low"] < unsaid["values"]["waist_who_cm"]["low"] - 1
    assert "Clothing: everyday" in report_text()
