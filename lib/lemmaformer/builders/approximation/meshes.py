"""Ways to cut the cube, each of which can be refined where a cell has failed.

A mesh offers a few trial cells around given points, so that it can be sized without filling it.
They come in batches, and all the failures of a batch are refined together.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import ceil

from lemmaformer.builders.approximation.cells import CellFits
from lemmaformer.constructions.compact.grids import Resolution
from lemmaformer.network.boxes import Box, Point

_CO_BLAMED = 0.6  # An axis with this much of the worst one's blame is refined with it.
_FAR = 4  # A cell that misses by less may pass once a single axis is halved.
_LEAST_GROWTH = Fraction(103, 100)  # Smaller steps would save fewer weights than they cost fits.
_CAUTIOUS_GROWTH, _FINE = Fraction(3, 2), 16  # Up to some 16 intervals, errors fall erratically.


@dataclass(frozen=True)
class Even:
    """`counts[i]` equal intervals on axis i, or 0 for an axis that is not cut."""

    counts: tuple[int, ...]

    @property
    def resolution(self) -> Resolution:
        return self.counts

    @property
    def tells_places_apart(self) -> bool:
        """With fewer intervals, most cells touch any given point."""
        return max(self.counts) >= 4

    def trials(self, points: Sequence[Point], hard: Sequence[Point]) -> Iterator[list[Box]]:
        # A strip takes its part of each interval, but for the last interval of the first grid.
        parts = 1 << (2 * sum(map(bool, self.counts))).bit_length()
        for point in (*hard, *points):
            shortened = 1 if min(point) == 1 else 1 - Fraction(1, parts)
            widths = [Fraction(shortened, K) if K else Fraction(1) for K in self.counts]
            yield [tuple(map(_around, point, widths))]

    def refined(
        self, failures: Sequence[CellFits], degree: int, variables: Sequence[int]
    ) -> "Even":
        (failure,) = failures
        counts, axes = list(self.counts), _blamed(failure, variables)
        factor = _growth(failure, degree, max(counts[i] for i in axes))
        if max(counts[i] for i in axes) * (factor - 1) < 1:
            axes = axes[:1]
        for i in axes:
            counts[i] = max(2, counts[i] + 1, int(counts[i] * factor))
        return Even(tuple(counts))

    def scaled(self, factor: Fraction, axes: Collection[int]) -> "Even":
        """`factor` times as fine, on these axes and on those that are cut already."""
        return Even(tuple(ceil(max(K, i in axes) * factor) for i, K in enumerate(self.counts)))


@dataclass(frozen=True)
class Uniform:
    """The paper's grid: K equal intervals on every axis."""

    K: int
    dimension: int

    @property
    def resolution(self) -> Resolution:
        return (self.K,) * self.dimension

    def trials(self, points: Sequence[Point], hard: Sequence[Point]) -> Iterator[list[Box]]:
        for point in (*hard, *points):
            corner = [min(int(x * self.K), self.K - 1) for x in point]
            yield [tuple((Fraction(k, self.K), Fraction(k + 1, self.K)) for k in corner)]

    def refined(
        self, failures: Sequence[CellFits], degree: int, variables: Sequence[int]
    ) -> "Uniform":
        K = max(self.K + 1, int(self.K * _growth(failures[0], degree, self.K)))
        return Uniform(K, self.dimension)

    def scaled(self, factor: Fraction, axes: Collection[int]) -> "Uniform":
        return Uniform(ceil(self.K * factor), self.dimension)


@dataclass(frozen=True)
class Graded:
    """Knots of its own for each axis, found by halving: they crowd at roots and kinks."""

    knots: tuple[tuple[Fraction, ...], ...]

    @property
    def resolution(self) -> Resolution:
        return [axis if len(axis) > 2 else 0 for axis in self.knots]

    def trials(self, points: Sequence[Point], hard: Sequence[Point]) -> Iterator[list[Box]]:
        """The cells at the points, then the rows of cells through the hard ones."""
        for point in hard:
            yield [tuple(map(_around, point, (high - low for low, high in self._cell(point))))]
        yield from ([self._cell(point)] for point in points)
        for cell in map(self._cell, hard):
            for i, axis in enumerate(self.knots):
                yield [(*cell[:i], side, *cell[i + 1 :]) for side in pairwise(axis)]

    def refined(
        self, failures: Sequence[CellFits], degree: int, variables: Sequence[int]
    ) -> "Graded":
        """Halve the interval that holds most of each failed cell, on the axes to blame."""
        knots = [set(axis) for axis in self.knots]
        for failure in failures:
            for i in _blamed(failure, variables)[: 1 if failure.excess < _FAR else None]:
                axis, (low, high) = self.knots[i], failure.box[i]
                met = pairwise(axis[bisect_right(axis, low) - 1 : bisect_right(axis, high) + 1])
                a, b = max(met, key=lambda side: min(side[1], high) - max(side[0], low))
                knots[i].add((a + b) / 2)
        return Graded(tuple(tuple(sorted(axis)) for axis in knots))

    def _cell(self, point: Point) -> Box:
        places = (bisect_right(a, x, hi=len(a) - 1) for a, x in zip(self.knots, point, strict=True))
        return tuple((axis[k - 1], axis[k]) for axis, k in zip(self.knots, places, strict=True))


Mesh = Even | Uniform | Graded


def intervals_of(mesh: Mesh) -> list[int]:
    """The number of intervals on each axis."""
    return [max(1, axis) if isinstance(axis, int) else len(axis) - 1 for axis in mesh.resolution]


def _around(x: Fraction, width: Fraction) -> tuple[Fraction, Fraction]:
    low = min(max(x - width / 2, Fraction(0)), 1 - width)
    return low, low + width


def _blamed(failure: CellFits, variables: Sequence[int]) -> list[int]:
    """The axes that cause most of the error, the worst first."""
    blame = failure.fits[failure.worst].blame
    shares = {i: round(blame.get(i, 0), 6) for i in variables}
    most = max(shares.values())
    axes = [i for i in variables if shares[i] >= _CO_BLAMED * most]
    return sorted(axes, key=lambda i: (-shares[i], failure.box[i][0] - failure.box[i][1]))


def _growth(failure: CellFits, degree: int, count: int) -> Fraction:
    """A factor for the number of intervals. Errors fall no faster than count^-(degree + 1).

    That holds only for small cells, so a coarse mesh grows cautiously.
    """
    needed = max(Fraction(failure.excess ** (1 / (degree + 1))), _LEAST_GROWTH)
    return min(needed, max(_CAUTIOUS_GROWTH, Fraction(count, _FINE)))
