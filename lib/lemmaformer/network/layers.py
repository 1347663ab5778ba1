"""The standard Transformer, equation (1) of Lai & Sun, as immutable data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, is_dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Any, ClassVar, Literal, TypeAlias

from lemmaformer.errors import InputError
from lemmaformer.network.boxes import Box, Span, cube
from lemmaformer.network.matrix import Matrix
from lemmaformer.network.shape import TOKEN_LIMIT


class _Shown:
    """Networks print as their sizes, and show their pattern of nonzeros in Jupyter."""

    def __repr__(self) -> str:
        from lemmaformer.network.display import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from lemmaformer.network.display import as_html

        return as_html(self)


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise InputError(problem)


@dataclass(frozen=True)
class Affine:
    """The map x ↦ Wx + b, where b has one column."""

    kind: ClassVar = "affine"
    W: Matrix
    b: Matrix

    def __post_init__(self) -> None:
        _require(
            self.b.shape == (self.W.shape[0], 1),
            f"W has the shape {self.W.shape}, so b needs {(self.W.shape[0], 1)}, "
            f"not {self.b.shape}.",
        )


@dataclass(frozen=True, repr=False)
class FeedForward(_Shown):
    """A block of affine maps with ReLU between them, and not after the last."""

    kind: ClassVar = "feedforward"
    affine: Sequence[Affine]

    def __post_init__(self) -> None:
        object.__setattr__(self, "affine", tuple(self.affine))
        _require(bool(self.affine), "a feedforward block needs at least one affine map.")
        for index, (first, second) in enumerate(pairwise(self.affine)):
            _require(
                first.W.shape[0] == second.W.shape[1],
                f"affine map {index} gives {first.W.shape[0]} values, "
                f"but the next takes {second.W.shape[1]}.",
            )

    @property
    def inputs(self) -> int:
        """The dimension of a token that enters."""
        return self.affine[0].W.shape[1]

    @property
    def outputs(self) -> int:
        """The dimension of a token that leaves."""
        return self.affine[-1].W.shape[0]

    @property
    def depth(self) -> int:
        """The number of affine maps."""
        return len(self.affine)

    @property
    def width(self) -> int:
        """The size of the widest hidden layer, or 0 if there is none."""
        return max((layer.W.shape[0] for layer in self.affine[:-1]), default=0)


@dataclass(frozen=True)
class Head:
    """An attention head, X ↦ O V X softmax((K X)ᵀ (Q X)), the softmax down each column."""

    O: Matrix
    V: Matrix
    K: Matrix
    Q: Matrix

    def __post_init__(self) -> None:
        shapes = f"O {self.O.shape}, V {self.V.shape}, K {self.K.shape}, Q {self.Q.shape}"
        _require(
            self.O.shape == self.V.shape[::-1]
            and self.K.shape == self.Q.shape
            and self.K.shape[1] == self.V.shape[1],
            f"a head needs O of shape (d, S) and V, K, Q of shape (S, d), not {shapes}.",
        )

    @property
    def size(self) -> int:
        """The head size S. Where V and K differ in height, the shorter counts as padded."""
        return max(self.V.shape[0], self.K.shape[0])


@dataclass(frozen=True, repr=False)
class Attention(_Shown):
    """A self-attention layer: its input plus the sum of its heads."""

    kind: ClassVar = "attention"
    dimension: int
    heads: Sequence[Head]

    def __post_init__(self) -> None:
        object.__setattr__(self, "heads", tuple(self.heads))
        for index, head in enumerate(self.heads):
            _require(
                head.V.shape[1] == self.dimension,
                f"head {index} reads {head.V.shape[1]} values, but a token has {self.dimension}.",
            )

    @property
    def inputs(self) -> int:
        """The dimension of a token that enters."""
        return self.dimension

    @property
    def outputs(self) -> int:
        """The dimension of a token that leaves."""
        return self.dimension

    @property
    def head_size(self) -> int:
        """The size of the largest head."""
        return max((head.size for head in self.heads), default=0)

    def stacked(self, count: int, size: int) -> Head:
        """Return `count` heads of this size, one below the other. What is missing is zero."""

        def rows(matrices: Iterable[Matrix]) -> Matrix:
            placed = enumerate(W.entries.items() for W in matrices)
            entries = {(h * size + i, j): w for h, items in placed for (i, j), w in items}
            return Matrix((count * size, self.dimension), entries)

        V, K, Q = (rows(getattr(head, key) for head in self.heads) for key in "VKQ")
        return Head(rows(head.O.transposed() for head in self.heads).transposed(), V, K, Q)


@dataclass(frozen=True, repr=False)
class Embedding(_Shown):
    """The map X ↦ WX + B, where B has one column a token."""

    kind: ClassVar = "embedding"
    W: Matrix
    B: Matrix

    def __post_init__(self) -> None:
        _require(
            self.W.shape[0] == self.B.shape[0] and self.B.shape[1] > 0,
            f"the embedding's W has the shape {self.W.shape}, so B needs {self.W.shape[0]} rows "
            f"and one column a token, not the shape {self.B.shape}.",
        )

    @classmethod
    def identity(cls, dimension: int, tokens: int) -> "Embedding":
        """Build the embedding that changes nothing."""
        return cls(Matrix.identity(dimension), Matrix((dimension, tokens)))

    @property
    def inputs(self) -> int:
        """The dimension of a token that enters."""
        return self.W.shape[1]

    @property
    def outputs(self) -> int:
        """The dimension of a token that leaves."""
        return self.W.shape[0]

    @property
    def has_positions(self) -> bool:
        """Whether it treats some tokens differently from others."""
        return any(len(set(row)) > 1 for row in self.B.to_rows())


@dataclass(frozen=True)
class ClaimedError:
    """What a builder says of its network. No evaluation or certificate relies on it.

    `target` holds one expression, or one for each output entry, row by row; it is empty where
    the target has no expression. `norm` is `"inf"`, a finite exponent such as `"2"`, or
    `"points"`: then the claim speaks only of `points`, inputs flattened row by row. `basis` says
    whether `eps` was bounded rigorously, or rests on a constant that the user gave.
    """

    target: tuple[str, ...]
    norm: str
    eps: Fraction
    basis: Literal["bounded", "assumed"] = "bounded"
    points: tuple[tuple[Fraction, ...], ...] = field(default=(), repr=False)


@dataclass(frozen=True, repr=False)
class TransformerBase:
    """What a standard and an ordinary Transformer have in common."""

    embedding: Embedding
    layers: Sequence[Any]
    _: KW_ONLY
    columns: tuple[str, ...] | None = None
    domain: tuple[Span, ...] | None = None
    claimed_error: ClaimedError | None = None
    meta: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "layers", tuple(self.layers))
        entries = self.inputs * self.tokens
        for name, given in (("columns", self.columns), ("domain", self.domain)):
            if given is not None:
                _require(
                    len(given) == entries,
                    f"`{name}` has {len(given)} items, but the input has {entries} entries.",
                )
        _require(
            all(low <= high for low, high in self.domain or ()),
            "`domain` has a lower bound above its upper bound.",
        )

    @property
    def tokens(self) -> int:
        """The number n of tokens. It is 1 for a network of `any_length`."""
        return self.embedding.B.shape[1]

    @property
    def inputs(self) -> int:
        """The dimension d of an input token."""
        return self.embedding.inputs

    @property
    def box(self) -> Box:
        """The `domain`, or else the unit cube."""
        return self.domain or cube(self.inputs * self.tokens)

    @property
    def stages(self) -> tuple[Any, ...]:
        """The embedding and the layers, in order."""
        return (self.embedding, *self.layers)


@dataclass(frozen=True, repr=False)
class Transformer(TransformerBase, _Shown):
    """An embedding, then feedforward blocks and attention layers in turn.

    The first and the last layer are feedforward. `columns` names a table's input columns, token
    by token. `domain` holds a pair of bounds for each input entry, row by row. `witness` is a
    builder's hint to `certify`, as JSON data, which is checked and never trusted. No result
    depends on `meta`.

    A network of `any_length` takes every number of tokens, and is described by one of them: B has
    one column, which all tokens share, and `domain` has a pair for each feature. If its claimed
    error is only for so many tokens, `max_tokens` says so.
    """

    layers: Sequence[FeedForward | Attention]
    _: KW_ONLY
    any_length: bool = False
    max_tokens: int | None = None
    witness: dict[str, Any] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        _require(
            not self.any_length or (self.tokens == 1 and self.columns is None),
            "a network of any length has one column of B for all tokens, and no `columns`.",
        )
        super().__post_init__()
        _require(
            len(self.layers) % 2 == 1
            and all(isinstance(layer, FeedForward) for layer in self.layers[::2])
            and all(isinstance(layer, Attention) for layer in self.layers[1::2]),
            "layers must alternate between feedforward and attention, "
            "and the first and the last must be feedforward.",
        )
        arriving = self.embedding.outputs
        for index, layer in enumerate(self.layers):
            _require(
                layer.inputs == arriving,
                f"layer {index} takes tokens of dimension {layer.inputs}, but gets {arriving}.",
            )
            arriving = layer.outputs
        _require(
            self.max_tokens is None or (self.any_length and 1 <= self.max_tokens <= TOKEN_LIMIT),
            f"`max_tokens` is for a network of any length, and lies from 1 to {TOKEN_LIMIT:,}.",
        )

    def at_length(self, tokens: int) -> "Transformer":
        """Return the same network, for this number of tokens alone."""
        if not self.any_length:
            _require(tokens == self.tokens, f"it was built for {self.tokens} tokens, not {tokens}.")
            return self
        _require(1 <= tokens <= TOKEN_LIMIT, f"a length lies from 1 to {TOKEN_LIMIT:,}.")
        W, B = self.embedding.W, self.embedding.B
        columns = {(i, t): weight for (i, _), weight in B.entries.items() for t in range(tokens)}
        return replace(
            self,
            embedding=Embedding(W, Matrix((B.shape[0], tokens), columns)),
            any_length=False,
            max_tokens=None,
            domain=self.domain and tuple(side for side in self.domain for _ in range(tokens)),
            claimed_error=self.claimed_error if tokens <= (self.max_tokens or tokens) else None,
        )

    @property
    def outputs(self) -> int:
        """The dimension of an output token."""
        return self.layers[-1].outputs

    @property
    def output_tokens(self) -> int:
        """The number of columns of the output, which is n."""
        return self.tokens

    @property
    def blocks(self) -> tuple[FeedForward, ...]:
        """The feedforward blocks, in order."""
        return tuple(layer for layer in self.layers if isinstance(layer, FeedForward))

    @property
    def attentions(self) -> tuple[Attention, ...]:
        """The attention layers, in order."""
        return tuple(layer for layer in self.layers if isinstance(layer, Attention))


def takes_any_length(network: Any) -> bool:
    """Whether this is a Transformer that was built for a shape like 2xn."""
    return isinstance(network, Transformer) and network.any_length


def fixed_length(network: Any) -> int | None:
    """The number of tokens that a network or a layer must be given, if it has one."""
    embedding = getattr(network, "embedding", network)
    fixed = isinstance(embedding, Embedding) and not takes_any_length(network)
    return embedding.B.shape[1] if fixed else None


Layer: TypeAlias = Embedding | FeedForward | Attention
Network: TypeAlias = Transformer | Layer


def layers_of(network: Network) -> tuple[Layer, ...]:
    """Return the layers of a Transformer, its embedding first, or a bare layer by itself."""
    if isinstance(network, Transformer):
        return network.stages
    _require(
        isinstance(network, Layer),
        f"this takes a standard Transformer or one of its layers, not a {type(network).__name__}. "
        "`forward`, `trace` and `predict` run every architecture.",
    )
    return (network,)


def matrices_of(part: Any, prefix: str = "") -> dict[str, Matrix]:
    """Return every matrix of a network or a layer, by a name such as `layers.0.affine.1.W`."""
    if isinstance(part, Matrix):
        return {prefix.removesuffix("."): part}
    items: Iterable[tuple[Any, Any]] = enumerate(part) if isinstance(part, tuple) else ()
    if is_dataclass(part):  # What a network only states of itself is given by keyword.
        items = ((f.name, getattr(part, f.name)) for f in fields(part) if not f.kw_only)
    return {k: W for key, item in items for k, W in matrices_of(item, f"{prefix}{key}.").items()}
