"""A network as a `torch.nn.Module`."""

import json
from operator import attrgetter
from typing import Any

import torch
from scipy import sparse

from lemmaformer.errors import InputError
from lemmaformer.exchange.tensors import METADATA_KEY, Stacked, Tensors
from lemmaformer.exchange.trainable import made_trainable
from lemmaformer.network import rational


class SparseWeight(torch.nn.Module):
    """A matrix whose nonzero values are a parameter, and whose pattern is fixed."""

    def __init__(self, matrix: Any) -> None:
        super().__init__()
        self.shape = tuple(matrix.shape)
        self.values = torch.nn.Parameter(torch.tensor(matrix.data))
        self.register_buffer("rows", torch.tensor(matrix.row, dtype=torch.int64))
        self.register_buffer("columns", torch.tensor(matrix.col, dtype=torch.int64))

    def forward(self, Z: Any, transposed: bool = False) -> Any:
        # torch.sparse would make the gradient of the matrix dense.
        into, source = (self.columns, self.rows) if transposed else (self.rows, self.columns)
        terms = self.values[:, None] * Z.index_select(0, source)
        # `index_add` would go to ONNX as a scatter that keeps one term of each sum.
        sums = Z.new_zeros(self.shape[transposed], Z.shape[1])
        return sums.scatter_add(0, into[:, None].expand_as(terms), terms)


class NetworkModule(torch.nn.Module):
    """Weights under the names that a safetensors export gives them."""

    def __init__(self, tensors: Tensors) -> None:
        super().__init__()
        self.plan = json.loads(tensors.metadata()[METADATA_KEY])
        for name, weight in tensors.weights.items():
            *path, last = name.split(".")
            owner = self
            for part in path:
                if not hasattr(owner, part):
                    owner.add_module(part, torch.nn.Module())
                owner = getattr(owner, part)
            if sparse.issparse(weight):
                owner.add_module(last, SparseWeight(weight))
            else:
                owner.register_parameter(last, torch.nn.Parameter(torch.tensor(weight)))

    def metadata(self) -> dict[str, str]:
        """Return the list of layers, to be saved beside the state dictionary."""
        return {METADATA_KEY: json.dumps(self.plan)}

    def _input(self, X: Any) -> Any:
        like = next(self.parameters())
        if torch.is_tensor(X):  # `as_tensor` would make a constant of it, in a trace.
            return X.to(like)
        return torch.as_tensor(X, dtype=like.dtype, device=like.device)

    def _run(self, *inputs: Any) -> Any:
        """Map (..., features, tokens) to (..., outputs, tokens)."""
        batch = inputs[0].shape[:-2]
        layers = Tensors(self.plan, {}).layers(lambda name: attrgetter(name)(self))
        states = (X[None].flatten(0, -3).transpose(0, 1) for X in inputs)
        Z = _Torch().run(layers, *states).transpose(0, 1)
        return Z.reshape(*batch, *Z.shape[1:])


class TransformerModule(NetworkModule):
    """Maps (batch, d, n) to (batch, d_out, n). There may be any number of batch axes."""

    def forward(self, X: Any) -> Any:
        X, d, n = self._input(X), self.plan["inputs"], self.plan["tokens"]
        if not torch.jit.is_tracing() and (
            X.ndim < 2 or X.shape[-2] != d or (n is not None and X.shape[-1] != n)
        ):
            raise InputError(f"expected the shape (batch, {d}, {n or 'n'}), not {tuple(X.shape)}.")
        return self._run(X)


class LipschitzModule(NetworkModule):
    """Maps a context (batch, tokens, d) and a query (batch, d) to (batch, outputs)."""

    def forward(self, context: Any, query: Any) -> Any:
        context, query, d = self._input(context), self._input(query), self.plan["inputs"]
        if not torch.jit.is_tracing() and (
            context.ndim < 2
            or context.shape[-2] == 0
            or context.shape[-1] != d
            or query.shape != (*context.shape[:-2], d)
        ):
            raise InputError(
                f"expected a context (batch, tokens, {d}) of at least one token and a query "
                f"(batch, {d}), not {tuple(context.shape)} and {tuple(query.shape)}."
            )
        return self._run(query[..., None], context.transpose(-2, -1))[..., 0]


def module(tensors: Tensors, trainable: bool) -> Any:
    """Build the module of any architecture."""
    kind = LipschitzModule if tensors.lipschitz else TransformerModule
    built = kind(made_trainable(tensors) if trainable else tensors)
    for index, layer in enumerate(tensors.plan["layers"]):
        if (
            trainable and layer["kind"] == "attention" and "heads" in layer
        ):  # Then the state dictionary alone tells the layers.
            built.get_submodule(f"layers.{index}").register_buffer(
                "heads", torch.tensor(layer["heads"])
            )
    return built


class _Torch(Stacked):
    """Tensors with the axes (feature, input, token), so that a sparse layer gathers whole rows."""

    def affine(self, W: Any, X: Any, b: Any = None) -> Any:
        return _times(W, X) if b is None else _times(W, X) + b[:, None]

    def relu(self, X: Any) -> Any:
        return X.relu()

    def multihead(self, values: Any, keys: Any, queries: Any, heads: int, causal: bool) -> Any:
        V, K, Q = (
            Z.reshape(heads, Z.shape[0] // heads, *Z.shape[1:]) for Z in (values, keys, queries)
        )
        logits = Q.permute(0, 2, 3, 1) @ K.transpose(1, 2)
        if causal:
            logits = logits + logits.new_full(logits.shape[-2:], -torch.inf).triu(1)
        mixed = logits.softmax(-1) @ V.permute(0, 2, 3, 1)
        return mixed.permute(0, 3, 1, 2).flatten(0, 1)

    def descend(self, X: Any, step: Any, Y: Any, W: Any = None) -> Any:
        return X - step * (Y if W is None else _times(W, Y, transposed=True))

    def normalize(self, X: Any, gain: Any, bias: Any, eps: Any, centred: bool) -> Any:
        U = X - X.mean(0) if centred else X
        return (
            U / (U.square().mean(0) + float(rational(eps))).sqrt() * gain[:, None] + bias[:, None]
        )

    def gelu(self, X: Any, by_tanh: bool) -> Any:
        return torch.nn.functional.gelu(X, approximate="tanh" if by_tanh else "none")

    def plus(self, X: Any, Y: Any) -> Any:
        return X + Y

    def read_out(self, X: Any, token: int | None) -> Any:
        return X.mean(2, keepdim=True) if token is None else X[..., token : token + 1]


def _times(W: Any, X: Any, transposed: bool = False) -> Any:
    Z = X.flatten(1)
    Z = W(Z, transposed) if isinstance(W, SparseWeight) else (W.T if transposed else W) @ Z
    return Z.reshape(Z.shape[0], *X.shape[1:])
