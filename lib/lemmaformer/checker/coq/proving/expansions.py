"""The numbers with which Coq's rule `divided` takes the pole out of a divided difference."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, factorial

from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.intervals import above, hull
from lemmaformer.checker.bounds.operations import DIVIDED, OPERATIONS
from lemmaformer.checker.coq.verbatim import NotInCoq
from lemmaformer.checker.rewriting.terms import Term
from lemmaformer.network.scalars import ball, on_grid

_SPARE_ORDERS = 2
"""With a longer polynomial, Coq halves less often towards the centre."""
_LONG_DERIVATIVES = ("asin", "acos")


@dataclass(frozen=True)
class TaylorBound:
    """With h = u - centre and |h| <= reach, a function of u is its polynomial of degree m in h,
    but for at most (steepness |h| + slack) |h|^m. Only the last coefficient may be rounded."""

    centre: Fraction
    coefficients: list[Fraction]
    reach: Fraction
    slack: Fraction
    steepness: Fraction


def order_of(f: Expression) -> int:
    """The highest order of a divided difference in f, or 0."""
    return max((int(s.value) for s in f.steps if s.operation.startswith(DIVIDED)), default=0)


def taylor_bound(function: Term, centres: tuple[Term, ...], order: int, bits: int) -> TaylorBound:
    """For the divided differences of `function` up to this order. Coq checks the bound."""
    import sympy

    centre, meaning = centres[0].rational, OPERATIONS[function.kind]
    constants = [c.rational for c in function.children[1:] if c.rational is not None]
    missing = NotInCoq(
        f"there is no rule for this limit of {function.kind}. There is one where the function and "
        "its argument tend to fractions, as in sin(x)/x at 0"
    )
    if centre is None or len(set(centres)) > 1 or len(constants) < len(function.children) - 1:
        raise missing
    u = sympy.Dummy("u", real=True)
    derivative, values = meaning.symbolic(u, *map(sympy.Rational, constants)), []
    for _ in range(order + 1 + _SPARE_ORDERS * (function.kind not in _LONG_DERIVATIVES)):
        values.append(value := derivative.subs(u, sympy.Rational(centre)))
        if not (value.is_Rational and value.q.bit_count() == 1):  # Coq's floats would round it.
            break
        derivative = derivative.diff(u)
    if len(values) <= len(centres):
        raise missing
    slack = Fraction(1, 2**bits)
    numbers = [Fraction(str(sympy.Rational(value.evalf(bits)))) for value in values]
    numbers[-1] = on_grid(numbers[-1], slack / 4)
    reach = on_grid(size := (abs(centre) or Fraction(1)) / 64, size)
    assert meaning.curve
    near = hull([ball(centre - reach), ball(centre + reach)])
    steepest = meaning.curve(*map(ball, constants)).bound(near, len(values))
    if not steepest.is_finite():
        raise missing
    steepness = Fraction(16 * ceil(above(steepest) * factorial(len(values)) + 1))
    coefficients = [x / factorial(k) for k, x in enumerate(numbers)]
    return TaylorBound(centre, coefficients, reach, slack, steepness)
