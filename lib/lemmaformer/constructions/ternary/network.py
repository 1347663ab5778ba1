"""A Transformer of -1, 0 and 1 for a table of polynomials.

One head gives every token all of X. The last block looks up the rounded coefficients of the cell,
evaluates the polynomial by near products, and takes medians over three shifted grids an axis. It
is written with rational weights, of which only a few in each layer are large, and `ternary_block`
spells them out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, product
from math import ceil, isqrt
from typing import Any

from lemmaformer.constructions.minimax.median import median
from lemmaformer.constructions.polynomials import Exponent, Grid, PiecewisePolynomial
from lemmaformer.constructions.ternary.copies import digits_of, ternary_block
from lemmaformer.constructions.ternary.lookup import SHIFTS, RunLookup, WholeTable
from lemmaformer.errors import InputError, LimitError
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
    keep,
    relu,
    total,
    variables,
    wire,
)
from lemmaformer.network.arguments import positive, sides

MAX_STORED = 2_000_000
MAX_STEPS = 10**30


def ternary_approximator(
    shape: str | Sequence[int], table: PiecewisePolynomial, *, accuracy: Any
) -> tuple[Transformer, int]:
    """Return a Transformer whose weights are all -1, 0 or 1, and a q to divide its output by.

    The table is one of `taylor_table`, with a square number K of cells an axis. Let each of its
    polynomials be within E of a function, up to 1/K from its cell's corner on every axis. Then
    the output, divided by q, is within E + `accuracy` of that function on the whole unit cube.

    For a function of smoothness γ, take the degree ⌈γ⌉ - 1 and an accuracy of the order K^(-γ).
    Then the depth, and the number of weights for each cell, stay bounded as K grows.

    >>> from lemmaformer.constructions import taylor_table
    >>> from lemmaformer.evaluate import forward
    >>> table = taylor_table((1, 1), lambda x: x * (1 - x), cells=9, degree=1)
    >>> network, q = ternary_approximator((1, 1), table, accuracy=0.01)
    >>> round(float(forward(network, [[0.5]])[0][0] / q), 2)
    0.25
    """
    d, n = sides(shape)
    D, accuracy = d * n, positive("the accuracy", accuracy)
    base = _base_of(table, D)
    # Half of the accuracy goes to rounding the coefficients, and half to the products.
    step = Fraction(1, ceil(len(table.exponents) / accuracy))
    tokens = n if table.outputs == D else 1
    rows = [
        [_rounded(table, row, place, tokens, step) for place in range(len(table.exponents))]
        for row in range(table.outputs // tokens)
    ]
    tables = [term.entries for row in rows for term in row]
    lookup = RunLookup(tables, D, tokens, base, order=max(map(sum, table.exponents)) + 1)
    _require_buildable(lookup, max(term.size for row in rows for term in row))

    means, slots, marks = variables(D), variables(D), variables(n - 1)
    stream = [*means, *slots, *marks]
    reading = block(stream, [*(n * mean for mean in means), total(marks[: tokens - 1])])
    looking_up = compose(reading, lookup.block())
    voting = _voting(lookup, rows, step, accuracy / 2)
    last, q = ternary_block(FeedForward([*looking_up.affine, *voting.affine]), base)

    embedding, first = _slots(d, n)
    gather = Attention(len(stream), [head(stream, values=slots, into=means)])
    cube = ((Fraction(0), Fraction(1)),) * D
    return Transformer(embedding, [first, gather, last], domain=cube, meta={"divisor": str(q)}), q


def _base_of(table: PiecewisePolynomial, D: int) -> int:
    """Return the root r of the number of cells an axis, having checked the table."""
    if len(table.grid.axes) != D or table.outputs not in (1, D):
        raise InputError(
            f"the input has {D} entries, but the table has {len(table.grid.axes)} axes and "
            f"{table.outputs} outputs. It needs {D} axes, and one output or {D}."
        )
    K = len(table.grid.axes[0])
    if table.grid != Grid.at_corners(D, K):
        raise InputError("the table needs equal cells on every axis. Make it by `taylor_table`.")
    if K < 4 or isqrt(K) ** 2 != K:
        raise InputError(
            f"the cells of an axis must be a square number from 4, not {K}. "
            f"Take {(isqrt(K) + 1) ** 2}."
        )
    return isqrt(K)


def _require_buildable(lookup: RunLookup, steps: int) -> None:
    if steps > MAX_STEPS:
        raise LimitError(
            "a coefficient is over 10^30 times the accuracy, which is the limit. Ask for less."
        )
    stored = len(SHIFTS) ** lookup.D * sum(
        1 + sum(map(abs, digits_of(difference, lookup.base)))
        for table in lookup.differences
        for run in table.values()
        for difference in run
    )
    if stored > MAX_STORED:
        raise LimitError(
            f"the tables would take about {stored:,} nonzero weights, past the limit of "
            f"{MAX_STORED:,}. Use fewer cells, a lower degree or a coarser accuracy."
        )


@dataclass(frozen=True)
class _RoundedTerm:
    """The coefficients of one monomial of K (x - corner), in steps: `lowest` plus the `entries`."""

    exponent: Exponent
    lowest: int
    entries: WholeTable

    @property
    def size(self) -> int:
        return max(1, abs(self.lowest), abs(self.lowest + max(self.entries.values())))


def _rounded(
    table: PiecewisePolynomial, row: int, place: int, tokens: int, step: Fraction
) -> _RoundedTerm:
    exponent = table.exponents[place]
    unit = step * len(table.grid.axes[0]) ** sum(exponent)
    steps = {
        (*cell, token): round(outputs[row * tokens + token][place] / unit)
        for cell, outputs in table.coefficients.items()
        for token in range(tokens)
    }
    lowest = min(steps.values())
    return _RoundedTerm(exponent, lowest, {key: value - lowest for key, value in steps.items()})


def _slots(d: int, n: int) -> tuple[Embedding, FeedForward]:
    """Give a token D empty rows, D slots with its own column of X, and its number in unary.

    The embedding lowers the slots of the other tokens by 1, and a ReLU makes them 0.
    """
    D, size = d * n, 2 * d * n + n - 1
    W = {(D + k, k // n): 1 for k in range(D)}
    B = {(D + k, token): -1 for k in range(D) for token in range(n) if k % n != token}
    B |= {(2 * D + j, token): 1 for token in range(n) for j in range(token)}
    stream = variables(size)
    clearing = block(stream, [0] * D + [relu(row) for row in stream[D:]])
    return Embedding(Matrix((size, d), W), Matrix((size, n), B)), clearing


def _voting(
    lookup: RunLookup, rows: Sequence[Sequence[_RoundedTerm]], step: Fraction, allowed: Fraction
) -> FeedForward:
    """From the lookup's outputs, each shifted grid's polynomial, and then their medians."""
    found = {key: variables(len(rows[0])) for key in product(lookup.shifts, range(len(rows)))}
    left = [variables(len(SHIFTS)) for _ in range(lookup.D)]
    worst = max(sum(sum(term.exponent) * term.size * step for term in row) for row in rows)
    levels = next(k for k in count(1) if worst <= 4 * allowed * lookup.base ** (2 * k))

    def vote(shift: tuple[int, ...], row: int) -> Linear:
        offsets = [(relu(left[axis][j]) - j) / 3 for axis, j in enumerate(shift)]
        values = []
        for term, entry in zip(rows[row], found[shift, row], strict=True):
            value = (relu(entry) + term.lowest) / term.size
            for offset, power in zip(offsets, term.exponent, strict=True):
                for _ in range(power):
                    value = _product(offset, value, lookup.base, levels)
            values.append(term.size * value)
        return keep(total(values))

    def elected(shift: tuple[int, ...], row: int) -> Linear:
        if len(shift) == lookup.D:
            return vote(shift, row)
        return wire(median(), [elected((*shift, j), row) for j in SHIFTS])[0]

    inputs = [value for group in (*found.values(), *left) for value in group]
    return block(inputs, [step * elected((), row) for row in range(len(rows))])


def _product(u: Linear, v: Linear, teeth: int, levels: int) -> Linear:
    """u v within teeth^(-2 levels) / 4, for |u|, |v| <= 1. The result is at most 1 in size too."""
    halves = [relu(relu(z) + relu(-z)) for z in ((u + v) / 2, (u - v) / 2)]
    larger, smaller = (_square(half, teeth, levels) for half in halves)
    return larger - smaller


def _square(h: Linear, teeth: int, levels: int) -> Linear:
    """What `zigzag_square` gives on [0, 1], with the ramps added up before any factor is applied.

    So only sums, and not each of the ramps, are read with large weights.
    """
    if not levels:
        return h
    ramps = [relu(teeth * h - j) for j in range(teeth)]
    even, odd = relu(total(ramps[::2])), relu(total(ramps[1::2]))
    zigzag = relu(2 * even - 2 * odd - teeth * h)
    return (4 * odd + _square(zigzag, teeth, levels - 1)) / teeth**2
