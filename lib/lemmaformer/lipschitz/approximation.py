"""A 1-Lipschitz Transformer within ε of a 1-Lipschitz function, for contexts of every length.

In any dimension, a 1-Lipschitz network that agrees with the target on a net of radius r is within
2r of it. That needs r = ε/2.

On a line r = ε is enough, which saves an exponential factor in anchors, because there a network
can compute W₁ itself. Let t_0 < … < t_m be the net's grid, h apart. Split each token between its
two nearest grid points in proportion, which moves μ by at most h/2 to a measure πμ. The area under
μ's distribution function between t_k and t_(k+1) is the same as under πμ's, and is a mean:
a_k(μ) = ∫clip(t_(k+1) − y, 0, h) dμ. For each context μ_i of the net, W₁(πμ, μ_i) is the sum of
the |a_k(μ) − a_k(μ_i)|. So a network can be the lowest 1-Lipschitz function through the anchors,

    max_i [v_i − W₁(πμ, μ_i) − |x − x_i|],

which lies below the target at (πμ, x) by between 0 and 2ρ, where ρ = r − h/2. Adding ρ leaves an
error of at most ρ + h/2 = r. Vector values have no maximum, and are interpolated linearly: see
`kuhn`.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from lemmaformer.errors import InputError, LimitError, at
from lemmaformer.lipschitz.formula import (
    Formula,
    Max,
    Mean,
    Min,
    Plane,
    Sum,
    dot,
    realize,
)
from lemmaformer.lipschitz.interpolation import (
    EXCESS,
    MAX_ANCHORS,
    MAX_MAGNITUDE,
    TooSteep,
    max_min,
)
from lemmaformer.lipschitz.kuhn import kuhn_network
from lemmaformer.lipschitz.net import Net, centres, diagonal, smallest_net
from lemmaformer.lipschitz.potential import height
from lemmaformer.lipschitz.transport import wasserstein
from lemmaformer.network import ClaimedError, rational
from lemmaformer.network.arguments import positive
from lemmaformer.network.lipschitz.anchors import Anchor, Context, Prompt, Token
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer, as_box
from lemmaformer.network.scalars import short_text

ContextFunction: TypeAlias = Callable[[Any, Any], Any]
Values: TypeAlias = Mapping[Prompt, Sequence[Fraction]]

MAX_ANCHORS_ON_A_LINE = 20_000
MAX_VECTOR_ANCHORS = 5_000


def approximate(target: ContextFunction, domain: Any, eps: Any) -> LipschitzTransformer:
    """Build a 1-Lipschitz network within `eps` of `target`, at all contexts and queries in a box.

    `target(context, query)` gets float arrays of the shapes (tokens, d) and (d,), and returns a
    number or, if d = 1, a vector, whose norm is the Euclidean one. The guarantee assumes that it
    is 1-Lipschitz in the query and in W₁; it is refused if its values at the anchors show
    otherwise. `domain` is a pair of bounds for each coordinate. A `LimitError` gives the number of
    anchors if there would be too many.

    >>> approximate(lambda context, query: abs(context - query).mean(), [(0, 1)], 0.5).meta
    {'anchors': 15}
    """
    if not callable(target):
        raise InputError(
            f"the target must be a function of (context, query), not {target!r:.40}. Write one "
            "such as lambda context, query: abs(context - query).mean()."
        )
    box, eps = as_box(domain), positive("eps", eps)
    size = max(abs(bound) for side in box for bound in side)
    if size > MAX_MAGNITUDE:
        raise LimitError("the domain has a bound past the limit of 1e100 in size. Rescale.")
    # The target sees each anchor rounded to float64, and the network meets it to about EXCESS.
    rounding = len(box) * size / 2**51
    room = eps - 2 * EXCESS - rounding
    if room <= 0:
        raise LimitError(
            f"eps = {short_text(eps)} is within the {short_text(eps - room)} that is set aside for "
            "rounding. Raise eps, or move the domain closer to 0."
        )
    on_a_line, constant = len(box) == 1, diagonal(box) <= room
    net = smallest_net(box, room if on_a_line or constant else room / 2)
    _require_affordable(net, eps, MAX_ANCHORS_ON_A_LINE if on_a_line else MAX_ANCHORS)

    points = [Prompt(c, x) for c in net.contexts() for x in net.queries()]
    values = _samples(target, points, net, eps)
    outputs = len(values[points[0]])
    claim = ClaimedError((), "inf", eps, "assumed")
    notes = {"claimed_error": claim, "meta": {"anchors": len(points)}}
    if on_a_line:
        largest = max(abs(v) for vector in values.values() for v in vector)
        _require_lipschitz(net, values, EXCESS + 2 * rounding + outputs * largest / 2**50)
    if outputs > 1:
        return kuhn_network(net, _flattened(net, values, eps - rounding - net.radius), **notes)
    numbers = {point: v for point, (v,) in values.items()}
    if on_a_line and not constant:
        return realize(_lowest_extension(net, numbers), box, **notes)
    try:
        return realize(max_min([Anchor(*point, v) for point, v in numbers.items()]), box, **notes)
    except TooSteep as error:
        first, second = (points[k] for k in error.pair)
        raise _not_lipschitz(first, second, values) from None


def _require_affordable(net: Net, eps: Fraction, limit: int) -> None:
    if net.count is None:
        count = f"about 10^{net.digits:.4g}" if net.digits < 1e300 else "more than 10^(10^300)"
    elif net.count > limit:
        count = f"{net.count:,}"
    else:
        return
    raise LimitError(
        f"an error of {short_text(eps)} for contexts of every length needs {count} anchors, past "
        f"the limit of {limit:,}. Raise eps, shrink the domain, or `interpolate` the anchors that "
        "matter to you."
    )


def _samples(target: ContextFunction, points: Sequence[Prompt], net: Net, eps: Fraction) -> Values:
    """Ask the target for its values. The first tells whether vectors can be built at all."""
    first, *rest = points
    values = {first: _sample(target, first)}
    outputs = len(values[first])
    if outputs > 1:
        if len(net.box) > 1:
            raise InputError(
                f"the target gives {outputs} numbers, but vectors are built only for tokens of "
                f"dimension 1, not {len(net.box)}. Approximate each, and put them `side_by_side`."
            )
        _require_affordable(net, eps, MAX_VECTOR_ANCHORS)
        # All anchors are equally long, which would hide a target that gives a number a token.
        rest.append(Prompt(first.context * 2, first.query))
    for point in rest:
        values[point] = _sample(target, point)
        if len(values[point]) != outputs:
            raise InputError(
                f"the target's value has the length {len(values[point])} at {_shown(point)}, but "
                f"{outputs} at {_shown(first)}. Return equally many numbers everywhere."
            )
    return {point: values[point] for point in points}


def _sample(target: ContextFunction, point: Prompt) -> list[Fraction]:
    result = target(np.array(point.context, dtype=float), np.array(point.query, dtype=float))
    with at(f"the target's value at {_shown(point)}"):
        entries = np.array(result, dtype=object).ravel()
        if not entries.size:
            raise InputError("it is empty. Return a number, or a list of numbers.")
        return [
            rational(v.item() if isinstance(v, np.ndarray) and v.size == 1 else v) for v in entries
        ]


def _require_lipschitz(net: Net, values: Values, noise: Fraction) -> None:
    for first, second, distance in _neighbours(net):
        if _squared_change(first, second, values) > (distance + noise) ** 2:
            raise _not_lipschitz(first, second, values)


def _flattened(net: Net, values: Values, room: Fraction) -> Values:
    """Shrink values that rounding left a little too steep towards the first, by at most `room`."""
    squares = (_squared_change(a, b, values) / distance**2 for a, b, distance in _neighbours(net))
    steepest = max(squares, default=Fraction(0))
    if steepest <= 1:
        return values
    factor = Fraction(math.isqrt(math.floor(4**60 / steepest)), 2**60)
    first = next(iter(values))
    if (1 - factor) ** 2 * max(_squared_change(first, z, values) for z in values) > room**2:
        raise LimitError(
            f"rounding makes the target's values steeper than 1 by {short_text(1 / factor - 1)}, "
            "and eps leaves no room for that. Raise eps a little, or move the values closer to 0."
        )
    return {
        point: [base + factor * (v - base) for base, v in zip(values[first], vector, strict=True)]
        for point, vector in values.items()
    }


def _squared_change(first: Prompt, second: Prompt, values: Values) -> Fraction:
    change = [a - b for a, b in zip(values[first], values[second], strict=True)]
    return Fraction(dot(change, change))


def _shown(point: Prompt) -> str:
    context, query = (np.array(part, dtype=float).tolist() for part in point)
    return f"the context {context} and the query {query}"


def _not_lipschitz(first: Prompt, second: Prompt, values: Values) -> InputError:
    _, between_contexts = wasserstein(first.context, second.context)
    _, between_queries = wasserstein([first.query], [second.query])
    _, change = wasserstein([values[first]], [values[second]])
    ratio = change / (between_contexts + between_queries)
    return InputError(
        f"the target is not 1-Lipschitz: from {_shown(first)} to {_shown(second)} it changes by "
        f"{short_text(ratio, 12)} times the distance. Divide it by its Lipschitz constant."
    )


def _neighbours(net: Net) -> Iterator[tuple[Prompt, Prompt, Fraction]]:
    """Yield the pairs one step apart. On a line such steps join any two anchors with no detour."""
    following, queries = dict(pairwise(centres(net.box, net.parts))), net.queries()
    for context in net.contexts():
        for x, z in pairwise(queries):
            yield Prompt(context, x), Prompt(context, z), z[0] - x[0]
        for k, y in enumerate(context):
            if y in following:
                moved = tuple(sorted((*context[:k], following[y], *context[k + 1 :])))
                for x in queries:
                    yield (
                        Prompt(context, x),
                        Prompt(moved, x),
                        (following[y][0] - y[0]) / net.tokens,
                    )


def _lowest_extension(net: Net, values: dict[Prompt, Fraction]) -> Formula:
    ((low, high),) = net.box
    h, queries = (high - low) / net.parts, net.queries()
    rho, one, ramps = net.radius - h / 2, Plane((0,), 1), net.ramps()

    def tent(x: Token, peak: Fraction) -> Formula:
        return Min([Plane.through(x, peak, (sign,)) for sign in (1, -1)])

    def minus_distance(context: Context) -> Sequence[Formula]:
        areas = [sum(height(ramp, y) for y in context) / len(context) for ramp in ramps]
        return [
            Min([Mean([(sign, ramp), (-sign * area, one)]) for sign in (1, -1)])
            for ramp, area in zip(ramps, areas, strict=True)
        ]

    return Max(
        [
            Sum([*minus_distance(c), Max([tent(x, values[Prompt(c, x)] + rho) for x in queries])])
            for c in net.contexts()
        ]
    )
