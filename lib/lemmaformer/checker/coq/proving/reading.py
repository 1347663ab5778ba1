"""From the user's text to the checker's normal form, with the fact that the two are equal."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, reduce

from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.expression import REDUCTIONS
from lemmaformer.checker.bounds.removable import without_singularities
from lemmaformer.checker.coq.proving.ranges import FollowedSpans, Ranged
from lemmaformer.checker.coq.proving.script import CoqTerm, Fact, algebra, expr, rule
from lemmaformer.checker.coq.proving.trees import binary, constant, itself, verbatim_trees
from lemmaformer.checker.coq.verbatim import Verbatim
from lemmaformer.checker.rewriting.reading import Reader
from lemmaformer.checker.rewriting.reductions import at_own_token
from lemmaformer.checker.rewriting.spans import NoSpan, Spans
from lemmaformer.checker.rewriting.terms import Term, call, number, scaled
from lemmaformer.graphs import reached
from lemmaformer.network.boxes import Span, sign_of

_ARITHMETIC = ("+", "-", "*", "/")


class FollowedReader(Reader):
    """`reductions` has each one as a multiple of a mean or a maximum, and what that equals."""

    spans: FollowedSpans

    def __init__(self, spans: FollowedSpans) -> None:
        super().__init__(spans)
        self.reductions: dict[tuple[str | Term, ...], tuple[CoqTerm, Fact]] = {}

    def _reduction(self, operation: str, arguments: list[Term], domain: Domain) -> Term:
        spans, tree, value = self.spans, self.spans.tree, arguments[-1]
        sign = -1 if operation == "least" else 1
        body = binary("Mul", constant(sign), tree(value))
        score = arguments[0] if operation == "softmean" and arguments[0].running else number(0)
        if operation in ("greatest", "least"):
            reduced, law = expr("Over", "Greatest", body), rule("written_out_greatest", body)
        elif score.running:
            reduced = expr("Softmean", tree(score), body)
            law = rule("written_out_softmean", tree(score), body)
        else:
            reduced, law = expr("Over", "Mean", body), rule("written_out_mean", body)
        signed = binary("Mul", constant(sign), reduced)

        def equal(result: Term) -> Fact:
            """Only a reduction that is written out has new entries of the input."""
            new = result.leaves.difference(*(argument.leaves for argument in arguments))
            if any(leaf.kind == "entry" for leaf in new):
                return algebra(signed, tree(result), [law])
            return algebra(signed, tree(result), expand=True)

        def among_values(span: Span, result: Term) -> Fact:
            if not isinstance(span, Ranged):  # Of the denominator of a softmean, written out.
                own = spans(call("exp", at_own_token(score)))
                return rule("weights_range", tree(score), own.fact, spans(result).fact)
            fact = spans.enclosed(body, [span.fact])
            if operation in ("greatest", "least"):
                fact = spans.enclosed(signed, [rule("greatest_range", fact)])
            else:
                same = algebra(signed, expr("Softmean", tree(score), body))
                fact = rule("transferred", same, rule("mean_range", tree(score), fact))
            return rule("transferred", rule("flipped", equal(result)), fact)

        spans.reason = among_values
        result = super()._reduction(operation, arguments, domain)
        times = domain.shape[1] if operation == "sum" else 1
        whole = binary("Mul", constant(times), signed)
        fact = algebra(whole, tree(result), [equal(scaled(result, Fraction(1, times)))])
        self.reductions[operation, *arguments] = whole, fact
        return result


class Ties:
    """Equalities between the steps of a formula's text and their terms.

    Make it once the formula is lowered, since it asks for ranges that the checker does not.
    """

    def __init__(self, formula: Verbatim, reader: FollowedReader) -> None:
        self.formula, self.reader, self.spans = formula, reader, reader.spans
        self.trees = verbatim_trees(formula)
        self._plain = Reader(Spans(self.spans.domain, self.spans.effort))
        self._equal: dict[int, Fact] = {}
        self._with_limits = cache(
            lambda index: (
                without_singularities(formula.simplified(index))
                if formula.is_singular
                else formula.simplified(index)
            )
        )
        divisors = (self.range(r.step) for r in formula.requirements if r.need == "NonZero")
        self._divisors = [span.fact for span in divisors if span and sign_of(span)]

    def term(self, index: int) -> Term:
        return self._plain.read(self._with_limits(index))

    def range(self, index: int) -> Ranged | None:
        """The range of the step's term, if one is found."""
        try:
            return self.spans(self.term(index))
        except NoSpan:
            return None

    def equal(self, index: int) -> Fact:
        """That the step, as the statement writes it, equals its term."""
        if index not in self._equal:
            step, written = self.formula.steps[index], self.trees[index]
            if key := self._reduction(index):
                whole, fact = self.reader.reductions[key]
                known = map(self.equal, step.arguments)
                fact = rule("joined", algebra(written, whole, known), fact)
            elif self._with_limits(index).steps != self.formula.simplified(index).steps:
                fact = self._off_the_poles(index)
            else:
                normal = self.spans.tree(self.term(index))
                fact = algebra(written, normal, self._beyond(index), divisors=self._divisors)
            self._equal[index] = fact
        return self._equal[index]

    def _reduction(self, index: int) -> tuple[str | Term, ...] | None:
        step = self.formula.steps[index]
        if step.operation not in REDUCTIONS:
            return None
        return step.operation, *map(self.term, step.arguments)

    def _is_call(self, index: int) -> bool:
        step = self.formula.steps[index]
        if step.operation == "^":
            return self.formula.whole(step.arguments[1]) is None
        return bool(step.arguments) and step.operation not in _ARITHMETIC

    def _arithmetic(self, index: int) -> Iterator[int]:
        """A step and those that it computes with, down to the nearest calls of functions."""
        yield index
        if not self._is_call(index):
            for argument in self.formula.steps[index].arguments:
                yield from self._arithmetic(argument)

    def _off_the_poles(self, index: int) -> Fact:
        """A step equals its term, which has no pole, where none of its denominators vanishes."""
        tree, u, arguments = self.spans.tree, self.term(index), self.formula.steps[index].arguments
        below = dict.fromkeys(i for argument in arguments for i in self._arithmetic(argument))
        calls = arguments if self._is_call(index) else filter(self._is_call, below)
        known, parts = [*map(self.equal, calls)], reached([u], lambda part: part.children)
        laws = [law for part in parts for law in tree.laws(part)]

        def expanded(written: CoqTerm, first: list[Fact]) -> Fact:
            """Each round expands the functions that the round before has brought out."""
            rounds = [first, *(laws for part in parts if tree.laws(part))]
            return reduce(lambda p, facts: rule("substituted", facts, p), rounds, itself(written))

        divisors = []
        for step in (r.step for r in self.formula.requirements if r.need == "NonZero"):
            if step in below and not self._is_call(index):
                written, span = self.trees[step], self.range(step)
                if span and sign_of(span):
                    fact = rule("transferred", self.equal(step), span.fact)
                else:
                    fact, written = (
                        rule("assumed_nonzero", written),
                        binary("Div", written, written),
                    )
                divisors.append(rule("transferred", expanded(written, known), fact))
        for child, k in (member for p in parts if p.kind == "product" for member in p.members):
            if k < 0:
                same = expanded(tree(child), [])
                divisors.append(rule("transferred", same, self.spans(child).fact))
        sides = expanded(self.trees[index], known), expanded(tree(u), [])
        return rule("cross_multiplied", divisors, *sides)

    def _beyond(self, index: int) -> Iterator[Fact]:
        """Facts for the outermost parts that algebra cannot do: reductions, and sqrt(4) = 2."""
        step = self.formula.steps[index]
        if step.operation in REDUCTIONS:
            yield self.equal(index)
        elif self._is_call(index) and self.formula.rational(index) is not None:
            yield rule("pinned", self.spans.enclosed(self.trees[index], []))
        else:
            for argument in step.arguments:
                yield from self._beyond(argument)
