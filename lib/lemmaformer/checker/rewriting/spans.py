"""Rigorous ranges of terms.

Intervals are exact where no variable occurs twice. Where one does, the box is halved along such
variables, for a number of steps that is bounded for each term, so the time stays linear.
"""

from collections.abc import Sequence
from fractions import Fraction

from flint import arb

from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.intervals import Interval, NoBound, above, below
from lemmaformer.checker.bounds.minimum import lowest_first
from lemmaformer.checker.bounds.models import intervals, model
from lemmaformer.checker.rewriting.cores import as_line, core, expression, groups
from lemmaformer.checker.rewriting.terms import HEADS, VARIABLES, Term, product, total
from lemmaformer.errors import LimitError
from lemmaformer.network.boxes import Box, Span, common, halves, span_of_sum
from lemmaformer.network.scalars import ball

EFFORTS = (500, 8_000, 60_000)
"""At each level of effort, the halvings for one end of a range, times the length of the term."""

_ENDLESS = (arb.neg_inf(), arb.pos_inf())


class NoSpan(LimitError):
    """At this level of effort, the range of an argument seems to hold a pole."""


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
        told = span_of_sum([(1 / weight, span), (-1 / weight, self(offset))])
        self._known[inner] = common(told, self._known.get(inner) or self._span(inner, False))
        self._known[u] = common(span, self(u))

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
            return span_of_sum([(line[0], self(line[1])), (Fraction(1), self(line[2]))])
        span = self._of_operation(u) if core(u) is u else self._required(u, [core(u)])
        if search and core(u) is u and u.repeated and 4 * u.size < EFFORTS[self.effort]:
            leaves = sorted(u.leaves, key=lambda leaf: leaf.order)
            return common(span, self._search(u, leaves) or span)
        return span

    def _variable(self, kind: str, index: int) -> Span:
        if kind == "position":
            return Fraction(0), Fraction(1)
        return self.domain.box[index] if kind == "entry" else feature_span(self.domain, index)

    def _of_operation(self, u: Term) -> Span:
        if u.kind == "sum":
            return span_of_sum((Fraction(1), self(total(group))) for group in groups(u))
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
            search = _Ends(f, _repeated(f), self.effort)
            low, high = search.end(0), -search.end(1)
            finite = low.is_finite() and high.is_finite()
            self._searched[key] = (below(low), above(high)) if finite else None
        return self._searched[key]


def _repeated(f: Expression) -> list[int]:
    """The variables that reach the result by more than one way."""
    again = set[int]()
    for step in f.steps:
        if len(step.arguments) == 2:
            again |= f.steps[step.arguments[0]].variables & f.steps[step.arguments[1]].variables
    return sorted(again)


class _Ends:
    """Branch and bound for an end of f's range, along the axes of the repeated variables."""

    def __init__(self, f: Expression, axes: Sequence[int], effort: int) -> None:
        self.f, self.axes, self.effort = f, axes, effort
        self.whole = self._enclosure(f.box)

    def end(self, side: int) -> arb:
        """A lower bound of f, or for side 1, of -f."""
        sign, reached = 1 - 2 * side, arb.pos_inf()

        def split(piece: tuple[arb, int, Box]) -> list[tuple[arb, int, Box]]:
            bound, depth, box = piece
            parts = halves(box, [self.axes[depth % len(self.axes)]])
            return [(max(bound, sign * self._enclosure(p)[side]), depth + 1, p) for p in parts]

        pieces = lowest_first([(sign * self.whole[side], 0, self.f.box)], split, lambda p: p[:2])
        for _ in range(EFFORTS[self.effort] // len(self.f.steps) if self.axes else 0):
            bound, _, box = next(pieces)
            middle = [
                ((a + b) / 2,) * 2 if i in self.axes else (a, b) for i, (a, b) in enumerate(box)
            ]
            if (seen := sign * self._intervals(middle)[side]).is_finite():
                reached = min(reached, seen)
            if self._close(bound, reached):
                return bound
        return next(pieces)[0]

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
