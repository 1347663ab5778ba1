"""Neurons placed in layers as early as they can be, and the carriers that take values there.

A form is a weighted sum of neurons. Level 0 holds the inputs, and each later level is a hidden
layer, or the coordinates of a token at an attention layer. `wiring.block` carries a value of
unknown sign by two neurons. Here each neuron has a range, so one shifted neuron does.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import ceil

from lemmaformer.checker.rewriting.lowering import unit
from lemmaformer.network import (
    Affine,
    Attention,
    Embedding,
    FeedForward,
    Head,
    Matrix,
    Transformer,
    variables,
    wiring,
)
from lemmaformer.network.boxes import Span, size_of
from lemmaformer.network.forms import CONSTANT, Form, combine, extent
from lemmaformer.network.scalars import on_grid

_ZERO, _ONE = Fraction(0), Fraction(1)


def rounded_up(x: Fraction | float) -> Fraction:
    """A short number that is no smaller than x, nor than 0."""
    return on_grid(Fraction(x), Fraction(x) / 64, ceil) if x > 0 else _ZERO


def alone(neuron: int) -> Form:
    return {neuron: _ONE}


@dataclass
class _Head:
    """The coordinates of its queries and keys in turn, and of each value with that of its mean."""

    scores: tuple[int, ...]
    means: list[tuple[int, int]] = field(default_factory=list)

    @property
    def size(self) -> int:
        return max(len(self.means), len(self.scores) // 2)


class Layout:
    """A network being written, for inputs of this shape."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape = shape
        self._levels: list[int] = []
        self._sources: list[Form] = []
        self._spans: dict[int, Span] = {}
        self._inputs: dict[int, tuple[str, int]] = {}
        self._attention: dict[int, dict[tuple[int, ...], _Head]] = {}
        self._carriers: dict[tuple[int, frozenset[tuple[int, Fraction]]], int] = {}

    def input(self, kind: str, index: int, span: Span) -> Form:
        """An `own` feature of the token, or the indicator of a `position`."""
        self._inputs[neuron := self._add(0, {}, span)] = kind, index
        return alone(neuron)

    def level(self, form: Form) -> int:
        return max((self._levels[name] for name in form if name != CONSTANT), default=0)

    def relus(self, form: Form, lines: Sequence[tuple[int, Fraction, Fraction]]) -> list[int]:
        """For each (sign, bias, most), a neuron max(sign * form + bias, 0) below `most`."""
        form = self._before_hidden(self.shared(form, len(lines)))
        level = self.level(form) + 1
        return [
            self._add(level, combine([(sign, form)], bias), (_ZERO, most))
            for sign, bias, most in lines
        ]

    def shared(self, form: Form, readers: int) -> Form:
        """The same value in one layer, and in one neuron if that saves its readers weights."""
        form = self.lifted(form, self.level(form))
        terms = len(form) - (CONSTANT in form)
        if terms * readers > terms + readers + 3:
            return self.lifted(form, self.level(form) + 1)
        return form

    def lifted(self, form: Form, level: int) -> Form:
        """The same value over neurons of this level. Its older terms are added up on the way."""
        waiting: dict[int, Form] = defaultdict(dict)
        for name, w in form.items():
            waiting[level if name == CONSTANT else self._levels[name]][name] = w
        if waiting.keys() <= {level}:
            return form
        ready, running, offset = waiting.pop(level, {}), Form(), _ZERO
        for step in range(min(waiting), level):
            running = combine([(1, running), (1, waiting.pop(step, {}))])
            running, shift = self._carried(running, step + 1, list(waiting.values()))
            offset += shift
        return combine([(1, running), (1, ready)], offset)

    def attention(self) -> int:
        """The level of a new attention layer, after all neurons so far."""
        level = max([0, *self._levels]) + 1
        self._attention[level] = {}
        return level

    def mean(self, level: int, value: Form, scores: Sequence[Form], span: Span) -> int:
        """The coordinate that gets the softmax mean of the value. Equal scores share a head."""
        source, *keys = (
            self._carrier(level, self.lifted(form, level - 1)) for form in (value, *scores)
        )
        head = self._attention[level].setdefault(tuple(keys), _Head(tuple(keys)))
        head.means.append((source, target := self._add(level, {}, span)))
        return target

    def finish(self, outputs: Sequence[Form]) -> tuple[Transformer, dict[int, int]]:
        """The network, and the numbers that a witness gives its neurons."""
        top = max([0, *self._levels])
        outputs = [self.lifted(form, top) for form in outputs]
        rows: list[dict[int, int]] = [{} for _ in range(top + 1)]
        for name, level in enumerate(self._levels):
            rows[level][name] = len(rows[level])
        layers: list[FeedForward | Attention] = []
        maps: list[Affine] = []
        numbers: dict[int, int] = {}
        count = 0
        for level in range(1, top + 1):
            maps.append(_affine([self._sources[name] for name in rows[level]], rows[level - 1]))
            if level not in self._attention:
                numbers |= {name: count + i for name, i in rows[level].items()}
                count += len(rows[level])
                continue
            heads = self._attention[level].values()
            for head in heads:
                numbers |= {target: count + s for s, (_, target) in enumerate(head.means)}
                count += head.size
            attention = Attention(len(rows[level]), [_head(head, rows[level]) for head in heads])
            layers, maps = [*layers, FeedForward(maps), attention], []
        layers.append(FeedForward([*maps, _affine(outputs, rows[top])]))
        return Transformer(self._embedding(), layers), numbers

    def _add(self, level: int, source: Form, span: Span) -> int:
        self._spans[name := len(self._levels)] = span
        self._levels.append(level)
        self._sources.append(source)
        return name

    def _before_hidden(self, form: Form) -> Form:
        while self.level(form) + 1 in self._attention and form.keys() - {CONSTANT}:
            form = self.lifted(form, self.level(form) + 1)
        return form

    def _carrier(self, level: int, source: Form) -> int:
        key = level, frozenset(source.items())
        if key not in self._carriers:
            self._carriers[key] = self._add(level, source, extent(source, self._spans))
        return self._carriers[key]

    def _carried(self, form: Form, level: int, later: list[Form]) -> tuple[Form, Fraction]:
        """One neuron of this level and a number, whose sum is the form.

        A shift is large enough for the terms that join later, so that they need none.
        """
        scale = _ONE
        if len(form) == 1:
            ((name, scale),) = form.items()
            form = alone(name)
        size = unit(size_of(extent(form, self._spans)))
        if size != 1:
            form, scale = combine([(1 / size, form)]), scale * size
        low, high = extent(form, self._spans)
        if level in self._attention or low >= 0:
            return {self._carrier(level, form): scale}, _ZERO
        if high <= 0:
            return {self._carrier(level, combine([(-1, form)])): -scale}, _ZERO
        for terms in later:
            least, most = extent(combine([(1 / scale, terms)]), self._spans)
            low, high = low + min(least, _ZERO), high + max(most, _ZERO)
        sign, shift = (1, rounded_up(-low)) if -low <= high else (-1, rounded_up(high))
        carrier = self._carrier(level, combine([(sign, form)], shift))
        return {carrier: sign * scale}, -sign * scale * shift

    def _embedding(self) -> Embedding:
        entries: dict[str, dict[tuple[int, int], int]] = {"own": {}, "position": {}}
        for row, (kind, index) in enumerate(self._inputs.values()):
            entries[kind][row, index] = 1
        rows = max(len(self._inputs), 1)
        W, B = (Matrix((rows, n), e) for n, e in zip(self.shape, entries.values(), strict=True))
        return Embedding(W, B)


def _affine(forms: Sequence[Form], columns: dict[int, int]) -> Affine:
    W = {(i, columns[n]): w for i, form in enumerate(forms) for n, w in form.items() if n >= 0}
    bias = Matrix.column(form.get(CONSTANT, _ZERO) for form in forms)
    return Affine(Matrix((len(forms), max(len(columns), 1)), W), bias)


def _head(head: _Head, columns: dict[int, int]) -> Head:
    at = dict(zip(columns, stream := variables(len(columns)), strict=True))
    values, into = ([at[name] for name in names] for names in zip(*head.means, strict=True))
    scores = [at[name] for name in head.scores]
    return wiring.head(stream, values=values, into=into, keys=scores[1::2], queries=scores[::2])
