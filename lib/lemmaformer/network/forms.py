"""Sparse linear forms: a weight for each of some named values, and none that is zero.

The name `CONSTANT` stands for the number 1. Weights are exact, and keep the type that they were
given: `Fraction`, gmpy2's `mpq` where speed matters, or a sympy expression. No form is changed once
it is made.

>>> x, y = {0: Fraction(1)}, {1: Fraction(1)}
>>> combine([(2, x), (3, y), (-2, x)], constant=5)
{-1: Fraction(5, 1), 1: Fraction(3, 1)}
"""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from lemmaformer.network.boxes import Span, span_of_sum

CONSTANT = -1

Form: TypeAlias = dict[Any, Any]

Row: TypeAlias = tuple[tuple[int, Any], ...]
"""A form as pairs (name, weight), in the order of the names."""

_ONE: Any = (1, 1)


def collect(weights: Iterable[tuple[Any, Any]]) -> Form:
    """The form of pairs (name, weight), among which a name may come several times."""
    total: Form = {}
    for name, w in weights:
        total[name] = total[name] + w if name in total else w
    return total if all(total.values()) else {name: w for name, w in total.items() if w}


def combine(terms: Iterable[tuple[Any, Form]], constant: Any = 0) -> Form:
    """constant + Σ weight·form."""
    weights = []
    if constant:
        weights.append((CONSTANT, Fraction(constant) if type(constant) is int else constant))
    for weight, form in terms:
        weights += form.items() if weight == 1 else [(n, weight * w) for n, w in form.items()]
    return collect(weights)


def substitute(form: Form, values: Mapping[Any, Form]) -> Form:
    """The form, with each name in `values` replaced by its value."""
    if values.keys().isdisjoint(form):
        return form
    kept, added = [], []
    for name, w in form.items():
        if name not in values:
            kept.append((name, w))
        else:
            for other, weight in values[name].items():
                added.append((other, w * weight))
    return collect(kept + added)


def extent(form: Form, spans: Mapping[Any, Span]) -> Span:
    """The range of the form, when each value lies in its own."""
    return span_of_sum((w, _ONE if name == CONSTANT else spans[name]) for name, w in form.items())


def key_of(form: Form) -> frozenset[tuple[Any, Any]]:
    """What stands for a form in a set, or as the key of a dictionary."""
    return frozenset(form.items())


def direction_of(row: Sequence[tuple[int, Any]]) -> tuple[Row, Any]:
    """A sorted row as a direction, whose first weight is 1, and the scale of that.

    ReLU units whose rows have one direction are all functions of one number.
    """
    scale = row[0][1] if row else 1
    return tuple(row) if scale == 1 else tuple((j, w / scale) for j, w in row), scale
