"""A finite set of anchors that comes within r of every context and query in a box.

Cut each side of the box into M parts. Moving every token to the centre of its cell costs at most
half a cell's diagonal in W₁. Now string the cells on a path from neighbour to neighbour, and round
the cumulative masses along it to multiples of 1/n: at most 1/(2n) crosses each step. What is left
is a context of n tokens on the centres, however long the first one was. Queries get a grid of
their own, with Q parts a side. In all,

    r = diagonal/(2M) + (cells − 1)·(longest side/M)/(2n) + diagonal/(2Q),

with C(cells + n − 1, n) contexts. That count is exponential in 1/r, and it must be: already in
one dimension, exponentially many contexts lie pairwise further apart than 2r.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement, product

from lemmaformer.lipschitz.formula import Formula, Max, Min, Plane
from lemmaformer.lipschitz.transport import transport
from lemmaformer.network.boxes import Box
from lemmaformer.network.lipschitz.anchors import Context, Token

_SHARES = 48
_COUNTED_EXACTLY = 15  # digits


@dataclass(frozen=True)
class Net:
    """Contexts of `tokens` tokens on a grid of `parts` a side, queries on one of `query_parts`."""

    box: Box
    parts: int
    tokens: int
    query_parts: int

    def contexts(self) -> Iterator[Context]:
        """Yield every context, its tokens in increasing order."""
        return combinations_with_replacement(centres(self.box, self.parts), self.tokens)

    def queries(self) -> list[Token]:
        """Return every query."""
        return centres(self.box, self.query_parts)

    def ramps(self) -> list[Formula]:
        """On a line: their means are the areas under a distribution function between centres."""
        ((low, high),) = self.box
        return [
            Min([Max([Plane((-1,), t), Plane((0,), 0)]), Plane((0,), (high - low) / self.parts)])
            for (t,) in centres(self.box, self.parts)[1:]
        ]

    @property
    def radius(self) -> Fraction:
        """The distance r within which every input has an anchor."""
        longest = max(high - low for low, high in self.box)
        path = (self.parts ** _axes(self.box) - 1) * longest / self.parts
        half = diagonal(self.box) / 2
        return half / self.parts + path / (2 * self.tokens) + half / self.query_parts

    @property
    def digits(self) -> float:
        """The decimal logarithm of the number of anchors, or infinity past floating point."""
        axes = _axes(self.box)
        cells, n = self.parts**axes, self.tokens
        try:
            contexts = math.lgamma(cells + n) - math.lgamma(cells) - math.lgamma(n + 1)
        except OverflowError:
            return math.inf
        return (contexts + axes * math.log(self.query_parts)) / math.log(10)

    @property
    def count(self) -> int | None:
        """The number of anchors, or None if it is astronomical."""
        if self.digits > _COUNTED_EXACTLY:
            return None
        axes = _axes(self.box)
        return math.comb(self.parts**axes + self.tokens - 1, self.tokens) * self.query_parts**axes


def centres(box: Box, parts: int) -> list[Token]:
    """Return the centres of the cells when each side that is not a point is cut into parts."""
    sides = (
        sorted({low + (high - low) * Fraction(2 * k + 1, 2 * parts) for k in range(parts)})
        for low, high in box
    )
    return list(product(*sides))


def diagonal(box: Box) -> Fraction:
    """Return the length of the box's diagonal, rounded up."""
    return transport(*({corner: Fraction(1)} for corner in zip(*box, strict=True))).upper


def smallest_net(box: Box, radius: Fraction) -> Net:
    """Return a net within `radius` of everything, the least of many ways to share it out."""
    half, longest = diagonal(box) / 2, max(high - low for low, high in box)
    if 2 * half <= radius:
        return Net(box, 1, 1, 1)

    def nets() -> Iterator[Net]:
        shares = [Fraction(k, _SHARES) for k in range(1, _SHARES)]
        for parts in sorted({math.ceil(half / (share * radius)) for share in shares}):
            left = radius - half / parts
            path = (parts ** _axes(box) - 1) * longest / (2 * parts)
            for tokens in sorted({max(1, math.ceil(path / (share * left))) for share in shares}):
                yield Net(box, parts, tokens, math.ceil(half / (left - path / tokens)))

    # Logarithms may differ in the last place between machines; exact counts do not.
    return min(nets(), key=lambda net: (0, net.count) if net.count else (1, net.digits))


def _axes(box: Box) -> int:
    return sum(low < high for low, high in box)
