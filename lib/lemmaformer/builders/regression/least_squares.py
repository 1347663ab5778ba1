"""Least squares on each cell of one grid, in floating point.

A cell's polynomial p minimises

    sum over the cell's samples of (y - p(x))^2  +  shrinkage * mean over the cell of (g - p)^2,

where g is one polynomial fitted to all the samples. The second term acts like `shrinkage` extra
samples that lie on g, so a full cell hardly feels it and an empty cell gets g itself. With the
monomials t^a of the cell's local variable as the basis, the coefficients c of p - g solve

    (sum t^a t^b + shrinkage * mean t^a t^b) c = sum t^a (y - g).

The sums add over samples, and the system of a lower degree is a leading block of that of a higher
one. So one pass over the samples serves every fold, degree and shrinkage of a cross-validation.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lemmaformer.constructions.polynomials import Exponent, Grid

Array = NDArray[np.float64]
Indices = NDArray[np.intp]

CHUNK = 8192  # rows whose monomials are held at once
_BINS = 2048


def monomials(t: Array, exponents: Sequence[Exponent], spare: int = 0) -> Array:
    """t^a, with a row for each exponent a and a column for each column t, above `spare` more rows.

    An exponent comes after those that divide it.
    """
    values = np.empty((len(exponents) + spare, t.shape[1]))
    values[0] = 1
    position = {a: k for k, a in enumerate(exponents)}
    for k, a in enumerate(exponents):
        if any(a):
            axis = next(i for i, power in enumerate(a) if power)
            lower = (*a[:axis], a[axis] - 1, *a[axis + 1 :])
            np.multiply(values[position[lower]], t[axis], out=values[k])
    return values


class FloatGrid:
    """A grid in floating point. Cells are numbered in the order of `Grid.cells`."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.axes = [
            np.array([[s.low, s.high, s.centre, s.scale] for s in axis], dtype=float).T
            for axis in grid.axes
        ]

    def __len__(self) -> int:
        return len(self.grid)

    def nearest(self, points: Array) -> tuple[Indices, Array]:
        """Each point's cell and local variable. The halves of a strip go to its two neighbours."""
        cell, t = np.zeros(len(points), dtype=np.intp), np.empty(points.shape[::-1])
        for axis, (low, high, centre, scale) in enumerate(self.axes):
            span = _below((high[:-1] + low[1:]) / 2, x := points[:, axis])
            cell = cell * len(low) + span
            np.divide(x - centre.take(span), scale.take(span), out=t[axis])
        return cell, t

    def blend(self, points: Array) -> tuple[Indices, Indices, Array, Array]:
        """How the network's staircases see each point: (point, cell, weight) in order, and t.

        A cell's weight is 1 less the sum of the point's distances from its spans, each in units of
        the strip's width. Across a strip, t runs linearly from one span's end to the next's start.
        """
        row, t = np.arange(len(points)), np.empty(points.shape[::-1])
        cell, weight = np.zeros_like(row), np.ones(len(points))
        for axis, (low, high, centre, scale) in enumerate(self.axes):
            edges = np.column_stack([low, high])
            local = (edges - centre[:, None]) / scale[:, None]
            t[axis] = np.interp(points[:, axis], edges.ravel(), local.ravel())
            step = np.interp(points[row, axis], edges.ravel(), np.arange(edges.size) // 2)
            span, past = np.divmod(step, 1)
            cell = cell * len(low) + span.astype(np.intp)
            both = np.column_stack([weight - past, weight - (1 - past)]).ravel()
            kept = np.flatnonzero(both > 0)
            row, cell, weight = row[kept >> 1], cell[kept >> 1] + (kept & 1), both[kept]
        return row, cell, weight, t

    def means(self, exponents: Sequence[Exponent], *, against_cube: bool) -> Array:
        """The mean over each cell of t^a t^b, or of t^a (2x-1)^b, by Gauss's exact quadrature."""
        powers = np.array(exponents)
        nodes, weights = np.polynomial.legendre.leggauss(int(powers.max()) + 1)
        result = np.ones((1, len(powers), len(powers)))
        for (low, high, centre, scale), a in zip(self.axes, powers.T, strict=True):
            x = low[:, None] + (high - low)[:, None] * (nodes + 1) / 2
            t = (x - centre[:, None]) / scale[:, None]
            left, right = t[..., None] ** a, (2 * x - 1 if against_cube else t)[..., None] ** a
            on_spans = (left * weights[:, None] / 2).transpose(0, 2, 1) @ right
            result = (result[:, None] * on_spans).reshape(-1, len(powers), len(powers))
        return result


def _below(edges: Array, x: Array) -> Indices:
    """How many of the sorted edges lie below each x in [0, 1].

    A table answers for the x whose bin has no edge, several times faster than a binary search.
    """
    crowds = np.bincount((edges * _BINS).astype(np.intp), minlength=_BINS + 1)
    bins = (x * _BINS).astype(np.intp)
    counts = np.where(crowds, -1, crowds.cumsum()).take(bins, mode="clip")
    unsure = np.flatnonzero(counts < 0)
    counts[unsure] = np.searchsorted(edges, x[unsure])
    return counts


def sums(cells: FloatGrid, exponents: Sequence[Exponent], points: Array, labels: Array) -> Array:
    """For each cell, the sum over its samples of t^a t^b, and in further columns that of t^a y."""
    terms = len(exponents)
    total = np.zeros((len(cells), terms, terms + labels.shape[1]))
    cell, t = cells.nearest(points)
    order = np.argsort(cell.astype(np.min_scalar_type(len(cells))), kind="stable")
    for start in range(0, len(order), CHUNK):
        rows = order[start : start + CHUNK]
        columns, owner = monomials(t.take(rows, axis=1), exponents, labels.shape[1]), cell[rows]
        columns[terms:] = labels.take(rows, axis=0).T
        for a, b in pairwise([0, *(np.flatnonzero(np.diff(owner)) + 1).tolist(), len(rows)]):
            total[owner[a]] += columns[:terms, a:b] @ columns[:, a:b].T
    return total


@dataclass(frozen=True)
class Systems:
    """What the normal equations of a grid's cells hold besides the samples."""

    penalty: Array  # the mean of t^a t^b
    transfer: Array  # takes g's coefficients in (2x-1)^b to those in the cell's t^a

    @classmethod
    def of(cls, cells: FloatGrid, exponents: Sequence[Exponent]) -> "Systems":
        penalty, mixed = (cells.means(exponents, against_cube=flag) for flag in (False, True))
        return cls(penalty, np.linalg.solve(penalty, mixed).astype(float))

    def solve(self, total: Array, prior: Array, shrinkage: float) -> Array:
        """Each cell's coefficients, given its `sums` and g's coefficients, which set the degree."""
        terms, outputs = prior.shape
        coefficients = self.transfer[:, :terms, :terms] @ prior
        used = np.flatnonzero(total[:, 0, 0])
        gram = total[used, :terms, :terms]
        right = total[used, :terms, -outputs:] - gram @ coefficients[used]
        gram += shrinkage * self.penalty[used, :terms, :terms]
        coefficients[used] += np.linalg.solve(gram, right)
        return coefficients
