"""A polynomial for one function on one cell, cut from a Chebyshev series.

Polynomials are in the cell's own coordinates, t in [-1, 1]^D. Dropping a Chebyshev term costs at
most the size of its coefficient, and what is left is close to the best polynomial of its degree.
"""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from flint import arb

from lemmaformer.checker.bounds.intervals import ZERO
from lemmaformer.checker.bounds.polynomials import Terms, degree_of, from_chebyshev, norm, unpack
from lemmaformer.network.boxes import Box, Point
from lemmaformer.network.scalars import ball


@dataclass(frozen=True)
class PolynomialFit:
    """A polynomial and its error, which is a bound if `proved` and otherwise an estimate.

    `blame` shares the error out among the axes.
    `effort` counts, roughly, the multiplications that the fit took.
    """

    terms: Terms
    error: arb
    blame: dict[int, float]
    proved: bool = False
    effort: int = 0


class Target(Protocol):
    """One real function on the unit cube. Fits are made at the caller's precision."""

    variables: tuple[int, ...]
    low: Fraction
    high: Fraction

    def bits(self, goal: Fraction) -> int:
        """The precision at which errors of the size of `goal` show."""

    def propose(self, box: Box, degree: int, goal: Fraction) -> PolynomialFit:
        """A near-best polynomial of at most this degree, with no more terms than the goal needs."""

    def propose_taylor(self, box: Box, degree: int, goal: Fraction) -> PolynomialFit:
        """The paper's polynomial: Taylor's, at the lowest corner."""

    def prove(self, box: Box, fit: PolynomialFit, goal: Fraction) -> PolynomialFit:
        """The same polynomial, proved to be within the goal, or with an error above the goal."""

    def hardest_point(self, box: Box) -> Point:
        """A point of the box near which polynomials fit badly."""

    def slants_at(self, point: Point) -> bool:
        """Whether a kink runs through the point at a slant to the axes."""

    def modulus(self, delta: Fraction) -> Fraction:
        """How far the function moves, at most, when no coordinate moves by more than delta."""


def truncate(
    series: Terms, remainder: arb, rough: tuple[int, ...], degree: int, goal: Fraction
) -> PolynomialFit:
    """Cut a series, which is within `remainder` of the function, down to a degree.

    The remainder is blamed on the axes `rough`.
    """
    kept = {m: c for m, c in series.items() if degree_of(m) <= degree}
    tail = {m: c for m, c in series.items() if m not in kept}
    error = (norm(tail) + remainder).upper()
    blame = blame_of(tail, error)
    for axis in rough:
        blame[axis] = blame.get(axis, 0) + _share(remainder, error) / len(rough)
    return prune(kept, error, blame, goal, proved=True)


def prune(
    series: Terms, error: arb, blame: dict[int, float], goal: Fraction, *, proved: bool
) -> PolynomialFit:
    """Drop the smallest terms while the goal allows: each costs weights."""
    kept, allowed = dict(series), ball(goal)
    if not error <= allowed:  # The fit fails anyway; keep the terms that a better one would need.
        threshold = allowed / (len(series) + 1)
        kept = {m: c for m, c in series.items() if not abs(c) < threshold}
        return PolynomialFit(from_chebyshev(kept), error, blame)
    for size, monomial in sorted((c.abs_upper(), m) for m, c in series.items() if m):
        if not error + size <= allowed:
            break
        error = (error + size).upper()
        del kept[monomial]
    return PolynomialFit(from_chebyshev(kept), error, blame, proved)


def blame_of(tail: Terms, error: arb) -> dict[int, float]:
    """Each dropped term's share of the error, split among its axes by their exponents."""
    blame: dict[int, float] = defaultdict(float)
    for monomial, c in tail.items():
        share = _share(c, error) / degree_of(monomial)
        for axis, exponent in enumerate(unpack(monomial, (monomial.bit_length() + 7) // 8)):
            if exponent and share:
                blame[axis] += share * exponent
    return dict(blame)


def _share(part: arb, whole: arb) -> float:
    return float(part.abs_upper() / whole) if whole > ZERO else 0.0
