"""From a table of noisy samples to weights.

Each feature's range is mapped onto [0, 1] and the labels' onto [-1, 1]. The estimator is fitted
there, and the network holds both maps, so it takes and gives the table's own units.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lemmaformer.builders.regression.estimator import Design, estimate
from lemmaformer.builders.regression.least_squares import Array
from lemmaformer.builders.regression.selection import cross_validated, crowded, scheduled, searched
from lemmaformer.builders.tables.arrays import Samples, arranged
from lemmaformer.builders.tables.table import read_float_samples
from lemmaformer.errors import InputError, LimitError
from lemmaformer.network import Transformer, block, compose, rational, variables
from lemmaformer.network.arguments import positive
from lemmaformer.network.shape import parse_shape

MAX_FEATURES = 50
MIN_ROWS = 10
MAX_HELD_OUT = 10_000
_TRY = "Try 1 for a Lipschitz target or 2 for a twice differentiable one, or leave it out."


@dataclass(frozen=True, kw_only=True)
class Fit:
    """A fitted network, how it was chosen, and how well such a fit predicts new rows.

    `held_out_rmse` is the root mean squared error, on `held_out_rows` rows, of the same estimator
    fitted without them. It includes the labels' own noise. `baseline_rmse` is that of predicting
    the other rows' mean. The network itself is fitted to all `rows`.
    """

    network: Transformer
    rows: int
    intervals: int  # K, on each axis; 0 is one polynomial for the whole domain
    degree: int
    held_out_rows: int
    held_out_rmse: float
    baseline_rmse: float


def fit(
    samples: str | PathLike[str] | ArrayLike,
    labels: ArrayLike | None = None,
    *,
    shape: str | Sequence[int] | None = None,
    label: str | None = None,
    ignore: Iterable[str] = (),
    smoothness: float | str | Fraction | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Fit:
    """Fit a Transformer to noisy samples, by piecewise-polynomial least squares.

    `samples` is a DataFrame or the path of a table, whose `label` column may be named, and whose
    columns in `ignore` are left out. Or it is an array, of shape (rows, d, n) or with one flat row
    a sample, token by token; then `labels` has the shape (rows,) or (rows, n). With `smoothness` γ
    the grid follows Theorem 3's schedule; without, cross-validation chooses it. `progress(done,
    total)` is called as the work goes on.

    >>> x = np.linspace(0, 10, 50)
    >>> result = fit(x, 3 * x + 1)
    >>> result.intervals, result.degree
    (0, 1)
    """
    gamma = None if smoothness is None else positive("the smoothness", smoothness, _TRY)
    table = _table(samples, labels, None if shape is None else parse_shape(shape), label, ignore)
    rows, d, n = table.points.shape
    _check_rows(rows, d * n)

    order = np.random.default_rng(0).permutation(rows)
    x, y = table.points.reshape(rows, -1)[order], table.labels[order]
    low, high, least, most = x.min(axis=0), x.max(axis=0), y.min(), y.max()
    x, y = _onto_unit(x, low, high), 2 * _onto_unit(y, least, most) - 1
    varying, outputs = tuple((low < high).tolist()), y.shape[1]

    held = min(rows // 5, MAX_HELD_OUT)
    if gamma is None:
        groups = list(searched(rows - held, (d, n), varying, outputs))
        groups += crowded(groups, x[held:], (d, n), outputs)
    else:
        groups = scheduled(gamma, rows, (d, n), varying, outputs)
    plan = cross_validated(_reported(groups, progress), x[held:], y[held:])
    guesses = estimate(plan, x[held:], y[held:])(x[:held])

    domain = tuple((rational(a), rational(b)) for a, b in zip(low, high, strict=True))
    centre, radius = (rational(most) + rational(least)) / 2, (rational(most) - rational(least)) / 2
    (unit,) = variables(1)
    network = compose(
        estimate(plan, x, y).network((d, n), domain=domain),
        block([unit], [centre + radius * unit]),
    )
    record = {"builder": "fit", "rows": rows, "intervals": plan.K, "degree": plan.degree}
    return Fit(
        network=replace(network, columns=table.columns, domain=domain, meta=record),
        rows=rows,
        intervals=plan.K,
        degree=plan.degree,
        held_out_rows=held,
        held_out_rmse=float(radius) * math.sqrt(np.square(guesses - y[:held]).mean()),
        baseline_rmse=float(radius) * math.sqrt(np.square(y[held:].mean(0) - y[:held]).mean()),
    )


def _reported(
    groups: Sequence[list[Design]], progress: Callable[[int, int], None] | None
) -> Iterator[list[Design]]:
    """The groups, one step of progress each. Building the weights is the last step."""
    for done, group in enumerate(groups, start=1):
        yield group
        if progress:
            progress(done, len(groups) + 1)


def _onto_unit(values: Array, low: Any, high: Any) -> Array:
    """Map [low, high] onto [0, 1]. Halves are subtracted, so that no difference overflows."""
    width = high / 2 - low / 2
    return (values / 2 - low / 2) / np.where(width > 0, width, 1)


def _check_features(shape: Sequence[int]) -> None:
    if (features := math.prod(shape)) > MAX_FEATURES:
        raise LimitError(
            f"too many features: there are {features}, and the limit is {MAX_FEATURES}. "
            "Keep the most useful columns, or their first principal components."
        )


def _check_rows(rows: int, features: int) -> None:
    if rows < (needed := max(MIN_ROWS, 2 * features)):
        raise InputError(
            f"too few rows: there {'is' if rows == 1 else 'are'} {rows}, and fitting with some "
            f"held out needs at least {needed}. Add rows, or reproduce these with `memorize`."
        )


def _table(
    samples: Any,
    labels: Any,
    shape: tuple[int, int] | None,
    label: str | None,
    ignore: Iterable[str],
) -> Samples:
    if isinstance(samples, str | PathLike):
        if labels is not None:
            raise InputError("a table holds its own labels. Name their column with `label=`.")
        return read_float_samples(
            samples, shape=shape, label=label, ignore=ignore, admit=_check_features
        )
    x, y, columns = arranged(samples, labels, shape, label, ignore)
    _check_features(x.shape[1:])
    return Samples(_floats(x, "samples"), _floats(y, "labels"), columns)


def _floats(given: Any, name: str) -> Array:
    try:
        if np.iscomplexobj(given):
            raise TypeError("these are complex")
        array = np.asarray(given, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the {name} must be an array of real numbers: {error}") from None
    if len(faults := np.argwhere(~np.isfinite(array))):
        raise InputError(
            f"row {faults[0][0]} of the {name}, counting from 0, has a missing or infinite value. "
            "Fill it in, or delete the row."
        )
    return array
