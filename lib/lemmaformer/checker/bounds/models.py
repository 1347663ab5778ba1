"""Running an expression on a box: over intervals, and over Taylor models."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from flint import arb, ctx

from lemmaformer.checker.bounds.expression import Expression, FormulaStep
from lemmaformer.checker.bounds.intervals import LARGEST, Interval, NoBound, above, hull
from lemmaformer.checker.bounds.model_arithmetic import Model, clamped, flat
from lemmaformer.checker.bounds.polynomials import linear, unpack
from lemmaformer.errors import InputError
from lemmaformer.network.boxes import Box
from lemmaformer.network.scalars import ball

Seen = dict[Any, dict[int, Model]]


def intervals(f: Expression, box: Box) -> list[Interval]:
    """An interval for each step of f that holds its values on the box."""
    results: list[Interval] = []
    for step in f.steps:
        results.append(interval(step, [results[a] for a in step.arguments], box))
    return results


def interval(step: FormulaStep, operands: Sequence[Interval], box: Box) -> Interval:
    """The values of one step, when its arguments lie in `operands`."""
    if meaning := step.meaning:
        allowed = meaning.domain.restrict(operands)
        if allowed is None:
            raise NoBound(step)
        extremes = meaning.enclosure(*allowed)
    elif step.operation == "variable":
        extremes = [ball(end) for end in box[step.value.numerator]]
    else:
        extremes = [step.constant()]
    if all(map(arb.is_finite, extremes)):
        low, high = hull(extremes)
        if high < LARGEST and -low < LARGEST:
            return low, high
    raise NoBound(step, overflow=True)


def model(f: Expression, box: Box, order: int) -> Model:
    """A model of f on the box, of order 1 or more. Raises `NoBound` if it finds none."""
    return step_models(f, box, order)[-1]


def step_models(f: Expression, box: Box, order: int, seen: Seen | None = None) -> list[Model]:
    """A model of each step of f.

    A step that reads one variable or none has the same model on all boxes with that side. `seen`
    keeps these for the next call with this f, which on a grid saves many of the steps.
    """
    kept: dict[frozenset[int], dict[int, Model]] = {}
    if seen is not None:
        kept[frozenset()] = seen.setdefault((ctx.prec, order), {})
        for axis in f.variables if len(f.variables) > 1 else ():
            kept[frozenset([axis])] = seen.setdefault((ctx.prec, order, axis, *box[axis]), {})
    results: list[Model] = []
    for index, step in enumerate(f.steps):
        known = kept.get(step.variables, {})
        if index not in known:
            known[index] = _step_model(step, [results[a] for a in step.arguments], box, order)
        results.append(known[index])
    if rough := frozenset().union(*(result.rough for result in results)):
        results[-1] = replace(results[-1], rough=rough)
    return results


def _step_model(step: FormulaStep, operands: list[Model], box: Box, order: int) -> Model:
    low, high = span = interval(step, [u.span for u in operands], box)
    result = _model(step, operands, box, order) if step.variables else flat(span)
    reach = result.reach()
    if reach[0].is_finite() and reach[1].is_finite():
        low, high = max(low, reach[0]), min(high, reach[1])
        useless = result.remainder > (high - low) / 2
    else:
        useless = True
    rough = step.variables if useless or result.kinked else frozenset()
    result = replace(flat((low, high)), work=result.work) if useless else result
    result.span, result.rough = (low, high), rough
    return result


def _model(step: FormulaStep, operands: list[Model], box: Box, order: int) -> Model:
    if meaning := step.meaning:
        domain = meaning.domain
        first = clamped(operands[0], domain.low, domain.high)
        return meaning.series(first, *operands[1:], order)
    axis = step.value.numerator
    low, high = map(ball, box[axis])
    return Model([{0: (low + high) / 2}, {linear(axis): (high - low) / 2}])


def taylor(
    f: Expression, point: Sequence[Fraction], degree: int, *, bits: int = 64
) -> dict[tuple[int, ...], Fraction]:
    """The coefficients of f's Taylor polynomial in x - point, rounded to `bits` bits.

    They are taken just beside the point, towards the middle of f's box, so that a kink or a root
    gives the one-sided derivatives. They are not bounds: `distance` says how good they are.
    """
    nudge, radius = Fraction(1, 1 << 2 * bits), Fraction(1, 1 << 3 * bits)
    inwards = [1 if 2 * x <= sum(side) else -1 for x, side in zip(point, f.box, strict=True)]
    beside = [x + nudge / (i + 1) * inwards[i] for i, x in enumerate(point)]
    with ctx.workprec(6 * bits + f.spread):
        try:
            parts = model(f, [(x - radius, x + radius) for x in beside], max(degree, 1)).parts
        except NoBound as error:
            raise InputError(f"{error} has no value at {f.describe(point)}.") from None
    with ctx.workprec(bits):
        return {
            unpack(monomial, f.dimension): above((+c.mid()).mid()) / radius**k
            for k, part in enumerate(parts[: degree + 1])
            for monomial, c in part.items()
        }
