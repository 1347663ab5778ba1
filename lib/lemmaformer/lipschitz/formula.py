"""Formulas made of planes, minima, maxima, sums and means over the context, and their weights.

Every plane gets a coordinate of the lift. The rest happens in place:

- The neuron e_k − e_l with τ = 1 subtracts ReLU(x_k − x_l) from x_k and adds it to x_l, which
  leaves the minimum in k and the maximum in l. Here ‖W‖₂² = 2, so τ is exactly on its bound.
- The neurons ±(e_k − e_l) with τ = ½ leave the average in both. Here ‖W‖₂² = 4, on the bound
  again. A sum is the average of its two parts, each built at twice the scale.
- A mean gets a coordinate that the lift leaves at 0. The one attention layer has A = −R/η, where
  R maps the coordinates of the potentials into those empty ones. Every score ⟨x, Ay⟩ is then 0,
  so the layer adds exactly ∫Ry dμ. That holds for every η, and a large η is an admissible one.

Neurons of one layer touch separate coordinates, so the layer's norm is that of one pair.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import mul
from typing import Any, TypeAlias

from lemmaformer.network import Affine, Matrix
from lemmaformer.network.boxes import Box
from lemmaformer.network.lipschitz.layers import InContextAttention, Layer, Mlp
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer

Number: TypeAlias = Any
"""An exact rational of any type."""

Vector: TypeAlias = Sequence[Number]


def dot(u: Vector, v: Vector) -> Number:
    """Return the inner product."""
    return sum(map(mul, u, v))


@dataclass(frozen=True)
class Plane:
    """⟨slope, x⟩ + offset, where x is the query or, inside a `Mean`, a context token."""

    slope: Vector
    offset: Number

    @classmethod
    def through(cls, point: Vector, height: Number, slope: Vector) -> "Plane":
        """Build the plane of a given slope and a given height above a point."""
        return cls(tuple(slope), height - dot(slope, point))


@dataclass(frozen=True, eq=False)
class Mean:
    """Σ c·∫φ dμ over the terms (c, φ). A potential φ holds no `Mean`, and is built only once."""

    terms: Sequence[tuple[Number, "Formula"]]


@dataclass(frozen=True, eq=False)
class Min:
    """The least of its parts."""

    parts: Sequence["Formula"]


@dataclass(frozen=True, eq=False)
class Max:
    """The greatest of its parts."""

    parts: Sequence["Formula"]


@dataclass(frozen=True, eq=False)
class Sum:
    """The sum of its parts."""

    parts: Sequence["Formula"]


Formula: TypeAlias = Plane | Mean | Min | Max | Sum

_FOLDS: dict[type, Any] = {Min: min, Max: max, Sum: sum}


def value(formula: Formula, x: Vector, integral: Callable[[Formula], Number]) -> Number:
    """Evaluate a formula at x, given the integral of each potential over the context."""
    if isinstance(formula, Plane):
        return dot(formula.slope, x) + formula.offset
    if isinstance(formula, Mean):
        return sum(c * integral(potential) for c, potential in formula.terms)
    return _FOLDS[type(formula)]([value(part, x, integral) for part in formula.parts])


def realize(formula: Formula, domain: Box, **notes: Any) -> LipschitzTransformer:
    """Build a network that equals the formula at every context and query, in the domain or not."""
    return realize_combinations([formula], Matrix.identity(1), domain, **notes)


def realize_combinations(
    formulas: Sequence[Formula], weights: Matrix, domain: Box, **notes: Any
) -> LipschitzTransformer:
    """Build a network whose outputs are a matrix of weights times the column of the formulas."""
    layout = _Coordinates()
    results = [layout.place(formula, 1, layout.after)[1] for formula in formulas]
    width, planes = len(layout.planes), layout.planes
    lift = Affine(
        Matrix(
            (width, len(domain)),
            {(k, j): w for k, plane in enumerate(planes) for j, w in enumerate(plane.slope)},
        ),
        Matrix.column(plane.offset for plane in planes),
    )
    layers: list[Layer] = [*_mlps(layout.before, width)]
    if layout.means:
        layers.append(_averaging(Matrix((width, width), layout.means), lift, domain))
    layers += _mlps(layout.after, width)
    outputs = weights.shape[0]
    placed = {(i, results[k]): w for (i, k), w in weights.entries.items()}
    readout = Affine(Matrix((outputs, width), placed), Matrix((outputs, 1)))
    return LipschitzTransformer(lift, layers, readout, domain=domain, **notes)


# The pairs of coordinates to combine, by round and by whether they are averaged or sorted.
_Schedule: TypeAlias = dict[tuple[int, bool], list[tuple[int, int]]]


class _Coordinates:
    """Gives out coordinates, and schedules the neurons before and after the attention layer."""

    def __init__(self) -> None:
        self.planes: list[Plane] = []
        self.means: dict[tuple[int, int], Number] = defaultdict(int)
        self.potentials: dict[Formula, int] = {}
        self.before: _Schedule = defaultdict(list)
        self.after: _Schedule = defaultdict(list)

    def place(self, formula: Formula, scale: int, schedule: _Schedule) -> tuple[int, int]:
        """Return the round after which scale·formula is ready, and its coordinate."""
        if isinstance(formula, Plane):
            self.planes.append(Plane([scale * w for w in formula.slope], scale * formula.offset))
            return 0, len(self.planes) - 1
        if isinstance(formula, Mean):
            _, empty = self.place(Plane((), 0), scale, schedule)
            for c, potential in formula.terms:
                if potential not in self.potentials:
                    _, self.potentials[potential] = self.place(potential, 1, self.before)
                self.means[empty, self.potentials[potential]] += scale * c
            return 0, empty
        parts, averaged = formula.parts, isinstance(formula, Sum)
        if averaged and len(parts) > 1:
            half = len(parts) // 2
            parts, scale = (Sum(parts[:half]), Sum(parts[half:])), 2 * scale
        # Combining the two parts that are ready first gives the shallowest tree.
        ready = sorted(self.place(part, scale, schedule) for part in parts)
        while len(ready) > 1:
            (_, low), (turn, high) = heapq.heappop(ready), heapq.heappop(ready)
            schedule[turn, averaged].append((low, high))
            heapq.heappush(ready, (turn + 1, high if isinstance(formula, Max) else low))
        return ready[0]


def _mlps(schedule: _Schedule, width: int) -> list[Mlp]:
    layers = []
    for (_, averaged), pairs in sorted(schedule.items()):
        neurons = [*pairs, *(pair[::-1] for pair in pairs if averaged)]
        signs = Fraction(1), Fraction(-1)
        entries = {
            (i, k): sign
            for i, pair in enumerate(neurons)
            for k, sign in zip(pair, signs, strict=True)
        }
        W, b = Matrix((len(neurons), width), entries), Matrix((len(neurons), 1))
        layers.append(Mlp(W, b, Fraction(1, 2) if averaged else 1))
    return layers


def _averaging(R: Matrix, lift: Affine, domain: Box) -> InContextAttention:
    """Return the layer that adds ∫Ry dμ, with η so large that η·sup‖Ay‖² ≤ 2, as in Lemma 2.

    The layers before it fix 0 and are 1-Lipschitz, so ‖y‖ is at most its value after the lift.
    """
    corner = [max(-low, high) for low, high in domain]
    largest = [
        abs(lift.b[k, 0]) + sum(abs(w) * corner[j] for j, w in lift.W.by_row.get(k, ()))
        for k in range(R.shape[0])
    ]
    entries = list(R.entries.values())
    # η·‖Ay‖² = ‖Ry‖²/η. A power of two keeps η·A exact in floating point too.
    eta = 2 ** int(dot(entries, entries) * dot(largest, largest) / 2).bit_length()
    return InContextAttention(Matrix(R.shape, {at: -w / eta for at, w in R.entries.items()}), eta)
