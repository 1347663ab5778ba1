"""Networks one after another, and side by side (Lemma 3 of Lai & Sun)."""

from collections.abc import Sequence
from typing import Any, TypeVar, overload

from lemmaformer.errors import InputError
from lemmaformer.network.layers import (
    Affine,
    Attention,
    Embedding,
    FeedForward,
    Head,
    Network,
    Transformer,
    fixed_length,
    layers_of,
    takes_any_length,
)
from lemmaformer.network.matrix import Matrix, beside, stack

Kind = TypeVar("Kind", FeedForward, Attention, Embedding, Transformer)


@overload
def compose(first: FeedForward, /, *rest: FeedForward) -> FeedForward: ...
@overload
def compose(first: Transformer | Embedding, /, *rest: Network) -> Transformer: ...
@overload
def compose(first: FeedForward, /, *rest: Network) -> Any: ...
def compose(first: Network, /, *rest: Network) -> Any:
    """Apply networks from left to right. Affine maps that meet are merged into one.

    Blocks alone give a block. Anything else gives a Transformer, so an embedding or a
    Transformer must be among the parts, to fix the number of tokens. Only the first part may
    treat positions differently.
    """
    parts, any_length = _of_one_length((first, *rest))
    layers = [layer for part in parts for layer in layers_of(part)]
    tokens = {layer.B.shape[1] for layer in layers if isinstance(layer, Embedding)}
    if len(tokens) > 1:
        raise InputError(f"cannot compose networks for {sorted(tokens)} tokens.")
    embedding = layers[0] if isinstance(layers[0], Embedding) else None
    chain: list[FeedForward | Attention] = []
    arriving = first.inputs if embedding is None else embedding.outputs
    for layer in layers[embedding is not None :]:
        if layer.inputs != arriving:
            raise InputError(f"a part takes dimension {layer.inputs}, but would get {arriving}.")
        arriving = layer.outputs
        step = _as_block(layer) if isinstance(layer, Embedding) else layer
        previous = chain[-1] if chain else None
        if isinstance(step, FeedForward) and isinstance(previous, FeedForward):
            chain[-1] = _merge(previous, step)
            continue
        if isinstance(step, Attention) and not isinstance(previous, FeedForward):
            chain.append(_unchanged(step.dimension))
        chain.append(step)
    if not chain or isinstance(chain[-1], Attention):
        chain.append(_unchanged(arriving))
    if tokens:
        embedding = embedding or Embedding.identity(first.inputs, *tokens)
        return Transformer(embedding, chain, any_length=any_length)
    if len(chain) > 1:
        raise InputError("start with `Embedding.identity(d, n)`, to fix the number of tokens.")
    return chain[0]


def _of_one_length(parts: Sequence[Any]) -> tuple[Sequence[Any], bool]:
    """Give parts of any length that of the others. Say if the length stays open."""
    if tokens := next(filter(None, map(fixed_length, parts)), None):
        return [p.at_length(tokens) if takes_any_length(p) else p for p in parts], False
    return parts, any(map(takes_any_length, parts))


def _unchanged(dimension: int) -> FeedForward:
    return FeedForward([Affine(Matrix.identity(dimension), Matrix((dimension, 1)))])


def _as_block(embedding: Embedding) -> FeedForward:
    if embedding.has_positions:
        raise InputError(
            "an embedding that treats positions differently can only come first: "
            "a feedforward block has one bias for all tokens."
        )
    bias = Matrix.column(embedding.B[i, 0] for i in range(embedding.outputs))
    return FeedForward([Affine(embedding.W, bias)])


def _merge(first: FeedForward, second: FeedForward) -> FeedForward:
    inner, outer = first.affine[-1], second.affine[0]
    joint = Affine(outer.W @ inner.W, outer.W @ inner.b + outer.b)
    return FeedForward([*first.affine[:-1], joint, *second.affine[1:]])


def deepen(network: FeedForward, depth: int) -> FeedForward:
    """Return the same function at a greater depth, by y = relu(y) - relu(-y) on its outputs."""
    if depth < network.depth:
        raise InputError(f"a block of depth {network.depth} cannot be deepened to {depth}.")
    if depth == network.depth:
        return network
    last, m = network.affine[-1], network.outputs
    split = Affine(stack([last.W, -last.W]), stack([last.b, -last.b]))
    carry = [*_unchanged(2 * m).affine] * (depth - network.depth - 1)
    one = Matrix.identity(m)
    join = Affine(beside(one, -one), Matrix((m, 1)))
    return FeedForward([*network.affine[:-1], split, *carry, join])


def parallel(*parts: Kind, shared_input: bool = False) -> Kind:
    """Run networks of one kind side by side, their inputs and their outputs stacked.

    Shallower blocks are deepened, and shorter Transformers get idle attention layers at their
    end. With `shared_input`, all parts read the same input.
    """
    if len({type(part) for part in parts}) != 1:
        raise InputError("`parallel` needs one or more networks, all of one kind.")
    if shared_input and len({part.inputs for part in parts}) != 1:
        raise InputError("networks that share their input need the same input dimension.")
    side_by_side: Any = {
        FeedForward: _blocks,
        Attention: _attentions,
        Embedding: _embeddings,
        Transformer: _transformers,
    }[type(parts[0])]
    return side_by_side(parts, shared_input)


def _blocks(blocks: Sequence[FeedForward], shared: bool) -> FeedForward:
    depth = max(part.depth for part in blocks)
    levels = zip(*(deepen(part, depth).affine for part in blocks), strict=True)
    return FeedForward(
        [
            Affine(
                stack([affine.W for affine in level], diagonal=index > 0 or not shared),
                stack([affine.b for affine in level]),
            )
            for index, level in enumerate(levels)
        ]
    )


def _attentions(layers: Sequence[Attention], shared: bool) -> Attention:
    if shared:
        raise InputError("attention keeps its dimension, so its input cannot be shared.")
    dimension = sum(layer.dimension for layer in layers)
    heads, offset = [], 0
    for layer in layers:
        for h in layer.heads:
            V, K, Q = (m.placed((m.shape[0], dimension), 0, offset) for m in (h.V, h.K, h.Q))
            heads.append(Head(h.O.placed((dimension, h.O.shape[1]), offset), V, K, Q))
        offset += layer.dimension
    return Attention(dimension, heads)


def _embeddings(layers: Sequence[Embedding], shared: bool) -> Embedding:
    if len({layer.B.shape[1] for layer in layers}) != 1:
        raise InputError("networks side by side need the same number of tokens.")
    W = stack([layer.W for layer in layers], diagonal=not shared)
    return Embedding(W, stack([layer.B for layer in layers]))


def _transformers(networks: Sequence[Transformer], shared: bool) -> Transformer:
    networks, any_length = _of_one_length(networks)
    length = max(len(network.layers) for network in networks)
    padded: list[list[Any]] = [
        [*t.layers, *[Attention(t.outputs, []), _unchanged(t.outputs)] * length][:length]
        for t in networks
    ]
    embedding = _embeddings([network.embedding for network in networks], shared)
    layers = [parallel(*level) for level in zip(*padded, strict=True)]
    return Transformer(embedding, layers, any_length=any_length)
