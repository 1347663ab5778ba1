"""The product of two numbers (Lemma 10 of Lai & Sun), by Yarotsky's sawtooth.

With u = |x + y| / 2B and v = |x - y| / 2B, both in [0, 1], xy = B² (u² - v²). To square u, start
from the chord a = u, and subtract ever finer sawteeth t. At level s the teeth have the height
h = 4^(-s), and a - u² = t (1 - t/h), which lies between 0 and h/4. One fold,

    t ← relu(t) / 2 - relu(t - h/2),        a ← relu(a) - t,

doubles the teeth, quarters their height, and keeps that identity. It takes three neurons, with
no weight above 1. The two squares err in the same direction, so after m folds their difference
errs by at most 4^(-m-1).

For u > 1 the first fold makes t negative, and the next sets it to 0. So a = (3u - 1)/2 there,
and outside its square the product grows only linearly.
"""

from fractions import Fraction
from math import ceil
from typing import Any

from lemmaformer.network import FeedForward, Linear, block, relu, variables
from lemmaformer.network.arguments import positive, whole
from lemmaformer.network.scalars import scalar

MAX_LEVELS = 10_000


def product(eps: Any, *, bound: Any = 1) -> FeedForward:
    """Build a block within `eps` of xy, for x and y in [-B, B], where B = `bound`.

    It has width at most 6 and depth `product_levels(eps, bound=B)` + 2, and for B ≥ 1 no weight
    above B². It is exactly 0 where x or y is 0. `product_error` gives its largest error, and
    `product_magnitude` bounds it outside the square.

    >>> from lemmaformer.evaluate import apply
    >>> (z,) = apply(product(1e-6, bound=2), [1.5, -0.7])
    >>> round(float(z), 6)
    -1.05
    """
    return folded_product(product_levels(eps, bound=bound), bound)


def product_levels(eps: Any, *, bound: Any = 1) -> int:
    """Return the least number m of folds for which B² / 4^(m+1) ≤ `eps`.

    >>> product_levels("1/16"), product_levels("1/17")
    (1, 2)
    """
    ratio = ceil(positive("the bound", bound) ** 2 / (4 * positive("eps", eps)))
    levels = ((ratio - 1).bit_length() + 1) // 2
    return whole("the number of folds that eps needs", levels, least=0, most=MAX_LEVELS)


def product_error(eps: Any, *, bound: Any = 1) -> Fraction:
    """Return the largest error of `product(eps, bound=bound)` on its square. It is attained.

    >>> product_error(0.01)
    Fraction(1, 256)
    """
    return positive("the bound", bound) ** 2 / 4 ** (product_levels(eps, bound=bound) + 1)


def product_magnitude(reach: Any, *, bound: Any = 1) -> Fraction:
    """Return max(B², 3BB'/2), which bounds |product| on [-B', B']² for B' = `reach` and any eps.

    >>> product_magnitude(1000, bound=2)
    Fraction(3000, 1)
    """
    B = positive("the bound", bound)
    return max(B**2, 3 * B * positive("the reach", reach) / 2)


def folded_product(levels: int, bound: Any) -> FeedForward:
    """Build the product with a given number of folds. `bound` may be a sympy expression."""
    B = scalar(bound)
    x, y = variables(2)
    u, v = (relu(z / (2 * B)) + relu(-z / (2 * B)) for z in (x + y, x - y))
    return block([x, y], [(_squared(u, levels) - _squared(v, levels)) * B**2])


def square(levels: int) -> FeedForward:
    """Build the interpolant of u² on [0, 1] at the multiples of 2^(-levels)."""
    (u,) = variables(1)
    return block([u], [_squared(u, levels)])


def fold(tooth: Linear, chord: Linear, height: Any) -> tuple[Linear, Linear]:
    """Return the next level's sawtooth and interpolant. `tooth` has teeth of this `height`."""
    finer = relu(tooth) / 2 - relu(tooth - height / 2)
    return finer, relu(chord) - finer


def _squared(u: Linear, levels: int) -> Linear:
    tooth = chord = u
    for level in range(levels):
        tooth, chord = fold(tooth, chord, Fraction(1, 4**level))
    return chord
