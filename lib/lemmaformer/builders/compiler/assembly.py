"""From a graph and its plan to a network, and to the place of each part in it."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction

from lemmaformer.builders.compiler.budget import Plan
from lemmaformer.builders.compiler.gadget import Written
from lemmaformer.builders.compiler.layout import Layout, alone, rounded_up
from lemmaformer.builders.compiler.squares import Folded
from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.rewriting.graph import Graph, Part, Quantity
from lemmaformer.checker.rewriting.spans import feature_span
from lemmaformer.checker.rewriting.terms import HEADS
from lemmaformer.checker.rewriting.witness import Place
from lemmaformer.network import Embedding, Matrix, Transformer
from lemmaformer.network.boxes import Span
from lemmaformer.network.forms import CONSTANT, Form, combine

_MAX_TEXT = 80


def assemble(graph: Graph, plan: Plan) -> tuple[Transformer, tuple[Place, ...]]:
    """Write each part after the fewest attention layers that it needs."""
    assembly, stages, level = _Assembly(graph, plan), list[int](), 0
    for part in graph.parts:
        read = (stages[i] for argument in part.arguments for i, _ in argument.weights)
        stages.append(max(read, default=0) + (part.kind in HEADS))

    def turn(index: int) -> tuple[int, int, int]:
        """A stage starts with its heads, and the first with the features, in their order."""
        part = graph.parts[index]
        first = part.kind in (*HEADS, "own")
        return stages[index], not first, part.index if first else 0

    stage = 0
    for index in sorted(range(len(stages)), key=turn):
        if stages[index] > stage:
            stage, level = stages[index], assembly.layout.attention()
        assembly.add(index, level)
    network, numbers = assembly.layout.finish([q.computed(assembly.values) for q in graph.outputs])
    if graph.domain.any_length:
        W = network.embedding.W  # With no positions, B is zero.
        network = replace(network, embedding=Embedding(W, Matrix((W.shape[0], 1))), any_length=True)
    return network, tuple(
        replace(
            place,
            neurons=tuple(numbers[name] for name in place.neurons),
            folds=tuple(tuple(numbers[name] for name in fold) for fold in place.folds),
        )
        for place in assembly.places
    )


class _Assembly:
    def __init__(self, graph: Graph, plan: Plan) -> None:
        self.graph, self.plan, self.layout = graph, plan, Layout(graph.domain.shape)
        self.values: list[Form] = [{} for _ in graph.parts]
        self.places = [Place(_name(part, graph.domain)) for part in graph.parts]
        self.readers: Counter[int] = Counter(i for q in graph.outputs for i, _ in q.weights)
        self.neurons_reading = self.readers.copy()
        for part in graph.parts:
            for i, _ in (pair for argument in part.arguments for pair in argument.weights):
                self.readers[i] += 1
                self.neurons_reading[i] += 2 if part.kind in ("square", "curve") else 1

    def add(self, index: int, attention: int) -> None:
        """Write a part. A head goes into the attention layer at this level."""
        part, choice = self.graph.parts[index], self.plan.choices[index]
        forms = [argument.computed(self.values) for argument in part.arguments]
        place, gadget = self.places[index], choice.gadget
        if part.kind == "own":
            value = self.layout.input(
                "own", part.index, feature_span(self.graph.domain, part.index)
            )
        elif part.kind == "position":
            value = self.layout.input("position", part.index, (Fraction(0), Fraction(1)))
        elif part.kind == "same":
            value = forms[0]
        elif part.kind == "max":
            neuron, value = self._maximum(part, *forms)
            place = replace(place, neurons=(neuron,))
        elif isinstance(gadget, Folded):
            radius = gadget.width / 2
            neurons, parabola = gadget.write(self.layout, combine([(1, forms[0])], radius))
            value, place = (
                combine([(-1, parabola)], radius**2),
                replace(place, folds=(tuple(neurons),)),
            )
        elif gadget is None or isinstance(gadget, Fraction):
            scores = [{CONSTANT: gadget}, forms[0]] if gadget else forms[1:]
            neuron = self.layout.mean(attention, forms[0], scores, self._reach(part.arguments[0]))
            value, place = alone(neuron), replace(place, neurons=(neuron,))
        else:
            gadget.write(written := Written(self.layout, forms[0], self._reach(part.arguments[0])))
            value, place = written.value, _place_of(written, place.holds, gadget.error)
        if self.readers[index] > 1:
            value = self.layout.shared(value, self.neurons_reading[index])
        self.values[index], self.places[index] = value, place

    def _reach(self, quantity: Quantity) -> Span:
        """Where the computed value lies, with room for the plan's errors being estimates."""
        margin = rounded_up(2 * quantity.error(self.plan.errors))
        return quantity.span[0] - margin, quantity.span[1] + margin

    def _maximum(self, part: Part, a: Form, b: Form) -> tuple[int, Form]:
        """max(a, b) = b + max(a - b, 0)."""
        b = self.layout.shared(b, 2)
        level = max(map(self.layout.level, (a, b)))
        b = self.layout.lifted(b, level)
        most = self._reach(part.arguments[0])[1] - self._reach(part.arguments[1])[0]
        difference = combine([(1, self.layout.lifted(a, level)), (-1, b)])
        (neuron,) = self.layout.relus(difference, [(1, Fraction(0), rounded_up(most))])
        return neuron, combine([(1, b), (1, alone(neuron))])


def _name(part: Part, domain: Domain) -> str:
    if part.kind == "own":
        return domain.name(part.index) if domain.shape[1] == 1 else f"x{part.index + 1}_t"
    names = {"position": f"token {part.index + 1}", "same": "sum"}
    return names.get(part.kind, str(part)[:_MAX_TEXT])


def _place_of(written: Written, holds: str, error: float) -> Place:
    return Place(
        holds,
        tuple(neuron for neuron, _ in written.relus),
        tuple(tuple(neurons) for neurons, _ in written.squares),
        tuple(weight for _, weight in (*written.relus, *written.squares)),
        written.constant,
        Fraction(f"{error * 1.0001:.5e}"),
    )
