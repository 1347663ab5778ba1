"""From a Transformer's weights to one circuit for each entry of its output.

Each token is pushed through the layers as a list of linear forms. A neuron becomes a new node,
but for three identities that undo what a layered network does only to pass values along:

    relu(s) = s and relu(-s) = 0, where s is a positive sum of inputs and nodes, none negative;
    relu(e) - relu(-e) = e;
    relu(e) + relu(-e) = |e|.

Attention is linear where a head has no keys or no queries: its softmax is then exactly 1/n.
Otherwise the tokens join the mean one by one: token i moves it by p_i (v_i - mean), where p_i is
its share among the tokens so far. Keys are subtracted before they meet the query. So what tokens
have in common cancels exactly, and an uncertain share matters only as far as the values differ.
"""

from collections.abc import Callable, Iterable, Sequence
from math import inf

from gmpy2 import mpq

from lemmaformer.checker.certify.circuit import (
    Abs,
    Circuit,
    Node,
    Relu,
    Share,
    Times,
    Unanalysable,
    mind_the_time,
    unit,
)
from lemmaformer.network import Matrix, Transformer
from lemmaformer.network.boxes import Box, cube
from lemmaformer.network.equations import Pass
from lemmaformer.network.forms import CONSTANT, Form, combine
from lemmaformer.network.layers import layers_of
from lemmaformer.network.scalars import to_mpq

Token = list[Form]

MAX_TOKENS = 16
"""Uneven attention among n tokens takes n^3 differences of scores."""


def unroll(network: Transformer, box: Box | None = None, deadline: float = inf) -> list[Circuit]:
    """The output's entries, row by row, as functions on the unit cube, which stands for `box`."""
    d, n = network.inputs, network.tokens
    unroller = _Unroller(d * n, deadline)
    inputs = [
        combine([(mpq(high - low), unit(axis)), (mpq(low), unit(CONSTANT))])
        for axis, (low, high) in enumerate(box or cube(d * n))
    ]
    tokens = [inputs[j::n] for j in range(n)]
    tokens = unroller.run(layers_of(network), tokens)
    entries = []
    for form in (token[i] for i in range(network.outputs) for token in tokens):
        mind_the_time(deadline)
        entries.append(Circuit.of(form, unroller.nodes))
    return entries


def affine_forms(
    W: Matrix, token: Sequence[Form], bias: Matrix | None = None, column: int = 0
) -> Token:
    """W times a token, plus one column of the bias."""
    rows: list[list[tuple[mpq, Form]]] = [[] for _ in range(W.shape[0])]
    for (i, j), w in W.entries.items():
        rows[i].append((to_mpq(w), token[j]))
    one = unit(CONSTANT)
    for (i, j), b in bias.entries.items() if bias else ():
        if j == column:
            rows[i].append((to_mpq(b), one))
    return [row[0][1] if len(row) == 1 and row[0][0] == 1 else combine(row) for row in rows]


def less(token: Token, other: Token) -> Token:
    return [combine([(1, a), (-1, b)]) for a, b in zip(token, other, strict=True)]


class _Unroller(Pass[list[Token]]):
    def __init__(self, dimension: int, deadline: float) -> None:
        self.dimension, self.deadline = dimension, deadline
        self.nodes: dict[int, Node] = {}
        self.signed = {CONSTANT}
        """The names that are not taken to be at least 0."""
        self.mirrors: dict[int, tuple[int, int, Form]] = {}
        """For a node relu(e): the names of relu(-e) and of |e|, and e."""

    def each(self, step: Callable[[Token], Token], tokens: list[Token]) -> list[Token]:
        """Take a step on each token. Equal tokens share the work."""
        results: list[Token] = []
        for index, token in enumerate(tokens):
            mind_the_time(self.deadline)
            earlier = tokens.index(token)
            results.append(results[earlier] if earlier < index else step(token))
        return results

    def affine(self, W: Matrix, X: list[Token], b: Matrix | None = None) -> list[Token]:
        if b is not None and b.shape[1] > 1:
            return [affine_forms(W, token, b, j) for j, token in enumerate(X)]
        return self.each(lambda token: list(map(self.unmirror, affine_forms(W, token, b))), X)

    def relu(self, X: list[Token]) -> list[Token]:
        return self.each(self.rectify, X)

    def attend(self, values: list[Token], keys: list[Token], queries: list[Token]) -> list[Token]:
        n = len(values)
        if n > 1 and any(map(any, keys)) and any(map(any, queries)):
            if n > MAX_TOKENS:
                raise Unanalysable(f"its attention is uneven, among more than {MAX_TOKENS} tokens")
            return self.each(lambda query: self.mix(values, keys, query), queries)
        rows = zip(*values, strict=True)
        return [[combine((mpq(1, n), form) for form in row) for row in rows]] * n

    def mix(self, values: list[Token], keys: list[Token], query: Token) -> Token:
        """What the token with this query gets from a head."""
        mean, scores = values[0], [Form()]
        for value, key in zip(values[1:], keys[1:], strict=True):
            factors = zip(less(key, keys[0]), query, strict=True)
            score = combine((1, self.times(*pair)) for pair in factors)
            share = unit(self.new(Share(tuple(less(scores, [score] * len(scores))))))
            moves = [self.times(share, gap) for gap in less(value, mean)]
            mean = [combine([(1, a), (1, b)]) for a, b in zip(mean, moves, strict=True)]
            scores.append(score)
        return mean

    def times(self, left: Form, right: Form) -> Form:
        node = Times(left, right)
        return unit(self.new(node)) if node.linear is None else node.linear

    def add(self, X: list[Token], products: Iterable[tuple[Matrix, list[Token]]]) -> list[Token]:
        added = [self.affine(W, Y) for W, Y in products]
        return [
            [combine((1, form) for form in row) for row in zip(*parts, strict=True)]
            for parts in zip(X, *added, strict=True)
        ]

    def new(self, node: Node) -> int:
        name = self.dimension + len(self.nodes)
        self.nodes[name] = node
        if isinstance(node, Times):
            self.signed.add(name)
        return name

    def rectify(self, forms: Token) -> Token:
        """Apply ReLU to a layer, and note which of its neurons mirror one another."""
        values = list(forms)
        by_names: dict[frozenset[int], list[int]] = {}
        for index, form in enumerate(forms):
            if self.signed.isdisjoint(form) and min(form.values(), default=0) >= 0:
                continue
            if self.signed.isdisjoint(form) and max(form.values()) <= 0:
                values[index] = {}
            else:
                by_names.setdefault(frozenset(form), []).append(index)
        for indices in by_names.values():
            if len(indices) == 1:  # Most are, and hashing their weights would be slow.
                values[indices[0]] = unit(self.new(Relu(forms[indices[0]])))
            else:
                self.mirror(indices, values)
        return values

    def mirror(self, indices: list[int], values: Token) -> None:
        """Replace these values by their ReLUs. Those of e and -e are made once, with |e|."""
        neurons: dict[frozenset[tuple[int, mpq]], list[int]] = {}
        for index in indices:
            neurons.setdefault(frozenset(values[index].items()), []).append(index)
        for key in list(neurons):
            same = neurons.pop(key, [])
            opposite = same and neurons.pop(frozenset((name, -w) for name, w in key), [])
            if not opposite:
                for index in same:
                    values[index] = unit(self.new(Relu(values[index])))
                continue
            e = values[same[0]]
            plus, minus = self.new(Relu(e)), self.new(Relu(values[opposite[0]]))
            self.mirrors[plus] = (minus, self.new(Abs(e)), e)
            for name, members in (plus, same), (minus, opposite):
                for index in members:
                    values[index] = unit(name)

    def unmirror(self, form: Form) -> Form:
        """Use the two identities for mirrored neurons, where their weights match."""
        changes = []
        for plus, w in form.items():
            if plus in self.mirrors:
                minus, bars, e = self.mirrors[plus]
                if form.get(minus) == w:
                    changes.append((w, {plus: mpq(-1), minus: mpq(-1), bars: mpq(1)}))
                elif form.get(minus) == -w:
                    changes += [(w, {plus: mpq(-1), minus: mpq(1)}), (w, e)]
        return combine([(1, form), *changes]) if changes else form
