"""The shape of an input: d features by n tokens."""

import re
from collections.abc import Sequence

from lemmaformer.errors import InputError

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
