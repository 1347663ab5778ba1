"""The paper's constants as sympy formulas, and rationals just below or above them."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy

from lemmaformer.errors import InputError
from lemmaformer.network import rational
from lemmaformer.network.scalars import bits_of, on_grid, scalar

_BITS = 40


@dataclass(frozen=True)
class Bounds:
    """What a lemma promises: bounds on the output, on B_FF and on B_SA, as sympy expressions."""

    magnitude: Any
    feedforward: Any
    attention: Any


def formula(value: Any) -> Any:
    """Return a number, its text or a sympy expression as a sympy expression."""
    return sympy.sympify(scalar(value), strict=True)


def positive(value: Any, name: str) -> Any:
    """Return `formula(value)`, which must be a positive number."""
    number = formula(value)
    if not (number.is_number and number.is_positive):
        raise InputError(f"{name} must be a positive number, not {value}.")
    return number


def round_down(value: Any) -> Fraction:
    """Return a rational as it is, and any other real number rounded down to about 40 bits.

    >>> round_down(sympy.pi) < sympy.pi < round_up(sympy.pi)
    True
    """
    number = formula(value)
    if number.is_Rational:
        return rational(number)
    # Thirty correct digits leave the true value above this one.
    near = rational(number.evalf(30, strict=True))
    below = near - abs(near) / 10**25
    return on_grid(below, Fraction(2) ** (bits_of(near) - _BITS), math.floor)


def round_up(value: Any) -> Fraction:
    """Return a rational as it is, and any other real number rounded up to about 40 bits."""
    return -round_down(-formula(value))
