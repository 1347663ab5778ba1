"""Looking for the point at which a network misses its target most.

Floating point only proposes points. A miss is reported only when the plain forward pass, in
rationals or balls, and a rigorous value of the target confirm it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, pairwise
from typing import Any

import numpy as np

from lemmaformer.checker.bounds import value_at
from lemmaformer.checker.bounds.sampling import in_floats
from lemmaformer.checker.certify.question import Question
from lemmaformer.errors import InputError
from lemmaformer.evaluate.numbers import Balls, ball_bounds, to_float
from lemmaformer.evaluate.passes import forward
from lemmaformer.network import measure
from lemmaformer.network.boxes import Point

SAMPLES = (256, 4096)
"""The fewest and the most random points in a round of the search."""
ROUND_WORK = 30_000_000
"""Between those, a round has so many points times weights times tokens."""
RADII = (1, 1 / 4, 1 / 16, 1 / 64, 1 / 256)
CLIMBERS = 16
"""Each round looks so far from each of the worst points so far."""
BENDS = 2048
"""So many bends, and points midway between two, are tried in floats, the most crowded first."""
CROWDED = Fraction(1, 10**9)
CROWDED_BENDS = 16
"""So many that are closer than CROWDED to the next, which floats may blur, are tried exactly."""
BALL_BITS = 4096
DECIMALS = (4, 8, 16)


@dataclass(frozen=True)
class Miss:
    """At this point of the cube, this entry, counted row by row, errs by at least `error`."""

    point: Point
    entry: int
    error: Fraction


def candidates(
    question: Question, suspect: Point | None, bends: set[tuple[int, Fraction]], above: Fraction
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
    climbed = _climb(question, [start, *at_bends], to_float(above))
    return chain([start], climbed, list(crowded)[:CROWDED_BENDS])


def violation(question: Question, points: Iterable[Point], eps: Fraction) -> Miss | None:
    """The first of the points that errs by more than eps, with few decimals if it can be."""
    for point in points:
        if (miss := miss_at(question, point)).error > eps:
            return shortened(question, miss, eps)
    return None


def shortened(question: Question, miss: Miss, eps: Fraction) -> Miss:
    """The miss at a point with few decimals, if rounding its own point leaves one above eps."""
    for digits in DECIMALS:
        point = tuple(round(x, digits) for x in miss.point)
        if point == miss.point:
            break
        if (rounded := miss_at(question, point)).error > eps:
            return rounded
    return miss


def miss_at(question: Question, point: Point) -> Miss:
    """The entry with the largest rigorous lower bound of its error."""
    network, X = question.network, question.matrix(point)
    try:
        outputs = [(y, y) for row in forward(network, X) for y in row]
    except InputError:  # Attention with unequal logits has no rational value.
        balls = [y for row in forward(network, X, Balls(BALL_BITS)) for y in row]
        if not all(y.is_finite() for y in balls):
            return Miss(point, 0, Fraction(0))
        outputs = list(map(ball_bounds, balls))
    wanted = {f: value_at(f, point, bits=BALL_BITS // 4) for f in set(question.entries)}
    errors = [
        max(low - wanted[f][1], wanted[f][0] - high, Fraction(0))
        for (low, high), f in zip(outputs, question.entries, strict=True)
    ]
    return Miss(point, errors.index(max(errors)), max(errors))


def _climb(question: Question, starts: list[Point], record: float) -> Iterator[Point]:
    """The worst point so far, after each round that beats the record."""
    work = measure(question.network).nonzero_parameters * question.network.tokens
    count = int(np.clip(ROUND_WORK // (work + 1), *SAMPLES))
    random = np.random.default_rng(0)
    points = np.array(starts, dtype=float)
    parents = points[:1]
    for radius in RADII:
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
