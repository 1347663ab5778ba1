"""Measuring what floating point does to a network's outputs. This is sampling, not a bound."""

import math
import random
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lemmaformer.evaluate import passes
from lemmaformer.evaluate.digits import to_digits
from lemmaformer.evaluate.evaluator import Evaluator
from lemmaformer.evaluate.numbers import Mp, Numbers, to_float
from lemmaformer.evaluate.passes import Rows
from lemmaformer.exchange.bends import near_bends
from lemmaformer.exchange.tensors import Tensors, round_network
from lemmaformer.network import rational
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer

Runner: TypeAlias = Callable[[NDArray[Any]], NDArray[Any]]
"""Runs a network on an array (batch, d, n). For a Lipschitz network the last token is the query."""

_SAMPLES, _LIPSCHITZ_SAMPLES, _MOST_POINTS = 200, 24, 5000
_AT_ONCE = 16
_SPARE_BITS = 4


@dataclass(frozen=True)
class Rounding:
    """The largest `change` that rounding to `dtype` made to an output, at `points` inputs.

    `allowed` is the change that the network's guarantee leaves room for, or None if it has no
    guarantee. Where the change is larger, `bits_needed` estimates the mantissa that would do.
    """

    dtype: str
    points: int
    change: float
    allowed: Fraction | None
    bits_needed: int | None


def measure_rounding(network: Any, tensors: Tensors, runner: Runner) -> Rounding:
    """Compare `runner`, which runs the rounded `tensors`, with the exact forward pass."""
    dtype, run, points = tensors.plan["dtype"], exact_runner(network), _points(network, tensors)
    claim = getattr(network, "claimed_error", None)
    # A bound on a domain leaves a tenth of ε. Values at listed points are met all but exactly.
    allowed = (
        None if claim is None else claim.eps * (1 if claim.norm == "points" else Fraction(1, 10))
    )
    digits = 25 + (math.ceil(1 / allowed).bit_length() // 3 if allowed else 0)
    truth = list(to_digits(run, points, digits))
    changes = list(map(distance, outputs_of(runner, points, dtype), truth))
    bits = None
    if allowed is not None and max(changes) > allowed:
        worst = sorted(range(len(changes)), key=changes.__getitem__)[-12:]

        def suffices(bits: int) -> bool:
            outputs = ((run(points[i], Mp(bits)), truth[i]) for i in worst)
            return all(distance(*pair) <= allowed for pair in outputs)

        least = most = np.finfo(dtype).nmant + 1
        while not suffices(most) and most < 2**16:
            least, most = most, 2 * most
        bits = bisect_left(range(most), True, lo=least, key=suffices) + _SPARE_BITS
    largest = max(changes)
    change = largest if isinstance(largest, float) else to_float(largest)
    return Rounding(dtype, len(changes), change, allowed, bits)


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


def _points(network: Any, tensors: Tensors) -> list[Rows]:
    """Return the points that the claim lists; or samples, and a quarter as many at bends."""
    claim, n = getattr(network, "claimed_error", None), getattr(network, "tokens", 2)
    if claim and not tensors.lipschitz:
        listed = [_matrix(p, n) for p in claim.points if len(p) == network.inputs * n]
        if listed:
            return random.Random(0).sample(listed, min(len(listed), _MOST_POINTS))
    count = _LIPSCHITZ_SAMPLES if tensors.lipschitz else _SAMPLES
    box = _array(_box(network, n), "float64").T.reshape(2, -1, n)
    bends: list[Any] = []
    if np.isfinite(box).all():
        fine = tensors if tensors.plan["dtype"] == "float64" else round_network(network, "float64")
        bends = near_bends(fine, tensors, box[0], box[1], count // 4).tolist()
    return samples(network, count) + [[list(map(Fraction, row)) for row in X] for X in bends]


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
