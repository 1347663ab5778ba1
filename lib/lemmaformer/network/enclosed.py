"""A value on a box, as an exact polynomial give or take an error. Nothing here is rounded.

The polynomial is python-flint's, in the box's own coordinates t in [-1, 1]^D. This serves where a
check may hold with equality, which no ball can show: a neuron that bends on the edge of a cell, a
product that uses its whole range, a step size at its limit. Everything else is bounded over Arb,
in `bounds`.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly_ctx

from lemmaformer.network.scalars import rational, to_fmpq

_ZERO = fmpq(0)


class Enclosed(NamedTuple):
    """Within `error` of `polynomial`."""

    polynomial: Any
    error: Any

    @property
    def centre(self) -> Any:
        return self.polynomial[(0,) * self.polynomial.context().nvars()]

    @property
    def size(self) -> Any:
        """A bound on the value's size."""
        return sum(map(abs, self.polynomial.coeffs()), self.error)

    @property
    def reach(self) -> Any:
        """A bound on the value's distance from the centre."""
        return self.size - abs(self.centre)

    @property
    def changes_sign(self) -> bool:
        return bool(2 * abs(self.centre) < self.size)

    @property
    def terms(self) -> dict[tuple[int, ...], Fraction]:
        pairs = self.polynomial.to_dict().items()
        return {tuple(map(int, exponents)): rational(c) for exponents, c in pairs}

    def constant(self, value: Any) -> "Enclosed":
        """A number, as a value on the same box."""
        return Enclosed(self.polynomial.context().constant(to_fmpq(value)), _ZERO)

    def between(self, low: Any, high: Any) -> "Enclosed":
        """Another value on the same box, of which only two bounds are known."""
        low, high = to_fmpq(low), to_fmpq(high)
        return Enclosed(self.polynomial.context().constant((low + high) / 2), (high - low) / 2)

    def plus(self, terms: Iterable[tuple[Any, "Enclosed"]]) -> "Enclosed":
        """This value, plus each other one times its weight."""
        polynomial, error = self
        for weight, (p, e) in terms:
            w = to_fmpq(weight)
            polynomial, error = polynomial + p * w, error + abs(w) * e if e else error
        return Enclosed(polynomial, error)

    def times(self, other: "Enclosed") -> "Enclosed":
        error = self.size * other.error if other.error else _ZERO
        if self.error:
            error += (other.size - other.error) * self.error
        return Enclosed(self.polynomial * other.polynomial, error)

    def absolute(self) -> "Enclosed":
        if self.changes_sign:
            return self.between(0, self.size)
        return self if self.centre > 0 else Enclosed(-self.polynomial, self.error)

    def relu(self) -> "Enclosed":
        """max(0, x) is (x + |x|) / 2."""
        if self.changes_sign:
            p, e = self.plus([(1, self.absolute())])
            return Enclosed(p / 2, e / 2)
        return self if self.centre > 0 else self.between(0, 0)


def coordinates(box: Sequence[tuple[Any, Any]]) -> list[Enclosed]:
    """The input's entries."""
    return [_coordinate(len(box), axis, *side) for axis, side in enumerate(box)]


@lru_cache(maxsize=1024, typed=True)
def _coordinate(dimension: int, axis: int, low: Any, high: Any) -> Enclosed:
    t = fmpq_mpoly_ctx.get(("t", dimension), "lex").gen(axis)
    return Enclosed(to_fmpq(high - low) / 2 * t + to_fmpq(low + high) / 2, _ZERO)
