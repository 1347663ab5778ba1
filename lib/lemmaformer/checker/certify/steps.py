"""Network minus target as nonlinear steps on exact linear forms.

A step is a curve of one form, or a sum of products of forms. Whatever is linear between two steps
is multiplied out exactly, and equal steps are one, whichever side they come from. Each step will
add an error of its own when it is bounded, so the layers are written with as few as possible.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, chain
from math import inf, nextafter, sqrt
from typing import Any, NamedTuple

from flint import fmpq_mat
from gmpy2 import mpq

from lemmaformer.checker.bounds import arrays, smooth
from lemmaformer.checker.bounds.arrays import Array, Band
from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.expression import Expression, FormulaStep, Steps
from lemmaformer.checker.certify.circuit import Unanalysable, mind_the_time, unit
from lemmaformer.checker.certify.unrolling import FormPass, Token, less, mean_of, total
from lemmaformer.network import Matrix
from lemmaformer.network.boxes import Box
from lemmaformer.network.forms import CONSTANT, Form, combine, key_of
from lemmaformer.network.scalars import rational, to_fmpq, to_mpq

MAX_STEPS = 50_000

Curve = Callable[[Array, Array], Band]


class NonlinearStep(NamedTuple):
    """`curve` of the one operand. Without a curve: the first times the second, plus the third
    times the fourth, and so on. In a `mean`, the first factors are shares that add up to 1."""

    curve: Curve | None
    operands: tuple[Form, ...]
    mean: bool
    phase: int


def _is_constant(form: Form) -> bool:
    return form.keys() <= {CONSTANT}


class StepGraph:
    """Steps on `dimension` inputs. If `descending` is k, the first k inputs never rise."""

    def __init__(self, dimension: int, descending: int = 0, deadline: float = inf) -> None:
        self.dimension, self.descending, self.deadline = dimension, descending, deadline
        self.steps: dict[int, NonlinearStep] = {}
        self.phase = 0
        """Counts the layers, so that the tokens can pass through each together."""
        self.limits: dict[int, float] = {}
        """For some steps, a bound on their size that holds everywhere."""
        self._known: dict[Any, int] = {}
        self._curves: dict[Expression, Curve] = {}

    def mind_the_limits(self) -> None:
        if len(self.steps) > MAX_STEPS:
            raise Unanalysable(f"it has more than {MAX_STEPS:,} neurons and products")
        mind_the_time(self.deadline)

    def apply(self, curve: Curve | None, *operands: Form, mean: bool = False) -> Form:
        self.mind_the_limits()
        key = curve, *map(key_of, operands)
        name = self._known.setdefault(key, self.dimension + len(self.steps))
        self.steps.setdefault(name, NonlinearStep(curve, operands, mean, self.phase))
        return unit(name)

    def dot(self, lefts: Sequence[Form], rights: Sequence[Form]) -> Form:
        """Σ left · right. If one side has fewer names than forms, its names are the factors."""
        pairs = [pair for pair in zip(lefts, rights, strict=True) if all(pair)]
        for _ in range(2):
            names = dict.fromkeys(chain(*(left for left, _ in pairs)))
            if len(names.keys() - {CONSTANT}) < len(pairs):
                pairs = [
                    (unit(n), combine((left[n], right) for left, right in pairs if n in left))
                    for n in names
                ]
            pairs = [(right, left) for left, right in pairs]
        linear, factors = [], list[Form]()
        for pair in pairs:
            if any(map(_is_constant, pair)):
                constant, other = sorted(pair, key=_is_constant, reverse=True)
                linear.append((constant.get(CONSTANT, 0), other))
            else:
                factors += pair
        return combine([*linear, (1, self.apply(None, *factors) if factors else {})])

    def relu(self, form: Form) -> Form:
        """max(0, form). Of a form and its negative, only one becomes a step."""
        if all(name < self.descending for name in form):
            # Its extremes are at the corners (1, …, 1, 0, …, 0).
            corners = [*accumulate(form.get(k, 0) for k in (CONSTANT, *range(self.descending)))]
            if min(corners) >= 0 or max(corners) <= 0:
                return form if min(corners) >= 0 else {}
        mirrored = combine([(-1, form)])
        if (arrays.relu, key_of(mirrored)) in self._known:
            return combine([(1, form), (1, self.apply(arrays.relu, mirrored))])
        return self.apply(arrays.relu, form)

    def log_sum(self, a: Form, b: Form) -> Form:
        """log(e^a + e^b), in which nothing overflows or curves much."""
        return combine([(1, a), (1, self.apply(arrays.softplus, *less([b], [a])))])

    def shares(self, logits: Sequence[Form]) -> list[Form]:
        """The softmax. Each share is the logistic function of its logit's lead over the rest."""
        before = [*accumulate(logits[:-1], self.log_sum)]
        behind = [*accumulate(logits[:0:-1], self.log_sum)][::-1]
        rests = [behind[0], *map(self.log_sum, before, behind[1:]), before[-1]]
        return [self.apply(arrays.logistic, lead) for lead in less(list(logits), rests)]

    def mean(self, shares: Sequence[Form], gaps: Sequence[Form]) -> Form:
        """Σ share · gap, where the first gap is 0 and is left out."""
        if len(gaps) == 1 or not any(gaps):
            return self.dot(shares[1:], gaps)
        return self.apply(None, *chain(*zip(shares, [Form(), *gaps], strict=True)), mean=True)

    def factored(self, form: Form) -> Form:
        """The same value, with the products that have one second factor joined into one."""
        groups = defaultdict(list)
        for name in form.keys() & self.steps.keys():
            if self.steps[name].curve is None and len(self.steps[name].operands) == 2:
                groups[key_of(self.steps[name].operands[1])].append(name)
        changes = []
        for names in (sorted(names) for names in groups.values() if len(names) > 1):
            first = combine((form[name], self.steps[name].operands[0]) for name in names)
            changes.append((1, self.dot([first], self.steps[names[0]].operands[1:])))
            changes.append((-1, {name: form[name] for name in names}))
        return combine([(1, form), *changes])

    def of_network(self, network: Any, box: Box) -> list[Form]:
        """The output's entries, row by row, on the unit cube, which stands for `box`."""
        return list(map(self.factored, _Layers(self).entries(network, box)))

    def of_target(self, f: Expression) -> Form:
        values, self.phase = list[Form](), 0
        for step in f.steps:
            values.append(self._of_step(f, step, [values[a] for a in step.arguments]))
        return values[-1]

    def _of_step(self, f: Expression, step: FormulaStep, operands: list[Form]) -> Form:
        match step.operation, operands:
            case "number", _:
                return combine([], mpq(step.value))
            case "variable", _:
                return unit(step.value.numerator)
            case "+" | "-", [u, v]:
                return combine([(1, u), (1 if step.operation == "+" else -1, v)])
            case "*", [u, v]:
                return self.dot([u], [v])
            case "power", [u] if step.value == 2:
                return self.dot([u], [u])
            case "max" | "min", _:
                # From the simpler operand, so that a steep one does not cancel against itself.
                (u, v), sign = sorted(operands, key=len), 1 if step.operation == "max" else -1
                return combine([(1, u), (sign, self.relu(combine([(sign, v), (-sign, u)])))])
            case "abs", [u]:
                if any((arrays.relu, key_of(combine([(s, u)]))) in self._known for s in (1, -1)):
                    return combine([(2, self.relu(u)), (-1, u)])  # It may cancel the network's.
                return self.apply(arrays.absolute, u)
        g = _of_first_argument(f, step)
        curve = self._curves.setdefault(g, partial(arrays.function, g))
        return self.apply(curve, operands[0] if operands else {})


def _of_first_argument(f: Expression, step: FormulaStep) -> Expression:
    """A step as a function of its first argument. The table makes any others constants."""
    steps = Steps()

    def copied(index: int) -> int:
        return steps.copy(f.steps[index], [*map(copied, f.steps[index].arguments)])

    arguments = [steps.variable(0, "u"), *map(copied, step.arguments[1:])]
    last = steps.copy(step, arguments[: len(step.arguments)])
    return steps.expression(last, Domain.cube((1, 1)), step.operation)


def on_a_basis(function: Callable[[Sequence[Form]], Form], rows: Sequence[Any]) -> list[Form]:
    """Apply a linear function to rows of forms. If the rows have a low rank, as they do in the
    first layer, it is applied to a basis alone, and the results are combined."""
    names = [sorted({*chain(*column)}) for column in zip(*rows, strict=True)]
    if 2 * max(map(len, names), default=inf) > len(rows):
        return list(map(function, rows))
    places = [(j, name) for j, column in enumerate(names) for name in column]
    table = [to_fmpq(row[j].get(name, 0)) for row in rows for j, name in places]
    reduced, rank = fmpq_mat(len(rows), len(places), table).rref()
    results = []
    for weights in reduced.tolist()[:rank]:
        nonzero = [
            (place, to_mpq(rational(w))) for place, w in zip(places, weights, strict=True) if w
        ]
        basis = [{n: w for (k, n), w in nonzero if k == j} for j in range(len(names))]
        results.append((nonzero[0][0], function(basis)))
    return [combine((row[j].get(name, 0), y) for (j, name), y in results) for row in rows]


class _Layers(FormPass):
    def __init__(self, graph: StepGraph) -> None:
        super().__init__(graph.deadline)
        self.graph = graph

    def layer(self, layer: Any, X: list[Token], context: Any = None) -> list[Token]:
        self.graph.phase += 1
        return super().layer(layer, X)

    def relu(self, X: list[Token]) -> list[Token]:
        return [list(map(self.graph.relu, token)) for token in X]

    def gelu(self, X: list[Token], by_tanh: bool) -> list[Token]:
        curve = smooth.gelu_tanh if by_tanh else smooth.gelu
        return [[self.graph.apply(curve, form) for form in token] for token in X]

    def normalize(
        self, X: list[Token], gain: Matrix, bias: Matrix, eps: Any, centred: bool
    ) -> list[Token]:
        def normalized(u: Token) -> Token:
            u = less(u, [mean_of(u)] * len(u)) if centred else u
            squares = self.graph.apply(None, *chain(*zip(u, u, strict=True)))
            variance = combine([(mpq(1, len(u)), squares)], to_mpq(eps))
            scale = self.graph.apply(smooth.inverse_root, variance)
            scaled = on_a_basis(lambda row: self.graph.dot(row, [scale]), [[x] for x in u])
            for z in scaled:  # Their squares add up to less than the length.
                if len(z) == 1 and (name := min(z)) in self.graph.steps and z[name] == 1:
                    self.graph.limits[name] = nextafter(sqrt(len(u)), inf)
            return [
                combine([(to_mpq(gain[i, 0]), z)], to_mpq(bias[i, 0])) for i, z in enumerate(scaled)
            ]

        return list(map(normalized, X))

    def mix(self, values: list[Token], leads: list[Token], query: Token) -> Token:
        """Values are taken relative to the first token's, as keys are. So what the tokens have in
        common cancels, and an uncertain share matters only as far as the values differ."""
        gaps = [*zip(*(less(value, values[0]) for value in values[1:]), strict=True)]
        shares = self.graph.shares([self.graph.dot(lead, query) for lead in leads])
        return total(values[0], on_a_basis(partial(self.graph.mean, shares), gaps))

    def multihead(
        self, values: list[Token], keys: list[Token], queries: list[Token], heads: int, causal: bool
    ) -> list[Token]:
        results: list[Token] = [[] for _ in queries]
        for h in range(heads):
            V, K, Q = (
                [z[h * len(z) // heads : (h + 1) * len(z) // heads] for z in Z]
                for Z in (values, keys, queries)
            )
            if causal:
                mixed = [self.attend(V[:k], K[:k], [q])[0] for k, q in enumerate(Q, 1)]
            else:
                mixed = self.attend(V, K, Q)
            results = [done + more for done, more in zip(results, mixed, strict=True)]
        return results
