"""From the graph of a model to a network: of equation (1) if that can hold it, else ordinary."""

from collections import Counter
from fractions import Fraction

from lemmaformer.errors import LimitError
from lemmaformer.exchange.importing.flow import Addition, Flow, linear, tidied
from lemmaformer.graphs import in_order
from lemmaformer.network import (
    Activation,
    Affine,
    Attention,
    Embedding,
    FeedForward,
    Linear,
    Matrix,
    Norm,
    OrdinaryTransformer,
    Readout,
    Residual,
    SelfAttention,
    Transformer,
    block,
    head,
    relu,
    variables,
)
from lemmaformer.network.equations import dealt
from lemmaformer.network.ordinary import OrdinaryLayer
from lemmaformer.network.storage import MAX_NESTING
from lemmaformer.network.wiring import multiplied

MAX_LAYERS = 10_000

Vector = list[Linear]


def network_of(output: Flow, tokens: int) -> Transformer | OrdinaryTransformer:
    """Return the network that computes a node."""
    nodes = in_order([tidied(output)], lambda node: node.inputs)
    return _Standard(nodes, tokens).network() if _is_standard(nodes) else _ordinary(nodes, tokens)


def _is_standard(nodes: list[Flow]) -> bool:
    attended = False
    for node in nodes:
        match node.step:
            case Norm() | SelfAttention(causal=True) | Readout(token=int()):
                return False
            case Activation(function) if function != "relu":
                return False
            case Embedding() if attended:
                return False
            case SelfAttention() | Readout():
                attended = True
    return True


def _ordinary(nodes: list[Flow], tokens: int) -> OrdinaryTransformer:
    """A sum is a residual block from its gate on. What its sides share is written twice."""
    count = 0

    def path(start: Flow, end: Flow, nesting: int) -> list[OrdinaryLayer]:
        nonlocal count
        layers = []
        while end is not start:
            count, step = count + 1, end.step
            if count > MAX_LAYERS or nesting > MAX_NESTING:
                raise LimitError(
                    f"its skip connections cross too often: as blocks, they pass the limit "
                    f"of {MAX_LAYERS:,} layers, nested {MAX_NESTING} deep."
                )
            if isinstance(step, Addition):
                sides = sorted((path(end.gate, side, nesting + 1) for side in end.inputs), key=len)
                step = Residual(branch=sides[1], shortcut=sides[0])
            layers.append(step)
            end = end.gate
        return layers[::-1]

    first, *rest = path(nodes[0], nodes[-1], 0)
    if isinstance(first, Affine):
        first = Embedding(first.W, first.b @ Matrix.from_rows([[1] * tokens]))
    if isinstance(first, Embedding):
        return OrdinaryTransformer(first, rest)
    return OrdinaryTransformer(Embedding.identity(nodes[0].width, tokens), [first, *rest])


class _Standard:
    """Rewrites a graph into equation (1), exactly.

    A node's value is a vector of expressions in the inputs of the block that is being written.
    Affine maps, ReLUs and sums only build expressions, which `block` lays out. Attention ends a
    block, and every value that is still needed is carried across.
    """

    def __init__(self, nodes: list[Flow], tokens: int) -> None:
        self.nodes, self.tokens = nodes, tokens
        self.stream = variables(nodes[0].width)
        self.values = {nodes[0]: list(self.stream)}
        self.unread = Counter(source for node in nodes for source in node.inputs)
        self.positions: list[list[Fraction]] = []
        self.layers: list[FeedForward | Attention] = []

    def network(self) -> Transformer:
        for node in self.nodes[1:]:
            operands = [self.values[source] for source in node.inputs]
            self.unread.subtract(node.inputs)
            self.values[node] = self.value(node, *operands)
        d = self.nodes[0].width
        B = Matrix.from_rows([[0] * self.tokens] * d + self.positions)
        embedding = Embedding(Matrix.identity(d).placed((B.shape[0], d)), B)
        last = block(self.stream, self.values[self.nodes[-1]])
        return Transformer(embedding, [*self.layers, last])

    def value(self, node: Flow, x: Vector, *other: Vector) -> Vector:
        match node.step:
            case Addition():
                return [a + b for a, b in zip(x, *other, strict=True)]
            case Activation():
                return list(map(relu, x))
            case Affine(W, B) | Embedding(W, B):
                rows = zip(multiplied(W, x), B.to_rows(), strict=True)
                return [y + self.constant(row) for y, row in rows]
            case Readout():
                same, none = linear(Matrix.identity(len(x))), linear(Matrix((len(x),) * 2))
                return self.attend(node, SelfAttention(none, none, same, same), x)
        return self.attend(node, node.step, x)

    def constant(self, by_token: list[Fraction]) -> Linear:
        """Return a constant. One that differs from token to token is a row of the embedding."""
        if len(set(by_token)) == 1:
            return Linear(by_token[0])
        self.positions.append(by_token)
        self.stream += variables(1)
        return self.stream[-1]

    def attend(self, node: Flow, layer: SelfAttention, x: Vector) -> Vector:
        entering: list[Linear | int] = []

        def enter(values: Vector | list[int]) -> slice:
            entering.extend(values)
            return slice(len(entering) - len(values), len(entering))

        source, skip = enter(x), self.only_added_to_its_input(node)
        live = [other for other in self.values if self.unread[other]]
        places = {n: source if n is node.gate else enter(self.values[n]) for n in live}
        target = source if skip else enter([0] * node.width)
        one = enter([1] * bool(layer.Q.b.entries))  # Attention has no bias of its own.
        self.layers.append(block(self.stream, entering))
        self.stream = stream = variables(len(entering))
        self.values = {other: stream[place] for other, place in places.items()}
        if skip:  # The attention layer's own skip connection adds it.
            self.values[node.gate] = [Linear()] * len(x)

        # The keys' bias moves all of a column's logits alike, which the softmax ignores. The
        # values' bias comes through an average whole.
        V, K, Q = (multiplied(affine.W, stream[source]) for affine in (layer.V, layer.K, layer.Q))
        Q = [q + bias for q, bias in zip(Q, multiplied(layer.Q.b, stream[one]), strict=True)]
        runs = dealt(layer.heads, multiplied(layer.O.W.transposed(), stream[target]), V, K, Q)
        heads = [head(stream, into=o, values=v, keys=k, queries=q) for o, v, k, q in runs]
        self.layers.append(Attention(len(stream), heads))
        bias = layer.O.W @ layer.V.b + layer.O.b
        return [y + bias[i, 0] for i, y in enumerate(stream[target])]

    def only_added_to_its_input(self, node: Flow) -> bool:
        """Say whether an attention node and its input are next read in their sum, and only so."""
        return self.unread[node] == self.unread[node.gate] == 1 and any(
            isinstance(later.step, Addition) and set(later.inputs) == {node, node.gate}
            for later in self.nodes
        )
