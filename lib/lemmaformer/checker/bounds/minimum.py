"""The search for a minimum by branch and bound, which every bound on a box here uses."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any, TypeVar

Piece = TypeVar("Piece")


def lowest_first(
    pieces: Iterable[Piece], split: Callable[[Piece], Iterable[Piece]], key: Callable[[Piece], Any]
) -> Iterator[Piece]:
    """Yield the piece with the lowest key, put its parts in its place, and so on without end.

    The pieces at hand always fill the whole. So if each key is a lower bound on its own piece, the
    key of every piece that is yielded is a lower bound everywhere, and the caller may stop at any.
    """
    heap: list[tuple[Any, int, Piece]] = []
    age = count()
    while True:
        for piece in pieces:
            heapq.heappush(heap, (key(piece), next(age), piece))
        lowest = heapq.heappop(heap)[2]
        yield lowest
        pieces = split(lowest)
