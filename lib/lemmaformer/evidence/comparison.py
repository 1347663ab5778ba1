"""Comparisons of finitely many numbers.

The grade follows from the numbers themselves. Rationals, Arb balls and sympy constants such as
`sqrt(2)` are compared rigorously, which is an `enclosure`. A float or an mpmath number
was rounded on its way here, which makes a `sample`. With `sizes`, a rigorous comparison
is the whole claim at those sizes, as when a width is counted: it is a `proof-at-size`, or with
`ALL`, for a claim that has no free size, a `proof`.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias

import flint
import numpy as np
import sympy

from lemmaformer.errors import InputError
from lemmaformer.evaluate.numbers import Balls, ball_bounds
from lemmaformer.evidence.outcome import TOO_WIDE, Grade, Outcome, grade_at
from lemmaformer.evidence.pairs import paired, rounded
from lemmaformer.network.boxes import Span
from lemmaformer.network.scalars import rational, short_text

Test: TypeAlias = Callable[[Fraction, Fraction], bool | None]
"""Given bounds on left - right: True if the claim holds, False if it fails, None if unsure."""

_BITS = 4096
_FUNCTIONS = {
    sympy.exp: "exp",
    sympy.log: "log",
    sympy.sin: "sin",
    sympy.cos: "cos",
    sympy.tan: "tan",
    sympy.atan: "atan",
    sympy.tanh: "tanh",
    sympy.erf: "erf",
    sympy.erfc: "erfc",
    sympy.gamma: "gamma",
    sympy.Abs: "__abs__",
}
_FOLDS = {sympy.Add: "__add__", sympy.Mul: "__mul__", sympy.Max: "max", sympy.Min: "min"}


def equal(left: Any, right: Any, *, sizes: str | None = None) -> Outcome:
    """Check that numbers, or nested lists of them, are exactly equal."""

    def test(low: Fraction, high: Fraction) -> bool | None:
        return _decide(low == high == 0, low > 0 or high < 0)

    return _compare(left, right, test, "=", sizes)


def at_most(left: Any, right: Any, *, sizes: str | None = None) -> Outcome:
    """Check left ≤ right, entry by entry.

    >>> at_most(Fraction(7, 5), sympy.sqrt(2)).evidence, at_most(1.4, sympy.sqrt(2)).evidence
    ('enclosure', 'sample')
    """
    return _compare(left, right, lambda low, high: _decide(high <= 0, low > 0), "≤", sizes)


def below(left: Any, right: Any, *, sizes: str | None = None) -> Outcome:
    """Check left < right, entry by entry."""
    return _compare(left, right, lambda low, high: _decide(high < 0, low >= 0), "<", sizes)


def close(left: Any, right: Any, *, within: Any, sizes: str | None = None) -> Outcome:
    """Check |left - right| ≤ within, entry by entry. A ball must be narrow enough to show it."""
    least, most = _interval(within) or (None, None)
    if least is None or most is None or least < 0:
        raise InputError(f"a tolerance must be a finite number from 0, not {within}.")

    def test(low: Fraction, high: Fraction) -> bool | None:
        return _decide(-least <= low and high <= least, low > most or high < -most)

    return _compare(left, right, test, f"within {short_text(most)} of", sizes)


def _decide(holds: bool, fails: bool) -> bool | None:
    return True if holds else False if fails else None


def _compare(left: Any, right: Any, test: Test, relation: str, sizes: str | None) -> Outcome:
    pairs = paired(left, right)
    grade: Grade = "enclosure" if sizes is None else grade_at(sizes)
    prover = "exact arithmetic"
    if any(rounded(a) or rounded(b) for a, b in pairs):
        grade, prover = "sample", "floating point"
    elif any(isinstance(x, flint.arb) or _irrational(x) for pair in pairs for x in pair):
        prover = "ball arithmetic"
    unsure = None
    for a, b in pairs:
        x, y = _interval(a), _interval(b)
        if x is None or y is None:
            unsure = "a side is not a finite number"
            continue
        same = _irrational(a) and _irrational(b) and sympy.expand(a - b) == 0
        verdict = test(Fraction(0), Fraction(0)) if same else test(x[0] - y[1], x[1] - y[0])
        if verdict:
            continue
        story = f"{short_text(sum(x) / 2)} {relation} {short_text(sum(y) / 2)}"
        if verdict is False:
            return Outcome("refuted", grade, prover, sizes or "", refutation=f"not {story}")
        unsure = f"{TOO_WIDE} to show {story}"
    if unsure:
        return Outcome("undecided", grade, prover, sizes or "", unsure)
    return Outcome("holds", grade, prover, sizes or "")


def _irrational(value: Any) -> bool:
    return isinstance(value, sympy.Basic) and not value.is_Rational and not value.is_Float


def _interval(value: Any) -> Span | None:
    """Return exact bounds on a number, or None if it is not finite."""
    if _irrational(value):
        with Balls(_BITS).active():
            value = _ball(value)
    if isinstance(value, flint.arb):
        return _ends(value) if value.is_finite() else None
    if isinstance(value, float | np.floating) and not np.isfinite(value):
        return None
    exact = Fraction(int(value)) if isinstance(value, np.bool_) else rational(value)
    return exact, exact


def _ends(ball: Any) -> Span:
    """Return a ball's ends. A part below 2^-1000000, too long to write out, is rounded outward."""
    (_, low), (_, wide) = ball.mid().man_exp(), ball.rad().man_exp()
    if min(low, wide) > -2_000_000:
        return ball_bounds(ball)
    tiny = Fraction(1, 1 << 1_000_000)
    if ball.abs_upper() < flint.arb(2) ** -1_000_000:
        return (Fraction(0) if ball >= 0 else -tiny), (Fraction(0) if ball <= 0 else tiny)
    if low > -2_000_000:
        middle, _ = ball_bounds(ball.mid())
        return middle - tiny, middle + tiny
    _, size = ball_bounds(ball.abs_upper())
    return -size, size


def _ball(constant: Any) -> Any:
    """Enclose a sympy constant."""
    if constant.is_Rational or constant.is_Float:
        return Balls().convert(constant)
    if constant is sympy.pi:
        return flint.arb.pi()
    if constant is sympy.E:
        return flint.arb(1).exp()
    if constant.is_Pow:
        power = int(constant.exp) if constant.exp.is_Integer else _ball(constant.exp)
        return _ball(constant.base) ** power
    if constant.func in _FUNCTIONS:
        return getattr(_ball(constant.args[0]), _FUNCTIONS[constant.func])()
    if constant.func in _FOLDS:
        result, *rest = map(_ball, constant.args)
        for ball in rest:
            result = getattr(result, _FOLDS[constant.func])(ball)
        return result
    raise InputError(f"cannot enclose {constant}. For symbols, use `identity` or `smt`.")
