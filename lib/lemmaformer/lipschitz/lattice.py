"""Lipschitz Transformers side by side, and the maximum and minimum of two.

To run networks side by side, stack their lifts and run their layers one network after another,
each padded with zeros. A padded layer reads and writes only its own coordinates, its attention
scores included, and keeps its step size.

Let the two readouts be f = ⟨w, z⟩ + b and g = ⟨w′, z′⟩ + b′, with ‖w‖ ≥ ‖w′‖. One more neuron,
with the row (w, −w′), the bias b − b′ and τ = 1/‖w‖², lowers f by ReLU(f − g), to min(f, g). Its
step is admissible because ‖w‖² + ‖w′‖² ≤ 2‖w‖². The opposite neuron raises f to max(f, g).
"""

from dataclasses import replace

from lemmaformer.errors import InputError
from lemmaformer.network import Affine, Matrix
from lemmaformer.network.lipschitz.layers import InContextAttention, Layer, Mlp
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer
from lemmaformer.network.matrix import stack


def side_by_side(first: LipschitzTransformer, *rest: LipschitzTransformer) -> LipschitzTransformer:
    """Return one network with the outputs of all, in order. They must share their domain."""
    networks = (first, *rest)
    if len({(network.dimension, network.domain) for network in networks}) > 1:
        raise InputError(
            "the networks differ in their dimension or their domain. Build them with one `domain`."
        )
    width, left = sum(network.width for network in networks), 0
    layers: list[Layer] = []
    for network in networks:
        layers += [_padded(layer, width, left) for layer in network.layers]
        left += network.width
    lifts, readouts = [n.lift for n in networks], [n.readout for n in networks]
    return LipschitzTransformer(
        Affine(stack([a.W for a in lifts]), stack([a.b for a in lifts])),
        layers,
        Affine(stack([a.W for a in readouts], diagonal=True), stack([a.b for a in readouts])),
        domain=first.domain,
    )


def maximum(f: LipschitzTransformer, g: LipschitzTransformer) -> LipschitzTransformer:
    """Return a network that equals max(f, g) everywhere."""
    return _extreme(f, g, -1)


def minimum(f: LipschitzTransformer, g: LipschitzTransformer) -> LipschitzTransformer:
    """Return a network that equals min(f, g) everywhere."""
    return _extreme(f, g, 1)


def _padded(layer: Layer, width: int, left: int) -> Layer:
    if isinstance(layer, Mlp):
        return replace(layer, W=layer.W.placed((layer.W.shape[0], width), left=left))
    return InContextAttention(layer.A.placed((width, width), left, left), layer.eta)


def _extreme(f: LipschitzTransformer, g: LipschitzTransformer, sign: int) -> LipschitzTransformer:
    """Return the network that equals f − sign·ReLU(sign·(f − g))."""
    if (f.outputs, g.outputs) != (1, 1):
        raise InputError("a maximum or a minimum takes two networks with one output each.")
    both = side_by_side(f, g)

    def combination(weights: list[int]) -> Affine:
        row = Matrix.from_rows([weights])
        return Affine(row @ both.readout.W, row @ both.readout.b)

    norms = [sum(w * w for w in network.readout.W.entries.values()) for network in (f, g)]
    if norms == [0, 0]:
        return f if sign * (f.readout.b[0, 0] - g.readout.b[0, 0]) <= 0 else g
    kept, gap = ([1, 0], [sign, -sign]) if norms[0] >= norms[1] else ([0, 1], [-sign, sign])
    neuron = combination(gap)
    layers = [*both.layers, Mlp(neuron.W, neuron.b, 1 / max(norms))]
    return replace(both, layers=layers, readout=combination(kept))
