"""A network as an ONNX model, of standard operators alone.

ONNX has no sparse product. So a sparse matrix is cut into bands of rows with about equally many
entries, and each band is a gather, a product and a sum. That stores at most twice the nonzeros.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import external_data_helper, helper, numpy_helper
from scipy import sparse

from lemmaformer.errors import InputError, damaged
from lemmaformer.exchange.onnx_gelu import KNOTS_A_UNIT, REACH, normal_series
from lemmaformer.exchange.state import NO_LAYERS, SPARSE_PARTS, from_state
from lemmaformer.exchange.tensors import Stacked, Tensors, read_plan
from lemmaformer.network import rational
from lemmaformer.network.ordinary import GELU_CUBIC

_OPSET, _IR_VERSION = 17, 8
OPERATORS = {
    *("Add", "Sub", "Mul", "Div", "MatMul", "ReduceSum", "Relu", "Softmax", "Gather", "Slice"),
    *("Identity", "Concat", "Expand", "Flatten", "Reshape", "Shape", "Transpose", "Squeeze"),
    *("Unsqueeze", "Sqrt", "Tanh", "Clip", "Round", "Cast"),
}
"""All that an export holds."""


def write(tensors: Tensors, path: Path, metadata: dict[str, str]) -> None:
    """Write the model."""
    plan, ops = tensors.plan, _Onnx(tensors)
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(plan["dtype"]))
    d, outputs = plan["inputs"], plan["outputs"]
    layers = tensors.layers(str)
    if tensors.lipschitz:
        inputs = {"context": ["batch", "tokens", d], "query": ["batch", d]}
        query = ops.transpose(ops.node("Unsqueeze", "query", [1]), 2, 0, 1)
        Y = ops.run(layers, query, ops.transpose("context", 2, 0, 1))
        Y, name, shape = (
            ops.node("Squeeze", ops.transpose(Y, 1, 0, 2), [2]),
            "y",
            ["batch", outputs],
        )
    else:
        n = plan["tokens"] or "tokens"
        inputs = {"X": ["batch", d, n]}
        Y = ops.transpose(ops.run(layers, ops.transpose("X", 1, 0, 2)), 1, 0, 2)
        name, shape = "Y", ["batch", outputs, tensors.output_tokens or n]
    ops.nodes.append(helper.make_node("Identity", [Y], [name]))
    model = helper.make_model(
        helper.make_graph(
            ops.nodes,
            "lemmaformer",
            [helper.make_tensor_value_info(key, kind, axes) for key, axes in inputs.items()],
            [helper.make_tensor_value_info(name, kind, shape)],
            [numpy_helper.from_array(array, key) for key, array in ops.arrays.items()],
        ),
        producer_name="lemmaformer",
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    helper.set_model_props(model, metadata)
    onnx.save(model, path)


def load(path: Path) -> Any:
    """Parse a model, without its external data."""
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError:
        model = None
    if model is None or not model.graph.output:
        raise InputError("it is cut off, or is not an ONNX model.")
    if model.graph.sparse_initializer or model.functions:
        raise InputError("it holds sparse initializers or functions of its own.")
    return model


def external_files(path: Path, model: Any = None) -> list[Path]:
    """Return the files that hold a model's external data. Each must lie in the model's folder."""
    graph, files = (model or load(path)).graph, []
    constants = (entry.t for node in graph.node for entry in node.attribute)
    for tensor in filter(external_data_helper.uses_external_data, [*graph.initializer, *constants]):
        for place in (entry.value for entry in tensor.external_data if entry.key == "location"):
            file = path.parent / place
            if Path(place).parts != (file.name,) or file.is_symlink() or not file.is_file():
                raise InputError(f"its external data {place!r:.80} is not a plain file beside it.")
            files.append(file)
    return files


def arrays_of(model: Any, path: Path) -> dict[str, NDArray[Any]]:
    """Return a model's initializers, having put into it the data that lie beside its file."""
    outside = external_files(path, model)
    try:
        if outside:
            onnx.load_external_data_for_model(model, str(path.parent))
        return {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    except (KeyError, TypeError, ValueError, onnx.checker.ValidationError) as error:
        raise InputError(f"its weights cannot be read ({error!s:.200}).") from None


def read(path: Path, model: Any = None) -> Tensors:
    """Read the weights back from a file that `write` wrote, or from its parsed `model`."""
    model = model or load(path)
    plan = read_plan({entry.key: entry.value for entry in model.metadata_props})
    arrays = arrays_of(model, path)
    with damaged(NO_LAYERS):
        state = {name: arrays[name] for name in plan["dense"]}
        for name in plan["sparse"]:
            rows = np.argsort(arrays[f"{name}.order"])
            bands: list[tuple[Any, Any, Any]] = []
            while len(rows):
                columns = arrays[f"{name}.columns.{len(bands)}"]
                values = arrays[f"{name}.values.{len(bands)}"].reshape(columns.shape)
                i, k = np.nonzero(values)
                bands.append((rows[i], columns[i, k], values[i, k]))
                rows = rows[len(columns) :]
            for key, part in zip(SPARSE_PARTS, zip(*bands, strict=True), strict=True):
                state[f"{name}.{key}"] = np.concatenate(part)
    return from_state(state, plan)


class _Onnx(Stacked):
    """Appends nodes. A value is the name of a node's output, with the axes (feature, input, token),
    and a weight is its name in `Tensors`."""

    def __init__(self, tensors: Tensors) -> None:
        self.tensors, self.dtype = tensors, np.dtype(tensors.plan["dtype"])
        self.nodes: list[Any] = []
        self.arrays: dict[str, NDArray[Any]] = {}

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Append a node. An input that is not a name is a constant of integers."""
        names = [
            x if isinstance(x, str) else self.array(f"integers{x}", np.array(x, np.int64))
            for x in inputs
        ]
        output = f"{operator.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def array(self, name: str, array: Any) -> str:
        self.arrays[name] = array
        return name

    def weight(self, name: str) -> str:
        return self.array(name, self.tensors.weights[name])

    def transpose(self, X: str, *axes: int) -> str:
        return self.node("Transpose", X, perm=axes)

    def reshape(self, Z: str, leading: list[int] | str, like: str) -> str:
        """Give Z these leading axes, and the last two of `like`. No size is left to be inferred,
        which an empty batch would not allow."""
        shape = self.node("Concat", leading, self.node("Shape", like, start=-2), axis=0)
        return self.node("Reshape", Z, shape, allowzero=1)

    def product(self, name: str, W: Any, X: str) -> str:
        if not sparse.issparse(W):
            Z = self.node("MatMul", self.array(name, W), self.node("Flatten", X, axis=1))
            return self.reshape(Z, [len(W)], X)
        matrix, Z = W.tocsr(), self.node("Flatten", X, axis=1)
        counts = np.diff(matrix.indptr)
        band_of = np.ceil(np.log2(np.maximum(counts, 1)))
        parts = []
        for index, band in enumerate(np.unique(band_of)):
            rows = np.flatnonzero(band_of == band)
            used = np.arange(max(counts[rows].max(), 1)) < counts[rows, None]
            columns, values = np.zeros(used.shape, np.int64), np.zeros(used.shape, W.dtype)
            entries = matrix[rows]
            columns[used], values[used] = entries.indices, entries.data
            gathered = self.node("Gather", Z, self.array(f"{name}.columns.{index}", columns))
            terms = self.node(
                "Mul", gathered, self.array(f"{name}.values.{index}", values[..., None])
            )
            parts.append(self.node("ReduceSum", terms, [1], keepdims=0))
        order = self.array(f"{name}.order", np.argsort(np.argsort(band_of, kind="stable")))
        Z = self.node("Gather", self.node("Concat", *parts, axis=0), order)
        return self.reshape(Z, [W.shape[0]], X)

    def affine(self, W: str, X: str, b: str | None = None) -> str:
        Y = self.product(W, self.tensors.weights[W], X)
        return Y if b is None else self.node("Add", Y, self.node("Unsqueeze", self.weight(b), [1]))

    def relu(self, X: str) -> str:
        return self.node("Relu", X)

    def multihead(self, values: str, keys: str, queries: str, heads: int, causal: bool) -> str:
        def by_head(Z: str) -> str:
            size = self.node("Div", self.node("Shape", Z, end=1), [heads])
            return self.reshape(Z, self.node("Concat", [heads], size, axis=0), Z)

        V, K, Q = map(by_head, (values, keys, queries))
        # The axes are h(ead), s(ize), b(atch), and the tokens j, attended to, and k, attending.
        hbks, hbsj = self.transpose(Q, 0, 2, 3, 1), self.transpose(K, 0, 2, 1, 3)
        logits = self.node("MatMul", hbks, hbsj)
        if causal:
            later = np.triu(np.full([self.tensors.plan["tokens"]] * 2, -np.inf), 1)
            # After a readout there is one token, so the mask is cut to size.
            mask = self.array("mask", later.astype(self.dtype))
            mask = self.node("Slice", mask, [0, 0], self.node("Shape", logits, start=-2))
            logits = self.node("Add", logits, mask)
        hbkj = self.node("Softmax", logits, axis=3)
        hbks = self.node("MatMul", hbkj, self.transpose(V, 0, 2, 3, 1))
        features = self.node("Shape", values, end=1)
        return self.reshape(self.transpose(hbks, 0, 3, 1, 2), features, queries)

    def descend(self, X: str, step: str, Y: str, W: str | None = None) -> str:
        if W is not None:
            Y = self.product(f"{W}.T", self.tensors.weights[W].T.copy(), Y)
        return self.node("Sub", X, self.scaled("Mul", Y, self.weight(step)))

    def scaled(self, operator: str, X: str, factor: str) -> str:
        # onnxruntime folds a scalar next to a MatMul into a float32 attribute, even in a float64
        # model. Expanding it at run time keeps it out of that rewrite.
        return self.node(operator, X, self.node("Expand", factor, self.node("Shape", X)))

    def number(self, value: Any) -> str:
        return self.array(f"number{float(value)}", np.array(float(value), self.dtype))

    def mean(self, X: str, axis: int) -> str:
        count = self.node("Shape", X, start=axis, end=axis + 1)
        count = self.node("Cast", count, to=helper.np_dtype_to_tensor_dtype(self.dtype))
        return self.scaled("Div", self.node("ReduceSum", X, [axis]), count)

    def normalize(self, X: str, gain: str, bias: str, eps: Any, centred: bool) -> str:
        U = self.node("Sub", X, self.mean(X, 0)) if centred else X
        square = self.node("Add", self.mean(self.node("Mul", U, U), 0), self.number(rational(eps)))
        gain, bias = (self.node("Unsqueeze", self.weight(name), [1]) for name in (gain, bias))
        Y = self.node("Div", U, self.node("Sqrt", square))
        return self.node("Add", self.scaled("Mul", Y, gain), bias)

    def gelu(self, X: str, by_tanh: bool) -> str:
        def times(Z: str, factor: Any) -> str:
            return self.scaled("Mul", Z, self.number(factor))

        if by_tanh:
            cube = times(self.node("Mul", X, self.node("Mul", X, X)), GELU_CUBIC)
            tanh = self.node("Tanh", times(self.node("Add", X, cube), (2 / np.pi) ** 0.5))
            return self.node("Mul", X, times(self.node("Add", tanh, self.number(1)), 0.5))
        inside = self.node("Clip", X, self.number(-REACH), self.number(REACH))
        knot = self.node("Round", times(inside, KNOTS_A_UNIT))
        rest = self.node("Sub", inside, times(knot, 1 / KNOTS_A_UNIT))
        place = self.node("Cast", knot, to=onnx.TensorProto.INT64)
        place = self.node("Add", place, [REACH * KNOTS_A_UNIT])
        *lower, share = (
            self.node("Gather", self.array(f"normal.{order}", row.astype(self.dtype)), place)
            for order, row in enumerate(normal_series())
        )
        for coefficient in reversed(lower):
            share = self.node("Add", self.node("Mul", share, rest), coefficient)
        return self.node("Mul", X, share)

    def plus(self, X: str, Y: str) -> str:
        return self.node("Add", X, Y)

    def read_out(self, X: str, token: int | None) -> str:
        return self.mean(X, 2) if token is None else self.node("Gather", X, [token], axis=2)
