"""Importing a file or a module."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lemmaformer.errors import InputError, at
from lemmaformer.exchange.files import FORMATS, optional
from lemmaformer.exchange.importing.own import own_network


def import_network(path: str | PathLike[str]) -> Any:
    """Read an `.onnx` or `.safetensors` file as a network with exact weights.

    It takes what `export_network` wrote, also after fine-tuning, and ONNX ReLU networks, as
    networks of one token. Anything else is refused by name.
    """
    with at(f"cannot import {path}"):
        extra = FORMATS.get(Path(path).suffix.lower())
        if extra is None:
            raise InputError(
                "its name must end in .onnx or .safetensors. A pickle, such as a .pt file, is "
                "never opened: load it yourself if you trust it, and call `lemmaformer.from_torch`."
            )
        if not Path(path).is_file():
            raise InputError("there is no such file.")
        if extra == "onnx":
            return optional("importing.onnx_graph", extra).network(Path(path))
        return own_network(optional("safetensors_file", extra).read(Path(path)))


def from_torch(
    module: Any, tokens: int | None = None, *, features: int | None = None, axes: str | None = None
) -> Any:
    """Return a PyTorch module, as it runs in evaluation mode, as a network with exact weights.

    The result is a `Transformer` if equation (1) can hold the module. With norms, GELU, a causal
    mask or a readout of one token, it is an `OrdinaryTransformer`. Anything else is refused by
    name. The network takes one input of the batch as a `features` × `tokens` matrix.

    The module maps (batch, tokens, features), or (tokens, batch, features) if its attention is not
    `batch_first`, or with one token (batch, features). `axes` says which, by the first letters:
    `"btf"`, `"tbf"`, `"bf"`, or else `"bft"`. `features` is needed only if no weight shows it.
    """
    for name, count in ("tokens", tokens), ("features", features):
        if count is not None and (not isinstance(count, int | np.integer) or count < 1):
            raise InputError(f"`{name}` must be a whole number from 1, not {count!r:.40}.")
    read = optional("importing.torch_graph", "torch").network
    with at(f"cannot import this {type(module).__name__}"):
        return read(module, tokens and int(tokens), features and int(features), axes)
