"""The inputs that users hand to a network, and whether its guarantee covers them."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from lemmaformer.errors import InputError, at
from lemmaformer.network.boxes import Box
from lemmaformer.network.columns import is_frame, point_layout
from lemmaformer.network.layers import fixed_length, takes_any_length
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer
from lemmaformer.network.scalars import rational, readable_text, short_text
from lemmaformer.network.shape import entry_name


def matrices(network: Any, points: Any) -> Iterator[Any]:
    """Yield each point as a d x n matrix. It may also be a flat row, token by token.

    The columns of a DataFrame are found by their names, as those of a table are.
    """
    if not hasattr(network, "embedding"):
        yield from points
        return
    d, n = network.inputs, fixed_length(network)
    if is_frame(points):
        with at("the DataFrame"):
            layout = point_layout([str(name) for name in points.columns], (d, n), network.columns)
        chosen = [np.asarray(points[points.columns[k]]) for k in layout.inputs]
        m = layout.shape[1]
        points = ([row[i * m : (i + 1) * m] for i in range(d)] for row in zip(*chosen, strict=True))
    for point in points:
        row = [point] if _is_number(point) else point
        is_row = isinstance(row, list | tuple | np.ndarray) and len(row) and _is_number(row[0])
        if is_row and len(row) == d * (n or len(row) // d):
            point = [row[i::d] for i in range(d)]
        yield point


def _is_number(value: Any) -> bool:
    return isinstance(value, str) or not isinstance(value, Iterable)


def guaranteed_box(network: Any) -> Box | None:
    """The box that a network's claimed error is about, if it is about one."""
    claim = getattr(network, "claimed_error", None)
    if claim is None or claim.norm == "points":
        return None
    return network.domain if isinstance(network, LipschitzTransformer) else network.box


def stray(network: Any, point: Any, box: Box) -> str | None:
    """Name an entry of the point that lies outside the box, with the bound that it passes."""
    if isinstance(network, LipschitzTransformer):
        tokens = [*point.context, point.query]
        entries, box = [x for token in tokens for x in token], list(box) * len(tokens)
    else:
        entries = [rational(x) for row in _rows(point) for x in row]
        if takes_any_length(network) and len(_rows(point)) == len(box):
            box = [side for side in box for _ in _rows(point)[0]]
    if len(entries) != len(box):
        return None  # The forward pass refuses it, for its shape.
    for index, (x, (low, high)) in enumerate(zip(entries, box, strict=True)):
        if not low <= x <= high:
            side, bound = ("below", low) if x < low else ("above", high)
            value = min(readable_text(x), short_text(x, 20), key=len)
            return f"{_name(network, point, index)} is {value}, {side} {readable_text(bound)}"
    return None


def require_inside(network: Any, point: Any, place: str, option: str) -> None:
    """Refuse a point of which the network's guarantee says nothing. `option` lifts that."""
    box = guaranteed_box(network)
    tokens = max(map(len, _rows(point)), default=0) if takes_any_length(network) else 0
    if box and tokens and tokens > (network.max_tokens or tokens):
        raise InputError(
            f"{place} has {tokens:,} tokens, and the network's error is bounded only for up to "
            f"{network.max_tokens:,}. Build it with --max-tokens {tokens}, or give {option} to "
            "evaluate it all the same."
        )
    if box and (fault := stray(network, point, box)):
        raise InputError(
            f"{place}: {fault}. The network's error is bounded only inside its box, and outside "
            f"it the output may be far off. Build it on a larger box, or give {option} to "
            "evaluate it all the same."
        )


def _rows(point: Any) -> Any:
    rows = point.tolist() if hasattr(point, "is_Matrix") else point
    return [] if _is_number(rows) or any(map(_is_number, rows)) else rows


def _name(network: Any, point: Any, index: int) -> str:
    if isinstance(network, LipschitzTransformer):
        token, axis = divmod(index, network.dimension)
        whose = "the query" if token == len(point.context) else f"token {token + 1}"
        return f"coordinate {axis + 1} of {whose}"
    row, token = divmod(index, fixed_length(network) or len(_rows(point)[0]))
    if network.columns:
        return repr(network.columns[token * network.inputs + row])
    return entry_name("x", row + 1, token + 1)
