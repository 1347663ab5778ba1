"""Rewriting an expression so that a removable singularity takes its limit.

Where a denominator or the argument of a logarithm reaches 0, look for a part w of the expression
that vanishes there. Every step u that depends on w is u0 + w * s, where u0 is its value at w = 0
and s its divided difference, which is again an expression. If u0 is 0, that splits off a factor w.
Once the factors w of a quotient cancel, it has no pole left: sin(x)/x becomes sin[0, x].
A logarithm of w counts as (w log w) / w.

Each rewriting is an identity wherever the original has a value, and its result is continuous. So
it can neither hide a pole nor bridge a jump. That a value is 0 is decided exactly, never by
rounding; where it cannot be, the singularity stays and is refused.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache
from math import pi
from typing import Any

from flint import arb, ctx

from lemmaformer.checker.bounds.definedness import Survey, doubtful, require_defined, survey
from lemmaformer.checker.bounds.expression import REDUCTIONS, Expression, FormulaStep, Steps
from lemmaformer.checker.bounds.intervals import BITS, Interval, NoBound, as_ball
from lemmaformer.checker.bounds.models import interval
from lemmaformer.checker.bounds.operations import DIVIDED
from lemmaformer.errors import InputError
from lemmaformer.network.boxes import centre_of

MAX_ORDERS = 16
"""The orders of the singularities that one function may have removed, added up."""
_RATIONAL = ("+", "-", "*", "power")
_MAX_EXPANDED_POWER = 16
_MAX_DENOMINATOR = 1_000  # Of the place of a zero that the expression does not spell out.
_CLOSE = 1 << 16  # A zero is looked for within so many widths of the box that the search ended on.


class _Stuck(Exception):
    """A step has no divided difference that we can write down."""


def without_singularities(f: Expression) -> Expression:
    """f, with the removable singularities on its box removed. Others stay, to be refused."""
    if not any(step.meaning and step.meaning.domain.clear for step in f.steps):
        return f
    for _ in range(len(f.steps) + MAX_ORDERS):
        found = survey(f)
        if found.pole is None:
            break
        trials = (_Cancelling(f, *zero).result(found) for zero in _zeros(f, found))
        if (g := next(filter(None, trials), None)) is None:
            break
        f = g
    return f


def _zeros(f: Expression, found: Survey) -> Iterator[tuple[Steps, int, int]]:
    """Programs that begin with f, a step w of each that may vanish at the pole, and a term of w."""
    assert found.pole
    singular, plain = len(found.spans), found.plain
    axes = plain.steps[singular].variables
    near = [
        (a - _CLOSE * (b - a), b + _CLOSE * (b - a)) if i in axes else (a, b)
        for i, (a, b) in enumerate(found.pole)
    ]
    spans: dict[int, Interval] = {}
    with ctx.workprec(BITS + f.spread):
        for index, step in enumerate([*plain.steps, *f.steps[singular + 1 :]]):
            with suppress(NoBound, KeyError, InputError):
                spans[index] = interval(step, [spans[a] for a in step.arguments], near)
    vanishing = [i for i, (low, high) in spans.items() if low <= 0 <= high and f.steps[i].variables]
    scope = f.steps[singular].variables | f.steps[singular].tokens
    related = [i for i in vanishing if f.steps[i].variables | f.steps[i].tokens <= scope]

    steps = Steps(f.steps)
    candidates = sorted(related, key=lambda i: (i > singular, -i))
    if len(axes) == 1:
        (axis,) = axes
        leaf = next(i for i, step in enumerate(plain.steps) if step.variables == axes)
        place = centre_of(found.pole)[axis]
        for unit, size in (steps.number(1), 1), (steps.apply("pi", (), "pi"), Fraction(pi)):
            guess = steps.number((place / size).limit_denominator(_MAX_DENOMINATOR))
            candidates.append(steps.apply("-", (leaf, steps.apply("*", (guess, unit), "")), ""))
    if f.steps[singular].operation == "log":  # For x * log(x)^2.
        candidates.append(steps.apply("sqrt", f.steps[singular].arguments, f.steps[singular].text))
    for w in candidates:
        for term in _terms(steps, w):
            if steps.steps[term].variables:
                yield steps, w, term


def _terms(steps: Steps, index: int) -> dict[int, Fraction]:
    """The step as a sum of other steps, each with a rational weight."""
    weights = {index: Fraction(1)}
    for i in range(index, -1, -1):
        step = steps.steps[i]
        if i not in weights or step.operation not in ("+", "-", "*"):
            continue
        a, b = step.arguments
        parts = [(a, Fraction(1)), (b, Fraction(-1 if step.operation == "-" else 1))]
        if step.operation == "*":
            a, b = (b, a) if steps.steps[b].operation == "number" else (a, b)
            if steps.steps[a].operation != "number":
                continue
            parts = [(b, steps.steps[a].value)]
        weight = weights.pop(i)
        for part, factor in parts:
            weights[part] = weights.get(part, 0) + weight * factor
    return {i: weight for i, weight in weights.items() if weight}


class _Cancelling:
    """One attempt: w is 0 if its term `pivot` takes the value that the other terms dictate."""

    def __init__(self, f: Expression, steps: Steps, w: int, pivot: int) -> None:
        self.f, self.w, self.pivot = f, w, pivot
        self.steps = Steps(steps.steps)
        self.zero, self.one = self.steps.number(0), self.steps.number(1)
        self.text = ""
        self.splits: dict[int, tuple[int, int | None]] = {}
        self.given: set[int] = set()  # The steps whose split does not follow from their arguments'.
        self.factors: dict[int, tuple[int, int]] = {}
        self.symbolic = cache(self._symbolic)

    def result(self, found: Survey) -> Expression | None:
        """f without its singular step, or None if the factors w do not cancel."""
        singular, place, pending = len(found.spans), list[int](), set[int]()
        try:
            self._solve()
            for index, step in enumerate(self.f.steps):
                new = self.steps.copy(step, [place[a] for a in step.arguments])
                if index == singular or pending.intersection(step.arguments):
                    if index != singular and step.operation not in _RATIONAL:
                        return None
                    order, rest = self.factor(new)
                    if order < 0:
                        pending.add(index)
                    else:
                        new = self.times(self.power(self.w, order), rest)
                place.append(new)
        except (_Stuck, InputError, RecursionError):
            return None
        kept = self.steps.needed(place[-1])
        if place[singular] in kept or self._hides_a_gap(found, place, kept):
            return None
        return self.steps.expression(place[-1], self.f.domain, self.f.text)

    def _hides_a_gap(self, found: Survey, place: list[int], kept: set[int]) -> bool:
        """Whether a step has cancelled whose argument may lie where that step has no value."""
        steps = self.steps.steps
        checked = {(steps[i].arguments[0], _ends(steps[i])) for i in kept if _ends(steps[i])}
        suspects = set(doubtful(found))
        for index, step in enumerate(self.f.steps):
            if not (ends := _ends(step)) or place[index] in kept:
                continue
            argument = place[step.arguments[0]]
            # A logarithm lives on in w log w, which has a value only where it has.
            if (argument, ends) in checked or (
                step.operation == "log" and self.factors.get(place[index], (0, -1))[1] in kept
            ):
                continue
            if index < len(found.spans):
                if found.plain.steps[index] in suspects:
                    return True
                continue
            guard = self.steps.apply("asin" if ends[1] else "sqrt", (argument,), step.text)
            try:
                if require_defined(self.steps.expression(guard, self.f.domain)):
                    return True
            except InputError:
                return True
        return False

    def _solve(self) -> None:
        terms, value = _terms(self.steps, self.w), self.zero
        weight = terms.pop(self.pivot)
        for term, other in terms.items():
            value = self.plus(value, self.times(self.steps.number(-other / weight), term))
        difference = self.steps.number(1 / weight)
        self.splits[self.pivot] = (self.simplest(value), difference)
        root = self.steps.steps[self.pivot]
        if root.operation == "root" and not terms:  # Then its radicand is a power of w.
            radicand, exponent = root.arguments[0], self.steps.steps[root.arguments[1]]
            if exponent.operation == "number" and exponent.value.numerator == 1:
                rest = self.power(self.pivot, exponent.value.denominator - 1)
                self.splits[radicand] = (self.zero, self.times(rest, difference))
        self.given = set(self.splits)

    def factor(self, u: int) -> tuple[int, int]:
        """(m, q) with u = w^m q."""
        if u not in self.factors:
            self.factors[u] = self._factor(u)
        return self.factors[u]

    def _factor(self, u: int) -> tuple[int, int]:
        step = self.steps.steps[u]
        if not step.variables & self.steps.steps[self.pivot].variables:
            return 0, u
        if step.operation == "log" and (found := self._logarithm(step)) is not None:
            return -1, found
        if step.operation not in _RATIONAL or u in self.given:
            return self.peeled(u)
        (m, p), (n, q) = map(self.factor, (step.arguments[0], step.arguments[-1]))
        self.text = step.text
        if step.operation == "power":
            return m * step.value.numerator, self.power(p, step.value.numerator)
        if step.operation == "*":
            return m + n, self.times(p, q)
        if min(m, n) == 0 and (p, q) == step.arguments:
            return self.peeled(u)
        least = min(m, n)
        p, q = (self.times(self.power(self.w, k - least), r) for k, r in ((m, p), (n, q)))
        more, rest = self.peeled(self.apply(step.operation, p, q))
        return least + more, rest

    def _logarithm(self, step: FormulaStep) -> int | None:
        """w times the logarithm, if its argument vanishes with w."""
        u, share = step.arguments[0], Fraction(1)
        if self.steps.steps[u].operation == "abs" and u != self.pivot:
            u, share = self.power(self.steps.steps[u].arguments[0], 2), Fraction(1, 2)
        m, q = self.factor(u)
        self.text = step.text
        if m == 1:
            return self.times(self.apply("xlogx", u), self.power(q, -1))
        if m <= 0:
            return None
        own = self.apply("xlogx", self.w)
        if m % 2 == 0 and self.steps.steps[self.w].operation != "root":  # w may be negative.
            sides = (self.apply("relu", v) for v in (self.w, self.apply("-", self.zero, self.w)))
            own = self.apply("-", *(self.apply("xlogx", side) for side in sides))
        rest = self.times(self.w, self.apply("log", q))
        whole = self.plus(self.times(self.steps.number(m), own), rest)
        return self.times(self.steps.number(share), whole)

    def peeled(self, u: int) -> tuple[int, int]:
        """(m, q) with u = w^m q, found by dividing by w while the value at w = 0 is 0."""
        order = 0
        with suppress(InputError):  # It divides by 0 there.
            while order < MAX_ORDERS:
                value, difference = self.split(u)
                if value != self.zero or difference is None or difference == self.zero:
                    break
                order, u = order + 1, difference
        return order, u

    def split(self, u: int) -> tuple[int, int | None]:
        """(u0, s) with u = u0 + w s. s is None if it cannot be written down."""
        for index in sorted(self.steps.needed(u) - self.splits.keys()):
            self.splits[index] = self._split(index)
        return self.splits[u]

    def _split(self, u: int) -> tuple[int, int | None]:
        step = self.steps.steps[u]
        values = [self.splits[a][0] for a in step.arguments]
        differences = [self.splits[a][1] for a in step.arguments]
        if step.operation in REDUCTIONS or all(
            difference == self.zero for difference in differences
        ):
            return u, self.zero
        value, self.text = self.simplest(self.steps.copy(step, values)), step.text
        known = [difference for difference in differences if difference is not None]
        if len(known) == len(differences):
            with suppress(_Stuck):
                return value, self._difference(step, values, known)
        return value, None

    def _difference(self, step: FormulaStep, values: list[int], differences: list[int]) -> int:
        u, centre = step.arguments[0], values[0]
        match step.operation:
            case "+":
                return self.plus(*differences)
            case "-":
                return self.plus(differences[0], self.times(self.steps.number(-1), differences[1]))
            case "*":
                first = self.times(differences[0], step.arguments[1])
                return self.plus(first, self.times(centre, differences[1]))
            case "power":
                return self.times(
                    self._power_difference(u, centre, step.value.numerator), differences[0]
                )
        assert step.meaning
        if not step.meaning.curve or self.steps.steps[centre].variables or step.value >= MAX_ORDERS:
            raise _Stuck
        with ctx.workprec(BITS + self.f.spread):
            *constants, point = map(self.ball, (*step.arguments[1:], centre))
            if not all(
                c.is_finite() for c in step.meaning.curve(*constants).coefficients(point, 1)
            ):
                raise _Stuck
        name = DIVIDED + step.operation.removeprefix(DIVIDED)
        difference = FormulaStep(name, value=step.value + 1, text=step.text)
        return self.times(self.steps.copy(difference, [*step.arguments, centre]), differences[0])

    def _power_difference(self, u: int, centre: int, k: int) -> int:
        """(u^k - centre^k) / (u - centre)."""
        if k < 0:
            scale = self.times(self.power(u, k), self.power(centre, k))
            return self.times(
                self.times(self.steps.number(-1), scale), self._power_difference(u, centre, -k)
            )
        total = self.zero
        for j in range(min(k, 1) if centre == self.zero else k):
            total = self.plus(total, self.times(self.power(u, k - 1 - j), self.power(centre, j)))
        return total

    def simplest(self, u: int) -> int:
        """The step, or the number that it is shown to be."""
        step = self.steps.steps[u]
        with ctx.workprec(BITS + self.f.spread):
            if not step.arguments or not (step.variables or self.ball(u).is_finite()):
                return u
        value = self.symbolic(u)
        parts = (self.steps.steps[i] for i in self.steps.needed(u))
        powers = sum(abs(part.value) for part in parts if part.operation == "power")
        if step.operation in ("+", "-") and powers <= _MAX_EXPANDED_POWER:
            value = value.expand()
        return self.steps.number(Fraction(value.p, value.q)) if value.is_Rational else u

    def ball(self, u: int) -> arb:
        """A ball around a constant step. It is not finite if the step may have no value."""
        spans: dict[int, Interval] = {}
        for index in sorted(self.steps.needed(u)):
            step = self.steps.steps[index]
            operands = [spans[a] for a in step.arguments]
            try:
                spans[index] = interval(step, operands, [])
            except NoBound:
                return arb.nan()
        return as_ball(spans[u])

    def _symbolic(self, u: int) -> Any:
        import sympy

        step = self.steps.steps[u]
        if step.meaning:
            return step.meaning.symbolic(*map(self.symbolic, step.arguments))
        if step.operation == "number":
            return sympy.Rational(step.value.numerator, step.value.denominator)
        return sympy.pi if step.operation == "pi" else sympy.Symbol(f"s{u}", real=True)

    def apply(self, operation: str, *arguments: int) -> int:
        return self.steps.apply(operation, arguments, self.text)

    def plus(self, u: int, v: int) -> int:
        return v if u == self.zero else u if v == self.zero else self.apply("+", u, v)

    def times(self, u: int, v: int) -> int:
        if self.zero in (u, v):
            return self.zero
        return v if u == self.one else u if v == self.one else self.apply("*", u, v)

    def power(self, u: int, k: int) -> int:
        return self.one if k == 0 else u if k == 1 else self.apply("^", u, self.steps.number(k))


def _ends(step: FormulaStep) -> tuple[int, int | None] | None:
    """The closed interval outside which the step's first argument gives it no value."""
    if step.operation == "log":
        return 0, None
    domain = step.meaning.domain if step.meaning else None
    return None if domain is None or domain.low is None else (domain.low, domain.high)
