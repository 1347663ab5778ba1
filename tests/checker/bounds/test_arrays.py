import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mpmath import mp

from lemmaformer.checker.bounds import arrays
from lemmaformer.checker.language.parser import parse


def of(text):
    return lambda low, high: arrays.function(parse(text, (1, 1)), low, high)


# Each with the function itself, and a bound on its second derivative on [-3, 3].
CURVES = {
    "relu": (arrays.relu, lambda u: max(u, 0), None),
    "absolute": (arrays.absolute, abs, None),
    "softplus": (arrays.softplus, lambda u: mp.log1p(mp.exp(u)), 1 / 4),
    "logistic": (arrays.logistic, lambda u: 1 / (1 + mp.exp(-u)), 1 / 10),
    "sin": (of("sin(x11)"), mp.sin, 1),
    "square": (of("x11^2"), lambda u: u * u, 2),
    "root": (of("sqrt(abs(x11))"), lambda u: mp.sqrt(abs(u)), None),
}
starts = st.floats(-3, 3) | st.floats(-60, 60) | st.sampled_from([-1e9, -40.0, 0.0, 40.0, 1e9])
widths = st.sampled_from([1e-6, 1e-3, 0.1, 1.0, 5.0, 100.0, 2e9])


def band(curve, low, high):
    with np.errstate(all="ignore"):
        return [float(array[0]) for array in curve(np.array([low]), np.array([high]))]


@pytest.mark.parametrize("name", CURVES)
@given(st.lists(st.tuples(starts, widths), min_size=5, max_size=5))
def test_a_band_holds_its_function(name, intervals):
    curve, g, _ = CURVES[name]
    for low, width in intervals:
        slope, offset, error, least, most = band(curve, low, low + width)
        with mp.workprec(150):
            for u in map(mp.mpf, [*np.linspace(low, low + width, 9), np.clip(0, low, low + width)]):
                rounding = 2**-50 * (abs(slope * u) + abs(offset) + error + abs(g(u))) + 1e-300
                assert abs(g(u) - slope * u - offset) <= error + rounding
                assert least - rounding <= g(u) <= most + rounding


@pytest.mark.parametrize("name", ["softplus", "logistic", "sin", "square"])
@pytest.mark.parametrize("low", [-3, -1.3, -0.1, 0.01, 2.5])
@pytest.mark.parametrize("width", [0.3, 1e-3])
def test_a_smooth_band_is_about_the_narrowest(name, low, width):
    curve, g, curvature = CURVES[name]
    *_, error, least, most = band(curve, low, low + width)
    allowance = 1.001 if name in ("softplus", "logistic") else 1.8  # for the grid
    assert error <= allowance * curvature * width**2 / 16
    values = [g(u) for u in np.linspace(low, low + width, 9)]
    assert min(values) - width < least and most < max(values) + width


@pytest.mark.parametrize("name", ["softplus", "logistic"])
@pytest.mark.parametrize(("low", "high"), [(-4, 4), (-1, 6), (-9, 0.5), (1, 5), (-30, 20)])
def test_a_wide_band_touches_its_function_on_both_sides(name, low, high):
    curve, g, _ = CURVES[name]
    slope, offset, error, _, _ = band(curve, float(low), float(high))
    gaps = [float(g(u)) - slope * u - offset for u in np.linspace(low, high, 2001)]
    assert (min(gaps), max(gaps)) == pytest.approx((-error, error), rel=1e-3)


def test_the_bands_of_a_kink():
    assert band(arrays.relu, -1, 3) == [3 / 4, 3 / 8, 3 / 8, 0, 3]
    assert band(arrays.absolute, -3, 1) == [-1 / 2, 3 / 4, 3 / 4, 0, 3]
    assert band(arrays.relu, 1, 2) == band(arrays.absolute, 1, 2) == [1, 0, 0, 1, 2]
    assert band(arrays.relu, -2, -1) == [0, 0, 0, 0, 0]
    assert band(arrays.absolute, -2, -1) == [-1, 0, 0, 1, 2]


def test_a_point_is_enclosed_to_the_last_digits():
    slope, offset, error, least, most = band(of("exp(x11)"), 0.3, 0.3)
    assert error < 1e-15 and least <= most < least + 1e-15
    assert slope * 0.3 + offset == pytest.approx(np.exp(0.3), abs=1e-15)


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize("ends", [(np.nan, np.nan), (-np.inf, np.inf)])
def test_no_interval_gives_no_bound(name, ends):
    assert not np.isfinite(band(CURVES[name][0], *ends)[2])


def test_a_pole_gives_no_bound():
    assert band(of("log(x11)"), -1, 1) == [np.inf] * 5
