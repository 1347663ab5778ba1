"""Exact sparse weights, the layers made of them, and ways to build, combine and measure those."""

from lemmaformer.network.composition import compose, deepen, parallel
from lemmaformer.network.layers import (
    Affine,
    Attention,
    ClaimedError,
    Embedding,
    FeedForward,
    Head,
    Transformer,
)
from lemmaformer.network.matrix import Matrix
from lemmaformer.network.ordinary import (
    Activation,
    Norm,
    OrdinaryTransformer,
    Readout,
    Residual,
    SelfAttention,
)
from lemmaformer.network.scalars import rational
from lemmaformer.network.sizes import Sizes, measure
from lemmaformer.network.wiring import Linear, block, head, keep, relu, total, variables, wire

__all__ = [
    "Activation",
    "Affine",
    "Attention",
    "ClaimedError",
    "Embedding",
    "FeedForward",
    "Head",
    "Linear",
    "Matrix",
    "Norm",
    "OrdinaryTransformer",
    "Readout",
    "Residual",
    "SelfAttention",
    "Sizes",
    "Transformer",
    "block",
    "compose",
    "deepen",
    "head",
    "keep",
    "measure",
    "parallel",
    "rational",
    "relu",
    "total",
    "variables",
    "wire",
]
