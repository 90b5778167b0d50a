"""The recipe's steps, on made-up populations whose answers are known."""

import numpy as np
import pandas as pd
import pytest

from bodyscan_gui.composition.tape_model import fill_gaps
from resources.recipes.composition.curves import fit_curves
from resources.recipes.composition.tape import covariance_with_gaps


def test_a_gap_is_filled_by_the_conditional_normal():
    filled, remaining = fill_gaps(np.array([[2, np.nan], [np.nan, np.nan], [1, -1]]), np.array([[1, 0.6], [0.6, 1]]))
    assert filled == pytest.approx(np.array([[2, 1.2], [0, 0], [1, -1]]))
    assert remaining[:, 1, 1] == pytest.approx([0.64, 1, 0])


def test_measures_never_taken_together_are_linked_through_a_third():
    truth = np.array([[1, 0.56, 0.8], [0.56, 1, 0.7], [0.8, 0.7, 1]])
    rows = np.random.default_rng(0).multivariate_normal(np.zeros(3), truth, 8000)
    rows[:4000, 0] = rows[4000:, 1] = np.nan
    assert covariance_with_gaps(rows) == pytest.approx(truth, abs=0.04)


def test_curves_follow_survey_weights_and_the_later_era():
    random = np.random.default_rng(0)
    age, era, counted = random.integers(18, 80, 8000), random.integers(0, 2, 8000), random.random(8000) < 0.7
    values = (20 + 0.1 * age) * np.exp(0.2 * random.normal(size=8000)) * 1.1**era * np.where(counted, 1, 2)
    rows = pd.DataFrame({"age_y": age, "early_era": era, "mec_weight_2yr": counted + 1e-6, "fat_pct": values})
    curves = fit_curves(rows, "fat_pct")
    assert curves.value(np.array([50, 84.13]), 50) == pytest.approx([25, 25 * np.exp(0.2)], rel=0.02)
