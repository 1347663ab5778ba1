"""Samples that a program hands over, as arrays or as a DataFrame."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from lemmaformer.errors import InputError, at
from lemmaformer.network.columns import is_frame, sample_layout
from lemmaformer.network.shape import Shape


class Samples(NamedTuple):
    """Inputs of shape (rows, d, n) and labels of shape (rows, 1) or (rows, n), as arrays.

    `columns` are the names for the weight file to remember.
    """

    points: Any
    labels: Any
    columns: tuple[str, ...] | None


def arranged(
    data: Any, labels: Any, shape: Shape | None, label: str | None, ignore: Iterable[str]
) -> Samples:
    """Arrange matrices, or flat rows that run token by token, or a DataFrame's named columns."""
    left_out, names = [ignore] if isinstance(ignore, str) else list(ignore), None
    if labels is not None and label is not None:
        raise InputError("the labels are given twice. Leave out either them or `label`.")
    if is_frame(data):
        header = [str(name) for name in data.columns]
        with at("the DataFrame"):
            layout = sample_layout(header, shape, label, left_out, labelled=labels is None)
        cells = np.asarray(data, dtype=object)
        labels = cells[:, layout.labels] if labels is None else labels
        data, names = cells[:, layout.inputs].reshape(-1, *layout.shape), layout.names
    elif labels is None or left_out:
        raise InputError(
            "an array has no named columns, so it takes no `label` or `ignore`. Pass its `labels` "
            "as the second argument."
        )
    X, Y = _array(data), _array(labels)
    if X.ndim in (1, 2) and X.size and np.ndim(X.flat[0]) == 0:
        X = X.reshape(len(X), -1)
        d, n = shape or (X.shape[1], 1)
        X = X.reshape(len(X), n, d).transpose(0, 2, 1) if X.shape[1] == d * n else X
    if X.ndim != 3 or 0 in X.shape or shape not in (None, X.shape[1:]):
        raise InputError(
            f"the inputs have the shape {X.shape}. Give one or more rows as (rows, d, n), "
            "or as (rows, d·n) with `shape=(d, n)`."
        )
    rows, _, n = X.shape
    if Y.shape not in ((rows,), (rows, 1), (rows, n), (rows, 1, n)):
        raise InputError(
            f"the labels have the shape {Y.shape}, and do not match {rows:,} rows of {n} tokens. "
            "Give each row one label, or one for each token."
        )
    return Samples(X, Y.reshape(rows, -1), names)


def _array(values: Any) -> Any:
    """Return an array without converting its numbers, so that none is rounded."""
    array = np.asarray(values, dtype=None if hasattr(values, "__array__") else object)
    return array.astype(int) if array.dtype == bool else array
