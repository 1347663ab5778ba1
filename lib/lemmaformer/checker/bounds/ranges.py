"""The values of an expression at a point and on a box."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count, islice

from flint import ctx

from lemmaformer.checker.bounds.expression import Expression, FormulaStep
from lemmaformer.checker.bounds.intervals import BITS, NoBound, above, below
from lemmaformer.checker.bounds.minimum import lowest_first
from lemmaformer.checker.bounds.model_arithmetic import Model
from lemmaformer.checker.bounds.models import intervals, model
from lemmaformer.errors import InputError, LimitError
from lemmaformer.network.boxes import Box, centre_of, halves, share

# Searches stop after this many steps of arithmetic on models, so that a refusal comes quickly.
EFFORT = 60_000

Covered = tuple[Box, Model]


class Pole(ArithmeticError):
    """The cause of a refusal: a narrow box, on which a step still has no bound."""

    def __init__(self, box: Box) -> None:
        super().__init__()
        self.box = box


def value_at(
    f: Expression, point: Sequence[Fraction], *, bits: int = BITS
) -> tuple[Fraction, Fraction]:
    """Two fractions between which f(point) lies."""
    with ctx.workprec(bits + f.spread):
        try:
            spans = intervals(f, [(x, x) for x in point])
        except NoBound as error:
            raise no_value(f, error, point) from None
        for step in f.steps:
            if step.meaning and not step.meaning.domain.holds(spans[step.arguments[0]][::-1]):
                raise out_of_range(step, f.part(step.arguments[0]), point)
        return below(spans[-1][0]), above(spans[-1][1])


def value_range(
    f: Expression, box: Box | None = None, *, splits: int = 32
) -> tuple[Fraction, Fraction]:
    """Two fractions between which f stays on the box, by default its own."""
    with ctx.workprec(BITS + f.spread):
        whole, steps = list(cover(f, box or f.box)), splits if f.variables else 0
        low, high = (next(islice(nearing(f, whole, side), steps, None))[1] for side in (0, 1))
        return below(low.span[0]), above(high.span[1])


def nearing(f: Expression, pieces: Sequence[Covered], side: int) -> Iterator[Covered]:
    """Ever smaller boxes, whose models bound f from below on all these pieces; side 1 is above."""

    def split(piece: Covered) -> list[Covered]:
        return [part for half in halves(piece[0], f.variables, f.box) for part in cover(f, half)]

    return lowest_first(pieces, split, lambda piece: (1 - 2 * side) * piece[1].span[side])


def cover(f: Expression, box: Box) -> Iterator[Covered]:
    """Boxes that fill `box`, each with a model of f. Refuses f if it closes in on a pole."""
    narrowest = Fraction(1, 1 << 48 + min(f.spread, 200))
    pending = [box]
    for tried in count():
        if not pending:
            return
        piece = pending.pop()
        try:
            yield piece, model(f, piece, 2)
        except NoBound as error:
            axes = sorted(error.step.variables)
            if all(share(piece, f.box, i) < narrowest for i in axes):
                raise no_value(f, error, centre_of(piece)) from Pole(piece)
            if tried * len(f.steps) > EFFORT:
                raise LimitError(
                    f"cannot show that {error.step.text} is bounded near "
                    f"{f.describe(centre_of(piece))}: it has a pole there, or comes very close "
                    "to one. Keep denominators and logarithms further from 0."
                ) from None
            pending.extend(reversed(halves(piece, axes, f.box)))


def no_value(f: Expression, error: NoBound, point: Sequence[Fraction]) -> InputError:
    """The refusal of f, one of whose steps has no bound near the point."""
    step = error.step
    part = f.part(f.steps.index(step))
    where = f" near {part.describe(point)}" if step.variables else ""
    if error.overflow:
        return LimitError(
            f"{step.text} is too large{where}: the limit is about 1e4900. Rescale the function."
        )
    assert step.meaning
    domain = step.meaning.domain
    cause = domain.fault.format(f.steps[step.arguments[0]].text)
    return InputError(f"{step.text} is unbounded or undefined: {cause}{where}. {domain.remedy}.")


def out_of_range(step: FormulaStep, argument: Expression, point: Sequence[Fraction]) -> InputError:
    """The refusal of a step whose argument is, at the point, past an end of its domain."""
    assert step.meaning
    domain = step.meaning.domain
    where = f" at {argument.describe(point)}" if argument.variables else ""
    fault, remedy = "negative", "abs(...) or max(..., 0)"
    if domain.high is not None:
        fault = f"outside [{domain.low}, {domain.high}]"
        remedy = f"max({domain.low}, min(..., {domain.high}))"
    return InputError(
        f"{step.text} is undefined: {argument.text} is {fault}{where}. Put it inside {remedy}."
    )
