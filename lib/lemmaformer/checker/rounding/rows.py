"""The bound at many single points, in far less time than points times weights.

A table's lookup has a few units for each row, and at any one row almost all of them are dead. So
the points are sorted, and taken in runs. A first pass over a run's hull finds the units that may
fire, and the run's points go through a block that has only those.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from math import isqrt
from typing import Any

import numpy as np

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.rounding.formats import Format
from lemmaformer.checker.rounding.outwards import nearest
from lemmaformer.checker.rounding.propagation import ErrorPass
from lemmaformer.checker.rounding.values import Tracked
from lemmaformer.network import Affine, FeedForward, Matrix

AT_ONCE = 2**20
"""Weights times boxes, in one pass."""

_WIDE = 64  # Units that read one number.


class RowPass(ErrorPass):
    """`overflows` speaks of all the points together. `progress` follows each wide block."""

    def __init__(
        self, format: Format, tokens: int, progress: Callable[[int, int], None] | None = None
    ) -> None:
        super().__init__(format, tokens)
        self.progress = progress

    def watch(self, size: Array) -> None:
        self.overflows = self.overflows or not (size <= self.format.huge).all()

    def layer(self, layer: Any, X: Tracked, context: Tracked | None = None) -> Tracked:
        if layer.kind != "feedforward":
            return super().layer(layer, X, context)
        boxes = X.low.shape[1:]
        Y = self._block(layer, _each(lambda x: x.reshape(len(x), boxes[0] * boxes[1], 1), X))
        return _each(lambda y: y.reshape(len(y), *boxes), Y)

    def _block(self, block: FeedForward, X: Tracked) -> Tracked:
        groups = [Counter(self.directions(affine.W).of) for affine in block.affine[:-1]]
        sizes = [max(group.values(), default=0) for group in groups]
        if max(sizes, default=0) < _WIDE:
            return _in_batches(lambda Z: ErrorPass.layer(self, block, Z), block.affine, X)
        wide = sizes.index(max(sizes))
        before, maps = block.affine[:wide], block.affine[wide:]
        X = _in_batches(lambda Z: self._hidden(before, Z), before, X)
        form = dict(self.directions(maps[0].W).forms[groups[wide].most_common(1)[0][0]])
        order = np.argsort(nearest(form.values()) @ X.low[list(form), :, 0])  # Any would be sound.
        X, step = X[:, order], max(isqrt(len(order)), _WIDE)
        runs = []
        for start in range(0, len(order), step):
            run = X[:, start : start + step]
            hull = _each(lambda x: x.max(1, keepdims=True), Tracked(-run.low, run.high, run.error))
            last = self._hidden(maps[:-1], Tracked(-hull.low, hull.high, hull.error))
            few = RowPass(self.format, self.tokens)
            runs.append(ErrorPass.layer(few, _only(maps, np.flatnonzero(last.reach).tolist()), run))
            self.overflows = self.overflows or few.overflows
            if self.progress:
                self.progress(min(start + step, len(order)), len(order))
        return _side_by_side(runs)[:, np.argsort(order)]

    def _hidden(self, maps: Sequence[Affine], X: Tracked) -> Tracked:
        for affine in maps:
            X = self.neurons(affine.W, X, affine.b)
        return X


def _only(maps: Sequence[Affine], live: list[int]) -> FeedForward:
    """The block with only these units in its last hidden layer, and the units that they read."""
    *hidden, last = maps
    outputs = range(last.W.shape[0])
    W = {(i, k): last.W[i, j] for k, j in enumerate(live) for i in outputs}
    kept = [Affine(Matrix((len(outputs), len(live)), W), last.b)]
    for affine in reversed(hidden):
        read = sorted({j for i in live for j, _ in affine.W.by_row.get(i, ())})
        if len(kept) == len(hidden):
            read = list(range(affine.W.shape[1]))
        kept.insert(0, Affine(affine.W.part(live, read), affine.b.part(live)))
        live = read
    return FeedForward(kept)


def _in_batches(run: Callable[[Tracked], Tracked], maps: Sequence[Affine], X: Tracked) -> Tracked:
    cost = sum(len(affine.W.entries) + affine.W.shape[0] for affine in maps)
    step = max(AT_ONCE // max(cost, 1), 1)
    starts = range(0, X.low.shape[1], step)
    return _side_by_side([run(X[:, start : start + step])[:] for start in starts])


def _side_by_side(parts: list[Tracked]) -> Tracked:
    return _each(lambda *arrays: np.concatenate(arrays, axis=1), *parts)


def _each(function: Callable[..., Array], *values: Tracked) -> Tracked:
    return Tracked(
        *(function(*(getattr(X, key) for X in values)) for key in ("low", "high", "error"))
    )
