"""The shape of an input, d features by n tokens, and the names of its entries."""

import re
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from lemmaformer.errors import InputError, LimitError

Shape = tuple[int, int]

DEFAULT_MAX_TOKENS = 1024
"""The most tokens that a bound covers, if it needs a largest number and the user names none."""
TOKEN_LIMIT = 2**20

_ENTRY = re.compile(r"([1-9])([1-9])|([1-9][0-9]{0,8})_([1-9][0-9]{0,8})")
_SHAPE = re.compile(r"\s*([0-9]{1,9})\s*[xX×]\s*([0-9]{1,9})\s*")
_ANY_LENGTH = re.compile(r"\s*([1-9][0-9]{0,8})\s*[xX×]\s*[nN]\s*")


def parse_shape(shape: str | Sequence[int]) -> tuple[int, int]:
    """Read `"2x3"`, or check the pair `(2, 3)`.

    >>> parse_shape("2x3")
    (2, 3)
    """
    if features_at_any_length(shape):
        raise InputError(f"this needs a number of tokens, as in 2x3, and not the shape {shape}.")
    match = _SHAPE.fullmatch(_text(shape))
    if not match or 0 in (int(match[1]), int(match[2])):
        raise InputError(
            f"cannot read the shape {shape!r}. Give the numbers of features and of tokens, "
            "both 1 or more, as in 2x3."
        )
    return int(match[1]), int(match[2])


def features_at_any_length(shape: Any) -> int | None:
    """The d of a shape like `"2xn"`, which leaves the number of tokens open."""
    match = _ANY_LENGTH.fullmatch(_text(shape))
    return int(match[1]) if match else None


def _text(shape: Any) -> str:
    return "x".join(map(str, shape)) if isinstance(shape, tuple | list) else str(shape)


def read_max_tokens(count: Any, any_length: bool) -> int | None:
    """Check a user's largest number of tokens, which only an open length can have."""
    if count is None:
        return None
    if not any_length:
        raise InputError(
            "--max-tokens is for a shape like 2xn, and here the number of tokens is fixed. "
            "Leave it out."
        )
    if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < 1:
        raise InputError(f"--max-tokens must be a whole number from 1, not {count!r:.40}.")
    if int(count) > TOKEN_LIMIT:
        raise LimitError(f"--max-tokens is past the limit of {TOKEN_LIMIT:,}. Lower it.")
    return int(count)


def lengths_text(max_tokens: int | None) -> str:
    """The numbers of tokens that a bound covers, in words."""
    if max_tokens is None:
        return "for every number of tokens"
    return f"for up to {max_tokens:,} token{'s' * (max_tokens > 1)}"


def entry_name(letter: str, row: int, token: int) -> str:
    """`x12` or `y1_10`. Both indices count from 1."""
    return f"{letter}{row}{token}" if max(row, token) <= 9 else f"{letter}{row}_{token}"


def entry_named(name: str, letter: str = "x") -> Shape | None:
    """The feature and the token, from 1, of a name like x12 or x1_10."""
    match = _ENTRY.fullmatch(name, 1) if name.startswith(letter) else None
    return match and (int(match[1] or match[3]), int(match[2] or match[4]))
