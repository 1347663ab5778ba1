"""The order in which the arguments are tried, and what they have shown so far.

The exact arguments go first, since they are quick to fail and reach any eps. Sampling comes next,
as branch and bound is a poor way to find a violation. Branch and bound has the rest of the time.
The clock starts with the sampling, or with the search for votes where none are expected.

Where the weights show no grid, floats halve the cube faster than rationals do. So the exact
argument is hasty there, and is taken up again if branch and bound stops with time to spare.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import inf, isfinite, nextafter

from lemmaformer.checker.certify.cells import Failure
from lemmaformer.checker.certify.circuit import OUT_OF_TIME, Circuit, Unanalysable
from lemmaformer.checker.certify.question import Question
from lemmaformer.checker.certify.refutation import Miss, candidates, miss_at, shortened, violation
from lemmaformer.checker.certify.structure import Votes
from lemmaformer.checker.certify.unrolling import unroll
from lemmaformer.network import Transformer
from lemmaformer.network.boxes import Point
from lemmaformer.network.scalars import to_float

CLOSE = Fraction(101, 100)
"""Without eps, the search ends once the upper bound is within this factor of the lower."""
_MARGIN = Fraction(9995, 10000)  # Of that factor's last thousandth, half goes to a shorter point.
_ABOVE_ROUNDING = 1000  # An error within so many times its own rounding is not pursued.
_GRACE = 0.5  # Seconds past the timeout, in which a point that was found can be confirmed.
_RETRIES = 12  # Of the exact argument, without eps.
_STEPS = 1000  # Of the progress bar, in branch and bound.


@dataclass
class Attempts:
    """No error exceeds `bound`, which took `cells` cells or boxes. `miss` is the worst point that
    was confirmed, and `failure` says what stopped the last argument."""

    question: Question
    jobs: int
    scheduler: str | None
    progress: Callable[[int, int], None] | None
    timeout: float
    bound: Fraction | None = None
    cells: int = 0
    miss: Miss | None = None
    failure: Failure | None = None
    note: str = ""
    missed: Question | None = None  # If the miss is about another than `question`.

    def decide(self, eps: Fraction) -> None:
        """Work until the bound is at most eps, or the miss above it, or nothing is left to try."""
        if self._by_witness(eps) or self._by_cells(eps, self._hasty):
            return
        suspect = self.failure.point if self.failure else None
        bends = self._plan.bends if self._plan else set()
        points = candidates(self.question, suspect, bends, eps, self._deadline)
        self.miss = violation(self.question, points, eps, self._deadline + _GRACE)
        if self.miss is None:
            points = iter(self._by_boxes(eps, self._seconds_left))
            self.miss = violation(self.question, points, eps, self._deadline + _GRACE)
        if self.miss is None and not (self.bound is not None and self.bound <= eps):
            self._once_more(lambda: self._by_cells(eps))

    def enclose(self) -> None:
        """Work until the bound is close to the miss, or nothing is left to try."""
        bends = self._plan.bends if self._plan else set()
        for point in candidates(self.question, None, bends, Fraction(0), self._deadline):
            self._look_at(point)
        self._by_witness(self._goal)
        self._tighten_cells(time.monotonic() + self._seconds_left, self._hasty)
        if not self.is_close:
            for point in self._by_boxes(None, self._seconds_left):
                self._look_at(point)
        if not self.is_close:
            self._once_more(lambda: self._tighten_cells(self._deadline))
        assert self.miss
        self.miss = shortened(
            self.question, self.miss, self.miss.error * _MARGIN, self._deadline + _GRACE
        )

    @cached_property
    def _deadline(self) -> float:
        """With a timeout of 0 there is no branch and bound, and the sampling is done in full."""
        return time.monotonic() + (self.timeout or inf)

    @cached_property
    def _analysis_deadline(self) -> float:
        """A file that claims an error and has no witness is most likely made of votes, whose proof
        takes as long as it takes. Any other gets half of the time to show that it is."""
        network = self.question.network
        if network.claimed_error and not getattr(network, "witness", None):
            return inf
        return min(self._deadline, time.monotonic() + (self.timeout or inf) / 2)

    @property
    def _seconds_left(self) -> float:
        return self.timeout and self._deadline - time.monotonic()

    @property
    def least(self) -> Fraction:
        """A lower bound of the largest error."""
        return self.miss.error if self.miss else Fraction(0)

    @property
    def is_close(self) -> bool:
        return self.bound is not None and self.bound <= CLOSE * self.least

    @property
    def _goal(self) -> Fraction:
        return CLOSE * _MARGIN**2 * self.least

    @cached_property
    def _entries(self) -> list[Circuit]:
        if not isinstance(self.question.network, Transformer):
            return []  # The exact arguments are about our own constructions.
        try:
            return unroll(self.question.network, self.question.domain.box, self._analysis_deadline)
        except Unanalysable as problem:
            self.failure = Failure(str(problem), None)
            return []

    @cached_property
    def _plan(self) -> Votes | None:
        if not self._entries:
            return None
        return Votes(self._entries, self.question.entries, self._analysis_deadline)

    @property
    def _hasty(self) -> bool:
        return bool(self.timeout) and self._plan is not None and not self._plan.is_grid

    def _once_more(self, argument: Callable[[], object]) -> None:
        """Take up an argument that was hasty. What stopped branch and bound remains the failure."""
        if self._hasty and self._seconds_left > 0:
            failure = self.failure
            argument()
            self.failure = failure

    def _look_at(self, point: Point) -> None:
        miss = miss_at(self.question, point, self._deadline + _GRACE)
        if self.miss is None or miss.error > self.miss.error:
            self.miss = miss

    def _shown(self, bound: Fraction, cells: int) -> None:
        if self.bound is None or bound < self.bound:
            self.bound, self.cells = bound, cells

    def _by_witness(self, eps: Fraction) -> bool:
        """A compiled formula's witness gives one bound, whatever eps is."""
        if not isinstance(self.question.network, Transformer) or not self.question.network.witness:
            return False
        from lemmaformer.checker.certify.compiled.proof import prove

        question = self.question.general or self.question
        assert isinstance(question.network, Transformer)
        try:
            self._shown(prove(question.network, question.targets), 0)
        except Unanalysable as problem:
            self.note = f" Its witness was of no use, because {problem}."
        return self.bound is not None and self.bound <= eps

    def _by_cells(self, eps: Fraction, hasty: bool = False) -> bool:
        if self._plan is None:
            return False
        result = self._plan.run(eps, self.jobs, self.scheduler, self.progress, hasty)
        if isinstance(result, Failure):
            self.failure = result
            return False
        self._shown(result, self._plan.cells)
        return True

    def _tighten_cells(self, deadline: float, hasty: bool = False) -> None:
        """Get any bound first. Then aim just above the worst point, and failing that, bisect."""
        if not self._by_cells(10**6 * (self.least + 1), hasty):
            return
        out_of_reach = Fraction(-1)
        for _ in range(_RETRIES):
            if self.bound is None or self.is_close or time.monotonic() > deadline:
                return
            if self.bound <= CLOSE * out_of_reach:
                return
            aim = self._goal if self._goal > out_of_reach else (out_of_reach + self.bound) / 2
            aim = Fraction(to_float(aim))
            if not self._by_cells(aim, hasty):
                out_of_reach = max(aim, self._goal)
                if self.failure and self.failure.point:
                    self._look_at(self.failure.point)

    def _by_boxes(self, eps: Fraction | None, seconds: float) -> list[Point]:
        """Run branch and bound. Return the points that it found worth an exact look."""
        from lemmaformer.checker.certify.branching import COARSE, BranchAndBound
        from lemmaformer.checker.certify.tape import tapes_of

        if seconds <= 0:
            if self.timeout:
                self.failure = Failure(OUT_OF_TIME, None)
            return []
        deadline = time.monotonic() + seconds
        try:
            search = BranchAndBound(tapes_of(self.question, deadline))
        except Unanalysable as problem:
            self.failure = Failure(str(problem), None)
            return []
        fixed = to_float(self._goal if eps is None else eps)
        fixed = fixed if eps is None or fixed <= eps else nextafter(fixed, 0)
        factor = float(CLOSE * _MARGIN**2)

        def goal() -> float:
            if eps is not None:
                return fixed
            return max(fixed, factor * search.worst.error, _ABOVE_ROUNDING * search.worst.blur)

        search.run(goal, deadline, self.jobs, self.scheduler, self._report)
        if isfinite(search.cover.upper):
            self._shown(Fraction(search.cover.upper), search.count)
        if eps is not None and search.cover.upper <= fixed:
            return []
        worst = tuple(map(Fraction, search.worst.point))
        reason, place = search.obstacle or (COARSE, search.worst.point)
        self.failure = Failure(reason, near := tuple(map(Fraction, place)))
        return [worst, near]

    def _report(self, share: float) -> None:
        if self.progress:
            self.progress(int(share * _STEPS), _STEPS)
