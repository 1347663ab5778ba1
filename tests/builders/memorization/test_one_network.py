"""The single network of Lemma 7 returns its labels with the positional encoding and without."""

import random
from fractions import Fraction
from itertools import product

import pytest
import sympy

from lemmaformer import InputError
from lemmaformer.constructions.minimax import context_bounds, one_network
from lemmaformer.evaluate import forward
from lemmaformer.network import measure

LARGEST_LABEL = 9


def encoded(X, unit):
    return [[entry + 3 * k * unit for k, entry in enumerate(row, start=1)] for row in X]


@pytest.mark.parametrize(
    ("d", "n", "N", "unit"),
    [(1, 1, 2, 1), (1, 3, 9, Fraction(1, 100)), (2, 2, 6, 1), (3, 4, 2, 50), (6, 1, 5, 1)],
)
def test_it_returns_any_labels_in_both_cases_within_the_printed_bounds(d, n, N, unit):
    rng = random.Random(7)
    drawn = rng.sample(list(product([-unit, 0, unit], repeat=min(d * n, 6))), N)
    sequences = [[[flat[(i * n + k) % 6] for k in range(n)] for i in range(d)] for flat in drawn]
    labels = [[[rng.randint(-LARGEST_LABEL, LARGEST_LABEL) for _ in range(n)]] for _ in range(N)]
    radius, separation = sympy.sqrt(d) * unit, Fraction(unit) / 2
    network = one_network(sequences, labels, radius=radius, separation=separation)

    assert [forward(network, X) for X in sequences] == labels
    assert [forward(network, encoded(X, unit)) for X in sequences] == labels

    sizes = measure(network)
    bounds = context_bounds(d, n, N, (3 * n + 1) * radius, separation, variant="printed")
    printed = [(2, max(d, 5)), *[(3, 3), (3, 11)] * (n - 1), (3, 3), (3, max(5, n * N - 1))]
    for (depth, width), (allowed_depth, allowed) in zip(sizes.size_tuple, printed, strict=True):
        assert depth == allowed_depth and width <= allowed
    assert list(sizes.dimension_vector) == [d, d, *[5] * n, 1]
    assert max(bounds.magnitude, 2 * LARGEST_LABEL) >= sizes.B_FF
    assert bounds.attention >= sizes.B_SA

    stranger = [[unit * Fraction(rng.randint(-7, 7), 7) for _ in range(n)] for _ in range(d)]
    (outputs,) = forward(network, stranger)
    assert forward(network, encoded(stranger, unit)) == [outputs]
    assert max(map(abs, outputs)) <= (4 * (n * N - 1) * bounds.magnitude + 1) * LARGEST_LABEL


def test_several_sets_of_labels_share_the_ids():
    labels = [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]
    network = one_network([[[0, 1]], [[1, 0]]], labels, radius=1, separation=1)
    assert [forward(network, X) for X in ([[0, 1]], [[4, 6]])] == labels


@pytest.mark.parametrize(
    ("sequences", "radius", "cause"),
    [
        ([[[0], [1]], [[1], [0]]], 1, r"irrational.*sqrt\(2\)"),
        ([[[1]], [[1]]], 1, "equal inputs have different labels"),
        ([[[0]], [[2]]], 1, "longer than the radius 1"),
    ],
)
def test_what_no_exact_network_can_serve_is_refused(sequences, radius, cause):
    with pytest.raises(InputError, match=cause):
        one_network(sequences, [[[0]], [[1]]], radius=radius, separation=1)
