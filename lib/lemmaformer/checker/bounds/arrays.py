"""Intervals over arrays of floats: a function of one variable between two parallel lines.

Only IEEE arithmetic is trusted. NumPy promises no accuracy for `exp` or `sin`, so such values come
from Arb. Each result here is right but for a few dozen roundings, relative to the sizes of its own
numbers, and for underflow. The caller allows for both. NaN and infinity mean no bound.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache
from math import inf
from typing import NamedTuple

import numpy as np
from flint import arb, ctx
from numpy.typing import NDArray

from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.intervals import BITS, ZERO, NoBound
from lemmaformer.checker.bounds.models import model
from lemmaformer.checker.bounds.polynomials import linear
from lemmaformer.checker.bounds.series import SOFTPLUS

Array = NDArray[np.float64]

# Softplus is tabulated on [-40, 40], past which it is within 2^-57 of a ReLU. Its poles lie pi away
# from the reals, so within 1/32 of a knot its series and that of its slope are as accurate.
_REACH, _KNOTS_A_UNIT, _DEGREE = 40, 16, 9
_TABLE_ERROR = 2.0**-46  # With the rounding of the series, and relative to 1 + |u|.
_GRID_BITS = 4  # An interval is widened to a grid of 8 to 16 steps, so that answers can be reused.


class Band(NamedTuple):
    """On an interval, g(u) is within `error` of slope * u + offset, and in [low, high]."""

    slope: Array
    offset: Array
    error: Array
    low: Array
    high: Array


def relu(low: Array, high: Array) -> Band:
    """For any slope s in [0, 1], max(u, 0) - s u lies between 0 and its larger value at an end."""
    above, below = np.maximum(high, 0), np.maximum(-low, 0)
    slope = np.where(below > 0, above / (above + below), 1.0)
    half = np.maximum((1 - slope) * above, slope * below) / 2
    return Band(slope, half, half, np.maximum(low, 0), above)


def absolute(low: Array, high: Array) -> Band:
    """|u| = 2 max(u, 0) - u."""
    slope, offset, error, _, _ = relu(low, high)
    least = np.maximum(np.maximum(low, -high), 0)
    return Band(2 * slope - 1, 2 * offset, 2 * error, least, np.maximum(high, -low))


def softplus(low: Array, high: Array) -> Band:
    """log(1 + e^u) is convex: it lies above a tangent, and furthest above it at an end."""
    (first, last), _ = softplus_at(np.stack([low, high]))
    chord = np.clip((last - first) / (high - low), 0, 1)
    touch = np.fmin(np.fmax(np.log(chord / (1 - chord)), low), high)  # Any point would be sound.
    value, slope = softplus_at(touch)
    over = np.maximum(first - slope * low, last - slope * high)
    return _between(slope, value - slope * touch, over, first, last, low, high)


def logistic(low: Array, high: Array) -> Band:
    """1 / (1 + e^-u), which is 1 minus its own mirror image."""
    _, (first, last) = softplus_at(np.stack([low, high]))
    slope = np.clip((last - first) / (high - low), 0, 1 / 4)
    touch = np.arccosh(1 / (2 * slope) - 1)  # Where it has this slope. Any point would be sound.

    def most(start: Array, end: Array, at_start: Array, at_end: Array) -> Array:
        """Of logistic(u) - slope u: at an end, or under a tangent of the concave part."""
        left = np.minimum(np.maximum(start, 0), end)
        t = np.fmin(np.fmax(touch, left), end)
        _, value = softplus_at(t)
        rise = value * (1 - value) - slope
        tangent = value - slope * t + np.maximum(rise * (left - t), rise * (end - t))
        return np.maximum(np.maximum(at_start - slope * start, at_end - slope * end), tangent)

    under, over = 1 - most(-high, -low, 1 - last, 1 - first), most(low, high, first, last)
    return _between(slope, under, over, first, last, low, high)


def _between(
    slope: Array, under: Array, over: Array, first: Array, last: Array, low: Array, high: Array
) -> Band:
    """The band of a rising function, whose values on [low, high] came from the table."""
    doubt = _TABLE_ERROR * (1 + abs(low) + abs(high))
    return Band(
        slope, (under + over) / 2, abs(over - under) / 2 + doubt, first - doubt, last + doubt
    )


def softplus_at(u: Array) -> tuple[Array, Array]:
    """Softplus and its slope, which is the logistic function, from Taylor series that Arb made."""
    inside = np.fmin(np.fmax(u, -_REACH), _REACH)
    knots = np.rint(inside * _KNOTS_A_UNIT)
    rest = inside - knots / _KNOTS_A_UNIT
    places = knots.astype(np.intp) + _REACH * _KNOTS_A_UNIT
    value, slope = np.zeros_like(rest), np.zeros_like(rest)
    for coefficients in _softplus_table()[::-1]:
        slope = slope * rest + value
        value = value * rest + coefficients[places]
    return value + np.maximum(u - _REACH, 0), slope


@cache
def _softplus_table() -> Array:
    """Row k has the coefficients of order k."""
    knots = range(-_REACH * _KNOTS_A_UNIT, _REACH * _KNOTS_A_UNIT + 1)
    with ctx.workprec(2 * BITS):
        series = [SOFTPLUS.coefficients(arb(k) / _KNOTS_A_UNIT, _DEGREE) for k in knots]
        return np.array([[*map(float, row)] for row in series]).T.copy()


def function(g: Expression, low: Array, high: Array) -> Band:
    """Any expression in one variable, through its Taylor models on intervals of a grid."""
    high = np.nextafter(high, inf)  # No interval is a point, then.
    step = np.ldexp(1.0, np.frexp(high - low)[1] - _GRID_BITS)
    ends = np.floor(low / step) * step + 1j * (np.ceil(high / step) * step)
    distinct, places = np.unique(np.where(np.isfinite(ends), ends, inf), return_inverse=True)
    bands = np.array([*map(_bands(g), distinct.tolist())])
    return Band(*np.moveaxis(bands[places.reshape(low.shape)], -1, 0))


@lru_cache(256)
def _bands(g: Expression) -> Callable[[complex], tuple[float, ...]]:
    """g's band on an interval, whose ends are the two parts of a complex number."""

    @lru_cache(1 << 17)
    def band(ends: complex) -> tuple[float, ...]:
        if ends == inf:
            return (inf,) * 5
        low, high = Fraction(ends.real), Fraction(ends.imag)
        with ctx.workprec(BITS + g.spread):
            try:
                found = model(g, [(low, high)], 2)
            except NoBound:
                return (inf,) * 5
            # The model's variable t runs over [-1, 1], so t^2 is within 1/2 of 1/2.
            a, b, c = (found.terms.get(k * linear(0), ZERO) for k in range(3))
            left, right = arb(ends.real), arb(ends.imag)
            slope = 2 * b / (right - left)
            offset = a + c / 2 - slope * (left + right) / 2
            error = abs(c) / 2 + found.remainder + offset.rad()
            error += slope.rad() * max(abs(ends.real), abs(ends.imag))
            return tuple(map(float, (slope.mid(), offset.mid(), error.upper(), *found.span)))

    return band
