"""From a user's expression to a term with the same value."""

from collections import Counter
from dataclasses import dataclass

from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.expression import Expression, FormulaStep
from lemmaformer.checker.bounds.tokens import REDUCTIONS
from lemmaformer.checker.rewriting import reductions
from lemmaformer.checker.rewriting.spans import Spans
from lemmaformer.checker.rewriting.terms import (
    Term,
    call,
    maximum,
    minimum,
    number,
    product,
    scaled,
    total,
    variable,
)

_CHAINS = {"+": "+", "-": "+", "*": "*", "max": "max", "min": "min"}


@dataclass
class Reader:
    """It tells `spans` what it knows of reductions: a mean lies among its values."""

    spans: Spans

    def read(self, f: Expression) -> Term:
        """The value of f at the output's token."""
        readers = Counter(a for step in f.steps for a in step.arguments)
        # A link inside a long sum or product gets no term, so that reading takes linear time.
        links = {
            a
            for step in f.steps
            for a in step.arguments
            if readers[a] == 1
            and _CHAINS.get(step.operation, 0) == _CHAINS.get(f.steps[a].operation)
        }
        terms: dict[int, Term] = {}
        for index, step in enumerate(f.steps):
            if index in links:
                continue
            if step.operation in _CHAINS:
                terms[index] = _chain(f, index, terms)
            else:
                terms[index] = self._term(f, step, [terms[a] for a in step.arguments])
        return terms[len(f.steps) - 1]

    def _term(self, f: Expression, step: FormulaStep, arguments: list[Term]) -> Term:
        if step.operation == "number":
            return number(step.value)
        if step.operation in ("variable", "own", "running"):
            return _variable(f, step.operation, int(step.value))
        if step.operation == "power":
            return product([(arguments[0], step.value)])
        if step.operation in REDUCTIONS:
            return self._reduction(step.operation, arguments, f.domain)
        return call(step.operation, *arguments, value=step.value)

    def _reduction(self, operation: str, arguments: list[Term], domain: Domain) -> Term:
        value = arguments[-1]
        if not value.running:
            result = value
        elif operation in ("greatest", "least"):
            sign = 1 if operation == "greatest" else -1
            result = scaled(reductions.greatest(scaled(value, sign), domain), sign)
        else:
            score = arguments[0] if operation == "softmean" else number(0)
            result = reductions.softmean(score, value, domain, self.spans)
        self.spans.narrow(result, self.spans(value))
        return scaled(result, domain.shape[1]) if operation == "sum" else result


def _variable(f: Expression, operation: str, index: int) -> Term:
    if f.shape[1] > 1 and operation != "variable":
        return variable(operation, index)
    low, high = f.box[index]
    return number(low) if low == high else variable("entry" if f.shape[1] > 1 else "own", index)


def _chain(f: Expression, last: int, terms: dict[int, Term]) -> Term:
    """The sum, product, maximum or minimum that ends at this step."""
    operands, pending = [], [(last, 1)]
    while pending:
        index, sign = pending.pop()
        if index in terms:
            operands.append((terms[index], sign))
        else:
            left, right = (step := f.steps[index]).arguments
            pending += [(left, sign), (right, -sign if step.operation == "-" else sign)]
    operation = _CHAINS[f.steps[last].operation]
    if operation in ("max", "min"):
        return (maximum if operation == "max" else minimum)(u for u, _ in operands)
    return total(operands) if operation == "+" else product(operands)
