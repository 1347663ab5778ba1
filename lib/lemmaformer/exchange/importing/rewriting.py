"""Rewriting a network as others write it into equation (1), exactly.

A value is an array of `Linear` expressions, the same for every token, in the inputs of the block
that is being written. Affine maps, ReLUs and skip connections only build expressions, which
`block` lays out. Attention ends a block, and every value that is still needed is carried across.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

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

MAX_WEIGHTS = 5_000_000

Array = NDArray[Any]

rectified = np.vectorize(relu, otypes=[object])


def require_few(weights: int) -> None:
    """Refuse a source that is too large to be held exactly."""
    if weights > MAX_WEIGHTS:
        raise LimitError(f"its {weights:,} weights are past the limit of {MAX_WEIGHTS:,}.")


def exact(numbers: Any) -> Array:
    """Return an array of floats as the binary fractions that they are."""
    floats = np.asarray(numbers).astype(np.float64)
    if not np.isfinite(floats).all():
        raise InputError(f"a weight is {floats[~np.isfinite(floats)][0]}, not a finite number.")
    return np.vectorize(Fraction, otypes=[object])(floats)


def times(W: Array, x: Sequence[Linear] | Array) -> Array:
    """Return Wx, for exact weights and a vector of expressions."""
    return np.array([total(e * w for w, e in zip(row, x, strict=True) if w) for row in W], object)


@dataclass(frozen=True)
class Heads:
    """`count` heads, stacked in exact arrays. The queries are Qx + `bias`, and are scaled."""

    O: Array
    V: Array
    K: Array
    Q: Array
    bias: Array
    count: int


class Rewriter:
    """Collects the layers of a Transformer whose input token is `inputs`."""

    def __init__(self, dimension: int, tokens: int) -> None:
        self.tokens = tokens
        self._stream = variables(dimension)
        self.inputs = np.array(self._stream, object)
        self._positions: list[Sequence[Fraction]] = []
        self._layers: list[FeedForward | Attention] = []

    def constant(self, by_token: Sequence[Fraction]) -> Linear:
        """Return a constant. One that differs from token to token is a row of the embedding."""
        if len(set(by_token)) == 1:
            return Linear(by_token[0])
        if self._layers:
            raise InputError("a constant that depends on the position must come before attention.")
        self._positions.append(by_token)
        self._stream += variables(1)
        return self._stream[-1]

    def attend(
        self, x: Array, heads: Heads, carried: Sequence[Array], *, skip: bool
    ) -> tuple[Array, list[Array]]:
        """Return the heads' sum on x, plus x if `skip`, and the `carried` values after them."""
        entering: list[Any] = []

        def enter(values: Any) -> slice:
            entering.extend(values)
            return slice(len(entering) - len(values), len(entering))

        source = enter(x)
        places = [source if value is x and not skip else enter(value) for value in carried]
        target = source if skip else enter([0] * len(heads.O))
        one = enter([1] * bool(heads.bias.any()))  # Attention has no bias of its own.
        self._layers.append(block(self._stream, entering))
        self._stream = variables(len(entering))
        stream = np.array(self._stream, object)
        values, keys, queries = (times(W, stream[source]) for W in (heads.V, heads.K, heads.Q))
        queries += times(heads.bias[:, None], stream[one]) if len(stream[one]) else 0
        parts = (times(heads.O.T, stream[target]), values, keys, queries)
        each = zip(*(np.split(part, heads.count) for part in parts), strict=True)
        made = [head(self._stream, into=o, values=v, keys=k, queries=q) for o, v, k, q in each]
        self._layers.append(Attention(len(stream), made))
        return stream[target], [stream[place] for place in places]

    def finish(self, outputs: Array) -> Transformer:
        """Return the Transformer that computes these values on each token."""
        d, rows = len(self.inputs), len(self.inputs) + len(self._positions)
        B = Matrix.from_rows([[0] * self.tokens] * d + self._positions)
        embedding = Embedding(Matrix.identity(d).placed((rows, d)), B)
        return Transformer(embedding, [*self._layers, block(self._stream, list(outputs))])
