"""The exact argument for networks that vote: the compact construction's, and the paper's.

Each entry of the output is shown to be a median of votes, or a tree of medians. Each vote is
bounded on its cells and excused on its strips, and enough votes must count at every point. An entry
that is no median is a single vote, with no excuses.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from itertools import tee
from math import inf

from gmpy2 import mpq

from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.certify import majority, medians, strips
from lemmaformer.checker.certify.cells import Failure, Task, check, divide
from lemmaformer.checker.certify.circuit import (
    Circuit,
    Intervals,
    Share,
    Unanalysable,
    mind_the_time,
)
from lemmaformer.checker.certify.gadgets import merged, with_lines, with_squares
from lemmaformer.checker.certify.products import with_products
from lemmaformer.checker.executors import run_tasks
from lemmaformer.network import rational

TASKS, TASK_CELLS = 8, 256
"""Whoever runs them, the cells are dealt into at least so many tasks, of at most so many cells."""
SPARE_CELLS = 1024
"""A vote may have so many cells, or as many as it has neurons."""


class Votes:
    """The votes to bound, unless `obstacle` says why the argument does not apply.

    `bends` has the places along an axis at which a neuron bends, which are worth a look.
    """

    def __init__(
        self, entries: Sequence[Circuit], targets: Sequence[Expression], deadline: float = inf
    ) -> None:
        self.dimension = targets[0].dimension
        self.cube = ((mpq(0), mpq(1)),) * self.dimension
        self.tasks: list[Task] = []
        self.bends: set[tuple[int, Fraction]] = set()
        self.obstacle: str | None = None
        # Entries with one form are one function, and are analysed once.
        outputs = [entry.output for entry in entries]
        try:
            for index, entry in enumerate(entries):
                mind_the_time(deadline)
                if outputs.index(entry.output) == index:
                    pairs = zip(targets, outputs, strict=True)
                    self._add(entry, tuple(dict.fromkeys(f for f, o in pairs if o == entry.output)))
        except Unanalysable as problem:
            self.obstacle = str(problem)

    @property
    def cells(self) -> int:
        return sum(task.cells for task in self.tasks)

    @property
    def is_grid(self) -> bool:
        return self.cells > len(self.tasks)

    def run(
        self,
        eps: Fraction,
        jobs: int,
        scheduler: str | None,
        progress: Callable[[int, int], None] | None,
        hasty: bool = False,
    ) -> Fraction | Failure:
        """The largest bound of any cell, or the first failure. Neither depends on who runs them.

        A `hasty` run soon gives up on a cell in which neurons bend.
        """
        if self.obstacle:
            return Failure(self.obstacle, None)
        cells, done, largest = self.cells, 0, Fraction(0)
        most = min(max(cells // TASKS, 1), TASK_CELLS)
        tasks = (replace(task, eps=eps, hasty=hasty) for task in self.tasks)
        parts, sent = tee(part for task in tasks for part in divide(task, most))
        with closing(run_tasks(check, sent, jobs=jobs, scheduler=scheduler)) as results:
            for result, part in zip(results, parts, strict=True):
                if isinstance(result, Failure):
                    return result
                largest, done = max(largest, result), done + part.cells
                if progress:
                    progress(done, cells)
        return largest

    def _add(self, entry: Circuit, targets: tuple[Expression, ...]) -> None:
        tree = medians.median_tree(entry)
        votes, spans = self._compact(entry) if isinstance(tree, Circuit) else self._paper(tree)
        for vote, own in zip(votes, spans, strict=True):
            task = Task(vote, own, targets, Fraction(0))
            if task.cells > max(SPARE_CELLS, len(entry.nodes) // len(votes), len(vote.nodes)):
                raise Unanalysable(
                    f"its ReLU units cut the cube into too many cells ({task.cells:,})"
                )
            if task.cells:  # Otherwise the others outvote it everywhere.
                one = task.cells == 1
                self.tasks.append(replace(task, vote=vote.restricted(task.box)) if one else task)

    def _compact(self, entry: Circuit) -> tuple[list[Circuit], list[Intervals]]:
        if any(isinstance(node, Share) for node in entry.nodes.values()):
            self._note_bends([entry])
            raise Unanalysable("its attention is not uniform")
        try:
            votes = majority.votes(entry)
        except Unanalysable:
            votes = [entry]
        votes = [with_products(vote).restricted(self.cube) for vote in votes]
        self._note_bends(votes)
        spans = [
            strips.cells_and_strips(v, self.dimension, excuse=len(votes) > 1)[0] for v in votes
        ]
        if 2 * majority.most_excused(list(map(majority.gaps, spans))) >= len(votes):
            raise Unanalysable("a point may be in the strips of half of its copies")
        return votes, spans

    def _paper(self, tree: medians.Tree) -> tuple[list[Circuit], list[Intervals]]:
        votes = [
            with_lines(with_squares(merged(vote)), self.dimension).restricted(self.cube)
            for vote in medians.leaves(tree)
        ]
        self._note_bends(votes)
        spans = strips.forgiven(tree, votes, self.dimension)
        if not medians.covers(tree, spans):
            raise Unanalysable("a point may be in the strips of too many of its copies")
        return votes, spans

    def _note_bends(self, votes: Sequence[Circuit]) -> None:
        self.bends |= {(i, rational(x)) for v in votes for i, x, _ in v.relus(self.dimension)}
