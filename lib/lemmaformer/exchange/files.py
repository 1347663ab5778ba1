"""Exporting a network, and opening one in PyTorch. The optional packages load only here."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from lemmaformer.checker.rounding import Format, Rounding, RoundingBound
from lemmaformer.checker.rounding.encoders import EncoderBound
from lemmaformer.errors import InputError, at
from lemmaformer.exchange.encoder import EncoderSizes, encoder_of
from lemmaformer.exchange.proof import guarantee_of, judged
from lemmaformer.exchange.stock import StockWeights, stock_weights
from lemmaformer.exchange.tensors import round_network
from lemmaformer.files import replacing
from lemmaformer.network.arguments import one_of
from lemmaformer.network.shape import DEFAULT_MAX_TOKENS
from lemmaformer.network.storage import load

FORMATS = {".onnx": "onnx", ".safetensors": "safetensors"}


def export_network(
    network: Any,
    path: str | PathLike[str],
    *,
    dtype: str = "float64",
    eps: Any = None,
    max_tokens: int | None = None,
    force: bool = False,
    architecture: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Rounding:
    """Write a network as `.onnx` or `.safetensors`, if it provably keeps its guarantee in `dtype`.

    The network's own error and the bound on rounding, which is the result's `change`, must add up
    to at most `eps`. That is the ε that the network was built for, unless you give another. Without
    such a proof nothing is written, unless `force`, and then the file claims nothing.

    Rounding grows with the number of tokens. If the network takes any number, the proof is for up
    to `max_tokens`: by default as many as it was built for, or else 1,024.

    With `architecture="bert"`, `path` is a folder for Hugging Face's `BertModel`.
    """
    options = {"eps": eps, "force": force, "progress": progress}
    if architecture == "bert":
        write = optional("bert_folder", "safetensors").write
        weights, sizes, rounding = _encoder(network, dtype, False, max_tokens, options)
        tokens = max_tokens or network.max_tokens or max(network.tokens, DEFAULT_MAX_TOKENS)
        write(weights, sizes, int(tokens), Path(path), guarantee_of(rounding))
        return rounding
    one_of("the architecture", architecture, None, "bert")
    extra = FORMATS.get(Path(path).suffix.lower())
    if extra is None:
        raise InputError(f"cannot tell the format of {path}. End it in .onnx or .safetensors.")
    format = optional(f"{extra}_file", extra)
    tensors = round_network(network, dtype)
    with replacing(path) as draft:
        bound_in = partial(RoundingBound, network, longest=max_tokens)
        rounding = judged(network, bound_in, dtype, **options)
        format.write(tensors, draft, tensors.metadata() | guarantee_of(rounding))
    return rounding


def to_encoder(
    network: Any,
    dtype: Any = "float64",
    *,
    eps: Any = None,
    max_tokens: int | None = None,
    force: bool = False,
) -> Any:
    """Return a network, or a weight file, as a module around PyTorch's own `TransformerEncoder`.

    It maps (batch, tokens, d) to (batch, tokens, outputs). Its parts are `input`, `positions` if
    the network has any, `encoder` and `output`. The guarantee is proved as by `export_network`,
    and the module's `rounding` holds the result.
    """
    build = optional("torch_encoder", "torch").module
    network = load(network) if isinstance(network, str | PathLike) else network
    options = {"eps": eps, "force": force, "progress": None}
    dtype = str(dtype).removeprefix("torch.")
    weights, sizes, rounding = _encoder(network, dtype, True, max_tokens, options)
    module = build(weights, sizes)
    module.rounding = rounding
    return module


def _encoder(
    network: Any, dtype: str, norm_first: bool, max_tokens: int | None, options: dict[str, Any]
) -> tuple[StockWeights, EncoderSizes, Rounding]:
    @cache
    def built(format: Format) -> Any:
        return encoder_of(network, format, norm_first=norm_first)

    def bound_in(format: Format) -> EncoderBound:
        return EncoderBound(network, built(format)[0], format, max_tokens)

    encoder, sizes = built(Format.named(dtype))
    rounding = judged(network, bound_in, dtype, **options)
    return stock_weights(encoder, dtype), sizes, rounding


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
