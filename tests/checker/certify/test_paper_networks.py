"""Theorem 2's own network, proved from its weights, and the pieces of that argument."""

import random
from dataclasses import replace
from fractions import Fraction as F
from itertools import product

import pytest
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st
from mpmath import mp

from lemmaformer import approximate, certify_network, predict
from lemmaformer.checker.bounds import value_at
from lemmaformer.checker.certify import enclose, medians, unroll
from lemmaformer.checker.certify.circuit import Circuit, Line, Product, Share, Times, Within
from lemmaformer.checker.certify.gadgets import merged, with_lines, with_squares
from lemmaformer.checker.language.parser import parse
from lemmaformer.constructions import interpolation, median, taylor_table, uniform_approximator
from lemmaformer.constructions.minimax.product import folded_product
from lemmaformer.constructions.minimax.shifts import median_tree
from lemmaformer.evaluate import apply
from lemmaformer.network import Embedding, FeedForward, block, compose, rational, relu, variables

SMALL = {"shape": "1x2", "eps": "0.3", "smoothness": 2, "construction": "paper"}
TARGET = "sin(x11+x12)"


def circuit_of(a_block):
    return unroll(compose(Embedding.identity(a_block.inputs, 1), a_block))[0]


def changed(a_block, layer, part, place, step):
    affine = a_block.affine[layer]
    matrix = getattr(affine, part)
    affine = replace(affine, **{part: matrix.replace(place, matrix[place] + step)})
    return FeedForward([*a_block.affine[:layer], affine, *a_block.affine[layer + 1 :]])


def changes(a_block, step):
    for layer, affine in enumerate(a_block.affine):
        for part in "Wb":
            for place in product(*map(range, getattr(affine, part).shape)):
                yield changed(a_block, layer, part, place, step)


def value(circuit, point):
    """An enclosure at a point."""
    box = tuple((mpq(x), mpq(x)) for x in point)
    polynomial, error, _ = enclose(circuit.restricted(box), box)
    return sum(polynomial.values()), error


@pytest.fixture(scope="module")
def small():
    return approximate(TARGET, **SMALL)


@pytest.mark.parametrize(
    ("target", "shape", "eps", "smoothness"),
    [
        ("sqrt(x11)", "1x1", "0.2", "1/2"),
        ("sin(5*x11)", "1x1", "1e-3", 4),
        ("x11^3", "1x1", "1e-15", 4),
        ("exp(x11*x21)", "2x1", "0.05", 3),
        ("7", "1x2", "0.1", 1),
        (["x12", "40*x11*x12"], "1x2", "1e-6", 3),
    ],
)
def test_it_is_proved_at_the_eps_that_it_was_built_for(target, shape, eps, smoothness):
    network = approximate(target, shape=shape, eps=eps, smoothness=smoothness, construction="paper")
    assert certify_network(network, target, eps=eps, timeout=0)


def test_a_vote_with_one_cell_is_settled_on_it():
    """With two cells an axis and constants on them, a shifted vote need count on only one."""
    table = taylor_table((1, 2), lambda x, y: [x, (x + y) / 2], cells=2, degree=0)
    network = uniform_approximator((1, 2), table, delta=F(1, 1000), accuracy=F(1, 200))
    assert certify_network(network, ["x11", "(x11+x12)/2"], eps="0.51", timeout=0)


def test_a_vote_that_is_outvoted_everywhere_needs_no_cell():
    (x,) = variables(1)
    votes = block([x], [x, x + F(1, 100), 5 * relu(2 * x - 1)])
    network = compose(Embedding.identity(1, 1), votes, median())
    assert certify_network(network, "x11", eps="0.011", timeout=0)
    assert certify_network(network, "x11", eps="0.009", timeout=0).outcome == "refuted"


def test_the_bound_is_close_to_the_true_error():
    network = approximate("sin(5*x11)", **SMALL | {"shape": "1x1"})
    found = certify_network(network, "sin(5*x11)")
    assert found and found.error <= found.bound <= F(105, 100) * found.error
    assert certify_network(network, "sin(5*x11)", eps=found.error * F(9, 10)).outcome == "refuted"


def test_with_real_attention_too(small):
    assert certify_network(small, TARGET, eps="0.3", timeout=0)
    assert certify_network(small, "sin(x11+x12)+1/2", eps="0.3").outcome == "refuted"


def test_a_changed_weight_gives_no_false_proof(small):
    rng, f, outcomes = random.Random(0), parse(TARGET, (1, 2)), set()
    grid = [[[F(i, 6), F(j, 6)]] for i in range(7) for j in range(7)]
    for index in (0, 2, 4, 4):
        layer = rng.randrange(small.layers[index].depth)
        place = rng.choice(sorted(small.layers[index].affine[layer].W.entries))
        other = changed(small.layers[index], layer, "W", place, F(1, 2))
        network = replace(small, layers=[*small.layers[:index], other, *small.layers[index + 1 :]])
        found = certify_network(network, TARGET, eps="0.3", timeout=0)
        outcomes.add(found.outcome)
        for X, Y in zip(grid, predict(network, grid, digits=9), strict=True) if found else ():
            assert all(abs(F(y) - value_at(f, X[0])[0]) <= found.bound + 1e-8 for y in Y[0])
    assert outcomes - {"proved"}


def test_only_a_median_is_taken_for_one():
    votes = medians.leaves(medians.median_tree(circuit_of(median_tree(2))))
    assert [vote.output for vote in votes] == [{k: 1} for k in range(9)]
    for other in changes(median(), F(1, 2)):
        tree = medians.median_tree(circuit_of(other))
        for point in product([F(1, 7), F(1, 2), F(1)], repeat=3):
            three = sorted(value(vote, point)[0] for vote in medians.leaves(tree))
            assert three[len(three) // 2] == apply(other, point)[0]


def test_two_of_three_must_be_good_at_every_level_and_every_point():
    whole, gap = [(mpq(0), mpq(1))], [(mpq(0), mpq(1, 3)), (mpq(1, 2), mpq(1))]
    next_gap = [(mpq(0), mpq(1, 2)), (mpq(2, 3), mpq(1))]
    three = (Circuit({}, {}),) * 3
    assert medians.covers(three, [[gap], [next_gap], [whole]])
    assert not medians.covers(three, [[gap], [whole], [gap]])
    assert not medians.covers(three, [[gap, whole], [whole, next_gap], [whole, whole]])
    assert not medians.covers(three, [[gap[1:]], [[(mpq(1, 9), mpq(1))]], [whole]])
    assert not medians.covers(three, [[gap[:1]], [[(mpq(0), mpq(8, 9))]], [whole]])

    def nine(bad):
        return medians.covers((three,) * 3, [[gap if k in bad else whole] for k in range(9)])

    assert nine({0, 1, 2, 3, 6}) and not nine({0, 1, 3, 4})


@pytest.mark.parametrize("levels", [1, 2, 3, 30])
def test_the_papers_product_is_found_with_its_exact_error(levels):
    circuit = with_squares(merged(circuit_of(folded_product(levels, 1))))
    assert [type(node) for node in circuit.nodes.values()] == [Product, Product]
    polynomial, error, _ = enclose(circuit, ((mpq(0), mpq(1)),) * 2)
    assert polynomial == dict.fromkeys(product((0, 1), repeat=2), F(1, 4))
    assert error == F(1, 4 ** (levels + 1))


def test_a_changed_fold_is_not_taken_for_a_square():
    for other in changes(folded_product(2, 1), F(1, 5)):
        circuit = with_squares(merged(circuit_of(other)))
        for point in (F(1, 3), F(1, 2)), (F(9, 10), F(1, 5)):
            middle, error = value(circuit, point)
            assert abs(apply(other, point)[0] - middle) <= error


@given(st.lists(st.integers(-9, 9), min_size=12, max_size=12), st.fractions(0, 1))
def test_a_broken_line_keeps_its_values(labels, x):
    (u,) = variables(1)
    folded = block([u], [relu(2 * u - 1) + relu(1 - 3 * u)])
    lookup = compose(folded, interpolation([F(k, 12) for k in range(12)], labels))
    (at_x,) = unroll(compose(Embedding.identity(1, 1), lookup), [(x, x)])
    assert value(with_lines(at_x, 1), [0]) == (apply(lookup, [x])[0], 0)


def test_many_relus_become_one_line():
    (u,) = variables(1)
    folded = block([u], [relu(2 * u - 1) + relu(1 - 3 * u)])
    lookup = compose(folded, interpolation(range(12), [k * k for k in range(12)]))
    assert len(with_lines(circuit_of(lookup), 1).nodes) == len(circuit_of(folded).nodes) + 1
    line = Line.of({}, [(mpq(2), mpq(-3)), (mpq(1), mpq(1)), (mpq(3), mpq(4))])
    assert [line.between(span) for span in [(0, 1), (0, 2.5), (1.5, 3.25), (2.5, 5)]] == [
        (0, 0),
        (0, 1),
        (-1, 1),
        (-1, 3),
    ]


@pytest.mark.parametrize("leads", [[0], [1, -2], [-(10**30), 5], [10**30, 0], [200], [-200]])
def test_a_constant_share_is_enclosed_tightly(leads):
    low, high = Share.between(*((mpq(x), mpq(x)) for x in leads))
    with mp.workprec(2000):
        true = rational(1 / (1 + sum(mp.exp(max(min(x, 5000), -5000)) for x in leads)))
    assert rational(low) < true < rational(high) < rational(low) + F(1, 2**316)


def test_what_is_constant_on_a_cell_is_settled_there_and_nothing_else():
    one = mpq(1)
    nodes = {
        1: Share(({-1: one},)),
        2: Share(({0: one},)),
        3: Times({1: one}, {1: -one}),
        4: Times({1: one}, {0: one}),
        5: Times({2: one}, {-1: 3 * one}),
    }
    settled = Circuit(nodes, {3: one, 4: one, 5: one}).restricted(((mpq(0), one),))
    assert [type(node) for node in settled.nodes.values()] == [Within, Share, Within, Times]
    assert settled.output == {3: 1, 4: 1, 2: 3}
    assert settled.nodes[3].low < settled.nodes[3].high
    assert float(settled.nodes[3].low) == pytest.approx(-1 / (1 + mp.e) ** 2)
    low, high = Share.between((mpq(-1), one))
    assert (float(low), float(high)) == pytest.approx((1 / (1 + mp.e), mp.e / (1 + mp.e)))
