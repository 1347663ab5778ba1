"""Contexts, queries and values, as users write them in JSON or pass them from Python.

    [{"context": [[0, 1], [0.5, 0.5]], "query": [0, 0], "value": 0.25}, ...]

Decimals are exact, a number may be a string such as "1/3", and in one dimension a token may be a
bare number. Other keys are ignored. Messages count entries from 1.
"""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from os import PathLike
from typing import Any, NamedTuple

from lemmaformer.errors import InputError, LimitError, at
from lemmaformer.files import read_json
from lemmaformer.network import rational

Token = tuple[Fraction, ...]
Context = tuple[Token, ...]

_NAMES = {"None": "null", "True": "true", "False": "false"}
_EXAMPLE = '[{"context": [[0, 1], [0.5, 0.5]], "query": [0, 0], "value": 0.25}]'


class Prompt(NamedTuple):
    """An input of a Lipschitz Transformer: a context of equally weighted tokens, and a query."""

    context: Context
    query: Token


class Anchor(NamedTuple):
    """A point, and the value that a network must take there."""

    context: Context
    query: Token
    value: Fraction


def read_anchors(path: str | PathLike[str], *, limit: int | None = None) -> list[Anchor]:
    """Read a JSON file of anchors. More than `limit` are refused."""
    return as_anchors(_read(path), limit=limit)


def read_points(path: str | PathLike[str]) -> list[Prompt]:
    """Read a JSON file of anchors, ignoring any values."""
    return as_points(_read(path))


def as_anchors(records: Iterable[Any], *, limit: int | None = None) -> list[Anchor]:
    """Make exact anchors of one dimension from dictionaries or (context, query, value) tuples."""
    records = list(records)
    if not records:
        raise InputError(f"there are no anchors. Give at least one, as in {_EXAMPLE}.")
    if limit and len(records) > limit:
        raise LimitError(f"{len(records):,} anchors are past the limit of {limit:,}. Use fewer.")
    return [
        Anchor(*point, _number(_field(record, "value", f"anchor {k}"), f"the value of anchor {k}"))
        for k, (record, point) in enumerate(
            zip(records, _points(records, "anchor"), strict=True), 1
        )
    ]


def as_points(records: Iterable[Any]) -> list[Prompt]:
    """Make exact points of one dimension from dictionaries or (context, query) tuples."""
    return _points(records, "point")


def _read(path: str | PathLike[str]) -> list[Any]:
    with at(f"cannot read {path}"):
        records = read_json(
            path,
            f"Save it as UTF-8, in the form {_EXAMPLE}.",
            parse_float=Decimal,
            parse_int=Decimal,
            parse_constant=Decimal,
            object_pairs_hook=_without_repeats,
        )
    if not isinstance(records, list):
        raise InputError(f"{path} does not hold a JSON list. Write it in the form {_EXAMPLE}.")
    return records


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs]
    for key in Anchor._fields:
        if keys.count(key) > 1:
            raise InputError(f'an entry gives "{key}" more than once.')
    return dict(pairs)


def _points(records: Iterable[Any], noun: str) -> list[Prompt]:
    points: list[Prompt] = []
    for k, record in enumerate(records, 1):
        name = f"{noun} {k}"
        context = _field(record, "context", name)
        if not _is_list(context):
            raise InputError(
                f"the context of {name} is not a list. List its tokens, as in [[0, 1], [2, 3]]."
            )
        tokens = {f"token {t} of {name}": token for t, token in enumerate(context, 1)}
        if not tokens:
            raise InputError(f"{name} has an empty context. Give it at least one token.")
        query = _token(_field(record, "query", name), f"the query of {name}")
        exact = {place: _token(token, place) for place, token in tokens.items()}
        dimension = len(points[0].query if points else query)
        for place, token in {f"the query of {name}": query, **exact}.items():
            if len(token) != dimension:
                raise InputError(
                    f"mixed dimensions: {place} has dimension {len(token)}, but the query of "
                    f"{noun} 1 has dimension {dimension}. Give every token and query the same "
                    "number of coordinates."
                )
        points.append(Prompt(tuple(exact.values()), query))
    return points


def _field(record: Any, key: str, name: str) -> Any:
    if isinstance(record, tuple):
        record = dict(zip(Anchor._fields, record, strict=False))
    if not isinstance(record, Mapping) or key not in record:
        raise InputError(f'{name} has no "{key}". Write the entries in the form {_EXAMPLE}.')
    return record[key]


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _token(value: Any, place: str) -> Token:
    coordinates = value if _is_list(value) else [value]
    token = tuple(_number(x, f"a coordinate of {place}") for x in coordinates)
    if not token:
        raise InputError(f"{place} has no coordinates. Give it at least one.")
    return token


def _number(value: Any, place: str) -> Fraction:
    if value is None or isinstance(value, bool | Mapping) or _is_list(value):
        shown = "a list" if _is_list(value) else _NAMES.get(repr(value), "an object")
        raise InputError(f'{place} is {shown}, not a number. Write one such as 0.25 or "1/3".')
    with at(place):
        return rational(value)
