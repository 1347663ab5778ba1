"""A near-best polynomial from samples, for cells on which a Taylor model says too little.

This is only a proposal: its error is an estimate until `bounds.distance` has proved it.
"""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb
from numpy.polynomial.chebyshev import chebvander

from lemmaformer.builders.approximation.fits import PolynomialFit, prune
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.polynomials import linear
from lemmaformer.checker.bounds.sampling import in_balls
from lemmaformer.network.boxes import Box
from lemmaformer.network.scalars import ball

_MAX_NODES = 1_400
_MAX_REWEIGHTED_TERMS = 120
_REWEIGHTINGS = 12
# The room left for what lies between the samples, and for the proof's own slack.
_MARGIN = 1.3


def sampled_fit(f: Expression, box: Box, degree: int, goal: Fraction) -> PolynomialFit | None:
    """Fit f at a grid of Chebyshev points, or return None if the grid would be too large."""
    fine = min(8 * degree + 33, int(_MAX_NODES ** (1 / len(f.variables))) - 1 | 1)
    coarse = max(7, degree + 3 | 1)
    if fine < coarse:
        return None
    # A few samples are enough to see that a cell is far too large.
    fit = _fit(f, box, degree, goal, coarse)
    if fit is None or fit.error > ball(3 * goal) or fine == coarse:
        return fit
    return _fit(f, box, degree, goal, fine)


def _fit(f: Expression, box: Box, degree: int, goal: Fraction, count: int) -> PolynomialFit | None:
    axes = f.variables
    nodes = np.cos(np.pi * np.arange(count) / (count - 1))
    exact = _sample(f, box, nodes)
    if not all(value.is_finite() for value in exact.flat):
        return None
    # Floats see only the differences, in units of the largest, so the scale of f does not matter.
    origin = exact.flat[0].mid()
    unit = max(ball(goal).upper(), *(value.abs_upper() for value in (exact - origin).flat))
    values = ((exact - origin) / unit).astype(float)

    basis = chebvander(nodes, count - 1)
    series = values
    for _ in axes:
        series = np.tensordot(series, np.linalg.inv(basis), axes=(0, 1))
    exponents = np.indices(series.shape).reshape(len(axes), -1)
    series, values, degrees = series.ravel(), values.ravel(), exponents.sum(axis=0)
    kept = degrees <= degree
    shares = exponents[:, ~kept] @ (abs(series) / np.maximum(degrees, 1))[~kept]
    blame = dict(zip(axes, map(float, shares / (shares.sum() or 1)), strict=True))

    design = np.prod([basis[np.ix_(along, along[kept])] for along in exponents], axis=0)
    coefficients = _reweighted(design, values, series[kept], float(ball(goal) / unit) / _MARGIN)
    error = unit * _MARGIN * float(abs(design @ coefficients - values).max())
    terms = {
        sum(int(k) * linear(axis) for k, axis in zip(column, axes, strict=True)): unit * float(c)
        for column, c in zip(exponents.T[kept], coefficients, strict=True)
    }
    terms[0] += origin
    effort = len(values) * len(f.steps) // 2 + design.size // 100
    return replace(prune(terms, error.upper(), blame, goal, proved=False), effort=effort)


def _reweighted(design: Any, values: Any, start: Any, enough: float) -> Any:
    """Lawson's iteration: least squares, with ever more weight where the error is large."""
    best, least = start, abs(design @ start - values).max()
    weights = np.ones(len(values))
    for _ in range(_REWEIGHTINGS if len(start) <= _MAX_REWEIGHTED_TERMS else 0):
        if not enough / 2 < least < 16 * enough:  # It would not change the verdict.
            break
        weighted = design.T * weights
        trial = np.linalg.solve(weighted @ design, weighted @ values)
        errors = abs(design @ trial - values)
        if errors.max() < least:
            best, least = trial, errors.max()
        weights = weights * errors / (weights @ errors or 1) + 1e-9
    return best


def _sample(f: Expression, box: Box, nodes: Any) -> Any:
    """f at every point of the grid, as an array of balls with an axis for each variable."""
    lines = {}
    for axis in f.variables:
        low, high = map(ball, box[axis])
        line = np.array([low + (high - low) * (1 + arb(float(t))) / 2 for t in nodes])
        lines[axis] = line.reshape([-1 if i == axis else 1 for i in f.variables])
    return in_balls(f, lines)
