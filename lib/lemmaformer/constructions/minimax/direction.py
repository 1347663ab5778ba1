"""A direction that keeps N points apart (Lemma 16 of Lai & Sun, who quote Park et al.).

For N points of R^d some unit vector u has |u·(x - y)| ≥ √(8/(πd))/N² · ‖x - y‖ for every pair.
A uniformly random u fails with probability below 2/π, so we draw seeded ones until one passes.

We test, exactly, the stronger inequality with 13/4 in place of 8/π. That gains a factor of 1.129
and still fails less than three draws in four. The later lemmas spend this margin on rounding
their irrational constants down, so their rational weights meet the paper's bounds as printed.
"""

import itertools
import math
import random
from collections.abc import Iterable, Sequence
from fractions import Fraction
from operator import mul
from typing import Any

from lemmaformer.constructions.sequences import exact_rows
from lemmaformer.network.boxes import Point


def direction(points: Iterable[Iterable[Any]], *, seed: int = 0) -> Point:
    """Return a rational vector of length exactly 1 that meets Lemma 16 on these points.

    >>> u = direction([(0, 0), (0, 1), (1, 0), (1, 1)])
    >>> u[0] ** 2 + u[1] ** 2
    Fraction(1, 1)
    """
    distinct = list(dict.fromkeys(map(tuple, exact_rows(points, "points"))))
    N, d = len(distinct), len(distinct[0])
    generator = random.Random(seed)
    # The grid of candidates starts finer than the 1/N² that matters, and is refined at each draw.
    candidates = (_unit_vector(d, bits, generator) for bits in itertools.count(2 * N.bit_length()))
    return next(u for u in candidates if keeps_apart(u, distinct, Fraction(13, 4 * d * N**4)))


def dot(u: Sequence[Fraction], x: Sequence[Fraction]) -> Fraction:
    """Return the inner product of two vectors."""
    return sum(map(mul, u, x), Fraction(0))


def keeps_apart(u: Point, points: Sequence[Point], share: Fraction) -> bool:
    """Decide whether (u·(x - y))² ≥ share·‖x - y‖² for all pairs of points.

    Sort the points along u. A gap that would do even for the diagonal of their bounding box does
    for every pair across it, so the list is cut there, and each piece is treated alike with its
    own smaller box. Only a piece with no such gap is tested pair by pair.
    """
    pieces = [sorted((dot(u, x), x) for x in points)]
    while pieces:
        piece = pieces.pop()
        sides = [max(axis) - min(axis) for axis in zip(*(x for _, x in piece), strict=True)]
        enough = share * dot(sides, sides)
        cuts = [k for k in range(1, len(piece)) if (piece[k][0] - piece[k - 1][0]) ** 2 >= enough]
        if cuts:
            ends = itertools.pairwise([0, *cuts, len(piece)])
            pieces += [piece[start:stop] for start, stop in ends if stop - start > 1]
            continue
        for (low, x), (high, y) in itertools.combinations(piece, 2):
            if (high - low) ** 2 < share * sum((a - b) ** 2 for a, b in zip(x, y, strict=True)):
                return False
    return True


def _unit_vector(d: int, bits: int, generator: random.Random) -> Point:
    """Draw a point of the sphere, round its stereographic image t, and project that back."""
    *rest, last = (generator.gauss(0, 1) for _ in range(d))
    divisor = math.hypot(*rest, last) + abs(last)
    t = [Fraction(round(Fraction(g / divisor) * 2**bits), 2**bits) for g in rest]
    square = dot(t, t)
    return (*(2 * entry / (1 + square) for entry in t), (1 - square) / (1 + square))
