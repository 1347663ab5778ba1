"""What the Lipschitz builders say when they refuse."""

import pytest

from lemmaformer import InputError, LimitError
from lemmaformer.lipschitz import approximate, interpolate, maximum, side_by_side

ORIGIN, LINE = ([[0]], [0], 0), [(0, 1)]


def constant(high):
    return interpolate([ORIGIN], domain=[(0, high)])


REFUSALS = [
    (
        lambda: interpolate([ORIGIN, ([[1], [2]], [1], "10/3")]),
        InputError,
        "no 1-Lipschitz function takes the values of anchors 1 and 2 (counted from 1): they "
        "differ by 3.33333333333 at a distance of 2.5 (W1 between the contexts plus the "
        "distance between the queries), a ratio of 1.33333333333, or 0.833 too much. Bring "
        "these values closer, or scale all values down.",
    ),
    (
        lambda: interpolate([([[0], [0]], [0], "-1/3"), ORIGIN]),
        InputError,
        "anchors 1 and 2 (counted from 1) have the same context and query, but values "
        "0.333333333333 apart: their ratio is infinite. Remove one of them, or give them the "
        "same value.",
    ),
    (
        lambda: interpolate([ORIGIN], domain=[(1, 2)]),
        InputError,
        "anchor 1 has a token or a query outside the domain. Widen the domain, or leave it out "
        "to get the anchors' bounding box.",
    ),
    (
        lambda: interpolate([ORIGIN], domain=LINE * 2),
        InputError,
        "the domain has dimension 2, but a token has dimension 1. Give one pair of bounds for "
        "each coordinate.",
    ),
    (
        lambda: interpolate([ORIGIN] * 2001),
        LimitError,
        "2,001 anchors are past the limit of 2,000. Use fewer.",
    ),
    (
        lambda: interpolate([ORIGIN, ([["1e101"]], [0], 0)]),
        LimitError,
        "anchor 2 has a number past the limit of 1e100 in size. Rescale.",
    ),
    (
        lambda: maximum(constant(1), constant(2)),
        InputError,
        "the networks differ in their dimension or their domain. Build them with one `domain`.",
    ),
    (
        lambda: maximum(constant(1), side_by_side(constant(1), constant(1))),
        InputError,
        "a maximum or a minimum takes two networks with one output each.",
    ),
    (
        lambda: approximate("x11 * x12", LINE, 1),
        InputError,
        "the target must be a function of (context, query), not 'x11 * x12'. Write one such as "
        "lambda context, query: abs(context - query).mean().",
    ),
    (
        lambda: approximate(pytest.fail, [(0, "1e101")], 1),
        LimitError,
        "the domain has a bound past the limit of 1e100 in size. Rescale.",
    ),
    (
        lambda: approximate(pytest.fail, LINE, -1),
        InputError,
        "eps must be above 0, not -1. Give a positive number.",
    ),
    (
        lambda: approximate(pytest.fail, LINE, 1e-10),
        LimitError,
        "eps = 1e-10 is within the 2e-10 that is set aside for rounding. Raise eps, or move the"
        " domain closer to 0.",
    ),
    (
        lambda: approximate(pytest.fail, LINE, 0.15),
        LimitError,
        "an error of 0.15 for contexts of every length needs 45,045 anchors, past the limit of "
        "20,000. Raise eps, shrink the domain, or `interpolate` the anchors that matter to you.",
    ),
    (
        lambda: approximate(pytest.fail, LINE, 0.01),
        LimitError,
        "an error of 0.01 for contexts of every length needs about 10^62.75 anchors, past the "
        "limit of 20,000. Raise eps, shrink the domain, or `interpolate` the anchors that "
        "matter to you.",
    ),
    (
        lambda: approximate(pytest.fail, LINE * 100, 0.001),
        LimitError,
        "an error of 0.001 for contexts of every length needs more than 10^(10^300) anchors, "
        "past the limit of 2,000. Raise eps, shrink the domain, or `interpolate` the anchors "
        "that matter to you.",
    ),
    (
        lambda: approximate(lambda context, query: 4 * query / 3, LINE, 0.5),
        InputError,
        "the target is not 1-Lipschitz: from the context [[0.25], [0.25]] and the query [0.1] "
        "to the context [[0.25], [0.25]] and the query [0.3] it changes by 1.33333333333 times "
        "the distance. Divide it by its Lipschitz constant.",
    ),
    (
        lambda: approximate(lambda context, query: 4 * context.mean() / 3, LINE, 0.5),
        InputError,
        "the target is not 1-Lipschitz: from the context [[0.25], [0.25]] and the query [0.1] "
        "to the context [[0.25], [0.75]] and the query [0.1] it changes by 1.33333333333 times "
        "the distance. Divide it by its Lipschitz constant.",
    ),
    (
        lambda: approximate(lambda context, query: "high", LINE, 2),
        InputError,
        "the target's value at the context [[0.5]] and the query [0.5]: 'high' is not a number."
        " Write it like 3, -0.25, 1e-3 or 7/16.",
    ),
]


@pytest.mark.parametrize(("build", "kind", "message"), REFUSALS, ids=range(len(REFUSALS)))
def test_a_refusal_names_its_cause_and_remedy(build, kind, message):
    with pytest.raises(kind) as refusal:
        build()
    assert str(refusal.value) == message
