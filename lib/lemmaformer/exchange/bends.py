"""Where a network bends: the inputs at which rounding does most harm, and which samples miss.

A neuron bends where its input changes sign. Along a line through the domain, the change between
two neighbouring points places the bend, exactly so if no earlier bend lies between them. So each
round reaches at least one layer deeper. All of this is in float64, and only proposes inputs.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lemmaformer.exchange.tensors import StackedArrays, Tensors

Array = NDArray[Any]

_ROUNDS = 4
_AXES, _DIAGONALS = 4, 2
_WORK, _FEWEST, _MOST = 10**8, 24, 3000
"""The bends kept in a round on a line: as many as this many multiplications buy in all."""


def near_bends(fine: Tensors, coarse: Tensors, low: Array, high: Array, count: int) -> Array:
    """Return up to `count` inputs of a box, at and between bends, where `coarse` may stray most.

    `fine` is the network in float64, and `coarse` in the type of the export.
    """
    random = np.random.default_rng(0)
    lines = _lines(low, high, random)
    weights = sum(W.nnz + W.shape[0] for W in fine.arrays.weights.values())
    most = int(np.clip(_WORK / (weights * low.shape[1] * len(lines) * _ROUNDS), _FEWEST, _MOST))
    X = np.concatenate([_along(fine, start, end, most, random) for start, end in lines])
    dtype = coarse.plan["dtype"]
    # A nudge of a few last digits shows both a steep slope and the noise of cancellation.
    nudged = (X * (1 + 4 * np.finfo(dtype).eps)).astype(dtype)
    step = fine.arrays.at_once(low.shape[1])
    with np.errstate(all="ignore"):
        strays = np.concatenate(
            [
                abs(coarse.run(nudged[i : i + step]) - fine.run(X[i : i + step])).max(axis=(1, 2))
                for i in range(0, len(X), step)
            ]
        )
    return X[np.argsort(strays)[-count:]].clip(low, high)


def _lines(low: Array, high: Array, random: np.random.Generator) -> list[tuple[Array, Array]]:
    """Lines along a few axes, and between opposite corners, which cross every axis's bends."""
    lines = [(low, high)]
    if low.size > 1:
        for axis in random.permutation(low.size)[:_AXES]:
            inside, along = (
                random.uniform(low, high),
                np.arange(low.size).reshape(low.shape) == axis,
            )
            lines.append((np.where(along, low, inside), np.where(along, high, inside)))
        for flip in random.random((_DIAGONALS, *low.shape)) < 0.5:
            lines.append((np.where(flip, high, low), np.where(flip, low, high)))
    return lines


def _along(
    tensors: Tensors, start: Array, end: Array, most: int, random: np.random.Generator
) -> Array:
    """Return points of a line: bends, and one between each two."""

    def points(shares: Array) -> Array:
        return start + shares[:, None, None] * (end - start)

    shares, step = np.linspace(0, 1, 5), tensors.arrays.at_once(start.shape[1])
    for _ in range(_ROUNDS):
        parts = [shares[i : i + step + 1] for i in range(0, len(shares) - 1, step)]
        passes = [_Crossings(tensors.arrays.weights, part) for part in parts]
        for crossings in passes:
            tensors.run(points(crossings.shares), crossings)
        layers = zip(*(crossings.by_layer for crossings in passes), strict=True)
        found = [np.setdiff1d(np.concatenate(layer), shares) for layer in layers]
        shares = np.union1d(shares, _thinned(found, most, random))
    return points(np.concatenate([shares, (shares[1:] + shares[:-1]) / 2]))


def _thinned(layers: list[Array], most: int, random: np.random.Generator) -> Array:
    """Draw bends evenly over the layers and the scales of spacing, so that the rare ones stay."""
    crowds: list[Array] = [np.empty(0)]
    for shares in layers:
        scales = np.log10(np.gradient(shares)).round() if len(shares) > 1 else shares
        _, scale, sizes = np.unique(scales, return_inverse=True, return_counts=True)
        crowds.append(sizes[scale])
    crowd = np.concatenate(crowds)
    return np.concatenate([[], *layers])[np.argsort(random.random(len(crowd)) * crowd)[:most]]


class _Crossings(StackedArrays):
    """Runs consecutive points of a line, and notes where neurons change sign between them."""

    def __init__(self, weights: dict[int, Any], shares: Array) -> None:
        super().__init__(weights)
        self.shares = shares
        self.by_layer: list[Array] = []

    def relu(self, X: Array) -> Array:
        i, k, token = np.nonzero(X[:, :-1] * X[:, 1:] < 0)
        before, after = X[i, k, token], X[i, k + 1, token]
        roots = self.shares[k] + np.diff(self.shares)[k] * before / (before - after)
        self.by_layer.append(np.unique(roots[np.isfinite(roots)]))
        return super().relu(X)
