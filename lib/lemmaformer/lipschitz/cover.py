"""Choosing few pieces that together serve every target."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Need = TypeVar("Need")
Piece = TypeVar("Piece")


def cover(
    targets: Iterable[Need],
    make: Callable[[Need], Piece],
    serves: Callable[[Piece, Need], bool],
) -> list[Piece]:
    """Make a piece for each target in turn that none serves yet, then drop those not needed.

    A piece is taken to serve the target that it was made for. Every piece returned has a target
    that no other serves.

    >>> cover([4, 8, 3, 2], make=lambda n: n, serves=lambda piece, n: n % piece == 0)
    [3, 2]
    """
    pieces: list[Piece] = []
    duties: dict[int, list[Need]] = {}

    def server(target: Need, but: int | None = None) -> int | None:
        return next((k for k in duties if k != but and serves(pieces[k], target)), None)

    for target in targets:
        if (k := server(target)) is None:
            duties[len(pieces)] = [target]
            pieces.append(make(target))
        else:
            duties[k].append(target)

    for k in list(duties):
        heirs = []
        for target in duties[k]:
            if (heir := server(target, but=k)) is None:
                break
            heirs.append(heir)
        else:
            for heir, target in zip(heirs, duties.pop(k), strict=True):
                duties[heir].append(target)
    return [pieces[k] for k in duties]
