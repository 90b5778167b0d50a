from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bodyscan_gui.composition.estimate import estimate_composition
from bodyscan_gui.composition.people import GIRTH_INPUTS, UNDER_60_ONLY
from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.patient import Condition, Patient, Sex
from bodyscan_gui.core.quantities import COMPOSITION_NAMES, LIMITS, Z_90, Estimate
from bodyscan_gui.pipeline.tape import TapeVisit, tape_only_result, tape_only_results

MAN = Patient(Sex.MALE, 177, 78, 50, tape_cm={"waist_iliac_cm": 90})
GIRTHS_CM = {"waist_iliac_cm": 84.0, "hip_cm": 100.0, "upper_arm_cm": 29.0, "mid_thigh_cm": 50.0, "calf_cm": 36.0}
WOMAN = Patient(Sex.FEMALE, 165, 65, 40, tape_cm=GIRTHS_CM)


def estimate(patient, covariance=None, weight=None):
    weight = weight or Estimate(*[patient.weight_kg] * 3)
    return estimate_composition(
        patient, weight, list(patient.tape_cm), np.array([*patient.tape_cm.values()]), covariance
    )


def with_tape(patient, **changes_cm):
    return replace(patient, tape_cm={**patient.tape_cm, **changes_cm})


def width(value):
    return value.high - value.low


@pytest.mark.parametrize(
    ("patient", "lee_fat_pct", "lee_lean_kg"),
    [(MAN, 24.59, 56.77), (replace(WOMAN, tape_cm={"waist_iliac_cm": 80, "hip_cm": 100}), 35.91, 39.90)],
)
def test_ordinary_people_agree_with_lee_2017(patient, lee_fat_pct, lee_lean_kg):
    values, messages = estimate(patient)
    assert values["fat_pct"].value == pytest.approx(lee_fat_pct, abs=2)
    assert values["lean_kg"].value == pytest.approx(lee_lean_kg, abs=1.5)
    # Three points within NHANES, and half as wide again for another site.
    assert 2.3 < width(values["fat_pct"]) / (2 * Z_90 * 1.5) < 3.8
    assert tuple(values) == COMPOSITION_NAMES
    assert messages == ()


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    sex=st.sampled_from(Sex),
    height_cm=st.floats(145, 190),
    bmi=st.floats(15.01, 59.99),
    age_y=st.floats(18, 110),
    tape_cm=st.fixed_dictionaries({}, optional={name: st.floats(*LIMITS[name]) for name in GIRTH_INPUTS}),
)
def test_parts_add_up_and_are_positive_whatever_is_typed(sex, height_cm, bmi, age_y, tape_cm):
    weight_kg = bmi * (height_cm / 100) ** 2
    values, _ = estimate(Patient(sex, height_cm, weight_kg, age_y, tape_cm=tape_cm))
    kg = {name.removesuffix("_kg"): value.value for name, value in values.items()}
    assert kg["fat"] + kg["lean"] + kg["bmc"] == pytest.approx(weight_kg)
    assert kg["fat_pct"] == pytest.approx(100 * kg["fat"] / weight_kg)
    assert kg["arms_lean"] + kg["legs_lean"] == pytest.approx(kg["alm"])
    assert kg["trunk_fat"] + kg["arms_fat"] + kg["legs_fat"] < kg["fat"]
    assert kg["trunk_lean"] + kg["alm"] < kg["lean"]
    assert all(0 < value.low < value.value < value.high for value in values.values())
    assert values["ffm_kg"].high < weight_kg
    assert 4 < kg["fat_pct"] < 70


@pytest.mark.parametrize(
    ("measure", "quantity", "sign"),
    [
        ("waist_iliac_cm", "vat_kg", 1),
        ("waist_iliac_cm", "ag_ratio", 1),
        ("hip_cm", "gynoid_fat_kg", 1),
        ("mid_thigh_cm", "ag_ratio", -1),
        ("calf_cm", "legs_lean_kg", 1),
        ("upper_arm_cm", "arms_fat_kg", 1),
    ],
)
def test_each_girth_moves_its_region(measure, quantity, sign):
    larger = with_tape(WOMAN, **{measure: 1.06 * GIRTHS_CM[measure]})
    assert sign * (estimate(larger)[0][quantity].value / estimate(WOMAN)[0][quantity].value - 1) > 0.01


def test_a_missing_waist_widens_the_interval_and_is_mentioned():
    values, messages = estimate(replace(MAN, tape_cm={}))
    assert width(values["fat_pct"]) > 1.15 * width(estimate(MAN)[0]["fat_pct"])
    assert [(m.status, m.code) for m in messages] == [(Status.OK, "composition_without_waist")]


def test_a_typed_sagittal_diameter_joins_the_fitted_girths():
    def visceral_kg(diameter_cm):
        patient = replace(MAN, tape_cm={"sagittal_abd_diam_cm": diameter_cm})
        values, _ = estimate_composition(patient, Estimate(78, 78, 78), ["waist_iliac_cm"], np.array([90]), np.eye(1))
        return values["vat_kg"].value

    assert visceral_kg(23) > 1.2 * visceral_kg(19)


def test_the_fits_error_adds_the_variance_that_sampling_finds():
    def log_width(value):
        return np.log(value.high / value.low) / (2 * Z_90)

    man = with_tape(MAN, hip_cm=98)
    covariance = np.array([[9.0, 3.0], [3.0, 4.0]])
    draws = np.random.default_rng(0).multivariate_normal([90, 98], covariance, 300)
    sampled = [estimate(with_tape(man, waist_iliac_cm=waist, hip_cm=hip))[0]["fat_kg"].value for waist, hip in draws]
    exact, fitted = estimate(man)[0]["fat_kg"], estimate(man, covariance)[0]["fat_kg"]
    assert fitted.value == exact.value
    assert np.sqrt(log_width(fitted) ** 2 - log_width(exact) ** 2) == pytest.approx(np.log(sampled).std(), rel=0.15)


def test_a_weight_from_shape_widens_the_interval():
    guessed, _ = estimate(replace(MAN, weight_kg=None), weight=Estimate(78, 72, 84))
    assert width(guessed["lean_kg"]) > 1.3 * width(estimate(MAN)[0]["lean_kg"])


def test_an_impossible_girth_is_a_doubt_and_is_left_out():
    values, messages = estimate(with_tape(MAN, hip_cm=170))
    assert [(m.status, m.code) for m in messages] == [(Status.REVIEW, "unusual_hip")]
    assert values == estimate(MAN)[0]


def test_visceral_fat_stops_at_the_sixtieth_birthday():
    assert "vat_kg" in estimate(replace(MAN, age_y=59.9))[0]
    values, messages = estimate(replace(MAN, age_y=60))
    assert set(COMPOSITION_NAMES) - set(values) == set(UNDER_60_ONLY)
    assert [message.code for message in messages] == ["visceral_fat_withheld"]


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        *(({"conditions": {condition}}, "measures_only") for condition in Condition),
        ({"age_y": None}, "age_missing"),
        ({"weight_kg": 170}, "size_beyond_data"),
        ({"weight_kg": 38}, "size_beyond_data"),
        ({"height_cm": 125}, "size_beyond_data"),
    ],
)
def test_composition_is_withheld_with_its_reason(changes, code):
    values, messages = estimate(replace(WOMAN, **changes))
    assert values == {}
    assert [message.code for message in messages] == [code]


def test_many_at_once_are_as_each_alone():
    tapes = ({}, {"waist_iliac_cm": 90, "upper_arm_cm": 60}, {"waist_who_cm": 88, "hip_cm": 101})
    patients = [
        Patient(sex, 172, weight_kg, age_y, tape_cm=tape)
        for tape in tapes
        for sex in ("female", "male")
        for weight_kg, age_y in ((78, 50), (None, 50), (70, None), (85, 72))
    ]
    for patient, together in zip(patients, tape_only_results(list(map(TapeVisit, patients))), strict=True):
        alone = tape_only_result(patient)
        assert (together.messages, together.values.keys()) == (alone.messages, alone.values.keys())
        for name, estimate in alone.values.items():
            assert vars(together.values[name]) == pytest.approx(vars(estimate))
