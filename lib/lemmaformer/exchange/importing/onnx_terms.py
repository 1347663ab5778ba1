"""Whether an ONNX file of ours still computes the network that its tensors hold.

The graph may have been edited, and earlier releases laid it out differently. So it is run on
symbols, beside the graph that we would write today. Every entry is the number of a term, such as
"the ReLU of term 7", and equal terms have one number. If the outputs are the same terms, the two
graphs do the same arithmetic, whatever the input's values are.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

from lemmaformer.errors import InputError
from lemmaformer.exchange import onnx_file
from lemmaformer.exchange.importing.tags import Array
from lemmaformer.exchange.tensors import Tensors

_MOVING = {
    *("Gather", "Slice", "Identity", "Concat", "Expand", "Flatten", "Reshape", "Shape"),
    *("Transpose", "Squeeze", "Unsqueeze"),
}
_FREE_SIDES = {"batch": 2, "tokens": 3}


def require_same_arithmetic(model: Any, tensors: Tensors) -> None:
    """Refuse a model that does other arithmetic than the one that we write for these tensors."""
    try:
        same = _is_same(model, tensors)
    except (KeyError, TypeError, ValueError, IndexError, RuntimeError):
        same = False
    if not same:
        raise InputError(
            "its graph differs from the one that its weights and metadata describe, so it may "
            "compute something else. Import the file as it was exported."
        )


def _is_same(model: Any, tensors: Tensors) -> bool:
    with TemporaryDirectory() as folder:
        onnx_file.write(tensors, Path(folder, "again.onnx"), {})
        again = onnx_file.load(Path(folder, "again.onnx"))
    if model.opset_import != again.opset_import:
        return False
    terms = _Terms(again.graph.input)
    return model.graph == again.graph or np.array_equal(
        terms.outputs(model.graph), terms.outputs(again.graph)
    )


def evaluated(node: Any, inputs: list[Any]) -> Array:
    """Run one node in ONNX's own evaluator."""
    try:
        named = dict(zip(node.input, inputs, strict=True))
        return np.asarray(ReferenceEvaluator(node).run(None, named)[0])
    except Exception as error:  # Its errors share no other class.
        raise ValueError(f"{error!s:.200}") from None


class _Terms:
    """Arrays of floats hold the numbers of terms. Arrays of integers are shapes and indices."""

    def __init__(self, inputs: Any) -> None:
        self.numbers: dict[Any, int] = {}
        self.inputs = {}
        for entry in inputs:
            shape = [
                a.dim_value or _FREE_SIDES[a.dim_param] for a in entry.type.tensor_type.shape.dim
            ]
            self.inputs[entry.name] = self.each(
                entry.name, np.arange(np.prod(shape)).reshape(shape)
            )

    def along(self, name: Any, x: Array) -> Array:
        """Return a term for each vector along the last axis."""
        rows = x.reshape(-1, x.shape[-1]).tolist()
        found = [self.numbers.setdefault((name, *row), len(self.numbers)) for row in rows]
        return np.array(found, np.float64).reshape(x.shape[:-1])

    def each(self, name: Any, *operands: Array) -> Array:
        entries = np.stack(np.broadcast_arrays(*operands), axis=-1)
        return self.along(name, np.sort(entries) if name in ("Add", "Mul") else entries)

    def outputs(self, graph: Any) -> list[Array]:
        values = dict(self.inputs)
        for tensor in graph.initializer:
            array = numpy_helper.to_array(tensor)
            values[tensor.name] = array if array.dtype.kind == "i" else self.each("number", array)
        for node in graph.node:
            (name,) = node.output
            values[name] = self.step(node, [values[source] for source in node.input])
        return [values[entry.name] for entry in graph.output]

    def step(self, node: Any, inputs: list[Array]) -> Array:
        name, attributes = node.op_type, {entry.name: entry.i for entry in node.attribute}
        if name in _MOVING or all(x.dtype.kind == "i" for x in inputs):
            return evaluated(node, inputs)
        if name == "MatMul":
            rows, columns = self.along("vector", inputs[0]), self.along("vector", inputs[1].mT)
            return self.each("dot", rows[..., :, None], columns[..., None, :])
        if name == "ReduceSum":
            (axis,) = inputs[1]
            sums = self.along(name, np.moveaxis(inputs[0], axis, -1))
            return np.expand_dims(sums, axis) if attributes.get("keepdims", 1) else sums
        if name == "Softmax":
            axis = attributes.get("axis", -1)
            whole = np.expand_dims(self.along("vector", np.moveaxis(inputs[0], axis, -1)), axis)
            inputs = [*inputs, whole]
        elif attributes or name not in ("Add", "Sub", "Mul", "Div", "Relu"):
            raise ValueError(name)
        return self.each(name, *inputs)
