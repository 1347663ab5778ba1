"""Networks of -1, 0 and 1, run exactly."""

import random
from fractions import Fraction
from itertools import product
from math import prod

import pytest
import sympy

from lemmaformer import InputError, LimitError, load, save
from lemmaformer.constructions import (
    PiecewisePolynomial,
    multi_indices,
    taylor_table,
    ternary_approximator,
)
from lemmaformer.constructions.compact import shifted_grids
from lemmaformer.constructions.polynomials import Grid
from lemmaformer.constructions.ternary import ternary_block
from lemmaformer.evaluate import Evaluator, apply, forward
from lemmaformer.network import Affine, FeedForward, Matrix, measure
from lemmaformer.network.layers import layers_of, matrices_of


def values_of(network):
    matrices = [m for layer in layers_of(network) for m in matrices_of(layer).values()]
    return {weight for matrix in matrices for weight in matrix.entries.values()}


def random_table(D, K, degree, outputs, rng):
    """Unrelated polynomials, so that a wrong cell or token shows."""
    grid, exponents = Grid.at_corners(D, K), multi_indices(D, degree)

    def row():
        return [Fraction(rng.randint(-999, 999), 499) * K ** sum(e) for e in exponents]

    coefficients = {cell: [row() for _ in range(outputs)] for cell in grid.cells()}
    return PiecewisePolynomial(grid, exponents, coefficients)


def polynomials_near(table, point, output):
    """The values at the point of the polynomials of the cells that the staircases can find."""
    K = len(table.grid.axes[0])
    places = [{min(K - 1, int(K * x + shift)) for shift in (0, Fraction(2, 3))} for x in point]
    return [
        sum(
            c * prod((x - Fraction(k, K)) ** e for x, k, e in zip(point, cell, power, strict=True))
            for c, power in zip(table.coefficients[cell][output], table.exponents, strict=True)
        )
        for cell in product(*places)
    ]


@pytest.mark.parametrize("base", [2, 3, 4, 7, 10])
def test_a_block_is_spelled_out_up_to_its_factor(base):
    rng = random.Random(base)

    def matrix(height, width):
        return Matrix.from_rows(
            [Fraction(rng.randint(-60, 60), rng.randint(1, 6)) for _ in range(width)]
            for _ in range(height)
        )

    block = FeedForward([Affine(matrix(b, a), matrix(b, 1)) for a, b in [(2, 4), (4, 3), (3, 2)]])
    ternary, q = ternary_block(block, base)
    assert values_of(ternary) == {-1, 1}
    for x in product([0, Fraction(1, 7), 1, 30], repeat=2):
        assert [y / q for y in apply(ternary, x)] == apply(block, x)


@pytest.mark.parametrize(
    ("shape", "K", "degree", "outputs"),
    [
        ((1, 1), 4, 0, 1),
        ((1, 1), 9, 1, 1),
        ((1, 1), 16, 2, 1),
        ((1, 2), 9, 0, 1),
        ((1, 2), 4, 0, 2),
        ((2, 1), 4, 1, 1),
        ((2, 1), 4, 0, 2),
        pytest.param((1, 3), 4, 0, 3, marks=pytest.mark.thorough),
    ],
)
def test_the_output_lies_among_the_polynomials_of_the_nearest_cells(shape, K, degree, outputs):
    rng, (d, n), accuracy = random.Random(K), shape, Fraction(1, 200)
    table = random_table(d * n, K, degree, outputs, rng)
    network, q = ternary_approximator(shape, table, accuracy=accuracy)
    assert values_of(network) == {-1, 1}
    ((head,),) = [attention.heads for attention in network.attentions]
    assert not head.K.entries and not head.Q.entries

    # Twelfths of a cell meet the level pieces, the ramps and their ends.
    marks = [Fraction(k, 12 * K) for k in range(12 * K + 1)]
    points = [[x] * (d * n) for x in (0, 1)] + [rng.choices(marks, k=d * n) for _ in range(15)]
    run = Evaluator(network)
    for point in points:
        Y = run([point[row * n : (row + 1) * n] for row in range(d)])
        assert len(Y) == (d if outputs > 1 else 1)
        for row, token in product(range(len(Y)), range(n)):
            near = polynomials_near(table, point, (row * n + token) % outputs)
            assert min(near) - accuracy <= Y[row][token] / q <= max(near) + accuracy


def test_the_depth_and_the_weights_for_each_cell_do_not_grow():
    def sizes(K):
        table = taylor_table((1, 1), lambda x: x**3 - x**2, cells=K, degree=1)
        network, _ = ternary_approximator((1, 1), table, accuracy=Fraction(1, K**2))
        return network.blocks[-1].depth, measure(network).parameters / K

    (depth, a_cell), (later_depth, later_a_cell) = sizes(16), sizes(400)
    # In another base, a few weights may take one more digit, and so one more layer.
    assert later_depth <= depth + 4 and later_a_cell <= a_cell


@pytest.mark.parametrize("value", [0, Fraction(-7, 2)])
def test_a_constant_is_exact_and_its_divisor_is_saved(value, tmp_path):
    table = taylor_table((1, 1), lambda x: value, cells=4, degree=1)
    network, q = ternary_approximator((1, 1), table, accuracy=0.5)
    save(network, tmp_path / "constant.json")
    stored = load(tmp_path / "constant.json")
    assert int(stored.meta["divisor"]) == q
    assert forward(stored, [["2/7"]]) == [[value * q]]


def test_a_table_that_does_not_fit_is_refused():
    def table(K):
        return taylor_table((1, 1), sympy.exp, cells=K, degree=0)

    grid = shifted_grids([4])[1]
    shifted = PiecewisePolynomial(grid, ((0,),), {cell: [[Fraction(1)]] for cell in grid.cells()})
    for shape, given, accuracy, cause in [
        ((1, 1), table(10), 0.1, "square number from 4, not 10. Take 16"),
        ((1, 1), table(1), 0.1, "Take 4"),
        ((1, 2), table(4), 0.1, "needs 2 axes"),
        ((1, 1), shifted, 0.1, "equal cells"),
        ((1, 1), table(4), 0, "above 0"),
    ]:
        with pytest.raises(InputError, match=cause):
            ternary_approximator(shape, given, accuracy=accuracy)


def test_too_large_a_network_is_refused():
    rng = random.Random(0)
    with pytest.raises(LimitError, match="10\\^30"):
        ternary_approximator((1, 1), random_table(1, 4, 0, 1, rng), accuracy=1e-40)
    with pytest.raises(LimitError, match="nonzero weights"):
        ternary_approximator((1, 6), random_table(6, 4, 0, 1, rng), accuracy=0.1)
