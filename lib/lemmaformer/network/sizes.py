"""Sizes, weight bounds and parameter counts, measured from the weights."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from typing import Any, overload

from lemmaformer.network.layers import (
    Attention,
    Embedding,
    FeedForward,
    Network,
    layers_of,
    matrices_of,
)
from lemmaformer.network.lipschitz.layers import Mlp
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer
from lemmaformer.network.ordinary import OrdinaryTransformer
from lemmaformer.network.scalars import Scalar


@dataclass(frozen=True)
class Sizes:
    """A network in the notation of Lai & Sun.

    `size_tuple` holds (depth, width) for each block and (heads, head size) for each attention
    layer. `dimension_vector` holds the input dimension, then the dimension after the embedding
    and after each block. B is the largest absolute weight, and M the number of parameters, zeros
    included and each layer at its own width, in the embedding (EB), the blocks (FF) and the
    attention layers (SA). A head counts as it is stored: the paper's M_SA also has the zeros that
    would pad the smaller heads of a layer to its head size.
    """

    size_tuple: tuple[tuple[int, int], ...]
    dimension_vector: tuple[int, ...]
    B_EB: Scalar
    B_FF: Scalar
    B_SA: Scalar
    M_EB: int
    M_FF: int
    M_SA: int
    nonzero_parameters: int

    @property
    def parameters(self) -> int:
        """The number of all parameters, zeros included."""
        return self.M_EB + self.M_FF + self.M_SA

    @property
    def weight_bound(self) -> Scalar:
        """The largest absolute weight anywhere."""
        return _largest((self.B_EB, self.B_FF, self.B_SA))


@dataclass(frozen=True)
class LipschitzSizes:
    """The size of a Lipschitz Transformer. Counts and the weight bound leave out the step sizes.

    `step_sizes` says in a sentence what was certified of those.
    """

    dimension: int
    width: int
    outputs: int
    mlp_layers: int
    attention_layers: int
    neurons: int
    dense_parameters: int
    nonzero_parameters: int
    weight_bound: Fraction
    step_sizes: str


@dataclass(frozen=True)
class OrdinarySizes:
    """The size of an ordinary Transformer. `parameters` counts zeros too."""

    parameters: int
    nonzero_parameters: int
    weight_bound: Fraction


@overload
def measure(network: OrdinaryTransformer) -> OrdinarySizes: ...
@overload
def measure(network: Network) -> Sizes: ...
@overload
def measure(network: LipschitzTransformer) -> LipschitzSizes: ...
def measure(network: Any) -> Sizes | LipschitzSizes | OrdinarySizes:
    """Measure a network of any architecture, or a bare layer of a standard one."""
    if isinstance(network, LipschitzTransformer):
        return _measure_lipschitz(network)
    if isinstance(network, OrdinaryTransformer):
        return OrdinarySizes(*_counted(network))
    layers = layers_of(network)
    kinds = Embedding, FeedForward, Attention
    groups = (tuple(layer for layer in layers if isinstance(layer, kind)) for kind in kinds)
    dense, nonzero, bounds = zip(*map(_counted, groups), strict=True)
    size_tuple = tuple(
        (layer.depth, layer.width)
        if isinstance(layer, FeedForward)
        else (len(layer.heads), layer.head_size)
        for layer in layers
        if not isinstance(layer, Embedding)
    )
    leaving = [layer.outputs for layer in layers if not isinstance(layer, Attention)]
    dimensions = (network.inputs, *(leaving or [network.outputs]))
    return Sizes(size_tuple, dimensions, *bounds, *dense, nonzero_parameters=sum(nonzero))  # type: ignore[misc]


def _measure_lipschitz(network: LipschitzTransformer) -> LipschitzSizes:
    dense, nonzero, bound = _counted(network)
    mlps = [layer for layer in network.layers if isinstance(layer, Mlp)]
    attentions = len(network.layers) - len(mlps)
    if not attentions:
        certified = "every tau is certified"
    elif network.domain is None:
        certified = "every tau is certified; with no domain, eta is checked against each context"
    else:
        certified = "every tau is certified, and every eta for contexts in the domain"
    return LipschitzSizes(
        dimension=network.dimension,
        width=network.width,
        outputs=network.outputs,
        mlp_layers=len(mlps),
        attention_layers=attentions,
        neurons=sum(layer.W.shape[0] for layer in mlps),
        dense_parameters=dense,
        nonzero_parameters=nonzero,
        weight_bound=bound,
        step_sizes=certified,
    )


def _counted(part: Any) -> tuple[int, int, Scalar]:
    """Return the number of weights, that of the nonzero ones, and the largest absolute one."""
    matrices = matrices_of(part).values()
    # Large networks hold a few weight objects many times over, and comparing is the slow part.
    bound = _largest({id(w): w for m in matrices for w in m.entries.values()}.values())
    return sum(prod(m.shape) for m in matrices), sum(len(m.entries) for m in matrices), bound


def _largest(weights: Iterable[Scalar]) -> Scalar:
    largest, symbolic = Fraction(0), []
    for weight in weights:
        if not isinstance(weight, Fraction):
            symbolic.append(abs(weight))
        elif abs(weight.numerator) * largest.denominator > largest.numerator * weight.denominator:
            largest = abs(weight)
    if not symbolic:
        return largest
    import sympy

    return sympy.Max(largest, *symbolic)
