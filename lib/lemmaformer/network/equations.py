"""What each layer computes, written once for all three architectures.

Every way to run or analyse a network is a `Pass`. It chooses what stands for the tokens (numbers,
arrays, curves, ranges, registers, the nodes of a graph) and supplies the operations that its
networks need. How those combine into layers is said here alone.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

Tokens = TypeVar("Tokens")


class Pass(Generic[Tokens]):
    """The layers, in terms of a few operations. It reads a layer's `kind` and its weights."""

    def run(self, layers: Sequence[Any], X: Tokens, context: Tokens | None = None) -> Tokens:
        """Apply layers in turn. In a Lipschitz Transformer, X is the query.

        Its context passes through the same layers, for as long as attention will read it.
        """
        last = max((i for i, layer in enumerate(layers) if layer.kind == "in context"), default=0)
        for index, layer in enumerate(layers):
            X = self.layer(layer, X, context)
            if context is not None and index < last:
                context = self.layer(layer, context, context)
        return X

    def layer(self, layer: Any, X: Tokens, context: Tokens | None = None) -> Tokens:
        """Apply one layer."""
        match layer.kind:
            case "embedding":
                return self.affine(layer.W, X, layer.B)
            case "affine":
                return self.affine(layer.W, X, layer.b)
            case "feedforward":
                for affine in layer.affine[:-1]:
                    X = self.neurons(affine.W, X, affine.b)
                return self.affine(layer.affine[-1].W, X, layer.affine[-1].b)
            case "attention":
                return self.add(X, ((head.O, self.head(head, X)) for head in layer.heads))
            case "mlp":
                return self.descend(X, layer.tau, self.neurons(layer.W, X, layer.b), layer.W)
            case "in context" if context is not None:
                keys = self.affine(layer.A, context)
                return self.descend(X, layer.eta, self.attend(keys, keys, X))
            case "norm":
                return self.normalize(X, layer.gain, layer.bias, layer.eps, layer.centred)
            case "activation" if layer.function == "relu":
                return self.relu(X)
            case "activation":
                return self.gelu(X, layer.function == "gelu_tanh")
            case "self-attention":
                V, K, Q = (self.affine(a.W, X, a.b) for a in (layer.V, layer.K, layer.Q))
                mixed = self.multihead(V, K, Q, layer.heads, layer.causal)
                return self.affine(layer.O.W, mixed, layer.O.b)
            case "residual":
                return self.plus(self.run(layer.shortcut, X), self.run(layer.branch, X))
            case "readout":
                return self.read_out(X, layer.token)
        raise NotImplementedError(layer.kind)

    def neurons(self, W: Any, X: Tokens, b: Any) -> Tokens:
        """ReLU(WX + b)."""
        return self.relu(self.affine(W, X, b))

    def head(self, head: Any, X: Tokens) -> Tokens:
        """What a head hands to its matrix O."""
        return self.attend(*(self.affine(W, X) for W in (head.V, head.K, head.Q)))

    def affine(self, W: Any, X: Tokens, b: Any = None) -> Tokens:
        """WX + b, where b has one column a token, or one column for all."""
        raise NotImplementedError

    def relu(self, X: Tokens) -> Tokens:
        """max(0, X)."""
        raise NotImplementedError

    def attend(self, values: Tokens, keys: Tokens, queries: Tokens) -> Tokens:
        """values · softmax(keysᵀ queries), the softmax down each column."""
        return self.multihead(values, keys, queries, 1, False)

    def add(self, X: Tokens, products: Iterable[tuple[Any, Tokens]]) -> Tokens:
        """X + Σ WY, over the pairs (W, Y)."""
        for W, Y in products:
            X = self.plus(X, self.affine(W, Y))
        return X

    def descend(self, X: Tokens, step: Any, Y: Tokens, W: Any = None) -> Tokens:
        """X − step·WᵀY, or X − step·Y."""
        raise NotImplementedError

    # A pass that has its own `attend` and `add` needs the rest only for an ordinary Transformer.

    def normalize(self, X: Tokens, gain: Any, bias: Any, eps: Any, centred: bool) -> Tokens:
        """gain · u / √(mean(u²) + eps) + bias, where u is a token, less its mean if `centred`."""
        raise NotImplementedError

    def gelu(self, X: Tokens, by_tanh: bool) -> Tokens:
        """x·Φ(x), or x·(1 + tanh(√(2/π)·(x + 0.044715x³)))/2."""
        raise NotImplementedError

    def multihead(
        self, values: Tokens, keys: Tokens, queries: Tokens, heads: int, causal: bool
    ) -> Tokens:
        """`attend` on equal runs of rows. If `causal`, a query meets no later key."""
        raise NotImplementedError

    def plus(self, X: Tokens, Y: Tokens) -> Tokens:
        """X + Y. If one is a single token, it is added to each of the other's."""
        raise NotImplementedError

    def read_out(self, X: Tokens, token: int | None) -> Tokens:
        """The token at this place, or the mean of all, as a sequence of one token."""
        raise NotImplementedError


def dealt(heads: int, *rows: Any) -> Iterator[list[Any]]:
    """For each head, its run of each of these sequences of rows."""
    for h in range(heads):
        yield [Z[h * len(Z) // heads : (h + 1) * len(Z) // heads] for Z in rows]
