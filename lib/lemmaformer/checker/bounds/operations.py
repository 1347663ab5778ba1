"""What each operation of the expression language means. This table is the only place that knows.

To add a function, give it an entry in `FUNCTIONS`, with its Taylor series from `series.py`. The
parser, the enclosures, the builders and the certificates read it from there.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np
from flint import arb

from lemmaformer.checker.bounds import series
from lemmaformer.checker.bounds.divided_differences import divided_difference
from lemmaformer.checker.bounds.intervals import (
    ONE,
    ZERO,
    Interval,
    as_ball,
    clearance,
    magnitude,
    meets,
    real_power,
)
from lemmaformer.checker.bounds.meaning import (
    Allowed,
    Moves,
    Operands,
    Operation,
    Smoothness,
    analytic,
)
from lemmaformer.checker.bounds.model_arithmetic import Model, maximum, whole_power
from lemmaformer.checker.bounds.series import Analytic


def _late(module: str, name: str) -> Callable[..., Any]:
    """A function of a library that is slow to import, and seldom needed."""
    return lambda *arguments: getattr(import_module(module), name)(*arguments)


_sympy, _special = partial(_late, "sympy"), partial(_late, "scipy.special")

# Domains.


def _has_real_powers(u: Interval, p: Interval) -> bool:
    """A negative base has no power, unless the exponent is whole. That must be ruled out."""
    return u[0] > 0 or (p[0] > 0 and (u[0] >= 0 or not as_ball(p).contains_integer()))


_ANY = Allowed(None)
_UNIT = Allowed(None, low=-1, high=1)
_RAISE = "Keep it above 0, for example by adding a constant"
_POSITIVE = Allowed(lambda u: u[0] > 0, "{} must be positive, and is not", _RAISE)
_BASE = replace(
    _POSITIVE,
    clear=_has_real_powers,
    remedy=f"{_RAISE}. If the exponent is a whole number, write it as one",
    low=0,
)
_NONZERO = Allowed(
    lambda u: clearance(u) > 0,
    "the denominator {} reaches 0",
    "Keep it away from 0, for example by adding a constant",
)
_ONE_BRANCH = Allowed(
    lambda u: not meets(u, 0.5, 1),
    "{} reaches an odd multiple of pi/2",
    "Keep it between two of them",
)

# The values at which a function may turn inside an interval.


def _monotone(*spans: Interval) -> list[arb]:
    return []


def _crests(phase: float) -> Callable[[Interval], list[arb]]:
    """The turns of a wave that is 1 at phase * pi."""
    return lambda u: [arb(sign) for sign in (1, -1) if meets(u, phase + (sign < 0), 2)]


def _cosh_turns(u: Interval) -> list[arb]:
    return [ONE] if u[0] < 0 < u[1] else []


def _xlogx_turns(u: Interval) -> list[arb]:
    lowest = arb(-1).exp()
    return [] if u[1] < lowest or u[0] > lowest else [-lowest]


# Smoothness.


def _sloped(slope: Callable[[Interval], arb]) -> Smoothness:
    """A smooth function of one variable, with a bound on its slope on an interval."""
    return Smoothness(lambda spans, moves: slope(spans[0]) * moves[0], None)


def _root_move(spans: Operands, moves: Moves) -> arb:
    """With 0 < p < 1, u^p has no largest slope at 0. But it is subadditive."""
    u, p = spans[0], as_ball(spans[1])
    bounds = [real_power(moves[0].upper(), p).upper() if 0 < p < 1 else arb.pos_inf()]
    if u[0] > 0 or p > 1:
        slope = magnitude((p * real_power(u[0], p - 1), p * real_power(u[1], p - 1)))
        bounds.append((slope * moves[0]).upper())
    return min(bounds)


def _arc_move(spans: Operands, moves: Moves) -> arb:
    """A step of e changes asin most at an end, by acos(1 - e), which is at most pi sqrt(e / 2)."""
    bounds = [arb.pi() * (moves[0].upper() / 2).sqrt()]
    bounds.append(series.ASIN.bound(spans[0], 1) * moves[0])
    return min(bound.upper() for bound in bounds if bound.is_finite())


def _xlogx_move(spans: Operands, moves: Moves) -> arb:
    """The slope 1 + log u is unbounded at 0, but its integral over [0, e] is not."""
    (low, high), e = spans[0], moves[0].upper()
    near = min(e, ONE)
    bounds = [e * (1 + max(high, ONE).log()) + near - series.XLOGX.value(near)]
    bounds.append(series.XLOGX.bound((low, high), 1) * e)
    return min(bound.upper() for bound in bounds if bound.is_finite())


_GENTLE = _sloped(lambda u: ONE)
_ARC = Smoothness(_arc_move, lambda u: u[0] <= -1 or u[1] >= 1)
_ADDITIVE = Smoothness(lambda spans, moves: moves[0] + moves[1], None)
_CHOICE = Smoothness(lambda spans, moves: max(moves), lambda u, v: u[0] <= v[1] and v[0] <= u[1])

# The table.


def _function(
    g: Analytic,
    floats: Callable[..., Any],
    symbolic: Callable[..., Any],
    turns: Callable[..., Sequence[arb]],
    domain: Allowed,
    smoothness: Smoothness | None,
) -> Operation:
    """A function of one argument. With `smoothness` None it is smooth, and g bounds its slope."""
    smoothness = smoothness or _sloped(lambda u: g.bound(u, 1))
    return analytic(lambda: g, floats, symbolic, turns, domain, smoothness)


FUNCTIONS: dict[str, Operation] = {
    "sin": _function(series.SIN, np.sin, _sympy("sin"), _crests(0.5), _ANY, _GENTLE),
    "cos": _function(series.COS, np.cos, _sympy("cos"), _crests(0), _ANY, _GENTLE),
    "tan": _function(series.TAN, np.tan, _sympy("tan"), _monotone, _ONE_BRANCH, None),
    "asin": _function(series.ASIN, np.arcsin, _sympy("asin"), _monotone, _UNIT, _ARC),
    "acos": _function(series.ACOS, np.arccos, _sympy("acos"), _monotone, _UNIT, _ARC),
    "atan": _function(series.ATAN, np.arctan, _sympy("atan"), _monotone, _ANY, None),
    "sinh": _function(series.SINH, np.sinh, _sympy("sinh"), _monotone, _ANY, None),
    "cosh": _function(series.COSH, np.cosh, _sympy("cosh"), _cosh_turns, _ANY, None),
    "tanh": _function(series.TANH, np.tanh, _sympy("tanh"), _monotone, _ANY, _GENTLE),
    "exp": _function(series.EXP, np.exp, _sympy("exp"), _monotone, _ANY, None),
    "log": _function(series.LOG, np.log, _sympy("log"), _monotone, _POSITIVE, None),
    "erf": _function(series.ERF, _special("erf"), _sympy("erf"), _monotone, _ANY, None),
    "sigmoid": _function(
        series.SIGMOID,
        lambda x: np.exp(-np.logaddexp(0, -x)),
        lambda u: 1 / (1 + _sympy("exp")(-u)),
        _monotone,
        _ANY,
        _sloped(lambda u: series.SIGMOID.higher(clearance(u), 1)[0]),
    ),
    "softplus": _function(
        series.SOFTPLUS,
        lambda x: np.logaddexp(0, x),
        lambda u: _sympy("log")(1 + _sympy("exp")(u)),
        _monotone,
        _ANY,
        None,
    ),
    "abs": Operation(
        value=abs,
        floats=np.abs,
        symbolic=abs,
        enclosure=lambda u: (clearance(u), magnitude(u)),
        series=lambda u, order: maximum(u, -u),
        curve=None,
        domain=_ANY,
        smoothness=replace(_GENTLE, kinks=lambda u: u[0] <= 0 <= u[1]),
    ),
}
"""The functions of one argument that a user may write."""


def _arithmetic(value: Callable[..., Any], **pieces: Any) -> Operation:
    """An operation that Python's own operator computes on every kind of number."""
    return Operation(value=value, floats=value, symbolic=value, curve=None, domain=_ANY, **pieces)


def _choice(
    value: Callable[..., Any],
    floats: Callable[..., Any],
    symbolic: Callable[..., Any],
    series: Callable[..., Model],
) -> Operation:
    return Operation(
        value=value,
        floats=floats,
        symbolic=symbolic,
        enclosure=lambda u, v: (value(u[0], v[0]), value(u[1], v[1])),
        series=series,
        curve=None,
        domain=_ANY,
        smoothness=_CHOICE,
    )


ARITHMETIC: dict[str, Operation] = {
    "+": _arithmetic(
        operator.add,
        enclosure=lambda u, v: (u[0] + v[0], u[1] + v[1]),
        series=lambda u, v, order: u.plus(v),
        smoothness=_ADDITIVE,
    ),
    "-": _arithmetic(
        operator.sub,
        enclosure=lambda u, v: (u[0] - v[1], u[1] - v[0]),
        series=lambda u, v, order: u.plus(v, -ONE),
        smoothness=_ADDITIVE,
    ),
    "*": _arithmetic(
        operator.mul,
        enclosure=lambda u, v: [a * b for a in u for b in v],
        series=Model.times,
        smoothness=Smoothness(
            lambda spans, moves: magnitude(spans[0]) * moves[1] + magnitude(spans[1]) * moves[0],
            None,
        ),
    ),
    "min": _choice(min, np.minimum, _sympy("Min"), lambda u, v, order: -maximum(-u, -v)),
    "max": _choice(max, np.maximum, _sympy("Max"), lambda u, v, order: maximum(u, v)),
}
"""The operations of two arguments. Their `value` and `enclosure` are exact on fractions."""

OPERATIONS: dict[str, Operation] = {
    **FUNCTIONS,
    **ARITHMETIC,
    "root": analytic(
        series.power,
        operator.pow,
        operator.pow,
        _monotone,
        _BASE,
        Smoothness(_root_move, lambda u, p: u[0] <= 0),
    ),
    "xlogx": _function(
        series.XLOGX,
        lambda x: x * np.log(np.where(x > 0, x, 1)),
        lambda u: u if u == 0 else u * _sympy("log")(u),
        _xlogx_turns,
        Allowed(None, low=0),
        Smoothness(_xlogx_move, lambda u: u[0] <= 0),
    ),
}


def _power(k: int) -> Operation:
    """x^k for a whole number k. Its `enclosure` is exact on fractions."""

    def slope(u: Interval) -> arb:
        return abs(k) * (magnitude(u) if k > 0 else clearance(u)) ** (k - 1) if k else ZERO

    def turns(u: Interval) -> list[arb]:
        return [0 * u[0]] if k > 0 and u[0] < 0 < u[1] else []

    power = _function(
        series.power(k), lambda x: x ** float(k), lambda u: u**k, turns, _NONZERO, _sloped(slope)
    )
    if k < 0:
        return power
    return replace(power, domain=_ANY, series=lambda u, order: whole_power(u, k, order))


DIVIDED = "slope of "
"""The prefix of a divided difference. Stored witnesses depend on it, by the order of terms."""
FAMILIES: dict[str, Callable[[int], Operation]] = {
    "power": cache(_power),
    **{
        DIVIDED + name: cache(partial(divided_difference, g))
        for name, g in OPERATIONS.items()
        if g.curve
    },
}
"""The operations that also depend on a whole number: a power, or a divided difference's order."""
