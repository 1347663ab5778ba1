"""Compile weights to a short program that computes the same function.

Three rewrites apply, each exact and each read off the weights alone.

- A neuron or a head that repeats an earlier one is computed once.
- Many neurons whose rows are multiples of one linear form u are functions of the scalar u. They
  are kept as curves, through later layers too, and a sum of curves becomes one table of sorted
  breakpoints, which costs a bisection in place of a sum over the neurons.
- What no output reads is dropped.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from gmpy2 import mpq

from lemmaformer.errors import InputError
from lemmaformer.graphs import reached
from lemmaformer.network.broken_lines import BrokenLine
from lemmaformer.network.equations import Pass
from lemmaformer.network.forms import Row, collect, direction_of
from lemmaformer.network.layers import Network, layers_of
from lemmaformer.network.matrix import Matrix

_MANY_NEURONS = 8
_FEW_RELUS = 8
_ZERO, _ONE = mpq(0), mpq(1)


@dataclass(frozen=True, slots=True)
class Given:
    """Row `row` of the input."""

    row: int


@dataclass(frozen=True, slots=True)
class Position:
    """A constant for each token."""

    values: tuple[Any, ...]


@dataclass(frozen=True, slots=True)
class Combination:
    """bias + Σ weight·register, with or without a ReLU."""

    terms: Row
    bias: Any
    relu: bool


@dataclass(frozen=True, slots=True)
class Lookup:
    """A curve of one register."""

    source: int
    curve: BrokenLine


@dataclass(frozen=True, slots=True)
class Softmax:
    """The attention matrix of the logits Σ key·query, over pairs of registers."""

    pairs: tuple[tuple[int, int], ...]


@dataclass(frozen=True, slots=True)
class Mix:
    """A register averaged over the tokens by an attention matrix."""

    source: int
    attention: int


Instruction: TypeAlias = Given | Position | Combination | Lookup | Softmax | Mix


@dataclass(frozen=True)
class Program:
    """Instructions by the register that each fills, in order, and the registers of the output."""

    instructions: dict[int, Instruction]
    outputs: list[int]


class _Pending(NamedTuple):
    """A neuron that is a curve of a register, and has no register of its own."""

    source: int
    curve: BrokenLine


Value: TypeAlias = int | _Pending | None
"""A register, a pending curve, or None for the constant zero."""


def compile_network(network: Network) -> Program:
    """Compile a Transformer or a bare layer with rational weights."""
    layers, compiler = layers_of(network), _Compiler()
    values = compiler.run(layers, [compiler.emit(Given(row)) for row in range(network.inputs)])
    outputs, instructions = list(map(compiler.register, values)), list(compiler.registers)
    needed = reached(outputs, lambda register: _reads(instructions[register]))
    return Program({register: instructions[register] for register in sorted(needed)}, outputs)


class _Compiler(Pass[list[Value]]):
    def __init__(self) -> None:
        self.registers: dict[Instruction, int] = {}
        self.weights: dict[int, Any] = {}

    def emit(self, instruction: Instruction) -> int:
        return self.registers.setdefault(instruction, len(self.registers))

    def exact(self, weight: Any) -> Any:
        if id(weight) not in self.weights:
            if hasattr(weight, "free_symbols"):
                raise InputError(f"the weight {weight} is symbolic. Use `forward`.")
            self.weights[id(weight)] = mpq(weight)
        return self.weights[id(weight)]

    def register(self, value: Value) -> int:
        if value is None:
            return self.emit(Combination((), _ZERO, False))
        return self.emit(Lookup(*value)) if isinstance(value, _Pending) else value

    def linear(self, terms: Row, bias: Any = _ZERO, relu: bool = False) -> Value:
        if not terms and (bias == 0 or (relu and bias < 0)):
            return None
        if not relu and bias == 0 and len(terms) == 1 and terms[0][1] == 1:
            return terms[0][0]
        return self.emit(Combination(terms, bias, relu))

    def gather(self, row: list[tuple[Value, Any]]) -> Row:
        """Write Σ weight·value over registers, with one table for all curves of one register."""
        weights = []
        curves = defaultdict(list)
        for value, weight in row:
            if isinstance(value, _Pending):
                curves[value.source].append((weight, value.curve))
            elif value is not None:
                weights.append((value, weight))
        for source, terms in curves.items():
            table = self.emit(Lookup(source, BrokenLine.sum(terms, _ZERO)))
            weights.append((table, _ONE))
        return tuple(sorted(collect(weights).items()))

    def rows(self, W: Matrix, X: list[Value]) -> dict[int, list[tuple[Value, Any]]]:
        rows = defaultdict(list)
        for (i, j), weight in W.entries.items():
            if X[j] is not None:
                rows[i].append((X[j], self.exact(weight)))
        return rows

    def affine(self, W: Matrix, X: list[Value], b: Matrix | None = None) -> list[Value]:
        rows, biases = self.rows(W, X), {}
        if b is not None:
            for i in {i for i, _ in b.entries}:
                constants = tuple(self.exact(b[i, k]) for k in range(b.shape[1]))
                if len(constants) > 1:
                    rows[i].append((self.emit(Position(constants)), _ONE))
                else:
                    biases[i] = constants[0]
        results: list[Value] = [None] * W.shape[0]
        for i in sorted({*rows, *biases}):
            results[i] = self.linear(self.gather(rows[i]), biases.get(i, _ZERO))
        return results

    def neurons(self, W: Matrix, X: list[Value], b: Matrix) -> list[Value]:
        rows = self.rows(W, X)
        results: list[Value] = [None] * W.shape[0]
        sums: dict[int, tuple[Row, Any]] = {}
        for i in sorted(rows.keys() | {i for i, _ in b.entries}):
            bias, row = self.exact(b[i, 0]), rows.get(i, [])
            if pending := _one_small_curve(row, bias):
                results[i] = pending
            else:
                sums[i] = self.gather(row), bias
        directions = {}
        if len(sums) >= _MANY_NEURONS:
            directions = {i: direction_of(terms)[0] for i, (terms, _) in sums.items() if terms}
        crowd = Counter(d for d, _ in {(directions[i], sums[i]) for i in directions})
        for i, (terms, bias) in sums.items():
            if i in directions and crowd[directions[i]] >= _MANY_NEURONS:
                source = self.register(self.linear(directions[i]))
                results[i] = _Pending(source, BrokenLine(bias, terms[0][1]).relu())
            else:
                results[i] = self.linear(terms, bias, relu=True)
        return results

    def attend(self, values: list[Value], keys: list[Value], queries: list[Value]) -> list[Value]:
        pairs = [pair for pair in zip(keys, queries, strict=True) if None not in pair]
        softmax = self.emit(Softmax(tuple((self.register(k), self.register(q)) for k, q in pairs)))
        return [None if v is None else self.emit(Mix(self.register(v), softmax)) for v in values]

    def add(self, X: list[Value], products: Iterable[tuple[Matrix, list[Value]]]) -> list[Value]:
        sums = [[(value, _ONE)] for value in X]
        for W, Y in products:
            for i, row in self.rows(W, Y).items():
                sums[i] += row
        return [self.linear(self.gather(row)) for row in sums]


def _one_small_curve(row: list[tuple[Value, Any]], bias: Any) -> _Pending | None:
    """Return relu(row + bias) as a curve, if the row holds few ReLU units, all of one register."""
    if not 0 < len(row) <= _FEW_RELUS:
        return None
    pending = [(w, value) for value, w in row if isinstance(value, _Pending)]
    if len(pending) < len(row) or len({value.source for _, value in pending}) > 1:
        return None
    if sum(len(value.curve.relus) for _, value in pending) > _FEW_RELUS:
        return None
    curve = BrokenLine.sum(((w, value.curve) for w, value in pending), bias)
    return _Pending(pending[0][1].source, curve.relu())


def _reads(instruction: Instruction) -> list[int]:
    match instruction:
        case Combination(terms):
            return [register for register, _ in terms]
        case Lookup(source):
            return [source]
        case Softmax(pairs):
            return [register for pair in pairs for register in pair]
        case Mix(source, attention):
            return [source, attention]
    return []
