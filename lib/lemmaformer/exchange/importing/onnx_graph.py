"""An ONNX model as a network: our own by its tensors, another's by following its graph.

The graph is run on one input whose entries are expressions, with NumPy's own broadcasting and
reshaping. A constant stays an array of numbers until it meets an expression.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from lemmaformer.errors import InputError, at
from lemmaformer.exchange import onnx_file
from lemmaformer.exchange.importing.own import Source, own_source
from lemmaformer.exchange.importing.rewriting import (
    Array,
    Rewriter,
    exact,
    rectified,
    require_few,
    times,
)
from lemmaformer.exchange.tensors import METADATA_KEY
from lemmaformer.network import Linear

_TYPES = {onnx.TensorProto.FLOAT: "float32", onnx.TensorProto.DOUBLE: "float64"}


def source(path: Path) -> Source:
    """Read a model, with any external data that lie beside it."""
    model = onnx_file.load(path)
    own = any(entry.key == METADATA_KEY for entry in model.metadata_props)
    known = onnx_file.OPERATORS if own else _OPERATORS
    strange = [
        n for n in model.graph.node if n.op_type not in known or n.domain not in ("", "ai.onnx")
    ]
    if strange:
        names = dict.fromkeys(f"{n.domain}.{n.op_type}".lstrip(".") for n in strange)
        raise InputError(
            f"it uses {', '.join(map(repr, names)):.300}, which a ReLU network does not. "
            "A PyTorch model with attention comes in by `lemmaformer.from_torch`."
        )
    if own:
        tensors = onnx_file.read(path, model)
        with _running():
            run = onnx_file.runner(model.SerializeToString())
        return own_source(tensors, _running()(run))
    require_few(sum(math.prod(tensor.dims) for tensor in model.graph.initializer))
    return _relu_network(model, onnx_file.arrays_of(model, path))


@contextmanager
def _running() -> Iterator[None]:
    """The errors of a runtime share no class but `Exception`."""
    try:
        yield
    except Exception as error:
        raise InputError(f"it cannot be run, to be compared ({error!s:.300}).") from None


def _relu_network(model: Any, values: dict[str, Array]) -> Source:
    graph = model.graph
    inputs = [entry for entry in graph.input if entry.name not in values]
    if len(inputs) != 1 or len(graph.output) != 1:
        names = [[entry.name for entry in side] for side in (inputs, graph.output)]
        raise InputError("it must have one input and one output, not {} and {}.".format(*names))
    name, kind = inputs[0].name, inputs[0].type.tensor_type
    if kind.elem_type not in _TYPES:
        found = onnx.TensorProto.DataType.Name(kind.elem_type)
        raise InputError(f"its input has the type {found}. Export it in float32 or float64.")
    sides = [axis.dim_value for axis in kind.shape.dim]
    batch, shape = (max(sides[0], 1), [1, *sides[1:]]) if len(sides) > 1 else (1, sides)
    if min(shape, default=0) < 1:
        raise InputError(f"the shape of its input {name!r} is not fixed, apart from the batch.")
    require_few(math.prod(shape) * batch)
    rewriter = Rewriter(math.prod(shape), 1)
    values[name] = rewriter.inputs.reshape(shape)
    for node in graph.node:
        with at(f"the {node.op_type} node {node.name or node.output[0]!r:.80}"):
            values[node.output[0]] = _follow(node, values, batch)
    if graph.output[0].name not in values:
        raise InputError(f"no node computes its output {graph.output[0].name!r:.80}.")
    network = rewriter.finish(_exact(values[graph.output[0].name]).ravel())

    @_running()
    def run(X: Array) -> Array:
        # A fixed batch is filled with other inputs, so that any mixing of them shows.
        evaluator, whole = ReferenceEvaluator(model), [batch * shape[0], *shape[1:]]
        batches = (np.resize(np.roll(X, -k, 0), whole) for k in range(len(X)))
        outputs = (evaluator.run(None, {name: inputs})[0] for inputs in batches)
        return np.array([Y.reshape(batch, network.outputs, 1)[0] for Y in outputs])

    return Source(network, run, _TYPES[kind.elem_type])


def _follow(node: Any, values: dict[str, Array], batch: int) -> Array:
    attributes = {entry.name: helper.get_attribute_value(entry) for entry in node.attribute}
    try:
        inputs: list[Any] = [values[name] if name else None for name in node.input]
        if node.op_type == "Reshape" and _varies(inputs[0]) and inputs[1][0] == batch:
            inputs[1] = np.array([1, *inputs[1][1:]])
        return np.asarray(_OPERATORS[node.op_type](*inputs, **attributes))
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        given = f"the attributes {sorted(attributes)} and " * bool(attributes)
        shapes = [values[name].shape for name in node.input if name in values]
        raise InputError(f"it cannot be read, with {given}the shapes {shapes} ({error}).") from None


def _varies(x: Any) -> bool:
    """Say whether an array depends on the input."""
    return bool(x.dtype == object and any(isinstance(entry, Linear) for entry in x.flat))


def _exact(x: Array) -> Array:
    return x if x.dtype == object else exact(x)


def _matmul(A: Array, B: Array) -> Array:
    if _varies(A) == _varies(B):
        if _varies(A):
            raise InputError("it multiplies two values that depend on the input.")
        return _exact(A) @ _exact(B)
    if _varies(B):
        return _matmul(B, A.T) if B.ndim == 1 else _matmul(B.mT, A.T).mT
    W = _exact(B).T
    if W.ndim > 2:
        raise ValueError("a weight has more than two axes")
    rows = [times(np.atleast_2d(W), x) for x in A.reshape(-1, A.shape[-1])]
    return np.array(rows).reshape(A.shape[:-1] + B.shape[1:])


def _gemm(
    A: Array,
    B: Array,
    C: Any = None,
    *,
    alpha: float = 1,
    beta: float = 1,
    transA: int = 0,
    transB: int = 0,
) -> Array:
    Y = _matmul(A.T if transA else A, B.T if transB else B)
    Y = Y if alpha == 1 else Y * exact(alpha)
    return Y if C is None else Y + _exact(C) * exact(beta)


def _divide(a: Array, b: Array) -> Array:
    if _varies(b) or not b.all():
        raise InputError("it divides by zero, or by a value that depends on the input.")
    return _exact(a) / _exact(b)


def _reshape(x: Array, shape: Array, *, allowzero: int = 0) -> Array:
    return x.reshape([n if n or allowzero else x.shape[i] for i, n in enumerate(map(int, shape))])


def _concatenate(*parts: Array, axis: int) -> Array:
    if any(part.dtype == object for part in parts):
        parts = tuple(map(_exact, parts))
    return np.concatenate(parts, axis)


def _constant(**attributes: Any) -> Any:
    (value,) = attributes.values()
    return numpy_helper.to_array(value) if "value" in attributes else np.array(value) + 0


def _axes(axes: Any) -> Any:
    return None if axes is None else tuple(map(int, axes))


_OPERATORS: dict[str, Callable[..., Any]] = {
    "Gemm": _gemm,
    "MatMul": _matmul,
    "Add": lambda a, b: _exact(a) + _exact(b),
    "Sub": lambda a, b: _exact(a) - _exact(b),
    "Mul": lambda a, b: _exact(a) * _exact(b),
    "Div": _divide,
    "Neg": lambda x: -x,
    "Relu": lambda x: rectified(x) if _varies(x) else np.maximum(x, 0),
    "Identity": lambda x: x,
    "Flatten": lambda x, *, axis=1: x.reshape(math.prod(x.shape[:axis]), -1),
    "Reshape": _reshape,
    "Transpose": lambda x, *, perm=None: x.transpose(perm),
    "Squeeze": lambda x, axes=None: x.squeeze(_axes(axes)),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, _axes(axes)),
    # PyTorch writes `x.view(x.size(0), -1)` with these four.
    "Constant": _constant,
    "Shape": lambda x, *, start=0, end=None: np.array(x.shape[start:end]),
    "Gather": lambda x, indices, *, axis=0: x.take(indices, axis),
    "Concat": _concatenate,
}
