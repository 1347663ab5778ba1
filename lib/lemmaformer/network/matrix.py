"""Immutable sparse matrices with exact entries."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from types import MappingProxyType
from typing import Any

from lemmaformer.errors import InputError
from lemmaformer.network.scalars import Scalar, as_weight, short_text

ZERO = Fraction(0)


class Matrix:
    """A sparse matrix: its shape, and its nonzero entries by position, counted from 0.

    >>> W = Matrix.from_rows([[1, 0], [0.5, -2]])
    >>> W.shape, len(W.entries), W[1, 0]
    ((2, 2), 3, Fraction(1, 2))
    """

    def __init__(
        self, shape: tuple[int, int], entries: Mapping[tuple[int, int], Any] | None = None
    ) -> None:
        height, width = shape
        if height < 0 or width < 0:
            raise InputError(f"a matrix cannot have the shape {height}x{width}.")
        kept = {}
        for position, value in (entries or {}).items():
            if not (0 <= position[0] < height and 0 <= position[1] < width):
                raise InputError(f"the entry at {position} lies outside a {height}x{width} matrix.")
            weight = value if type(value) is Fraction else as_weight(value)
            if type(weight) is not Fraction or weight:
                kept[position] = weight
        self._shape = (height, width)
        self._entries = kept

    @classmethod
    def from_rows(cls, rows: Iterable[Iterable[Any]]) -> "Matrix":
        """Build a matrix from all its entries, row by row."""
        table = [list(row) for row in rows]
        if len({len(row) for row in table}) > 1:
            raise InputError("the rows of a matrix must be equally long.")
        entries = {(i, j): value for i, row in enumerate(table) for j, value in enumerate(row)}
        return cls((len(table), len(table[0]) if table else 0), entries)

    @classmethod
    def column(cls, values: Iterable[Any]) -> "Matrix":
        """Build a matrix of one column, such as a bias."""
        entries = {(i, 0): value for i, value in enumerate(values)}
        return cls((len(entries), 1), entries)

    @classmethod
    def diagonal(cls, values: Sequence[Any]) -> "Matrix":
        """Build the square matrix with this diagonal."""
        return cls((len(values),) * 2, {(i, i): value for i, value in enumerate(values)})

    @classmethod
    def identity(cls, size: int) -> "Matrix":
        """Build the identity matrix."""
        return cls.diagonal([Fraction(1)] * size)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return self._shape

    @property
    def entries(self) -> Mapping[tuple[int, int], Scalar]:
        """The nonzero entries, by (row, column)."""
        return MappingProxyType(self._entries)

    @cached_property
    def by_row(self) -> Mapping[int, Sequence[tuple[int, Scalar]]]:
        """For each row that is not zero, its (column, entry) pairs."""
        rows = defaultdict(list)
        for (i, j), weight in self._entries.items():
            rows[i].append((j, weight))
        return MappingProxyType({i: tuple(row) for i, row in rows.items()})

    def to_rows(self) -> list[list[Scalar]]:
        """Return all entries, zeros included, row by row."""
        return [[self[i, j] for j in range(self.shape[1])] for i in range(self.shape[0])]

    def replace(self, position: tuple[int, int], value: Any) -> "Matrix":
        """Return a copy with one entry changed."""
        return Matrix(self.shape, {**self._entries, position: value})

    def placed(self, shape: tuple[int, int], top: int = 0, left: int = 0) -> "Matrix":
        """Return this matrix inside a larger one of zeros, its corner at (top, left)."""
        return Matrix(shape, {(i + top, j + left): w for (i, j), w in self._entries.items()})

    def part(self, rows: Sequence[int], columns: Sequence[int] | None = None) -> "Matrix":
        """Return these rows, with these columns or else with all."""
        place = {j: k for k, j in enumerate(range(self.shape[1]) if columns is None else columns)}
        kept = ((k, j, w) for k, i in enumerate(rows) for j, w in self.by_row.get(i, ()))
        return Matrix((len(rows), len(place)), {(k, place[j]): w for k, j, w in kept if j in place})

    def transposed(self) -> "Matrix":
        """Return the transpose."""
        return Matrix(self.shape[::-1], {(j, i): w for (i, j), w in self._entries.items()})

    def __getitem__(self, position: tuple[int, int]) -> Scalar:
        return self._entries.get(position, ZERO)

    def __neg__(self) -> "Matrix":
        return Matrix(self.shape, {position: -w for position, w in self._entries.items()})

    def __add__(self, other: "Matrix") -> "Matrix":
        if self.shape != other.shape:
            raise InputError(f"cannot add matrices of the shapes {self.shape} and {other.shape}.")
        entries = dict(self._entries)
        for position, weight in other._entries.items():
            entries[position] = entries[position] + weight if position in entries else weight
        return Matrix(self.shape, entries)

    def __matmul__(self, other: "Matrix") -> "Matrix":
        if self.shape[1] != other.shape[0]:
            raise InputError(f"cannot multiply the shapes {self.shape} and {other.shape}.")
        rows = other.by_row
        entries: dict[tuple[int, int], Scalar] = {}
        for (i, k), left in self._entries.items():
            for j, right in rows.get(k, ()):
                term = left * right
                entries[i, j] = entries[i, j] + term if (i, j) in entries else term
        return Matrix((self.shape[0], other.shape[1]), entries)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Matrix):
            return NotImplemented
        return self.shape == other.shape and self._entries == other._entries

    def __hash__(self) -> int:
        return hash((self.shape, frozenset(self._entries.items())))

    def __reduce__(self) -> tuple[Any, ...]:
        return Matrix, (self.shape, self._entries)

    def __repr__(self) -> str:
        height, width = self.shape
        if not 0 < height * width <= 200:
            return f"<Matrix {height}x{width}, {len(self._entries):,} nonzero>"
        cells = [[_cell(weight) for weight in row] for row in self.to_rows()]
        room = max(len(cell) for row in cells for cell in row)
        return "\n".join("[" + " ".join(cell.rjust(room) for cell in row) + "]" for row in cells)


def _cell(weight: Scalar) -> str:
    if isinstance(weight, Fraction) and max(abs(weight.numerator), weight.denominator) >= 10**6:
        return "≈" + short_text(weight)
    return str(weight)


def stack(matrices: Sequence[Matrix], *, diagonal: bool = False) -> Matrix:
    """Put matrices one below the other, or along the diagonal."""
    entries = {}
    top = left = 0
    for matrix in matrices:
        entries.update({(i + top, j + left): w for (i, j), w in matrix.entries.items()})
        top += matrix.shape[0]
        left += matrix.shape[1] if diagonal else 0
    if not diagonal and len({matrix.shape[1] for matrix in matrices}) != 1:
        raise InputError("matrices placed one below the other need equally many columns.")
    return Matrix((top, left if diagonal else matrices[0].shape[1]), entries)


def beside(*matrices: Matrix) -> Matrix:
    """Put matrices side by side."""
    return stack([W.transposed() for W in matrices]).transposed()


def times(W: Any, Z: Any) -> Any:
    """Apply a matrix of SciPy's to the first of an array's three axes."""
    features, batch, tokens = Z.shape
    return (W @ Z.reshape(features, batch * tokens)).reshape(W.shape[0], batch, tokens)
