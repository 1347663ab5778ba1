"""A Lipschitz Transformer as immutable data, its step sizes certified."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from fractions import Fraction
from typing import Any

from lemmaformer.errors import InputError
from lemmaformer.network.boxes import Box
from lemmaformer.network.layers import Affine, ClaimedError, matrices_of
from lemmaformer.network.lipschitz.layers import Layer, Mlp
from lemmaformer.network.scalars import rational, short_text


@dataclass(frozen=True, repr=False)
class LipschitzTransformer:
    """An affine lift, MLP and attention layers in any order, and an affine readout.

    The query and every context token pass through the same lift and layers, and the readout is
    applied to the query. `domain` holds a pair of bounds for each coordinate of a token.

    Building one checks every τ, and every η for contexts in the domain. With no domain,
    `predict` checks η against each context instead. Certified layers do not make the whole
    network 1-Lipschitz: the lift and the readout are free, and so is the response to the context.
    """

    lift: Affine
    layers: Sequence[Layer]
    readout: Affine
    _: KW_ONLY
    domain: Box | None = None
    claimed_error: ClaimedError | None = None
    meta: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        # Certifying needs SciPy and FLINT, which a user of standard networks should not wait for.
        from lemmaformer.network.lipschitz.step_sizes import check_step_sizes

        object.__setattr__(self, "layers", tuple(self.layers))
        if 0 in (self.dimension, self.width, self.outputs):
            raise InputError("the lift and the readout each need at least one row and one column.")
        taken = {f"layer {index}": layer.width for index, layer in enumerate(self.layers)}
        for name, width in {**taken, "the readout": self.readout.W.shape[1]}.items():
            if width != self.width:
                raise InputError(
                    f"{name} takes tokens of dimension {width}, but the lift gives {self.width}."
                )
        steps = [layer.tau if isinstance(layer, Mlp) else layer.eta for layer in self.layers]
        weights = [w for matrix in matrices_of(self).values() for w in matrix.entries.values()]
        if any(type(weight) is not Fraction for weight in steps + weights):
            raise InputError("step sizes can be certified only for rational weights, not symbols.")
        if self.domain is not None:
            object.__setattr__(self, "domain", as_box(self.domain, self.dimension))
        check_step_sizes(self.lift, self.layers, self.domain)

    @property
    def dimension(self) -> int:
        """The dimension of an input token."""
        return self.lift.W.shape[1]

    @property
    def width(self) -> int:
        """The dimension of a lifted token."""
        return self.lift.W.shape[0]

    @property
    def outputs(self) -> int:
        """The number of outputs."""
        return self.readout.W.shape[0]

    @property
    def stages(self) -> tuple[Affine | Layer, ...]:
        """The lift, the layers and the readout, in order."""
        return (self.lift, *self.layers, self.readout)

    def __repr__(self) -> str:
        mlps = sum(isinstance(layer, Mlp) for layer in self.layers)
        return (
            f"<LipschitzTransformer {self.dimension} → {self.width:,} → {self.outputs}, "
            f"layers: {mlps} MLP, {len(self.layers) - mlps} attention>"
        )


def as_box(bounds: Iterable[Any], dimension: int | None = None) -> Box:
    """Make an exact box from one (low, high) pair for each coordinate."""
    try:
        pairs = [(low, high) for low, high in bounds]
    except (TypeError, ValueError):
        pairs = []
    if not pairs:
        raise InputError("a domain is a pair of bounds for each coordinate, such as [(0, 1)].")
    box = tuple((rational(low), rational(high)) for low, high in pairs)
    if dimension is not None and len(box) != dimension:
        raise InputError(
            f"the domain has dimension {len(box)}, but a token has dimension {dimension}. "
            "Give one pair of bounds for each coordinate."
        )
    for low, high in box:
        if low > high:
            raise InputError(
                f"the domain's lower bound {short_text(low)} is above its upper bound "
                f"{short_text(high)}. Swap them."
            )
    return box


def contains(box: Box, tokens: Iterable[Sequence[Fraction]]) -> bool:
    """Say whether all the tokens lie in a box."""
    return all(low <= x <= high for y in tokens for x, (low, high) in zip(y, box, strict=True))
