"""Affine arithmetic: bounding a tape on many boxes at once, in floats, with rounding accounted for.

On a box the input is centre + radius·t, with t in [-1, 1]^D. Every value is an affine form in
symbols that lie in [-1, 1], give or take a remainder, and it also has an interval. The symbols are

- the t_i;
- the quadratic terms t_i·t_j and 2t_i² − 1, so that the steps' curvatures can cancel;
- one for the error that a step makes itself, so that this error can cancel later too.

An error may go to the remainder in place of a symbol. That is always sound, and saves time.
If the tape says that some inputs descend, all of this holds on that part of the box only.

Rounding. A sum of k products, in any order, errs by at most k·2^-52 times the sum of their sizes,
plus underflow. Each value has a `size` that bounds its interval, and the sum of its coefficients'
absolute values and its remainder. So γ times the sizes that enter a sum or a step, plus TINY,
covers the rounding of its weights and of its arithmetic. That slack joins the remainder and widens
the interval. A size past HUGE gives no bound: TINY would not cover a weight on it that underflows.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.bounds.smooth import PARABOLAS
from lemmaformer.checker.certify.tape import Forms, Stage, Tape

TINY, HUGE = 2.0**-500, 2.0**300
_SPARE_ROUNDINGS = 256  # In one step, besides those of its sums.

# These weigh time against tightness. No bound's truth depends on them.
_MOST_QUADRATIC = 12  # With more inputs, quadratic terms are errors like any other.
_MOST_SYMBOLS, _MOST_VALUES = 2048, 2**23  # For one box.
_NEGLIGIBLE = 2.0**-14  # An error so far below those that its step inherits gets no symbol.
_VALUES_AT_ONCE, _IN_CACHE = 2**22, 2**16


class AffineBounds(NamedTuple):
    """On each box, each output lies in [low, high]. Either is NaN where nothing is known.

    The rest is for the search to read: each output's `coefficients` of the symbols, and each
    symbol's `origins`, which say how far the values behind it vary along each axis.
    """

    low: Array
    high: Array
    coefficients: Array
    origins: Array


def boxes_at_once(tape: Tape) -> int:
    """Return how many boxes to bound together: enough to keep Python's own time small."""
    values = tape.rows * (min(tape.rows, _MOST_SYMBOLS) // 4 + 64)
    return min(max(_VALUES_AT_ONCE // values, 1), 4096)


def bound(tape: Tape, low: Array, high: Array) -> AffineBounds:
    """Bound the tape on boxes, given by their ends with one row a box."""
    with np.errstate(all="ignore"):
        return _Run(tape, low, high).bounds()


class _Rows(NamedTuple):
    """Arrays with the axes (box, value). `form` has a third: the constant, then the symbols."""

    form: Array
    remainder: Array
    low: Array
    high: Array
    size: Array


class _Operands(NamedTuple):
    """Values that are centre + A + δ, with |A| at most `spread` and |δ| at most `noise`.
    A is affine in the t_i, and `line` has its constant and its slopes."""

    centre: Array
    line: Array
    spread: Array
    noise: Array
    remainder: Array
    low: Array
    high: Array
    size: Array

    def at(self, places: Any) -> "_Operands":
        return _Operands(*(array[:, places] for array in self))


class _Result(NamedTuple):
    """What a stage computed: `rows`, but for its own `error` and its rounding. Their size bounds
    the terms that made them. The `noise` is what they inherit."""

    rows: _Rows
    error: Array
    noise: Array
    origins: Array


@cache
def _products_table(D: int) -> tuple[Array, Array]:
    """The matrix that writes each product of two of 1, t_1, …, t_D in the symbols. And the axes
    that each of the symbols has."""
    i, j = np.triu_indices(D + 1)
    table, columns = np.zeros((D + 1, D + 1, len(i))), np.arange(len(i))
    table[i, j, columns] = table[j, i, columns] = np.where((i == j) & (i > 0), 0.5, 1)
    table[range(1, D + 1), range(1, D + 1), 0] = 0.5
    return table.reshape(-1, len(i)), (np.eye(D + 1)[i] + np.eye(D + 1)[j])[1:, 1:]


class _Run:
    def __init__(self, tape: Tape, low: Array, high: Array) -> None:
        self.tape, (count, D) = tape, low.shape
        self.table: Any
        # ReLUs alone make no quadratic terms, whose symbols would only cost time.
        curved = any(not stage.curve or stage.curve in PARABOLAS for stage in tape.stages)
        quadratic = curved and D <= _MOST_QUADRATIC
        self.table, origins = _products_table(D) if quadratic else (None, np.eye(D))
        self.origins = [np.broadcast_to(origins, (count, *origins.shape))]
        self.width = 1 + len(origins)
        longest = max((stage.reads.shape[1] for stage in tape.stages), default=0)
        self.gamma = (2 * tape.rows + D * D + longest + _SPARE_ROUNDINGS) * 2.0**-50
        self.largest = np.zeros(count)  # No size exceeds it, being the sum of them all.

        centre = (low + high) / 2
        radius = np.maximum(high - centre, centre - low) * (1 + 2.0**-50)  # Rounded up.
        form = np.concatenate([centre[..., None], radius[..., None] * np.eye(D)], axis=2)
        self.rows = {0: _Rows(form, 0 * low, low, high, abs(centre) + 2 * radius)}
        sides = (array[:, : tape.descending] for array in (low, high, centre, radius))
        self.descent = _Descent(*sides) if tape.descending and radius.all() else None

    def bounds(self) -> AffineBounds:
        spare = self.width + min(_MOST_SYMBOLS, _MOST_VALUES // self.tape.rows)
        left = self.tape.rows - self.tape.dimension
        readers = [*(stage.operands for stage in self.tape.stages), self.tape.outputs]
        last = {block.source: k for k, forms in enumerate(readers) for block in forms.blocks}
        for index, stage in enumerate(self.tape.stages):
            rows = len(stage.reads)
            room = min(rows, -((self.width - spare) * rows // left))  # Its share of the symbols.
            step = self.curves if stage.curve else self.products
            form, u = self.operands(stage.operands, room)
            self.rows[~index] = _Rows(form[..., : self.width], u.remainder, u.low, u.high, u.size)
            result = step(stage, form, u)
            self.rows = {k: kept for k, kept in self.rows.items() if last.get(k, 0) > index}
            self.rows[index + 1] = self.finish(stage, result)
            left -= rows
        form, y = self.operands(self.tape.outputs, 0)
        lost = np.where(self.largest < HUGE, 0, np.nan)[:, None]
        return AffineBounds(y.low + lost, y.high + lost, form[..., 1:], np.hstack(self.origins))

    def operands(self, forms: Forms, room: int) -> tuple[Array, _Operands]:
        """Evaluate linear forms, leaving room for so many new symbols."""
        D = self.tape.dimension
        form, others = self.combined(forms, room)
        middle, (remainder, radius, size) = forms.bias, np.zeros((3, *form.shape[:2]))
        for block in forms.blocks:
            x = self.rows[block.source]
            middle = middle + (x.low + x.high) / 2 @ block.matrix.T
            remainder += x.remainder @ block.sizes.T
            radius += (x.high - x.low) / 2 @ block.sizes.T
            size += x.size @ block.sizes.T
        form[..., 0] += forms.bias
        size += abs(forms.bias)
        self.largest += _sum(size)
        slack = self.gamma * size + TINY

        line = form[..., : 1 + D].copy()
        centre, spread = line[..., 0].copy(), abs(line[..., 1:]) @ np.ones(D)
        remainder += slack
        noise = others + remainder
        size = abs(centre) + spread + noise + 2 * slack
        line[..., 0] = 0
        if self.descent:
            least, most, doubt = self.descent.range(line[..., 1:], self.gamma)
            line[..., 0] = -(least + most) / 2
            centre, spread = centre - line[..., 0], (most - least) / 2 + doubt
            noise, size = noise + slack, 3 * size + doubt
        if self.table is None:
            spread, noise = 0 * spread, spread + noise
        low = np.maximum(centre - (spread + noise), middle - radius) - slack
        high = np.minimum(centre + (spread + noise), middle + radius) + slack
        return form, _Operands(centre, line, spread, noise, remainder, low, high, size)

    def combined(self, forms: Forms, room: int) -> tuple[Array, Array]:
        """Apply the weights to the coefficients. Add up the sizes of those past the t_i, too.
        Most of the time is spent here, so it takes the boxes in runs that fit the cache."""
        form = np.empty((len(self.largest), len(forms.bias), self.width + room))
        others, counted = np.empty(form.shape[:2]), np.ones(form.shape[2])
        counted[: 1 + self.tape.dimension] = 0
        for start in range(0, len(form), step := 1 + _IN_CACHE // form[0].size):
            run = slice(start, start + step)
            form[run] = 0
            for index, block in enumerate(forms.blocks):
                x = self.rows[block.source].form[run]
                for rows, columns, matrix in block.pieces:
                    if index:
                        form[run, rows, : x.shape[2]] += matrix @ x[:, columns]
                    else:
                        np.matmul(matrix, x[:, columns], out=form[run, rows, : x.shape[2]])
            sizes = abs(form[run]).reshape(-1, len(counted))
            others[run] = (sizes @ counted).reshape(-1, form.shape[1])
        return form, others

    def curves(self, stage: Stage, form: Array, u: _Operands) -> _Result:
        """g(u) is within an error of a line in u, or of a parabola about u's centre."""
        assert stage.curve
        slope, offset, error, low, high = stage.curve(u.low, u.high)
        bend = np.zeros_like(slope)
        if stage.curve in PARABOLAS:
            radius = np.maximum(u.high - u.centre, u.centre - u.low) + self.gamma * u.size
            near = PARABOLAS[stage.curve](u.centre, radius)
            # The square of u − centre is A² + 2Aδ + δ², and δ² is not negative.
            shift = near.bend * u.noise * u.noise / 2
            doubt = near.error + abs(shift) + 2 * abs(near.bend) * u.spread * u.noise
            better = doubt < error
            slope, error = np.where(better, near.slope, slope), np.where(better, doubt, error)
            offset = np.where(better, near.value + shift - slope * u.centre, offset)
            bend = np.where(better, near.bend, 0)
        form *= slope[..., None]
        form[..., 0] += offset
        size = abs(slope) * u.size + abs(offset)
        if bend.any():
            self.add_products(form, (bend[..., None] * u.line)[:, :, None], u.line[:, :, None])
            size += abs(bend) * abs(u.line).sum(axis=2) ** 2
        rows = _Rows(form, abs(slope) * u.remainder, low, high, size)
        return _Result(rows, error, abs(slope) * u.noise, abs(u.line[..., 1:]))

    def products(self, stage: Stage, operands: Array, both: _Operands) -> _Result:
        """With u = a + A + δ and v = b + B + ε, uv = av + bu − ab + AB + (Aε + Bδ + δε)."""
        left, right = stage.reads[:, ::2], stage.reads[:, 1::2]
        u, v = both.at(left), both.at(right)
        count, length, width = operands.shape
        # In a mean, adding level·(1 − Σ u) changes nothing. It makes an error in a share count
        # only as far as that share's value is from the level.
        level = np.zeros_like(u.centre[..., :1])
        if stage.mean:
            level = _sum(u.centre * v.centre)[..., None]
        on_u = v.centre - level
        weights = np.concatenate([on_u, u.centre], axis=2).ravel()
        columns = (np.hstack([left, right]) + length * np.arange(count)[:, None, None]).ravel()
        starts = np.arange(0, len(columns) + 1, stage.reads.shape[1])
        mixing = sparse.csr_array((weights, columns, starts), (len(starts) - 1, count * length))
        form = (mixing @ operands.reshape(-1, width)).reshape(count, -1, width)
        self.add_products(form, u.line, v.line)
        square = left == right
        shift = np.where(square, u.noise * v.noise / 2, 0)  # In a square, δε is not negative.
        form[..., 0] += _sum(shift - u.centre * v.centre) + level[..., 0]
        error = _sum((u.spread + u.noise) * v.noise + v.spread * u.noise - shift)

        remainder = _sum(abs(u.centre) * v.remainder + abs(on_u) * u.remainder)
        corners = np.array([u.low * v.low, u.low * v.high, u.high * v.low, u.high * v.high])
        least, most = corners.min(axis=0), corners.max(axis=0)
        low, high = _sum(np.where(square, np.maximum(least, 0), least)), _sum(most)
        if stage.mean:
            low, high = np.maximum(low, v.low.min(axis=2)), np.minimum(high, v.high.max(axis=2))
        size = _sum(u.size * (4 * v.size + abs(level))) + abs(level[..., 0])
        rows = _Rows(form, remainder, low, high, size)
        noise = _sum(abs(u.centre) * v.noise + abs(on_u) * u.noise)
        return _Result(rows, error, noise, _origins(u, v) + _origins(v, u))

    def add_products(self, form: Array, A: Array, B: Array) -> None:
        """Add Σ A·B, where A and B have the axes (box, value, term of the sum, coefficient)."""
        if self.table is not None:
            outer = A.mT @ B if A.shape[2] > 1 else A.mT * B
            terms = outer.reshape(-1, len(self.table)) @ self.table
            form[..., : terms.shape[1]] += terms.reshape(*form.shape[:2], -1)

    def finish(self, stage: Stage, result: _Result) -> _Rows:
        """Give the largest errors symbols of their own, and put the rest into the remainder."""
        (form, remainder, low, high, size), error = result.rows, result.error
        size = size + error + np.maximum(abs(low), abs(high))
        low, high = np.maximum(low, -stage.limits), np.minimum(high, stage.limits)
        flat = error + remainder > (high - low) / 2  # On a wide box, the interval may say more.
        if flat.any():
            form[flat], remainder[flat] = 0, 0
            form[flat, 0], error[flat] = (low + high)[flat] / 2, (high - low)[flat] / 2
        slack = self.gamma * size + TINY
        wanted = np.where(error > _NEGLIGIBLE * result.noise + slack, error, 0)
        new = min(int(np.count_nonzero(wanted, axis=1).max()), form.shape[2] - self.width)
        chosen = np.arange(len(form))[:, None], np.argsort(-wanted, axis=1, kind="stable")[:, :new]
        form[*chosen, self.width + np.arange(new)] = wanted[chosen]
        error[chosen] -= wanted[chosen]
        self.origins.append(result.origins[chosen])
        self.width += new
        self.largest += _sum(size)
        remainder, size = remainder + error + slack, 2 * size + 4 * slack
        return _Rows(form[..., : self.width], remainder, low - slack, high + slack, size)


class _Descent:
    """The range of Σ g_i·x_i on the part of a box where x_1 ≥ x_2 ≥ … ≥ x_n ≥ 0.

    The sum is the integral, over all heights h, of g_1 + … + g_k, where k of the x_i are above h.
    The box confines k at each height, and so bounds what is integrated.
    """

    def __init__(self, low: Array, high: Array, centre: Array, radius: Array) -> None:
        self.centre, self.radius = centre[:, None], radius[:, None]
        heights = np.sort(np.hstack([0 * low[:, :1], low, high]), axis=1)
        lengths = np.diff(heights)
        kept = np.argsort(lengths == 0, axis=1, kind="stable")[:, : (lengths > 0).sum(axis=1).max()]
        self.lengths, heights = (np.take_along_axis(a, kept, 1) for a in (lengths, heights))
        least, most = ((ends[:, None] > heights[..., None]).sum(axis=2) for ends in (low, high))
        # For each box and height, the values that k may take. The last is repeated as needed.
        steps = range((most - least).max() + 1)
        self.counts = [np.minimum(least + step, most) for step in steps]

    def range(self, slopes: Array, gamma: float) -> tuple[Array, Array, Array]:
        """Return the ends of Σ slope_i·t_i, and a bound on their rounding."""
        n, boxes = self.centre.shape[2], np.arange(len(slopes))[:, None]
        g = slopes[..., :n] / self.radius
        sums = np.zeros((len(g), n + 1, g.shape[1]))
        np.cumsum(g.mT, axis=1, out=sums[:, 1:])
        least = most = sums[boxes, self.counts[0]]
        for count in self.counts[1:]:
            found = sums[boxes, count]
            least, most = np.minimum(least, found), np.maximum(most, found)
        at_centre, free = (g @ self.centre.mT)[..., 0], abs(slopes[..., n:]).sum(axis=2)
        least, most = ((self.lengths[:, None] @ each)[:, 0] - at_centre for each in (least, most))
        return least - free, most + free, gamma * (abs(g) @ np.ones(n) + free)


def _origins(u: _Operands, v: _Operands) -> Array:
    """How far the first factors vary along each axis, weighted by their part in the error."""
    part = v.noise + v.spread * u.noise / (u.spread + u.noise)
    return np.einsum("brkd,brk->brd", abs(u.line[..., 1:]), part)


def _sum(terms: Array) -> Array:
    total: Array = terms[..., 0] if terms.shape[-1] == 1 else terms @ np.ones(terms.shape[-1])
    return total
