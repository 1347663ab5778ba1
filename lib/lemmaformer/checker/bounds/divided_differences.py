"""Divided differences: a quotient like sin(u)/u as one operation, which has no pole.

The divided difference of g from the centre c is g[c, u] = (g(u) - g(c)) / (u - c), and g'(c) at
u = c. That of order m is g[c_1, ..., c_m, u]. By the Hermite-Genocchi formula, its Taylor
coefficient n is a mean of g's coefficient m + n, between u and the centres. Every bound here comes
from that.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from math import comb, factorial, prod
from typing import Any

import numpy as np
from flint import arb, arb_poly, ctx

from lemmaformer.checker.bounds.intervals import ZERO, Interval, as_ball, clearance, hull, magnitude
from lemmaformer.checker.bounds.meaning import Moves, Operands, Operation, Smoothness, analytic
from lemmaformer.checker.bounds.series import Analytic

_ENCLOSING_ORDER = 4
_SPARE_BITS = 48  # So many of the working precision may be lost to cancellation.
_FLOAT_CANCELLATION = 1e-4  # Floats are not divided by less.


def divided_difference(base: Operation, m: int) -> Operation:
    """`base`'s divided difference of order m. The centres follow `base`'s own arguments."""

    def curve(*constants: arb) -> Analytic:
        return _differences(base, constants[:-m], constants[-m:])

    def clear(u: Interval, *constants: Interval) -> bool:
        reach = hull([*u, *(end for centre in constants[-m:] for end in centre)])
        return base.domain.restrict([reach, *constants[:-m]]) is not None

    def turns(u: Interval, *constants: Interval) -> list[arb]:
        difference = curve(*map(as_ball, constants))
        found = _extremes(difference, u)
        if all(x.is_finite() for x in found):
            return found
        middle, sides = _zones(u, constants[-m:])
        found = [*map(difference.value, middle), *_extremes(difference, middle)]
        return found + [x for side in sides for x in _quotients(base, side, constants, m)[-1]]

    def floats(x: Any, *constants: Any) -> Any:
        numbers = [float(np.ravel(c)[0]) for c in constants]
        return _floats(base, np.asarray(x, dtype=float), numbers[:-m], numbers[-m:])

    def symbolic(u: Any, *constants: Any) -> Any:
        return _symbolic(base, constants[:-m], [u, *constants[-m:]])

    def move(spans: Operands, moves: Moves) -> arb:
        u, *constants = spans
        u = base.domain.held(u[0]), base.domain.held(u[1])
        difference, e = curve(*map(as_ball, constants)), moves[0]
        if (steepest := difference.bound(u, 1)).is_finite():
            return steepest * e
        middle, sides = _zones(u, constants[-m:])
        total = difference.bound(middle, 1) * e if middle[0] < middle[1] else ZERO
        for side in sides:
            moved = base.smoothness.move([side, *constants[:-m]], [e, *moves[1:-m]])
            for c, values in zip(constants[-m:], _quotients(base, side, constants, m), strict=True):
                gap = clearance(hull([side[0] - c[1], side[1] - c[0]]))
                moved = (moved + magnitude(hull(values)) * e) / gap
            total += moved
        return total if total.is_finite() else arb.pos_inf()

    kinks = base.smoothness.kinks
    smoothness = Smoothness(move, kinks and (lambda *spans: kinks(*spans[:-m])))
    domain = replace(base.domain, clear=base.domain.clear and clear)
    return analytic(curve, floats, symbolic, turns, domain, smoothness)


def _differences(base: Operation, constants: Sequence[arb], centres: Sequence[arb]) -> Analytic:
    assert base.curve
    g = base.curve(*constants)
    for _, group in groupby(centres, key=lambda c: (c.mid(), c.rad())):
        equal = list(group)
        g = _divided(g, equal[0], len(equal))
    return g


def _divided(g: Analytic, centre: arb, m: int) -> Analytic:
    """g's divided difference of order m, from one centre."""

    def reach(u: Sequence[arb]) -> Interval:
        return hull([*u, centre])

    @cache
    def at_centre(n: int, bits: int) -> list[arb]:
        return g.coefficients(centre, n)

    def by_division(x: arb, n: int) -> list[arb]:
        with ctx.workprec(ctx.prec + 8 * (m + n)):
            a = g.coefficients(x, n)
            for constant in at_centre(m - 1, ctx.prec):
                for j in range(n + 1):
                    a[j] = (a[j] - (a[j - 1] if j else constant)) / (x - centre)
        return a

    def by_expansion(x: arb, n: int) -> list[arb]:
        """Beside the centre, where division cancels: the series there, shifted to x."""
        offset, last = x - centre, n + 1 + (0 if x == centre else ctx.prec // 4)
        shifted = arb_poly(at_centre(m + last - 1, ctx.prec)[m:])(arb_poly([offset, 1]))
        rest = g.bound(reach([x]), m + last)
        return [
            shifted[j] + arb(0, comb(last, j) * rest * offset.abs_upper() ** (last - j))
            for j in range(n + 1)
        ]

    def coefficients(x: arb, n: int) -> list[arb]:
        a = by_division(x, n)
        size = max(abs(c.mid()) for c in a)
        if a[-1].is_finite() and a[-1].rad() <= size * arb((1, _SPARE_BITS - ctx.prec)):
            return a
        return [min(pair, key=_width) for pair in zip(a, by_expansion(x, n), strict=True)]

    return Analytic(
        lambda x: coefficients(x, 0)[0],
        lambda x, n: coefficients(x, n)[1:],
        lambda u, n: g.bound(reach(u), m + n),
        lambda u: g.one_signed(reach(u)),
    )


def _width(x: arb) -> arb:
    return x.rad() if x.is_finite() else arb.pos_inf()


def _extremes(difference: Analytic, u: Interval) -> list[arb]:
    """Bounds of a divided difference inside u. There are none to add where it is monotone."""
    if u[0] == u[1] or difference.one_signed(u):
        return []
    middle = ((u[0] + u[1]) / 2).mid()
    radius = magnitude((u[0] - middle, u[1] - middle))
    (value, *higher), remainder = difference.series(middle, u, _ENCLOSING_ORDER)
    swing = sum((abs(c) * radius**k for k, c in enumerate(higher, 1)), remainder)
    most = difference.bound(u, 0)
    if not (value + swing).is_finite():
        return [-most, most]
    return [max((value - swing).lower(), -most), min((value + swing).upper(), most)]


def _zones(u: Interval, centres: Operands) -> tuple[Interval, list[Interval]]:
    """The part of u about the centres, and the parts beyond, which keep away from them.

    At an end of its domain g may have no largest slope. There the quotient is taken as it stands.
    """
    first, last = hull([end for centre in centres for end in centre])
    a, b = (min(max(x.mid(), u[0]), u[1]) for x in ((u[0] + first) / 2, (u[1] + last) / 2))
    return (a, b), [side for side in ((u[0], a), (b, u[1])) if side[0] < side[1]]


def _quotients(base: Operation, side: Interval, constants: Operands, m: int) -> list[Sequence[arb]]:
    """For each order up to m, balls among which are its extremes on a side of the centres."""
    own, nodes = [as_ball(c) for c in constants[:-m]], [as_ball(c) for c in constants[-m:]]
    levels = [base.enclosure(side, *constants[:-m])]
    for k, c in enumerate(nodes):
        start = _differences(base, own, nodes[:k]).value(c)
        levels.append([(y - start) / (x - c) for y in hull(levels[-1]) for x in side])
    return levels[1:]


def _floats(base: Operation, x: Any, constants: list[float], centres: list[float]) -> Any:
    balls, nodes = [arb(c) for c in constants], [arb(c) for c in centres]
    with np.errstate(all="ignore"), ctx.workprec(128):
        values = base.floats(x, *constants)
        for k, c in enumerate(centres):
            values = (values - float(_differences(base, balls, nodes[:k]).value(nodes[k]))) / (
                x - c
            )
        values, difference = np.array(values), _differences(base, balls, nodes)
        near = np.asarray(prod(np.minimum(abs(x - c), 1) for c in centres) < _FLOAT_CANCELLATION)
        points, places = np.unique(x[near], return_inverse=True)
        values[near] = np.array([float(difference.value(arb(point))) for point in points])[places]
    return values


def _symbolic(base: Operation, constants: Sequence[Any], nodes: list[Any]) -> Any:
    """Newton's table, in which equal nodes are neighbours and give derivatives."""
    import sympy

    z = sympy.Dummy("z", real=True)
    g = base.symbolic(z, *constants)
    nodes = sorted(nodes, key=sympy.default_sort_key)
    row = [g.subs(z, x) for x in nodes]
    for k in range(1, len(nodes)):
        row = [
            g.diff(z, k).subs(z, a) / factorial(k) if a == b else (row[i + 1] - row[i]) / (b - a)
            for i, (a, b) in enumerate(zip(nodes, nodes[k:], strict=False))
        ]
    return row[0]
