"""The smooth curves of a Transformer, over arrays of floats: GELU, 1/√u, and those of a softmax.

Each has a band, as in `arrays`, for any interval. On a narrow one a parabola is far closer. The
rules are those of `arrays`, and IEEE arithmetic rounds a square root correctly too.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from math import inf
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_poly, arb_series, ctx

from lemmaformer.checker.bounds import arrays
from lemmaformer.checker.bounds.arrays import Array, Band
from lemmaformer.network.ordinary import GELU_CUBIC
from lemmaformer.network.scalars import ball

# GELU is tabulated up to 12. From there on, its distance from ReLU and that distance's first four
# derivatives all fall, and they are below 1e-27.
_REACH, _KNOTS_A_UNIT, _DEGREE = 12, 16, 14
_DOUBT = 2.0**-44  # In a tabulated coefficient of order up to 3, with its rounding.
_WIDEST, _LARGEST = 2.0**10, 2.0**100  # Within these, no underflow in a parabola matters.


class Parabola(NamedTuple):
    """Within some radius of c, g(c + x) is within `error` of value + slope·x + bend·x²."""

    value: Array
    slope: Array
    bend: Array
    error: Array


def _parabola(series: list[Array], fourth: Array, radius: Array, doubt: Any) -> Parabola:
    """From Taylor's coefficients up to order 3, and a bound on that of order 4 within the radius.
    There x³ is within r³/4 of 3r²x/4."""
    value, slope, bend, third = series
    square, grown = radius * radius, 1 + radius
    error = (abs(third) * radius / 4 + fourth * square) * square + doubt * grown * grown * grown
    error = np.where(radius < _WIDEST, error, inf)
    return Parabola(value, slope + 0.75 * third * square, bend, error)


def inverse_root(low: Array, high: Array) -> Band:
    """1/√u is convex: it lies above a tangent, and furthest above it at an end."""
    first, last = 1 / np.sqrt(low), 1 / np.sqrt(high)
    touch = np.sqrt(low) * np.sqrt(high)  # Any point would be sound.
    value = 1 / np.sqrt(touch)
    slope = -value / (2 * touch)
    under, over = 1.5 * value, np.maximum(first - slope * low, last - slope * high)
    return Band(slope, (under + over) / 2, abs(over - under) / 2, last, first)


def _near_inverse_root(c: Array, radius: Array) -> Parabola:
    value, least = 1 / np.sqrt(c), c - radius
    series = [value, -value / (2 * c), 3 * value / (8 * c * c), -5 * value / (16 * c * c * c)]
    fourth = 35 / (128 * np.sqrt(least) * (least * least) * (least * least))
    is_tame = (least > 1 / _LARGEST) & (c < _LARGEST)
    return _parabola(series, np.where(is_tame, fourth, inf), radius, 0)


def _near_softplus(order: int, c: Array, radius: Array) -> Parabola:
    """Softplus, or its derivative of order 1, the logistic function p. With s = p(1 − p), the next
    derivatives are s, s(1 − 2p), s(1 − 6s) and s(1 − 2p)(1 − 12s). None exceeds s, or 0.13."""
    value, p = arrays.softplus_at(c)
    s = p * (1 - p)
    derivatives = [value, p, s, s * (1 - 2 * p), s * (1 - 6 * s)][order : order + 4]
    _, nearest = arrays.softplus_at(np.minimum(radius - abs(c), 0))
    fourth = np.minimum(nearest + _DOUBT, 0.13) / 24
    series = [d / k for d, k in zip(derivatives, (1, 1, 2, 6), strict=True)]
    return _parabola(series, fourth, radius, _DOUBT)


@cache
def _dip_table(by_tanh: bool) -> tuple[Array, Array]:
    """GELU(u) is relu(u) − dip(|u|), where dip(a) = a·Φ(−a) ≥ 0, or the same with tanh.

    Return the dip's Taylor series at the knots, one order a row. The last row bounds its order on
    the whole of a knot's cell. And return bounds of the orders 0 and 4, from each cell onwards.
    """

    def series(at: arb) -> list[arb]:
        a = arb_series([at, 1], prec=_DEGREE + 2)
        if by_tanh:
            odds = (-(8 / arb.pi()).sqrt() * (a + ball(GELU_CUBIC) * a * a * a)).exp()
            dip = a * odds / (1 + odds)
        else:
            dip = a * (a / arb(2).sqrt()).erfc() / 2
        return [dip[k] for k in range(_DEGREE + 2)]

    rows, sizes, half, cap = [], [], ball(Fraction(1, 2 * _KNOTS_A_UNIT)), ctx.cap
    ctx.cap = _DEGREE + 2
    try:
        with ctx.workprec(128):
            for knot in (2 * k * half for k in range(_REACH * _KNOTS_A_UNIT + 1)):
                row = [*series(knot)[:-1], series(arb(knot, half))[-1].abs_upper()]
                rows.append([*map(float, row)])
                sizes_of_terms = arb_poly([*map(abs, row)])
                fourth = sizes_of_terms.derivative().derivative().derivative().derivative()
                sizes.append([float(x.upper()) for x in (sizes_of_terms(half), fourth(half) / 24)])
    finally:
        ctx.cap = cap
    return np.array(rows).T.copy(), np.maximum.accumulate(np.array(sizes)[::-1])[::-1].T.copy()


def _cell(a: Array) -> Any:
    return np.rint(np.fmin(np.fmax(a, 0), _REACH) * _KNOTS_A_UNIT).astype(np.intp)


def _gelu(by_tanh: bool, low: Array, high: Array) -> Band:
    slope, offset, error, least, most = arrays.relu(low, high)
    dip = _dip_table(by_tanh)[1][0][_cell(np.maximum(low, -high))]
    return Band(slope, offset - dip / 2, error + dip / 2, least - dip, most)


def gelu(low: Array, high: Array) -> Band:
    """u·Φ(u) lies a little below ReLU."""
    return _gelu(False, low, high)


def gelu_tanh(low: Array, high: Array) -> Band:
    """So does its form with tanh."""
    return _gelu(True, low, high)


def _near_gelu(by_tanh: bool, c: Array, radius: Array) -> Parabola:
    """GELU is smooth, so the series from c's own side holds across 0, and its order 4 is even."""
    table, (_, fourth) = _dip_table(by_tanh)
    cell, sign = _cell(abs(c)), np.where(c > 0, 1.0, -1.0)
    rest = np.fmin(abs(c), _REACH) - cell / _KNOTS_A_UNIT
    dip = np.zeros((4, *c.shape))
    for coefficients in table[-2::-1]:
        dip[1:] = dip[1:] * rest + dip[:-1]
        dip[0] = dip[0] * rest + coefficients[cell]
    series = [np.maximum(c, 0) - dip[0], (c > 0) - sign * dip[1], -dip[2], -sign * dip[3]]
    return _parabola(series, fourth[_cell(abs(c) - radius)], radius, _DOUBT)


PARABOLAS: dict[Any, Callable[[Array, Array], Parabola]] = {
    arrays.softplus: partial(_near_softplus, 0),
    arrays.logistic: partial(_near_softplus, 1),
    inverse_root: _near_inverse_root,
    gelu: partial(_near_gelu, False),
    gelu_tanh: partial(_near_gelu, True),
}
"""For each smooth curve, its parabolas about some centres, within some radii."""
