"""The gadget of a function of one input: ReLU units of it, and squares of their combinations.

With exact squares in place of the folded ones, the gadget is a continuous function that is a
polynomial between its knots. That function is compared with the formula's, piece by piece. What
the folded squares add is bounded apart from it, as noise.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from flint import arb, arb_poly, ctx, fmpq_poly

from lemmaformer.checker.bounds import distance
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.intervals import ONE, ZERO, above, hull, magnitude
from lemmaformer.checker.bounds.polynomials import norm, to_chebyshev
from lemmaformer.checker.certify.circuit import Unanalysable
from lemmaformer.checker.certify.compiled.folds import FoldedSquare, parabola
from lemmaformer.checker.certify.compiled.neurons import Neurons
from lemmaformer.checker.rewriting.witness import Place
from lemmaformer.network import rational
from lemmaformer.network.boxes import Span, common
from lemmaformer.network.broken_lines import BrokenLine
from lemmaformer.network.forms import CONSTANT, Form, combine
from lemmaformer.network.scalars import ball, short_text, to_fmpq

MAX_DEGREE = 64
MAX_HEIGHT_BITS = 20_000
SPLITS = 400
NODES_A_DEGREE = 24


@dataclass(frozen=True)
class Bounded:
    """A gadget's `value` over its neurons.

    If its argument is computed with the error e, it errs by at most `error + slope * e`.
    """

    value: Form
    error: Fraction
    slope: Fraction


@dataclass(frozen=True)
class _ReluUnit:
    """max(rise * (u - knot), 0)."""

    rise: Fraction
    knot: Fraction

    @property
    def line(self) -> BrokenLine:
        slope = min(self.rise, Fraction(0))
        return BrokenLine(-slope * self.knot, slope, ((self.knot, abs(self.rise)),))


def line_in(form: Form, argument: Form) -> tuple[Fraction, Fraction]:
    """The numbers a and b, with a not 0, such that form = a * argument + b."""
    name = next((name for name in argument if name != CONSTANT), None)
    if name is not None and name in form:
        rest = combine([(1, form), (-(a := form[name] / argument[name]), argument)])
        if rest.keys() <= {CONSTANT}:
            return a, rest.get(CONSTANT, Fraction(0))
    raise Unanalysable("its neurons do not read its argument")


class CurveGadget:
    """The gadget at `place`. Its `argument` is a form whose values lie in `reach`."""

    def __init__(
        self, neurons: Neurons, place: Place, argument: Form, reach: Span, spans: dict[int, Span]
    ) -> None:
        names = [*place.neurons, *(name for fold in place.folds for name in fold)]
        if len(place.weights) != len(place.neurons) + len(place.folds):
            raise Unanalysable("the witness gives it a wrong number of weights")
        if len(set(names)) < len(names):
            raise Unanalysable("the witness names one of its neurons twice")
        self.place, self.reach = place, reach
        self.relus = dict(_relus(neurons, place.neurons, argument))
        for name, relu_unit in self.relus.items():
            spans[name] = (
                Fraction(0),
                max(Fraction(0), *(relu_unit.rise * (u - relu_unit.knot) for u in reach)),
            )
        self.squares: dict[int, FoldedSquare] = {}
        self.arguments: dict[int, Form] = {}
        for fold in place.folds:
            square = parabola(neurons, fold, spans)
            self.arguments[square.last] = self._over_elements(square.argument)
            self.squares[square.last] = square
        self.weights = dict(zip([*self.relus, *self.squares], place.weights, strict=True))

    def bound(self, function: Expression) -> Bounded:
        """Compare the gadget with the function, on the function's own interval."""
        line = BrokenLine.sum(
            ((self.weights[i], h.line) for i, h in self.relus.items()), Fraction(0)
        )
        stretches = [self._stretch(ends) for ends in self._stretches()]
        noise = max(stretch.noise for stretch in stretches)
        error = slope = Fraction(0)
        for stretch in stretches:
            for ends, intercept, gradient in line.pieces(common(stretch.ends, self.reach)):
                slope = max(slope, abs(gradient + stretch.slope) + stretch.slope_radius)
                low, high = piece = common(ends, function.box[0])
                if low < high:
                    found = stretch.distance(
                        function, gradient, intercept, piece, self.place.error - noise
                    )
                    error = max(error, found)
        addends = [(self.weights[i], {i: Fraction(1)}) for i in self.relus]
        addends += [(self.weights[i], square.value) for i, square in self.squares.items()]
        return Bounded(combine(addends, self.place.constant), error + noise, slope)

    def _over_elements(self, form: Form) -> Form:
        """A form over the units and the squares so far. A square has its last neuron's name."""
        shares = {i: w / self.squares[i].value[i] for i, w in form.items() if i in self.squares}
        rest = combine([(1, form), *((-w, self.squares[i].value) for i, w in shares.items())])
        if any(name != CONSTANT and name not in self.relus for name in rest):
            raise Unanalysable("one of its squares reads a neuron that is not its own")
        return rest | shares

    def _stretches(self) -> list[Span]:
        """The intervals between the knots that squares read, as far as the argument meets them."""
        read = {i for form in self.arguments.values() for i in form if i in self.relus}
        knots = sorted({self.relus[i].knot for i in read})
        low, high = self.reach
        ends = [low] * (not knots or low < knots[0]) + knots
        ends += [high] * (high > ends[-1])
        return [(a, b) for a, b in pairwise(ends) if a < high and low < b]

    def _stretch(self, ends: Span) -> "_Stretch":
        """The squares' share of the gadget, in the coordinate that is -1 and 1 at these ends."""
        centre, radius = (ends[0] + ends[1]) / 2, (ends[1] - ends[0]) / 2
        exact: dict[int, fmpq_poly] = {CONSTANT: fmpq_poly([1])}
        noises: dict[int, arb] = {}

        def polynomial(form: Form) -> tuple[fmpq_poly, arb]:
            for i in form.keys() - exact.keys():
                at_centre = (relu_unit := self.relus[i]).rise * (centre - relu_unit.knot)
                active = [to_fmpq(at_centre), to_fmpq(relu_unit.rise * radius)]
                exact[i] = fmpq_poly(active if at_centre > 0 else [])
            noise = sum((ball(abs(w)) * noises[i] for i, w in form.items() if i in noises), ZERO)
            return sum((exact[i] * to_fmpq(w) for i, w in form.items()), fmpq_poly()), noise

        for name, square in self.squares.items():
            a, noise = polynomial(self.arguments[name])
            if 2 * a.degree() > MAX_DEGREE or _height(a) > MAX_HEIGHT_BITS:
                raise Unanalysable("its squares make too large a polynomial")
            (middle, swing), width = _middle_and_swing(a), ball(square.width)
            outside = max(ZERO, (swing - middle).upper(), (middle + swing - width).upper())
            exact[name] = a * (to_fmpq(square.width) - a)
            noises[name] = ball(square.error) + width * noise + outside * (2 * width + outside)
        value, noise = polynomial({i: self.weights[i] for i in self.squares})
        slope, slope_radius = _tight_middle_and_swing(value.derivative() / to_fmpq(radius))
        coefficients = [rational(c) for c in (value + to_fmpq(self.place.constant)).coeffs()]
        return _Stretch(ends, coefficients, above(noise), slope, slope_radius)


@dataclass(frozen=True)
class _Stretch:
    """A polynomial in the coordinate of `ends`, whose slope in u is within a radius of `slope`."""

    ends: Span
    coefficients: list[Fraction]
    noise: Fraction
    slope: Fraction
    slope_radius: Fraction

    def distance(
        self,
        function: Expression,
        gradient: Fraction,
        intercept: Fraction,
        piece: Span,
        goal: Fraction,
    ) -> Fraction:
        """A bound on the function's distance from this polynomial plus a line, on the piece."""
        centre, radius = (self.ends[0] + self.ends[1]) / 2, (self.ends[1] - self.ends[0]) / 2
        terms: dict[tuple[int, ...], Fraction] = {(k,): c for k, c in enumerate(self.coefficients)}
        terms[0,] = terms.get((0,), 0) + intercept + gradient * centre
        terms[1,] = terms.get((1,), 0) + gradient * radius
        if goal <= 0:
            raise Unanalysable("its squares err by more than the witness says")
        found = distance(
            function, terms, [piece], goal=goal, centre=[centre], scale=[radius], splits=SPLITS
        )
        if found.upper is None or found.upper > goal:
            near = short_text(found.point[0])
            raise Unanalysable(f"it is not as close as the witness says, near u = {near}")
        return found.upper


def _relus(
    neurons: Neurons, names: Sequence[int], argument: Form
) -> Iterator[tuple[int, _ReluUnit]]:
    lines: dict[int, tuple[Fraction, Fraction]] = {}
    for name in names:
        incoming = neurons.incoming(name)
        if id(incoming.base) not in lines:
            lines[id(incoming.base)] = line_in(incoming.base, argument)
        a, b = lines[id(incoming.base)]
        rise = incoming.scale * a
        yield name, _ReluUnit(rise, -(incoming.scale * b + incoming.bias) / rise)


def _middle_and_swing(p: fmpq_poly) -> tuple[arb, arb]:
    """On [-1, 1], p is within the swing of the middle: no Chebyshev polynomial exceeds 1."""
    with ctx.workprec(ctx.prec + 2 * len(p)):
        terms = to_chebyshev({k: arb(c) for k, c in enumerate(p.coeffs()) if c})
        return terms.pop(0, ZERO), norm(terms)


def _tight_middle_and_swing(p: fmpq_poly) -> tuple[Fraction, Fraction]:
    """The same within 0.3%, since slopes multiply along a chain of gadgets.

    At degree n, |p| is at most its largest value at N > n Chebyshev points over cos(n pi / 2N).
    """
    count = NODES_A_DEGREE * max(p.degree(), 0) or 1
    with ctx.workprec(ctx.prec + 2 * len(p)):
        at = arb_poly(p)
        low, high = hull([at((arb(2 * j + 1) / (2 * count)).cos_pi()) for j in range(count)])
        middle = ((low + high) / 2).mid()
        swing = magnitude((low - middle, high - middle)) / (ONE / (2 * NODES_A_DEGREE)).cos_pi()
        return above(middle), above(swing)


def _height(p: fmpq_poly) -> int:
    return int(max(p.numer().height_bits(), p.denom().bit_length()))
