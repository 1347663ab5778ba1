"""The bound's own arithmetic: arrays of float64, pushed outwards after each step.

Only IEEE's four operations and the square root are trusted. NaN and infinity mean no bound.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.network.scalars import rational, to_float

_ULP = 2.0**-52
_SLACK = 1 + 2.0**-26
_FLOOR = 2.0**-900  # Far above all that underflow can take from a sum, and no subnormal itself.


def up(size: Any) -> Array:
    """An upper bound of a sum of products of numbers that are not negative, from its computed
    value. There may be 2^25 terms, and only a term's last product may underflow."""
    return np.asarray(size * _SLACK + _FLOOR)


def down(size: Any) -> Array:
    """The lower bound that matches `up`."""
    return np.asarray(np.maximum(size / _SLACK - _FLOOR, 0))


def blur(size: Any, roundings: Any) -> Array:
    """How far so many roundings can move a signed sum whose terms' sizes add up to `size`.

    It allows for one more, which adds the result to that sum.
    """
    return np.asarray((roundings + 1) * _ULP * size + _FLOOR)


def nearest(numbers: Iterable[Any]) -> Array:
    """Rationals as floats, each within one rounding. `blurred` says how large that may be."""
    return np.array([to_float(q) for q in numbers], dtype=float)


def blurred(floats: Any) -> Array:
    """The size to give `blur` for the result of `nearest`, which may have underflowed."""
    return np.asarray(abs(floats) + _FLOOR)


def around(numbers: Iterable[Any]) -> tuple[Array, Array]:
    """The floats just below and just above each rational. They agree where it is a float."""
    numbers = list(map(rational, numbers))
    floats = nearest(numbers)
    finite = np.where(np.isfinite(floats), floats, 0).tolist()
    pairs = zip(finite, numbers, strict=True)
    exact = np.array([x.as_integer_ratio() == (q.numerator, q.denominator) for x, q in pairs], bool)
    below, above = (np.where(exact, floats, np.nextafter(floats, s * np.inf)) for s in (-1, 1))
    return below, above


def plus_up(x: Any, y: Any) -> Array:
    """An upper bound of x + y, of any signs. A sum that comes out as zero is exact."""
    total = x + y
    return np.asarray(total + abs(total) * _ULP)
