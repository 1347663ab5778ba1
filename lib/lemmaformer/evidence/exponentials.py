"""Solving z3 formulas that have exp and log, which z3 does not know.

Each exponential and logarithm becomes an unknown. z3 is then told true facts about them, one
round after another: those that its last model broke. So if it finds no model, there is none. A
model counts only once Arb has confirmed the formula at its point, with the real functions.
The scheme is incremental linearization (Cimatti, Griggio, Irfan, Roveri and Sebastiani, 2018).
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, pairwise, permutations
from typing import Any

import z3

from lemmaformer.errors import InputError
from lemmaformer.evaluate.numbers import Balls, ball_bounds
from lemmaformer.evaluate.symbolic import EXP, LOG, to_z3
from lemmaformer.evidence.confirming import confirmed, near
from lemmaformer.evidence.formulas import bottom_up

UNKNOWN = "unknown#"
"""How the names of the unknowns begin."""

_ROUNDS, _HALVINGS = 60, 40
_FARTHEST = Fraction(1000)
"""No tangent is drawn further from 0, where its numbers would have hundreds of digits."""


@dataclass(frozen=True)
class GraphPoint:
    """Two terms with y = exp(x), provided that y > 0. One of them is an unknown."""

    x: Any
    y: Any


def is_transcendental(term: Any) -> bool:
    """Tell whether a term is an exponential or a logarithm."""
    return bool(z3.is_app(term) and term.decl() in (EXP, LOG))


def solve_with_exp(formula: Any, solve: Callable[[Any], tuple[Any, Any]]) -> tuple[Any, Any]:
    """Return z3's answer and model for a formula, given `solve` for those without exp and log."""
    calls = [term for term, _ in bottom_up([formula]) if is_transcendental(term)]
    names = [(call, z3.Real(f"{UNKNOWN}{index}")) for index, call in enumerate(calls)]
    plain = z3.substitute(formula, *names)
    if any(is_transcendental(term) for term, _ in bottom_up([plain])):
        raise InputError("exp and log cannot take a quantified variable. Leave it free.")
    points, facts = [], []
    for call, unknown in names:
        argument = z3.substitute(call.arg(0), *names)
        is_exp = call.decl() == EXP
        points.append(GraphPoint(argument, unknown) if is_exp else GraphPoint(unknown, argument))
        facts += [unknown > 0] * is_exp
    order, products, convexity = (list(law(points)) for law in (_order, _products, _convexity))
    for turn in range(_ROUNDS):
        found, model = solve(z3.And(plain, *facts))
        if found != z3.sat or not calls or confirmed(formula, model):
            return found, model
        if turn == 0:
            # Balls can confirm a tie only where they are exact, as they are at exp(0) = 1.
            found, at_zero = solve(z3.And(plain, *(z3.And(p.x == 0, p.y == 1) for p in points)))
            if found == z3.sat and confirmed(formula, at_zero):
                return found, at_zero
        # The simplest facts that rule this model out are the ones that slow z3 down least.
        # Lines are simple, but no number of them may be enough, so convexity gets its turns.
        coarse, *finer = (_lines(points, model, halvings) for halvings in range(_HALVINGS))
        kinds = [order, products, convexity, coarse] if turn % 8 == 7 else [order, products, coarse]
        groups = (_broken(group, model) for group in [*kinds, convexity, *finer])
        if not (news := next(filter(None, groups), None)):
            break
        facts += news
    return z3.unknown, None


def _broken(facts: Any, model: Any) -> list[Any]:
    return [fact for fact in facts if z3.is_false(model.eval(fact, model_completion=True))]


def _fact(fact: Any, *points: GraphPoint) -> Any:
    """State a fact of some points, where the logarithms among them have a value."""
    return z3.Implies(z3.And([point.y > 0 for point in points]), fact)


def _with_origin(points: Sequence[GraphPoint]) -> list[GraphPoint]:
    return [GraphPoint(z3.RealVal(0), z3.RealVal(1)), *points]


def _order(points: Sequence[GraphPoint]) -> Iterator[Any]:
    """The exponential increases strictly, and exp(0) = 1."""
    for p, q in combinations(_with_origin(points), 2):
        yield _fact(z3.And((p.x < q.x) == (p.y < q.y), (p.x > q.x) == (p.y > q.y)), p, q)


def _products(points: Sequence[GraphPoint]) -> Iterator[Any]:
    """It turns sums into products. This is said of pairs whose sums or products look the same."""
    alike = defaultdict(list)
    for p, q in combinations_with_replacement(_with_origin(points), 2):
        for kind, term in (("sum", p.x + q.x), ("product", p.y * q.y)):
            alike[kind, z3.simplify(term, som=True, sort_sums=True).sexpr()].append((p, q))
    for (p, q), (r, s) in (pair for group in alike.values() for pair in pairwise(group)):
        yield _fact(z3.And(p.x + q.x == r.x + s.x, p.y * q.y == r.y * s.y), p, q, r, s)


def _convexity(points: Sequence[GraphPoint]) -> Iterator[Any]:
    """It lies strictly above its tangent at any other point."""
    for p, q in permutations(_with_origin(points), 2):
        yield _fact(z3.Or(p.x == q.x, q.y > p.y * (1 + q.x - p.x)), p, q)


def _lines(points: Sequence[GraphPoint], model: Any, halvings: int) -> Iterator[Any]:
    """It lies above its tangents and below its chords. Draw them on a grid's cell at the model."""
    step, balls = Fraction(1, 2**halvings), Balls(16 + 2 * halvings)
    for point in points:
        x, y = point.x, point.y
        middle: Fraction = max(-_FARTHEST, min(near(x, model), _FARTHEST))
        left = math.floor(middle / step) * step
        with balls.active():
            bounds = [ball_bounds(balls.convert(end).exp()) for end in (left, left + step)]
        (low_a, high_a), (low_b, high_b) = (map(to_z3, pair) for pair in bounds)
        a, b = to_z3(left), to_z3(left + step)
        chord = high_a + (high_b - high_a) * (x - a) * 2**halvings
        yield _fact(z3.And(y >= low_a * (1 + x - a), y >= low_b * (1 + x - b)), point)
        yield _fact(z3.Implies(x <= b, y <= z3.If(x <= a, high_a, chord)), point)
