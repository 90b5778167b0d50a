import pytest
from openpyxl import Workbook

from bodyscan_gui.errors import InputError
from bodyscan_gui.simulation.plans import find_plan, load_plans

HEADER = "name,sex,weeks,source,weight_pct,waist_pct,hip_pct\n"


def own(tmp_path, text):
    (tmp_path / "plans.csv").write_text(text, encoding="utf-8")
    return load_plans(tmp_path / "plans.csv")[15:]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "Swimming,female,8,Our audit,-2.5,0,\n",
        "Our plans\n\nPlan;Gender;Week;Source;Weight (%);Waist circumference (%);Hip (%);Remarks\n"
        "Swimming;Women;8;Our audit;−2,5 %;0;n/a;in 2 pools\n",
    ],
)
def test_a_clinics_plan_follows_ours_and_zero_differs_from_empty(tmp_path, text):
    (plan,) = own(tmp_path, text)
    assert (plan.id, plan.title, plan.sex, plan.source) == ("16", "Swimming, 8 weeks", "female", "Our audit")
    assert plan.effects_pct == {"weight_kg": -2.5, "waist_navel_cm": 0}


def test_a_workbooks_percent_cells_mean_what_they_show(tmp_path):
    workbook = Workbook()
    workbook.active.append(["id", *HEADER.strip().split(",")])
    workbook.active.append(["Swim", "Swimming", "both", 8, "Our audit", -0.025, -3])
    workbook.active["F2"].number_format = "0.0%"
    workbook.save(tmp_path / "plans.xlsx")
    plan = find_plan("swim", load_plans(tmp_path / "plans.xlsx"))
    assert plan.effects_pct == {"weight_kg": -2.5, "waist_navel_cm": -3}
    assert plan.suits("female")
    assert plan.suits("male")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "A,female,8,,-2,,\n", "row 2: A plan needs a name and a source"),
        (HEADER + "A,female,,Us,-2,,\n", "row 2: A plan needs its weeks"),
        (HEADER + "A,female,8,Us,,,\n", "row 2: A plan needs at least one effect"),
        (HEADER + "A,female,8,Us,97,,\n", "weight is 97"),
        (HEADER + "A,female,8,Us,less,,\n", "row 2, weight_pct: 'less' is not a number"),
        (HEADER + "A,,8,Us,-2,,\n", "row 2: Sex must be"),
        (HEADER + "A,female,8,Us,-2,5,-3,1\n", "more cells than the header"),
        ("id," + HEADER + "13,A,female,8,Us,-2,,\n", "There is a plan 13 already"),
        ("name,sex,weeks,source,weight_pct,waist_cm\nA,female,8,Us,-2,-3\n", "column waist_cm"),
        ("name,sex,weeks,source,weight_pct,Wasit (%)\nA,female,8,Us,-2,-3\n", "column wasit"),
        ("name,sex,source,weight_pct\nA,female,Us,-2\n", "no column named weeks"),
    ],
)
def test_a_bad_plan_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        own(tmp_path, text)
