"""The product, the product of many and the monomial: exact errors, sizes and refusals."""

import math
from fractions import Fraction as F

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lemmaformer import InputError, LimitError
from lemmaformer.constructions import (
    many_factors,
    monomial,
    product,
    product_error,
    product_levels,
    product_magnitude,
)
from lemmaformer.constructions.minimax.product import square
from lemmaformer.evaluate import apply, breakpoints
from lemmaformer.network import measure

unit = st.builds(F, st.integers(0, 97), st.just(97))
signed = st.builds(F, st.integers(-97, 97), st.just(97))


@pytest.mark.parametrize("levels", [1, 2, 5])
def test_the_square_is_the_interpolant_and_then_a_line(levels):
    grid = [F(k, 2**levels) for k in range(2**levels + 1)]
    assert breakpoints(square(levels), 0, 1) == [(u, u * u) for u in grid]
    assert breakpoints(square(levels), 1, 9) == [(1, 1), (9, 13)]


@pytest.mark.parametrize(
    ("eps", "bound", "levels"),
    [
        (9, 1, 0),
        ("1/4", 1, 0),
        ("1/5", 1, 1),
        ("1/8", 1, 1),
        ("1/16", 1, 1),
        ("1/17", 1, 2),
        (1, 2, 0),
        (1, 3, 1),
        (1, 5, 2),
        (F(1, 4**301), 1, 300),
        (F(1, 4**301 + 1), 1, 301),
    ],
)
def test_no_fold_is_wasted(eps, bound, levels):
    assert product_levels(eps, bound=bound) == levels
    assert product_error(eps, bound=bound) == F(bound**2, 4 ** (levels + 1))


@pytest.mark.parametrize(("eps", "B"), [(F(1, 3), 1), (F(1, 100), 1), (F(1, 10**30), F(7, 2))])
def test_the_error_is_attained_with_both_signs(eps, B):
    times, m = product(eps, bound=B), product_levels(eps, bound=B)
    x, worst = B * F(1, 2 ** (m + 1)), product_error(eps, bound=B)
    assert apply(times, [x, x]) == [x * x + worst]
    assert apply(times, [x, -x]) == [-x * x - worst]
    sizes = measure(times)
    assert (sizes.size_tuple, sizes.B_FF) == (((m + 2, 6 if m else 4),), B**2)


@given(signed, signed, st.sampled_from([F(1, 8), 1, 3]), st.integers(1, 1000))
def test_the_product_inside_and_outside_its_square(x, y, B, stretch):
    times = product(F(1, 500), bound=B)
    (inside,), (outside,) = (apply(times, [s * x, s * y]) for s in (B, stretch))
    assert abs(inside - B * x * B * y) <= product_error(F(1, 500), bound=B) <= F(1, 500)
    assert abs(outside) <= product_magnitude(stretch, bound=B)
    assert apply(times, [stretch * x, 0]) == [0]


def test_the_bound_defaults_to_one():
    assert product(0.01) == product("1/100", bound=1.0)
    assert (product_levels(0.01), product_error(0.01)) == (3, F(1, 256))
    assert (product_magnitude(10), product_magnitude(1, bound=3)) == (15, 9)


@pytest.mark.parametrize(
    ("count", "eps", "size"),
    [
        (2, F(1, 16), (4, 6)),
        (2, F(1, 17), (5, 6)),
        (3, F(1, 4), (7, 12)),
        (4, F(1, 5), (9, 12)),
        (5, F(13, 64), (13, 24)),
        (8, F(13, 65), (16, 24)),
        (4, 100, (5, 12)),
        (2, 1, (2, 4)),
    ],
)
def test_the_size_of_a_tree(count, eps, size):
    sizes = measure(many_factors(count, eps))
    assert (sizes.size_tuple, sizes.dimension_vector, sizes.B_FF) == ((size,), (count, 1), 4)


@given(st.lists(unit, min_size=2, max_size=6))
def test_many_factors(factors):
    (value,) = apply(many_factors(len(factors), F(1, 200)), factors)
    assert abs(value - math.prod(factors)) <= F(1, 200)


def test_the_printed_inner_accuracy_misses():
    point, eps = [F(3, 4)] * 4, F(1, 16)
    assert apply(many_factors(4, eps, variant="printed"), point) == [F(81 + 31, 256)]
    assert apply(many_factors(4, eps), point) == [F(21, 64)]


@given(st.lists(st.tuples(unit, st.integers(0, 2)), min_size=1, max_size=3))
def test_monomials(powers):
    x, exponents = zip(*powers, strict=True)
    (value,) = apply(monomial(exponents, F(1, 100)), x)
    assert abs(value - math.prod(base**power for base, power in powers)) <= F(1, 100)


def test_low_degrees_are_exact_affine_maps():
    one, second = monomial([0, 0], 0.5), monomial([0, 1], 0.5)
    assert (apply(one, [7, -3]), apply(second, [7, -3])) == ([1], [-3])
    assert one.depth == second.depth == 1


def test_a_monomial_is_as_large_as_its_tree():
    assert monomial([1, 1], 0.01) == many_factors(2, 0.01)
    assert measure(monomial([3, 0, 2], 0.01)).size_tuple == ((22, 24),)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: product(0), "eps must be above 0, not 0. Give a positive number."),
        (
            lambda: product(0.1, bound=-1),
            "the bound must be above 0, not -1. Give a positive number.",
        ),
        (lambda: product_magnitude(0), "the reach must be above 0, not 0. Give a positive number."),
        (lambda: many_factors(2, -1), "eps must be above 0, not -1. Give a positive number."),
        (
            lambda: many_factors(1, 0.1),
            "the number of factors must be a whole number from 2, not 1.",
        ),
        (
            lambda: many_factors(2, 0.1, variant="printed"),
            "for two factors the printed accuracy divides by zero. Use the repair.",
        ),
        (
            lambda: many_factors(2, 0.1, variant="new"),
            'the variant must be "repaired" or "printed", not \'new\'.',
        ),
        (lambda: monomial([1], 0), "eps must be above 0, not 0. Give a positive number."),
        (lambda: monomial([2, -1], 0.1), "an exponent must be a whole number from 0, not -1."),
        (
            lambda: monomial([], 0.1),
            "a monomial needs one exponent for each variable, and at least one.",
        ),
    ],
)
def test_refusals(build, message):
    with pytest.raises(InputError) as error:
        build()
    assert str(error.value) == message


def test_limits():
    assert product_levels(F(1, 4**10_001)) == 10_000
    with pytest.raises(LimitError, match="folds that eps needs is 10001, past the limit of 10,000"):
        product(F(1, 4**10_002))
    with pytest.raises(LimitError, match="factors is 4097, past the limit of 4,096"):
        many_factors(4097, 0.1)
    with pytest.raises(LimitError, match="the degree is 4097, past the limit of 4,096"):
        monomial([4000, 97], 0.1)
