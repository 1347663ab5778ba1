"""The rewriting of a formula, with a fact for each identity that it uses."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from lemmaformer.checker.coq.proving.ranges import FollowedSpans, Ranged
from lemmaformer.checker.coq.proving.script import CoqTerm, Deferred, Fact, algebra, rule
from lemmaformer.checker.coq.proving.trees import binary, constant, itself, raised
from lemmaformer.checker.coq.verbatim import NotInCoq
from lemmaformer.checker.rewriting.identities import Rewriter, Strategy
from lemmaformer.checker.rewriting.terms import (
    Term,
    call,
    rebuilt,
    scaled,
    times,
    total,
    without_scale,
)
from lemmaformer.network.boxes import Span, sign_of


@dataclass(frozen=True)
class _Logarithm:
    """The `fact` that `size` is the exponential of `value`."""

    size: Term
    value: Term
    fact: Fact


class FollowedRewriter(Rewriter):
    """Each step is an edge between two equal terms. `equal` joins the edges of a path."""

    spans: FollowedSpans

    def __init__(self, spans: FollowedSpans, strategy: Strategy) -> None:
        super().__init__(spans, strategy)
        self.tree = spans.tree
        self._edges: dict[Term, dict[Term, Fact]] = defaultdict(dict)
        self._logarithms: list[_Logarithm] = []

    def equal(self, a: Term, b: Term) -> Fact:
        """That two terms are equal. One was rewritten to the other."""
        paths: dict[Term, list[Fact]] = {a: []}
        for reached in (queue := [a]):
            for other, edge in self._edges[reached].items():
                if other not in paths:
                    paths[other] = [*paths[reached], edge]
                    queue.append(other)
        if b not in paths:
            raise NotInCoq("there is no rule for an identity that its compiler used")
        edges = paths[b] or [itself(self.tree(a))]
        return reduce(lambda p, q: rule("joined", p, q), edges)

    def passed_on(self, span: Span, u: Term) -> Fact:
        """A term has the range of one that it equals."""
        assert isinstance(span, Ranged)
        return Deferred(lambda: rule("transferred", self.equal(u, span.term), span.fact))

    def __call__(self, u: Term) -> Term:
        is_new = u not in self._done
        result = super().__call__(u)
        if is_new and result is not u:
            children = [self(child) for child in u.children]
            plain = rebuilt(u, children)
            self._by_algebra(u, plain, *map(self.equal, u.children, children))
            if result is not plain:
                scale, rest = without_scale(plain) if u.kind == "product" else (1, plain)
                self._by_algebra(
                    plain, result, self.equal(rest, scaled(result, Fraction(1, scale)))
                )
        return result

    def _link(self, a: Term, b: Term, fact: Fact) -> None:
        if a is not b and b not in self._edges[a]:
            self._edges[a][b], self._edges[b][a] = fact, rule("flipped", fact)

    def _by_algebra(self, a: Term, b: Term, *known: Fact) -> None:
        self._link(a, b, algebra(self.tree(a), self.tree(b), known))

    def _by_law(self, a: Term, b: Term, law: Fact, subject: CoqTerm) -> None:
        """The law speaks of `subject`, which is a in another spelling."""
        rest = algebra(subject, self.tree(b), [law])
        self._link(a, b, rule("joined", algebra(self.tree(a), subject), rest))

    def _rewritten(self, u: Term) -> Term:
        result = super()._rewritten(u)
        if result.kind == "apart":
            self._by_algebra(result.children[0], result)
        return result

    def _of_sizes(self, u: Term) -> Term:
        result = super()._of_sizes(u)
        base, exponent = self.tree(u.children[0]), int(u.numbers[0])
        self._by_law(u, result, rule("even_power", base, exponent // 2), raised(base, exponent))
        return result

    def _clamped(self, u: Term) -> Term:
        result = super()._clamped(u)
        operands = [*map(self.tree, u.children)]
        if u.kind == "root":
            self._by_law(u, result, rule("clamped_root", *operands), binary("Root", *operands))
        elif u.kind in ("asin", "acos"):
            low, high = self.spans(u.children[0])
            law = rule("clamped_arc", u.kind == "asin", low < -1, high > 1, *operands)
            self._by_algebra(u, result, law)
        return result

    def _reflected(self, u: Term) -> Term:
        """Undo the reflections from the outside, to find the centre of each."""
        result = super()._reflected(u)
        sign, wave = without_scale(result)
        while wave is not u:
            moved, name, angle = wave.children[0].children[0], u.kind, u.children[0]
            if total([(moved, 1), (angle, -1)]).leaves:
                name, angle = "cos", moved if moved.kind == "abs" else moved.children[0]
            centre = without_scale(total([(angle, 1), (moved, -1)]))[0]
            turns = int(centre - Fraction(name == "sin", 2))
            after, wave = scaled(wave, sign), call(name, angle)
            sign = -sign if turns % 2 else sign
            law = rule(f"reflected_{name}", self.tree(angle), turns)
            self._by_algebra(scaled(wave, sign), after, law)
        return result

    @contextmanager
    def _collecting(self) -> Iterator[list[_Logarithm]]:
        """The logarithms that are taken meanwhile, without those that they need themselves."""
        outer, self._logarithms = self._logarithms, []
        yield self._logarithms
        self._logarithms = outer

    def _in_logarithms(self, u: Term) -> Term:
        with self._collecting() as factors:
            result = super()._in_logarithms(u)
        if factors:
            size, value = times(*(f.size for f in factors)), total((f.value, 1) for f in factors)
            whole = self._logarithm(size, value, _of_product([(f, 1) for f in factors]))
            self._by_algebra(result, u, rule("flipped", rule("as_exponential", whole.fact)))
        return result

    def _log(self, u: Term) -> Term:
        span = self.spans(u)
        with self._collecting() as inner:
            value = super()._log(u)
        size = scaled(u, sign_of(span))
        fact: Fact
        if size.rational == 1:
            fact = rule("log_of_one")
        elif value is call("log", size):
            positive = binary("Mul", constant(sign_of(span)), self.tree(u))
            fact = rule("log_of_positive", self.spans.enclosed(positive, [span.fact]))
        elif u.kind == "exp":
            fact = rule("log_of_exp", self.tree(value))
        elif u.kind == "root":
            fact = rule("log_of_root", inner[0].fact, self.tree(u.children[1]))
        elif u.kind == "product":
            fact = _of_product(list(zip(inner, map(int, u.numbers), strict=True)))
        elif len(u.children) == 1 and not u.numbers[-1]:
            fact = _of_product([(factor, 1) for factor in inner])
        else:
            fact = reduce(lambda p, q: rule("log_of_sum", p, q), (addend.fact for addend in inner))
        self._logarithms.append(self._logarithm(size, value, fact))
        return value

    def _logarithm(self, size: Term, value: Term, fact: Fact) -> _Logarithm:
        fact = rule("log_restated", fact, self.tree(size), self.tree(value))
        self._link(call("log", size), value, rule("as_logarithm", fact))
        return _Logarithm(size, value, fact)


def _of_product(factors: list[tuple[_Logarithm, int]]) -> Fact:
    fact = rule("log_of_one")
    for factor, exponent in factors:
        fact = rule("log_of_product", exponent, factor.fact, fact)
    return fact
