"""Bounding one vote's error on its cells.

`dividing` leaves a few products on each cell, so the vote is an exact polynomial there, give or
take their errors. That is held against a model of the target which the cells share, and where that
is not enough, `bounds.distance` looks closer.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import prod

from lemmaformer.checker.bounds import distance
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.intervals import above
from lemmaformer.checker.bounds.patches import Patch
from lemmaformer.checker.certify.circuit import (
    Abs,
    Circuit,
    Intervals,
    Product,
    Relu,
    Unanalysable,
    Within,
)
from lemmaformer.checker.certify.dividing import blocks
from lemmaformer.network.boxes import Box, Point
from lemmaformer.network.enclosed import Enclosed, coordinates
from lemmaformer.network.forms import CONSTANT, Form
from lemmaformer.network.scalars import rational, to_fmpq

MAX_DEGREE = 255
MAX_TERM_PAIRS = 10**6
TARGET_SPLITS = 5_000
"""How often a cell may be halved to bound the target."""
NETWORK_SPLITS = 300
"""How often it may be halved because a neuron changes sign on it."""
NETWORK_WORK = 20_000
"""And at most so often, divided by the terms that are left on it. Floats halve faster."""
HASTY_WORK = 200
"""The same, while floats are still to be tried."""
PROBE_SPLITS = 4
"""After so many of those a single point is tried. If it fails too, more halving is in vain."""
PATCH_CELLS = 12
"""So many cells are worth a model of their target in common."""
PATCH_SHARE = Fraction(1, 4096)
"""It may err by this share of a cell's bound."""


@dataclass(frozen=True)
class Task:
    """Show that `vote` is within `eps` of each target on each product of `spans`."""

    vote: Circuit
    spans: Intervals
    targets: tuple[Expression, ...]
    eps: Fraction
    hasty: bool = False

    @property
    def cells(self) -> int:
        """The number of cells."""
        return prod(map(len, self.spans))

    @property
    def box(self) -> Box:
        """The box around the cells."""
        return tuple((side[0][0], side[-1][1]) for side in self.spans)


@dataclass(frozen=True)
class Failure:
    """Why a cell was not proved, and a point of it that is worth a look."""

    reason: str
    point: Point | None


def divide(task: Task, most: int) -> Iterator[Task]:
    """Tasks of at most `most` cells, which together have the same cells."""
    if task.cells <= most:
        yield task
        return
    for vote, spans in blocks(task.vote, task.spans, most):
        yield Task(vote, spans, task.targets, task.eps, task.hasty)


def check(task: Task) -> Fraction | Failure:
    """A bound of the vote's error on all the cells, at most eps, or the first failure."""
    largest, patches = Fraction(0), dict[int, Patch | None]()
    for cell in divide(task, 1):
        box = tuple(axis[0] for axis in cell.spans)
        for k, f in enumerate(task.targets):
            quick = _by_patch(cell.vote, box, patches.get(k), task.eps)
            bound = _check_cell(cell, f) if quick is None else quick
            if isinstance(bound, Failure):
                return bound
            largest = max(largest, bound)
            if k not in patches and task.cells >= PATCH_CELLS:
                patches[k] = _patch(task, f, cell.vote, box, bound)
    return largest


def _patch(task: Task, f: Expression, vote: Circuit, cell: Box, bound: Fraction) -> Patch | None:
    """A model of f on all the cells, whose own error is small beside the first cell's bound."""
    try:
        like = enclose(vote, cell)[0]
    except Unanalysable:
        return None
    return Patch.of(f, task.box, like, bound * PATCH_SHARE)


def _by_patch(vote: Circuit, cell: Box, patch: Patch | None, eps: Fraction) -> Fraction | None:
    """A bound of at most eps, if the shared model gives one."""
    if patch is None:
        return None
    try:
        (polynomial, error), _ = _enclosed(vote, cell)
    except Unanalysable:
        return None
    terms = dict(zip(polynomial.monoms(), polynomial.coeffs(), strict=True))
    bound = above(patch.distance(terms, error, cell))
    return bound if bound <= eps else None


def _check_cell(cell: Task, f: Expression) -> Fraction | Failure:
    """Halve the cell, where that may help, until each part is proved."""
    vote, eps, work = cell.vote, cell.eps, HASTY_WORK if cell.hasty else NETWORK_WORK
    largest, pending, splits = Fraction(0), [cell.box], 0
    terms = sum(len(form) for node in vote.nodes.values() for form in node.forms)
    while pending:
        box = pending.pop()
        result, hopeful = _check_box(vote, box, f, eps)
        if isinstance(result, Fraction):
            largest = max(largest, result)
            continue
        if not hopeful or splits == NETWORK_SPLITS or splits * terms > work:
            return result
        if splits % PROBE_SPLITS == 0:
            centre = tuple(((low + high) / 2,) * 2 for low, high in box)
            if isinstance(failure := _check_box(vote, centre, f, eps)[0], Failure):
                return failure
        splits += 1
        axis = max(range(len(box)), key=lambda i: box[i][1] - box[i][0])
        low, high = box[axis]
        for half in (low, (low + high) / 2), ((low + high) / 2, high):
            pending.append((*box[:axis], half, *box[axis + 1 :]))
    return largest


def _check_box(
    vote: Circuit, box: Box, f: Expression, eps: Fraction
) -> tuple[Fraction | Failure, bool]:
    """A bound of at most eps or a failure, and whether smaller boxes may do better."""
    ends = [(rational(low), rational(high)) for low, high in box]
    centre = tuple((low + high) / 2 for low, high in ends)
    try:
        polynomial, error, bends = enclose(vote, box)
    except Unanalysable as problem:
        return Failure(str(problem), centre), False
    if error > eps:
        reason = "its products, or neurons that change sign, may err by too much"
        return Failure(reason, centre), bends
    found = distance(
        f,
        polynomial,
        ends,
        goal=eps - error,
        centre=centre,
        scale=[(high - low) / 2 for low, high in ends],
        splits=0 if bends or all(low == high for low, high in ends) else TARGET_SPLITS,
    )
    if found.upper is not None and found.upper + error <= eps:
        return found.upper + error, False
    failure = Failure("a cell's polynomial was not shown to be that close", found.point)
    return failure, bends and found.lower <= eps + error


def enclose(vote: Circuit, box: Box) -> tuple[dict[tuple[int, ...], Fraction], Fraction, bool]:
    """(p, e, bends): on the box, in its coordinates on [-1, 1], the vote is within e of p.

    `bends` says that a neuron may change sign there, so that e shrinks with the box.
    """
    output, bends = _enclosed(vote, box)
    return output.terms, rational(output.error), bends


def _enclosed(vote: Circuit, box: Box) -> tuple[Enclosed, bool]:
    values, bends = dict(enumerate(coordinates(box))), False
    constant = values[0].constant

    def linear(form: Form) -> Enclosed:
        terms = [(weight, values[name]) for name, weight in form.items() if name != CONSTANT]
        start = constant(form.get(CONSTANT, 0))
        return start.plus(terms) if terms else start

    for name, node in vote.nodes.items():
        if isinstance(node, Product):
            left = linear(node.left)
            right = left if node.right is node.left else linear(node.right)
            values[name] = _product(node, left, right)
        elif isinstance(node, Within):
            values[name] = values[0].between(node.low, node.high)
        elif isinstance(node, Relu | Abs):
            x = linear(node.form)
            values[name] = x.absolute() if isinstance(node, Abs) else x.relu()
            bends |= x.changes_sign
        else:
            raise Unanalysable("its attention or its lookup is not constant on a cell")
    return linear(vote.output), bends


def _product(node: Product, left: Enclosed, right: Enclosed) -> Enclosed:
    if left.size + right.size > to_fmpq(node.reach):
        raise Unanalysable("the factors of a product may leave the range that it was built for")
    p, q = left.polynomial, right.polynomial
    if p.total_degree() + q.total_degree() > MAX_DEGREE or len(p) * len(q) > MAX_TERM_PAIRS:
        raise Unanalysable("a cell's polynomial is too large to expand")
    polynomial, error = left.times(right)
    return Enclosed(polynomial, error + to_fmpq(node.error))
