"""Sharing the error out among the parts.

A part's sensitivity is how far the output moves for each unit of that part's error. It follows
from the slopes of later gadgets, so the gadgets are chosen from the output backwards. The total
size is least when each part's share, sensitivity * error, is in proportion to its price: the
weights that it pays to be e times as accurate.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import log

from lemmaformer.builders.compiler.curves import Fitter
from lemmaformer.builders.compiler.gadget import Gadget
from lemmaformer.builders.compiler.layout import rounded_up
from lemmaformer.builders.compiler.squares import FOLD_COST, Folded
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.rewriting.graph import Graph, Part
from lemmaformer.errors import LimitError
from lemmaformer.network.boxes import size_of

_TINY = 1e-300
_RESCALINGS = 4
_EXACT_COST = 4
_PEAK_PRICE = 0.5
_INEXACT = ("square", "curve", "peak")


@dataclass(frozen=True)
class Choice:
    """A part's gadget: the folds of a square, a curve's plan, or the factor of a peak's scores."""

    gadget: Folded | Gadget | Fraction | None = None
    cost: float = _EXACT_COST
    price: float = 0
    error: float = 0
    slope: float = 1


@dataclass(frozen=True)
class Plan:
    """A choice for each part, the error that each part then has, and the output's."""

    choices: Sequence[Choice]
    errors: Sequence[float]
    error: float

    @property
    def cost(self) -> float:
        return sum(choice.cost for choice in self.choices)


class Planner:
    """Plans for graphs whose output may err by `allowed`."""

    def __init__(self, allowed: float) -> None:
        self.allowed = allowed
        self._fitters: dict[tuple[object, ...], Fitter] = {}

    def rough(self, graph: Graph) -> Plan:
        """The plan in which all shares are equal."""
        return self._plan(graph, [part.kind in _INEXACT for part in graph.parts], self.allowed)

    def refined(self, graph: Graph, rough: Plan) -> Plan:
        """Share by price. Gadgets come in steps and leave some over, so scale the shares up."""
        prices, plans = [choice.price for choice in rough.choices], [rough]
        spent, too_little, too_much = self.allowed, 0.0, float("inf")
        for _ in range(_RESCALINGS if any(prices) else 0):
            plans.append(plan := self._plan(graph, prices, spent))
            if 0.97 * self.allowed < plan.error <= self.allowed:
                break
            if plan.error <= self.allowed:
                too_little = spent
            else:
                too_much = spent
            spent *= 0.99 * self.allowed / max(plan.error, self.allowed / 64)
            if not too_little < spent < too_much:
                spent = (too_little + too_much) / 2
        within = [plan for plan in plans if plan.error <= self.allowed]
        if not within:
            raise LimitError("no way was found to share the error out among its parts.")
        return min(within, key=lambda plan: plan.cost)

    def _plan(self, graph: Graph, prices: Sequence[float], spent: float) -> Plan:
        sensitivity, rate = [0.0] * len(graph.parts), spent / (sum(prices) or 1)
        for output in graph.outputs:
            for i, w in output.weights:
                sensitivity[i] = max(sensitivity[i], abs(float(w)))
        choices, layer_costs = [Choice()] * len(graph.parts), _layer_costs(graph)
        for index in reversed(range(len(graph.parts))):
            part = graph.parts[index]
            if prices[index]:
                tolerance = min(rate * prices[index] / (sensitivity[index] or _TINY), 1 / _TINY)
                tokens = max(graph.domain.max_tokens or 0, graph.domain.shape[1])
                choices[index] = self._choose(part, tolerance, tokens, layer_costs[index])
            for i, gain in _gains(part, choices[index].slope).items():
                sensitivity[i] += sensitivity[index] * gain
        errors: list[float] = []
        for part, choice in zip(graph.parts, choices, strict=True):
            incoming = [float(argument.error(errors)) for argument in part.arguments]
            errors.append(choice.error + float(part.passed_on(incoming, choice.slope)))
        return Plan(choices, errors, max(float(q.error(errors)) for q in graph.outputs))

    def _choose(self, part: Part, tolerance: float, tokens: int, layer_cost: float) -> Choice:
        if not tolerance > _TINY:
            raise LimitError(f"the part {part} would need an error below {_TINY}.")
        if part.kind == "peak":
            sharpness = rounded_up(log(tokens) / tolerance)
            return Choice(sharpness, price=_PEAK_PRICE, error=log(tokens) / float(sharpness))
        if part.function is None:
            folded = Folded.within(2 * rounded_up(size_of(part.arguments[0].span)), tolerance)
            cost, price = folded.cost + layer_cost * folded.folds, (FOLD_COST + layer_cost) / log(4)
            return Choice(folded, cost, price, float(folded.error), float(folded.width))
        gadget = self._fitter(part.function).cheapest(tolerance, layer_cost)
        if gadget is None:
            raise LimitError(f"no gadget was found for {part} within {tolerance:.1e}.")
        cost = gadget.cost + _EXACT_COST + layer_cost * gadget.layers
        return Choice(gadget, cost, gadget.price, gadget.error, gadget.slope)

    def _fitter(self, function: Expression) -> Fitter:
        key = function.steps, function.box[0]
        if key not in self._fitters:
            self._fitters[key] = Fitter(function)
        return self._fitters[key]


def _layer_costs(graph: Graph) -> list[float]:
    """For each part, about how many values wait while it works, shared with the parts beside it."""
    ranks: list[int] = []
    for part in graph.parts:
        read = (ranks[i] for argument in part.arguments for i, _ in argument.weights)
        ranks.append(max(read, default=0) + (part.kind in _INEXACT))
    top = max(ranks, default=0) + 1
    readers = [(q, ranks[i]) for i, part in enumerate(graph.parts) for q in part.arguments]
    # The terms of a sum are added up early, so they wait as one value, that of the earliest.
    needed_until = list(ranks)
    for quantity, rank in [*readers, *((q, top) for q in graph.outputs)]:
        for i in sorted((i for i, _ in quantity.weights), key=ranks.__getitem__)[:1]:
            needed_until[i] = max(needed_until[i], rank)
    waiting = Counter(r for a, b in zip(ranks, needed_until, strict=True) for r in range(a + 1, b))
    working = Counter(
        r for r, part in zip(ranks, graph.parts, strict=True) if part.kind in _INEXACT
    )
    return [waiting[rank] / (working[rank] or 1) for rank in ranks]


def _gains(part: Part, slope: float) -> dict[int, float]:
    """How far the part moves for each unit of an earlier part's error."""
    gains: dict[int, float] = {}
    for k, argument in enumerate(part.arguments):
        unit = [float(j == k) for j in range(len(part.arguments))]
        factor = float(part.passed_on(unit, slope))
        for i, w in argument.weights:
            gain, before = factor * abs(float(w)), gains.get(i, 0)
            gains[i] = max(before, gain) if part.kind == "max" else before + gain
    return gains
