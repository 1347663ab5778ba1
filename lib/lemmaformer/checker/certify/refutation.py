"""Looking for the point at which a network misses its target most.

Floating point only proposes points. A miss is reported only when the plain forward pass, in
rationals or balls, and a rigorous value of the target confirm it. Past a `deadline`, by
`time.monotonic`, each loop stops with what it has.
"""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, pairwise
from math import inf
from typing import Any

import numpy as np

from lemmaformer.checker.bounds import value_at
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.sampling import in_floats
from lemmaformer.checker.certify.question import Question
from lemmaformer.errors import InputError
from lemmaformer.evaluate.numbers import Balls, ball_bounds
from lemmaformer.evaluate.passes import forward
from lemmaformer.network import measure
from lemmaformer.network.boxes import Point, Span
from lemmaformer.network.scalars import to_float

SAMPLES = (256, 4096)
"""The fewest and the most random points in a round of the search."""
ROUND_WORK = 30_000_000
"""Between those, a round has so many points times the weights and shares of all tokens."""
RADII = (1, 1 / 4, 1 / 16, 1 / 64, 1 / 256)
CLIMBERS = 16
"""Each round looks so far from each of the worst points so far."""
BENDS = 2048
"""So many bends, and points midway between two, are tried in floats, the most crowded first."""
CROWDED = Fraction(1, 10**9)
CROWDED_BENDS = 16
"""So many that are closer than CROWDED to the next, which floats may blur, are tried exactly."""
BALL_BITS = (256, 4096)
"""The second is used unless the first gives the error to 64 bits."""
DECIMALS = (4, 8, 16)
_SHARE_WORK = 20  # A share of attention takes as long as so many weights.


@dataclass(frozen=True)
class Miss:
    """At this point of the cube, this entry, counted row by row, errs by at least `error`."""

    point: Point
    entry: int
    error: Fraction


def candidates(
    question: Question,
    suspect: Point | None,
    bends: set[tuple[int, Fraction]],
    above: Fraction,
    deadline: float = inf,
) -> Iterator[Point]:
    """The suspect; then points that in floats seem to err by more than `above`; then bends."""
    start = suspect or (Fraction(1, 2),) * question.dimension
    ends = {(axis, Fraction(end)) for axis, _ in bends for end in (0, 1)}
    gaps = sorted(
        (b - a, axis, x)
        for (axis, a), (other, b) in pairwise(sorted(bends | ends))
        if axis == other
        for x in (a, (a + b) / 2, b)
    )
    at_bends = [(*start[:axis], x, *start[axis + 1 :]) for _, axis, x in gaps[:BENDS]]
    crowded = dict.fromkeys(p for p, gap in zip(at_bends, gaps, strict=False) if gap[0] < CROWDED)
    climbed = _climb(question, [start, *at_bends], to_float(above), deadline)
    yield start
    for point in chain(climbed, list(crowded)[:CROWDED_BENDS]):
        if time.monotonic() > deadline:
            return
        yield point


def violation(
    question: Question, points: Iterable[Point], eps: Fraction, deadline: float = inf
) -> Miss | None:
    """The first of the points that errs by more than eps, with few decimals if it can be."""
    for point in points:
        if (miss := miss_at(question, point, deadline)).error > eps:
            return shortened(question, miss, eps, deadline)
        if time.monotonic() > deadline:
            break
    return None


def shortened(question: Question, miss: Miss, eps: Fraction, deadline: float = inf) -> Miss:
    """The miss at a point with few decimals, if rounding its own point leaves one above eps."""
    for digits in DECIMALS:
        point = tuple(round(x, digits) for x in miss.point)
        if point == miss.point or time.monotonic() > deadline:
            break
        if (rounded := miss_at(question, point, deadline)).error > eps:
            return rounded
    return miss


def miss_at(question: Question, point: Point, deadline: float = inf) -> Miss:
    """The entry with the largest rigorous lower bound of its error."""
    wanted: dict[Expression, Span] = {}
    miss = Miss(point, 0, Fraction(0))
    for outputs in _outputs(question.network, question.matrix(point)):
        for entry, ((low, high), f) in enumerate(zip(outputs, question.entries, strict=True)):
            if f not in wanted:
                if wanted and time.monotonic() > deadline:
                    break
                wanted[f] = value_at(f, point, bits=BALL_BITS[-1] // 4)
            if (error := max(low - wanted[f][1], wanted[f][0] - high)) > miss.error:
                miss = Miss(point, entry, error)
        is_sharp = all((high - low) * 2**64 <= miss.error for low, high in outputs)
        if is_sharp or time.monotonic() > deadline:
            break
    return miss


def _outputs(network: Any, X: Any) -> Iterator[list[Span]]:
    """The output's entries: exactly, or else in ever narrower intervals."""
    try:
        yield [(y, y) for row in forward(network, X) for y in row]
    except InputError:  # A norm, or attention with unequal logits, has no rational value.
        for bits in BALL_BITS:
            balls = [y for row in forward(network, X, Balls(bits)) for y in row]
            if all(y.is_finite() for y in balls):
                yield list(map(ball_bounds, balls))


def _climb(
    question: Question, starts: list[Point], record: float, deadline: float = inf
) -> Iterator[Point]:
    """The worst point so far, after each round that beats the record."""
    n = question.network.tokens
    work = (measure(question.network).nonzero_parameters + _SHARE_WORK * n) * n
    count = int(np.clip(ROUND_WORK // (work + 1), *SAMPLES))
    random = np.random.default_rng(0)
    points = np.array(starts, dtype=float)
    parents = points[:1]
    for radius in RADII:
        if time.monotonic() > deadline:
            return
        steps = random.uniform(-radius, radius, (count, question.dimension))
        # Clipping puts many of the points on the faces of the cube.
        nearby = np.clip(parents[np.arange(count) % len(parents)] + steps, 0, 1)
        points = np.unique(np.vstack([points, nearby]), axis=0)
        errors = _errors_in_floats(question, points)
        points = parents = points[np.argsort(-errors, kind="stable")[:CLIMBERS]]
        if errors.max() > record:
            record = errors.max()
            yield tuple(map(Fraction, parents[0]))


def _errors_in_floats(question: Question, points: Any) -> Any:
    from lemmaformer.evaluate.batch import forward_batch

    low, high = np.array(question.domain.box, dtype=float).T
    X = (low + (high - low) * points).reshape(len(points), *question.domain.shape)
    outputs = forward_batch(question.network, X).reshape(len(points), -1).T
    wanted = {f: in_floats(f, points.T) for f in set(question.entries)}
    with np.errstate(all="ignore"):
        return np.nan_to_num(abs(outputs - [wanted[f] for f in question.entries])).max(axis=0)
