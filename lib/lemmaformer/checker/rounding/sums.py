"""What the computation of Wx + b adds to the error, in any order of summation.

Three things are rounded, beside what underflows.

1. The weights, when they are stored.
2. Each product, unless one factor is a power of two or the other is exactly 1.
3. Each addition of two terms that are not zero. A partial sum lies between the sum of the
   negative terms and that of the positive terms. The last addition gives the result itself.

A fused multiply-add only leaves a rounding out.
"""

from typing import Any

import numpy as np
from scipy import sparse

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.rounding.formats import Format
from lemmaformer.checker.rounding.outwards import around, up
from lemmaformer.checker.rounding.values import Tracked
from lemmaformer.network import Matrix
from lemmaformer.network.matrix import times


class RoundedSums:
    """An affine map as a format stores it. The bias has one column a token, or one for all."""

    def __init__(self, W: Matrix, b: Matrix | None, format: Format) -> None:
        places = np.array(list(W.entries), dtype=np.int64).reshape(-1, 2).T
        low, high = around(W.entries.values())
        size, stored = np.maximum(-low, high), format.storing(low, high)
        inexact = (stored > 0) | (np.frexp(size)[0] != 0.5)

        def matrix(entries: Any) -> Any:
            return sparse.csr_array((entries, tuple(places)), shape=W.shape, dtype=float)

        self.format, self.storable = format, bool(np.isfinite(stored).all())
        self._pattern, self._stored = matrix(np.ones_like(size)), matrix(stored)
        self._products = matrix(np.where(inexact, up((size + stored) * format.unit), 0))
        self._positive = matrix(np.where(high > 0, size + stored, 0))
        self._negative = matrix(np.where(low < 0, size + stored, 0))
        self.bias = bias_of(b, W.shape[0], format)

    def rounding(self, X: Tracked, result: Array) -> tuple[Array, Array, Array]:
        """Bound the error that is added, where the exact map would give at most the size `result`
        at the computed X. Also bound all partial sums, and say where only the bias is left."""
        format, bias = self.format, self.bias
        live = times(self._pattern, (X.reach > 0).astype(float))
        terms = live + (bias.reach > 0)
        sums = (
            times(self._positive, same) + times(self._negative, other) + constant
            for same, other, constant in (
                (X.positive, X.negative, bias.positive),
                (X.negative, X.positive, bias.negative),
            )
        )
        partial = up(up(np.maximum(*sums)) * (1 + format.gamma(terms + 1)))
        is_one = (X.low == 1) & (X.high == 1) & (X.error == 0)
        early = up(
            times(self._stored, X.reach)
            + bias.error
            + times(self._products, np.where(is_one, 0, X.reach))
            + np.maximum(terms - 2, 0) * format.half_ulp(partial)
            + 2 * terms * format.tiny
        )
        last = (terms > 1) * format.half_ulp(np.minimum(up(result + early), partial))
        return up(early + last), partial if self.storable else partial + np.inf, live == 0


def bias_of(b: Matrix | None, height: int, format: Format) -> Tracked:
    """A bias with the error of storing it. Columns that are all the same count as one."""
    low, high = np.zeros((2, height, 1, b.shape[1] if b else 1))
    if b and b.entries:
        rows, columns = np.array(list(b.entries)).T
        low[rows, 0, columns], high[rows, 0, columns] = around(b.entries.values())
    if (low == low[..., :1]).all() and (high == high[..., :1]).all():
        low, high = low[..., :1], high[..., :1]
    return Tracked(low, high, format.storing(low, high))
