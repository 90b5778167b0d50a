"""The commands of docs/papers.md as they are printed, on synthetic people. Few people stand in for twenty."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import trimesh
from PIL import Image

from bodyscan_gui import (
    Patient,
    TrainedModel,
    analyze,
    open_space,
    read_smpl,
    write_example_scans,
    write_smpl_stand_in,
)
from bodyscan_gui.body.model import load_body_model
from bodyscan_gui.body.posing import posed_points
from bodyscan_gui.body.skeleton import pose_from_degrees
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.research.demo_cohort import photograph
from bodyscan_gui.research.scans import cohort
from tests.known_bodies import KnownBody
from tests.picture_networks import write_cohort
from tests.research.test_validate import figures
from tests.simulated_scans import USUAL_POSE, scan_of

PAGE = (Path(__file__).parents[2] / "docs" / "papers.md").read_text(encoding="utf-8")


@pytest.fixture
def run_section(bodyscan, monkeypatch):
    monkeypatch.setattr("bodyscan_gui.learned.regressor_learning.LEAST_PEOPLE", 5)

    def run(author, **more):
        lines = re.search(rf"## {author}.*?```sh\n(.*?)```", PAGE, re.DOTALL)[1].splitlines()
        outcomes = []
        for words in map(shlex.split, lines):
            extra = more.get(words[2] if words[1] == "picture-bmi" else words[1], "")
            outcomes.append(outcome := bodyscan("", *words[1:], *extra.split()))
            assert outcome.code == 0, outcome.err
        return [each.out for each in outcomes]

    return run


def person(name, sex, bmi, seed):
    """A body, and its row. Its percent fat is a known function of its true waist."""
    height_cm = 158 + 12 * (sex == "male") + 3 * (seed % 5)
    known = KnownBody.drawn(Patient(sex, height_cm, round(bmi * (height_cm / 100) ** 2, 1), 40), seed=seed)
    row = {"id": name, "subject": name, "sex": sex, "age_y": 40, "height_cm": height_cm}
    fat_pct = 66 - 20 * height_cm / known.true("waist_iliac_cm") + 10 * (sex == "female")
    return known, row | {"weight_kg": known.patient.weight_kg, "fat_pct": round(fat_pct, 2)}


def write_photos(known, name, seed):
    Path("photos").mkdir(exist_ok=True)
    for view, mask in photograph(known.patient.sex, known.points, np.random.default_rng(seed)).items():
        Image.fromarray(mask).save(f"photos/{name}_{view}.png")


def test_tian(run_section, bodyscan):
    rows = []
    for folder in ("scans", "training"):
        Path(folder).mkdir()
    for number, bmi in enumerate([19, 21, 24, 27, 30, 33, 36, 22, 26, 31]):
        known, row = person(f"p{number}", "female", bmi, number)
        anatomy, pose = known.model.anatomy, pose_from_degrees(arm_out=15, leg_out=7)
        vertices = posed_points(anatomy, known.points, pose)[: anatomy.vertex_count]
        trimesh.Trimesh(vertices, anatomy.faces).export(f"scans/p{number}.ply")
        write_photos(known, row["id"], number)
        rows.append(row)
        if number < 7:
            shutil.copy(f"scans/p{number}.ply", "training")
        else:
            write_photos(known, f"p{number}b", 100 + number)
            rows.append(row | {"id": f"p{number}b", "fat_pct": row["fat_pct"] + 0.2 * 2**0.5})
    table = pd.DataFrame(rows)
    table.drop(columns="fat_pct").to_csv("people.csv", index=False)
    table[["id", "fat_pct"]].to_csv("dxa.csv", index=False)
    table[["id", "fat_pct"]].head(7).to_csv("training.csv", index=False)
    printed = run_section("Tian", register="--jobs 1", batch="--no-weight-check")

    assert "7 were of people in the model's training" in printed[-1]
    scans, registered = (pd.read_csv(name, index_col="id").head(7) for name in ("scans.csv", "women/scans.csv"))
    assert scans["shape_00"].tolist() == pytest.approx(registered["shape_00"].tolist(), abs=0.1)
    scores = pd.read_csv("tian/validation.csv")
    photos, of_scans = figures(scores, "agreement", method="model"), figures(scores, "comparison", method="scans.csv")
    assert (photos.people, of_scans.people, figures(scores, "comparison", method="bmi").people) == (3, 3, 3)
    assert max(photos.rmse, of_scans.rmse) < 0.5 * table["fat_pct"].std()
    assert figures(scores, "retest", method="reference").sd == pytest.approx(0.2)
    assert 0 < figures(scores, "retest", method="model").sd < 1

    files = "--model tian.npz --body-model women/body-model.npz"
    visit = "analyze --scan scans/p8.ply --sex female --age 40 --height {height_cm} --weight {weight_kg}"
    visit = visit.format(**table.set_index("id").loc["p8"])
    assert bodyscan(f"{visit} {files} --out visit").code == 0
    by_scan = pd.read_csv("tian/predictions.csv", index_col="id").loc["p8", "scans.csv"]
    assert pd.read_json("visit/result.json", typ="series")["values"]["fat_pct"]["value"] == pytest.approx(by_scan, 1e-3)
    bodyscan(f"{visit} --model tian.npz --out other").assert_refused("was learned with body model space-")
    plain = analyze(known.patient, known.pair(), weight_check=False)
    assert TrainedModel.load("tian.npz").apply(plain).messages[-1].code == "other_body_model"


def test_qiao(run_section):
    write_smpl_stand_in("SMPL_NEUTRAL.npz", "female")
    lying, standing, known = [], [], {}
    for number, bmi in enumerate([20, 20, 23, 23, 26, 26, 29, 29, 32, 32, 22, 25, 28]):
        body, row = person(f"p{number}", list(Sex)[number % 2].value, bmi, number)
        known[row["id"]] = body
        if number < 10:
            Image.fromarray(scan_of(body, number, USUAL_POSE).tissue).save(f"p{number}.png")
            tape = {name: round(body.true(name), 1) for name in ("waist_who_cm", "hip_cm")}
            lying.append(row | tape | {"dxa": f"p{number}.png"})
        else:
            write_photos(body, row["id"], number)
            standing.append(row | {view: f"photos/p{number}_{view}.png" for view in ("front", "side")})
    for name, rows in (("dxa-images.csv", lying), ("phone.csv", standing)):
        pd.DataFrame(rows).drop(columns="fat_pct").to_csv(name, index=False)
    pd.DataFrame(lying + standing)[["id", "fat_pct"]].to_csv("dxa.csv", index=False)
    printed = run_section("Qiao", batch="--no-weight-check")

    betas = pd.read_csv("betas.csv", index_col="id").filter(regex=r"shape_\d").dropna(axis=1)
    assert betas.shape == (10, 10)
    # The stand-in's betas are our own model's first scores, for women.
    model, women = load_body_model(Sex.FEMALE), betas.index[::2]
    true = [model.nearest_shape(known[name].points[: model.anatomy.vertex_count])[:2] for name in women]
    assert betas.loc[women].to_numpy()[:, :2] == pytest.approx(np.array(true), abs=0.3)
    assert read_smpl("SMPL_NEUTRAL.npz").vertices(betas.to_numpy()).shape[0] == 10
    for name in betas.index:
        height_cm = 100 * np.ptp(trimesh.load(f"meshes/{name}.body.ply").vertices[:, 1])
        assert height_cm == pytest.approx(known[name].patient.height_cm, abs=1.5)
    compared = set(pd.read_csv("models/validation.csv")["method"])
    assert {"a_height_weight", "b_waist", "c_waist_hip", "d_shape_linear", "e_shape_network"} < compared
    assert "One network serves both sexes" in printed[4]
    women, men = (each.regressor.layers for each in TrainedModel.load("qiao.npz").by_sex.values())
    assert (np.array_equal(women[-1], men[-1]), np.array_equal(women[0], men[0])) == (True, False)
    assert figures(pd.read_csv("phone/validation.csv"), "agreement", method="model").people == 3


def test_body_types(run_section, bodyscan):
    # Each of four hidden factors moves three measures, and three of them tell four groups of men apart.
    rng = np.random.default_rng(0)
    centres = np.repeat([[1, 1, 1, 0], [1, -1, -1, 0], [-1, 1, -1, 0], [-1, -1, 1, 0]], [88, 96, 104, 112], axis=0)
    hidden = 2 * centres + rng.normal(0, [0.2, 0.2, 0.2, 1], (400, 4))
    usual = {"stature_cm": 175, "inseam_cm": 80, "arm_length_cm": 60, "chest_cm": 100, "waist_navel_cm": 90}
    usual |= {"hip_cm": 100, "Torso (mm)": 650, "Back (mm)": 450, "Rise (mm)": 280, "biacromial_cm": 41}
    usual |= {"Yoke (cm)": 46, "Across back (cm)": 38}
    lengths = np.array([*usual.values()]) * np.exp(
        0.02 * (np.repeat(hidden, 3, axis=1) + rng.normal(0, 0.2, (400, 12)))
    )
    table = pd.DataFrame(lengths.round(1), columns=list(usual)).assign(Gender="M", Age=[44] * 370 + [25] * 30)
    table.to_csv("survey.csv", index=False)
    (printed,) = run_section("The simulation paper")

    assert ("Men aged 40 to 49: 370" in printed, "18 to 29" in printed) == (True, False)
    factors, sizes, types, people = (
        pd.read_csv(f"types/{name}.csv").query("group == 'men of all ages'")
        for name in ("factors", "size_clusters", "body_types", "people")
    )
    loadings = factors.iloc[:, 4:].to_numpy().reshape(4, 4, 3)
    assert sorted(loadings.mean(axis=2).argmax(axis=1)) == [0, 1, 2, 3]
    assert (loadings.max(axis=0) > 0.95).all()
    assert sorted(sizes["share_pct"]) == [22, 24, 26, 28]
    assert people["size_cluster"].value_counts().sort_index().tolist() == sizes["people"].tolist()
    tall = f"factor_{factors['stature_cm'].argmax() + 1}"
    assert set(sizes.loc[sizes[tall] > 0, f"{tall}_decile"]) == {"P9"}
    fullest = types.loc[types["hip_cm"].idxmax()]
    assert (fullest["figure"].startswith("Large"), "large hip" in fullest["traits"].lower()) == (True, True)
    table.head(70).assign(Gender=["F"] * 30 + ["M"] * 40).to_csv("few.csv", index=False)
    bodyscan("body-type few.csv --out few").assert_refused("there are 30 women and 40 men")


def test_head_shapes(run_section, bodyscan, monkeypatch):
    paths = write_example_scans("heads", "head", 3)
    pd.DataFrame({"ID": [path.stem for path in paths], "Age": [20, 35, 50]}).to_csv("heads.csv", index=False)
    printed = run_section("The head-shape paper", register="--jobs 1")

    assert re.search(r"age_y +30.00  \(set\)", printed[-1])
    space, table = open_space("space/space.npz"), pd.read_csv("space/scans.csv")
    slope, middle = np.polyfit(table["age_y"], table["head_length_cm"], 1)
    assert space.measure(space.with_measures({"age_y": 30}))["head_length_cm"] == pytest.approx(
        30 * slope + middle, 0.01
    )

    # Another table of attributes registers nothing again, and other options would.
    monkeypatch.setattr(cohort, "read_scan", lambda path: pytest.fail("A scan was registered again."))
    Path("heads.csv").write_text(
        "id,Weight (kg)\n" + "".join(f"{path.name},{60 + at}\n" for at, path in enumerate(paths))
    )
    again = re.search(r"bodyscan (register heads.*)", PAGE)[1] + " --overwrite --jobs 1"
    assert bodyscan(again).code == 0
    assert open_space("space/space.npz").measures.names[-1] == "weight_kg"
    with pytest.raises(pytest.fail.Exception):
        bodyscan(f"{again} --smoothness 2")
    Path("heads.csv").write_text(f"id,age\n{paths[0].stem},20\n")
    bodyscan(again).assert_refused("no row for 2 of the scans")


def test_manichand(run_section, bodyscan, monkeypatch):
    monkeypatch.setattr("bodyscan_gui.research.picture_bmi.cohort.LEAST_PEOPLE", 2)
    manifest, weights = write_cohort(Path(), people=40)
    people = pd.read_csv(manifest, dtype={"subject": str})
    people[people["subject"] < "020"].to_csv("ours.csv", index=False)
    # The other cohort's scale reads a quarter high, which only fine-tuning can learn.
    theirs = people[people["subject"] >= "020"].eval("weight_kg = 1.25 * weight_kg")
    theirs.to_csv("theirs.csv", index=False)
    quick = {"train": f"--size 64 --epochs 1 --weights {weights}", "score": "--epochs 1", "batch": "--no-weight-check"}
    assert " kg, " in run_section("Manichand", **quick)[0]

    scores = pd.read_csv("scores.csv", index_col=["fine_tuning", "part"])
    rows = pd.read_csv("scores.rows.csv", index_col="id")
    assert scores.index.get_level_values(0).tolist() == ["none", "none", "head", "last-block", "all"]
    misses_kg = (rows["bmi_from_picture"] * (theirs["height_cm"].to_numpy() / 100) ** 2 - rows["weight_kg"]).abs()
    everybody = scores.loc["none", "all"]
    assert (everybody.people, everybody.mae_kg) == pytest.approx((20, misses_kg.mean()), rel=1e-3)
    assert everybody.mape_pct_low < 100 * (misses_kg / rows["weight_kg"]).mean() < everybody.mape_pct_high
    assert (scores["mape_pct"].iloc[2:] < scores.loc[("none", "test"), "mape_pct"]).all()
    # Of its own cohort, only the test part is left to score.
    assert "16 people are left out" in bodyscan("picture-bmi score ours.safetensors ours.csv --out own.csv").out
    parts, own = (pd.read_csv(name).dropna(subset="bmi_from_picture") for name in ("ours.rows.csv", "own.rows.csv"))
    unseen = parts.query("part == 'test'")
    assert own["bmi_from_picture"].tolist() == pytest.approx(unseen["bmi_from_picture"].tolist(), abs=0.01)
    opinions = pd.read_csv("results.csv", index_col="id")["bmi_from_picture"].dropna()
    assert len(opinions) > 10
    assert opinions.tolist() == pytest.approx(rows["bmi_from_picture"][opinions.index].tolist(), abs=0.01)
