"""A network with its layers forgotten: exact linear forms, and the few nonlinear nodes between.

In a form, the names 0 to D-1 are the input's entries row by row, and every higher name is a node.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar, Self

from flint import arb, ctx
from gmpy2 import mpq

from lemmaformer.network.boxes import Box, Span, span_of_sum
from lemmaformer.network.broken_lines import BrokenLine
from lemmaformer.network.forms import CONSTANT, Form, combine, extent, substitute
from lemmaformer.network.scalars import ball

SHARE_BITS = 320
"""A constant softmax is enclosed to so many bits. The paper's ids magnify it by up to 2^200."""

_ZERO, _ONE = mpq(0), mpq(1)

Intervals = Sequence[Sequence[Span]]
"""For each axis, intervals in rising order."""


class Unanalysable(Exception):
    """The argument does not apply to these weights. The message says why."""


OUT_OF_TIME = "the time ran out"


def mind_the_time(deadline: float) -> None:
    """Give up if `time.monotonic` is past the deadline."""
    if time.monotonic() > deadline:
        raise Unanalysable(OUT_OF_TIME)


class _Reader:
    """A node that reads the forms in its fields `reads`."""

    reads: ClassVar[tuple[str, ...]] = ("form",)

    @property
    def forms(self) -> Sequence[Form]:
        return [*map(vars(self).__getitem__, self.reads)]

    def reading(self, change: Callable[[Form], Form]) -> Self:
        """The same kind of node, on changed forms."""
        changed: dict[str, Form] = {}
        last = None
        for field in self.reads:
            if (form := getattr(self, field)) is not last:  # A square reads one form twice.
                last, result = form, change(form)
            if result is not form:
                changed[field] = result
        return type(self)(**vars(self) | changed) if changed else self


@dataclass(frozen=True)
class Relu(_Reader):
    """max(0, form)."""

    form: Form


@dataclass(frozen=True)
class Abs(_Reader):
    """|form|."""

    form: Form


@dataclass(frozen=True)
class Times(_Reader):
    """left * right."""

    reads = ("left", "right")
    left: Form
    right: Form

    @property
    def linear(self) -> Form | None:
        """The product as a form, if a factor is constant."""
        for constant, other in (self.left, self.right), (self.right, self.left):
            if constant.keys() <= {CONSTANT}:
                return combine([(constant.get(CONSTANT, 0), other)])
        return None

    @staticmethod
    def between(left: Span, right: Span) -> Span:
        corners = [a * b for a in left for b in right]
        return min(corners), max(corners)


@dataclass(frozen=True)
class Share:
    """A token's share of a softmax, 1 / (1 + sum of exp(form)): each form is another's lead."""

    forms: tuple[Form, ...]

    def reading(self, change: Callable[[Form], Form]) -> "Share":
        return Share(tuple(map(change, self.forms)))

    @staticmethod
    def between(*leads: Span) -> Span:
        """Bounds of the share, which falls as any lead rises."""

        def scaled(ends: Iterable[mpq]) -> arb:
            # Holding a lead in this range moves the result by less than the 1 added below.
            held = (min(max(end, -2 * SHARE_BITS), 2 * SHARE_BITS) for end in ends)
            powers = (ball(x).exp() for x in held)
            return arb(1 << SHARE_BITS) / sum(powers, arb(1))

        with ctx.workprec(SHARE_BITS + 64):
            least = scaled(high for _, high in leads).lower().floor().unique_fmpz()
            most = scaled(low for low, _ in leads).upper().ceil().unique_fmpz()
        return mpq(int(least) - 1, 1 << SHARE_BITS), mpq(int(most) + 1, 1 << SHARE_BITS)


@dataclass(frozen=True)
class Product(_Reader):
    """A value within `error` of left * right, wherever |left| + |right| is at most `reach`."""

    reads = ("left", "right")
    left: Form
    right: Form
    reach: mpq
    error: mpq


@dataclass(frozen=True)
class Line(_Reader):
    """A broken line of `form`."""

    form: Form
    line: BrokenLine

    @classmethod
    def of(cls, form: Form, relus: Iterable[tuple[mpq, mpq]]) -> "Line":
        """The sum of weight * relu(form - knot), over pairs (knot, weight)."""
        return cls(form, BrokenLine.of(mpq(0), mpq(0), relus))

    def between(self, span: Span) -> Span:
        return self.line.between(span)


@dataclass(frozen=True)
class Within(_Reader):
    """Some value between `low` and `high`."""

    reads = ()
    low: mpq
    high: mpq


Node = Relu | Abs | Times | Share | Product | Line | Within


def unit(name: int) -> Form:
    """The form that is one name."""
    return {name: mpq(1)}


@dataclass(frozen=True)
class Circuit:
    """One output, and the nodes that it depends on, each listed after those that it reads."""

    nodes: dict[int, Node]
    output: Form

    @classmethod
    def of(cls, output: Form, nodes: dict[int, Node]) -> "Circuit":
        """The circuit of `output`, which keeps of `nodes` only what it needs."""
        needed, kept = set(output), []
        for name, node in reversed(nodes.items()):
            if name in needed:
                needed.update(*node.forms)
                kept.append((name, node))
        return cls(dict(reversed(kept)), output)

    def restricted(self, box: Box) -> "Circuit":
        """The same function on `box`, without the nodes that are linear there."""
        return Restriction(dict(enumerate(box))).of(self)

    def relus(self, dimension: int) -> set[tuple[int, mpq, mpq]]:
        """The nodes that read one input alone and bend inside the cube, as (axis, bend, slope)."""
        found = set()
        for node in self.nodes.values():
            if isinstance(node, Relu | Abs) and len(node.form) == 2 and CONSTANT in node.form:
                axis = max(node.form)
                bend = -node.form[CONSTANT] / node.form[axis]
                if axis < dimension and 0 < bend < 1:
                    found.add((axis, bend, node.form[axis]))
        return found


class Restriction:
    """What is known where some names lie in `ranges`: the `values` of the nodes that are linear
    there, and the `nodes` that are not. `fixed` has the names that no smaller box would say more
    about."""

    def __init__(self, ranges: dict[int, Span]) -> None:
        self.ranges = {CONSTANT: (_ONE, _ONE), **ranges}
        self.fixed = {CONSTANT}
        self.values: dict[int, Form] = {}
        self.nodes: dict[int, Node] = {}

    def of(self, circuit: Circuit) -> Circuit:
        """The same function, without the nodes that are linear."""
        self.add(circuit.nodes)
        return Circuit.of(self._form(circuit.output), self.nodes)

    def add(self, nodes: dict[int, Node]) -> None:
        for name, node in nodes.items():
            if type(node) is Relu or type(node) is Abs:
                self._add_neuron(name, node)
            else:
                self._add_other(name, node.reading(self._form))

    def _form(self, form: Form) -> Form:
        return substitute(form, self.values)

    def _add_neuron(self, name: int, node: Relu | Abs) -> None:
        form, ranges = substitute(node.form, self.values), self.ranges
        if form.keys() <= ranges.keys():
            low, high = span_of_sum(zip(form.values(), map(ranges.__getitem__, form)))  # noqa: B905
            if high <= 0:
                self.values[name] = {} if type(node) is Relu else combine([(-1, form)])
                return
            if low >= 0:
                self.values[name] = form
                return
            ranges[name] = _ZERO, high if type(node) is Relu else max(high, -low)
            if self.fixed.issuperset(form):
                self.fixed.add(name)
        self.nodes[name] = node if form is node.form else type(node)(form)

    def _add_other(self, name: int, node: Node) -> None:
        if isinstance(node, Times) and (linear := node.linear) is not None:
            self.values[name] = linear
            return
        if isinstance(node, Times | Share | Line) and self.fixed.issuperset(chain(*node.forms)):
            node = Within(*node.between(*(extent(form, self.ranges) for form in node.forms)))
        if isinstance(node, Within):
            self.ranges[name] = node.low, node.high
            self.fixed.add(name)
        self.nodes[name] = node
