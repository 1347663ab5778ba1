"""Formulas as weights, interpolation, and the lattice operations."""

from dataclasses import replace
from fractions import Fraction as F
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lemmaformer import InputError, LimitError
from lemmaformer.evaluate import Floats
from lemmaformer.lipschitz import (
    InContextAttention,
    LipschitzTransformer,
    Mlp,
    forward,
    interpolate,
    maximum,
    measure,
    minimum,
    predict,
    side_by_side,
    wasserstein,
)
from lemmaformer.lipschitz.formula import Max, Mean, Min, Plane, Sum, dot, realize
from lemmaformer.lipschitz.interpolation import max_min
from lemmaformer.network import Affine, Matrix, rational
from lemmaformer.network.lipschitz.anchors import as_anchors

numbers = st.fractions(-9, 9, max_denominator=4)


def distance(first, second):
    return wasserstein(first[0], second[0])[1] + wasserstein([first[1]], [second[1]])[1]


def miss(network, anchors):
    return max(abs(forward(network, c, x)[0] - rational(v)) for c, x, v in anchors)


def random_points(seed, count, dimension=2, tokens=(1, 5)):
    rng = np.random.default_rng(seed)
    return [
        (rng.random((rng.integers(*tokens), dimension)), rng.random(dimension))
        for _ in range(count)
    ]


def mean_distance(context, query):
    return np.linalg.norm(context - query, axis=1).mean()


@given(st.lists(numbers, min_size=1, max_size=4), numbers)
def test_weights_equal_their_formula_everywhere(context, x):
    size = Max([Plane((1,), -1), Plane((-1,), 1)])
    capped = Min([size, Plane((0,), 2), Sum([Plane((3,), 0), Plane((0,), 7)])])
    means = Mean([(2, size), (F(-1, 3), capped), (1, size)])
    formula = Max(
        [Sum([means, Plane((F(1, 2),), 1), Min([Plane((1,), 0), means])]), Plane((0,), 4)]
    )
    mean = sum(3 * abs(y - 1) - F(min(abs(y - 1), 2, 3 * y + 7), 3) for y in context) / len(context)
    network = realize(formula, ((F(0), F(1)),))
    assert forward(network, [[y] for y in context], [x]) == [
        max(mean + x / 2 + 1 + min(x, mean), 4)
    ]
    assert network.width == 12


def test_a_tournament_is_as_shallow_as_can_be():
    planes = [Plane((k,), 0) for k in range(4)]
    network = realize(Min([Max(planes), *planes]), ((F(0), F(1)),))
    assert [(layer.W.shape, layer.tau) for layer in network.layers] == [
        ((4, 8), 1),
        ((2, 8), 1),
        ((1, 8), 1),
    ]


@pytest.mark.parametrize(("side", "eta"), [((-5, 1), 1024), ((0, 5), 1024), ((0, 0), 8)])
def test_eta_is_the_first_power_of_two_that_lemma_2_allows(side, eta):
    network = realize(Mean([(3, Plane((-2,), -1))]), (side,))
    [layer] = network.layers
    assert (layer.eta, list(layer.A.entries.values())) == (eta, [F(-3, eta)])


@pytest.mark.parametrize("target", ["mean distance", "tight", "noise"])
def test_32_anchors_are_met_by_a_narrow_1_lipschitz_network(target):
    points = random_points(0, 32, tokens=(3, 4))
    values = {
        "mean distance": lambda: [mean_distance(*p) for p in points],
        "tight": lambda: [float(distance(p, points[0])) for p in points],
        "noise": lambda: np.random.default_rng(0).random(32) / 4,
    }[target]()
    anchors = [(*p, v) for p, v in zip(points, values, strict=True)]
    network = interpolate(anchors)
    assert miss(network, anchors) < 1e-12
    assert network.width < 300

    rng = np.random.default_rng(1)
    for context, query in [*points[:4], *random_points(2, 4)]:
        [y] = forward(network, context, query)
        others = [(context + rng.normal(0, 0.02, context.shape), query), (context[:1], query)]
        for other in [*others, (context, query + rng.normal(0, 0.02, 2))]:
            assert abs(forward(network, *other)[0] - y) <= distance((context, query), other)


def slopes(formula):
    """Bounds on the Lipschitz constants in the query and in W1, read off a formula."""
    if isinstance(formula, Plane):
        return float(dot(formula.slope, formula.slope)) ** 0.5, 0
    if isinstance(formula, Mean):
        # Several terms are the coordinates of one linear potential.
        return 0, np.linalg.norm([float(c) * slopes(phi)[0] for c, phi in formula.terms])
    return (np.sum if isinstance(formula, Sum) else np.max)([*map(slopes, formula.parts)], axis=0)


def test_no_separator_is_steeper_than_1_even_with_an_excess():
    points = random_points(3, 10)
    values = [distance(p, points[0]) for p in points]
    anchors = [(*p, v or -F(9, 10**11)) for p, v in zip(points, values, strict=True)]
    assert slopes(max_min(as_anchors(anchors))) == pytest.approx([1, 1], abs=1e-14)


@pytest.mark.parametrize(
    ("anchors", "width", "attentions"),
    [
        ([([[1, 2]], [3, 4], 5)], 1, 0),
        ([([[0], [1]], [0], 5), ([[1], [0], [0], [1]], [0], 5), ([[0], [1]], [0], 5)], 1, 0),
        ([([[0]], [k], F(k, 2)) for k in range(5)], 1, 0),
        ([([[0]], [k], abs(k)) for k in range(-2, 3)], 2, 0),
        ([([[0]], [k], -abs(k)) for k in range(-2, 3)], 2, 0),
        ([([[k, 0]], [0, 0], k) for k in range(5)], 3, 1),
        ([([[k]], [k], 2 * k) for k in range(5)], 3, 1),
        ([([[-k], [k]], [0], k) for k in range(5)], 4, 1),
        ([([[0], [0], [1]], [0], 0), ([[0], [1], [1]], [0], "1/3")], 3, 1),
    ],
)
def test_small_cases_are_exact_and_have_nothing_to_spare(anchors, width, attentions):
    network = interpolate(anchors)
    assert miss(network, anchors) == 0
    assert (network.width, measure(network).attention_layers) == (width, attentions)
    assert network.meta == {"anchors": len(anchors)}


def test_a_mean_and_a_plane_are_ready_in_the_same_round():
    mean = Mean([(1, Plane((1,), 0))])
    network = realize(Min([Plane((1,), 0), Plane((2,), 0), mean, Max([mean, mean])]), ((0, 1),))
    assert [layer.W.shape[0] for layer in network.layers[1:]] == [2, 1, 1]
    assert list(network.layers[1].W.entries) == [(0, 4), (0, 5), (1, 0), (1, 1)]


def test_a_potential_serves_both_directions():
    near, far = [[0]], [[-1], [1]]
    anchors = [(near, [0], 0), (far, [0], 1), (near, [9], 1), (far, [9], 0)]
    network = interpolate(anchors)
    assert miss(network, anchors) == 0
    [attention] = [layer for layer in network.layers if isinstance(layer, InContextAttention)]
    assert len({j for _, j in attention.A.entries}) == 2  # the potential, and the constant 1


@pytest.mark.parametrize("scale", [F(1, 10**6), 1, 10**12, 10**90])
def test_values_that_differ_by_their_distance_are_met_at_any_scale(scale):
    points = [
        ([[scale * rational(x) for x in y] for y in c], [scale * rational(x) for x in q])
        for c, q in random_points(4, 4)
    ]
    anchors = [(*p, distance(p, points[0])) for p in points]
    assert miss(interpolate(anchors), anchors) < 1e-12


@pytest.mark.parametrize(
    "other", [([[1, 1]], [0, 0]), ([[0, 0]], [1, 1]), ([[1, 1], [-1, -1]], [0, 0])]
)
def test_an_excess_is_accepted_up_to_1e_minus_10(other):
    root = distance(([[0, 0]], [0, 0]), other) - F(1, 10**18)
    for value in ["1.4142135624", root + F(1, 10**10)]:
        anchors = [([[0, 0]], [0, 0], 0), (*other, value)]
        assert miss(interpolate(anchors), anchors) < 1.01e-10
    with pytest.raises(InputError, match=r"ratio of 1.00000000007, or 1.01e-10 too much"):
        interpolate([([[0, 0]], [0, 0], 0), (*other, root + F(101, 10**12))])


def test_a_refusal_names_the_anchors_and_their_ratio():
    anchors = [([[9]], [0], 0), ([[0], [2]], [1], 7), ([[20]], [9], 1), ([[1]], [0], 4)]
    with pytest.raises(InputError, match=r"anchors 2 and 4 .* by 3 at a distance of 2 .* of 1.5,"):
        interpolate(anchors)


def test_duplicates_may_differ_only_by_the_excess():
    anchors = [([[0], [1]], [0], 0), ([[1], [0]], [0], "1e-10")]
    assert miss(interpolate(anchors), anchors) == F(1, 10**10)
    with pytest.raises(InputError, match=r"anchors 1 and 3 .* same context .* 2 apart"):
        interpolate([anchors[0], ([[9]], [9], 0), ([[1], [0]], [0], 2)])


@given(
    st.lists(
        st.tuples(st.lists(numbers, min_size=1, max_size=3), numbers, numbers),
        min_size=1,
        max_size=4,
    )
)
def test_anchors_are_refused_just_when_a_pair_is_too_steep(triples):
    anchors = [([[y] for y in context], [x], v) for context, x, v in triples]
    if all(abs(a[2] - b[2]) <= distance(a, b) for a, b in combinations(anchors, 2)):
        assert miss(interpolate(anchors), anchors) == 0
    else:
        with pytest.raises(InputError, match=r"anchors \d and \d"):
            interpolate(anchors)


def test_the_domain_is_the_bounding_box_unless_given():
    anchors = [([[0, 1], [2, -1]], [1, 3], 0), ([[1, 1]], [-4, 0], 1)]
    assert interpolate(anchors).domain == ((-4, 2), (-1, 3))
    assert interpolate(anchors, domain=[(-4, 9), (-9, 3)]).domain == ((-4, 9), (-9, 3))
    with pytest.raises(InputError, match="anchor 2 has a token or a query outside"):
        interpolate(anchors, domain=[(-3, 9), (-9, 3)])


def test_a_compiled_network_takes_contexts_far_outside_its_domain():
    network = interpolate([([[0]], [0], 0), ([[-1], [1]], [0], 1)])
    assert predict(network, [([[-(10**9)], [10**9]], [0])]) == [[10**9]]


def test_limits():
    assert interpolate([([[0]], [0], 0)] * 2000).width == 1
    with pytest.raises(LimitError, match="2,001 anchors are past the limit of 2,000"):
        interpolate([([[0]], [0], 0)] * 2001)
    assert interpolate([([[-(10**100)]], [0], 0)]).width == 1
    for anchor in ([[-(10**100) - 1]], [0], 0), ([[0]], ["1e999"], 0), ([[0]], [0], "1e101"):
        with pytest.raises(LimitError, match="anchor 1 has a number past"):
            interpolate([anchor])


def attending(readout, bias):
    """A network with a softmax that is not uniform, and η on the diameter rule's bound."""
    lift = Affine(Matrix.from_rows([[3], [4]]), Matrix.column([0, -1]))
    layers = [
        Mlp(Matrix.from_rows([[1, -2]]), Matrix.column([1]), "2/5"),
        InContextAttention(Matrix.from_rows([[0, 1], [-1, 0]]), "8/25"),
    ]
    end = Affine(Matrix.from_rows([readout]), Matrix.column([bias]))
    return LipschitzTransformer(lift, layers * 2, end, domain=[(0, 1)])


@pytest.mark.parametrize("first", [([1, 2], 0), ([0, 0], 1), ([F(1, 2), 0], -1)])
@pytest.mark.parametrize("second", [([-2, 1], 1), ([0, 0], 2)])
def test_any_two_networks_have_a_maximum_and_a_minimum(first, second):
    f, g = attending(*first), attending(*second)
    built = [side_by_side(f, g), maximum(f, g), maximum(g, f), minimum(f, g), minimum(g, f)]
    for point in random_points(5, 6, dimension=1):
        a, b = (forward(network, *point, Floats())[0] for network in (f, g))
        outputs = [y for network in built for y in forward(network, *point, Floats())]
        assert outputs == pytest.approx([a, b, *[max(a, b)] * 2, *[min(a, b)] * 2], abs=1e-12)


def test_three_networks_side_by_side():
    networks = [interpolate([([[0]], [0], 0), ([[1]], [1], v)]) for v in (1, 2, -1)]
    assert forward(side_by_side(*networks), [[1]], [1]) == [1, 2, -1]
    assert side_by_side(*networks).domain == ((0, 1),)


def test_what_cannot_be_combined():
    f = attending([1, 0], 0)
    with pytest.raises(InputError, match="their domain"):
        maximum(f, replace(f, domain=None))
    with pytest.raises(InputError, match="one output each"):
        minimum(f, side_by_side(f, f))


def test_progress_counts_the_anchors():
    calls = []
    interpolate([([[0]], [k], k / 2) for k in range(3)], progress=lambda *c: calls.append(c))
    assert calls == [(1, 3), (2, 3), (3, 3)]
