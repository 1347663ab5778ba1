"""Checking that an encoder computes a given network, if its norms are taken for the identity.

A token of the encoder is some slots, one coordinate that is zero, and two that are +C and −C.
Beside these two the slots are small, so LayerNorm divides by almost a constant, which its gain
undoes. It also subtracts a mean, so every map reads a slot as its difference from the zero.
The last units of each feedforward block are ReLU(±slot), with which it erases the slots.

Both networks are followed at once, in exact arithmetic. Their tokens are matrices times the same
column: the last hidden layer or the input, then the outputs of any heads since, and the number 1.
Whatever either network feeds to a ReLU, to a head or to its output must be the same matrix.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from lemmaformer.network import (
    Activation,
    Affine,
    Attention,
    Matrix,
    Norm,
    OrdinaryTransformer,
    Residual,
    SelfAttention,
    Transformer,
)
from lemmaformer.network.matrix import beside, stack

SPARE = 3
"""The coordinates after the slots."""


class NoImitation(RuntimeError):
    """The encoder's weights are not those of the network. Its builder is at fault."""


@dataclass(frozen=True)
class Sublayer:
    """A residual block that writes something. `attention` is the network's layer that it is."""

    block: Residual
    attention: Attention | None


def steps_of(network: Transformer) -> Iterator[tuple[str, Any]]:
    """The network after its embedding: `"linear"` maps, maps with `"relu"`, and `"attention"`."""
    for layer in network.layers:
        if not isinstance(layer, Attention):
            yield from (("relu", affine) for affine in layer.affine[:-1])
            yield "linear", layer.affine[-1]
        elif any(head.V.shape[0] for head in layer.heads):
            yield "attention", layer


def on_slots(W: Matrix) -> Matrix:
    """What a map makes of the slots' differences from the zero, if it reads nothing else."""
    slots = W.shape[1] - SPARE
    for row in W.by_row.values():
        _require(max(row)[0] <= slots and not sum(w for _, w in row), "a map reads no differences")
    return W.part(range(W.shape[0]), range(slots))


def into_slots(W: Matrix, columns: int | None = None) -> Matrix:
    """The slots' rows of a map that writes nothing else, and only so many of its columns."""
    slots, columns = W.shape[0] - SPARE, W.shape[1] if columns is None else columns
    _require(all(i < slots for i in W.by_row), "a map writes past the slots")
    return Matrix((slots, W.shape[1]), {at: w for at, w in W.entries.items() if at[1] < columns})


def after_norm(block: Residual) -> tuple[Norm | None, tuple[Any, ...]]:
    """A block's first layer if that is a norm, and the others."""
    first, *rest = block.branch
    return (first, tuple(rest)) if isinstance(first, Norm) else (None, tuple(block.branch))


def imitation(encoder: OrdinaryTransformer, network: Transformer) -> tuple[Fraction, list[Any]]:
    """Return C, and the encoder's norms and `Sublayer`s in order. Idle blocks are left out."""
    W, B, slots = encoder.embedding.W, encoder.embedding.B, encoder.embedding.outputs - SPARE
    big, n = B[slots + 1, 0], network.tokens
    ends = Matrix(B.shape, {(slots + k, t): (3 - 2 * k) * big for k in (1, 2) for t in range(n)})
    _require(big > 0 and encoder.tokens == n and W.shape[1] == network.inputs, "its input differs")
    walk = _Walk(network, beside(into_slots(W), into_slots(B + -ends), Matrix((slots, 1))))
    *body, readout = encoder.layers
    kept: list[Any] = []
    for layer in body:
        norm, branch = after_norm(layer) if isinstance(layer, Residual) else (layer, ())
        _require(norm is None or _is_plain(norm), "a norm is not plain")
        match branch:
            case () if isinstance(layer, Norm):
                kept.append(layer)
            case _ if isinstance(layer, Residual) and layer.shortcut:
                raise NoImitation("a block has a shortcut")
            case (SelfAttention(O=last),) | (Affine(), Activation(), last) if _is_zero(last):
                # It adds 0, and cannot overflow on the way.
                _require(all(map(_is_zero, _maps(branch))), "an idle block computes something")
            case (SelfAttention(causal=False) as heads,) if isinstance(layer, Residual):
                kept.append(Sublayer(layer, walk.attention(heads)))
            case (Affine() as first, Activation("relu"), Affine() as second):
                assert isinstance(layer, Residual)
                walk.hidden(first, second)
                kept.append(Sublayer(layer, None))
            case _:
                raise NoImitation("a block is of no known kind")
    _require(isinstance(readout, Affine), "it does not end in a linear map")
    walk.output(readout)
    return big, kept


class _Walk:
    """`slots` and the network's `token`, as matrices that take the same column."""

    def __init__(self, network: Transformer, slots: Matrix) -> None:
        W, B = network.embedding.W, network.embedding.B
        self.slots, self.token = slots, beside(W, B, Matrix((W.shape[0], 1)))
        self._steps = steps_of(network)

    def hidden(self, first: Affine, second: Affine) -> None:
        theirs, reads = self._next("relu"), on_slots(first.W)
        count, units = self.slots.shape[0], theirs.W.shape[0]
        kept = reads.shape[0] - 2 * count
        erasing = range(kept, reads.shape[0])
        both = stack([Matrix.identity(count), -Matrix.identity(count)])
        _require(
            units <= kept
            and reads.part(erasing) == both
            and not first.b.part(erasing).entries
            and second.W.transposed().part(erasing) == -both.placed((2 * count, count + SPARE)),
            "a block does not erase the slots",
        )
        self._same(_applied(reads, first.b, self.slots).part(range(kept)), theirs.W, theirs.b)
        # The units after the network's own are zero, by that comparison.
        writes = into_slots(second.W, units).entries
        self.slots = beside(Matrix((count, units), writes), into_slots(second.b))
        self.token = Matrix.identity(units).placed((units, units + 1))

    def attention(self, ours: SelfAttention) -> Any:
        theirs = self._next("attention")
        size = ours.V.W.shape[0] // ours.heads
        _require(
            len(theirs.heads) <= ours.heads
            and ours.K.W.shape == ours.V.W.shape
            and theirs.head_size <= size,
            "it has too few heads",
        )

        heads = theirs.stacked(ours.heads, size)

        for key in "QKV":
            affine, W = getattr(ours, key), getattr(heads, key)
            self._same(
                _applied(on_slots(affine.W), affine.b, self.slots), W, Matrix((W.shape[0], 1))
            )
        _require(not ours.O.b.entries, "attention adds a constant")
        self.slots = beside(into_slots(ours.O.W), self.slots)
        self.token = beside(heads.O, self.token)
        return theirs

    def output(self, readout: Any) -> None:
        self._next(None)
        found = _applied(on_slots(readout.W), readout.b, self.slots)
        _require(found == self.token, "its output differs")

    def _next(self, kind: str | None) -> Any:
        for found, step in self._steps:
            if found != "linear":
                _require(found == kind, "its layers come in another order")
                return step
            self.token = _applied(step.W, step.b, self.token)
        return _require(kind is None, "it has too many layers")

    def _same(self, ours: Matrix, W: Matrix, b: Matrix) -> None:
        _require(ours.entries == _applied(W, b, self.token).entries, "a layer reads other values")


def _applied(W: Matrix, b: Matrix, token: Matrix) -> Matrix:
    """W·token + b. The number 1 comes last in the column."""
    return W @ token + b.placed((W.shape[0], token.shape[1]), left=token.shape[1] - 1)


def _maps(branch: Any) -> list[Affine]:
    first = branch[0]
    return [first.Q, first.K, first.V] if isinstance(first, SelfAttention) else [first]


def _is_zero(affine: Any) -> bool:
    return isinstance(affine, Affine) and not affine.W.entries and not affine.b.entries


def _is_plain(norm: Any) -> bool:
    if not isinstance(norm, Norm) or not norm.centred or norm.bias.entries:
        return False
    return norm.gain[0, 0] > 0 and norm.gain == Matrix.column(
        [norm.gain[0, 0]] * norm.gain.shape[0]
    )


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise NoImitation(f"the encoder does not imitate the network: {problem}.")
