"""The normal distribution function Φ as a table, since onnxruntime has no `Erf` in float64.

Within 1/32 of a knot, the Taylor series of degree 9 errs by less than 10⁻¹⁹. So does Φ, if it is
taken as constant past ±9.
"""

from functools import cache
from typing import Any

import numpy as np
from flint import arb, arb_series, ctx
from numpy.typing import NDArray

REACH, KNOTS_A_UNIT, _DEGREE = 9, 16, 9


@cache
def normal_series() -> NDArray[Any]:
    """Row k has the coefficients of order k, at the knots from −`REACH` to `REACH`."""
    rows = []
    with ctx.workprec(128):
        for knot in range(-REACH * KNOTS_A_UNIT, REACH * KNOTS_A_UNIT + 1):
            x = arb_series([arb(knot) / KNOTS_A_UNIT, 1], prec=_DEGREE + 1)
            series = (1 + (x / arb(2).sqrt()).erf()) / 2
            rows.append([float(series[k]) for k in range(_DEGREE + 1)])
    return np.array(rows).T.copy()
