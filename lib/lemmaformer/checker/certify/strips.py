"""Guessing where a vote is wrong, and so must be excused.

A wrong guess can only make the proof fail: `structure` bounds each vote on the spans that are
proposed here, and checks afresh that those leave enough votes at every point.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from gmpy2 import mpq

from lemmaformer.checker.certify.circuit import Abs, Circuit, Intervals, Relu, Unanalysable
from lemmaformer.checker.certify.medians import Tree, covers
from lemmaformer.network.boxes import Span
from lemmaformer.network.forms import CONSTANT, Form

PIECES_A_NEURON = 4
"""A staircase cuts its axis about once a neuron. Folds that were not recognised do far more."""


def cells_and_strips(vote: Circuit, dimension: int, *, excuse: bool) -> tuple[Intervals, Intervals]:
    """Cut each axis where the vote's ReLU units bend, into spans to check and strips to excuse.

    A piece that ends where a falling ReLU unit bends is taken for a strip, unless it is the first
    or follows a strip.
    """
    relus = vote.relus(dimension)
    falling = {(axis, bend) for axis, bend, slope in relus if slope < 0}
    spans: list[list[Span]] = [[] for _ in range(dimension)]
    strips: list[list[Span]] = [[] for _ in range(dimension)]
    for axis in range(dimension):
        cuts = sorted({mpq(0), mpq(1), *(bend for i, bend, _ in relus if i == axis)})
        after_span = False
        for piece in pairwise(cuts):
            is_strip = excuse and after_span and (axis, piece[1]) in falling
            (strips if is_strip else spans)[axis].append(piece)
            after_span = not is_strip
    return spans, strips


def forgiven(tree: Tree, votes: Sequence[Circuit], dimension: int) -> list[Intervals]:
    """For each vote, the spans on which it must be good, so that the whole tree is good.

    Each axis is cut where the vote bends along it. As many of the narrowest pieces are excused as
    the tree can bear.
    """
    pieces = [[_pieces(vote, axis, dimension) for axis in range(dimension)] for vote in votes]
    widths = sorted({high - low for vote in pieces for axis in vote for low, high in axis})

    def spans(least: mpq) -> list[Intervals]:
        return [[[p for p in axis if p[1] - p[0] >= least] for axis in vote] for vote in pieces]

    too_wide = bisect_left(widths, True, lo=1, key=lambda width: not covers(tree, spans(width)))
    return spans(widths[too_wide - 1])


def _pieces(vote: Circuit, axis: int, dimension: int) -> list[Span]:
    """Cut an axis until no neuron that depends on it alone bends inside a piece."""
    alone: Form = {CONSTANT: mpq(1), axis: mpq(1)}
    for name, node in vote.nodes.items():
        if isinstance(node, Relu | Abs) and node.form.keys() <= alone.keys():
            alone[name] = mpq(name)  # Uneven weights, so that no bend cancels.
    pieces, pending = [], [(Circuit.of(alone, vote.nodes), (mpq(0), mpq(1)))]
    while pending:
        circuit, (low, high) = pending.pop()
        circuit = circuit.restricted(((low, high),) * dimension)
        if bends := sorted(bend for _, bend, _ in circuit.relus(dimension)):
            middle = bends[len(bends) // 2]
            pending += [(circuit, (middle, high)), (circuit, (low, middle))]
        else:
            pieces.append((low, high))
        if len(pieces) > PIECES_A_NEURON * len(alone):
            raise Unanalysable("its neurons fold an axis into too many pieces")
    return pieces
