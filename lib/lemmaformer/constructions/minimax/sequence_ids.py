"""One number for each sequence of token ids, whatever their order (Lemma 20 of Lai & Sun).

Tokens are (x, 1, y, z). In each of n rounds, attention puts the soft maximum of x in y (Lemma 18),
and a block adds w_l·y to z and resets to 0 every x that equals y (Lemma 17). So z ends near w·x̄,
where x̄ lists the different values of x, largest first, padded with zeros. The vector w is
Lemma 16's direction for the x̄ of the N sequences, stretched by P so that they end 2 apart.

As printed this has two flaws: x̄ forgets how often a value occurs, and an id below 2 cannot be
told from a token that was reset. The repair has the same size. It adds 2 to every id. And the
second head, idle in the paper, adds the mean of x to the constant row, so that a round can also
add v_l·s_l to z, where s_l is the sum of the ids that remain. The vector (x̄, s) determines the
multiset, and (w, v) is Lemma 16's direction in 2n dimensions.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, Literal, TypeAlias

import sympy

from lemmaformer.constructions.minimax.direction import direction
from lemmaformer.constructions.minimax.elimination import elimination
from lemmaformer.constructions.minimax.rounding import Bounds, formula, positive, round_down
from lemmaformer.constructions.minimax.soft_maximum import maximum_head, sharpness
from lemmaformer.constructions.sequences import exact_rows
from lemmaformer.errors import InputError
from lemmaformer.network import (
    Attention,
    Embedding,
    FeedForward,
    Transformer,
    block,
    head,
    keep,
    relu,
    variables,
    wire,
)
from lemmaformer.network.arguments import one_of

Variant: TypeAlias = Literal["repaired", "printed"]


def lift(variant: Variant) -> int:
    """Return what a variant adds to every token id before the rounds."""
    one_of("the variant", variant, "repaired", "printed")
    return 2 if variant == "repaired" else 0


def stretch(n: Any, N: Any, variant: Variant) -> Any:
    """Return the length P of the vector of weights, as a formula."""
    dimension = 2 * n if lift(variant) else n
    return 3 * N**2 * sympy.sqrt(2 * sympy.pi * dimension) / 8


def sequence_bounds(n: Any, N: Any, radius: Any, *, variant: Variant = "repaired") -> Bounds:
    """Return the bounds of Lemma 20, for N sequences of n ids in [0, 2·`radius`]."""
    P, top = stretch(n, N, variant), 2 * formula(radius) + lift(variant)
    t = sharpness(n, top / 2, P)
    if variant == "printed":
        return Bounds(P * top * sympy.sqrt(n) + sympy.S.Half, sympy.Max(top, P), t)
    return Bounds(P * top * sympy.sqrt(n * (1 + n**2)), sympy.Max(top, n * P), t)


def profile(ids: Sequence[Fraction], variant: Variant) -> list[Fraction]:
    """Return what the rounds see of a sequence: x̄, and in the repair also s.

    >>> profile([4, 2, 4], "printed"), profile([4, 2, 4], "repaired")
    ([4, 2, 0], [6, 4, 0, 16, 4, 0])
    """
    remaining = [x + lift(variant) for x in ids]
    maxima, sums = [], []
    for _ in ids:
        maxima.append(max(remaining))
        sums.append(sum(remaining[1:], remaining[0]))
        remaining = [x - x if x == maxima[-1] else x for x in remaining]
    return maxima + sums if variant == "repaired" else maxima


def entry_block(variant: Variant) -> FeedForward:
    """Build the first block, which lifts x and passes on the other, nonnegative rows."""
    x, *others = stream = variables(4)
    return block(stream, [relu(x) + lift(variant), *map(relu, others)])


def round_attention(t: Any, variant: Variant) -> Attention:
    """Build the attention of a round: (x, 1, 0, z) ↦ (x, 1 + mean x, soft maximum, z)."""
    x, one, _, _ = stream = variables(4)
    second = head(stream, values=[x], into=[one]) if lift(variant) else head(stream)
    return Attention(4, [maximum_head(stream, t), second])


def round_block(top: Any, w: Any, v: Any, *, last: bool = False) -> FeedForward:
    """Build the block of a round, for ids in [0, `top`]. It adds w·y + v·(mean x) to z."""
    x, one, y, z = stream = variables(4)
    tally = keep(z + y * w + (one - 1) * v)
    if last:
        return block(stream, [tally], depth=2)
    (found,) = wire(elimination(top / 2), [x, y])
    return block(stream, [relu(relu(x) - 2 * found), 1, 0, tally], depth=3)


def rounds(
    ids: Sequence[Sequence[Fraction]], radius: Fraction, variant: Variant
) -> list[Attention | FeedForward]:
    """Build the n rounds for sequences of ids in [0, 2·`radius`]. They expect the ids lifted."""
    N, n = len(ids), len(ids[0])
    P, top = round_down(stretch(n, N, variant)), 2 * radius + lift(variant)
    attention = round_attention(round_down(sharpness(n, top / 2, P)), variant)
    weights = [P * entry for entry in direction(profile(x, variant) for x in ids)]
    on_maxima, on_sums = weights[:n], weights[n:] or [Fraction(0)] * n
    layers: list[Attention | FeedForward] = []
    for number, (w, v) in enumerate(zip(on_maxima, on_sums, strict=True), start=1):
        layers += [attention, round_block(top, w, n * v, last=number == n)]
    return layers


def sequence_ids(ids: Iterable[Any], *, radius: Any, variant: Variant = "repaired") -> Transformer:
    """Build the Transformer (x, 1, 0, 0) ↦ z, which gives every token its sequence's id.

    `ids` holds N lists of n numbers in [0, 2·`radius`], any two equal or at least 2 apart.
    Sequences that differ by more than their order get ids at least 2 apart. The printed variant
    is sure to do so only if no sequence repeats an id, and no id is below 2.
    """
    table = exact_rows(ids, "ids")
    r = positive(radius, "the radius")
    values = sorted({x for row in table for x in row})
    if values[0] < 0 or values[-1] > 2 * r or any(b - a < 2 for a, b in pairwise(values)):
        raise InputError(
            "token ids must lie between 0 and twice the radius, any two equal or at least 2 apart."
        )
    layers = rounds(table, max(round_down(r), values[-1] / 2), variant)
    return Transformer(Embedding.identity(4, len(table[0])), [entry_block(variant), *layers])
