"""Fusing: which terms are smooth functions of one other term, their core, and by what expression.

The core of exp(-(x - y)^2 / 2) is x - y. A term that is a function of no one other is its own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import gcd

from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.expression import Expression, FormulaStep, Steps
from lemmaformer.checker.rewriting.terms import HEADS, VARIABLES, Term, product, total
from lemmaformer.network.boxes import Box

MAX_FUSED = 48
"""The most operations in one fused function. Bounding a long one takes more than linear time."""

_UNFUSED = (*VARIABLES, *HEADS, "max", "abs", "apart")

Members = list[tuple[Term, Fraction]]


@dataclass(frozen=True)
class _Fusion:
    core: Term
    length: int
    affine: bool


def core(u: Term) -> Term:
    """The term of which u, which is not constant, is a function."""
    return _fusion(u).core


def is_affine(u: Term) -> bool:
    """Whether u is a constant times its core, plus a constant."""
    return _fusion(u).affine


def as_line(u: Term) -> tuple[Fraction, Term, Term]:
    """A weight, a term that starts with 1 and has no constant, and a constant: u = w * t + c."""
    if u.kind != "sum":
        return Fraction(1), u, total([])
    varying, fixed = _varying_and_fixed(u)
    weight = varying[0][1]
    return weight, total((t, w / weight) for t, w in varying), total(fixed, u.numbers[-1])


def as_power(u: Term) -> tuple[Term, Term, int]:
    """A constant, a base, and the largest exponent with u = c * base^k, for a product u."""
    varying, fixed = _varying_and_fixed(u)
    exponent = gcd(*(int(k) for _, k in varying)) * (-1 if all(k < 0 for _, k in varying) else 1)
    return product(fixed), product((t, k / exponent) for t, k in varying), exponent


def groups(u: Term) -> list[Members]:
    """The varying members of a sum or a product, in groups that have one core and can be fused."""
    found: list[Members] = []
    filling: dict[Term, tuple[Members, int]] = {}
    for member in _varying_and_fixed(u)[0]:
        fusion = _fusion(member[0])
        group, length = filling.get(fusion.core, ([], 0))
        if length + fusion.length + 1 > MAX_FUSED:
            group, length = [], 0
        if not group:
            found.append(group)
        group.append(member)
        filling[fusion.core] = group, length + fusion.length + 1
    return found


def _varying_and_fixed(u: Term) -> tuple[Members, Members]:
    return [m for m in u.members if m[0].leaves], [m for m in u.members if not m[0].leaves]


def _fusion(u: Term) -> _Fusion:
    if u.fusion is None:
        u.fusion = _fuse(u)
    fusion: _Fusion = u.fusion
    return fusion


def _fuse(u: Term) -> _Fusion:
    if u.kind in _UNFUSED:
        return _Fusion(u, 0, True)
    if u.kind == "sum":
        inner, affine = as_line(u)[1], True
    elif u.kind == "product":
        _, inner, exponent = as_power(u)
        affine = exponent == 1
    else:
        inner, affine = u.children[0], False
    if inner is not u:
        below = _fusion(inner)
        if below.length >= MAX_FUSED:
            return _Fusion(inner, 1, affine)
        return _Fusion(below.core, below.length + 1, affine and below.affine)
    if len(groups(u)) > 1:
        return _Fusion(u, 0, True)
    members = [_fusion(child) for child in u.children]
    affine = u.kind == "sum" and all(member.affine for member in members)
    return _Fusion(members[0].core, sum(member.length + 1 for member in members), affine)


def expression(u: Term, arguments: Sequence[Term], box: Box) -> Expression:
    """u as a function of these terms, which range over the box: its core, or all its leaves."""
    writer = _Writer({argument: i for i, argument in enumerate(arguments)})
    last = writer.write(u)
    domain = Domain((max(len(box), 1), 1), tuple(box) or ((Fraction(0), Fraction(0)),), None)
    return writer.steps.expression(last, domain, _bare(writer.steps.steps[last].text))


def _bare(text: str) -> str:
    """A step's text, without the brackets that the writer puts around each operation."""
    return text[1:-1] if text.startswith("(") else text


class _Writer:
    def __init__(self, arguments: Mapping[Term, int]) -> None:
        self.steps = Steps()
        self.written = {u: self.steps.variable(i, f"u{i or ''}") for u, i in arguments.items()}

    def write(self, u: Term) -> int:
        if u not in self.written:
            self.written[u] = self._write(u)
        return self.written[u]

    def _write(self, u: Term) -> int:
        if u.kind == "sum":
            if u.leaves and (line := as_line(u))[1] is not u:
                weight, inner, offset = line
                return self._sum([(inner, weight), (offset, Fraction(1))])
            return self._sum([*u.members, (total([], 1), u.numbers[-1])])
        if u.kind == "product":
            if u.leaves and (power := as_power(u))[1] is not u:
                constant, base, exponent = power
                return self._product([(constant, Fraction(1)), (base, Fraction(exponent))])
            return self._product(u.members)
        arguments = [self.write(child) for child in u.children]
        if u.kind in ("max", "apart"):
            return self._chain("max", arguments)
        texts = [_bare(self.steps.steps[a].text) for a in arguments]
        text = f"{u.kind}({', '.join(texts)})" if arguments else u.kind
        return self.steps.copy(
            FormulaStep(u.kind, value=u.numbers[0], text=text[:200]), tuple(arguments)
        )

    def _sum(self, members: Members) -> int:
        addends = []
        for u, weight in members:
            if u.rational is None:
                factors = [self.steps.number(weight)] if weight != 1 else []
                addends.append(self._chain("*", [*factors, self.write(u)]))
            elif u.rational * weight:
                addends.append(self.steps.number(u.rational * weight))
        return self._chain("+", addends or [self.steps.number(0)])

    def _product(self, members: Members) -> int:
        factors = [
            self._chain("^", [self.write(u), *([self.steps.number(k)] if k != 1 else [])])
            for u, k in members
            if u.rational != 1
        ]
        return self._chain("*", factors)

    def _chain(self, operation: str, operands: Sequence[int]) -> int:
        result = operands[0]
        for operand in operands[1:]:
            left, right = (self.steps.steps[a].text for a in (result, operand))
            text = f"max({left}, {right})" if operation == "max" else f"({left}{operation}{right})"
            result = self.steps.apply(operation, (result, operand), text[:200])
        return result
