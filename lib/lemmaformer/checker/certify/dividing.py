"""A vote on ever fewer of its cells, without the neurons whose sign is fixed on them.

The cells are divided again and again. A neuron that depends on one axis alone does the same in
every row of the grid, so such neurons are restricted apart, once for each part of the axis.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import prod

from lemmaformer.checker.certify.circuit import Abs, Circuit, Intervals, Node, Relu, Restriction
from lemmaformer.network.boxes import Span
from lemmaformer.network.forms import CONSTANT

_WAYS = 4  # On the way to single cells, this takes fewer steps than halving.


def blocks(vote: Circuit, spans: Intervals, most: int) -> Iterator[tuple[Circuit, Intervals]]:
    """Blocks of at most `most` cells, which together have all cells, each with the vote on it."""
    alone, rest = _by_axis(vote, len(spans))
    axes = [_Axis(i, own, alone[i]) for i, own in enumerate(spans)]
    return _blocks(_restricted(Circuit(rest, vote.output), axes, axes), axes, most)


class _Axis:
    """Some spans of an axis. `known` has the nodes of that axis alone, from the first to the last.

    Its values are those of the nodes that became linear here, and not earlier.
    """

    def __init__(self, index: int, spans: Sequence[Span], nodes: dict[int, Node]) -> None:
        self.index, self.spans = index, spans
        self.known = Restriction({index: (spans[0][0], spans[-1][1])})
        self.known.add(nodes)
        self._parts: list[_Axis] = []

    def parts(self, count: int) -> list["_Axis"]:
        """The spans in runs: so many, or as many as when this was first asked."""
        if not self._parts:
            cuts = sorted({len(self.spans) * k // count for k in range(count + 1)})
            runs = (self.spans[start:end] for start, end in pairwise(cuts))
            self._parts = [_Axis(self.index, run, self.known.nodes) for run in runs]
        return self._parts


def _by_axis(vote: Circuit, dimension: int) -> tuple[list[dict[int, Node]], dict[int, Node]]:
    """The neurons that depend on each axis alone, and all other nodes."""
    alone: list[dict[int, Node]] = [{} for _ in range(dimension)]
    axis_of, rest = {axis: axis for axis in range(dimension)}, {}
    for name, node in vote.nodes.items():
        read = node.form.keys() - {CONSTANT} if isinstance(node, Relu | Abs) else ()
        axes = set(map(axis_of.get, read))
        if len(axes) == 1 and (axis := axes.pop()) is not None:
            axis_of[name], alone[axis][name] = axis, node
        else:
            rest[name] = node
    return alone, rest


def _restricted(rest: Circuit, axes: Sequence[_Axis], changed: Sequence[_Axis]) -> Circuit:
    """The other nodes on the box of `axes`, of which some have `changed` since they were made."""
    known = Restriction({})
    for axis in axes:
        known.ranges |= axis.known.ranges
    for axis in changed:
        known.values |= axis.known.values
    return known.of(rest)


def _blocks(rest: Circuit, axes: list[_Axis], most: int) -> Iterator[tuple[Circuit, Intervals]]:
    counts = [len(axis.spans) for axis in axes]
    if prod(counts) <= most:
        nodes = {name: node for axis in axes for name, node in axis.known.nodes.items()}
        vote = Circuit.of(rest.output, nodes | rest.nodes) if nodes else rest
        yield vote, [axis.spans for axis in axes]
        return
    longest = counts.index(max(counts))
    for part in axes[longest].parts(_WAYS if most == 1 else 2):
        fewer = [*axes[:longest], part, *axes[longest + 1 :]]
        yield from _blocks(_restricted(rest, fewer, [part]), fewer, most)
