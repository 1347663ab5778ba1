"""The exact graph of a block of one input."""

from fractions import Fraction
from typing import Any

from gmpy2 import mpq

from lemmaformer.errors import InputError
from lemmaformer.network.broken_lines import BrokenLine
from lemmaformer.network.equations import Pass
from lemmaformer.network.layers import FeedForward
from lemmaformer.network.matrix import Matrix
from lemmaformer.network.scalars import rational

_ZERO = mpq(0)


class _Curves(Pass[list[BrokenLine]]):
    """Each value of a block, as a function of its one input on the whole line."""

    def affine(self, W: Matrix, X: list[BrokenLine], b: Any = None) -> list[BrokenLine]:
        return [
            BrokenLine.sum(((mpq(w), X[j]) for j, w in W.by_row.get(i, ())), mpq(b[i, 0]))
            for i in range(W.shape[0])
        ]

    def relu(self, X: list[BrokenLine]) -> list[BrokenLine]:
        return [curve.relu() for curve in X]


def breakpoints(
    network: FeedForward, low: Any, high: Any, *, output: int = 0
) -> list[tuple[Fraction, Fraction]]:
    """Return the graph of a block of one input on [low, high]: it is linear between these points.

    >>> from lemmaformer.network import block, relu, variables
    >>> (x,) = variables(1)
    >>> [(int(u), int(y)) for u, y in breakpoints(block([x], [relu(x - 1)]), 0, 3)]
    [(0, 0), (1, 0), (3, 2)]
    """
    if rational(low) > rational(high):
        raise InputError(f"the interval from {low} to {high} is empty.")
    if network.inputs != 1:
        raise InputError(f"breakpoints need a block of one input, not {network.inputs}.")
    curve = _Curves().layer(network, [BrokenLine(_ZERO, mpq(1))])[output]
    points = curve.corners((mpq(rational(low)), mpq(rational(high))))
    return [(rational(u), rational(y)) for u, y in points]
