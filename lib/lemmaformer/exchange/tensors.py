"""A network rounded to arrays: what every export starts from, and what reading one gives back."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lemmaformer.errors import InputError
from lemmaformer.evaluate.batch import Arrays, to_sparse
from lemmaformer.evaluate.numbers import Floats
from lemmaformer.files import read_json
from lemmaformer.network import Affine, Attention, Matrix, OrdinaryTransformer, Transformer
from lemmaformer.network.equations import Pass
from lemmaformer.network.layers import Layer, layers_of, matrices_of, takes_any_length
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer
from lemmaformer.network.storage import Keys, as_json, kind_of

METADATA_KEY = "lemmaformer"
VERSION, ANY_LENGTH_VERSION = 1, 2
_WEIGHTS_OF = {"affine": ("W", "b"), "embedding": ("W", "B"), "norm": ("gain", "bias")}


class Stacked(Pass[Any]):
    """A pass over `Tensors.layers`, in which one head stands for `count` of them."""

    def head(self, head: Any, X: Any) -> Any:
        V, K, Q = (self.affine(W, X) for W in (head.V, head.K, head.Q))
        return self.multihead(V, K, Q, head.count, False)


class StackedArrays(Arrays, Stacked):
    """The pass in NumPy."""


@dataclass(frozen=True)
class Tensors:
    """Weights by name, and the `plan` that says which layers they form. The plan is JSON data.

    A weight is a NumPy array or a SciPy COO array.
    """

    plan: dict[str, Any]
    weights: dict[str, Any]

    @property
    def lipschitz(self) -> bool:
        """Whether the architecture is the Lipschitz one."""
        return bool(self.plan["architecture"] == "lipschitz")

    @property
    def ordinary(self) -> bool:
        """Whether the architecture is the one with norms."""
        return bool(self.plan["architecture"] == "ordinary")

    @property
    def any_length(self) -> bool:
        """Whether the embedding has one bias `b` for all tokens, and no `B`."""
        return bool(self.plan.get("any_length"))

    @property
    def output_tokens(self) -> int | None:
        """The columns of the output, if the plan fixes them."""
        return self.plan.get("output_tokens", self.plan.get("tokens"))  # type: ignore[no-any-return]

    def metadata(self) -> dict[str, str]:
        """Return what a file must hold beside the arrays."""
        shapes = {name: w.shape for name, w in self.weights.items() if sparse.issparse(w)}
        dense = [name for name in self.weights if name not in shapes]
        return {METADATA_KEY: json.dumps({**self.plan, "sparse": shapes, "dense": dense})}

    def stated(self) -> dict[str, Any]:
        """Return the network's `columns` and `domain`, which an export keeps for an import."""
        keys = Keys(self.plan)
        return {"columns": keys.texts("columns", optional=True), "domain": keys.rows("domain")}

    def layers(self, weight: Callable[[str], Any]) -> list[Any]:
        """Return the layers as a `Pass` reads them, with `weight(name)` for each weight."""

        def part(name: str, keys: Iterable[str], **more: Any) -> Any:
            return SimpleNamespace(**{key: weight(f"{name}.{key}") for key in keys}, **more)

        def layer(name: str, kind: str, depth: int = 0, heads: int = 0) -> Any:
            if kind == "mlp":
                return part(name, ["W", "b", "tau"], kind=kind)
            if kind == "feedforward":
                maps = [part(f"{name}.affine.{level}", "Wb") for level in range(depth)]
                return SimpleNamespace(kind=kind, affine=maps)
            if self.lipschitz:
                return part(name, ["A", "eta"], kind="in context")
            return SimpleNamespace(kind=kind, heads=[part(name, "OVKQ", count=heads)])

        def ordinary(name: str, kind: str, **facts: Any) -> Any:
            if kind == "residual":
                facts = {
                    side: [ordinary(f"{name}.{side}.{i}", **each) for i, each in enumerate(layers)]
                    for side, layers in facts.items()
                }
            elif kind == "self-attention":
                facts |= {key: part(f"{name}.{key}", "Wb") for key in "QKVO"}
            return part(name, _WEIGHTS_OF.get(kind, ()), kind=kind, **facts)

        read: Callable[..., Any] = ordinary if self.ordinary else layer
        layers = [read(f"layers.{i}", **sizes) for i, sizes in enumerate(self.plan["layers"])]
        if self.lipschitz:
            return [
                part("lift", "Wb", kind="affine"),
                *layers,
                part("readout", "Wb", kind="affine"),
            ]
        if self.any_length:
            return [part("embedding", "Wb", kind="affine"), *layers]
        return (
            [part("embedding", "WB", kind="embedding"), *layers] if self.plan["tokens"] else layers
        )

    @cached_property
    def arrays(self) -> StackedArrays:
        """The pass in NumPy, on these weights."""
        return StackedArrays(
            {id(w): sparse.csr_array(w.reshape(w.shape[0], -1)) for w in self.weights.values()}
        )

    def run(self, X: NDArray[Any], arrays: StackedArrays | None = None) -> NDArray[Any]:
        """Run on (batch, d, n) in NumPy. For a Lipschitz network the last token is the query."""
        Z, layers = X.transpose(1, 0, 2), self.layers(self.weights.__getitem__)
        tokens = (Z[..., -1:], Z[..., :-1]) if self.lipschitz else (Z,)
        with np.errstate(all="ignore"):
            return (arrays or self.arrays).run(layers, *tokens).transpose(1, 0, 2)


def read_plan(metadata: dict[str, str] | None) -> dict[str, Any]:
    """Undo `Tensors.metadata`."""
    if METADATA_KEY not in (metadata or {}):
        raise InputError("it was not written by `lemmaformer export`.")
    plan = read_json((metadata or {})[METADATA_KEY].encode(), "Export it again.")
    Keys(plan).check_version(ANY_LENGTH_VERSION)
    return plan


def round_network(network: Any, dtype: str) -> Tensors:
    """Round a network of any architecture, or a bare layer.

    The heads of a layer are stacked into one V, K, Q and O, as PyTorch's attention has them. A
    matrix is dense only if it is a bias, small, or a quarter full.
    """
    numbers = Floats(dtype)
    layers: list[dict[str, Any]] = []
    weights: dict[str, Any] = {}
    if isinstance(network, LipschitzTransformer):
        plan = {"architecture": "lipschitz", "inputs": network.dimension}
        parts = {f"layers.{index}": layer for index, layer in enumerate(network.layers)}
        for name, part in {"lift": network.lift, **parts, "readout": network.readout}.items():
            weights |= {f"{name}.{key}": weight for key, weight in vars(part).items()}
        layers = [{"kind": kind_of(layer)} for layer in network.layers]
    elif isinstance(network, OrdinaryTransformer):
        plan = {"architecture": "ordinary", "inputs": network.inputs, "tokens": network.tokens}
        plan["output_tokens"] = network.output_tokens
        layers, weights = _without_weights(network.layers), matrices_of(network)
    elif isinstance(network, Transformer | Layer):
        plan = {"architecture": "transformer", "inputs": network.inputs, "tokens": None}
        for layer in layers_of(network):
            name, matrices = f"layers.{len(layers)}", matrices_of(layer)
            if isinstance(layer, Attention):
                count = max(len(layer.heads), 1)
                heads = layer.stacked(count, max(layer.head_size, 1))
                matrices = {key: getattr(heads, key) for key in "VKQO"}
                layers.append({"kind": layer.kind, "heads": count})
            elif "B" in matrices and takes_any_length(network):
                name, matrices = "embedding", {"W": matrices["W"], "b": matrices["B"]}
                plan["any_length"] = True
            elif "B" in matrices:
                name, plan["tokens"] = "embedding", matrices["B"].shape[1]
            else:
                layers.append({"kind": layer.kind, "depth": len(matrices) // 2})
            weights |= {f"{name}.{key}": matrix for key, matrix in matrices.items()}
    else:
        raise InputError(f"expected a network, a layer or a file, not {type(network).__name__}.")

    def rounded(name: str, weight: Any) -> Any:
        if not isinstance(weight, Matrix):
            with numbers.active():
                return np.array([numbers.convert(weight)])
        # Runtimes mishandle empty arrays, so a layer of no neurons gets an idle one.
        shape = (max(weight.shape[0], 1), max(weight.shape[1], 1))
        W = to_sparse(weight if shape == weight.shape else Matrix(shape), dtype).tocoo()
        dense = name.endswith(("b", "B", "gain", "bias")) or shape[0] * shape[1] <= max(
            256, 4 * W.nnz
        )
        return np.ascontiguousarray(W.toarray()) if dense else W

    version = ANY_LENGTH_VERSION if takes_any_length(network) else VERSION
    common = {"version": version, "dtype": dtype, "outputs": network.outputs, "layers": layers}
    common |= {key: as_json(getattr(network, key, None)) for key in ("columns", "domain")}
    return Tensors({**plan, **common}, {name: rounded(name, w) for name, w in weights.items()})


def _without_weights(part: Any) -> Any:
    """The plan of an ordinary Transformer's layers."""
    if isinstance(part, tuple):
        return [_without_weights(layer) for layer in part]
    if not hasattr(part, "kind"):
        return as_json(part)
    facts = {k: v for k, v in vars(part).items() if not isinstance(v, Matrix | Affine)}
    return {"kind": part.kind, **{key: _without_weights(fact) for key, fact in facts.items()}}
