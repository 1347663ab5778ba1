"""Lemmas 16-20, 14 and 7 of Lai & Sun: values, sizes and bounds of the built weights."""

import itertools
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Max, log, pi, sqrt

from lemmaformer import InputError, measure, predict
from lemmaformer.constructions import (
    context_ids,
    contextual_map,
    direction,
    elimination,
    memorizer,
    sequence_ids,
    soft_maximum,
    token_ids,
)
from lemmaformer.constructions.minimax.contextual_map import context_bounds
from lemmaformer.constructions.minimax.direction import dot, keeps_apart
from lemmaformer.constructions.minimax.memorizer import separatedness
from lemmaformer.constructions.minimax.rounding import round_down, round_up
from lemmaformer.constructions.minimax.sequence_ids import profile, round_block, sequence_bounds
from lemmaformer.constructions.sequences import contexts, exact_matrices
from lemmaformer.evaluate import apply, forward

HALF = Fraction(1, 2)
variants = pytest.mark.parametrize("variant", ["printed", "repaired"])


def just_below(weight, bound):
    return bound * (1 - sympy.Rational(1, 10**10)) < weight <= bound


def sequence_id(network, ids):
    n = len(ids)
    ((row,),) = predict(network, [[ids, [1] * n, [0] * n, [0] * n]])
    assert len(set(row)) == 1
    return Fraction(row[0])


def all_pairs_apart(u, points, share):
    gaps = (
        [a - b for a, b in zip(*pair, strict=True)] for pair in itertools.combinations(points, 2)
    )
    return all(dot(u, gap) ** 2 >= share * dot(gap, gap) for gap in gaps)


@pytest.mark.parametrize("value", [pi, sqrt(2) * 10**50, log(3) / 10**50])
def test_rounding_is_tight_and_on_the_safe_side(value):
    assert just_below(round_down(value), value)
    assert just_below(value, round_up(value))
    assert round_down(pi) == Fraction(863554413089, 2**38)
    assert round_down("1/3") == round_up(Fraction(1, 3)) == Fraction(1, 3)


def point_sets(d):
    entries = st.sampled_from([0, 1, 2, -3, 7, 1000, 1001, Fraction(1, 999)])
    return st.lists(st.tuples(*[entries] * d), min_size=1, max_size=8)


@given(st.integers(1, 4).flatmap(point_sets), st.integers(0, 99))
def test_direction_is_a_unit_vector_that_meets_lemma_16_with_a_margin(points, seed):
    u = direction(points, seed=seed)
    assert dot(u, u) == 1
    assert all_pairs_apart(u, points, Fraction(13, 4 * len(u) * len(set(points)) ** 4))


def test_the_draws_are_seeded():
    assert direction([(0, 0, 0), (1, 2, 3), (2, 0, 1)]) == tuple(
        Fraction(k, 477) for k in (160, -448, 35)
    )
    assert direction([(0, 0), (1, 0)], seed=1) == (Fraction(48, 73), Fraction(55, 73))


def test_direction_accepts_exactly_the_stated_share():
    # For these two points the test is u[0]² ≥ 13/128, and many draws come close to it.
    found = [direction([(0, 0), (1, 0)], seed=seed)[0] ** 2 for seed in range(150)]
    assert Fraction(13, 128) <= min(found) < Fraction(17, 128)


@given(point_sets(2), st.sampled_from(["1/10000", "1/100", "1/4", "9/25", "1/2"]))
def test_the_fast_test_agrees_with_all_pairs(points, share):
    u, share = (Fraction(3, 5), Fraction(-4, 5)), Fraction(share)
    assert keeps_apart(u, points, share) == all_pairs_apart(u, points, share)


@pytest.mark.parametrize("height", [7, -7, 1])
def test_elimination(height):
    network = elimination(height)
    gaps = ["-9", "-1", "-3/4", "-1/2", "0", "1/2", "7/8", "1", "9"]
    expected = [0, 0, HALF, 1, 1, 1, HALF / 2, 0, 0]
    assert [apply(network, [5 + Fraction(g), 5])[0] / height for g in gaps] == expected
    assert (network.depth, network.width, measure(network).B_FF) == (2, 4, max(abs(height), 2))


def test_soft_maximum():
    layer = soft_maximum(4, radius=3, precision=5)
    assert measure(layer).size_tuple == ((1, 3),)
    assert just_below(measure(layer).B_SA, log(8 * 8 * 3 * 5) / 2)
    (((*x,), ones, top),) = predict(layer, [[[4, 6, 4, 4], [1] * 4, [0] * 4]])
    assert (x, ones, len(set(top))) == ([4, 6, 4, 4], [1] * 4, 1)
    assert float(6 - top[0]) == pytest.approx(2 * 3 / 963)
    assert forward(layer, [[0] * 4, [1] * 4, [0] * 4]) == [[0] * 4, [1] * 4, [0] * 4]


def test_token_ids_use_the_papers_constants_and_the_better_sign():
    r_prime = sqrt(2) / 2 * 2**2 * 3**2 * sqrt(pi) * 5 / 2
    for sign in (1, -1):
        X = [[[sign * a, sign * b]] for a, b in [(5, 0), (0, 2), (-2, 5)]]
        network = token_ids(X, radius=5, separation=2)
        centre = apply(network, [0])[0]
        assert just_below(centre, r_prime)
        assert apply(network, [sign * 5]) == [2 * centre, 1, 0, 0]
        assert (network.depth, network.width, measure(network).B_FF) == (2, 1, centre)


@pytest.mark.parametrize(
    ("tokens", "rising"), [([-1, 1], True), ([-1, 1.1], True), ([-1.1, 1], False)]
)
def test_the_sign_turns_just_where_the_shadows_lean_below_zero(tokens, rising):
    network = token_ids([[tokens]], radius=2, separation=1)
    low, high = (apply(network, [token])[0] for token in tokens)
    assert (low < high) == rising


def test_profile():
    assert profile([4, 2, 4, 0], "printed") == [4, 2, 0, 0]
    assert profile([4, 2, 4, 0], "repaired") == [6, 4, 2, 0, 18, 6, 2, 0]


def test_a_round_removes_the_maximum_and_tallies():
    step = round_block(Fraction(10), 3, -7)
    assert apply(step, [10, 3, "9.6", -50]) == [0, 1, 0, Fraction("-35.2")]
    assert apply(step, [8, 1, "9.6", 1]) == [8, 1, 0, Fraction("29.8")]
    assert apply(round_block(Fraction(10), 3, -7, last=True), [8, 2, 5, 1]) == [9]


def test_bounds_are_the_printed_ones():
    d, n, N, r, phi = sympy.symbols("d n N r phi", positive=True)
    P = 3 * sqrt(2) / 8 * N**2 * sqrt(pi * n)
    inner = sequence_bounds(n, N, r, variant="printed")
    assert sympy.expand(inner.magnitude - 3 * sqrt(2 * pi) / 4 * n * N**2 * r) == HALF
    assert inner.feedforward == Max(2 * r, P)
    assert inner.attention == log(3 * sqrt(2 * pi) * n**2 * N**2 * r) / 2
    outer = context_bounds(d, n, N, r, phi, variant="printed")
    first = sqrt(2 * pi * d) * n**2 * N**2 * r / phi + 1
    assert outer.magnitude == first * (3 * pi / 4 * sqrt(d) * n**3 * N**4 * r / phi + 3 * HALF)
    assert outer.attention == log(3 * sqrt(d) * pi * n**4 * N**4 * r / phi) / 2
    assert outer.feedforward == Max(first, P)


def test_repaired_bounds():
    bounds, P = sequence_bounds(3, 2, 4), 3 * sqrt(3 * pi)
    assert (bounds.magnitude, bounds.feedforward) == (10 * P * sqrt(30), 3 * P)
    assert bounds.attention == log(8 * 3 * sqrt(3) * 5 * P) / 2
    assert sequence_bounds(3, 2, 40).feedforward == 82


def test_repaired_sequence_ids_separate_all_multisets():
    ids = [list(x) for x in itertools.combinations_with_replacement([0, 2, 4], 3)]
    network, bounds = sequence_ids(ids, radius=2), sequence_bounds(3, len(ids), 2)
    z = sorted(sequence_id(network, x) for x in ids)
    assert min(b - a for a, b in itertools.pairwise(z)) >= 2
    assert max(map(abs, z)) <= bounds.magnitude
    assert sequence_id(network, [4, 0, 2]) == sequence_id(network, [0, 2, 4])
    sizes = measure(network)
    assert sizes.size_tuple == ((2, 4), (2, 3), (3, 7), (2, 3), (3, 7), (2, 3), (2, 2))
    assert sizes.dimension_vector == (4, 4, 4, 4, 4, 1)
    assert bounds.feedforward >= sizes.B_FF
    assert just_below(sizes.B_SA, bounds.attention)


@variants
def test_the_sequence_id_is_the_stretched_projection_of_the_profile(variant):
    ids = [[8, 2, 8], [4, 8, 2], [4, 4, 4]]
    network = sequence_ids(ids, radius=4, variant=variant)
    u = direction(profile(x, variant) for x in ids)
    P = round_down(27 * sqrt(2 * pi * len(u)) / 8)
    for x in ids:
        assert abs(sequence_id(network, x) - P * dot(u, profile(x, variant))) <= HALF


def test_a_radius_that_is_rounded_down_still_covers_the_largest_id():
    top = 2 * round_down(pi) + Fraction(1, 10**20)
    network = sequence_ids([[0, top]], radius=pi, variant="printed")
    assert apply(network.blocks[1], [top, 1, top, 0])[0] == 0
    assert top == measure(network).B_FF


@pytest.mark.parametrize("ids", [[[4, 4, 2], [4, 2, 2]], [[4, 0], [4, 4]]])
def test_the_printed_sequence_ids_confuse(ids):
    first, second = (sequence_id(sequence_ids(ids, radius=2, variant="printed"), x) for x in ids)
    assert abs(first - second) < Fraction(1, 10)


@pytest.mark.parametrize("scale", [1, Fraction(1, 1000)])
@variants
def test_contextual_map(variant, scale):
    rows = [[[3, 0], [4, 1]], [[0, 3], [1, 4]], [[3, 1], [4, 1]], [[0, 1], [1, 1]]]
    if variant == "repaired":
        rows += [[[3, 3], [4, 4]], [[3, -3], [4, -4]]]
    X = [[[scale * x for x in row] for row in matrix] for matrix in rows]
    network = contextual_map(X, radius=5 * scale, separation=scale, variant=variant)
    bounds, sizes = context_bounds(2, 2, len(X), 5, 1, variant=variant), measure(network)
    assert sizes.size_tuple == ((2, 1), (3, 3), (3, 8), (3, 3), (2, 3))
    assert sizes.dimension_vector == (2, 2, 5, 5, 1)
    assert (1 if scale == 1 else 200) == sizes.B_EB
    assert just_below(sizes.B_FF, bounds.feedforward)
    assert just_below(sizes.B_SA, bounds.attention)
    ids = itertools.chain(*context_ids(network, X, tolerance=Fraction(1, 10**6)))
    named = zip(itertools.chain(*contexts(X, positions=False)), ids, strict=True)
    for (first, a), (second, b) in itertools.combinations(named, 2):
        assert abs(a - b) > 2 if first != second else a == b
        assert abs(a) <= bounds.magnitude


@pytest.mark.parametrize("tolerance", [Fraction(1, 3), Fraction(1, 10**5), Fraction(1, 10**150)])
def test_context_ids_are_within_the_tolerance(tolerance):
    X = [[[k, 1, 7]] for k in range(2, 7)]
    network = contextual_map(X, radius=7, separation=1)
    true = predict(network, X, digits=200)
    for row, (exact,) in zip(context_ids(network, X, tolerance=tolerance), true, strict=True):
        assert all(abs(a - Fraction(b)) <= tolerance / 2 for a, b in zip(row, exact, strict=True))


def test_separatedness():
    assert separatedness(exact_matrices([[[1, -9], [0, 3]]])) == (9 * sqrt(2), 3)
    assert separatedness(exact_matrices([[[4, -4]]])) == (4, 2)
    assert separatedness(exact_matrices([[[0]]])) == (1, HALF)


def test_memorizer_with_positions_has_the_printed_encoding_sizes_and_bounds():
    X = [[[1, 1], [0, 0]], [[0, 1], [1, 0]], [[-1, -1], [-1, 0]]]
    Y = [[[1, 2], [0, -1]], [[3, 4], [0, -2]], [[5, 6], [0, -3]]]
    network = memorizer(X, Y, radius=sqrt(2), separation=1)
    assert predict(network, X) == Y
    assert network.embedding.B.to_rows() == [[3, 6], [3, 6]]
    sizes, bounds = measure(network), context_bounds(2, 2, 3, 7 * sqrt(2), 1, variant="printed")
    assert sizes.size_tuple == ((2, 1), (3, 3), (3, 8), (3, 3), (3, 5))
    assert bounds.magnitude >= sizes.B_FF
    assert just_below(sizes.B_SA, bounds.attention)


def test_memorizer_without_positions_needs_the_repair():
    X, Y = [[[4, 4, 2]], [[4, 2, 2]]], [[[1, 1, 2]], [[3, 4, 4]]]
    options = {"positions": False, "radius": 4, "separation": 2}
    network = memorizer(X, Y, **options)
    assert predict(network, X) == Y
    assert just_below(measure(network).B_SA, context_bounds(1, 3, 2, 4, 2).attention)
    with pytest.raises(InputError, match="confuses two"):
        memorizer(X, Y, variant="printed", **options)


@pytest.mark.parametrize("tolerance", [1000, Fraction(1, 10**4)])
def test_memorizer_keeps_its_tolerance(tolerance):
    X, Y = [[[1, 2]], [[2, 2]]], [[[10**9, -(10**9)]], [[-(10**9), 10**9]]]
    for (row,), (labels,) in zip(predict(memorizer(X, Y, tolerance=tolerance), X), Y, strict=True):
        assert all(abs(Fraction(a) - b) <= tolerance for a, b in zip(row, labels, strict=True))


def test_a_loose_tolerance_still_puts_the_knots_near_the_ids():
    X = [[[k, 1]] for k in range(2, 6)]
    options = {"radius": 5, "separation": 1}
    network = memorizer(X, [[[0, 1]]] * 4, positions=False, tolerance=1000, **options)
    ids = context_ids(contextual_map(X, **options), X, tolerance=Fraction(1, 8))
    knots = [-bias for (bias,) in network.blocks[-1].affine[1].b.to_rows()]
    assert len(knots) == 7
    assert set(knots) < set(itertools.chain(*ids))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: direction([]), "points must be"),
        (lambda: direction([(1, 2), (1,)]), "points must be"),
        (lambda: direction(["12", "34"]), "points must be"),
        (lambda: soft_maximum(2, radius=1, precision=2), "above 1"),
        (lambda: soft_maximum(2, radius=2, precision=1), "above 1"),
        (lambda: soft_maximum(0, radius=2, precision=2), "needs a token"),
        (lambda: token_ids([[[1, 3]]], radius=2, separation=1), "longer than the radius"),
        (lambda: token_ids([[[1, 1.1]]], radius=2, separation=1), "closer than the separation"),
        (lambda: token_ids([[[1, 2]]], radius=2, separation=0), "must be a positive number"),
        (lambda: token_ids([[1, 2]], radius=2, separation=1), "sequences must be"),
        (lambda: sequence_ids([[0, 1.9]], radius=2), "at least 2 apart"),
        (lambda: sequence_ids([[-0.1, 2]], radius=2), "between 0 and twice"),
        (lambda: sequence_ids([[0, 4.1]], radius=2), "between 0 and twice"),
        (lambda: sequence_ids([[0, 4]], radius=2, variant="new"), "variant must be"),
        (lambda: memorizer([[[1, 2]]], [[[1]]]), "the labels are 1x1"),
        (lambda: memorizer([[[1, 2]]], [[[1, 2]]], radius=2, separation=2), "must exceed"),
        (lambda: memorizer([[[1, 2]]], [[[1, 2]]], tolerance=0), "must be positive"),
    ],
)
def test_bad_input(build, message):
    with pytest.raises(InputError, match=message):
        build()
