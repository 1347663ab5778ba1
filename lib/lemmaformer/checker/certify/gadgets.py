"""Finding the paper's squares and broken lines in a circuit. Each rewrite is an exact identity.

Lemma 10 squares u >= 0 by folds. With t = a = u and h = 1 at first, a fold makes

    t' = relu(t) / 2 - relu(t - h/2),        a' = relu(a) - t',        h' = h / 4.

For u <= 1, induction gives 0 <= t <= h and a - u^2 = t (1 - t/h), which lies in [0, h/4]. The folds
are looked up by their exact weights, so a changed weight leaves plain neurons.

Lemma 15's many ReLU units of one linear form become one `Line`, whose value is found by bisection.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from gmpy2 import mpq

from lemmaformer.checker.certify.circuit import Abs, Circuit, Line, Node, Product, Relu, unit
from lemmaformer.network.forms import CONSTANT, Form, combine, key_of, substitute

FEWEST_RELUS = 8
"""A broken line with fewer ReLU units costs nothing as it is."""


def merged(circuit: Circuit) -> Circuit:
    """The same function, in which equal nodes are one."""
    first: dict[object, int] = {}
    values: dict[int, Form] = {}
    nodes: dict[int, Node] = {}
    for name, written in circuit.nodes.items():
        node = written.reading(lambda form: substitute(form, values))
        twin = first.setdefault((type(node), *map(key_of, node.forms)), name)
        if twin == name:
            nodes[name] = node
        else:
            values[name] = unit(twin)
    return Circuit.of(substitute(circuit.output, values), nodes)


def with_squares(circuit: Circuit) -> Circuit:
    """The same function, with each chain of folds as a Product. Merge equal nodes first."""
    relus = {key_of(n.form): name for name, n in circuit.nodes.items() if isinstance(n, Relu)}
    signed = {name for name, node in circuit.nodes.items() if not isinstance(node, Relu | Abs)}
    ends: dict[int, tuple[Form, Form, mpq]] = {}
    for name in relus.values():
        (form,) = circuit.nodes[name].forms
        u = {each: w for each, w in form.items() if each != CONSTANT}
        # A first fold is relu(u - 1/2), where u is a positive sum of inputs and neurons.
        if (
            form.get(CONSTANT) == -mpq(1, 2)
            and signed.isdisjoint(u)
            and min(u.values(), default=0) > 0
        ):
            ends |= {relu_unit: (chord, u, h) for relu_unit, chord, h in _folds(u, relus)}
    squares: dict[int, Form] = {}

    def rewrite(form: Form, new: Callable[[Node], Form]) -> Form:
        for relu_unit in sorted(form.keys() & ends.keys(), reverse=True):
            chord, u, h = ends[relu_unit]
            weight = form.get(relu_unit, 0)
            if weight and all(form.get(n) == weight * chord[n] for n in chord.keys() - u.keys()):
                if relu_unit not in squares:
                    z = _without_bars(u, circuit)
                    squares[relu_unit] = new(Product(z, z, mpq(2), h / 8)) | {CONSTANT: h / 8}
                form = combine([(1, form), (-weight, chord), (weight, squares[relu_unit])])
        return form

    return _rewritten(circuit, rewrite)


def _without_bars(u: Form, circuit: Circuit) -> Form:
    """A form whose square is that of u."""
    node = circuit.nodes.get(name := max(u))
    return combine([(u[name], node.form)]) if len(u) == 1 and isinstance(node, Abs) else u


def _folds(u: Form, relus: dict[Any, int]) -> Iterator[tuple[int, Form, mpq]]:
    """For each fold that follows u: its neuron relu(t - h/2), and then a' and h'."""

    def relu(form: Form) -> Form | None:
        if CONSTANT not in form and min(form.values()) > 0:  # None of its names is negative.
            return form
        return unit(relus[key_of(form)]) if key_of(form) in relus else None

    tooth, chord, h = u, u, mpq(1)
    while True:
        whole, upper, kept = relu(tooth), relu(tooth | {CONSTANT: -h / 2}), relu(chord)
        if not (whole and upper and kept):
            return
        tooth, h = combine([(mpq(1, 2), whole), (-1, upper)]), h / 4
        chord = combine([(1, kept), (-1, tooth)])
        yield max(upper), chord, h


def with_lines(circuit: Circuit, dimension: int) -> Circuit:
    """The same function, with each long sum of ReLU units of one inner value as a Line."""
    groups: dict[frozenset[tuple[int, mpq]], dict[int, mpq]] = defaultdict(dict)
    for name, node in circuit.nodes.items():
        if isinstance(node, Relu) and max(node.form, default=CONSTANT) >= dimension:
            inner = frozenset(term for term in node.form.items() if term[0] != CONSTANT)
            groups[inner][name] = -node.form.get(CONSTANT, mpq(0))
    long = {inner: knots for inner, knots in groups.items() if len(knots) >= FEWEST_RELUS}
    inner_of = {name: inner for inner, knots in long.items() for name in knots}

    def rewrite(form: Form, new: Callable[[Node], Form]) -> Form:
        for inner in dict.fromkeys(inner_of[name] for name in form if name in inner_of):
            knots = long[inner]
            line = Line.of(dict(inner), [(knots[n], w) for n, w in form.items() if n in knots])
            form = {name: w for name, w in form.items() if name not in knots} | new(line)
        return form

    return _rewritten(circuit, rewrite)


def _rewritten(
    circuit: Circuit, rewrite: Callable[[Form, Callable[[Node], Form]], Form]
) -> Circuit:
    """Rewrite every form. `rewrite` may add nodes, which then stand before that form's own."""
    nodes: dict[int, Node] = {}
    names = count(max(circuit.nodes, default=0) + 1)

    def new(node: Node) -> Form:
        node = node.reading(lambda form: rewrite(form, new))
        nodes[name := next(names)] = node
        return unit(name)

    for name, node in circuit.nodes.items():
        nodes[name] = node.reading(lambda form: rewrite(form, new))
    return Circuit.of(rewrite(circuit.output, new), nodes)
