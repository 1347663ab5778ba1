from fractions import Fraction as F
from itertools import pairwise, product

import numpy as np
import pytest

from lemmaformer.builders.regression.estimator import TOLERANCE, Design, estimate, estimates
from lemmaformer.builders.regression.least_squares import FloatGrid
from lemmaformer.builders.regression.rates import Experiment, Trial, curves
from lemmaformer.builders.regression.selection import cross_validated, crowded, scheduled, searched
from lemmaformer.constructions.compact.grids import shifted_grids
from lemmaformer.errors import LimitError
from lemmaformer.evaluate import forward_batch


def noisy(rows, D, outputs=1):
    random = np.random.default_rng(0)
    x = random.random((rows, D))
    return x, np.sin(5 * x[:, :outputs] + x[:, -1:]) + 0.3 * random.normal(size=(rows, outputs))


@pytest.mark.parametrize(
    ("shape", "K", "degree", "outputs"),
    [((1, 1), 5, 3, 1), ((2, 1), 4, 0, 1), ((1, 2), 2, 1, 2), ((1, 3), 1, 1, 1), ((1, 2), 0, 2, 1)],
)
def test_the_stand_in_is_the_network_on_strips_and_edges_too(shape, K, degree, outputs):
    D = shape[0] * shape[1]
    x, y = noisy(200, D, outputs)
    estimator = estimate(Design(K, degree, 0.25, (True,) * D), x, y)
    edges = np.random.default_rng(1).integers(0, 16 * K + 2, (300, D)) / (16 * K or 1)
    points = np.vstack([x, edges.clip(0, 1), list(product([0, 1], repeat=D))])
    network = estimator.network(shape, domain=((F(0), F(1)),) * D)
    real = forward_batch(network, points.reshape(-1, *shape))[:, 0, :outputs]
    assert abs(real - estimator(points)).max() <= TOLERANCE
    assert abs(real).max() <= 1


def test_a_full_cell_has_its_least_squares_polynomial():
    x, y = noisy(20_000, 1)
    estimator = estimate(Design(2, 2, 1e-9, (True,)), x, y)
    (span,), mine = estimator.grids[0].grid.spans((0,)), x[:, 0] < 7 / 16  # half of the strip
    t = (x[mine, 0] - float(span.centre)) / float(span.scale)
    expected = np.polynomial.polynomial.polyfit(t, y[mine], 2)
    assert estimator.coefficients[0][0] == pytest.approx(expected, abs=1e-9)


def test_an_empty_cell_has_the_polynomial_of_the_whole_cube():
    x = np.r_[np.linspace(0, 0.1, 50), np.linspace(0.9, 1, 50)][:, None]
    estimator = estimate(Design(16, 2, 1e-6, (True,)), x, x**2 - 0.5)
    gap = np.linspace(0.2, 0.8, 61)[:, None]
    assert estimator(gap) == pytest.approx(gap**2 - 0.5, abs=1e-5)


def test_shared_sums_give_each_fold_and_degree_its_own_estimator():
    x, y = noisy(300, 2)
    plans = [Design(2, 1, 4, (True, True)), Design(2, 3, 0.25, (True, True))]
    parts = [(x[k::3], y[k::3]) for k in range(3)]
    kept = np.arange(300) % 3 != 1
    for plan, shared in zip(plans, estimates(plans, parts, [[0, 1], [0, 2]])[1], strict=True):
        assert shared(x) == pytest.approx(estimate(plan, x[kept], y[kept])(x), abs=1e-9)


@pytest.mark.parametrize(
    ("gamma", "rows", "D", "K", "degree"),
    [
        (F(1), 1000, 1, 10, 0),
        (F(3, 2), 100_000, 2, 10, 1),
        (F(2), 6561, 4, 3, 1),
        (F(3), 128, 1, 2, 2),
    ],
)
def test_the_schedule(gamma, rows, D, K, degree):
    (plans,) = scheduled(gamma, rows, (D, 1), (True,) * D, 1)
    assert {(plan.K, plan.degree) for plan in plans} == {(K, degree)}


def test_the_schedule_has_limits():
    with pytest.raises(LimitError, match="limit on the smoothness is 7"):
        scheduled(F(15, 2), 100, (1, 1), (True,), 1)
    with pytest.raises(LimitError, match="2 intervals on each of 10 axes"):
        scheduled(F(1), 10_000, (10, 1), (True,) * 10, 1)


def test_cross_validation_finds_fine_ripples_on_a_slow_trend():
    x = np.random.default_rng(0).random((2000, 1))
    y = 0.8 * np.sin(3 * x) + 0.1 * np.sin(400 * x)
    assert cross_validated(searched(2000, (1, 1), (True,), 1), x, y).K >= 45


def test_cross_validation_does_not_fit_noise():
    random = np.random.default_rng(0)
    x, y = random.random((500, 2)), random.uniform(-1, 1, (500, 1))
    plan = cross_validated(searched(500, (1, 2), (True, True), 1), x, y)
    assert np.mean(estimate(plan, x, y)(random.random((1000, 2))) ** 2) < 0.02


def test_a_trial_of_the_rate_experiment():
    experiment = Experiment((1, 1), F(1), (8, 16, 32), 400)
    assert (experiment.sizes, experiment.exponent) == ([400, 3200, 25600], F(-2, 3))
    real, stand_in = (experiment.trial(1, 0, compiled=flag) for flag in (True, False))
    assert 0 < real.disagreement <= TOLERANCE and stand_in.disagreement is None
    assert real.scheduled != stand_in.scheduled == pytest.approx(real.scheduled, rel=1e-3)
    assert real.noiseless < real.scheduled == real.sweep[2] < real.fixed_grid


def test_a_standing_is_that_of_the_trials_own_network():
    experiment = Experiment((1, 1), F(1), (8, 16, 32), 400)
    standing, coarse = experiment.standing(1, 0), experiment.standing(1, 0, K=2)
    assert standing.risk == experiment.trial(1, 0, compiled=True).scheduled
    assert standing.attention_layers == 1 and standing.slack < 0 < coarse.slack
    assert 3 * 16 < standing.largest < standing.nonzero < standing.dense / 5


def test_bias_and_variance_add_up_to_the_risk():
    experiment = Experiment((1, 1), F(1), (8, 16, 32), 400)
    assert experiment.sources(1, 1)["risk"] == experiment.trial(1, 0, compiled=False).scheduled
    found = experiment.sources(1, 20)
    for region in ("", "central "):
        parts = found[f"{region}bias"] + found[f"{region}variance"]
        assert parts == pytest.approx(found[f"{region}risk"], rel=0.25)
    assert found["central bias"] != found["bias"]


def test_the_best_grid_is_chosen_after_averaging():
    trials = [Trial(1, 0, (1, 5), 0, 0, None), Trial(3, 0, (5, 3), 0, 0, None)]
    assert (curves([trials])["schedule"], curves([trials])["best K"]) == ([2], [3])


def test_crowded_knots_follow_skewed_points_and_the_stand_in_is_still_the_network():
    x, y = noisy(2000, 2, 1)
    x = np.c_[x[:, 0] ** 8, x[:, 1] > 0.9, np.zeros(len(x))]
    groups = [[Design(K, 1, 0.25, (True, True, False))] for K in (0, 4, 400)]
    ((plan,),) = crowded(groups, x, (3, 1), 1)
    skewed, binary, constant = plan.resolution
    # Halfway between the quartiles (k/4)^8 and an even grid on [0, 0.97^8], then the tail.
    assert np.array(skewed, float) == pytest.approx([0, 0.098, 0.198, 0.344, 0.784, 1], abs=0.03)
    assert (binary, constant) == ((0, F(1, 8), F(1, 4), F(3, 8), 1), 0)

    estimator = estimate(plan, x, y)
    points = np.vstack([x[:100], np.random.default_rng(1).random((300, 3))])
    real = forward_batch(estimator.network((3, 1), domain=((F(0), F(1)),) * 3), points[..., None])
    assert abs(real[:, 0] - estimator(points)).max() <= TOLERANCE


def test_evenly_spread_points_need_no_second_search():
    x, _ = noisy(2000, 2, 1)
    groups = [[Design(4, 1, 0.25, (True, True, False))]]
    assert crowded(groups, np.c_[x, np.zeros(len(x))], (3, 1), 1) == []


@pytest.mark.parametrize("axis", [4, 7, (F(0), F(1, 2**20), F(1, 2**19), F(1, 3), F(1))])
def test_a_sample_goes_to_the_nearest_span_however_crowded_the_knots(axis):
    for grid in shifted_grids([axis]):
        (spans,) = grid.axes
        middles = np.array([float((a.high + b.low) / 2) for a, b in pairwise(spans)])
        x = np.r_[0, 1, middles * (1 - 1e-9), middles * (1 + 1e-9), np.linspace(0, 1, 1000)]
        cell, _ = FloatGrid(grid).nearest(x[:, None])
        assert cell.tolist() == (middles < x[:, None]).sum(axis=1).tolist()
