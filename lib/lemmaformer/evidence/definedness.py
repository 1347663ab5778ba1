"""Where a z3 formula has a meaning.

z3 gives 1/0 and the root of a negative number some value of its own. A claim about such a value
says nothing, so the provers ask what must hold for each quotient, power and logarithm to be
defined.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import z3

from lemmaformer.evaluate.symbolic import LOG

_QUOTIENTS = (z3.Z3_OP_DIV, z3.Z3_OP_IDIV, z3.Z3_OP_MOD, z3.Z3_OP_REM)


@dataclass(frozen=True)
class Condition:
    """What one operation needs: as a reader sees it, and as a formula.

    The formula also holds wherever the operation is not reached, as in an `If`'s other branch.
    """

    text: str
    formula: Any


def conditions(formulas: Sequence[Any], terms: Sequence[tuple[Any, list[Any]]]) -> list[Condition]:
    """List what must hold for all the formulas to be defined, given their `bottom_up` terms."""
    needs = {term.get_id(): need for term, _ in terms if (need := _need(term)) is not None}
    found = []
    for text in sorted({text for text, _ in needs.values()}):
        defined: dict[int, Any] = {}
        for term, children in terms:
            below = [defined.get(child.get_id()) for child in children]
            facts = [_reached(term, children, below)] if any(b is not None for b in below) else []
            if term.get_id() in needs and needs[term.get_id()][0] == text:
                facts.append(needs[term.get_id()][1])
            if facts:
                defined[term.get_id()] = z3.And(facts)
        tops = [defined[f.get_id()] for f in formulas if f.get_id() in defined]
        found.append(Condition(text, z3.And(tops)))
    return found


def _need(term: Any) -> tuple[str, Any] | None:
    """Return what the operation at the top of a term needs, unless that plainly holds."""
    kind = term.decl().kind() if z3.is_app(term) else None
    if kind in _QUOTIENTS:
        subject, relation, fact = term.arg(1), "≠", term.arg(1) != 0
    elif kind == z3.Z3_OP_POWER:
        subject, power = term.arg(0), term.arg(1)
        whole = power.is_int() or z3.is_true(z3.simplify(z3.IsInt(power)))
        if whole:
            relation, fact = "≠", z3.Or(power >= 0, subject != 0)
        elif z3.is_true(z3.simplify(power > 0)):
            relation, fact = "≥", subject >= 0
        else:
            relation, fact = ">", subject > 0
    elif kind == z3.Z3_OP_UNINTERPRETED and term.decl() == LOG:
        subject, relation, fact = term.arg(0), ">", term.arg(0) > 0
    else:
        return None
    if z3.is_true(z3.simplify(fact)):
        return None
    return f"{' '.join(str(subject).split())} {relation} 0", fact


def _reached(term: Any, children: list[Any], below: list[Any]) -> Any:
    """Say that a term is defined, given where its children are. None stands for everywhere."""
    fine = [z3.BoolVal(True) if fact is None else fact for fact in below]
    if z3.is_app_of(term, z3.Z3_OP_ITE):
        return z3.And(fine[0], z3.If(children[0], fine[1], fine[2]))
    if z3.is_implies(term):
        return z3.And(fine[0], z3.Implies(children[0], fine[1]))
    if z3.is_and(term) or z3.is_or(term):
        # One defined member may settle the matter, as in `Or(x == 0, x / x == 1)`.
        settles = [z3.And(f, c == z3.is_or(term)) for f, c in zip(fine, children, strict=True)]
        return z3.Or(z3.And(fine), *settles)
    return z3.And(fine)
