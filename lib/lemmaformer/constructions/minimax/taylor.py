"""The table that the paper compiles: Taylor polynomials at the lowest corner of each cell."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import comb, factorial, prod
from typing import Any

import sympy

from lemmaformer.constructions.minimax.rounding import formula
from lemmaformer.constructions.polynomials import Grid, PiecewisePolynomial, multi_indices
from lemmaformer.errors import InputError, LimitError
from lemmaformer.network import rational
from lemmaformer.network.arguments import sides, whole

MAX_ENTRIES = 16
MAX_DEGREE = 32
MAX_COEFFICIENTS = 1_000_000
_DIGITS = 30


def taylor_table(
    shape: str | Sequence[int], function: Callable[..., Any], *, cells: int, degree: int
) -> PiecewisePolynomial:
    """Tabulate the Taylor polynomials of a function on the unit cube, with `cells` cells an axis.

    `function` is called once, with d·n sympy symbols: the entries of X, row by row. It returns
    one formula, or a list of d·n. Irrational coefficients are rounded to 30 digits. The table
    comes with no error bound; `lemmaformer.approximate` finds one that has.

    >>> table = taylor_table((1, 1), lambda x: x**3, cells=2, degree=2)
    >>> print(*table.coefficients[(1,)][0])
    1/8 3/4 3/2
    """
    D = whole("the number of entries", prod(sides(shape)), most=MAX_ENTRIES)
    K, s = (
        whole("the number of cells", cells),
        whole("the degree", degree, least=0, most=MAX_DEGREE),
    )
    if K**D * comb(s + D, s) > MAX_COEFFICIENTS:
        raise LimitError(
            f"{K}^{D} cells of {comb(s + D, s):,} coefficients are past the limit of "
            f"{MAX_COEFFICIENTS:,}. Use fewer cells or a lower degree."
        )
    grid, exponents = Grid.at_corners(D, K), multi_indices(D, s)
    x = sympy.symbols(f"x:{D}", positive=True)
    values = function(*x)
    formulas = [
        [
            sympy.diff(f, *zip(x, alpha, strict=True)) / prod(map(factorial, alpha))
            for alpha in exponents
        ]
        for f in map(formula, values if isinstance(values, list | tuple) else [values])
    ]
    coefficients = {}
    for cell in grid.cells():
        corner = dict(zip(x, (formula(span.low) for span in grid.spans(cell)), strict=True))
        coefficients[cell] = [[_at(term, corner) for term in row] for row in formulas]
    return PiecewisePolynomial(grid, exponents, coefficients)


def _at(term: Any, corner: dict[Any, Any]) -> Fraction:
    value = term.xreplace(corner)
    if value.is_Rational:
        return rational(value)
    value = value.evalf(_DIGITS)
    if not (value.is_Float or value.is_zero):
        raise InputError(
            f"the function or a derivative has no real value at {tuple(corner.values())}. "
            "Lower the degree, or give a function that is smooth on the closed cube."
        )
    return rational(str(value))
