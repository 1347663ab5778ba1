"""Each step of the certificate by itself, against the forward pass or a known answer."""

import random
from fractions import Fraction as F
from itertools import pairwise, product

import pytest
from gmpy2 import mpq

from lemmaformer.checker.certify import majority
from lemmaformer.checker.certify.circuit import Abs, Circuit, Product, Relu, Unanalysable
from lemmaformer.checker.certify.products import with_products
from lemmaformer.checker.certify.strips import cells_and_strips
from lemmaformer.checker.certify.unrolling import unroll
from lemmaformer.constructions.compact.approximator import median_of
from lemmaformer.constructions.compact.horner import multiply
from lemmaformer.evaluate import forward
from lemmaformer.network import (
    Affine,
    Attention,
    Embedding,
    FeedForward,
    Head,
    Matrix,
    Transformer,
    block,
    compose,
    parallel,
    relu,
    variables,
)
from lemmaformer.network.forms import CONSTANT


def value(circuit, point):
    """The circuit's output, each product taken as exact."""
    values = {CONSTANT: 1, **dict(enumerate(map(mpq, point)))}

    def of(form):
        return sum(w * values[name] for name, w in form.items())

    for name, node in circuit.nodes.items():
        if isinstance(node, Product):
            values[name] = of(node.left) * of(node.right)
        else:
            values[name] = abs(of(node.form)) if isinstance(node, Abs) else max(0, of(node.form))
    return of(circuit.output)


def circuit_of(inputs, output):
    (circuit,) = unroll(compose(Embedding.identity(len(inputs), 1), block(inputs, [output])))
    return circuit


def random_network(rng, d=2, n=2, width=6):
    """Few different weights, so that neurons often repeat, mirror or only pass values along."""

    def matrix(rows, columns, choices=(-1, 0, 0, 0, 1, 1)):
        return Matrix.from_rows([rng.choices(choices, k=columns) for _ in range(rows)])

    def feed(*sizes):
        biases = (0, 0, 0, 0, F(1, 2), F(-1, 2))
        pairs = pairwise(sizes)
        return FeedForward([Affine(matrix(b, a), matrix(b, 1, biases)) for a, b in pairs])

    heads = [Head(matrix(2, 1), matrix(1, 2), matrix(1, 2), Matrix((1, 2))) for _ in range(2)]
    layers = [feed(2, width, 2), Attention(2, heads), feed(2, width, 3, width, 2)]
    return Transformer(Embedding(matrix(2, d), matrix(2, n, (0, 0, 1))), layers)


def test_unrolling_and_restricting_keep_the_function():
    rng, kinds = random.Random(0), set()
    for _ in range(300):
        network = random_network(rng)
        entries = unroll(network)
        kinds |= {type(node) for entry in entries for node in entry.nodes.values()}
        box = tuple(tuple(sorted(mpq(k, 8) for k in rng.sample(range(9), 2))) for _ in range(4))
        for _ in range(3):
            x = [low + (high - low) * rng.randint(0, 3) / 3 for low, high in box]
            expected = [y for row in forward(network, [x[:2], x[2:]]) for y in row]
            assert [value(entry, x) for entry in entries] == expected
            assert [value(entry.restricted(box), x) for entry in entries] == expected
    assert kinds == {Relu, Abs}


@pytest.mark.parametrize("folds", [1, 3, 60])
def test_a_product_is_recovered_with_its_exact_error(folds):
    x, y = variables(2)
    circuit = with_products(circuit_of([x, y], multiply(2 * x - 1, 8 * y - 3, F(8), folds)))
    ((name, node),) = circuit.nodes.items()
    assert abs(circuit.output[name]) * node.error == F(8, 4 ** (folds + 1))
    assert node.reach == 2
    assert value(circuit, [F(1, 3), F(6, 7)]) == F(-1, 3) * F(27, 7)


def test_the_error_of_any_two_chains_is_enclosed():
    """The identity assumes nothing of the weights but for the first, which makes the factor."""
    rng, found = random.Random(0), 0
    for _ in range(150):
        nodes, output = {}, {}
        for root, sign in (2, 1), (6, -1):
            nodes[root] = Abs({0: mpq(1, 2), 1: mpq(sign, 2), CONSTANT: mpq(-1, 4)})
            for k in range(4):
                off = [mpq(rng.choice([0, 0, 0, 1, -3]), 8) if k else 0 for _ in range(3)]
                output[root + k] = sign * (1 + off[0]) / mpq(2**k)
                if k < 3:
                    a, b = 1 + off[1], -(1 + off[2]) / mpq(2 ** (k + 1))
                    turn = rng.choice([1, -1])
                    nodes[root + k + 1] = Abs({root + k: turn * a, CONSTANT: turn * b})
        circuit = Circuit(nodes, output)
        rewritten = with_products(circuit)
        ((name, node),) = rewritten.nodes.items()
        error = abs(rewritten.output[name]) * node.error
        worst = max(
            abs(value(circuit, point) - value(rewritten, point))
            for point in product([mpq(k, 7) for k in range(8)], repeat=2)
        )
        assert worst <= error
        found += 4 * worst > error
    assert found > 50


def order_statistic(votes, rank):
    wires = list(votes)
    for turn in range(len(wires)):
        for k in range(turn % 2, len(wires) - 1, 2):
            excess = relu(wires[k] - wires[k + 1])
            wires[k], wires[k + 1] = wires[k] - excess, wires[k + 1] + excess
    return wires[rank]


@pytest.mark.parametrize("count", [3, 5, 19])
def test_the_votes_of_a_median_are_found(count):
    X = variables(count)
    circuit = circuit_of(X, 5 - 3 * median_of([x + 1 for x in X]))
    point = [F(k * 7 % count, count) for k in range(count)]
    found = sorted(value(vote, point) for vote in majority.votes(circuit))
    assert found == sorted(2 - 3 * x for x in point)
    assert found[count // 2] == value(circuit, point)


@pytest.mark.parametrize(("count", "rank"), [(3, 0), (3, 2), (5, 1), (5, 3), (4, 2), (17, 7)])
def test_other_order_statistics_are_no_median(count, rank):
    X = variables(count)
    with pytest.raises(Unanalysable):
        majority.votes(circuit_of(X, order_statistic([relu(x + 1) for x in X], rank)))


def test_a_median_of_medians_is_no_median():
    X = variables(9)
    groups = [block(X[:3], [median_of(X[:3])])] * 3
    network = compose(Embedding.identity(9, 1), block(X, [x + 1 for x in X]), parallel(*groups))
    with pytest.raises(Unanalysable, match="do not compute a median"):
        majority.votes(unroll(compose(network, groups[0]))[0])


def test_open_strips_that_only_touch_do_not_overlap():
    a, b, c = [(0, 1)], [(1, 2)], [(F(1, 2), F(3, 2))]
    assert majority.most_excused([[a], [b], [[]]]) == 1
    assert majority.most_excused([[a], [b], [c]]) == 2
    assert majority.most_excused([[a, a], [b, b], [[], a]]) == 3


def test_spans_and_strips_fill_the_axis_and_strips_never_meet():
    (x,) = variables(1)
    relus = relu(8 * x - 1) + 2 * relu(2 - 8 * x) + 3 * relu(3 - 8 * x) + 5 * relu(4 - 8 * x)
    vote, eighths = circuit_of([x], relus), [(mpq(k, 8), mpq(k + 1, 8)) for k in range(4)]
    spans, strips = cells_and_strips(vote, 1, excuse=True)
    assert (spans, strips) == ([[*eighths[::2], (mpq(1, 2), 1)]], [eighths[1::2]])
    assert cells_and_strips(vote, 1, excuse=False) == ([[*eighths, (mpq(1, 2), 1)]], [[]])
