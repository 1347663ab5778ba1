"""The broken line through given points (Lemma 15 of Lai & Sun).

Let x₁ < ... < x_N be the knots, s_i the slope from the i-th point to the next, and s₀ = 0. Then

    f(x) = y₁ + Σ (s_i - s_(i-1)) relu(x - x_i),        the sum over i < N,

starts level at y₁, and each ReLU unit turns it towards the next point. The ReLU units depend on the
knots alone, so any number of label sets share one hidden layer.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

from lemmaformer.errors import InputError
from lemmaformer.network import Affine, FeedForward, Matrix
from lemmaformer.network.scalars import Scalar, scalar, short_text


def interpolation(
    knots: Iterable[Any], labels: Iterable[Any], *more_labels: Iterable[Any]
) -> FeedForward:
    """Build a block that takes each of N knots to its label: depth 2, width N - 1.

    Each further set of labels gives a further output. The block is linear between knots,
    constant left of the first, and keeps its last slope right of the last. Knots and labels may
    be sympy expressions. Rational knots may come in any order; others must come increasing.

    >>> from lemmaformer.evaluate import forward
    >>> print(*forward(interpolation([0, 3, 1], [5, 0, 4]), [[0, 1, 2, 3]])[0])
    5 4 2 0
    """
    x = [scalar(knot) for knot in knots]
    label_sets = [[scalar(label) for label in given] for given in (labels, *more_labels)]
    if not x:
        raise InputError("interpolation needs at least one knot.")
    for y in label_sets:
        if len(y) != len(x):
            raise InputError(f"there are {len(x)} knots, but {len(y)} labels. Give one a knot.")
    order = _increasing(x)
    x, *label_sets = ([values[i] for i in order] for values in (x, *label_sets))
    gaps = [right - left for left, right in pairwise(x)]
    relus = Affine(Matrix.column([1] * len(gaps)), Matrix.column(-knot for knot in x[:-1]))
    turns = Matrix.from_rows(_turns(gaps, y) for y in label_sets)
    return FeedForward([relus, Affine(turns, Matrix.column(y[0] for y in label_sets))])


def _turns(gaps: Sequence[Scalar], y: Sequence[Scalar]) -> list[Scalar]:
    slopes = [(right - left) / gap for (left, right), gap in zip(pairwise(y), gaps, strict=True)]
    return [after - before for before, after in pairwise([0, *slopes])]


def _increasing(knots: Sequence[Scalar]) -> list[int]:
    """Return the knots' positions from the smallest knot to the largest."""
    order = list(range(len(knots)))
    if all(isinstance(knot, Fraction) for knot in knots):
        order.sort(key=knots.__getitem__)
    for i, j in pairwise(order):
        if knots[i] == knots[j]:
            raise InputError(
                f"knots {i + 1} and {j + 1} are both {short_text(knots[i])}. Give each knot once."
            )
        if getattr(knots[j] - knots[i], "is_nonpositive", False):
            raise InputError(
                f"knot {j + 1} is not above knot {i + 1}. Give symbolic knots in increasing order."
            )
    return order
