from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bodyscan_gui import (
    InputError,
    InputWarning,
    Measurement,
    Patient,
    Records,
    analyze,
    export_visits,
    predict_table,
    train_model,
    validate,
)
from bodyscan_gui.research.validation.estimates import COMPARATORS
from tests.research.test_train import text_of


def figures(table, analysis, measure="fat_pct", **where):
    chosen = {"analysis": analysis, "measure": measure, "group": "All", **where}
    (row,) = table[(table[list(chosen)] == pd.Series(chosen)).all(axis=1)].itertuples()
    return row


def test_the_command_writes_every_analysis(bodyscan, study):
    arguments = f"validate {study}/results.csv {study}/reference.csv --out check"
    assert bodyscan(arguments, "--description", "<b>Synthetic</b>").code == 0
    table = pd.read_csv("check/validation.csv")
    assert set(table["analysis"]) == {"agreement", "subgroup", "comparison", "retest", "change"}
    assert set(table["method"]) == {"reported", "deurenberg_1991", "cun_bae", *COMPARATORS} - {"b_waist", "c_waist_hip"}
    assert figures(table, "retest", group="Women").people == 4
    assert figures(table, "comparison", method="bmi", group="Men").people == 25
    predictions = pd.read_csv("check/predictions.csv").query("measure == 'alm_kg'").drop_duplicates("subject")
    errors = predictions["e_shape_network"] - predictions["reference"]
    network = figures(table, "comparison", "alm_kg", method="e_shape_network")
    assert (len(errors), (errors**2).mean() ** 0.5) == pytest.approx((50, network.rmse), rel=1e-4)
    assert [figures(table, each).people for each in ("agreement", "retest", "change")] == [50, 8, 10]
    assert figures(table, "comparison", "alm_kg", method="bmi").p_bonferroni < 0.05
    text = text_of("check/validation.pdf")
    assert all(words in text for words in ("<b>Synthetic</b>", "25 women and 25 men", "Bland–Altman", "LSC"))
    assert "Neither table has a waist by tape" in text
    assert "synthetic-0" not in text + Path("check/validation.csv").read_text()
    bodyscan(arguments).assert_refused("--overwrite")


def test_the_networks_of_a_validation_need_no_torch(modules_loaded_by, study):
    assert "torch" not in modules_loaded_by(f"validate {study}/results.csv {study}/reference.csv --out check")
    assert "e_shape_network" in Path("check/validation.csv").read_text()


def test_figures_worked_out_by_hand(tmp_path):
    # Errors at the first visit are 1, -1 and 3; its repeats differ by 2; each change is read 1 too high.
    lines = [("a", 1, 21, 20), ("a", 1, 23, 20), ("a", 2, 24, 22), ("b", 1, 29, 30), ("b", 1, 31, 30)]
    lines += [("b", 2, 26, 26), ("c", 1, 43, 40), ("c", 1, 41, 40), ("c", 2, 49, 45)]
    rows = pd.DataFrame(lines, columns=["subject", "visit", "fat_pct", "truth"]).rename_axis("id")
    rows = rows.assign(sex="F", age_y=30, height_cm=165, weight_kg=60, model_version="1", status="ok", site="=A")
    rows.eval("fat_pct_low = fat_pct - 2\nfat_pct_high = fat_pct + 2").to_csv(tmp_path / "results.csv")
    rows[["visit", "truth"]].rename(columns={"truth": "Fat (pct)"})[::-1].to_excel(tmp_path / "reference.xlsx")
    table = validate(tmp_path / "results.csv", tmp_path / "reference.xlsx", tmp_path)
    overall, retest, change = (figures(table, each) for each in ("agreement", "retest", "change"))
    assert (overall.bias, overall.rmse**2, overall.coverage_pct) == pytest.approx((1, 11 / 3, 200 / 3))
    assert (retest.sd**2, retest.cv_pct) == pytest.approx((2, 100 * 2**0.5 / (94 / 3)))
    assert (change.bias, change.sd) == pytest.approx((1, 0))


def returning_people(folder, earlier, later):
    """Whose later visits come first in the results. Each change is read 1 too high, and one row has no visit."""
    lines = [
        (name, visit, 20 + at + 3 * step, 20 + at + 2 * step)
        for at, name in enumerate("abc")
        for step, visit in ((1, later), (0, earlier))
    ]
    rows = pd.DataFrame([*lines, ("a", "", 50, 30)], columns=["subject", "visit", "fat_pct", "truth"]).rename_axis("id")
    rows.assign(sex="F", age_y=30, height_cm=165, weight_kg=60, model_version="1", status="ok").to_csv(folder / "a.csv")
    rows[["visit", "truth"]].rename(columns={"truth": "fat_pct"}).to_csv(folder / "b.csv")
    return validate(folder / "a.csv", folder / "b.csv", folder, ablations=False)


@pytest.mark.parametrize(
    "visits",
    [
        "2|10",
        "-1|0",
        "V2|v10",
        "month 1,5|month 12",
        "2025-11-23|2026-02-01",
        "23.11.2025|01.02.2026",
        "11/23/25|2/1/26",
        "3 Nov 2025|1 Feb 2026",
        "03/04/2025|01/02/2026",
    ],
)
def test_visits_are_put_in_order_however_they_are_spelled(tmp_path, visits):
    assert figures(returning_people(tmp_path, *visits.split("|")), "change").bias == pytest.approx(1)


def test_dates_whose_order_depends_on_the_reading_are_refused(tmp_path):
    with pytest.raises(InputError, match="two ways"):
        returning_people(tmp_path, "03/01/2026", "01/02/2026")


def test_a_model_is_scored_only_on_people_whom_it_never_saw(study, tmp_path):
    reference = pd.read_csv(study / "reference.csv")
    reference["site"] = ["north", "south"] * (len(reference) // 2)
    # One row of each of 44 people: their repeats and later visits must be left out too.
    reference[reference["id"].str.endswith("1a")].head(44).to_csv(tmp_path / "taught.csv", index=False)
    reference.to_csv(tmp_path / "all.csv", index=False)
    train_model(study / "results.csv", tmp_path / "taught.csv", tmp_path / "m.npz")
    options = {"model": tmp_path / "m.npz", "ablations": False, "groups": ["site"], "overwrite": True}
    table = validate(study / "results.csv", tmp_path / "all.csv", tmp_path, **options)
    assert figures(table, "agreement", method="model").people == figures(table, "comparison", method="bmi").people == 6
    assert "site north" in set(table["group"])
    with pytest.raises(InputError, match="trained on all"):
        validate(study / "results.csv", tmp_path / "taught.csv", tmp_path, **options)


def test_other_pictures_of_the_training_people_are_left_out_too(study, tmp_path):
    reference, results = pd.read_csv(study / "reference.csv"), pd.read_csv(study / "results.csv")
    reference[reference["id"].str.endswith("1a")].head(44).to_csv(tmp_path / "taught.csv", index=False)
    train_model(study / "results.csv", tmp_path / "taught.csv", tmp_path / "m.npz")
    options = {"model": tmp_path / "m.npz", "ablations": False, "overwrite": True}
    refitted = results.eval("shape_00 = shape_00 + 0.01")
    # Two strangers who happen to have a training person's size stay in.
    strangers = refitted.assign(height_cm=refitted["height_cm"] + 0.3 * (refitted.index >= 2))
    for table, people in ((refitted, 6), (strangers, 50)):
        table.to_csv(tmp_path / "other.csv", index=False)
        scores = validate(tmp_path / "other.csv", study / "reference.csv", tmp_path, **options)
        assert figures(scores, "agreement", method="model").people == people


def test_the_betas_of_each_sexs_own_body_model_are_compared(study, tmp_path):
    results = pd.read_csv(study / "results.csv")
    results[[f"shape_{index}" for index in range(10, 72)]] = None
    results.assign(model_version="smpl-" + results["sex"] + "-" + results["model_version"]).to_csv(
        tmp_path / "results.csv", index=False
    )
    table = validate(tmp_path / "results.csv", study / "reference.csv", tmp_path, ablations=False)
    assert figures(table, "comparison", method="d_shape_linear").people == 50
    model = train_model(tmp_path / "results.csv", study / "reference.csv", tmp_path / "m.npz")
    assert model.body_models == {"female": "smpl-female", "male": "smpl-male"}
    with pytest.raises(InputError, match="learned with body model smpl-female"):
        validate(study / "results.csv", study / "reference.csv", tmp_path / "other", model=tmp_path / "m.npz")


def test_a_girth_that_the_fit_was_told_is_not_scored_against_itself(tmp_path):
    header = "id,subject,sex,age_y,height_cm,weight_kg,model_version,status,hip_cm,typed_tape\n"
    (tmp_path / "results.csv").write_text(header + "1,,F,30,165,60,1,ok,99.1,hip_cm\n")
    (tmp_path / "reference.csv").write_text("id,hip_cm\n1,99\n")
    with pytest.raises(InputError, match="hip_cm typed in"):
        validate(tmp_path / "results.csv", tmp_path / "reference.csv", tmp_path)


def tape_study(folder, **reference):
    """The results of `predict` for six men, and a reference with these columns."""
    waists = np.arange(84.0, 108, 4)
    men = pd.DataFrame({"sex": "M", "age_y": 50, "height_cm": 177, "weight_kg": waists - 12, "waist_iliac_cm": waists})
    men.to_csv(folder / "men.csv", index_label="id")
    predict_table(folder / "men.csv", folder / "results.csv", overwrite=True)
    results = pd.read_csv(folder / "results.csv")
    results[["id"]].assign(**{name: results.eval(rule) for name, rule in reference.items()}).to_csv(
        folder / "reference.csv", index=False
    )
    return folder / "results.csv", folder / "reference.csv", folder / "out"


def test_typed_girths_and_copied_estimates_are_left_out_and_named(tmp_path):
    files = tape_study(tmp_path, waist_iliac_cm="waist_iliac_cm", fat_kg="fat_kg + 0.01", fat_pct="fat_pct - 2")
    with pytest.warns(InputWarning) as notes:
        table = validate(*files)
    assert set(table["measure"]) == {"fat_pct"}
    assert [str(note.message).split(":")[0] for note in notes] == [
        "waist_iliac_cm is not scored",
        "fat_kg is not scored",
    ]
    with pytest.raises(InputError, match="own estimates"):
        validate(files[0], files[0], tmp_path / "itself")


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("stature_cm", "typed in"),
        ("marrow_kg", "results lack it"),
        ("fat_kg", "estimates themselves"),
        ("x", "no column"),
    ],
)
def test_a_target_that_cannot_be_scored_is_refused(tmp_path, target, cause):
    files = tape_study(
        tmp_path, stature_cm="height_cm + 1", marrow_kg="bmi / 9", fat_kg="fat_kg", fat_pct="fat_pct + 1"
    )
    with pytest.raises(InputError, match=cause):
        validate(*files, targets=["fat_pct", target])
    assert not files[2].exists()


def test_other_methods_and_equations_are_compared_on_the_same_people(tmp_path):
    rules = {"DXA body fat (%)": "fat_pct - 2", "bioimpedance_fat_pct": "fat_pct + 1", "BodPod fat %": "fat_pct - 7"}
    table = validate(*tape_study(tmp_path, **rules), compare=["BodPod fat %"])
    biases = table.query("analysis != 'subgroup'").set_index("method")["bias"]
    assert biases[["reported", "bioimpedance_fat_pct", "bodpod_fat_pct"]].tolist() == pytest.approx([2, 3, -5])
    assert pd.read_csv(tmp_path / "out" / "predictions.csv")["rfm"][0] == pytest.approx(64 - 20 * 177 / 84, abs=1e-4)


def test_columns_as_researchers_title_them(tmp_path):
    rules = {"DEXA fat (%)": "fat_pct - 2", "BIA fat (%)": "fat_pct + 1", "Tape waist (cm)": "waist_iliac_cm + 6"}
    results, reference, out = tape_study(tmp_path, **rules)
    pd.read_csv(results).drop(columns="typed_waist_iliac_cm").to_csv(results, index=False)
    table = validate(results, reference, out, targets=["fat_pct"])
    assert figures(table, "comparison", method="bioimpedance_fat_pct").bias == pytest.approx(3)
    assert pd.read_csv(out / "predictions.csv")["rfm"][0] == pytest.approx(64 - 20 * 177 / 90, abs=1e-4)


def test_a_sites_own_waist_is_scored_against_its_estimate_and_not_the_typed_tape(tmp_path):
    results, reference, out = tape_study(tmp_path, waist_cm="waist_iliac_cm + 1")
    pd.read_csv(results).eval("waist_cm = waist_iliac_cm + 5").to_csv(results, index=False)
    assert figures(validate(results, reference, out), "agreement", "waist_cm").bias == pytest.approx(4)


def test_the_research_export_is_scored_against_its_own_measured_values(tmp_path):
    records = Records(tmp_path / "clinic")
    for number in range(4):
        patient = Patient(
            "male", 177, 75 + 5 * number, 50, "Synthetic", str(number), {"waist_iliac_cm": 88 + 4 * number}
        )
        result = analyze(patient, [])
        measured = [Measurement("dxa", "fat_pct", result.values["fat_pct"].value - 3)]
        records.visits.set_measurements(records.visits.add(result).record.id, measured)
    export_visits(records, export := tmp_path / "export.csv", research=True)
    table = validate(export, export, tmp_path / "out")
    assert (set(table["measure"]), figures(table, "agreement").bias) == ({"fat_pct"}, pytest.approx(3, abs=1e-3))
    assert "The reference is dxa_fat_pct for fat_pct." in text_of(tmp_path / "out" / "validation.pdf")


def test_duplicate_reference_scans_are_the_references_precision_and_no_change(tmp_path):
    rows = pd.DataFrame({"subject": [*"aabbcc"], "fat_pct": [21, 23, 29, 31, 43, 41], "dxa": [20, 21, 30, 29, 40, 41]})
    rows.assign(sex="F", age_y=30, height_cm=165, weight_kg=60, model_version="1", status="ok").drop(
        columns="dxa"
    ).to_csv(tmp_path / "a.csv", index_label="id")
    rows["dxa"].rename("fat_pct").to_csv(tmp_path / "b.csv", index_label="id")
    with pytest.warns(InputWarning, match="no column visit, so 3 rows count as repeats"):
        table = validate(tmp_path / "a.csv", tmp_path / "b.csv", tmp_path)
    assert "change" not in set(table["analysis"])
    spreads = [figures(table, "retest", method=method).sd ** 2 for method in ("reported", "reference")]
    assert spreads == pytest.approx([2, 0.5])


@pytest.mark.parametrize(("scans", "variances"), [([20, 21, 30, 29, 40, 41, 50, 50], [0.5]), ([20] * 4 + [40] * 4, [])])
def test_a_scan_that_is_copied_beside_a_second_taping_is_no_duplicate_scan(tmp_path, scans, variances):
    rows = pd.DataFrame({"subject": [*"aabbccdd"], "visit": 1, "fat_pct": scans, "hip_cm": [100, 102] * 4})
    rows.to_csv(tmp_path / "b.csv", index_label="id")
    rows = rows.drop(columns="visit").eval("fat_pct = fat_pct + 1\nhip_cm = hip_cm + 1")
    rows = rows.assign(sex="F", age_y=30, height_cm=165, weight_kg=60, model_version="1", status="ok")
    rows.to_csv(tmp_path / "a.csv", index_label="id")
    table = validate(tmp_path / "a.csv", tmp_path / "b.csv", tmp_path).query("method == 'reference'")
    assert (table["sd"] ** 2).tolist() == pytest.approx([*variances, 2])


def test_models_b_and_c_learn_from_the_tape_and_not_from_the_fit(study, tmp_path):
    # This waist has nothing to do with the pictures, and settles the reference.
    reference = pd.read_csv(study / "reference.csv")[["id", "visit"]]
    waists = np.random.default_rng(0).uniform(70, 110, len(reference))
    reference.assign(tape_waist_who_cm=waists, tape_hip_cm=100, fat_pct=waists / 3).to_csv(
        tmp_path / "r.csv", index=False
    )
    table = validate(study / "results.csv", tmp_path / "r.csv", tmp_path, targets=["fat_pct"])
    taped, shaped = (figures(table, "comparison", method=method).rmse for method in ("b_waist", "e_shape_network"))
    assert taped < 0.4 * shaped
