"""The same function, in weights from which gradient descent can move.

A product of two zero matrices is a saddle: each one's gradient is a multiple of the other. Our
constructions attend uniformly, with K = Q = 0, so they would do so for ever. Here such zeros give
way to seeded random rows whose products still vanish.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lemmaformer.errors import LimitError
from lemmaformer.exchange.tensors import Tensors

MAX_DENSE_WEIGHTS = 100_000_000
_PROBES = 16


def made_trainable(tensors: Tensors) -> Tensors:
    """Make every matrix dense, and wake the idle rows of each attention layer."""
    count = sum(int(np.prod(weight.shape)) for weight in tensors.weights.values())
    if count > MAX_DENSE_WEIGHTS:
        raise LimitError(
            f"dense layers would hold {count:,} weights, past the limit of {MAX_DENSE_WEIGHTS:,}. "
            "Build the network for a larger error, or leave out `trainable`."
        )
    weights = {k: W.toarray() if sparse.issparse(W) else W for k, W in tensors.weights.items()}
    if tensors.lipschitz or tensors.ordinary:
        return Tensors(tensors.plan, weights)
    random, (d, n) = np.random.default_rng(0), (tensors.plan["inputs"], tensors.plan["tokens"] or 2)
    box = np.array(tensors.stated()["domain"] or [(0, 1)] * (d * n), dtype=float)
    low, high = box.T.reshape(2, d, -1)
    X = random.uniform(low, high, (_PROBES, d, n)).transpose(1, 0, 2)
    layers = zip(tensors.layers(str), tensors.layers(tensors.weights.__getitem__), strict=True)
    for named, layer in layers:
        if layer.kind == "attention":
            # Each coordinate is read relative to its size, which keeps the new logits moderate.
            scale = 1 / np.fmax(abs(X).max(axis=(1, 2)), 1) / np.sqrt(len(X))
            (head,) = named.heads
            names = (head.O, head.V, head.K, head.Q)
            woken = _wake([weights[name] for name in names], head.count, scale, random)
            weights.update(zip(names, woken, strict=True))
        with np.errstate(all="ignore"):
            X = tensors.arrays.layer(layer, X)
    return Tensors(tensors.plan, weights)


def _wake(matrices: list[Any], heads: int, scale: Any, random: np.random.Generator) -> list[Any]:
    def by_head(W: NDArray[Any]) -> NDArray[Any]:
        W = W.reshape(heads, -1, len(scale))
        return np.pad(W, [(0, 0), (0, max(2 - W.shape[1], 0)), (0, 0)])

    def rows(count: int) -> NDArray[Any]:
        return random.standard_normal((count, len(scale))) * scale

    O, V, K, Q = map(by_head, [matrices[0].T, *matrices[1:]])
    uniform = ~(K.any(axis=(1, 2)) | Q.any(axis=(1, 2)))
    for reader, partner in ((V, O), (K, Q)):
        idle = ~(reader.any(axis=2) | partner.any(axis=2))
        reader[idle] = rows(idle.sum())
    # One key meets a query and its negative: the logits cancel, and neither gradient does.
    K[uniform, 1], Q[uniform, 0] = K[uniform, 0], rows(uniform.sum())
    Q[uniform, 1] = -Q[uniform, 0]
    O, V, K, Q = (W.reshape(-1, len(scale)) for W in (O, V, K, Q))
    return [O.T.copy(), V, K, Q]
