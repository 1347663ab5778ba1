"""Each layer holds its values in their ranges, and passes on no more of an error than it says.

The errors are large and the format is fine, so rounding's generous terms hide no missing one.
"""

import random
from fractions import Fraction as F

import numpy as np
import pytest

import random_networks as rn
from lemmaformer import lipschitz
from lemmaformer.checker.rounding import Format
from lemmaformer.checker.rounding.propagation import ErrorPass
from lemmaformer.checker.rounding.values import Tracked
from lemmaformer.evaluate import forward_batch
from lemmaformer.network import (
    Activation,
    Affine,
    Attention,
    Embedding,
    Head,
    Matrix,
    Norm,
    OrdinaryTransformer,
    Readout,
    SelfAttention,
    compose,
)

FEATURES, BOXES, POINTS, ROUNDING = 2, 150, 40, 1e-10
FIRST, SECOND, NEITHER = (Matrix.from_rows([row]) for row in ([1, 0], [0, 1], [0, 0]))


def broken_line(rng):
    """Units that all read one number."""
    a, b = rn.number(rng), rn.number(rng)
    units = [[s * a, s * b, rn.number(rng)] for s in (1, -2, F(1, 3))]
    return rn.layered(units, [[rn.number(rng) for _ in range(4)] for _ in range(2)])


def comparator(rng):
    """A maximum and a minimum, wherever the first unit fires."""
    a, b, c = (rn.number(rng) or 1 for _ in range(3))
    units = [[a, 0, 1], [a, b, c], [-a, b, c]]
    return rn.layered(units, [[1, -1, 0, 0], [2, 0, 2, 0], [-1, 1, 0, 0]])


def attention(V, K, Q):
    return Attention(FEATURES, [Head(Matrix.column([0, 1]), V, K, Q)])


def self_attention(rng, K, causal):
    Q, V, O = (Affine(rn.matrix(rng, 2, 2, 1), rn.matrix(rng, 2, 1)) for _ in "QVO")
    return SelfAttention(Q, Affine(K, Matrix((2, 1))), V, O, 2, causal)


def norm(rng, centred):
    eps = F(1, rng.choice([1, 100]))
    return Norm(rn.matrix(rng, FEATURES, 1, 1), rn.matrix(rng, FEATURES, 1), eps, centred)


LAYERS = {
    "block": lambda rng: rn.feedforward(rng, FEATURES, 2, [3, 2]),
    "broken line": broken_line,
    "comparator": comparator,
    "heads": lambda rng: rn.attention(rng, FEATURES, heads=2),
    "head": lambda rng: attention(FIRST, Matrix.from_rows([[0, rn.number(rng)]]), FIRST),
    "even head": lambda rng: attention(FIRST, NEITHER, SECOND),
    "steep head": lambda rng: attention(FIRST, FIRST, Matrix.from_rows([[0, rng.randint(2, 30)]])),
    "self-attention": lambda rng: self_attention(rng, rn.matrix(rng, 2, 2), False),
    "even but masked": lambda rng: self_attention(rng, Matrix((2, 2)), True),
    "layer norm": lambda rng: norm(rng, True),
    "rms norm": lambda rng: norm(rng, False),
    "activation": lambda rng: Activation(rng.choice(["relu", "gelu", "gelu_tanh"])),
    "mean": lambda rng: Readout(),
    "one token": lambda rng: Readout(1),
    "descent": lambda rng: lipschitz.Mlp(
        rn.matrix(rng, 3, FEATURES, 1), rn.matrix(rng, 3, 1), F(rng.randint(1, 8), 4)
    ),
}


def applied(layer, X):
    """The layer at X, which has the axes (point, feature, box, token)."""
    flat, embedding = np.concatenate(X.swapaxes(1, 2)), Embedding.identity(FEATURES, X.shape[3])
    if layer.kind == "mlp":
        W, b = (np.array(M.to_rows(), float) for M in (layer.W, layer.b))
        Y = flat - float(layer.tau) * W.T @ np.maximum(W @ flat + b, 0)
    elif layer.kind in ("feedforward", "attention"):
        Y = forward_batch(compose(embedding, layer), flat)
    else:
        Y = forward_batch(OrdinaryTransformer(embedding, [layer]), flat)
    return Y.reshape(len(X), BOXES, *Y.shape[1:]).swapaxes(1, 2)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_holds_its_values_and_their_errors(name, seed):
    layer, rng, tokens = (
        LAYERS[name](random.Random(seed)),
        np.random.default_rng(seed),
        2 + seed % 2,
    )
    shape = FEATURES, BOXES, tokens

    def sizes():
        return rng.choice([0, 0.01, 0.3, 1], (FEATURES, BOXES, 1)) * rng.choice([0, 1, 1], shape)

    low = rng.normal(size=shape) * rng.choice([0, 0.1, 1, 1, 2], (FEATURES, BOXES, 1))
    X = Tracked(low, low + sizes() * rng.integers(2, size=(BOXES, 1)), sizes())
    with np.errstate(all="ignore"):
        Y = ErrorPass(Format(100), tokens).layer(layer, X)
    inputs = low + (X.high - low) * rng.uniform(-1, 2, (POINTS, *shape)).clip(0, 1)
    exact = applied(layer, inputs)
    computed = applied(layer, inputs + X.error * rng.choice([-1, 1], inputs.shape))
    assert np.isfinite(Y.error).all()
    assert (np.maximum(Y.low - exact, exact - Y.high) <= ROUNDING).all()
    assert (abs(computed - exact) <= Y.error + ROUNDING).all()
