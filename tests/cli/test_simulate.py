import json

import numpy as np
import pypdfium2
import pytest
import trimesh

from bodyscan_gui import analyze, demo_visit, write_json


@pytest.fixture(scope="module")
def result():
    return analyze(*demo_visit(), weight_check=False)


@pytest.fixture(autouse=True)
def result_file(desk, result):
    write_json(result, desk / "result.json")
    return desk / "result.json"


def page_text(path):
    (page,) = pypdfium2.PdfDocument(path)
    return page.get_textpage().get_text_bounded()


def test_a_plan_writes_values_meshes_and_a_labelled_page(bodyscan, desk, result):
    assert bodyscan("simulate result.json --plan 11 --out out").code == 0
    values = json.loads((desk / "out/simulation.json").read_text())
    waist = values["changes"]["waist_navel_cm"]
    assert (waist["now"], waist["percent"]) == pytest.approx((result.values["waist_navel_cm"].value, -5.86), abs=0.02)
    assert (values["plan"]["source"], values["plan"]["weeks"]) == ("Sarsan et al.", 12)
    now, after, nearest = (trimesh.load(desk / f"out/{name}.ply") for name in ("now", "after", "nearest_after"))
    assert np.allclose(now.bounds, trimesh.Trimesh(result.body.vertices_m, result.body.faces).bounds)
    assert after.volume / now.volume == pytest.approx(0.957, abs=0.005)
    assert nearest.extents[1] == pytest.approx(values["nearest"]["measures"]["stature_cm"] / 100, abs=0.01)
    text = page_text(desk / "out/simulation.pdf")
    for words in ("illustration of average effects", "Sarsan", "12 weeks", "65.3 kg", "Demo patient"):
        assert words in text


@pytest.mark.parametrize(
    ("goal", "name", "value"),
    [("--weight 137lb", "weight_kg", 62.14), ("--waist 80 --waist-site navel", "waist_navel_cm", 80)],
)
def test_a_target_is_met_and_fat_follows(bodyscan, desk, goal, name, value):
    assert bodyscan(f"simulate result.json {goal} --out out").code == 0
    changes = json.loads((desk / "out/simulation.json").read_text())["changes"]
    assert changes[name]["after"] == pytest.approx(value, abs=0.03)
    assert changes["fat_pct"]["after"] < changes["fat_pct"]["now"]


def test_a_clinics_plan_is_listed_and_runs(bodyscan, desk):
    (desk / "ours.csv").write_text("name,sex,weeks,source,hip_pct\n<b>Pool</b>,F,8,Our audit,-2\n")
    listing = bodyscan("plans --plans ours.csv").out
    assert "13  Plan E: walking and cycling, 48 weeks" in listing
    assert "16  <b>Pool</b>, 8 weeks" in listing
    assert bodyscan("simulate result.json --plans ours.csv --plan 16 --out out").code == 0
    assert "<b>Pool</b>" in page_text(desk / "out/simulation.pdf")


def test_a_failed_run_leaves_no_earlier_simulation(bodyscan, desk):
    assert bodyscan("simulate result.json --plan 15 --out .").code == 0
    bodyscan("simulate result.json --plan 14 --out .").assert_refused("exists already")
    bodyscan("simulate result.json --plan 13 --out . --overwrite").assert_refused("studied in men only")
    assert [path.name for path in desk.iterdir() if path.suffix in (".json", ".pdf", ".ply")] == ["result.json"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("simulate result.json --plan 16", "no plan 16"),
        ("simulate result.json --weight 45", "underweight"),
        ("simulate result.json --weight 60 --plan 11", "not allowed with"),
        ("simulate lost.json --plan 11", "cannot be read"),
        ("simulate front.png --plan 11", "not a result.json"),
        ("body-type result.json --library notes.png", "no column named"),
    ],
)
def test_bad_input_is_named(bodyscan, desk, line, cause):
    bodyscan(f"{line} --out out").assert_refused(cause)
    assert not (desk / "out").exists()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"model_version": "anny-0"}, "analyse the pictures again"),
        ({"shape": None}, "no body to start from"),
        ({"shape": [1, 2]}, "damaged"),
        ({"patient": []}, "damaged"),
        ({"messages": [{"status": "failed", "code": "x", "text": "x"}]}, "This result failed"),
    ],
)
def test_a_result_that_cannot_serve_is_refused(bodyscan, result_file, edit, cause):
    result_file.write_text(json.dumps(json.loads(result_file.read_text()) | edit))
    bodyscan("simulate result.json --plan 11 --out out").assert_refused(cause)


def test_body_type_gives_eleven_measures_a_cluster_and_a_figure(bodyscan, desk):
    assert bodyscan("body-type result.json --out out").code == 0
    values = json.loads((desk / "out/body_type.json").read_text())
    own, nearest = values["measures"], values["nearest"]
    assert len(own) == 11
    assert sum(abs(own[name] - nearest["measures"][name]) for name in own) == pytest.approx(nearest["distance_cm"])
    assert sum(each["share_pct"] for each in values["clusters"]) == pytest.approx(100)
    assert values["factors"]["height"]["decile"] in (7, 8)
    assert "no published thresholds" in page_text(desk / "out/body_type.pdf")


def test_explore_exports_the_mesh_that_it_describes(bodyscan, desk):
    outcome = bodyscan("explore male --set stature_cm=6ft --set weight_kg=90 --out man.stl")
    assert "182.88  (set)" in outcome.out
    assert trimesh.load(desk / "man.stl").extents[1] == pytest.approx(1.8288, abs=0.003)
    assert bodyscan("explore head --component 12=95").out.splitlines()[-1].split()[::3] == ["12", "95"]
    bodyscan("explore head --component 1=100").assert_refused("between 1 and 99")
    bodyscan("explore feet").assert_refused("female, male, head")
