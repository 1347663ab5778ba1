"""The search for the degree and the mesh that give the smallest network.

Every degree that can be afforded enters with the cube uncut, and the smallest candidate is always
refined next, until one is proved on every cell.

A candidate is tried on a few cells before all are proved. If an even mesh fails in few places only,
a graded one of its degree enters too. Effort is counted in multiplications, never in time, so every
machine finds the same network.
"""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain
from statistics import median

from flint import arb

from lemmaformer.builders.approximation.cells import CellFits, CellFitter
from lemmaformer.builders.approximation.meshes import Even, Graded, Mesh, Uniform, intervals_of
from lemmaformer.builders.approximation.trials import Trials
from lemmaformer.checker.bounds.intervals import ZERO
from lemmaformer.constructions.polynomials import Grid
from lemmaformer.network.boxes import Box, cube

DEGREES = (*range(13), 14, 16, 20, 24, 32)
"""Past 12, one more degree changes little, and each costs more to try."""
SURPRISE = 2
"""A cell that misses its goal by more than this factor is a hard place, and not a near miss."""
LOCAL = 100
"""A place that is this much worse than the usual cell is worth grading for, as a last resort."""
MAX_GRADED_INTERVALS = 400
"""Graded knots are added one at a time. With more, the trouble is not local after all."""

# Efforts, in multiplications. A million take a second or two.
FIT_EFFORT = 150_000
"""For one cell of a mesh, which has many."""
UNCUT_EFFORT = 4_000_000
"""For the uncut cube, which is fitted once, as long as two more degrees halve its error."""
SEARCH_EFFORT = 500_000
"""After it, a near tie no longer displaces the candidate whose cells are partly proved."""
SIZING_EFFORT = 10
"""For each monomial, of estimating a network's size."""


@dataclass(eq=False)
class Candidate:
    """A degree and a mesh. `size` is an estimate, and a low one until the trials have passed.

    `excess` is the factor by which it last missed the goal, and `effort` that of its dearest cell.
    """

    degree: int
    mesh: Mesh
    magnitudes: dict[int, arb] = field(default_factory=dict)  # Of each monomial's coefficients.
    size: int = 0
    excess: float = 1
    effort: int = 1
    settled: bool = False
    has_graded_twin: bool = False


class TooLarge(Exception):
    """Even the smallest candidate is past the limit."""

    def __init__(self, smallest: Candidate) -> None:
        super().__init__()
        self.smallest = smallest


@dataclass
class MeshSearch:
    """`size` estimates a candidate's nonzero weights, and `grids` lays out its cells."""

    fitter: CellFitter
    size: Callable[[Candidate], int]
    grids: Callable[[Mesh], Sequence[Grid]]
    limit: int
    progress: Callable[[int, int], None]

    def __post_init__(self) -> None:
        self.candidates: list[Candidate] = []
        self.favourite: Candidate | None = None
        self.trials = Trials(self.fitter)

    def smallest(self, start: Mesh, degrees: Sequence[int]) -> Candidate:
        """The smallest candidate, with every cell proved. Raises `TooLarge` past the limit."""
        entering = self._enter(start, degrees)
        while True:
            next(entering, None)
            best = self._best()
            if best.size > self.limit:
                raise TooLarge(best)
            failures, self.favourite = self._try(best, self._cells(best), prove=True), best
            if failures:
                self._learn(best, failures[0])
            elif best.size <= self.limit:
                return best

    def _enter(self, start: Mesh, degrees: Sequence[int]) -> Iterator[None]:
        """Add the degrees that can be afforded, and pause at one that needs no cuts."""
        uncut: list[Candidate] = []
        for degree in degrees:
            candidate = Candidate(degree, start)
            passes = not self._failed_trials(candidate)
            if uncut and candidate.size > self.limit:
                return
            if passes or not uncut or candidate.effort <= FIT_EFFORT:
                self.candidates.append(candidate)
            uncut.append(replace(candidate))
            if passes:
                yield
            elif len(uncut) > 2:
                earlier, last, now = uncut[-3:]
                affordable = UNCUT_EFFORT if 2 * now.excess < earlier.excess else FIT_EFFORT
                if now.effort**2 / last.effort > affordable:
                    return

    def _best(self) -> Candidate:
        """The smallest candidate that passes the trials, or the smallest of those too large."""
        while True:
            best, *others = sorted(self.candidates, key=self._rank)
            if best.settled:
                return best
            self._settle(best, self._rank(others[0]) if others else None)

    def _rank(self, candidate: Candidate) -> int:
        """Its size. The longer the search, the more it takes to displace the favourite."""
        if candidate is self.favourite and candidate.size <= self.limit:
            return candidate.size * SEARCH_EFFORT // max(SEARCH_EFFORT, self.fitter.effort)
        return candidate.size

    def _settle(self, candidate: Candidate, ceiling: int | None) -> None:
        """Refine until the trials pass, or another candidate is smaller."""
        while failures := self._failed_trials(candidate):
            mesh, too_large = candidate.mesh, candidate.size > self.limit
            if not isinstance(mesh, Graded):
                self._offer_graded(candidate, last_resort=too_large)
                if too_large:
                    self._extrapolate(candidate, mesh, failures[0])
                    break
            elif too_large or max(intervals_of(mesh)) > MAX_GRADED_INTERVALS:
                self.candidates.remove(candidate)
                return
            if ceiling is not None and self._rank(candidate) > ceiling:
                return
            candidate.mesh = mesh.refined(failures, candidate.degree, self.fitter.variables)
        candidate.settled = True

    def _extrapolate(self, candidate: Candidate, mesh: Even | Uniform, failure: CellFits) -> None:
        """Size a candidate that is too large anyway, as if its error fell as fast as any can."""
        axes = list(failure.fits[failure.worst].blame) or self.fitter.variables
        candidate.mesh = mesh.scaled(Fraction(failure.excess ** (1 / (candidate.degree + 1))), axes)
        candidate.size = max(self.size(candidate), self.limit + 1)

    def _offer_graded(self, candidate: Candidate, *, last_resort: bool) -> None:
        """Add a graded mesh of the same degree, if an even one fails in few places only."""
        mesh = candidate.mesh
        if candidate.has_graded_twin or self.trials.scattered or candidate.excess <= SURPRISE:
            return
        if isinstance(mesh, Even) and mesh.tells_places_apart:
            cells = mesh.trials(self.trials.ordinary, ())
            usual = median(self.fitter.fit(box, candidate.degree).excess for (box,) in cells)
            if usual <= 1 or (last_resort and LOCAL * usual < candidate.excess):
                candidate.has_graded_twin = True
                uncut = Graded(tuple(cube(self.fitter.dimension)))
                self.candidates.append(Candidate(candidate.degree, uncut))

    def _failed_trials(self, candidate: Candidate) -> list[CellFits]:
        cells = candidate.mesh.trials(self.trials.points, self.trials.hard)
        return self._try(candidate, cells, prove=False)

    def _cells(self, candidate: Candidate) -> Iterator[list[Box]]:
        """Every cell. Those at the hard points come first, and the rest in no order."""
        grids = self.grids(candidate.mesh)
        for point in reversed(self.trials.hard):
            yield from ([grid.box(grid.locate(point))] for grid in grids)
        cells = [(grid, cell) for grid in grids for cell in grid.cells()]
        random.Random(0).shuffle(cells)
        for done, (grid, cell) in enumerate(cells, 1):
            yield [grid.box(cell)]
            self.progress(done, len(cells))

    def _try(
        self, candidate: Candidate, batches: Iterable[list[Box]], *, prove: bool
    ) -> list[CellFits]:
        """Fit cells until a batch has failures, and size the candidate by the polynomials seen."""
        failures, largest = [], dict[int, arb]()
        for batch in batches:
            outcomes = [self.fitter.fit(box, candidate.degree, prove=prove) for box in batch]
            for outcome in outcomes:
                candidate.effort = max(candidate.effort, sum(fit.effort for fit in outcome.fits))
                for monomial, c in chain.from_iterable(fit.terms.items() for fit in outcome.fits):
                    largest[monomial] = max(largest.get(monomial, ZERO), c.abs_upper())
            if failures := [outcome for outcome in outcomes if not outcome.passes]:
                candidate.excess = failures[0].excess
                break
        candidate.magnitudes = largest
        candidate.size = self.size(candidate)
        self.fitter.effort += SIZING_EFFORT * len(largest)
        return failures

    def _learn(self, candidate: Candidate, failure: CellFits) -> None:
        """Refine a candidate whose proof failed on a cell. A hard place becomes a trial for all."""
        candidate.mesh = candidate.mesh.refined([failure], candidate.degree, self.fitter.variables)
        candidate.settled = False
        if failure.excess > SURPRISE and self.trials.add(
            failure, isinstance(candidate.mesh, Graded)
        ):
            for other in self.candidates:
                other.settled &= other.size > self.limit
        if self.trials.scattered:
            self.candidates = [c for c in self.candidates if not isinstance(c.mesh, Graded)]
