"""Polynomials on [-1, 1]^D with ball coefficients, and their Chebyshev form.

The library computes with two kinds of polynomial. Exact ones are python-flint's `fmpq_mpoly` (see
`network.enclosed`). These are the other kind, because flint has no polynomial in several variables
over balls. Public functions and tables spell either as plain exponents and fractions.

A monomial's exponents are packed into one integer, a byte each, so that multiplying monomials
is adding integers.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import comb

from flint import arb, fmpz_poly

from lemmaformer.checker.bounds.intervals import ZERO

Terms = dict[int, arb]

MAX_ORDER = 255


def pack(exponents: Sequence[int]) -> int:
    return int.from_bytes(bytes(exponents), "little")


def unpack(monomial: int, dimension: int) -> tuple[int, ...]:
    return tuple(monomial.to_bytes(dimension, "little"))


@lru_cache(maxsize=1 << 16)
def degree_of(monomial: int) -> int:
    return sum(monomial.to_bytes((monomial.bit_length() + 7) // 8))


def linear(axis: int) -> int:
    """The monomial t_axis."""
    return 1 << 8 * axis


def norm(terms: Mapping[int, arb]) -> arb:
    """The sum of the coefficients' sizes, which bounds the polynomial in either basis."""
    return sum(map(abs, terms.values()), ZERO).upper()


def subtract(p: Terms, q: Terms) -> Terms:
    return p | {monomial: p.get(monomial, ZERO) - c for monomial, c in q.items()}


def substitute(terms: Terms, axis: int, offset: arb, slope: arb) -> Terms:
    """The polynomial with offset + slope * t in place of the variable t of this axis."""
    unit, result = linear(axis), Terms()
    rows: dict[int, list[arb]] = {}
    for monomial, c in terms.items():
        k = monomial // unit & MAX_ORDER
        if k not in rows:
            rows[k] = [comb(k, j) * offset**j * slope ** (k - j) for j in range(k + 1)]
        for j, weight in enumerate(rows[k]):
            lower = monomial - j * unit
            result[lower] = result.get(lower, ZERO) + c * weight
    return result


def at_vertex(terms: Terms, signs: Sequence[int]) -> arb:
    """The value at a point whose coordinates are -1, 0 or 1."""
    vanishing = pack([MAX_ORDER * (sign == 0) for sign in signs])
    negative = pack([sign < 0 for sign in signs])
    kept = ((m, c) for m, c in terms.items() if not m & vanishing)
    return sum((-c if (m & negative).bit_count() % 2 else c for m, c in kept), ZERO)


def to_chebyshev(terms: Terms) -> Terms:
    """The coefficients of the same polynomial in the basis T_a(t_1) T_b(t_2) ..."""
    return _change_basis(terms, True)


def from_chebyshev(terms: Terms) -> Terms:
    return _change_basis(terms, False)


def conversion_work(terms: Terms) -> int:
    """The multiplications that `to_chebyshev` takes."""
    return sum(len(_expansion(monomial, True)) for monomial in terms)


def _change_basis(terms: Terms, forwards: bool) -> Terms:
    result = Terms()
    for monomial, c in terms.items():
        for other, weight in _expansion(monomial, forwards):
            result[other] = result.get(other, ZERO) + c * weight
    return result


@lru_cache(maxsize=1 << 16)
def _expansion(monomial: int, forwards: bool) -> tuple[tuple[int, arb], ...]:
    """One element of a basis in the other. The weights are exact, whatever the precision."""
    weights, halvings = {0: 1}, 0
    for axis, k in enumerate(unpack(monomial, (monomial.bit_length() + 7) // 8)):
        if not k:
            continue
        if forwards:  # (2 cos a)^k is the sum over j of C(k, j) cos((k - 2j) a).
            row = {k - 2 * j: comb(k, j) * (1 + (2 * j < k)) for j in range(k // 2 + 1)}
            halvings += k
        else:
            row = {j: int(c) for j, c in enumerate(fmpz_poly.chebyshev_t(k).coeffs()) if c}
        weights = {m + j * linear(axis): w * c for m, w in weights.items() for j, c in row.items()}
    return tuple((m, arb((w, -halvings))) for m, w in weights.items())
