"""The reference pass. It defines what a network computes, over any number type."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeAlias

from lemmaformer.errors import InputError
from lemmaformer.evaluate.numbers import Exact, Numbers
from lemmaformer.network.equations import Pass, dealt
from lemmaformer.network.layers import FeedForward, Network, fixed_length, layers_of
from lemmaformer.network.lipschitz.layers import InContextAttention, Mlp
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer
from lemmaformer.network.matrix import Matrix
from lemmaformer.network.ordinary import OrdinaryTransformer

Rows: TypeAlias = list[list[Any]]
"""A dense matrix, row by row. Each column is a token."""
Lipschitz: TypeAlias = LipschitzTransformer | Mlp | InContextAttention

Sequential: TypeAlias = Network | OrdinaryTransformer
"""What maps one matrix to another."""

EXACT = Exact()


@dataclass(frozen=True)
class Step:
    """What one layer did: its `output`, a block's `hidden` activations, each head's `attention`.

    `attention[h][j][k]` is the weight that token k gives token j in head h. In a Lipschitz
    Transformer the one token k is the query, and j runs over the `context` that attention read.
    """

    layer: Any
    output: Rows
    hidden: list[Rows] = field(default_factory=list)
    attention: list[Rows] = field(default_factory=list)
    context: Rows = field(default_factory=list, repr=False)


def forward(network: Sequential | Lipschitz, X: Any, numbers: Numbers = EXACT) -> list[Any]:
    """Run a Transformer or a bare layer on X, a matrix with one column a token.

    A Lipschitz Transformer takes a pair (context, query), and gives a list of outputs.

    >>> from lemmaformer.network import block, relu, variables
    >>> (x,) = variables(1)
    >>> forward(block([x], [relu(x - 1)]), [[0, "3/2"]])
    [[Fraction(0, 1), Fraction(1, 2)]]
    """
    rows = _results(run(network, X, numbers)[-1].output, numbers)
    return [value for (value,) in rows] if isinstance(network, Lipschitz) else rows


def apply(network: FeedForward | Mlp, x: Iterable[Any], numbers: Numbers = EXACT) -> list[Any]:
    """Run a block on one vector."""
    if isinstance(network, Lipschitz):
        return forward(network, ((), list(x)), numbers)
    return [value for (value,) in forward(network, [[entry] for entry in x], numbers)]


def trace(network: Sequential | Lipschitz, X: Any, numbers: Numbers = EXACT) -> list[Step]:
    """Run a network as `forward` does, and return a `Step` for each layer.

    The embedding comes first. A Lipschitz Transformer begins with its lift, and ends with its
    readout.
    """
    return [
        Step(
            step.layer,
            _results(step.output, numbers),
            [_results(rows, numbers) for rows in step.hidden],
            [_results(rows, numbers) for rows in step.attention],
            _results(step.context, numbers),
        )
        for step in run(network, X, numbers)
    ]


def run(network: Sequential | Lipschitz, X: Any, numbers: Numbers) -> list[Step]:
    """Return each layer's step, in the number type's own values."""
    if not isinstance(numbers, Numbers):
        raise InputError(
            f"{numbers!r:.40} is not a number type, such as Mp(100). "
            "Give a context and its query as one pair."
        )
    with numbers.active():
        if isinstance(network, Lipschitz):
            layers: Sequence[Any]
            layers = network.stages if isinstance(network, LipschitzTransformer) else [network]
            context, rows = _read_point(network, X, numbers)
        else:
            layers, context, rows = stages_of(network), None, read_input(network, X, numbers)
        reference = Reference(numbers, len(rows[0]))
        reference.run(layers, rows, context)
    return reference.steps


def stages_of(network: Sequential) -> Sequence[Any]:
    """Return the layers that a pass runs, the embedding first."""
    return network.stages if isinstance(network, OrdinaryTransformer) else layers_of(network)


def read_input(network: Sequential, X: Any, numbers: Numbers) -> Rows:
    """Convert an input to the number type, having checked its shape against the network."""
    tokens = fixed_length(network)
    try:
        rows = [list(row) for row in (X.tolist() if hasattr(X, "is_Matrix") else X)]
    except TypeError:
        rows = []
    lengths = {len(row) for row in rows}
    if len(rows) != network.inputs or len(lengths) != 1 or lengths != {tokens or max(*lengths, 1)}:
        raise InputError(
            f"the input must be a {network.inputs}x{tokens or 'n'} matrix, given row by row "
            "with one column a token."
        )
    return [[numbers.convert(value) for value in row] for row in rows]


def _read_point(network: Lipschitz, point: Any, numbers: Numbers) -> tuple[Rows, Rows]:
    """Convert a context and a query, each to a matrix with one column a token."""
    try:
        context, query = (point["context"], point["query"]) if isinstance(point, dict) else point
        tokens = [*context, query]
    except (KeyError, TypeError, ValueError):
        raise InputError("a Lipschitz network takes a pair (context, query).") from None
    if len(tokens) == 1 and not isinstance(network, Mlp):
        raise InputError("the context is empty. Give it at least one token.")
    dimension = network.dimension if isinstance(network, LipschitzTransformer) else network.width
    for token in tokens:
        if not hasattr(token, "__len__"):
            raise InputError(f"a token is a list of coordinates, not {token!r:.40}.")
        if len(token) != dimension:
            raise InputError(
                f"the network takes tokens of dimension {dimension}, not {len(token)}. "
                "Give points of the dimension that it was built for."
            )
    rows = [[numbers.convert(x) for x in row] for row in zip(*tokens, strict=True)]
    return [row[:-1] for row in rows], [row[-1:] for row in rows]


def _results(rows: Rows, numbers: Numbers) -> Rows:
    return [[numbers.result(value) for value in row] for row in rows]


class _Blank(list[Any]):
    """A row that no weight wrote to. Its zeros are left out of sums, as zero weights are."""


class Reference(Pass[Rows]):
    """Plain loops over the weights, in a number type that is active. It records its `steps`."""

    def __init__(self, numbers: Numbers, tokens: int) -> None:
        self.numbers, self.zero, self.tokens = numbers, numbers.convert(0), tokens
        self.steps: list[Step] = []
        self._weights: dict[int, Any] = {}
        self._inside = False

    def layer(self, layer: Any, X: Rows, context: Rows | None = None) -> Rows:
        if self._inside:  # A residual block is one step.
            return super().layer(layer, X, context)
        self._inside = True
        self._hidden: list[Rows] = []
        self._attention: list[Rows] = []
        output = super().layer(layer, X, context)
        self._inside = False
        if X is not context:
            read = context if context and self._attention else []
            self.steps.append(Step(layer, output, self._hidden, self._attention, read))
        return output

    def affine(self, W: Matrix, X: Rows, b: Matrix | None = None) -> Rows:
        blank = _Blank([self.zero] * self._count(X))
        start: Rows = [blank] * W.shape[0]
        if b is not None:
            for i in {i for i, _ in b.entries}:
                row = [self._weight(b[i, k]) for k in range(b.shape[1])]
                start[i] = row * len(blank) if len(row) == 1 else row
        return self.add(start, [(W, X)])

    def relu(self, X: Rows) -> Rows:
        self._hidden.append([[self.numbers.relu(x) for x in row] for row in X])
        return self._hidden[-1]

    def attend(self, values: Rows, keys: Rows, queries: Rows, causal: bool = False) -> Rows:
        live = [s for s, row in enumerate(keys) if not isinstance(row, _Blank)]
        key, query = (
            [[rows[s][k] for s in live] for k in range(self._count(rows))]
            for rows in (keys, queries)
        )
        columns = []
        for place, q in enumerate(query, 1):
            logits = [self._dot(k, q) for k in (key[:place] if causal else key)]
            columns.append(self.numbers.softmax(logits) + [self.zero] * (len(key) - len(logits)))
        self._attention.append([list(row) for row in zip(*columns, strict=True)])
        blank = _Blank([self.zero] * len(columns))
        return [
            blank if isinstance(row, _Blank) else [self._dot(row, column) for column in columns]
            for row in values
        ]

    def add(self, X: Rows, products: Iterable[tuple[Matrix, Rows]]) -> Rows:
        X = list(X)
        for W, Y in products:
            for (i, j), weight in W.entries.items():
                w = self._weight(weight)
                X[i] = [x + w * y for x, y in zip(X[i], Y[j], strict=True)]
        return X

    def descend(self, X: Rows, step: Any, Y: Rows, W: Matrix | None = None) -> Rows:
        X, size = list(X), self._weight(step)
        moves = {i: [size * y for y in r] for i, r in enumerate(Y) if not isinstance(r, _Blank)}
        for (i, j), weight in W.entries.items() if W else (((i, i), 1) for i in moves):
            w = self._weight(weight)
            X[j] = [x - w * move for x, move in zip(X[j], moves[i], strict=True)]
        return X

    def normalize(self, X: Rows, gain: Matrix, bias: Matrix, eps: Any, centred: bool) -> Rows:
        tokens = []
        for u in map(list, zip(*X, strict=True)):
            mean = self._mean(u) if centred else self.zero
            u = [x - mean for x in u]
            size = self.numbers.function("sqrt", self._mean([x * x for x in u]) + self._weight(eps))
            tokens.append([x / size for x in u])
        return [
            [self._weight(gain[i, 0]) * x + self._weight(bias[i, 0]) for x in row]
            for i, row in enumerate(zip(*tokens, strict=True))
        ]

    def gelu(self, X: Rows, by_tanh: bool) -> Rows:
        self._hidden.append([[self.numbers.gelu(x, by_tanh) for x in row] for row in X])
        return self._hidden[-1]

    def multihead(self, values: Rows, keys: Rows, queries: Rows, heads: int, causal: bool) -> Rows:
        runs = dealt(heads, values, keys, queries)
        return [row for V, K, Q in runs for row in self.attend(V, K, Q, causal)]

    def plus(self, X: Rows, Y: Rows) -> Rows:
        n = max(self._count(X), self._count(Y))
        return [
            [x[k % len(x)] + y[k % len(y)] for k in range(n)] for x, y in zip(X, Y, strict=True)
        ]

    def read_out(self, X: Rows, token: int | None) -> Rows:
        return [[self._mean(row) if token is None else row[token]] for row in X]

    def _mean(self, values: Sequence[Any]) -> Any:
        return sum(values, self.zero) * self.numbers.convert(Fraction(1, len(values)))

    def _count(self, X: Rows) -> int:
        # A layer of no neurons has no row to tell the number of tokens by.
        return len(X[0]) if X else self.tokens

    def _dot(self, left: Sequence[Any], right: Sequence[Any]) -> Any:
        return sum((a * b for a, b in zip(left, right, strict=True)), self.zero)

    def _weight(self, weight: Any) -> Any:
        """Convert a weight once. Large networks hold a few weight objects many times over."""
        if id(weight) not in self._weights:
            self._weights[id(weight)] = self.numbers.convert(weight)
        return self._weights[id(weight)]
