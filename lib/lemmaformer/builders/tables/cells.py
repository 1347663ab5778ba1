"""The numbers in a table's cells: `0.5`, `0,5`, `1E-3` and `1/3`.

One cell cannot always tell a decimal mark from a thousands separator (`1,234`), so the decision
is taken for the table as a whole, once every cell has been seen. A mark is decimal if some number
uses it where no thousands separator could stand. Otherwise it must be the usual one for the
delimiter and, unless commas part the cells, stand in no column that also has whole numbers.
A table that uses both marks is refused.
"""

import math
import re
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction

from lemmaformer.errors import InputError, LimitError, quoted
from lemmaformer.network.scalars import DECIMAL, FRACTION, rational

MAX_EXPONENT = 9999

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:[.,'’\s]\d{3})+(?:[.,]\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_DATA = re.compile(r"[-+−]?([.,]?\d|inf(inity)?$)|#[a-z]")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}
_MARK_NAMES = {".": "point", ",": "comma"}


class CellReader:
    """Reads the cells of one table, and remembers which decimal marks they use.

    The user could leave out the columns in `optional`.
    """

    def __init__(self, delimiter: str, optional: Collection[str] = ()) -> None:
        self._delimiter, self._optional = delimiter, optional
        self._first_use: dict[str, str] = {}
        self._surely_decimal: set[str] = set()
        self._doubtful: dict[str, str] = {}  # by column, the first place of a number like 1.234
        self._with_whole_numbers: set[str] = set()

    def exact(self, cell: str, line: int, column: str) -> Fraction:
        """The cell's value, exactly: `0.1` is 1/10."""
        value = self._read(cell, line, column)
        return Fraction(Decimal(value)) if isinstance(value, str) else value

    def rounded(self, cell: str, line: int, column: str) -> float:
        """The float nearest to the cell's value."""
        try:
            value = float(self._read(cell, line, column))
        except OverflowError:
            value = math.inf
        if math.isinf(value):
            raise LimitError(
                f"{_place(cell, line, column)} is too large for floating point. Rescale the column."
            )
        return value

    def check_marks(self) -> None:
        """Refuse the table if the cells read so far leave the decimal mark in doubt."""
        if len(self._first_use) == 2:
            raise InputError(
                f"it writes numbers with points ({self._first_use['.']}) and with "
                f"commas ({self._first_use[',']}). Use one decimal mark and no thousands separator."
            )
        for mark in self._first_use.keys() - self._surely_decimal:
            usual = mark == ("," if self._delimiter == ";" else ".")
            for column, place in self._doubtful.items():
                if not usual or (self._delimiter != "," and column in self._with_whole_numbers):
                    raise InputError(
                        f"{place} is ambiguous: the {_MARK_NAMES[mark]} may be a decimal mark or "
                        "a thousands separator. Save the table with commas between cells, decimal "
                        "points and no thousands separator."
                    )

    def _read(self, cell: str, line: int, column: str) -> str | Fraction:
        """A decimal in Python's spelling, or the value of a ratio."""
        text = cell.strip().replace("−", "-")
        if match := DECIMAL.fullmatch(decimal := text.replace(",", ".")):
            mark = "," if "," in text else "." if "." in text else ""
            if (exponent := match[4]) and Decimal(exponent).copy_abs() > MAX_EXPONENT:
                raise LimitError(
                    f"{_place(cell, line, column)} has an exponent past the limit "
                    f"of ±{MAX_EXPONENT}. Rescale the column."
                )
            if not mark:
                self._with_whole_numbers.add(column)
            elif mark not in self._surely_decimal:
                self._first_use.setdefault(mark, place := _place(cell, line, column))
                if _THOUSANDS.fullmatch(text):
                    self._doubtful.setdefault(column, place)
                else:
                    self._surely_decimal.add(mark)
            return decimal
        if (match := FRACTION.fullmatch(text)) and Decimal(match[2]):
            return rational(text)
        remedy = f" To leave the column out, give --ignore {quoted(column)}."
        raise InputError(
            f"{_place(cell, line, column)} {_fault(text)}{remedy * (column in self._optional)}"
        )


def is_number(cell: str) -> bool:
    """Whether the cell is spelled like a number."""
    text = cell.strip().replace("−", "-")
    return bool(DECIMAL.fullmatch(text.replace(",", ".")) or FRACTION.fullmatch(text))


def looks_like_data(cell: str) -> bool:
    """Whether the cell starts like a number, or marks a missing one. A name rarely does."""
    text = cell.strip().casefold()
    return bool(text and (text in _MISSING or _DATA.match(text)))


def _place(cell: str, line: int, column: str) -> str:
    shown = quoted(cell.strip()) if cell.strip() else "the cell"
    return f"row {line}, column {quoted(column)}: {shown}"


def _fault(text: str) -> str:
    if text.casefold() in _MISSING:
        return f"is {'a missing value' if text else 'empty'}. Fill it in, or delete the row."
    if FRACTION.fullmatch(text):
        return "divides by zero. Correct it, or delete the row."
    if _GROUPED.fullmatch(text):
        return "has a thousands separator. Save the numbers without one."
    return (
        "is not a number. Write it like 0.25, 1E-3 or 1/3, with no unit or percent sign, "
        "and give categories numeric codes."
    )
