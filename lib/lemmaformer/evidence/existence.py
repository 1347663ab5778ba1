"""Whether a sympy expression has a value.

sympy computes with an integral that diverges, a derivative at a kink and a `Piecewise` with a hole
as if each had one, and an identity that it finds between such things says nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import sympy

Proves: TypeAlias = Callable[[Any, Sequence[Any]], bool]
"""Tells whether a formula was shown to follow from the claim's hypotheses and some more."""

_POLES = {
    sympy.log: lambda x: x,
    sympy.tan: sympy.cos,
    sympy.sec: sympy.cos,
    sympy.cot: sympy.sin,
    sympy.csc: sympy.sin,
    sympy.coth: sympy.sinh,
    sympy.csch: sympy.sinh,
    sympy.atanh: lambda x: 1 - x**2,
    sympy.Mod: lambda _, divisor: divisor,
    sympy.gamma: lambda x: sympy.Piecewise((1, x > 0), (sympy.sin(sympy.pi * x), True)),
}
"""For each function, what must not be 0 at its arguments."""
_RANGED = (sympy.Integral, sympy.Sum, sympy.Product)
_KINKED = (
    *(sympy.Abs, sympy.Max, sympy.Min, sympy.Piecewise, sympy.sign, sympy.Heaviside),
    *(sympy.floor, sympy.ceiling, sympy.frac, sympy.Mod),
)
_INFINITE = (sympy.oo, -sympy.oo)
_NO_NUMBERS = (sympy.nan, sympy.zoo, sympy.AccumBounds, sympy.Order)


def denominators(expression: Any) -> list[Any]:
    """List what must not be 0 for the expression to be defined, but for `missing_value`'s share."""
    found = set()
    for part in expression.args:
        found.update(denominators(part))
    if isinstance(expression, _RANGED):
        found = {each for each in found if not each.has(*expression.variables)}
    elif isinstance(expression, sympy.Limit):
        found = {each for each in found if not each.has(expression.args[1])}
    elif expression.is_Pow and not expression.exp.is_nonnegative:
        found.add(expression.base)
    elif expression.func in _POLES:
        found.add(_POLES[expression.func](*expression.args))
    return sorted(found, key=sympy.default_sort_key)


def missing_value(expression: Any, proves: Proves) -> str | None:
    """Name a part that was not shown to have a value, if there is one."""
    return next(_doubts(expression, [], proves), None)


def _doubts(expression: Any, where: list[Any], proves: Proves) -> Iterator[str]:
    if isinstance(expression, sympy.AccumBounds | sympy.Order):
        yield f"{expression} is not a number"
    elif isinstance(expression, _RANGED):
        yield from _ranged(expression, where, proves)
        return
    elif isinstance(expression, sympy.Piecewise):
        covered = sympy.Or(*(branch.cond for branch in expression.args))
        if not proves(covered, where):
            yield f"{expression} has no value unless {covered}. Add a last branch (value, True)"
    elif isinstance(expression, sympy.Limit) and not _is_finite(expression):
        yield f"{expression} was not shown to exist"
    elif isinstance(expression, sympy.Derivative) and any(
        part.has(*expression.variables) for part in expression.atoms(*_KINKED)
    ):
        yield f"{expression} may not exist at a kink or a jump. Take each smooth piece by itself"
    for part in expression.args:
        yield from _doubts(part, where, proves)


def _ranged(expression: Any, where: list[Any], proves: Proves) -> Iterator[str]:
    """An integral, a sum or a product needs no pole in its range, and a limit at an open end."""
    body, inside, closed = expression.function, list(where), list(where)
    points = []
    for variable, *ends in reversed(expression.limits):
        if len(ends) != 2:
            if any(pole.has(variable) for pole in denominators(body)):
                yield f"{expression} may pass through a pole. Give it both ends"
            continue
        yield from _doubts(sympy.Tuple(*ends), where, proves)
        low, high = ends
        points.append(point := _stand_in(expression, low, high))
        body = body.subs(variable, point)
        if isinstance(expression, sympy.Integral):
            inside.append((low < point) & (point < high) | (high < point) & (point < low))
            closed.append(inside[-1] | sympy.Eq(point, low) | sympy.Eq(point, high))
        else:  # To sympy, a sum that runs backwards is minus the one between its ends.
            inside.append(
                (low <= point) & (point <= high) | (high + 1 <= point) & (point <= low - 1)
            )
            closed.append(inside[-1])
    yield from _doubts(body, inside, proves)
    poles = [sympy.Ne(pole, 0) for pole in denominators(body) if pole.has(*points)]
    if not all(proves(pole, inside) for pole in poles):
        yield f"{expression} may meet a pole within its range"
    is_proper = not expression.has(*_INFINITE) and all(proves(pole, closed) for pole in poles)
    if not is_proper and not _is_finite(expression):
        yield f"{expression} was not shown to converge"


def _stand_in(expression: Any, low: Any, high: Any) -> Any:
    """Return a variable for a range, of which nothing is assumed that the range does not say."""
    if isinstance(expression, sympy.Integral) or not low.is_integer:
        return sympy.Dummy(real=True)
    upwards = (high - low + 1).is_extended_nonnegative
    signs = [sign for sign in ("positive", "nonnegative") if upwards and getattr(low, f"is_{sign}")]
    return sympy.Dummy(integer=True, **dict.fromkeys(signs, True))


def _is_finite(expression: Any) -> bool:
    return not expression.doit().has(*_NO_NUMBERS, *_INFINITE, *_RANGED, sympy.Limit)
