"""A target given by Python code and a Hölder constant, which is taken on trust.

Let f have smoothness s + λ and constant L, and let a cell have half-widths r. Taylor's polynomial
at the centre is within E = L |r|₁^s |r|₂^λ / s! of f. Interpolation at s + 1 Chebyshev points an
axis reproduces that polynomial, and multiplies errors by at most Λ = (1 + (2/π) ln(s + 1))^D. So
the interpolant is within (1 + Λ) E of f. For s = 0 it is Taylor's polynomial itself.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from itertools import product
from math import ceil, factorial
from typing import Any

import numpy as np
from flint import arb, ctx

from lemmaformer.builders.approximation.fits import PolynomialFit, truncate
from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.intervals import ZERO, above
from lemmaformer.checker.bounds.polynomials import MAX_ORDER, Terms, at_vertex, linear
from lemmaformer.errors import InputError, LimitError
from lemmaformer.network import rational
from lemmaformer.network.boxes import Box, Point, centre_of, cube
from lemmaformer.network.scalars import ball, bits_of

MAX_NODES = 10_000
# The code is called with floats, and is taken to be right to a few units in the last place.
_ROUNDING = Fraction(1, 1 << 50)

Values = Callable[[tuple[float, ...]], tuple[Fraction, ...]]


def entries_of(
    function: Callable[..., Any], domain: Domain, smoothness: Fraction, constant: Fraction
) -> list["Entry"]:
    """The one or d*n real functions that the code computes, as functions on the unit cube."""
    shape, dimension = domain.shape, len(domain.box)
    if ceil(smoothness) ** dimension > MAX_NODES:
        raise LimitError(
            f"a callable of this smoothness needs {ceil(smoothness)}^{dimension} samples a cell, "
            f"and the limit is {MAX_NODES:,}. Lower `smoothness`, or give an expression."
        )

    @lru_cache(maxsize=2 * MAX_NODES)
    def values(on_cube: tuple[float, ...]) -> tuple[Fraction, ...]:
        point = [float(x) for x in domain.from_cube(list(map(Fraction, on_cube)))]
        result = np.asarray(function(np.reshape(point, shape)))
        if result.size != 1 and result.shape not in (shape, (dimension,)):
            raise InputError(
                f"the callable returned the shape {result.shape}. Return one number, or {shape}."
            )
        try:
            return tuple(rational(entry) for entry in result.astype(object).flat)
        except InputError:
            raise InputError(
                f"the callable returned {result} at {point}. Return finite real numbers."
            ) from None

    count = len(values((0.5,) * dimension))
    # Stretching by L multiplies the k-th derivatives by L^k, and the Hölder quotient by L^γ.
    longest = max(Fraction(1), *(high - low for low, high in domain.box))
    with ctx.workprec(64):
        constant *= above(ball(longest) ** ball(smoothness))
    return [Entry(values, k, domain, smoothness, constant) for k in range(count)]


class Entry:
    """One entry of the code's result, as a `Target`."""

    def __init__(
        self, values: Values, index: int, domain: Domain, smoothness: Fraction, constant: Fraction
    ) -> None:
        self.value = lambda point: values(tuple(map(float, point)))[index]
        self.domain, dimension = domain, len(domain.box)
        self.variables = tuple(range(dimension))
        self.order = ceil(smoothness) - 1
        self.smoothness = smoothness
        self.constant = constant
        middle, swing = self.value(centre_of(cube(dimension))), self.modulus(Fraction(1, 2))
        self.low, self.high = middle - swing, middle + swing
        coarseness = max((max(-a, b) / (b - a) for a, b in domain.box if a < b), default=0)
        self.noise = self.modulus(_ROUNDING * max(1, coarseness)) + _ROUNDING * (
            abs(middle) + swing
        )

    def bits(self, goal: Fraction) -> int:
        if goal < 4 * self._lebesgue() * self.noise:
            raise LimitError(
                "eps is too small for a callable, whose values are known only to float64. "
                "Raise eps, or give an expression."
            )
        return 96 + max(0, bits_of(max(-self.low, self.high) / goal))

    def propose(self, box: Box, degree: int, goal: Fraction) -> PolynomialFit:
        radii = [ball(high - low) / 2 for low, high in box]
        taylor_error = ball(self.constant) * sum(radii) ** self.order / factorial(self.order)
        taylor_error *= sum((r * r for r in radii), ZERO).sqrt() ** ball(
            self.smoothness - self.order
        )
        lebesgue = ball(self._lebesgue())
        remainder = (1 + lebesgue if self.order else 1) * taylor_error + lebesgue * ball(self.noise)
        widest = max(high - low for low, high in box)
        axes = tuple(i for i, (low, high) in enumerate(box) if high - low == widest)
        fit = truncate(self._interpolant(box), remainder.upper(), axes, degree, goal)
        if fit.proved:
            self._check_constant(box, fit)
        return fit

    propose_taylor = propose

    def prove(self, box: Box, fit: PolynomialFit, goal: Fraction) -> PolynomialFit:
        return fit

    def hardest_point(self, box: Box) -> Point:
        return centre_of(box)

    def slants_at(self, point: Point) -> bool:
        return False

    def modulus(self, delta: Fraction) -> Fraction:
        dimension = len(self.variables)
        if self.order:  # The Hölder norm bounds each first derivative.
            return self.constant * dimension * delta
        with ctx.workprec(64):
            reach = arb(dimension).sqrt() * ball(delta)
            return self.constant * above(reach ** ball(self.smoothness))

    def _lebesgue(self) -> Fraction:
        with ctx.workprec(64):
            return above((1 + 2 * arb(self.order + 1).log() / arb.pi()) ** len(self.variables))

    def _interpolant(self, box: Box) -> Terms:
        """Chebyshev coefficients, by a discrete cosine transform along each axis in turn."""
        count = self.order + 1
        cosines = [
            [ball(Fraction(k * (2 * j + 1), 2 * count)).cos_pi() for k in range(count)]
            for j in range(count)
        ]
        nodes = [ball(Fraction(2 * j + 1, 2 * count)).cos_pi() for j in range(count)]
        lines = [[float(ball(a) + ball(b - a) * (1 + t) / 2) for t in nodes] for a, b in box]
        indices = product(range(count), repeat=len(box))
        terms = {
            sum(j * linear(axis) for axis, j in enumerate(index)): ball(self.value(point))
            for index, point in zip(indices, product(*lines), strict=True)
        }
        for unit in map(linear, self.variables if self.order else ()):
            samples, terms = terms, {}
            for key, value in samples.items():
                j = key // unit & MAX_ORDER
                for k, cosine in enumerate(cosines[j]):
                    other = key + (k - j) * unit
                    terms[other] = terms.get(other, ZERO) + value * cosine * (2 if k else 1) / count
        return terms

    def _check_constant(self, box: Box, fit: PolynomialFit) -> None:
        """Samples cannot prove the constant, but they can refute it."""
        for end, sign in ((0, -1), (1, 1)):
            corner = [ends[end] for ends in box]
            gap = abs(ball(self.value(corner)) - at_vertex(fit.terms, [sign] * len(box)))
            if gap > fit.error + ball(self.noise):
                place = [float(x) for x in self.domain.from_cube(corner)]
                raise InputError(
                    f"the callable changes faster near {place} than "
                    "`holder_constant` allows. Raise it, or lower `smoothness`."
                )
