"""Uniform approximation, and the net of anchors behind it."""

from fractions import Fraction as F

import numpy as np
import pytest

from lemmaformer import InputError, LimitError
from lemmaformer.lipschitz import approximate, approximation, forward, wasserstein
from lemmaformer.lipschitz.net import Net, centres, smallest_net
from lemmaformer.network import ClaimedError

LINE, SQUARE = ((F(0), F(1)),), ((F(0), F(1)),) * 2


def mean_distance(context, query):
    return np.linalg.norm(context - query, axis=1).mean()


def test_a_net_lists_what_it_counts():
    box = ((F(1), F(3)), (F(5), F(5)), (F(-1), F(0)))
    assert centres(box, 2) == [(x, 5, z) for x in (1.5, 2.5) for z in (-0.75, -0.25)]
    net = Net(box, 2, 3, 5)
    assert (len(set(net.contexts())), len(net.queries()), net.count) == (20, 25, 500)
    assert net.digits == pytest.approx(np.log10(500))


@pytest.mark.parametrize("box", [((F(2), F(5)),), ((F(-1), F(2)), (F(1), F(5)))])
@pytest.mark.parametrize("radius", [F(1, 2), F(9, 10), F(2), F(29, 10)])
def test_the_net_meets_its_radius_with_no_query_to_spare(box, radius):
    net = smallest_net(box, radius)
    diagonal, longest = (3, 3) if len(box) == 1 else (5, 4)
    rest = F(diagonal, 2 * net.parts)
    rest += F((net.parts ** len(box) - 1) * longest, 2 * net.parts * net.tokens)
    assert rest + F(diagonal, 2 * net.query_parts) <= radius
    assert (net.query_parts - 1) * 2 * (radius - rest) < diagonal


def test_the_net_is_the_smallest_of_its_kind():
    assert smallest_net(LINE, F(1)) == Net(LINE, 1, 1, 1)
    assert [smallest_net(LINE, r).count for r in (F(99, 100), F(1, 2), F(1, 4))] == [2, 12, 504]


@pytest.mark.parametrize("seed", range(3))
def test_on_a_line_the_error_is_at_most_eps_and_the_network_1_lipschitz(seed):
    rng = np.random.default_rng(seed)
    centre, place = rng.uniform(-1, 3, (seed + 1, 1)), rng.uniform(-1, 3)

    def cone(context, query):
        return (-1) ** seed * (wasserstein(context, centre)[1] + abs(query[0] - place))

    network = approximate(cone, [(-1, 3)], 1.7)
    assert network.claimed_error == ClaimedError((), "inf", F(17, 10), "assumed")
    assert network.domain == ((-1, 3),)
    points = [(centre, [place]), ([[-1]], [3]), ([[3]], [-1]), ([[-1], [3]], [1])]
    points += [(rng.uniform(-1, 3, (n, 1)), rng.uniform(-1, 3, 1)) for n in (1, 2, 5, 40)]
    for context, query in points:
        [y] = forward(network, context, query)
        assert abs(y - cone(context, query)) <= 1.7
        moved = np.array(context) + rng.normal(0, 0.1, np.shape(context))
        assert abs(forward(network, moved, query)[0] - y) <= wasserstein(context, moved)[1]


def test_on_a_line_the_network_is_the_lowest_extension_raised_by_rho(monkeypatch):
    # The grid is 2, 4, 6 and the queries 2.5, 5.5. So ρ = 4/(2·2) + 6/(2·2).
    monkeypatch.setattr(approximation, "smallest_net", lambda box, _: Net(box, 3, 2, 2))
    network = approximate(lambda context, query: context.mean() / 2 - query / 3, [(1, 7)], 4)
    assert network.meta == {"anchors": 12}
    net, rho = Net(((F(1), F(7)),), 3, 2, 2), F(5, 2)
    for context, split, x in [
        ([3], [2, 4], 1),
        ([1, 7, 7], [2, 6, 6], 4),
        ([4.5], [4, 4, 4, 6], 7),
    ]:
        lowest = max(
            (c[0][0] + c[1][0]) / 4 - q / 3 - wasserstein(split, c)[0] - abs(x - q)
            for c in net.contexts()
            for (q,) in net.queries()
        )
        assert abs(forward(network, [[y] for y in context], [x])[0] - lowest - rho) < 1e-14


def test_in_the_plane_the_net_has_the_radius_half_eps():
    box = [(0, 1), (0, 0)]
    network = approximate(mean_distance, box, 0.9)
    assert network.meta == {"anchors": smallest_net(LINE, F(449, 1000)).count}
    for context, query in [([[0, 0]], [1, 0]), ([[0, 0], [1, 0]], [0.5, 0]), ([[1, 0]], [1, 0])]:
        truth = mean_distance(np.array(context), query)
        assert abs(forward(network, context, query)[0] - truth) <= 0.9


@pytest.mark.parametrize(("box", "eps"), [(SQUARE, 1.42), (LINE, 1.01), ([(0.5, 0.5)], 1e-9)])
def test_a_constant_serves_when_eps_exceeds_the_diagonal(box, eps):
    network = approximate(lambda context, query: context[0, 0] + query[0], box, eps)
    assert (network.meta, network.width) == ({"anchors": 1}, 1)
    assert forward(network, [[0] * len(box)], [0] * len(box)) == [1]


def test_room_is_left_for_rounding():
    assert approximate(mean_distance, LINE, 0.5).meta == {"anchors": 15}
    with pytest.raises(LimitError, match="within the 2e-10 that is set aside"):
        approximate(mean_distance, LINE, 2e-10)
    with pytest.raises(LimitError, match=r"within the 0\.5 that is set aside"):
        approximate(mean_distance, [(-(2**49), 0), (0, 1)], 0.4)


@pytest.mark.parametrize(
    ("box", "eps", "message"),
    [
        (LINE, 0.15, "needs 45,045 anchors, past the limit of 20,000"),
        (LINE, 0.01, r"needs about 10\^62.75 anchors"),
        (SQUARE, 1.2, "needs 3,024 anchors, past the limit of 2,000"),
        (LINE * 100, 0.001, r"more than 10\^\(10\^300\) anchors"),
        ([(0, "1e101")], 1, "past the limit of 1e100"),
    ],
)
def test_too_many_anchors_are_refused_with_their_count(box, eps, message):
    with pytest.raises(LimitError, match=message):
        approximate(pytest.fail, box, eps)


@pytest.mark.parametrize("box", [[(0, 1)], [(0, 1), (0, 0)]])
@pytest.mark.parametrize(
    "target",
    [lambda c, x: 1.01 * c[:, 0].mean(), lambda c, x: -1.01 * x[0]],
    ids=["context", "query"],
)
def test_a_target_that_is_too_steep_is_refused(box, target):
    with pytest.raises(InputError, match=r"not 1-Lipschitz: from the context .* by 1.01 times"):
        approximate(target, box, 0.45 * len(box))


def test_rounding_in_the_target_is_not_held_against_it():
    approximate(lambda context, query: 1e9 + context.mean() - query[0], LINE, 0.45)


def test_bad_arguments():
    with pytest.raises(InputError, match="eps must be above 0, not 0"):
        approximate(mean_distance, LINE, 0)
    with pytest.raises(InputError, match=r"target's value at the context \[\[0.5\]\] .*nan"):
        approximate(lambda context, query: np.nan, LINE, 2)
