"""Number types whose values are formulas: sympy expressions and z3 terms."""

import numbers
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy
import z3

from lemmaformer.errors import InputError
from lemmaformer.evaluate.numbers import Numbers
from lemmaformer.network.scalars import as_weight, exact_text, scalar

EXP, LOG = (z3.Function(name, z3.RealSort(), z3.RealSort()) for name in ("exp", "log"))
"""To z3 these are unknown functions. The prover `smt` knows what is true of them."""


@dataclass(frozen=True)
class Symbolic(Numbers):
    """sympy expressions. A ReLU whose sign is not known stays `Max(0, x)`."""

    def convert(self, value: Any) -> Any:
        return sympy.sympify(scalar(value), strict=True)

    def relu(self, x: Any) -> Any:
        for form in (x, sympy.expand(x)):
            if form.is_nonnegative:
                return form
            if form.is_nonpositive:
                return sympy.S.Zero
        return sympy.Max(0, x, evaluate=False)

    def exp(self, x: Any) -> Any:
        return sympy.exp(x)

    def _same(self, x: Any, y: Any) -> bool:
        return bool(as_weight(x) == as_weight(y))  # Two infinite logits are not equal.

    def _top(self, logits: Sequence[Any]) -> Any:
        return 0


@dataclass(frozen=True)
class Solver(Numbers):
    """z3 terms over the reals. Inputs and weights may also be sympy expressions."""

    def convert(self, value: Any) -> Any:
        return to_z3(value)

    def relu(self, x: Any) -> Any:
        return z3.If(x > 0, x, 0)

    def exp(self, x: Any) -> Any:
        return z3.RealVal(1) if self._same(to_z3(x), 0) else EXP(to_z3(x))

    def log(self, x: Any) -> Any:
        """Return the natural logarithm of x."""
        return LOG(to_z3(x))

    def _same(self, x: Any, y: Any) -> bool:
        return bool(z3.is_true(z3.simplify(x == y)))

    def _top(self, logits: Sequence[Any]) -> Any:
        return logits[0]  # A solver then reasons about the gaps, on which a softmax depends.


_LONG, _SMALLEST = 12, Fraction(1, 10**308)
_PRIME = 2**61 - 1
_FOLDS = {
    sympy.Add: operator.add,
    sympy.Mul: operator.mul,
    sympy.Max: lambda a, b: z3.If(a >= b, a, b),
    sympy.Min: lambda a, b: z3.If(a <= b, a, b),
    sympy.And: z3.And,
    sympy.Or: z3.Or,
    sympy.Implies: z3.Implies,
    sympy.Eq: operator.eq,
    sympy.Ne: operator.ne,
    sympy.Le: operator.le,
    sympy.Lt: operator.lt,
    sympy.Ge: operator.ge,
    sympy.Gt: operator.gt,
}


def looks_rounded(value: Fraction) -> bool:
    """Tell whether a number is the long decimal that a float prints as, and that float is not it.

    >>> [looks_rounded(Fraction(str(x))) for x in (1 / 3, 0.1 + 0.2, 0.1, 1e-20, 2.0**-20)]
    [True, True, False, False, False]
    """
    if not _SMALLEST < abs(value) < 1 / _SMALLEST:
        return False
    shown = Decimal(repr(float(value)))
    is_long = len(shown.normalize().as_tuple().digits) >= _LONG
    return is_long and Fraction(shown) == value != Fraction(float(value))


def to_z3(value: Any) -> Any:
    """Translate a number, or a sympy formula built from +, ×, /, min, max, abs, exp and log.

    The sympy symbol named x becomes `z3.Real("x")`. Its assumptions are not part of the term.
    """
    if z3.is_expr(value):
        return value
    if isinstance(value, bool | sympy.logic.boolalg.BooleanAtom):
        return z3.BoolVal(bool(value))
    is_exact = isinstance(value, str | numbers.Rational)
    value = value if isinstance(value, sympy.Basic) and not value.is_Rational else scalar(value)
    if isinstance(value, Fraction):
        if is_exact and looks_rounded(value):  # No part of this product looks like a float.
            return z3.RealVal(exact_text(value / _PRIME)) * _PRIME
        return z3.RealVal(exact_text(value))
    if value.is_Symbol:
        return z3.Real(f"{value.name}!{value.dummy_index}" if value.is_Dummy else value.name)
    if value.func in _FOLDS:
        return reduce(_FOLDS[value.func], map(to_z3, value.args))
    if value is sympy.E:
        return EXP(1)
    if value.func in (sympy.exp, sympy.log):
        return (EXP if value.func is sympy.exp else LOG)(to_z3(value.args[0]))
    if value.func is sympy.Not:
        return z3.Not(to_z3(value.args[0]))
    if value.func is sympy.Abs:
        return z3.Abs(to_z3(value.args[0]))
    if value.is_Pow and value.exp.is_Integer:
        power = reduce(operator.mul, [to_z3(value.base)] * abs(int(value.exp)), z3.RealVal(1))
        return power if value.exp >= 0 else 1 / power
    if value.func is sympy.Piecewise and value.args[-1].cond is sympy.true:
        term = to_z3(value.args[-1].expr)
        for branch, condition in value.args[-2::-1]:
            term = z3.If(to_z3(condition), to_z3(branch), term)
        return term
    raise InputError(
        f"z3 cannot express {value}. Name it by a new symbol, and state what you know of that "
        "symbol as a hypothesis: s >= 0 and s**2 == x for a root, say."
    )
