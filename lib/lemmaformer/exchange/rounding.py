"""Comparing an import with its source, at samples."""

import math
import random
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lemmaformer.evaluate import passes
from lemmaformer.evaluate.evaluator import Evaluator
from lemmaformer.evaluate.numbers import Numbers, to_float
from lemmaformer.evaluate.passes import Rows
from lemmaformer.network import rational
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer

Runner: TypeAlias = Callable[[NDArray[Any]], NDArray[Any]]
"""Runs a network on an array (batch, d, n). For a Lipschitz network the last token is the query."""

_AT_ONCE = 16


def distance(found: Any, truth: Rows) -> Fraction | float:
    """Return the largest difference between two matrices, exactly."""
    pairs = [pair for rows in zip(found, truth, strict=True) for pair in zip(*rows, strict=True)]
    if any(isinstance(x, np.floating) and not np.isfinite(x) for x, _ in pairs):
        return math.inf
    return max((abs(_exactly(x) - Fraction(y)) for x, y in pairs), default=Fraction(0))


def _exactly(x: Any) -> Fraction:
    return Fraction(float(x)) if isinstance(x, np.floating) else rational(x)


def _sample(box: Sequence[tuple[Fraction, Fraction]], generator: random.Random) -> list[Fraction]:
    """Draw a point of a box: uniformly, at a corner, or at or just below the lines of a grid."""
    cells, style = generator.randint(2, 40), generator.choice("uuucgg")

    def share() -> Fraction:
        if style == "c":
            return Fraction(generator.randint(0, 1))
        if style == "u" or generator.random() < 0.3:
            return Fraction(generator.random())
        below = generator.choice([Fraction(0), Fraction(1, 2 ** generator.randint(1, 16))])
        return Fraction(generator.randint(1, cells) - below, cells)

    return [low + (high - low) * share() for low, high in box]


def samples(network: Any, count: int, default: tuple[int, int] = (0, 1)) -> list[Rows]:
    """Draw inputs from the domain, or else with each entry between the `default` bounds."""
    generator = random.Random(0)
    tokens = [getattr(network, "tokens", 2)] * count
    if isinstance(network, LipschitzTransformer):
        tokens = sorted(2 + index % 5 for index in range(count))
    return [_matrix(_sample(_box(network, n, default), generator), n) for n in tokens]


def _box(network: Any, tokens: int, default: tuple[int, int] = (0, 1)) -> list[Any]:
    """Return the bounds of an input's entries, row by row."""
    if isinstance(network, LipschitzTransformer):
        sides: Any = network.domain or [default] * network.dimension
        return [side for side in sides for _ in range(tokens)]
    sides = getattr(network, "domain", None) or [default] * (network.inputs * tokens)
    return [(rational(low), rational(high)) for low, high in sides]


def _matrix(entries: Sequence[Any], tokens: int) -> Rows:
    return [list(entries[i : i + tokens]) for i in range(0, len(entries), tokens)]


def exact_runner(network: Any) -> Callable[[Rows, Numbers], Rows]:
    """Return the forward pass, on inputs as a `Runner` takes them."""
    if not isinstance(network, LipschitzTransformer):
        return Evaluator(network)

    def run(X: Rows, numbers: Numbers) -> Rows:
        *context, query = zip(*X, strict=True)
        return [[y] for y in passes.forward(network, (context, query), numbers)]

    return run


def outputs_of(runner: Runner, points: Sequence[Rows], dtype: str) -> list[Any]:
    """Round inputs to `dtype`, and run them a few at a time."""
    outputs: list[Any] = []
    for _, alike in groupby(points, key=lambda X: len(X[0])):
        X = _array(list(alike), dtype)
        for start in range(0, len(X), _AT_ONCE):
            outputs.extend(runner(X[start : start + _AT_ONCE]))
    return outputs


def _array(values: Any, dtype: str) -> Any:
    with np.errstate(over="ignore"):
        return np.vectorize(to_float, otypes=[float])(np.array(values, dtype=object)).astype(dtype)
