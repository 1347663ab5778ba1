"""How far an expression is from a polynomial, at worst, on a box.

On one box, subtract the polynomial from a Taylor model of the expression and write the difference
in Chebyshev polynomials. None exceeds 1, so the sizes of the coefficients and the remainder add
up to a bound. While the bound misses the goal, the box with the largest one is halved.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from math import comb
from operator import or_

from flint import arb, ctx

from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.intervals import ZERO, NoBound, above, below
from lemmaformer.checker.bounds.minimum import lowest_first
from lemmaformer.checker.bounds.models import intervals, model
from lemmaformer.checker.bounds.polynomials import (
    MAX_ORDER,
    Terms,
    at_vertex,
    linear,
    norm,
    pack,
    substitute,
    subtract,
    to_chebyshev,
    unpack,
)
from lemmaformer.errors import LimitError
from lemmaformer.network.boxes import Box, Point, centre_of, halves
from lemmaformer.network.scalars import ball, bits_of

MAX_TERMS = 3_000


@dataclass(frozen=True)
class Distance:
    """|f - p| is at most `upper` on the whole box, and at least `lower` at `point`.

    `upper` is None if no finite bound was found.
    """

    upper: Fraction | None
    lower: Fraction
    point: Point


@dataclass
class _Piece:
    """A part of the box, and the polynomial in its coordinates."""

    box: Box
    cuts: dict[int, int]
    order: int
    polynomial: Terms
    difference: Terms
    bound: arb
    remainder: arb
    rough: frozenset[int]


def distance(
    f: Expression,
    polynomial: Mapping[tuple[int, ...], Fraction],
    box: Box,
    *,
    goal: Fraction,
    centre: Sequence[Fraction] | None = None,
    scale: Sequence[Fraction] | None = None,
    splits: int = 2_000,
) -> Distance:
    """Bound |f(x) - p((x - centre) / scale)| on the box; p maps exponents to coefficients.

    Stops when `upper <= goal`, when `lower > goal`, or after `splits` halvings.
    """
    polynomial = {exponents: c for exponents, c in polynomial.items() if c}
    degree = max(map(sum, polynomial), default=0)
    if degree > MAX_ORDER:
        raise LimitError(f"the polynomial has degree {degree}, past the limit of {MAX_ORDER}.")
    used = {i for i, column in enumerate(zip(*polynomial, strict=True)) if any(column)}
    size = max(map(bits_of, polynomial.values()), default=0)
    with ctx.workprec(precision(f, size, goal)):
        terms = {pack(exponents): ball(c) for exponents, c in polynomial.items()}
        for i in used:
            low, high = box[i]
            origin, unit = centre[i] if centre else 0, scale[i] if scale else 1
            offset, slope = ((low + high) / 2 - origin) / unit, (high - low) / 2 / unit
            if (offset, slope) != (0, 1):
                terms = substitute(terms, i, ball(offset), ball(slope))
        return subdivide(f, terms, box, degree, goal, splits)


def precision(f: Expression, size: int, goal: Fraction) -> int:
    """Enough bits to see a difference of `goal` between numbers of about 2^size."""
    return 96 + f.spread + max(0, size - bits_of(goal))


def model_order(f: Expression, degree: int) -> int:
    """The order of the model to hold against a polynomial of this degree.

    A near-best polynomial is up to 2^degree times closer than Taylor's, so the model must be
    of higher order for its remainder not to count.
    """
    order = min(degree + 2 + degree // 3, MAX_ORDER)
    while order > degree + 1 and comb(order + len(f.variables), order) > MAX_TERMS:
        order -= 1
    return order


def subdivide(
    f: Expression, polynomial: Terms, box: Box, degree: int, goal: Fraction, splits: int
) -> Distance:
    """`distance` at the caller's precision, for a polynomial in the box's own coordinates."""
    target = ball(goal)
    mentioned = unpack(reduce(or_, polynomial, 0), len(box))
    axes = sorted({i for i, exponent in enumerate(mentioned) if exponent}.union(f.variables))
    whole = _piece(f, polynomial, box, dict.fromkeys(axes, 0), model_order(f, degree))
    # Where only a smooth model's remainder is in the way, a higher order is cheaper than halving.
    while not whole.rough and whole.bound - 2 * whole.remainder < target < whole.bound:
        if len(whole.difference) > MAX_TERMS or whole.order + 2 > min(2 * degree + 8, MAX_ORDER):
            break
        finer = _piece(f, polynomial, box, whole.cuts, whole.order + 2)
        if not 3 * finer.remainder < whole.remainder:
            break
        whole = finer
    lower, farthest = ZERO, centre_of(box)
    pieces = lowest_first([whole], lambda piece: _halve(f, piece), lambda piece: -piece.bound)
    for done, worst in enumerate(pieces):
        if (bound := worst.bound) <= target:
            break
        lower, farthest = max((lower, farthest), _probe(f, worst), key=lambda found: found[0])
        if lower > target or done == splits or not axes:
            break
    return Distance(above(bound) if bound.is_finite() else None, below(lower), farthest)


def _piece(f: Expression, polynomial: Terms, box: Box, cuts: dict[int, int], order: int) -> _Piece:
    try:
        enclosure = model(f, box, order)
    except NoBound as error:
        endless = arb.pos_inf()
        return _Piece(box, cuts, order, polynomial, {}, endless, endless, error.step.variables)
    difference = subtract(enclosure.terms, polynomial)
    bound = (norm(to_chebyshev(difference)) + enclosure.remainder).upper()
    if enclosure.rough:  # Beside a root, the range of f can say more than its model.
        swing, middle = norm(polynomial | {0: ZERO}), polynomial.get(0, ZERO)
        bound = min(bound, max((abs(end - middle) + swing).upper() for end in enclosure.span))
    rough = enclosure.rough if 8 * enclosure.remainder > bound else frozenset()
    return _Piece(box, cuts, order, polynomial, difference, bound, enclosure.remainder, rough)


def _halve(f: Expression, piece: _Piece) -> list[_Piece]:
    """Halve along the axis cut least so far; at a kink, along one that shrinks the remainder."""

    def along(axis: int) -> list[_Piece]:
        cuts = piece.cuts | {axis: piece.cuts[axis] + 1}
        return [
            _piece(
                f,
                substitute(piece.polynomial, axis, arb(offset), arb(0.5)),
                half,
                cuts,
                piece.order,
            )
            for half, offset in zip(halves(piece.box, [axis]), (-0.5, 0.5), strict=True)
        ]

    trials = []
    for axis in sorted(piece.rough or piece.cuts, key=lambda i: (piece.cuts[i], i)):
        trials.append(along(axis))
        left = sum((half.remainder for half in trials[-1]), ZERO)
        if not piece.rough or not left.is_finite() or left < 1.5 * piece.remainder:
            return trials[-1]
    return trials[0]


def _probe(f: Expression, piece: _Piece) -> tuple[arb, Point]:
    """The largest difference seen at the centre of the piece and at some of its corners."""
    dimension = len(piece.box)
    uphill = [
        1 if piece.difference.get(linear(i), ZERO).mid() > 0 else -1 for i in range(dimension)
    ]
    trials = {(0,) * dimension, (1,) * dimension, (-1,) * dimension}
    trials |= {tuple(uphill), tuple(-sign for sign in uphill)}
    best, farthest = ZERO, centre_of(piece.box)
    for signs in sorted(trials):
        point = tuple(
            ends[sign > 0] if sign else (ends[0] + ends[1]) / 2
            for ends, sign in zip(piece.box, signs, strict=True)
        )
        try:
            low, high = intervals(f, [(x, x) for x in point])[-1]
        except NoBound:
            continue
        gap = (low.union(high) - at_vertex(piece.polynomial, signs)).abs_lower()
        if gap > best:
            best, farthest = gap, point
    return best, farthest
