"""Deciding rigorously whether ‖M‖₂² ≤ c, for a rational matrix M.

‖M‖₂² is at most ‖M‖₁‖M‖∞ and at most the sum of the squared entries, which settles most cases.
Otherwise M is split into the blocks that share no row or column, and for each the question is
whether H = I − MMᵀ/c is positive semidefinite. Floating point suggests eigenvectors V, and ball
arithmetic encloses VᵀHV: a negative diagonal entry refutes, and strict diagonal dominance
proves. On or within rounding of the bound neither happens, and the signs of H's exact
characteristic polynomial decide.
"""

from collections import defaultdict
from fractions import Fraction

import flint
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from lemmaformer.errors import LimitError
from lemmaformer.network import Matrix
from lemmaformer.network.scalars import to_fmpq

MAX_BLOCK_ENTRIES = 1_000_000
MAX_EXACT_SIDE = 200


def norm_at_most(M: Matrix, limit: Fraction) -> bool:
    """Decide whether ‖M‖₂² ≤ limit.

    >>> M = Matrix.from_rows([[3, 4], [4, -3]])
    >>> norm_at_most(M, Fraction(25)), norm_at_most(M, 25 - Fraction(1, 10**50))
    (True, False)
    """
    return _cheap_bound(M) <= limit or all(
        _cheap_bound(block) <= limit or _decide(block, limit) for block in _blocks(M)
    )


def squared_norm_bound(M: Matrix) -> Fraction:
    """Bound ‖M‖₂² from above, to one part in a million unless a block is large.

    >>> squared_norm_bound(Matrix.from_rows([[1, 1], [0, 0]]))
    Fraction(2, 1)
    """
    return max(map(_close_bound, _blocks(M)), default=Fraction(0))


def coupled_columns(M: Matrix) -> list[set[int]]:
    """Group the nonzero columns of M, so that no row has entries in two groups."""
    groups = DisjointSet(j for _, j in M.entries)
    for (first, _), *rest in M.by_row.values():
        for j, _ in rest:
            groups.merge(first, j)
    return groups.subsets()


def _cheap_bound(M: Matrix) -> Fraction:
    rows: dict[int, Fraction] = defaultdict(Fraction)
    columns: dict[int, Fraction] = defaultdict(Fraction)
    for (i, j), weight in M.entries.items():
        rows[i] += abs(weight)
        columns[j] += abs(weight)
    squares = sum(weight * weight for weight in M.entries.values())
    row, column = (max(sums.values(), default=Fraction(0)) for sums in (rows, columns))
    return min(row * column, Fraction(squares))


def _close_bound(M: Matrix) -> Fraction:
    cheap, (height, width) = _cheap_bound(M), M.shape
    if not 1 < min(height, width) <= MAX_EXACT_SIDE or height * width > MAX_BLOCK_ENTRIES:
        return cheap
    largest = max(map(abs, M.entries.values()))
    scaled = np.array([[w / largest for w in row] for row in M.to_rows()], dtype=float)
    guess = Fraction(float(np.linalg.norm(scaled, 2)) ** 2 * (1 + 2**-20)) * largest**2
    return guess if guess < cheap and _decide(M, guess) else cheap


def _blocks(M: Matrix) -> list[Matrix]:
    groups = coupled_columns(M)
    group_of = {j: g for g, group in enumerate(groups) for j in group}
    rows: list[list[int]] = [[] for _ in groups]
    for i, ((j, _), *_) in M.by_row.items():
        rows[group_of[j]].append(i)
    return [M.part(block, list(group)) for block, group in zip(rows, groups, strict=True)]


def _decide(M: Matrix, limit: Fraction) -> bool:
    if any(weight * weight > limit for weight in M.entries.values()):
        return False
    height, width = M.shape
    if height * width > MAX_BLOCK_ENTRIES:
        raise LimitError(
            f"its step size needs the spectral norm of a {height:,}x{width:,} block, past the "
            f"limit of {MAX_BLOCK_ENTRIES:,} entries. Lower it until ‖·‖₁‖·‖∞ certifies it."
        )
    exact = flint.fmpq_mat([[to_fmpq(w) for w in r] for r in M.to_rows()])
    exact = exact if height <= width else exact.transpose()
    side, c = min(height, width), to_fmpq(limit)
    identity = flint.fmpz_mat(np.eye(side, dtype=int).tolist())

    with flint.ctx.workprec(96):
        balls = flint.arb_mat(exact)
        H = flint.arb_mat(identity) - balls * balls.transpose() / flint.arb(c)
        V = flint.arb_mat(np.linalg.eigh(np.array(H.tolist(), dtype=float))[1].tolist())
        rows = (V.transpose() * H * V).tolist()
        if any(row[i] < 0 for i, row in enumerate(rows)):
            return False
        if all(2 * row[i] > sum(map(abs, row)) for i, row in enumerate(rows)):
            return True

    if side > MAX_EXACT_SIDE:
        raise LimitError(
            f"its step size is within rounding of the bound, which is decided exactly only up to "
            f"{MAX_EXACT_SIDE} coupled coordinates, not {side:,}. Lower it by one part in 10^9."
        )
    # −H has real eigenvalues, so none is positive just when no coefficient is negative.
    return all(a >= 0 for a in (exact * exact.transpose() - identity * c).charpoly().coeffs())
