"""How measured values show on the clinician's pages."""

from dataclasses import replace
from datetime import timedelta
from unittest.mock import Mock

from bodyscan_gui.report.trend_chart import draw_trend
from bodyscan_gui.report.units import Units
from tests.followup.test_measured import HEAVY, LIGHTER, file, records  # noqa: F401
from tests.records.clinic import pages_of, sign


def test_a_first_visit_has_no_page_of_change(records):  # noqa: F811
    pages = pages_of(sign(records, file(records, HEAVY, 0, ("dxa", "fat_pct", 48)).record.id))
    assert len(pages) == 2
    assert "Regions on a typical body" in pages[1]


def test_two_scans_of_a_patient_who_cannot_stand_give_the_lean_share(records):  # noqa: F811
    file(records, replace(HEAVY, weight_kg=100), 0, ("dxa", "fat_pct", 50))
    file(records, replace(HEAVY, weight_kg=95), 12)
    last = file(records, replace(LIGHTER, weight_kg=80, conditions={"cannot_stand"}), 48, ("dxa", "fat_pct", 40))
    *_, second, third = pages_of(sign(records, last.record.id))
    assert "DXA, measured: of 20.0 kg lost, 10 % was lean." in third
    assert not any(text in second for text in ("Regions on", "Probably"))


def test_what_follows_from_a_measurement_is_not_charted_as_an_estimate(records):  # noqa: F811
    file(records, HEAVY, 0, ("dxa", "fat_pct", 48))
    history = records.follow_up.history(file(records, LIGHTER, 48).patient.key)
    for name, dots, diamonds in (("fat_pct", 1, 1), ("fat_kg", 1, 1), ("lean_kg", 2, 0)):
        canvas = Mock()
        draw_trend(canvas, (0, 0, 200, 100), history.trend(name), Units.METRIC, Mock())
        assert (canvas.dot.call_count, canvas.polygon.call_count) == (dots, diamonds)


def test_a_first_dose_is_not_written_over_the_next_doses_line(records):  # noqa: F811
    visit = file(records, HEAVY, 0)
    key, start = visit.patient.key, visit.record.date
    file(records, LIGHTER, 48)
    for weeks, dose in ((0, "0.25 mg"), (4, "0.5 mg")):
        records.course.treat(key, "Drug", start + timedelta(weeks=weeks), dose=dose)
    for width, expected in ((400, ["Drug", "0.5 mg"]), (900, ["Drug 0.25 mg", "0.5 mg"])):
        canvas = Mock(**{"caption.return_value": 20})
        draw_trend(canvas, (0, 0, width, 100), records.follow_up.history(key).trend("weight_kg"), Units.METRIC, Mock())
        assert [each.args[0] for each in canvas.caption.call_args_list[-2:]] == expected


def test_the_clinicians_page_says_whose_cut_offs_it_uses(records):  # noqa: F811
    pages = pages_of(sign(records, file(records, replace(HEAVY, ancestry="asian"), 0).record.id))
    assert "Cut-offs are for Asian ancestry." in " ".join(pages[1].split())
