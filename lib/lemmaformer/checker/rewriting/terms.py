"""A normal form for formulas: flat sums and products, in an order that is not the user's.

Equal terms are one object. The functions here only collect like terms and like factors, which
changes no value at a point where the formula is defined.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from hashlib import blake2b
from typing import Any
from weakref import WeakValueDictionary

from lemmaformer.checker.bounds.expression import MAX_EXPONENT
from lemmaformer.errors import LimitError
from lemmaformer.network.scalars import exact_text

Number = Fraction | int

VARIABLES = ("entry", "own", "running", "position")
"""An entry of the input; a feature of the output's token, or of the running token; and whether
the output's token is a given one (1) or not (0)."""
HEADS = ("average", "peak")
"""An average's children are a value, then queries and keys in turn. A peak is the largest value
of its child. Both read their value and keys at the running token."""

_MAX_BITS = 48
"""A rational factor stays inside a power that would make it longer than this."""


class Term:
    """An operation `kind` on `children`. Make one with the functions of this module.

    A sum's `numbers` are its children's weights and then its constant, and a product's are whole
    exponents. A variable has its index there, and a function the `value` of its step.
    `apart` is its child, kept from being fused with what reads it.
    """

    def __init__(
        self, kind: str, children: tuple["Term", ...], numbers: tuple[Fraction, ...]
    ) -> None:
        self.kind, self.children, self.numbers = kind, children, numbers
        outside = children[1::2] if kind in HEADS else children
        self.own: bool = kind in ("own", "position") or any(c.own for c in outside)
        self.running: bool = kind == "running" or any(c.running for c in children)
        self.leaves: frozenset[Term] = frozenset([self])
        self.repeated: frozenset[Term] = frozenset()
        self.size = 1
        if kind not in VARIABLES + HEADS:
            seen, again = set[Term](), set[Term]()
            for child in children:
                again |= child.repeated | (child.leaves & seen)
                seen |= child.leaves
                self.size += child.size
            self.leaves, self.repeated = frozenset(seen), frozenset(again)
        text = " ".join([kind, *map(exact_text, numbers)]).encode()
        digest = blake2b(text + b"".join(c.order[-1] for c in children), digest_size=12).digest()
        varying = [c.order[0] for c in children if c.leaves]
        first = int(numbers[0]) if kind in VARIABLES else min(varying, default=-1)
        self.order: tuple[int, int, bytes] = (first, self.size, digest)
        self.fusion: Any = None  # Kept here by `cores`.

    @property
    def members(self) -> list[tuple["Term", Fraction]]:
        """A sum's children with their weights, or a product's with their exponents."""
        return list(zip(self.children, self.numbers, strict=False))

    @property
    def rational(self) -> Fraction | None:
        """The term's value, if it is a rational number."""
        return self.numbers[0] if self.kind == "sum" and not self.children else None


_KNOWN: WeakValueDictionary[tuple[Any, ...], Term] = WeakValueDictionary()


def term(kind: str, children: Sequence[Term] = (), numbers: Sequence[Number] = ()) -> Term:
    """The one term with these parts, which are already in normal form."""
    key = kind, tuple(children), tuple(map(Fraction, numbers))
    return _KNOWN.get(key) or _KNOWN.setdefault(key, Term(*key))


def number(value: Number) -> Term:
    return term("sum", (), [value])


ONE = number(1)


def variable(kind: str, index: int) -> Term:
    return term(kind, (), [index])


def call(name: str, *arguments: Term, value: Number = 0) -> Term:
    """A function from the table of operations. Arguments after the first are constant."""
    return term(name, arguments, [value])


def total(members: Iterable[tuple[Term, Number]], constant: Number = 0) -> Term:
    """The constant plus the sum of weight * term."""
    weights: dict[Term, Number] = {}
    for member, weight in members:
        if member.kind == "sum":
            constant += weight * member.numbers[-1]
        for child, w in member.members if member.kind == "sum" else [(member, 1)]:
            weights[child] = weights.get(child, 0) + weight * w
    children = _sorted(child for child, w in weights.items() if w)
    if len(children) == 1 and (weights[children[0]], constant) == (1, 0):
        return children[0]
    return term("sum", children, [*(weights[child] for child in children), constant])


def scaled(u: Term, weight: Number, constant: Number = 0) -> Term:
    return total([(u, weight)], constant)


def product(factors: Iterable[tuple[Term, Number]]) -> Term:
    """The product of term ^ exponent, for whole exponents. Rational factors are taken out."""
    coefficient = Fraction(1)
    exponents: dict[Term, Number] = {}
    for factor, exponent in factors:
        scale, rest = without_scale(factor)
        bits = max(scale.numerator.bit_length(), scale.denominator.bit_length()) - 1
        if abs(int(exponent)) > 1 and bits * abs(int(exponent)) > _MAX_BITS:
            scale, rest = Fraction(1), factor
        coefficient *= scale ** int(exponent)
        for child, k in rest.members if rest.kind == "product" else [(rest, 1)]:
            exponents[child] = exponents.get(child, 0) + exponent * k
    children = _sorted(child for child, k in exponents.items() if k and child is not ONE)
    if any(abs(int(exponents[child])) > MAX_EXPONENT for child in children):
        raise LimitError(f"a power in the formula has an exponent past {MAX_EXPONENT:,}.")
    if not children:
        return number(coefficient)
    if len(children) == 1 and exponents[children[0]] == 1:
        return scaled(children[0], coefficient)
    return scaled(term("product", children, [exponents[c] for c in children]), coefficient)


def times(*factors: Term) -> Term:
    return product((factor, 1) for factor in factors)


def without_scale(u: Term) -> tuple[Fraction, Term]:
    """A rational number and a term whose product is u. If the term is a sum, it starts with 1."""
    if u.kind != "sum":
        return Fraction(1), u
    return u.numbers[0], scaled(u, 1 / u.numbers[0]) if u.children else ONE


def maximum(arguments: Iterable[Term]) -> Term:
    flat = {c for a in arguments for c in (a.children if a.kind == "max" else [a])}
    return term("max", _sorted(flat)) if len(flat) > 1 else flat.pop()


def minimum(arguments: Iterable[Term]) -> Term:
    return scaled(maximum(scaled(a, -1) for a in arguments), -1)


def rebuilt(u: Term, children: Sequence[Term]) -> Term:
    """The operation of u on other children."""
    if u.kind == "sum":
        return total(zip(children, u.numbers, strict=False), u.numbers[-1])
    if u.kind == "product":
        return product(zip(children, u.numbers, strict=True))
    return maximum(children) if u.kind == "max" else term(u.kind, children, u.numbers)


def _sorted(terms: Iterable[Term]) -> list[Term]:
    """By their first variable, with constants last."""
    return sorted(terms, key=lambda u: (not u.leaves, u.order))
