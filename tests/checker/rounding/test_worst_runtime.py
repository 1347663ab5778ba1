"""The bound covers a runtime that errs by all that `formats` allows, as no real one does."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.special import softmax

from lemmaformer.checker.rounding import Format, formats, norms
from lemmaformer.checker.rounding.softmax import attended, logit_error
from lemmaformer.checker.rounding.values import Tracked

FORMAT = Format(24, 127)
U = FORMAT.unit


def at(values, error=0.0):
    """One box that is a point, from its rows of tokens."""
    values = np.array(values, float)[:, None]
    return Tracked(values, values, error + 0 * values)


def error_of_mean(values, delta, uniform):
    with np.errstate(all="ignore"):
        return attended(values, np.array([delta]), values.low.size, FORMAT, uniform, 0.0).error


@pytest.mark.parametrize("uniform", [True, False])
@pytest.mark.parametrize("tokens", [2, 5, formats.SOFTMAX_BLOCK + 1, 1000])
def test_the_two_long_sums_may_err_in_opposite_directions(tokens, uniform):
    rescalings = (tokens - 1) // formats.SOFTMAX_BLOCK
    denominator = tokens - 1 + rescalings
    numerator = denominator + 3  # A product, and a division by way of the reciprocal.
    worst = (1 + U) ** numerator / (1 - U) ** denominator - 1
    assert error_of_mean(at([[1] * tokens]), 0.0, uniform) >= worst


@pytest.mark.parametrize("delta", [0.01, 0.4, 0.6, 3])
def test_equal_weights_may_move_to_the_value_that_errs_most(delta):
    lead = np.arange(50) == 0
    worst = softmax(np.where(lead, delta, -delta))[0]
    assert error_of_mean(at([0 * lead], lead), delta, True) >= worst


@pytest.mark.parametrize("key", [0, 1, 30])
@pytest.mark.parametrize("tokens", [2, 1000])
def test_a_logit_allows_for_its_product_its_shift_and_its_exponentials(tokens, key):
    delta, _ = logit_error(at([[key, -key]]), at([[1]]), tokens, FORMAT, 0)
    exponentials = 1 + (tokens - 1) // formats.SOFTMAX_BLOCK
    assert delta >= U * (key + 2 * key + 2 * formats.EXP_ULPS * exponentials)


@pytest.mark.parametrize("centred", [True, False])
@pytest.mark.parametrize("bias", [0, 100])
@pytest.mark.parametrize("token", [[1, -1], [3, 0, -1, 0], [20, 21, 19], [1] * 30 + [-1] * 30])
def test_a_norm_allows_for_its_mean_its_variance_and_its_entries(token, bias, centred):
    x, d, gain, eps = np.array(token, float), len(token), -3, 1e-5
    summing, last = (2 * d + 8) * U, formats.NORM_ROUNDINGS * U

    def normalized(a, b, c):
        u = x - centred * x.mean()
        variance = np.mean(u**2) - b * summing * np.mean(x**2)
        u = u + centred * a * summing * abs(x).max()
        return (gain * u * (1 + b * last) / np.sqrt(variance + eps) + bias) * (1 + c * last)

    columns = at(x[:, None]), at([[gain]] * d), at([[bias]] * d)
    error = norms.normalized(*columns, Fraction(eps), centred, FORMAT)[0].error.ravel()
    for signs in product([-1, 1], repeat=3):
        assert (abs(normalized(*signs) - normalized(0, 0, 0)) <= error).all()


def test_gelu_allows_for_its_own_rounding():
    x = np.array([[-7, 1e-3, 2]])
    assert (norms.gelu(at(x), FORMAT).error >= formats.GELU_ROUNDINGS * U * abs(x)).all()


@pytest.mark.parametrize("roundings", [1, 2, 30, 127, 128, 300])
def test_roundings_in_a_row_compound(roundings):
    assert Format(8).gamma(roundings).item() >= (1 - Fraction(1, 2**8)) ** -roundings - 1
