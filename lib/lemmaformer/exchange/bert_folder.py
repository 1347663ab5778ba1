"""An encoder as a folder that Hugging Face's `BertModel.from_pretrained` opens."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save

from lemmaformer.errors import InputError
from lemmaformer.exchange.encoder import NORM_EPS, EncoderSizes
from lemmaformer.exchange.stock import Parameters, StockWeights
from lemmaformer.files import replacing

_NAMES = {
    "Q": "attention.self.query",
    "K": "attention.self.key",
    "V": "attention.self.value",
    "O": "attention.output.dense",
    "first": "intermediate.dense",
    "second": "output.dense",
}


def write(
    weights: StockWeights, sizes: EncoderSizes, tokens: int, folder: Path, metadata: dict[str, str]
) -> None:
    """Write `config.json` and `model.safetensors`, and the outer maps as `outer.safetensors`.

    If the encoder has no positions, BERT is given room for so many `tokens`.
    """
    d, dtype = sizes.width, weights.norm["weight"].dtype
    positions = weights.positions
    if positions is None:
        positions = np.zeros((tokens, d), dtype)
    parts: dict[str, Parameters] = {
        "embeddings.word_embeddings": {"weight": np.zeros((1, d), dtype)},
        "embeddings.token_type_embeddings": {"weight": np.zeros((1, d), dtype)},
        "embeddings.position_embeddings": {"weight": positions},
        "embeddings.LayerNorm": weights.norm,
        "pooler.dense": {"weight": np.zeros((d, d), dtype), "bias": np.zeros(d, dtype)},
    }
    for index, layer in enumerate(weights.layers):
        named = {name: layer[key] for key, name in _NAMES.items()}
        named |= {"attention.output.LayerNorm": weights.norm, "output.LayerNorm": weights.norm}
        parts |= {f"encoder.layer.{index}.{name}": part for name, part in named.items()}
    config = {
        "model_type": "bert",
        "architectures": ["BertModel"],
        "dtype": dtype.name,
        "torch_dtype": dtype.name,
        "attn_implementation": "eager",  # The others do not return their attention.
        "hidden_size": d,
        "num_hidden_layers": sizes.layers,
        "num_attention_heads": sizes.heads,
        "intermediate_size": sizes.hidden,
        "hidden_act": "relu",
        "layer_norm_eps": float(NORM_EPS),
        "hidden_dropout_prob": 0.0,
        "attention_probs_dropout_prob": 0.0,
        "max_position_embeddings": len(positions),
        "vocab_size": 1,
        "type_vocab_size": 1,
    }
    files = {
        "config.json": (json.dumps(config, indent=2) + "\n").encode(),
        "model.safetensors": _saved(parts, metadata),
        "outer.safetensors": _saved({"input": weights.input, "output": weights.output}, {}),
    }
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}.") from None
    with ExitStack() as drafts:
        for name, content in files.items():
            drafts.enter_context(replacing(folder / name)).write_bytes(content)


def _saved(parts: dict[str, Any], metadata: dict[str, str]) -> bytes:
    arrays = {f"{name}.{key}": x.copy() for name, part in parts.items() for key, x in part.items()}
    return bytes(save(arrays, metadata={"format": "pt", **metadata}))
