import random
from fractions import Fraction as F
from itertools import pairwise, permutations, product
from math import prod

import numpy as np
import pytest

from lemmaformer.constructions.compact import horner, lookup
from lemmaformer.constructions.compact.approximator import (
    compact_network,
    estimate_size,
    median_of,
)
from lemmaformer.constructions.compact.grids import part_count, shifted_grids, span_counts
from lemmaformer.constructions.polynomials import Grid, PiecewisePolynomial, Side, multi_indices
from lemmaformer.errors import InputError
from lemmaformer.evaluate import apply, forward, forward_batch
from lemmaformer.network import block, measure, relu, variables
from lemmaformer.network.layers import layers_of, matrices_of

GRADED = [0, F(1, 8), F(1, 4), F(1, 2), 1]
TOLERANCE = F(1, 1000)


def tables_of(resolution, degree, coefficient, outputs=1):
    """Tables whose coefficient of the exponent a is coefficient(spans, output, a)."""
    exponents = multi_indices(len(resolution), degree)
    return [
        PiecewisePolynomial(
            grid,
            exponents,
            {
                cell: [
                    [coefficient(grid.spans(cell), o, a) for a in exponents] for o in range(outputs)
                ]
                for cell in grid.cells()
            },
        )
        for grid in shifted_grids(resolution)
    ]


def random_tables(resolution, degree, outputs=1, scale=1, offset=0):
    rng = random.Random(1)

    def coefficient(spans, output, a):
        size = F(rng.choice([-1, 1]) * rng.randint(500, 999), 1000 * 3 ** sum(a))
        return scale * size + offset * (not any(a))

    return tables_of(resolution, degree, coefficient, outputs)


def square_of_first(spans, output, a):
    """x^2 = (centre + scale t)^2 for the first coordinate."""
    c, s = spans[0].centre, spans[0].scale
    return F(0) if any(a[1:]) else [c * c, 2 * c * s, s * s][a[0]]


def outputs_at(network, x):
    n = network.tokens
    return [y for row in forward(network, [x[i : i + n] for i in range(0, len(x), n)]) for y in row]


def weights(network):
    matrices = [m for layer in layers_of(network) for m in matrices_of(layer).values()]
    return {w for m in matrices for w in m.entries.values()}


def test_multi_indices():
    assert multi_indices(2, 2) == ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2))
    assert len(set(multi_indices(4, 3))) == 35


def test_a_table_is_evaluated_in_its_cells_local_variable():
    grid = Grid.at_corners(2, 2)
    assert len(grid) == 4
    assert grid.box((1, 0)) == ((F(1, 2), 1), (0, F(1, 2)))
    assert [grid.locate([x, x])[0] for x in (-1, 0, F(49, 100), F(1, 2), 1, 2)] == [
        0,
        0,
        0,
        1,
        1,
        1,
    ]
    table = PiecewisePolynomial(
        grid, ((0, 0), (2, 1)), {c: [[F(c[0]), F(3)], [F(7), F(0)]] for c in grid.cells()}
    )
    assert table.outputs == 2
    assert table([F(3, 4), F(1, 3)]) == (1 + 3 * F(1, 16) * F(1, 3), 7)
    assert Side(F(0), F(1), F(1, 2), F(1, 4)).local(F(1)) == 2


def test_a_table_must_fill_its_grid():
    grid = Grid.at_corners(1, 2)
    with pytest.raises(InputError, match="does not match its grid"):
        PiecewisePolynomial(grid, ((0,),), {(0,): [[F(1)]]})
    with pytest.raises(InputError, match="ragged"):
        PiecewisePolynomial(grid, ((0,),), {(0,): [[F(1)]], (1,): [[F(1), F(2)]]})


def test_the_three_grids_of_one_axis():
    spans = [
        [(24 * s.low, 24 * s.high, 1 / s.scale) for s in g.axes[0]] for g in shifted_grids([2])
    ]
    assert spans == [
        [(0, 9, 4), (12, 24, 4)],
        [(0, 6, 8), (9, 18, 4), (21, 24, 16)],
        [(0, 3, 16), (6, 15, 4), (18, 24, 8)],
    ]
    assert [part_count(copies) for copies in (1, 3, 5, 7, 9, 13)] == [1, 4, 8, 8, 16, 16]
    assert [1 / s.scale for s in shifted_grids([GRADED])[0].axes[0]] == [21, 21, 10, 4]
    assert shifted_grids([0])[0].axes == ((Side(F(0), F(1), F(1, 2), F(1, 2)),),)


@pytest.mark.parametrize("resolution", [[1], [3, 2], [0, 5, GRADED], [0, 0], [1, 1, 1, 1]])
def test_a_coordinate_is_in_the_strips_of_one_grid_at_most(resolution):
    grids = shifted_grids(resolution)
    assert len(grids) == 2 * sum(map(bool, resolution)) + 1
    assert span_counts(resolution) == [[len(axis) for axis in grid.axes] for grid in grids]
    for axis in zip(*(grid.axes for grid in grids), strict=True):
        strips = sorted((a.high, b.low) for spans in axis for a, b in pairwise(spans))
        assert all(first[1] <= second[0] for first, second in pairwise(strips))
        for spans in axis:
            assert (spans[0].low, spans[-1].high) == (0, 1)
            assert all(F(1, 2) < s.local(s.high) == -s.local(s.low) <= 1 for s in spans)


@pytest.mark.parametrize("axis", [-1, [], [0, F(1, 2)], [F(1, 2), 1], [0, F(1, 2), F(1, 2), 1]])
def test_bad_knots_are_refused(axis):
    with pytest.raises(InputError, match="rise from 0 to 1"):
        shifted_grids([axis])


@pytest.mark.parametrize("axis", [3, GRADED])
def test_the_lookup_is_exact_on_spans_and_linear_across_strips(axis):
    grid = shifted_grids([axis])[1]
    (spans,), X = grid.axes, variables(1)
    distances, (raised,) = lookup.locate(grid, X, 4)
    indicators = [relu(1 - distance) for distance in distances]
    found = block(X, [raised - 1, *indicators])
    for k, span in enumerate(spans):
        for x in span.low, (2 * span.low + span.high) / 3, span.high:
            assert apply(found, [x]) == [span.local(x), *(int(j == k) for j in range(len(spans)))]
    for k, (a, b) in enumerate(pairwise(spans)):
        t, *on = apply(found, [(3 * a.high + b.low) / 4])
        assert t == (3 * a.local(a.high) + b.local(b.low)) / 4
        assert on[k : k + 2] == [F(3, 4), F(1, 4)] and sum(on) == 1


def test_power_above():
    given = [F(1), F(3, 4), F(1, 3), F(5), F(1, 2), F(7, 5), F(5, 7)]
    assert list(map(horner.power_above, given)) == [2, 1, F(1, 2), 8, 1, 2, 1]


@pytest.mark.parametrize("folds", [1, 2, 3])
def test_the_square_is_the_interpolant_and_the_product_attains_its_error(folds):
    z, q = variables(2)
    square, h = block([z], [horner.square(z, folds)]), F(1, 2**folds)
    assert (square.depth, measure(square).weight_bound) == (folds + 2, 1)
    for k in range(-(2**folds), 2**folds):
        assert apply(square, [k * h]) == [(k * h) ** 2]
        assert apply(square, [k * h + h / 2]) == [(k * h + h / 2) ** 2 + h * h / 4]
    times = block([z, q], [horner.multiply(z, q, F(8), folds)])
    points = product([-1, F(-1, 3), h / 2, 1], [-8, 4 * h, 5, 8])
    assert max(abs(apply(times, [a, b])[0] - a * b) for a, b in points) == F(8, 4 ** (folds + 1))


@pytest.mark.parametrize(("teeth", "levels"), [(1, 1), (2, 3), (3, 2), (8, 1)])
def test_zigzags_give_the_interpolant_too(teeth, levels):
    (z,), pieces = variables(1), teeth**levels
    square, h = block([z], [horner.zigzag_square(z, teeth, levels)]), F(1, pieces)
    assert square.depth == 2 * levels + 2
    for k in range(-pieces, pieces):
        assert apply(square, [k * h]) == [(k * h) ** 2]
        assert apply(square, [k * h + h / 2]) == [(k * h + h / 2) ** 2 + h * h / 4]


def test_with_levels_the_depth_is_free_of_the_tolerance():
    tables, depths = tables_of([2], 2, square_of_first), set()
    for tolerance in (F(1, 100), F(1, 10**7)):
        network = compact_network((1, 1), tables, tolerance=tolerance, levels=2)
        depths.add(network.blocks[-1].depth)
        for x in (F(k, 23) for k in range(24)):
            assert abs(outputs_at(network, [x])[0] - x * x) <= tolerance
    assert len(depths) == 1
    with pytest.raises(InputError, match="-1 levels"):
        compact_network((1, 1), tables, tolerance=TOLERANCE, levels=-1)


def test_the_plan_shares_the_error_and_scales_each_product():
    sizes = {(0, 0): F(1), (1, 0): F(2), (1, 1): F(1, 4), (0, 2): F(1, 64), (2, 0): F(0)}

    def summary(tree):
        return {t.exponent: (t.axis, t.bound, t.folds, at) for t, at in tree.schedule(tree.depth)}

    share = F(1, 64)
    assert summary(horner.plan(sizes, 4 * share, constant=False)) == {
        (0, 0): (0, 1 + F(9, 4) + 5 * share, 0, 7),
        (1, 0): (0, F(9, 4) + share, 3, 3),
        (1, 1): (1, F(1, 4), 2, 0),
        (0, 1): (1, 2 * share, 1, 5),
        (0, 2): (1, share, 1, 3),
    }
    assert summary(horner.plan(sizes, 2 * share, constant=True)) == {
        (0, 0): (0, 1 + F(9, 4) + 3 * share, 0, 4),
        (1, 0): (0, F(9, 4), 3, 0),
        (1, 1): (1, F(1, 4), 0, 0),
        (0, 1): (1, share, 1, 2),
        (0, 2): (1, share, 0, 2),
    }
    alone = horner.plan({(1,): F(1, 2)}, F(1, 64), constant=False)
    assert alone.children[0].folds == 2


@pytest.mark.parametrize("count", [1, 3, 5, 7])
def test_the_sorting_network_takes_the_median(count):
    votes = variables(count)
    median = block(votes, [median_of(votes)])
    trials = permutations(range(count)) if count < 7 else product((0, 1), repeat=count)
    X = np.array(list(trials), dtype=float)
    assert (forward_batch(median, X[:, :, None]).ravel() == np.median(X, axis=1)).all()


CASES = [
    # shape, resolution, degree, outputs
    ((1, 1), [0], 0, 1),
    ((1, 2), [0, 0], 1, 1),
    ((1, 2), [0, 0], 3, 1),
    ((1, 2), [1, 0], 0, 1),
    ((1, 2), [1, 0], 2, 1),
    ((1, 1), [GRADED], 2, 1),
    ((2, 1), [2, 3], 1, 2),
    ((1, 3), [0, 0, 0], 1, 3),
    ((2, 2), [0, 2, 0, 0], 1, 4),
]
# For each case: nonzeros measured, counted and estimated, and the last block's depth.
SIZES = [
    (7, 7, 1),
    (22, 24, 4),
    (582, 633, 16),
    (60, 60, 8),
    (1440, 1522, 19),
    (927, 951, 19),
    (3125, 3183, 16),
    (366, 391, 10),
    (2942, 3007, 14),
]


@pytest.mark.parametrize(("shape", "resolution", "degree", "outputs"), CASES)
def test_the_network_is_between_the_polynomials_of_the_good_copies(
    shape, resolution, degree, outputs
):
    tables = random_tables(resolution, degree, outputs)
    network = compact_network(shape, tables, tolerance=TOLERANCE)
    assert (network.inputs, network.tokens, len(network.attentions)) == (*shape, 1)
    assert network.outputs == max(1, outputs // shape[1])
    assert all(w.denominator.bit_count() == 1 and w.denominator < 2**24 for w in weights(network))
    rng, D = random.Random(0), prod(shape)
    points = [[F(0)] * D, [F(1)] * D]
    points += [[F(rng.randint(0, 48), 48) for _ in range(D)] for _ in range(6)]
    for x in points:
        boxes = [table.grid.box(table.grid.locate(x)) for table in tables]
        good = [
            table(x)
            for table, box in zip(tables, boxes, strict=True)
            if all(low <= entry <= high for entry, (low, high) in zip(x, box, strict=True))
        ]
        for index, y in enumerate(outputs_at(network, x)):
            values = sorted(value[index % outputs] for value in good)
            half = len(tables) // 2
            assert values[-half - 1] - TOLERANCE <= y <= values[half] + TOLERANCE


@pytest.mark.parametrize(("case", "expected"), list(zip(CASES, SIZES, strict=True)))
def test_sizes_are_counted_without_building(case, expected):
    shape, resolution, degree, outputs = case
    tables = random_tables(resolution, degree, outputs)
    sizes = measure(compact_network(shape, tables, tolerance=TOLERANCE))
    magnitude = {a: F(1, 3 ** sum(a)) for a in tables[0].exponents}
    estimate = estimate_size(
        shape,
        resolution,
        list(magnitude),
        outputs=outputs,
        tolerance=TOLERANCE,
        magnitude=magnitude,
    )
    assert sizes.nonzero_parameters <= estimate <= 1.15 * sizes.nonzero_parameters + 2
    assert (sizes.nonzero_parameters, estimate, sizes.size_tuple[-1][0]) == expected


def test_one_magnitude_stands_for_all_and_zero_coefficients_cost_nothing():
    exponents = multi_indices(2, 2)

    def size(**options):
        return estimate_size((1, 2), [2, 0], exponents, tolerance=TOLERANCE, **options)

    assert size() == size(magnitude=dict.fromkeys(exponents, F(1))) < size(magnitude=4)
    tables = tables_of([2, 0], 2, square_of_first)
    network = compact_network((1, 2), tables, tolerance=TOLERANCE)
    assert measure(network).nonzero_parameters < size() / 2
    assert size(magnitude={a: F(not a[1]) for a in exponents}) < size() / 2


def test_rounding_takes_a_quarter_of_the_tolerance():
    tables = tables_of([0], 1, lambda spans, output, a: F(1, 3))
    network = compact_network((1, 1), tables, tolerance=F(1, 10))
    # Two coefficients, each rounded to the nearest 1/64: together by at most 1/64 < 1/40.
    assert [outputs_at(network, [x]) for x in (F(1, 2), F(1))] == [[F(21, 64)], [F(42, 64)]]


@pytest.mark.parametrize("scale", [F(1, 2**100), F(2**100)])
def test_only_the_last_map_has_the_targets_scale(scale):
    plain = compact_network((1, 1), random_tables([2], 2), tolerance=TOLERANCE)
    tables = random_tables([2], 2, scale=scale, offset=10**6 * scale)
    scaled = compact_network((1, 1), tables, tolerance=TOLERANCE * scale)
    assert scaled.layers[-1].affine[:-1] == plain.layers[-1].affine[:-1]
    assert outputs_at(scaled, [F(1, 3)]) == [(outputs_at(plain, [F(1, 3)])[0] + 10**6) * scale]
    assert measure(plain).weight_bound <= 16


@pytest.mark.parametrize(
    ("axis", "dtype", "tolerance"),
    [(3, "float32", 1e-5), ([0, *(F(1, 4**k) for k in range(20, -1, -1))], "float64", 1e-13)],
)
def test_floating_point_holds_at_the_edges_of_strips(axis, dtype, tolerance):
    tables = tables_of([axis, 0], 2, square_of_first)
    network = compact_network((1, 2), tables, tolerance=F(tolerance) / 2)
    edges = [float(x) for t in tables for s in t.grid.axes[0] for x in (s.low, s.centre, s.high)]
    X = np.array([[[x, 0.7]] for x in edges]).astype(dtype)
    errors = forward_batch(network, X, dtype) - X[:, :, :1].astype(float) ** 2
    assert abs(errors).max() <= tolerance


def test_inputs_are_mapped_from_the_domain_and_clamped_and_outputs_truncated():
    tables = random_tables([1, 0, 0, 0], 1)
    plain = compact_network((2, 2), tables, tolerance=TOLERANCE)
    domain = ((F(10), F(14)), (F(-1), F(1)), (F(0), F(1, 8)), (F(5), F(5)))
    mapped = compact_network((2, 2), tables, tolerance=TOLERANCE, domain=domain)
    assert outputs_at(mapped, [11, 0, F(1, 24), 5]) == outputs_at(plain, [F(1, 4), 0.5, F(1, 3), 0])
    assert outputs_at(mapped, [10**9, -7, 3, 5.5]) == outputs_at(plain, [1, 0, 1, 0.5])
    line = tables_of([0], 1, lambda spans, output, a: F(a[0]))
    clipped = compact_network((1, 1), line, tolerance=TOLERANCE, truncate=(F(-1, 4), F(3, 4)))
    assert [outputs_at(clipped, [x]) for x in (0, F(5, 8), 1)] == [[F(-1, 4)], [F(1, 4)], [F(3, 4)]]


def test_bad_requests_are_refused():
    with pytest.raises(InputError, match="3 polynomials do not fill rows of 2 tokens"):
        compact_network((1, 2), random_tables([0, 0], 0, outputs=3), tolerance=TOLERANCE)
    with pytest.raises(InputError, match="tolerance must be above 0"):
        compact_network((1, 1), random_tables([0], 0), tolerance=F(0))


@pytest.mark.parametrize("resolution", [[0, 0], [2, 0]])
def test_a_term_that_only_carries_higher_ones_adds_nothing(resolution):
    tables = tables_of(resolution, 2, lambda spans, output, a: F(a == (0, 2)))
    network = compact_network((1, 2), tables, tolerance=TOLERANCE)
    for y in (0, F(1, 3), F(1, 2), 1):
        assert abs(forward(network, [[F(1, 5), y]])[0][0] - (2 * y - 1) ** 2) <= TOLERANCE
