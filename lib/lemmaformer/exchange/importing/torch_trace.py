"""A PyTorch module's `forward`, recorded as a graph of its simplest layers."""

import inspect
from collections.abc import Callable
from typing import Any

from torch import fx, nn

from lemmaformer.errors import InputError


def is_a(module: Any, *kinds: Any) -> bool:
    """Say whether a module runs the `forward` of one of PyTorch's classes."""
    return any(inspect.getattr_static(module, "forward") is kind.forward for kind in kinds)


def refuse_masks(**masks: Any) -> None:
    """Refuse any of these arguments that is set."""
    for name, mask in masks.items():
        if mask is not None and mask is not False:
            raise InputError(f"attention has a mask ({name}), and equation (1) has none.")


class Whole(nn.Module):
    """A module as a function of one input. A bare `MultiheadAttention` attends to that input."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Any) -> Any:
        return self.model(x, x, x)[0] if is_a(self.model, nn.MultiheadAttention) else self.model(x)


def traced(whole: Whole) -> Any:
    """Return the graph of a module that is in evaluation mode."""
    try:
        return _Tracer().trace(whole)
    except InputError:
        raise
    except Exception as error:  # The user's own `forward` runs here, and may raise anything.
        raise InputError(f"torch.fx cannot follow its `forward` on one input ({error}).") from error


class _Tracer(fx.Tracer):
    """Spells out encoder layers, whose own `forward` cannot be traced, and drops idle layers."""

    proxy_buffer_attributes = True

    def is_leaf_module(self, module: Any, name: str) -> bool:
        if is_a(module, nn.Identity, nn.Dropout, nn.TransformerEncoder, nn.TransformerEncoderLayer):
            return False
        return is_a(module, nn.MultiheadAttention) or bool(super().is_leaf_module(module, name))

    def call_module(self, module: Any, forward: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        if is_a(module, nn.Dropout):
            return args[0]
        for kind, spelled in (
            (nn.TransformerEncoder, _encoder),
            (nn.TransformerEncoderLayer, _layer),
        ):
            if is_a(module, kind):
                return super().call_module(module, spelled, (module, *args), kwargs)
        return super().call_module(module, forward, args, kwargs)


def _encoder(
    encoder: Any,
    src: Any,
    mask: Any = None,
    src_key_padding_mask: Any = None,
    is_causal: Any = None,
) -> Any:
    for layer in encoder.layers:
        src = layer(src, mask, src_key_padding_mask, is_causal)
    return src if encoder.norm is None else encoder.norm(src)


def _layer(
    layer: Any,
    src: Any,
    src_mask: Any = None,
    src_key_padding_mask: Any = None,
    is_causal: Any = None,
) -> Any:
    refuse_masks(src_mask=src_mask, src_key_padding_mask=src_key_padding_mask, is_causal=is_causal)

    def attention(x: Any) -> Any:
        return layer.dropout1(layer.self_attn(x, x, x)[0])

    def feedforward(x: Any) -> Any:
        return layer.dropout2(layer.linear2(layer.dropout(layer.activation(layer.linear1(x)))))

    for norm, part in (layer.norm1, attention), (layer.norm2, feedforward):
        src = src + part(norm(src)) if layer.norm_first else norm(src + part(src))
    return src
