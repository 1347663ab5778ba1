"""The walks over a directed graph."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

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


def in_order(
    starts: Iterable[_Vertex], needs: Callable[[_Vertex], Iterable[_Vertex]]
) -> list[_Vertex]:
    """List the starts and all that they need, each after its needs, unless those form a cycle."""
    ordered, seen = [], set()
    path: list[tuple[Any, Iterator[_Vertex]]] = [(None, iter(starts))]
    while path:
        if (vertex := next((v for v in path[-1][1] if v not in seen), None)) is None:
            ordered.append(path.pop()[0])
        else:
            seen.add(vertex)
            path.append((vertex, iter(needs(vertex))))
    return ordered[:-1]
