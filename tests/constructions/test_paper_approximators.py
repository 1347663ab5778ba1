"""The networks of Proposition 1 and Theorem 2, against the tables that they compile."""

import random
from fractions import Fraction as F
from itertools import product
from math import comb, log, pi

import pytest
import sympy

from lemmaformer.constructions import approximator, taylor_table, uniform_approximator
from lemmaformer.constructions.minimax.approximator import embedding, locator, stages
from lemmaformer.constructions.minimax.budget import (
    Budget,
    budget,
    estimate_nonzeros,
    largest_coefficient,
    lookup_growth,
    require_buildable,
    strip_magnitude,
)
from lemmaformer.constructions.minimax.shifts import median_tree, shifted_inputs
from lemmaformer.constructions.polynomials import Grid, PiecewisePolynomial, multi_indices
from lemmaformer.errors import InputError, LimitError
from lemmaformer.evaluate import Evaluator, Mp, apply, forward
from lemmaformer.network import compose, measure, rational

DELTA, ACCURACY, TINY = F(1, 100), F(1, 1000), F(1, 10**30)


def random_table(shape, K, degree, outputs=None, size=3):
    """Unrelated polynomials in every cell and entry, so that any mix-up shows."""
    D = shape[0] * shape[1]
    grid, exponents, draw = Grid.at_corners(D, K), multi_indices(D, degree), random.Random(K)
    rows = range(outputs or D)
    coefficients = {
        cell: [[F(draw.randint(-99, 99) * size, 99) for _ in exponents] for _ in rows]
        for cell in grid.cells()
    }
    return PiecewisePolynomial(grid, exponents, coefficients)


def runner(network):
    """Map a flat point to the network's flat output."""
    run, n = Evaluator(network), network.tokens

    def at(point):
        X = [point[i : i + n] for i in range(0, len(point), n)]
        return [rational(y) for row in run(X, Mp(320)) for y in row]

    return at


def distance(values, expected):
    expected = expected * len(values) if len(expected) == 1 else expected
    return max(abs(y - e) for y, e in zip(values, expected, strict=True))


def some(points, count):
    points = list(points)
    return [points[0], points[-1], *random.Random(0).sample(points, min(count, len(points)))]


@pytest.mark.parametrize(
    ("shape", "K", "degree", "outputs", "shared"),
    [
        ((1, 1), 4, 3, 1, False),
        ((2, 1), 3, 1, 2, False),
        ((1, 2), 3, 2, 2, False),
        ((1, 2), 2, 2, 2, True),
        ((1, 3), 2, 1, 3, False),
        ((2, 2), 2, 1, 4, False),
        ((2, 2), 2, 1, 4, True),
        ((2, 2), 2, 0, 1, False),
    ],
)
def test_the_network_is_the_table_at_cell_edges_and_at_one(shape, K, degree, outputs, shared):
    table = random_table(shape, K, degree, outputs)
    network = approximator(shape, table, delta=DELTA, accuracy=ACCURACY, shared=shared)
    assert network.outputs == (1 if outputs == 1 else shape[0])
    edges = [x for k in range(K) for x in (F(k, K), (k + 1 - DELTA) / K)] + [1 - DELTA / 9, F(1)]
    at = runner(network)
    for point in some(product(edges, repeat=shape[0] * shape[1]), 8):
        assert distance(at(point), table(point)) <= ACCURACY


def test_large_coefficients_widen_the_products():
    table = random_table((1, 1), 2, 2, size=10**6)
    at = runner(approximator((1, 1), table, delta=DELTA, accuracy=ACCURACY))
    for x in (F(1, 7), F(3, 7), F(6, 7)):
        assert distance(at([x]), table([x])) <= ACCURACY


def test_the_lookup_returns_each_coefficient_within_its_share():
    table = random_table((2, 2), 2, 1)
    at = runner(stages((2, 2), table, delta=DELTA, accuracy=ACCURACY).lookup)
    polynomials = table.coefficients[1, 0, 0, 1]
    expected = [polynomial[term] for term in range(5) for polynomial in polynomials]
    assert distance(at([3.5, 6, 3, 6.5]), expected) <= ACCURACY / 5 / 2**64


@pytest.mark.parametrize("shape", [(1, 1), (1, 2)])
def test_the_strips_stay_below_the_magnitude_bound(shape):
    table = random_table(shape, 2, 1)
    at = runner(approximator(shape, table, delta=DELTA, accuracy=ACCURACY))
    points = list(product([0, (1 - DELTA / 3) / 2, 1], repeat=shape[1]))
    assert max(abs(y) for point in points for y in at(point)) <= strip_magnitude(shape, table)
    assert max(distance(at(point), table(point)) for point in points) > 100 * ACCURACY


@pytest.mark.parametrize(("d", "n", "s"), [(1, 2, 1), (2, 2, 1), (1, 3, 0), (2, 1, 2)])
def test_sizes_are_the_papers_with_the_right_count(d, n, s):
    table = random_table((d, n), 2, s)
    for shared in (False, True):
        sizes = measure(approximator((d, n), table, delta=DELTA, accuracy=0.1, shared=shared))
        copies = 1 if shared else comb(s + d * n, s)
        maps = 1 if shared else d * copies
        assert sizes.dimension_vector == (d, d + n + 1, *[2 * d * n * copies + 5 * maps] * n, d)
        first, attention, *middle, _ = sizes.size_tuple
        assert first[0] == 4
        assert attention == (3 * maps + copies, max(d * n, 3))
        assert middle == [(3, 4 * d * n * copies + 8 * maps), (3 * maps, 3)] * (n - 1)


def test_weights_have_the_papers_constants():
    d, n, K = 1, 2, 3
    table = random_table((d, n), K, 0)
    sizes = measure(approximator((d, n), table, delta=DELTA, accuracy=ACCURACY))
    logit = log(3 * d * pi * n**4 * (3 * n + 1) * K ** (4 * d * n + 1)) / 2
    assert (sizes.B_EB, float(sizes.B_SA)) == (3 * n, pytest.approx(logit))
    for printed, largest in (((), 1 / TINY), ("staircase", K / TINY)):
        network = approximator((d, n), table, delta=TINY, accuracy=ACCURACY, printed=printed)
        assert largest == measure(network).B_FF


def test_one_entry_needs_only_linearly_many_parameters():
    def curvature(**options):
        tables = (taylor_table((1, 1), lambda x: x, cells=K, degree=0) for K in (4, 8, 12))
        networks = (approximator((1, 1), t, delta=DELTA, accuracy=0.1, **options) for t in tables)
        a, b, c = (measure(network).M_FF for network in networks)
        return a - 2 * b + c

    assert (curvature(), curvature(printed=["staircase"])) == (0, 2 * 4**2)


def test_the_locator_splits_an_input_into_corner_and_offset():
    X = [[F(2, 5), 1], [0, F(2, 3)]]
    located = forward(compose(embedding(2, 2), locator(2, 2, 3, DELTA)), X)
    offset, codes = [[F(1, 15), F(1, 3)], [0, 0]], [[0, -1], [-1, 0]]
    assert located == [*offset, *codes, [3 + F(1, 3), 6 + F(2, 3)], [3, 6 + F(2, 3)]]
    assert apply(locator(1, 1, 3, DELTA, ["last-strip"]), [1, 0, 3]) == [0, 0, 4]
    assert [locator(*shape, 9, DELTA).width for shape in ((1, 1), (1, 2), (2, 1))] == [21, 15, 23]


@pytest.mark.parametrize(("s", "kept"), [(1, 2), (2, 3)])
def test_the_printed_count_drops_terms(s, kept):
    table = taylor_table((1, 2), lambda x, y: x + 2 * y, cells=2, degree=s)
    network = approximator((1, 2), table, delta=DELTA, accuracy=ACCURACY, printed="count")
    assert len(network.attentions[0].heads) == 4 * kept
    expected = F(1, 5) + (F(2, 3) if s == 2 else 0)
    assert distance(runner(network)([F(1, 5), F(1, 3)]), [expected]) <= ACCURACY


@pytest.mark.parametrize(("shape", "K"), [((1, 1), 3), ((1, 2), 2), ((2, 1), 2)])
def test_the_uniform_network_is_good_in_strips_and_at_the_boundary(shape, K):
    D, delta = shape[0] * shape[1], F(1, 1000)

    def f(*x):
        return [(1 + k) * x[0] - 3 * x[-1] + k for k in range(D)]

    table = taylor_table(shape, f, cells=K, degree=1)
    network = uniform_approximator(shape, table, delta=delta, accuracy=ACCURACY)
    at = runner(network)
    hard = [F(0), (1 - delta / 2) / K, (1 - delta / 2) / K - delta, F(1, K), 1 - delta / 9, F(1)]
    for point in some(product(hard, repeat=D), 12):
        assert distance(at(point), f(*point)) <= ACCURACY + 5 * delta
    d, n = shape
    width = 3**D * (2 * D + 5 * d) * (D + 1)
    assert measure(network).dimension_vector == (d, d + n + 1 + 3**n, *[width] * n, d)


def test_the_widest_shift_is_allowed_and_options_reach_the_copies():
    table = taylor_table((1, 1), lambda x: 1 - x**2, cells=2, degree=1)
    options = {"delta": F(1, 6), "accuracy": ACCURACY}
    repaired = uniform_approximator((1, 1), table, **options, shared=True)
    assert len(repaired.attentions[0].heads) == 3 * 4
    assert distance(runner(repaired)([1]), table([1])) <= ACCURACY
    steps = random_table((1, 1), 2, 0)
    printed = uniform_approximator((1, 1), steps, **options, printed="last-strip")
    at, last = runner(printed), steps([1])
    assert max(distance(at([x]), last) for x in (F(23, 24), F(1))) > 100 * ACCURACY


def test_each_copy_gets_its_own_shift():
    patterns = list(product((-1, 0, 1), repeat=2))
    X = [[10, 20], [30, 40]]
    rows = forward(compose(embedding(2, 2, patterns), shifted_inputs(2, 2)), X)
    tags = [[0, -1], [-1, 0], [3, 6]]
    shifts = product((-1, 0, 1), repeat=4)
    assert rows == [r for a, b, c, e in shifts for r in ([10 + a, 20 + b], [30 + c, 40 + e], *tags)]


def test_the_tree_votes_on_neighbours_first_and_on_each_output_alone():
    votes = [1, 2, 9, 3, 4, 9, 9, 9, 9]
    assert apply(median_tree(2, 2), [v for vote in votes for v in (vote, -10 * vote)]) == [4, -40]
    assert apply(median_tree(2), votes) == [4]
    assert [median_tree(levels).depth for levels in (1, 2, 3)] == [3, 5, 7]


def test_the_budget():
    assert budget(4, F(5, 2), "0.1") == Budget(F(4), F(1, 80), F(1, 640), F(1, 40 * 2**64))
    assert budget(1, F(0), 7) == Budget(F(2), F(1, 2), F(1, 8), F(1, 2**64))
    assert largest_coefficient(taylor_table((1, 1), lambda x: 1 - 5 * x, cells=2, degree=1)) == 5


def test_the_magnitude_bound_is_the_papers():
    d, n, K, N = 2, 2, 3, 81
    r = (3 * n + 1) * d**0.5 * K
    R = ((2 * pi * d) ** 0.5 * n**2 * N**2 * r + 1) * (0.75 * pi * d**0.5 * n**3 * N**4 * r + 1.5)
    growth = 4 * (n * N - 1) * R + 1
    assert float(lookup_growth(d, n, K)) == pytest.approx(growth, rel=1e-12)
    table = taylor_table((d, n), lambda *x: 3 * x[0], cells=K, degree=1)
    assert float(strip_magnitude((d, n), table)) == pytest.approx(5 * 1.5 * 4 * 3 * growth)
    assert strip_magnitude((1, 1), taylor_table((1, 1), lambda x: 0, cells=2, degree=0)) == 6


@pytest.mark.parametrize(
    ("shape", "K", "degree", "uniform", "expected"),
    [
        ((1, 1), 30, 0, False, 766),
        ((1, 2), 3, 3, False, 10030),
        ((2, 2), 2, 1, False, 6204),
        ((1, 2), 5, 1, True, 21672),
    ],
)
def test_the_estimate_is_from_above_and_close(shape, K, degree, uniform, expected):
    build = uniform_approximator if uniform else approximator
    network = build(shape, random_table(shape, K, degree, size=1), delta=DELTA, accuracy=ACCURACY)
    options = {"K": K, "degree": degree, "accuracy": ACCURACY, "uniform": uniform}
    estimate = estimate_nonzeros(shape, rows=shape[0], **options)
    assert estimate / 2 <= measure(network).nonzero_parameters <= estimate == expected


def test_taylor_tables():
    table = taylor_table((1, 2), lambda x, y: (x**2 * y, sympy.exp(y)), cells=2, degree=2)
    cubic, exponential = table.coefficients[1, 1]
    assert cubic == [F(1, 8), F(1, 2), F(1, 4), F(1, 2), 1, 0]
    assert abs(2 * exponential[5] - F("1.6487212707001281468486507878141636")) < F(1, 10**29)
    root = taylor_table((1, 1), lambda x: sympy.sqrt(x) ** 3, cells=4, degree=1)
    assert root.coefficients[(0,)] == [[0, 0]]
    for undefined in (sympy.sqrt, lambda x: sympy.sqrt(x - 1)):
        with pytest.raises(InputError, match=r"no real value at \(0,\)"):
            taylor_table((1, 1), undefined, cells=2, degree=1)


def test_equal_numbers_give_equal_networks():
    table = random_table((1, 1), 2, 0)
    first = uniform_approximator((1, 1), table, delta=0.01, accuracy=1)
    assert first == uniform_approximator([1.0, F(1)], table, delta="1/100", accuracy=1.0)


@pytest.mark.parametrize(
    ("shape", "table", "options", "message"),
    [
        ((1, 2), random_table((1, 1), 2, 0), {}, r"Grid.at_corners\(2, K\)"),
        ((1, 1), random_table((1, 1), 1, 0), {}, "K at least 2"),
        ((0, 1), random_table((1, 1), 2, 0), {}, "each side of the shape"),
        ((2, 2), random_table((2, 2), 2, 0, 2), {}, "has 2 polynomials.*each of the 4 entries"),
        ((1, 1), random_table((1, 1), 2, 0), {"accuracy": 0}, "accuracy must be above 0"),
        ((1, 1), random_table((1, 1), 2, 0), {"delta": 0}, "delta"),
        ((1, 1), random_table((1, 1), 2, 0), {"delta": 2}, "delta"),
        ((1, 1), random_table((1, 1), 2, 0), {"printed": "strip"}, '"last-strip"'),
    ],
)
@pytest.mark.parametrize("build", [approximator, uniform_approximator])
def test_bad_arguments_are_named(build, shape, table, options, message):
    with pytest.raises(InputError, match=message):
        build(shape, table, **{"delta": DELTA, "accuracy": ACCURACY, **options})


@pytest.mark.parametrize("delta", [0, F(1, 6) + TINY])
def test_a_shift_must_fit_three_times_into_a_cell(delta):
    with pytest.raises(InputError, match=r"with 2 cells an axis, delta must lie in \(0, 1/6\]"):
        uniform_approximator((1, 1), random_table((1, 1), 2, 0), delta=delta, accuracy=ACCURACY)


def test_a_shape_may_be_text():
    table = taylor_table("1x2", lambda x, y: x * y, cells=2, degree=0)
    assert table == taylor_table((1, 2), lambda x, y: x * y, cells=2, degree=0)
    options = {"delta": DELTA, "accuracy": ACCURACY}
    assert approximator("1x2", table, **options) == approximator((1, 2), table, **options)


def refusal(kind, build, *arguments, **options):
    with pytest.raises(kind) as error:
        build(*arguments, **options)
    return str(error.value)


@pytest.mark.parametrize(
    ("kind", "shape", "cells", "degree", "message"),
    [
        (InputError, (1, 0), 2, 0, "each side of the shape must be a whole number from 1, not 0."),
        (InputError, (1, 2, 3), 2, 0, "cannot read the shape [1, 2, 3]."),
        (InputError, 2, 2, 0, "cannot read the shape 2."),
        (InputError, (1, 1), 0, 0, "the number of cells must be a whole number from 1, not 0."),
        (InputError, (1, 1), 2, -1, "the degree must be a whole number from 0, not -1."),
        (LimitError, (1, 17), 1, 0, "the number of entries is 17, past the limit of 16."),
        (LimitError, (1, 1), 2, 33, "the degree is 33, past the limit of 32."),
        (
            LimitError,
            (1, 2),
            409,
            2,
            "409^2 cells of 6 coefficients are past the limit of 1,000,000. "
            "Use fewer cells or a lower degree.",
        ),
    ],
)
def test_table_refusals(kind, shape, cells, degree, message):
    found = refusal(kind, taylor_table, shape, lambda *x: 0, cells=cells, degree=degree)
    assert found.startswith(message)


def test_a_network_past_the_limit_is_refused_before_it_is_built():
    options = {"delta": DELTA, "accuracy": ACCURACY}
    table = random_table((2, 3), 2, 1)
    assert refusal(LimitError, uniform_approximator, (2, 3), table, **options) == (
        "the network would have about 20,747,340 nonzero weights, past the limit of 5,000,000. "
        "Use fewer cells, a lower degree or a smaller shape."
    )
    require_buildable((2, 3), table, ACCURACY, uniform=False)
    one_row = random_table((2, 3), 2, 1, outputs=1)
    assert "about 11,086,632 " in refusal(
        LimitError, uniform_approximator, (2, 3), one_row, **options
    )
    deep = random_table((1, 2), 2, 32)
    assert "about 8,080,218 " in refusal(LimitError, approximator, (1, 2), deep, **options)


def test_refusals_name_the_cause_and_the_remedy():
    options = {"delta": DELTA, "accuracy": ACCURACY}
    assert refusal(InputError, approximator, (1, 2), random_table((1, 1), 2, 0), **options) == (
        "for the shape 1x2 the table must lie on Grid.at_corners(2, K), with K at least 2."
    )
    assert refusal(InputError, approximator, (2, 3), random_table((2, 3), 2, 0, 2), **options) == (
        "the table has 2 polynomials a cell. Give 1, or one for each of the 6 entries."
    )
    assert (
        refusal(InputError, budget, 1, F(1), 0)
        == "the accuracy must be above 0, not 0. Give a positive number."
    )
    assert refusal(InputError, taylor_table, (1, 1), sympy.sqrt, cells=2, degree=1) == (
        "the function or a derivative has no real value at (0,). "
        "Lower the degree, or give a function that is smooth on the closed cube."
    )
    table = random_table((1, 1), 2, 0)
    assert refusal(InputError, uniform_approximator, (1, 1), table, delta=0.25, accuracy=1) == (
        "with 2 cells an axis, delta must lie in (0, 1/6], not at 0.25."
    )
