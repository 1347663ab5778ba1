"""The values of an expression at points, for proposing fits and faults. They bound nothing."""

from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb

from lemmaformer.checker.bounds.expression import Expression


def in_floats(f: Expression, X: Any) -> Any:
    """f at many points, where `X[i]` is an array of coordinate i. Overflow gives inf or nan."""
    with np.errstate(all="ignore"):
        return np.zeros(np.shape(X[0])) + _run(
            f, X, np.float64, lambda meaning, count: meaning.floats
        )


def in_balls(f: Expression, point: Any) -> Any:
    """f at the working precision. `point[i]` is coordinate i: a ball, or an array of balls."""
    return _run(f, point, arb, lambda meaning, count: np.frompyfunc(meaning.value, count, 1))


def _run(f: Expression, X: Any, convert: Callable[[Any], Any], piece: Callable[..., Any]) -> Any:
    results: list[Any] = []
    for step in f.steps:
        if step.meaning:
            operands = [results[a] for a in step.arguments]
            results.append(piece(step.meaning, len(operands))(*operands))
        elif step.operation == "variable":
            results.append(X[step.value.numerator])
        else:
            results.append(convert(step.constant()))
    return results[-1]
