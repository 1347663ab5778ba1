"""Any feedforward network of the whole input, as a Transformer (Lemma 8 of Lai & Sun).

A block sees one token, so the tokens must first be brought together. Below X stand the position
codes p = I - 1: in column k, p_j is 0 for j = k and -1 otherwise. For entries in [0, 1],

    relu(x_i + p_j) = x_ik if j = k, and 0 otherwise,

so each token writes its own entries into slots that no other token uses. One head with no keys
averages over the n tokens, and n times that average is all of X, in every column.
"""

from collections.abc import Sequence
from fractions import Fraction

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
    relu,
    variables,
)
from lemmaformer.network.arguments import whole


def flatten(network: FeedForward, *, tokens: int, embed_positions: bool = True) -> Transformer:
    """Build a Transformer whose every column is `network` of all of X, for X in the unit cube.

    `network` takes the d·n entries of X row by row, where n = `tokens`. The Transformer's size
    tuple is (2, dn), (1, dn) and the network's own, and its new weights are 1 and n. Its
    embedding appends the position codes. With `embed_positions=False` the embedding does
    nothing, and the caller appends them, as in the paper.

    >>> from lemmaformer.constructions import median
    >>> from lemmaformer.evaluate import forward
    >>> print(*forward(flatten(median(), tokens=3), [[0.5, 0.1, 0.2]])[0])
    1/5 1/5 1/5
    """
    if not isinstance(network, FeedForward):
        raise InputError(f"`flatten` takes a feedforward block, not {type(network).__name__}.")
    n = whole("the number of tokens", tokens)
    d, left_over = divmod(network.inputs, n)
    if left_over or not d:
        raise InputError(
            f"the block takes {network.inputs} inputs, which {n} tokens cannot share equally. "
            "Give it d·n inputs."
        )
    slots, sums = variables(d * n), variables(d * n)
    read = compose(block([*slots, *sums], sums), network)
    layers: Sequence[FeedForward | Attention] = (spread(d, n), gather(d, n), read)
    if not embed_positions:
        return Transformer(Embedding.identity(d + n, n), layers)
    codes = Matrix.from_rows([*[[0] * n] * d, *position_codes(n)])
    embedding = Embedding(Matrix.identity(d).placed((d + n, d)), codes)
    return Transformer(embedding, layers, domain=((Fraction(0), Fraction(1)),) * (d * n))


def position_codes(tokens: int) -> list[list[int]]:
    """Return the rows of I - 1: zeros on the diagonal, and -1 elsewhere."""
    return [[0 if j == k else -1 for k in range(tokens)] for j in range(tokens)]


def spread(features: int, tokens: int) -> FeedForward:
    """Build the block that puts a token's entries into its own of dn slots, above dn zeros."""
    x, codes = variables(features), variables(tokens)
    slots = [relu(entry + code) for entry in x for code in codes]
    return block([*x, *codes], [*slots, *[0] * len(slots)])


def gather(features: int, tokens: int) -> Attention:
    """Build the attention layer that adds each slot's sum over the tokens to the last dn rows."""
    slots, sums = variables(features * tokens), variables(features * tokens)
    stream = [*slots, *sums]
    return Attention(len(stream), [head(stream, values=slots, into=[tokens * s for s in sums])])
