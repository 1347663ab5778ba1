"""Each bound holds on a grid of floats, and is not much wider than what the grid shows."""

from contextlib import suppress
from fractions import Fraction as F
from importlib import import_module
from itertools import product

import numpy as np
import pytest
from flint import ctx

from lemmaformer import InputError, LimitError
from lemmaformer.checker.bounds import distance, modulus, ranges, taylor, value_at, value_range
from lemmaformer.checker.bounds.intervals import NoBound
from lemmaformer.checker.bounds.models import intervals, model
from lemmaformer.checker.bounds.polynomials import unpack
from lemmaformer.checker.bounds.sampling import in_floats
from lemmaformer.checker.language.parser import parse
from lemmaformer.checker.language.variables import read_domain

FORMULAS = [
    ("sin(3*x)*y - x^3", "x=-1:2 y=1:1.5"),
    ("exp(x*y)/(2+x)", "x=0:0.5 y=-3:1"),
    ("abs(x-y)*cos(y) + min(x,0.3)", "x=0:1 y=0:2"),
    ("sqrt(x) + y^2", "x=0:1 y=-1:1"),
    ("sqrt(x) + x^1.5", "x=0.3:1"),
    ("sqrt(x) + x^1.5", "x=0.25:1"),
    ("asin(x)", "x=-0.5:0.9"),
    ("acos(2*x)", "x=-0.5:0.2"),
    ("1/(x^2-x+0.3)", "x=0:1"),
    ("tanh(20*x) + sigmoid(y)", "x=-1:1 y=1:2"),
    ("x*log(x)", "x=0:2"),
    ("sin(x)/x", "x=-1:2"),
    ("sin(x)/x", "x=-9:20"),
    ("(1-cos(x))/x^2", "x=-2:3"),
    ("(exp(x)-1-x)/x^2", "x=-1:2"),
    ("log(x)/(x-1)", "x=0.25:3"),
    ("(sqrt(x)-1)/(x-1)", "x=0:4"),
    ("(sqrt(x)-1-(x-1)/2)/(x-1)^2", "x=0:3"),
    ("asin(x)/x", "x=-1:1"),
    ("(asin(x)-x)/x^3", "x=-1:1"),
    ("(asin(x)-pi/6)/(x-0.5)", "x=-1:1"),
    ("sin(pi*x)/(x*(1-x))", "x=0:1"),
]


def read(text, box):
    return parse(text, read_domain(variables=box.split()))


def grid(f, count=13):
    return np.array(list(product(*(np.linspace(*map(float, side), count) for side in f.box)))).T


@pytest.mark.parametrize(("text", "box"), FORMULAS)
def test_ranges_moduli_and_models(text, box):
    f = read(text, box)
    X = grid(f)
    values = in_floats(f, X)
    for splits in 0, 2:
        low, high = value_range(f, splits=splits)
        assert low - 1e-9 <= values.min() and values.max() <= high + 1e-9
    low, high = value_range(f)
    assert high - low <= 1.25 * np.ptp(in_floats(f, grid(f, 101)))
    gaps, moves = abs(X[:, None] - X[:, :, None]).max(axis=0), abs(values - values[:, None])
    delta = max(high - low for low, high in f.box) / 12
    assert moves[gaps <= delta + 1e-12].max() <= modulus(f, delta) + 1e-9
    assert modulus(f, F(1, 10**8)) < modulus(f, delta) / 20
    for part in (0, 1), (0, F(1, 8)), (F(1, 4), F(1, 2)), (F(7, 8), 1):
        piece = [tuple(a + s * (b - a) for s in part) for a, b in f.box]
        T = np.array(list(product(np.linspace(-1, 1, 9), repeat=len(piece))))
        lows, highs = np.array(piece, float).T
        true = in_floats(f, (lows + (highs - lows) * (T + 1) / 2).T)
        with ctx.workprec(128), suppress(NoBound):
            m = model(f, piece, 3)
            powers = {k: np.prod(T ** unpack(k, len(piece)), axis=1) for k in m.terms}
            near = sum(float(c) * powers[k] for k, c in m.terms.items())
            assert abs(true - near).max() <= float(m.remainder) + 1e-9
            for low, high in m.span, intervals(f, piece)[-1]:
                assert float(low) - 1e-9 <= true.min() and true.max() <= float(high) + 1e-9


@pytest.mark.parametrize("k", [1, 5, 12, 25, 60, 100, 200])
def test_a_slope_beside_its_centre_keeps_its_digits(k):
    x, f = F(1, 2**k), read("(exp(x)-1-x)/x^2", "x=-1:1")
    true, term = F(0), F(1, 2)
    for n in range(3, 60):
        true, term = true + term, term * x / n
    low, high = value_at(f, [x])
    assert low <= true <= high < low + F(1, 2**75)
    assert in_floats(f, np.array([[float(x)]]))[0] == pytest.approx(float(true), rel=1e-10)


def test_precision_follows_the_sizes_of_the_numbers():
    f, huge = read("sin(x) - sin(1e60)", f"x=1e60:{10**60 + 1}"), F(10**60)
    low, high = value_at(f, [huge + F(1, 3)])
    assert 0 < high - low < 1e-30
    g = read("(x + 1e60/3) - 1e60/3", "x=0:1")
    assert list(map(float, value_range(g, splits=0))) == pytest.approx([0, 1], abs=1e-6)
    assert float(modulus(read("sin((x + 1e60/3) - 1e60/3)^2", "x=0:0.1"), F(1, 100))) < 0.003
    assert float(taylor(g, [F(1, 2)], 0, bits=20)[0,]) == pytest.approx(0.5)
    assert distance(g, {(1,): F(1)}, g.box, goal=F(1, 10**20), splits=0).upper < 1e-20
    third = value_at(read("x/3", "x=0:1"), [F(1)], bits=500)
    assert 2**-510 < third[1] - third[0] < 2**-490


def test_a_range_has_a_box_and_a_default_effort():
    f = read("x*(1-x)*y + sin(9*x)", "x=0:1 y=0:8")
    assert value_range(read("x^2", "x=0:9"), [(F(1), F(2))]) == (1, 4)
    assert value_range(read("2", "x=0:9")) == (2, 2)
    values = in_floats(f, grid(f, 101))
    (low, high), (lower, higher) = value_range(f), value_range(f, splits=5)
    assert values.min() - 0.1 < low <= values.min() and values.max() <= high < values.max() + 0.2
    assert lower <= low and high < higher


def test_taylor_coefficients_are_one_sided_towards_the_middle_and_rounded():
    def slopes(text, point):
        found = taylor(read(text, "x=1:3 y=1:3"), list(map(F, point)), 1)
        return [float(found.get(e, 0)) for e in [(1, 0), (0, 1)]]

    assert slopes("abs(x-1.5) + 2*abs(y-2.5)", [1.5, 2.5]) == [1, -2]
    assert slopes("abs(x-2) + 2*abs(y-3)", [2, 3]) == [1, -2]
    assert slopes("abs(x-y)", [1, 1]) == [1, -1]
    f = read("x^2/3", "x=0:2")
    assert taylor(f, [F(1)], 0, bits=8) == {(0,): F(85, 256)}
    assert taylor(f, [F(1)], 2)[2,] == F(2**65 // 3, 2**65)
    assert float(taylor(read("sqrt(x)", "x=0:1"), [F(0)], 1, bits=8)[1,]) == pytest.approx(
        128, 0.01
    )
    with pytest.raises(InputError, match=r"exp\(exp\(x\)\) has no value at x = 20"):
        taylor(read("exp(exp(x))", "x=0:1"), [F(20)], 1)


def test_the_limit_on_sizes_holds_on_both_sides():
    for text in "x*x*exp(11356)", "-x*x*exp(11356)":
        assert abs(value_at(read(text, "x=0:1"), [F(1)])[0]) > 10**4900
        with pytest.raises(LimitError, match=r"exp\(11356\) is too large near x = 2:"):
            value_at(read(text, "x=0:1"), [F(2)])
    with pytest.raises(LimitError, match=r"^exp\(20000\) is too large:"):
        value_at(read("x+exp(20000)", "x=0:1"), [F(1)])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y+log(x-1)", r"^log\(x-1\) .*: x-1 must be positive.* near x = 0.5\. Keep it above"),
        ("y/(x-0.5)", r"denominator \(?x-0.5\)? reaches 0 near x = 0.5\. Keep it away"),
        ("y+sqrt(x-1)", r"^sqrt\(x-1\) .*: x-1 is negative at x = 0.5\. .*(?i:abs)\("),
        ("y+sqrt(-pi)", r"-pi is negative\. "),
        ("asin(x+y)", r"x\+y is outside \[-1, 1\] at x = 0.5, y = 1\. .*max\(-1, min\(..., 1\)\)"),
    ],
)
def test_a_point_without_a_value_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        value_at(read(text, "x=2:3 y=0:1"), [F(1, 2), F(1)])


@pytest.mark.parametrize("text", ["y/x", "y/(x*1024)", "y/(x*2^300)"])
def test_a_cover_closes_in_on_a_pole_along_its_own_axis(text):
    f = read(text, "x=0:1 y=0:1")
    with pytest.raises(InputError) as refusal, ctx.workprec(128):
        list(ranges.cover(f, f.box))
    assert refusal.value.__cause__.box == [(0, F(1, 2 ** (49 + min(f.spread, 200)))), (0, 1)]


def test_a_cover_gives_up_after_its_effort(monkeypatch):
    f = read("1/x", "x=0:1")
    monkeypatch.setattr(ranges, "EFFORT", 3 * len(f.steps))
    with pytest.raises(LimitError, match=r"1/x is bounded near x = 0.03125:"):
        list(ranges.cover(f, f.box))


LINE, PLANE = "x=0:1", "x=0:1 y=-1:2"
DISTANCES = [
    ("exp(x)", LINE, {(0,): "1.0088", (1,): "0.8547", (2,): "0.846"}, "0.0089"),
    ("exp(x)", LINE, {(0,): "1.0088", (1,): "0.8547", (2,): "0.846"}, "0.0087"),
    ("exp(x)", LINE, {(0,): "0.894", (1,): "1.718"}, "0.107"),
    ("sin(3*x)", LINE, {(0,): "0.5"}, "0.51"),
    ("sin(9*x)", LINE, {}, "1.01"),
    ("sin(9*x)", LINE, {(1,): "0.1", (5,): "0"}, "0.9"),
    ("1/(1.2-x)", LINE, {(0,): "0.9", (4,): "3.6"}, "0.6"),
    ("1/(3-x)", LINE, {(0,): "1/3", (1,): "1/9", (2,): "1/18"}, "0.003"),
    ("sqrt(x)", LINE, {(0,): "0.125", (1,): "1"}, "0.126"),
    ("sqrt(x)", LINE, {(0,): "0.5", (1,): "0.01"}, "0.515"),
    ("abs(x-1/3)+y^2", PLANE, {(0, 0): "0.3", (0, 2): "1"}, "0.37"),
    ("abs(y-1/3)*(1+x/99)", PLANE, {(0, 0): "0.3", (0, 2): "0.3"}, "0.75"),
    ("abs(y+x/50)+abs(x-y)/9", PLANE, {(0, 0): "0.3", (0, 2): "0.5"}, "0.42"),
    ("max(x,y)", PLANE, {(0, 0): "0.6", (0, 1): "0.5"}, "0.55"),
    ("x*y+sin(y)", PLANE, {(1, 1): "1", (0, 1): "0.6", (1, 0): "0.1"}, "0.41"),
    ("x-y", PLANE, {}, "1.9"),
    ("y-x", PLANE, {(0, 0): "1"}, "2.9"),
    ("sin(3*x)", PLANE, {(0, 2): "0.2", (0, 0): "0.2"}, "1.01"),
    ("1/(x^2-x+0.3)", PLANE, {(0, 0): "12"}, "9"),
    ("1/(x^2-x+0.3)+abs(y)", PLANE, {(0, 0): "12"}, "11"),
    ("pi", LINE, {(0,): "3"}, "0.1"),
]


@pytest.mark.parametrize(("text", "box", "p", "goal"), DISTANCES)
def test_a_distance_and_the_boxes_that_it_takes(monkeypatch, text, box, p, goal):
    f, p, orders = read(text, box), {e: F(c) for e, c in p.items()}, []

    def counted(f, box, order):
        orders.append(order)
        return model(f, box, order)

    monkeypatch.setattr(import_module(distance.__module__), "model", counted)
    X = grid(f)
    values = sum(float(c) * np.prod(X.T**e, axis=1) for e, c in p.items())
    seen = abs(in_floats(f, X) - values).max()
    for splits in 0, 1, 3, 25:
        found = distance(f, p, f.box, goal=F(goal), splits=splits)
        assert found.upper is None or max(seen - 1e-12, found.lower) <= found.upper
        at = np.array(found.point, float)
        there = sum(float(c) * np.prod(at**e) for e, c in p.items())
        assert found.lower <= abs(in_floats(f, at[:, None]) - there).max() + 1e-12
        assert len(orders) <= 8 + 2 * len(f.box) * splits
        orders.clear()


def test_a_distance_at_its_edges():
    f, zero = read("x", LINE), F(0)
    assert distance(f, {}, f.box, goal=F(1)).upper == 1
    exact = distance(f, {(0,): F(3), (1,): F(2)}, f.box, goal=zero, centre=[F(3)], scale=[F(2)])
    assert exact.upper == 0
    half = [F(1, 2)]
    assert (
        distance(f, {(0,): half[0], (1,): F(1)}, f.box, goal=F(1), centre=half, scale=half).upper
        == 0.5
    )
    big = {(0,): F(10**50, 3), (1,): F(10**50, 3)}
    assert distance(read("1e50/3*(1+x)", LINE), big, f.box, goal=F(1, 10**50)).upper < 1e-50
    assert distance(f, {(255,): F(1), (256,): zero}, f.box, goal=F(9), splits=0).upper < 9
    with pytest.raises(LimitError, match=r"degree 256.* 255"):
        distance(f, {(256,): F(1)}, f.box, goal=F(1))
    pole = distance(read("1/x", LINE), {}, f.box, goal=F(1))
    assert (pole.upper, pole.lower, pole.point) == (None, 2, (F(1, 2),))
