"""One exact pass over the weights, which writes each neuron's input over the named neurons.

A neuron that the witness does not name is taken to pass its input on unchanged: it is a carrier.
That defines a second network, and the proof is about that one. If each carrier's input there is
never negative, the two networks agree, by induction on the layers.

All tokens share their weights, so one token stands for all. Its inputs are its own features, and
for each position a number that is 1 there and 0 elsewhere.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count

from lemmaformer.checker.certify.circuit import Unanalysable
from lemmaformer.network import Matrix, Transformer
from lemmaformer.network.equations import Pass
from lemmaformer.network.forms import CONSTANT, Form, Row, combine, direction_of
from lemmaformer.network.layers import layers_of

_ONE = Fraction(1)


def input_name(kind: str, index: int) -> int:
    """The name of an `own` feature or of a `position`. Neurons have the names from 0 up."""
    return CONSTANT - 1 - 2 * index - (kind == "position")


@dataclass(frozen=True)
class Incoming:
    """scale * base + bias. Neurons of one layer with proportional rows share one `base`."""

    scale: Fraction
    base: Form
    bias: Fraction

    @property
    def form(self) -> Form:
        return combine([(self.scale, self.base)], self.bias)


@dataclass(frozen=True)
class Attended:
    """The softmax mean of `value`. The scores are sums of query * key, over `scores`."""

    value: Form
    scores: list[tuple[Form, Form]]


class Neurons(Pass[list[Form]]):
    """The network's `outputs`, and what enters its `carriers`, named neurons and heads."""

    def __init__(self, network: Transformer, named: Collection[int]) -> None:
        self.carriers: dict[int, Form] = {}
        self._named, self._names = named, count()
        self._relus: dict[int, Incoming] = {}
        self._heads: dict[int, Attended] = {}
        token = [{input_name("own", i): _ONE} for i in range(network.inputs)]
        self.outputs = self.run(layers_of(network), token)

    def incoming(self, name: int) -> Incoming:
        if name not in self._relus:
            raise Unanalysable(f"the network has no hidden neuron {name}")
        return self._relus[name]

    def attended(self, name: int) -> Attended:
        if name not in self._heads:
            raise Unanalysable(f"number {name} is no value of an attention head")
        return self._heads[name]

    def affine(self, W: Matrix, X: list[Form], b: Matrix | None = None) -> list[Form]:
        return [_read(W, i, X, b) for i in range(W.shape[0])]

    def neurons(self, W: Matrix, X: list[Form], b: Matrix) -> list[Form]:
        leaving = []
        bases: dict[Row, Form] = {}
        for i, name in zip(range(W.shape[0]), self._names, strict=False):
            if name not in self._named:
                self.carriers[name] = _read(W, i, X, b)
                leaving.append(self.carriers[name])
                continue
            direction, scale = direction_of(sorted(W.by_row.get(i, ())))
            if direction not in bases:
                bases[direction] = combine((w, X[j]) for j, w in direction)
            self._relus[name] = Incoming(scale, bases[direction], b[i, 0])
            leaving.append({name: _ONE})
        return leaving

    def attend(self, values: list[Form], keys: list[Form], queries: list[Form]) -> list[Form]:
        scores = [pair for pair in zip(queries, keys, strict=True) if all(pair)]
        heads = {next(self._names): Attended(value, scores) for value in values}
        self._heads |= heads
        return [{name: _ONE} for name in heads]

    def add(self, X: list[Form], products: Iterable[tuple[Matrix, list[Form]]]) -> list[Form]:
        leaving = list(X)
        for W, Y in products:
            for i in W.by_row:
                leaving[i] = combine([(1, leaving[i]), (1, _read(W, i, Y, None))])
        return leaving


def _read(W: Matrix, i: int, X: Sequence[Form], b: Matrix | None) -> Form:
    """Row i of WX + b. The embedding's b has a column for each position."""
    addends = [(w, X[j]) for j, w in W.by_row.get(i, ())]
    for j, w in b.by_row.get(i, ()) if b else ():
        addends.append((w, {input_name("position", j) if b and b.shape[1] > 1 else CONSTANT: _ONE}))
    return addends[0][1] if len(addends) == 1 and addends[0][0] == 1 else combine(addends)
