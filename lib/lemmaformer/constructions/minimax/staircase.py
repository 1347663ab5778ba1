"""Rounding down to a grid (Lemma 6 of Lai & Sun).

A network is continuous, so it cannot jump from one multiple of 1/K to the next. It climbs a
ramp of height 1/K over the strip of width δ/K that ends at e = 1/K, 2/K, ..., 1. The staircase
is the sum of these ramps, and its variants are three ways to write one ramp:

    printed    relu(1 - relu(K (e - x) / δ)) / K                 weight K/δ, not the stated 1/δ
    repaired   relu(1/K - relu((e - x) / δ))                     the factor 1/K moved inside
    shallow    relu((x - e) / δ + 1/K) - relu((x - e) / δ)       one hidden layer, twice as wide
"""

from fractions import Fraction
from typing import Any, Literal, TypeAlias

from lemmaformer.errors import InputError
from lemmaformer.network import FeedForward, Linear, block, relu, total, variables
from lemmaformer.network.arguments import one_of, whole
from lemmaformer.network.scalars import scalar, short_text

Variant: TypeAlias = Literal["repaired", "printed", "shallow"]


def staircase(
    cells: int,
    delta: Any,
    *,
    variant: Variant = "repaired",
    last_step: bool = True,
) -> FeedForward:
    """Build the map that sends [k/K, (k + 1 - δ)/K] to k/K, for K = `cells` and 0 ≤ k < K.

    It is linear on the strips between those intervals, 0 left of them all and 1 from x = 1 on.
    Without its `last_step` it stays at (K - 1)/K instead, so the last cell includes x = 1.
    `delta`, a strip's share of its cell, is a number in (0, 1] or a sympy expression.

    The variants are one function. `"repaired"` has depth 3, width K and weights up to 1/δ;
    `"printed"` has weights up to K/δ; `"shallow"` has depth 2, width 2K and weights up to 1/δ.

    >>> from lemmaformer.evaluate import forward
    >>> print(*forward(staircase(4, 0.1), [[0.2, 0.2375, 0.6, 1]])[0])
    0 1/8 1/2 1
    """
    one_of("the variant", variant, "repaired", "printed", "shallow")
    K, delta = whole("the number of cells", cells), scalar(delta)
    if isinstance(delta, Fraction) and not 0 < delta <= 1:
        raise InputError(
            f"delta is a strip's share of its cell, so it must lie in (0, 1], "
            f"not at {short_text(delta)}."
        )
    (x,) = variables(1)
    height = Fraction(1, K)

    def ramp(end: Fraction) -> Linear:
        if variant == "printed":
            return relu(1 - relu(K * (end - x) / delta)) / K
        if variant == "repaired":
            return relu(height - relu((end - x) / delta))
        return relu((x - end) / delta + height) - relu((x - end) / delta)

    ends = [k * height for k in range(1, K + 1 if last_step else K)]
    return block([x], [total(map(ramp, ends))], depth=2 if variant == "shallow" else 3)
