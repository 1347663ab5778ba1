"""Products of many numbers, and monomials (Lemmas 13 and 9 of Lai & Sun).

The factors, padded with ones to 2^k of them, are multiplied in pairs, k times over, by Lemma 10's
product on [-2, 2]² with an error of η. If the two inputs of a product err by E ≤ 1 each, then its
output errs by at most 3E + η. So the root errs by at most (3^k - 1) η / 2, and η = 2ε / (3^k - 1)
gives ε. The printed proof ends with 3^(k-1) in that denominator, which is not enough.

A monomial is the product of its variables, each listed as often as its exponent says.
"""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, Literal

from lemmaformer.constructions.minimax.product import product
from lemmaformer.errors import InputError
from lemmaformer.network import FeedForward, block, compose, parallel, variables
from lemmaformer.network.arguments import one_of, positive, whole

MAX_FACTORS = 4096


def many_factors(
    count: int, eps: Any, *, variant: Literal["repaired", "printed"] = "repaired"
) -> FeedForward:
    """Build a block within `eps` of the product of `count` ≥ 2 numbers in [0, 1].

    With k = ⌈log₂ count⌉ it has width at most 3·2^k, weights up to 4 and depth k (m + 1) + 1,
    where m is the number of folds in one product. An `eps` above 1 is served as 1.
    The `"printed"` variant takes the paper's inner accuracy, and can miss `eps`.

    >>> from lemmaformer.evaluate import apply
    >>> (z,) = apply(many_factors(3, 1e-6), [0.9, 0.5, 0.2])
    >>> round(float(z), 6)
    0.09
    """
    one_of("the variant", variant, "repaired", "printed")
    count = whole("the number of factors", count, least=2, most=MAX_FACTORS)
    rounds = (count - 1).bit_length()
    growth = 3 ** (rounds - 1 if variant == "printed" else rounds) - 1
    if growth == 0:
        raise InputError("for two factors the printed accuracy divides by zero. Use the repair.")
    pair = product(2 * min(positive("eps", eps), Fraction(1)) / growth, bound=2)
    factors = variables(count)
    padded = block(factors, [*factors, *[1] * (2**rounds - count)])
    return compose(padded, *(parallel(*[pair] * 2**r) for r in reversed(range(rounds))))


def monomial(exponents: Iterable[int], eps: Any) -> FeedForward:
    """Build a block within `eps` of x₁^α₁ ··· x_d^α_d on the unit cube, where α = `exponents`.

    Degrees 0 and 1 are exact, with one affine map. A higher degree has the size of
    `many_factors(degree, eps)`.

    >>> from lemmaformer.evaluate import apply
    >>> (z,) = apply(monomial([2, 0, 1], 1e-6), [0.5, 0.9, 0.4])
    >>> round(float(z), 6)
    0.1
    """
    powers = [whole("an exponent", power, least=0) for power in exponents]
    if not powers:
        raise InputError("a monomial needs one exponent for each variable, and at least one.")
    degree = whole("the degree", sum(powers), least=0, most=MAX_FACTORS)
    eps = positive("eps", eps)
    x = variables(len(powers))
    factors = [variable for variable, power in zip(x, powers, strict=True) for _ in range(power)]
    listed = block(x, factors or [1])
    return listed if degree < 2 else compose(listed, many_factors(degree, eps))
