"""The pieces of the compact memorizer, its size, and its margins against rounding."""

from fractions import Fraction

import numpy as np
import pytest

from lemmaformer import LimitError, measure
from lemmaformer.constructions.compact import memorizer as module
from lemmaformer.constructions.compact.memorizer import compact_memorizer
from lemmaformer.constructions.compact.plateaus import lookup, rank, thresholds
from lemmaformer.constructions.sequences import contexts, exact_matrices
from lemmaformer.evaluate import Evaluator, breakpoints, forward, forward_batch
from lemmaformer.network import Transformer, block, variables
from lemmaformer.network.scalars import power_below


def build(X, y, **options):
    labels = np.broadcast_to(np.reshape(y, (len(X), 1, -1)), (len(X), 1, np.shape(X)[2]))
    return compact_memorizer(exact_matrices(X), exact_matrices(labels), **options)


def test_power_of_two_rounds_down():
    values = ["1", "3/2", "2", "7/8", "1/3", "1/4", "4/7", "1023"]
    expected = ["1", "1", "2", "1/2", "1/4", "1/4", "1/2", "512"]
    assert [str(power_below(Fraction(value))) for value in values] == expected


def test_lookup_is_flat_around_its_keys_and_shares_plateaus():
    (z,) = variables(1)
    table = block([z], [lookup(z, np.array([19.0, 1, 0, 9, 59]), [0, 5, 5, -2, 7])])
    graph = [(-99, 5), (4, 5), (6, -2), (12, -2), (14, 0), (32, 0), (40, 7), (99, 7)]
    assert breakpoints(table, -99, 99) == graph
    assert [affine.W.shape[0] for affine in table.affine] == [4, 3, 1]


def test_thresholds_lie_between_floats_and_between_exact_values():
    tenth, big = Fraction(1, 10), Fraction(10**20)
    assert thresholds([tenth, 0, big + 1, big, 0]) == [(0, Fraction(1, 16)), (0.1, 2**66)]


def test_rank_is_exact_at_neighbouring_floats():
    values = [0.29999999999999993, 0.3, 0.30000000000000004, 1e9]
    (x,) = variables(1)
    counter = block([x], [rank(x, thresholds(Fraction(str(value)) for value in values))])
    assert forward(counter, [values]) == [[3, 2, 1, 0]]
    assert forward(counter, [list(map(Fraction, values))]) == [[3, 2, 1, 0]]
    assert forward_batch(counter, [[values]]).tolist() == [[[3, 2, 1, 0]]]


@pytest.mark.parametrize(
    ("positions", "by_token", "each"),
    [(True, False, 8), (True, True, 24), (False, False, 32), (False, True, 51)],
)
def test_size_is_linear_in_the_rows(positions, by_token, each):
    generator = np.random.default_rng(0)
    for rows in (20, 200):
        X, y = generator.random((rows, 2, 3)), generator.random((rows, 3 if by_token else 1))
        network = build(X, y, positions=positions)
        assert abs(measure(network).nonzero_parameters - each * rows) <= 50
        assert measure(network).size_tuple[1] == (1, 1)
        assert measure(network).dimension_vector == (2, 2 + positions, 2, 1)


def test_only_what_is_needed_is_ranked_or_read():
    X = np.array([[[1e30, 7, 1]], [[1, 7, 1]], [[2, 7, 1]], [[2, 7, 5]]])
    ranked, plain = build(X, [1, 2, 3, 4]), build(X, [1, 2, 2, 4])
    assert (ranked.blocks[0].depth, plain.blocks[0].depth) == (5, 3)
    assert (ranked.blocks[0].width, plain.blocks[0].width) == (10, 8)
    assert forward(ranked, [[2, -50, 5]]) == [[4, 4, 4]]


@pytest.mark.parametrize("positions", [True, False])
@pytest.mark.parametrize("spacing", [1e-12, 1e-13, 1e-14, 1e-15, 3e-16])
def test_rows_at_the_edge_of_what_a_projection_resolves(spacing, positions):
    X = np.random.default_rng(1).random((1, 2, 3)).repeat(12, axis=0) / 2 + 0.5
    X[:, 0, 1] += spacing * np.arange(12)
    y = np.array(contexts(X.tolist(), positions=positions))
    network = build(X, y, positions=positions)
    assert np.array_equal(forward_batch(network, X)[:, 0], y)
    run = Evaluator(network)
    assert [run(point)[0] for point in X] == y.tolist()


@pytest.mark.parametrize("positions", [True, False])
def test_float64_ids_stay_well_inside_their_plateaus(positions):
    X = np.random.default_rng(2).normal(size=(40, 3, 5)) * 10.0 ** np.arange(-8, 12, 4)
    network = build(X, np.arange(200).reshape(40, 5), positions=positions)
    summand, identity = variables(2)
    read = block([summand, identity], [identity])
    front = Transformer(network.embedding, [*network.layers[:2], read])
    run = Evaluator(front)
    exact = np.array([run(point) for point in X], dtype=float)
    assert np.abs(forward_batch(front, X) - exact).max() < np.diff(np.sort(exact.ravel())).min() / 8


def test_the_range_ends_a_factor_16_below_overflow():
    module._require_range(Fraction(2**1020))
    with pytest.raises(LimitError, match="overflow"):
        module._require_range(Fraction(2**1020 + 1))


def test_noise_bound_and_crowding():
    assert module._noise(4, 2) == 24 * 2.0**-53
    ids, kinds = np.array([17.0, 0, 8, 18, 19]), np.array([2, 0, 1, 2, 0])
    assert module._crowded(ids, kinds, 1).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("y", "positions", "keys"), [([1, 2], True, 2), ([[1, 2], [3, 3]], True, 4), ([1, 2], False, 4)]
)
def test_the_limit_on_keys(y, positions, keys, monkeypatch):
    X = [[[1, 2]], [[3, 4]]]
    monkeypatch.setattr(module, "MAX_KEYS", keys)
    assert forward(build(X, y, positions=positions), X[0])[0][0] == 1
    monkeypatch.setattr(module, "MAX_KEYS", keys - 1)
    with pytest.raises(LimitError, match=f"more keys than the limit of {keys - 1}"):
        build(X, y, positions=positions)


@pytest.mark.parametrize(
    ("positions", "X"), [(True, [[[1]], [[2]]]), (False, [[[1, 2]], [[1, 1]]])]
)
def test_ids_that_stay_crowded_are_refused(positions, X, monkeypatch):
    monkeypatch.setattr(module, "_noise", lambda additions, size: float(size != 2 or positions))
    with pytest.raises(LimitError, match="too few digits"):
        build(X, [1, 2], positions=positions)


@pytest.mark.parametrize(
    ("positions", "y", "ids", "size", "nonzeros", "largest"),
    [
        (
            True,
            [1, 2, 3],
            [3.363251831, 3.363251831, 3.363251831],
            ((3, 12), (1, 1), (3, 4)),
            64,
            4.0,
        ),
        (
            True,
            [[1, 2, 3], [4, 5, 6], [7, 7, 8]],
            [3.363251831, 15.363251831, 27.363251831],
            ((3, 13), (1, 1), (3, 16)),
            115,
            12.0,
        ),
        (
            False,
            [1, 2, 3],
            [-0.68127933, -0.68127933, -0.68127933],
            ((4, 10), (1, 1), (3, 4)),
            67,
            307.0,
        ),
        (
            False,
            [[1, 2, 3], [4, 5, 6], [7, 7, 8]],
            [-0.709028208, -0.612078671, -1.063370775],
            ((4, 10), (1, 1), (3, 14)),
            113,
            307.0,
        ),
    ],
)
def test_a_table_always_gives_the_same_network(positions, y, ids, size, nonzeros, largest):
    X = [[[1, 2, 2], [0, 0, 5]], [[3, -1, 2], [7, 0, 0]], [[2, 2, 1], [5, 5, 5]]]
    network = build(X, y, positions=positions)
    _, identity = stream = variables(2)
    front = Transformer(network.embedding, [*network.layers[:2], block(stream, [identity])])
    assert [round(float(z), 9) for z in forward(front, X[1])[0]] == ids
    assert (measure(network).size_tuple, measure(network).nonzero_parameters) == (size, nonzeros)
    assert round(float(measure(network.blocks[0]).B_FF), 6) == largest
