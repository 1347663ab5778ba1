"""Exporting a network, and opening one in PyTorch. The optional packages load only here."""

import math
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lemmaformer.errors import InputError, at
from lemmaformer.exchange.rounding import Rounding, measure_rounding
from lemmaformer.exchange.tensors import round_network
from lemmaformer.files import replacing
from lemmaformer.network.scalars import short_text
from lemmaformer.network.storage import load

FORMATS = {".onnx": "onnx", ".safetensors": "safetensors"}


def export_network(
    network: Any, path: str | PathLike[str], *, dtype: str = "float64", force: bool = False
) -> Rounding:
    """Write a network as `.onnx` or `.safetensors`, and measure what rounding does to it.

    If the network has a guarantee that `dtype` would lose, nothing is written, unless `force`.
    """
    extra = FORMATS.get(Path(path).suffix.lower())
    if extra is None:
        raise InputError(f"cannot tell the format of {path}. End it in .onnx or .safetensors.")
    format = optional(f"{extra}_file", extra)
    tensors = round_network(network, dtype)
    with replacing(path) as draft:
        format.write(tensors, draft)
        runner = format.runner(draft) if extra == "onnx" else tensors.run
        rounding = measure_rounding(network, tensors, runner)
        if rounding.bits_needed and not force:
            remedies = ["--dtype float64"] * (dtype == "float32" and rounding.bits_needed <= 53)
            remedies += ["the compact construction or a larger error", "--force to export anyway"]
            raise InputError(
                f"{dtype} would lose this network's guarantee: {describe(rounding)} "
                f"Use {', or '.join(remedies)}."
            )
    return rounding


def describe(rounding: Rounding) -> str:
    """Say what was measured."""
    effect = f"changes an output by up to {rounding.change:.2g}"
    if math.isinf(rounding.change):
        effect = "overflows"
    text = f"rounding {effect}, as measured at {rounding.points:,} inputs"
    if rounding.allowed is None:
        return f"{text}. The network claims no error bound."
    text += f"; the guarantee leaves room for {short_text(rounding.allowed, 2)}."
    if rounding.bits_needed:
        has = np.finfo(rounding.dtype).nmant + 1
        text += f" It needs about {rounding.bits_needed} bits, and {rounding.dtype} has {has}."
    return text


def to_torch(source: Any, *, trainable: bool = False) -> Any:
    """Return a `torch.nn.Module` for a network, a bare layer, a weight file or an exported file.

    The weights are parameters: in float64, or in the type that they were exported in. A standard
    module maps (batch, d, n) to (batch, d_out, n). A Lipschitz module maps a context
    (batch, tokens, d) and a query (batch, d) to (batch, 1). Rounding is not measured here.

    With `trainable` the function is the same, but every matrix is dense, and attention that is
    uniform has keys and queries whose gradients are not zero.
    """
    build = optional("torch_module", "torch").module
    if not isinstance(source, str | PathLike):
        return build(round_network(source, "float64"), trainable)
    path = Path(source)
    if (extra := FORMATS.get(path.suffix.lower())) is None:
        return build(round_network(load(path), "float64"), trainable)
    with at(f"cannot read {path}"):
        if not path.is_file():
            raise InputError("there is no such file.")
        return build(optional(f"{extra}_file", extra).read(path), trainable)


def optional(module: str, extra: str) -> Any:
    """Import a module of this package that needs an extra."""
    try:
        return import_module(f"lemmaformer.exchange.{module}")
    except ImportError as error:
        raise InputError(
            f"this needs the package {error.name}, from the extra lemmaformer[{extra}]. "
            f'In a checkout, run: pip install ".[{extra}]"'
        ) from None
