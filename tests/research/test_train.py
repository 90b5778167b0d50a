import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pypdfium2
import pytest

from bodyscan_gui import InputError, TrainedModel, analyze, demo_visit, train_model, validate
from bodyscan_gui.report.pdf import report_bytes

VISIT = "analyze --front front.png --side side.png --sex female --age 41 --height 166 --weight 68 --out visit"


def text_of(pdf):
    return " ".join(" ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf)).split())


@pytest.fixture(scope="module")
def model(study):
    return train_model(study / "results.csv", study / "reference.csv", study / "ours.npz", description="Synthetic")


@pytest.fixture(scope="module")
def plain():
    return analyze(*demo_visit(), weight_check=False)


def test_the_file_holds_provenance_and_errors_but_no_id(model, study):
    assert (model.provenance.people, model.provenance.rows, model.provenance.description) == (50, 68, "Synthetic")
    fat = model.summary[model.summary["measure"] == "fat_pct"]
    assert list(fat["people"]) == [25, 25]
    assert fat["rmse"].between(0.8, 3.5).all()
    with np.load(study / "ours.npz") as stored:
        assert not any("synthetic-" in str(array) for array in stored.values())


@pytest.mark.parametrize("method", ["linear", "network"])
def test_a_models_scale_reaches_the_report_which_names_it(bodyscan, study, plain, method):
    reference = pd.read_csv(study / "reference.csv")
    percents = (reference["fat_pct"] + 12).map("{:.1f} %".format).str.replace(".", ",")
    reference.assign(fat_pct=percents).drop(index=1).to_csv("other.csv", sep=";", decimal=",", index=False)
    outcome = bodyscan(f"train {study}/results.csv other.csv --out lunar.npz --method {method}")
    assert (outcome.code, "rmse" in outcome.out) == (0, True)
    assert "Rows left out: 1 had no reference value." in outcome.out
    assert bodyscan(f"{VISIT} --model lunar.npz").code == 0
    result = json.loads(Path("visit/result.json").read_text())
    values = {name: each["value"] for name, each in result["values"].items()}
    assert values["fat_pct"] == pytest.approx(plain.values["fat_pct"].value + 12, abs=3)
    assert (values["fat_kg"], values["fat_kg"] + values["ffm_kg"]) == pytest.approx((0.68 * values["fat_pct"], 68))
    assert "trunk_fat_kg" not in values
    assert result["trained_model"].startswith(f"lunar ({method}, 50 people")
    text = text_of("visit/report.pdf")
    assert result["trained_model"] in text
    assert "a model of NHANES adults" not in text


@pytest.mark.parametrize("name", ["vat_kg", "grip_kg"])
def test_a_model_of_one_measure_gives_a_report(study, tmp_path, plain, name):
    pd.read_csv(study / "reference.csv").eval(f"{name} = alm_kg / 30").to_csv(tmp_path / "reference.csv")
    model = train_model(study / "results.csv", tmp_path / "reference.csv", tmp_path / "m.npz", targets=[name])
    result = model.apply(plain)
    assert result.values[name].value == pytest.approx(plain.values["alm_kg"].value / 30, rel=0.1)
    assert ("fat_pct" in result.values) == (name == "grip_kg")
    assert model.title in text_of(report_bytes(result))


@pytest.mark.parametrize(
    ("change", "code", "is_used"),
    [
        ({"weight_kg": None}, "trained_model_unused", False),
        ({"conditions": {"pregnancy"}}, "trained_model_unused", False),
        ({"weight_kg": 160}, "beyond_training", True),
    ],
)
def test_a_patient_whom_the_model_does_not_serve_is_told_so(model, plain, change, code, is_used):
    result = model.apply(replace(plain, patient=replace(plain.patient, **change)))
    assert result.messages[-1].code == code
    assert (bool(result.trained_model), result.values != plain.values) == (is_used, is_used)


def test_a_model_of_dxa_outlines_raises_a_doubt_on_photos(study, tmp_path, model, plain):
    results = pd.read_csv(study / "results.csv").assign(iou_dxa=0.95, iou_front=None, iou_side=None)
    results.to_csv(tmp_path / "results.csv", index=False)
    of_dxa = train_model(tmp_path / "results.csv", study / "reference.csv", tmp_path / "m.npz").apply(plain)
    assert (of_dxa.status, of_dxa.messages[-1].code, model.apply(plain).status) == ("review", "other_pictures", "ok")


def test_a_reference_may_title_its_columns_as_the_report_does(study, tmp_path):
    titles = ["ID", "Visit", "Body fat (%)", "Appendicular lean mass, kg"]
    pd.read_csv(study / "reference.csv").set_axis(titles, axis=1).to_excel(tmp_path / "r.xlsx", index=False)
    for targets, names in (([], ("fat_pct", "alm_kg")), (["Body fat (%)"], ("fat_pct",))):
        model = train_model(study / "results.csv", tmp_path / "r.xlsx", tmp_path / names[-1], targets=targets)
        assert model.names == names


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_runs_no_code(tmp_path):
    trap = Trap(tmp_path / "sprung")
    (tmp_path / "pickle.npz").write_bytes(pickle.dumps(trap))
    np.savez(tmp_path / "object.npz", about=np.array([trap]))
    for name in ("pickle.npz", "object.npz"):
        with pytest.raises(InputError, match="not a model"):
            TrainedModel.load(tmp_path / name)
    assert not trap.path.exists()


def test_a_model_of_another_body_model_is_never_applied(model, study, tmp_path):
    replace(model, provenance=replace(model.provenance, model_version="0-old")).save(tmp_path / "old.npz")
    result = analyze(*demo_visit(), model=TrainedModel.load(tmp_path / "old.npz"))
    assert (result.status, result.messages[-1].code, result.trained_model) == ("review", "trained_model_outdated", "")
    with pytest.raises(InputError, match="earlier body model"):
        validate(study / "results.csv", study / "reference.csv", tmp_path / "out", model=tmp_path / "old.npz")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table.head(20), "20 people of one sex"),
        (lambda table: table.assign(id="x" + table["id"]), "No id"),
        (lambda table: pd.concat([table, table.head(1)]), "stands twice"),
        (lambda table: table.assign(alm_kg=["40 lb", *table["alm_kg"][1:]]), "lb' is not"),
        (lambda table: table.eval("fat_pct = fat_pct / 100"), "times the estimate"),
        (lambda table: table.eval("alm_kg = alm_kg * 1000"), "check the unit"),
        (lambda table: table[["id"]].assign(hip_cm=100), "calibrate"),
        (lambda table: table.assign(fat_pct=["high", *table["fat_pct"][1:]]), "row 2, fat_pct"),
    ],
)
def test_an_unusable_reference_is_refused(bodyscan, study, change, cause):
    change(pd.read_csv(study / "reference.csv")).to_csv("reference.csv", index=False)
    bodyscan(f"train {study}/results.csv reference.csv --out m.npz").assert_refused(cause)
    assert not Path("m.npz").exists()


def test_a_typed_waist_does_not_make_a_poor_fit_pass_for_a_good_one():
    patient, views = demo_visit()
    good, poor = (analyze(patient, each) for each in (views, views[:1]))
    taped = analyze(replace(patient, tape_cm={"waist_who_cm": poor.values["waist_who_cm"].value}), views[:1])
    assert taped.fit_quality == pytest.approx(poor.fit_quality, rel=0.15)
    assert taped.fit_quality > 1.1 * good.fit_quality
