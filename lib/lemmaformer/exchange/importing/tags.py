"""Running a model on tensors that hold tags in place of numbers.

A tag says which node of the graph an entry belongs to, and to which input of the batch, which
token and which feature. So whatever only moves entries about (views, transposes, slices) needs no
rule: it is simply done to the tags. An operation that computes looks at its operands' tags,
requires that it treats every input and every token alike, and adds a node to the graph.

A tensor of tags is an array of integers. A constant is an array of floats.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lemmaformer.errors import InputError
from lemmaformer.exchange.importing import patterns
from lemmaformer.exchange.importing.flow import (
    Flow,
    added,
    exact,
    exact_matrix,
    linear,
    mapped,
)
from lemmaformer.network import Affine, Embedding, Matrix, Readout
from lemmaformer.network.matrix import stack

Array = NDArray[Any]

POOLED = -1
MIXES_BATCH = "it mixes the inputs of a batch, or does not treat them alike."
MIXES_TOKENS = "it mixes tokens, or does not treat them alike, as only attention and readouts may."


def varies(x: Array) -> bool:
    """Say whether a tensor depends on the input."""
    return bool(x.dtype.kind == "i")


class Tags(NamedTuple):
    """For each entry of a tensor: its node's number, its input in the batch, its token (or POOLED),
    the other token of a pair in attention, and its feature."""

    node: Array
    input: Array
    token: Array
    other: Array
    feature: Array


class TagRun:
    """The graph of one run, on `batch` inputs of `tokens` tokens. `origin` names the operation at
    hand, and `precision` is that of the model's constants."""

    def __init__(self, batch: int, tokens: int, precision: float = 0) -> None:
        self.batch, self.tokens, self.precision, self.origin = batch, tokens, precision, ""
        self.nodes: list[Flow] = []
        self.has_attention = False
        self._starts: dict[Flow, int] = {}
        self._shapes: list[tuple[int, int, int, int]] = []
        self._count = 0
        self._readouts: dict[tuple[int, int], Array] = {}

    def tagged(self, node: Flow, pairs: bool = False) -> Array:
        """Return a node's tags, with the axes (input, token, other token, feature)."""
        shape = self.batch, 1 if node.pooled else self.tokens, self.tokens**pairs, node.width
        if node not in self._starts:
            self._starts[node], self._count = self._count, self._count + math.prod(shape)
            self.nodes.append(node)
            self._shapes.append(shape)
        return self._starts[node] + np.arange(math.prod(shape)).reshape(shape)

    def start(self, features: int) -> Array:
        """Return the model's input, with the axes (input, token, feature)."""
        return self.tagged(Flow(None, features))[:, :, 0]

    def read(self, x: Array) -> Tags:
        """Take tags apart."""
        if not x.size:
            raise InputError("it has a tensor with no entries.")
        starts = np.array(list(self._starts.values()))
        node = np.searchsorted(starts, x, side="right") - 1
        _, tokens, others, width = np.moveaxis(np.array(self._shapes)[node], -1, 0)
        rest, feature = np.divmod(x - starts[node], width)
        rest, other = np.divmod(rest, others)
        input, token = np.divmod(rest, tokens)
        return Tags(node, input, np.where(tokens < self.tokens, POOLED, token), other, feature)

    def aligned(self, *operands: Array) -> "Alignment":
        """Broadcast some operands, and sort their entries by input and token."""
        return Alignment(self, np.broadcast_arrays(*map(self._read_out, operands)))

    def _read_out(self, x: Array) -> Array:
        """A tensor that holds one token of several is a readout."""
        if not varies(x) or self.tokens == 1:
            return x
        tags, result = self.read(x), x.copy()
        if len(tokens := np.unique(tags.token[tags.token != POOLED])) != 1:
            return x
        for number in np.unique(tags.node[tags.token != POOLED]).tolist():
            if (key := (number, int(tokens[0]))) not in self._readouts:
                node = self.nodes[number]
                self._readouts[key] = self.tagged(Flow(Readout(key[1]), node.width, node))
            own = tags.node == number
            result[own] = self._readouts[key][tags.input[own], 0, 0, tags.feature[own]]
        return result

    def each(self, step: Any, x: Array) -> Array:
        """Apply an activation or a fragment to each entry."""
        return self.on_nodes(lambda node: Flow(step, node.width, node), x)

    def on_nodes(self, function: Callable[..., Flow], *operands: Array) -> Array:
        """Apply a function of nodes that works entry by entry."""
        aligned = self.aligned(*operands)
        return aligned.result(function(*map(aligned.node, range(len(operands)))))

    def plus(self, a: Array, b: Array) -> Array:
        if varies(a) and varies(b):
            return self.on_nodes(added, a, b)
        aligned = self.aligned(*((a, b) if varies(a) else (b, a)))
        node, B = aligned.node(0), aligned.constant(1)
        same, W = (B[:1] == B).all(), Matrix.identity(node.width)
        shift = Affine(W, exact_matrix(B[:1].T)) if same else Embedding(W, exact_matrix(B.T))
        return aligned.result(mapped(shift, node))

    def times(self, a: Array, b: Array) -> Array:
        if varies(a) and varies(b):
            return self.on_nodes(
                lambda u, v: patterns.product(u, v, self.origin, self.precision), a, b
            )
        return self._scaled(*((a, b) if varies(a) else (b, a)), exponent=1)

    def over(self, a: Array, b: Array) -> Array:
        if varies(b):
            return self.times(a, self.power(b, -1))
        if not b.all():
            raise InputError("it divides by zero.")
        return self._scaled(a, b, exponent=-1)

    def power(self, x: Array, exponent: float) -> Array:
        return self.on_nodes(lambda u: patterns.power(u, exact(exponent)[0], self.origin), x)

    def _scaled(self, x: Array, factors: Array, exponent: int) -> Array:
        aligned = self.aligned(x, factors)
        node, table = aligned.node(0), aligned.constant(1)
        if (table != table[:1]).any():
            raise InputError("only a constant that is the same for all tokens can scale a value.")
        W = Matrix.diagonal([w**exponent for w in exact(table[0])])
        return aligned.result(mapped(linear(W), node))

    def matmul(self, A: Array, B: Array) -> Array:
        """Multiply by a constant matrix, on either side. Further axes are broadcast."""
        if varies(A) and varies(B):
            raise InputError("it multiplies two values that depend on the input.")
        if varies(B):
            return self.matmul(B.mT, A.mT).mT
        weights = B.reshape(-1, *B.shape[-2:])
        W = exact_matrix(weights[0].T)
        if A.shape[-1] != W.shape[1] or (weights != weights[0]).any():
            raise ValueError(f"the weights {B.shape} do not fit the values {A.shape}")
        shape = np.broadcast_shapes(A.shape[:-2], B.shape[:-2])
        return self._on_vectors(np.broadcast_to(A, shape + A.shape[-2:]), W)

    def _on_vectors(self, x: Array, W: Matrix) -> Array:
        """Apply W along the last axis."""
        aligned = self.aligned(x)
        node = aligned.node(0)
        copies = node.width // aligned.vector_length()
        whole = W if copies == 1 else stack([W] * copies, diagonal=True)
        return aligned.resized(W.shape[0]).result(mapped(linear(whole), node))

    def summed(self, x: Array, axes: list[int], *, mean: bool) -> Array:
        """Add up along some axes, which stay, with the length 1. Or take the mean."""
        axes = sorted(axis % x.ndim for axis in axes)
        shape = [1 if axis in axes else side for axis, side in enumerate(x.shape)]
        rows = np.moveaxis(x, axes, range(-len(axes), 0)).reshape(math.prod(shape), -1)
        tags, weight = self.read(rows), Fraction(1, rows.shape[1] if mean else 1)
        if (tags.input != tags.input[:, :1]).any():
            raise InputError(MIXES_BATCH)
        if (tags.token != tags.token[:, :1]).any():
            rows, weight = self._mean_of_tokens(rows, tags.token), weight * self.tokens
        return self._on_vectors(rows, Matrix.from_rows([[weight] * rows.shape[1]])).reshape(shape)

    def _mean_of_tokens(self, rows: Array, tokens: Array) -> Array:
        wanted = np.arange(self.tokens).repeat(rows.shape[1] // self.tokens)
        if len(wanted) != rows.shape[1] or (np.sort(tokens) != wanted).any():
            raise InputError(MIXES_TOKENS)
        rows = np.take_along_axis(rows, np.argsort(tokens, kind="stable"), 1)
        aligned = self.aligned(rows.reshape(len(rows), self.tokens, -1))
        node = aligned.node(0)
        return aligned.result(Flow(Readout(), node.width, node))[:, 0]

    def normalized(self, x: Array, length: int, eps: float, *, centred: bool) -> Array:
        """Apply a norm, with no gain or bias, to each run of so many entries."""
        aligned = self.aligned(x.reshape(-1, length))
        if (node := aligned.node(0)).width != aligned.vector_length():
            raise InputError("it normalises parts of a token, and a norm here takes the whole.")
        return aligned.result(patterns.normalized(node, exact(eps)[0], centred)).reshape(x.shape)

    def batch_normalized(self, x: Array, eps: float, *columns: Array) -> Array:
        """Apply a trained BatchNorm, whose columns are its gain, bias, mean and variance."""
        gain, bias, mean, variance = (c.reshape(-1, *[1] * (x.ndim - 2)) for c in columns)
        with np.errstate(all="ignore"):  # What is not finite is refused later.
            factors = gain / np.sqrt(variance + eps)
        return self.plus(self.times(self.plus(x, -mean), factors), bias)

    def joined(self, parts: list[Array], axis: int) -> Array:
        """Concatenate. A constant part becomes 0·x + constant, for an x beside it."""
        beside = next(filter(varies, parts)).take([0], axis)
        return np.concatenate([p if varies(p) else self.filled(beside, p) for p in parts], axis)

    def filled(self, x: Array, constant: Array) -> Array:
        """Return a constant in the place of x."""
        return self.plus(self.times(x, np.zeros_like(constant)), constant)

    def finish(self, y: Array) -> Flow:
        """Return the node of the model's output, whose inputs and tokens must be in order."""
        aligned = self.aligned(y)
        if (np.diff(aligned.order, axis=0) < 0).any():
            raise InputError(MIXES_BATCH)
        if aligned.order.shape[1] > 1 and not any(
            np.array_equal(self.read(y).token, places) for places in np.indices(y.shape)
        ):
            raise InputError(f"its output has no axis of tokens in order: {MIXES_TOKENS}")
        return aligned.node(0)


class Alignment:
    """Operands of one shape. `order` has their entries' places, as (input, token, feature)."""

    def __init__(self, reader: TagRun, operands: Any) -> None:
        self.reader, self.operands = reader, operands
        tags = [reader.read(x) for x in operands if varies(x)]
        self.input, self.token = tags[0].input, np.max([each.token for each in tags], axis=0)
        counts = np.bincount(self.input.ravel(), minlength=reader.batch)
        if any((each.input != self.input).any() for each in tags) or np.ptp(counts):
            raise InputError(MIXES_BATCH)
        if any(((each.token != self.token) & (each.token != POOLED)).any() for each in tags):
            raise InputError(MIXES_TOKENS)
        if any(each.other.any() for each in tags):
            raise InputError("attention can only be scaled, masked, and given to a softmax.")
        self._sort()

    def _sort(self) -> None:
        batch, tokens = self.reader.batch, self.reader.tokens if self.token.max() >= 0 else 1
        if self.token.min() == POOLED < self.token.max():
            raise InputError(MIXES_TOKENS)
        keys = (self.input * tokens + np.maximum(self.token, 0)).ravel()
        if np.ptp(np.bincount(keys, minlength=batch * tokens)):
            raise InputError(MIXES_TOKENS)
        self.order = np.argsort(keys, kind="stable").reshape(batch, tokens, -1)

    def _alike(self, array: Array) -> Array:
        """Sort an array, which must be the same for each input, into (token, feature)."""
        table = array.ravel()[self.order]
        if (table != table[:1]).any():
            raise InputError(MIXES_BATCH)
        return table[0]

    def constant(self, index: int) -> Array:
        """Return a constant operand, with one row a token."""
        exact(np.unique(self.operands[index]))  # Refuses what is not finite.
        return self._alike(self.operands[index])

    def node(self, index: int) -> Flow:
        """Return an operand that varies, as one node."""
        tags = self.reader.read(self.operands[index])
        numbers, features = self._alike(tags.node), self._alike(tags.feature)
        if (numbers != numbers[:1]).any() or (features != features[:1]).any():
            raise InputError(MIXES_TOKENS)
        picks: dict[Flow, dict[tuple[int, int], int]] = {}
        for row, (number, j) in enumerate(zip(numbers[0], features[0].tolist(), strict=True)):
            picks.setdefault(self.reader.nodes[number], {})[row, j] = 1
        width = self.order.shape[2]
        return reduce(
            added, (mapped(linear(Matrix((width, n.width), p)), n) for n, p in picks.items())
        )

    def vector_length(self) -> int:
        """Return the length of the last axis, along which the input and the token must stay."""
        for tags, problem in (self.input, MIXES_BATCH), (self.token, MIXES_TOKENS):
            if (tags != tags[..., :1]).any():
                raise InputError(problem)
        return int(self.input.shape[-1])

    def resized(self, length: int) -> "Alignment":
        """Change the length of the last axis, for the result of a matrix."""
        self.input, self.token = (a[..., :1].repeat(length, -1) for a in (self.input, self.token))
        self._sort()
        return self

    def result(self, node: Flow) -> Array:
        """Return a node's tags, laid out as the operands are."""
        tags = np.empty(self.input.size, np.int64)
        tags[self.order] = self.reader.tagged(node)[:, :, 0]
        return tags.reshape(self.input.shape)
