"""Bounding a tape on many boxes at once, in floats, with rounding accounted for.

On a box the input is centre + radius * t, with t in [-1, 1]^D. Going forward, each row becomes
c + g·t + δ with |δ| <= R, and also gets an interval. Each δ is a known combination of earlier ones,
plus the step's own error. Going backward gives the weight of each own error in the output, so that
errors which cancel are not counted. The quadratic parts of products are added up before they are
bounded, for the same reason.

Rounding. A sum of k products, in any order, errs by at most k 2^-52 times the sum of their sizes,
plus underflow. Each row has a `size` that bounds |c| + Σ|g| + R and its interval. So γ times the
sizes that enter a step, plus TINY, covers the rounding of its weights, of its forward pass and of
its backward pass. That `slack` is part of every own error. A size past HUGE, of a row or of an
operand, gives no bound: TINY would not cover a weight on it that underflows.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lemmaformer.checker.bounds import arrays
from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.certify.tape import Forms, Stage, Tape

TINY, HUGE = 2.0**-500, 2.0**300
_SPARE_ROUNDINGS = 256  # In one step, besides those of its sums.
_VALUES_AT_ONCE = 2**20  # So that the arrays stay near the cache.


class Bounds(NamedTuple):
    """On each box the function lies in [low, high]. Either is NaN where nothing is known.

    `slopes` is its rise from the centre along each axis, and `blame` each axis's part in the
    bound's excess. Those two only guide the search.
    """

    low: Array
    high: Array
    slopes: Array
    blame: Array


def bound(tape: Tape, centres: Array, radii: Array) -> Bounds:
    """Bound the tape on boxes. Both arrays have one row an axis, and one column a box."""
    step = min(max(_VALUES_AT_ONCE // (tape.rows * (tape.dimension + 5)), 16), 4096)
    with np.errstate(all="ignore"):
        parts = [
            _Pass(tape, centres[:, start : start + step], radii[:, start : start + step]).run()
            for start in range(0, centres.shape[1], step)
        ]
    return Bounds(*(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)))


@dataclass(frozen=True)
class _Values:
    """Some linear forms on the boxes. `affine[:, 0]` is c, the rest is g, and `spread` is Σ|g|."""

    affine: Array
    spread: Array
    remainder: Array
    low: Array
    high: Array
    size: Array
    slack: Array

    def __getitem__(self, index: Any) -> "_Values":
        return _Values(*(array[index] for array in vars(self).values()))


class _Pass:
    def __init__(self, tape: Tape, centres: Array, radii: Array) -> None:
        self.tape, (D, count) = tape, centres.shape
        self.gamma = (tape.terms + D + _SPARE_ROUNDINGS) * 2.0**-50
        # What a matrix acts on: c, g and the interval's middle. And what its sizes act on: R, the
        # interval's radius, and the size.
        self.signed = np.empty((tape.rows, D + 2, count))
        self.unsigned = np.empty((tape.rows, 3, count))
        self.signed[:D, 0] = self.signed[:D, -1] = centres
        self.signed[:D, 1:-1] = np.eye(D)[:, :, None] * radii
        self.unsigned[:D] = np.stack([0 * radii, radii, abs(centres) + radii], axis=1)

        self.largest = np.zeros(count)  # Of the forms' sizes, which no row's size need show.
        self.weights = np.zeros((tape.rows, count))
        self.error = np.zeros(count)
        # A step errs because its operands vary, along the axes or within their remainders. The
        # first part is blamed on the axes, and the second comes back as `concern` about those rows.
        self.concern = np.zeros((tape.rows, count))
        self.blame = np.zeros((D, count))
        self.quadratic = np.zeros((D, D, count))

    def run(self) -> Bounds:
        steps = [(self.curve if s.curve else self.product)(s) for s in self.tape.stages]
        output = self.forms(self.tape.output)
        self.pass_back(self.tape.output, output, np.ones_like(output.slack), 0 * output.slack)
        for step_back in reversed(steps):
            step_back()

        H, diagonal = self.quadratic, np.einsum("ddb->db", self.quadratic)
        H = abs(H + H.transpose(1, 0, 2)).sum(axis=0) / 2 - abs(diagonal) / 2
        centre = output.affine[0, 0] + diagonal.sum(axis=0) / 2
        radius = output.spread[0] + H.sum(axis=0) + self.error
        radius += self.gamma * (radius + abs(centre) + abs(diagonal).sum(axis=0))
        largest = np.maximum(self.unsigned[:, 2].max(axis=0), self.largest)
        radius[~((largest < HUGE) & (radius < HUGE))] = np.nan
        low = np.maximum(centre - radius, output.low[0])
        high = np.minimum(centre + radius, output.high[0])
        return Bounds(low, high, output.affine[0, 1:], self.blame + H)

    def forms(self, forms: Forms) -> _Values:
        signed = _times(forms.matrix, self.signed[forms.reads])
        remainder, radius, size = _times(forms.sizes, self.unsigned[forms.reads]).transpose(1, 0, 2)
        signed[:, 0] += forms.bias
        size = size + abs(forms.bias)
        self.largest = np.maximum(self.largest, size.max(axis=0))
        slack = self.gamma * size + TINY
        centre, middle = signed[:, 0], signed[:, -1] + forms.bias
        spread, remainder = abs(signed[:, 1:-1]).sum(axis=1), remainder + slack
        reach = spread + remainder
        low = np.maximum(centre - reach, middle - radius) - slack
        high = np.minimum(centre + reach, middle + radius) + slack
        return _Values(signed[:, :-1], spread, remainder, low, high, size + 2 * slack, slack)

    def curve(self, stage: Stage) -> Any:
        """Run a stage of curves forward, and return the function that runs it backward."""
        assert stage.curve
        u = self.forms(stage.operands)
        slope, offset, error, low, high = stage.curve(u.low, u.high)
        extent = np.maximum(abs(low), abs(high))
        if stage.curve is not arrays.relu:  # On a wide box, the interval alone may say more.
            flat = abs(slope) * u.remainder + error > (high - low) / 2
            slope = np.where(flat, 0, slope)
            offset = np.where(flat, (low + high) / 2, offset)
            error = np.where(flat, (high - low) / 2, error)
        slack = self.gamma * (abs(slope) * u.size + abs(offset) + error + extent) + TINY
        error = error + slack
        np.multiply(u.affine, slope[:, None], out=self.signed[stage.rows, :-1])
        self.signed[stage.rows, 0] += offset
        self.store(stage, abs(slope) * u.remainder + error, low, high, slack)

        def backward() -> None:
            weights, concern = self.weights[stage.rows], self.concern[stage.rows]
            self.error += np.einsum("kb,kb->b", abs(weights), error)
            concern = concern * abs(slope) + self.accuse(u, (abs(weights) + concern) * error)
            self.pass_back(stage.operands, u, weights * slope, concern)

        return backward

    def product(self, stage: Stage) -> Any:
        """The same for products: (a + A + δ)(b + B + ε) = ab + aB + bA + aε + bδ + AB + rest."""
        operands = self.forms(stage.operands)
        u, v = (operands[side.indices] for side in stage.sides)
        a, b = u.affine[:, 0], v.affine[:, 0]
        self.signed[stage.rows, 0] = a * b
        slopes = self.signed[stage.rows, 1:-1]
        np.multiply(v.affine[:, 1:], a[:, None], out=slopes)
        slopes += u.affine[:, 1:] * b[:, None]
        slack = self.gamma * (u.size * v.size) + TINY
        error = (u.spread + u.remainder) * v.remainder + v.spread * u.remainder + slack
        remainder = abs(a) * v.remainder + abs(b) * u.remainder + u.spread * v.spread + error
        corners = np.stack([u.low * v.low, u.low * v.high, u.high * v.low, u.high * v.high])
        self.store(stage, remainder, corners.min(axis=0), corners.max(axis=0), slack)

        def backward() -> None:
            weights, concern = self.weights[stage.rows], self.concern[stage.rows]
            self.error += np.einsum("kb,kb->b", abs(weights), error)
            weighted = u.affine[:, 1:] * weights[:, None]
            self.quadratic += np.einsum("kdb,keb->deb", weighted, v.affine[:, 1:])
            half = (abs(weights) * error + concern * (error + u.spread * v.spread)) / 2
            left, right = stage.sides
            passed = left @ (weights * b) + right @ (weights * a)
            concern = left @ (concern * abs(b)) + right @ (concern * abs(a))
            concern += self.accuse(operands, (left + right) @ half)
            self.pass_back(stage.operands, operands, passed, concern)

        return backward

    def store(self, stage: Stage, remainder: Array, low: Array, high: Array, slack: Array) -> None:
        """A row's size comes from its own numbers: a bound from its operands' would compound."""
        size = abs(self.signed[stage.rows, :-1]).sum(axis=1) + remainder
        size = np.maximum(size, np.maximum(-low, high))
        self.signed[stage.rows, -1] = (low + high) / 2
        self.unsigned[stage.rows, 0] = remainder + slack
        self.unsigned[stage.rows, 1] = (high - low) / 2 + slack
        self.unsigned[stage.rows, 2] = size + 4 * slack

    def accuse(self, causes: _Values, errors: Array) -> Array:
        """Blame errors on their causes' axes, and return the concern about their remainders."""
        shares: Array = errors / (causes.spread + causes.remainder)
        self.blame += np.einsum("kb,kdb->db", shares, abs(causes.affine[:, 1:]))
        return shares

    def pass_back(self, forms: Forms, values: _Values, weights: Array, concern: Array) -> None:
        self.error += np.einsum("kb,kb->b", abs(weights), values.slack)
        self.weights[forms.reads] += forms.matrix.T @ weights
        self.concern[forms.reads] += forms.sizes.T @ concern


def _times(matrix: Any, rows: Array) -> Array:
    product: Array = matrix @ rows.reshape(len(rows), -1)
    return product.reshape(-1, *rows.shape[1:])
