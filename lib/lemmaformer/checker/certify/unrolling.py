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
from functools import partial
from math import inf
from typing import Any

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
from lemmaformer.network.forms import CONSTANT, Form, combine, key_of
from lemmaformer.network.scalars import to_mpq

Token = list[Form]

MAX_TOKENS = 16
"""Uneven attention among n tokens takes n^3 differences of scores."""


def unroll(network: Transformer, box: Box | None = None, deadline: float = inf) -> list[Circuit]:
    """The output's entries, row by row, as functions on the unit cube, which stands for `box`."""
    box = box or cube(network.inputs * network.tokens)
    unroller, entries = _Unroller(len(box), deadline), []
    for form in unroller.entries(network, box):
        mind_the_time(deadline)
        entries.append(Circuit.of(form, unroller.nodes))
    return entries


def total(*tokens: Token) -> Token:
    return [combine((1, form) for form in row) for row in zip(*tokens, strict=True)]


def less(token: Token, other: Token) -> Token:
    return [combine([(1, a), (-1, b)]) for a, b in zip(token, other, strict=True)]


def mean_of(forms: Sequence[Form]) -> Form:
    return combine((mpq(1, len(forms)), form) for form in forms)


class FormPass(Pass[list[Token]]):
    """Tokens as lists of linear forms. All that is linear is multiplied out here, and a subclass
    gives new names to the rest."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline

    def entries(self, network: Any, box: Box) -> list[Form]:
        """The output's entries, row by row, on the unit cube, which stands for `box`."""
        inputs = [
            combine([(mpq(high - low), unit(axis))], mpq(low))
            for axis, (low, high) in enumerate(box)
        ]
        n = network.tokens
        tokens = self.run(network.stages, [inputs[j::n] for j in range(n)])
        return [token[i] for i in range(network.outputs) for token in tokens]

    def each(self, step: Callable[[Token], Token], tokens: list[Token]) -> list[Token]:
        """Take a step on each token. Equal neighbours share the work."""
        results: list[Token] = []
        for index, token in enumerate(tokens):
            mind_the_time(self.deadline)
            results.append(results[-1] if index and token == tokens[index - 1] else step(token))
        return results

    def affine(self, W: Matrix, X: list[Token], b: Matrix | None = None) -> list[Token]:
        if b is None or b.shape[1] == 1:
            return self.each(lambda token: self.mapped(W, token, b, 0), X)
        return [self.mapped(W, token, b, j) for j, token in enumerate(X)]

    def mapped(self, W: Matrix, token: Token, bias: Matrix | None, column: int) -> Token:
        """W times a token, plus one column of the bias."""
        mind_the_time(self.deadline)
        rows: list[list[tuple[mpq, Form]]] = [[] for _ in range(W.shape[0])]
        for (i, j), w in W.entries.items():
            rows[i].append((to_mpq(w), token[j]))
        one = unit(CONSTANT)
        for (i, j), b in bias.entries.items() if bias else ():
            if j == column:
                rows[i].append((to_mpq(b), one))
        return [row[0][1] if len(row) == 1 and row[0][0] == 1 else combine(row) for row in rows]

    def attend(self, values: list[Token], keys: list[Token], queries: list[Token]) -> list[Token]:
        if len(values) == 1 or not any(map(any, keys)) or not any(map(any, queries)):
            return self.read_out(values, None) * len(queries)
        if len(values) > MAX_TOKENS:
            raise Unanalysable(f"its attention is uneven, among more than {MAX_TOKENS} tokens")
        return self.each(partial(self.mix, values, [less(key, keys[0]) for key in keys]), queries)

    def mix(self, values: list[Token], leads: list[Token], query: Token) -> Token:
        """What the token with this query gets from a head. `leads` are the keys less the first."""
        raise NotImplementedError

    def add(self, X: list[Token], products: Iterable[tuple[Matrix, list[Token]]]) -> list[Token]:
        return list(map(total, X, *(self.affine(W, Y) for W, Y in products)))

    def plus(self, X: list[Token], Y: list[Token]) -> list[Token]:
        return [total(X[k % len(X)], Y[k % len(Y)]) for k in range(max(len(X), len(Y)))]

    def read_out(self, X: list[Token], token: int | None) -> list[Token]:
        return [list(map(mean_of, zip(*X, strict=True))) if token is None else X[token]]


class _Unroller(FormPass):
    def __init__(self, dimension: int, deadline: float) -> None:
        super().__init__(deadline)
        self.dimension = dimension
        self.nodes: dict[int, Node] = {}
        self.signed = {CONSTANT}
        """The names that are not taken to be at least 0."""
        self.mirrors: dict[int, tuple[int, int, Form]] = {}
        """For a node relu(e): the names of relu(-e) and of |e|, and e."""

    def mapped(self, W: Matrix, token: Token, bias: Matrix | None, column: int) -> Token:
        return list(map(self.unmirror, super().mapped(W, token, bias, column)))

    def relu(self, X: list[Token]) -> list[Token]:
        return self.each(self.rectify, X)

    def mix(self, values: list[Token], leads: list[Token], query: Token) -> Token:
        mean, scores = values[0], [Form()]
        for value, lead in zip(values[1:], leads[1:], strict=True):
            score = combine((1, product) for product in map(self.times, lead, query))
            share = unit(self.new(Share(tuple(less(scores, [score] * len(scores))))))
            mean = total(mean, [self.times(share, gap) for gap in less(value, mean)])
            scores.append(score)
        return mean

    def times(self, left: Form, right: Form) -> Form:
        node = Times(left, right)
        return unit(self.new(node)) if node.linear is None else node.linear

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
            neurons.setdefault(key_of(values[index]), []).append(index)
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
