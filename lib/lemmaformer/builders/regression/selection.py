"""Choosing the grid and the degree: by Theorem 3's schedule, or by cross-validation.

On cells of side 1/K, polynomials of degree ⌈γ⌉ - 1 have a squared bias of order K^(-2γ), and m
samples leave a variance of order K^D / m. The two balance at K = m^(1/(2γ+D)).
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import count

import numpy as np

from lemmaformer.builders.regression.estimator import TOLERANCE, Design, estimates, values
from lemmaformer.builders.regression.least_squares import CHUNK, Array
from lemmaformer.constructions.compact.approximator import estimate_size
from lemmaformer.errors import LimitError

FOLDS = 5
ENOUGH_ROWS = 20_000  # once so many rows have been predicted, no further fold is held out
SHRINKAGES = (32.0, 4.0, 0.25, 2.0**-12)
MAX_DEGREE = 6
ALWAYS_TRIED = 2  # degrees up to this are tried on every grid
MAX_MONOMIALS = 130
SEARCH_SIZE = 250_000  # nonzero weights of the largest network that cross-validation tries
MAX_SIZE = 1_000_000
TAIL = 0.03  # the share of the rows, at each end of an axis, that is outside its bulk
UNEVEN = 0.06  # crowded knots are tried if four intervals' knots move so far


def scheduled(
    smoothness: Fraction, rows: int, shape: tuple[int, int], varying: tuple[bool, ...], outputs: int
) -> list[list[Design]]:
    """The plans on Theorem 3's schedule. They differ only in their shrinkage."""
    degree, D = math.ceil(smoothness) - 1, sum(varying)
    if degree > MAX_DEGREE or math.comb(degree + D, D) > MAX_MONOMIALS:
        most = max(s for s in range(MAX_DEGREE + 1) if math.comb(s + D, D) <= MAX_MONOMIALS) + 1
        raise LimitError(
            f"with {D} feature{'s' * (D != 1)} the limit on the smoothness is {most}. Lower it: "
            "a smoother target has every lower smoothness too."
        )
    K = round(rows ** float(1 / (2 * smoothness + D))) if D else 0
    plans = [Design(K, degree, shrinkage, varying) for shrinkage in SHRINKAGES]
    if (size := _size(plans[0], shape, outputs)) > MAX_SIZE:
        raise LimitError(
            f"the schedule asks for {K} intervals on each of {D} axes: about {size:,} nonzero "
            f"weights, past the limit of {MAX_SIZE:,}. Use fewer features, or leave out "
            "--smoothness so that cross-validation chooses."
        )
    return [plans]


def searched(
    rows: int, shape: tuple[int, int], varying: tuple[bool, ...], outputs: int
) -> Iterator[list[Design]]:
    """For K = 0, 1, 2, 3, 4, 6, 8, 11, 16, ..., the plans that the rows and the limits allow."""
    D, top = sum(varying), MAX_DEGREE

    def allowed(K: int, degree: int) -> bool:
        terms = math.comb(degree + D, D)
        return (
            terms <= MAX_MONOMIALS
            and max(K, 1) ** D * terms <= rows
            and _size(Design(K, degree, 1, varying), shape, outputs) <= SEARCH_SIZE
        )

    for step in count():
        K = step if step < 4 else round(2 ** (step / 2))
        while top >= 0 and not allowed(K, top):
            top -= 1
        if top < 0 or (K and not D):
            return
        yield [Design(K, s, weight, varying) for s in range(top + 1) for weight in SHRINKAGES]


def crowded(
    groups: Sequence[Sequence[Design]], points: Array, shape: tuple[int, int], outputs: int
) -> list[list[Design]]:
    """The same plans with their knots drawn towards the points, unless those are spread evenly."""
    axes = np.sort(points, axis=0).T
    if not any(axis[0] < axis[-1] and _uneven(axis) for axis in axes):
        return []
    result = []
    for group in groups:
        if K := group[0].K:
            knots = tuple(_knots(axis, K) for axis in axes)
            plans = (replace(plan, knots=knots) for plan in group)
            result.append([plan for plan in plans if _size(plan, shape, outputs) <= SEARCH_SIZE])
    return [plans for plans in result if plans]


def _uneven(axis: Array) -> bool:
    knots = _knots(axis, 4)
    return len(knots) != 5 or any(abs(knot - k / 4) > UNEVEN for k, knot in enumerate(knots))


def _knots(axis: Array, K: int) -> tuple[Fraction, ...]:
    """K intervals for the bulk of some sorted values in [0, 1], and one more for each long tail.

    A knot lies halfway between a quantile and its place in an even grid on the bulk. Quantiles
    alone would leave the outer cells too long.
    """
    rows = np.r_[TAIL, np.arange(1, K) / K, 1 - TAIL] * (len(axis) - 1)
    low, *quantiles, high = axis[np.round(rows).astype(int)]
    inner = (np.linspace(low, high, K + 1)[1:-1] + quantiles) / 2
    ends = [end for end, tail in ((low, low), (high, 1 - high)) if K * tail > high - low]
    return tuple(sorted({Fraction(round(x * 2**30), 2**30) for x in (0, *inner, *ends, 1)}))


def cross_validated(groups: Iterable[Sequence[Design]], points: Array, labels: Array) -> Design:
    """The plan with the least error on the folds held out. The rows must be in random order.

    The plans of a group share their grids. The groups go from coarse to fine, first with even
    knots and then with crowded ones. A high degree is given up once it overfits: it does worse
    than on a coarser grid of its kind, and than the degree below.
    Of errors that differ by less than one row's share, or than the weights' tolerance, the
    earliest wins.
    """
    parts = list(zip(np.array_split(points, FOLDS), np.array_split(labels, FOLDS), strict=True))
    held = parts[: math.ceil(ENOUGH_ROWS * FOLDS / len(points))]
    unions = [[k for k in range(FOLDS) if k != fold] for fold in range(len(held))]
    rows = sum(len(x) for x, _ in held)
    errors: dict[Design, float] = {}
    series: dict[Design, float] = {}  # the errors on the present kind of grid
    top, uneven = MAX_DEGREE, False

    def least(degree: int, K: int | None = None) -> float:
        found = (e for p, e in series.items() if p.degree == degree and K in (None, p.K))
        return min(found, default=math.inf)

    for group in groups:
        if group[0].knots and not uneven:
            series, top, uneven = {}, MAX_DEGREE, True
        plans = [plan for plan in group if plan.degree <= top]
        squares = np.zeros(len(plans))
        for (x, y), fitted in zip(held, estimates(plans, parts, unions), strict=True):
            for k in range(0, len(x), CHUNK):
                guesses = values(fitted, x[k : k + CHUNK])
                squares += [np.square(guess - y[k : k + CHUNK]).sum() for guess in guesses]
        series.update(zip(plans, squares / rows, strict=True))
        errors.update(series)
        K, top = plans[-1].K, plans[-1].degree
        while top > ALWAYS_TRIED and least(top, K) > max(least(top), least(top - 1, K)):
            top -= 1
    good_enough = min(errors.values()) * (1 + 1 / rows) + float(TOLERANCE) ** 2
    return next(plan for plan, error in errors.items() if error <= good_enough)


def _size(plan: Design, shape: tuple[int, int], outputs: int) -> int:
    return estimate_size(
        shape, plan.resolution, plan.exponents, outputs=outputs, tolerance=TOLERANCE
    )
