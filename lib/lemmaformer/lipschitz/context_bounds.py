"""Lipschitz constants of a Lipschitz Transformer, in the query and in W₁, from its weights.

The notebook `extensions/context-constant` proves the rules. Bounds are carried through the layers
for the token as a whole, and for each of its coordinates.

- The whole. No certified layer stretches a token. Attention moves it by at most c·W₁ when the
  context changes, where c = η‖A‖(1 + s)eˢ and s bounds how far the scores of one query differ.
- The coordinates. A neuron that shares no coordinate with another is followed exactly, and so is
  attention whose scores are all 0. Any other layer hands its coordinates the bounds of the whole.

Every bound is the upper end of an Arb ball.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate
from typing import Any, TypeAlias

from flint import arb

from lemmaformer.capacity.measured import BALLS, round_up
from lemmaformer.errors import InputError
from lemmaformer.evaluate import passes
from lemmaformer.network import Matrix
from lemmaformer.network.lipschitz.layers import InContextAttention, Mlp
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer

SparseRow: TypeAlias = Sequence[tuple[int, Any]]

_MAX_LOGARITHM = 10**17
"""A `Decimal` cannot hold much more."""


@dataclass(frozen=True)
class Constants:
    """On the domain, ‖Λ(μ, x) − Λ(μ′, x′)‖₂ ≤ context·W₁(μ, μ′) + query·‖x − x′‖₂.

    Both are rounded up to four digits. One past exp(10¹⁷) is infinite.
    """

    query: Decimal
    context: Decimal


def constants(network: LipschitzTransformer) -> Constants:
    """Bound a network's Lipschitz constants, for contexts of every length in its domain.

    >>> from lemmaformer.lipschitz import interpolate
    >>> constants(interpolate([([[0], [2]], [0], 0.5), ([[1]], [0], 0)]))
    Constants(query=Decimal('0'), context=Decimal('0.5000'))
    """
    if not isinstance(network, LipschitzTransformer):
        raise InputError(
            f"these constants are for a whole LipschitzTransformer, not a {type(network).__name__}."
        )
    if not has_constants(network):
        raise InputError("attention has no Lipschitz constant without a domain. Give it one.")
    with BALLS.active():
        bounds = _Bounds(network)
        for layer, centre in zip(network.layers, _centres(network), strict=True):
            if isinstance(layer, Mlp):
                bounds.descend(layer)
            else:
                bounds.attend(layer, centre)
        return Constants(*map(_decimal, bounds.read(network.readout.W)))


def has_constants(network: LipschitzTransformer) -> bool:
    """Say whether all step sizes are certified: attention needs a domain for that."""
    return network.domain is not None or all(isinstance(layer, Mlp) for layer in network.layers)


def _centres(network: LipschitzTransformer) -> list[Any]:
    """Return the token that enters each layer, if the domain's centre is query and context."""
    if network.domain is None:
        return [None] * len(network.layers)
    centre = [(low + high) / 2 for low, high in network.domain]
    steps = passes.run(network, ([centre], centre), BALLS)
    return [step.output for step in steps[:-2]]


class _Bounds:
    """How a token responds to its own input (`query`) and to the context, after some layers."""

    def __init__(self, network: LipschitzTransformer) -> None:
        lift = network.lift.W
        self.planes = dict(lift.by_row)
        """The slopes of the coordinates that no layer has changed."""
        self.query, self.context = _norm(lift), arb(0)
        self.queries = [_length(w for _, w in self.planes.get(i, ())) for i in range(network.width)]
        self.contexts = [arb(0)] * network.width
        self.input_radius = _length((high - low) / 2 for low, high in network.domain or ())
        self.radius = _upper(self.query * self.input_radius)
        """No token is further from the centre's."""
        self.diameter = 2 * self.radius

    def descend(self, layer: Mlp) -> None:
        """Pass an MLP layer."""
        for neurons in _coupled_rows(layer.W) if layer.tau else ():
            rows = [sorted(layer.W.by_row[n]) for n in neurons]
            touched = {j for row in rows for j, _ in row}
            # ReLU(t) − ReLU(−t) = t, so two opposite neurons are one that is always on.
            always_on = rows[1:] == [[(j, -w) for j, w in rows[0]]] and not sum(
                layer.b[n, 0] for n in neurons
            )
            for each, whole in ((self.queries, self.query), (self.contexts, self.context)):
                if always_on or len(rows) == 1:
                    for j, on in _when_on(rows[0], layer.tau, each).items():
                        each[j] = min(whole, on if always_on else max(on, each[j]))
                else:
                    for j in touched:
                        each[j] = whole
            for j in touched:
                self.planes.pop(j, None)

    def attend(self, layer: InContextAttention, centre: Any) -> None:
        """Pass an attention layer, which the domain's centre enters as the column `centre`."""
        if not layer.eta:
            return
        rows, gain = layer.A.by_row, _upper(BALLS.convert(layer.eta) * _norm(layer.A))
        scores = _upper(self._pull(layer.A, centre) * self.diameter)
        response = gain * (1 + scores) * scores.exp()
        self.context = _upper(self.context + response * (self.query + self.context))
        self.radius = _upper((1 + gain) * self.radius)
        if scores.is_zero():
            means = {i: self._of([(j, layer.eta * w) for j, w in row]) for i, row in rows.items()}
            for i, (query, context) in means.items():
                self.contexts[i] = min(self.context, _upper(self.contexts[i] + query + context))
        else:
            for i in rows:
                self.queries[i], self.contexts[i] = self.query, self.context
        for i in rows:
            self.planes.pop(i, None)

    def read(self, W: Matrix) -> tuple[arb, arb]:
        """Return the constants of the token times W, in the query and in the context."""
        rows, norm = [self._of(row) for row in W.by_row.values()], _norm(W)
        return (
            min(_upper(norm * self.query), _hypot(query for query, _ in rows)),
            min(_upper(norm * self.context), _hypot(context for _, context in rows)),
        )

    def _pull(self, A: Matrix, centre: Any) -> arb:
        """Bound ‖Aᵀx‖ over all tokens x."""
        at_centre: dict[int, arb] = defaultdict(arb)
        for (i, j), w in A.entries.items():
            at_centre[j] += BALLS.convert(w) * centre[i][0]
        slope = _hypot(self.queries[i] + self.contexts[i] for i in A.by_row)
        away = min(self.radius, _upper(slope * self.input_radius))
        return _hypot(at_centre.values()) + _norm(A) * away

    def _of(self, row: SparseRow) -> tuple[arb, arb]:
        """Return the constants of a combination of coordinates."""
        slope: dict[int, Fraction] = defaultdict(Fraction)
        query = context = arb(0)
        for j, w in row:
            if j in self.planes:
                for k, entry in self.planes[j]:
                    slope[k] += w * entry
            else:
                query += BALLS.convert(abs(w)) * self.queries[j]
                context += BALLS.convert(abs(w)) * self.contexts[j]
        return _upper(query + _length(slope.values())), _upper(context)


def _when_on(row: SparseRow, tau: Fraction, bounds: Sequence[arb]) -> dict[int, arb]:
    """Bound the coordinates of (I − τwwᵀ)v, given bounds on those of v."""
    terms = [BALLS.convert(abs(w)) * bounds[j] for j, w in row]
    before, after = (list(accumulate(side, initial=arb(0))) for side in (terms, terms[::-1]))
    return {
        j: _upper(
            BALLS.convert(abs(1 - tau * w * w)) * bounds[j]
            + BALLS.convert(tau * abs(w)) * (before[k] + after[len(row) - 1 - k])
        )
        for k, (j, w) in enumerate(row)
    }


def _coupled_rows(W: Matrix) -> list[set[int]]:
    # The spectral tools need SciPy, which `info` on a standard network should not wait for.
    from lemmaformer.network.lipschitz.spectral import coupled_columns

    return coupled_columns(W.transposed())


def _norm(M: Matrix) -> arb:
    from lemmaformer.network.lipschitz.spectral import squared_norm_bound

    return _upper(BALLS.convert(squared_norm_bound(M)).sqrt())


def _length(vector: Iterable[Any]) -> arb:
    return _upper(BALLS.convert(sum(x * x for x in vector)).sqrt())


def _hypot(balls: Iterable[arb]) -> arb:
    sizes = [_upper(abs(ball)) for ball in balls]
    return sizes[0] if len(sizes) == 1 else _upper(sum((x * x for x in sizes), arb(0)).sqrt())


def _upper(x: arb) -> arb:
    return x.upper() if x.is_finite() else arb.pos_inf()


def _decimal(x: arb) -> Decimal:
    return round_up(x) if x < arb(_MAX_LOGARITHM).exp() else Decimal("Infinity")
