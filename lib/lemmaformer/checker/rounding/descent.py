"""How far the MLP layer of a Lipschitz Transformer can move two inputs apart, coordinatewise.

The layer is x − τ Wᵀ ReLU(Wx + b). It multiplies a difference by I − τ Σ dᵢ wᵢ wᵢᵀ, for some
dᵢ in [0, 1]. So unit i takes τ dᵢ wᵢₖ² of coordinate k's own difference away, while it brings in
those of the others. A unit that sorts two coordinates thus leaves the larger of their errors,
where a bound on each term would treble them.
"""

from fractions import Fraction

import numpy as np
from scipy import sparse

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.rounding.outwards import blurred, down, nearest, plus_up, up
from lemmaformer.network import Matrix
from lemmaformer.network.matrix import times


class Stretch:
    """Maps bounds on the differences that enter to bounds on those that leave. It needs τ ≥ 0."""

    def __init__(self, W: Matrix, tau: Fraction) -> None:
        self._units, self._coordinates = np.array(list(W.entries), np.int64).reshape(-1, 2).T
        weights, count = list(W.entries.values()), len(W.entries)
        sizes = abs(nearest(weights))
        self._sizes = sizes[:, None, None]
        self._reads = sparse.csr_array((blurred(sizes), (self._units, self._coordinates)), W.shape)
        self._writes = sparse.csr_array(
            (blurred(nearest(tau * w for w in weights)), (self._coordinates, np.arange(count))),
            (W.shape[1], count),
        )
        taken = [Fraction(0)] * W.shape[1]
        for (_, k), w in W.entries.items():
            taken[k] += tau * w * w
        # Where more than the whole is taken away, the excess counts with the other sign.
        self._kept = blurred(nearest(max(1, 2 * share - 1) for share in taken))[:, None, None]

    def __call__(self, differences: Array) -> Array:
        read = up(times(self._reads, differences))[self._units]
        gain = plus_up(read, -2 * down(self._sizes * differences[self._coordinates]))
        return up(self._kept * differences + times(self._writes, np.maximum(gain, 0)))
