"""Polynomials that stand in for a curve's function on many pieces, as `Proxies.v` explains."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from numpy.polynomial import chebyshev

from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.sampling import in_floats
from lemmaformer.checker.coq.proving.script import CoqTerm, interval, record
from lemmaformer.network.boxes import size_of
from lemmaformer.network.scalars import on_grid

_DEGREE = 7
_LEAST_KNOTS = 32
_SAMPLES = chebyshev.chebpts2(16 * _DEGREE)


def proxies(f: Expression, knots: Sequence[Fraction], error: Fraction) -> Iterator[CoqTerm]:
    """Each reaches from a knot to a later one, where it seems to be well within `error` of f."""
    if (
        len(knots) < _LEAST_KNOTS
        or not 1e-200 < error < 1e200
        or size_of((knots[0], knots[-1])) > 1e200
    ):
        return
    width = knots[-1] - knots[0]
    centre, radius = on_grid((knots[0] + knots[-1]) / 2, width / 64), on_grid(width, width)
    with np.errstate(all="ignore"):
        u = float(knots[0]) + float(width) * (_SAMPLES + 1) / 2
        x, y = (u - float(centre)) / float(radius), in_floats(f, [u]) / float(error)
    if np.all(abs(y) < 1e14):  # Beyond that, floats are too coarse.
        coefficients = np.polyfit(x, y, _DEGREE)
        if np.all(abs(np.polyval(coefficients, x) - y) < 1 / 2):
            scaled = [on_grid(Fraction(c) * error, error / 256) for c in reversed(coefficients)]
            yield record("Proxy", interval((knots[0], knots[-1])), centre, radius, scaled)
            return
    middle = len(knots) // 2
    yield from proxies(f, knots[: middle + 1], error)
    yield from proxies(f, knots[middle:], error)
