"""From a formula's terms to the parts of a graph, by these identities:

    a * b = ((a + c b)^2 - (a - c b)^2) / (4 c),         after centring a and b
    |a| = max(a, -a)
    a * p = max(a - high + (high - low) p, 0) + low p,   for low <= a <= high and p in {0, 1}

With the position p of a token, the last one picks that token's value out of all of them.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor

from flint import ctx

from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.rewriting.cores import as_power, core, expression, groups, is_affine
from lemmaformer.checker.rewriting.graph import Graph, Part, Quantity
from lemmaformer.checker.rewriting.identities import Rewriter, Strategy
from lemmaformer.checker.rewriting.reading import Reader
from lemmaformer.checker.rewriting.spans import Spans
from lemmaformer.checker.rewriting.terms import HEADS, Term, product, total, variable
from lemmaformer.errors import LimitError
from lemmaformer.graphs import reached
from lemmaformer.network.boxes import Span, size_of, span_of_sum
from lemmaformer.network.forms import CONSTANT, combine
from lemmaformer.network.scalars import bits_of, on_grid

GUARD_BITS = 32
"""Ranges are computed with so many bits more than an irrational constant keeps."""

_ORDINARY_BITS = 12


class Formulas:
    """One expression for a row of the output, or one for each entry, ready to be lowered.

    `effort` is the level of the search for ranges, and irrational constants keep `bits` bits.
    """

    def __init__(self, targets: Sequence[Expression], effort: int, bits: int) -> None:
        self.domain, self.effort, self.bits = targets[0].domain, effort, bits
        self._spans = Spans(self.domain, effort)
        with self._working():
            reader = Reader(self._spans)
            terms = {f: reader.read(f) for f in dict.fromkeys(targets)}
        width = min(len(targets), self.domain.shape[1])
        self._rows = [
            [terms[f] for f in targets[start : start + width]]
            for start in range(0, len(targets), width)
        ]

    def graph(self, strategy: Strategy) -> Graph:
        """Parts whose outputs are the formulas. It does not depend on what was asked before."""
        with self._working():
            spans = self._spans.fork()
            rewrite, lowering = Rewriter(spans, strategy), Lowering(spans, strategy, self.bits)
            outputs = [lowering.row([rewrite(u) for u in row]) for row in self._rows]
        return pruned(Graph(self.domain, tuple(lowering.parts), tuple(outputs)))

    @contextmanager
    def _working(self) -> Iterator[None]:
        try:
            with ctx.workprec(self.bits + GUARD_BITS):
                yield
        except RecursionError:
            raise LimitError("the formula is nested too deeply.") from None


def unit(size: Fraction) -> Fraction:
    """What to divide a value of this size by, for floats to hold it: 1, unless it is extreme."""
    return (
        Fraction(2) ** bits_of(size)
        if size and abs(bits_of(size)) > _ORDINARY_BITS
        else Fraction(1)
    )


def widened(span: Span, share: Fraction) -> Span:
    """The range with short ends, wider by about this share at most."""
    step = (span[1] - span[0]) * share
    return on_grid(span[0], step, floor), on_grid(span[1], step, ceil)


class Lowering:
    """Turns terms into quantities, and collects the `parts` that they read."""

    def __init__(self, spans: Spans, strategy: Strategy, bits: int) -> None:
        self.spans, self.strategy, self.bits = spans, strategy, bits
        self.parts: list[Part] = []
        self._done: dict[Term, Quantity] = {}

    def row(self, entries: list[Term]) -> Quantity:
        """What is each of these terms at its own token."""
        if len(set(entries)) == 1:
            return self.lower(entries[0])
        return self._mixed(
            (self._only_at(token, self.lower(u)), 1) for token, u in enumerate(entries)
        )

    def lower(self, u: Term) -> Quantity:
        if u not in self._done:
            low, high = span = self.spans(u)
            varies = u.leaves and low < high
            self._done[u] = replace(self._lower(u), span=span) if varies else self._constant(span)
        return self._done[u]

    def _mixed(
        self, addends: Iterable[tuple[Quantity, Fraction | int]], plus: Fraction | int = 0
    ) -> Quantity:
        pairs = [(q, Fraction(w)) for q, w in addends]
        low, high = span_of_sum((w, q.span) for q, w in pairs)
        slack = sum((abs(w) * q.slack for q, w in pairs), Fraction(0))
        return Quantity(
            combine(((w, q.form) for q, w in pairs), plus), slack, (low + plus, high + plus)
        )

    def _constant(self, span: Span) -> Quantity:
        low, high = span
        near = low if low == high else on_grid((low + high) / 2, size_of(span) / 2**self.bits)
        return Quantity(combine([], near), max(high - near, near - low), span)

    def _lower(self, u: Term) -> Quantity:
        if u.kind in ("own", "position"):
            return self._add(Part(u.kind, index=int(u.numbers[0])), self.spans(u))
        if u.kind == "entry":
            feature, token = divmod(int(u.numbers[0]), tokens := self.spans.domain.shape[1])
            return self._entry(token, tokens, self.lower(variable("own", feature)))
        if u.kind in HEADS:
            return self._add(Part(u.kind, tuple(map(self.lower, u.children))), self.spans(u))
        if u.kind == "apart":
            return self.lower(u.children[0])
        if u.kind == "abs":
            argument = self._shared(u.children[0])
            return self._larger([argument, self._mixed([(argument, -1)])])
        if u.kind == "max":
            return self._larger([self.lower(child) for child in u.children])
        if u.kind == "sum":
            return self._sum(u)
        return self._product(u) if u.kind == "product" else self._curve(u)

    def _add(self, part: Part, span: Span) -> Quantity:
        self.parts.append(part)
        return Quantity({len(self.parts) - 1: Fraction(1)}, Fraction(0), span)

    def _shared(self, u: Term) -> Quantity:
        """u as one part, since several will read it."""
        quantity = self.lower(u)
        if len(quantity.weights) > 1:
            self._done[u] = self._add(Part("same", (quantity,)), quantity.span)
        return self._done[u]

    def _sum(self, u: Term) -> Quantity:
        addends = [(self.lower(child), w) for child, w in u.members if not child.leaves]
        for group in groups(u):
            curved = [child for child, _ in group if not is_affine(child)]
            if len(group) == 1 or not curved or (len(curved) == 1 and _is_square(curved[0])):
                addends += [(self.lower(child), w) for child, w in group]
            else:
                addends.append((self._curve(total(group)), Fraction(1)))
        return self._mixed(addends, u.numbers[-1])

    def _curve(self, u: Term) -> Quantity:
        argument = self.lower(core(u))
        if argument.span[0] == argument.span[1]:
            return self._constant(self.spans(u))
        function = expression(u, [core(u)], [argument.span])
        return self._add(Part("curve", (argument,), function=function), self.spans(u))

    def _product(self, u: Term) -> Quantity:
        constant, base, exponent = as_power(u)
        if constant.rational is None:
            return self._times(self.lower(constant), self.lower(product([(base, exponent)])))
        if _is_square(u):
            a = self._shared(base)
            centre = _centre(a)
            square = self._square(self._mixed([(a, 1)], -centre))
            return self._mixed([(square, 1), (a, 2 * centre)], -(centre**2))
        if core(u) is not u:
            return self._curve(u)
        factors = groups(u)
        left, right = factors[: len(factors) // 2], factors[len(factors) // 2 :]
        below = [group for group in factors if all(k < 0 for _, k in group)]
        if self.strategy.divide_once and below:
            left, right = [group for group in factors if group not in below], below
        a, b = (self._shared(product(m for group in half for m in group)) for half in (left, right))
        return self._times(a, b)

    def _times(self, a: Quantity, b: Quantity) -> Quantity:
        if a.weights and not b.weights:
            a, b = b, a
        if not a.weights:
            result = self._mixed([(b, a.form.get(CONSTANT, 0))])
            return replace(result, slack=result.slack + a.slack * size_of(b.span))
        a0, b0 = _centre(a), _centre(b)
        ratio = (a.span[1] - a.span[0]) / (b.span[1] - b.span[0])
        c = on_grid(ratio, ratio / 16)
        plus, minus = (self._square(self._mixed([(a, 1), (b, s)], -a0 - s * b0)) for s in (c, -c))
        return self._mixed([(plus, 1 / (4 * c)), (minus, -1 / (4 * c)), (a, b0), (b, a0)], -a0 * b0)

    def _square(self, a: Quantity) -> Quantity:
        if not a.weights:  # Its parts have cancelled, which its range does not know.
            size = abs(a.form.get(CONSTANT, Fraction(0)))
            return self._constant((max(size - a.slack, Fraction(0)) ** 2, (size + a.slack) ** 2))
        scale = unit(size_of(a.span))
        a = self._mixed([(a, 1 / scale)])
        square = self._add(Part("square", (a,)), (Fraction(0), size_of(a.span) ** 2))
        return self._mixed([(square, scale**2)])

    def _larger(self, candidates: list[Quantity]) -> Quantity:
        """The largest, by a balanced tree. What cannot be above another is left out."""
        best = max(candidates, key=lambda q: q.span[0])
        candidates = [q for q in candidates if q is best or q.span[1] > best.span[0]]
        if len(candidates) == 1:
            return best
        half = len(candidates) // 2
        a, b = self._larger(candidates[:half]), self._larger(candidates[half:])
        span = max(a.span[0], b.span[0]), max(a.span[1], b.span[1])
        if not combine([(1, a.form), (-1, b.form)]).keys() - {CONSTANT}:
            lower, higher = sorted((b, a), key=lambda q: q.form.get(CONSTANT, 0))
            return self._higher(lower, higher, span)
        # A network adds max(a - b, 0) to b, which it carries: so b is the shorter.
        pair = (a, b) if len(a.weights) >= len(b.weights) else (b, a)
        return self._add(Part("max", pair), span)

    def _higher(self, lower: Quantity, higher: Quantity, span: Span) -> Quantity:
        """The larger of two quantities whose forms differ by a constant."""
        return Quantity(higher.form, max(lower.slack, higher.slack), span)

    def _excess_at(self, token: int, a: Quantity) -> tuple[Quantity, Fraction]:
        """A number `low`, and what is a - low at this token and 0 at the others."""
        low, high = widened(a.span, Fraction(1, 64)) if a.span[0] < a.span[1] else a.span
        position = self.lower(variable("position", token))
        raised = self._mixed([(a, 1), (position, high - low)], -high)
        return self._larger([raised, self._mixed([])]), low

    def _only_at(self, token: int, a: Quantity) -> Quantity:
        excess, low = self._excess_at(token, a)
        return self._mixed([(excess, 1), (self.lower(variable("position", token)), low)])

    def _entry(self, token: int, tokens: int, feature: Quantity) -> Quantity:
        excess, low = self._excess_at(token, feature)
        return self._mixed([(self._add(Part("average", (excess,)), excess.span), tokens)], low)


def _is_square(u: Term) -> bool:
    """Whether u is a constant times the square of something affine in its core."""
    return u.kind == "product" and as_power(u)[2] == 2 and is_affine(as_power(u)[1])


def _centre(a: Quantity) -> Fraction:
    low, high = a.span
    return on_grid((low + high) / 2, (high - low) / 32) if low < high else low


def needed_parts(graph: Graph) -> list[int]:
    """The numbers of the parts that some output needs, in order."""

    def read(quantities: Iterable[Quantity]) -> list[int]:
        return [part for q in quantities for part, _ in q.weights]

    return sorted(reached(read(graph.outputs), lambda part: read(graph.parts[part].arguments)))


def pruned(graph: Graph) -> Graph:
    """The graph without the parts that no output needs."""
    needed = needed_parts(graph)
    place = {CONSTANT: CONSTANT} | {old: new for new, old in enumerate(needed)}

    def renamed(quantities: Iterable[Quantity]) -> tuple[Quantity, ...]:
        return tuple(replace(q, form={place[i]: w for i, w in q.form.items()}) for q in quantities)

    parts = [graph.parts[index] for index in needed]
    kept = tuple(replace(part, arguments=renamed(part.arguments)) for part in parts)
    return Graph(graph.domain, kept, renamed(graph.outputs))
