"""Attention, read from its steps: queries times keys, a scale, a mask, a softmax, times values.

Between the two products, a tensor has an entry for each pair of tokens and each head.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from lemmaformer.errors import InputError
from lemmaformer.exchange.importing.flow import (
    Flow,
    Fragment,
    affine_chain,
    after,
    common_gate,
    constant_of,
    exact,
    is_thin,
    linear,
    relative,
)
from lemmaformer.exchange.importing.tags import MIXES_BATCH, Array, TagRun, Tags, varies
from lemmaformer.network import Affine, Matrix, Norm, SelfAttention

UNDERFLOW = 1000
"""In floating point, a logit so far below another has the share 0."""


@dataclass(frozen=True)
class Logits:
    """`scale` times query · key. The pairs that are `hidden` have at most `fill` added to that,
    or put in its place. `hidden` has one row a query."""

    queries: Flow
    keys: Flow
    heads: int
    hidden: Array
    scale: Fraction = Fraction(1)
    fill: float = -np.inf


def holds(reader: TagRun, x: Array, kind: str) -> bool:
    """Say whether a tensor holds `"logits"`, or the `"shares"` that a softmax made of them."""
    return varies(x) and reader.nodes[reader.read(x.flat[:1]).node[0]].is_a(kind)


def matmul(reader: TagRun, A: Array, B: Array) -> Array:
    """Multiply two tensors that vary: queries by keys, or shares by values."""
    if holds(reader, B, "shares") and not holds(reader, A, "shares"):
        return matmul(reader, B.mT, A.mT).mT
    groups = np.broadcast_shapes(A.shape[:-2], B.shape[:-2])
    A, B = (np.broadcast_to(x, groups + x.shape[-2:]).reshape(-1, *x.shape[-2:]) for x in (A, B))
    product = _mixed(reader, A, B) if holds(reader, A, "shares") else _logits(reader, A, B.mT)
    return product.reshape(groups + product.shape[1:])


def _heads(reader: TagRun, *tensors: Array) -> tuple[Array, Array]:
    """For tensors with the axes (group, token, …), return each group's input and its head."""
    inputs = reader.read(tensors[0]).input[:, :1, :1]
    for tags in map(reader.read, tensors):
        if (tags.input != inputs).any():
            raise InputError(MIXES_BATCH)
        if not _in_order(reader, tags.token.mT):
            raise InputError(
                "it multiplies two values, but not as attention among all tokens does."
            )
    inputs = inputs.ravel()
    return inputs, np.tril(inputs[:, None] == inputs, -1).sum(axis=1)


def _in_order(reader: TagRun, tokens: Array) -> bool:
    return tokens.shape[-1] == reader.tokens and bool((tokens == np.arange(reader.tokens)).all())


def _tagged(reader: TagRun, kind: str, logits: Logits) -> Array:
    step = Fragment(kind, reader.origin, logits)
    return reader.tagged(Flow(step, logits.heads, logits.queries, logits.keys), pairs=True)


def _opened(reader: TagRun, x: Array) -> tuple[Logits, Tags]:
    tags = reader.read(x)
    if np.ptp(tags.node):
        raise InputError("it joins the attention of separate heads. Join their outputs instead.")
    return reader.nodes[tags.node.flat[0]].step.details, tags


def _logits(reader: TagRun, queries: Array, keys: Array) -> Array:
    inputs, heads = _heads(reader, queries, keys)
    Q, K = (reader.aligned(x).node(0) for x in (queries, keys))
    logits = Logits(Q, K, int(heads.max()) + 1, np.zeros((reader.tokens,) * 2, bool))
    return _tagged(reader, "logits", logits)[inputs, :, :, heads]


def scaled(reader: TagRun, x: Array, factor: Array, exponent: int = 1) -> Array:
    """Multiply logits by a constant, or with the exponent −1 divide them by it."""
    logits, at = _opened(reader, np.broadcast_arrays(x, factor)[0])
    if varies(factor) or np.ptp(factor) or not factor.flat[0] > 0:
        raise InputError("the logits of attention can only be scaled by one positive number.")
    by = exact(factor.flat[0])[0] ** exponent
    logits = replace(logits, scale=logits.scale * by, fill=logits.fill * float(by))
    return _tagged(reader, "logits", logits)[at[1:]]


def masked(reader: TagRun, x: Array, hidden: Array, fill: Array) -> Array:
    """Hide some logits, by a very negative `fill`."""
    x, hidden, fill = np.broadcast_arrays(x, hidden, fill)
    logits, at = _opened(reader, x)
    table = np.zeros_like(logits.hidden)
    table[at.token[hidden], at.other[hidden]] = True
    if varies(fill) or (table[at.token, at.other] != hidden).any() or not (fill[hidden] < 0).all():
        raise InputError("the logits of attention can only be masked, alike for every head.")
    largest = float(fill[hidden].max(initial=logits.fill))
    logits = replace(logits, hidden=logits.hidden | table, fill=largest)
    return _tagged(reader, "logits", logits)[at[1:]]


def softmax(reader: TagRun, x: Array, axis: int) -> Array:
    """Turn logits into shares. The tokens along the axis are the keys, from either factor."""
    if not holds(reader, x, "logits"):
        raise InputError("a softmax must be that of attention, on queries times keys.")
    logits, at = _opened(reader, np.moveaxis(x, axis, -1))
    if not _in_order(reader, at.other):
        logits = replace(logits, queries=logits.keys, keys=logits.queries, hidden=logits.hidden.T)
        at = at._replace(token=at.other, other=at.token)
    others = at.input, at.token, at.feature
    if not _in_order(reader, at.other) or any(np.ptp(each, axis=-1).any() for each in others):
        raise InputError("the softmax of attention must run over all the keys of one query.")
    reader.has_attention = True
    return np.moveaxis(_tagged(reader, "shares", logits)[at[1:]], -1, axis)


def _mixed(reader: TagRun, shares: Array, values: Array) -> Array:
    logits, at = _opened(reader, shares)
    _, heads = _heads(reader, values, shares)
    is_whole = (at.feature == heads[:, None, None]).all() and heads.max() + 1 == logits.heads
    if not is_whole or not _in_order(reader, at.other):
        raise InputError("each head's shares must meet that head's values, key by key.")
    aligned = reader.aligned(values)
    source, (Q, K, V) = _projections(logits.queries, logits.keys, aligned.node(0))
    scale = Matrix.diagonal([logits.scale] * Q.W.shape[0])
    Q = Affine(scale @ Q.W, scale @ Q.b)
    O = linear(Matrix.identity(V.W.shape[0]))
    layer = SelfAttention(Q, K, V, O, logits.heads, _is_causal(logits))
    return aligned.result(Flow(layer, O.W.shape[0], source))


def _projections(*nodes: Flow) -> tuple[Flow, list[Any]]:
    """Return what attention reads, and the maps from it. They may have come from one matrix."""
    source = common_gate(*nodes)
    maps: list[Any] = [relative(node, source) for node in nodes]
    if not all(isinstance(map, Affine) for map in maps):
        raise InputError(
            "its queries, keys and values must be affine maps of one tensor, the same maps for "
            "every token. So it is not self-attention."
        )
    while all(map(is_thin, maps)) and isinstance(source.step, Affine):
        maps, source = [after(map, source.step) for map in maps], source.gate
    return source, maps


def _is_causal(logits: Logits) -> bool:
    if not logits.hidden.any():
        return False
    if (logits.hidden != ~np.tri(len(logits.hidden), dtype=bool)).any():
        raise InputError("its mask is not the causal one, which hides exactly the later tokens.")
    pairs = zip(_sizes(logits.queries), _sizes(logits.keys), strict=True)
    if logits.fill > -np.inf:
        largest = float(logits.scale) * sum(q * k for q, k in pairs)
        if not logits.fill < -2 * largest - UNDERFLOW:
            raise InputError(
                f"its mask has {logits.fill:g}, which large logits could overcome. "
                'Write `float("-inf")`.'
            )
    return True


def _sizes(node: Flow) -> list[float]:
    """Bound a node's entries, for any input. Only a norm gives a bound: the root of its width."""
    *_, source = affine_chain(node)
    map = relative(node, source)
    if not isinstance(source.step, Norm) or map is None:
        return [np.inf] * node.width
    W, B = (abs(np.array(m.to_rows(), float)) for m in (map.W, constant_of(map)))
    return list(W.sum(axis=1) * source.width**0.5 + B.max(axis=1))
