"""How far an encoder in floating point is from the exact network that it imitates.

`imitation` shows that the two agree if the norms do nothing. So the slots carry the network's own
ranges, and what a norm really does is one more error, beside rounding.
"""

from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.rounding.formats import NORM_ROUNDINGS, Format
from lemmaformer.checker.rounding.imitation import (
    SPARE,
    Sublayer,
    after_norm,
    imitation,
    into_slots,
    on_slots,
)
from lemmaformer.checker.rounding.norms import scale_error
from lemmaformer.checker.rounding.outwards import around, blurred, down, nearest, up
from lemmaformer.checker.rounding.propagation import steepness_of
from lemmaformer.checker.rounding.search import RoundingBound
from lemmaformer.checker.rounding.values import Tracked, joined
from lemmaformer.network import Affine, Matrix, Norm, OrdinaryTransformer, Transformer
from lemmaformer.network.equations import dealt
from lemmaformer.network.matrix import beside

_SCALINGS = 6
"""Q is stored times √(head size), and a runtime divides again. Each takes so many roundings."""


@dataclass(frozen=True)
class _Stream:
    """A computed token. `slots` are differences from the zero coordinate, which has at most the
    size `zero`. The two large coordinates are C(1 ± `drift`) from their middle, and that is within
    `tilt` of the zero coordinate."""

    slots: Tracked
    zero: Any = 0.0
    drift: Any = 0.0
    tilt: Any = 0.0


class EncoderBound(RoundingBound):
    """The bound for an encoder that stands in for `network`."""

    def __init__(
        self,
        network: Transformer,
        encoder: OrdinaryTransformer,
        format: Format,
        longest: int | None = None,
    ) -> None:
        super().__init__(network, format, longest)
        self.big, self._body = imitation(encoder, network)
        self._readout: Any = encoder.layers[-1]
        W, B, self._width = encoder.embedding.W, encoder.embedding.B, encoder.embedding.outputs
        self._embedding = into_slots(W), B.part(range(self._width - SPARE))

    def outputs(self, X: Tracked) -> Tracked:
        stored = up(self.format.storing(*around([self.big])) / float(self.big))
        stream = _Stream(
            self.errors.affine(self._embedding[0], X, self._embedding[1]), drift=stored
        )
        for layer in self._body:
            if isinstance(layer, Sublayer):
                stream = replace(stream, slots=self._block(layer, stream))
            else:
                stream = self._norm(layer, stream)[0]
        return self._read(self._readout, stream)[0]

    def _norm(self, norm: Norm, stream: _Stream) -> tuple[_Stream, Array]:
        """The normalized token, and how far that has moved each slot.

        With c for C(1 ± drift), d·variance lies between 2c² and 2c² + 2·tilt² + Σ slots².
        """
        format, d, C, gain = self.format, self._width, float(self.big), norm.gain[0, 0]
        (slots, zero, drift, tilt), size = vars(stream).values(), stream.slots.reach
        large = up(C * (1 + drift) + tilt + zero)
        summing, largest = format.gamma(2 * d + 8), np.maximum(large, up(size.max(0) + zero))
        squares = up(2 * large**2 + np.square(size + zero).sum(0) + zero**2)
        eps, unmatched = blurred(nearest([norm.eps, gain**2 * d / (2 * self.big**2) - 1]))
        extra = up(np.square(size).sum(0) + 2 * tilt**2 + d * eps + summing * squares)
        moved = scale_error(up(extra / (2 * down(C * down(1 - drift)) ** 2) + unmatched), format)
        theta = up((moved + drift) / down(1 - drift))
        mean = up((size.sum(0) + 2 * tilt) / d + summing * largest)  # From the zero coordinate.
        self.errors.watch(up(4 * squares + float(gain) * largest)[None])

        def noise(entry: Any) -> Array:
            lost = format.tiny * NORM_ROUNDINGS * float(1 + gain)
            return up(format.gamma(NORM_ROUNDINGS) * (1 + theta) * (entry + mean + zero) + lost)

        change = up(theta * size + noise(size + zero) + noise(zero))
        normalized = _Stream(
            replace(slots, error=up(slots.error + change)),
            up((1 + theta) * mean + noise(zero)),
            up(moved + noise(large) / C),
            up((1 + theta) * tilt + noise(large) + noise(zero)),
        )
        return normalized, change

    def _block(self, layer: Sublayer, stream: _Stream) -> Tracked:
        """The slots after a residual block."""
        norm, branch = after_norm(layer.block)
        seen, change = self._norm(norm, stream) if norm else (stream, 0.0)
        if layer.attention:
            mixed, O = self._heads(branch[0], layer.attention, seen), branch[0].O
            sums = self.errors.kept("sum", [O], lambda: _with_stream(O.W))
            Y, _ = self.errors.unrounded(sums, joined([stream.slots, mixed]), None)
            return self._written(O, stream, mixed, Y, 0.0)
        first, _, second = branch
        Y, t, own = self._read(first, seen, relu=True)
        units = self.errors.units(self._on_slots(first), first.b, t, Y, own)
        count, kept = self._width - SPARE, len(own) - 2 * (self._width - SPARE)
        W = self.errors.kept("new slots", [second], lambda: into_slots(second.W, kept))
        Y, _ = self.errors.unrounded(W, units, self._slots_bias(second))
        # An old slot is gone with its error, but for what the norm and the two units added.
        left = change + units.own[kept : kept + count] + units.own[kept + count :]
        return self._written(second, stream, units, Y, left)

    def _heads(self, ours: Any, theirs: Any, stream: _Stream) -> Tracked:
        V, K = (self._read(affine, stream)[0] for affine in (ours.V, ours.K))
        Q, _, own = self._read(ours.Q, stream)
        size = len(own) // ours.heads
        sums = self.errors.sums(ours.Q.W, ours.Q.b)
        partial = sums.rounding(self._coordinates(stream), Q.reach)[1]
        self.errors.watch(up(size * partial))
        # Scaled, a number may lie at the other end of its binade, where rounding costs double.
        Q = replace(Q, error=up(Q.error + own + 2 * self.format.gamma(_SCALINGS) * partial))
        mixed = []
        for run, head in zip_longest(dealt(ours.heads, V, K, Q), theirs.heads):
            steepness = np.zeros((size, *Q.low.shape[1:]))
            if head:
                steepness[: head.V.shape[0]] = steepness_of(head, run[2])
            mixed.append(self.errors.attend(*run, steepness=steepness, scalings=_SCALINGS))
        return joined(mixed)

    def _read(
        self, affine: Affine, stream: _Stream, relu: bool = False
    ) -> tuple[Tracked, Tracked, Array]:
        """A map of the slots, the values of its directions, and its own rounding."""
        Y, t = self.errors.unrounded(self._on_slots(affine), stream.slots, affine.b)
        sums, X = self.errors.sums(affine.W, affine.b), self._coordinates(stream)
        Y, own = self.errors.rounded(sums, X, Y, Y.positive if relu else Y.reach)
        return Y, t, own

    def _written(
        self, affine: Affine, stream: _Stream, X: Tracked, Y: Tracked, left: Any
    ) -> Tracked:
        """The new slots Y, with the rounding of stream + affine(X). `left` is a further error."""
        W = self.errors.kept("sum", [affine], lambda: _with_stream(affine.W))
        Y, count = replace(Y, error=up(Y.error + left)), self._width - SPARE
        terms = joined([self._coordinates(stream)[:count], X])
        sums = self.errors.sums(W, self._slots_bias(affine))
        own, partial, _ = sums.rounding(terms, up(Y.reach + stream.zero))
        self.errors.watch(partial)
        return replace(Y, error=up(Y.error + own))

    def _coordinates(self, stream: _Stream) -> Tracked:
        """The coordinates as they are stored. No map reads the last two."""
        nothing = np.zeros((SPARE, *stream.slots.low.shape[1:]))
        X = joined([stream.slots, Tracked(nothing, nothing, nothing)])
        return replace(X, error=up(X.error + stream.zero))

    def _on_slots(self, affine: Affine) -> Matrix:
        return self.errors.kept("on slots", [affine], lambda: on_slots(affine.W))

    def _slots_bias(self, affine: Affine) -> Matrix:
        return self.errors.kept("slots' bias", [affine], lambda: into_slots(affine.b))


def _with_stream(W: Matrix) -> Matrix:
    return beside(Matrix.identity(W.shape[0] - SPARE), into_slots(W))
