"""Outputs to a stated number of digits, at whatever precision that takes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache, partial
from itertools import chain, combinations, islice
from typing import Any

import flint

from lemmaformer.errors import InputError, LimitError
from lemmaformer.evaluate import passes
from lemmaformer.evaluate.dense import DenseEvaluator
from lemmaformer.evaluate.evaluator import Evaluator
from lemmaformer.evaluate.numbers import Balls
from lemmaformer.evaluate.packed import Packed, Unpackable
from lemmaformer.evaluate.passes import Rows, Sequential
from lemmaformer.evaluate.points import matrices, require_inside
from lemmaformer.network import OrdinaryTransformer
from lemmaformer.network.layers import Transformer
from lemmaformer.network.lipschitz.anchors import Prompt, as_points
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer, contains
from lemmaformer.network.scalars import rational

MAX_DIGITS = 10_000
MAX_BITS = 2**17
BATCH = 512
_PACKING_GAIN = 200  # How much less a weight costs, for each point, when points are packed.


def predict(
    network: Sequential | LipschitzTransformer,
    points: Iterable[Any],
    *,
    digits: int = 30,
    outside: bool = False,
) -> list[list[Any]]:
    """Return the output matrix at each input matrix, as `Decimal`s.

    Each value is within 10^(-digits)·max(1, its size) of the true one. This is rigorous: the
    network runs exactly, or in ball arithmetic at a precision that makes the balls that narrow.

    The points may also be flat rows or a DataFrame, as `fit` takes them. If the network claims an
    error on a box, a point outside that box is refused, unless `outside` is true.

    For a Lipschitz Transformer a point is a (context, query) tuple or a dictionary with those
    keys, and gives a list of outputs. Where a context leaves the domain, or there is none, each η
    is held against the tokens at hand, and the point is refused if ηD² exceeds 8.

    >>> from lemmaformer.network import block, variables
    >>> (x,) = variables(1)
    >>> predict(block([x], [x / 3]), [[[1, 6]]], digits=5)
    [[[Decimal('0.333333'), Decimal('2')]]]
    """
    points = (
        as_points(points)
        if isinstance(network, LipschitzTransformer)
        else matrices(network, points)
    )
    points = points if outside else _inside(network, points)
    if isinstance(network, OrdinaryTransformer):
        return list(to_digits(DenseEvaluator(network), points, digits))
    if not isinstance(network, LipschitzTransformer):
        return list(_standard(network, iter(points), digits))
    from lemmaformer.network.lipschitz.step_sizes import translations

    run = partial(_run_checked, network, translations(network.lift, network.layers))
    return [[y for (y,) in rows] for rows in to_digits(run, enumerate(points, 1), digits)]


def _standard(network: Any, points: Iterator[Any], digits: int) -> Iterator[Rows]:
    """Exactly and in batches where that is possible and faster, and else point by point."""
    evaluator, pending = cache(lambda: Evaluator(network)), list(islice(points, BATCH))
    done = 0
    with suppress(Unpackable):
        # A table of breakpoints costs a bisection a point, which beats any pass over its weights.
        if not isinstance(network, Transformer) or (
            len(pending) == BATCH and evaluator().saves > _PACKING_GAIN
        ):
            raise Unpackable
        packed = Packed(network)
        while pending:
            exact = packed([_fractions(network, X) for X in pending])
            yield from to_digits(_as_balls, exact, digits, done)
            done, pending = done + len(pending), list(islice(points, BATCH))
        return
    yield from to_digits(evaluator(), chain(pending, points), digits, done)


def _fractions(network: Transformer, X: Any) -> Rows:
    return [list(map(rational, row)) for row in passes.read_input(network, X, passes.EXACT)]


def _as_balls(rows: Rows, balls: Balls) -> Rows:
    with balls.active():
        return [list(map(balls.convert, row)) for row in rows]


def _inside(network: Any, points: Iterable[Any]) -> Iterator[Any]:
    for number, point in enumerate(points, 1):
        require_inside(network, point, f"point {number}", "outside=True")
        yield point


def _run_checked(
    network: LipschitzTransformer,
    harmless: frozenset[int],
    numbered: tuple[int, Prompt],
    balls: Balls,
) -> Rows:
    number, point = numbered
    _, *steps, readout = passes.run(network, point, balls)
    certified = network.domain and contains(network.domain, point.context)
    for index, step in enumerate(steps):
        if step.context and not certified and index not in harmless:
            with balls.active():
                A, eta = step.layer.A, balls.convert(step.layer.eta)
                keys = passes.Reference(balls, len(point.context)).affine(A, step.context)
                if _too_far_apart(eta, [keys[i] for i in A.by_row]):
                    raise InputError(
                        f"the step size eta of layer {index} is too large for the context of "
                        f"point {number}: it is above 8/D², where D is the diameter of the keys "
                        "Ay. Lower eta, or keep the tokens closer together."
                    )
    return readout.output


def _too_far_apart(eta: Any, keys: Rows) -> bool:
    def spread(y: Sequence[Any], z: Sequence[Any]) -> Any:
        return eta * sum((a - b) * (a - b) for a, b in zip(y, z, strict=True))

    tokens = list(zip(*keys, strict=True))
    # The diameter is at most twice the distance from any one token, which often spares the pairs.
    if all(spread(y, tokens[0]) <= 2 for y in tokens):
        return False
    return any(spread(y, z) > 8 for y, z in combinations(tokens, 2))


def to_digits(
    run: Callable[[Any, Balls], Rows], points: Iterable[Any], digits: int, done: int = 0
) -> Iterator[Rows]:
    """Yield `run(point, balls)` for each point as decimals, raising the precision as needed."""
    if not isinstance(digits, int) or digits < 1:
        raise InputError(f"the number of digits must be a whole number from 1, not {digits}.")
    if digits > MAX_DIGITS:
        raise LimitError(f"{digits:,} digits are past the limit of {MAX_DIGITS:,}. Ask for fewer.")
    for index, point in enumerate(points, start=done + 1):
        # Every point starts afresh, so that its digits do not depend on the points before it.
        bits = 1 << (4 * digits + 128).bit_length()
        while (rows := _decimals(run(point, Balls(bits)), digits, bits)) is None:
            bits *= 2
            if bits > MAX_BITS:
                raise LimitError(
                    f"point {index} needs more than the limit of {MAX_BITS:,} bits for {digits} "
                    "digits. Ask for fewer digits, or use a network with smaller weights."
                )
        yield rows


def _decimals(balls: Rows, digits: int, bits: int) -> Rows | None:
    with flint.ctx.workprec(bits):
        room = flint.arb(10) ** -(digits + 2)
        if all(
            ball.is_finite() and ball.rad() < room * abs(ball.mid()).max(1)
            for row in balls
            for ball in row
        ):
            return [[_decimal(ball.mid(), digits + 1) for ball in row] for row in balls]
    return None


def _decimal(value: Any, places: int) -> Decimal:
    """Round to `places` decimals, or to one more significant digit if the value is 10 or more."""
    ten = flint.arb(10)
    exponent = -places
    if abs(value) >= 10:
        exponent += int((abs(value).log() / ten.log()).lower().floor().unique_fmpz())
    whole = (value / ten**exponent + 0.5).mid().floor().unique_fmpz()
    if whole == 0:
        return Decimal(0)
    text = str(whole)
    kept = text.rstrip("0")
    exponent += len(text) - len(kept)
    if 0 < exponent <= places:
        kept, exponent = kept + "0" * exponent, 0
    return Decimal(f"{kept}E{exponent}")
