"""Vector values on a line, 1-Lipschitz in the Euclidean norm."""

import math
from fractions import Fraction as F
from itertools import pairwise

import numpy as np
import pytest

from lemmaformer import InputError, LimitError, load, save
from lemmaformer.lipschitz import approximate, approximation, forward, wasserstein
from lemmaformer.lipschitz.net import Net


def helix(context, query):
    t = abs(context - query).mean()
    return np.array([3 * np.cos(t), 3 * np.sin(t), 4 * t]) / 5


def bent(context, query):
    return [0.6 * abs(context - 3).mean(), 0.8 * abs(query - context.mean())]


@pytest.fixture
def small_net(monkeypatch):
    """The grid is 2, 4, 6, a context has two tokens, and the queries are 2.5 and 5.5."""
    monkeypatch.setattr(approximation, "smallest_net", lambda box, _: Net(box, 3, 2, 2))


@pytest.mark.usefixtures("small_net")
@pytest.mark.parametrize(
    ("context", "x"), [([3], 1), ([1, 7, 7], 4), ([F(9, 2), 2, 5], F(7, 2)), ([-9, 20], 30)]
)
def test_the_network_is_the_mean_of_the_target_over_all_roundings(context, x):
    network = approximate(bent, [(1, 7)], 4)
    s = [sum(min(max(t - y, 0), 2) for y in context) / F(len(context)) for t in (4, 6)]
    s.append(min(max((x - F(5, 2)) / 3, 0), 1))
    mean = np.zeros(2)
    for start, end in pairwise(sorted({0, 1, *(-z % 1 for z in s)})):
        low, middle, query = (math.floor(z + start) for z in s)
        anchor = [2] * low + [4] * (middle - low) + [6] * (2 - middle)
        mean += float(end - start) * np.array(bent(np.array(anchor), 2.5 + 3 * query))
    assert forward(network, [[y] for y in context], [x]) == pytest.approx(mean, abs=1e-12)


@pytest.mark.parametrize("target", [helix, bent, lambda c, x: [0.6 * c.mean(), 0.8 * c.mean()]])
def test_it_is_within_eps_and_exactly_1_lipschitz(target):
    rng, network = np.random.default_rng(0), approximate(target, [(-1, 3)], 1.5)
    for n in (1, 2, 3, 5, 8) * 2:
        *context, query = point = rng.integers(-16, 49, (n + 1, 1)) / 16
        here = np.array(forward(network, context, query))
        assert math.dist(here, np.hstack(target(np.array(context), query))) <= 1.5
        for moved in (0, n):
            other = point.copy()
            other[moved] += rng.choice([-1, 1 / 16, 2])
            change = here - forward(network, other[:-1], other[-1])
            apart = wasserstein(context, other[:-1])[1] + wasserstein([query], other[-1:])[1]
            assert change @ change <= apart**2


def test_it_survives_its_file_and_may_be_a_constant(tmp_path):
    network = approximate(helix, [(0, 1)], 0.5)
    save(network, tmp_path / "helix.json")
    assert load(tmp_path / "helix.json") == network
    for box in ([(0, 1)], [(0.5, 0.5)]):
        assert forward(approximate(helix, box, 2), [[0]], [1]) == [F(3, 5), 0, 0]


@pytest.mark.parametrize(
    ("target", "box", "message"),
    [
        (lambda c, x: [c.mean(), c.mean()], [(0, 1)], r"not 1-Lipschitz.* by 1.41421356"),
        (lambda c, x: abs(c - x), [(0, 1)], r"the length \d+ at .* equally many"),
        (lambda c, x: [0] * (2 + (x[0] > 0.5)), [(0, 1)], "the length 3 at .* but 2"),
        (lambda c, x: [], [(0, 1)], "empty"),
        (lambda c, x: [0, float("nan")], [(0, 1)], "nan"),
        (lambda c, x: x, [(0, 1), (0, 0)], "dimension 1, not 2.*side_by_side"),
    ],
)
def test_bad_targets_are_refused(target, box, message):
    with pytest.raises(InputError, match=message):
        approximate(target, box, 0.45 * len(box))


def test_vectors_have_a_lower_limit():
    with pytest.raises(LimitError, match="past the limit of 5,000"):
        approximate(helix, [(0, 1)], 0.18)


def test_rounding_that_eps_has_no_room_for_is_refused():
    with pytest.raises(LimitError, match="steeper than 1"):
        approximate(lambda c, x: [1e14 + c.mean() * 1.1, 0], [(0, 1)], 0.45)
