"""What the gadgets for a function of one input have in common."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Protocol

from lemmaformer.builders.compiler.layout import Layout, rounded_up
from lemmaformer.checker.rewriting.lowering import unit
from lemmaformer.network.boxes import Span
from lemmaformer.network.forms import Form, combine

ReluUnit = tuple[int, Fraction, Fraction]
"""A sign, a knot and a weight: weight * max(sign * (u - knot), 0)."""


@dataclass
class Written:
    """A gadget's neurons so far, each ReLU unit and each square with its weight in the `value`.

    The `argument` lies in `reach`.
    """

    layout: Layout
    argument: Form
    reach: Span
    relus: list[tuple[int, Fraction]] = field(default_factory=list)
    squares: list[tuple[list[int], Fraction]] = field(default_factory=list)
    constant: Fraction = Fraction(0)
    addends: list[tuple[Fraction, Form]] = field(default_factory=list)

    @property
    def value(self) -> Form:
        return combine(self.addends, self.constant)

    def add_relus(self, relus: list[ReluUnit]) -> list[Form]:
        """Write these neurons. The caller adds them to `addends`, at once or after a carrier."""
        scale = unit(self.reach[1] - self.reach[0])
        lines = [
            (sign, -sign * knot / scale, rounded_up(sign * (self.reach[sign > 0] - knot) / scale))
            for sign, knot, _ in relus
        ]
        neurons = self.layout.relus(combine([(1 / scale, self.argument)]), lines)
        self.relus += [
            (n, scale * relu_unit[2]) for n, relu_unit in zip(neurons, relus, strict=True)
        ]
        return [{neuron: scale} for neuron in neurons]


class Gadget(Protocol):
    """A plan with about `cost` weights, an `error` by its samples, and a largest `slope`.

    `price` is the number of weights that it takes to make the error e times smaller. It adds
    about `layers` layers.
    """

    cost: float
    error: float
    slope: float
    price: float
    layers: int

    def write(self, written: Written) -> None: ...
