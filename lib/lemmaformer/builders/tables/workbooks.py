"""The sheets of a workbook, as the lines that they would have as CSV."""

import csv
from collections.abc import Iterator
from io import BytesIO, StringIO
from typing import Any

from lemmaformer.errors import InputError

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def sheets_of(content: bytes) -> Iterator[list[str]]:
    """Yield the lines of each sheet, one for each row, with commas and decimal points."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(content))
        for name in workbook.sheet_names:
            text = StringIO()
            rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            cells = ([] if set(row) == {""} else map(_text, row) for row in rows)
            csv.writer(text, lineterminator="\n").writerows(cells)
            yield text.getvalue().splitlines(keepends=True)
    except CalamineError as error:
        raise InputError(f"it cannot be read as a workbook ({error}). Save it again.") from None


def _text(cell: Any) -> str:
    """A float is the decimal that it prints as, as it is everywhere else."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return " ".join(str(cell).split())
