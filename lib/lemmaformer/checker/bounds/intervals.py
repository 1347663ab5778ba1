"""Balls and intervals over Arb, and the exact fractions around them.

An interval is a pair of exact Arb numbers, so comparing ends is never undecided. A single ball
would not do: its radius has 30 bits, so the ball around [0, 1] reaches below 0.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from flint import arb

Interval = tuple[arb, arb]

# Past 2^16384 a value counts as unbounded, and below 2^-16384 as that small. Arb could go on,
# but the fractions that we return could not.
_EXPONENT_LIMIT = 16_384
LARGEST = arb(1 << _EXPONENT_LIMIT)
BITS = 128  # The precision at which nothing in particular is to be seen.
ZERO, ONE = arb(0), arb(1)


class NoBound(ArithmeticError):
    """A step has no finite bound on this box: it has a pole there, or the box is too wide."""

    def __init__(self, step: Any, *, overflow: bool = False) -> None:
        super().__init__(step.text)
        self.step = step
        self.overflow = overflow


def above(x: arb) -> Fraction:
    """A fraction no smaller than any number in the ball."""
    mantissa, exponent = map(int, x.upper().man_exp())
    if exponent + mantissa.bit_length() < -_EXPONENT_LIMIT:
        return Fraction(mantissa > 0, 1 << _EXPONENT_LIMIT)
    return Fraction(mantissa << exponent) if exponent >= 0 else Fraction(mantissa, 1 << -exponent)


def below(x: arb) -> Fraction:
    """A fraction no larger than any number in the ball."""
    return -above(-x)


def magnitude(u: Interval) -> arb:
    """The largest absolute value in the interval."""
    return max(u[0].abs_upper(), u[1].abs_upper())


def clearance(u: Interval) -> arb:
    """The smallest absolute value in the interval."""
    return ZERO if u[0] <= 0 <= u[1] else min(u[0].abs_lower(), u[1].abs_lower())


def hull(balls: Sequence[arb]) -> Interval:
    """The least interval that holds these finite balls."""
    return min(map(arb.lower, balls)), max(map(arb.upper, balls))


def as_ball(u: Interval) -> arb:
    """A ball that holds the interval."""
    return u[0].union(u[1])


def real_power(base: arb, exponent: arb) -> arb:
    """max(base, 0)^exponent, for an exact base. Unless the base is positive, the exponent is."""
    return base**exponent if base > 0 else ZERO


def meets(u: Interval, phase: float, period: int) -> bool:
    """Whether the interval may hold (phase + k * period) * pi for a whole number k."""
    first, last = ((end / arb.pi() - phase) / period for end in u)
    return not first.lower().ceil() > last.upper()
