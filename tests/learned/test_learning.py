import numpy as np
import pandas as pd
import pytest

from bodyscan_gui.learned.network_learning import loss_gradients
from bodyscan_gui.learned.regressor import forward
from bodyscan_gui.learned.regressor_learning import TrainingMethod, TrainingSet, fit, folds_of, left_out


def sample_of(inputs, targets, subjects=None, weight_kg=None):
    count = len(inputs)
    subjects = pd.Series(np.arange(count) if subjects is None else subjects)
    inputs = pd.DataFrame(inputs).add_prefix("shape_")
    return TrainingSet(
        inputs, pd.DataFrame(targets), subjects, np.full(count, 70.0) if weight_kg is None else weight_kg
    )


def test_the_linear_map_recovers_a_known_one_despite_gaps():
    x = np.random.default_rng(0).normal(size=(200, 4))
    truth = 30 + x @ [[2, 0], [0, -1], [0.5, 3], [0, 0]]
    gapped = np.where(np.arange(200)[:, None] < [0, 120], np.nan, truth)
    assert fit([sample_of(x, gapped)], TrainingMethod.LINEAR, 0)[0](x) == pytest.approx(truth, abs=0.05)


def test_the_network_learns_a_curve_that_the_linear_map_cannot():
    x, unseen = np.random.default_rng(0).uniform(-2, 2, size=(2, 500, 2))
    sample = sample_of(x, {"y": np.abs(x[:, 0]) + x[:, 1]})
    regressors = {method: fit([sample], method, 0)[0] for method in TrainingMethod}
    errors = {key: np.std(each(unseen)[:, 0] - np.abs(unseen[:, 0]) - unseen[:, 1]) for key, each in regressors.items()}
    assert errors[TrainingMethod.NETWORK] < 0.15 < 0.5 < errors[TrainingMethod.LINEAR]
    assert np.array_equal(
        fit([sample], TrainingMethod.NETWORK, 0)[0](unseen), regressors[TrainingMethod.NETWORK](unseen)
    )


def test_networks_that_are_trained_together_learn_nothing_from_each_other():
    x = np.random.default_rng(0).normal(size=(100, 2))
    own, shorter = sample_of(x, {"y": x[:, 0]}), sample_of(x[:70], {"y": 50 - x[:70, 0]})
    alone, (beside, other) = fit([own], TrainingMethod.NETWORK, 0)[0], fit([own, shorter], TrainingMethod.NETWORK, 0)
    assert beside(x) == pytest.approx(alone(x), abs=0.02)
    assert other(x[:70])[:, 0] == pytest.approx(50 - x[:70, 0], abs=0.4)


def test_the_gradients_are_those_of_the_papers_loss():
    random = np.random.default_rng(0)
    unknowns = [random.normal(size=(1, *size)) / 2 for size in ((4, 5), (6, 5), (6, 5), (6, 5), (6, 2), (1, 2))]
    x, y, weights = random.normal(size=(1, 9, 3)), random.normal(size=(1, 9, 2)), random.integers(3, size=(1, 9, 2))
    dropout = {depth: 2 * random.integers(2, size=(9, 5)) for depth in (1, 2)}

    def loss(at, step):
        *layers, log_sigma = (each + step if number == at else each for number, each in enumerate(unknowns))
        squared = np.average((forward(layers, x, dropout)[0] - y) ** 2, axis=1, weights=weights)
        return (squared / (2 * np.exp(log_sigma) ** 2) + log_sigma).sum()

    for at, gradient in enumerate(loss_gradients(unknowns, x, y, weights, dropout)):
        step = 1e-6 * random.normal(size=gradient.shape)
        assert loss(at, step) - loss(at, -step) == pytest.approx(2 * np.vdot(gradient, step), rel=1e-5)


def test_repeats_of_a_person_never_teach_their_own_estimate():
    random = np.random.default_rng(0)
    subjects = np.repeat(np.arange(40), 4)
    # Forty inputs could memorise forty people's noise.
    sample = sample_of(random.normal(size=(40, 40))[subjects], {"y": random.normal(size=40)[subjects]}, subjects)
    assert pd.Series(folds_of(sample, 0)).groupby(subjects).nunique().max() == 1
    for method in TrainingMethod:
        assert np.std(left_out(sample, method, 0)[0, :, 0] - sample.targets["y"]) > 0.85 * sample.targets["y"].std()


def test_intervals_cover_nine_in_ten_of_the_light_and_of_the_heavy():
    random = np.random.default_rng(0)
    x, weight_kg = random.normal(size=(3000, 2)), random.uniform(45, 140, 3000)
    truth = x[:, 0] + random.normal(size=3000) * weight_kg / 100
    _, low, high = left_out(sample_of(x, {"y": truth}, weight_kg=weight_kg), TrainingMethod.LINEAR, 0)[..., 0]
    covered = (low <= truth) & (truth <= high)
    assert (covered[weight_kg < 75].mean(), covered[weight_kg > 110].mean()) == pytest.approx((0.9, 0.9), abs=0.04)
