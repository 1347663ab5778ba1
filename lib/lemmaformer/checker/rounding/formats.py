"""The model of arithmetic: all that the bound assumes of whoever runs an exported network.

docs/export.md states it for users, under "What the proof assumes". These are its numbers.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.rounding.outwards import up
from lemmaformer.errors import InputError
from lemmaformer.network.arguments import one_of

EXP_ULPS = 4
"""`exp` errs by at most so many units of its last place, or so many smallest normal numbers."""

SOFTMAX_BLOCK = 128
"""A softmax may rescale its running sums once for each so many tokens."""

GELU_ROUNDINGS = 32
"""GELU errs by at most so many roundings of its input's size."""

NORM_ROUNDINGS = 6
"""A norm of d entries takes so many roundings for 1/√(variance + eps), and as many for an entry.

Its mean errs by at most 2d + 8 roundings of the largest entry, and its variance by as many of the
mean square.
"""

_EXPONENT_BITS = np.int64(0x7FF << 52)


@dataclass(frozen=True)
class Format:
    """Binary floating point with a mantissa of `bits` bits, rounded to nearest.

    Normal numbers lie between 2^(1 - `reach`) and 2^(`reach` + 1). Smaller ones may become zero.
    """

    bits: int
    reach: int = 1023

    def __post_init__(self) -> None:
        if not 8 <= self.bits <= 512:
            raise InputError(f"rounding is bounded for 8 to 512 bits, not for {self.bits}.")

    @classmethod
    def named(cls, dtype: str) -> "Format":
        """The format of `"float32"` or `"float64"`."""
        one_of("the type", dtype, "float64", "float32")
        return cls(53) if dtype == "float64" else cls(24, 127)

    @property
    def unit(self) -> float:
        """The largest relative error of one rounding."""
        return 2.0**-self.bits

    @property
    def tiny(self) -> float:
        """The most that one underflow loses."""
        return 2.0 ** (1 - self.reach)

    @property
    def huge(self) -> float:
        """A size up to which nothing overflows."""
        return 2.0**self.reach

    def half_ulp(self, size: Array) -> Array:
        """The largest error of rounding a number of at most this size, apart from underflow."""
        return np.asarray((size.view(np.int64) & _EXPONENT_BITS).view(float) * self.unit)

    def gamma(self, roundings: Any) -> Array:
        """The largest relative error of so many roundings in a row."""
        share = np.asarray(roundings * self.unit)
        return np.where(share < 0.5, up(share / np.maximum(1 - share, 0.5)), np.inf)

    def storing(self, low: Array, high: Array) -> Array:
        """The error of storing a number that `around` enclosed. It is 0 if the format holds it.

        The number may be rounded to float64 first.
        """
        size = np.maximum(abs(low), abs(high))
        error = np.where(low == high, 0, self.half_ulp(size))
        if self.bits < 53:
            mantissa, exponent = np.frexp(low)
            stored = np.ldexp(np.rint(np.ldexp(mantissa, self.bits)), exponent - self.bits)
            error = abs(stored - low) + 4 * (high - low)
        error = np.where((size > 0) & (size < 2 * self.tiny), 2 * self.tiny, error)
        return np.where(size <= self.huge, np.where(error > 0, up(error), 0), np.inf)
