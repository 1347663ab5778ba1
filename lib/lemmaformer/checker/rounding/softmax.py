"""What rounding does to attention.

Let every logit be off by at most Δ, up to a shift that all share. The rounding inside `exp` counts
as such an error too. The weights then move by at most Δ/2 in total variation, and the mean of the
values by Δ/2 times their range. To this come the values' own errors, and the two long sums.
"""

from typing import Any

import numpy as np

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.rounding.formats import EXP_ULPS, SOFTMAX_BLOCK, Format
from lemmaformer.checker.rounding.outwards import blur, plus_up, up
from lemmaformer.checker.rounding.values import Tracked

_LOG_2 = 0.7  # From above.


def logit_error(
    keys: Tracked, queries: Tracked, tokens: int, format: Format, scalings: int
) -> tuple[Array, Array]:
    """Δ for each query, and a bound on all that is computed on the way to the logits.

    A runtime may spend `scalings` more roundings on each product, to scale it by at most 1.
    """
    keys = _any_token(keys)
    products = ((keys.reach > 0) & (queries.reach > 0)).sum(0)
    size = up((keys.reach * queries.reach).sum(0))
    incoming = queries.error * up(plus_up(keys.high, -keys.low) / 2) + queries.reach * keys.error
    underflow = format.tiny * (2 + scalings) * (1 + keys.reach + queries.reach)
    summing = size * format.gamma(products + scalings)
    # Subtracting the largest logit is rounded. Past the second limit, `exp` underflows anyway.
    gap = np.minimum(up(2 * (size + summing)), _LOG_2 * (format.reach + 8))
    inside = format.gamma(2) * gap + format.gamma(2 * EXP_ULPS * _blocks(tokens) + 1)
    return up((incoming + underflow).sum(0) + summing + inside), up(2 * (size + summing))


def attended(
    values: Tracked, delta: Array, tokens: int, format: Format, uniform: Any, steepness: Any
) -> Tracked:
    """The softmax mean of at most `tokens` values, whose logits are off by `delta`.

    Where `uniform` holds, all exact logits are equal. Where `steepness` is positive, they are a
    multiple of the values, of at least that size.
    """
    hull, count = _any_token(values), values.low.shape[2]
    doubt = blur(hull.size, count + 1)
    low = np.where(uniform, values.low.mean(2, keepdims=True) - doubt, hull.low)
    high = np.where(uniform, values.high.mean(2, keepdims=True) + doubt, hull.high)

    def weighted(sizes: Array) -> Array:
        """Equal weights grow by a factor of at most exp(2Δ), which is below 1 + 4Δ."""
        mean = up(up(sizes.mean(2, keepdims=True)) * (1 + 4 * delta))
        return np.where(uniform & (delta < 0.5), mean, sizes.max(2, keepdims=True))

    moved = up(np.minimum(delta / 2, 1) * plus_up(hull.high, -hull.low))
    # A steep head's mean stays within (log n + 2Δ) / steepness of the largest value. The mean
    # distance of the values from their mean is at most twice that, and it is the slope in Δ.
    below = up((_LOG_2 * tokens.bit_length() + 2 * delta) / steepness)
    moved = np.fmin(moved, up(np.minimum(2 * delta, 1) * below))
    sums = format.gamma(2 * tokens + 2 * _blocks(tokens)) * weighted(values.reach)
    underflow = 4 * (EXP_ULPS + 1) * tokens * format.tiny * (1 + hull.reach)
    error = up(moved + weighted(values.error) + sums + underflow)
    return Tracked(*np.broadcast_arrays(low, high, error))


def _any_token(X: Tracked) -> Tracked:
    low, high = X.low.min(2, keepdims=True), X.high.max(2, keepdims=True)
    return Tracked(low, high, X.error.max(2, keepdims=True))


def _blocks(tokens: int) -> int:
    return -(-tokens // SOFTMAX_BLOCK)
