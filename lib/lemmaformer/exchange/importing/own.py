"""Our own exports and modules, whose tensors are the architecture's weights already."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from lemmaformer.errors import InputError, at
from lemmaformer.exchange.importing.flow import exact, require_few
from lemmaformer.exchange.tensors import Tensors
from lemmaformer.network import (
    Activation,
    Affine,
    Attention,
    Embedding,
    FeedForward,
    Head,
    Matrix,
    Norm,
    OrdinaryTransformer,
    Readout,
    Residual,
    SelfAttention,
    Transformer,
    compose,
)
from lemmaformer.network.lipschitz.layers import InContextAttention, Mlp
from lemmaformer.network.lipschitz.spectral import norm_at_most
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer

_LAST_DIGITS = 8
"""Rounding W and τ can lift τ‖W‖² by this many units of the last place."""


def own_network(tensors: Tensors, tokens: int | None = None) -> Any:
    """Make the exact network of some tensors. A bare layer is given `tokens` tokens."""
    try:
        return _network(tensors, tokens)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(f"its metadata are damaged ({error!r:.100}). Export it again.") from None


def _network(tensors: Tensors, tokens: int | None) -> Any:
    require_few(sum(int((weight != 0).sum()) for weight in tensors.weights.values()))
    matrices = {}
    for name, weight in tensors.weights.items():
        with at(name):
            matrices[name] = _matrix(weight)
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


def _matrix(weight: Any) -> Matrix:
    if weight.ndim not in (1, 2):
        raise InputError(f"a weight cannot have the shape {weight.shape}.")
    W = sparse.coo_array(weight.reshape(weight.shape[0], -1))
    W.sum_duplicates()
    positions = zip(W.row.tolist(), W.col.tolist(), strict=True)
    return Matrix(W.shape, dict(zip(positions, exact(W.data), strict=True)))


def _layer(layer: Any) -> Any:
    match layer.kind:
        case "embedding":
            return Embedding(layer.W, layer.B)
        case "affine":
            return Affine(layer.W, layer.b)
        case "feedforward":
            return FeedForward([Affine(affine.W, affine.b) for affine in layer.affine])
        case "mlp":
            return Mlp(layer.W, layer.b, layer.tau[0, 0])
        case "in context":
            return InContextAttention(layer.A, layer.eta[0, 0])
        case "norm":
            return Norm(layer.gain, layer.bias, layer.eps, layer.centred)
        case "activation":
            return Activation(layer.function)
        case "self-attention":
            Q, K, V, O = (Affine(part.W, part.b) for part in (layer.Q, layer.K, layer.V, layer.O))
            return SelfAttention(Q, K, V, O, layer.heads, layer.causal)
        case "residual":
            return Residual([*map(_layer, layer.branch)], [*map(_layer, layer.shortcut)])
        case "readout":
            return Readout(layer.token)
    (stacked,) = layer.heads
    return _unstacked(Head(stacked.O, stacked.V, stacked.K, stacked.Q), stacked.count)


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
