"""Taylor models: an expression on a box as a polynomial, give or take a proved remainder.

The box is mapped onto t in [-1, 1]^D, where no monomial exceeds 1. A model says that at each t
the function is within `remainder` of a polynomial with coefficients in the given balls, and that
it lies in `span`. Products move their terms above the order into the remainder. A smooth
function of a model is its Taylor series in that model. Across a kink, the model is the chord.
"""

from dataclasses import dataclass, field, replace

from flint import arb

from lemmaformer.checker.bounds.intervals import ONE, ZERO, Interval
from lemmaformer.checker.bounds.polynomials import Terms, norm
from lemmaformer.checker.bounds.series import Analytic


@dataclass(slots=True)
class Model:
    """`parts[k]` holds the terms of degree k.

    `kinked` says that the last step met a kink or a root, and `rough` names the variables of all
    such steps. They guide subdivision, as does `work`, the multiplications of the last step. No
    bound depends on them.
    """

    parts: list[Terms]
    remainder: arb = field(default_factory=arb)
    span: Interval = (arb.neg_inf(), arb.pos_inf())
    kinked: bool = False
    rough: frozenset[int] = frozenset()
    work: int = 0
    _norms: list[arb] | None = field(default=None, init=False, repr=False, compare=False)

    @property
    def constant(self) -> arb:
        return self.parts[0].get(0, ZERO)

    @property
    def terms(self) -> Terms:
        return {monomial: c for part in self.parts for monomial, c in part.items()}

    @property
    def norms(self) -> list[arb]:
        if self._norms is None:
            self._norms = [*map(norm, self.parts)]
        return self._norms

    def reach(self) -> Interval:
        """The values that the polynomial and the remainder allow."""
        centre, radius = self.constant, sum(self.norms[1:], self.remainder)
        return (centre - radius).lower(), (centre + radius).upper()

    def plus(self, other: "Model", weight: arb = ONE) -> "Model":
        parts = [*map(dict, self.parts)]
        parts += [{} for _ in other.parts[len(parts) :]]
        for part, added in zip(parts, other.parts, strict=False):
            for monomial, c in added.items():
                part[monomial] = part.get(monomial, ZERO) + weight * c
        return Model(parts, (self.remainder + abs(weight) * other.remainder).upper())

    def times(self, other: "Model", order: int) -> "Model":
        degree = min(order, len(self.parts) + len(other.parts) - 2)
        parts: list[Terms] = [{} for _ in range(degree + 1)]
        mine, theirs = self.norms, other.norms
        lost = self.remainder * sum(theirs, other.remainder) + other.remainder * sum(mine, ZERO)
        work = 0
        for i, left in enumerate(self.parts):
            for j, right in enumerate(other.parts):
                if i + j > order:
                    lost += mine[i] * theirs[j]
                    continue
                part = parts[i + j]
                work += len(left) * len(right)
                for m, a in left.items():
                    for n, b in right.items():
                        key = m + n
                        part[key] = part[key] + a * b if key in part else a * b
        return Model(parts, lost.upper(), work=work)

    def __neg__(self) -> "Model":
        parts = [{monomial: -c for monomial, c in part.items()} for part in self.parts]
        return Model(parts, self.remainder, (-self.span[1], -self.span[0]), self.kinked)


def flat(span: Interval) -> Model:
    """The model that knows only an interval."""
    return Model([{0: (span[0] + span[1]) / 2}], ((span[1] - span[0]) / 2).upper(), span)


def maximum(u: Model, v: Model) -> Model:
    """max(u, v) = v + max(w, 0) for w = u - v in [low, high].

    For any slope s in [0, 1], max(w, 0) - s w lies between 0 and its larger value at an end.
    """
    span = max(u.span[0], v.span[0]), max(u.span[1], v.span[1])
    low, high = u.plus(v, -ONE).reach()
    low = max(low, (u.span[0] - v.span[1]).lower())
    high = min(high, (u.span[1] - v.span[0]).upper())
    if low >= 0 or high <= 0:
        larger = u if low >= 0 else v
        return Model(larger.parts, larger.remainder, span)
    slope = min((high / (high - low)).upper(), ONE)
    gap = max(((1 - slope) * high).upper(), (-slope * low).upper())
    return replace(flat((ZERO, gap)).plus(u, slope).plus(v, 1 - slope), span=span, kinked=True)


def clamped(u: Model, low: int | None, high: int | None) -> Model:
    """u, held between those of the two ends that are given."""
    if low is not None and u.span[0] < low:
        u = maximum(u, flat((arb(low), arb(low))))
    if high is not None and u.span[1] > high:
        u = -maximum(-u, flat((arb(-high), arb(-high))))
    return u


def whole_power(u: Model, exponent: int, order: int) -> Model:
    """u to a whole power that is not negative, by repeated squaring."""
    result, work = Model([{0: ONE}]), 0
    for digit in f"{exponent:b}":
        for factor in (result, u) if digit == "1" else (result,):
            result = result.times(factor, order)
            work += result.work
    result.work = work
    return result


def compose(g: Analytic, u: Model, order: int) -> Model:
    """g(u): the Taylor series of g about u's value at the middle of the box, and its remainder."""
    low, high = u.span
    if low == high:
        return Model([{0: g.value(low)}])
    centre = u.constant.mid()
    if not low < centre < high:
        centre = min(max(((low + high) / 2).mid(), low), high)
    coefficients, remainder = g.series(centre, u.span, order)
    offset = (u.constant - centre).abs_upper()
    shifted = Model([{}, *u.parts[1:]], (u.remainder + offset).upper())
    result, power, work = Model([{0: coefficients[0]}], remainder), Model([{0: ONE}]), 0
    for a in coefficients[1:]:
        power = power.times(shifted, order)
        result = result.plus(power, a)
        work += power.work + 2 * sum(map(len, power.parts))
    result.work = work
    return result
