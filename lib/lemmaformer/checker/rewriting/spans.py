"""Rigorous ranges of terms.

Intervals are exact where no variable occurs twice. Where one does, the box is halved along such
variables, for a number of steps that is bounded for each term, so the time stays linear.
"""

import heapq
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import count

from flint import arb

from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.intervals import Box, Interval, NoBound, above, ball, below, halves
from lemmaformer.checker.bounds.models import intervals, model
from lemmaformer.checker.rewriting.cores import as_line, core, expression, groups
from lemmaformer.checker.rewriting.terms import HEADS, VARIABLES, Term, product, total
from lemmaformer.errors import LimitError

Span = tuple[Fraction, Fraction]

EFFORTS = (500, 8_000, 60_000)
"""At each level of effort, the halvings for one end of a range, times the length of the term."""

_ENDLESS = (arb.neg_inf(), arb.pos_inf())


class NoSpan(LimitError):
    """At this level of effort, the range of an argument seems to hold a pole."""


def added(addends: Iterable[tuple[Span, Fraction]]) -> Span:
    """The range of a sum of weight * value."""
    low = high = Fraction(0)
    for (a, b), w in addends:
        low, high = (low + w * a, high + w * b) if w > 0 else (low + w * b, high + w * a)
    return low, high


def size_of(span: Span) -> Fraction:
    """The largest absolute value in a range."""
    return max(-span[0], span[1])


def sign_of(span: Span) -> int:
    """1 or -1 if the range lies strictly on that side of 0, and else 0."""
    return (span[0] > 0) - (span[1] < 0)


def feature_span(domain: Domain, feature: int) -> Span:
    """The values of one feature, at any token."""
    tokens = domain.shape[1]
    row = domain.box[feature * tokens : (feature + 1) * tokens]
    return min(low for low, _ in row), max(high for _, high in row)


class Spans:
    """The ranges of terms on a domain, at every token. Use it at one working precision."""

    def __init__(self, domain: Domain, effort: int) -> None:
        self.domain, self.effort = domain, effort
        self._known: dict[Term, Span] = {}
        self._searched: dict[tuple[object, ...], Span | None] = {}

    def fork(self) -> "Spans":
        """A copy that learns by itself. Only searches are shared, which depend on nothing else."""
        other = Spans(self.domain, self.effort)
        other._known, other._searched = dict(self._known), self._searched
        return other

    def __call__(self, u: Term) -> Span:
        if u not in self._known:
            self._known[u] = self._span(u, search=True)
        return self._known[u]

    def narrow(self, u: Term, span: Span) -> None:
        """Take note that u is known to lie in this range."""
        if not u.leaves:
            return
        weight, inner, offset = as_line(u)
        told = added([(span, 1 / weight), (self(offset), -1 / weight)])
        self._known[inner] = _common(told, self._known.get(inner) or self._span(inner, False))
        self._known[u] = _common(span, self(u))

    def _span(self, u: Term, search: bool) -> Span:
        if u.rational is not None:
            return u.rational, u.rational
        if u.kind in VARIABLES:
            return self._variable(u.kind, int(u.numbers[0]))
        if u.kind in (*HEADS, "apart"):
            return self(u.children[0])
        if not u.leaves:
            return self._required(u, [])
        if u.kind == "sum" and (line := as_line(u))[1] is not u:
            return added([(self(line[1]), line[0]), (self(line[2]), Fraction(1))])
        span = self._of_operation(u) if core(u) is u else self._required(u, [core(u)])
        if search and core(u) is u and u.repeated and 4 * u.size < EFFORTS[self.effort]:
            leaves = sorted(u.leaves, key=lambda leaf: leaf.order)
            return _common(span, self._search(u, leaves) or span)
        return span

    def _variable(self, kind: str, index: int) -> Span:
        if kind == "position":
            return Fraction(0), Fraction(1)
        return self.domain.box[index] if kind == "entry" else feature_span(self.domain, index)

    def _of_operation(self, u: Term) -> Span:
        if u.kind == "sum":
            return added((self(total(group)), Fraction(1)) for group in groups(u))
        if u.kind == "product":
            low = high = Fraction(1)
            for group in groups(u):
                corners = [a * b for a in (low, high) for b in self(product(group))]
                low, high = below(ball(min(corners))), above(ball(max(corners)))
            return low, high
        lows, highs = zip(*map(self, u.children), strict=True)
        if u.kind == "abs":
            return max(lows[0], -highs[0], Fraction(0)), max(-lows[0], highs[0])
        return max(lows), max(highs)

    def _required(self, u: Term, arguments: list[Term]) -> Span:
        span = self._search(u, arguments)
        if span is None:
            text = expression(u, arguments, [self(a) for a in arguments]).text
            raise NoSpan(f"no range was found for the argument u of {text} that avoids its poles.")
        return span

    def _search(self, u: Term, arguments: list[Term]) -> Span | None:
        box = tuple(map(self, arguments))
        key = u, *arguments, box
        if key not in self._searched:
            f = expression(u, arguments, box)
            search = _Search(f, _repeated(f), self.effort)
            low, high = search.end(0), -search.end(1)
            finite = low.is_finite() and high.is_finite()
            self._searched[key] = (below(low), above(high)) if finite else None
        return self._searched[key]


def _common(a: Span, b: Span) -> Span:
    return max(a[0], b[0]), min(a[1], b[1])


def _repeated(f: Expression) -> list[int]:
    """The variables that reach the result by more than one way."""
    again = set[int]()
    for step in f.steps:
        if len(step.arguments) == 2:
            again |= f.steps[step.arguments[0]].variables & f.steps[step.arguments[1]].variables
    return sorted(again)


class _Search:
    """Branch and bound for an end of f's range, along the axes of the repeated variables."""

    def __init__(self, f: Expression, axes: Sequence[int], effort: int) -> None:
        self.f, self.axes, self.effort = f, axes, effort
        self.whole = self._enclosure(f.box)

    def end(self, side: int) -> arb:
        """A lower bound of f, or for side 1, of -f."""
        sign, tie = 1 - 2 * side, count()
        pieces = [(sign * self.whole[side], 0, next(tie), self.f.box)]
        reached = arb.pos_inf()
        for _ in range(EFFORTS[self.effort] // len(self.f.steps) if self.axes else 0):
            bound, depth, _, box = pieces[0]
            middle = [
                ((a + b) / 2,) * 2 if i in self.axes else (a, b) for i, (a, b) in enumerate(box)
            ]
            if (seen := sign * self._intervals(middle)[side]).is_finite():
                reached = min(reached, seen)
            if self._close(bound, reached):
                break
            heapq.heappop(pieces)
            for half in halves(box, [self.axes[depth % len(self.axes)]]):
                inner = max(bound, sign * self._enclosure(half)[side])
                heapq.heappush(pieces, (inner, depth + 1, next(tie), half))
        return pieces[0][0]

    def _close(self, bound: arb, reached: arb) -> bool:
        """Near 0 the accuracy is relative, since a logarithm or a reciprocal may follow."""
        if not (bound.is_finite() and reached.is_finite()):
            return False
        width = self.whole[1] - self.whole[0]
        scale = min(abs(reached), width.mid()) if width.is_finite() else abs(reached)
        return bool((reached - bound) * 2 ** (3 + 5 * self.effort) <= scale)

    def _enclosure(self, box: Box) -> Interval:
        if not self.effort or not self.axes:
            return self._intervals(box)
        try:
            return model(self.f, box, 2 if len(box) <= 6 else 1).span
        except NoBound:
            return _ENDLESS

    def _intervals(self, box: Box) -> Interval:
        try:
            return intervals(self.f, box)[-1]
        except NoBound:
            return _ENDLESS
