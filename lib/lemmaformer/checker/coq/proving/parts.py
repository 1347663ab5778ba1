"""For each part, the fact that its neurons compute it, with the data that Coq's rule needs."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count
from math import ceil

from lemmaformer.checker.certify.compiled.curves import CurveGadget
from lemmaformer.checker.certify.compiled.folds import parabola
from lemmaformer.checker.certify.compiled.proof import WitnessProof
from lemmaformer.checker.coq.proving.expansions import order_of
from lemmaformer.checker.coq.proving.lowering import FollowedLowering, Summand, exact
from lemmaformer.checker.coq.proving.proxies import proxies
from lemmaformer.checker.coq.proving.script import CoqTerm, Fact, interval, near_rule, record
from lemmaformer.checker.coq.verbatim import NotInCoq
from lemmaformer.checker.rewriting.graph import Graph, Quantity
from lemmaformer.checker.rewriting.lowering import needed_parts, pruned
from lemmaformer.checker.rewriting.witness import Place
from lemmaformer.network import Attention, Transformer
from lemmaformer.network.boxes import size_of
from lemmaformer.network.forms import CONSTANT
from lemmaformer.network.scalars import bits_of, on_grid

_MOST_MARGIN = Fraction(1, 12)
_SPARE_BITS = 10
_LINE_DEGREE, _SERIES_DEGREE = 2, 7
"""Of the Taylor models that compare a gadget with its function."""


class PartFacts:
    """`facts` has one fact for each part that the outputs need, and `named` their neurons."""

    def __init__(
        self,
        network: Transformer,
        lowering: FollowedLowering,
        graph: Graph,
        places: Sequence[Place],
        eps: Fraction,
    ) -> None:
        self._network, self._numbers = network, _numbers(network)
        self._proof = WitnessProof(network, pruned(graph), places)
        for part, place in zip(self._proof.graph.parts, places, strict=True):
            self._proof.add(part, place)
        # Coq may find each curve a little worse than the checker did, as far as eps has room.
        bound, curves = self._proof.conclusion(), sum(bool(p.function) for p in graph.parts)
        room = min(eps / bound - 1, Fraction(1)) if bound else Fraction(1)
        self._margin = min(room / 2, _MOST_MARGIN)
        self._slope_margin = room / (4 * curves + 4)
        self.named = [self._numbers[n] for p in places for ns in (p.neurons, *p.folds) for n in ns]
        self.facts: dict[int, Fact] = {}
        for position, index in enumerate(needed_parts(graph)):
            if index in lowering.summands:
                arguments = graph.parts[index].arguments
                summand = lowering.summands[index]
                self.facts[index] = self._part(position, places[position], summand, arguments)

    def near(self, quantity: Quantity) -> Fact:
        """That the neurons' form for a quantity is near its value."""
        q = exact(quantity)
        fact = near_rule("near_number", Fraction(q.summands.get(CONSTANT, 0)))
        for summand, weight in q.summands.items():
            if summand == CONSTANT:
                continue
            if summand.index is not None and summand.index not in self.facts:
                raise NotInCoq("there is no rule for a part that cancels out")
            own = self.facts.get(summand.index) or near_rule("near_nothing", summand.ranged)
            fact = near_rule("near_plus", Fraction(weight), own, fact)
        return near_rule("near_equal", q.summed, fact)

    def _part(
        self, position: int, place: Place, summand: Summand, arguments: Sequence[Quantity]
    ) -> Fact:
        part, neurons = self._proof.graph.parts[position], self._proof.neurons
        if part.kind in ("own", "position"):
            first = 2 if part.kind == "own" else 2 + self._network.inputs
            return near_rule("near_input", first + part.index, summand.ranged)
        read = [near_rule("with_range", self.near(q), exact(q).ranged) for q in arguments]
        if part.kind == "curve":
            return near_rule("near_curve", *self._curve(position, place, summand), *read)
        if part.kind == "square":
            radius = parabola(neurons, place.folds[0], {}).width / 2
            return near_rule("near_square", radius, self._folds(place.folds[0]), *read)
        neuron = self._numbers[place.neurons[0]]
        if part.kind == "max":
            return near_rule("near_max", neuron, *read)
        if part.kind == "peak":
            steepness = neurons.attended(place.neurons[0]).scores[0][0][CONSTANT]
            return near_rule("near_greatest", neuron, Fraction(steepness), *read)
        pairs = [record("pair", *pair) for pair in zip(read[1::2], read[2::2], strict=True)]
        return near_rule("near_softmean", neuron, pairs, read[0])

    def _folds(self, names: Sequence[int]) -> list[str]:
        numbers = [self._numbers[name] for name in names]
        return [f"({a}, {b})%positive" for a, b in zip(numbers[::2], numbers[1::2], strict=True)]

    def _curve(self, position: int, place: Place, summand: Summand) -> tuple[object, ...]:
        proof = self._proof
        argument, found = proof.graph.parts[position].arguments[0], proof.gadgets[position]
        gadget = CurveGadget(
            proof.neurons, place, argument.computed(proof.values), argument.span, {}
        )
        hinges = sorted(gadget.relus.items(), key=lambda pair: pair[1].knot)
        ends = [*argument.span, *(hinge.knot for _, hinge in hinges)]
        beyond = max(ends) - min(ends) + 2 * argument.error(proof.errors)
        outer = (on_grid(x, beyond / 4) for x in (min(ends) - beyond, max(ends) + beyond))
        distance = max(found.error, place.error / 64) * (1 + self._margin) - _noise(gadget)
        slope = found.slope * (
            1 + min(self._slope_margin, Fraction(1, 64 if place.folds else 4096))
        )
        scale = max(abs(place.constant), slope * size_of(argument.span), distance)
        bits = _SPARE_BITS + bits_of(scale / distance)
        bits += max(0, -bits_of(self._margin or _MOST_MARGIN))
        function = proof.graph.parts[position].function
        assert function
        proxy_error = _short(distance * self._margin / 4, Fraction(1))
        said = record(
            "Promise",
            _short(distance, self._margin),
            _short(slope, min(self._slope_margin, Fraction(1, 4096))),
            2 * bits if order_of(function) else bits,
            _SERIES_DEGREE if place.folds else _LINE_DEGREE,
            [p for knots in _runs(gadget) for p in proxies(function, knots, proxy_error)],
            proxy_error,
        )
        listed = [
            record("Hinge", self._numbers[name], hinge.rise, hinge.knot, gadget.weights[name])
            for name, hinge in hinges
        ]
        sums = self._series(gadget, place)
        return said, summand.tree, record("Span", *outer), place.constant, listed, sums

    def _series(self, gadget: CurveGadget, place: Place) -> list[CoqTerm]:
        """The squares, in groups that read one pair of hinges."""
        groups: dict[tuple[int, ...], list[int]] = {}
        for name, argument in gadget.arguments.items():
            read = sorted(argument.keys() & gadget.relus, key=lambda h: gadget.relus[h].knot)
            clamp = tuple(read) or next(c for c, group in groups.items() if argument.keys() & group)
            groups.setdefault(clamp, []).append(name)
        folds, series = dict(zip(gadget.squares, place.folds, strict=True)), []
        for clamp, group in groups.items():
            left, right = (gadget.relus[name] for name in clamp)
            squares = []
            for earlier, name in enumerate(group):
                argument = gadget.arguments[name]
                of_x = argument.get(clamp[0], 0) * left.rise * (right.knot - left.knot) / 2
                weights = [argument.get(CONSTANT, 0) + of_x, of_x]
                weights += [Fraction(argument.get(other, 0)) for other in group[:earlier]]
                width = gadget.squares[name].width
                squares.append(record("Square", weights, width, self._folds(folds[name])))
            weights = [Fraction(0), Fraction(0), *(gadget.weights[name] for name in group)]
            neurons, between = [self._numbers[n] for n in clamp], interval((left.knot, right.knot))
            series.append(record("Series", *neurons, left.rise, between, squares, weights))
        return series


def _runs(gadget: CurveGadget) -> Iterator[list[Fraction]]:
    """Runs of knots within the argument's range, between which the gadget is a line."""
    read = {name for argument in gadget.arguments.values() for name in argument}
    clamps = sorted(unit.knot for name, unit in gadget.relus.items() if name in read)
    knots = sorted({unit.knot for unit in gadget.relus.values()})
    ends = [gadget.reach[0], *clamps, gadget.reach[1]]
    for low, high in zip(ends[::2], ends[1::2], strict=False):
        yield [knot for knot in knots if max(low, ends[0]) <= knot <= min(high, ends[-1])]


def _noise(gadget: CurveGadget) -> Fraction:
    """What the folded squares of a curve add to its error."""
    noises: dict[int, Fraction] = {}
    for name, square in gadget.squares.items():
        incoming = sum(abs(w) * noises.get(i, 0) for i, w in gadget.arguments[name].items())
        noises[name] = square.error + square.width * incoming
    return sum((abs(gadget.weights[name]) * noise for name, noise in noises.items()), Fraction(0))


def _short(x: Fraction, margin: Fraction) -> Fraction:
    return on_grid(x, x * margin / 16, ceil) if x and margin else x


def _numbers(network: Transformer) -> list[int]:
    """Coq's number for each of the witness's. It has all heads of a layer equally large."""
    numbers, free = list[int](), count(2 + network.inputs + network.tokens)
    for layer in network.layers:
        if isinstance(layer, Attention):
            for head in layer.heads:
                numbers += [next(free) for _ in range(layer.head_size)][: head.size]
        else:
            numbers += [next(free) for each in layer.affine[:-1] for _ in range(each.W.shape[0])]
    return numbers
