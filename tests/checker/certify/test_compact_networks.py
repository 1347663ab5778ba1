"""Whatever compact network `approximate` builds is proved at the ε that it was built for."""

import random
from dataclasses import replace
from fractions import Fraction as F
from itertools import product

import pytest

from lemmaformer import approximate, certify_network


def proved(target, shape, eps, smoothness):
    network = approximate(
        target, shape=shape, eps=eps, smoothness=smoothness, construction="compact"
    )
    network = replace(network, meta={}, claimed_error=None, domain=None)
    certificate = certify_network(network, target, eps=eps)
    assert certificate.outcome == "proved", (target, certificate.reason)
    assert certificate.bound <= F(eps)
    return certificate


@pytest.mark.parametrize(
    ("target", "shape", "eps", "smoothness"),
    [
        ("sin(x11+2*x12)/2", "1x2", "1e-3", None),
        ("sin(x11+2*x12)/2", "1x2", "1e-6", None),
        ("sin(x11+x12*x21)*exp(-x22)", "2x2", "1e-3", None),
        ("exp(x11+x12+x13)", "1x3", "1e-2", None),
        ("sqrt(x11*x12)", "1x2", "0.1", None),
        ("min(x11,x12,x13)", "1x3", "0.25", None),
        ("x1_10*x11", "1x10", "1e-3", None),
        ("x11^30", "1x1", "1e-10", 31),
        (["x11", "0", "x21*x22", "exp(x12)"], "2x2", "1e-3", None),
        (["1", "1", "2", "3"], "2x2", "1e-2", None),
        ("0", "1x1", "1e-3", 1),
        ("pi", "1x1", "1e-30", None),
        ("1e30*exp(x11)", "1x1", "1e25", None),
        ("5+1e-30*exp(x11)", "1x1", "1e-45", None),
    ],
)
def test_targets_that_one_polynomial_may_serve(target, shape, eps, smoothness):
    proved(target, shape, eps, smoothness)


@pytest.mark.parametrize(
    ("target", "shape", "eps", "smoothness"),
    [
        ("sin(x11+2*x12)/2", "1x2", "1e-3", 4),
        ("x11*x12*x21+x22^2", "2x2", "0.2", 2),
        ("exp(x11)", "1x1", "1e-12", 6),
        ("1/(1+25*(2*x11-1)^2)", "1x1", "1e-5", None),
        ("sqrt(1-x11)", "1x1", "1e-2", None),
        ("sqrt(abs(x11-0.3))", "1x1", "1e-2", None),
        ("sqrt(x11)", "1x1", "0.2", "0.5"),
        ("abs(x11-1/3)", "1x1", "1e-5", None),
        ("abs(x11-0.3)*x22", "2x2", "1e-2", None),
        ("max(x11,x21)", "2x1", "0.1", 1),
        ("max(0,x11+x12-1)^2", "1x2", "0.05", 2),
        ("x12+x31", "3x2", "0.3", 1),
        (["x11*x12", "abs(x11-0.3)"], "1x2", "1e-2", None),
        (["x11^2", "0"], "2x1", "0.1", 1),
        (["x11*x22", "sin(x12)", "x21-x11", "exp(-x22)"], "2x2", "0.1", 2),
    ],
)
def test_targets_that_need_many_cells(target, shape, eps, smoothness):
    assert proved(target, shape, eps, smoothness).cells >= 20


def test_polynomials_whose_products_look_alike():
    """Equal coefficients give equal neurons, among which the checker must still pair squares."""
    rng = random.Random(0)
    exponents = [a for a in product(range(4), repeat=3) if sum(a) <= 3]
    for _ in range(20):
        terms = [
            rng.choice(["1", "-1"]) + "".join(f"*(2*x{i}1-1)^{k}" for i, k in enumerate(a, 1))
            for a in rng.sample(exponents, 5)
        ]
        proved("+".join(terms), "3x1", "0.01", 4)
