"""A network of equation (1), rewritten as the encoder that people use.

`checker.rounding.imitation` describes the encoder's token, and checks what is built here. Each
hidden layer of the network becomes one feedforward block. The slots hold as little as they can:
one number for each direction that the next map reads, scaled by a power of two to at most 1.
A head writes its output into slots of its own.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from lemmaformer.checker.rounding import Format, RoundingBound
from lemmaformer.checker.rounding.imitation import SPARE, steps_of
from lemmaformer.checker.rounding.lines import Directions
from lemmaformer.checker.rounding.propagation import ErrorPass
from lemmaformer.checker.rounding.values import Tracked
from lemmaformer.errors import InputError, LimitError
from lemmaformer.network import (
    Activation,
    Affine,
    Attention,
    Embedding,
    Matrix,
    Norm,
    OrdinaryTransformer,
    Residual,
    SelfAttention,
    Transformer,
    rational,
)
from lemmaformer.network.matrix import stack

MAX_PARAMETERS = 10_000_000
NORM_EPS = Fraction(1, 10**5)


@dataclass(frozen=True)
class EncoderSizes:
    """What a library must be told to make an encoder of this shape."""

    layers: int
    width: int
    heads: int
    hidden: int

    @property
    def parameters(self) -> int:
        """Of the layers, zeros included."""
        d, hidden = self.width, self.hidden
        return self.layers * (4 * d * d + 2 * d * hidden + 9 * d + hidden)


@dataclass
class _Stage:
    """From one hidden layer to the next: the map that reads it first, and then further steps."""

    first: Affine
    steps: list[Any] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.directions = Directions(self.first.W)

    @property
    def attentions(self) -> list[Attention]:
        return [step for step in self.steps if isinstance(step, Attention)]

    @property
    def slots(self) -> int:
        written = sum(head.V.shape[0] for layer in self.attentions for head in layer.heads)
        return sum(map(bool, self.directions.forms)) + written

    @property
    def outputs(self) -> int:
        return int((self.steps or [self.first])[-1].W.shape[0])


def encoder_of(
    network: Transformer, format: Format, *, norm_first: bool = True, large: int | None = None
) -> tuple[OrdinaryTransformer, EncoderSizes]:
    """Return the encoder with exact weights, and its sizes. It suits a format of numbers.

    `large` is the constant C. LayerNorm's deviation falls as 1/C², and the rounding of its mean
    grows as C.
    """
    large = large or large_in(format)
    stages = _stages(network)
    sizes = _sizes(stages)
    if sizes.parameters > MAX_PARAMETERS:
        raise LimitError(
            f"as an encoder, this network would have {sizes.parameters:,} parameters, and the "
            f"limit is {MAX_PARAMETERS:,}. Build it with --construction formula, or a larger --eps."
        )
    writer, d, n = _Sublayers(_Sizes(network, format), sizes), sizes.width, network.tokens
    gain = Matrix.column([Fraction(large * math.sqrt(2 / d))] * d)
    norm = Norm(gain, Matrix((d, 1)), NORM_EPS)

    forms = writer.begin(stages[0])
    ends = {(d - k, t): (2 * k - 3) * large for k in (1, 2) for t in range(n)}
    W, B = network.embedding.W, network.embedding.B
    embedding = Embedding(forms @ W, forms @ B + Matrix((d, n), ends))
    branches = writer.attentions(stages[0])
    for _, stage in pairwise(stages):
        branches += [writer.hidden(stage), *writer.attentions(stage)]

    layers: list[Any] = [] if norm_first else [norm]
    for index in range(2 * sizes.layers):
        idle = writer.idle(attention=index % 2 == 0)
        branch = branches.pop(0) if branches and len(branches[0]) == len(idle) else idle
        layers += [Residual([norm, *branch])] if norm_first else [Residual(branch), norm]
    stated = {"columns": network.columns, "domain": network.domain}
    return OrdinaryTransformer(embedding, [*layers, writer.read()], **stated), sizes  # type: ignore[arg-type]


def large_in(format: Format) -> int:
    """Return C: 2¹⁵ in float32, and 2³⁰ in float64."""
    return 1 << (format.bits + 7) // 2


def _stages(network: Any) -> list[_Stage]:
    if not isinstance(network, Transformer):
        raise InputError(
            "only a standard Transformer, such as `approximate` builds, can be rewritten as an "
            "encoder. `to_torch` and a plain `export` take the others as they are."
        )
    stages, begins = list[_Stage](), True
    for kind, step in steps_of(network):
        if begins:
            stages.append(_Stage(step))
        else:
            stages[-1].steps.append(step)
        begins = kind == "relu"
    return stages


def _sizes(stages: list[_Stage]) -> EncoderSizes:
    attentions = [layer for stage in stages for layer in stage.attentions]
    heads = max([1, *(len(layer.heads) for layer in attentions)])
    slots = max(1, *(stage.slots for stage in stages))
    size = max([-(-(slots + SPARE) // heads), *(layer.head_size for layer in attentions)])
    hidden = max([0, *(stage.outputs for stage in stages[:-1])]) + 2 * (heads * size - SPARE)
    layers = sum(max(len(stage.attentions), 1) for stage in stages[:-1])
    return EncoderSizes(max(layers + len(stages[-1].attentions), 1), heads * size, heads, hidden)


class _Sizes(ErrorPass):
    """Notes a power of two above each direction and each head's output, by the weights' id."""

    def __init__(self, network: Transformer, format: Format) -> None:
        bound = RoundingBound(network, format)
        super().__init__(bound.format, bound.errors.tokens)
        self.scales: dict[int, Any] = {}
        bound.errors = self
        bound.on_domain()

    def unrounded(self, W: Matrix, X: Tracked, b: Matrix | None) -> tuple[Tracked, Tracked]:
        Y, t = super().unrounded(W, X, b)
        return Y, self._noted(W, t)

    def head(self, head: Any, X: Tracked) -> Tracked:
        return self._noted(head, super().head(head, X))

    def _noted(self, weights: Any, X: Tracked) -> Tracked:
        # An encoder errs more than the network does, and its slots must stay small all the same.
        size = np.maximum(X.size, 1024 * X.error).max(axis=(1, 2))
        self.scales[id(weights)] = np.maximum(size, self.scales.get(id(weights), 0))
        return X

    def of(self, weights: Any) -> list[Fraction]:
        sizes = self.scales[id(weights)].tolist()
        # A size is known to within rounding, so one just above a power of two counts as that power.
        powers = (math.frexp(x / 1.001)[1] if 1e-100 < x < math.inf else 0 for x in sizes)
        return [Fraction(2) ** power for power in powers]


class _Sublayers:
    """Writes the sublayers in turn. The network's token is `token`·slots + `constant`."""

    def __init__(self, scales: _Sizes, sizes: EncoderSizes) -> None:
        self.sizes, self.scales, self.count = sizes, scales, sizes.width - SPARE

    def begin(self, stage: _Stage) -> Matrix:
        """Deal out the slots anew. Return the map to the encoder's token from the hidden layer."""
        directions, scales = stage.directions, self.scales.of(stage.first.W)
        slot = {k: s for s, k in enumerate(k for k, form in enumerate(directions.forms) if form)}
        rows = enumerate(zip(directions.of, directions.scales, strict=True))
        token = {(i, slot[k]): rational(a) * scales[k] for i, (k, a) in rows if k in slot}
        self.token = Matrix((stage.first.W.shape[0], self.count), token)
        self.constant, self.used = stage.first.b, len(slot)
        forms = {
            (s, j): rational(w) / scales[k] for k, s in slot.items() for j, w in directions.forms[k]
        }
        return Matrix((self.sizes.width, stage.first.W.shape[1]), forms)

    def attentions(self, stage: _Stage) -> list[tuple[Any, ...]]:
        """Go through the stage's further steps."""
        branches: list[tuple[Any, ...]] = []
        for step in stage.steps:
            if isinstance(step, Attention):
                branches.append((self._attention(step),))
            else:
                self.token, self.constant = step.W @ self.token, step.W @ self.constant + step.b
        return branches

    def hidden(self, stage: _Stage) -> tuple[Any, ...]:
        """The ReLU of the token, written to the slots of the next stage."""
        d, hidden, kept = self.sizes.width, self.sizes.hidden, self.sizes.hidden - 2 * self.count
        both = stack([Matrix.identity(self.count), -Matrix.identity(self.count)])
        reads = stack([self.token.placed((kept, self.count)), both])
        first = Affine(self._differences(reads), self.constant.placed((hidden, 1)))
        erasing = (-both.transposed()).placed((d, hidden), left=kept)
        second = Affine(self.begin(stage).placed((d, hidden)) + erasing, Matrix((d, 1)))
        return first, Activation("relu"), second

    def read(self, W: Matrix | None = None) -> Affine:
        """The network's token, or W times it."""
        W = Matrix.identity(self.token.shape[0]) if W is None else W
        return Affine(self._differences(W @ self.token), W @ self.constant)

    def idle(self, attention: bool) -> tuple[Any, ...]:
        d, hidden = self.sizes.width, self.sizes.hidden
        if attention:
            zero = _zero(d, d)
            return (SelfAttention(zero, zero, zero, zero, self.sizes.heads),)
        return _zero(hidden, d), Activation("relu"), _zero(d, hidden)

    def _attention(self, layer: Attention) -> SelfAttention:
        d, size = self.sizes.width, self.sizes.width // self.sizes.heads
        heads = layer.stacked(self.sizes.heads, size)
        Q, K, V = map(self.read, (heads.Q, heads.K, heads.V))
        O: dict[tuple[int, int], Fraction] = {}
        for index, head in enumerate(layer.heads):
            scales = self.scales.of(head)
            O |= {(self.used + s, index * size + s): 1 / scale for s, scale in enumerate(scales)}
            written = {(i, self.used + s): w * scales[s] for (i, s), w in head.O.entries.items()}
            self.token += Matrix(self.token.shape, written)
            self.used += len(scales)
        return SelfAttention(Q, K, V, Affine(Matrix((d, d), O), Matrix((d, 1))), self.sizes.heads)

    def _differences(self, W: Matrix) -> Matrix:
        """The same map of the slots, with each slot less the zero coordinate."""
        zero = {(i, self.count): -sum(w for _, w in row) for i, row in W.by_row.items()}
        return Matrix((W.shape[0], self.sizes.width), {**W.entries, **zero})


def _zero(height: int, width: int) -> Affine:
    return Affine(Matrix((height, width)), Matrix((height, 1)))
