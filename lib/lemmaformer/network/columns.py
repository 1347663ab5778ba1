"""Which column of a table holds which entry of X, and which hold the labels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lemmaformer.errors import InputError, first_few, quoted
from lemmaformer.network.shape import Shape, entry_name, entry_named

_IGNORE = "--ignore COLUMN leaves a column out."


@dataclass(frozen=True)
class ColumnLayout:
    """Positions in the header: of X's entries, row by row, and of the labels."""

    shape: Shape
    inputs: tuple[int, ...]
    labels: tuple[int, ...] = ()
    names: tuple[str, ...] | None = None  # in the table's order, unless they are the variables'


def plain(name: str) -> str:
    """A column's name without the differences of case and spacing that do not count."""
    return re.sub(r"[\s_]+", "_", name.strip()).casefold()


def entry_of(letter: str, name: str) -> Shape | None:
    """The (row, token) that a name like `x12` or `X1_2` stands for."""
    return entry_named(re.sub(f"^{letter}_", letter, plain(name)), letter)


def is_label(name: str) -> bool:
    """Whether the name is `y` or like `y11`."""
    return plain(name) == "y" or entry_of("y", name) is not None


def is_index(name: str) -> bool:
    """Whether this is what pandas calls a column that had no name."""
    return re.fullmatch(r"unnamed:_?0(\.\d+)?", plain(name)) is not None


def is_frame(data: Any) -> bool:
    """Whether this is a DataFrame, of pandas or of a library like it."""
    return hasattr(data, "columns") and hasattr(data, "to_numpy")


def places_of(names: Sequence[str], header: Sequence[str]) -> list[int | None]:
    """Where each name stands in the header. Of m and M, neither may stand in for the other."""
    alike = Counter(map(plain, names))
    return [
        _find(header, name) if alike[plain(name)] == 1 or name.strip() in header else None
        for name in names
    ]


def sample_layout(
    header: Sequence[str],
    shape: Shape | None,
    label: str | None,
    ignore: Sequence[str],
    *,
    labelled: bool = True,
) -> ColumnLayout:
    """The layout of a table of samples. Without a `shape`, the columns' names give it."""
    header = _without(header, ignore, label)
    labels = _label_columns(header, label) if labelled else []
    features = [k for k in _named(header) if k not in labels]
    if not features:
        raise InputError("it has a label and no other column. Add the inputs: x11, x12, ...")
    variables = _variables(header, features)
    if shape is None:
        shape = _shape_from_names(header, features, variables)
    layout = _place(header, features, variables, shape, f" {_IGNORE}")
    if label is None and labels and entry_of("y", header[labels[0]]):
        labels = _in_order("y", _entries("y", header, labels), (1, shape[1]))
    return ColumnLayout(shape, layout.inputs, tuple(labels), layout.names)


def point_layout(
    header: Sequence[str], wanted: tuple[int, int | None], remembered: Sequence[str] | None
) -> ColumnLayout:
    """The layout of a table of inputs for a network, which may remember its columns' names.

    If the network takes any number of tokens, the columns' names give it.
    """
    features = [k for k in _named(header) if not is_label(header[k])]
    shape = wanted[0], wanted[1] or _length(header, features, wanted[0])
    if remembered:
        found = places_of(remembered, header)
        columns = [k for k in found if k is not None]
        if len(set(columns)) == len(remembered):
            return ColumnLayout(shape, _row_by_row(columns, shape))
        variables = _variables(header, features)
        if len(variables) < shape[0] * shape[1] and (columns or not variables):
            missing = [n for n, k in zip(remembered, found, strict=True) if k is None]
            raise InputError(
                f"it lacks {_listed(missing or remembered)}, of the inputs that the network was "
                "built from. Name the columns as they were named then, or x11, x12, ..."
            )
    variables = _variables(header, features)
    if shape == (1, 1) and not variables and (column := _find(header, "x")) is not None:
        return ColumnLayout(shape, (column,))
    return _place(header, features, variables, shape)


def _length(header: Sequence[str], features: Sequence[int], d: int) -> int:
    variables = _variables(header, features)
    others = [header[k] for k in features if k not in variables.values()]
    # To leave out a column like x110 would silently shorten every sequence.
    unclear = [name for name in others if re.fullmatch(r"x[\d_]*\d", plain(name))]
    if unclear or not variables:
        raise InputError(
            f"the network takes any number of tokens, and {_listed(unclear or others)} "
            f"{'does' if len(unclear or others) == 1 else 'do'} not say which token is meant. "
            f"Name the columns by feature and token: x11 to {entry_name('x', d, 9)}, then x1_10."
        )
    return max(token for _, token in variables)


def _named(header: Sequence[str]) -> list[int]:
    return [k for k, name in enumerate(header) if name and not is_index(name)]


def _listed(names: Sequence[str]) -> str:
    return first_few(list(map(quoted, names)))


def _matching(header: Sequence[str], name: str) -> list[int]:
    """The columns of that name. Case counts only where it tells two columns apart."""
    found = [k for k, given in enumerate(header) if given == name.strip()]
    return found or [k for k, given in enumerate(header) if plain(given) == plain(name)]


def _find(header: Sequence[str], name: str) -> int | None:
    found = _matching(header, name)
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named {quoted(name)}. Rename or delete one.")
    return found[0] if found else None


def _without(header: Sequence[str], ignore: Sequence[str], label: str | None) -> list[str]:
    """The header, with no name over the columns to ignore."""
    left_out = set()
    for name in ignore:
        if not (found := _matching(header, name)):
            raise InputError(
                f"there is no column {quoted(name)} to ignore among "
                f"{_listed([header[k] for k in _named(header)])}. Give --ignore once a column."
            )
        if label is not None and found == _matching(header, label):
            raise InputError(f"{quoted(name)} is both the label and ignored. Choose one.")
        left_out.update(found)
    return ["" if k in left_out else name for k, name in enumerate(header)]


def _label_columns(header: Sequence[str], label: str | None) -> list[int]:
    whole = _find(header, "y" if label is None else label)
    each = [k for k, name in enumerate(header) if label is None and entry_of("y", name)]
    if whole is not None and each:
        raise InputError(
            f"both 'y' and {quoted(header[each[0]])} look like labels. Keep one kind, "
            "or choose a column with --label."
        )
    if whole is None and not each:
        raise InputError(
            f"there is no label column {quoted(label or 'y')} among "
            f"{_listed([header[k] for k in _named(header)])}. Choose one with --label."
        )
    return each if whole is None else [whole]


def _entries(letter: str, header: Sequence[str], columns: Sequence[int]) -> dict[Shape, int]:
    entries: dict[Shape, int] = {}
    for k in columns:
        if entry := entry_of(letter, header[k]):
            if entry in entries:
                raise InputError(
                    f"columns {entries[entry] + 1} and {k + 1} are both "
                    f"{entry_name(letter, *entry)}. Rename or delete one."
                )
            entries[entry] = k
    return entries


def _variables(header: Sequence[str], features: Sequence[int]) -> dict[Shape, int]:
    """The columns named like variables. In x1, x2, ..., x10, x11 the last is not one."""
    if {"x9", "x10"} <= {re.sub(r"^x_?0*", "x", plain(header[k])) for k in features}:
        return {}
    return _entries("x", header, features)


def _shape_from_names(
    header: Sequence[str], features: Sequence[int], variables: dict[Shape, int]
) -> Shape:
    if not variables:
        return len(features), 1
    d, n = max(i for i, _ in variables), max(j for _, j in variables)
    placed = set(variables.values())
    if others := [header[k] for k in features if k not in placed and not is_label(header[k])]:
        raise InputError(
            f"it is not clear whether {_listed(others)} should be an input. Name every input like "
            f"x11, or give --shape {d}x{n} to use only the columns so named. {_IGNORE}"
        )
    return d, n


def _in_order(letter: str, entries: dict[Shape, int], shape: Shape) -> list[int]:
    """The columns of a d x n matrix, row by row. They must all be there, and no others."""
    d, n = shape
    if outside := [(i, j) for i, j in entries if i > d or j > n]:
        raise InputError(
            f"column {entry_name(letter, *outside[0])} lies outside the shape {d}x{n}, which ends "
            f"at {entry_name(letter, d, n)}. Check the shape, or delete the column."
        )
    columns = []
    for i in range(1, d + 1):
        for j in range(1, n + 1):
            if (i, j) not in entries:
                raise InputError(
                    f"column {entry_name(letter, i, j)} is missing: the shape {d}x{n} needs all "
                    f"of {letter}11 to {entry_name(letter, d, n)}. Add it, or check the header."
                )
            columns.append(entries[i, j])
    return columns


def _row_by_row(token_by_token: Sequence[int], shape: Shape) -> tuple[int, ...]:
    d = shape[0]
    return tuple(k for i in range(d) for k in token_by_token[i::d])


def _place(
    header: Sequence[str],
    features: Sequence[int],
    variables: dict[Shape, int],
    shape: Shape,
    remedy: str = "",
) -> ColumnLayout:
    """Place the columns by name if any is named like a variable, and otherwise in order."""
    d, n = shape
    if variables:
        return ColumnLayout(shape, tuple(_in_order("x", variables, shape)))
    names = tuple(header[k] for k in features)
    if len(features) != d * n:
        raise InputError(
            f"the shape {d}x{n} takes {d * n} input column{'s' * (d * n > 1)}, and there are "
            f"{len(features)}"
            f"{': ' if names else ''}{_listed(names)}. Check the shape, delete the columns that "
            f"are not inputs, or name the inputs x11, x12, ...{remedy}"
        )
    for name in names:
        _find(header, name)  # a name must find its column again when the network is evaluated
    return ColumnLayout(shape, _row_by_row(features, shape), names=names)
