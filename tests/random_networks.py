"""Networks with non-uniform attention: seeded random ones with several heads, and a plain one."""

import random
from fractions import Fraction
from itertools import pairwise

from hypothesis import strategies as st

from lemmaformer.network import (
    Activation,
    Affine,
    Attention,
    Embedding,
    FeedForward,
    Head,
    Matrix,
    Norm,
    OrdinaryTransformer,
    Readout,
    Residual,
    SelfAttention,
    Transformer,
    block,
    compose,
    head,
    variables,
)

generators = st.integers(0, 10**6).map(random.Random)


def number(rng):
    return Fraction(rng.randint(-6, 6), rng.choice([3, 4, 7, 8]))


def matrix(rng, height, width, density=0.7):
    places = [(i, j) for i in range(height) for j in range(width) if rng.random() < density]
    return Matrix((height, width), {place: number(rng) for place in places})


def point(rng, d, n):
    return [[number(rng) for _ in range(n)] for _ in range(d)]


def feedforward(rng, inputs, outputs, widths=None, density=0.7):
    if widths is None:
        widths = [rng.randint(0, 4) for _ in range(rng.randint(0, 2))]
    sides = [inputs, *widths, outputs]
    return FeedForward(
        [Affine(matrix(rng, b, a, density), matrix(rng, b, 1)) for a, b in pairwise(sides)]
    )


def attention(rng, d, uniform=False, heads=None):
    def head():
        size, keys = rng.randint(1, 3), rng.randint(1, 3)
        K = Matrix((keys, d)) if uniform else matrix(rng, keys, d)
        return Head(matrix(rng, d, size), matrix(rng, size, d), K, matrix(rng, keys, d))

    return Attention(d, [head() for _ in range(rng.randint(0, 3) if heads is None else heads)])


def transformer(rng, d=2, n=3, outputs=2, uniform=False, length=None):
    sides = [
        rng.randint(1, 4) for _ in range(1 + (rng.randint(0, 2) if length is None else length))
    ]
    layers = []
    for a, b in pairwise(sides):
        layers += [feedforward(rng, a, b), attention(rng, b, uniform)]
    embedding = Embedding(matrix(rng, sides[0], d), matrix(rng, sides[0], n))
    return Transformer(embedding, [*layers, feedforward(rng, sides[-1], outputs)])


def ordinary(rng, d=2, n=3, outputs=2, width=4, length=1, symmetric=False):
    """Norms first or last, with any activation, and perhaps positions, a mask and a readout."""

    def affine(height, columns=width):
        return Affine(matrix(rng, height, columns), matrix(rng, height, 1))

    layers = []
    for _ in range(length):
        causal = rng.random() < 0.5 and not symmetric
        heads = SelfAttention(*(affine(width) for _ in "QKVO"), rng.choice([1, 2]), causal)
        activation = Activation(rng.choice(["relu", "gelu", "gelu_tanh"]))
        for branch in [heads], [affine(3), activation, affine(width, 3)]:
            gain, bias = matrix(rng, width, 1, 1), matrix(rng, width, 1)
            norm = Norm(gain, bias, Fraction(1, 100), centred=rng.random() < 0.5)
            first = rng.random() < 0.5
            layers += [Residual([norm, *branch])] if first else [Residual(branch), norm]
    layers += rng.choice([[], [Readout()], *[[Readout(n - 1)]] * (not symmetric)])
    B = Matrix.from_rows([number(rng)] * n for _ in range(width))
    embedding = Embedding(matrix(rng, width, d, 1), B if symmetric else matrix(rng, width, n))
    return OrdinaryTransformer(embedding, [*layers, affine(outputs)])


def layered(*layers):
    """A block from the rows of its matrices, each row with its bias last."""
    return FeedForward(
        [
            Affine(Matrix.from_rows(r[:-1] for r in rows), Matrix.column(r[-1] for r in rows))
            for rows in layers
        ]
    )


def soft_maximum(sharpness, tokens=2):
    """Each token gets the mean of x, weighted by exp(sharpness * x)."""
    (x,) = variables(1)
    v, one, y = stream = variables(3)
    mean = head(stream, values=[v], into=[y], keys=[v * sharpness], queries=[one])
    layers = block([x], [x, 1, 0]), Attention(3, [mean]), block(stream, [y])
    return compose(Embedding.identity(1, tokens), *layers)
