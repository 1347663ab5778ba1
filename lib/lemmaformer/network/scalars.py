"""Weights are exact rationals or, in proofs, sympy expressions."""

import math
import numbers
import re
from collections.abc import Callable
from decimal import ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import gmpy2
from flint import arb, fmpq

from lemmaformer.errors import InputError, LimitError

Scalar: TypeAlias = Any
"""A `Fraction`, or a sympy expression."""

MAX_EXPONENT = 100_000
NUMERAL = r"(?=\.?[0-9])([0-9]*)\.?([0-9]*)(?:[eE]([+-]?[0-9]+))?"
"""A decimal with no sign: its digits before and after the point, and its exponent."""

DECIMAL = re.compile(rf"([+-]?){NUMERAL}")
FRACTION = re.compile(r"([+-]?[0-9]+)(?:\s*/\s*([0-9]+))?")


def rational(value: Any) -> Fraction:
    """Return a number, or its text, as a `Fraction`. A float means the decimal it prints as.

    >>> rational(0.1), rational("7/16"), rational("1E-3")
    (Fraction(1, 10), Fraction(7, 16), Fraction(1, 1000))
    """
    if type(value) is Fraction:
        return value
    if type(value) is int:
        return Fraction(value)
    if type(value) is str:
        return _parse(value.strip())
    if type(value) is gmpy2.mpq:
        return Fraction(*map(int, value.as_integer_ratio()))
    if isinstance(value, numbers.Integral):
        return Fraction(int(value))
    if isinstance(value, numbers.Rational | fmpq):
        return Fraction(int(value.numerator), int(value.denominator))
    if hasattr(value, "_mpf_"):
        sign, mantissa, exponent, _ = value._mpf_
        if not mantissa and exponent:
            raise InputError(f"{value} is not a finite number.")
        return (-1) ** sign * int(mantissa) * Fraction(2) ** int(exponent)
    if isinstance(value, str | Decimal | numbers.Real) or type(value).__name__ == "fmpz":
        return _parse(str(value).strip())
    raise InputError(f"{value!r:.60} is not a number. Give an integer, a decimal or a fraction.")


def to_mpq(x: Fraction) -> Any:
    """Return a fraction as gmpy2's rational, whose arithmetic is several times faster."""
    return gmpy2.mpq(*x.as_integer_ratio())


def to_fmpq(x: Any) -> Any:
    """Return a rational of any type as python-flint's."""
    if type(x) is Fraction:
        return fmpq(*x.as_integer_ratio())
    return x if type(x) is fmpq else fmpq(int(x.numerator), int(x.denominator))


def ball(x: Any) -> Any:
    """Return a ball of Arb that holds a rational, at the working precision."""
    return arb(to_fmpq(x))


def to_float(value: Any) -> float:
    """Round a rational to float64. One that is too large becomes infinite."""
    try:
        return value.numerator / value.denominator if type(value) is Fraction else float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def bits_of(x: Fraction) -> int:
    """The binary logarithm of |x|, to within 1."""
    return x.numerator.bit_length() - x.denominator.bit_length()


def power_below(x: Fraction) -> Fraction:
    """The largest power of two that is at most x > 0."""
    power = Fraction(2) ** bits_of(x)
    return power if power <= x else power / 2


def on_grid(x: Fraction, scale: Fraction, way: Callable[[Fraction], int] = round) -> Fraction:
    """x, rounded to a multiple of a power of two that is about `scale`."""
    step = Fraction(2) ** bits_of(scale)
    return way(x / step) * step


def to_decimal(value: Fraction, digits: int, rounding: str = ROUND_HALF_EVEN) -> Decimal:
    """Round a rational to so many significant digits, in a way that `decimal` names."""
    return Context(prec=digits, rounding=rounding).divide(value.numerator, value.denominator)


def _parse(text: str) -> Fraction:
    if match := FRACTION.fullmatch(text):
        denominator = _integer(match[2] or "1")
        if denominator == 0:
            raise InputError(f"{text!r:.60} divides by zero.")
        return Fraction(_integer(match[1]), denominator)
    if match := DECIMAL.fullmatch(text):
        sign, whole, decimals, power = match.groups()
        if abs(exponent := _integer(power or "0")) > MAX_EXPONENT:
            raise LimitError(f"the exponent of {text!r:.60} is past the limit of {MAX_EXPONENT:,}.")
        digits = _integer(sign + whole + decimals)
        return digits * Fraction(10) ** (exponent - len(decimals))
    raise InputError(f"{text!r:.60} is not a number. Write it like 3, -0.25, 1e-3 or 7/16.")


def _integer(digits: str) -> int:
    # Python is the faster on few digits, and refuses many.
    return int(digits) if len(digits) < 600 else int(gmpy2.mpz(digits.lstrip("+")))


def scalar(value: Any) -> Scalar:
    """Return `value` as a weight: a `Fraction`, unless it is a sympy expression that is none."""
    if type(value) is Fraction:
        return value
    if hasattr(value, "free_symbols") and not value.is_Rational:
        return value
    return rational(value)


def as_weight(value: Any) -> Scalar:
    """Return `value` as a `scalar` that is finite. A sympy `Float` becomes its exact value."""
    weight = scalar(value)
    if type(weight) is Fraction:
        return weight
    import sympy

    if weight.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan):
        raise InputError(f"{weight} is not finite. For a limit, use a large number or a symbol.")
    return rational(weight) if weight.is_Float else weight


def exact_text(value: Fraction) -> str:
    """Write a rational of any length, as `-3` or `7/16`."""
    return str(to_mpq(value))


def readable_text(value: Fraction) -> str:
    """Write a rational exactly: as a decimal where a short one will do, or else as a fraction.

    >>> readable_text(Fraction(1, 8)), readable_text(Fraction(1, 3)), readable_text(6 * 10**24)
    ('0.125', '1/3', '6e+24')
    """
    if Fraction(decimal := to_decimal(value, 20)) != value:
        return exact_text(value)
    return f"{decimal if abs(value) < 10**9 else decimal.normalize(Context(prec=20)):g}"


def short_text(value: Any, digits: int = 4) -> str:
    """Write a rational of any size for a reader: a small integer whole, the rest rounded.

    >>> short_text(12), short_text(Fraction(1, 3)), short_text(7 * 10**400)
    ('12', '0.3333', '7e+400')
    """
    number = scalar(value)
    if not isinstance(number, Fraction):
        return str(number)
    if number.denominator == 1 and abs(number) < 10**9:
        return str(number.numerator)
    return format(gmpy2.mpfr(gmpy2.mpq(number), math.ceil(digits * 3.33) + 64), f".{digits}g")
