"""What a model does to its tokens, as a graph with exact weights. Shapes are gone from it.

A node is a vector for each token, or one vector for all if it is `pooled`. Most nodes apply a layer
of an ordinary Transformer to one other node. `Addition` adds two. A `Fragment` is a step, such as a
square, that has a meaning here only as part of a norm, a GELU or an attention head.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from lemmaformer.errors import InputError, LimitError
from lemmaformer.graphs import in_order
from lemmaformer.network import Affine, Embedding, Matrix, Norm, Readout, SelfAttention

MAX_WEIGHTS = 5_000_000

Map = Affine | Embedding
"""An affine map. An embedding's constant depends on the token's position."""


@dataclass(frozen=True)
class Addition:
    """The sum of a node's two inputs."""


@dataclass(frozen=True)
class Fragment:
    """A step of this `kind`, with its `details`. `origin` names it in the user's model."""

    kind: str
    origin: str
    details: Any = None


class Flow:
    """`step` applied to `inputs`. Every path from the model's input to it passes its `gate`, and
    no later node has that property: the gate is its immediate dominator."""

    def __init__(self, step: Any, width: int, *inputs: "Flow") -> None:
        self.step, self.width, self.inputs = step, width, inputs
        self.gate: Any = common_gate(*inputs) if inputs else None
        self.depth: int = self.gate.depth + 1 if self.gate else 0
        self.pooled: bool = isinstance(step, Readout) or (
            bool(inputs) and all(node.pooled for node in inputs)
        )

    def is_a(self, kind: str) -> bool:
        return isinstance(self.step, Fragment) and self.step.kind == kind


def common_gate(*nodes: Flow) -> Flow:
    """Return the last node that every path to any of these passes. It may be one of them."""
    found = set(nodes)
    while len(found) > 1:
        deepest = max(found, key=lambda node: node.depth)
        found = found - {deepest} | {deepest.gate}
    return found.pop()


def require_few(weights: int) -> None:
    """Refuse a source that is too large to be held exactly."""
    if weights > MAX_WEIGHTS:
        raise LimitError(f"its {weights:,} weights are past the limit of {MAX_WEIGHTS:,}.")


def exact(numbers: Any) -> list[Fraction]:
    """Return floats as the binary fractions that they are."""
    floats = np.asarray(numbers, np.float64).ravel()
    if not np.isfinite(floats).all():
        raise InputError(f"a weight is {floats[~np.isfinite(floats)][0]}, not a finite number.")
    return list(map(Fraction, floats.tolist()))


def exact_matrix(array: Any) -> Matrix:
    """Return a dense or a sparse array of floats exactly. With one axis, it is a column."""
    if array.ndim not in (1, 2):
        raise InputError(f"a weight cannot have the shape {array.shape}.")
    W = sparse.coo_array(array.reshape(array.shape[0], -1))
    W.sum_duplicates()
    positions = zip(W.row.tolist(), W.col.tolist(), strict=True)
    return Matrix(W.shape, dict(zip(positions, exact(W.data), strict=True)))


def linear(W: Matrix) -> Affine:
    return Affine(W, Matrix((W.shape[0], 1)))


def constant_of(map: Map) -> Matrix:
    return map.b if isinstance(map, Affine) else map.B


def is_thin(map: Map) -> bool:
    """Say whether a map only picks, scales and shifts: no row has two weights."""
    return len(map.W.entries) == len(map.W.by_row)


def gains(map: Any) -> list[Fraction] | None:
    """Return the diagonal of an `Affine` that has no other weights."""
    if (
        isinstance(map, Affine)
        and len(set(map.W.shape)) == 1
        and all(i == j for i, j in map.W.entries)
    ):
        return [map.W[i, i] for i in range(map.W.shape[0])]
    return None


def _with_constants(W: Matrix, *constants: Matrix) -> Map:
    n = max(B.shape[1] for B in constants)
    first, second = (B if B.shape[1] == n else B @ Matrix.from_rows([[1] * n]) for B in constants)
    return (Affine if n == 1 else Embedding)(W, first + second)


def after(outer: Map, inner: Map) -> Map:
    """Compose two maps."""
    return _with_constants(outer.W @ inner.W, outer.W @ constant_of(inner), constant_of(outer))


def mapped(map: Map, node: Flow) -> Flow:
    """Apply a map to a node."""
    if not constant_of(map).entries and gains(map) == [1] * node.width:
        return node
    return Flow(map, map.W.shape[0], node)


def affine_chain(node: Flow) -> Iterator[Flow]:
    """Yield the node, and then each earlier one of which it is an affine function."""
    yield node
    while isinstance(node.step, Map):
        yield (node := node.gate)


def relative(node: Flow, base: Flow) -> Map | None:
    """Return the node as an affine function of the base, if it is one."""
    if base not in affine_chain(node):
        return None
    if node is base:
        return linear(Matrix.identity(node.width))
    map = node.step
    while (node := node.gate) is not base:
        map = after(map, node.step)
    return map


def added(a: Flow, b: Flow) -> Flow:
    """Add two nodes. Two affine functions of one node give another."""
    base = common_gate(a, b)
    if base not in affine_chain(a) or base not in affine_chain(b):
        return Flow(Addition(), a.width, a, b)
    first, second = relative(a, base), relative(b, base)
    assert first and second
    return mapped(_with_constants(first.W + second.W, *map(constant_of, (first, second))), base)


def tidied(output: Flow) -> Flow:
    """Return the same function, with each loose gain, bias or output map inside its layer."""
    nodes = in_order([output], lambda node: node.inputs)
    readers = Counter(source for node in nodes for source in node.inputs)
    new: dict[Flow, Flow] = {}
    for node in nodes:
        if isinstance(node.step, Fragment):
            raise InputError(
                f"{node.step.origin}: it is not part of a LayerNorm, an RMSNorm, a GELU or an "
                "attention head, and no architecture here has it by itself."
            )
        step, inputs = node.step, tuple(new[source] for source in node.inputs)
        alone = isinstance(step, Map) and readers[node.gate] == 1
        if alone and (joint := _merged(step, inputs[0].step)):
            step, inputs = joint, inputs[0].inputs
        new[node] = Flow(step, node.width, *inputs)
    return new[output]


def _merged(map: Map, layer: Any) -> Any:
    """Return one layer for this one and the map after it, unless that would hide a real layer."""
    if isinstance(layer, Map) and (is_thin(map) or gains(layer)):
        return after(map, layer)
    if isinstance(map, Embedding):
        return None
    if isinstance(layer, Norm) and gains(map):
        return replace(layer, gain=map.W @ layer.gain, bias=map.W @ layer.bias + map.b)
    if isinstance(layer, SelfAttention) and (is_thin(map) or is_thin(layer.O)):
        output = after(map, layer.O)
        assert isinstance(output, Affine)
        return replace(layer, O=output)
    return None
