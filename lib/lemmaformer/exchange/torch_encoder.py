"""An encoder as PyTorch's own `nn.TransformerEncoder`."""

from collections import OrderedDict
from typing import Any

import numpy as np
import torch
from torch import nn

from lemmaformer.exchange.encoder import NORM_EPS, EncoderSizes
from lemmaformer.exchange.stock import StockWeights


class Positions(nn.Module):
    """Adds a row of its `weight` to each token."""

    def __init__(self, tokens: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(tokens, width))

    def forward(self, X: Any) -> Any:
        return X + self.weight


def module(weights: StockWeights, sizes: EncoderSizes) -> Any:
    """Return the modules `input`, perhaps `positions`, `encoder` and `output` in a row."""
    parts, d = {"input": weights.input, "output": weights.output}, sizes.width
    for index, layer in enumerate(weights.layers):
        named = {"self_attn.out_proj": layer["O"], "linear1": layer["first"]}
        named |= {"linear2": layer["second"], "norm1": weights.norm, "norm2": weights.norm}
        named["self_attn"] = {
            f"in_proj_{key}": np.concatenate([layer[name][key] for name in "QKV"])
            for key in ("weight", "bias")
        }
        parts |= {f"encoder.layers.{index}.{name}": part for name, part in named.items()}
    with torch.device("meta"):  # No weight is drawn, so the user's random numbers stay as they are.
        modules: dict[str, Any] = {"input": nn.Linear(weights.input["weight"].shape[1], d)}
        if weights.positions is not None:
            modules["positions"] = Positions(*weights.positions.shape)
            parts["positions"] = {"weight": weights.positions}
        options = {"layer_norm_eps": float(NORM_EPS), "batch_first": True, "norm_first": True}
        first = nn.TransformerEncoderLayer(d, sizes.heads, sizes.hidden, dropout=0.0, **options)
        modules["encoder"] = nn.TransformerEncoder(first, sizes.layers, enable_nested_tensor=False)
        modules["output"] = nn.Linear(d, len(weights.output["bias"]))
    whole = nn.Sequential(OrderedDict(modules))
    state = {f"{name}.{key}": x for name, part in parts.items() for key, x in part.items()}
    whole.load_state_dict({name: torch.tensor(x) for name, x in state.items()}, assign=True)
    return whole.eval()
