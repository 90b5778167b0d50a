import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from bodyscan_gui import ChosenModel, Cohort, InputError, PictureOptions, Sex, build_manifest, run_batch, train_model
from bodyscan_gui.body.model import load_body_model
from bodyscan_gui.research import workers
from bodyscan_gui.segmentation.segmenter import Segmenter

HEADER = "id,sex,height_cm,weight_kg,age_y,front,side\n"
ROWS = "001,F,166,68,41,front.png,side.png\n002,F,166,69,41,front.png,\n"


def read(name="results.csv"):
    return pd.read_csv(name, dtype={"id": str}).set_index("id")


def run(out="results.csv", **options):
    """How many rows were fitted, and how many reused."""
    plans = []
    run_batch("manifest.csv", out, overwrite=True, on_checked=plans.append, **{"weight_check": False} | options)
    return plans[0].to_fit, plans[0].reused


@pytest.fixture
def manifest(desk):
    Path("manifest.csv").write_text(HEADER + ROWS)
    return Path("manifest.csv")


def test_a_row_is_reused_only_while_its_inputs_and_models_match(manifest, study, monkeypatch):
    assert run() == (2, 0)
    first = Path("results.csv").read_bytes()
    assert (run(), Path("results.csv").read_bytes()) == ((0, 2), first)
    assert run(fresh=True) == (2, 0)
    manifest.write_text(HEADER + ROWS.replace("69", "70"))
    assert run() == (1, 1)
    Image.open("side.png").transpose(Image.Transpose.FLIP_LEFT_RIGHT).save("side.png")
    assert run() == (1, 1)
    for target in ("fat_pct", "alm_kg"):
        train_model(study / "results.csv", study / "reference.csv", "m.npz", targets=[target], overwrite=True)
        assert run(model="m.npz") == (2, 0)
    assert read()["trained_model"].str.startswith("m (linear").all()
    monkeypatch.setattr("bodyscan_gui.research.cohort.settings.engine_digest", lambda: "another body model")
    assert run(model="m.npz") == (2, 0)


def test_every_row_is_checked_before_any_is_fitted(bodyscan, manifest, monkeypatch):
    bad = (
        "Ann,F,650,68,41,front.png,\nBea,F,166,68,41,Bea.png,\nCy,F,166,68,41,notes.png,\n001,F,166,68,41,front.png,\n"
    )
    manifest.write_text(HEADER + ROWS + bad)
    outcome = bodyscan("batch manifest.csv --out results.csv --check")
    assert (outcome.code, Path("results.csv").exists()) == (2, False)
    assert all(words in outcome.out for words in ("2 to fit", "650", "Bea.png", "notes.png is not", "same id"))

    run()
    failures = ["row 3: bad_details", "row 4: bad_picture", "row 5: bad_picture", "row 6: bad_details"]
    assert Path("results.failures.log").read_text().splitlines()[1:] == failures
    manifest.write_text(HEADER + ROWS)
    assert bodyscan("batch manifest.csv --out results.csv --check").code == 0
    assert (run(), Path("results.failures.log").exists()) == ((0, 2), False)


def test_the_dictionary_explains_every_column(manifest):
    run()
    dictionary = pd.read_csv("results.dictionary.csv").set_index("column")
    assert list(dictionary.index) == list(pd.read_csv("results.csv").columns)
    assert dictionary["meaning"].notna().all()
    assert dictionary.loc["fat_kg_low", "unit"] == "kg"
    assert "understate the spread between people" in dictionary.loc["fat_pct", "caution"]
    assert "do not pool across sexes" in dictionary.loc["shape_00", "caution"]


def test_a_photo_is_outlined_once(manifest, monkeypatch):
    manifest.write_text(HEADER + "001,F,166,68,41,front.jpg,side.png\n")
    run()
    monkeypatch.setattr(Segmenter, "segment", lambda *_, **__: pytest.fail("The photo was outlined again."))
    assert run("again.csv") == (1, 0)
    assert read("again.csv").equals(read())


def test_a_sideways_photo_gives_the_upright_row_also_from_the_cache_and_when_corrected(manifest):
    pixels = np.asarray(Image.open("front.jpg").reduce(2))
    Image.fromarray(pixels).save("upright.png")
    Image.fromarray(np.rot90(pixels)).save("sideways.png")
    manifest.write_text(HEADER + "1,F,166,68,41,upright.png,\n2,F,166,68,41,sideways.png,\n")
    run()
    assert read()["hip_cm"].dropna().tolist() == [read()["hip_cm"]["1"]] * 2
    mask = Cohort("results.csv").read(1)[1]["front"].view.mask.copy()
    mask[0, 0] = True
    Cohort("results.csv").correct(1, {"front": mask})
    view = Cohort("results.csv").read(1)[1]["front"].view
    assert np.array_equal(view.photo, pixels)
    assert np.array_equal(view.mask, mask)


def test_a_correction_refits_its_row_and_survives_reruns(manifest):
    whole = np.array(Image.open("front.png"))
    Image.fromarray(whole & (np.arange(len(whole)) < 0.5 * len(whole))[:, None]).save("cut.png")
    manifest.write_text(HEADER + ROWS + "003,F,166,68,41,cut.png,side.png\n")
    run()
    assert read().loc["003", "status"] == "failed"
    cohort = Cohort("results.csv")
    assert cohort.correct(2, {"front": whole})["message_codes"] == "picture_shared"
    assert read().loc["003", "hip_cm"] == read().loc["001", "hip_cm"]
    assert [len(each.body) > 0 for each in cohort.overlays(2)] == [True, True]
    assert run() == (0, 3)
    run("other.csv", fresh=True)
    assert read("other.csv").equals(read())
    assert read()["corrected"].dropna().to_dict() == {"003": "front"}

    automatic = cohort.read(2)[1]["front"].automatic
    assert cohort.correct(2, {"front": automatic})["corrected"] is None


def test_a_photo_in_which_nobody_was_found_can_be_given_a_mask(manifest):
    noise = np.random.default_rng(0).integers(200, 210, (1200, 900, 3), np.uint8)
    Image.fromarray(noise).save("wall.jpg")
    manifest.write_text(HEADER + "001,F,166,68,41,wall.jpg,side.png\n")
    run(options=PictureOptions(use_networks=False))
    assert read().loc["001", "message_codes"] == "no_mask"
    assert Cohort("results.csv").correct(0, {"front": np.array(Image.open("front.png"))})["hip_cm"] > 95


def test_results_edited_by_hand_are_not_overwritten_by_a_correction(manifest):
    run()
    Path("results.csv").write_text("my own notes")
    with pytest.raises(InputError, match="edited since"):
        Cohort("results.csv").correct(1, {"front": np.roll(np.array(Image.open("front.png")), 3, axis=1)})
    assert Path("results.csv").read_text() == "my own notes"
    run()
    assert read().loc["002", "corrected"] == "front"


def test_a_pattern_joins_pictures_to_a_table_as_people_save_it(bodyscan):
    Path("[shots]").mkdir()
    for name in ("007_a_FRONT.PNG", "007_a_side.png", "stray_front.png"):
        shutil.copy("front.png" if "front" in name.lower() else "side.png", Path("[shots]", name))
    table = "Spring study;;;\n\nID;Gender;Height (cm);Weight (kg)\n007_a;Female;166,0;68,2\n;;;\n008;M;180;80\n"
    Path("people.csv").write_text(table, encoding="utf-8-sig")
    assert bodyscan("batch people.csv --pattern [shots]/{id}_{view}.png --out results.csv").code == 0
    results = read()
    assert results["status"].to_dict() == {"007_a": "ok", "008": "failed", "stray": "failed"}
    assert (results.loc["007_a", "weight_kg"], results.loc["007_a", "iou_side"] > 0.9) == (68.2, True)


def test_a_pattern_copies_no_unused_column_and_overlooks_no_measure(desk):
    Path("7_front.png").touch()
    Path("people.csv").write_text("id,name,sex,height_cm\n7,Zyxwvut,f,166\n")
    build_manifest("{id}_{view}.png", "people.csv", "built.csv")
    assert list(read("built.csv")) == ["sex", "height_cm", "front"]
    Path("people.csv").write_text("id,sex,height_cm,weight_lb\n7,f,166,150\n")
    build_manifest("{id}_{view}.png", "people.csv", "built.csv", overwrite=True)
    assert read("built.csv")["weight_kg"].tolist() == ["150 lb"]
    Path("people.csv").write_text("id,sex,height_cm,waist\n7,f,166,90\n")
    with pytest.raises(InputError, match="waist_iliac_cm"):
        build_manifest("{id}_{view}.png", "people.csv", "built.csv", overwrite=True)


def test_a_manifest_never_takes_the_place_of_its_table(desk):
    Path("7_front.png").touch()
    Path("people.csv").write_text("id,name,sex,height_cm\n7,Zyxwvut,f,166\n")
    for out, overwrite, cause in (("people.csv", True, "one of the inputs"), ("front.png", False, "exists already")):
        with pytest.raises(InputError, match=cause):
            build_manifest("{id}_{view}.png", "people.csv", out, overwrite=overwrite)


def test_a_row_without_its_picture_still_says_who_is_missing(manifest):
    manifest.write_text(HEADER + "1,F,166,68,41,lost.png,\n")
    run()
    assert read().loc["1", ["status", "sex", "age_y", "weight_kg"]].tolist() == ["failed", "female", 41, 68]


def test_a_cohorts_rows_are_numbered_by_any_integer_within_it(manifest):
    run()
    cohort = Cohort("results.csv")
    assert cohort.correct(np.int64(1), {})["id"] == "002"
    assert list(read().index) == ["001", "002"]
    for position in (-1, 2):
        with pytest.raises(InputError, match="rows 0 to 1"):
            cohort.read(position)


def test_a_batch_fits_each_sex_with_its_chosen_body_model(bodyscan, manifest):
    for sex, count in (("female", 10), ("male", 12)):
        ours = load_body_model(Sex(sex))
        vertices = slice(ours.anatomy.vertex_count)
        ChosenModel("smpl", Sex(sex), ours.template[vertices], ours.directions[vertices, :, :count]).save(f"{sex}.npz")
    manifest.write_text(HEADER + ROWS.replace("002,F", "002,M"))
    assert run() == (2, 0)
    command = "batch manifest.csv --out results.csv --no-weight-check --overwrite --body-model female.npz"
    assert bodyscan(command).code == 0
    assert read()["message_codes"].tolist() == ["chosen_body_model", "body_model_unfit"]
    assert bodyscan(f"{command} --body-model male.npz").code == 0
    assert read()["model_version"].tolist() == [ChosenModel.load(f"{sex}.npz").version for sex in ("female", "male")]
    assert read().filter(regex=r"^shape_\d").count(axis=1).tolist() == [10, 12]
    assert Cohort("results.csv").correct(0, {})["model_version"].startswith("smpl-")
    bodyscan(f"{command} --body-model female.npz").assert_refused("same sex")


def test_file_names_can_carry_the_details(desk):
    for name in ("s1/1/F-166-front.png", "s1/1/F-166-side2.png", "s1/2/F-166-front.png"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    build_manifest("{subject}/{visit}/{sex}-{height_cm}-{view}.*", None, "manifest.csv")
    rows = read("manifest.csv")
    assert rows["height_cm"].to_dict() == {"s1_1": 166, "s1_2": 166}
    assert list(rows["side2"].notna()) == [True, False]
    for pattern, cause in {
        "{id}/*/*-{view}.png": "tell them apart",
        "{id}.png": "needs",
        "x/{id}{view}": "No file",
    }.items():
        with pytest.raises(InputError, match=cause):
            build_manifest(pattern, None, "other.csv")


def test_a_demo_cohort_replaces_all_of_an_earlier_one(bodyscan):
    for people in (2, 1):
        assert bodyscan(f"demo-cohort --people {people} --out study --overwrite").code == 0
    assert {path.stem.partition("_")[0] for path in Path("study/masks").iterdir()} == set(
        read("study/people.csv").index
    )


def test_jobs_follow_cores_and_memory(monkeypatch, tmp_path):
    monkeypatch.setattr(workers, "cpu_count", lambda: 16)
    monkeypatch.setattr(workers, "_CONTAINER_LIMIT", tmp_path / "none")
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=11e9))
    cases = (9999, 0.6e9), (9999, 2.5e9), (30, 0.6e9)
    assert [workers.job_count(None, rows, 25, size) for rows, size in cases] == [16, 4, 2]
