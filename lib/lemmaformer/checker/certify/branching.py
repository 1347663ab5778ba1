"""Branch and bound: halve the boxes whose bound is too large, and look in them for a worse point.

Each round takes the boxes with the largest bounds, and deals their halves into tasks. Neither
depends on who runs the tasks. A box's centre and radii are binary fractions that floats hold
exactly, so the boxes tile the cube.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.certify.first_order import bound
from lemmaformer.checker.certify.tape import Tape
from lemmaformer.checker.executors import Run, runner

SMALLEST_RADIUS = 2.0**-52
TASK_WORK = 2**21
"""A task has so many boxes times rows of the tape, which takes a few tenths of a second."""
ROUND_TASKS = 16
MOST_BOXES = 2_000_000
"""Past so many open boxes, those nearest to being settled go first, to save memory."""
FEW_BOXES = 256
PROBES = 32
"""In so many of a task's worst boxes, the centre and the worst corner are tried."""
SLOPE_BLAME = 0.05
"""The linear part of a bound is attained, so it has little say in which axis is halved."""

COARSE = "floating point is too coarse"
_OVERFLOW = "its numbers overflow floating point"


@dataclass(frozen=True)
class Boxes:
    """Boxes, one a column, each with a bound on its error and the axis to halve it along."""

    entries: Any
    centres: Array
    radii: Array
    bounds: Array
    axes: Any

    def __len__(self) -> int:
        return len(self.bounds)

    def __getitem__(self, chosen: Any) -> "Boxes":
        return Boxes(*(array[..., chosen] for array in vars(self).values()))

    @staticmethod
    def joined(parts: Sequence["Boxes"]) -> "Boxes":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Boxes(*(np.concatenate(column, axis=-1) for column in columns))

    def halves(self) -> "Boxes":
        shift = np.where(np.arange(len(self.radii))[:, None] == self.axes, self.radii / 2, 0)
        sides = (self.centres + sign * shift for sign in (-1, 1))
        radii = self.radii - shift
        return self.joined([Boxes(self.entries, c, radii, self.bounds, self.axes) for c in sides])


@dataclass(frozen=True)
class Probe:
    """The error at `point` is at least `error`, and at most `blur` more. NaN says nothing."""

    error: float
    blur: float
    point: tuple[float, ...]


class Search:
    """The open boxes of some tapes. No error exceeds `upper`, and `worst` is the worst found."""

    def __init__(self, tapes: Sequence[Tape]) -> None:
        self.tapes, self.count = tapes, 0
        self.worst = Probe(-inf, 0, (0.5,) * tapes[0].dimension)
        half, first = np.full((tapes[0].dimension, len(tapes)), 0.5), np.zeros(len(tapes), int)
        self.open = Boxes(np.arange(len(tapes)), half, half, np.full(len(tapes), inf), first)
        self.settled = 0.0
        self._hopeless: Probe | None = None
        self._task_size = min(TASK_WORK // max(tape.rows for tape in tapes), 2**14)
        self.obstacle: tuple[str, tuple[float, ...]] | None = None

    @property
    def upper(self) -> float:
        return float(self.open.bounds.max(initial=self.settled))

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
        chosen, waiting = self.open, self.open[:0]
        with runner(jobs, scheduler) as spread:
            while True:
                run: Run = spread if len(chosen) > self._task_size else map
                boxes = Boxes.joined([waiting, *self._round(chosen, run, goal, deadline)])
                within = boxes.bounds <= goal()
                self.settled = float(boxes.bounds[within].max(initial=self.settled))
                self.open = boxes[~within]
                report(1 - float((2 * self.open.radii).prod(axis=0).sum()) / len(self.tapes))
                self.obstacle = self._obstacle(deadline) if len(self.open) else None
                if self.obstacle or not len(self.open) or self.worst.error > goal():
                    return
                chosen, waiting = self._next()

    def _round(
        self, boxes: Boxes, run: Run, goal: Callable[[], float], deadline: float
    ) -> list[Boxes]:
        """Examine boxes. Those for which no time is left keep the bounds that they have."""
        tasks = []
        for entry, tape in enumerate(self.tapes):
            own, size = boxes[boxes.entries == entry], self._task_size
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

    def _obstacle(self, deadline: float) -> tuple[str, tuple[float, ...]] | None:
        # No box around a hopeless point can be settled. While few boxes are open, halving them
        # further is cheap, and may yet find a violation.
        if (probe := self._hopeless) and len(self.open) > FEW_BOXES:
            return _OVERFLOW if np.isnan(probe.error) else COARSE, probe.point
        sides = self.open.radii[self.open.axes, np.arange(len(self.open))]
        if sides.min() <= SMALLEST_RADIUS:
            return COARSE, tuple(self.open.centres[:, sides.argmin()])
        if time.monotonic() > deadline:
            return "the time ran out", tuple(self.open.centres[:, self.open.bounds.argmax()])
        return None

    def _next(self) -> tuple[Boxes, Boxes]:
        """The halves to examine, and the boxes that wait."""
        most = ROUND_TASKS * self._task_size // 2
        if len(self.open) <= most:
            return self.open.halves(), self.open[:0]
        sign = 1 if len(self.open) > MOST_BOXES else -1
        order = np.argpartition(sign * self.open.bounds, most)
        return self.open[order[:most]].halves(), self.open[order[most:]]


def _examine(task: tuple[Tape, Boxes]) -> tuple[Boxes, Probe]:
    """Bound the boxes, choose an axis for each, and try some points of the worst."""
    tape, boxes = task
    with threadpool_limits(1):
        found = bound(tape, boxes.centres, boxes.radii)
        sizes = np.maximum(found.high, -found.low)
        bounds = np.fmin(sizes, boxes.bounds)  # A half keeps its parent's bound, also for a NaN.
        worst = np.argsort(-bounds, kind="stable")[:PROBES]
        uphill = np.where((found.slopes > 0) == (found.high > -found.low), 1, -1)
        corners = boxes.centres + uphill * boxes.radii
        points = np.hstack([boxes.centres[:, worst], corners[:, worst]])
        at_points = bound(tape, points, 0 * points)
    best = np.argmax(np.maximum(at_points.high, -at_points.low))  # A NaN counts as the largest.
    low, high = float(at_points.low[best]), float(at_points.high[best])
    blame = found.blame + SLOPE_BLAME * abs(found.slopes)
    is_known = np.isfinite(sizes) & (blame.max(axis=0) > 0)
    axes = np.where(is_known, blame.argmax(axis=0), boxes.radii.argmax(axis=0))
    examined = Boxes(boxes.entries, boxes.centres, boxes.radii, bounds, axes)
    return examined, Probe(max(low, -high), high - low, tuple(points[:, best]))
