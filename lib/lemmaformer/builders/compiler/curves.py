"""The cheapest gadget for a function of one input: a line, a polynomial, or pieces of both.

Beside a root or a near pole no polynomial converges, and a line takes 1/sqrt(tolerance) knots.
Then the interval is cut where half of the bending lies on each side, again and again, and the
size is polynomial in log(1/tolerance).
"""

from dataclasses import dataclass
from fractions import Fraction
from math import inf

import numpy as np

from lemmaformer.builders.compiler.chebyshev import Series, fit_polynomial
from lemmaformer.builders.compiler.gadget import Gadget, Written
from lemmaformer.builders.compiler.lines import KNOT_COST, Bending, fit_line
from lemmaformer.builders.compiler.samples import Sampled
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.intervals import above
from lemmaformer.network.boxes import Span
from lemmaformer.network.scalars import ball, on_grid

MAX_COST = 100_000
"""The most weights in one gadget."""

_FLAT = 1e-6
_CHEAP_LINE = 40
_WORTH_CUTTING = 900
_MAX_CUTS = 60


@dataclass
class Joined:
    """Two gadgets, each constant outside its own interval, less the function's value between."""

    left: Gadget
    right: Gadget
    height: Fraction

    def __post_init__(self) -> None:
        self.cost = self.left.cost + self.right.cost
        self.price = self.left.price + self.right.price
        self.layers = max(self.left.layers, self.right.layers)
        self.error = 1.002 * (self.left.error + self.right.error)
        self.slope = max(self.left.slope, self.right.slope)

    def write(self, written: Written) -> None:
        written.argument = written.layout.shared(written.argument, 8)
        self.left.write(written)
        self.right.write(written)
        written.constant -= on_grid(self.height, Fraction(self.error) / 2048)


class Fitter:
    """Gadgets for one function at any tolerance. Its samples are kept from one to the next."""

    def __init__(self, function: Expression) -> None:
        self.f = Sampled(function)
        self._bendings: dict[Span, Bending] = {}
        self._series: dict[Span, Series] = {}

    def cheapest(self, tolerance: float, layer_cost: float) -> Gadget | None:
        """A gadget within the tolerance at its samples, if there is one within the limit.

        Each layer costs `layer_cost` more weights, to carry other values past the gadget.
        """
        span = self.f.function.box[0]
        # A tolerance far above the function's own swing would buy nothing but wild weights.
        values = self._bending(span).values
        swing = max(np.ptp(values), _FLAT * abs(values).max())
        tolerance = float(swing) if 0 < swing < tolerance else tolerance
        best = self._cheapest(span, tolerance, MAX_COST, 0)
        if best and best.layers > 1:
            bending, dearest = self._bending(span), best.cost + layer_cost * (best.layers - 1)
            if best.cost <= KNOT_COST * bending.pieces(tolerance) < dearest:
                return fit_line(self.f, span, bending, tolerance, closed=False) or best
        return best

    def _cheapest(self, span: Span, tolerance: float, ceiling: float, cuts: int) -> Gadget | None:
        bending = self._bending(span)
        line_cost = KNOT_COST * bending.pieces(tolerance)
        best: Gadget | None = None
        if line_cost > _CHEAP_LINE:
            best = fit_polynomial(self._expansion(span), tolerance)
        if best is None and _WORTH_CUTTING < line_cost < inf and cuts < _MAX_CUTS:
            best = self._joined(span, tolerance, min(ceiling, line_cost), cuts + 1)
        if line_cost < (best.cost if best else ceiling):
            line = fit_line(self.f, span, bending, tolerance, closed=cuts > 0)
            best = line if line and (best is None or line.cost < best.cost) else best
        if best is None and line_cost <= _CHEAP_LINE:  # Floats cannot resolve this span.
            best = fit_polynomial(self._expansion(span), tolerance)
        return best if best and best.cost <= ceiling else None

    def _joined(self, span: Span, tolerance: float, ceiling: float, cuts: int) -> Gadget | None:
        (low, high), middle = span, Fraction(self._bending(span).cuts(2)[1])
        if not low < middle < high:
            return None
        middle = on_grid(middle, min(middle - low, high - middle) / 16)
        halves = (low, middle), (middle, high)
        # A half that must be cut again gets most of the tolerance.
        hard = [1 if self._expansion(half).reaches(tolerance / 8) else 7 for half in halves]
        shares = [tolerance * weight / sum(hard) / 1.002 for weight in hard]
        left = self._cheapest(halves[0], shares[0], ceiling, cuts)
        right = left and self._cheapest(halves[1], shares[1], ceiling - left.cost, cuts)
        return Joined(left, right, above(self.f.exactly(ball(middle)))) if left and right else None

    def _bending(self, span: Span) -> Bending:
        if span not in self._bendings:
            self._bendings[span] = Bending(self.f, span)
        return self._bendings[span]

    def _expansion(self, span: Span) -> Series:
        if span not in self._series:
            self._series[span] = Series(self.f, span, self._bending(span))
        return self._series[span]
