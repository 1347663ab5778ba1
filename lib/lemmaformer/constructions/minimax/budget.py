"""What Proposition 1's network promises and costs, worked out without building it.

On a cell the network computes Σ ×(ĉ, m̂) in place of Σ c·m, over C terms. Here c is a coefficient,
m ∈ [0, 1] a monomial, ĉ and m̂ are what Lemmas 7 and 9 make of them, and × is Lemma 10's product
on [-B, B]². Term by term,

    |×(ĉ, m̂) - c·m| ≤ |×(ĉ, m̂) - ĉ·m̂| + |ĉ|·|m̂ - m| + |ĉ - c|·m,

so C·(product + B·monomial + coefficient) bounds the whole error. The last share is not in the
paper, whose knots are real numbers. Ours are rational, and 64 more bits make it negligible.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, comb
from typing import Any

import sympy

from lemmaformer.constructions.minimax.contextual_map import context_bounds
from lemmaformer.constructions.minimax.product import product_levels, product_magnitude
from lemmaformer.constructions.minimax.rounding import round_up
from lemmaformer.constructions.polynomials import Grid, PiecewisePolynomial
from lemmaformer.errors import InputError, LimitError
from lemmaformer.network.arguments import positive, sides

MAX_NONZEROS = 5_000_000


@dataclass(frozen=True)
class Budget:
    """The products' range B, and the error allowed to one product, monomial and coefficient."""

    bound: Fraction
    product: Fraction
    monomial: Fraction
    coefficient: Fraction


def budget(terms: int, largest: Fraction, accuracy: Any) -> Budget:
    """Share out `accuracy` over a sum of `terms` products, with coefficients up to `largest`.

    >>> shares = budget(3, Fraction(1, 2), "0.06")
    >>> print(shares.bound, shares.product, shares.monomial)
    2 1/100 1/400
    """
    share = min(positive("the accuracy", accuracy), Fraction(1)) / terms
    bound = product_range(largest)
    return Budget(bound, share / 2, share / (4 * bound), share / 2**64)


def product_range(largest: Fraction) -> Fraction:
    """Return a whole number B above every coefficient and every monomial, each off by up to 1."""
    return Fraction(max(ceil(largest), 1) + 1)


def largest_coefficient(table: PiecewisePolynomial) -> Fraction:
    """Return the largest absolute coefficient in a table, which the paper calls C(f)."""
    return max(abs(c) for rows in table.coefficients.values() for row in rows for c in row)


def layout(shape: str | Sequence[int], table: PiecewisePolynomial) -> tuple[int, int, int]:
    """Return d, n and K, having checked that the table is one that the paper can compile."""
    d, n = sides(shape)
    K = len(table.grid.axes[0])
    if K < 2 or table.grid != Grid.at_corners(d * n, K):
        raise InputError(
            f"for the shape {d}x{n} the table must lie on Grid.at_corners({d * n}, K), "
            "with K at least 2."
        )
    if table.outputs not in (1, d * n):
        raise InputError(
            f"the table has {table.outputs} polynomials a cell. "
            f"Give 1, or one for each of the {d * n} entries."
        )
    return d, n, K


def token_radius(d: Any, n: Any) -> Any:
    """Return (3n + 1)√d, which no token of the cube exceeds once its position is added."""
    return (3 * n + 1) * sympy.sqrt(d)


def lookup_growth(d: Any, n: Any, K: Any) -> Any:
    """Return 4(nN - 1)R + 1: off the grid, Lemma 7 magnifies its labels by at most this."""
    N = K ** (d * n)
    R = context_bounds(d, n, N, token_radius(d, n), sympy.S.One / K, variant="printed").magnitude
    return 4 * (n * N - 1) * R + 1


def strip_magnitude(shape: Sequence[int], table: PiecewisePolynomial) -> Fraction:
    """Bound every output of `approximator` on the whole cube, for any δ and accuracy (step 7)."""
    largest = largest_coefficient(table)
    bound = product_range(largest)
    reach = max(round_up(lookup_growth(*layout(shape, table))) * largest, bound)
    return len(table.exponents) * product_magnitude(reach, bound=bound)


def estimate_nonzeros(
    shape: Sequence[int], *, K: int, degree: int, rows: int, accuracy: Any, uniform: bool
) -> int:
    """Estimate, from above, the nonzero weights of Theorem 1's network, or `uniform` Theorem 2's.

    `rows` is the number of output rows. Coefficients are taken to be at most 1 in size; larger
    ones only add a few layers.
    """
    d, n = shape
    D, terms = d * n, comb(degree + d * n, degree)
    shares = budget(terms, Fraction(1), accuracy)
    memorizers = rows * terms
    # The staircases feed every memorizer, and each of Lemma 8's d·n slots reads one of them.
    staircases = d * K * (6 + 2 * memorizers + 2 * n * terms)
    knots = 8 * memorizers * n * K**D
    attention = 60 * memorizers * n + terms * D * (10 * n + 12)
    products = memorizers * _product_nonzeros(shares.product)
    # A monomial of degree k takes fewer than 2k products, each finer than the whole by under k².
    factors = sum(comb(k + D - 1, k) * 2 * (k - 1) for k in range(2, degree + 1))
    monomials = factors * _product_nonzeros(shares.monomial / max(degree, 1) ** 2)
    one_copy = staircases + knots + attention + products + monomials
    return 3**D * (one_copy + 50 * rows) if uniform else one_copy


def require_buildable(
    shape: str | Sequence[int], table: PiecewisePolynomial, accuracy: Any, *, uniform: bool
) -> None:
    """Refuse a table whose network would be past the limit, before any of it is built."""
    d, n, K = layout(shape, table)
    degree, rows = max(map(sum, table.exponents)), 1 if table.outputs == 1 else d
    size = estimate_nonzeros(
        (d, n), K=K, degree=degree, rows=rows, accuracy=accuracy, uniform=uniform
    )
    if size > MAX_NONZEROS:
        raise LimitError(
            f"the network would have about {size:,} nonzero weights, past the limit of "
            f"{MAX_NONZEROS:,}. Use fewer cells, a lower degree or a smaller shape."
        )


def _product_nonzeros(eps: Fraction) -> int:
    return 18 * (product_levels(eps, bound=2) + 2)
