"""Exporting a network, and opening one in PyTorch. The optional packages load only here."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from lemmaformer.checker.rounding import Rounding, RoundingBound
from lemmaformer.errors import InputError, at
from lemmaformer.exchange.proof import guarantee_of, judged
from lemmaformer.exchange.tensors import round_network
from lemmaformer.files import replacing
from lemmaformer.network.storage import load

FORMATS = {".onnx": "onnx", ".safetensors": "safetensors"}


def export_network(
    network: Any,
    path: str | PathLike[str],
    *,
    dtype: str = "float64",
    eps: Any = None,
    force: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Rounding:
    """Write a network as `.onnx` or `.safetensors`, if it provably keeps its guarantee in `dtype`.

    The network's own error and the bound on rounding, which is the result's `change`, must add up
    to at most `eps`. That is the ε that the network was built for, unless you give another. Without
    such a proof nothing is written, unless `force`, and then the file claims nothing.
    """
    extra = FORMATS.get(Path(path).suffix.lower())
    if extra is None:
        raise InputError(f"cannot tell the format of {path}. End it in .onnx or .safetensors.")
    format = optional(f"{extra}_file", extra)
    tensors = round_network(network, dtype)
    with replacing(path) as draft:
        bound_in = partial(RoundingBound, network)
        rounding = judged(network, bound_in, dtype, eps=eps, force=force, progress=progress)
        format.write(tensors, draft, tensors.metadata() | guarantee_of(rounding))
    return rounding


def to_torch(source: Any, *, trainable: bool = False) -> Any:
    """Return a `torch.nn.Module` for a network, a bare layer, a weight file or an exported file.

    The weights are parameters: in float64, or in the type that they were exported in. A standard
    module maps (batch, d, n) to (batch, d_out, n). A Lipschitz module maps a context
    (batch, tokens, d) and a query (batch, d) to (batch, 1). Rounding is not bounded here.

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
