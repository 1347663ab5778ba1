"""Taylor series of the functions of one variable, each with a bound on its remainder."""

from collections.abc import Callable
from dataclasses import dataclass
from math import factorial

from flint import arb, arb_poly, arb_series, ctx

from lemmaformer.checker.bounds.intervals import (
    ONE,
    ZERO,
    Interval,
    as_ball,
    clearance,
    hull,
    magnitude,
    real_power,
)


@dataclass(frozen=True)
class Analytic:
    """A function g, by its `value` and its Taylor coefficients of order 1 to n at an exact point.

    `steepest(u, n)` bounds the size of coefficient n on an interval; None says that it is largest
    at an end. `one_signed(u)` says that no derivative past the first changes sign on u.
    """

    value: Callable[[arb], arb]
    higher: Callable[[arb, int], list[arb]]
    steepest: Callable[[Interval, int], arb] | None
    one_signed: Callable[[Interval], bool] = lambda u: False

    def coefficients(self, x: arb, n: int) -> list[arb]:
        """Those of order 0 to n."""
        return [self.value(x), *(self.higher(x, n) if n else ())]

    def bound(self, u: Interval, n: int) -> arb:
        """A bound on |g^(n)| / n! on u, for n >= 1. It may be infinite."""
        sizes = [self.steepest(u, n)] if self.steepest else [self.higher(x, n)[-1] for x in u]
        return max(size.abs_upper() if size.is_finite() else arb.pos_inf() for size in sizes)

    def series(self, centre: arb, u: Interval, order: int) -> tuple[list[arb], arb]:
        """Coefficients about `centre` up to `order`, and the remainder on u, which holds `centre`.

        If the next derivative keeps one sign, the remainder grows in size on each side of the
        centre, so it is largest at an end. That is exact, and serves even for a root at 0, where
        the derivatives are unbounded. Otherwise the bound is Lagrange's.
        """
        coefficients = self.coefficients(centre, order)
        if not self.one_signed(u):
            reach = magnitude((u[0] - centre, u[1] - centre))
            return coefficients, (self.bound(u, order + 1) * reach ** (order + 1)).abs_upper()
        low, high = (self.value(end) - arb_poly(coefficients)(end - centre) for end in u)
        return coefficients, magnitude((low, high)) if (low + high).is_finite() else arb.pos_inf()


def _of_series(g: Callable[[arb_series], arb_series]) -> Callable[[arb, int], list[arb]]:
    """The coefficients of order 1 to n, from a function of Arb's power series."""

    def higher(x: arb, n: int) -> list[arb]:
        cap, ctx.cap = ctx.cap, n + 1
        try:
            series = g(arb_series([x, 1]))
        finally:
            ctx.cap = cap
        return [series[k] for k in range(1, n + 1)]

    return higher


def power(exponent: arb | int) -> Analytic:
    """x^exponent, on one side of 0."""

    def value(x: arb) -> arb:
        return x**exponent if isinstance(exponent, int) else real_power(x, exponent)

    def higher(x: arb, n: int) -> list[arb]:
        a = [value(x)]
        for k in range(n):
            a.append(a[k] * (exponent - k) / (x * (k + 1)))
        return a[1:]

    return Analytic(value, higher, None, lambda u: True)


def _hyperbolic(x: arb, n: int, phase: int) -> list[arb]:
    """The coefficients of sinh, or for phase 1 of cosh."""
    pair = x.sinh_cosh()
    return [pair[(k + phase) % 2] / factorial(k) for k in range(1, n + 1)]


def _wave(phase: int) -> Analytic:
    """The sine, or for phase 1 the cosine."""

    def steepest(u: Interval, n: int) -> arb:
        return min(as_ball(u).sin_cos()[(n + phase) % 2].abs_upper(), ONE) / factorial(n)

    return Analytic(
        lambda x: x.sin_cos()[phase], _of_series(lambda s: s.sin_cos()[phase]), steepest
    )


def _riccati(value: arb, n: int) -> list[arb]:
    """The coefficients of tanh where it has this value, from y' = 1 - y^2."""
    a = [value]
    for k in range(n):
        square = sum((a[j] * a[k - j] for j in range(k + 1)), ZERO)
        a.append((int(k == 0) - square) / (k + 1))
    return a[1:]


def _steepest_tanh(u: Interval, n: int) -> arb:
    """tanh x is the sum of 1/(x - z) over its poles z = (k + 1/2) pi i."""
    by_poles = 2.5 * (2 / arb.pi()) ** (n + 1)
    by_range = _riccati(u[0].tanh().union(u[1].tanh()), n)[-1]
    return min(by_poles.abs_upper(), by_range.abs_upper())


def _integrated(a: list[arb]) -> list[arb]:
    """The coefficients from order 1 on of a function whose derivative has these from order 0."""
    return [c / k for k, c in enumerate(a, 1)]


def _steepest_erf(u: Interval, n: int) -> arb:
    """Cramér's inequality: |H_k(x)| <= 1.09 sqrt(2^k k!) exp(x^2 / 2) for Hermite's H_k."""
    if n == 1:
        return ERF.higher(clearance(u), 1)[0]
    hermite = 1.09 * arb(2 ** (n - 1) * factorial(n - 1)).sqrt() * (-(clearance(u) ** 2) / 2).exp()
    return 2 * arb.pi().rsqrt() * hermite / factorial(n)


def _sigmoid(x: arb) -> arb:
    return 1 / (1 + (-x).exp()) if x > 0 else x.exp() / (1 + x.exp())


def _logistic(x: arb, n: int) -> list[arb]:
    """The sigmoid is (1 + tanh(x / 2)) / 2."""
    return [c / 2 ** (k + 1) for k, c in enumerate(TANH.higher(x / 2, n), 1)]


def _steepest_softplus(u: Interval, n: int) -> arb:
    return SIGMOID.bound(u, n - 1) / n if n > 1 else _sigmoid(u[1])


def _off_zero(u: Interval) -> bool:
    return not u[0] < 0 < u[1]


SIN, COS = _wave(0), _wave(1)
EXP = Analytic(arb.exp, _of_series(arb_series.exp), None, lambda u: True)
LOG = Analytic(arb.log, _of_series(arb_series.log), None, lambda u: True)
# Each derivative of tan is an even or an odd polynomial in tan, with positive coefficients.
TAN = Analytic(arb.tan, _of_series(arb_series.tan), None)
TANH = Analytic(arb.tanh, lambda x, n: _riccati(x.tanh(), n), _steepest_tanh)
# The derivatives of these are even or odd, and so are their series at 0, whose terms have one sign.
SINH = Analytic(arb.sinh, lambda x, n: _hyperbolic(x, n, 0), None, _off_zero)
COSH = Analytic(arb.cosh, lambda x, n: _hyperbolic(x, n, 1), None, _off_zero)
ASIN = Analytic(arb.asin, _of_series(arb_series.asin), None, _off_zero)
ACOS = Analytic(arb.acos, _of_series(arb_series.acos), None, _off_zero)
ERF = Analytic(arb.erf, _of_series(arb_series.erf), _steepest_erf)
SIGMOID = Analytic(
    _sigmoid,
    _logistic,
    lambda u, n: TANH.bound(hull([u[0] / 2, u[1] / 2]), n) / 2 ** (n + 1),
)
SOFTPLUS = Analytic(
    lambda x: x + (-x).exp().log1p() if x > 0 else x.exp().log1p(),
    lambda x, n: _integrated(SIGMOID.coefficients(x, n - 1)),
    _steepest_softplus,
)
XLOGX = Analytic(
    lambda x: ZERO if x == 0 else x * x.log(),
    _of_series(lambda s: s * s.log()),
    None,
    lambda u: True,
)
# atan x is the imaginary part of log(1 + ix).
ATAN = Analytic(
    arb.atan,
    _of_series(arb_series.atan),
    lambda u, n: (1 + clearance(u) ** 2).rsqrt() ** n / n,
)
