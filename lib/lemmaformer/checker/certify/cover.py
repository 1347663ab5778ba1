"""Boxes that cover what is still to be proved, each with a bound on its error.

This is all that a proof by branch and bound rests on, besides the bounds themselves: a box leaves
the cover only for its two halves, or once its bound is recorded. Which box is halved, and along
which axis, is the business of `branching`, and can only make a proof slower.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.certify.affine import AffineBounds


@dataclass(frozen=True)
class Boxes:
    """Boxes, one a row. Each has its tape's number, its bound, and an axis to halve it along."""

    tapes: Any
    low: Array
    high: Array
    bounds: Array
    axes: Any

    @staticmethod
    def cubes(count: int, dimension: int) -> "Boxes":
        """The unit cube, once for each tape, with no bound yet."""
        low = np.zeros((count, dimension))
        return Boxes(np.arange(count), low, low + 1, np.full(count, inf), np.zeros(count, int))

    @staticmethod
    def joined(parts: Sequence["Boxes"]) -> "Boxes":
        return Boxes(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.bounds)

    def __getitem__(self, chosen: Any) -> "Boxes":
        return Boxes(*(array[chosen] for array in vars(self).values()))

    @property
    def centres(self) -> Array:
        return (self.low + self.high) / 2

    def bounded(self, found: AffineBounds) -> "Boxes":
        """Take in new bounds. A box keeps its parent's where that is better, or the new is NaN."""
        sizes = np.maximum(found.high, -found.low).max(axis=1)
        return replace(self, bounds=np.fmin(sizes, self.bounds))

    def halves(self, descending: int) -> "Boxes":
        """Halve each box, and keep of the halves the part where the first inputs descend.

        A half in which they can only tie is dropped: its points lie on the faces of others.
        """
        cut = np.arange(self.low.shape[1]) == self.axes[:, None]
        lower = replace(self, high=np.where(cut, self.centres, self.high))
        upper = replace(self, low=np.where(cut, self.centres, self.low))
        both = Boxes.joined([lower, upper])
        low, high = both.low[:, :descending], both.high[:, :descending]
        high[:] = np.minimum.accumulate(high, axis=1)
        low[:] = np.maximum.accumulate(low[:, ::-1], axis=1)[:, ::-1]
        return both[(low < high).all(axis=1)]


class Cover:
    """No error exceeds `upper`, whichever boxes are `open`."""

    def __init__(self, tapes: int, dimension: int) -> None:
        self.open, self.settled = Boxes.cubes(tapes, dimension), 0.0

    @property
    def upper(self) -> float:
        return float(self.open.bounds.max(initial=self.settled))

    def update(self, parts: Sequence[Boxes], goal: float) -> None:
        """Put these in the place of the open boxes, and settle those that are within the goal."""
        boxes = Boxes.joined(parts)
        within = boxes.bounds <= goal
        self.settled = float(boxes.bounds[within].max(initial=self.settled))
        self.open = boxes[~within]
