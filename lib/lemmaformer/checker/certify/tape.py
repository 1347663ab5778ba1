"""Network minus target as one short list of stages, each a matrix and a few nonlinear steps.

The rows of the tape are the inputs and then the nonlinear values, stage by stage. Whatever is
linear between two of them has been multiplied out exactly, and is rounded to floats once.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from gmpy2 import mpq
from scipy import sparse

from lemmaformer.checker.bounds import arrays
from lemmaformer.checker.bounds.arrays import Array, Strip
from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.expression import Expression, Step, Steps
from lemmaformer.checker.certify.circuit import Abs, Circuit, Relu, Share, Times, Unanalysable, unit
from lemmaformer.evaluate.numbers import to_float
from lemmaformer.network import rational
from lemmaformer.network.forms import CONSTANT, Form, combine, substitute

MAX_ROWS = 20_000
_SPARSE_BELOW = 0.03  # A matrix with a smaller share of nonzeros is faster without its zeros.

Curve = Callable[[Array, Array], Strip]


@dataclass(frozen=True)
class Forms:
    """Linear forms in the rows `reads` of the tape: `matrix` times those, plus `bias`."""

    reads: Any
    matrix: Any
    sizes: Any  # The matrix's absolute values.
    bias: Array


@dataclass(frozen=True)
class Stage:
    """The rows `rows` are `curve` of `operands`. Without a curve, each is a product, and its
    column of each of the two `sides` marks one factor among the operands."""

    rows: slice
    operands: Forms
    curve: Curve | None
    sides: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Tape:
    """A function of `dimension` inputs. No sum in it has more than `terms` terms."""

    dimension: int
    rows: int
    terms: int
    stages: tuple[Stage, ...]
    output: Forms


def difference(entry: Circuit, f: Expression) -> Tape:
    """The tape of one entry of a network's output, minus its target."""
    if len(entry.nodes) > MAX_ROWS:
        raise Unanalysable(f"it has more than {MAX_ROWS:,} neurons")
    graph = _Graph(f.dimension)
    return graph.tape(combine([(1, graph.of_network(entry)), (-1, graph.of_target(f))]))


class _Graph:
    """Nonlinear steps on linear forms. Equal steps are one, whichever side they come from."""

    def __init__(self, dimension: int) -> None:
        self.dimension = dimension
        self.steps: dict[int, tuple[Curve | None, tuple[Form, ...]]] = {}
        self.known: dict[Any, int] = {}
        self.curves: dict[Expression, Curve] = {}

    def apply(self, curve: Curve | None, *operands: Form) -> Form:
        key = curve, *(frozenset(form.items()) for form in operands)
        name = self.known.setdefault(key, self.dimension + len(self.steps))
        self.steps[name] = curve, operands
        return unit(name)

    def times(self, left: Form, right: Form) -> Form:
        linear = Times(left, right).linear
        return self.apply(None, left, right) if linear is None else linear

    def relu(self, form: Form) -> Form:
        """max(0, form). Of a form and its negative, only one becomes a step."""
        if form.keys() <= {CONSTANT}:
            return form if form.get(CONSTANT, 0) > 0 else {}
        mirrored = combine([(-1, form)])
        if (arrays.relu, frozenset(mirrored.items())) in self.known:
            return combine([(1, form), (1, self.apply(arrays.relu, mirrored))])
        return self.apply(arrays.relu, form)

    def share(self, leads: Sequence[Form]) -> Form:
        """The exponentials are added up in logarithms, where nothing overflows or curves much."""
        total = leads[0]
        for lead in leads[1:]:
            more = self.apply(arrays.softplus, combine([(1, lead), (-1, total)]))
            total = combine([(1, total), (1, more)])
        return self.apply(arrays.logistic, combine([(-1, total)]))

    def of_network(self, circuit: Circuit) -> Form:
        values: dict[int, Form] = {}
        for name, node in circuit.nodes.items():
            forms = [substitute(form, values) for form in node.forms]
            match node:
                case Relu():
                    values[name] = self.relu(*forms)
                case Abs():
                    values[name] = self.apply(arrays.absolute, *forms)
                case Times():
                    values[name] = self.times(*forms)
                case Share():
                    values[name] = self.share(forms)
                case _:
                    raise TypeError(node)
        return substitute(circuit.output, values)

    def of_target(self, f: Expression) -> Form:
        values: list[Form] = []
        for index, step in enumerate(f.steps):
            values.append(self.of_step(f, index, [values[a] for a in step.arguments]))
        return values[-1]

    def of_step(self, f: Expression, index: int, operands: list[Form]) -> Form:
        step = f.steps[index]
        match step.operation, operands:
            case "number", _:
                return combine([(mpq(step.value), unit(CONSTANT))])
            case "variable", _:
                return unit(step.value.numerator)
            case "+" | "-", [u, v]:
                return combine([(1, u), (1 if step.operation == "+" else -1, v)])
            case "*", [u, v]:
                return self.times(u, v)
            case "max" | "min", _:
                # From the simpler operand, so that a steep one does not cancel against itself.
                (u, v), sign = sorted(operands, key=len), 1 if step.operation == "max" else -1
                return combine([(1, u), (sign, self.relu(combine([(sign, v), (-sign, u)])))])
            case "abs", [u]:
                return self.apply(arrays.absolute, u)
        g = _of_first_argument(f, step)
        curve = self.curves.setdefault(g, partial(arrays.function, g))
        return self.apply(curve, operands[0] if operands else {})

    def tape(self, output: Form) -> Tape:
        needed = set(output)
        for name, (_, operands) in reversed(self.steps.items()):
            if name in needed:
                needed.update(*operands)
        levels: dict[int, int] = defaultdict(int)
        groups: dict[tuple[int, Curve | None], list[int]] = defaultdict(list)
        for name, (curve, operands) in self.steps.items():
            if name in needed:
                levels[name] = 1 + max((levels[each] for each in chain(*operands)), default=0)
                groups[levels[name], curve].append(name)
        rows = {axis: axis for axis in range(self.dimension)}
        stages = []
        for (_, curve), names in sorted(groups.items(), key=lambda group: group[0][0]):
            stages.append(_stage(curve, [self.steps[name][1] for name in names], rows))
            rows |= {name: row for row, name in enumerate(names, len(rows))}
        return Tape(self.dimension, len(rows), 2 * len(rows), tuple(stages), _forms([output], rows))


def _of_first_argument(f: Expression, step: Step) -> Expression:
    """A step as a function of its first argument. The table makes any others constants."""
    steps = Steps()

    def copied(index: int) -> int:
        return steps.copy(f.steps[index], [*map(copied, f.steps[index].arguments)])

    arguments = [steps.variable(0, "u"), *map(copied, step.arguments[1:])]
    last = steps.copy(step, arguments[: len(step.arguments)])
    return steps.expression(last, Domain.cube((1, 1)), step.operation)


def _stage(curve: Curve | None, operands: list[tuple[Form, ...]], rows: dict[int, int]) -> Stage:
    span = slice(len(rows), len(rows) + len(operands))
    if curve:
        return Stage(span, _forms([form for (form,) in operands], rows), curve)
    distinct: dict[Any, int] = {}
    keys = ([tuple(form.items()) for form in pair] for pair in operands)
    places = np.array([[distinct.setdefault(key, len(distinct)) for key in pair] for pair in keys])
    identity = sparse.eye_array(len(distinct), format="csc")
    sides = tuple(identity[:, side] for side in places.T)
    return Stage(span, _forms([*map(dict, distinct)], rows), None, sides)


def _forms(forms: Sequence[Form], rows: dict[int, int]) -> Forms:
    read = sorted({rows[name] for name in chain(*forms) if name != CONSTANT}) or [0]
    reads: Any = np.array(read)
    if read[-1] - read[0] < 2 * len(read):  # A slice costs no copy.
        read, reads = [*range(read[0], read[-1] + 1)], slice(read[0], read[-1] + 1)
    column = {row: j for j, row in enumerate(read)}
    entries = sparse.dok_array((len(forms), len(read)))
    for i, form in enumerate(forms):
        for name in form.keys() - {CONSTANT}:
            entries[i, column[rows[name]]] = to_float(rational(form[name]))
    is_sparse = entries.nnz < _SPARSE_BELOW * len(forms) * len(read)
    matrix = entries.tocsr() if is_sparse else entries.toarray()
    bias = np.array([to_float(rational(form.get(CONSTANT, 0))) for form in forms])
    return Forms(reads, matrix, abs(matrix), bias[:, None])
