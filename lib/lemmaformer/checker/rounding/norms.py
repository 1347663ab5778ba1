"""What rounding does to LayerNorm, RMSNorm and GELU.

A runtime computes one mean and one scale for a token, and then gain·scale·(x − mean) + bias for
each entry. `formats` says how accurate each of the three must be.
"""

from typing import Any

import numpy as np

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.rounding.formats import GELU_ROUNDINGS, NORM_ROUNDINGS, Format
from lemmaformer.checker.rounding.outwards import around, blur, down, plus_up, up
from lemmaformer.checker.rounding.values import Tracked

# Both forms of GELU lie between ReLU and so much below it, and are no steeper than this.
_GELU_DIP, _GELU_SLOPE = 0.171, 1.13


def scale_error(share: Array, format: Format) -> Array:
    """The relative error of a computed 1/√v, if v is off by this share of itself."""
    first_order = up(share / 2 + format.gamma(NORM_ROUNDINGS))
    return np.where(first_order < 1 / 8, up(first_order / (1 - 3 * first_order)), np.inf)


def normalized(
    X: Tracked, gain: Tracked, bias: Tracked, eps: Any, centred: bool, format: Format
) -> tuple[Tracked, Array]:
    """The norm's output, and a bound on all that is computed on the way.

    Before its gain, it divides differences by at least the least deviation σ of a token. Its
    Jacobian is (I − n nᵀ/d)/σ, after the centring, where n is the normalized token.
    """
    d, (least_eps, most_eps), X0 = len(X.low), around([eps]), X.afresh()
    U = _centred(X0) if centred else X0
    clear = np.maximum(np.maximum(U.low, -U.high), 0)
    least = down(down((clear * clear).mean(0)) + least_eps)
    steepest = up(1 / np.sqrt(least))
    flattest = down(1 / np.sqrt(up((U.size * U.size).mean(0) + most_eps)))
    low, high = (
        np.minimum(np.where(x > 0, up(x * steepest), -down(-x * flattest)), up(np.sqrt(d)))
        for x in (-U.low, U.high)
    )
    size, length = np.maximum(low, high), _length(X.error)
    incoming = up(X.error + centred * up(X.error.mean(0)) + size * up(length / np.sqrt(d)))
    incoming = np.minimum(up(np.minimum(incoming, length) * steepest), 2 * size)

    squares, summing = up((X.reach * X.reach).sum(0)), format.gamma(2 * d + 8)
    underflow = format.tiny * (2 * d + 8)
    scale = scale_error(up(up(summing * squares / d + underflow) / least), format)
    largest = X.reach.max(0)
    mean = centred * up(summing * largest + underflow)
    terms = up(up(X.reach + centred * largest + mean) * up(steepest * (1 + scale)))
    own = up(scale * size + up(mean * (1 + scale)) * steepest)
    last = format.gamma(NORM_ROUNDINGS) * up(gain.reach * terms + bias.reach)
    lost = NORM_ROUNDINGS * format.tiny * up((1 + gain.reach) * (1 + terms + 2 * largest))
    ends = [g * n for g in (gain.low, gain.high) for n in (-low, high)]
    doubt = blur(gain.size * size + bias.size, 2)
    Y = Tracked(
        np.minimum.reduce(ends) + bias.low - doubt,
        np.maximum.reduce(ends) + bias.high + doubt,
        up(gain.size * up(incoming + own) + last + lost),
    )
    return Y, up(4 * squares + most_eps + (1 + gain.reach) * (terms + steepest) + bias.reach)


def gelu(X: Tracked, format: Format) -> Tracked:
    """Either form of GELU."""
    low, high = -plus_up(-np.maximum(X.low, 0), _GELU_DIP), np.maximum(X.high, 0)
    own = format.gamma(GELU_ROUNDINGS) * X.reach + 4 * format.tiny
    return Tracked(low, high, up(_GELU_SLOPE * X.error + own))


def _centred(X: Tracked) -> Tracked:
    """An entry less the mean rises with that entry, and falls with the others."""
    d, doubt = len(X.low), blur(3 * X.size.max(0), len(X.low) + 4)
    low = X.low - (X.high.sum(0) - X.high + X.low) / d - doubt
    return Tracked(low, X.high - (X.low.sum(0) - X.low + X.high) / d + doubt, X.error)


def _length(sizes: Array) -> Array:
    """The Euclidean length over the features. It is scaled first, lest the squares underflow."""
    largest = up(sizes.max(0))
    return up(largest * np.sqrt(up(np.square(up(sizes / largest)).sum(0))))
