"""Statements about all real numbers, decided by z3."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from typing import Any

import sympy
import z3

from lemmaformer.errors import InputError
from lemmaformer.evaluate.symbolic import to_z3
from lemmaformer.evidence.confirming import near
from lemmaformer.evidence.definedness import conditions
from lemmaformer.evidence.exponentials import UNKNOWN, solve_with_exp
from lemmaformer.evidence.formulas import (
    bottom_up,
    instance,
    refuse_unfaithful_sympy,
    refuse_unfaithful_z3,
)
from lemmaformer.evidence.outcome import Outcome, grade_at

_SIGNS = {
    "positive": lambda x: x > 0,
    "negative": lambda x: x < 0,
    "nonnegative": lambda x: x >= 0,
    "nonpositive": lambda x: x <= 0,
    "nonzero": lambda x: x != 0,
}
_CALL = re.compile(r"\((exp|log)\s")
_TRIES = 60
"""How many points are looked at in search of one that the symbols' declarations allow."""


def smt(goal: Any, *, given: Iterable[Any] = (), sizes: str, seconds: float = 300) -> Outcome:
    """Decide whether `goal` follows from the hypotheses `given`, for all values of the variables.

    Formulas are z3's or sympy's, and a list of goals must all hold. The sign that a sympy symbol
    was declared with is a hypothesis too. A proof covers all reals of that sign, from 1 on for a
    positive integer; a refutation meets all that was declared, such as being even.

    A divisor that the hypotheses allow to be 0 is listed in the outcome's `assumes`. The claim
    stays undecided if nothing meets its hypotheses or the premise of a goal, if the solver gives
    up, and if it fails only by dividing by zero.

    Formulas may have exp and log. The solver then uses that exp is positive, increasing and convex,
    and turns sums into products. It refutes only at a point that Arb confirms.

    >>> from lemmaformer.evidence import ALL
    >>> x, y = z3.Reals("x y")
    >>> smt(x * y <= 1, given=[x + y == 2], sizes=ALL)
    holds (z3)
    >>> smt(x / y + 1 > x / y, sizes=ALL).assumes
    ('y ≠ 0',)
    >>> t = sympy.Symbol("t", positive=True)
    >>> smt(sympy.log(t) <= t - 1, sizes=ALL)
    holds (z3)
    """
    grade = grade_at(sizes)
    goals = list(goal) if isinstance(goal, Iterable) else [goal]
    given = list(given)
    refuse_unfaithful_sympy(goals, given)
    world = World([*goals, *given], given, seconds)
    goals = [to_z3(g) for g in goals]
    formulas = [*world.hypotheses, *goals]
    terms = list(bottom_up(formulas))
    refuse_unfaithful_z3([term for term, _ in terms])

    def answer(status: Any, detail: str = "", **more: Any) -> Outcome:
        return Outcome(status, grade, "z3", sizes, detail, **more)

    consistent, _ = world.example()
    if consistent == z3.unsat:
        return answer("undecided", "the hypotheses contradict each other")
    if consistent != z3.sat:
        return answer("undecided", "the hypotheses could not be shown consistent")
    doubts = [c for c in conditions(formulas, terms) if not world.proves(c.formula)]
    defined = [doubt.formula for doubt in doubts]
    if doubts and world.example(*defined)[0] != z3.sat:
        needs = " and ".join(doubt.text for doubt in doubts)
        return answer("undecided", f"it is undefined unless {needs}, and no such case was found")

    against = z3.Not(z3.And(goals))
    found, model = world.solve(against)
    if found == z3.unsat:
        for each in goals:
            if all(case and world.example(*defined, *case)[0] != z3.sat for case in _cases(each)):
                return answer("undecided", "no case meets the premise, so the claim says nothing")
        return answer("holds", assumes=tuple(doubt.text for doubt in doubts))
    if found != z3.sat and not (doubts and world.has_exp):
        return answer("undecided", "the solver gave up")
    if doubts and world.solve(against, *defined)[0] == z3.unsat:
        if any(not doubt.text.endswith("≠ 0") for doubt in doubts):
            needs = " and ".join(doubt.text for doubt in doubts)
            return answer("undecided", f"it can fail only where it is undefined; assume {needs}")
        return answer("undecided", "it can fail only by dividing by zero; exclude that")
    if doubts or world.misfit(model):
        found, model = world.example(against, *defined)
    if found == z3.sat:
        variables = [v for v in model if not v.arity() and not v.name().startswith(UNKNOWN)]
        point = ", ".join(sorted(f"{v} = {model[v]}" for v in variables))
        return answer("refuted", refutation=point or "no variable matters")
    world.refuse_special_symbols()
    if any(symbol.is_integer for symbol in world.symbols):
        return answer("undecided", "it fails for reals, and no integer was found at which it fails")
    return answer("undecided", "the solver gave up")


def meets(value: Any, symbol: Any) -> bool:
    """Tell whether a sympy number is all that a symbol was declared to be."""
    return all(getattr(value, f"is_{fact}") == t for fact, t in symbol.assumptions0.items())


class World:
    """Some hypotheses, with what the sympy symbols of some formulas were declared to be."""

    def __init__(self, formulas: Sequence[Any], given: Sequence[Any], seconds: float) -> None:
        symbols = {s for formula in formulas for s in getattr(formula, "free_symbols", ())}
        if len({str(to_z3(symbol)) for symbol in symbols}) < len(symbols):
            raise InputError("two sympy symbols have one name and different assumptions.")
        self.symbols = sorted(symbols, key=sympy.default_sort_key)
        self.hypotheses = [*map(to_z3, given), *(f for s in self.symbols for f in _declared(s))]
        self.has_exp = any(_CALL.search(to_z3(formula).sexpr()) for formula in formulas)
        self._seconds = seconds
        # No rational meets q = exp(t), and no ball could confirm it. So q gives way to exp(t).
        self._named: list[tuple[Any, Any]] = []
        special = [to_z3(s) for s in self.symbols if s.is_integer or not _is_plain(s)]
        for hypothesis in self.hypotheses if self.has_exp else ():
            self._named += _naming(self._spelled_out(hypothesis), special)[:1]
        self.symbols = [s for s in self.symbols if self._spelled_out(to_z3(s)).eq(to_z3(s))]

    def _spelled_out(self, formula: Any) -> Any:
        for pair in self._named:
            formula = z3.substitute(formula, pair)
        return formula

    def solve(self, *formulas: Any) -> tuple[Any, Any]:
        """Look for reals that meet the hypotheses and the formulas: z3's answer, and its model."""
        formula, end = z3.And([*self.hypotheses, *formulas]), time.monotonic() + self._seconds
        if self.has_exp:
            return solve_with_exp(self._spelled_out(formula), lambda plain: _solve(plain, end))
        return _solve(formula, end)

    def proves(self, formula: Any) -> bool:
        """Tell whether the formula was shown to follow from the hypotheses."""
        return bool(self.solve(z3.Not(formula))[0] == z3.unsat)

    def example(self, *formulas: Any) -> tuple[Any, Any]:
        """As `solve`, but each symbol's value is all that the symbol was declared to be."""
        branches, complete = [list(formulas)], True
        for _ in range(_TRIES):
            branch = branches.pop(0)
            found, model = self.solve(*branch)
            complete &= found != z3.unknown
            if found == z3.sat:
                symbol = self.misfit(model)
                if symbol is None:
                    return found, model
                branches += ([*branch, side] for side in _around(symbol, model))
            if not branches:
                return z3.unsat if complete else z3.unknown, None
        if all(map(_is_plain, self.symbols)):
            return self.solve(
                *formulas, *(z3.IsInt(to_z3(s)) for s in self.symbols if s.is_integer)
            )
        return z3.unknown, None

    def misfit(self, model: Any) -> Any:
        """Return a symbol whose value in the model goes against its declaration, or None."""
        for symbol in self.symbols:
            value, is_rational = _value(symbol, model)
            # Of an irrational number z3 gives a root, for which another stands in here.
            if not meets(value if is_rational else sympy.sign(value) * sympy.sqrt(2), symbol):
                return symbol
        return None

    def refuse_special_symbols(self) -> None:
        """Refuse a symbol of which more was declared than a proof can use."""
        for symbol in self.symbols:
            if not _is_plain(symbol):
                raise InputError(
                    f"z3 cannot use all that {symbol} was declared to be. Declare it real or "
                    "integer, and give the rest as a hypothesis: Eq(n, 2 * k) for an even n, say."
                )


def _naming(hypothesis: Any, special: Sequence[Any]) -> list[tuple[Any, Any]]:
    """If a hypothesis names a term with exp or log by a real variable, return the two."""
    sides = hypothesis.children() if z3.is_eq(hypothesis) else []
    return [
        (name, term)
        for name, term in permutations(sides, 2)
        if z3.is_const(name) and z3.is_app_of(name, z3.Z3_OP_UNINTERPRETED) and z3.is_real(name)
        if _CALL.search(term.sexpr())
        if not any(map(name.eq, [*special, *(part for part, _ in bottom_up([term]))]))
    ]


def _solve(formula: Any, end: float) -> tuple[Any, Any]:
    # A context of its own makes the search independent of whatever was solved before.
    context = z3.Context()
    solver = z3.Solver(ctx=context)
    solver.set(timeout=max(1, int(1000 * (end - time.monotonic()))))
    solver.add(formula.translate(context))
    found = solver.check()
    return found, solver.model().translate(z3.main_ctx()) if found == z3.sat else None


def _declared(symbol: Any) -> Iterator[Any]:
    if symbol.is_real is False:
        raise InputError(f"z3 decides claims about real numbers, and {symbol} is not real.")
    term = to_z3(symbol)
    yield from (fact(term) for sign, fact in _SIGNS.items() if getattr(symbol, f"is_{sign}"))
    least = 2 if symbol.is_even or symbol.is_prime or symbol.is_composite else 1
    if symbol.is_integer and symbol.is_positive:
        yield term >= least
    if symbol.is_integer and symbol.is_negative:
        yield term <= -least


def _is_plain(symbol: Any) -> bool:
    """Tell whether a declaration says no more than a sign, and being real or an integer."""
    facts = {f: True for f in (*_SIGNS, "real", "integer") if getattr(symbol, f"is_{f}")}
    return bool(sympy.Dummy(**facts).assumptions0 == symbol.assumptions0)


def _value(symbol: Any, model: Any) -> tuple[Any, bool]:
    """Return a symbol's value, or a rational near it, and whether it is the value itself."""
    value = model.eval(to_z3(symbol), model_completion=True)
    is_rational = z3.is_rational_value(value)
    return sympy.Rational(near(value, model)), is_rational


def _around(symbol: Any, model: Any) -> list[Any]:
    """Split the symbol's range in two, leaving out its value and no value that it may take."""
    term = to_z3(symbol)
    if not symbol.is_integer:
        value = model.eval(term, model_completion=True)
        return [term < value, term > value]
    value, is_rational = _value(symbol, model)
    below = int(sympy.floor(value))
    return [term <= below - (is_rational and value.is_Integer), term >= below + 1]


def _cases(goal: Any) -> Iterator[list[Any]]:
    """Yield the premises under which a goal asserts something, one list for each assertion."""
    if z3.is_quantifier(goal) and goal.is_forall():
        yield from _cases(instance(goal))
    elif z3.is_implies(goal):
        yield from ([goal.arg(0), *case] for case in _cases(goal.arg(1)))
    elif z3.is_and(goal):
        yield from (case for member in goal.children() for case in _cases(member))
    else:
        yield []
