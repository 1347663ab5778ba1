"""The provers' whole answers and refusals, which readers see on the page."""

import flint
import numpy as np
import pytest
import sympy

from lemmaformer import InputError
from lemmaformer.evaluate.numbers import ball_bounds
from lemmaformer.evidence import (
    ALL,
    Outcome,
    all_of,
    at_most,
    cited,
    close,
    equal,
    identity,
    on_interval,
    slope,
    smt,
)
from lemmaformer.evidence.monte_carlo import mean_at_most
from lemmaformer.network import block, relu, variables

x, y = sympy.symbols("x y", real=True)
n = sympy.Symbol("n", integer=True, positive=True)
(entry,) = variables(1)
HINGE = block([entry], [relu(entry)])
EXACT, BALLS, AT_SIZE = "exact arithmetic", "ball arithmetic", "proof-at-size"
WIDE = "the balls are too wide to show "


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (equal(1, 2), ("refuted", "enclosure", EXACT, "", "", "not 1 = 2")),
        (at_most(2, 1, sizes="N"), ("refuted", AT_SIZE, EXACT, "N", "", "not 2 ≤ 1")),
        (at_most(flint.arb(1, 1), 1), ("undecided", "enclosure", BALLS, "", WIDE + "1 ≤ 1")),
        (
            at_most(flint.arb("nan"), 1, sizes="N"),
            ("undecided", AT_SIZE, BALLS, "N", "a side is not a finite number"),
        ),
        (identity(x, x, sizes="N"), ("holds", AT_SIZE, "sympy", "N")),
        (identity(x + 1, x, sizes="N"), ("refuted", AT_SIZE, "sympy", "N", "", "{} gives 1")),
        (
            identity(x * 0.5, x, sizes="N"),
            ("undecided", AT_SIZE, "sympy", "N", "a side is rounded or undefined"),
        ),
        (
            identity(sympy.Max(x, 99), 99, sizes="N"),
            ("undecided", AT_SIZE, "sympy", "N", "", "left with Max(99, x) - 99"),
        ),
        (
            smt(x > y, given=[sympy.Eq(x, 1), sympy.Eq(y, 2)], sizes="N"),
            ("refuted", AT_SIZE, "z3", "N", "", "x = 1, y = 2"),
        ),
        (
            smt(x > 0, given=[x > y, y > x], sizes=ALL),
            ("undecided", "proof", "z3", ALL, "the hypotheses contradict each other"),
        ),
        (
            smt((n - 1) * (n - 2) >= 0, sizes=ALL),
            (
                "undecided",
                "proof",
                "z3",
                ALL,
                "it fails for reals, and no integer was found at which it fails",
            ),
        ),
        (
            on_interval(HINGE, 0, 2, sizes="N"),
            ("refuted", AT_SIZE, "exact breakpoints", "N", "the largest distance is 2", "x = 2"),
        ),
        (
            slope([1, 2, 4], [1, 2, 4], expected=1, within=0.1),
            ("holds", "sample", "least squares", "", "slope 1.00, expected 1.00"),
        ),
        (
            mean_at_most(np.zeros(2000), 1, spread=1),
            ("holds", "sample", "Monte Carlo", "", "2,000 draws, doubt 1e-09"),
        ),
        (
            mean_at_most(np.zeros(2000), -1, spread=1),
            (
                *("refuted", "sample", "Monte Carlo", "", "2,000 draws, doubt 1e-09"),
                "the interval is [-0.144, 0.144]",
            ),
        ),
    ],
)
def test_the_whole_answer(found, expected):
    assert vars(found) == vars(Outcome(*expected))


def test_a_distance_that_may_equal_the_tolerance_is_not_refuted():
    tolerance = flint.arb(2, 1)
    _, most = ball_bounds(tolerance)
    assert [close(v, 0, within=tolerance).status for v in (most, -most)] == ["undecided"] * 2


def test_a_refutation_for_an_integer_is_an_integer():
    outcome = smt((2 * n - 5) * (2 * n - 7) >= 0, sizes=ALL)
    assert outcome.status == "refuted" and outcome.refutation.strip("[]") == "n = 3"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: close(1, 1, within=-1), "a tolerance must be a finite number from 0, not -1."),
        (lambda: cited(" "), "a citation needs its source."),
        (lambda: all_of([]), "`all_of` got nothing to check."),
        (lambda: equal([], []), "the claim compares nothing: both sides are empty."),
        (lambda: equal([1, 2], [1]), "the two sides have 2 and 1 entries."),
        (lambda: at_most(x, 1), "cannot enclose x. For symbols, use `identity` or `smt`."),
        (
            lambda: identity(x, x, sizes=""),
            'name the sizes that are fixed, as in sizes="N = 4", or pass sizes=ALL.',
        ),
        (
            lambda: smt(x > sympy.Symbol("x", positive=True), sizes=ALL),
            "two sympy symbols have one name and different assumptions.",
        ),
        (
            lambda: on_interval(HINGE, 0, 1, near=(), sizes=ALL),
            "`near` holds one to three coefficients: those of 1, x and x².",
        ),
        (
            lambda: slope([1, 2], [1, 2], expected=1, within=1),
            "a slope needs positive values, at three or more different x.",
        ),
    ],
)
def test_a_refusal_names_its_cause(call, message):
    with pytest.raises(InputError) as refusal:
        call()
    assert str(refusal.value) == message
