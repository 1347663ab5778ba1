"""W₁, its dual, and the potential built from it."""

from fractions import Fraction as F
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from lemmaformer import InputError, LimitError
from lemmaformer.lipschitz import wasserstein
from lemmaformer.lipschitz.cover import cover
from lemmaformer.lipschitz.formula import dot
from lemmaformer.lipschitz.potential import direction, height, kantorovich
from lemmaformer.lipschitz.transport import Transport, empirical, transport

numbers = st.fractions(-3, 3, max_denominator=6)
contexts = st.lists(st.tuples(numbers, numbers), min_size=1, max_size=5)


@given(*[st.lists(numbers, min_size=1, max_size=6)] * 2)
def test_on_a_line_w1_is_exact(a, b):
    pairs = zip(sorted(a * len(b)), sorted(b * len(a)), strict=True)
    exact = sum(abs(x - y) for x, y in pairs) / (len(a) * len(b))
    assert wasserstein(a, b) == (exact, exact)


@pytest.mark.parametrize("seed", range(5))
def test_in_the_plane_w1_is_the_best_matching(seed):
    a, b = np.random.default_rng(seed).random((2, 4, 2))
    best = min(np.linalg.norm(a - np.array(p), axis=1).mean() for p in permutations(b))
    lower, upper = wasserstein(a, b)
    assert 0 < upper - lower < 1e-18
    assert float(lower) == pytest.approx(best, abs=1e-15)


def test_an_irrational_distance_is_enclosed():
    lower, upper = wasserstein([[0, 0]], [[1, 1]])
    assert lower**2 < 2 < upper**2


@pytest.mark.parametrize("sign", [1, -1])
def test_a_tie_too_close_for_the_library_is_settled(sign):
    tilt = sign * F(1, 10**17)
    _, upper = wasserstein([[0, 0], [1, 1]], [[1 + tilt, 0], [0, 1]])
    assert abs(upper - (1 - max(-tilt, 0) / 2)) < 1e-18


def test_the_worst_proposal_is_repaired(monkeypatch):
    a, b = np.random.default_rng(0).random((7, 2)), np.random.default_rng(1).random((5, 2))
    lower, upper = wasserstein(a, b)
    solve = optimize.linprog
    monkeypatch.setattr(optimize, "linprog", lambda c, **rest: solve(-np.array(c), **rest))
    assert max(abs(x - y) for x in (lower, upper) for y in wasserstein(a, b)) < 1e-18


def test_refusals():
    with pytest.raises(LimitError, match="501 and 500 distinct tokens"):
        wasserstein(range(501), range(1000, 1500))
    with pytest.raises(InputError, match="mixed dimensions"):
        wasserstein([[0]], [[0, 0]])


def test_rational_directions_are_exact():
    assert direction([1, 1], [F(2, 5), F(9, 5)]) == (F(-3, 5), F(4, 5))
    assert direction([F(1, 3), 0], [1, 0]) == (1, 0)
    assert direction([1, 2], [1, 2]) == (0, 0)


@pytest.mark.parametrize("scale", [F(1, 10**30), F(1, 7), 1, 10**30])
def test_other_directions_are_rounded_inward_and_lose_little(scale):
    v = [scale, -2 * scale, 0, F(scale, 3)]
    u = direction([0] * 4, v)
    assert dot(u, u) < 1
    assert dot(u, v) > 0
    assert (dot(u, v) + F(1, 2**50)) ** 2 >= dot(v, v)


@given(contexts, contexts)
def test_the_potential_is_1_lipschitz_and_attains_w1(a, b):
    mu, nu = empirical(a), empirical(b)
    prices = transport(mu, nu)
    if mu == nu:
        assert prices.upper == 0
        return
    phi = kantorovich(prices)
    assert all(dot(p.slope, p.slope) <= 1 for cone in phi.parts for p in cone.parts)
    before, after = (sum(m * height(phi, y) for y, m in side.items()) for side in (mu, nu))
    assert prices.upper - F(3, 2**44) <= after - before <= prices.upper


@pytest.mark.parametrize(
    ("a", "b", "planes"),
    [
        ([(0,), (1,), (2,)], [(5,), (6,)], [1]),
        ([(0,)], [(-2,), (-1,), (1,), (2,)], [2]),
        ([(-2,), (-1,), (1,), (2,)], [(0,)], [1, 1]),
        ([(0, 0), (1, 1), (2, 2)], [(5, 5), (6, 6)], [1]),
    ],
)
def test_the_potential_has_no_spare_planes(a, b, planes):
    phi = kantorovich(transport(empirical(a), empirical(b)))
    assert [len(cone.parts) for cone in phi.parts] == planes


def test_the_dearest_sink_and_the_cheapest_source_get_their_planes_first():
    # One plane serves both sinks whichever it is aimed at, and one cone both sources.
    sources, sinks = {(-5, 0): F(3), (0, 0): F(0)}, {(5, 0): F(1), (3, 4): F(2)}
    [cone] = kantorovich(Transport(F(0), F(0), sources, sinks)).parts
    assert [(plane.slope, plane.offset) for plane in cone.parts] == [((F(3, 5), F(4, 5)), 0)]


@given(st.lists(st.integers(0, 20), min_size=1, max_size=12))
def test_a_cover_serves_every_target_and_needs_every_piece(targets):
    def serves(piece, target):
        return abs(piece - target) <= 3 and (piece - target) % 3 != 1

    pieces = cover(targets, make=lambda n: n, serves=serves)
    servers = [[piece for piece in pieces if serves(piece, n)] for n in targets]
    assert all(servers)
    assert all([piece] in servers for piece in pieces)


def test_a_dropped_piece_hands_on_its_duties():
    served = {"a": "a", "b": "ab", "c": "bc"}
    assert cover("abc", make=str, serves=lambda piece, n: n in served[piece]) == ["b", "c"]
