"""The walk over a directed graph."""

from collections.abc import Callable, Iterable
from typing import TypeVar

_Vertex = TypeVar("_Vertex")


def reached(
    starts: Iterable[_Vertex], after: Callable[[_Vertex], Iterable[_Vertex]]
) -> list[_Vertex]:
    """List the starts and all that they lead to, the nearest first. Each is asked once."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for vertex in found:
        for other in after(vertex):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found
