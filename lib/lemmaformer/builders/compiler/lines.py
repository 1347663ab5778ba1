"""A broken line: three weights a knot, and the cheapest gadget at a coarse tolerance.

A chord of length h misses by h^2 |f''| / 8, so the knots share out the integral of sqrt|f''|
equally. The line is then moved by half of what the chords miss.
"""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor, inf, sqrt
from typing import Any

import numpy as np

from lemmaformer.builders.compiler.gadget import ReluUnit, Written
from lemmaformer.builders.compiler.samples import Sampled
from lemmaformer.network.boxes import Span
from lemmaformer.network.scalars import on_grid

KNOT_COST = 3
MAX_KNOTS = 30_000

_CELLS, _MAX_CELLS, _REFINEMENTS = 193, 20_000, 40
_INSIDE = np.arange(1, 16) / 16
# What lies between the samples, the rounding of the weights, and the checker's own slack.
_MARGIN = 1.05
_REDISTRIBUTIONS, _SPLITTINGS = 4, 40


class Bending:
    """The running integral of sqrt(|f''| / 8) over a span, on a grid that follows it."""

    def __init__(self, f: Sampled, span: Span) -> None:
        finer = np.linspace(float(span[0]), float(span[1]), _CELLS + 1)
        for _ in range(_REFINEMENTS):
            self.points, self.values = finer, f.floats(finer)
            middles = f.floats(finer[1:] / 2 + finer[:-1] / 2)
            shares = np.sqrt(abs(middles - self.values[1:] / 2 - self.values[:-1] / 2))
            heavy = shares > shares.sum() / 96
            if not heavy.any() or len(finer) > _MAX_CELLS:
                break
            finer = _split(finer, np.where(heavy, 8, 1))
        self.running = _running(shares)
        self.total = float(shares.sum()) if np.isfinite(shares).all() else inf

    def pieces(self, tolerance: float) -> float:
        """About how many pieces a line within this tolerance has."""
        return self.total * sqrt(_MARGIN / (2 * tolerance))

    def cuts(self, count: int) -> Any:
        """The ends of so many pieces that bend equally."""
        return _equal_shares(self.points, self.running, count)


@dataclass
class LineGadget:
    """The line through these points, with its slopes rounded to `steps`.

    If `closed`, it is constant outside `span`.
    """

    knots: Any
    values: Any
    span: Span
    closed: bool
    error: float

    def __post_init__(self) -> None:
        self.slopes = np.diff(self.values) / np.diff(self.knots)
        self.cost: float = KNOT_COST * (len(self.slopes) + self.closed)
        self.price, self.layers = self.cost / 2, 1
        self.flattest = int(np.argmin(abs(self.slopes)))
        self.end = int(2 * self.flattest >= len(self.slopes))
        beyond = 0 if self.closed else self.slopes[-self.end] - self.slopes[self.flattest]
        self.steps = self.error / (256 * len(self.knots) * np.diff(self.knots))
        self.slope = 1.001 * max(
            float((abs(self.slopes) + 3 * self.steps).max()), abs(float(beyond))
        )

    def write(self, written: Written) -> None:
        """The ReLU units point away from where the line is flat, so large weights do not cancel."""
        error, knots = Fraction(self.error), list(map(Fraction, self.knots))
        steps = list(map(Fraction, self.steps))
        slopes = [on_grid(Fraction(s), step) for s, step in zip(self.slopes, steps, strict=True)]
        slopes[0] += 0 if any(slopes) else on_grid(steps[0], steps[0])
        ends = [
            on_grid(self.span[0], (knots[1] - knots[0]) / 2**16, floor),
            on_grid(self.span[1], (knots[-1] - knots[-2]) / 2**16, ceil),
        ]
        bends = list(zip(knots[1:-1], np.diff(np.array(slopes)), strict=True))
        if self.closed:
            sign = 1 if abs(slopes[0]) < abs(slopes[-1]) else -1
            bends += [(ends[0], slopes[0]), (ends[1], -slopes[-1])]
            relus: list[ReluUnit] = [(sign, knot, bend) for knot, bend in bends]
        else:
            sign = 1 - 2 * self.end
            relus = [(1 if k > knots[self.flattest] else -1, k, bend) for k, bend in bends]
            relus.append((sign, ends[self.end], sign * slopes[self.flattest]))
        relus = [relu_unit for relu_unit in relus if relu_unit[2]]
        anchor, height = knots[self.flattest], Fraction(self.values[self.flattest])
        height -= sum(w * max(sign * (anchor - knot), Fraction(0)) for sign, knot, w in relus)
        written.constant += on_grid(height, error / 256)
        forms = written.add_relus(relus)
        written.addends += [(w, form) for form, (_, _, w) in zip(forms, relus, strict=True)]


def fit_line(
    f: Sampled, span: Span, bending: Bending, tolerance: float, closed: bool
) -> LineGadget | None:
    """A line within the tolerance at the samples, or None if it takes too many knots."""
    aim, count = tolerance / _MARGIN, bending.pieces(tolerance)
    if not count < MAX_KNOTS:
        return None
    knots = bending.cuts(max(ceil(count), 1))
    for attempt in range(_REDISTRIBUTIONS + _SPLITTINGS):
        knots = _shortened(knots)
        if not 2 <= len(knots) <= MAX_KNOTS:
            return None
        y = f.floats(knots)
        x = knots[:-1, None] + np.diff(knots)[:, None] * _INSIDE
        missed = f.floats(x) - (y[:-1, None] + np.diff(y)[:, None] * _INSIDE)
        if not np.isfinite(missed).all():
            return None
        over, under = np.maximum(missed.max(axis=1), 0), np.minimum(missed.min(axis=1), 0)
        # Even samples of a long piece would miss a tail that dies out beside one of its ends.
        pieces = np.searchsorted(knots[1:-1], bending.points)
        missed = bending.values - np.interp(bending.points, knots, y)
        np.maximum.at(over, pieces, missed)
        np.minimum.at(under, pieces, missed)
        highest, lowest = _at_knots(np.maximum, over), _at_knots(np.minimum, under)
        errors = (highest - lowest) / 2
        if errors.max() <= aim:
            error = max(float(errors.max()) * _MARGIN, tolerance / 8)
            return LineGadget(knots, y + (highest + lowest) / 2, span, closed, error)
        wanted = np.sqrt((over - under) / (2 * aim))
        if wanted.sum() > MAX_KNOTS:
            return None
        if attempt < _REDISTRIBUTIONS:
            count = max(ceil(wanted.sum() * (1 + 0.005 * attempt)), len(wanted) + (attempt == 2))
            knots = _equal_shares(knots, _running(wanted), count)
            continue
        # Beside a knot that errs too much, the piece that bends more is split.
        padded, parts = np.pad(wanted, 1), np.maximum(np.ceil(wanted), 1)
        for k in np.flatnonzero(errors > aim):
            worse = k - (padded[k] > padded[k + 1])
            parts[worse] = max(parts[worse], 2)
        knots = _split(knots, parts.astype(int))
    return None


def _at_knots(pick: Any, of_pieces: Any) -> Any:
    padded = np.pad(of_pieces, 1)
    return pick(padded[1:], padded[:-1])


def _running(shares: Any) -> Any:
    """Running sums from 0, which rise strictly even where nothing bends."""
    return np.cumsum([0, *(shares + (shares.max() * 1e-9 or 1))])


def _equal_shares(points: Any, running: Any, count: int) -> Any:
    return np.interp(np.linspace(0, running[-1], count + 1), running, points)


def _split(points: Any, parts: Any) -> Any:
    """Each interval in so many equal parts."""
    ends = np.cumsum([0, *parts])
    return np.unique(np.interp(np.arange(ends[-1] + 1), ends, points))


def _shortened(knots: Any) -> Any:
    """The inner knots with few binary digits."""
    knots = np.unique(knots)
    gaps = np.diff(knots)
    step = 2.0 ** np.floor(np.log2(np.minimum(gaps[1:], gaps[:-1])) - 8)
    knots[1:-1] = np.round(knots[1:-1] / step) * step
    return knots
