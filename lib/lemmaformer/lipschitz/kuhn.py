"""Interpolating vector values over Kuhn's simplices, for tokens on a line.

A net's anchor is a list v of whole numbers: how many of its tokens lie up to each grid point but
the last, and the number of its query. Any input has real coordinates s of the same kind, which are
means of ramps and a plane in the query. The network is the mean of the target at ⌊s + θ⌋, over θ
in [0, 1). The notebook `extensions/euclidean-values` proves that this is 1-Lipschitz in every norm
in which the target is, and within the net's radius of it.

The weight of the anchor v is its hat, the length of the θ that round s to v. Hats are minima,
maxima and sums, and the readout multiplies them by the values.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from lemmaformer.lipschitz.formula import (
    Formula,
    Max,
    Mean,
    Min,
    Plane,
    Sum,
    realize_combinations,
)
from lemmaformer.lipschitz.net import Net, centres
from lemmaformer.network import Matrix
from lemmaformer.network.lipschitz.anchors import Prompt
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer


def kuhn_network(
    net: Net, values: Mapping[Prompt, Sequence[Fraction]], **notes: Any
) -> LipschitzTransformer:
    """Build the network that takes the given values at all anchors of a net on a line."""
    ((low, high),) = net.box
    grid, queries, ramps = centres(net.box, net.parts), net.queries(), net.ramps()
    tops, one = [net.tokens] * len(ramps) + [len(queries) - 1], Plane((0,), 1)

    def term(sign: int, k: int, constant: int) -> Formula:
        """sign·s_k + constant."""
        if k < len(ramps):
            scale = sign * net.tokens * net.parts / (high - low)
            return Mean([(scale, ramps[k]), (constant, one)])
        return Plane.through(queries[0], constant, (sign * net.query_parts / (high - low),))

    def hat(point: Prompt) -> Formula:
        v = [sum(y <= t for y in point.context) for t in grid[:-1]] + [queries.index(point.query)]
        # v_k − s_k ≤ θ < v_k + 1 − s_k, but an outermost anchor also takes what lies beyond it.
        ends = [term(-1, k, v[k] + 1) for k, top in enumerate(tops) if v[k] < top]
        starts = [term(1, k, -v[k]) for k in range(len(v)) if v[k] > 0]
        zero = Plane((0,), 0)
        return Max([zero, Sum([Min([one, *ends]), Min([zero, *starts])])])

    readout = Matrix.from_rows(values.values()).transposed()
    return realize_combinations([hat(point) for point in values], readout, net.box, **notes)
