"""Fitting all the targets on a cell, and writing the fits of a grid into an exact table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

from flint import arb, ctx

from lemmaformer.builders.approximation.fits import PolynomialFit, Target
from lemmaformer.checker.bounds.intervals import ZERO, above
from lemmaformer.checker.bounds.polynomials import degree_of, norm, pack, substitute, unpack
from lemmaformer.constructions.polynomials import Exponent, Grid, PiecewisePolynomial, Side
from lemmaformer.network.boxes import Box
from lemmaformer.network.scalars import ball, bits_of, rational, to_mpq

# Coefficients may add up to this many times the target's range. More would cancel in floats.
MAX_GROWTH = 256
# The share of the goal that is kept for rounding the coefficients to fractions.
_ROUNDING = Fraction(1, 1 << 12)
_HOPELESS = 1e300
_OVERHEAD = 100


@dataclass(frozen=True)
class CellFits:
    """The fits on one cell. `excess` is the largest error over the goal: it passes up to 1."""

    box: Box
    fits: tuple[PolynomialFit, ...]
    worst: int
    excess: float

    @property
    def passes(self) -> bool:
        return self.excess <= 1


@dataclass
class CellFitter:
    """Fits the targets to within `goal`, and remembers what it has fitted."""

    targets: Sequence[Target]
    dimension: int
    goal: Fraction
    taylor: bool = False
    effort: int = 0  # Of all the fits proposed so far.
    _known: dict[object, CellFits] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.variables = tuple(sorted({i for target in self.targets for i in target.variables}))
        self._aim = self.goal * (1 - 2 * _ROUNDING)
        self._bits = max(target.bits(self.goal) for target in self.targets)
        with ctx.workprec(self._bits):
            self._limit = ball(self.goal * (1 - _ROUNDING))
            swings = {t: t.high - t.low + self.goal for t in self.targets}
            self._largest = {t: ball(MAX_GROWTH * swing) for t, swing in swings.items()}

    def fit(self, box: Box, degree: int, *, prove: bool = False) -> CellFits:
        """Fit one cell. With `prove`, an outcome that passes is proved."""
        key = degree, *(end.as_integer_ratio() for side in box for end in side)  # Quick to hash.
        outcome = self._known.get(key)
        if outcome and (not prove or all(fit.proved for fit in outcome.fits)):
            return outcome
        with ctx.workprec(self._bits):
            if outcome is None:
                outcome = self._judge(box, [self._propose(t, box, degree) for t in self.targets])
                self.effort += sum(fit.effort + _OVERHEAD for fit in outcome.fits)
            if prove and outcome.passes and not all(fit.proved for fit in outcome.fits):
                pairs = zip(self.targets, outcome.fits, strict=True)
                fits = [fit if fit.proved else t.prove(box, fit, self._aim) for t, fit in pairs]
                outcome = self._judge(box, fits)
        self._known[key] = outcome
        return outcome

    def tables(
        self, grids: Sequence[Grid], degree: int, exponents: Sequence[Exponent] | None = None
    ) -> tuple[list[PiecewisePolynomial], Fraction]:
        """The table of each grid, and a bound on the error of every polynomial on its cell.

        The tables have the given exponents, or else those that some cell needs.
        """
        filled, error = [], ZERO
        for grid in grids:
            cells = {}
            with ctx.workprec(self._bits):
                changes = [[*map(_change_of_variable, axis)] for axis in grid.axes]
            for cell in grid.cells():
                outcome = self.fit(grid.box(cell), degree, prove=True)
                if not all(fit.proved for fit in outcome.fits):
                    raise AssertionError("a cell without a proof has reached the table")
                own = [axis[k] for axis, k in zip(changes, cell, strict=True)]
                rounded = [self._exact(fit, own) for fit in outcome.fits]
                cells[cell] = [row for row, _ in rounded]
                error = max(error, *(bound for _, bound in rounded))
            filled.append(cells)
        if exponents is None:
            used = {m for cells in filled for rows in cells.values() for row in rows for m in row}
            exponents = self.exponents(used)
        zero = Fraction(0)
        keys = list(map(pack, exponents))
        tables = [
            PiecewisePolynomial(
                grid,
                tuple(exponents),
                {
                    c: [[row.get(m, zero) for m in keys] for row in rows]
                    for c, rows in cells.items()
                },
            )
            for grid, cells in zip(grids, filled, strict=True)
        ]
        with ctx.workprec(self._bits):
            return tables, above(error)

    def exponents(self, monomials: set[int]) -> tuple[Exponent, ...]:
        """These monomials and the constant, lowest degree first."""
        ordered = sorted(monomials | {0}, key=lambda m: (degree_of(m), m))
        return tuple(unpack(m, self.dimension) for m in ordered)

    def _propose(self, target: Target, box: Box, degree: int) -> PolynomialFit:
        if self.taylor:
            return target.propose_taylor(box, degree, self._aim)
        fit = target.propose(box, degree, self._aim)
        if norm(fit.terms | {0: ZERO}) > self._largest[target]:
            return replace(fit, error=max(fit.error, ball(2 * self.goal).upper()), proved=False)
        return fit

    def _judge(self, box: Box, fits: Sequence[PolynomialFit]) -> CellFits:
        ratios = [fit.error / self._limit for fit in fits]
        excesses = [float(ratio) if ratio < _HOPELESS else _HOPELESS for ratio in ratios]
        return CellFits(box, tuple(fits), excesses.index(max(excesses)), max(excesses))

    def _exact(
        self, fit: PolynomialFit, changes: Sequence[tuple[arb, arb] | None]
    ) -> tuple[dict[int, Fraction], arb]:
        """The polynomial in the spans' variables, rounded, and its error after rounding.

        Those variables stay in [-1, 1], so a coefficient's rounding adds no more than itself.
        """
        with ctx.workprec(self._bits):
            terms = fit.terms
            for axis in self.variables:
                if change := changes[axis]:
                    terms = substitute(terms, axis, *change)
            step = _step(self.goal, len(terms))
            row = {m: round(to_mpq(above(c.mid())) / step) * step for m, c in terms.items()}
            moved = norm({m: c - ball(row[m]) for m, c in terms.items()})
            return {m: rational(c) for m, c in row.items() if c}, (fit.error + moved).upper()


def _change_of_variable(span: Side) -> tuple[arb, arb] | None:
    """The cell's own coordinate as offset + slope * the span's variable, unless they are one."""
    radius = (span.high - span.low) / 2
    offset, slope = (span.centre - span.low) / radius - 1, span.scale / radius
    return None if (offset, slope) == (0, 1) else (ball(offset), ball(slope))


@lru_cache(maxsize=256)
def _step(goal: Fraction, terms: int) -> Any:
    """The power of two to whose multiples so many coefficients may be rounded."""
    return to_mpq(Fraction(2) ** (bits_of(goal * _ROUNDING / (terms + 1)) - 1))
