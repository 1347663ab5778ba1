"""Our own exports and modules, whose tensors are the architecture's weights already."""

from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace
from typing import Any, get_args

import numpy as np

from lemmaformer.errors import InputError, at, damaged
from lemmaformer.exchange.importing.flow import exact_matrix, require_few
from lemmaformer.exchange.tensors import Tensors
from lemmaformer.network import (
    Attention,
    Embedding,
    FeedForward,
    Head,
    Matrix,
    OrdinaryTransformer,
    Transformer,
    compose,
)
from lemmaformer.network.lipschitz.layers import InContextAttention, Mlp
from lemmaformer.network.lipschitz.spectral import norm_at_most
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer
from lemmaformer.network.ordinary import OrdinaryLayer

_KINDS = {
    layer.kind: layer for layer in (*get_args(OrdinaryLayer), FeedForward, Mlp, InContextAttention)
}

_LAST_DIGITS = 8
"""Rounding W and τ can lift τ‖W‖² by this many units of the last place."""


@damaged("its metadata are damaged ({}). Export it again.")
def own_network(tensors: Tensors, tokens: int | None = None) -> Any:
    """Make the exact network of some tensors. A bare layer is given `tokens` tokens."""
    require_few(sum(int((weight != 0).sum()) for weight in tensors.weights.values()))
    matrices = {}
    for name, weight in tensors.weights.items():
        with at(name):
            matrices[name] = exact_matrix(weight)
    layers = [_layer(layer) for layer in tensors.layers(matrices.__getitem__)]
    stated, dtype = tensors.stated(), tensors.plan["dtype"]
    if tensors.lipschitz:
        return _lipschitz(layers, stated["domain"], dtype)
    if tensors.any_length:
        embedding = Embedding(layers[0].W, layers[0].b)
        shared = Transformer(embedding, layers[1:], any_length=True, **stated)
        return shared.at_length(tokens) if tokens else shared
    if tensors.plan["tokens"]:
        architecture = OrdinaryTransformer if tensors.ordinary else Transformer
        network: Any = architecture(layers[0], layers[1:], **stated)
        if tokens not in (None, network.tokens):
            raise InputError(f"it was built for {network.tokens} tokens, not {tokens}.")
    elif tokens is None and isinstance(layers[0], Attention):
        raise InputError("a bare attention layer needs `from_torch(module, tokens=…)`.")
    else:
        network = compose(Embedding.identity(layers[0].inputs, tokens or 1), *layers)
    return network


def _layer(part: Any) -> Any:
    """Turn a part of `Tensors.layers` into the class of its kind, whose fields it has."""
    if isinstance(part, list):
        return list(map(_layer, part))
    if not isinstance(part, SimpleNamespace):
        return part
    given = vars(part).copy()
    if (kind := given.pop("kind", "affine")) == "attention":
        (stacked,) = part.heads
        return _unstacked(Head(stacked.O, stacked.V, stacked.K, stacked.Q), stacked.count)
    given |= {step: given[step][0, 0] for step in given.keys() & {"tau", "eta"}}
    return _KINDS[kind](**{key: _layer(value) for key, value in given.items()})


def _unstacked(stacked: Head, count: int) -> Attention:
    (height, d), heads = stacked.V.shape, []
    if count < 1 or height % count or stacked.K.shape[0] != height:
        raise InputError(f"V {stacked.V.shape} and K {stacked.K.shape} do not hold {count} heads.")
    size, columns = height // count, stacked.O.transposed()
    for top in range(0, height, size):
        rows = range(top, top + size)
        O, V, K, Q = (W.part(rows) for W in (columns, stacked.V, stacked.K, stacked.Q))
        if K.entries and Q.entries and not (K.transposed() @ Q).entries:
            K = Q = Matrix(K.shape)  # They cancel, as `trainable` leaves them.
        heads.append(Head(O.transposed(), V, K, Q))
    return Attention(d, heads)


def _lipschitz(stages: list[Any], domain: Any, dtype: str) -> LipschitzTransformer:
    """Certify the step sizes again. One that rounding alone lifted past its bound is put back."""
    lift, *layers, readout = stages
    shrink, lowered = 1 - _LAST_DIGITS * Fraction(float(np.finfo(dtype).eps)), []
    for index, layer in enumerate(layers):
        if isinstance(layer, Mlp) and layer.tau > 0 and not norm_at_most(layer.W, 2 / layer.tau):
            layers[index] = replace(layer, tau=layer.tau * shrink)
            lowered.append(index)
    meta: dict[str, Any] = {"lowered_tau": lowered} if lowered else {}
    network = LipschitzTransformer(lift, layers, readout, meta=meta)
    try:
        return replace(network, domain=domain)
    except InputError:  # With no domain, each η is checked against the context at hand.
        return replace(network, meta={**meta, "dropped_domain": True})
