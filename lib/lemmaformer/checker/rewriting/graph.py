"""A formula as a list of parts, each a simple function of affine combinations of earlier ones.

Every token holds a value of each part. All is exact here: a network only approximates the parts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.network.boxes import Span, size_of
from lemmaformer.network.forms import CONSTANT, Form, combine


@dataclass(frozen=True)
class Quantity:
    """A value in `span` that is within `slack` of a form over parts.

    The slack is what rounding the formula's irrational constants leaves.
    """

    form: Form
    slack: Fraction
    span: Span

    @property
    def weights(self) -> list[tuple[int, Fraction]]:
        """The parts that it reads, with their weights."""
        return [(part, w) for part, w in self.form.items() if part != CONSTANT]

    def computed(self, values: Sequence[Form]) -> Form:
        """Its form over neurons, given each part's."""
        return combine(((w, values[i]) for i, w in self.weights), self.form.get(CONSTANT, 0))

    def error(self, errors: Sequence[Any]) -> Any:
        """How far from it that form is, when each part errs by so much."""
        return sum((abs(w) * errors[i] for i, w in self.weights), self.slack)


@dataclass(frozen=True)
class Part:
    """One operation on quantities, by `kind`:

    - `own`: feature `index` of the token. `position`: 1 at token `index`, and else 0.
    - `same`: its argument, which several parts read.
    - `square`: its argument squared. `curve`: `function` of its argument.
    - `max`: the larger of two arguments.
    - `average`: the softmax mean of its first argument over the tokens. The others are queries
      and keys in turn. `peak`: the largest value of its argument at any token.
    """

    kind: str
    arguments: tuple[Quantity, ...] = ()
    index: int = 0
    function: Expression | None = None

    def __str__(self) -> str:
        return self.function.text if self.function else self.kind

    def passed_on(self, incoming: Sequence[Any], slope: Any) -> Any:
        """How far its gadget's value moves when the arguments move by so much.

        `slope` bounds the slope of a square's or a curve's gadget, and is else 1. A change of the
        scores moves an average at the rate of their covariance with the values.
        """
        if self.kind != "average":
            return slope * max(incoming, default=0)
        sizes = [size_of(argument.span) for argument in self.arguments]
        scores = sum(
            (sizes[i] + incoming[i]) * incoming[i + 1] + sizes[i + 1] * incoming[i]
            for i in range(1, len(sizes), 2)
        )
        low, high = self.arguments[0].span
        return incoming[0] + (high - low) / 2 * scores


@dataclass(frozen=True)
class Graph:
    """The parts, and each row of the output."""

    domain: Domain
    parts: tuple[Part, ...]
    outputs: tuple[Quantity, ...]
