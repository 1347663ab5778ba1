"""The one reader of tables, in CSV or in a workbook, for `memorize`, `fit` and `eval`."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, islice
from os import PathLike
from pathlib import Path

import numpy as np

from lemmaformer.builders.tables import workbooks
from lemmaformer.builders.tables.arrays import Samples
from lemmaformer.builders.tables.cells import CellReader
from lemmaformer.builders.tables.rows import (
    DELIMITERS,
    HEADER_WITHIN,
    Header,
    NumberedRow,
    find_header,
    lines_of,
    rows_of,
)
from lemmaformer.errors import InputError, at, quoted
from lemmaformer.network.columns import ColumnLayout, plain, point_layout, sample_layout
from lemmaformer.network.shape import Shape

TablePath = str | PathLike[str]


@dataclass(frozen=True)
class Table:
    """A table's rows, exactly."""

    shape: Shape
    points: list[list[list[Fraction]]]  # one d x n matrix a row
    labels: list[list[Fraction]]  # a row's one label, or one for each token; none for `eval`
    lines: list[int]  # where each row stands in the file
    columns: tuple[str, ...] | None  # names for the weight file to remember, token by token


def read_samples(
    path: TablePath,
    *,
    shape: Shape | None = None,
    label: str | None = None,
    ignore: Iterable[str] = (),
    admit: Callable[[int, int, bool], None] = lambda rows, tokens, varied: None,
) -> Table:
    """Read inputs and their labels, without the columns to `ignore`.

    Before any number is read, `admit` may refuse the rows counted so far. It also gets the number
    of tokens, and whether the tokens of some row have different labels.
    """
    with _samples(path, shape, label, ignore) as body:
        rows, varied = [], False
        for line, row in body.checked():
            rows.append((line, row))
            varied = varied or len({row[k].strip() for k in body.layout.labels}) > 1
            admit(len(rows), body.layout.shape[1], varied)
        return body.exact(rows)


def read_float_samples(
    path: TablePath,
    *,
    shape: Shape | None = None,
    label: str | None = None,
    ignore: Iterable[str] = (),
    admit: Callable[[Shape], None] = lambda shape: None,
) -> Samples:
    """Read inputs and their labels, rounded to float64. `admit` may refuse the shape first."""
    with _samples(path, shape, label, ignore) as body:
        admit(body.layout.shape)
        return body.rounded()


def read_points(
    path: TablePath, *, shape: tuple[int, int | None], columns: Sequence[str] | None = None
) -> Table:
    """Read inputs for a network of that shape, which remembers `columns`. Ignore the rest."""
    expected = columns or ["x"] * (shape == (1, 1))
    with _opened(path, expected, lambda names: point_layout(names, shape, columns)) as body:
        return body.exact(body.checked())


@dataclass(frozen=True)
class _Body:
    """The rows below a header, to be read once."""

    header: list[str]
    layout: ColumnLayout
    cells: CellReader
    rows: Iterator[NumberedRow]

    def exact(self, rows: Iterable[NumberedRow]) -> Table:
        (d, n), layout = self.layout.shape, self.layout
        table = Table(layout.shape, [], [], [], layout.names)
        for line, row in rows:
            x = [self.cells.exact(row[k], line, self.header[k]) for k in layout.inputs]
            y = [self.cells.exact(row[k], line, self.header[k]) for k in layout.labels]
            table.points.append([x[i * n : (i + 1) * n] for i in range(d)])
            table.labels.append(y)
            table.lines.append(line)
        return table

    def rounded(self) -> Samples:
        (d, n), used = self.layout.shape, self.layout.inputs + self.layout.labels
        values = array("d")
        for line, row in self.checked():
            values.extend([self.cells.rounded(row[k], line, self.header[k]) for k in used])
        x, y = np.hsplit(np.frombuffer(values).reshape(-1, len(used)), [d * n])
        return Samples(x.reshape(-1, d, n), y, self.layout.names)

    def checked(self) -> Iterator[NumberedRow]:
        """The rows, each with a cell under every name and none under no name."""
        named = [k for k, name in enumerate(self.header) if name]
        first, width, line = named[0], named[-1] + 1, None
        unnamed = [k for k in range(first, width) if not self.header[k]]
        for line, row in self.rows:
            if len(row) < width or (len(row) > width and "".join(row[width:]).strip()):
                raise InputError(
                    f"row {line}, which starts with {quoted(row[0])}, has "
                    f"{len(row)} cell{'s' * (len(row) > 1)} and the header has {width}. "
                    + (
                        f"Fill it in from column {quoted(self.header[len(row)])} on, or delete it."
                        if len(row) < width
                        else "Name every column, and put semicolons between numbers that have "
                        "decimal commas."
                    )
                )
            for k in unnamed:
                if row[k].strip():
                    raise InputError(
                        f"row {line}: column {k + 1} has a value and no name. "
                        "Name it in the header, or delete it."
                    )
            yield line, row
        if line is None:
            raise InputError("it has a header and no rows. Add one row a sequence.")


def _samples(
    path: TablePath, shape: Shape | None, label: str | None, ignore: Iterable[str]
) -> AbstractContextManager[_Body]:
    left_out = [ignore] if isinstance(ignore, str) else list(ignore)
    return _opened(
        path, [label or "y", *left_out], lambda names: sample_layout(names, shape, label, left_out)
    )


@contextmanager
def _opened(
    path: TablePath, expected: Sequence[str], lay_out: Callable[[list[str]], ColumnLayout]
) -> Iterator[_Body]:
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(
            f"cannot read {path}: {error.strerror}. Name a CSV file or a workbook."
        ) from None
    with at(str(path)):
        is_workbook = Path(path).suffix.lower() in workbooks.SUFFIXES
        read = _first_table if is_workbook else _text_table
        (delimiter, start, header, _), lines = read(content, {plain(name) for name in expected})
        del content
        layout = lay_out(header)
        cells = CellReader(delimiter, [header[k] for k in layout.inputs if layout.labels])
        yield _Body(header, layout, cells, rows_of(islice(lines, start, None), delimiter, start))
        cells.check_marks()


def _text_table(content: bytes, expected: set[str]) -> tuple[Header, Iterable[str]]:
    lines = lines_of(content)
    head = list(islice(lines, HEADER_WITHIN))
    return find_header(head, expected, DELIMITERS), chain(head, lines)


def _first_table(content: bytes, expected: set[str]) -> tuple[Header, Iterable[str]]:
    """The first of the sheets whose header has the most names that are expected."""
    tables = []
    for lines in workbooks.sheets_of(content):
        with suppress(InputError):
            tables.append((find_header(lines[:HEADER_WITHIN], expected, ","), lines))
    if not tables:
        raise InputError(
            "no sheet has a header with rows of numbers below it. Start with the columns' names."
        )
    return max(tables, key=lambda table: table[0].known)
