"""Where a function is asked for: the shape of its input, each entry's interval, and their names."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from lemmaformer.errors import InputError
from lemmaformer.network.boxes import Box, Point, cube
from lemmaformer.network.layers import takes_any_length
from lemmaformer.network.scalars import readable_text
from lemmaformer.network.shape import entry_name, lengths_text


@dataclass(frozen=True)
class Domain:
    """A box of d x n matrices. `box` and `names` run row by row.

    Without `names`, the entries are called x11, x12, ... (feature, token).

    With `any_length` it is the union of such boxes for every n from 1, up to `max_tokens` if that
    is set. Each feature has one interval, and `shape` and `box` show two tokens, which stand for
    the own and the running one. Whatever would count or name the tokens calls `require_length`.
    """

    shape: tuple[int, int]
    box: tuple[tuple[Fraction, Fraction], ...]
    names: tuple[str, ...] | None = None
    any_length: bool = False
    max_tokens: int | None = None

    @classmethod
    def of_any_length(cls, sides: Box, max_tokens: int | None) -> "Domain":
        """The domain whose tokens have a feature in each of these intervals."""
        box = tuple(side for side in sides for _ in range(2))
        return cls((len(sides), 2), box, None, True, max_tokens)

    def at_length(self, tokens: int) -> "Domain":
        """The part of a domain of any length that has so many tokens."""
        box = tuple(side for side in self.stored for _ in range(tokens))
        return Domain((self.shape[0], tokens), box)

    def require_length(self, reason: str, remedy: str = "") -> None:
        """Refuse what has a meaning only for a fixed number of tokens."""
        if self.any_length:
            fixed = f"ive a number of tokens, as in --shape {self.shape[0]}x8."
            raise InputError(
                f"the formula cannot serve every length: {reason}. "
                + (f"{remedy}, or g{fixed}" if remedy else f"G{fixed}")
            )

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

    @classmethod
    def stated_by(cls, network: Any) -> "Domain":
        """The domain that a network's file speaks of."""
        if takes_any_length(network):
            return cls.of_any_length(network.box, network.max_tokens)
        return cls.from_columns((network.inputs, network.tokens), network.box, network.columns)

    @cached_property
    def is_cube(self) -> bool:
        return all(side == (0, 1) for side in self.box)

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The names token by token, as a table's columns come."""
        n = self.shape[1]
        return self.names and tuple(name for t in range(n) for name in self.names[t::n])

    @property
    def stored(self) -> tuple[tuple[Fraction, Fraction], ...]:
        """The box as a network holds it: for any length, that of one token."""
        return self.box[::2] if self.any_length else self.box

    def name(self, index: int) -> str:
        return self.names[index] if self.names else variable_name(index, self.shape)

    def from_cube(self, point: Sequence[Fraction]) -> Point:
        """The point of the box that this point of the unit cube stands for."""
        return tuple(low + (high - low) * u for (low, high), u in zip(self.box, point, strict=True))

    def __str__(self) -> str:
        """`the unit cube`, `the box [-1, 1]^6`, or `the box m in [1, 5], r in [1, 2]`."""
        sides = [f"[{readable_text(low)}, {readable_text(high)}]" for low, high in self.box]
        if self.any_length:
            named = [f"x{i + 1}_k in {side}" for i, side in enumerate(sides[::2])]
            box = "the unit cube" if self.is_cube else "the box " + ", ".join(named)
            return f"{box}, {lengths_text(self.max_tokens)}"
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
