"""The forward pass in hardware floating point, on many inputs at once."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse, special

from lemmaformer.errors import InputError
from lemmaformer.evaluate.numbers import Floats
from lemmaformer.evaluate.passes import Sequential, stages_of
from lemmaformer.network.equations import Pass
from lemmaformer.network.layers import fixed_length, matrices_of
from lemmaformer.network.matrix import Matrix, times
from lemmaformer.network.ordinary import GELU_CUBIC, OrdinaryTransformer
from lemmaformer.network.scalars import rational, to_float

_VALUES_AT_ONCE = 2**21


def to_sparse(matrix: Matrix, dtype: str = "float64") -> Any:
    """Round a matrix to a SciPy CSR array."""
    positions = np.array(list(matrix.entries), dtype=np.int64).reshape(-1, 2)
    with np.errstate(over="ignore"):
        weights = np.array([to_float(w) for w in matrix.entries.values()]).astype(dtype)
    return sparse.csr_array((weights, positions.T), shape=matrix.shape)


def forward_batch(network: Sequential, X: ArrayLike, dtype: str = "float64") -> NDArray[Any]:
    """Run a network on an array of shape (batch, d, n), with sparse matrices of type `dtype`.

    This is for plots and sweeps: nothing bounds its rounding errors, and a weight too large for
    the type gives `inf` or `nan`. Each call rounds the weights, so pass all inputs at once.
    """
    inputs = np.asarray(X, dtype=Floats(dtype).dtype)
    layers, n = stages_of(network), fixed_length(network)
    if inputs.ndim != 3 or inputs.shape[1:] != (network.inputs, n or max(inputs.shape[2], 1)):
        raise InputError(
            f"the inputs need the shape (batch, {network.inputs}, {n or 'n'}), not {inputs.shape}."
        )
    columns = network.output_tokens if isinstance(network, OrdinaryTransformer) else inputs.shape[2]
    arrays = Arrays({id(m): to_sparse(m, dtype) for m in matrices_of(network).values()})
    outputs = np.empty((len(inputs), network.outputs, columns), dtype)
    step = arrays.at_once(inputs.shape[2])
    with np.errstate(all="ignore"):
        for start in range(0, len(inputs), step):
            Z = arrays.run(layers, inputs[start : start + step].transpose(1, 0, 2))
            outputs[start : start + step] = Z.transpose(1, 0, 2)
    return outputs


class Arrays(Pass[NDArray[Any]]):
    """NumPy arrays with the axes (feature, input, token). `weights` holds each weight's sparse
    array under the weight's `id`."""

    def __init__(self, weights: dict[int, Any]) -> None:
        self.weights = weights

    def at_once(self, tokens: int) -> int:
        """Return how many inputs to run together, so that the arrays stay in the cache."""
        widest = max((side for W in self.weights.values() for side in W.shape), default=0)
        return max(4, _VALUES_AT_ONCE // max(max(widest, tokens) * tokens, 1))

    def affine(self, W: Any, X: NDArray[Any], b: Any = None) -> NDArray[Any]:
        Y = times(self.weights[id(W)], X)
        if b is not None:
            Y += self.weights[id(b)].toarray()[:, None, :]
        return Y

    def relu(self, X: NDArray[Any]) -> NDArray[Any]:
        return np.maximum(X, 0)

    def neurons(self, W: Any, X: NDArray[Any], b: Any) -> NDArray[Any]:
        Y = self.affine(W, X, b)
        return np.maximum(Y, 0, out=Y)

    def multihead(self, values: Any, keys: Any, queries: Any, heads: int, causal: bool) -> Any:
        V, K, Q = (Z.reshape(heads, len(Z) // heads, *Z.shape[1:]) for Z in (values, keys, queries))
        logits = np.einsum("hsbj,hsbk->hbjk", K, Q)
        if causal:
            logits[..., np.tri(logits.shape[-1], k=-1, dtype=bool)] = -np.inf
        attention = special.softmax(logits, axis=2)
        return np.einsum("hsbj,hbjk->hsbk", V, attention).reshape(len(values), *Q.shape[2:])

    def add(self, X: NDArray[Any], products: Iterable[tuple[Any, Any]]) -> NDArray[Any]:
        X = X.copy()
        for W, Y in products:
            written = np.flatnonzero(np.diff(self.weights[id(W)].indptr))
            X[written] += times(self.weights[id(W)][written], Y)
        return X

    def descend(self, X: NDArray[Any], step: Any, Y: Any, W: Any = None) -> NDArray[Any]:
        Y = self.weights[id(step)].toarray() * Y
        return X - (Y if W is None else times(self.weights[id(W)].T, Y))

    def normalize(self, X: Any, gain: Any, bias: Any, eps: Any, centred: bool) -> Any:
        U = X - X.mean(axis=0) if centred else X
        gain, bias = (self.weights[id(column)].toarray()[:, None] for column in (gain, bias))
        return gain * (U / np.sqrt((U * U).mean(axis=0) + to_float(rational(eps)))) + bias

    def gelu(self, X: Any, by_tanh: bool) -> Any:
        if by_tanh:
            return X * (1 + np.tanh((2 / np.pi) ** 0.5 * (X + float(GELU_CUBIC) * X * X * X))) / 2
        return X * special.ndtr(X)

    def plus(self, X: Any, Y: Any) -> Any:
        return X + Y

    def read_out(self, X: Any, token: int | None) -> Any:
        return X.mean(axis=2, keepdims=True) if token is None else X[..., token : token + 1]
