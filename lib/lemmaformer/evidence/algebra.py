"""Identities, decided by sympy."""

import random
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import sympy
import z3

from lemmaformer.errors import InputError
from lemmaformer.evaluate.symbolic import Symbolic, to_z3
from lemmaformer.evidence.existence import denominators, missing_value
from lemmaformer.evidence.outcome import Outcome, grade_at
from lemmaformer.evidence.pairs import paired, rounded
from lemmaformer.evidence.solver import World, meets
from lemmaformer.network import rational

_SECONDS = 60


def identity(left: Any, right: Any, *, sizes: str, given: Iterable[Any] = ()) -> Outcome:
    """Decide whether two sympy expressions, or matrices of them, agree for all their symbols.

    It holds if each difference simplifies to zero, and is refuted by a rational point, within
    the symbols' assumptions, at which one is not zero. Otherwise it is undecided.

    A denominator that may be 0 is listed in the outcome's `assumes`, unless the declarations of
    real symbols, or the hypotheses `given`, exclude that. One that is always 0 is refused.
    An integral that may diverge, or a `Piecewise` with a hole, leaves the claim undecided.
    A float proves nothing: one like 0.5, which is exactly what it shows, makes a `sample`, and
    any other leaves the claim undecided.

    >>> from lemmaformer.evidence import ALL
    >>> x = sympy.Symbol("x", real=True)
    >>> identity((x + 1) ** 2, x**2 + 2 * x + 1, sizes=ALL)
    holds (sympy)
    >>> identity((x**2 - 1) / (x - 1), x + 1, sizes=ALL).assumes
    ('x - 1 ≠ 0',)
    """
    grade, given, pairs = grade_at(sizes), list(given), paired(left, right)

    def answer(status: Any, detail: str = "", **more: Any) -> Outcome:
        return Outcome(status, grade, "sympy", sizes, detail, **more)

    if any(_is_unfit(value) for pair in pairs for value in pair):
        return answer("undecided", "a side is rounded or undefined")
    if any(rounded(value) for pair in pairs for value in pair):
        grade = "sample"
    if not all(isinstance(hypothesis, sympy.Basic) for hypothesis in given):
        raise InputError("`given` takes sympy formulas, such as x > 1 or Ne(x, y).")
    if any(hypothesis.has(sympy.Float) for hypothesis in given):
        return answer("undecided", "a hypothesis is rounded")
    if given and World(given, given, _SECONDS).example()[0] != z3.sat:
        return answer("undecided", "the hypotheses could not be shown consistent")
    sides = sympy.Tuple(*(sympy.Tuple(*map(Symbolic().convert, pair)) for pair in pairs))
    if lack := missing_value(sides, lambda formula, where: _proves(formula, [*given, *where])):
        return answer("undecided", lack)
    doubts = [d for d in denominators(sides) if _may_vanish(d, given)]
    for a, b in sides:
        difference = a - b
        if _is_zero(difference):
            continue
        for point in _points([difference, *doubts], given):
            if all(_is_nonzero(each.subs(point)) for each in (difference, *doubts)):
                return answer(
                    "refuted", refutation=f"{point} gives {difference.subs(point).doit()}"
                )
        if sympy.simplify(difference) != 0:
            return answer("undecided", refutation=f"left with {difference}")
    if doubts and not _can_be_defined(doubts, given):
        needs = " and ".join(f"{doubt} ≠ 0" for doubt in doubts)
        return answer("undecided", f"it is undefined unless {needs}, and no such case was found")
    return answer("holds", assumes=tuple(f"{doubt} ≠ 0" for doubt in doubts))


def _is_unfit(value: Any) -> bool:
    if isinstance(value, sympy.Basic):
        return bool(value.has(sympy.Float, sympy.nan, sympy.zoo) or value.is_infinite)
    if not rounded(value):
        return False
    shown = rational(value)
    return not shown == Fraction(float(value)) == rational(float(value))


def _is_zero(difference: Any) -> bool:
    if difference == 0:
        return True
    numerator, _ = sympy.together(difference).as_numer_denom()
    return bool(sympy.expand(numerator) == 0)


def _is_nonzero(constant: Any) -> bool:
    value = constant.doit()
    return bool(value.is_number and value.is_finite and value.is_zero is False)


def _proves(formula: Any, given: Sequence[Any]) -> bool:
    if formula is sympy.true or formula in given:
        return True
    world = _world([formula], given)
    return world is not None and world.proves(to_z3(formula))


def _may_vanish(denominator: Any, given: Sequence[Any]) -> bool:
    if denominator.is_zero is False or sympy.factor_terms(denominator).is_zero is False:
        return False
    if _is_zero(denominator):
        raise InputError(f"the claim divides by {denominator}, which is always 0.")
    return not _proves(sympy.Ne(denominator, 0), given)


def _can_be_defined(doubts: Sequence[Any], given: Sequence[Any]) -> bool:
    """Tell whether the denominators can all differ from 0 at once."""
    values = [[d.subs(point).doit() for d in doubts] for point in _points(doubts, given)]
    if any(all(map(_is_nonzero, row)) for row in values):
        return True
    if world := _world(doubts, given):
        return bool(world.example(*(to_z3(d) != 0 for d in doubts))[0] == z3.sat)
    # An unknown function has no value at a point, and can be given one that is not 0.
    unknown = not values or not all(value.is_number for row in values for value in row)
    return unknown and all(sympy.simplify(doubt) != 0 for doubt in doubts)


def _world(expressions: Sequence[Any], given: Sequence[Any]) -> World | None:
    """Return what z3 knows of the expressions' symbols, if they are real and z3 can read them."""
    if not all(symbol.is_real for each in expressions for symbol in each.free_symbols):
        return None
    try:
        for each in [*expressions, *given]:
            to_z3(each)
    except InputError:
        return None
    return World([*expressions, *given], given, _SECONDS)


def _points(expressions: Sequence[Any], given: Sequence[Any]) -> Iterator[dict[Any, Any]]:
    """Yield a few seeded rational points that meet the hypotheses and the symbols' assumptions."""
    generator = random.Random(0)
    pool = [sympy.Rational(p, q) for p in range(-7, 8) for q in (1, 2, 5)]
    free = sympy.Tuple(*expressions, *given).free_symbols
    symbols = sorted((s for s in free if s.is_Symbol), key=str)
    choices = [[value for value in pool if meets(value, symbol)] for symbol in symbols]
    if all(choices):
        for _ in range(8 * (1 + 4 * len(given))):
            point = {s: generator.choice(c) for s, c in zip(symbols, choices, strict=True)}
            if all(hypothesis.subs(point) is sympy.true for hypothesis in given):
                yield point
