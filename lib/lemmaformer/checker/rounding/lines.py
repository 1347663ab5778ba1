"""How an affine map passes on the ranges and the errors that come in.

ReLU units whose rows are proportional are functions of one number t. Their reader sees a single
broken line in t, whose slope is far below the sum of its weights: a fold has the weights 1 and -2,
and the slope 1. So the error of t is multiplied by the line's steepest slope near t, and only each
unit's own rounding by the weights.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.rounding.outwards import blur, blurred, nearest, plus_up, up
from lemmaformer.checker.rounding.values import Tracked
from lemmaformer.network import Matrix
from lemmaformer.network.broken_lines import BrokenLine
from lemmaformer.network.forms import Row, direction_of
from lemmaformer.network.matrix import times
from lemmaformer.network.scalars import to_mpq


class Directions:
    """The rows of W as multiples of a few `forms`: row i is `scales[i]` times form `of[i]`."""

    def __init__(self, W: Matrix) -> None:
        self.forms: list[Row] = []
        self._numbers: dict[Row, int] = {}
        rows = (sorted(W.by_row.get(i, ())) for i in range(W.shape[0]))
        found = [self.add([(j, to_mpq(w)) for j, w in row]) for row in rows]
        self.of, self.scales = [form for form, _ in found], [scale for _, scale in found]
        self._of, self._scales = np.array(self.of, np.intp), nearest(self.scales)[:, None, None]

    def add(self, row: list[tuple[int, Any]]) -> tuple[int, Any]:
        """Return the number of a row's form, which may be a new one, and the row's scale."""
        form, scale = direction_of(row)
        if (number := self._numbers.setdefault(form, len(self.forms))) == len(self.forms):
            self.forms.append(form)
        return number, scale

    def rows(self, t: Tracked, bias: Tracked) -> Tracked:
        """Wx + b, from the forms' values t. Nothing is rounded but the bound."""
        t, size = t[self._of], blurred(self._scales)
        first, second = self._scales * t.low, self._scales * t.high
        doubt = blur(size * t.size + bias.size, 3)
        return Tracked(
            np.minimum(first, second) + bias.low - doubt,
            np.maximum(first, second) + bias.high + doubt,
            up(size * t.error),
        )


@dataclass(frozen=True)
class Units(Tracked):
    """ReLU units. A computed one is max(0, scale·t + bias + r), for the computed `t` of its
    direction and some r of at most the size `own`."""

    directions: Directions
    bias: Matrix
    t: Tracked
    own: Array

    @cached_property
    def negative(self) -> Array:
        return np.zeros_like(self.low)


class Reading:
    """Linear forms of some values, ready for many boxes. `like` shows how these are made."""

    def __init__(self, forms: list[Row], like: Tracked) -> None:
        alone: list[tuple[int, int, Any]] = []
        together: list[tuple[int, int, Any]] = []
        readers, sources, starts, pieces = [], [], [], list[tuple[Any, ...]]()
        for reader, form in enumerate(forms):
            groups = defaultdict(list)
            for j, w in form:
                groups[like.directions.of[j] if isinstance(like, Units) else j].append((j, w))
            for source, terms in groups.items():
                (alone if len(terms) == 1 else together).extend((reader, j, w) for j, w in terms)
                if len(terms) > 1:
                    assert isinstance(like, Units)
                    units = [
                        (w, like.directions.scales[j], to_mpq(like.bias[j, 0])) for j, w in terms
                    ]
                    line = _pieces(units)
                    readers.append(reader)
                    starts.append(len(pieces))
                    sources += [source] * len(line)
                    pieces += line
        shape = len(forms), len(like.low)
        weights = _matrix(alone, shape)
        self._rising, self._falling = weights.maximum(0), weights.minimum(0)
        self._alone, self._together = _sizes(weights), _sizes(_matrix(together, shape))
        self._terms = np.array([len(form) for form in forms])[:, None, None]
        self._lines = _matrix([(r, k, 1) for k, r in enumerate(readers)], (shape[0], len(readers)))
        self._sources, self._starts = np.array(sources, np.intp), np.array(starts, np.intp)
        left, right, self._slope, self._offset = (
            nearest(piece[k] for piece in pieces)[:, None, None] for k in range(4)
        )
        self._left, self._right = np.nextafter(left, -np.inf), np.nextafter(right, np.inf)

    def __call__(self, X: Tracked) -> Tracked:
        """The forms at the exact X, and how far their exact values at the computed X are off."""
        low = times(self._rising, X.low) + times(self._falling, X.high)
        high = times(self._rising, X.high) + times(self._falling, X.low)
        size, error = times(self._alone, X.size), times(self._alone, X.error)
        if isinstance(X, Units) and len(self._starts):
            lines = self._broken_lines(X.t[self._sources])
            low, high = low + times(self._lines, lines.low), high + times(self._lines, lines.high)
            size = size + times(self._lines, lines.size)
            error = error + times(self._lines, lines.error) + times(self._together, X.own)
        doubt = blur(size, self._terms + 1)
        return Tracked(low - doubt, high + doubt, up(error))

    def _broken_lines(self, t: Tracked) -> Tracked:
        def most(values: Array, where: Any) -> Array:
            return np.maximum.reduceat(np.where(where, values, -np.inf), self._starts)

        start, end = np.maximum(self._left, t.low), np.minimum(self._right, t.high)
        first, last = self._slope * start, self._slope * end
        doubt = blur(blurred(self._slope) * np.maximum(-start, end) + abs(self._offset), 4)
        near = (self._left <= plus_up(t.high, t.error)) & (-self._right <= plus_up(-t.low, t.error))
        return Tracked(
            -most(doubt - (np.minimum(first, last) + self._offset), start <= end),
            most(doubt + (np.maximum(first, last) + self._offset), start <= end),
            most(blurred(self._slope) * t.error, near),
        )


def _pieces(units: list[tuple[Any, Any, Any]]) -> list[tuple[Any, ...]]:
    """Σ w·max(0, a·t + b) as pieces (left, right, slope, offset), from its triples (w, a, b)."""
    line = BrokenLine.of(
        sum(w * b for w, a, b in units if a < 0),
        sum(w * a for w, a, _ in units if a < 0),
        ((-b / a, w * abs(a)) for w, a, b in units),
    )
    ends = pairwise([-np.inf, *(knot for knot, _ in line.relus), np.inf])
    return [(*span, m, c) for span, (c, m) in zip(ends, line.lines(), strict=True)]


def _matrix(entries: list[tuple[int, int, Any]], shape: tuple[int, int]) -> Any:
    places = np.array([entry[:2] for entry in entries], np.int64).reshape(-1, 2).T
    return sparse.csr_array((nearest(entry[2] for entry in entries), tuple(places)), shape=shape)


def _sizes(matrix: Any) -> Any:
    return sparse.csr_array((blurred(matrix.data), matrix.indices, matrix.indptr), matrix.shape)
