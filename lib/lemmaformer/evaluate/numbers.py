"""The number types that a forward pass can run over.

A number type says how to convert a weight, how to take a ReLU and how to take a softmax. Sums
and products are its values' own operators, used inside `with numbers.active():`.
"""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import flint
import mpmath

from lemmaformer.errors import InputError
from lemmaformer.network.arguments import one_of
from lemmaformer.network.ordinary import GELU_CUBIC
from lemmaformer.network.scalars import ball, rational, to_float, to_mpq


class Numbers:
    """What every number type provides."""

    def active(self) -> AbstractContextManager[Any]:
        """Set this type's precision for a `with` block, and restore the caller's after it."""
        return nullcontext()

    def convert(self, value: Any) -> Any:
        """Return a weight or an input as a value of this type."""
        raise NotImplementedError

    def relu(self, x: Any) -> Any:
        """Return max(0, x)."""
        return x if x > 0 else x - x

    def exp(self, x: Any) -> Any:
        """Return the exponential of x."""
        raise InputError(
            f"{type(self).__name__} numbers have no exponential, so they take attention only "
            "where all logits are equal. Use Balls(bits) or Mp(bits)."
        )

    def function(self, name: str, x: Any) -> Any:
        """Return the `"sqrt"`, `"erf"`, `"tanh"` or `"atan"` of x."""
        raise InputError(
            f"{type(self).__name__} numbers have no {name}, which a norm or GELU needs. "
            "Use Balls(bits) or Mp(bits)."
        )

    def gelu(self, x: Any, by_tanh: bool) -> Any:
        """Return x·Φ(x), or the form of it that has tanh."""
        one, two = self.convert(1), self.convert(2)
        if by_tanh:
            scale = one / self.function("sqrt", two * self.function("atan", one))  # √(2/π)
            step = self.function("tanh", scale * (x + self.convert(GELU_CUBIC) * x * x * x))
        else:
            step = self.function("erf", x / self.function("sqrt", two))
        return x * (one + step) / two

    def softmax(self, logits: Sequence[Any]) -> list[Any]:
        """Return the softmax of some logits. The largest is subtracted first."""
        if all(self._same(logit, logits[0]) for logit in logits[1:]):
            return [self.convert(Fraction(1, len(logits)))] * len(logits)
        top = self._top(logits)
        powers = [self.exp(logit - top) for logit in logits]
        whole = sum(powers[1:], powers[0])
        return [power / whole for power in powers]

    def result(self, x: Any) -> Any:
        """Return a value as the caller gets it."""
        return x

    def _same(self, x: Any, y: Any) -> bool:
        return bool(x == y)

    def _top(self, logits: Sequence[Any]) -> Any:
        return max(logits)


@dataclass(frozen=True)
class Exact(Numbers):
    """Rationals, with no rounding. Results are `Fraction`s."""

    def convert(self, value: Any) -> Any:
        return to_mpq(rational(value))

    def result(self, x: Any) -> Fraction:
        return rational(x)


@dataclass(frozen=True)
class _Rounded(Numbers):
    bits: int = 256

    def __post_init__(self) -> None:
        if not isinstance(self.bits, int) or self.bits < 2:
            raise InputError(f"a precision is a whole number of bits from 2, not {self.bits!r}.")


@dataclass(frozen=True)
class Mp(_Rounded):
    """mpmath's floating point, with a mantissa of `bits` bits. Results are `mpmath.mpf`."""

    def active(self) -> AbstractContextManager[Any]:
        return mpmath.workprec(self.bits)

    def convert(self, value: Any) -> Any:
        q = rational(value)
        rounded = mpmath.libmp.from_rational(q.numerator, q.denominator, self.bits, "n")
        return mpmath.mp.make_mpf(rounded)

    def exp(self, x: Any) -> Any:
        return mpmath.exp(x)

    def function(self, name: str, x: Any) -> Any:
        return getattr(mpmath, name)(x)


@dataclass(frozen=True)
class Balls(_Rounded):
    """Arb's balls, a midpoint of `bits` bits and a radius. Each result contains the true value."""

    def active(self) -> AbstractContextManager[Any]:
        return flint.ctx.workprec(self.bits)

    def convert(self, value: Any) -> Any:
        if isinstance(value, flint.arb):
            return value
        return ball(rational(value))

    def relu(self, x: Any) -> Any:
        return x.nonnegative_part()

    def exp(self, x: Any) -> Any:
        return x.exp()

    def function(self, name: str, x: Any) -> Any:
        return getattr(x, name)()

    def _top(self, logits: Sequence[Any]) -> Any:
        # Any shift leaves a softmax as it is, and an exact one adds no width.
        return max(logit.mid() for logit in logits)


@dataclass(frozen=True)
class Floats(Numbers):
    """NumPy's `"float64"` or `"float32"`, to see what hardware arithmetic does."""

    dtype: str = "float64"

    def __post_init__(self) -> None:
        one_of("the type", self.dtype, "float64", "float32")

    def active(self) -> AbstractContextManager[Any]:
        import numpy as np

        return np.errstate(all="ignore")

    def convert(self, value: Any) -> Any:
        import numpy as np

        return np.dtype(self.dtype).type(to_float(rational(value)))

    def relu(self, x: Any) -> Any:
        return type(x)(0) if x <= 0 else x

    def exp(self, x: Any) -> Any:
        import numpy as np

        return np.exp(x)

    def function(self, name: str, x: Any) -> Any:
        return type(x)(getattr(math, name)(x))


def ball_bounds(ball: Any) -> tuple[Fraction, Fraction]:
    """Return the exact ends of a finite ball, whatever the current precision."""
    middle, radius = rational(ball.mid()), rational(ball.rad())
    return middle - radius, middle + radius
