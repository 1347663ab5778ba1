"""The pieces of an entry in the table of operations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb

from lemmaformer.checker.bounds.intervals import Interval, as_ball
from lemmaformer.checker.bounds.model_arithmetic import Model, compose
from lemmaformer.checker.bounds.series import Analytic

Operands = Sequence[Interval]
Moves = Sequence[arb]


@dataclass(frozen=True)
class Allowed:
    """The arguments that an operation takes.

    `clear` says that intervals of them hold no pole; it is None if the operation has none.
    `fault` and `remedy` word the refusal of an argument {}. The first argument also lies between
    `low` and `high`, where given. Past such an end it is read as the end, which makes a continuous
    function that agrees with the operation wherever that is defined.
    """

    clear: Callable[..., bool] | None
    fault: str = ""
    remedy: str = ""
    low: int | None = None
    high: int | None = None

    def restrict(self, operands: Operands) -> Operands | None:
        """The intervals as they are read, or None if they may hold a pole."""
        if self.clear and not self.clear(*operands):
            return None
        if self.low is None and self.high is None:
            return operands
        return [(self.held(operands[0][0]), self.held(operands[0][1])), *operands[1:]]

    def held(self, x: arb) -> arb:
        """An exact number, moved to the end that it is past."""
        x = x if self.low is None else max(x, arb(self.low))
        return x if self.high is None else min(x, arb(self.high))

    def holds(self, u: Sequence[Any]) -> bool:
        """Whether the interval lies between the ends."""
        return (self.low is None or u[0] >= self.low) and (self.high is None or u[1] <= self.high)


@dataclass(frozen=True)
class Smoothness:
    """How an operation passes on a change of its arguments.

    `move(spans, moves)` bounds the result's change, when each argument stays in its span and
    changes by at most its move. `kinks(*spans)` says whether a derivative may fail to exist
    there; it is None if they all exist everywhere.
    """

    move: Callable[[Operands, Moves], arb]
    kinks: Callable[..., bool] | None


@dataclass(frozen=True, kw_only=True)
class Operation:
    """All that is known of an operation. No piece has a default.

    `value` takes Arb numbers and `floats` NumPy arrays; they serve to propose, and bound nothing.
    `symbolic` takes sympy's expressions.
    `enclosure` takes intervals, and gives balls among which are the least and the greatest value.
    `series` takes Taylor models and an order, and gives a Taylor model.
    `curve` is None, unless the operation is an analytic function of its first argument. It then
    takes balls around the other arguments, which are constants, and gives that function.
    """

    value: Callable[..., Any]
    floats: Callable[..., Any]
    symbolic: Callable[..., Any]
    enclosure: Callable[..., Sequence[arb]]
    series: Callable[..., Model]
    curve: Callable[..., Analytic] | None
    domain: Allowed
    smoothness: Smoothness


def analytic(
    curve: Callable[..., Analytic],
    floats: Callable[..., Any],
    symbolic: Callable[..., Any],
    turns: Callable[..., Sequence[arb]],
    domain: Allowed,
    smoothness: Smoothness,
) -> Operation:
    """A function of its first argument u, whose extremes are at u's ends or among its `turns`."""
    ends = [end for end in (domain.low, domain.high) if end is not None]

    def in_floats(x: Any, *constants: Any) -> Any:
        return floats(np.clip(x, domain.low, domain.high) if ends else x, *constants)

    def enclosure(u: Interval, *constants: Interval) -> list[arb]:
        g = curve(*map(as_ball, constants))
        return [g.value(u[0]), g.value(u[1]), *turns(u, *constants)]

    def series(u: Model, *rest: Any) -> Model:
        *constants, order = rest
        result = compose(curve(*(as_ball(c.span) for c in constants)), u, order)
        # Beside an end of its domain, a function is as hard to fit as at a kink.
        gaps = [sorted(abs(x - end).mid() for x in u.span) for end in ends]
        result.kinked = any(far > 0 and not 4 * near > far for near, far in gaps)
        return result

    return Operation(
        value=lambda x, *constants: curve(*constants).value(domain.held(x.mid())),
        floats=in_floats,
        symbolic=symbolic,
        enclosure=enclosure,
        series=series,
        curve=curve,
        domain=domain,
        smoothness=smoothness,
    )
