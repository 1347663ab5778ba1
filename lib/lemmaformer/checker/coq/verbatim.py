"""A user's formula as it was written, with the conditions under which it has a value."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from lemmaformer.checker.bounds import value_at
from lemmaformer.checker.bounds.expression import REDUCTIONS, Expression, FormulaStep, Steps
from lemmaformer.checker.language.parser import read_into

Need = Literal["NonZero", "Positive", "NonNegative", "AtMostOne"]

_NEEDS: dict[str, Need] = {
    "log": "Positive",
    "sqrt": "NonNegative",
    "asin": "AtMostOne",
    "acos": "AtMostOne",
}


class NotInCoq(Exception):
    """Coq did not check the network. The text says why, after "because"."""


@dataclass(frozen=True)
class Requirement:
    """What a step must be, for the formula to have a value."""

    need: Need
    step: int


class _Unsimplified(Steps):
    """A program that keeps each operation as it comes."""

    def apply(self, operation: str, arguments: tuple[int, ...], text: str) -> int:
        operands = [self.steps[a] for a in arguments]
        variables = frozenset[int]().union(*(step.variables for step in operands))
        tokens = frozenset[str]().union(*(step.tokens for step in operands))
        tokens -= {"k"} if operation in REDUCTIONS else set()
        return self._add(FormulaStep(operation, arguments, Fraction(0), variables, text, tokens))


class Verbatim:
    """The `steps` of a target's text, of which `last` is the result, and its `requirements`.

    It `is_singular` if the parser gave the target a limit at points where the text has no value.
    """

    def __init__(self, target: Expression) -> None:
        self.domain, self._program = target.domain, _Unsimplified()
        self.steps = self._program.steps
        self.last = read_into(self._program, target.text, target.domain)
        self._simplified, self._places = Steps(), list[int]()
        self.is_singular = self.simplified(self.last).steps != target.steps
        used = sorted(self._program.needed(self.last))
        found = (each for index in used for each in self._requirements(self.steps[index]))
        self.requirements = [r for r in dict.fromkeys(found) if self.rational(r.step) is None]

    def simplified(self, index: int) -> Expression:
        """A step as the parser gives it, with its rational arithmetic done."""
        for step in self.steps[len(self._places) :]:
            arguments = tuple(self._places[a] for a in step.arguments)
            self._places.append(
                self._simplified.apply(step.operation, arguments, step.text)
                if arguments
                else self._simplified.copy(step, ())
            )
        return self._simplified.expression(self._places[index], self.domain)

    def rational(self, index: int) -> Fraction | None:
        """The step's value, if the parser finds it to be a rational number."""
        last = self.simplified(index).steps[-1]
        return last.value if last.operation == "number" else None

    def whole(self, index: int) -> int | None:
        """The step's value, if it is a whole number."""
        value = self.rational(index)
        return value.numerator if value is not None and value.denominator == 1 else None

    def is_negation(self, step: FormulaStep) -> bool:
        """The parser reads -x as 0 - x."""
        return step.operation == "-" and self.steps[step.arguments[0]] == FormulaStep("number")

    def _requirements(self, step: FormulaStep) -> Iterator[Requirement]:
        if step.operation in _NEEDS:
            yield Requirement(_NEEDS[step.operation], step.arguments[0])
        elif step.operation == "/":
            yield Requirement("NonZero", step.arguments[1])
        elif step.operation == "tan":
            yield Requirement("NonZero", self._program.apply("cos", step.arguments, step.text))
        elif step.operation == "^":
            base, exponent = step.arguments
            if (whole := self.whole(exponent)) is None:
                varies = self.steps[exponent].variables
                rises = not varies and value_at(self.simplified(exponent), self._corner)[0] > 0
                yield Requirement("NonNegative" if rises else "Positive", base)
            elif whole < 0:
                yield Requirement("NonZero", base)

    @property
    def _corner(self) -> tuple[Fraction, ...]:
        return tuple(low for low, _ in self.domain.box)
