"""The Wasserstein distance W₁ between two contexts, enclosed, with a solution of its dual.

SciPy proposes a transport plan and dual prices in floating point. Both are then made rigorous in
integers. Each distance is rounded up where mass may be added and down where it may be taken back.
Bellman–Ford relaxation repairs the prices; if it meets a cycle of negative cost, the plan was not
optimal, and mass is moved round that cycle. In the end the plan bounds W₁ from above and the
prices bound it from below. In one dimension nothing is rounded, and the bounds are equal.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from lemmaformer.errors import LimitError
from lemmaformer.network.lipschitz.anchors import Token, as_points

BITS = 64
MAX_PAIRS = 250_000

Measure = Mapping[Token, Fraction]
"""The mass on each distinct token."""


@dataclass(frozen=True)
class Transport:
    """Bounds on W₁(μ, ν), at most 3·2^(−BITS) apart, and the prices that give the lower one.

    `sources` prices the tokens where μ has more mass, and `sinks` those where ν has. A sink's
    price exceeds a source's by at most their distance plus 2^(−BITS).
    """

    lower: Fraction
    upper: Fraction
    sources: dict[Token, Fraction]
    sinks: dict[Token, Fraction]


def wasserstein(first: Iterable[Any], second: Iterable[Any]) -> tuple[Fraction, Fraction]:
    """Enclose W₁ between two lists of equally weighted tokens, in bounds less than 1e-18 apart.

    >>> wasserstein([[0], [1]], [["1/3"]])
    (Fraction(1, 2), Fraction(1, 2))
    """
    contexts = [list(first), list(second)]
    points = as_points((context, context[0] if context else ()) for context in contexts)
    result = transport(*(empirical(point.context) for point in points))
    return result.lower, result.upper


def empirical(context: Sequence[Token]) -> Measure:
    """Return the measure that gives every token of a context the same mass."""
    return {y: Fraction(count, len(context)) for y, count in sorted(Counter(context).items())}


def transport(mu: Measure, nu: Measure) -> Transport:
    """Solve the transport problem from μ to ν, for the Euclidean distance."""
    surplus = {y: mu.get(y, 0) - nu.get(y, 0) for y in {**mu, **nu}}
    sources = [y for y, mass in surplus.items() if mass > 0]
    sinks = [y for y, mass in surplus.items() if mass < 0]
    if not sources:
        return Transport(Fraction(0), Fraction(0), {}, {})
    if len(sources) * len(sinks) > MAX_PAIRS:
        raise LimitError(
            f"comparing contexts of {len(sources):,} and {len(sinks):,} distinct tokens is past "
            f"the limit of {MAX_PAIRS:,} pairs of tokens. Use shorter contexts."
        )
    grains = math.lcm(*(mass.denominator for mass in surplus.values()))
    masses = [abs(int(surplus[y] * grains)) for y in sources + sinks]
    ticks = math.lcm(*(x.denominator for y in surplus for x in y)) << BITS
    starts, ends = ([[int(x * ticks) for x in y] for y in side] for side in (sources, sinks))
    squares = [[sum((a - b) ** 2 for a, b in zip(p, q, strict=True)) for p in ends] for q in starts]
    down = [[math.isqrt(square) for square in row] for row in squares]
    up = [[math.isqrt(square - 1) + 1 for square in row] for row in squares]

    plan, prices = _propose(down, masses)
    while cycle := _relax(plan, prices, down, up):
        _reroute(plan, cycle)

    n = len(sources)
    worth = [mass * price for mass, price in zip(masses, prices, strict=True)]
    exact = [Fraction(price - prices[0], ticks) for price in prices]
    return Transport(
        Fraction(max(sum(worth[n:]) - sum(worth[:n]) - grains * (up != down), 0), grains * ticks),
        Fraction(sum(mass * up[s][t - n] for (s, t), mass in plan.items()), grains * ticks),
        dict(zip(sources, exact[:n], strict=True)),
        dict(zip(sinks, exact[n:], strict=True)),
    )


# Below, the sources are the nodes 0 … n − 1 and the sinks follow. A plan maps (source, sink) to
# a positive mass.
Coupling = dict[tuple[int, int], int]


def _propose(costs: list[list[int]], masses: list[int]) -> tuple[Coupling, list[int]]:
    from scipy import sparse  # It is slow to load, and `info` needs only this package's constants.
    from scipy.optimize import linprog

    n, m, largest = len(costs), len(costs[0]), max(map(max, costs))
    leaving = sparse.kron(sparse.eye_array(n), np.ones((1, m)))
    arriving = sparse.kron(np.ones((1, n)), sparse.eye_array(m))
    marginals = sparse.vstack([leaving, arriving])
    scaled = [cost / largest for row in costs for cost in row]
    # The simplex method ends on a vertex, and with whole masses the vertices are whole.
    solution = linprog(scaled, A_eq=marginals, b_eq=masses, method="highs-ds")
    if not solution.success or list(marginals @ (flow := np.rint(solution.x))) != masses:
        raise ArithmeticError(f"SciPy gave no feasible transport plan: {solution.message}")
    plan = {(int(k) // m, n + int(k) % m): int(flow[k]) for k in np.flatnonzero(flow)}
    duals = [int(Fraction(dual) * largest) for dual in solution.eqlin.marginals]
    return plan, [-dual for dual in duals[:n]] + duals[n:]


def _relax(
    plan: Coupling, prices: list[int], down: list[list[int]], up: list[list[int]]
) -> list[int]:
    """Lower the prices until they fit the plan, or return the nodes of a negative cycle."""
    n = len(up)
    cause: dict[int, int] = {}
    lowered = set(range(n))
    while lowered:
        for s in sorted(lowered):
            for t, cost in enumerate(up[s], n):
                if prices[s] + cost < prices[t]:
                    prices[t], cause[t] = prices[s] + cost, s
        lowered = set()
        for s, t in plan:
            if prices[t] - down[s][t - n] < prices[s]:
                prices[s], cause[s] = prices[t] - down[s][t - n], t
                lowered.add(s)
        if cycle := _cycle(cause):
            return cycle
    return []


def _cycle(cause: dict[int, int]) -> list[int]:
    """Find nodes of which each is caused by the next, and the last by the first."""
    seen: set[int] = set()
    for node in cause:
        path = []
        while node in cause and node not in seen:
            seen.add(node)
            path.append(node)
            node = cause[node]
        if node in path:
            return path[path.index(node) :]
    return []


def _reroute(plan: Coupling, cycle: list[int]) -> None:
    steps = list(zip(cycle, cycle[1:] + cycle[:1], strict=True))
    moved = min(plan[s, t] for s, t in steps if s < t)
    for node, cause in steps:
        if node > cause:
            plan[cause, node] = plan.get((cause, node), 0) + moved
        elif plan[node, cause] > moved:
            plan[node, cause] -= moved
        else:
            del plan[node, cause]
