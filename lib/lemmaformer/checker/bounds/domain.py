"""Where a function is asked for: the shape of its input, each entry's interval, and their names."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from lemmaformer.network.boxes import Box, Point, cube
from lemmaformer.network.scalars import readable_text
from lemmaformer.network.shape import entry_name


@dataclass(frozen=True)
class Domain:
    """A box of d x n matrices. `box` and `names` run row by row.

    Without `names`, the entries are called x11, x12, ... (feature, token).
    """

    shape: tuple[int, int]
    box: tuple[tuple[Fraction, Fraction], ...]
    names: tuple[str, ...] | None = None

    @classmethod
    def cube(cls, shape: tuple[int, int]) -> "Domain":
        return cls(shape, tuple(cube(shape[0] * shape[1])))

    @classmethod
    def from_columns(
        cls, shape: tuple[int, int], box: Box, columns: Sequence[str] | None
    ) -> "Domain":
        """The domain whose names are given token by token."""
        d = shape[0]
        names = tuple(name for i in range(d) for name in columns[i::d]) if columns else None
        return cls(shape, tuple(box), names)

    @cached_property
    def is_cube(self) -> bool:
        return all(side == (0, 1) for side in self.box)

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The names token by token, as a table's columns come."""
        n = self.shape[1]
        return self.names and tuple(name for t in range(n) for name in self.names[t::n])

    def name(self, index: int) -> str:
        return self.names[index] if self.names else variable_name(index, self.shape)

    def from_cube(self, point: Sequence[Fraction]) -> Point:
        """The point of the box that this point of the unit cube stands for."""
        return tuple(low + (high - low) * u for (low, high), u in zip(self.box, point, strict=True))

    def __str__(self) -> str:
        """`the unit cube`, `the box [-1, 1]^6`, or `the box m in [1, 5], r in [1, 2]`."""
        sides = [f"[{readable_text(low)}, {readable_text(high)}]" for low, high in self.box]
        if self.names or len(set(sides)) > 1:
            n = self.shape[1]
            named = [f"{self.name(i)} in {side}" for i, side in enumerate(sides)]
            if not self.names and n > 1 and all(s == sides[i - i % n] for i, s in enumerate(sides)):
                named = [f"x{i + 1}_k in {side}" for i, side in enumerate(sides[::n])]
            return "the box " + ", ".join(named)
        if self.is_cube:
            return "the unit cube"
        return f"the box {sides[0]}" + f"^{len(sides)}" * (len(sides) > 1)


def variable_name(index: int, shape: tuple[int, int]) -> str:
    """How a user writes the coordinate with this number."""
    row, column = (k + 1 for k in divmod(index, shape[1]))
    return entry_name("x", row, column)
