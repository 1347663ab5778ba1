"""The steps of network minus target, in floats, as short lists of stages that run on arrays.

A stage holds the steps of one kind whose operands are known by then. Stage 0 is the input. The
exact weights of the forms between stages are rounded here, once.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from math import inf
from typing import Any

import numpy as np
from scipy import sparse

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.certify.question import Question
from lemmaformer.checker.certify.steps import Curve, StepGraph
from lemmaformer.checker.certify.symmetry import is_symmetric
from lemmaformer.network import rational
from lemmaformer.network.forms import CONSTANT, Form, combine
from lemmaformer.network.scalars import to_float

_LARGE = 2**14  # A matrix of so many entries is kept without its zeros.
_FEW_TERMS = 4  # Not worth saving.
_WASTE = 64  # A piece is cut where it would gain so many zeros.


@dataclass(frozen=True)
class Block:
    """The weights of some forms on the rows of the stage `source`, and their absolute values.
    The source −k stands for the operands of stage k, which are factors of products.

    `pieces` has the same weights as small dense matrices, each with its rows and columns: most
    forms read only one token.
    """

    source: int
    matrix: Any
    sizes: Any
    pieces: tuple[tuple[slice, slice, Array], ...]


@dataclass(frozen=True)
class Forms:
    """Linear forms in the rows of earlier stages, the latest stage first."""

    blocks: tuple[Block, ...]
    bias: Array


@dataclass(frozen=True)
class Stage:
    """Each row of `reads` lists the places, among the `operands`, of one step's operands.
    No step's size exceeds its entry of `limits`. The rest is as in `NonlinearStep`."""

    curve: Curve | None
    operands: Forms
    reads: Any
    limits: Array
    mean: bool


@dataclass(frozen=True)
class Tape:
    """Some functions of `dimension` inputs, with `rows` steps and inputs in all.

    They equal the network's errors wherever the first `descending` inputs never rise.
    """

    dimension: int
    descending: int
    rows: int
    stages: tuple[Stage, ...]
    outputs: Forms


def tapes_of(question: Question, deadline: float = inf) -> list[Tape]:
    """The errors of all entries. Those that depend on the same inputs share a tape."""
    descending = question.network.tokens if is_symmetric(question) else 0
    graph = StepGraph(question.dimension, descending, deadline)
    outputs = graph.of_network(question.network, question.domain.box)
    targets = {f: graph.of_target(f) for f in dict.fromkeys(question.entries)}
    inputs = {axis: 1 << axis for axis in range(graph.dimension)} | {CONSTANT: 0}

    def inputs_of(*forms: Form) -> int:
        found = 0
        for name in chain(*forms):
            found |= inputs[name]
        return found

    for name, step in graph.steps.items():
        graph.mind_the_limits()
        inputs[name] = inputs_of(*step.operands)
    groups: dict[int, dict[Any, Form]] = defaultdict(dict)
    for y, f in zip(outputs, question.entries, strict=True):
        error = combine([(1, y), (-1, targets[f])])
        groups[inputs_of(error)][frozenset(error.items())] = error
    return [tape_of(graph, [*errors.values()]) for errors in groups.values()]


def tape_of(graph: StepGraph, outputs: Sequence[Form]) -> Tape:
    """The tape of some forms, with only the steps that they need."""
    needed = {*chain(*outputs)}
    for name, step in reversed(graph.steps.items()):
        if name in needed:
            needed.update(*step.operands)
    levels: dict[int, int] = defaultdict(int)
    groups: dict[tuple[int, Curve | None, int, bool], list[int]] = defaultdict(list)
    floor = highest = current = 0
    for name, (curve, operands, mean, phase) in graph.steps.items():
        if name in needed:
            floor, current = highest * bool(phase) if phase != current else floor, phase
            levels[name] = 1 + max([floor, *(levels[each] for each in chain(*operands))])
            groups[levels[name], curve, len(operands), mean].append(name)
            highest = max(highest, levels[name])

    layout, stages = _Layout(graph.dimension), list[Stage]()
    for (_, curve, _, mean), names in sorted(groups.items(), key=lambda group: group[0][0]):
        graph.mind_the_limits()
        distinct: dict[Any, int] = {}
        keys = ([frozenset(f.items()) for f in graph.steps[name].operands] for name in names)
        reads = np.array([[distinct.setdefault(key, len(distinct)) for key in k] for k in keys])
        forms = [*map(dict, distinct)]
        limits = np.array([graph.limits.get(name, inf) for name in names])
        stages.append(Stage(curve, layout.forms(forms), reads, limits, mean))
        layout.add(len(stages), names, [] if curve else forms)
    rows = graph.dimension + sum(len(stage.reads) for stage in stages)
    return Tape(graph.dimension, graph.descending, rows, tuple(stages), layout.forms(outputs))


class _Layout:
    """Where each value is: as a source and a row."""

    def __init__(self, dimension: int) -> None:
        self.places = {axis: (0, axis) for axis in range(dimension)}
        self.lengths = {0: dimension}
        self.factors: dict[Any, tuple[Form, tuple[int, int]]] = {}

    def add(self, stage: int, names: list[int], factors: list[Form]) -> None:
        self.places |= {name: (stage, row) for row, name in enumerate(names)}
        self.lengths |= {stage: len(names), -stage: len(factors)}
        self.factors |= {_lead(form): (form, (-stage, row)) for row, form in enumerate(factors)}

    def forms(self, forms: Sequence[Form]) -> Forms:
        entries, bias = defaultdict(list), []
        for i, form in enumerate(forms):
            # A residual stream is an earlier factor plus a few terms.
            earlier, (source, row) = self.factors.get(_lead(form), ({}, (0, 0)))
            if len(earlier) > _FEW_TERMS and (
                len(rest := combine([(1, form), (-1, earlier)])) + _FEW_TERMS < len(form)
            ):
                form = rest
                entries[source].append((1.0, i, row))
            bias.append(to_float(rational(form.get(CONSTANT, 0))))
            for name in form.keys() - {CONSTANT}:
                source, row = self.places[name]
                entries[source].append((to_float(rational(form[name])), i, row))
        blocks = []
        for source in sorted(entries, key=abs, reverse=True):
            weights, *positions = zip(*entries[source], strict=True)
            shape = len(forms), self.lengths[source]
            matrix = sparse.csr_array((weights, positions), shape=shape)
            whole = matrix.toarray() if shape[0] * shape[1] < _LARGE else matrix
            blocks.append(Block(source, whole, abs(whole), _pieces(matrix)))
        return Forms(tuple(blocks), np.array(bias))


def _lead(form: Form) -> Any:
    """A form's term in its oldest name, by which a longer one that contains it is found."""
    return tuple((name, form[name]) for name in sorted(form.keys() - {CONSTANT})[:1])


def _pieces(matrix: Any) -> tuple[tuple[slice, slice, Array], ...]:
    """Cut a matrix into runs of rows, each with the run of columns that it reads."""
    runs: list[list[int]] = []
    for i in np.flatnonzero(np.diff(matrix.indptr)).tolist():
        read = matrix.indices[matrix.indptr[i] : matrix.indptr[i + 1]]
        own = [i, i + 1, int(read.min()), int(read.max()) + 1]
        top, bottom, left, right = runs[-1] if runs else own
        joint = [top, i + 1, min(left, own[2]), max(right, own[3])]
        gained = (i + 1 - top) * (joint[3] - joint[2]) - (bottom - top) * (right - left)
        if runs and gained - (own[3] - own[2]) < _WASTE:
            runs[-1] = joint
        else:
            runs.append(own)
    return tuple((slice(a, b), slice(c, d), matrix[a:b, c:d].toarray()) for a, b, c, d in runs)
