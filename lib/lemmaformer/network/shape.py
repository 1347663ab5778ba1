"""The shape of an input, d features by n tokens, and the names of its entries."""

import re
from collections.abc import Sequence

from lemmaformer.errors import InputError

Shape = tuple[int, int]

_ENTRY = re.compile(r"([1-9])([1-9])|([1-9][0-9]{0,8})_([1-9][0-9]{0,8})")
_SHAPE = re.compile(r"\s*([0-9]{1,9})\s*[xX×]\s*([0-9]{1,9})\s*")


def parse_shape(shape: str | Sequence[int]) -> tuple[int, int]:
    """Read `"2x3"`, or check the pair `(2, 3)`.

    >>> parse_shape("2x3")
    (2, 3)
    """
    text = "x".join(map(str, shape)) if isinstance(shape, tuple | list) else str(shape)
    match = _SHAPE.fullmatch(text)
    if not match or 0 in (int(match[1]), int(match[2])):
        raise InputError(
            f"cannot read the shape {shape!r}. Give the numbers of features and of tokens, "
            "both 1 or more, as in 2x3."
        )
    return int(match[1]), int(match[2])


def entry_name(letter: str, row: int, token: int) -> str:
    """`x12` or `y1_10`. Both indices count from 1."""
    return f"{letter}{row}{token}" if max(row, token) <= 9 else f"{letter}{row}_{token}"


def entry_named(name: str, letter: str = "x") -> Shape | None:
    """The feature and the token, from 1, of a name like x12 or x1_10."""
    match = _ENTRY.fullmatch(name, 1) if name.startswith(letter) else None
    return match and (int(match[1] or match[3]), int(match[2] or match[4]))
