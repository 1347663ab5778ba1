"""Branch and bound: halve the boxes whose bound is too large, and look in them for a worse point.

Each round takes the boxes with the largest bounds, and deals their halves into tasks. Neither
depends on who runs the tasks. These are only a search's choices. The proof is in `affine` and
`cover`.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import inf
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.certify.affine import AffineBounds, bound, boxes_at_once
from lemmaformer.checker.certify.circuit import OUT_OF_TIME
from lemmaformer.checker.certify.cover import Boxes, Cover
from lemmaformer.checker.certify.tape import Tape
from lemmaformer.checker.executors import Runner, runner

SMALLEST_SIDE = 2.0**-50
TASK_RUNS = 2
"""A task has so many runs of `boxes_at_once` boxes, which takes a few tenths of a second."""
CACHED_BOXES = 512
"""A longer run of a small tape would only leave the cache."""
ROUND_TASKS = 16
MOST_BOXES = 2_000_000
"""Past so many open boxes, those nearest to being settled go first, to save memory."""
FEW_BOXES = 256
PROBES = 4
"""In so many of a task's worst boxes, the centre and the worst corner are tried."""
SLOPE_BLAME = 0.05
"""The linear part of a bound is attained, so it has little say in which axis is halved."""

COARSE = "floating point is too coarse"
_OVERFLOW = "its numbers overflow floating point"


@dataclass(frozen=True)
class Probe:
    """The error at `point` is at least `error`, and at most `blur` more. NaN says nothing."""

    error: float
    blur: float
    point: tuple[float, ...]


class BranchAndBound:
    """No error of some tapes exceeds `cover.upper`, and `worst` is the worst that was found."""

    def __init__(self, tapes: Sequence[Tape]) -> None:
        self.tapes, self.count = tapes, 0
        self.cover = Cover(len(tapes), tapes[0].dimension)
        self.worst = Probe(-inf, 0, (0.5,) * tapes[0].dimension)
        self.obstacle: tuple[str, tuple[float, ...]] | None = None
        self._hopeless: Probe | None = None
        self._task_size = TASK_RUNS * min(map(boxes_at_once, tapes))

    def run(
        self,
        goal: Callable[[], float],
        deadline: float,
        jobs: int,
        scheduler: str | None,
        report: Callable[[float], None],
    ) -> None:
        """Work until every box is within `goal()`, or `obstacle` says why not.

        After each round, `report` gets the share of the cube that is settled.
        """
        chosen, waiting = self.cover.open, self.cover.open[:0]
        with runner(jobs, scheduler) as spread:
            while True:
                run: Runner = spread if len(chosen) > self._task_size else map
                self.cover.update([waiting, *self._round(chosen, run, goal, deadline)], goal())
                left = self.cover.open
                report(1 - float((left.high - left.low).prod(axis=1).sum()) / len(self.tapes))
                self.obstacle = self._obstacle(left, deadline) if len(left) else None
                if self.obstacle or not len(left) or self.worst.error > goal():
                    return
                chosen, waiting = self._next(left)

    def _round(
        self, boxes: Boxes, run: Runner, goal: Callable[[], float], deadline: float
    ) -> list[Boxes]:
        """Examine boxes. Those for which no time is left keep the bounds that they have."""
        tasks = []
        for number, tape in enumerate(self.tapes):
            own, size = boxes[boxes.tapes == number], self._task_size
            tasks += [(tape, own[start : start + size]) for start in range(0, len(own), size)]
        parts = [part for _, part in tasks]
        for index, (part, probe) in enumerate(run(_examine, tasks)):
            parts[index], self.count = part, self.count + len(part)
            if probe.error > self.worst.error:
                self.worst = probe
            if not probe.error + probe.blur <= goal():
                self._hopeless = probe
            if time.monotonic() > deadline:
                break
        return parts

    def _obstacle(self, boxes: Boxes, deadline: float) -> tuple[str, tuple[float, ...]] | None:
        # No box around a hopeless point can be settled. While few boxes are open, halving them
        # further is cheap, and may yet find a violation.
        if (probe := self._hopeless) and len(boxes) > FEW_BOXES:
            return _OVERFLOW if np.isnan(probe.error) else COARSE, probe.point
        sides = (boxes.high - boxes.low)[np.arange(len(boxes)), boxes.axes]
        if sides.min() <= SMALLEST_SIDE:
            return COARSE, tuple(boxes.centres[sides.argmin()])
        if time.monotonic() > deadline:
            return OUT_OF_TIME, tuple(boxes.centres[boxes.bounds.argmax()])
        return None

    def _next(self, boxes: Boxes) -> tuple[Boxes, Boxes]:
        """The halves to examine, and the boxes that wait."""
        most, descending = ROUND_TASKS * self._task_size // 2, self.tapes[0].descending
        if len(boxes) <= most:
            return boxes.halves(descending), boxes[:0]
        order = np.argpartition((1 if len(boxes) > MOST_BOXES else -1) * boxes.bounds, most)
        return boxes[order[:most]].halves(descending), boxes[order[most:]]


@cache
def _prepared() -> Any:
    """Ready this process for many large arrays, and return the control of its threads."""
    # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise every
    # step would have the system map and clear its arrays afresh.
    np.empty(30 << 20, np.uint8)
    return ThreadpoolController()


def _examine(task: tuple[Tape, Boxes]) -> tuple[Boxes, Probe]:
    """Bound the boxes, choose an axis for each, and try some points of the worst."""
    (tape, boxes), parts, corners = task, [], []
    with _prepared().limit(limits=1), np.errstate(all="ignore"):
        for start in range(0, len(boxes), step := min(boxes_at_once(tape), CACHED_BOXES)):
            part = boxes[start : start + step]
            found = bound(tape, part.low, part.high)
            axes, uphill = _advice(found, part.high - part.low)
            parts.append(replace(part.bounded(found), axes=axes))
            corners.append(np.where(uphill, part.high, part.low))
        boxes = Boxes.joined(parts)
        worst = np.argsort(-boxes.bounds, kind="stable")[:PROBES]
        points = np.vstack([boxes.centres[worst], np.vstack(corners)[worst]])
        points[:, : tape.descending] = -np.sort(-points[:, : tape.descending])
        low, high, *_ = bound(tape, points, points)
    at = np.unravel_index(np.argmax(np.maximum(high, -low)), low.shape)  # A NaN counts as largest.
    least, most = float(low[at]), float(high[at])
    return boxes, Probe(max(least, -most), most - least, tuple(points[at[0]]))


def _advice(found: AffineBounds, sides: Array) -> tuple[Any, Any]:
    """For each box's worst output: the axis most to blame, and which way its error rises."""
    sizes, D = np.maximum(found.high, -found.low), sides.shape[1]
    worst = np.arange(len(sizes)), sizes.argmax(axis=1)
    weights = abs(found.coefficients[worst])
    weights[:, :D] *= SLOPE_BLAME
    origins = found.origins + 1e-300 * sides[:, None]
    # Long sides count extra, since an error also grows through the errors that came before it.
    blame = np.maximum(sides, sides.max(axis=1, keepdims=True) / 16)
    blame *= np.einsum("bs,bsd->bd", weights / (origins @ np.ones(D)), origins)
    is_known = np.isfinite(sizes[worst]) & (blame.max(axis=1) > 0)
    axes = np.where(is_known, blame.argmax(axis=1), sides.argmax(axis=1))
    rising = found.coefficients[worst][:, :D] > 0
    return axes, rising == (found.high[worst] > -found.low[worst])[:, None]
