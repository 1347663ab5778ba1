"""A memorizer with one uniform attention layer, whose labels survive float64.

Each token computes a summand, attention adds the summands up to an id, and a flat-topped lookup
takes the id to its label. Where the labels of a sequence differ, each token also adds a term of
its own to the id.

With positions, the id is a random projection of the whole sequence: token k contributes its own
part, and the parts meant for other places are gated off. Without positions, a lookup gives each
different token a random code, and the id is the sum of the codes, whatever their order.

Every coordinate is scaled by a power of two before it is projected. If two rows still land too
close, as values of very different sizes in one column do, a coordinate in which they differ is
replaced by its rank. A projection is accepted only if ids with different labels are 8 times
further apart than rounding can move them, in any order of summation. The lookup allows for two
such errors: that of our keys, and that of whoever runs the network.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from lemmaformer.constructions.compact.plateaus import lookup, rank, thresholds
from lemmaformer.constructions.sequences import (
    Rows,
    clashes,
    consistent_contexts,
    contexts,
    name_rows,
)
from lemmaformer.errors import InputError, LimitError
from lemmaformer.network import (
    Attention,
    Embedding,
    FeedForward,
    Linear,
    Matrix,
    Transformer,
    block,
    head,
    relu,
    total,
    variables,
)
from lemmaformer.network.scalars import power_below, to_float

MAX_KEYS = 250_000
_DRAWS = 24
_DRAWS_BEFORE_RANKING = 3
_REMEDY = "or use the paper's construction, which is exact."

Floats: TypeAlias = NDArray[np.float64]
Kinds: TypeAlias = NDArray[np.intp]
"""Whole numbers that are equal where two things need not be told apart."""


def admit_rows(rows: int, tokens: int, by_token: bool) -> None:
    """Refuse more keys than the limit: one a row, or one for each of its tokens."""
    most = MAX_KEYS // (tokens if by_token else 1)
    if rows > most:
        raise LimitError(
            f"more than {most:,} such rows need more keys than the limit of {MAX_KEYS:,}. "
            "Use fewer rows."
        )


def compact_memorizer(
    sequences: Sequence[Rows],
    labels: Sequence[Rows],
    *,
    positions: bool = True,
    lines: Sequence[int] | None = None,
) -> Transformer:
    """Build a Transformer that returns each 1×n matrix of labels at its d×n sequence.

    It does so exactly, both at the sequences and at their roundings to float64. `lines` numbers
    the rows in messages.
    """
    N, n = len(sequences), len(sequences[0][0])
    by_token = any(len(set(row)) > 1 for (row,) in labels)
    admit_rows(N, n, by_token or not positions)
    consistent_contexts(sequences, labels, positions=positions, lines=lines)
    X = _rounded(sequences, lines)
    _rounded(labels, lines)
    if pairs := clashes(contexts(X.tolist(), positions=positions), labels):
        raise InputError(
            f"float64 cannot tell some inputs with different labels apart "
            f"({name_rows(pairs, lines)}). Subtract a common offset from them, {_REMEDY}"
        )
    wanted = [y for (row,) in labels for y in (row if by_token else row[:1])]
    numbers: dict[Fraction, int] = {}
    kinds = np.array([numbers.setdefault(y, len(numbers)) for y in wanted]).reshape(N, -1)
    embedding, first, ids = (_in_order if positions else _in_any_order)(sequences, X, kinds)

    summand, identity = stream = variables(2)
    add_up = Attention(2, [head(stream, values=[summand], into=[identity * n])])
    last = block(stream, [lookup(identity, ids.ravel(), wanted)])
    return Transformer(embedding, [first, add_up, last])


def _in_order(
    sequences: Sequence[Rows], X: Floats, kinds: Kinds
) -> tuple[Embedding, FeedForward, Floats]:
    """Return the layers that give each token its summand and own term, and the resulting ids."""
    N, d, n = X.shape
    stride = 4 * n if kinds.shape[1] > 1 else 0
    entries = [(i, k) for k in range(n) for i in range(d)]
    parts, shadows = _project(
        [_Coordinate([S[i][k] for S in sequences], X[:, i, k]) for i, k in entries],
        np.unique(kinds, axis=0, return_inverse=True)[1].reshape(N),
        terms=d,
        noise=_noise(d + n, 2 * n) + _noise(0, stride * n),
    )
    *x, position = stream = variables(d + 1)
    reach = [Fraction(size) for size in np.abs(X).max(axis=(0, 2))]
    summands = []
    for k in range(n):
        mine = parts[k * d : (k + 1) * d]
        # The gate must outweigh this place's projection of a token from any other place.
        gate = 4 * power_below(sum(map(_Part.largest, mine, reach), Fraction(1)))
        _require_range(gate * n)
        elsewhere = relu(position - k) + relu(k - position)
        summands.append(relu(1 + total(map(_Part.of, mine, x)) - elsewhere * gate))
    places = Matrix((d + 1, n), {(d, k): k for k in range(n)})
    embedding = Embedding(Matrix.identity(d).placed((d + 1, d)), places)
    first = block(stream, [total(summands), relu(position) * stride])
    return embedding, first, n + shadows[:, None] + stride * np.arange(kinds.shape[1])


def _in_any_order(
    sequences: Sequence[Rows], X: Floats, kinds: Kinds
) -> tuple[Embedding, FeedForward, Floats]:
    """Return the same for a network that sees no positions."""
    N, d, n = X.shape
    vocabulary, words = np.unique(X.transpose(0, 2, 1).reshape(-1, d), axis=0, return_inverse=True)
    parts, shadows = _project(
        [_Coordinate([x for S in sequences for x in S[i]], vocabulary[:, i]) for i in range(d)],
        np.arange(len(vocabulary)),
        terms=d,
        noise=_noise(d, 2),
    )
    # Half a code cannot be made up for by whole ones, so the own term and the sum stay distinct.
    share = Fraction(1, 2) if kinds.shape[1] > 1 else Fraction(0)
    generator = random.Random(1)
    for _ in range(_DRAWS):
        codes = _draw(len(vocabulary), generator)
        own = codes[words].reshape(N, n)
        ids = own.sum(axis=1, keepdims=True) + float(share) * own[:, : kinds.shape[1]]
        if not len(_crowded(ids.ravel(), kinds.ravel(), _noise(n, n + 1))):
            break
    else:
        raise _too_crowded()
    x = variables(d)
    for part, size in zip(parts, np.abs(vocabulary).max(axis=0), strict=True):
        _require_range(part.largest(Fraction(size)))
    shadow = relu(1 + total(map(_Part.of, parts, x)))
    code = lookup(shadow, 1 + shadows, [Fraction(c) for c in codes])
    return Embedding.identity(d, n), block(x, [code, code * share]), ids


@dataclass(frozen=True)
class _Coordinate:
    """The values that one coordinate takes, and its rounded value at each point."""

    exact: Sequence[Fraction]
    rounded: Floats


@dataclass(frozen=True)
class _Part:
    """One term of a projection: a weight times a coordinate or, if it has steps, its rank."""

    weight: Fraction
    steps: Sequence[tuple[Fraction, Fraction]]

    def of(self, x: Linear) -> Linear:
        return (rank(x, self.steps) if self.steps else x) * self.weight

    def largest(self, reach: Fraction) -> Fraction:
        """Bound the term for |x| ≤ `reach`, having checked that float64 can compute it."""
        _require_range(abs(self.weight))
        if self.steps:
            narrowest = min(width for _, width in self.steps)
            _require_range(max(Fraction(1), 2 * reach) / narrowest)
        return abs(self.weight) * (len(self.steps) or reach)


def _project(
    coordinates: Sequence[_Coordinate], kinds: Kinds, *, terms: int, noise: float
) -> tuple[list[_Part], Floats]:
    """Find a projection that keeps points of different kinds apart, and their images under it.

    Each of its terms is below 1/`terms` in size at every point.
    """
    points = np.column_stack([coordinate.rounded for coordinate in coordinates])
    features, ranked = points.copy(), np.zeros(len(coordinates), dtype=bool)
    varies = (points != points[0]).any(axis=0)
    generator, failures = random.Random(0), 0
    while True:
        shifts = np.frexp(np.abs(features).max(axis=0))[1] + math.ceil(math.log2(terms))
        weights = _draw(len(coordinates), generator) * varies
        shadows = (np.ldexp(features, -shifts) * weights).sum(axis=1)
        crowded = _crowded(shadows, kinds, noise)
        if not len(crowded):
            break
        failures += 1
        if failures == _DRAWS:
            raise _too_crowded()
        differs = (points[crowded[:, 0]] != points[crowded[:, 1]]) & ~ranked
        if failures >= _DRAWS_BEFORE_RANKING and differs.any():
            for c in np.unique(differs[differs.any(axis=1)].argmax(axis=1)):
                features[:, c] = np.unique(-points[:, c], return_inverse=True)[1]
                ranked[c] = True
            failures = 0
    parts = [
        _Part(Fraction(weight) / Fraction(2) ** shift, thresholds(c.exact) if by_rank else ())
        for c, weight, shift, by_rank in zip(
            coordinates, weights, shifts.tolist(), ranked, strict=True
        )
    ]
    return parts, shadows


def _draw(count: int, generator: random.Random) -> Floats:
    """Draw numbers between -1 and 1, of 48 bits: float64 holds them at any scale that we use."""
    return np.array([generator.getrandbits(48) for _ in range(count)]) / 2**47 - 1


def _noise(additions: int, size: float) -> float:
    """Bound the rounding error of a sum, with room for rounded inputs, products and 1/n."""
    return (additions + 8) * size * 2.0**-53


def _crowded(ids: Floats, kinds: Kinds, noise: float) -> NDArray[np.intp]:
    """Return the pairs of neighbours, by index, that differ in kind and are too close."""
    order = np.argsort(ids)
    close = (np.diff(ids[order]) <= 8 * noise) & (np.diff(kinds[order]) != 0)
    return np.column_stack([order[:-1][close], order[1:][close]])


def _rounded(matrices: Sequence[Rows], lines: Sequence[int] | None) -> Floats:
    array = np.array([[[to_float(x) for x in row] for row in X] for X in matrices]) + 0.0
    if too_large := [(i, i) for i in np.flatnonzero(np.isinf(array).any(axis=(1, 2))).tolist()]:
        raise InputError(
            f"a number is too large for float64 ({name_rows(too_large, lines)}). "
            f"Rescale its column, {_REMEDY}"
        )
    return array


def _require_range(size: Fraction) -> None:
    if size > 2**1020:
        raise LimitError(
            "telling these rows apart would overflow float64: a feature's values are too small, "
            f"or its largest value is over 1e300 times a gap between two. Rescale it, {_REMEDY}"
        )


def _too_crowded() -> LimitError:
    return LimitError(f"float64 has too few digits to number these rows. Use fewer, {_REMEDY}")
