"""Exact outputs at many points at once, for a network whose attention is uniform.

Each value in the network is a whole number times a rational `unit`, which the weights alone decide.
The whole numbers of all points are packed into one long integer, a fixed number of bits apart. So
one product and one sum of GMP serve every point, and a ReLU is a mask of the sign bits.

ReLU commutes with positive factors. So a point is multiplied by its own common denominator, which
then also stands for the constant 1.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import lcm
from typing import Any

import gmpy2
from gmpy2 import mpq, mpz

from lemmaformer.evaluate.evaluator import spread
from lemmaformer.evaluate.passes import Rows
from lemmaformer.network.equations import Pass
from lemmaformer.network.layers import Transformer
from lemmaformer.network.matrix import Matrix
from lemmaformer.network.scalars import to_mpq

MAX_BITS = 4096
"""Of one value. Past that, balls of a fixed precision are faster."""
MAX_TOKENS = 16
_BITS_AT_ONCE = 1 << 30  # Of one layer's values, for all the points of a batch.


class Unpackable(Exception):
    """The network's attention is real, or its exact values are too long."""


class _Value:
    """unit × (Σ factor·source + bias × the denominator), or its ReLU, or its sum over the tokens.

    The whole number is at most `growth` times the largest of the input's. `biases` has one entry
    for each token, or one for all.
    """

    __slots__ = ("biases", "growth", "kind", "terms", "unit")

    def __init__(self, kind: str, terms: Any, biases: Any, unit: Any, growth: Any) -> None:
        self.kind, self.terms, self.biases = kind, terms, biases
        self.unit, self.growth = unit, growth


Stream = list[_Value | None]
"""The rows of the tokens. None is the constant 0."""


class Packed(Pass[Stream]):
    """A Transformer as sums of whole numbers.

    >>> from lemmaformer.network import Embedding, block, compose, relu, variables
    >>> (x,) = variables(1)
    >>> third = Packed(compose(Embedding.identity(1, 1), block([x], [relu(x - 1) / 3])))
    >>> third([[[Fraction(5, 2)]], [[Fraction(-4)]]])
    [[[Fraction(1, 2)]], [[Fraction(0, 1)]]]
    """

    def __init__(self, network: Transformer) -> None:
        if network.any_length or network.tokens > MAX_TOKENS:
            raise Unpackable
        self._tokens, self._weights = network.tokens, dict[int, Any]()
        self._inputs = [_Value("input", (), (), mpq(1), 1) for _ in range(network.inputs)]
        # The values in order, cut after each hidden layer, which is all that later ones read.
        self._stages: list[tuple[list[_Value], Stream]] = []
        self._new: list[_Value] = []
        self._outputs = self.run(network.stages, list(self._inputs))
        self._stages.append((self._new, self._outputs))
        self._growth = max((v.growth for new, _ in self._stages for v in new), default=1)

    def __call__(self, points: Sequence[Rows]) -> list[Rows]:
        """Run the network on matrices of fractions."""
        whole = []
        for X in points:
            one = lcm(*(x.denominator for row in X for x in row))
            whole.append([one, *(x.numerator * (one // x.denominator) for row in X for x in row)])
        largest = max((abs(k) for point in whole for k in point), default=1)
        bits = (largest * max(self._growth, 1)).bit_length() + 1
        if bits > MAX_BITS:
            raise Unpackable
        width = self._tokens * max(len(new) for new, _ in self._stages) + 1
        step = max(1, _BITS_AT_ONCE // (bits * width))
        batches = (whole[start : start + step] for start in range(0, len(whole), step))
        return [output for batch in batches for output in self._batch(batch, bits)]

    def _batch(self, points: Sequence[Sequence[int]], bits: int) -> Iterable[Rows]:
        n, half = self._tokens, 1 << bits - 1
        signs = gmpy2.pack([half] * len(points), bits)
        one, *entries = (
            gmpy2.pack([k + half for k in entry], bits) - signs
            for entry in zip(*points, strict=True)
        )
        known: dict[Any, list[Any]] = {v: entries[i * n :][:n] for i, v in enumerate(self._inputs)}
        for new, kept in self._stages:
            for value in new:
                if value.kind == "total":
                    known[value] = [sum(spread(known[value.terms], n))]
                    continue
                sums = [bias * one for bias in value.biases]
                for factor, source in value.terms:
                    given = known[source]
                    if len(given) == len(sums) == 1:
                        sums[0] += given[0] if factor == 1 else factor * given[0]
                    else:
                        pairs = zip(spread(sums, n), spread(given, n), strict=True)
                        sums = [total + factor * x for total, x in pairs]
                if value.kind == "relu":
                    for token, x in enumerate(sums):
                        x += signs
                        positive = x & signs
                        sums[token] = x & positive - (positive >> bits - 1)
                known[value] = sums
            known = {value: known[value] for value in kept if value}

        def column(value: _Value | None, token: int) -> list[Fraction]:
            if value is None:
                return [Fraction(0)] * len(points)
            top, bottom = int(value.unit.numerator), int(value.unit.denominator)
            raised = gmpy2.unpack(spread(known[value], n)[token] + signs, bits)
            pairs = zip(raised, points, strict=True)
            return [Fraction(top * (int(k) - half), bottom * point[0]) for k, point in pairs]

        rows = [zip(*(column(v, t) for t in range(n)), strict=True) for v in self._outputs]
        return (list(map(list, output)) for output in zip(*rows, strict=True))

    def affine(self, W: Matrix, X: Stream, b: Matrix | None = None, kind: str = "sum") -> Stream:
        rows: list[list[tuple[Any, _Value]]] = [[] for _ in range(W.shape[0])]
        for (i, j), w in W.entries.items():
            if source := X[j]:
                rows[i].append((self._exact(w) * source.unit, source))
        biases: dict[int, list[Any]] = {}
        if b is not None:
            for (i, j), w in b.entries.items():
                biases.setdefault(i, [mpq(0)] * b.shape[1])[j] = self._exact(w)
        return [self._value(kind, row, biases.get(i, ())) for i, row in enumerate(rows)]

    def neurons(self, W: Matrix, X: Stream, b: Matrix) -> Stream:
        leaving = self.affine(W, X, b, "relu")
        self._stages.append((self._new, leaving))
        self._new = []
        return leaving

    def attend(self, values: Stream, keys: Stream, queries: Stream) -> Stream:
        n = self._tokens
        if n > 1 and any(key and query for key, query in zip(keys, queries, strict=True)):
            raise Unpackable
        means = [v and _Value("total", v, (), v.unit / n, n * v.growth) for v in values]
        self._new += filter(None, means)
        return means

    def add(self, X: Stream, products: Iterable[tuple[Matrix, Stream]]) -> Stream:
        rows = zip(X, *(self.affine(W, Y) for W, Y in products), strict=True)
        return [self._value("sum", [(v.unit, v) for v in row if v], ()) for row in rows]

    def _exact(self, weight: Any) -> Any:
        if id(weight) not in self._weights:
            if type(weight) is not Fraction:
                raise Unpackable
            self._weights[id(weight)] = to_mpq(weight)
        return self._weights[id(weight)]

    def _value(self, kind: str, row: list[tuple[Any, _Value]], biases: Any) -> _Value | None:
        """Σ weight·(whole number) + bias, with the largest unit that leaves whole factors."""
        weights = [w for w, _ in row] + list(biases)
        if not weights:
            return None
        top = gmpy2.gcd(*[w.numerator for w in weights])
        unit = mpq(top, gmpy2.lcm(*[w.denominator for w in weights]))
        terms = [((w / unit).numerator, source) for w, source in row]
        whole = [(bias / unit).numerator for bias in biases] or [mpz(0)]
        growth = max(map(abs, whole))
        for factor, source in terms:
            growth += abs(factor) * source.growth
        if growth.bit_length() > MAX_BITS:
            raise Unpackable
        self._new.append(value := _Value(kind, terms, whole, unit, growth))
        return value
