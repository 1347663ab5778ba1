"""A formula's variables and their intervals, as `--var`, `--domain` and `--shape` give them."""

import re
from collections.abc import Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from math import prod
from typing import Any

from lemmaformer.checker.bounds import value_at
from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.language.parser import NAME, feature_named, parse
from lemmaformer.errors import InputError, LimitError
from lemmaformer.network.boxes import Span
from lemmaformer.network.scalars import rational, readable_text, to_decimal
from lemmaformer.network.shape import (
    entry_named,
    features_at_any_length,
    parse_shape,
    read_max_tokens,
)

MAX_ENTRIES = 1 << 16
MAX_END = 10**300
_END_DIGITS = 17  # An irrational end is rounded outwards to so many, which tell all floats apart.


def read_domain(
    *, shape: Any = None, variables: Any = None, domain: Any = None, max_tokens: Any = None
) -> Domain:
    """The box that the options describe.

    `variables` maps names, or sympy's symbols, to intervals, or lists texts like `"m=1:5"`. An
    interval is a pair or a text like `"0:2*pi"`. The variables fill the shape token by token, and
    it is one token if not given. But names like x12 or x1_k keep their own places, and `domain` is
    the interval of all the other entries. A shape like `"2xn"` leaves the number of tokens open.

    >>> print(read_domain(variables={"m": (1, 5), "theta": "-0.5:1/2"}))
    the box m in [1, 5], theta in [-0.5, 0.5]
    """
    sides = _sides(variables)
    features = features_at_any_length(shape)
    max_tokens = read_max_tokens(max_tokens, features is not None)
    if features:
        for name in sides:
            if not (feature := feature_named(name)) or feature[0] > features:
                raise InputError(
                    f"--var {name} is no feature of the shape {features}xn. With any number of "
                    "tokens, each feature has one interval for them all, as in --var x1_k=-1:1."
                )
        token = read_domain(shape=(features, 1), variables=sides, domain=domain)
        return Domain.of_any_length(token.box, max_tokens)
    size = None if shape is None else parse_shape(shape)
    if any(not entry_named(name) and not feature_named(name) for name in sides):
        if domain is not None:
            raise InputError(
                "--domain is the interval of the variables x11, x12, ..., and with named variables "
                "there are none. Leave it out, and give each variable its interval with --var."
            )
        return _in_order(sides, size or (len(sides), 1))
    if size is None:
        entries = [entry for name in sides if (entry := entry_named(name))]
        if not entries or len(entries) < len(sides):
            raise InputError(
                "the shape is missing. Give --shape DxN (features by tokens, as in 1x2), or name "
                "the variables with --var NAME=LOW:HIGH."
            )
        size = max(row for row, _ in entries), max(token for _, token in entries)
    if prod(size) > MAX_ENTRIES:
        raise LimitError(
            f"the shape {size[0]}x{size[1]} has {prod(size):,} entries, and the limit is "
            f"{MAX_ENTRIES:,}. Use a smaller --shape."
        )
    return _by_place(sides, size, _side("--domain", (0, 1) if domain is None else domain))


def _in_order(sides: dict[str, Span], shape: tuple[int, int]) -> Domain:
    d, n = shape
    if len(sides) != d * n:
        raise InputError(
            f"the shape {d}x{n} takes {d * n} variables, and there are {len(sides)}: "
            f"{', '.join(sides)}. Check the shape, or leave it out."
        )
    box = [side for row in range(d) for side in list(sides.values())[row::d]]
    return Domain.from_columns(shape, box, list(sides))


def _by_place(sides: dict[str, Span], shape: tuple[int, int], others: Span) -> Domain:
    d, n = shape
    box, given = [others] * (d * n), dict[int, str]()
    for name, side in sides.items():
        feature = feature_named(name)
        row, token = entry_named(name) or (feature[0] if feature else 0, 0)
        if row > d or token > n:
            raise InputError(f"--var {name} lies outside the shape {d}x{n}. Check both.")
        for index in ((row - 1) * n + j for j in ([token - 1] if token else range(n))):
            if index in given and box[index] != side:
                raise InputError(f"--var {given[index]} and --var {name} disagree. Keep one.")
            box[index], given[index] = side, name
    return Domain(shape, tuple(box))


def _sides(variables: Any) -> dict[str, Span]:
    if isinstance(variables, str):
        variables = [variables]
    if not isinstance(variables, Mapping | list | tuple | None):
        raise InputError('give the variables as a mapping, like {"m": (1, 5), "r": (1, 2)}.')
    sides: dict[str, Span] = {}
    for item in variables.items() if isinstance(variables, Mapping) else variables or ():
        if isinstance(item, str):
            item = item.split("=", 1)
        if not isinstance(item, list | tuple) or len(item) not in (2, 3):
            written = item[0] if isinstance(item, list) and item else item
            raise InputError(f"--var {written} has no interval. Write NAME=LOW:HIGH, as in m=1:5.")
        name = str(item[0]).strip()
        if not re.fullmatch(NAME, name):
            raise InputError(
                f"{name!r:.60} cannot name a variable. Use letters, digits and _, and begin with a "
                "letter. Repeat --var for each variable."
            )
        if name in sides:
            raise InputError(f"--var {name} is given twice. Keep one.")
        sides[name] = _side(f"--var {name}", item[1] if len(item) == 2 else item[1:])
    return sides


def _side(option: str, interval: Any) -> Span:
    if hasattr(interval, "tolist"):
        interval = interval.tolist()
    ends = interval.split(":") if isinstance(interval, str) else interval
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        shown = interval.strip() if isinstance(interval, str) else interval
        raise InputError(f"{option}: {shown!r:.60} is no interval. Write LOW:HIGH, as in -1:1.")
    low, high = _end(option, ends[0], upper=False), _end(option, ends[1], upper=True)
    if max(abs(low), abs(high)) > MAX_END or 0 < high - low < Fraction(1, MAX_END):
        raise LimitError(
            f"{option}: an end is past the limit of 1e300, or the length below 1e-300. "
            "Rescale the variable."
        )
    if low > high:
        raise InputError(
            f"{option}: the low end {readable_text(low)} is above the high end "
            f"{readable_text(high)}. Swap them."
        )
    return low, high


def _end(option: str, end: Any, *, upper: bool) -> Fraction:
    """A number, or a constant like 2*pi, rounded outwards."""
    try:
        return rational(end)
    except InputError:
        pass
    try:
        constant = parse(end, Domain((0, 1), ()))
    except InputError:
        raise InputError(
            f"{option}: {str(end).strip()!r:.60} is not a finite number. Write it like -2, 0.5, "
            "1e-3 or 2*pi."
        ) from None
    if constant.steps[-1].operation == "number":
        return constant.steps[-1].value
    bound = value_at(constant, ())[upper]
    return Fraction(to_decimal(bound, _END_DIGITS, ROUND_CEILING if upper else ROUND_FLOOR))
