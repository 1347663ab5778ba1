"""An encoder's weights as arrays, in the parts that PyTorch and Hugging Face have in common."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lemmaformer.checker.rounding.imitation import after_norm
from lemmaformer.evaluate.batch import to_sparse
from lemmaformer.network import Affine, Matrix, Norm, OrdinaryTransformer, Residual

Parameters = dict[str, NDArray[Any]]
"""A `weight` and a `bias`."""


@dataclass(frozen=True)
class StockWeights:
    """Each of the `layers` has the parts Q, K, V, O, `first` and `second`. All norms are alike.

    `positions` has a row for each token. It is None if the tokens are all treated alike.
    """

    input: Parameters
    positions: NDArray[Any] | None
    layers: list[dict[str, Parameters]]
    norm: Parameters
    output: Parameters


def stock_weights(encoder: OrdinaryTransformer, dtype: str) -> StockWeights:
    """Round what `encoder_of` built."""

    def array(matrix: Matrix, scale: float = 1) -> NDArray[Any]:
        with np.errstate(over="ignore"):
            return np.ascontiguousarray((to_sparse(matrix).toarray() * scale).astype(dtype))

    def part(affine: Any, scale: float = 1) -> Parameters:
        return {"weight": array(affine.W, scale), "bias": array(affine.b, scale)[:, 0]}

    blocks = [layer for layer in encoder.layers if isinstance(layer, Residual)]
    layers = []
    for attention, feedforward in zip(blocks[::2], blocks[1::2], strict=True):
        (heads,), (first, _, second) = after_norm(attention)[1], after_norm(feedforward)[1]
        maps = {"K": heads.K, "V": heads.V, "O": heads.O, "first": first, "second": second}
        # These libraries divide the logits by the root of the head size.
        Q = part(heads.Q, math.sqrt(heads.Q.W.shape[0] // heads.heads))
        layers.append({"Q": Q, **{key: part(affine) for key, affine in maps.items()}})
    norm = after_norm(blocks[0])[0] or encoder.layers[0]
    assert isinstance(norm, Norm) and isinstance(encoder.layers[-1], Affine)
    # A row of B goes wholly into the bias or into the positions, so that it is added only once.
    B = array(encoder.embedding.B)
    alike = (B[:, :1] == B).all(axis=1)
    return StockWeights(
        {"weight": array(encoder.embedding.W), "bias": np.where(alike, B[:, 0], 0)},
        None if alike.all() else np.ascontiguousarray(np.where(alike, 0, B.T)),
        layers,
        {"weight": array(norm.gain)[:, 0], "bias": array(norm.bias)[:, 0]},
        part(encoder.layers[-1]),
    )
