"""The arguments that many functions share, and their checks."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from lemmaformer.errors import InputError, LimitError, at
from lemmaformer.network.scalars import rational, short_text
from lemmaformer.network.shape import parse_shape

Progress = Callable[[int, int], None]
"""Called with how much of some work is done, and how much there is in all."""

MAX_COUNT = 1_000_000


def whole(name: str, value: Any, *, least: int = 1, most: int = MAX_COUNT) -> int:
    """Return a count as an `int`, whether it came as `4`, `4.0` or `Fraction(4)`."""
    number = rational(value)
    if number.denominator != 1 or number < least:
        raise InputError(f"{name} must be a whole number from {least}, not {short_text(number)}.")
    if number > most:
        raise LimitError(f"{name} is {short_text(number)}, past the limit of {most:,}.")
    return int(number)


def positive(name: str, value: Any, remedy: str = "Give a positive number.") -> Fraction:
    """Return a number above zero as a `Fraction`."""
    with at(name):
        number = rational(value)
    if number <= 0:
        raise InputError(f"{name} must be above 0, not {short_text(number)}. {remedy}")
    return number


def sides(shape: str | Sequence[Any]) -> tuple[int, int]:
    """Return d and n, whether they came as `(2, 3)`, `(2.0, 3)` or `"2x3"`."""
    if isinstance(shape, tuple | list):
        shape = [whole("each side of the shape", side) for side in shape]
    return parse_shape(shape)


def one_of(name: str, value: Any, *known: Any) -> None:
    """Refuse a choice that there is not. None is allowed if it is known, and is not offered."""
    if value not in known:
        *others, last = (f'"{choice}"' for choice in known if choice is not None)
        choices = " or ".join(filter(None, [", ".join(others), last]))
        raise InputError(f"{name} must be {choices}, not {value!r:.40}.")
