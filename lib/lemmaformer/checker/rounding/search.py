"""The largest change that rounding can make to an output, on a box or at listed points."""

from collections.abc import Sequence
from copy import copy
from fractions import Fraction
from typing import Any

import numpy as np

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.rounding.formats import Format
from lemmaformer.checker.rounding.outwards import around, up
from lemmaformer.checker.rounding.propagation import ErrorPass
from lemmaformer.checker.rounding.rows import AT_ONCE, RowPass
from lemmaformer.checker.rounding.values import Tracked
from lemmaformer.network import Transformer
from lemmaformer.network.arguments import Progress
from lemmaformer.network.layers import fixed_length, layers_of, matrices_of
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer
from lemmaformer.network.shape import DEFAULT_MAX_TOKENS, read_max_tokens

# Work is counted in weights times tokens times boxes, so that every machine gives the same answer.
_EFFORT, _LEAST_COST = 2**25, 2000
_MOST_HALVED_ENTRIES = 32


class RoundingBound:
    """A bound on how far a network, run in a format, is from the exact one.

    It holds at every real point of the network's domain, or else of the unit cube, also if the
    point must be rounded first. `change` is infinite if something may overflow. If the network
    takes any number of tokens, the bound holds for up to `longest`: by default, the network's own
    `max_tokens` or 1,024.
    """

    def __init__(self, network: Any, format: Format, longest: int | None = None) -> None:
        self.network, self.format = network, format
        self.lipschitz = isinstance(network, LipschitzTransformer)
        # One token stands for all those of a context.
        tokens = fixed_length(network)
        longest = read_max_tokens(longest, tokens is None) or getattr(network, "max_tokens", None)
        longest = longest or DEFAULT_MAX_TOKENS
        self.shape = (network.dimension if self.lipschitz else network.inputs), tokens or 1
        self.errors, self.free_length = ErrorPass(format, tokens or longest), tokens is None
        self.stages = getattr(network, "stages", None) or layers_of(network)
        matrices = matrices_of(network).values()
        self._cost = sum(len(W.entries) + W.shape[0] for W in matrices) * self.shape[1]
        self._spent = 0
        self._boxes: Any = None

    def outputs(self, X: Tracked) -> Tracked:
        """The outputs, for inputs with the axes (feature, box, token)."""
        return self.errors.run(self.stages, X, X if self.lipschitz else None)

    def on_domain(self, goal: Fraction | float = np.inf) -> float:
        """Return the bound. Boxes are halved until it is at most `goal`, or the effort is spent."""
        if self._boxes is None:
            sides = getattr(self.network, "domain", None) or [(0, 1)] * int(np.prod(self.shape))
            low, high = around(a for a, _ in sides)[0], around(b for _, b in sides)[1]
            self._widths, self._boxes = high - low, (low[None], high[None])
            self._bounds = self._on_boxes(*self._boxes)
        divisible = not self.free_length and len(self._widths) <= _MOST_HALVED_ENTRIES
        while divisible and self._bounds.max() > goal and self._spent < _EFFORT:
            if not self._halve(float(min(goal, self.format.huge))):
                break
        return float(self._bounds.max())

    def at_points(
        self, points: Sequence[Sequence[Fraction]], progress: Progress | None = None
    ) -> float:
        """Return the bound at these inputs alone, each flattened row by row."""
        low, high = (x.reshape(len(points), -1) for x in around(x for p in points for x in p))
        pointwise = copy(self)
        if isinstance(self.network, Transformer) and type(self) is RoundingBound:
            pointwise.errors = RowPass(self.format, self.errors.tokens, progress)
            pointwise._cost = self.shape[1] * max(layer.outputs for layer in self.stages)
        return float(pointwise._on_boxes(low, high).max())

    def _halve(self, goal: float) -> bool:
        """Halve the worst boxes. It is of no use if the bound is too large at a single point."""
        (low, high), bounds = self._boxes, self._bounds
        order = np.argsort(-bounds, kind="stable")
        count = min((bounds >= goal).sum(), max(AT_ONCE // max(self._cost, _LEAST_COST), 1))
        worst, rest = order[:count], order[count:]
        with np.errstate(all="ignore"):
            middle = np.clip(low[worst] / 2 + high[worst] / 2, low[worst], high[worst])
            shares = np.nan_to_num((high - low)[worst] / self._widths)
        cut = np.arange(low.shape[1]) == shares.argmax(1)[:, None]
        lows = np.vstack([low[worst], np.where(cut, middle, low[worst])])
        highs = np.vstack([np.where(cut, middle, high[worst]), high[worst]])
        found = self._on_boxes(np.vstack([lows, middle[:1]]), np.vstack([highs, middle[:1]]))
        self._boxes = np.vstack([low[rest], lows]), np.vstack([high[rest], highs])
        self._bounds = np.hstack([bounds[rest], np.minimum(found[:-1], np.tile(bounds[worst], 2))])
        self._spent += max(len(found), 32) * max(self._cost, _LEAST_COST)
        return bool(found[-1] <= goal)

    def _on_boxes(self, low: Array, high: Array) -> Array:
        step, bounds = max(AT_ONCE // max(self._cost, 1), 1), []
        for start in range(0, len(low), step):
            with np.errstate(all="ignore"):
                self.errors.overflows = False
                X = self._inputs(low[start : start + step], high[start : start + step])
                error = self.outputs(X).error.max(axis=(0, 2), initial=0)
            bounds.append(np.where(self.errors.overflows | np.isnan(error), np.inf, error))
        return np.concatenate(bounds)

    def _inputs(self, low: Array, high: Array) -> Tracked:
        low, high = (x.reshape(len(x), *self.shape).transpose(1, 0, 2).copy() for x in (low, high))
        if (low == low[..., :1]).all() and (high == high[..., :1]).all():
            low, high = low[..., :1], high[..., :1]
        rounded = up(self.format.half_ulp(np.maximum(abs(low), abs(high))) + self.format.tiny)
        X = Tracked(low, high, np.where(low == high, self.format.storing(low, high), rounded))
        self.errors.watch(X.reach)
        return X
