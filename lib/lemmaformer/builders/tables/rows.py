"""From a file's bytes to rows of cells, and the header among them.

The header and the delimiter are found together. Among the first lines, split by each delimiter in
turn, the header is the row with the most names that the caller expects: variables, the label, the
columns that a network remembers. Where no row has any, it is the row above the first numbers.
Whatever stands above it is a title. Rows are numbered as in an editor or a spreadsheet.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

from bs4 import UnicodeDammit

from lemmaformer.builders.tables.cells import is_number
from lemmaformer.builders.tables.columns import entry_of, is_label, plain
from lemmaformer.errors import InputError, LimitError

NumberedRow = tuple[int, list[str]]

HEADER_WITHIN = 100  # lines
_DELIMITERS = "\t;|,"  # the comma is last, because it may also be a decimal mark
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]  # tried in turn, unless a byte-order mark tells


def lines_of(content: bytes) -> Iterator[str]:
    """Return the lines of a text file, with their ends."""
    text = UnicodeDammit(content, user_encodings=_ENCODINGS).unicode_markup or ""
    if "\0" in text[:1000]:
        raise InputError("it is not text. If it is a workbook, save the sheet as CSV.")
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
            span.clear()
            if "".join(row).strip():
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


def find_header(head: Sequence[str], expected: set[str]) -> tuple[str, NumberedRow]:
    """Return the delimiter, and the header's line and names."""

    def score(row: Sequence[str]) -> tuple[int, int]:
        known = {n for n in _names(row) if plain(n) in expected or is_label(n) or entry_of("x", n)}
        return len(known), _filled(row[1:])  # the first column may be an index with no name

    if not "".join(head).strip(_DELIMITERS + ' "\r\n'):
        raise InputError("the table is empty. It needs a header, and one row a sequence.")
    splits = {delimiter: _readable(head, delimiter) for delimiter in _DELIMITERS}
    candidates = [(delimiter, row) for delimiter, rows in splits.items() for row in rows]
    best = max(candidates, key=lambda found: score(found[1][1]), default=None)
    if best is None or score(best[1][1])[0] == 0:
        best = _above_the_numbers(splits)
    if best is None:
        for line, text in enumerate(head, start=1):
            if text.count('"') % 2:
                raise _open_quote(line)
        raise InputError(
            f"no header with rows of numbers below it was found in the first {HEADER_WITHIN} "
            "lines. Start with the columns' names, such as x11,x12,y, and put commas, semicolons "
            "or tabs between cells."
        )
    delimiter, (line, header) = best
    for above, row in splits[delimiter]:
        if above < line and sum(map(is_number, row)) >= max(2, _filled(header)):
            raise InputError(f"row {above} has numbers above the header. Put the header first.")
    return delimiter, (line, _names(header))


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


def _above_the_numbers(splits: dict[str, list[NumberedRow]]) -> tuple[str, NumberedRow] | None:
    """The header of a table that has no expected name: the row before the first with numbers."""
    for delimiter, rows in splits.items():
        for k, (_, row) in enumerate(rows):
            if 2 * sum(map(is_number, row)) >= len(rows[-1][1]) == len(row):
                if k > 0 and _filled(rows[k - 1][1]) >= _filled(row) - 1:
                    return delimiter, rows[k - 1]
                break
    return None
