"""Formulas that do not say what their author wrote, and the walk over a z3 formula.

Python and sympy compute before a prover sees a claim. They round floats, and they settle some
comparisons by themselves. z3 reads `/` between integers as rounding down.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import sympy
import z3

from lemmaformer.errors import InputError
from lemmaformer.evaluate.symbolic import looks_rounded

_EXACTLY = "Write it exactly: sympy.Rational(1, 3) in a sympy formula, z3.Q(1, 3) in z3's."


def refuse_unfaithful_sympy(goals: Sequence[Any], given: Sequence[Any]) -> None:
    """Refuse a formula that Python or sympy has settled, or may have rounded."""
    if not goals or any(isinstance(formula, bool) for formula in [*goals, *given]):
        raise InputError(
            "z3 needs formulas, and got none, or a bare True or False. "
            "For sympy expressions write Eq(a, b), not a == b."
        )
    for goal in goals:
        if goal is sympy.true or goal is sympy.false:
            raise InputError(
                f"sympy turned a goal into {goal} before z3 saw it, perhaps by rounding a float. "
                "Use exact numbers, and keep the formula whole, as in Le(a, b, evaluate=False)."
            )
    for formula in [*goals, *given]:
        if isinstance(formula, sympy.Basic) and formula.has(sympy.Float):
            raise InputError(f"{formula} has a float, which sympy may have rounded. {_EXACTLY}")


def refuse_unfaithful_z3(terms: Sequence[Any]) -> None:
    """Refuse a division of integers, and a number that looks like a rounded float."""
    for term in terms:
        if z3.is_idiv(term):
            raise InputError(
                f"z3 rounds {term} down, since both sides are integers. For the true quotient "
                "write z3.ToReal(a) / b, and put z3.ToInt around that to round it down."
            )
        if z3.is_rational_value(term) and looks_rounded(value := Fraction(term.as_string())):
            raise InputError(f"{float(value)!r} looks like a rounded float. {_EXACTLY}")


def instance(quantified: Any) -> Any:
    """Return the body of a quantified formula, with a constant for each bound variable."""
    constants = [
        z3.Const(f"{quantified.var_name(i)}′", quantified.var_sort(i))
        for i in reversed(range(quantified.num_vars()))
    ]
    return z3.substitute_vars(quantified.body(), *constants)


def bottom_up(formulas: Sequence[Any]) -> Iterator[tuple[Any, list[Any]]]:
    """Yield each subterm once, after its children and with them. Networks are too deep to recur."""
    seen: set[int] = set()
    waiting: list[tuple[Any, list[Any] | None]] = [(formula, None) for formula in formulas]
    while waiting:
        term, children = waiting.pop()
        if children is not None:
            yield term, children
        elif term.get_id() not in seen:
            seen.add(term.get_id())
            children = [instance(term)] if z3.is_quantifier(term) else term.children()
            waiting += [(term, children), *((child, None) for child in children)]
