"""Claims about the graph of a function: exactly on an interval, or as a fitted slope."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from lemmaformer.errors import InputError
from lemmaformer.evaluate.curves import breakpoints
from lemmaformer.evidence.outcome import ALL, Outcome, grade_at
from lemmaformer.network import FeedForward, rational
from lemmaformer.network.scalars import short_text


def on_interval(
    network: FeedForward,
    low: Any,
    high: Any,
    *,
    near: Sequence[Any] = (0,),
    within: Any = 0,
    sizes: str,
    output: int = 0,
) -> Outcome:
    """Decide whether a block of one input stays `within` a polynomial on all of [low, high].

    `near` holds the coefficients of 1, x and x², as far as needed. The block's breakpoints are
    found exactly from its weights, and between two of them the difference is largest at an end
    or at its vertex. That is one network, so the grade is `proof-at-size`, whatever `sizes` says.

    >>> from lemmaformer.network import block, relu, variables
    >>> (x,) = variables(1)
    >>> on_interval(block([x], [relu(x)]), 0, 1, near=(0, 0, 1), within="1/4", sizes="one neuron")
    holds (exact breakpoints: the largest distance is 0.25)
    """
    if not 1 <= len(near) <= 3:
        raise InputError("`near` holds one to three coefficients: those of 1, x and x².")
    sizes = "this network" if sizes == ALL else sizes
    c0, c1, c2 = (rational(c) for c in (*near, 0, 0)[:3])
    points = breakpoints(network, low, high, output=output)
    for (x0, y0), (x1, y1) in list(pairwise(points)):
        if c2 and x0 < x1:
            rise = (y1 - y0) / (x1 - x0)
            if x0 < (vertex := (rise - c1) / (2 * c2)) < x1:
                points.append((vertex, y0 + rise * (vertex - x0)))
    distance, where = max((abs(y - c0 - c1 * x - c2 * x * x), x) for x, y in points)
    detail = f"the largest distance is {short_text(distance)}"
    if distance <= rational(within):
        return Outcome("holds", grade_at(sizes), "exact breakpoints", sizes, detail)
    refutation = f"x = {short_text(where, 17)}"
    return Outcome("refuted", grade_at(sizes), "exact breakpoints", sizes, detail, refutation)


def slope(xs: Iterable[Any], ys: Iterable[Any], *, expected: Any, within: Any) -> Outcome:
    """Check the least-squares slope of log y against log x. This is only ever a `sample`.

    >>> slope([2, 4, 8], [1, 0.25, 0.0625], expected=-2, within=0.01)
    holds (least squares: slope -2.00, expected -2.00)
    """
    points = [(rational(x), rational(y)) for x, y in zip(xs, ys, strict=True)]
    if len({x for x, _ in points}) < 3 or min(min(point) for point in points) <= 0:
        raise InputError("a slope needs positive values, at three or more different x.")
    fitted = float(np.polyfit([_log(x) for x, _ in points], [_log(y) for _, y in points], 1)[0])
    target = float(rational(expected))
    detail = f"slope {fitted:z.2f}, expected {target:z.2f}"
    if abs(fitted - target) <= rational(within):
        return Outcome("holds", "sample", "least squares", detail=detail)
    return Outcome("refuted", "sample", "least squares", detail=detail, refutation=detail)


def _log(value: Fraction) -> float:
    return math.log(value.numerator) - math.log(value.denominator)
