"""The staircase and the interpolation: their whole graphs, sizes and refusals."""

import random
from fractions import Fraction as F

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from lemmaformer import InputError, LimitError
from lemmaformer.constructions import interpolation, staircase
from lemmaformer.evaluate import Symbolic, apply, breakpoints, forward
from lemmaformer.network import measure

VARIANTS = ["repaired", "printed", "shallow"]
rationals = st.builds(F, st.integers(-50, 50), st.integers(1, 9))


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("last_step", [True, False])
@pytest.mark.parametrize(("K", "delta"), [(1, F(1, 2)), (3, F(2, 7)), (8, F(1, 10**100))])
def test_the_staircase_has_exactly_these_corners(variant, last_step, K, delta):
    steps = K if last_step else K - 1
    ramps = [[((k - delta) / K, F(k - 1, K)), (F(k, K), F(k, K))] for k in range(1, steps + 1)]
    corners = [(-1, 0), *(corner for ramp in ramps for corner in ramp), (2, F(steps, K))]
    stairs = staircase(K, delta, variant=variant, last_step=last_step)
    assert breakpoints(stairs, -1, 2) == corners
    assert stairs.depth == (2 if variant == "shallow" else 3)


@pytest.mark.parametrize(
    ("variant", "size", "bound"),
    [("repaired", (3, 4), 10), ("printed", (3, 4), 40), ("shallow", (2, 8), 10)],
)
def test_staircase_sizes(variant, size, bound):
    sizes = measure(staircase(4, 0.1, variant=variant))
    assert (sizes.size_tuple, sizes.B_FF) == ((size,), bound)


def test_the_default_staircase_is_repaired_and_complete():
    assert staircase(4.0, "1/10") == staircase(F(4), 0.1, variant="repaired", last_step=True)


def test_strips_may_fill_their_cells():
    assert breakpoints(staircase(3, 1), 0, 1) == [(0, 0), (1, 1)]


def test_a_symbolic_delta():
    delta = sympy.Symbol("delta", positive=True)
    assert sympy.Max(1, 1 / delta) == measure(staircase(2, delta)).B_FF
    assert apply(staircase(2, delta), [1], Symbolic()) == [1]


@pytest.mark.parametrize(
    ("cells", "delta", "message"),
    [
        (0, 0.1, "the number of cells must be a whole number from 1, not 0."),
        (2.5, 0.1, "the number of cells must be a whole number from 1, not 2.5."),
        (2, 0, "delta is a strip's share of its cell, so it must lie in (0, 1], not at 0."),
        (2, 1.5, "delta is a strip's share of its cell, so it must lie in (0, 1], not at 1.5."),
    ],
)
def test_staircase_refusals(cells, delta, message):
    with pytest.raises(InputError) as error:
        staircase(cells, delta)
    assert str(error.value) == message


def test_an_unknown_variant_and_too_many_cells():
    with pytest.raises(InputError, match='be "repaired", "printed" or "shallow", not'):
        staircase(2, 0.1, variant="flat")
    with pytest.raises(LimitError, match="cells is 1000001, past the limit of 1,000,000"):
        staircase(10**6 + 1, 0.1)


def test_the_interpolation_has_the_printed_weights():
    relus, turns = interpolation([4, 1, 2], [0, 5, 7]).affine
    assert (relus.W.to_rows(), relus.b.to_rows()) == ([[1], [1]], [[-1], [-2]])
    assert (turns.W.to_rows(), turns.b.to_rows()) == ([[2, F(-11, 2)]], [[5]])


@given(st.dictionaries(rationals, st.tuples(rationals, rationals), min_size=1, max_size=8))
def test_every_label_set_comes_back(points):
    first, second = (list(labels) for labels in zip(*points.values(), strict=True))
    line = interpolation(points, first, second)
    assert forward(line, [list(points)]) == [first, second]
    assert (line.depth, line.width) == (2, len(points) - 1)


def test_collinear_points_keep_their_neurons():
    assert measure(interpolation(range(5), [3] * 5)).size_tuple == ((2, 4),)


def test_symbolic_knots_and_labels():
    a, p, q, r = sympy.symbols("a p q r", real=True)
    g, h = sympy.symbols("g h", positive=True)
    knots = [a, a + g, a + g + h]
    (row,) = forward(interpolation(knots, [p, q, r]), [knots], Symbolic())
    assert [sympy.cancel(value) for value in row] == [p, q, r]
    with pytest.raises(InputError, match=r"^knot 3 is not above knot 2\. Give symbolic knots in"):
        interpolation([a, a + g + h, a + g], [p, q, r])


def test_knots_whose_order_sympy_cannot_tell_are_taken_as_given():
    a, b = sympy.symbols("a b", real=True)
    assert interpolation([b, a], [0, 1]).affine[0].b.to_rows() == [[-b]]


def test_many_long_knots():
    generator = random.Random(15)
    knots = [F(generator.getrandbits(300), 2**280) for _ in range(2000)]
    labels = [generator.randrange(10) for _ in knots]
    graph = dict(breakpoints(interpolation(knots, labels), min(knots), max(knots)))
    assert len(graph) > 1900
    assert graph.items() <= dict(zip(knots, labels, strict=True)).items()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], []), "interpolation needs at least one knot."),
        (([1, 2], [0, 0], [1]), "there are 2 knots, but 1 labels. Give one a knot."),
        (([5, 0.5, 3, "1/2"], [0] * 4), "knots 2 and 4 are both 0.5. Give each knot once."),
    ],
)
def test_interpolation_refusals(arguments, message):
    with pytest.raises(InputError) as error:
        interpolation(*arguments)
    assert str(error.value) == message
