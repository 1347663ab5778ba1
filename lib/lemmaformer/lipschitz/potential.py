"""A Kantorovich potential as a minimum of maxima of planes.

W₁(μ, ν) is the largest ∫φ d(ν − μ) over 1-Lipschitz φ. Given optimal prices ψ on the sources q,
where μ has more mass, and on the sinks p, take

    φ(y) = min_q max_p [ψ(q) + ⟨unit(p − q), y − q⟩].

No plane is steeper than 1. The maximum for q equals ψ(q) at q, so φ ≤ ψ on the sources. It is at
least ψ(q) + ‖p − q‖ ≥ ψ(p) at each p, so φ ≥ ψ on the sinks. Hence φ gains all that ψ does. Only
the planes that these two inequalities need are kept.
"""

import math
from collections.abc import Iterable
from typing import NoReturn

from gmpy2 import is_square, isqrt, mpq

from lemmaformer.lipschitz.cover import cover
from lemmaformer.lipschitz.formula import (
    Formula,
    Max,
    Min,
    Number,
    Plane,
    Vector,
    dot,
    value,
)
from lemmaformer.lipschitz.transport import Transport

UNIT_BITS = 50
SLACK = mpq(1, 2**44)
"""What an inequality may miss by, so that rounded unit vectors do not call for more pieces."""


def quick(numbers: Iterable[Number]) -> tuple[Number, ...]:
    """Return rationals as GMP's, whose arithmetic is many times faster than `Fraction`'s."""
    return tuple(map(mpq, numbers))


def direction(start: Vector, end: Vector) -> Vector:
    """Return a rational u with ‖u‖ ≤ 1 and ⟨u, end − start⟩ ≥ ‖end − start‖ − 2^(−UNIT_BITS).

    It is the unit vector if that is rational, and otherwise that vector rounded towards 0.
    """
    v = quick(b - a for a, b in zip(start, end, strict=True))
    square = dot(v, v)
    if square == 0:
        return v
    if is_square(square.numerator * square.denominator):
        return tuple(x * isqrt(square.denominator) / isqrt(square.numerator) for x in v)
    one = 2 ** (UNIT_BITS + int(sum(map(abs, v))).bit_length())
    return tuple(
        mpq(isqrt(math.floor((x * one) ** 2 / square)), one) * (1 if x > 0 else -1) for x in v
    )


def height(potential: Formula, y: Vector) -> Number:
    """Evaluate a potential at a token."""
    return value(potential, y, _no_context)


def _no_context(_: Formula) -> NoReturn:
    raise TypeError("a potential holds no mean")


def kantorovich(prices: Transport) -> Formula:
    """Return a 1-Lipschitz φ with ∫φ d(ν − μ) ≥ W₁(μ, ν) − 3·SLACK, for measures that differ."""
    sources, sinks = (
        {quick(y): mpq(price) for y, price in side.items()}
        for side in (prices.sources, prices.sinks)
    )

    def cone(q: tuple[Number, ...]) -> Formula:
        return Max(
            cover(
                sorted(sinks, key=sinks.__getitem__, reverse=True),
                make=lambda p: Plane.through(q, sources[q], direction(q, p)),
                serves=lambda plane, p: height(plane, p) >= sinks[p] - SLACK,
            )
        )

    return Min(
        cover(
            sorted(sources, key=sources.__getitem__),
            make=cone,
            serves=lambda piece, q: height(piece, q) <= sources[q] + SLACK,
        )
    )
