"""Refusing a smoothness that the expression does not have.

If f has Hölder smoothness γ and k >= γ, its k-th differences with step h are O(h^γ). An
expression can lose smoothness only where the argument of abs or of a root vanishes, or where the
arguments of min or max meet. We find such points, and measure how fast the differences shrink
there. The error bound does not rest on this test: it only keeps the user from a false belief.
"""

import random
from collections.abc import Iterator
from fractions import Fraction
from math import ceil, comb, log2
from typing import Any

from flint import ctx

from lemmaformer.checker.bounds import value_at
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.intervals import NoBound
from lemmaformer.checker.bounds.models import intervals
from lemmaformer.errors import InputError
from lemmaformer.network.boxes import Box, Point, centre_of, cube, halves

_COARSE, _FINE, _LOCATED = 24, 40, 64  # Steps and the accuracy of a point, as powers of 1/2.
_SEARCHES = 3
_EFFORT = 60_000
_TOLERANCE = 0.01


def require_smoothness(f: Expression, smoothness: Fraction) -> None:
    """Refuse f if it is seen to be less smooth than claimed."""
    rough = {s: s.meaning.smoothness.kinks for s in f.steps if s.variables and s.meaning}
    rough = {step: kinks for step, kinks in rough.items() if kinks}
    for step, kinks in rough.items():
        for point in _rough_points(
            f.part(f.steps.index(step)), kinks, _EFFORT // len(rough) // _SEARCHES
        ):
            seen = _exponent(f, point, ceil(smoothness))
            if seen < smoothness - _TOLERANCE:
                raise InputError(
                    f"{f.text} has smoothness {seen:.2g}, not {float(smoothness):g}, at "
                    f"{f.describe(point)}, because of {step.text}. Give --smoothness "
                    f"{seen:.2g} or less, or leave it out."
                )


def _rough_points(part: Expression, kinks: Any, effort: int) -> Iterator[Point]:
    """Points at which the last step is not smooth, found by halving boxes that may hold one."""

    def may_hold(box: Box) -> bool:
        with ctx.workprec(2 * _LOCATED + part.spread):
            try:
                spans = intervals(part, box)
            except NoBound:
                return True
            return bool(kinks(*(spans[a] for a in part.steps[-1].arguments)))

    for seed in range(_SEARCHES):
        rng, pending = random.Random(seed), [cube(part.dimension)]
        for _ in range(effort // len(part.steps)):
            if not pending:
                return
            box = pending.pop()
            if not may_hold(box):
                continue
            if all(box[i][1] - box[i][0] < 2**-_LOCATED for i in part.variables):
                yield centre_of(box)
                break
            left, right = halves(box, part.variables)
            pending += (
                [left, right] if (seed % 2 if seed < 2 else rng.random() < 0.5) else [right, left]
            )


def _exponent(f: Expression, point: Point, order: int) -> float:
    """The least power of h at which differences of this order shrink, along lines through point."""
    inwards = [1 if 2 * x < 1 else -1 for x in point]
    directions = [[inwards[i] * (i == axis) for i in range(f.dimension)] for axis in f.variables]
    least = float(order)
    for direction in [*directions, inwards]:
        coarse, fine = (_difference(f, point, direction, order, k) for k in (_COARSE, _FINE))
        if coarse and fine:
            ratio = coarse / fine
            least = min(
                least, (log2(ratio.numerator) - log2(ratio.denominator)) / (_FINE - _COARSE)
            )
    return least


def _difference(f: Expression, point: Point, direction: list[int], order: int, k: int) -> Fraction:
    """The largest difference with step 2^-k, over the stencils in the cube that hold the point."""
    line = [
        [x + Fraction(j * d, 1 << k) for x, d in zip(point, direction, strict=True)]
        for j in range(-order, order + 1)
    ]
    bits = _FINE * order + 128
    values = [value_at(f, p, bits=bits) for p in line if min(p) >= 0 and max(p) <= 1]
    noise = 2**order * max(high - low for low, high in values)
    sizes: list[Any] = [
        abs(sum((-1) ** j * comb(order, j) * values[start + j][0] for j in range(order + 1)))
        for start in range(len(values) - order)
    ]
    return max((size for size in sizes if size > 1000 * noise), default=Fraction(0))
