"""A Chebyshev sum with one square a degree: the cheapest gadget at a fine tolerance.

    T_2k = 2 T_k^2 - 1        T_(2k+1) = (T_k + T_(k+1))^2 - 1 - (T_2k + T_(2k+2)) / 2 - T_1

Each square is only as deep as its weight in the sum needs. The input is clamped first, so the
gadget is constant outside its interval.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from math import log

import numpy as np
from flint import arb, arb_mat, ctx
from numpy.polynomial.chebyshev import chebder, chebval

from lemmaformer.builders.compiler.gadget import Written
from lemmaformer.builders.compiler.lines import Bending
from lemmaformer.builders.compiler.samples import Sampled
from lemmaformer.builders.compiler.squares import FOLD_COST, LEAST_FOLDS, Folded
from lemmaformer.checker.bounds.intervals import above
from lemmaformer.checker.rewriting.lowering import widened
from lemmaformer.network.boxes import Span
from lemmaformer.network.forms import CONSTANT, Form, combine
from lemmaformer.network.scalars import ball, on_grid

MAX_DEGREE = 24

_NODES = 48
_DENSE = np.cos(np.linspace(0, np.pi, 24 * MAX_DEGREE))
_CLAMP_COST, _WIRING_COST = 10, 7
# What the nodes do not see, and the checker's own slack.
_MARGIN = 1.15
_FLOAT_NOISE = 1e-9
_ZERO, _ONE = Fraction(0), Fraction(1)


class Series:
    """The Chebyshev coefficients of a function on a span, from its values at Chebyshev points."""

    def __init__(self, f: Sampled, span: Span, bending: Bending) -> None:
        self.span = low, high = widened(span, Fraction(1, 2**24))
        nodes, transform = _transform(ctx.prec)
        values = [f.exactly(ball((low + high) / 2) + ball((high - low) / 2) * x) for x in nodes]
        self.exact = [c.mid() for c in (transform * arb_mat(_NODES, 1, values)).entries()]
        floats = np.array([float(c) for c in self.exact])
        # The finer grid of the bending shows a narrow feature that lies between the nodes.
        x = (bending.points - float((low + high) / 2)) / float((high - low) / 2)
        unseen = abs(chebval(x.clip(-1, 1), floats) - bending.values).max()
        self.tails = np.cumsum(abs(floats)[::-1])[::-1]
        if unseen > _FLOAT_NOISE * self.tails[0]:
            self.tails = np.maximum(self.tails, unseen)

    def reaches(self, tolerance: float, degree: int = MAX_DEGREE) -> bool:
        """Whether cutting the series off at this degree leaves room for the squares' errors."""
        return bool(_MARGIN * self.tails[degree + 1] < 0.8 * tolerance)


@dataclass
class Polynomial:
    """The sum of coefficient * T_k on `span`. `depths` has the squares that it needs."""

    span: Span
    value: Form
    depths: dict[int, Folded]
    degree: int
    error: float
    slope: float

    def __post_init__(self) -> None:
        self.cost: float = _CLAMP_COST + sum(s.cost + _WIRING_COST for s in self.depths.values())
        self.price = 1.5 * FOLD_COST / log(4) * max(len(self.depths), 1)
        ready, squares = {CONSTANT: 0, 0: 1}, _basis(self.degree)[0]
        for index, square in self.depths.items():
            ready[index] = max(ready[i] for i in squares[index][0]) + square.folds + 1
        self.layers = max(ready.values())

    def write(self, written: Written) -> None:
        (low, high), layout = self.span, written.layout
        squares, rise = _basis(self.degree)[0], 2 / (high - low)
        linear = self.value.get(0, _ZERO)
        left, right = written.add_relus([(1, low, linear * rise), (1, high, -linear * rise)])
        clamped = layout.shared(combine([(rise, left), (-rise, right)]), 2 * len(self.depths))
        written.addends.append((linear, clamped))
        written.constant += self.value.get(CONSTANT, 0) - linear
        forms = {CONSTANT: {CONSTANT: _ONE}, 0: combine([(1, clamped)], -1)}
        for index, square in self.depths.items():
            argument = combine((w, forms[i]) for i, w in squares[index][0].items())
            neurons, form = square.write(layout, argument)
            readers = 2 * sum(index in squares[later][0] for later in self.depths)
            forms[index] = layout.shared(form, readers + 2) if readers else form
            written.squares.append((neurons, weight := self.value.get(index, _ZERO)))
            written.addends.append((weight, forms[index]))


def fit_polynomial(series: Series, tolerance: float) -> Polynomial | None:
    """The cheaper of the two lowest degrees that reach the tolerance, if any does."""
    degrees = range(2, MAX_DEGREE + 1, 2)
    enough = [n for n in degrees if series.reaches(tolerance, n)]
    fits = [_fit(series, degree, tolerance) for degree in enough[:2]]
    return min(fits, key=lambda fit: fit.cost, default=None)


def _fit(series: Series, degree: int, tolerance: float) -> Polynomial:
    squares, T = _basis(degree)
    step = Fraction(tolerance) / (64 * degree)
    coefficients = [on_grid(above(c), step) for c in series.exact[: degree + 1]]
    if not any(coefficients[1:]):
        coefficients[1] = on_grid(step, step)
    value = combine(zip(coefficients, T, strict=True))
    fixed = _MARGIN * float(series.tails[degree + 1]) + tolerance / 24
    sensitivity = {i: abs(float(w)) for i, w in value.items()}
    for index, (argument, width) in reversed(squares.items()):
        for i, w in argument.items() if index in sensitivity else ():
            sensitivity[i] = sensitivity.get(i, 0) + sensitivity[index] * width * abs(float(w))
    needed = {index: sensitivity[index] for index in squares if index in sensitivity}
    room = tolerance - fixed
    depths = {
        i: Folded.within(Fraction(squares[i][1]), room / len(needed) / s) for i, s in needed.items()
    }
    # Depths come in whole steps. What that leaves over takes a fold from the cheapest squares.
    noises = {i: needed[i] * float(depths[i].error) for i in needed}
    noise = sum(noises.values())
    for i in sorted(noises, key=noises.__getitem__):
        if depths[i].folds > LEAST_FOLDS and noise + 3 * noises[i] <= room:
            depths[i], noise = Folded(depths[i].width, depths[i].folds - 1), noise + 3 * noises[i]
    low, high = series.span
    slope = (
        abs(chebval(_DENSE, chebder(list(map(float, coefficients))))).max() * 2 / float(high - low)
    )
    return Polynomial(series.span, value, depths, degree, fixed + noise, 1.006 * float(slope))


@cache
def _basis(degree: int) -> tuple[dict[int, tuple[Form, int]], list[Form]]:
    """Parabolas a (width - a), each by its a and width, and T_0 to T_degree.

    Both are forms over the input, which is number 0, and the parabolas, from number 1 on.
    """
    squares: dict[int, tuple[Form, int]] = {}
    T: dict[int, Form] = {0: {CONSTANT: _ONE}, 1: {0: _ONE}}

    def squared(form: Form, radius: int) -> Form:
        squares[len(squares) + 1] = combine([(1, form)], radius), 2 * radius
        return {CONSTANT: Fraction(radius**2), len(squares): -_ONE}

    for k in range(1, degree // 2 + 1):
        T[2 * k] = combine([(2, squared(T[k], 1))], -1)
        if k > 1:
            both = squared(combine([(1, T[k - 1]), (1, T[k])]), 2)
            evens = [(-_ONE / 2, T[2 * k - 2]), (-_ONE / 2, T[2 * k])]
            T[2 * k - 1] = combine([(_ONE, both), *evens, (-_ONE, T[1])], -1)
    return squares, [T[k] for k in range(degree + 1)]


@lru_cache(maxsize=4)
def _transform(bits: int) -> tuple[list[arb], arb_mat]:
    """Chebyshev points, and the matrix from values there to coefficients, at this precision."""
    angles = [arb(2 * j + 1) / (2 * _NODES) for j in range(_NODES)]
    rows = [[(k * a).cos_pi() * (1 + (k > 0)) / _NODES for a in angles] for k in range(_NODES)]
    return [a.cos_pi() for a in angles], arb_mat(rows)
