"""An expression as a straight-line program, in which equal parts are computed once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from flint import arb, ctx

from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.intervals import BITS, above, hull
from lemmaformer.checker.bounds.meaning import Operation
from lemmaformer.checker.bounds.operations import ARITHMETIC, FAMILIES, OPERATIONS
from lemmaformer.errors import InputError, LimitError
from lemmaformer.graphs import reached
from lemmaformer.network.boxes import Box, cube
from lemmaformer.network.scalars import ball, bits_of, short_text

MAX_DIGITS = 1_000
MAX_EXPONENT = 1_000

INDICES = {"own": "t", "running": "k"}
"""The leaves x1_t and x1_k: a feature of the token whose output it is, and of the running one."""
REDUCTIONS = ("sum", "mean", "greatest", "least", "softmean")
"""The operations that run over the tokens k. `tokens.at_token` says what they mean."""

_OUTSIDE_THE_TABLE = frozenset(["number", "variable", "pi", *INDICES, *REDUCTIONS])
_MOST_SHOWN = 4  # More coordinates of a point, if all are equal, are not listed.
_TOO_LONG = 10 ** (2 * MAX_DIGITS)


@dataclass(frozen=True)
class FormulaStep:
    """One operation on the results of earlier steps.

    `operation` is a name in the table of operations, a reduction, or a leaf: `pi`, or one of
    `number`, `variable`, `own` and `running`, told by `value`. `power` raises to the whole number
    `value`, and `root` to the constant that its second argument computes. The result may depend
    on the coordinates `variables`, and on those of the indices t and k that are in `tokens`.
    """

    operation: str
    arguments: tuple[int, ...] = ()
    value: Fraction = Fraction(0)
    variables: frozenset[int] = field(default=frozenset(), compare=False)
    text: str = field(default="", compare=False)
    tokens: frozenset[str] = field(default=frozenset(), compare=False)

    @property
    def meaning(self) -> Operation | None:
        """The operation's entry in the table. Leaves and reductions have none."""
        if self.operation in FAMILIES:
            return FAMILIES[self.operation](self.value.numerator)
        return None if self.operation in _OUTSIDE_THE_TABLE else OPERATIONS[self.operation]

    def constant(self) -> arb:
        """A ball that holds the step, which is a number or pi."""
        if self.operation == "number":
            return ball(self.value)
        if self.operation == "pi":
            return arb.pi()
        raise InputError(f"{self.text} speaks of tokens. Write it out with `at_token` first.")


@dataclass(frozen=True)
class Expression:
    """A function on a domain, whose coordinates are numbered row by row from 0.

    Its value is the result of the last step. If it is `scaled`, its variables run over the unit
    cube, which stands for the domain.
    """

    text: str
    domain: Domain = field(hash=False)
    steps: tuple[FormulaStep, ...] = field(repr=False)
    scaled: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.domain.shape

    @property
    def dimension(self) -> int:
        """The number of coordinates of the input."""
        return len(self.domain.box)

    @property
    def box(self) -> Box:
        """The values that its variables take."""
        return cube(self.dimension) if self.scaled else self.domain.box

    @cached_property
    def variables(self) -> tuple[int, ...]:
        """The coordinates that the expression mentions."""
        return tuple(sorted(self.steps[-1].variables))

    @cached_property
    def has_tokens(self) -> bool:
        return any(step.tokens or step.operation in REDUCTIONS for step in self.steps)

    @cached_property
    def spread(self) -> int:
        """How many bits lie between the largest and the smallest of its numbers and 1."""
        sides = {self.domain.box[i] for i in self.variables}
        sizes = [bits_of(step.value) for step in self.steps]
        sizes += [bits_of(x) for low, high in sides for x in (low, high, high - low) if x]
        return max(0, *sizes) - min(0, *sizes)

    def part(self, last: int, text: str = "") -> "Expression":
        """The expression that step `last` computes."""
        needed = sorted(reached([last], lambda index: self.steps[index].arguments))
        place = {old: new for new, old in enumerate(needed)}
        steps = tuple(
            replace(self.steps[old], arguments=tuple(place[a] for a in self.steps[old].arguments))
            for old in place
        )
        return replace(self, text=text or self.steps[last].text, steps=steps)

    def on_cube(self) -> "Expression":
        """The same function, of variables that run from 0 to 1. It must have no tokens."""
        if self.scaled or self.domain.is_cube:
            return self
        steps, place = Steps(), list[int]()
        for step in self.steps:
            index = steps.copy(step, [place[a] for a in step.arguments])
            if step.operation == "variable":
                low, high = self.domain.box[step.value.numerator]
                index = steps.apply("*", (steps.number(high - low), index), step.text)
                index = steps.apply("+", (steps.number(low), index), step.text)
            place.append(index)
        return replace(steps.expression(place[-1], self.domain, self.text), scaled=True)

    def describe(self, point: Sequence[Fraction]) -> str:
        """A point, in the user's variables that the expression mentions: `x11 = 0.5, x12 = 1`."""
        raw, shown = self.domain.from_cube(point) if self.scaled else point, []
        for i in self.variables:
            low, high = self.domain.box[i]
            # Digits far below the side's length only show where a search stopped.
            places = 9 - bits_of(high - low) * 3 // 10
            digits = 6 + max(0, bits_of(raw[i]) - bits_of(high - low)) * 3 // 10
            shown.append(f"{self.domain.name(i)} = {short_text(round(raw[i], places), digits)}")
        if len(shown) > _MOST_SHOWN and len({raw[i] for i in self.variables}) == 1:
            return f"{self.domain.name(self.variables[0])} = ... = {shown[-1]}"
        return ", ".join(shown)


class Steps:
    """A program being written. Arithmetic on rational numbers is done at once, and exactly."""

    def __init__(self, steps: Sequence[FormulaStep] = ()) -> None:
        self.steps = list(steps)
        self._known = {step: index for index, step in enumerate(steps)}

    def needed(self, last: int) -> set[int]:
        """The steps that step `last` depends on, and itself."""
        return set(reached([last], lambda index: self.steps[index].arguments))

    def number(self, value: Fraction | int) -> int:
        if max(abs(value.numerator), value.denominator) > _TOO_LONG:
            raise LimitError(
                f"the expression computes a number of more than {2 * MAX_DIGITS:,} digits. "
                "Round it, or rescale the function."
            )
        return self._add(FormulaStep("number", value=Fraction(value), text=str(value)))

    def variable(self, index: int, name: str) -> int:
        return self._add(FormulaStep("variable", (), Fraction(index), frozenset([index]), name))

    def feature(self, leaf: str, row: int, tokens: int, name: str) -> int:
        """A feature of the `own` or of the `running` token, among so many tokens."""
        variables = frozenset(range(row * tokens, (row + 1) * tokens))
        return self._add(
            FormulaStep(leaf, (), Fraction(row), variables, name, frozenset(INDICES[leaf]))
        )

    def copy(self, step: FormulaStep, arguments: Sequence[int]) -> int:
        """Append another program's step, on these arguments."""
        if step.operation == "power":
            return self._power(arguments[0], step.value.numerator, step.text)
        if step.operation in FAMILIES:
            return self._join(step.operation, tuple(arguments), step.text, step.value)
        return (
            self.apply(step.operation, tuple(arguments), step.text)
            if arguments
            else self._add(step)
        )

    def expression(self, last: int, domain: Domain, text: str = "") -> Expression:
        """The expression that step `last` computes."""
        return Expression(text, domain, tuple(self.steps)).part(last, text)

    def apply(self, operation: str, arguments: tuple[int, ...], text: str) -> int:
        """Append an operation of the expression language; return the number of its result."""
        operands = [self.steps[a] for a in arguments]
        if operation in ARITHMETIC and all(s.operation == "number" for s in operands):
            return self.number(ARITHMETIC[operation].value(*(s.value for s in operands)))
        if operation == "/":
            return self.apply("*", (arguments[0], self._power(arguments[1], -1, text)), text)
        if operation == "*" and arguments[0] == arguments[1]:
            return self._power(arguments[0], 2, text)
        if operation == "sqrt":
            return self.apply("^", (arguments[0], self.number(Fraction(1, 2))), text)
        if operation == "^":
            return self._raise(arguments[0], arguments[1], text)
        if operation == "relu":
            return self.apply("max", (arguments[0], self.number(0)), text)
        return self._join(operation, arguments, text)

    def _join(
        self, operation: str, arguments: tuple[int, ...], text: str, value: Fraction = Fraction(0)
    ) -> int:
        operands = [self.steps[a] for a in arguments]
        variables = frozenset[int]().union(*(s.variables for s in operands))
        tokens = frozenset[str]().union(*(s.tokens for s in operands))
        tokens -= {"k"} if operation in REDUCTIONS else set()
        step = FormulaStep(operation, arguments, value, variables, text, tokens)
        if step.meaning and all(s.operation == "number" for s in operands):
            exact = _exact_value(step.meaning, [s.value for s in operands])
            if exact is not None:
                return self.number(exact)
        return self._add(step)

    def _raise(self, base: int, exponent: int, text: str) -> int:
        step = self.steps[exponent]
        if step.variables:
            logarithm = self.apply("log", (base,), text)
            return self.apply("exp", (self.apply("*", (exponent, logarithm), text),), text)
        if step.operation == "number" and abs(step.value) > MAX_EXPONENT:
            raise LimitError(
                f"the exponent in {text} is past the limit of {MAX_EXPONENT:,}. Use a smaller one."
            )
        if step.operation == "number" and step.value.denominator == 1:
            return self._power(base, int(step.value), text)
        return self.apply("root", (base, exponent), text)

    def _power(self, base: int, exponent: int, text: str) -> int:
        step = self.steps[base]
        if step.operation != "number":
            return self._join("power", (base,), text, Fraction(exponent))
        if step.value == 0 and exponent < 0:
            raise InputError(f"{text} divides by zero. Change the denominator.")
        return self.number(step.value**exponent)

    def _add(self, step: FormulaStep) -> int:
        if step not in self._known:
            self._known[step] = len(self.steps)
            self.steps.append(step)
        return self._known[step]


def _exact_value(meaning: Operation, numbers: Sequence[Fraction]) -> Fraction | None:
    """The value, if Arb finds it without rounding, as that of sqrt(4) or cos(0)."""
    with ctx.workprec(BITS):
        spans = [hull([ball(x)]) for x in numbers]
        if meaning.domain.restrict(spans) is None or not meaning.domain.holds(spans[0]):
            return None
        first, *others = meaning.enclosure(*spans)
        is_small = first == 0 or 1 / arb(_TOO_LONG) < abs(first) < _TOO_LONG
        return above(first) if is_small and all(x == first for x in others) else None
