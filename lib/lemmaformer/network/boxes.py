"""Points, intervals and boxes with exact rational coordinates."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

Point: TypeAlias = tuple[Fraction, ...]
Span: TypeAlias = tuple[Fraction, Fraction]
"""A closed interval, by its lower and its upper end."""
Box: TypeAlias = Sequence[Span]
"""One interval for each axis."""


def span_of_sum(terms: Iterable[tuple[Any, Span]]) -> Span:
    """The range of Σ weight·value, when each value lies in its own."""
    low = high = None
    for w, (a, b) in terms:
        a, b = (w * a, w * b) if w > 0 else (w * b, w * a)
        low, high = (a, b) if low is None else (low + a, high + b)
    return (Fraction(0), Fraction(0)) if low is None or high is None else (low, high)


def common(a: Span, b: Span) -> Span:
    """Where two intervals overlap. If they do not, the lower end is above the upper."""
    return max(a[0], b[0]), min(a[1], b[1])


def size_of(span: Span) -> Fraction:
    """The largest absolute value in an interval."""
    return max(-span[0], span[1])


def sign_of(span: Span) -> int:
    """1 or -1 if the interval lies strictly on that side of 0, and else 0."""
    return (span[0] > 0) - (span[1] < 0)


def cube(dimension: int) -> Box:
    """The unit cube."""
    return [(Fraction(0), Fraction(1))] * dimension


def centre_of(box: Box) -> Point:
    return tuple((low + high) / 2 for low, high in box)


def share(box: Box, whole: Box | None, axis: int) -> Fraction:
    """The length of a side, in units of the whole box's."""
    length = box[axis][1] - box[axis][0]
    return length / (whole[axis][1] - whole[axis][0] or 1) if whole else length


def halves(box: Box, axes: Sequence[int], whole: Box | None = None) -> tuple[Box, Box]:
    """The two halves of the box, along the one of these axes that has the largest `share`."""
    axis = max(axes, key=lambda i: share(box, whole, i))
    low, high = box[axis]
    left, right = list(box), list(box)
    left[axis], right[axis] = (low, (low + high) / 2), ((low + high) / 2, high)
    return left, right
