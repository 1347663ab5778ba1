"""A piecewise polynomial on the unit cube: a grid of cells, and a polynomial for each.

Both approximation constructions compile such a table into weights. A cell is a product of one
span of each axis. Its polynomial is written in the local variable t = (x - centre) / scale.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement, product
from math import prod

from lemmaformer.errors import InputError
from lemmaformer.network.boxes import Box

Cell = tuple[int, ...]
Exponent = tuple[int, ...]


def multi_indices(dimension: int, degree: int) -> tuple[Exponent, ...]:
    """The exponents of all monomials of total degree at most `degree`, lowest degree first.

    >>> multi_indices(2, 2)
    ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2))
    """
    return tuple(
        tuple(factors.count(axis) for axis in range(dimension))
        for order in range(degree + 1)
        for factors in combinations_with_replacement(range(dimension), order)
    )


@dataclass(frozen=True)
class Side:
    """An interval [low, high] of one axis, with its local variable (x - centre) / scale."""

    low: Fraction
    high: Fraction
    centre: Fraction
    scale: Fraction

    def local(self, x: Fraction) -> Fraction:
        """The local variable at x."""
        return (x - self.centre) / self.scale


@dataclass(frozen=True)
class Grid:
    """The spans of each axis, in order. A gap between two spans is a strip."""

    axes: tuple[tuple[Side, ...], ...]

    @classmethod
    def at_corners(cls, dimension: int, K: int) -> "Grid":
        """The paper's grid: K equal cells an axis, each with t = x - its lowest corner."""
        knots = [Fraction(k, K) for k in range(K + 1)]
        axis = tuple(Side(knots[k], knots[k + 1], knots[k], Fraction(1)) for k in range(K))
        return cls((axis,) * dimension)

    def __len__(self) -> int:
        return prod(map(len, self.axes))

    def cells(self) -> Iterator[Cell]:
        """Every cell, as the position of its span on each axis. The last axis runs fastest."""
        return product(*(range(len(axis)) for axis in self.axes))

    def spans(self, cell: Cell) -> tuple[Side, ...]:
        """The cell's span on each axis."""
        return tuple(axis[k] for axis, k in zip(self.axes, cell, strict=True))

    def box(self, cell: Cell) -> Box:
        """The closed box, inside the cube, on which the cell's polynomial is used."""
        return tuple((span.low, span.high) for span in self.spans(cell))

    def locate(self, point: Sequence[Fraction]) -> Cell:
        """The cell of a point. A strip goes with the span before it, the outside with the ends."""
        return tuple(
            max(0, bisect_right(axis, x, key=lambda span: span.low) - 1)
            for axis, x in zip(self.axes, point, strict=True)
        )


@dataclass(frozen=True)
class PiecewisePolynomial:
    """`coefficients[cell][output][m]` multiplies the monomial t ** exponents[m].

    There is one output, or one for each entry of the input, row by row.
    """

    grid: Grid
    exponents: tuple[Exponent, ...]
    coefficients: Mapping[Cell, Sequence[Sequence[Fraction]]]

    def __post_init__(self) -> None:
        if set(self.coefficients) != set(self.grid.cells()):
            raise InputError("the table does not match its grid. Give polynomials for each cell.")
        expected = [len(self.exponents)] * self.outputs
        if any([len(row) for row in rows] != expected for rows in self.coefficients.values()):
            raise InputError("the table is ragged. Give one coefficient an output and exponent.")

    @property
    def outputs(self) -> int:
        """How many polynomials a cell has."""
        return len(next(iter(self.coefficients.values())))

    def __call__(self, point: Sequence[Fraction]) -> tuple[Fraction, ...]:
        """The exact value, at a point, of each polynomial of that point's cell."""
        cell = self.grid.locate(point)
        t = [span.local(x) for span, x in zip(self.grid.spans(cell), point, strict=True)]
        monomials = [prod(map(pow, t, exponent)) for exponent in self.exponents]
        return tuple(
            sum((c * monomial for c, monomial in zip(row, monomials, strict=True)), Fraction(0))
            for row in self.coefficients[cell]
        )
