"""What an expression in tokens means: one plain expression for each token of the output."""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

from lemmaformer.checker.bounds.expression import (
    INDICES,
    REDUCTIONS,
    Expression,
    FormulaStep,
    Steps,
)
from lemmaformer.errors import LimitError

__all__ = ["REDUCTIONS", "at_token", "entries"]

MAX_STEPS = 200_000


def entries(targets: Sequence[Expression]) -> list[Expression]:
    """Plain expressions for the output, row by row. One may stand for all of a 1 x n output."""
    n = targets[0].shape[1]
    if len(targets) == 1 and "t" in targets[0].steps[-1].tokens:
        targets = [*targets] * n
    length = sum(
        n if "k" in step.tokens else 1 for f in targets if f.has_tokens for step in f.steps
    )
    if length > MAX_STEPS:
        raise LimitError(
            f"written out for {n} tokens, the formula has {length:,} operations, and the limit is "
            f"{MAX_STEPS:,}. Use fewer tokens, or a network from --construction formula."
        )
    return [at_token(f, index % n) for index, f in enumerate(targets)]


def at_token(f: Expression, t: int) -> Expression:
    """f as the output of token t, counted from 0, with every reduction written out."""
    if not f.has_tokens:
        return f
    n, steps = f.shape[1], Steps()
    places: list[list[int]] = []  # Of each step: one for each k, if it depends on k.

    def at(index: int, k: int) -> int:
        return places[index][k % len(places[index])]

    for step in f.steps:
        running = range(n if "k" in step.tokens else 1)
        if step.operation in INDICES:
            tokens = running if step.operation == "running" else [t]
            coordinates = [step.value.numerator * n + k for k in tokens]
            places.append([steps.variable(i, f.domain.name(i)) for i in coordinates])
        elif step.operation in REDUCTIONS:
            columns = [[at(a, k) for k in range(n)] for a in step.arguments]
            places.append([_written_out(steps, step, *columns)])
        else:
            places.append([steps.copy(step, [at(a, k) for a in step.arguments]) for k in running])
    return steps.expression(places[-1][0], f.domain, f.text)


def _written_out(steps: Steps, reduction: FormulaStep, *columns: list[int]) -> int:
    def apply(operation: str, *arguments: int) -> int:
        return steps.apply(operation, arguments, reduction.text)

    def chain(operation: str, terms: Sequence[int]) -> int:
        return reduce(lambda a, b: apply(operation, a, b), terms)

    values = columns[-1]
    match reduction.operation:
        case "sum":
            return chain("+", values)
        case "mean":
            return apply("*", steps.number(Fraction(1, len(values))), chain("+", values))
        case "greatest":
            return chain("max", values)
        case "least":
            return chain("min", values)
        case "softmean":
            weights = [apply("exp", score) for score in columns[0]]
            weighted = [apply("*", *pair) for pair in zip(weights, values, strict=True)]
            return apply("/", chain("+", weighted), chain("+", weights))
    raise KeyError(reduction.operation)
