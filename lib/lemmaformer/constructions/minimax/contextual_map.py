"""One number for each token in its context (Lemma 14 of Lai & Sun).

The context id is (2r' + 1)·z + x, where x in [0, 2r'] is the token's id (Lemma 19) and z is its
sequence's id (Lemma 20). Like the digits of a number, the two cannot disturb each other: context
ids are at least 2 apart as soon as x or z differs. A fifth row carries x past the rounds.

Lemma 19's weights are bounded by r' only if r ≥ 1. Shorter tokens are first enlarged by the
embedding, which changes neither r/φ nor any bound of the lemma.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import sympy

from lemmaformer.constructions.minimax.rounding import Bounds, positive, round_down
from lemmaformer.constructions.minimax.sequence_ids import Variant, lift, rounds, sequence_bounds
from lemmaformer.constructions.minimax.token_ids import id_radius, token_ids
from lemmaformer.constructions.sequences import Rows, exact_matrices
from lemmaformer.errors import InputError
from lemmaformer.evaluate import Balls, Evaluator
from lemmaformer.network import (
    Attention,
    Embedding,
    FeedForward,
    Matrix,
    Transformer,
    block,
    compose,
    head,
    parallel,
    rational,
    relu,
    variables,
    wire,
)


def context_bounds(
    d: Any, n: Any, N: Any, radius: Any, separation: Any, *, variant: Variant = "repaired"
) -> Bounds:
    """Return R, B_FF and B_SA of Lemma 14. R holds wherever all tokens have norm at most r."""
    r = id_radius(d, n, N, radius, separation)
    inner = sequence_bounds(n, N, r, variant=variant)
    feedforward = sympy.Max(2 * r + 1, inner.feedforward)
    return Bounds((2 * r + 1) * (inner.magnitude + 1), feedforward, inner.attention)


def contextual_map(
    sequences: Iterable[Any], *, radius: Any, separation: Any, variant: Variant = "repaired"
) -> Transformer:
    """Build a Transformer that gives each token of these sequences a context id.

    The tokens must have norm at most `radius`, any two equal or at least `separation` apart. Two
    ids are more than 2 apart, unless the tokens are equal and so are their sequences, up to
    order. The printed variant can fail where a sequence repeats a token; on sequences that
    carry Lemma 7's positional encoding it is right.
    """
    matrices = exact_matrices(sequences)
    N, d, n = len(matrices), len(matrices[0]), len(matrices[0][0])
    r, phi = positive(radius, "the radius"), positive(separation, "the separation")
    zoom = math.ceil(1 / round_down(r))
    embedding = Embedding(Matrix.diagonal([zoom] * d), Matrix((d, n)))
    enlarged = [[[zoom * entry for entry in row] for row in X] for X in matrices]
    identify = token_ids(enlarged, radius=zoom * r, separation=zoom * phi)
    r_prime = round_down(id_radius(d, n, N, r, phi))

    token = variables(d)
    x, *others = wire(identify, token)
    first = block(token, [x + lift(variant), *others, x])
    run = Evaluator(identify)
    layers = rounds([run(X)[0] for X in enlarged], r_prime, variant)
    return compose(embedding, first, *map(with_carrier, layers), two_digits(r_prime))


def two_digits(r_prime: Any) -> FeedForward:
    """Build the affine map (z, x) ↦ (2r' + 1)·z + x."""
    z, x = variables(2)
    return block([z, x], [z * (2 * r_prime + 1) + x])


def with_carrier(layer: Attention | FeedForward) -> Attention | FeedForward:
    """Add a last row that a layer passes on unchanged. It must not be negative."""
    (x,) = variables(1)
    if isinstance(layer, Attention):
        return parallel(layer, Attention(1, [head([x])]))
    return parallel(layer, block([x], [relu(x)], depth=layer.depth))


def context_ids(network: Transformer, sequences: Iterable[Any], *, tolerance: Any) -> Rows:
    """Return the network's output at each token of each sequence, within `tolerance`.

    Context ids pass through softmax, so they are irrational. The network runs in ball
    arithmetic, at a precision that is raised until each ball is narrower than half the
    tolerance, and the midpoint is rounded to a binary grid that is finer than the tolerance.
    """
    if rational(tolerance) <= 0:
        raise InputError(f"the tolerance must be positive, not {tolerance}.")
    grid = 2 ** math.ceil(1 / rational(tolerance)).bit_length()
    run, balls = Evaluator(network), Balls(256)

    def rounded(X: Any) -> list[Fraction] | None:
        with balls.active():
            scaled = [ball * grid + 0.5 for ball in run(X, balls)[0]]
            if not all(ball.is_finite() and ball.rad() < 0.5 for ball in scaled):
                return None
            return [Fraction(int(ball.mid().floor().unique_fmpz()), grid) for ball in scaled]

    ids = []
    for X in sequences:
        while (row := rounded(X)) is None:
            balls = Balls(2 * balls.bits)
        ids.append(row)
    return ids
