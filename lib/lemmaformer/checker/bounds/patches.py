"""One Taylor model of an expression for many cells of a grid.

A model that is very close on a box is as close on each part of it. So a cell needs no model of its
own: the box's polynomial is written in the cell's Chebyshev polynomials, one axis after another,
and cells with the same first sides share that work. The bound is then the one of `distance`.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from flint import arb, arb_mat, arb_poly, ctx

from lemmaformer.checker.bounds.distance import MAX_TERMS, model_order, precision
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.intervals import ONE, ZERO, NoBound
from lemmaformer.checker.bounds.models import model
from lemmaformer.checker.bounds.polynomials import (
    MAX_ORDER,
    Terms,
    degree_of,
    linear,
    norm,
    pack,
    subtract,
    to_chebyshev,
)
from lemmaformer.network.boxes import Box, Span
from lemmaformer.network.scalars import ball, bits_of

Polynomial = Mapping[tuple[int, ...], Any]

_MORE_ORDERS = 8  # Past the order that a single cell would take.


class Patch:
    """On `box`, in its coordinates, f is within `remainder` of `terms`."""

    def __init__(self, f: Expression, box: Box, terms: Terms, remainder: arb) -> None:
        self.axes, self.box, self.terms, self.remainder = f.variables, box, terms, remainder
        self._bits = ctx.prec
        self._powers = range(max(map(degree_of, terms), default=0) + 1)
        series = [to_chebyshev({k: ONE}) for k in self._powers]
        self._to_chebyshev = arb_mat([[row.get(j, ZERO) for j in self._powers] for row in series])
        self._tables: dict[tuple[Span, ...], tuple[list[int], arb_mat]] = {}
        self._changes: dict[tuple[int, Span], arb_mat] = {}

    @classmethod
    def of(cls, f: Expression, box: Box, like: Polynomial, within: Fraction) -> "Patch | None":
        """A patch that is so close, for polynomials `like` this one, if a low order gives one."""
        first = model_order(f, max(map(sum, like), default=0))
        bits = precision(f, max(map(bits_of, like.values()), default=0), within)
        previous = arb.pos_inf()
        with ctx.workprec(bits):
            for order in range(first + 2, min(first + _MORE_ORDERS, MAX_ORDER) + 1, 2):
                try:
                    found = model(f, box, order)
                except NoBound:
                    break
                if found.remainder <= ball(within):
                    return cls(f, box, found.terms, found.remainder)
                if found.rough or 4 * len(found.terms) > MAX_TERMS:
                    break
                if not 3 * found.remainder < previous:
                    break
                previous = found.remainder
        return None

    def distance(self, polynomial: Polynomial, error: Any, cell: Box) -> arb:
        """A bound on |f - polynomial| + error on a cell of the box, in the cell's coordinates."""
        with ctx.workprec(self._bits):
            own = to_chebyshev({pack(exponents): ball(c) for exponents, c in polynomial.items()})
            series = self._on(tuple(cell[axis] for axis in self.axes))
            return (norm(subtract(series, own)) + self.remainder + ball(error)).upper()

    def _on(self, sides: tuple[Span, ...]) -> Terms:
        """The terms, with f's first variables in the Chebyshev polynomials of these sides."""
        if not sides:
            return self.terms
        monomials, table = self._table(sides[:-1])
        changed = table * self._change(self.axes[len(sides) - 1], sides[-1])
        return {m: c for m, c in zip(monomials, changed.entries(), strict=True) if not c.is_zero()}

    def _table(self, sides: tuple[Span, ...]) -> tuple[list[int], arb_mat]:
        """The terms on these sides, with a column for each power of the next variable."""
        if sides not in self._tables:
            terms, unit = self._on(sides), linear(self.axes[len(sides)])
            rests = {m & ~(MAX_ORDER * unit) for m in terms}
            monomials = [rest + k * unit for rest in sorted(rests) for k in self._powers]
            entries = [terms.get(monomial, ZERO) for monomial in monomials]
            self._tables[sides] = monomials, arb_mat(len(rests), len(self._powers), entries)
        return self._tables[sides]

    def _change(self, axis: int, side: Span) -> arb_mat:
        """Each power of the box's coordinate, in the Chebyshev polynomials of a shorter side."""
        if (axis, side) not in self._changes:
            (low, high), (start, end) = self.box[axis], side
            if not low <= start <= end <= high:
                raise ValueError("the cell is not a part of the patch")
            offset, slope = (start + end - low - high) / (high - low), (end - start) / (high - low)
            line = arb_poly([ball(offset), ball(slope)])
            powers = [(line**k).coeffs() for k in self._powers]
            rows = [row + [ZERO] * (len(powers) - len(row)) for row in powers]
            self._changes[axis, side] = arb_mat(rows) * self._to_chebyshev
        return self._changes[axis, side]
