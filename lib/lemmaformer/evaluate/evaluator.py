"""Run a compiled network at high precision, many times."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from operator import mul
from typing import Any, TypeAlias

import gmpy2
import mpmath

from lemmaformer.errors import InputError
from lemmaformer.evaluate.numbers import Balls, Exact, Mp, Numbers
from lemmaformer.evaluate.passes import EXACT, Rows, read_input
from lemmaformer.evaluate.program import (
    Combination,
    Given,
    Instruction,
    Lookup,
    Mix,
    Position,
    Softmax,
    compile_network,
)
from lemmaformer.network.broken_lines import BrokenLine
from lemmaformer.network.layers import Network, matrices_of
from lemmaformer.network.scalars import rational

Registers: TypeAlias = dict[int, Any]
"""For each register, its value at each token; or just one value, if all tokens share it."""
Operation: TypeAlias = Callable[[Registers, Rows], Any]


class Evaluator:
    """A network compiled for speed. It computes what `forward` computes.

    It takes `Exact`, `Mp` and `Balls` numbers. Sums are regrouped, so rounding errors differ
    from those of `forward`: to study rounding itself, use `forward` or `forward_batch`.

    >>> from lemmaformer.network import block, relu, total, variables
    >>> (x,) = variables(1)
    >>> Evaluator(block([x], [total(relu(x - k) for k in range(1000))]))([[3]])
    [[Fraction(6, 1)]]
    """

    def __init__(self, network: Network) -> None:
        self._network = network
        self._program = compile_network(network)
        self._prepared: dict[Numbers, list[tuple[int, Operation]]] = {}

    @property
    def saves(self) -> float:
        """How many times more weights the network has than the compiled program takes steps."""
        weights = sum(len(M.entries) for M in matrices_of(self._network).values())
        steps = self._program.instructions.values()
        return weights / (1 + sum(1 + len(getattr(step, "terms", ())) for step in steps))

    def __call__(self, X: Any, numbers: Numbers = EXACT) -> Rows:
        """Run the network on X, a matrix with one column a token."""
        if not isinstance(numbers, Exact | Mp | Balls):
            raise InputError("an Evaluator takes Exact, Mp or Balls numbers. Use `forward`.")
        if isinstance(numbers, Mp):
            numbers = _Mpfr(numbers.bits)
        with numbers.active():
            rows = read_input(self._network, X, numbers)
            if numbers not in self._prepared:
                convert = cache(numbers.convert)
                self._prepared[numbers] = [
                    (register, _operation(instruction, numbers, convert))
                    for register, instruction in self._program.instructions.items()
                ]
            registers: Registers = {}
            for register, operation in self._prepared[numbers]:
                registers[register] = operation(registers, rows)
            return [
                [numbers.result(x) for x in spread(registers[register], len(rows[0]))]
                for register in self._program.outputs
            ]


@dataclass(frozen=True)
class _Mpfr(Numbers):
    """The arithmetic of `Mp`, done by MPFR, which is several times faster than mpmath."""

    bits: int

    def active(self) -> AbstractContextManager[Any]:
        return gmpy2.context(precision=self.bits)

    def convert(self, value: Any) -> Any:
        return gmpy2.mpfr(value if type(value) is gmpy2.mpq else gmpy2.mpq(rational(value)))

    def exp(self, x: Any) -> Any:
        return gmpy2.exp(x)

    def result(self, x: Any) -> Any:
        mantissa, exponent = x.as_mantissa_exp()
        return mpmath.mp.make_mpf(mpmath.libmp.from_man_exp(int(mantissa), int(exponent)))


def spread(values: list[Any], tokens: int) -> list[Any]:
    """One value for each token, from one that all share or from one for each."""
    return values * tokens if len(values) == 1 else values


def _operation(instruction: Instruction, numbers: Numbers, convert: Any) -> Operation:
    zero = convert(gmpy2.mpq(0))
    match instruction:
        case Given(row):
            return lambda registers, X: X[row]
        case Position(values):
            constants = [
                convert(value) for value in (values if len(set(values)) > 1 else values[:1])
            ]
            return lambda registers, X: constants
        case Combination():
            return _sum(instruction, numbers, convert)
        case Lookup(source, curve):
            function = _table(curve, numbers, convert)
            return lambda registers, X: [function(u) for u in registers[source]]
        case Softmax(pairs):

            def softmax(registers: Registers, X: Rows) -> Rows:
                n = len(X[0])
                askers = max((len(registers[query]) for _, query in pairs), default=1)
                keys = [spread(registers[key], n) for key, _ in pairs]
                queries = [spread(registers[query], askers) for _, query in pairs]
                both = list(zip(keys, queries, strict=True))
                return [
                    numbers.softmax([sum((K[j] * Q[k] for K, Q in both), zero) for j in range(n)])
                    for k in range(askers)
                ]

            return softmax
        case Mix(source, attention):
            return lambda registers, X: [
                sum(map(mul, spread(registers[source], len(column)), column), zero)
                for column in registers[attention]
            ]


def _sum(instruction: Combination, numbers: Numbers, convert: Any) -> Operation:
    sources = [register for register, _ in instruction.terms]
    weights = [convert(weight) for _, weight in instruction.terms]
    bias = convert(instruction.bias)
    finish = numbers.relu if instruction.relu else None

    def run(registers: Registers, X: Rows) -> list[Any]:
        columns = [registers[source] for source in sources]
        if (n := max(map(len, columns), default=1)) > 1:
            columns = [column * n if len(column) == 1 else column for column in columns]
        sums = [sum(map(mul, weights, token), bias) for token in zip(*columns, strict=True)]
        sums = sums or [bias]
        return list(map(finish, sums)) if finish else sums

    return run


def _table(curve: BrokenLine, numbers: Numbers, convert: Any) -> Callable[[Any], Any]:
    """Return a curve as a function: a bisection among its knots, then one line."""
    knots = [convert(knot) for knot, _ in curve.relus]
    lines = curve.lines(convert)

    def at_point(u: Any) -> Any:
        intercept, slope = lines[bisect_right(knots, u)]
        return intercept + slope * u

    def on_ball(u: Any) -> Any:
        # A comparison of balls is true only if it is certain. So the knots before `first` are
        # certainly below u, those from `last` on certainly above, and u is in a piece between.
        first, last = bisect_left(knots, u), bisect_right(knots, u)
        value = lines[first][0] + lines[first][1] * u
        for intercept, slope in lines[first + 1 : last + 1]:
            value = value.union(intercept + slope * u)
        return value

    return on_ball if isinstance(numbers, Balls) else at_point
