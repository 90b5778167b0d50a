from collections import Counter

import numpy as np
import pandas as pd
import pytest
import trimesh

from bodyscan_gui.body.model import load_body_model
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.errors import InputError
from bodyscan_gui.simulation.body_type import classify_body, nearest_after
from bodyscan_gui.simulation.figures import FigureType, figure_of
from bodyscan_gui.simulation.library import SYNTHETIC_LIBRARY, read_library
from bodyscan_gui.simulation.population import DECADES, ELEVEN, Peers, draw_shapes, sample_of, traits_of
from bodyscan_gui.simulation.sizes import decile, sizes_of
from bodyscan_gui.simulation.what_if import simulate
from tests.simulation.people import baseline_for, remeasured

WOMEN = Peers(Sex.FEMALE, 40)
# Table 1 of the simulation paper (2024).
PAPER = {
    "30e_3dm": (170, 84, 82, 101, 18, 37, 56, 55, 45, 95, 38),
    "54e_3dm": (172, 85, 86, 93, 17, 38, 57, 55, 45, 92, 42),
    "57e_3dm": (170, 85, 84, 95, 17, 41, 56, 53, 47, 91, 35),
    "107e_3dm": (168, 89, 90, 100, 18, 39, 54, 62, 43, 97, 29),
    "62e_3dm": (182, 93, 93, 106, 18, 42, 61, 59, 45, 97, 31),
}


def library_of(tmp_path, rows):
    pd.DataFrame(rows, columns=["id", "sex", "age_y", "mesh", *ELEVEN]).to_csv(tmp_path / "library.csv", index=False)
    return read_library(tmp_path / "library.csv")


@pytest.mark.parametrize("sex", list(Sex))
def test_the_shipped_bodies_are_those_of_todays_model_and_tape(sex):
    """If not, run `python -m resources.recipes.peers`."""
    for peers in (Peers(sex, decade) for decade in (None, *DECADES)):
        sample = sample_of(peers)
        assert sample.shapes.mean(axis=0) == pytest.approx(draw_shapes(peers, 1000).mean(axis=0), abs=0.25)
        for row in range(0, 1000, 100):
            stored = {name: values[row] for name, values in sample.traits.items()}
            assert traits_of(load_body_model(sex), sample.shapes[row]) == pytest.approx(stored, abs=0.05)


def test_the_nearest_is_by_absolute_differences_within_sex_and_age(tmp_path):
    asked = np.array(PAPER["54e_3dm"]) + np.eye(11)[3] * 7
    rows = [[name, "M", 45, "", *values] for name, values in PAPER.items()]
    # Nearer by squared differences, and two exact matches from other groups.
    rows += [["even", "M", 41, "", *(asked + 1)], ["older", "M", 50, "", *asked], ["woman", "F", 45, "", *asked]]
    library, measures = library_of(tmp_path, rows), dict(zip(ELEVEN, asked, strict=True))
    match = library.nearest(Peers.of(Sex.MALE, 49.9), measures)
    assert (match.label, match.distance_cm, match.body) == ("54e_3dm", 7, None)
    assert library.nearest(Peers.of(Sex.MALE, None), measures).label == "older"
    with pytest.raises(InputError, match="has no men aged 18 to 29"):
        library.nearest(Peers.of(Sex.MALE, 18), measures)


def test_a_librarys_mesh_stands_at_its_stature_whatever_its_unit_and_up_axis(tmp_path):
    body = baseline_for("male", 170, 70, 45).body
    trimesh.Trimesh(1000 * body.vertices_m[:, [0, 2, 1]] * [1, -1, 1] + 50, body.faces).export(tmp_path / "a.obj")
    (tmp_path / "b.ply").write_text("not a mesh")
    rows = [
        ["", "male", age, mesh, *PAPER["30e_3dm"]] for age, mesh in ((45, "a.obj"), (55, "b.ply"), (65, "c.obj"))
    ] + [["child", "male", 9, "", *[10] * 11]]
    library, measures = library_of(tmp_path, rows), dict.fromkeys(ELEVEN, 50)
    match = library.nearest(Peers(Sex.MALE, 40), measures)
    assert match.label == "a"
    assert np.ptp(match.body.vertices_m, axis=0) == pytest.approx(np.ptp(body.vertices_m, axis=0), rel=0.01)
    assert match.body.vertices_m[:, 1].min() == 0
    for decade, cause in ((50, "b.ply cannot be read"), (60, "c.obj is missing")):
        with pytest.raises(InputError, match=cause):
            library.nearest(Peers(Sex.MALE, decade), measures).with_body()


@pytest.mark.parametrize("stature", [1700, 67, ""])
def test_a_library_in_other_units_or_with_gaps_is_refused(tmp_path, stature):
    with pytest.raises(InputError, match="row 2: stature_cm must be between"):
        library_of(tmp_path, [["a", "M", 45, "", stature, *PAPER["30e_3dm"][1:]]])


def test_a_synthetic_body_is_its_own_nearest():
    shape, model = sample_of(WOMEN).shapes[17], load_body_model(Sex.FEMALE)
    match = SYNTHETIC_LIBRARY.nearest(WOMEN, {name: remeasured(model, shape, name) for name in ELEVEN})
    assert (match.row, match.distance_cm) == (17, pytest.approx(0, abs=0.01))


def test_the_sample_has_the_surveys_heights_and_waists():
    # NHANES women in their forties: 163 cm tall with a spread of 7, and a waist near 94 cm.
    traits = sample_of(WOMEN).traits
    assert (traits["stature_cm"].mean(), traits["stature_cm"].std()) == pytest.approx((163, 6.8), abs=1)
    assert traits["waist_navel_cm"].mean() == pytest.approx(96, abs=5)


def test_deciles_split_a_standard_normal_in_ten():
    scores = (-9, -1.29, -1.27, -0.11, 0.14, 0.74, 1.16, 1.29, 9)
    assert [decile(score) for score in scores] == [1, 1, 2, 5, 6, 8, 9, 10, 10]


def test_factors_are_standard_and_independent_and_clusters_cover_everyone():
    sizes = sizes_of(WOMEN)
    scores = sizes.scores(sample_of(WOMEN).traits)
    assert np.cov(scores.T) == pytest.approx(np.eye(4), abs=1e-6)
    counts = Counter(sizes.cluster_of(each).number for each in scores)
    assert [counts[each.number] / 10 for each in sizes.clusters] == pytest.approx([c.share_pct for c in sizes.clusters])


def test_a_tall_slim_and_a_short_heavy_woman_rank_so():
    tall, heavy = (classify_body(baseline_for("female", *size, 45)) for size in ((181, 56), (149, 115)))
    assert [decile(tall.factors[name]) for name in ("height", "girth")] == [10, 1]
    assert [decile(heavy.factors[name]) for name in ("height", "girth")] == [1, 10]
    assert tall.cluster.description.startswith("Tall")
    assert heavy.figure is FigureType.ROUNDED


@pytest.mark.parametrize(
    ("factors", "figure"),
    [
        ({"waist_narrowest_cm": 0.98}, FigureType.IDEAL),
        ({"hip_breadth_cm": 1.15}, FigureType.TRIANGULAR),
        ({"biacromial_cm": 1.15}, FigureType.INVERTED_TRIANGULAR),
        ({"waist_narrowest_cm": 1.06}, FigureType.RECTANGULAR),
        ({"waist_narrowest_cm": 0.85}, FigureType.HOURGLASS),
        ({"waist_breadth_cm": 1.2}, FigureType.DIAMOND),
    ],
)
def test_each_proportion_gives_its_figure(factors, figure):
    median = {name: np.median(values) * factors.get(name, 1) for name, values in sample_of(WOMEN).traits.items()}
    assert figure_of(WOMEN, median) is figure


def test_all_eight_figures_occur():
    traits = pd.DataFrame(sample_of(WOMEN).traits).to_dict("records")
    counts = Counter(figure_of(WOMEN, each) for each in traits[:400])
    assert all(5 < counts[figure] < 120 for figure in FigureType)


def test_the_papers_method_scales_only_what_was_measured(tmp_path, fitted_demo):
    now = np.array([fitted_demo.values[name].value for name in ELEVEN])
    after = now * np.where(np.array(ELEVEN) == "waist_navel_cm", 1 - 0.0586, 1)
    library = library_of(tmp_path, [["now", "F", 41, "", *now], ["after", "F", 41, "", *after]])
    match = nearest_after(simulate(fitted_demo, 11), library)
    assert (match.label, match.distance_cm) == ("after", pytest.approx(0, abs=1e-6))
    assert classify_body(fitted_demo, library).nearest.label == "now"
