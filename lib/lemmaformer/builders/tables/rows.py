"""From a file's bytes to rows of cells, and the header among them.

The header and the delimiter are found together. Under each delimiter, the header is the row with
the most names that the caller expects: variables, the label, the columns that a network remembers.
Where no row has any, it is the row above the first numbers. Whatever stands above it is a title. A
delimiter must then fit the header and every row. Rows are numbered as in an editor.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from bs4 import UnicodeDammit

from lemmaformer.builders.tables.cells import is_number, looks_like_data
from lemmaformer.errors import InputError, LimitError
from lemmaformer.network.columns import entry_of, is_label, plain

NumberedRow = tuple[int, list[str]]

HEADER_WITHIN = 100  # lines
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_WORD = re.compile(r" *[\w.-]* *")
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]  # tried in turn, unless a byte-order mark tells


def lines_of(content: bytes) -> Iterator[str]:
    """Return the lines of a text file, with their ends."""
    text = UnicodeDammit(content, user_encodings=_ENCODINGS).unicode_markup or ""
    if "\0" in text[:1000]:
        raise InputError("it is not text. If it is a workbook, end its name in .xlsx or the like.")
    return (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))


def rows_of(lines: Iterable[str], delimiter: str, skipped: int = 0) -> Iterator[NumberedRow]:
    """Yield the rows that are not blank, each with the number of its last line."""
    span: list[str] = []

    def noted() -> Iterator[str]:
        for line in chain(lines, ["\n"]):  # so a quote that is open at the end spans lines too
            span.append(line)
            yield line

    last = skipped
    try:
        for row in csv.reader(noted(), delimiter=delimiter, skipinitialspace=True):
            if len(span) > 1 and not _is_one_row(span, delimiter, len(row)):
                raise _open_quote(last + 1)
            last += len(span)
            # In a table of one column, pandas writes a missing value as "".
            is_blank = not "".join(row).strip() and span[0].strip() != '""'
            span.clear()
            if not is_blank:
                yield last, row
    except csv.Error:
        if len(span) > 1:
            raise _open_quote(last + 1) from None
        raise LimitError(
            f"row {last + 1} has a cell past the limit of {csv.field_size_limit():,} characters. "
            "Shorten it."
        ) from None


def _is_one_row(span: Sequence[str], delimiter: str, width: int) -> bool:
    """Tell a cell with line breaks from a quote that swallows the rows below it."""
    unpadded = [re.sub(r'" +', '"', line) for line in span]
    try:
        list(csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    split = [line.split(delimiter) for line in span]
    return sum(len(cells) >= width and any(map(is_number, cells)) for cells in split) < 2


def _open_quote(line: int) -> InputError:
    return InputError(
        f'row {line} opens a quote (") and does not close it, which would swallow the rows below. '
        "Close the quote, or delete it."
    )


class Header(NamedTuple):
    """One way to read a table: a delimiter, and the line and the names of the header."""

    delimiter: str
    line: int
    names: list[str]
    known: int  # how many of the names the caller expects


def find_header(head: Sequence[str], expected: set[str], delimiters: Iterable[str]) -> Header:
    """Find the header among the first lines, and the one delimiter that fits."""
    if not "".join(head).strip("".join(DELIMITERS) + ' "\r\n'):
        raise InputError("the table is empty. It needs a header, and one row a sequence.")
    splits = {delimiter: _readable(head, delimiter) for delimiter in delimiters}
    found = [header for d, rows in splits.items() if (header := _header(d, rows, expected))]

    def rank(header: Header) -> tuple[int, bool, bool, float]:
        rows = [row for line, row in splits[header.delimiter] if line > header.line]
        width = max((k for k, name in enumerate(header.names, 1) if name), default=0)
        fits = all(len(row) >= width and not _filled(row[width:]) for row in rows)
        cells = [cell for row in rows for cell in row if cell.strip()]
        numbers = sum(map(is_number, cells)) / (len(cells) or 1)
        return header.known, fits, len(header.names) > 1, numbers

    if not found:
        for line, text in enumerate(head, start=1):
            if text.count('"') % 2:
                raise _open_quote(line)
        raise InputError(
            f"no header with rows of numbers below it was found in the first {HEADER_WITHIN} "
            "lines. Start with the columns' names, such as x11,x12,y, and put commas, semicolons "
            "or tabs between cells."
        )
    best, *others = sorted(found, key=rank, reverse=True)
    if others and others[0].names != best.names and rank(others[0]) == rank(best):
        raise InputError(
            f"both {DELIMITERS[best.delimiter]} and {DELIMITERS[others[0].delimiter]} fit the "
            "header and every row. Save the table with one of them between cells, and the other "
            "inside quotes only."
        )
    for above, row in splits[best.delimiter]:
        if above < best.line and sum(map(is_number, row)) >= max(2, _filled(best.names)):
            raise InputError(f"row {above} has numbers above the header. Put the header first.")
    return best


def _header(delimiter: str, rows: list[NumberedRow], expected: set[str]) -> Header | None:
    def score(row: NumberedRow) -> tuple[int, int]:
        names = _names(row[1])
        known = {n for n in names if plain(n) in expected or is_label(n) or entry_of("x", n)}
        return len(known), _filled(names[1:])  # the first column may be an index with no name

    best = max(rows, key=score, default=None)
    if best is None or score(best)[0] == 0:
        best = _above_the_numbers(rows)
    return best and Header(delimiter, best[0], _names(best[1]), score(best)[0])


def _readable(head: Sequence[str], delimiter: str) -> list[NumberedRow]:
    """The rows up to the first fault. To the wrong delimiter, a long line is one huge cell."""
    rows: list[NumberedRow] = []
    with suppress(InputError):
        rows.extend(rows_of(head, delimiter))
    return rows


def _names(row: Sequence[str]) -> list[str]:
    """A header's names. `numpy.savetxt` writes `# ` before the first."""
    return [re.sub(r"^# +", "", row[0].strip()), *(cell.strip() for cell in row[1:])]


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _above_the_numbers(rows: list[NumberedRow]) -> NumberedRow | None:
    """The header of a table that has no expected name: the row before the first with data.

    A row with a fault, such as `1,NA,NA`, counts as data, so that it is refused and not skipped.
    """
    for k, (_, row) in enumerate(rows):
        if 2 * sum(map(is_number, row)) >= len(rows[-1][1]) == len(row):
            while k > 1 and _is_faulty_row(rows[k - 1], rows[k - 2]):
                k -= 1
            names = rows[k - 1][1] if k else []
            is_data = all(looks_like_data(cell) for cell in names if cell.strip())
            return None if is_data or _filled(names) < _filled(row) - 1 else rows[k - 1]
    return None


def _is_faulty_row(row: NumberedRow, above: NumberedRow) -> bool:
    """Whether a row of text is the first with data, because the row above it is the header."""
    if _filled(above[1]) < _filled(row[1]) - 1 or not _filled(above[1]):
        return False
    is_names = _filled(above[1]) == _filled(row[1]) and all(_WORD.fullmatch(c) for c in above[1])
    return any(map(looks_like_data, row[1])) or (is_names and above[0] == row[0] - 1)
