"""The forward pass over ranges and errors."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.rounding import norms
from lemmaformer.checker.rounding.comparators import Comparators
from lemmaformer.checker.rounding.descent import Stretch
from lemmaformer.checker.rounding.formats import Format
from lemmaformer.checker.rounding.lines import Directions, Reading, Units
from lemmaformer.checker.rounding.outwards import plus_up, up
from lemmaformer.checker.rounding.softmax import attended, logit_error
from lemmaformer.checker.rounding.sums import RoundedSums, bias_of
from lemmaformer.checker.rounding.values import Tracked, joined
from lemmaformer.network import Matrix
from lemmaformer.network.equations import Pass, dealt
from lemmaformer.network.matrix import beside

T = TypeVar("T")


class ErrorPass(Pass[Tracked]):
    """Bounds what a format does to a network of at most `tokens` tokens.

    What it reads off the weights is kept for the next boxes. `overflows` marks the boxes on which
    something may have been too large: its results mean nothing there.
    """

    def __init__(self, format: Format, tokens: int) -> None:
        self.format, self.tokens = format, tokens
        self.overflows: Any = False
        self._kept: dict[tuple[Any, ...], tuple[Any, Any]] = {}
        self._comparators: dict[tuple[int, ...], Comparators] = {}

    def kept(self, name: str, weights: Iterable[Any], make: Callable[[], T]) -> T:
        """What `make` derives from these weights. They are held, so that their ids stay theirs."""
        weights = tuple(weights)
        if (key := (name, *map(id, weights))) not in self._kept:
            self._kept[key] = make(), weights
        return self._kept[key][0]  # type: ignore[no-any-return]

    def watch(self, size: Array) -> None:
        """Note the boxes where a computed number of this size may overflow."""
        self.overflows = self.overflows | ~(size <= self.format.huge).all(axis=(0, 2))

    def sums(self, W: Matrix, b: Matrix | None) -> RoundedSums:
        return self.kept("sums", (W, b), lambda: RoundedSums(W, b, self.format))

    def directions(self, W: Matrix) -> Directions:
        return self.kept("directions", [W], lambda: Directions(W))

    def unrounded(self, W: Matrix, X: Tracked, b: Matrix | None) -> tuple[Tracked, Tracked]:
        """WX + b with only the error that comes in, and the values t of W's directions."""
        directions = self.directions(W)
        made = (X.directions, X.bias) if isinstance(X, Units) else ()
        name = f"reading {len(directions.forms)}"
        t = self.kept(name, (W, *made), lambda: Reading(directions.forms, X))(X)
        if isinstance(X, Units) and (pairs := self._comparators.get((id(W), *map(id, made)))):
            pairs.tighten(t, X)
        return directions.rows(t, self.sums(W, b).bias), t

    def affine(self, W: Matrix, X: Tracked, b: Matrix | None = None) -> Tracked:
        Y, _ = self.unrounded(W, X, b)
        return self.rounded(self.sums(W, b), X, Y, Y.reach)[0]

    def neurons(self, W: Matrix, X: Tracked, b: Matrix) -> Tracked:
        Y, t = self.unrounded(W, X, b)
        # Rounding keeps a sign, so the last addition matters only where the sum is positive.
        return self.units(W, b, t, *self.rounded(self.sums(W, b), X, Y, Y.positive))

    def rounded(
        self, sums: RoundedSums, X: Tracked, Y: Tracked, result: Array
    ) -> tuple[Tracked, Array]:
        """Y with the error that `sums` add when they compute it from X, and that error."""
        own, partial, constant = sums.rounding(X, result)
        self.watch(np.maximum(partial, Y.reach))
        bias = sums.bias
        # Where every computed input is 0, so is every exact one: `reach` bounds both.
        low, high = np.where(constant, bias.low, Y.low), np.where(constant, bias.high, Y.high)
        return Tracked(low, high, np.where(constant, bias.error, up(Y.error + own))), own

    def units(self, W: Matrix, b: Matrix, t: Tracked, Y: Tracked, own: Array) -> Units:
        """ReLU(Y), where Y is WX + b. A unit that cannot fire is exactly 0."""
        live = Y.positive > 0
        low, high = np.maximum(Y.low, 0), np.maximum(Y.high, 0)
        return Units(low, high, live * Y.error, self.directions(W), b, t, live * own)

    def add(self, X: Tracked, products: Iterable[tuple[Matrix, Tracked]]) -> Tracked:
        """The heads' products and the residual form one sum, in any order."""
        products = list(products)
        matrices = [W for W, _ in products]
        whole = self.kept(
            f"add {len(X.low)}", matrices, lambda: beside(Matrix.identity(len(X.low)), *matrices)
        )
        return self.affine(whole, joined([X, *(Y for _, Y in products)]))

    def descend(self, X: Tracked, step: Any, Y: Tracked, W: Matrix | None = None) -> Tracked:
        if W is not None:
            Y = self.affine(self.kept("transposed", [W], W.transposed), Y)
        size = len(X.low)
        steps = self.kept(f"steps {size}", [step], lambda: Matrix.diagonal([-step] * size))
        return self.add(X, [(steps, Y)])

    def layer(self, layer: Any, X: Tracked, context: Tracked | None = None) -> Tracked:
        if layer.kind == "feedforward":
            self.kept("comparators", [layer], lambda: self._find_comparators(layer))
        return self._mlp(layer, X) if layer.kind == "mlp" else super().layer(layer, X, context)

    def _find_comparators(self, block: Any) -> None:
        """Go backwards, since what one comparator compares may be another's result."""
        for first, second in reversed(list(pairwise(block.affine))):
            readers, units = self.directions(second.W), self.directions(first.W)
            key = id(second.W), id(units), id(first.b)
            self._comparators[key] = Comparators(readers, units, first.b)

    def _mlp(self, layer: Any, X: Tracked) -> Tracked:
        """The layer's own rounding, and what it makes of the differences that come in."""
        stretch = self.kept("stretch", [layer], lambda: Stretch(layer.W, layer.tau))
        middle = X.low / 2 + X.high / 2
        radius = np.maximum(plus_up(X.high, -middle), plus_up(middle, -X.low))
        centre = Pass.layer(self, layer, Tracked(middle, middle, np.zeros_like(middle)))
        Y, radius = Pass.layer(self, layer, X.afresh()), stretch(radius)
        return Tracked(
            np.maximum(Y.low, -plus_up(-centre.low, radius)),
            np.minimum(Y.high, plus_up(centre.high, radius)),
            up(Y.error + stretch(X.error)),
        )

    def head(self, head: Any, X: Tracked) -> Tracked:
        values, keys, queries = (self.affine(W, X) for W in (head.V, head.K, head.Q))
        return self.attend(values, keys, queries, steepness=steepness_of(head, queries))

    def attend(
        self,
        values: Tracked,
        keys: Tracked,
        queries: Tracked,
        *,
        steepness: Any = 0.0,
        scalings: int = 0,
        masked: bool = False,
    ) -> Tracked:
        delta, largest = logit_error(keys, queries, self.tokens, self.format, scalings)
        uniform = ((keys.size == 0).all(2, keepdims=True) | (queries.size == 0)).all(0)
        Y = attended(values, delta, self.tokens, self.format, uniform & (not masked), steepness)
        # A runtime may add up all the weighted values before it divides.
        for size in (largest[None], up(2 * self.tokens * values.reach), Y.reach):
            self.watch(size)
        return Y

    def relu(self, X: Tracked) -> Tracked:
        return Tracked(np.maximum(X.low, 0), np.maximum(X.high, 0), (X.positive > 0) * X.error)

    def gelu(self, X: Tracked, by_tanh: bool) -> Tracked:
        self.watch(up(X.reach**3 if by_tanh else 2 * X.reach))
        return norms.gelu(X, self.format)

    def normalize(self, X: Tracked, gain: Matrix, bias: Matrix, eps: Any, centred: bool) -> Tracked:
        columns = self.kept(
            "norm",
            (gain, bias),
            lambda: [bias_of(b, len(X.low), self.format) for b in (gain, bias)],
        )
        Y, largest = norms.normalized(X, columns[0], columns[1], eps, centred, self.format)
        self.watch(np.maximum(largest, Y.reach))
        return Y

    def multihead(
        self, values: Tracked, keys: Tracked, queries: Tracked, heads: int, causal: bool
    ) -> Tracked:
        runs = dealt(heads, values, keys, queries)
        return joined([self.attend(V, K, Q, masked=causal) for V, K, Q in runs])

    def plus(self, X: Tracked, Y: Tracked) -> Tracked:
        size = len(X.low)
        return self.add(X, [(self.kept(f"identity {size}", [], lambda: Matrix.identity(size)), Y)])

    def read_out(self, X: Tracked, token: int | None) -> Tracked:
        if token is None:
            self.watch(up(2 * self.tokens * X.reach))
            return attended(X, np.zeros(1), self.tokens, self.format, True, 0.0)
        chosen = slice(None) if X.low.shape[2] == 1 else slice(token, token + 1)
        return X[:, :, chosen]


def steepness_of(head: Any, queries: Tracked) -> Any:
    """For each value of a head, a size of s if its logits are s times that value, or else 0."""
    used = head.K.by_row.keys() & head.Q.by_row.keys()
    if len(used) != 1:
        return 0.0
    (i,) = used
    key, rows = dict(head.K.by_row[i]), head.V.by_row
    same = np.array([dict(rows.get(s, ())) == key for s in range(head.V.shape[0])], bool)
    return same[:, None, None] * np.maximum(np.maximum(queries.low[i], -queries.high[i]), 0)
