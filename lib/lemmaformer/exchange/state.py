"""A module's state dictionary, read back as `Tensors`.

Fine-tuning may make a sparse matrix dense, and `save_file(module.state_dict(), path)` keeps no
metadata. So the arrays say how each weight is stored, and their names can stand in for the plan.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from lemmaformer.errors import InputError, damaged
from lemmaformer.exchange.tensors import ANY_LENGTH_VERSION, VERSION, Tensors

SPARSE_PARTS = ("rows", "columns", "values")
NO_LAYERS = "its tensors do not form its layers ({})."
_WITH_METADATA = "Save it with `save_file(module.state_dict(), path, module.metadata())`."


def from_state(arrays: Mapping[str, Any], plan: dict[str, Any] | None) -> Tensors:
    """Gather the weights that the plan needs, and refuse any array that is left over."""
    unread, weights = dict(arrays), {}

    def take(name: str) -> None:
        if name in unread:
            weights[name] = unread.pop(name)
        else:
            rows, columns, values = (unread.pop(f"{name}.{part}") for part in SPARSE_PARTS)
            weights[name] = sparse.coo_array(
                (values, (rows, columns)), tensors.plan["sparse"][name]
            )

    with damaged(NO_LAYERS):
        tensors = Tensors(plan or _plan_of(arrays), weights)
        tensors.layers(take)
    for name in unread:
        if not name.endswith(".heads"):
            raise InputError(f"the tensor {name!r:.80} belongs to no layer of the architecture.")
    dtype = np.result_type(np.float32, *(weight.dtype for weight in weights.values()))
    return Tensors({**tensors.plan, "dtype": dtype.name}, weights)


def _plan_of(arrays: Mapping[str, Any]) -> dict[str, Any]:
    lipschitz, any_length = "lift.b" in arrays, "embedding.b" in arrays
    if not lipschitz and not any_length and "embedding.B" not in arrays:
        raise InputError(
            "it was not written by `lemmaformer export`, or from a module of `to_torch`. Other "
            f"tensors, such as {next(iter(arrays), '')!r:.60}, do not say which layers they form: "
            "load them into their module, and call `lemmaformer.from_torch`."
        )
    first, bias = ("lift.W", "lift.b") if lipschitz else ("embedding.W", "embedding.B")
    bias = "embedding.b" if any_length else bias
    if first not in arrays:
        raise InputError(f"it does not say how many inputs {first} has. {_WITH_METADATA}")
    width, layers = len(arrays[bias]), list[dict[str, Any]]()
    shapes: dict[str, tuple[int, int]] = {}

    def affine(name: str) -> int:
        shapes[f"{name}.W"] = (len(arrays[f"{name}.b"]), width)
        return len(arrays[f"{name}.b"])

    while any(key.startswith(f"layers.{len(layers)}.") for key in arrays):
        name, depth = f"layers.{len(layers)}", 0
        while f"{name}.affine.{depth}.b" in arrays:
            width, depth = affine(f"{name}.affine.{depth}"), depth + 1
        if depth:
            layers.append({"kind": "feedforward", "depth": depth})
        elif f"{name}.tau" in arrays:
            affine(name)
            layers.append({"kind": "mlp"})
        elif lipschitz:
            shapes[f"{name}.A"] = (width, width)
            layers.append({"kind": "attention"})
        else:
            height, heads = _heads_of(arrays, name)
            shapes |= {f"{name}.{key}": (height, width) for key in "VKQ"}
            shapes[f"{name}.O"] = (width, height)
            layers.append({"kind": "attention", "heads": heads})
    return {
        "version": VERSION,
        "architecture": "lipschitz" if lipschitz else "transformer",
        "inputs": arrays[first].shape[1],
        "tokens": arrays[bias].shape[1],
        "outputs": affine("readout") if lipschitz else width,
        "layers": layers,
        "sparse": shapes,
        **(
            {"version": ANY_LENGTH_VERSION, "tokens": None, "any_length": True}
            if any_length
            else {}
        ),
    }


def _heads_of(arrays: Mapping[str, Any], layer: str) -> tuple[int, int]:
    """Return the stacked heads' height, and their number. Uniform heads are as good as one."""

    def height(key: str) -> int:
        if f"{layer}.{key}" in arrays:
            return int(arrays[f"{layer}.{key}"].shape[key == "O"])
        return int(arrays[f"{layer}.{key}.{SPARSE_PARTS[key == 'O']}"].max(initial=0)) + 1

    stacked = max(map(height, "OVKQ"))
    if f"{layer}.heads" in arrays:
        return stacked, int(arrays[f"{layer}.heads"])
    keys, queries = (arrays.get(f"{layer}.{k}", arrays.get(f"{layer}.{k}.values")) for k in "KQ")
    if stacked > 1 and np.any(keys) and np.any(queries):
        raise InputError(f"it does not say how many heads {layer} has. {_WITH_METADATA}")
    return stacked, 1
