"""An ONNX model as a network: our own by its tensors, another's by running its graph on tags."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from lemmaformer.errors import InputError, at
from lemmaformer.exchange import onnx_file
from lemmaformer.exchange.importing.flow import require_few
from lemmaformer.exchange.importing.lowering import network_of
from lemmaformer.exchange.importing.onnx_terms import evaluated, require_same_arithmetic
from lemmaformer.exchange.importing.own import own_network
from lemmaformer.exchange.importing.tags import MIXES_BATCH, Array, TagRun, varies
from lemmaformer.exchange.importing.torch_operations import OPERATIONS
from lemmaformer.exchange.tensors import METADATA_KEY

_FLOATS = (onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE)
_BATCHES = (3, 1)


def network(path: Path) -> Any:
    """Read a model, with any external data that lie beside it."""
    model = onnx_file.load(path)
    own = any(entry.key == METADATA_KEY for entry in model.metadata_props)
    known = onnx_file.OPERATORS if own else {*_COMPUTING, *_MOVING}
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
        result = own_network(tensors)
        require_same_arithmetic(model, tensors)
        return result
    require_few(sum(math.prod(tensor.dims) for tensor in model.graph.initializer))
    return _relu_network(model.graph, onnx_file.arrays_of(model, path))


@dataclass(frozen=True)
class _Varying:
    """A tensor that depends on the input. The others are arrays, of whole numbers too."""

    tags: Array


def _relu_network(graph: Any, constants: dict[str, Array]) -> Any:
    inputs = [entry for entry in graph.input if entry.name not in constants]
    if len(inputs) != 1 or len(graph.output) != 1:
        names = [[entry.name for entry in side] for side in (inputs, graph.output)]
        raise InputError("it must have one input and one output, not {} and {}.".format(*names))
    name, kind = inputs[0].name, inputs[0].type.tensor_type
    if kind.elem_type not in _FLOATS:
        found = onnx.TensorProto.DataType.Name(kind.elem_type)
        raise InputError(f"its input has the type {found}. Export it in float32 or float64.")
    sides = [axis.dim_value for axis in kind.shape.dim]
    batch, shape = (sides[0], sides[1:]) if len(sides) > 1 else (1, sides)
    if min(shape, default=0) < 1:
        raise InputError(f"the shape of its input {name!r} is not fixed, apart from the batch.")

    def read(batch: int) -> Any:
        require_few(math.prod(shape) * batch)
        reader = TagRun(batch, 1)
        x = reader.start(math.prod(shape)).reshape([batch] * (len(sides) > 1) + shape)
        values: dict[str, Any] = {**constants, name: _Varying(x)}
        for node in graph.node:
            with at(f"the {node.op_type} node {node.name or [*node.output, ''][0]!r:.80}"):
                if len([*filter(None, node.output)]) > 1 and node.op_type != "Dropout":
                    raise InputError("it has several outputs, as in training mode.")
                values[[*node.output, ""][0]] = _follow(reader, node, values)
        if not isinstance(y := values.get(graph.output[0].name), _Varying):
            raise InputError(
                f"its output {graph.output[0].name!r:.80} does not come from the input."
            )
        return network_of(reader.finish(y.tags), 1)

    first, *others = map(read, [batch] if batch > 0 else _BATCHES)
    if any(other != first for other in others):
        raise InputError(MIXES_BATCH)
    return first


def _follow(reader: TagRun, node: Any, values: dict[str, Any]) -> Any:
    attributes = {entry.name: helper.get_attribute_value(entry) for entry in node.attribute}
    reader.origin = f"the {node.op_type} node"
    try:
        inputs: list[Any] = [values[name] if name else None for name in node.input]
        varying = [isinstance(x, _Varying) for x in inputs]
        if node.op_type in _MOVING and (node.op_type != "Concat" or not any(varying)):
            if any(varying[1:]):
                raise InputError("a shape or an index depends on the input.")
            arrays = [getattr(x, "tags", x) for x in inputs]
            y = np.asarray(_MOVING[node.op_type](*arrays, **attributes))
            return _Varying(y) if any(varying) and node.op_type != "Shape" else y
        if not any(varying):
            return evaluated(node, inputs)
        arrays = [x if x is None else _operand(x) for x in inputs]
        return _Varying(_COMPUTING[node.op_type](reader, *arrays, **attributes))
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        given = f"the attributes {sorted(attributes)} and " * bool(attributes)
        shapes = [getattr(values[k], "tags", values[k]).shape for k in node.input if k in values]
        raise InputError(f"it cannot be read, with {given}the shapes {shapes} ({error}).") from None


def _operand(x: Any) -> Array:
    return x.tags if isinstance(x, _Varying) else x.astype(np.float64)


def _matmul(r: TagRun, A: Array, B: Array) -> Array:
    Y = _product(r, A[None] if A.ndim == 1 else A, B[:, None] if B.ndim == 1 else B, "mm")
    return Y.squeeze((-2,) * (A.ndim == 1) + (-1,) * (B.ndim == 1))


def _gemm(
    r: TagRun,
    A: Array,
    B: Array,
    C: Any = None,
    *,
    alpha: float = 1,
    beta: float = 1,
    transA: int = 0,
    transB: int = 0,
) -> Array:
    Y = OPERATIONS["mul"](r, _matmul(r, A.T if transA else A, B.T if transB else B), alpha)
    return Y if C is None else OPERATIONS["add"](r, Y, C, beta)


def _product(r: TagRun, a: Array, b: Array, rule: str = "mul") -> Array:
    if varies(a) and varies(b):
        raise InputError("it multiplies two values that depend on the input.")
    return OPERATIONS[rule](r, a, b)


def _divide(r: TagRun, a: Array, b: Array) -> Array:
    if varies(b):
        raise InputError("it divides by a value that depends on the input.")
    return r.over(a, b)


def _cast(r: TagRun, x: Array, *, to: int, saturate: int = 1) -> Array:
    if to not in _FLOATS:
        raise InputError(f"it rounds values to {onnx.TensorProto.DataType.Name(to)}.")
    return x


def _dropout(
    r: TagRun, x: Array, ratio: Any = None, training_mode: Any = None, *, seed: int = 0
) -> Array:
    if training_mode is not None and training_mode.any():
        raise InputError("it is in training mode. Export the model in evaluation mode.")
    return x


def _batch_norm(
    r: TagRun,
    x: Array,
    *columns: Array,
    epsilon: float = float(np.float32(1e-5)),
    momentum: float = 0,
    spatial: int = 1,
    training_mode: int = 0,
) -> Array:
    if training_mode or not spatial or any(map(varies, columns)):
        raise InputError("its statistics are not fixed. Export the model in evaluation mode.")
    return r.batch_normalized(x, epsilon, *columns)


def _reshape(x: Array, shape: Array, *, allowzero: int = 0) -> Array:
    return x.reshape([n if n or allowzero else x.shape[i] for i, n in enumerate(map(int, shape))])


def _constant(**attributes: Any) -> Any:
    (value,) = attributes.values()
    return numpy_helper.to_array(value) if "value" in attributes else np.array(value) + 0


def _axes(axes: Any) -> Any:
    return None if axes is None else tuple(map(int, np.ravel(axes)))


_COMPUTING: dict[str, Callable[..., Array]] = {
    "Gemm": _gemm,
    "MatMul": _matmul,
    **{name: OPERATIONS[name.lower()] for name in ("Add", "Sub", "Neg", "Relu")},
    "Mul": _product,
    "Div": _divide,
    "Concat": lambda r, *parts, axis: r.joined(list(parts), axis),
    "Cast": _cast,
    "Dropout": _dropout,
    "BatchNormalization": _batch_norm,
}
_MOVING: dict[str, Callable[..., Any]] = {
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
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
}
