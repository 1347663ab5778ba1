"""Grids shifted against one another, so that every point is in a cell of most of them.

Cut an axis at knots, and each interval between two knots into M equal parts, where M is the least
power of two that is at least the number of grids. Grid j takes the (j+1)-th part from the right
of every interval as a strip, and what lies between two of its strips as a span. With K equal
intervals, its strips are where Kx + j/M is less than 1/M below a whole number. Grid 0 needs no
strip at the end of the axis.

Different grids have different strips, so a coordinate is in a strip of one grid at most. If D axes
are cut, a point is in a strip of at most D grids, and 2D+1 grids leave a majority.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from lemmaformer.constructions.polynomials import Grid, Side
from lemmaformer.errors import InputError

Resolution = Sequence[int | Sequence[Fraction]]


def shifted_grids(resolution: Resolution) -> tuple[Grid, ...]:
    """The 2D+1 grids of the compact construction, where D counts the axes that are cut.

    Each axis is given by its number K of equal intervals, by 0 to leave it whole, or by its knots
    from 0 to 1. On every span the local variable is centred and stays in [-1, 1]. The weights
    are dyadic for equal intervals, and for knots whose distances are powers of two.

    >>> [[f"{s.low}..{s.high}" for s in grid.axes[0]] for grid in shifted_grids([1])]
    [['0..1'], ['0..1/2', '3/4..1'], ['0..1/4', '1/2..1']]
    """
    copies = 2 * sum(axis != 0 for axis in resolution) + 1
    parts = part_count(copies)
    axes = [axis if isinstance(axis, int) else tuple(axis) for axis in resolution]
    return tuple(Grid(tuple(_spans(axis, copy, parts) for axis in axes)) for copy in range(copies))


def part_count(copies: int) -> int:
    """M, the least power of two that is at least the number of grids."""
    return 1 << (copies - 1).bit_length()


def span_counts(resolution: Resolution) -> list[list[int]]:
    """How many spans each shifted grid has on each axis, without making them."""
    intervals = [axis if isinstance(axis, int) else len(axis) - 1 for axis in resolution]
    shifted = [[K + 1 for K in intervals]] * (2 * sum(map(bool, intervals)))
    return [[max(K, 1) for K in intervals], *shifted]


@lru_cache(maxsize=256)
def _spans(axis: int | tuple[Fraction, ...], copy: int, parts: int) -> tuple[Side, ...]:
    if axis == 0:
        return (_span(Fraction(0), Fraction(1), 1),)
    if isinstance(axis, int):
        knots, unit = [Fraction(k, axis) for k in range(axis + 1)], axis
    else:
        knots, unit = list(map(Fraction, axis)), 1
    if knots[:1] != [0] or knots[-1] != 1 or any(a >= b for a, b in pairwise(knots)):
        raise InputError("an axis cannot be cut so. Give a count, or knots that rise from 0 to 1.")
    edges = [Fraction(0)]
    for a, b in pairwise(knots):
        width = (b - a) / parts
        if copy or b < 1:
            edges += [b - (copy + 1) * width, b - copy * width]
    edges.append(Fraction(1))
    return tuple(_span(a, b, unit) for a, b in zip(edges[::2], edges[1::2], strict=True))


def _span(low: Fraction, high: Fraction, unit: int) -> Side:
    """The slope of the local variable is a multiple of `unit`, which keeps the weights dyadic."""
    slope = unit * (2 // (unit * (high - low)))
    return Side(low, high, (low + high) / 2, Fraction(1, slope))
