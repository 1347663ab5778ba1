"""A polynomial in t, with |t_i| <= 1, by Horner's rule and products made of folds.

Horner's rule is a tree. The term of the exponent a is

    q_a = c_a + sum_i t_i q_(a + e_i),    over the axes i from the last one that a uses,

and the polynomial is q_0. Since |t_i| <= 1, the errors of the products only add up. Each product is
scaled to the size of its q, so the small high-order terms need few layers.

A product is a difference of two squares, as in Lemma 10 of Lai & Sun, and the square is the same
piecewise-linear function, written by folding. For h in [0, 2a], the fold h' = |h - a| is in [0, a]
and h^2 = 2a h - a^2 + h'^2. After m folds of |z| <= 1, what is left is at most 2^-m, and its square
is replaced by its chord, which is at most 4^-m / 4 too large. In this form no weight exceeds 1, and
the running sum is plainly not negative, whatever the input.

Folds make the depth grow with the accuracy. `zigzag_square` grows in width instead.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import ceil
from typing import Any

from lemmaformer.constructions.polynomials import Exponent
from lemmaformer.network import Linear, relu, total
from lemmaformer.network.scalars import power_below


def power_above(x: Fraction) -> Fraction:
    """The least power of two that exceeds x > 0."""
    return 2 * power_below(x)


def square(z: Linear, folds: int) -> Linear:
    """z^2 for |z| <= 1, too large by at most 4^-(folds + 1), after folds + 1 layers."""
    h, top = relu(z) + relu(-z), Fraction(1)
    running, constant = Linear(), Fraction(0)
    for _ in range(folds):
        running, top = relu(running + top * h), top / 2
        h, constant = relu(h - top) + relu(top - h), constant - top**2
    return running + top * h + constant


def zigzag_square(z: Linear, teeth: int, levels: int) -> Linear:
    """z^2 for |z| <= 1, too large by at most teeth^(-2 levels) / 4, after 2 levels + 1 layers.

    For h in [0, 1], let c be the broken line through the squares of the multiples of 1 / teeth,
    and let w run from 0 to 1 and back between them. Then h^2 = c + (w^2 - w) / teeth^2, and the
    next level squares w. After the last level, w^2 is replaced by w.
    """
    h, running, unit = relu(z) + relu(-z), Linear(), Fraction(1)
    for _ in range(levels):
        ramps = [relu(h - Fraction(k, teeth)) for k in range(teeth)]
        chords = (2 * total(ramps) - ramps[0]) / teeth
        zigzag = teeth * (2 * total(ramps[::2]) - 2 * total(ramps[1::2]) - ramps[0])
        running = relu(relu(running) + unit * (chords - zigzag / teeth**2))
        h, unit = relu(zigzag), unit / teeth**2
    return running + unit * h


def multiply(t: Linear, q: Linear, scale: Fraction, folds: int, levels: int = 0) -> Linear:
    """t q for |t| <= 1 and |q| <= scale, within scale * 4^-(folds + 1).

    With `levels`, so many zigzags do the work of the folds.
    """

    def squared(z: Linear) -> Linear:
        return zigzag_square(z, 2 ** ceil(folds / levels), levels) if levels else square(z, folds)

    return scale * (squared((t + q / scale) / 2) - squared((t - q / scale) / 2))


@dataclass(frozen=True)
class HornerNode:
    """A node q of the tree, whose parent multiplies it by the variable of `axis`.

    Its coefficient is at most `size`, and its computed value at most `bound`. The product takes
    `folds` folds; with none, q is a constant, and the product is only a weight. With `levels`,
    it takes so many zigzags in their place.
    """

    exponent: Exponent
    axis: int
    size: Fraction
    bound: Fraction
    folds: int
    children: tuple["HornerNode", ...]
    levels: int = 0

    @property
    def layers(self) -> int:
        """The layers of the product by the parent's variable."""
        return self.folds and (2 * self.levels or self.folds) + 1

    @cached_property
    def depth(self) -> int:
        """The layers that q itself takes."""
        return max((child.depth + child.layers for child in self.children), default=0)

    def schedule(self, layer: int) -> Iterator[tuple["HornerNode", int]]:
        """Each term with the layer that holds it, when every product starts as late as it can."""
        yield self, layer
        for child in self.children:
            yield from child.schedule(layer - child.layers)

    def value(
        self,
        layer: int,
        coefficient: Callable[["HornerNode", int], Any],
        variable: Callable[[int, int], Linear],
    ) -> Any:
        """q in the neurons of `layer`, from the coefficients and variables at any layer.

        A term that is a constant is returned as a number.
        """
        terms = [coefficient(self, layer)]
        for child in self.children:
            start = layer - child.layers
            t, q = variable(child.axis, start), child.value(start, coefficient, variable)
            scale = power_above(child.bound)
            terms.append(multiply(t, q, scale, child.folds, child.levels) if child.folds else t * q)
        return total(terms) if self.children else terms[0]


def plan(
    sizes: Mapping[Exponent, Fraction], error: Fraction, *, constant: bool, levels: int = 0
) -> HornerNode:
    """The tree whose products err by at most `error` together, for coefficients up to `sizes`.

    `constant` says that the coefficients are numbers, and not neurons.
    """
    root = (0,) * len(next(iter(sizes)))
    children: dict[Exponent, dict[int, Exponent]] = defaultdict(dict)
    for exponent in (exponent for exponent, size in sizes.items() if size):
        while exponent != root:
            axis = max(i for i, power in enumerate(exponent) if power)
            parent = tuple(power - (i == axis) for i, power in enumerate(exponent))
            children[parent][axis], exponent = exponent, parent
    products = len(children) - 1 if constant else sum(map(len, children.values()))
    share = error / max(products, 1)

    def term(exponent: Exponent, axis: int) -> HornerNode:
        below = tuple(term(child, i) for i, child in sorted(children[exponent].items()))
        size = sizes.get(exponent, Fraction(0))
        bound = size + sum(child.bound + share * bool(child.folds) for child in below)
        folds = 0
        if exponent != root and (below or not constant):
            # The least number, from 1, for which scale / 4^(folds + 1) is within the share.
            folds = max(1, (ceil(power_above(bound) / share) - 1).bit_length() - 1 >> 1)
        return HornerNode(exponent, axis, size, bound, folds, below, levels)

    return term(root, 0)


def product_nonzeros(term: HornerNode, *, constant: bool) -> int:
    """The weights of the product that reads this term, its result's own weights apart."""
    return term.folds and 4 * (sum_nonzeros(term, constant=constant) + 1) + 18 * term.folds - 2


def sum_nonzeros(term: HornerNode, *, constant: bool) -> int:
    """The weights, with the bias, of a neuron that reads this term."""
    own = bool(term.size) and not constant
    return 1 + own + sum(6 if child.folds else 1 for child in term.children)
