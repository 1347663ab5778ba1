"""Whether a z3 formula is true at a model's point, with the real exp and log.

What has neither is evaluated by z3, exactly. The rest is evaluated in Arb's balls, and a truth
value that they leave in doubt is None.
"""

import operator
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import flint
import z3

from lemmaformer.evaluate.numbers import Balls
from lemmaformer.evaluate.symbolic import EXP, LOG
from lemmaformer.evidence.formulas import bottom_up

_BALLS, _DIGITS = Balls(512), 100
_ARITHMETIC = {
    z3.Z3_OP_ADD: operator.add,
    z3.Z3_OP_SUB: operator.sub,
    z3.Z3_OP_MUL: operator.mul,
    z3.Z3_OP_DIV: operator.truediv,
    z3.Z3_OP_POWER: operator.pow,
}
_RELATIONS = {
    z3.Z3_OP_LE: (operator.le, operator.gt),
    z3.Z3_OP_LT: (operator.lt, operator.ge),
    z3.Z3_OP_GE: (operator.ge, operator.lt),
    z3.Z3_OP_GT: (operator.gt, operator.le),
    z3.Z3_OP_EQ: (operator.eq, operator.ne),
    z3.Z3_OP_DISTINCT: (operator.ne, operator.eq),
}
"""Each relation with its negation. Between balls, either is True only if it is certain."""


def confirmed(formula: Any, model: Any) -> bool:
    """Tell whether the formula is certainly true at the model's values of its variables."""
    values: dict[int, Any] = {}

    def value(term: Any) -> Any:
        return values[term.get_id()] if term.get_id() in values else _exactly(term, model)

    terms = list(bottom_up([formula]))  # An ID is a term's own only while the term is kept.
    with _BALLS.active():
        for term, children in terms:
            is_call = z3.is_app(term) and term.decl() in (EXP, LOG)
            if is_call or any(child.get_id() in values for child in children):
                found = _apply(term, list(map(value, children))) if z3.is_app(term) else None
                is_undefined = isinstance(found, flint.arb) and not found.is_finite()
                values[term.get_id()] = None if is_undefined else found
        return value(formula) is True


def near(term: Any, model: Any) -> Fraction:
    """Return a term's value in a model, to 100 places if it is irrational."""
    value = model.eval(term, model_completion=True)
    return Fraction((value.approx(_DIGITS) if z3.is_algebraic_value(value) else value).as_string())


def _exactly(term: Any, model: Any) -> Any:
    value = model.eval(term, model_completion=True)
    if z3.is_true(value) or z3.is_false(value):
        return z3.is_true(value)
    if z3.is_rational_value(value) or z3.is_int_value(value):
        return _BALLS.convert(near(value, model))
    if z3.is_algebraic_value(value):
        return _BALLS.convert(near(value, model)) + flint.arb(0, 10.0 ** (1 - _DIGITS))
    return None


def _apply(term: Any, values: Sequence[Any]) -> Any:
    kind, unsure = term.decl().kind(), any(value is None for value in values)
    if kind == z3.Z3_OP_IMPLIES:
        kind, values = z3.Z3_OP_OR, [None if values[0] is None else not values[0], values[1]]
    if kind in (z3.Z3_OP_AND, z3.Z3_OP_OR):
        settles = kind == z3.Z3_OP_OR
        return settles if any(v is settles for v in values) else None if unsure else not settles
    if kind == z3.Z3_OP_ITE:
        condition, first, second = values
        if condition is not None:
            return first if condition else second
        balls = isinstance(first, flint.arb) and isinstance(second, flint.arb)
        return first.union(second) if balls else None
    if unsure:
        return None
    if kind in _RELATIONS and len(values) == 2:
        values = [0, 0] if term.arg(0).eq(term.arg(1)) else values
        holds, fails = (relation(*values) for relation in _RELATIONS[kind])
        return True if holds else False if fails else None
    if kind in _ARITHMETIC:
        return reduce(_ARITHMETIC[kind], values)
    if kind == z3.Z3_OP_NOT:
        return not values[0]
    if kind == z3.Z3_OP_UMINUS:
        return -values[0]
    if kind == z3.Z3_OP_TO_REAL:
        return values[0]
    if term.decl() in (EXP, LOG):
        return values[0].exp() if term.decl() == EXP else values[0].log()
    return None
