"""The parabola a (width - a) by folding: seven weights for each factor 4 of accuracy.

`certify.compiled.folds` derives the identity. A fold is two neurons with five weights, and the
running sum takes two more.
"""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, log2

from lemmaformer.builders.compiler.layout import Layout
from lemmaformer.network.forms import Form, combine

FOLD_COST = 7
LEAST_FOLDS = 2


@dataclass(frozen=True)
class Folded:
    """A parabola on [0, width] with so many folds."""

    width: Fraction
    folds: int

    @classmethod
    def within(cls, width: Fraction, tolerance: float) -> "Folded":
        needed = log2(width) - log2(8 * tolerance) / 2
        return cls(width, max(ceil(needed), LEAST_FOLDS))

    @property
    def error(self) -> Fraction:
        return self.width**2 / (8 * 4**self.folds)

    @property
    def cost(self) -> int:
        return FOLD_COST * self.folds + 4

    def write(self, layout: Layout, argument: Form) -> tuple[list[int], Form]:
        """The neurons, and the parabola's value over them."""
        neurons: list[int] = []
        value: Form = {}
        folded, reach = argument, self.width
        for k in range(self.folds):
            whole, upper = layout.relus(
                folded, [(1, Fraction(0), reach), (1, -reach / 2, reach / 2)]
            )
            neurons += [whole, upper]
            if k:
                value[whole] = reach
            folded, reach = {whole: Fraction(1), upper: Fraction(-2)}, reach / 2
        return neurons, combine([(1, value), (reach, folded)], self.error)
