"""Finding the products in a circuit, and bounding their errors from the weights.

A chain is a run of nodes h_0 = |z|, h_(k+1) = |a_k h_k + b_k|. Squaring a step removes its bars:

    h_(k+1)^2 = a_k^2 h_k^2 + 2 a_k b_k h_k + b_k^2.

So for any weights w_k and any c_0, with c_(k+1) = c_k / a_k^2, the sum telescopes:

    sum_k w_k h_k - c_0 z^2
        = sum_(k<m) [(w_k + 2 c_k b_k / a_k) h_k + c_(k+1) b_k^2] + w_m h_m - c_m h_m^2.

In a squaring gadget every bracket is constant and h_m is tiny. Nothing assumes so: each term is
bounded over the range of its h_k, and other weights only give a larger error. Two chains whose c_0
are opposite make a product, since y^2 - z^2 = (y + z)(y - z) and 2 max(|y|, |z|) = |y+z| + |y-z|.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from gmpy2 import mpq

from lemmaformer.checker.certify.circuit import Abs, Circuit, Node, Product, unit
from lemmaformer.network.forms import CONSTANT, Form, combine


@dataclass(frozen=True)
class Square:
    """`terms` is factor * z^2 plus something in [low, high], for |z| <= reach; |z| is `root`."""

    terms: Form
    root: int
    factor: mpq
    reach: mpq
    low: mpq
    high: mpq


def with_products(circuit: Circuit) -> Circuit:
    """The same function, with each difference of two squaring chains as one Product node."""
    finder = _Finder(max(circuit.nodes, default=0) + 1)
    for name, node in circuit.nodes.items():
        finder.add(name, node.reading(finder.rewrite))
    output = finder.rewrite(circuit.output)
    return Circuit.of(output, finder.nodes)


class _Finder:
    def __init__(self, first_free_name: int) -> None:
        self.first_free_name = first_free_name
        self.nodes: dict[int, Node] = {}
        self.bars: dict[int, Form] = {}
        self.chains: dict[int, tuple[int, ...]] = {}
        self.products: dict[frozenset[tuple[int, mpq]], int] = {}

    def add(self, name: int, node: Node) -> None:
        """Record a node; of an Abs, also the chain that ends at it."""
        self.nodes[name] = node
        if isinstance(node, Abs):
            is_step = len(node.form) == 2 and CONSTANT in node.form
            self.chains[name] = (*(self.chains.get(max(node.form), ()) if is_step else ()), name)
            self.bars[name] = node.form

    def rewrite(self, form: Form) -> Form:
        """The form, with its pairs of opposite squares replaced by products."""
        by_root: dict[int, list[tuple[int, ...]]] = defaultdict(list)
        for name in sorted(form.keys() & self.chains.keys()):
            by_root[self.chains[name][0]].append(self.chains[name])
        longest = [max(by_root[root], key=len) for root in sorted(by_root)]
        squares = [self.square(c, form) for c in longest if len(c) > 1 and c[0] in form]
        while squares:
            y = squares.pop(0)
            partners = [z for z in squares if z.factor == -y.factor]
            if partners:
                # Any partner is sound. The one meant is that with which a factor is shortest.
                z = min(partners, key=lambda z: min(map(len, self.factors(y, z))))
                squares.remove(z)
                both = y.terms | z.terms
                form = combine([(1, form), (-1, both), (y.factor, self.product(y, z))])
        return form

    def square(self, chain: tuple[int, ...], form: Form) -> Square:
        """Bound the form's terms in this chain by the identity above."""
        steps = [(self.bars[after][h], self.bars[after][CONSTANT]) for h, after in pairwise(chain)]
        a, b = steps[0]
        factor, reach = -form[chain[0]] * a / (2 * b), 2 * abs(b / a)
        c, top, low, high = factor, reach, mpq(0), mpq(0)
        for h, (a, b) in zip(chain, steps, strict=False):
            stray = (form.get(h, 0) + 2 * c * b / a) * top
            c, top = c / a**2, max(abs(b), abs(a * top + b))
            low, high = low + c * b**2 + min(0, stray), high + c * b**2 + max(0, stray)
        w = form[chain[-1]]
        vertex = min(max(0, w / (2 * c)), top)
        rest = [w * h - c * h**2 for h in (0, vertex, top)]
        terms = {h: form[h] for h in chain if h in form}
        return Square(terms, chain[0], factor, reach, low + min(rest), high + max(rest))

    def factors(self, y: Square, z: Square) -> tuple[Form, Form]:
        """y + z and y - z."""
        first, second = self.bars[y.root], self.bars[z.root]
        return combine([(1, first), (1, second)]), combine([(1, first), (-1, second)])

    def product(self, y: Square, z: Square) -> Form:
        """The two squares' terms over y.factor: a Product node, shared by its uses, and a shift."""
        low, high = y.low + z.low, y.high + z.high
        key = frozenset(combine([(1 / y.factor, y.terms | z.terms)]).items())
        if key not in self.products:
            self.products[key] = self.first_free_name + len(self.products)
            reach, error = 2 * min(y.reach, z.reach), abs((high - low) / (2 * y.factor))
            self.add(self.products[key], Product(*self.factors(y, z), reach, error))
        return unit(self.products[key]) | {CONSTANT: (low + high) / (2 * y.factor)}
