from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from bodyscan_gui.body.model import load_body_model
from bodyscan_gui.core.patient import Patient, Sex
from bodyscan_gui.errors import InputError
from bodyscan_gui.learned import ridge
from bodyscan_gui.learned.calibration import MEASURE_NAMES, Calibration
from bodyscan_gui.learned.calibration_learning import learn
from bodyscan_gui.learned.scope import Pictures
from bodyscan_gui.pipeline.analysis import analyze
from bodyscan_gui.synthetic.demo import demo_visit
from tests.known_bodies import KnownBody

NOISE_CM = 1.0


@pytest.fixture(scope="module")
def tables():
    """Women seen twice, at a site whose tape reads 3 cm more at the waist and which has a measure of its own."""
    model, rng = load_body_model(Sex.FEMALE), np.random.default_rng(0)
    results, reference = [], []
    for person in range(150):
        shape = model.prior.given(rng.normal(164, 6), rng.uniform(50, 95), 40).sample(rng)
        points = model.points(shape)
        row = {name: model.measurer.read(points, name).value for name in MEASURE_NAMES}
        row |= {f"shape_{index:02}": score for index, score in enumerate(shape)}
        row |= {"subject": str(person), "sex": "female", "fit_quality": 0.07, "pictures": "photos"}
        truth = {"waist_who_cm": row["waist_who_cm"] + 3, "own_cm": (row["hip_cm"] + row["chest_cm"]) / 2}
        truth = {name: value + NOISE_CM * rng.normal() for name, value in truth.items()}
        results += [row] * 2
        reference += [truth] * 2
    return pd.DataFrame(results), pd.DataFrame(reference)


@pytest.fixture(scope="module")
def calibration(tables):
    return learn(*tables)


def test_a_saved_calibration_corrects_girths_and_leaves_composition(calibration, tmp_path):
    calibration.save(tmp_path / "site.cal")
    plain, result = analyze(*demo_visit()), analyze(*demo_visit(), calibration=Calibration.load(tmp_path / "site.cal"))
    waist, hip, chest = (plain.values[name].value for name in ("waist_who_cm", "hip_cm", "chest_cm"))
    assert result.values["waist_who_cm"].value == pytest.approx(waist + 3, abs=0.5)
    assert result.values["own_cm"].value == pytest.approx((hip + chest) / 2, abs=1)
    assert result.values["waist_hip_ratio"].value == pytest.approx(result.values["waist_who_cm"].value / hip)
    assert (result.values["fat_pct"], result.provenance.calibration_name) == (plain.values["fat_pct"], "site")


@pytest.mark.parametrize(("more_cm", "doubted"), [(10, False), (0, True)])
def test_typed_tape_is_held_against_the_sites_own_girths(tables, more_cm, doubted):
    results, reference = tables
    site = learn(results, reference.assign(waist_who_cm=reference.waist_who_cm + 7))
    patient, views = demo_visit()
    typed = analyze(patient, views).values["waist_who_cm"].value + more_cm
    result = analyze(replace(patient, tape_cm={"waist_who_cm": typed}), views, calibration=site)
    assert [message.code for message in result.messages].count("tape_disagrees_waist_who_cm") == doubted


@pytest.fixture(scope="module")
def wider_calibration(tables):
    """The same site, which also tapes the iliac waist 3 cm over, and the thigh, and has a DXA scanner."""
    results, reference = tables
    noise = NOISE_CM * np.random.default_rng(1).normal(size=(3, 150)).repeat(2, axis=1)
    more = {"waist_iliac_cm": results["waist_iliac_cm"] + 3, "thigh_cm": results["thigh_cm"], "dxa_fat_pct": 30}
    return learn(results, reference.assign(**{name: more[name] + each for name, each in zip(more, noise, strict=True)}))


def test_a_typed_girth_that_confirms_the_calibrated_one_moves_nothing(wider_calibration):
    patient, views = demo_visit()
    pictured = analyze(patient, views, calibration=wider_calibration).values
    typed = replace(patient, tape_cm={"waist_who_cm": pictured["waist_who_cm"].value})
    taped = analyze(typed, views, calibration=wider_calibration).values
    for name in ("waist_who_cm", "waist_iliac_cm", "thigh_cm"):
        assert taped[name].value == pytest.approx(pictured[name].value, abs=0.4)
    kept = {
        name: (taped[name].high - taped[name].low) / (pictured[name].high - pictured[name].low)
        for name in ("waist_who_cm", "thigh_cm")
    }
    assert kept["waist_who_cm"] < 0.9
    # A waist says next to nothing about a thigh.
    assert kept["thigh_cm"] == pytest.approx(1, abs=0.1)


def test_a_stated_condition_withholds_learned_composition(wider_calibration):
    patient, views = demo_visit()
    usual, pregnant = (
        analyze(replace(patient, conditions=stated), views, calibration=wider_calibration).values
        for stated in ((), ("pregnancy",))
    )
    assert ("dxa_fat_pct" in usual, "dxa_fat_pct" in pregnant) == (True, False)
    assert pregnant["own_cm"] == usual["own_cm"]


def test_errors_are_those_of_people_left_out(calibration):
    """A split by row would see each person's noise in their other visit, and claim less than the noise."""
    floor = NOISE_CM * np.sqrt(2 / np.pi)
    assert calibration.summary["mean_error"].between(0.85 * floor, 1.5 * floor).all()
    assert calibration.summary["people"].tolist() == [150, 150]


def test_left_out_errors_are_those_of_learning_again_without_the_person(monkeypatch):
    monkeypatch.setattr(ridge, "_PENALTIES", [0.1])
    monkeypatch.setattr(ridge, "_HUBER_ROUNDS", 1)
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(30), rng.integers(1, 5, 30))
    features, targets = 5 + rng.normal(size=(len(people), 6)), 100 + rng.normal(size=(len(people), 2))
    errors = ridge.ridge(features, targets, people)[1]
    for person in range(30):
        own = people == person
        weights = ridge.ridge(features[~own], targets[~own], pd.factorize(people[~own])[0])[0]
        np.testing.assert_allclose(errors[own], targets[own] - weights[0] - features[own] @ weights[1:], atol=1e-8)


def test_a_few_mistyped_references_do_not_bend_it(tables, calibration):
    results, reference = tables
    spoiled = reference.assign(waist_who_cm=reference["waist_who_cm"].mask(reference.index < 8, 35.0))
    clean, bent = (analyze(*demo_visit(), calibration=each) for each in (calibration, learn(results, spoiled)))
    assert bent.values["waist_who_cm"].value == pytest.approx(clean.values["waist_who_cm"].value, abs=0.4)


def test_intervals_widen_for_a_body_unlike_those_learned_from(calibration):
    def widening(weight_kg):
        body = KnownBody.drawn(Patient("female", 164, weight_kg, 40))
        plain = analyze(body.patient, body.pair(), weight_check=False)
        own, gauge = calibration.apply(plain).values["own_cm"], plain.values["waist_who_cm"]
        return (own.high - own.low) / (gauge.high - gauge.low) * gauge.value

    assert widening(140) > 2 * widening(70)


def test_the_other_sex_is_told_that_it_is_uncalibrated(calibration):
    result = analyze(*demo_visit())
    man = calibration.apply(replace(result, patient=replace(result.patient, sex=Sex.MALE)))
    assert (man.values, man.provenance.calibration_name, man.messages[-1].code) == (result.values, "", "uncalibrated")


@pytest.mark.parametrize("learned_from", list(Pictures))
@pytest.mark.parametrize(("kinds", "fitted_to"), [("front side", "PHOTOS"), ("dxa", "DXA"), ("front dxa", "BOTH")])
def test_it_serves_only_the_kind_of_picture_that_it_was_learned_from(
    calibration, tmp_path, learned_from, kinds, fitted_to
):
    replace(calibration, pictures=learned_from).save(tmp_path / "site.cal")
    plain = fitted_as(*kinds.split())
    result = Calibration.load(tmp_path / "site.cal").apply(plain)
    if learned_from.name == fitted_to:
        assert (result.provenance.calibration_name, result.messages) == ("site", plain.messages)
    else:
        assert (result.values, result.provenance.calibration_name, result.messages[-1].code) == (
            plain.values,
            "",
            "uncalibrated",
        )


@cache
def fitted_as(*kinds):
    """The demo's result, as if its pictures had been of these kinds."""
    result = analyze(*demo_visit(), weight_check=False)
    views = [
        replace(each, view=replace(each.view, kind=kind)) for each, kind in zip(result.fit.views, kinds, strict=False)
    ]
    return replace(result, fit=replace(result.fit, views=tuple(views)))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda results, reference: (results.head(30), reference), "needs 20 people"),
        (lambda results, reference: (results.assign(pictures=["photos", "DXA images"] * 150), reference), "one kind"),
        (lambda results, reference: (results, reference.assign(waist_hip_ratio=0.8)), "waist_hip_ratio"),
    ],
)
def test_unusable_tables_are_refused_with_their_cause(tables, spoil, cause):
    with pytest.raises(InputError, match=cause):
        learn(*spoil(*tables))


def test_another_file_is_not_taken_for_a_calibration(tmp_path):
    (tmp_path / "notes.cal").write_text("id,waist\n")
    with pytest.raises(InputError, match="not a BodyScan calibration"):
        Calibration.load(tmp_path / "notes.cal")
