"""A target given by an expression. Every error that it calls proved is a rigorous bound."""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations, product
from math import comb

from flint import arb, ctx

from lemmaformer.builders.approximation.fits import PolynomialFit, truncate
from lemmaformer.builders.approximation.samples import sampled_fit
from lemmaformer.checker.bounds import modulus, taylor, value_range
from lemmaformer.checker.bounds.distance import model_order, precision, subdivide
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.intervals import BITS, NoBound
from lemmaformer.checker.bounds.model_arithmetic import Model
from lemmaformer.checker.bounds.models import Seen, model, step_models
from lemmaformer.checker.bounds.polynomials import (
    conversion_work,
    degree_of,
    pack,
    substitute,
    to_chebyshev,
)
from lemmaformer.errors import LimitError
from lemmaformer.network.boxes import Box, Point, centre_of, halves
from lemmaformer.network.scalars import ball, bits_of, short_text

# Fewer than a certificate allows itself, so that it can repeat every proof made here.
_MAX_SPLITS = 800
_PROOF_EFFORT = 10_000_000
MAX_TERMS = 20_000
_MAX_ZOOMS = 60
_MAX_ZOOMED_VARIABLES = 16


class FormulaTarget:
    """An expression that has no pole on the unit cube, as a `Target`."""

    def __init__(self, f: Expression) -> None:
        self.f = f
        self.variables = f.variables
        self.low, self.high = value_range(f, splits=4)
        self._seen: Seen = {}

    def require_tractable(self, degree: int) -> None:
        """Refuse a degree at which f's Taylor polynomials have too many terms to work with."""
        dense = comb(degree + 1 + len(self.variables), degree + 1)
        if dense <= MAX_TERMS:
            return
        ordinary = [Fraction(i + 1, 263) for i in range(self.f.dimension)]
        speck = [(x, x + Fraction(1, 1 << 40)) for x in ordinary]
        count = 1
        with ctx.workprec(BITS + self.f.spread):
            for order in range(1, degree + 2):
                previous, count = count, len(model(self.f, speck, order).terms)
                growth = min(
                    Fraction(count, previous), 1 + Fraction(len(self.variables), order + 1)
                )
                if count * (growth if order <= degree else 1) > MAX_TERMS:
                    terms = min(dense, int(count * growth ** (degree + 1 - order)))
                    raise LimitError(
                        f"at degree {degree}, bounding {self.f.text} takes polynomials of up to "
                        f"{short_text(terms, 2)} terms, and the limit is {MAX_TERMS:,}. "
                        "Lower --smoothness or leave it out, or use fewer variables."
                    )

    def bits(self, goal: Fraction) -> int:
        return precision(self.f, bits_of(max(-self.low, self.high)), goal)

    def propose(self, box: Box, degree: int, goal: Fraction) -> PolynomialFit:
        try:
            models = step_models(self.f, box, model_order(self.f, degree), self._seen)
        except NoBound as error:
            return PolynomialFit({}, arb.pos_inf(), dict.fromkeys(error.step.variables, 1.0))
        whole = models[-1]
        rough = tuple(whole.rough) or self.variables
        fit = truncate(to_chebyshev(whole.terms), whole.remainder, rough, degree, goal)
        effort = _effort(models)
        if not fit.proved and self.variables and 4 * whole.remainder > fit.error:
            sampled = sampled_fit(self.f, box, degree, goal)
            effort += sampled.effort if sampled else 0
            if sampled and sampled.error < fit.error:
                fit = sampled
            elif sampled:
                fit = replace(fit, blame=sampled.blame)
        return replace(fit, effort=effort)

    def propose_taylor(self, box: Box, degree: int, goal: Fraction) -> PolynomialFit:
        corner = [low for low, _ in box]
        bits = max(64, self.bits(goal) - 64)
        terms = {pack(e): ball(c) for e, c in taylor(self.f, corner, degree, bits=bits).items()}
        for axis in self.variables:
            half = ball(box[axis][1] - box[axis][0]) / 2
            terms = substitute(terms, axis, half, half)
        found = subdivide(self.f, terms, box, degree, goal, splits=0)
        if found.upper is not None and found.upper <= goal:
            return PolynomialFit(terms, ball(found.upper).upper(), {}, proved=True)
        return PolynomialFit(
            terms, ball(found.lower * Fraction(21, 20)), {}, effort=len(terms) ** 2
        )

    def prove(self, box: Box, fit: PolynomialFit, goal: Fraction) -> PolynomialFit:
        degree = max(map(degree_of, fit.terms), default=0)
        splits = min(_MAX_SPLITS, _PROOF_EFFORT // (fit.effort + 1))
        found = subdivide(self.f, fit.terms, box, degree, goal, splits)
        if found.upper is not None and found.upper <= goal:
            return replace(fit, error=ball(found.upper).upper(), proved=True)
        error = max(found.lower, goal) * Fraction(5, 4)
        return replace(fit, error=ball(error))

    def hardest_point(self, box: Box) -> Point:
        if len(self.variables) <= _MAX_ZOOMED_VARIABLES:
            box, _ = self._zoom(box, _MAX_ZOOMS)
        return tuple(a if a == 0 else b if b == 1 else (a + b) / 2 for a, b in box)

    def slants_at(self, point: Point) -> bool:
        """Look for the kink again nearby, away from the planes through the point."""
        if not 2 <= len(self.variables) <= _MAX_ZOOMED_VARIABLES:
            return False
        near, far = Fraction(1, 1 << 12), Fraction(1, 1 << 8)
        for i, j in combinations(self.variables, 2):
            for signs in product((-1, 1), repeat=2):
                box = [(max(x - far, Fraction(0)), min(x + far, Fraction(1))) for x in point]
                for axis, sign in zip((i, j), signs, strict=True):
                    low, high = sorted(point[axis] + sign * reach for reach in (near, far))
                    box[axis] = (max(low, Fraction(0)), min(high, Fraction(1)))
                if all(low < high for low, high in box) and self._slants(box, {i, j}):
                    return True
        return False

    def modulus(self, delta: Fraction) -> Fraction:
        return modulus(self.f, delta)

    def _slants(self, box: Box, axes: set[int]) -> bool:
        with ctx.workprec(BITS + self.f.spread):
            try:
                models = step_models(self.f, box, 1)
            except NoBound:
                return False
        steps = zip(self.f.steps, models, strict=True)
        return any(m.kinked and axes <= s.variables for s, m in steps) and self._zoom(box, 16)[1]

    def _zoom(self, box: Box, zooms: int) -> tuple[Box, bool]:
        """Close in on the part of the box that a plane fits worst; say if it is still rough.

        Halving the box divides a smooth function's remainder by 4, and a kink's only by 2.
        """
        with ctx.workprec(BITS + 2 * zooms + self.f.spread):
            remainder, axes = self._misfit(box)
            for zoom in range(zooms):
                for axis in axes:
                    left, right = halves(box, [axis])
                    middle = list(box)
                    middle[axis] = (centre_of(left)[axis], centre_of(right)[axis])
                    box = max((right, middle, left), key=lambda part: self._misfit(part)[0])
                previous, (remainder, axes) = remainder, self._misfit(box)
                if zoom > 2 and remainder.is_finite() and not remainder > 0.3 * previous:
                    return box, False
        return box, True

    def _misfit(self, box: Box) -> tuple[arb, tuple[int, ...]]:
        try:
            plane = model(self.f, box, 1)
        except NoBound:
            return arb.pos_inf(), self.variables
        return plane.remainder, tuple(sorted(plane.rough)) or self.variables


def _effort(models: list[Model]) -> int:
    terms = models[-1].terms
    work = sum(m.work + 2 * sum(map(len, m.parts)) for m in models)
    return (work + 2 * conversion_work(terms) + 20 * len(terms)) // 4
