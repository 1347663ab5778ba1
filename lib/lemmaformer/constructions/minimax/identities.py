"""Layers that change nothing (Lemmas 11 and 12 of Lai & Sun).

They let one branch of a network wait while another works. A block has no skip connection, so it
carries a value as relu(x) - relu(-x). Attention has one, so it only has to add nothing.
"""

from lemmaformer.network import Attention, FeedForward, block, head, keep, variables
from lemmaformer.network.arguments import whole


def identity_block(dimension: int = 1) -> FeedForward:
    """Build the identity as a block: depth 2, width 2·`dimension`, all weights ±1.

    >>> from lemmaformer.evaluate import forward
    >>> print(*forward(identity_block(), [[-3, 0.5]])[0])
    -3 1/2
    """
    x = variables(whole("the dimension", dimension))
    return block(x, [keep(entry) for entry in x])


def identity_attention(dimension: int = 1) -> Attention:
    """Build the identity as an attention layer: one head of size 1, all weights 0.

    >>> from lemmaformer.evaluate import forward
    >>> print(*forward(identity_attention(), [[-3, 0.5]])[0])
    -3 1/2
    """
    stream = variables(whole("the dimension", dimension))
    return Attention(len(stream), [head(stream)])
