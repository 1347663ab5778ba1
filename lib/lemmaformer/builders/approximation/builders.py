"""The error budget of each construction, and the call to its builder.

The tables get 0.8 ε and everything else 0.1 ε. The last tenth is left for rounding the weights
to floating point, and for the slack of an independent certificate.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from math import ceil, prod
from typing import Any

from flint import ctx

from lemmaformer.builders.approximation.cells import MAX_GROWTH, CellFitter
from lemmaformer.builders.approximation.fits import Target
from lemmaformer.builders.approximation.meshes import Even, Graded, Mesh, Uniform, intervals_of
from lemmaformer.builders.approximation.search import Candidate, MeshSearch, TooLarge
from lemmaformer.checker.bounds.intervals import ZERO, above
from lemmaformer.checker.bounds.polynomials import pack
from lemmaformer.constructions.compact.approximator import compact_network, estimate_size
from lemmaformer.constructions.compact.grids import shifted_grids
from lemmaformer.constructions.polynomials import Grid, multi_indices
from lemmaformer.errors import LimitError
from lemmaformer.network import Transformer
from lemmaformer.network.scalars import ball, exact_text, short_text

MAX_NONZEROS = {"compact": 3_000_000, "paper": 2_000_000}
MAX_DELTA_BITS = 1 << 16

TABLE_SHARE = Fraction(8, 10)
NETWORK_SHARE = Fraction(1, 10)


@dataclass(frozen=True)
class Request:
    """What the user asked for, checked. `norm` is None for the largest error."""

    shape: tuple[int, int]
    eps: Fraction
    degrees: Sequence[int]
    norm: Fraction | None
    progress: Callable[[int, int], None]


@dataclass(frozen=True)
class Built:
    """A network, the choices behind it, and bounds that add up to a bound on its error."""

    network: Transformer
    choices: dict[str, Any]
    budget: dict[str, Fraction]


def build_compact(targets: Sequence[Target], request: Request) -> Built:
    """The smallest compact network that the search finds."""
    shape = request.shape
    dimension, tolerance = prod(shape), NETWORK_SHARE * request.eps
    fitter = CellFitter(targets, dimension, TABLE_SHARE * request.eps)
    swing = max(t.high for t in targets) - min(t.low for t in targets)

    def size(candidate: Candidate) -> int:
        magnitudes = {
            a: min(above(candidate.magnitudes.get(pack(a), ZERO)), MAX_GROWTH * swing)
            for a in fitter.exponents(set(candidate.magnitudes))
        }
        magnitudes[(0,) * dimension] = swing + tolerance
        return estimate_size(
            shape,
            candidate.mesh.resolution,
            list(magnitudes),
            outputs=len(targets),
            tolerance=tolerance,
            magnitude=magnitudes,
        )

    def grids(mesh: Mesh) -> Sequence[Grid]:
        return shifted_grids(mesh.resolution)

    best = _smallest("compact", fitter, size, grids, Even((0,) * dimension), request)
    tables, error = fitter.tables(grids(best.mesh), best.degree)
    network = compact_network(shape, tables, tolerance=tolerance)
    degree = max(map(sum, tables[0].exponents))
    budget = {"polynomials": error, "products and rounding": tolerance}
    return Built(network, _choices("compact", degree, best.mesh, len(tables)), budget)


def build_paper(targets: Sequence[Target], request: Request) -> Built:
    """Theorem 2's network, or Theorem 1's for a finite norm, from Taylor polynomials."""
    # Imported here, since only the paper's constructions need sympy, which is slow to load.
    from lemmaformer.constructions import approximator, uniform_approximator
    from lemmaformer.constructions.minimax.budget import estimate_nonzeros, strip_magnitude

    shape, t = request.shape, request.norm
    dimension, share = prod(shape), NETWORK_SHARE * request.eps / 2
    accuracy = min(share, Fraction(1, 2))
    fitter = CellFitter(targets, dimension, TABLE_SHARE * request.eps, taylor=True)
    swing = max(Fraction(1), *(target.high - target.low for target in targets))

    def size(candidate: Candidate) -> int:
        return estimate_nonzeros(
            shape,
            K=intervals_of(candidate.mesh)[0],
            degree=candidate.degree,
            rows=1 if len(targets) == 1 else shape[0],
            accuracy=accuracy / swing**2,
            uniform=t is None,
        )

    def grids(mesh: Mesh) -> Sequence[Grid]:
        return [Grid.at_corners(dimension, intervals_of(mesh)[0])]

    best = _smallest("paper", fitter, size, grids, Uniform(2, dimension), request)
    exponents = multi_indices(dimension, best.degree)
    (table,), error = fitter.tables(grids(best.mesh), best.degree, exponents)
    budget = {"polynomials": error, "products and lookup": accuracy}

    if t is None:

        def shifts(delta: Fraction) -> Fraction:
            return max(target.modulus(delta) for target in targets)

        delta = _largest_delta(shifts, share, Fraction(1, 3 * intervals_of(best.mesh)[0]))
        network = uniform_approximator(shape, table, delta=delta, accuracy=accuracy)
        budget["shifts by delta"] = shifts(delta)
        return Built(
            network, _choices("paper", best.degree, best.mesh, 3**dimension, delta), budget
        )

    # The strips have measure at most D δ. Minkowski's inequality adds their norm to the rest.
    worst = strip_magnitude(shape, table) + max(max(-f.low, f.high) for f in targets)

    def strips(delta: Fraction) -> Fraction:
        with ctx.workprec(96):
            return worst * above(ball(dimension * delta) ** ball(1 / t))

    delta = _largest_delta(strips, share, Fraction(1, 2))
    network = approximator(shape, table, delta=delta, accuracy=accuracy)
    budget["strips"] = strips(delta)
    return Built(network, _choices("paper", best.degree, best.mesh, 1, delta), budget)


def _smallest(
    construction: str,
    fitter: CellFitter,
    size: Callable[[Candidate], int],
    grids: Callable[[Mesh], Sequence[Grid]],
    start: Mesh,
    request: Request,
) -> Candidate:
    limit = MAX_NONZEROS[construction]
    try:
        search = MeshSearch(fitter, size, grids, limit, request.progress)
        return search.smallest(start, request.degrees)
    except TooLarge as error:
        smallest = error.smallest
    simpler = "use fewer variables" if len(fitter.variables) > 1 else "simplify the function"
    remedies = ["Raise --eps", "use a smaller --shape" if construction == "paper" else simpler]
    remedies += ["leave out --smoothness"] * (len(request.degrees) == 1)
    remedies += ["use --construction compact"] * (construction == "paper")
    raise LimitError(
        f"the network would have about {Decimal(smallest.size):.1e} nonzero weights or more, and "
        f"the limit is {limit:,} (smallest found: degree {smallest.degree}, cells: "
        f"{short_text(prod(intervals_of(smallest.mesh)), 2)}). "
        f"{', '.join(remedies[:-1])}, or {remedies[-1]}."
    )


def _choices(
    construction: str, degree: int, mesh: Mesh, copies: int, delta: Fraction | None = None
) -> dict[str, Any]:
    """As plain data, which survives the weight file."""
    return {
        "construction": construction,
        "degree": degree,
        "intervals": intervals_of(mesh),
        "graded": isinstance(mesh, Graded),
        "copies": copies,
        "delta": delta and exact_text(delta),
    }


def _largest_delta(
    cost: Callable[[Fraction], Fraction], share: Fraction, most: Fraction
) -> Fraction:
    """The largest power of two, up to `most`, whose cost is within its share."""
    passing = ceil(1 / most - 1).bit_length()
    failing = passing - 1
    while cost(Fraction(1, 1 << passing)) > share:
        if passing >= MAX_DELTA_BITS:
            raise LimitError(
                f"the paper's strips would be narrower than 2^-{MAX_DELTA_BITS}, which is the "
                "limit. Raise --eps, lower --norm, or use --construction compact."
            )
        failing, passing = passing, min(2 * passing, MAX_DELTA_BITS)
    bits = bisect_left(
        range(passing), True, failing + 1, key=lambda k: cost(Fraction(1, 1 << k)) <= share
    )
    return Fraction(1, 1 << bits)
