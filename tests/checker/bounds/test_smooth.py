"""The bands and parabolas of a Transformer's smooth curves hold, against mpmath."""

from math import comb

import mpmath
import numpy as np
import pytest

from lemmaformer.checker.bounds import arrays, smooth
from lemmaformer.evaluate import Mp

CURVES = {
    arrays.softplus: lambda u: mpmath.log1p(mpmath.exp(u)),
    arrays.logistic: lambda u: 1 / (1 + mpmath.exp(-u)),
    smooth.inverse_root: lambda u: 1 / mpmath.sqrt(u),
    smooth.gelu: lambda u: u * mpmath.ncdf(u),
    smooth.gelu_tanh: lambda u: Mp(120).gelu(u, True),
}
ROUNDING = 2.0**-48


def intervals(curve):
    rng = np.random.default_rng(0)
    centres = np.r_[0, rng.normal(0, 2, 70), rng.uniform(-50, 50, 20)]
    radii = np.where(np.arange(91) % 9 == 1, 0, 10 ** rng.uniform(-3, 1, 91))
    if curve is smooth.inverse_root:
        centres = np.exp(centres)
        radii = centres * radii / (1 + radii)
    return centres, radii


@pytest.mark.parametrize("curve", CURVES, ids=lambda curve: curve.__name__)
def test_a_curve_stays_within_its_band_and_its_parabola(curve):
    centres, radii = intervals(curve)
    low, high = centres - radii, centres + radii
    with np.errstate(all="ignore"):
        bands = np.transpose(curve(low, high))
        parabolas = np.transpose(smooth.PARABOLAS[curve](centres, radii * (1 + 1e-9)))
    with mpmath.workprec(120):
        for k, c in enumerate(centres):
            slope, offset, error, least, most = bands[k]
            value, rise, bend, doubt = parabolas[k]
            for u in map(mpmath.mpf, np.linspace(low[k], high[k], 9)):
                y, x = CURVES[curve](u), u - c
                slack = ROUNDING * (abs(y) + abs(slope * u) + abs(offset) + error)
                if radii[k]:  # A chord needs two points.
                    assert least - slack <= y <= most + slack
                    assert abs(y - slope * u - offset) <= error + slack
                assert abs(y - value - rise * x - bend * x * x) <= doubt + ROUNDING * abs(y)


@pytest.mark.parametrize("curve", CURVES, ids=lambda curve: curve.__name__)
def test_a_parabola_closes_with_the_cube_of_the_radius(curve):
    radii = np.array([0.2, 0.02, 0.002])
    assert (smooth.PARABOLAS[curve](np.ones(3), radii).error < 0.3 * radii**3).all()


@pytest.mark.parametrize("by_tanh", [False, True])
def test_what_the_table_of_gelu_leaves_out_is_within_its_doubt(by_tanh):
    table, bounds = smooth._dip_table(by_tanh)
    order, half = len(table) - 1, 1 / (2 * smooth._KNOTS_A_UNIT)
    assert comb(order, 3) * table[-1].max() * half ** (order - 3) < smooth._DOUBT / 2
    assert np.isfinite(table).all() and (bounds[:, -1] < 1e-27).all()
    assert 0.1699 < bounds[0, 0] < 0.172
