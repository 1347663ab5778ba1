"""The checker's ranges of terms, each with a fact by which Coq finds it again."""

from collections.abc import Callable, Iterable
from fractions import Fraction

from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.coq.proving.script import CoqTerm, Fact, algebra, interval, rule
from lemmaformer.checker.coq.proving.trees import Trees, binary, constant, head_score
from lemmaformer.checker.rewriting.cores import as_line, core, groups
from lemmaformer.checker.rewriting.spans import EFFORTS, Spans
from lemmaformer.checker.rewriting.terms import VARIABLES, Term, product, total
from lemmaformer.network.boxes import Span, common, size_of, span_of_sum
from lemmaformer.network.scalars import on_grid

_SPARE_HALVINGS = 64


class Ranged(tuple[Fraction, Fraction]):
    """The range of a `term`, and the `fact` that gives it in Coq, up to rounding."""

    term: Term
    fact: Fact

    def __new__(cls, span: Span, term: Term, fact: Fact) -> "Ranged":
        self = super().__new__(cls, span)
        self.term, self.fact = term, fact
        return self


def head_range(kind: str, operands: list[CoqTerm], value: Fact) -> Fact:
    """A head's result lies in the range of its value."""
    running = rule("running_range", value)
    if kind == "peak":
        return rule("greatest_range", running)
    return rule("mean_range", head_score(operands), running)


class FollowedSpans(Spans):
    """Coq computes with `bits` bits. `reason` justifies a range that is passed to a term.

    It takes twice as many for divided differences, which have at most this `order`.
    """

    def __init__(self, domain: Domain, effort: int, bits: int, order: int) -> None:
        super().__init__(domain, effort)
        self.bits, self.tree = bits * (2 if order else 1), Trees(domain.shape[1], order, bits)
        self._rounding = Fraction(1, 2**bits)
        self.reason: Callable[[Span, Term], Fact]

    def __call__(self, u: Term) -> Ranged:
        span = super().__call__(u)
        assert isinstance(span, Ranged)
        return span

    def enclosed(self, tree: CoqTerm, parts: Iterable[Fact]) -> Fact:
        """The range of an expression by plain intervals, from those of some of its parts."""
        return rule("enclosed", self.bits, list(parts), tree, "(Span 0 0)", [], 0)

    def narrow(self, u: Term, span: Span) -> None:
        if not u.leaves:
            return
        weight, inner, offset = as_line(u)
        told = span_of_sum([(1 / weight, span), (-1 / weight, self(offset))])
        of_u = of_inner = self.reason(span, u)
        if inner is not u:
            solved = binary("Div", binary("Sub", self.tree(u), self.tree(offset)), constant(weight))
            same = algebra(self.tree(inner), solved)
            of_inner = rule("transferred", same, self.enclosed(solved, [of_u]))
        before = self(inner) if inner in self._known else self._span(inner, False)
        self._known[inner] = _narrowed(before, told, of_inner)
        self._known[u] = _narrowed(self(u), span, of_u)

    def _span(self, u: Term, search: bool) -> Ranged:
        span = super()._span(u, search)
        return Ranged((span[0], span[1]), u, self._fact(u, span))

    def _fact(self, u: Term, span: Span) -> Fact:
        tree = self.tree(u)
        if not u.leaves:
            return self.enclosed(tree, [])
        if u.kind in VARIABLES:
            return self._of_variable(u.kind, int(u.numbers[0]), span)
        if u.kind == "apart":
            return self(u.children[0]).fact
        if u.kind in ("average", "peak"):
            return head_range(u.kind, [*map(self.tree, u.children)], self(u.children[0]).fact)
        if u.kind == "sum" and (inner := as_line(u)[1]) is not u:
            return self.enclosed(tree, [self(inner).fact])
        if core(u) is not u:
            return self._halved(u, [core(u)], span)
        parts = list(u.children)
        if u.kind in ("sum", "product"):
            parts = [total(group) if u.kind == "sum" else product(group) for group in groups(u)]
        plain = self.enclosed(tree, [self(part).fact for part in parts])
        if span == self._of_operation(u):
            return plain
        leaves = sorted(u.leaves, key=lambda leaf: leaf.order)
        return rule("intersected", plain, self._halved(u, leaves, span))

    def _of_variable(self, kind: str, index: int, span: Span) -> Fact:
        if kind == "entry":
            return rule("entry_range", *divmod(index, self.domain.shape[1]), interval(span))
        if kind == "position":
            return rule("position_range", index)
        own = rule("own_range", index, interval(self._variable("own", index)))
        return rule("running_range", own) if kind == "running" else own

    def _halved(self, u: Term, arguments: list[Term], span: Span) -> Fact:
        """Halve until the range is the checker's, but for what Coq's rounding adds."""
        axes = [i for i, a in enumerate(arguments) if a in u.repeated or len(arguments) == 1]
        ends = []
        for end, outwards in zip(span, (-1, 1), strict=True):
            room = max(abs(end) * 2**16, size_of(span) * 2**6) * self._rounding
            ends.append(on_grid(end + outwards * room, room / 4) if room else end)
        return rule(
            "enclosed",
            self.bits,
            [self(argument).fact for argument in arguments],
            self.tree(u),
            interval((ends[0], ends[1])),
            [f"{axis}%nat" for axis in axes],
            _SPARE_HALVINGS + 2 * EFFORTS[self.effort] // u.size,
        )


def _narrowed(known: Ranged, span: Span, fact: Fact) -> Ranged:
    both = common(span, known)
    if both == known:
        return Ranged(both, known.term, known.fact)
    return Ranged(both, known.term, rule("intersected", known.fact, fact))
