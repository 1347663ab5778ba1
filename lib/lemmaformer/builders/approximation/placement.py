"""The grid constructions work on the unit cube. These maps put their networks on a user's box."""

from dataclasses import replace
from fractions import Fraction

from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.network import (
    Embedding,
    Matrix,
    Transformer,
    block,
    compose,
    relu,
    total,
    variables,
)
from lemmaformer.network.wiring import multiplied


def on_box(network: Transformer, domain: Domain) -> Transformer:
    """The network that takes raw values: it first maps the box onto the cube, exactly.

    An embedding has a bias for each token, but one scale for all. So a feature gets one row for
    each length among its tokens' intervals, and a ReLU silences the rows that are not the token's.
    """
    if domain.is_cube:
        return network
    (d, n), inner = domain.shape, network.embedding
    # A side of length 0 is the start of one of length 1.
    box = [(low, high if low < high else low + 1) for low, high in domain.box]
    sides = [box[i * n : (i + 1) * n] for i in range(d)]
    rows = list(dict.fromkeys((i, high - low) for i in range(d) for low, high in sides[i]))
    W = Matrix((len(rows), d), {(r, i): 1 / length for r, (i, length) in enumerate(rows)})
    B = [[-(a if b - a == length else b) / length for a, b in sides[i]] for i, length in rows]
    if len(rows) == d:
        merged = Embedding(inner.W @ W, inner.W @ Matrix.from_rows(B) + inner.B)
        return replace(network, embedding=merged)

    # The constant rows of the network's own embedding pass the ReLUs raised above 0.
    biases = {r: row for r, row in enumerate(inner.B.to_rows()) if any(row)}
    floors = {r: min(Fraction(0), *row) for r, row in biases.items()}
    B += [[b - floors[r] for b in row] for r, row in biases.items()]
    scaled, carried = variables(len(rows)), dict(zip(biases, variables(len(biases)), strict=True))
    gated = list(map(relu, scaled))
    x = [total(u for u, (j, _) in zip(gated, rows, strict=True) if j == i) for i in range(d)]
    outputs = [
        y + (relu(carried[r]) + floors[r] if r in carried else 0)
        for r, y in enumerate(multiplied(inner.W, x))
    ]
    outer = Embedding(W.placed((len(B), d)), Matrix.from_rows(B))
    return compose(outer, block([*scaled, *carried.values()], outputs), *network.layers)


def first_row(network: Transformer) -> Transformer:
    """The network without the other rows of its output."""
    rows = variables(network.outputs)
    return compose(network, block(rows, rows[:1]))
