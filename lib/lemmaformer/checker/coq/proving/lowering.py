"""The lowering of terms to parts, in which each quantity also has its exact value in Coq."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction

from lemmaformer.checker.coq.proving.ranges import FollowedSpans, Ranged, head_range
from lemmaformer.checker.coq.proving.script import CoqTerm, Fact, algebra, expr, interval, rule
from lemmaformer.checker.coq.proving.trees import binary, constant, head, leaf, raised, weighted
from lemmaformer.checker.rewriting.cores import as_power, is_affine
from lemmaformer.checker.rewriting.graph import Part, Quantity
from lemmaformer.checker.rewriting.identities import Strategy
from lemmaformer.checker.rewriting.lowering import Lowering, widened
from lemmaformer.checker.rewriting.terms import Term
from lemmaformer.network.boxes import Span
from lemmaformer.network.forms import CONSTANT, Form, combine


@dataclass(frozen=True, eq=False)
class Summand:
    """The exact value of a part with this `index`, or without one, something that is left out."""

    tree: CoqTerm
    ranged: Fact
    index: int | None = None


@dataclass(frozen=True)
class Followed(Quantity):
    """A quantity whose value is `tree`. By the fact `summed`, that is the form `summands`."""

    tree: CoqTerm
    ranged: Fact
    summands: Form
    summed: Fact


def exact(quantity: Quantity) -> Followed:
    """The quantity itself. The value of each is followed."""
    assert isinstance(quantity, Followed)
    return quantity


def renamed(q: Quantity, tree: CoqTerm, *known: Fact, expand: bool = False) -> Followed:
    """The same quantity, written as an expression that algebra shows to be equal."""
    q = exact(q)
    same = algebra(tree, q.tree, known, expand=expand)
    ranged, summed = rule("transferred", same, q.ranged), rule("joined", same, q.summed)
    return replace(q, tree=tree, ranged=ranged, summed=summed)


def sum_tree(summands: Form) -> CoqTerm:
    addends = ((w, each.tree) for each, w in summands.items() if each != CONSTANT)
    return weighted(addends, constant(summands.get(CONSTANT, 0)))


def _kept(q: Quantity) -> Followed:
    return renamed(q, expr("Un", "Kept", exact(q).tree))


def _of_summand(q: Quantity, summand: Summand) -> Followed:
    summands = {summand: Fraction(1)}
    summed = algebra(summand.tree, sum_tree(summands))
    return Followed(q.form, q.slack, q.span, summand.tree, summand.ranged, summands, summed)


class FollowedLowering(Lowering):
    """It makes the same parts as the checker, and `summands` has the value of each."""

    spans: FollowedSpans

    def __init__(self, spans: FollowedSpans, strategy: Strategy, bits: int) -> None:
        super().__init__(spans, strategy, bits)
        self.tree = spans.tree
        self.summands: dict[int, Summand] = {}

    def lower(self, u: Term) -> Followed:
        if u not in self._done:
            named = renamed(super().lower(u), self.tree(u))
            self._done[u] = replace(named, ranged=self.spans(u).fact)
        return exact(self._done[u])

    def _mixed(
        self, addends: Iterable[tuple[Quantity, Fraction | int]], plus: Fraction | int = 0
    ) -> Followed:
        pairs = [(exact(q), w) for q, w in addends]
        q = super()._mixed(pairs, plus)
        tree = weighted(((w, a.tree) for a, w in pairs), constant(plus))
        ranged = self.spans.enclosed(tree, [a.ranged for a, _ in pairs])
        summands = combine(((w, a.summands) for a, w in pairs), plus)
        summed = algebra(tree, sum_tree(summands), [a.summed for a, _ in pairs])
        return Followed(q.form, q.slack, q.span, tree, ranged, summands, summed)

    def _with_rest(self, q: Quantity, rest: CoqTerm, ranged: Fact) -> Followed:
        """The quantity plus a tiny rest, which the network leaves out."""
        zero = Fraction(0)
        left_out = _of_summand(Quantity({}, zero, (zero, zero)), Summand(rest, ranged))
        return self._mixed([(q, 1), (left_out, 1)])

    def _constant(self, span: Span) -> Quantity:
        q = super()._constant(span)
        if not isinstance(span, Ranged):  # `_square` follows this one.
            return q
        value, tree = q.form.get(CONSTANT, Fraction(0)), self.tree(span.term)
        result = self._mixed([], value)
        if span.term.rational is None:
            rest = binary("Sub", tree, constant(value))
            result = self._with_rest(result, rest, self.spans.enclosed(rest, [span.fact]))
        return replace(renamed(result, tree), slack=q.slack, span=q.span)

    def _lower(self, u: Term) -> Quantity:
        q = super()._lower(u)
        if u.kind != "entry":
            return q
        place = divmod(int(u.numbers[0]), self.tree.tokens)
        law = rule("broadcast", *place, Fraction(q.form.get(CONSTANT, 0)))
        return renamed(q, self.tree(u), law)

    def _add(self, part: Part, span: Span) -> Quantity:
        q, arguments = super()._add(part, span), [*map(exact, part.arguments)]
        trees, ranges = [a.tree for a in arguments], [a.ranged for a in arguments]
        if part.kind == "same":
            return replace(arguments[0], form=q.form, slack=q.slack, span=q.span)
        if part.kind in ("average", "peak"):
            tree, ranged = head(part.kind, trees), head_range(part.kind, trees, ranges[0])
        elif part.kind in ("square", "max"):
            tree = raised(trees[0], 2) if part.kind == "square" else binary("Max", *trees)
            ranged = self.spans.enclosed(tree, ranges)
        else:
            assert isinstance(span, Ranged)
            tree, ranged = self.tree(span.term), span.fact
        index = len(self.parts) - 1
        self.summands[index] = Summand(tree, ranged, index)
        return _of_summand(q, self.summands[index])

    def _shared(self, u: Term) -> Quantity:
        return _kept(super()._shared(u))

    def _product(self, u: Term) -> Quantity:
        q, (factor, base, exponent) = super()._product(u), as_power(u)
        if factor.rational is None or exponent != 2 or not is_affine(base):
            return q
        return renamed(q, raised(expr("Un", "Kept", self.tree(base)), 2), expand=True)

    def _times(self, a: Quantity, b: Quantity) -> Quantity:
        a, b = _kept(a), _kept(b)
        q = super()._times(a, b)
        if not (a.weights and b.weights):
            fixed, other = (b, a) if a.weights else (a, b)
            missing = binary("Sub", fixed.tree, constant(fixed.form.get(CONSTANT, 0)))
            rest = binary("Mul", missing, other.tree)
            q = self._with_rest(q, rest, self.spans.enclosed(rest, [a.ranged, b.ranged]))
        return renamed(q, binary("Mul", a.tree, b.tree), expand=True)

    def _tight_range(self, q: Followed) -> Fact:
        """The range of the summands that are left, where others have cancelled."""
        ranges = [each.ranged for each in q.summands if each != CONSTANT]
        return rule("transferred", q.summed, self.spans.enclosed(sum_tree(q.summands), ranges))

    def _square(self, a: Quantity) -> Quantity:
        q, a = super()._square(a), exact(a)
        if a.weights:
            return q
        value, tree = q.form.get(CONSTANT, Fraction(0)), raised(a.tree, 2)
        rest = binary("Sub", tree, constant(value))
        ranged = self.spans.enclosed(rest, [self._tight_range(a)])
        whole = self._with_rest(self._mixed([], value), rest, ranged)
        return replace(renamed(whole, tree), slack=q.slack, span=q.span)

    def _larger(self, candidates: list[Quantity]) -> Quantity:
        q = exact(super()._larger(candidates))
        best = max(candidates, key=lambda each: each.span[0])
        for low in (exact(c) for c in candidates if c is not best and c.span[1] <= best.span[0]):
            gap = self.spans.enclosed(binary("Sub", low.tree, q.tree), [low.ranged, q.ranged])
            q = self._above(low, q, gap)
        return q

    def _higher(self, lower: Quantity, higher: Quantity, span: Span) -> Quantity:
        q, lower, higher = super()._higher(lower, higher, span), exact(lower), exact(higher)
        gap = renamed(
            self._mixed([(lower, 1), (higher, -1)]), binary("Sub", lower.tree, higher.tree)
        )
        return replace(
            self._above(lower, higher, self._tight_range(gap)), slack=q.slack, span=q.span
        )

    def _above(self, low: Followed, q: Followed, gap: Fact) -> Followed:
        """The maximum of the two, which is q or nearly so by the range `gap` of low - q."""
        tree, excess = binary("Max", low.tree, q.tree), rule("excess_range", low.tree, q.tree, gap)
        return renamed(self._with_rest(q, binary("Sub", tree, q.tree), excess), tree)

    def _excess_at(self, token: int, a: Quantity) -> tuple[Quantity, Fraction]:
        excess, low = super()._excess_at(token, a)
        span = widened(a.span, Fraction(1, 64)) if a.span[0] < a.span[1] else a.span
        law = rule("flipped", rule("picked", exact(a).ranged, interval(span), token))
        tree = binary("Mul", leaf("Position", token), binary("Sub", exact(a).tree, constant(low)))
        return renamed(excess, tree, law), low

    def _only_at(self, token: int, a: Quantity) -> Quantity:
        a = _kept(a)
        tree = binary("Mul", leaf("Position", token), a.tree)
        return renamed(super()._only_at(token, a), tree, expand=True)
