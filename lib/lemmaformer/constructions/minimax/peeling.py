"""One Transformer for both cases of Lemma 7 of Lai & Sun: the labels at X, and at X + E.

The paper's construction gives X and X + E different context ids, and its last block has room for
only one set of knots. Here both get the same ids. The embedding's bias puts token k, counted from
0, at g = h + kL, where h in [0, L - 1] is its token id. Each of n stages adds a multiple of the
mean of g to a tally, and lowers g by L with a ReLU, which wipes out one more token. A token that
survives adds 2. So token k ends with z + 2k, where z is a linear function of the token ids.

Adding E therefore moves z by the same amount for every sequence. The mean p of all entries shows
whether E was added, and if so the last block takes that amount off. All attention is uniform, so
the ids are rational, and the labels are met exactly.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import sympy

from lemmaformer.constructions.minimax.direction import direction, dot
from lemmaformer.constructions.minimax.interpolation import interpolation
from lemmaformer.constructions.minimax.rounding import positive, round_down
from lemmaformer.constructions.minimax.sequence_ids import stretch
from lemmaformer.constructions.minimax.token_ids import token_ids
from lemmaformer.constructions.sequences import consistent_contexts, exact_matrices, tokens_of
from lemmaformer.errors import InputError
from lemmaformer.network import (
    Attention,
    Embedding,
    FeedForward,
    Matrix,
    Transformer,
    block,
    compose,
    head,
    keep,
    rational,
    relu,
    total,
    variables,
)


def peeling_block(length: Any, w: Any) -> FeedForward:
    """Build the block of a stage, on tokens (g, mean of g, tally, p, mean of p).

    It lowers g by `length`, and adds to the tally w times the mean of g, and 2 if g survives.
    """
    g, mean, tally, p, _ = stream = variables(5)
    lowered = relu(g - length)
    survives = relu(g - length + 1) - lowered
    return block(stream, [lowered, 0, keep(tally + mean * w) + 2 * survives, keep(p), 0], depth=3)


def one_network(
    sequences: Iterable[Any], labels: Iterable[Any], *, radius: Any, separation: Any
) -> Transformer:
    """Build a Transformer that returns the labels exactly, both at each X and at X + E.

    The arguments are as for `memorizer`. E adds 3kr/√d to every entry of token k = 1, …, n, and
    must be rational. The labels need not be consistent, since the embedding sees positions.

    >>> from lemmaformer.evaluate import forward
    >>> network = one_network([[[1, 1]], [[0, 1]]], [[[5, 6]], [[7, 8]]], radius=1, separation=1)
    >>> print(*forward(network, [[1, 1]])[0], *forward(network, [[1 + 3, 1 + 6]])[0])
    5 6 5 6
    """
    inputs, outputs = exact_matrices(sequences), exact_matrices(labels, "labels")
    consistent_contexts(inputs, outputs, positions=True)
    N, d, n = len(inputs), len(inputs[0]), len(inputs[0][0])
    exact_unit = positive(radius, "the radius") / sympy.sqrt(d)
    if not exact_unit.is_Rational:
        raise InputError(
            f"with the radius {radius}, the positional encoding is irrational. "
            f"Give a rational multiple of sqrt({d})."
        )
    unit = rational(exact_unit)

    # Lemma 19's neuron, shifted so that the ids of encoded tokens are not negative either.
    neuron = token_ids(inputs, radius=radius, separation=separation).affine[0]
    (along,) = neuron.W.to_rows()
    centre = (3 * n + 1) * neuron.b[0, 0]
    length = 2 * centre + 1
    bias = [[k * length * u / (unit * dot(along, along)) for k in range(n)] for u in along]
    embedding = Embedding(Matrix.diagonal([1 / unit] * d), Matrix.from_rows(bias))
    x = variables(d)
    start = total(entry * (unit * u) for entry, u in zip(x, along, strict=True)) + centre
    first = block(x, [relu(start), 0, 0, keep(total(x) / d), 0])

    ids = [[dot(along, token) + centre for token in tokens_of(X)] for X in inputs]
    profiles = [_remaining(row, length) for row in ids]
    w = [n * round_down(stretch(n, N, "printed")) * entry for entry in direction(profiles)]
    shift = dot(w, _remaining([3 * k * unit * sum(along) for k in range(1, n + 1)], 0))
    offset = sum(map(sum, bias)) / (d * n)

    g, mean, tally, p, height = stream = variables(5)
    means = [head(stream, values=[a], into=[b], size=3) for a, b in [(g, mean), (p, height)]]
    averaging = Attention(5, [*means, head(stream, size=3)])
    stages = [layer for w_l in w[:-1] for layer in (averaging, peeling_block(length, n * w_l))]
    encoded = relu(height - offset - 1) - relu(height - offset - 2)
    last = block(stream, [keep(tally + mean * (n * w[-1])) - encoded * shift])

    points = {
        dot(w, profile) + 2 * k: label
        for profile, Y in zip(profiles, outputs, strict=True)
        for k, label in enumerate(tokens_of(Y))
    }
    lookup = interpolation(list(points), *zip(*points.values(), strict=True))
    return compose(embedding, first, *stages, averaging, last, lookup)


def _remaining(ids: Sequence[Fraction], length: Any) -> list[Fraction]:
    """Return the sum of g at each stage."""
    left = (enumerate(ids[stage:]) for stage in range(len(ids)))
    return [sum((h + k * length for k, h in tokens), Fraction(0)) for tokens in left]
