"""A network as a safetensors file: the state dictionary of its PyTorch module, and its plan."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from scipy import sparse

from lemmaformer.errors import InputError
from lemmaformer.exchange.state import SPARSE_PARTS, from_state
from lemmaformer.exchange.tensors import METADATA_KEY, Tensors, read_plan


def write(tensors: Tensors, path: Path, metadata: dict[str, str]) -> None:
    """Write the file."""
    arrays = {}
    for name, weight in tensors.weights.items():
        if sparse.issparse(weight):
            parts = (*np.array(weight.coords, np.int64), weight.data)
            arrays.update(
                {f"{name}.{key}": part for key, part in zip(SPARSE_PARTS, parts, strict=True)}
            )
        else:
            arrays[name] = weight
    # `save_file` would make the file private to its owner.
    path.write_bytes(save(arrays, metadata=metadata))


def read(path: Path) -> Tensors:
    """Read a file that `write` wrote, or the state dictionary of one of our modules."""
    try:
        with safe_open(path, framework="numpy") as file:
            metadata, arrays = file.metadata() or {}, {}
            for name in file.keys():  # noqa: SIM118
                if (kind := file.get_slice(name).get_dtype()) not in ("F64", "F32", "F16", "I64"):
                    raise InputError(f"{name!r:.60} has the type {kind}. Save it in float32.")
                array = file.get_tensor(name)
                arrays[name] = array.astype(np.float32) if kind == "F16" else array
    except SafetensorError as error:
        raise InputError(f"it is cut off, or is not a safetensors file ({error}).") from None
    return from_state(arrays, read_plan(metadata) if METADATA_KEY in metadata else None)
