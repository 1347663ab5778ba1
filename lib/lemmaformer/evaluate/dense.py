"""Ball arithmetic for trained networks, whose matrices are full: Arb multiplies them whole."""

from collections.abc import Iterable
from typing import Any

from flint import arb_mat

from lemmaformer.evaluate.numbers import Balls
from lemmaformer.evaluate.passes import Reference, Rows, read_input
from lemmaformer.network import Matrix, OrdinaryTransformer

_SPARSEST = 16
"""A matrix with fewer than one entry in so many is faster in the reference pass's loops."""


class DenseEvaluator:
    """Encloses what `forward` computes. The weights are converted once for each precision."""

    def __init__(self, network: OrdinaryTransformer) -> None:
        self._network = network
        self._passes: dict[Balls, _WholeMatrices] = {}

    def __call__(self, X: Any, balls: Balls) -> Rows:
        whole = self._passes.setdefault(balls, _WholeMatrices(balls, self._network.tokens))
        whole.steps.clear()
        with balls.active():
            return whole.run(self._network.stages, read_input(self._network, X, balls))


class _WholeMatrices(Reference):
    def __init__(self, balls: Balls, tokens: int) -> None:
        super().__init__(balls, tokens)
        self._matrices: dict[int, Any] = {}

    def add(self, X: Rows, products: Iterable[tuple[Matrix, Rows]]) -> Rows:
        for W, Y in products:
            if _SPARSEST * len(W.entries) > W.shape[0] * W.shape[1]:
                X = (arb_mat(X) + self._matrix(W) * arb_mat(Y)).tolist()
            else:
                X = super().add(X, [(W, Y)])
        return X

    def _matrix(self, W: Matrix) -> Any:
        if id(W) not in self._matrices:
            matrix = self._matrices[id(W)] = arb_mat(*W.shape)
            for position, weight in W.entries.items():
                matrix[position] = self.numbers.convert(weight)
        return self._matrices[id(W)]
