from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
import sympy
import z3

from lemmaformer import InputError
from lemmaformer.evidence import (
    ALL,
    Outcome,
    all_of,
    at_most,
    below,
    cited,
    close,
    equal,
    identity,
    on_interval,
    slope,
    smt,
)
from lemmaformer.network import Matrix, block, relu, variables

x, y = sympy.symbols("x y", real=True)
p = sympy.Symbol("p", positive=True)
n = sympy.Symbol("n", positive=True, integer=True)
q = sympy.Symbol("q", nonnegative=True)
m = sympy.Symbol("m", negative=True)
w = sympy.Symbol("w", nonpositive=True)
z = sympy.Symbol("z", real=True, nonzero=True)
ROOT, HALF, TINY = sympy.sqrt(2), Fraction(1, 2), Fraction(1, 10**60)


def status(outcome):
    return outcome.status[0]


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ((x**2 - y**2) / (x - y), x + y, "h"),
        (sympy.sin(x) ** 2, 1 - sympy.cos(x) ** 2, "h"),
        (sympy.sqrt(p**2), p, "h"),
        (sympy.sqrt(x**2), x, "r"),
        (sympy.Matrix([[x, y]]), [[x, y + TINY]], "r"),
        ([x, y], x, "r"),
        (sympy.floor(n), n, "h"),
        (sympy.Max(x, 100), 100, "u"),
        (sympy.Float(0.5) * x, x / 2, "u"),
        (x * sympy.zoo, x, "u"),
    ],
)
def test_identity(left, right, expected):
    assert status(identity(left, right, sizes=ALL)) == expected


@pytest.mark.parametrize(
    ("goal", "given", "expected"),
    [
        (x * y <= 1, [sympy.Eq(x + y, 2)], "h"),
        (x * y < 1, [sympy.Eq(x + y, 2)], "r"),
        (x > 5, [x > 1, x < 0], "u"),
        ([x * x >= x * y, x >= y], [sympy.Eq(y, 0)], "r"),
        (p * x + p > 0, [x > -1], "h"),
        (p * x > x, [x > 0], "r"),
        (q * x >= 0, [x > 0], "h"),
        (q * x > 0, [x > 0], "r"),
        (m * x < 0, [x > 0], "h"),
        (w * x <= 0, [x > 0], "h"),
        (w * x < 0, [x > 0], "r"),
        (z * z * x > 0, [x > 0], "h"),
        (n * x >= x, [x > 0], "h"),
        (n * x > x, [x > 0], "r"),
        ((n - 1) * (n - 2) >= 0, [], "u"),
        (sympy.Eq(y * (x + 1) / (x * y + y), 1), [], "u"),
        (x / y >= x, [y > 0, y <= 1, x >= 0], "h"),
        (x / y >= x, [y > 0], "r"),
        (sympy.Eq(sympy.Max(x, y) - sympy.Min(x, y), abs(x - y)), [], "h"),
        (sympy.Eq(sympy.Piecewise((x, x > y), (y, True)), sympy.Max(x, y)), [], "h"),
        (sympy.Implies(sympy.And(x > 1, y > 1), sympy.Or(x * y > 2, ~(x + y > 3))), [], "h"),
    ],
)
def test_smt(goal, given, expected):
    assert status(smt(goal, given=given, sizes=ALL)) == expected


def test_smt_reports_why(monkeypatch):
    assert smt(x > 0, given=[sympy.Eq(x, -2)], sizes=ALL).refutation == "x = -2"
    assert "contradict" in smt(x > 0, given=[x > y, y > x], sizes=ALL).detail
    for answers, why in (
        ([z3.unknown], "the hypotheses could not be shown consistent"),
        ([z3.sat, z3.unknown], "the solver gave up"),
    ):
        real, queue = z3.Solver.check, list(answers)
        with monkeypatch.context() as patch:
            patch.setattr(z3.Solver, "check", lambda s, r=real, q=queue: (r(s), q.pop(0))[1])
            outcome = smt(x >= y, given=[x > y], sizes=ALL)
        assert outcome == Outcome("undecided", "proof", "z3", ALL, why)


@pytest.mark.parametrize(
    "call",
    [
        lambda: smt(x == y, sizes=ALL),
        lambda: smt(x > 0, given=[True], sizes=ALL),
        lambda: smt([], sizes=ALL),
        lambda: smt(sympy.sin(x) > y, sizes=ALL),
        lambda: smt(x > sympy.Symbol("x", positive=True), sizes=ALL),
        lambda: identity(x, x, sizes=" "),
        lambda: equal([], []),
        lambda: equal([], 1),
        lambda: equal([1, 2], [1]),
        lambda: at_most(x, 1),
        lambda: close(1, 1, within=-1),
        lambda: all_of([]),
        lambda: cited(""),
        lambda: slope([1, 2, 2], [1, 2, 2], expected=1, within=1),
        lambda: slope([1, 2, 3], [1, 0, 2], expected=1, within=1),
        lambda: on_interval(hinge(), 0, 1, near=(0, 0, 0, 1), sizes=ALL),
        lambda: on_interval(hinge(), 0, 1, near=(), sizes=ALL),
    ],
)
def test_a_claim_that_says_nothing_or_cannot_be_read_is_refused(call):
    with pytest.raises(InputError):
        call()


UNDERFLOW = flint.arb(-(10**7)).exp()


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        # The answers of equal, at_most and below.
        (HALF, "0.5", "hhr"),
        (HALF, HALF + TINY, "rhh"),
        (HALF + TINY, HALF, "rrr"),
        (ROOT, sympy.sqrt(8) / 2, "hhr"),
        (ROOT, ROOT + TINY, "rhh"),
        (sympy.log(sympy.pi) * sympy.E, sympy.Max(ROOT, sympy.exp(sympy.Rational(9, 8))), "rrr"),
        (sympy.Min(ROOT, sympy.pi) ** 3 + 1, 4, "rhh"),
        (flint.arb(1, 0.5), 1, "uuu"),
        (1, flint.arb(1, 0.5), "uuu"),
        (flint.arb(1, 0.5), 2, "rhh"),
        (flint.arb(1, 0.5), 0, "rrr"),
        (flint.arb("nan"), 0, "uuu"),
        (0, float("inf"), "uuu"),
        (UNDERFLOW, TINY, "rhh"),
        (UNDERFLOW, 0, "uur"),
        (-UNDERFLOW, 0, "uhu"),
        (flint.arb(1, UNDERFLOW), 1, "uuu"),
        (flint.arb(1, UNDERFLOW), 1 + TINY, "rhh"),
        (flint.arb(UNDERFLOW, 1), 2, "rhh"),
        (flint.arb(UNDERFLOW, 1), -HALF, "uuu"),
        ([flint.arb(1, 0.5), 3], [1, 2], "rrr"),
        (Matrix.identity(2), np.array([[1, 0], [0, 1]]), "hhr"),
        (0, [[1, 2], [3, 0]], "rhr"),
    ],
)
def test_comparisons(left, right, expected):
    assert "".join(status(test(left, right)) for test in (equal, at_most, below)) == expected


def test_closeness_needs_a_narrow_ball():
    values = [HALF, -HALF, HALF + TINY, -HALF - TINY, flint.arb(0, 0.25), flint.arb(0, 1)]
    assert "".join(status(close(v, 0, within=HALF)) for v in values) == "hhrrhu"
    assert "".join(status(close(v, 0, within=flint.arb(2, 1))) for v in (0, 2, -2, 4)) == "huur"
    assert close(1, 1, within=0)
    assert close(3, 1, within=1).refutation == "not 3 within 1 of 1"


def test_the_grade_follows_from_the_numbers_and_the_sizes():
    for rounded in (0.5, np.float32(0.5), mpmath.mpf(0.5), sympy.Float(0.5), ROOT * 0.5):
        assert at_most(rounded, 1, sizes=ALL).evidence == "sample"
        assert at_most([0, 0], [1, rounded]).prover == "floating point"
    assert at_most(HALF, 1) == Outcome("holds", "enclosure", "exact arithmetic")
    assert at_most(flint.arb(0), 1).prover == at_most(1, ROOT).prover == "ball arithmetic"
    assert at_most(1, 2, sizes="N = 3").evidence == "proof-at-size"
    assert at_most(1, 2, sizes=ALL).evidence == "proof"
    assert identity(x, x, sizes="N = 3").evidence == "proof-at-size"
    assert smt(x > 0, given=[x > 1], sizes="N = 3").evidence == "proof-at-size"


def test_all_of_is_as_weak_as_its_weakest():
    general, sized = identity(x, x, sizes=ALL), equal(1, 1, sizes="N = 2")
    assert all_of(general, [sized, sized]) == Outcome(
        "holds", "proof-at-size", "sympy, exact arithmetic", "N = 2"
    )
    assert all_of(general, general).sizes == ALL
    assert all_of(general, equal(1, 1)).sizes == ""
    assert all_of(cited("a book")) == Outcome("holds", "cited", "citation", detail="a book")
    assert all_of(cited("a book"), general).detail == ""
    unsure = at_most(flint.arb(0, 1), 0)
    assert not unsure
    assert status(all_of(general, unsure)) == "u"
    assert status(all_of(general, unsure, equal(1, 2))) == "r"


def hinge():
    (u,) = variables(1)
    return block([u], [relu(u), 3 * relu(u - 1) + 2])


def test_on_interval_finds_the_largest_distance_between_breakpoints():
    def distance(low, high, near, output=0):
        outcome = on_interval(hinge(), low, high, near=near, sizes="s", output=output)
        return outcome.detail.split()[-1], outcome.refutation

    assert distance(0, 1, (0, 0, 1)) == ("0.25", "x = 0.5")
    assert distance(1, 2, (1, 0, 1), output=1) == ("0.25", "x = 1.5")
    assert distance(1, 2, (3, -3, 2), output=1) == ("0.5", "x = 1.5")
    assert distance(0, "1/4", (0, 0, 1)) == ("0.1875", "x = 0.25")
    assert distance("3/4", 1, (0, 0, 1)) == ("0.1875", "x = 0.75")
    assert distance(-2, 1, (0, 1)) == ("2", "x = -2")
    assert distance(-2, 0, (0,)) == ("0", "")
    assert distance(1, 1, (0, 0, 3)) == ("2", "x = 1")
    assert on_interval(hinge(), 0, 1, within=1, sizes="s").evidence == "proof-at-size"
    assert status(on_interval(hinge(), 0, 1, within=1 - TINY, sizes="s")) == "r"


def test_a_slope_is_a_sample():
    xs, ys = [2, 4, 8], [Fraction(1, 10**400 * k**2) for k in (2, 4, 8)]
    assert slope(xs, ys, expected=-2.04, within=0.05).evidence == "sample"
    assert repr(slope(xs, ys, expected=-2.04, within=0.05)).startswith("holds")
    for expected in (-2.06, -1.94):
        assert status(slope(xs, ys, expected=expected, within=0.05)) == "r"
