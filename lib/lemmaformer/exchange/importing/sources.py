"""Importing a file or a module, and comparing the result with its source."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lemmaformer.errors import InputError, at
from lemmaformer.evaluate.digits import to_digits
from lemmaformer.exchange.files import FORMATS, optional
from lemmaformer.exchange.importing.own import Source, own_source
from lemmaformer.exchange.rounding import distance, exact_runner, outputs_of, samples
from lemmaformer.exchange.tensors import round_network

_POINTS, _DIGITS = 24, 20
_SLACK = 200
"""How many times more than our own rounding the source's may be. It sums in another order."""


def import_network(path: str | PathLike[str]) -> Any:
    """Read an `.onnx` or `.safetensors` file as a network with exact weights.

    It takes what `export_network` wrote, also after fine-tuning, and ONNX ReLU networks, as
    networks of one token. Anything else is refused by name. The result is compared with the file
    at sampled inputs, and `meta["imported"]` holds the largest difference.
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
            return _compared(optional("importing.onnx_graph", extra).source(Path(path)))
        tensors = optional("safetensors_file", extra).read(Path(path))
        return _compared(own_source(tensors, tensors.run))


def from_torch(module: Any, tokens: int | None = None) -> Any:
    """Return a PyTorch module, as it runs in evaluation mode, as a network with exact weights.

    It takes a module of `to_torch`, or one made of `Linear`, `ReLU`, `Sequential`, self-attention
    by `MultiheadAttention`, encoder layers without norms, sums and means over tokens. Anything else
    is refused by name. Such a module maps (batch, tokens, d), or (tokens, batch, d) if its
    attention is not `batch_first`; the network takes one input of the batch as a d × `tokens`
    matrix. Without attention, `tokens` is 1 unless given. The result is compared with the module
    as in `import_network`.
    """
    if tokens is not None and (not isinstance(tokens, int | np.integer) or tokens < 1):
        raise InputError(f"`tokens` must be a whole number from 1, not {tokens!r:.40}.")
    source: Callable[..., Source] = optional("importing.torch_graph", "torch").source
    with at(f"cannot import this {type(module).__name__}"):
        return _compared(source(module, tokens and int(tokens)))


def _compared(source: Source) -> Any:
    """Return the network, if it is as near to its source as rounding explains."""
    network, dtype = source.network, source.dtype
    points = samples(network, _POINTS, default=source.bounds)
    truth = list(to_digits(exact_runner(network), points, _DIGITS))
    theirs, ours = (
        float(max(map(distance, outputs_of(run, points, dtype), truth)))
        for run in (source.run, round_network(network, dtype).run)
    )
    size = max(float(abs(y)) for rows in truth for row in rows for y in row)
    if not np.isfinite(ours):
        raise InputError(f"it overflows in {dtype}, so it cannot be compared with its import.")
    if theirs > _SLACK * (ours + float(np.finfo(dtype).eps) * size) + 10.0**-_DIGITS:
        raise InputError(
            f"its outputs differ from those of its weights by {theirs:.2g}, which rounding does "
            "not explain. It computes something that its layers do not show."
        )
    facts = {"dtype": dtype, "points": len(points), "difference": theirs}
    return replace(network, meta={**network.meta, "imported": facts})
