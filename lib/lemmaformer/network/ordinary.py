"""The Transformer that people train, with norms, skip connections and masks, as immutable data.

A layer of `nn.TransformerEncoder` is two residual blocks. With the norms first, it is

    Residual([Norm, SelfAttention]), Residual([Norm, Affine, Activation, Affine]),

and otherwise each norm follows its block.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import ClassVar, TypeAlias

from lemmaformer.errors import InputError, at
from lemmaformer.network.arguments import one_of
from lemmaformer.network.layers import Affine, Embedding, TransformerBase
from lemmaformer.network.matrix import Matrix
from lemmaformer.network.scalars import rational

ACTIVATIONS = {"relu": "ReLU", "gelu": "GELU", "gelu_tanh": "GELU (tanh)"}
GELU_CUBIC = Fraction(44715, 10**6)


@dataclass(frozen=True)
class Norm:
    """The map x ↦ gain · u / √(mean(u²) + eps) + bias, on each token.

    LayerNorm is `centred`, with u = x − mean(x). RMSNorm has u = x. `gain` and `bias` are columns.
    """

    kind: ClassVar = "norm"
    gain: Matrix
    bias: Matrix
    eps: Fraction
    centred: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "eps", rational(self.eps))
        if self.gain.shape != self.bias.shape or self.gain.shape[1] != 1:
            shapes = f"{self.gain.shape} and {self.bias.shape}"
            raise InputError(f"a norm's gain and bias must be equally long columns, not {shapes}.")
        if self.eps <= 0:
            raise InputError("a norm's eps must be above 0, or it may divide by zero.")


@dataclass(frozen=True)
class Activation:
    """One function on every entry: `"relu"`, `"gelu"` or `"gelu_tanh"`.

    GELU is x·Φ(x), with the normal distribution function Φ. Its other form has
    (1 + tanh(√(2/π)·(x + 0.044715x³)))/2 in place of Φ(x).
    """

    kind: ClassVar = "activation"
    function: str

    def __post_init__(self) -> None:
        one_of("the activation", self.function, *ACTIVATIONS)


@dataclass(frozen=True)
class SelfAttention:
    """Heads side by side, and then O. It has no skip connection of its own.

    The rows of Q, K and V are dealt in equal runs to the `heads`. A logit is key · query, so Q
    holds the usual factor 1/√(head size). If it is `causal`, no token attends to a later one.
    """

    kind: ClassVar = "self-attention"
    Q: Affine
    K: Affine
    V: Affine
    O: Affine
    heads: int = 1
    causal: bool = False

    def __post_init__(self) -> None:
        Q, K, V, O = (affine.W.shape for affine in (self.Q, self.K, self.V, self.O))
        if Q != K or (O[1], K[1]) != V or self.heads < 1 or K[0] % self.heads or V[0] % self.heads:
            raise InputError(f"Q {Q}, K {K}, V {V} and O {O} do not form {self.heads} heads.")


@dataclass(frozen=True)
class Residual:
    """The map X ↦ X + branch(X). A `shortcut` is applied to the first X."""

    kind: ClassVar = "residual"
    branch: Sequence["OrdinaryLayer"]
    shortcut: Sequence["OrdinaryLayer"] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "branch", tuple(self.branch))
        object.__setattr__(self, "shortcut", tuple(self.shortcut))


@dataclass(frozen=True)
class Readout:
    """One token for the whole sequence: the one at `token`, counted from 0, or else the mean."""

    kind: ClassVar = "readout"
    token: int | None = None


OrdinaryLayer: TypeAlias = (
    Affine | Embedding | Norm | Activation | SelfAttention | Residual | Readout
)


@dataclass(frozen=True, repr=False)
class OrdinaryTransformer(TransformerBase):
    """An embedding, then any layers of this module, affine maps and further embeddings.

    After a readout the output has one column. The other fields are those of a `Transformer`.
    """

    layers: Sequence[OrdinaryLayer]

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 in (self.inputs, self.outputs):
            raise InputError("a token needs at least one entry, on its way in and on its way out.")

    @property
    def outputs(self) -> int:
        """The dimension of an output token."""
        return self._output_shape[0]

    @property
    def output_tokens(self) -> int:
        """The number of columns of the output: n, or 1 after a readout."""
        return self._output_shape[1]

    @cached_property
    def _output_shape(self) -> tuple[int, int]:
        return shape_after(self.layers, (self.embedding.outputs, self.tokens))

    def __repr__(self) -> str:
        shapes = f"{self.inputs}x{self.tokens} to {self.outputs}x{self.output_tokens}"
        return "\n  ".join([f"Ordinary Transformer, from {shapes}", *map(in_words, self.stages)])


def shape_after(layers: Sequence[OrdinaryLayer], shape: tuple[int, int]) -> tuple[int, int]:
    """Return the dimension and the number of the tokens that leave, if the layers fit together."""
    for index, layer in enumerate(layers):
        with at(f"layer {index}"):
            shape = _shape_after(layer, *shape)
    return shape


def _shape_after(layer: OrdinaryLayer, d: int, n: int) -> tuple[int, int]:
    match layer:
        case Activation():
            return d, n
        case Readout(token):
            if token is not None and not 0 <= token < n:
                raise InputError(f"it reads the token {token}, but they run from 0 to {n - 1}.")
            return d, 1
        case Residual(branch, shortcut):
            (a, k), (b, m) = shape_after(branch, (d, n)), shape_after(shortcut, (d, n))
            if a != b:
                raise InputError(f"it adds tokens of the dimensions {a} and {b}.")
            return a, max(k, m)  # What was read out is added to every token.
        case Embedding(_, B) if B.shape[1] != n:
            raise InputError(f"it has positions for {B.shape[1]} tokens, but gets {n}.")
        case Affine(W) | Embedding(W):
            gives, takes = W.shape
        case Norm(gain):
            gives = takes = gain.shape[0]
        case SelfAttention():
            gives, takes = layer.O.W.shape[0], layer.V.W.shape[1]
        case _:
            raise InputError(f"an ordinary Transformer has no {type(layer).__name__}.")
    if takes != d or not gives:
        raise InputError(f"it maps tokens of dimension {takes} to {gives}, and gets {d}.")
    return gives, n


def in_words(layer: OrdinaryLayer) -> str:
    """Describe a layer in one line."""
    match layer:
        case Affine(W):
            return f"linear {W.shape[1]} -> {W.shape[0]}"
        case Embedding(W):
            return f"linear {W.shape[1]} -> {W.shape[0]}" + " with positions" * layer.has_positions
        case Norm():
            return "LayerNorm" if layer.centred else "RMSNorm"
        case Activation(function):
            return ACTIVATIONS[function]
        case SelfAttention(heads=heads):
            size = layer.K.W.shape[0] // heads
            return "causal " * layer.causal + f"attention (H={heads}, S={size})"
        case Residual(branch, shortcut):
            first, second = (", ".join(map(in_words, side)) for side in (shortcut, branch))
            return f"{f'[{first}]' if first else 'x'} + [{second}]"
    return "mean of the tokens" if layer.token is None else f"token {layer.token + 1}"
