"""Enclosing where the tokens of a box can be, layer after layer, in exact affine arithmetic.

Affine maps lose nothing, and neither does a ReLU whose sign the box settles.
"""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any

from lemmaformer.network.enclosed import Enclosed
from lemmaformer.network.equations import Pass
from lemmaformer.network.matrix import Matrix
from lemmaformer.network.scalars import rational

_MAX_CORNER_TERMS = 20_000


class Enclosure(Pass[list[Enclosed]]):
    """One list of values encloses every token, of the context too."""

    def affine(self, W: Matrix, X: list[Enclosed], b: Matrix | None = None) -> list[Enclosed]:
        Y = [X[0].between(0, 0)] * W.shape[0]
        for i in {*W.by_row, *(b.by_row if b else ())}:
            start = Y[i].between(b[i, 0], b[i, 0]) if b else Y[i]
            Y[i] = start.plus((w, X[j]) for j, w in W.by_row.get(i, ()))
        return Y

    def relu(self, X: list[Enclosed]) -> list[Enclosed]:
        return [x if _is_exact_zero(x) else x.relu() for x in X]

    def attend(
        self, values: list[Enclosed], keys: list[Enclosed], queries: list[Enclosed]
    ) -> list[Enclosed]:
        # A softmax average lies in the range of the values, wherever the token itself is.
        return [
            y if _is_exact_zero(y) else y.between(y.centre - y.reach, y.centre + y.reach)
            for y in values
        ]

    def descend(
        self, X: list[Enclosed], step: Fraction, Y: list[Enclosed], W: Matrix | None = None
    ) -> list[Enclosed]:
        terms: dict[int, list[tuple[Any, Enclosed]]] = defaultdict(list)
        for (i, j), w in (W or Matrix.identity(len(X))).entries.items():
            if not _is_exact_zero(Y[i]):
                terms[j].append((-step * w, Y[i]))
        return [x.plus(terms[j]) if j in terms else x for j, x in enumerate(X)]


def _is_exact_zero(x: Enclosed) -> bool:
    """Most rows of a sparse layer are."""
    return not x.polynomial and not x.error


def diameter_squared(x: Sequence[Enclosed]) -> Fraction:
    """Bound the squared diameter of a set: by the box's corners if few, else by coordinates."""
    moves = [(y.polynomial - y.centre, y.error) for y in x if not _is_exact_zero(y)]
    degrees = zip(*(p.degrees() for p, _ in moves), strict=True)
    corners = [(-1, 1) if max(axis) > 0 else (0,) for axis in degrees]
    if len(moves) * prod(map(len, corners)) > _MAX_CORNER_TERMS:
        return 4 * rational(sum(y.reach**2 for y in x))
    return 4 * rational(
        max(sum((abs(p(*s)) + e) ** 2 for p, e in moves) for s in product(*corners))
    )
