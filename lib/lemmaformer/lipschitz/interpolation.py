"""A 1-Lipschitz Transformer through given values: the proof of Theorem 3, carried out.

Anchors z_i = (μ_i, x_i) with values v_i lie at distances D_ij = W₁(μ_i, μ_j) + ‖x_i − x_j‖. For
v_j < v_i, let φ be a Kantorovich potential from μ_i to μ_j and u the unit vector from x_i to x_j.
The separator

    g_ij(μ, x) = v_i − t·[∫φ d(μ − μ_i) + ⟨u, x − x_i⟩],    t = (v_i − v_j)/D_ij ≤ 1,

is 1-Lipschitz in x and in W₁, and takes the values v_i and v_j at the two anchors. For v_j ≥ v_i
the constant v_i will do. So h_i = min_j g_ij equals v_i at z_i and is at most v_j at each z_j,
and max_i h_i meets every anchor. Minima and maxima keep the Lipschitz constant.

Three things keep the network narrow. A separator, or a whole h_i, is dropped if the others do its
work. Where the contexts' means lie far enough apart, φ is linear and costs no coordinate of its
own. And each potential is built once, however many separators use it.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq

from lemmaformer.errors import InputError, LimitError
from lemmaformer.lipschitz.cover import cover
from lemmaformer.lipschitz.formula import (
    Formula,
    Max,
    Mean,
    Min,
    Number,
    Plane,
    Sum,
    Vector,
    dot,
    realize,
    value,
)
from lemmaformer.lipschitz.potential import (
    SLACK,
    direction,
    height,
    kantorovich,
    quick,
)
from lemmaformer.lipschitz.transport import Measure, empirical, transport
from lemmaformer.network.arguments import Progress
from lemmaformer.network.boxes import Box
from lemmaformer.network.lipschitz.anchors import Anchor, as_anchors
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer, as_box, contains
from lemmaformer.network.scalars import rational, short_text

MAX_ANCHORS = 2_000
MAX_MAGNITUDE = 10**100
EXCESS = Fraction(1, 10**10)
"""By how much two values may differ beyond their distance, as typed decimals do."""


class TooSteep(InputError):
    """Two anchors, counted from 0, whose values no 1-Lipschitz function takes."""

    def __init__(self, message: str, pair: tuple[int, int] = (0, 0)) -> None:
        super().__init__(message)
        self.pair = pair


def interpolate(
    anchors: Iterable[Any], *, domain: Any = None, progress: Progress | None = None
) -> LipschitzTransformer:
    """Build a network that is 1-Lipschitz in the query and in W₁, and meets each anchor to 1e-9.

    An anchor is a (context, query, value) tuple, or a dictionary with those keys. The domain, a
    pair of bounds for each coordinate, is the anchors' bounding box unless given.
    `progress(done, total)` is called as anchors are met.

    >>> from lemmaformer.lipschitz import forward
    >>> network = interpolate([([[0], [2]], [0], 0.5), ([[1]], [0], 0)])
    >>> forward(network, [[0], [1], [1], [2]], [0])
    [Fraction(1, 4)]
    """
    exact = as_anchors(anchors, limit=MAX_ANCHORS)
    box = _domain(exact, domain)
    return realize(max_min(exact, progress), box, meta={"anchors": len(exact)})


def _domain(anchors: Sequence[Anchor], given: Any) -> Box:
    columns = zip(*(y for a in anchors for y in (*a.context, a.query)), strict=True)
    hull = tuple((min(column), max(column)) for column in columns)
    box = hull if given is None else as_box(given, len(hull))
    for k, (context, query, v) in enumerate(anchors, 1):
        if not contains(box, (*context, query)):
            raise InputError(
                f"anchor {k} has a token or a query outside the domain. Widen the domain, or leave "
                "it out to get the anchors' bounding box."
            )
        if max(abs(x) for y in (*context, query, [v]) for x in y) > MAX_MAGNITUDE:
            raise LimitError(f"anchor {k} has a number past the limit of 1e100 in size. Rescale.")
    return box


class _Context:
    """A measure that remembers its integrals."""

    def __init__(self, measure: Measure) -> None:
        self.measure = measure
        tokens, masses = [quick(y) for y in measure], quick(measure.values())
        self.mean = tuple(dot(masses, column) for column in zip(*tokens, strict=True))
        self.integral = cache(lambda phi: dot(masses, [height(phi, y) for y in tokens]))


class _Site(NamedTuple):
    number: int
    mu: _Context
    x: Vector
    v: Number

    def at(self, formula: Formula) -> Number:
        return value(formula, self.x, self.mu.integral)


def max_min(anchors: Sequence[Anchor], progress: Progress | None = None) -> Max:
    """Return the formula max_i min_j g_ij, without the separators that it does not need."""
    shared = cache(lambda items: _Context(dict(items)))
    sites = [
        _Site(k, shared(tuple(empirical(context).items())), quick(query), mpq(v))
        for k, (context, query, v) in enumerate(anchors)
    ]
    separators = _Separators(len(sites[0].x))
    means, queries, values = (
        np.array(column, dtype=float)
        for column in zip(*((z.mu.mean, z.x, z.v) for z in sites), strict=True)
    )

    def row(top: _Site) -> Min:
        # A separator towards the steepest descent tends to pass under the other anchors as well.
        # Floating point chooses only this order.
        i = top.number
        run = sum(np.linalg.norm(side - side[i], axis=1) for side in (means, queries))
        order = np.argsort(np.arctan2(values - values[i], run), kind="stable")
        return Min(
            cover(
                (sites[j] for j in order),
                make=lambda z: separators.between(top, z),
                serves=lambda g, z: z.at(g) <= z.v + SLACK,
            )
        )

    def highest_first() -> Iterator[_Site]:
        for done, site in enumerate(sorted(sites, key=lambda z: -z.v), 1):
            yield site
            if progress:
                progress(done, len(sites))

    return Max(
        cover(
            highest_first(),
            make=row,
            serves=lambda h, z: all(z.at(g) >= z.v - SLACK for g in h.parts),
        )
    )


class _Separators:
    """Builds separators that share their potentials."""

    def __init__(self, dimension: int) -> None:
        self.flat = (0,) * dimension
        self.one = Max([Plane(self.flat, 1)])
        units = np.eye(dimension, dtype=int).tolist()
        self.axes: list[Formula] = [Max([Plane(tuple(e), 0)]) for e in units]
        self.potentials: dict[tuple[_Context, _Context], tuple[int, Formula]] = {}

    def between(self, top: _Site, low: _Site) -> Formula:
        """Return a 1-Lipschitz formula that equals v at `top` and is at most v at `low`."""
        drop, u = top.v - low.v, direction(top.x, low.x)
        if drop <= 0:
            return Plane(self.flat, top.v)

        def gain(terms: list[tuple[Number, Formula]]) -> Number:
            probe = Sum([Mean(terms), Plane(u, 0)])
            return low.at(probe) - top.at(probe)

        slope = direction(top.mu.mean, low.mu.mean)
        terms = [(w, axis) for w, axis in zip(slope, self.axes, strict=True) if w]
        if gain(terms) < drop - SLACK and top.mu is not low.mu:
            terms = [self._potential(top.mu, low.mu)]
        # A gain falls short of the distance by less than 4·SLACK.
        if drop > gain(terms) + 4 * SLACK + EXCESS:
            raise _refusal(top, low)
        t = drop / max(drop, gain(terms))

        mean = Mean([(-t * c, phi) for c, phi in terms])
        plane = Plane.through(top.x, top.v - top.at(mean), [-t * w for w in u])
        if not terms:
            return plane
        return Sum([mean, plane]) if any(u) else Mean([*mean.terms, (plane.offset, self.one)])

    def _potential(self, mu: _Context, nu: _Context) -> tuple[int, Formula]:
        if (mu, nu) not in self.potentials:
            phi = kantorovich(transport(mu.measure, nu.measure))
            self.potentials[mu, nu], self.potentials[nu, mu] = (1, phi), (-1, phi)
        return self.potentials[mu, nu]


def _refusal(top: _Site, low: _Site) -> TooSteep:
    first, second = sorted((top.number, low.number))
    names = f"anchors {first + 1} and {second + 1} (counted from 1)"
    queries = ({tuple(map(rational, z.x)): Fraction(1)} for z in (top, low))
    distance = transport(top.mu.measure, low.mu.measure).upper + transport(*queries).upper
    drop = top.v - low.v
    if distance == 0:
        message = (
            f"{names} have the same context and query, but values {short_text(drop, 12)} apart: "
            "their ratio is infinite. Remove one of them, or give them the same value."
        )
    else:
        message = (
            f"no 1-Lipschitz function takes the values of {names}: they differ by "
            f"{short_text(drop, 12)} at a distance of {short_text(distance, 12)} (W1 between the "
            f"contexts plus the distance between the queries), a ratio of "
            f"{short_text(drop / distance, 12)}, or {short_text(drop - distance, 3)} too much. "
            "Bring these values closer, or scale all values down."
        )
    return TooSteep(message, (first, second))
