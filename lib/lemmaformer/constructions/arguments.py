"""Checks of the arguments that the small builders share."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from lemmaformer.errors import InputError, LimitError
from lemmaformer.network.scalars import rational, short_text
from lemmaformer.network.shape import parse_shape

MAX_COUNT = 1_000_000


def whole(name: str, value: Any, *, least: int = 1, most: int = MAX_COUNT) -> int:
    """Return a count as an `int`, whether it came as `4`, `4.0` or `Fraction(4)`."""
    number = rational(value)
    if number.denominator != 1 or number < least:
        raise InputError(f"{name} must be a whole number from {least}, not {short_text(number)}.")
    if number > most:
        raise LimitError(f"{name} is {short_text(number)}, past the limit of {most:,}.")
    return int(number)


def positive(name: str, value: Any) -> Fraction:
    """Return a number above zero as a `Fraction`."""
    number = rational(value)
    if number <= 0:
        raise InputError(f"{name} must be above 0, not {short_text(number)}.")
    return number


def sides(shape: str | Sequence[Any]) -> tuple[int, int]:
    """Return d and n, whether they came as `(2, 3)`, `(2.0, 3)` or `"2x3"`."""
    if isinstance(shape, tuple | list):
        shape = [whole("each side of the shape", side) for side in shape]
    return parse_shape(shape)


def require_variant(variant: str, *known: str) -> None:
    """Refuse a variant that a builder does not have."""
    if variant not in known:
        raise InputError(f"the variant must be {' or '.join(map(repr, known))}, not {variant!r}.")
