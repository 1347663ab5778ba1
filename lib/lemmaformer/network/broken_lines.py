"""Broken lines: the continuous piecewise-linear functions of one variable, in exact arithmetic."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from lemmaformer.network.boxes import Span
from lemmaformer.network.forms import collect


@dataclass(frozen=True)
class BrokenLine:
    """The function u ↦ intercept + slope·u + Σ change·relu(u - knot).

    `relus` holds the pairs (knot, change), with the knots in order.

    >>> tent = BrokenLine.of(0, 1, [(1, -2)])
    >>> tent.corners((0, 3)), tent.between((0, 3))
    ([(0, 0), (1, 1), (3, -1)], (-1, 1))
    """

    intercept: Any
    slope: Any
    relus: tuple[tuple[Any, Any], ...] = ()

    @classmethod
    def of(cls, intercept: Any, slope: Any, relus: Iterable[tuple[Any, Any]]) -> "BrokenLine":
        """The same, from ReLU units in any order, several of which may share a knot."""
        return cls(intercept, slope, tuple(sorted(collect(relus).items())))

    @classmethod
    def sum(cls, terms: Iterable[tuple[Any, "BrokenLine"]], constant: Any) -> "BrokenLine":
        """constant + Σ weight·line."""
        intercept, slope, relus = constant, 0 * constant, []
        for weight, line in terms:
            intercept += weight * line.intercept
            slope += weight * line.slope
            relus += [(knot, weight * change) for knot, change in line.relus]
        return cls.of(intercept, slope, relus)

    def lines(self, convert: Callable[[Any], Any] = lambda x: x) -> list[tuple[Any, Any]]:
        """(intercept, slope) left of all knots, and then right of each knot.

        They are added up in the numbers that `convert` gives.
        """
        lines = [(convert(self.intercept), convert(self.slope))]
        for knot, change in self.relus:
            intercept, slope = lines[-1]
            lines.append((intercept - convert(change * knot), slope + convert(change)))
        return lines

    @cached_property
    def _table(self) -> tuple[list[Any], list[tuple[Any, Any]]]:
        return [knot for knot, _ in self.relus], self.lines()

    def pieces(self, span: Span) -> Iterator[tuple[Span, Any, Any]]:
        """The intervals that fill the span, each with the intercept and the slope on it."""
        knots, lines = self._table
        first, last = bisect_right(knots, span[0]), bisect_left(knots, span[1])
        for index, ends in enumerate(pairwise([span[0], *knots[first:last], span[1]]), first):
            yield ends, *lines[index]

    def corners(self, span: Span) -> list[tuple[Any, Any]]:
        """(u, value) at the ends of the span, and at each knot strictly between them."""
        pieces = list(self.pieces(span))
        places = [(low, a, b) for (low, _), a, b in pieces] + [(span[1], *pieces[-1][1:])]
        return [(u, intercept + slope * u) for u, intercept, slope in places]

    def between(self, span: Span) -> Span:
        """The least and the greatest value on the span."""
        values = [value for _, value in self.corners(span)]
        return min(values), max(values)

    def relu(self) -> "BrokenLine":
        """max(0, self). Its knots are the old ones and the zero crossings."""
        flat = (0 * self.slope,) * 2
        ends = [None, *(knot for knot, _ in self.relus), None]
        starts: list[tuple[Any, ...]] = []
        for line, (low, high) in zip(self.lines(), pairwise(ends), strict=True):
            intercept, slope = line
            if slope == 0:
                starts.append((low, *(line if intercept > 0 else flat)))
                continue
            root = -intercept / slope
            before, after = (flat, line) if slope > 0 else (line, flat)
            if low is not None and root <= low:
                starts.append((low, *after))
            elif high is not None and root >= high:
                starts.append((low, *before))
            else:
                starts += [(low, *before), (root, *after)]
        relus = tuple((b[0], b[2] - a[2]) for a, b in pairwise(starts) if b[2] != a[2])
        return BrokenLine(starts[0][1], starts[0][2], relus)
