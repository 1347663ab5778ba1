"""Formulas as expressions of `networks/Expressions.v`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

from lemmaformer.checker.bounds.operations import DIVIDED, FUNCTIONS
from lemmaformer.checker.coq.proving.expansions import taylor_bound
from lemmaformer.checker.coq.proving.script import CoqTerm, Fact, algebra, expr, record, rule
from lemmaformer.checker.coq.statement import decimal_parts
from lemmaformer.checker.coq.verbatim import Verbatim
from lemmaformer.checker.rewriting.cores import as_line, as_power, groups
from lemmaformer.checker.rewriting.terms import Term, call, product, total

_UNARY = {name: name.capitalize() for name in (*FUNCTIONS, "sqrt")} | {"log": "Ln"}
_BINARY = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "max": "Max", "min": "Min"}
_OVER = {"sum": "Total", "mean": "Mean", "greatest": "Greatest", "least": "Least"}


def constant(x: Fraction | int) -> CoqTerm:
    return expr("number", Fraction(x))


def literal(x: Fraction) -> CoqTerm:
    """The fraction as Coq reads it from the statement, which need not be in lowest terms."""
    return record("Qmake", *decimal_parts(x))


def leaf(kind: str, *indices: int) -> CoqTerm:
    return expr("Leaf", record(kind, *indices))


def binary(operation: Any, a: CoqTerm, b: CoqTerm) -> CoqTerm:
    return expr("Bin", operation, a, b)


def raised(a: CoqTerm, exponent: Fraction | int) -> CoqTerm:
    return expr("Un", record("Power", int(exponent)), a)


def chained(operation: str, operands: Iterable[CoqTerm]) -> CoqTerm:
    return reduce(lambda a, b: binary(operation, a, b), operands)


def weighted(addends: Iterable[tuple[Fraction | int, CoqTerm]], last: CoqTerm) -> CoqTerm:
    """The sum of weight * expression, and of the `last` one."""
    for weight, addend in addends:
        last = binary(record("Plus", Fraction(weight)), addend, last)
    return last


def head(kind: str, operands: Sequence[CoqTerm]) -> CoqTerm:
    """A `peak` of a value, or its `average` with queries and keys in turn."""
    value = expr("Running", operands[0])
    if kind == "peak":
        return expr("Over", "Greatest", value)
    return expr("Softmean", head_score(operands), value)


def head_score(operands: Sequence[CoqTerm]) -> CoqTerm:
    score = constant(0)
    for query, key in reversed(list(zip(operands[1::2], operands[2::2], strict=True))):
        score = binary("Add", binary("Mul", query, expr("Running", key)), score)
    return score


def itself(tree: CoqTerm) -> Fact:
    return algebra(tree, tree)


def _horner(coefficients: Sequence[Fraction], h: CoqTerm, last: CoqTerm) -> CoqTerm:
    for coefficient in reversed(coefficients):
        last = binary("Add", constant(coefficient), binary("Mul", h, last))
    return last


@dataclass(frozen=True)
class _Expansion:
    """A function's `differences` by their order, and `laws` that write it in terms of them."""

    differences: list[CoqTerm]
    laws: list[Fact]


class Trees:
    """Gives each term an expression. That of its core is a part of it.

    No divided difference has more than the given `order`, and a rounded limit keeps `bits` bits.
    """

    def __init__(self, tokens: int, order: int, bits: int) -> None:
        self.tokens, self._order, self._bits = tokens, order, bits
        self._known: dict[Term, CoqTerm] = {}

    def __call__(self, u: Term) -> CoqTerm:
        if u not in self._known:
            self._known[u] = self._tree(u) if u.children else self._leaf(u)
        return self._known[u]

    def laws(self, u: Term) -> list[Fact]:
        """If the term stands for a limit, the facts that tie it to functions of the language."""
        if u.kind == "xlogx":
            return [rule("bounded_logarithm", self(u.children[0]))]
        return self._expansion(u).laws if u.kind.startswith(DIVIDED) else []

    def _leaf(self, u: Term) -> CoqTerm:
        if u.rational is not None:
            return constant(u.rational)
        if u.kind == "pi":
            return leaf("Pi")
        index = int(u.numbers[0])
        if u.kind == "entry":
            return leaf("Entry", *divmod(index, self.tokens))
        if u.kind == "running":
            return expr("Running", leaf("Own", index))
        return leaf(u.kind.capitalize(), index)

    def _tree(self, u: Term) -> CoqTerm:
        if u.kind == "sum":
            return self._sum(u)
        if u.kind == "product":
            return self._product(u)
        operands = [self(child) for child in u.children]
        if u.kind in ("average", "peak"):
            return head(u.kind, operands)
        if u.kind in ("max", "apart"):
            return chained("Max", operands)
        if u.kind == "root":
            is_square_root = u.children[1].rational == Fraction(1, 2)
            return expr("Un", "Sqrt", operands[0]) if is_square_root else binary("Root", *operands)
        if u.kind == "xlogx":
            value = binary("Mul", operands[0], expr("Un", "Ln", operands[0]))
            size = binary("Mul", constant(2), expr("Un", "Sqrt", operands[0]))
            return binary(record("Squeezed", Fraction(1)), value, size)
        if u.kind.startswith(DIVIDED):
            return self._expansion(u).differences[int(u.numbers[0])]
        return expr("Un", _UNARY[u.kind], operands[0])

    def _expansion(self, difference: Term) -> _Expansion:
        """All orders share one remainder, so that algebra can relate them."""
        order, children = int(difference.numbers[0]), difference.children
        function = call(difference.kind.removeprefix(DIVIDED), *children[:-order])
        bound = taylor_bound(function, children[-order:], self._order, self._bits)
        whole, u, (*lower, last) = self(function), self(children[0]), bound.coefficients
        h, degree = binary("Sub", u, constant(bound.centre)), len(lower)
        rest = binary("Sub", whole, polynomial := _horner(lower, h, constant(last)))
        remainder = binary(
            record("Squeezed", bound.steepness * bound.reach),
            binary(record("Times", -degree), h, rest),
            weighted([(bound.steepness, expr("Un", "Abs", h))], constant(bound.slack)),
        )
        numbers = bound.centre, bound.reach, bound.slack, bound.steepness
        divided = rule("divided", 2 * self._bits, degree, u, rest, *numbers)
        law = rule("substituted", [divided], algebra(binary("Add", polynomial, rest), whole))
        top = binary("Add", constant(last), remainder)
        differences = [_horner(lower[m:], h, top) for m in range(degree + 1)]
        return _Expansion(differences, [itself(remainder), rule("flipped", law)])

    def _sum(self, u: Term) -> CoqTerm:
        if u.leaves and (line := as_line(u))[1] is not u:
            return weighted([(line[0], self(line[1]))], self(line[2]))
        if len(parts := groups(u)) > 1:
            return chained("Add", (self(total(group)) for group in parts))
        return weighted(((w, self(child)) for child, w in u.members), constant(u.numbers[-1]))

    def _product(self, u: Term) -> CoqTerm:
        if u.leaves and (power := as_power(u))[1] is not u:
            return binary("Mul", self(power[0]), raised(self(power[1]), power[2]))
        if len(parts := groups(u)) > 1:
            return chained("Mul", (self(product(group)) for group in parts))
        return chained("Mul", (raised(self(c), k) if k != 1 else self(c) for c, k in u.members))


def verbatim_trees(formula: Verbatim) -> list[CoqTerm]:
    """For each step, the expression whose value is the statement's text of it, word for word."""
    trees: list[CoqTerm] = []
    tokens = formula.domain.shape[1]
    for step in formula.steps:
        operation, operands = step.operation, [trees[a] for a in step.arguments]
        if operation == "number":
            tree = expr("number", literal(step.value))
        elif operation == "pi":
            tree = leaf("Pi")
        elif not operands and (tokens == 1 or operation == "own"):
            tree = leaf("Own", int(step.value))
        elif operation == "variable":
            tree = leaf("Entry", *divmod(int(step.value), tokens))
        elif operation == "running":
            tree = expr("Running", leaf("Own", int(step.value)))
        elif formula.is_negation(step):
            tree = expr("Un", "Neg", operands[1])
        elif operation == "^":
            tree = _power(formula, step.arguments[1], *operands)
        elif operation == "relu":
            tree = binary("Max", operands[0], constant(0))
        elif operation == "softmean":
            tree = expr("Softmean", *operands)
        elif operation in _OVER:
            tree = expr("Over", _OVER[operation], *operands)
        elif operation in _BINARY:
            tree = binary(_BINARY[operation], *operands)
        else:
            tree = expr("Un", _UNARY[operation], *operands)
        trees.append(tree)
    return trees


def _power(formula: Verbatim, index: int, base: CoqTerm, exponent: CoqTerm) -> CoqTerm:
    if (whole := formula.whole(index)) is None:
        return binary("Raise" if formula.steps[index].variables else "Root", base, exponent)
    return raised(base, whole) if whole < 0 else expr("Un", record("Pow", whole), base)
