"""Three layers that find a point's cell, its local variables and that cell's coefficients.

1. For each span [a, b], ReLU units measure how far x is below a and above b, in widths of the strip
   on that side. Their sum is 0 on the span, and at least 1 on every other span.
2. A cell's indicator is relu(1 - the sum of its spans' distances). A span's local variable, raised
   by 1, is drawn down to 0 across the strips by the same ReLU units.
3. A coefficient is a sum of table entries times indicators, and t + 1 a sum over the spans.

Away from its own span a term is exactly 0, also in floating point. Nothing cancels, however fine
the grid. Across a strip, the indicators and t go linearly from one span's values to the next's.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import prod

from lemmaformer.constructions.polynomials import Grid, Side
from lemmaformer.network import Linear, relu, total


def locate(grid: Grid, X: Sequence[Linear], parts: int) -> tuple[list[Linear], list[Linear]]:
    """Each cell's distance from X, in layer 1, and the local variables plus 1, in layer 3.

    A strip's slope is split between two layers, the second of which takes the factor `parts`.
    """
    distances, raised = zip(
        *(_axis(spans, x, parts) for spans, x in zip(grid.axes, X, strict=True)), strict=True
    )
    cells = [total(axis[k] for axis, k in zip(distances, c, strict=True)) for c in grid.cells()]
    return cells, list(raised)


def _axis(spans: Sequence[Side], x: Linear, parts: int) -> tuple[list[Linear], Linear]:
    distances, pieces = [], []
    for before, span, after in zip([None, *spans], spans, [*spans[1:], None], strict=False):
        below = above = Linear()
        unit, turn = Fraction(1), Fraction(0)
        if after:
            width = after.low - span.high
            unit, turn = 1 / (parts * width), width / span.scale
            above = parts * relu(unit * (x - span.high))
        if before:
            unit = 1 / (parts * (span.low - before.high))
            below = parts * relu(unit * (span.low - x))
        rise = relu(unit * (x - span.low)) / (unit * span.scale)
        first, last = span.local(span.low) + 1, span.local(span.high) + 1
        distances.append(below + above)
        pieces.append(relu(first + rise - first * below - (last + turn) * above))
    return distances, relu(total(pieces))


def entry(indicators: Sequence[Linear], values: Sequence[Fraction], scale: Fraction) -> Linear:
    """The neuron 1 + value / scale, for the value whose indicator is 1. No value exceeds scale."""
    pairs = zip(indicators, values, strict=True)
    return relu(1 + total(on * (value / scale) for on, value in pairs if value))


def indicator_nonzeros(spans: Sequence[int], tokens: int) -> int:
    """The weights of the ReLU units and indicators of a grid with so many spans on each axis.

    With several `tokens`, each has its own indicators, which read its position too.
    """
    count = tokens * prod(spans)
    relus = sum(4 * (k - 1) + 2 * (k - 1) * count // k for k in spans)
    return relus + count * (1 + (tokens > 1))


def variable_nonzeros(spans: int) -> int:
    """The further weights of the local variable of an axis with so many spans."""
    return 7 * spans - 3
