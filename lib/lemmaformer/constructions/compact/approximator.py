"""The compact network: one attention layer, a few shifted copies of a table, and their median.

1. Each token keeps its own entries in a slot for its position. Uniform attention sums the slots,
   so that every token holds all of X, as in Lemma 8 of Lai & Sun.
2. Each copy looks up its cell's local variables and coefficients (`lookup`), and evaluates the
   polynomial (`horner`). Where tokens have different outputs, the position is part of the cell.
3. A sorting network takes the median of the copies. Most of them are outside their strips
   (`grids`), and the median lies between the least and the largest value of any majority.

A quarter of the tolerance pays for rounding the coefficients to short dyadic numbers, and the rest
for the products. Values are scaled by powers of two, so only the last map has the target's size.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from math import prod
from typing import Any

from lemmaformer.constructions.compact import horner, lookup
from lemmaformer.constructions.compact.grids import Resolution, part_count, span_counts
from lemmaformer.constructions.compact.horner import HornerNode, power_above
from lemmaformer.constructions.polynomials import Exponent, PiecewisePolynomial
from lemmaformer.errors import InputError
from lemmaformer.network import (
    Attention,
    Embedding,
    FeedForward,
    Linear,
    Matrix,
    Transformer,
    block,
    compose,
    head,
    measure,
    relu,
    variables,
)
from lemmaformer.network.arguments import positive
from lemmaformer.network.boxes import Box
from lemmaformer.network.shape import Shape

Columns = dict[Exponent, list[Fraction]]
"""For each monomial, its coefficient in every cell; within a cell, token by token."""


def compact_network(
    shape: Shape,
    tables: Sequence[PiecewisePolynomial],
    *,
    tolerance: Fraction,
    domain: Box | None = None,
    truncate: tuple[Fraction, Fraction] | None = None,
    levels: int = 0,
) -> Transformer:
    """The median of the tables, one for each of `shifted_grids`, as a Transformer.

    On each of its cells, a copy is within `tolerance` of its polynomial. So if every polynomial is
    within e of a function on its cell, the network is within e + tolerance on the whole cube.
    One output a table gives a 1 x n matrix of equal entries; r n outputs give r x n, row by row.
    With a `domain`, inputs are mapped from that box onto the cube, and clamped to it. `truncate`
    clips the outputs. With `levels`, a product is so many zigzags deep whatever the tolerance, and
    has about tolerance^(-1 / (2 levels)) neurons in each.
    """
    if levels < 0:
        raise InputError(f"a product cannot have {levels} levels. Give 1 or more, or 0 for folds.")
    tokens = _own_tokens(shape, tables[0].outputs)
    rows = _rows(tables, tokens, tolerance, levels)
    depth = max(tree.depth for row in rows for tree in row.trees)
    front = _flatten(shape, tokens, domain)
    stream = variables(front.outputs)
    X, codes = stream[: prod(shape)], stream[prod(shape) :]
    elsewhere = [relu(code) for code in codes] or [Linear()]

    values: list[list[Linear]] = [[] for _ in rows]
    for copy, table in enumerate(tables):
        distances, raised = lookup.locate(table.grid, X, part_count(len(tables)))
        indicators = [relu(1 - distance - away) for distance in distances for away in elsewhere]
        variable = _delayed(raised.__getitem__)
        for row, copies in zip(rows, values, strict=True):
            copies.append(
                _polynomial(row.columns[copy], row.trees[copy], depth, indicators, variable)
            )

    if len(tables) == 1:
        outputs = [row.base + value for row, (value,) in zip(rows, values, strict=True)]
        network = compose(front, block(stream, outputs))
    else:
        # The 2 makes every vote positive, and leaves it a bias, by which `certify` knows it.
        votes = [
            2 + v / row.scale for row, copies in zip(rows, values, strict=True) for v in copies
        ]
        medians = _medians(len(tables), [(row.base, row.scale) for row in rows])
        network = compose(front, block(stream, votes), medians)
    if truncate is not None:
        Y = variables(len(rows))
        network = compose(network, block(Y, [_clip(y, *truncate) for y in Y]))
    return network


def estimate_size(
    shape: Shape,
    resolution: Resolution,
    exponents: Sequence[Exponent],
    *,
    outputs: int = 1,
    tolerance: Fraction,
    magnitude: Fraction | int | Mapping[Exponent, Fraction] = 1,
) -> int:
    """The nonzero weights of `compact_network` without options, or a few more, from no table.

    All coefficients are taken to be as large as `magnitude`: one number, or one for each exponent.
    """
    tokens = _own_tokens(shape, outputs)
    sizes = {
        a: Fraction(magnitude[a] if isinstance(magnitude, Mapping) else magnitude)
        for a in exponents
    }
    spans, rows = span_counts(resolution), outputs // tokens
    tree = cache(lambda constant: horner.plan(sizes, tolerance * 3 / 4, constant=constant))
    slots = [tokens * prod(counts) for counts in spans]
    trees = [[tree(count == 1)] * rows for count in slots]
    entries = rows * sum(map(bool, sizes.values())) * sum(count for count in slots if count > 1)
    return entries + _other_nonzeros(shape, tokens, spans, trees)


@dataclass(frozen=True)
class _Row:
    """One row of the output: `base`, plus each copy's rounded table and its Horner tree."""

    base: Fraction
    columns: list[Columns]
    trees: list[HornerNode]

    @property
    def scale(self) -> Fraction:
        """A power of two above every copy's value."""
        return power_above(max(tree.bound for tree in self.trees))


def _own_tokens(shape: Shape, outputs: int) -> int:
    """How many tokens have polynomials of their own."""
    if outputs == 1:
        return 1
    if outputs % shape[1]:
        raise InputError(
            f"{outputs} polynomials do not fill rows of {shape[1]} tokens. Give one, or whole rows."
        )
    return shape[1]


def _rows(
    tables: Sequence[PiecewisePolynomial], tokens: int, tolerance: Fraction, levels: int = 0
) -> list[_Row]:
    tolerance = positive("the tolerance", tolerance)
    step = power_above(tolerance / (4 * max(len(table.exponents) for table in tables)))
    rows = []
    for first in range(0, tables[0].outputs, tokens):
        copies = [_rounded(table, slice(first, first + tokens), step) for table in tables]
        origin = (0,) * len(tables[0].grid.axes)
        constants = [c for columns in copies for c in columns[origin]]
        # Half a step off, so that no constant becomes 0 and every cell keeps its indicator.
        base = ((min(constants) + max(constants)) // (2 * step) + Fraction(1, 2)) * step
        trees = []
        for columns in copies:
            columns[origin] = [c - base for c in columns[origin]]
            sizes = {a: max(max(column), -min(column)) for a, column in columns.items()}
            constant = len(columns[origin]) == 1
            trees.append(horner.plan(sizes, tolerance * 3 / 4, constant=constant, levels=levels))
        rows.append(_Row(base, copies, trees))
    return rows


def _rounded(table: PiecewisePolynomial, outputs: slice, step: Fraction) -> Columns:
    polynomials = [p for cell in table.grid.cells() for p in table.coefficients[cell][outputs]]
    columns = {(0,) * len(table.grid.axes): [Fraction(0)] * len(polynomials)}
    for exponent, column in zip(table.exponents, zip(*polynomials, strict=True), strict=True):
        columns[exponent] = [round(c / step) * step for c in column]
    return columns


def _delayed(first: Callable[[Any], Linear]) -> Callable[[Any, int], Linear]:
    """The neuron `first(key)`, any number of layers later, at one weight a layer."""
    chains: dict[Any, list[Linear]] = {}

    def at(key: Any, layer: int) -> Linear:
        if key not in chains:
            chains[key] = [first(key)]
        while len(chains[key]) <= layer:
            chains[key].append(relu(chains[key][-1]))
        return chains[key][layer]

    return at


def _polynomial(
    columns: Columns,
    tree: HornerNode,
    depth: int,
    indicators: Sequence[Linear],
    raised: Callable[[int, int], Linear],
) -> Linear:
    """One copy's value for one row, `depth` layers after the lookup."""

    def coefficient(term: HornerNode, layer: int) -> Linear | Fraction:
        if not term.size:
            return Fraction(0)
        if len(indicators) == 1:
            return columns[term.exponent][0]
        scale = power_above(term.size)
        neuron = _delayed(lambda a: lookup.entry(indicators, columns[a], scale))
        return scale * (neuron(term.exponent, layer) - 1)

    return Linear() + tree.value(depth, coefficient, lambda axis, layer: raised(axis, layer) - 1)


def _clip(y: Linear, low: Fraction | int, high: Fraction | int) -> Linear:
    """y clipped to [low, high], in a form that does not cancel when y is huge."""
    return high - relu(high - low - relu(y - low))


def _flatten(shape: Shape, tokens: int, domain: Box | None) -> Transformer:
    """Give every token X row by row and, if tokens differ, a 0 for its position among ones."""
    d, n = shape
    embedding = Embedding(
        Matrix.identity(d).placed((d + n, d)),
        Matrix.from_rows([[0] * n] * d + [[int(j != k) for k in range(n)] for j in range(n)]),
    )
    features, elsewhere = variables(d), variables(n)
    entries = [x for x in features for _ in range(n)]
    if domain is not None:
        entries = [
            _clip((x - low) / ((high - low) or 1), 0, 1)
            for x, (low, high) in zip(entries, domain, strict=True)
        ]
    slots = [relu(x - away) for x, away in zip(entries, elsewhere * d, strict=True)]
    codes = [relu(away) for away in elsewhere] if tokens > 1 else []
    own, X, positions = variables(d * n), variables(d * n), variables(len(codes))
    stream = [*own, *X, *positions]
    return compose(
        embedding,
        block([*features, *elsewhere], [*slots, *[0] * (d * n), *codes]),
        Attention(len(stream), [head(stream, values=own, into=[n * x for x in X])]),
        block(stream, [*X, *positions]),
    )


def _medians(copies: int, rows: Sequence[tuple[Fraction, Fraction]]) -> FeedForward:
    """For each (base, scale), base + scale * (the median of `copies` positive votes - 2)."""
    votes = [variables(copies) for _ in rows]
    outputs = [
        base + scale * (median_of(row) - 2) for row, (base, scale) in zip(votes, rows, strict=True)
    ]
    return block([vote for row in votes for vote in row], outputs)


def median_of(votes: Sequence[Linear]) -> Linear:
    """The median of an odd number of nonnegative values, by odd-even transposition sort."""
    wires = [relu(vote) for vote in votes]
    for turn in range(len(wires)):
        after = [relu(wire) for wire in wires]
        for k in range(turn % 2, len(wires) - 1, 2):
            excess = relu(wires[k] - wires[k + 1])
            after[k], after[k + 1] = after[k] - excess, after[k + 1] + excess
        wires = after
    return wires[len(wires) // 2]


@cache
def _frame_nonzeros(shape: Shape, tokens: int, copies: int, rows: int) -> int:
    """The weights before and after the copies, but for the maps that merge with theirs."""
    front = _flatten(shape, tokens, None)
    count = measure(front).nonzero_parameters - prod(shape)
    if copies > 1:
        medians = _medians(copies, [(Fraction(1), Fraction(1))] * rows)
        count += measure(medians).nonzero_parameters - copies * rows
    return count


def _other_nonzeros(
    shape: Shape, tokens: int, spans: Sequence[Sequence[int]], trees: Sequence[Sequence[HornerNode]]
) -> int:
    """All weights but the tables' entries, from each copy's numbers of spans and its trees."""
    depth = max(tree.depth for copy in trees for tree in copy)
    count = _frame_nonzeros(shape, tokens, len(spans), len(trees[0]))
    for counts, copy in zip(spans, trees, strict=True):
        constant = tokens * prod(counts) == 1
        last_read: dict[int, int] = {}
        for tree in copy:
            count += horner.sum_nonzeros(tree, constant=constant)
            for term, layer in tree.schedule(depth):
                count += horner.product_nonzeros(term, constant=constant)
                count += 1 + layer if term.size and not constant else 0
                if term is not tree:
                    last_read[term.axis] = max(layer, last_read.get(term.axis, 0))
        count += sum(lookup.variable_nonzeros(counts[i]) + layer for i, layer in last_read.items())
        count += 0 if constant else lookup.indicator_nonzeros(counts, tokens)
    return count
