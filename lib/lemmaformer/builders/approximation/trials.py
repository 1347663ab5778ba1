"""The places at which a mesh is tried before all its cells are proved."""

import random
from collections.abc import Callable
from fractions import Fraction

from lemmaformer.builders.approximation.cells import CellFits, CellFitter
from lemmaformer.network.boxes import Point, cube

ORDINARY = 3
"""Random points: the fewest whose median outvotes one that happens to be hard."""
CORNERS = 6
"""Derivatives are often largest at a corner. These are all of a square's, and most of a cube's."""
EXAMINED = 8
"""Only so many targets are searched for their hardest point at the start. It is dear."""
MAX_SURPRISES = 4
"""A graded mesh that fails in so many new places is following a curve, which its rows cannot."""
_PRIME = 97  # As a denominator, it keeps random points off the knots.


class Trials:
    """Corners and `ordinary` points, and the `hard` points that have been found.

    `scattered` says that the hard points lie at a slant to the axes, so that grading is in vain.
    """

    def __init__(self, fitter: CellFitter) -> None:
        def point(coordinate: Callable[[], Fraction]) -> Point:
            axes = range(fitter.dimension)
            return tuple(coordinate() if i in fitter.variables else Fraction(1) for i in axes)

        rng = random.Random(0)
        self.ordinary = [
            point(lambda: Fraction(rng.randrange(1, _PRIME), _PRIME)) for _ in range(ORDINARY)
        ]
        corners = [point(lambda: Fraction(1)), point(lambda: Fraction(0))]
        corners += [point(lambda: Fraction(rng.randrange(2))) for _ in range(2 * CORNERS)]
        self.points = [*list(dict.fromkeys(corners))[:CORNERS], *self.ordinary]
        self.fitter, self.surprises, self.scattered = fitter, 0, False
        self.hard: list[Point] = []
        self.examined = list(dict.fromkeys(fitter.targets))[:EXAMINED]
        for target in self.examined:
            self._note(target.hardest_point(cube(fitter.dimension)))

    def add(self, failure: CellFits, graded: bool) -> bool:
        """Add the hardest point of a cell that has failed, and say whether it is new."""
        self.surprises += graded and len(self.fitter.variables) > 1
        self.scattered |= self.surprises >= MAX_SURPRISES
        return self._note(self.fitter.targets[failure.worst].hardest_point(failure.box))

    def _note(self, point: Point) -> bool:
        if point in self.hard:
            return False
        self.hard.append(point)
        self.scattered = self.scattered or any(f.slants_at(point) for f in self.examined)
        return True
