"""The bounds of Lemmas 28-30 and 4 as numbers, for the architecture of a given network.

The constants outgrow floating point at once, and as exact numbers they would have millions of
digits. An Arb ball has a short mantissa and an exponent of any size, so the formulas run on
balls, and each result is rounded up to four digits.
"""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from flint import arb

from lemmaformer.capacity.covering import chain, entropy_bound, printed_constant
from lemmaformer.capacity.elementary import Real
from lemmaformer.capacity.layers import AttentionClass, EmbeddingClass, FeedForwardClass, LayerClass
from lemmaformer.errors import InputError
from lemmaformer.evaluate import Balls
from lemmaformer.network import Embedding, FeedForward, Sizes, Transformer, measure, rational
from lemmaformer.network.arguments import positive
from lemmaformer.network.boxes import size_of
from lemmaformer.network.layers import Layer, layers_of

BALLS = Balls(192)
DIGITS = 4


@dataclass(frozen=True)
class Capacity:
    """Upper bounds for all networks of one architecture whose weights keep to B_EB, B_FF, B_SA.

    Norms are Frobenius norms, and inputs have norm at most `input_norm`. `output_norm` bounds
    the output. Moving each weight by ς moves the output by at most `parameter_lipschitz`·ς.
    `entropy` bounds the natural logarithm of the covering number at `resolution`.
    `printed_lipschitz` is the paper's constant (3) for the unit cube, which is not always a bound.
    """

    input_norm: Decimal
    output_norm: Decimal
    parameter_lipschitz: Decimal
    printed_lipschitz: Decimal
    resolution: Fraction
    entropy: Decimal


def capacity_of(network: Transformer, *, resolution: Any = "0.01") -> Capacity:
    """Bound the class of networks shaped like this one, on its `domain` or else the unit cube."""
    if not isinstance(network, Transformer):
        raise InputError(
            f"the capacity bounds are for a standard Transformer, not a {type(network).__name__}."
        )
    return capacity_from(network, measure(network), resolution)


def capacity_from(network: Transformer, sizes: Sizes, resolution: Any) -> Capacity:
    """Do the work of `capacity_of`, for a caller that has measured the network already."""
    resolution = positive("the resolution", resolution)
    blocks, attentions = sizes.size_tuple[::2], sizes.size_tuple[1::2] or [(1, 1)]
    with BALLS.active():
        L, W = (_from_one(max(column)) for column in zip(*blocks, strict=True))
        H, S = (_from_one(max(column)) for column in zip(*attentions, strict=True))
        B_EB, B_FF, B_SA = map(_from_one, (sizes.B_EB, sizes.B_FF, sizes.B_SA))
        radius = _from_one(sum(size_of(side) ** 2 for side in network.box)).sqrt()
        output, lipschitz = chain(layer_classes(network, sizes, _from_one), radius)
        printed = printed_constant(
            [_from_one(d) for d in sizes.dimension_vector],
            n=_from_one(network.tokens),
            L=L,
            W=W,
            H=H,
            S=S,
            B_EB=B_EB,
            B_FF=B_FF,
            B_SA=B_SA,
        )
        groups = [(sizes.M_EB, B_EB), (sizes.M_FF, B_FF), (sizes.M_SA, B_SA)]
        entropy = entropy_bound(groups, lipschitz, BALLS.convert(resolution))
        return Capacity(
            input_norm=round_up(radius),
            output_norm=round_up(output),
            parameter_lipschitz=round_up(lipschitz),
            printed_lipschitz=round_up(printed),
            resolution=resolution,
            entropy=round_up(entropy),
        )


def layer_classes(
    network: Transformer, sizes: Sizes, number: Callable[[Any], Real]
) -> list[LayerClass]:
    """Return each layer's class, at its own sizes. `number` converts a size, raising it to 1."""
    n = number(network.tokens)
    B_EB, B_FF, B_SA = map(number, (sizes.B_EB, sizes.B_FF, sizes.B_SA))

    def class_of(layer: Layer) -> LayerClass:
        d_in, d_out = number(layer.inputs), number(layer.outputs)
        if isinstance(layer, Embedding):
            return EmbeddingClass(d_in=d_in, d_out=d_out, n=n, B=B_EB)
        if isinstance(layer, FeedForward):
            L, W = number(layer.depth), number(layer.width)
            return FeedForwardClass(d_in=d_in, d_out=d_out, n=n, L=L, W=W, B=B_FF)
        H, S = number(len(layer.heads)), number(layer.head_size)
        return AttentionClass(d=d_in, n=n, H=H, S=S, B=B_SA)

    return [class_of(layer) for layer in layers_of(network)]


def _from_one(value: Any) -> arb:
    return BALLS.convert(max(1, rational(value)))


def round_up(x: arb) -> Decimal:
    """Return a number of four digits that is no less than a nonnegative ball."""
    if x.is_zero():
        return Decimal(0)
    # Any power of ten gives a true bound. This one leaves DIGITS digits before the point.
    power = int((x.log() / arb(10).log()).upper().floor().unique_fmpz()) + 1 - DIGITS
    scaled = x / arb(10) ** power if power > 0 else x * arb(10) ** -power
    return Decimal(f"{scaled.upper().ceil().unique_fmpz()}e{power}")
