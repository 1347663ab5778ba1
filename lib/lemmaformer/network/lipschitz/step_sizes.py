"""Certifying that every layer is 1-Lipschitz in the token that it moves.

An MLP layer needs τ‖W‖₂² ≤ 2, which is decided exactly. An attention layer needs ηD² ≤ 8, where
D is the diameter of its keys Ay; the slides' bound η·sup‖Ay‖² ≤ 2 implies this. D is bounded in
either of two ways.

1. With no layerwise domain. All tokens of a context pass through the same 1-Lipschitz maps, so
   their diameter never exceeds the diameter Δ of the lifted domain, and D ≤ ‖A‖₂Δ. Only the
   coordinates that can influence A's input count towards Δ, so networks placed side by side
   keep their certificates.
2. By enclosing the tokens layer after layer, which is sharper in shallow networks.

None of this speaks of the lift, the readout, or the dependence on the context.
"""

from collections.abc import Sequence
from fractions import Fraction

from lemmaformer.errors import InputError, at
from lemmaformer.network import Affine
from lemmaformer.network.boxes import Box
from lemmaformer.network.enclosed import Enclosed, coordinates
from lemmaformer.network.lipschitz.enclosure import Enclosure, diameter_squared
from lemmaformer.network.lipschitz.layers import InContextAttention, Layer, Mlp
from lemmaformer.network.lipschitz.spectral import coupled_columns, norm_at_most
from lemmaformer.network.scalars import short_text


def check_step_sizes(lift: Affine, layers: Sequence[Layer], domain: Box | None) -> None:
    """Refuse a step size that cannot be certified. With no domain, η need only be nonnegative."""
    attends = any(isinstance(layer, InContextAttention) for layer in layers)
    enclosure = Enclosure()
    start = enclosure.layer(lift, coordinates(domain)) if domain is not None and attends else None
    tokens, reached = start or [], 0
    for index, layer in enumerate(layers):
        with at(f"layer {index}"):
            name, step = ("tau", layer.tau) if isinstance(layer, Mlp) else ("eta", layer.eta)
            if step < 0:
                raise InputError(f"the step size {name} = {short_text(step)} is negative.")
            if step == 0:
                continue
            if isinstance(layer, Mlp):
                if not norm_at_most(layer.W, 2 / step):
                    raise InputError(
                        f"the step size tau = {short_text(step, 10)} is above 2/‖W‖₂², so the "
                        "layer cannot be certified 1-Lipschitz. Lower tau, or scale W down."
                    )
            elif start is not None and not _within_diameter_rule(layer, layers[:index], start):
                for earlier in layers[reached:index]:
                    tokens = enclosure.layer(earlier, tokens, tokens)
                reached = index
                spread = diameter_squared(enclosure.affine(layer.A, tokens))
                if step * spread > 8:
                    raise InputError(
                        f"the step size eta = {short_text(step, 10)} cannot be certified on the "
                        f"domain; any eta below {short_text(8 / spread, 10)} can. Lower eta, scale "
                        "A down, or give a smaller domain."
                    )


def _within_diameter_rule(
    layer: InContextAttention, earlier: Sequence[Layer], start: Sequence[Enclosed]
) -> bool:
    sources = {j for _, j in layer.A.entries}
    for other in reversed(earlier):
        if isinstance(other, Mlp):
            groups = coupled_columns(other.W)
        else:
            groups = [{k for position in other.A.entries for k in position}]
        sources.update(*(group for group in groups if not group.isdisjoint(sources)))
    spread = diameter_squared([start[j] for j in sources])
    return spread == 0 or norm_at_most(layer.A, Fraction(8) / (layer.eta * spread))


def translations(lift: Affine, layers: Sequence[Layer]) -> frozenset[int]:
    """Find the attention layers whose scores no input token can change.

    Their A writes only to coordinates that are still constant, so they move all tokens alike,
    and are 1-Lipschitz in the token whatever the context.
    """
    varying, found = set(lift.W.by_row), set()
    for index, layer in enumerate(layers):
        if isinstance(layer, Mlp):
            varying.update(j for _, j in layer.W.entries)
        elif varying.isdisjoint(layer.A.by_row):
            found.add(index)
        else:
            varying.update(layer.A.by_row)
    return frozenset(found)
