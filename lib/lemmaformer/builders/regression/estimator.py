"""The estimator on the unit cube: least squares on 2D+1 shifted grids, and their median.

`Estimator.network` compiles it. `Estimator.__call__` is the network's stand-in: it computes the
same function in floating point, strips included, without building weights. Cross-validation and
the large sweeps run on the stand-in, and tests hold it against the weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from lemmaformer.builders.regression.least_squares import (
    CHUNK,
    Array,
    FloatGrid,
    Systems,
    monomials,
    sums,
)
from lemmaformer.constructions.compact.approximator import compact_network
from lemmaformer.constructions.compact.grids import Resolution, shifted_grids
from lemmaformer.constructions.polynomials import Exponent, PiecewisePolynomial, multi_indices
from lemmaformer.network import Transformer
from lemmaformer.network.boxes import Box

TOLERANCE = Fraction(1, 2**20)  # how far the weights' output may be from the stand-in's


@dataclass(frozen=True)
class Design:
    """The choices that are made before fitting."""

    K: int  # intervals an axis; 0 is one polynomial for the whole cube
    degree: int
    shrinkage: float
    varying: tuple[bool, ...]  # for each axis, whether the estimator may depend on it
    knots: tuple[tuple[Fraction, ...], ...] = ()  # each axis's, unless its intervals are equal

    @property
    def resolution(self) -> Resolution:
        axes: Resolution = self.knots or [self.K] * len(self.varying)
        return [axis if varies else 0 for axis, varies in zip(axes, self.varying, strict=True)]

    @property
    def exponents(self) -> tuple[Exponent, ...]:
        """The monomials in the varying axes, lowest degree first."""
        powers = map(iter, multi_indices(sum(self.varying), self.degree))
        return tuple(tuple(next(a) if varies else 0 for varies in self.varying) for a in powers)

    def grids(self) -> list[FloatGrid]:
        return [FloatGrid(grid) for grid in shifted_grids(self.resolution)]


@dataclass(frozen=True)
class Estimator:
    """A polynomial for each cell of each grid. The output is truncated to [-1, 1]."""

    grids: Sequence[FloatGrid]
    exponents: Sequence[Exponent]
    coefficients: Sequence[Array]  # for each grid: (cell, monomial, output)

    def __call__(self, points: Array) -> Array:
        """The outputs at points of the cube, one row each."""
        starts = range(0, len(points), CHUNK)
        return np.vstack([values([self], points[k : k + CHUNK])[0] for k in starts])

    def network(self, shape: tuple[int, int], *, domain: Box) -> Transformer:
        """The weights. They map `domain` onto the cube, and clamp what lies outside."""
        tables = [
            PiecewisePolynomial(
                cells.grid,
                tuple(self.exponents),
                {
                    cell: [list(map(Fraction, output)) for output in table.T.tolist()]
                    for cell, table in zip(cells.grid.cells(), coefficients, strict=True)
                },
            )
            for cells, coefficients in zip(self.grids, self.coefficients, strict=True)
        ]
        limits = (Fraction(-1), Fraction(1))
        return compact_network(shape, tables, tolerance=TOLERANCE, domain=domain, truncate=limits)


def values(estimators: Sequence[Estimator], points: Array) -> list[Array]:
    """The outputs of estimators that share their grids, the last having the highest degree."""
    last = estimators[-1]
    _, terms, outputs = last.coefficients[0].shape
    # The network stores differences from `base`, so a weight that no cell has goes to it.
    constants = [np.vstack([table[:, 0] for table in each.coefficients]) for each in estimators]
    base = np.repeat([(each.min() + each.max()) / 2 for each in constants], outputs)
    votes = []
    for copy, cells in enumerate(last.grids):
        tables = np.zeros((len(cells), terms, len(estimators), outputs))
        for k, estimator in enumerate(estimators):
            tables[:, : len(estimator.exponents), k] = estimator.coefficients[copy]
        tables[:, 0] -= base.reshape(-1, outputs)
        row, cell, weight, t = cells.blend(points)
        basis = (weight * monomials(t.take(row, axis=1), last.exponents)).T
        starts = np.r_[0, np.bincount(row, minlength=len(points)).cumsum()]
        design = sparse.bsr_array((basis[:, None], cell, starts), (len(points), len(cells) * terms))
        votes.append(design @ tables.reshape(-1, len(base)))
    middle = len(votes) // 2
    for i in range(middle + 1):  # As much of a sorting network as the median needs.
        for j in range(i + 1, len(votes)):
            votes[i], votes[j] = np.minimum(votes[i], votes[j]), np.maximum(votes[i], votes[j])
    return np.hsplit((base + votes[middle]).clip(-1, 1), len(estimators))


def estimate(plan: Design, points: Array, labels: Array) -> Estimator:
    """Fit points of the cube, of shape (rows, D), to labels of shape (rows, outputs)."""
    return estimates([plan], [(points, labels)], [[0]])[0][0]


# The matrices are small, so BLAS threads gain nothing, and on a busy machine they spin for four
# times as long as the work takes.
@threadpool_limits.wrap(limits=1, user_api="blas")
def estimates(
    plans: Sequence[Design], parts: Sequence[tuple[Array, Array]], unions: Sequence[Sequence[int]]
) -> list[list[Estimator]]:
    """For each union of parts of the samples, each plan's estimator, from one pass over them.

    The plans share their grids, and the last has the highest degree.
    """
    exponents, grids = plans[-1].exponents, plans[-1].grids()
    chosen = [plan.exponents for plan in plans]

    def totals(cells: FloatGrid) -> list[Array]:
        each = [sums(cells, exponents, points, labels) for points, labels in parts]
        return [sum((each[k] for k in union[1:]), each[union[0]]) for union in unions]

    # First one polynomial for the whole cube, itself drawn towards the labels' mean.
    cube = FloatGrid(*shifted_grids([0] * len(plans[-1].varying)))
    systems, priors = Systems.of(cube, exponents), []
    for total in totals(cube):
        mean = np.eye(len(exponents), 1) * total[0, 0, len(exponents) :] / total[0, 0, 0]
        priors.append(
            [
                systems.solve(total, mean[: len(terms)], plan.shrinkage)[0]
                for plan, terms in zip(plans, chosen, strict=True)
            ]
        )
    tables: list[list[list[Array]]] = [[[] for _ in plans] for _ in unions]
    for cells in grids:
        systems = Systems.of(cells, exponents)
        for total, union_priors, union_tables in zip(totals(cells), priors, tables, strict=True):
            for plan, prior, table in zip(plans, union_priors, union_tables, strict=True):
                table.append(systems.solve(total, prior, plan.shrinkage))
    return [
        [Estimator(grids, terms, table) for terms, table in zip(chosen, row, strict=True)]
        for row in tables
    ]
