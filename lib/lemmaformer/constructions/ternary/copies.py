"""Any block of rational weights as a block of -1, 0 and 1, up to one whole factor.

There are three steps, and the biases are treated as weights on a neuron that is always 1.

1. ReLU commutes with positive factors. So each neuron is multiplied until its weights are whole.
2. A weight w above the base r is written as the sum of d_l r^l, with digits d_l up to r/2 in size.
   Extra layers make r x, r^2 x, ... of the neuron x that it reads.
3. A weight up to r in size is so many weights of 1 or -1, on as many copies of the neuron.

A layer grows by O(r) for each neuron that is read with a large weight. The result is small only if
those neurons are few, and the caller must see to that.
"""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate
from math import lcm
from typing import TypeAlias

from lemmaformer.network import Affine, FeedForward, Matrix, rational
from lemmaformer.network.arguments import whole

Rows: TypeAlias = list[dict[int, int]]
"""A layer: for each neuron, its whole weights on the neurons before."""

_SIGNS = {True: Fraction(1), False: Fraction(-1)}


def ternary_block(block: FeedForward, base: int) -> tuple[FeedForward, int]:
    """Return a block of -1, 0 and 1, and a q such that it gives q times what `block` gives.

    The inputs must not be negative. A larger `base` makes the result wider and less deep.

    >>> from lemmaformer.evaluate import apply
    >>> from lemmaformer.network import block, relu, variables
    >>> (x,) = variables(1)
    >>> ternary, q = ternary_block(block([x], [relu(100 * x - 7) / 3]), base=5)
    >>> q, apply(ternary, [1])
    (3, [Fraction(93, 1)])
    """
    base = whole("the base", base, least=2)
    cleared, q = _without_denominators(block)
    layers: list[Rows] = [[{j: 1} for j in range(block.inputs + 1)]]
    for rows in cleared:
        layers += _in_digits(rows, len(layers[-1]), base)
    first, *rest = _with_copies(layers, block.inputs + 1)
    # The constant 1 was the last input. It becomes the block's only bias.
    units = range(first.shape[0])
    opening = Affine(first.part(units, range(block.inputs)), first.part(units, [block.inputs]))
    return FeedForward([opening, *(Affine(W, Matrix((W.shape[0], 1))) for W in rest)]), q


def _without_denominators(block: FeedForward) -> tuple[list[Rows], int]:
    """Return layers of whole weights, each but the last with the 1 at its end, and the factor q."""
    layers, factors = [], [1] * block.inputs
    for index, affine in enumerate(block.affine, start=1):
        one = len(factors)
        rows = [
            {j: rational(w) / factors[j] for j, w in affine.W.by_row.get(i, ())}
            | {one: rational(affine.b[i, 0])}
            for i in range(affine.W.shape[0])
        ]
        factors = [lcm(*(w.denominator for w in row.values())) for row in rows]
        if index == block.depth:
            factors = [lcm(*factors)] * len(rows)
        layer = [
            {j: w.numerator * (factor // w.denominator) for j, w in row.items()}
            for row, factor in zip(rows, factors, strict=True)
        ]
        layers.append(layer if index == block.depth else [*layer, {one: 1}])
    return layers, lcm(*factors)


def digits_of(weight: int, base: int) -> Iterator[int]:
    """Yield the weight's digits, the lowest first. A weight up to the base is its own digit."""
    sign, rest, lowest = (1 if weight > 0 else -1), abs(weight), (base - 1) // 2
    while rest > base:
        digit = (rest + lowest) % base - lowest
        rest = (rest - digit) // base
        yield sign * digit
    yield sign * rest


def _in_digits(rows: Rows, inputs: int, base: int) -> list[Rows]:
    """Return layers that do the work of `rows` with weights up to the base."""
    written = [
        {(j, power): d for j, w in row.items() for power, d in enumerate(digits_of(w, base)) if d}
        for row in rows
    ]
    needed = {key for row in written for key in row}
    place = {(j, 0): j for j in range(inputs)}
    layers = []
    for power in range(1, max((power for _, power in needed), default=0) + 1):
        layer = [{k: 1} for k in range(len(place))]
        for j in sorted({j for j, higher in needed if higher >= power}):
            place[j, power] = len(layer)
            layer.append({place[j, power - 1]: base})
        layers.append(layer)
    return [*layers, [{place[key]: d for key, d in row.items()} for row in written]]


def _with_copies(layers: list[Rows], inputs: int) -> list[Matrix]:
    """Repeat each neuron as often as the largest weight that reads it. Unread ones are dropped."""
    matrices, copies = [], [1] * len(layers[-1])
    for index in reversed(range(len(layers))):
        rows = [row for row, count in zip(layers[index], copies, strict=True) for _ in range(count)]
        largest: dict[int, int] = defaultdict(int)
        for row in rows:
            for j, w in row.items():
                largest[j] = max(largest[j], abs(w))
        copies = [largest[j] for j in range(len(layers[index - 1]))] if index else [1] * inputs
        start = [0, *accumulate(copies)]
        entries = {
            (i, column): _SIGNS[w > 0]
            for i, row in enumerate(rows)
            for j, w in row.items()
            for column in range(start[j], start[j] + abs(w))
        }
        matrices.append(Matrix((len(rows), start[-1]), entries))
    return matrices[::-1]
