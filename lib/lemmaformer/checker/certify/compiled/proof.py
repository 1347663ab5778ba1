"""The argument from a compiled network's weights to a bound on its error.

1. The user's expression is lowered to a graph of parts. The witness only picks the identities.
2. Each part's neurons must read exactly the part's arguments, as earlier neurons compute them.
3. A part errs by its gadget's own error, plus the gadget's slope times the error that comes in.
4. No carrier's input is ever negative, and the output is the graph's, as the neurons compute it.

A wrong witness makes a step fail or the bound large. It cannot make the bound false.

The argument follows one token, and knows a head only as a weighted mean of its values. So it holds
for every number of tokens at once, if no part is a position. Only a peak's error grows with them.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from flint import arb, ctx

from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.intervals import above
from lemmaformer.checker.certify.circuit import Unanalysable
from lemmaformer.checker.certify.compiled.curves import Bounded, CurveGadget, line_in
from lemmaformer.checker.certify.compiled.folds import parabola
from lemmaformer.checker.certify.compiled.neurons import Neurons, input_name
from lemmaformer.checker.rewriting.graph import Graph, Part
from lemmaformer.checker.rewriting.lowering import GUARD_BITS, Formulas
from lemmaformer.checker.rewriting.spans import feature_span
from lemmaformer.checker.rewriting.witness import Place, read_witness
from lemmaformer.errors import InputError
from lemmaformer.network import Transformer
from lemmaformer.network.boxes import Span, size_of
from lemmaformer.network.forms import CONSTANT, Form, combine, extent
from lemmaformer.network.layers import fixed_length
from lemmaformer.network.scalars import ball

T = TypeVar("T")

_ZERO, _ONE = Fraction(0), Fraction(1)


def prove(network: Transformer, targets: Sequence[Expression]) -> Fraction:
    """A bound on the error of every entry of the output, on the targets' whole box.

    `targets` is one expression for a single row, or one for each entry, row by row. Raises
    `Unanalysable`, with the reason, if the network's witness does not lead to a bound.
    """
    try:
        witness = read_witness(network.witness)
    except InputError as error:
        raise Unanalysable(f"its witness cannot be read ({error})") from None
    try:
        formulas = Formulas(on_built_box(network, targets), witness.effort, witness.bits)
        graph = formulas.graph(witness.strategy)
    except InputError as error:
        raise Unanalysable(f"the expression has no graph by its witness ({error})") from None
    return error_bound(network, graph, witness.places, witness.bits)


def error_bound(network: Transformer, graph: Graph, places: Sequence[Place], bits: int) -> Fraction:
    """A bound on the network's distance from the graph, whose parts are said to be at `places`."""
    (d, n), any_length = graph.domain.shape, graph.domain.any_length
    wanted = d, None if any_length else n, len(graph.outputs)
    if (network.inputs, fixed_length(network), network.outputs) != wanted:
        raise Unanalysable("its shape is not that of the expressions")
    if any_length and any(part.kind == "position" for part in graph.parts):
        raise Unanalysable("the expressions tell the tokens apart")
    if len(places) != len(graph.parts):
        raise Unanalysable(
            f"its witness has {len(places)} parts, and the expression has {len(graph.parts)}"
        )
    with ctx.workprec(bits + GUARD_BITS):
        proof = WitnessProof(network, graph, places)
        for index, (part, place) in enumerate(zip(graph.parts, places, strict=True)):
            try:
                proof.add(part, place)
            except Unanalysable as problem:
                raise Unanalysable(
                    f"part {index}, {part}, is not in the weights: {problem}"
                ) from None
        return proof.conclusion()


def on_built_box(network: Transformer, targets: Sequence[Expression]) -> Sequence[Expression]:
    """The targets on the box that the network was built for, if that holds their own."""
    domain, built = targets[0].domain, Domain.stated_by(network).box
    if network.domain is None or len(built) != len(domain.box):
        return targets
    if not all(
        a <= low and high <= b for (a, b), (low, high) in zip(built, domain.box, strict=True)
    ):
        return targets
    return [replace(f, domain=replace(domain, box=tuple(built))) for f in targets]


class WitnessProof:
    """For each part so far, a form over neurons (`values`) and its distance from the part."""

    def __init__(self, network: Transformer, graph: Graph, places: Sequence[Place]) -> None:
        named = {n for place in places for names in (place.neurons, *place.folds) for n in names}
        self.graph, self.neurons = graph, Neurons(network, named)
        self.values: list[Form] = []
        self.errors: list[Fraction] = []
        features, tokens = graph.domain.shape
        self.most_tokens = graph.domain.max_tokens if graph.domain.any_length else tokens
        self.gadgets: list[Bounded] = []
        self.spans = {input_name("own", i): feature_span(graph.domain, i) for i in range(features)}
        self.spans |= {input_name("position", j): (_ZERO, _ONE) for j in range(tokens)}

    def add(self, part: Part, place: Place) -> None:
        forms = [argument.computed(self.values) for argument in part.arguments]
        incoming = [argument.error(self.errors) for argument in part.arguments]
        reaches = [_around(q.span, e) for q, e in zip(part.arguments, incoming, strict=True)]
        if part.kind in ("own", "position"):
            gadget = Bounded({input_name(part.kind, part.index): _ONE}, _ZERO, _ONE)
        elif part.kind == "same":
            gadget = Bounded(forms[0], _ZERO, _ONE)
        elif part.kind == "max":
            gadget = self._maximum(_only(place.neurons), forms, reaches)
        elif part.kind == "square":
            gadget = self._square(_only(place.folds), forms[0], part.arguments[0].span)
        elif part.function:
            gadget = CurveGadget(self.neurons, place, forms[0], reaches[0], self.spans).bound(
                part.function
            )
        else:
            gadget = self._head(part.kind, _only(place.neurons), forms)
            self.spans[place.neurons[0]] = reaches[0]
        self.gadgets.append(gadget)
        self.values.append(gadget.value)
        self.errors.append(above(ball(gadget.error + part.passed_on(incoming, gadget.slope))))

    def conclusion(self) -> Fraction:
        checked = set[int]()
        for name, form in self.neurons.carriers.items():
            if id(form) not in checked and self._extent(form)[0] < 0:
                raise Unanalysable(f"neuron {name} holds no part, and its input may be negative")
            checked.add(id(form))
        bounds = []
        for form, output in zip(self.neurons.outputs, self.graph.outputs, strict=True):
            rest = combine([(1, form), (-1, output.computed(self.values))])
            bounds.append(output.error(self.errors) + size_of(self._extent(rest)))
        return max(bounds)

    def _extent(self, form: Form) -> Span:
        for name in form:
            if name != CONSTANT and name not in self.spans:
                raise Unanalysable(f"neuron {name} is read where no part explains it")
        return extent(form, self.spans)

    def _maximum(self, name: int, forms: list[Form], reaches: list[Span]) -> Bounded:
        """max(a, b) = b + max(a - b, 0)."""
        a, b = forms
        if self.neurons.incoming(name).form != combine([(1, a), (-1, b)]):
            raise Unanalysable(f"neuron {name} does not read the difference of its arguments")
        self.spans[name] = _ZERO, max(reaches[0][1] - reaches[1][0], _ZERO)
        return Bounded(combine([(1, b), (1, {name: _ONE})]), _ZERO, _ONE)

    def _square(self, names: Sequence[int], form: Form, span: Span) -> Bounded:
        """u^2 = r^2 - a (2r - a), where a = u + r."""
        square = parabola(self.neurons, names, self.spans)
        radius = square.width / 2
        if line_in(square.argument, form) != (1, radius) or size_of(span) > radius:
            raise Unanalysable("its folds do not cover its argument")
        return Bounded(combine([(-1, square.value)], radius**2), square.error, square.width)

    def _head(self, kind: str, name: int, forms: list[Form]) -> Bounded:
        """With the scores s * value, the mean is at most log(tokens) / s below the largest."""
        head = self.neurons.attended(name)
        scores, error = list(zip(forms[1::2], forms[2::2], strict=True)), _ZERO
        if kind == "peak":
            sharpness = head.scores[0][0].get(CONSTANT, _ZERO) if head.scores else _ZERO
            if sharpness <= 0:
                raise Unanalysable("its head does not seek the largest value")
            if self.most_tokens is None:
                raise Unanalysable("its error has no bound without a largest number of tokens")
            scores = [({CONSTANT: sharpness}, forms[0])]
            error = above(arb(self.most_tokens).log() / ball(sharpness))
        if head.value != forms[0] or head.scores != list(filter(all, scores)):
            raise Unanalysable("its head does not read its arguments")
        return Bounded({name: _ONE}, error, _ONE)


def _around(span: Span, error: Fraction) -> Span:
    return span[0] - error, span[1] + error


def _only(items: Sequence[T]) -> T:
    if len(items) != 1:
        raise Unanalysable(f"the witness gives it {len(items)} places, not one")
    return items[0]
