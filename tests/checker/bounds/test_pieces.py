"""The small pieces of `bounds`, each against a value worked out by hand, or by mpmath."""

from fractions import Fraction as F

import mpmath
import numpy as np
import pytest
from flint import arb, ctx

from lemmaformer.checker.bounds import arrays, polynomials, series
from lemmaformer.checker.bounds import intervals as iv
from lemmaformer.checker.bounds.distance import model_order, precision
from lemmaformer.checker.bounds.domain import Domain, variable_name
from lemmaformer.checker.bounds.meaning import Allowed
from lemmaformer.checker.bounds.model_arithmetic import (
    Model,
    clamped,
    compose,
    flat,
    maximum,
    whole_power,
)
from lemmaformer.checker.bounds.operations import FAMILIES, OPERATIONS
from lemmaformer.checker.bounds.polynomials import pack
from lemmaformer.checker.bounds.sampling import in_balls, in_floats
from lemmaformer.checker.language.parser import parse
from lemmaformer.network import boxes
from lemmaformer.network.scalars import bits_of

mp = mpmath.mp.clone()
mp.prec = 120
INF = float("inf")


def span(low, high):
    return arb(low), arb(high)


def floats(balls):
    return [float(x) for x in balls]


def near(values):
    return pytest.approx(values, rel=1e-7, abs=1e-14)


def test_fractions_are_rounded_outwards_and_never_to_zero():
    assert (iv.below(arb(3, 0.5)), iv.above(arb(3, 0.5))) == near((2.5, 3.5))
    assert [iv.above(arb(x)) for x in (0, 1, 6, -0.375)] == [0, 1, 6, F(-3, 8)]
    least = F(1, 2**16384)
    assert (iv.below(arb((1, -20000))), iv.above(arb((1, -20000)))) == (0, least)
    assert (iv.below(arb((-3, -20000))), iv.above(arb((-3, -20000)))) == (-least, 0)
    assert iv.above(arb((3, -16386))) == least * F(3, 4)
    assert iv.above(arb((3, -16387))) == least


def test_a_box_is_halved_along_its_largest_share():
    box, whole = [(F(1), F(3)), (F(2), F(3))], [(F(1), F(9)), (F(2), F(4))]
    assert boxes.centre_of(box) == (2, F(5, 2))
    assert [boxes.share(box, whole, i) for i in (0, 1)] == [F(1, 4), F(1, 2)]
    assert boxes.share(box, None, 0) == boxes.share(box, [(5, 5)], 0) == 2
    assert boxes.halves(box, [1, 0]) == ([(1, 2), (2, 3)], [(2, 3), (2, 3)])
    assert boxes.halves(box, [0, 1], whole) == ([(1, 3), (2, 2.5)], [(1, 3), (2.5, 3)])


def test_the_sizes_of_an_interval():
    ends = [(-3, 2), (0.5, 2), (-3, -0.5), (0, 1), (-0.25, 0.5)]
    assert floats(iv.magnitude(span(*u)) for u in ends) == [3, 2, 3, 1, 0.5]
    assert floats(iv.clearance(span(*u)) for u in ends) == [0, 0.5, 0.5, 0, 0]
    assert [bits_of(F(x)) for x in (1, 8, -8, 0.125)] == [0, 3, 3, -3]
    assert floats(iv.real_power(arb(x), arb(0.5)) for x in (-1, 0, 0.25)) == [0, 0, 0.5]


@pytest.mark.parametrize(
    ("name", "ends", "extremes"),
    [
        ("sin", (1, 2), (mp.sin(1), 1)),
        ("sin", (2, 4), (mp.sin(4), mp.sin(2))),
        ("sin", (4, 5), (-1, mp.sin(4))),
        ("sin", (7, 8), (mp.sin(7), 1)),
        ("cos", (0, 1), (mp.cos(1), 1)),
        ("cos", (3, 4), (-1, mp.cos(4))),
        ("cos", (-7, -6), (mp.cos(7), 1)),
        ("cosh", (-0.5, 0.25), (1, mp.cosh(0.5))),
        ("cosh", (0.5, 2), (mp.cosh(0.5), mp.cosh(2))),
        ("cosh", (-2, -0.5), (mp.cosh(0.5), mp.cosh(2))),
        ("xlogx", (0, 1), (-1 / mp.e, 0)),
        ("xlogx", (0.25, 0.5), (-1 / mp.e, -mp.log(2) / 2)),
        ("xlogx", (0, 0.25), (-mp.log(2) / 2, 0)),
        ("xlogx", (0.5, 2), (-mp.log(2) / 2, 2 * mp.log(2))),
        (2, (-0.5, 0.25), (0, 0.25)),
        (2, (0.5, 2), (0.25, 4)),
        (2, (-2, -0.5), (0.25, 4)),
        (0, (-1, 2), (1, 1)),
        (-2, (0.5, 2), (0.25, 4)),
    ],
)
def test_an_enclosure_is_the_exact_range(name, ends, extremes):
    operation = OPERATIONS.get(name) or FAMILIES["power"](name)
    assert floats(iv.hull(operation.enclosure(span(*ends)))) == near(floats(extremes))


@pytest.mark.parametrize(
    ("name", "spans", "e", "move"),
    [
        ("root", [(0, 4), (0.5, 0.5)], 0.25, 0.5),
        ("root", [(0.25, 4), (0.5, 0.5)], 0.25, 0.25),
        ("root", [(1 / 64, 4), (0.5, 0.5)], 0.25, 0.5),
        ("root", [(0, 4), (1.5, 1.5)], 0.25, 0.75),
        ("root", [(0, 4), (0.5, 1.5)], 0.25, INF),
        ("root", [(0.25, 4), (-0.5, -0.5)], 4, 16),
        ("asin", [(0, 1)], 0.125, mp.pi / 4),
        ("asin", [(0, 0.6)], 0.125, 0.125 / 0.8),
        ("xlogx", [(0, 0.5)], 0.25, 0.5 + mp.log(4) / 4),
        ("xlogx", [(0, 8)], 2, 3 + 2 * mp.log(8)),
        ("xlogx", [(1, 2)], 0.25, (1 + mp.log(2)) / 4),
        ("xlogx", [(0.125, 0.25)], 0.0625, (mp.log(8) - 1) / 16),
        ("exp", [(-1, 2)], 0.5, mp.e**2 / 2),
        ("log", [(0.25, 2)], 0.5, 2),
        (3, [(-2, 1)], 0.5, 6),
        (1, [(-2, 1)], 0.5, 0.5),
        (0, [(-2, 1)], 0.5, 0),
        (-2, [(0.5, 3)], 0.5, 8),
    ],
)
def test_how_far_an_operation_moves(name, spans, e, move):
    operation = OPERATIONS.get(name) or FAMILIES["power"](name)
    found = operation.smoothness.move([span(*u) for u in spans], [arb(e), arb(0)])
    assert float(found) == near(float(move))


def test_only_a_base_that_is_positive_or_read_as_zero_has_a_power():
    def has(u, p):
        return OPERATIONS["root"].domain.restrict([span(*u), span(*p)]) is not None

    assert has((0.5, 1), (-2, -2)) and has((0, 1), (0.5, 2)) and has((-1, 1), (0.5, 0.5))
    assert not (has((0, 1), (-0.5, -0.5)) or has((0, 1), (0, 0.5)) or has((-1, 1), (0.5, 1.5)))


def test_an_argument_past_an_end_is_read_as_the_end():
    both, lower, upper = Allowed(None, low=-1, high=1), Allowed(None, low=0), Allowed(None, high=1)
    assert both.restrict([span(-3, 3), span(5, 6)]) == [(-1, 1), (5, 6)]
    assert lower.restrict([span(-3, 3)]) == [(0, 3)] and upper.restrict([span(-3, 3)]) == [(-3, 1)]
    assert [both.holds(u) for u in [(-1, 1), (-2, 0), (0, 2)]] == [True, False, False]
    f = parse("asin(2*x11)+sqrt(x11)", (1, 1))
    expected = [-np.pi / 2, np.pi / 2 + 2]
    assert list(in_floats(f, np.array([[-1.0, 4.0]]))) == near(expected)
    assert floats(in_balls(f, [arb(x)]) for x in (-1, 4)) == near(expected)


@pytest.mark.filterwarnings("error")
def test_floats_have_the_shape_of_the_points_and_overflow_quietly():
    assert in_floats(parse("pi", (1, 1)), np.zeros((1, 3))).tolist() == [np.pi] * 3
    assert in_floats(parse("exp(x11)", (1, 1)), np.array([[1e9]])).tolist() == [INF]


SERIES = {
    "SIN": (mp.sin, [(-0.25, 0.125), (1.25, 1.5), (0, 7)]),
    "COS": (mp.cos, [(-0.25, 0.125), (1.25, 1.5)]),
    "TAN": (mp.tan, [(-1, 0.5)]),
    "TANH": (mp.tanh, [(-3, 2), (2, 2.25)]),
    "SINH": (mp.sinh, [(-0.5, 0.25), (0, 2), (-2, 0)]),
    "ASIN": (mp.asin, [(-0.5, 0.75), (0.25, 0.5)]),
    "ATAN": (mp.atan, [(-1, 2), (2, 3)]),
    "ERF": (mp.erf, [(-1, 2), (1.5, 2)]),
    "LOG": (mp.log, [(0.25, 2)]),
    "XLOGX": (lambda x: x * mp.log(x), [(0.25, 2)]),
    "SIGMOID": (lambda x: 1 / (1 + mp.exp(-x)), [(-3, 5), (3, 4)]),
    "SOFTPLUS": (lambda x: mp.log1p(mp.exp(x)), [(-3, 5), (-4, -3)]),
}


@pytest.mark.parametrize("name", SERIES)
def test_a_series_has_mpmaths_coefficients_and_bounds_them(name):
    g, (reference, intervals) = getattr(series, name), SERIES[name]
    for low, high in intervals:
        bounds = [float(g.bound(span(low, high), n)) for n in range(1, 5)]
        coefficients, remainder = g.series(arb((3 * low + high) / 4), span(low, high), 3)
        for x in np.linspace(low, high, 9).tolist():
            true = floats(mp.taylor(reference, x, 4))
            assert floats(g.coefficients(arb(x), 4)) == near(true)
            assert all(abs(c) <= b * (1 + 1e-9) for c, b in zip(true[1:], bounds, strict=True))
            value = np.polyval(floats(coefficients)[::-1], x - (3 * low + high) / 4)
            assert abs(value - true[0]) <= float(remainder) + 1e-12
        assert max(bounds) < INF and remainder.is_finite()


def test_a_series_says_where_it_has_no_bound():
    assert float(series.ASIN.bound(span(0, 1), 1)) == INF
    assert float(series.LOG.series(arb(1), span(0, 2), 2)[1]) == INF


def test_the_tabulated_softplus_is_as_accurate_as_the_bands_assume():
    u = np.array([-1e3, -41, -40, -7.03, -1 / 32, 0, 0.22, 1 / 32 + 3, 39.99, 40, 40.5, 1e3])
    values, slopes = arrays.softplus_at(u)
    assert list(values) == pytest.approx([mp.log1p(mp.exp(x)) for x in u], rel=2e-15, abs=1e-15)
    assert list(slopes) == pytest.approx([1 / (1 + mp.exp(-x)) for x in u], rel=0, abs=1e-15)


@pytest.mark.parametrize("curve", [arrays.softplus, arrays.logistic])
@pytest.mark.parametrize("u", [-60, -3, 5, 60])
def test_a_band_allows_for_the_tables_error(curve, u):
    with np.errstate(all="ignore"):
        band = curve(np.array([u - 2.0**-40]), np.array([u + 2.0**-40]))
    doubt, slope = 2.0**-46 * (1 + 2 * abs(u)), float(1 / (1 + mp.exp(-u)))
    rise = 2.0**-39 * (slope if curve is arrays.softplus else slope * (1 - slope))
    assert band.error[0] == pytest.approx(doubt, rel=0.03, abs=0)
    assert (band.high - band.low)[0] == pytest.approx(rise + 2 * doubt, rel=0.03, abs=0)


@pytest.mark.parametrize("text", ["relu", "softplus", "logistic", "x11^2", "exp(x11)", "1/x11"])
def test_bands_of_several_intervals_at_once(text):
    low = np.array([[-9, -3, -0.7, -0.3], [0.3, 0.3, 1.7, -2.1]])
    high = np.array([[7, -1, 0.1, 4], [0.9, 0.9, 2.2, 0.6]])
    curve = getattr(arrays, text, lambda *ends: arrays.function(parse(text, (1, 1)), *ends))
    with np.errstate(all="ignore"):
        together = curve(low, high)
        for place in np.ndindex(low.shape):
            alone = curve(np.array([low[place]]), np.array([high[place]]))
            for many, one in zip(together, alone, strict=True):
                assert many[place] == pytest.approx(one[0], rel=1e-9, abs=1e-12, nan_ok=True)


def test_polynomials_in_both_bases():
    def terms(p):
        return {pack(exponents): arb(c) for exponents, c in p.items()}

    def plain(p):
        return {polynomials.unpack(m, 2): float(c) for m, c in p.items() if c != 0}

    p = {(3, 0): 4, (1, 2): 2, (0, 0): 5, (0, 1): -7}
    chebyshev = {(3, 0): 1, (1, 0): 4, (1, 2): 1, (0, 0): 5, (0, 1): -7}
    assert plain(polynomials.to_chebyshev(terms(p))) == chebyshev
    assert plain(polynomials.from_chebyshev(terms(chebyshev))) == p
    assert polynomials.conversion_work(terms(p)) == 6
    assert polynomials.conversion_work(terms({(4, 5): 1})) == 9
    degrees = [
        polynomials.degree_of(pack(e)) for e in [(0, 0), (1, 1), (3, 255), (0,) * 9 + (200,)]
    ]
    assert degrees == [0, 2, 258, 200]
    vertices = [(1, 1), (-1, 1), (-1, -1), (0, -1), (-1, 0), (0, 0)]
    assert floats(polynomials.at_vertex(terms(p), v) for v in vertices) == [4, -8, 6, 12, 1, 5]
    assert polynomials.at_vertex(terms({(0, 0, 0): 1, (1, 1, 1): 2}), (-1, -1, -1)) == -1
    shifted = polynomials.substitute(terms({(1, 2): 1}), 1, arb(3), arb(2))
    assert plain(shifted) == {(1, 0): 9, (1, 1): 12, (1, 2): 4}


def line(constant, slope, remainder=0):
    result = Model([{0: arb(constant)}, {1: arb(slope)}], arb(remainder))
    result.span = result.reach()
    return result


def parts(model):
    return [*(float(model.terms.get(k, 0)) for k in range(3)), float(model.remainder)]


def test_the_arithmetic_of_models():
    u, v = line(1, 2, 0.5), line(-3, 1, 0.25)
    assert floats(u.reach()) == [-1.5, 3.5] and floats((-u).span) == [-3.5, 1.5]
    assert parts(-u) == [-1, -2, 0, 0.5] and parts(u.plus(v, arb(-2))) == [7, 0, 0, 1]
    assert parts(u.times(v, 2)) == [-3, -5, 2, 0.5 * 4.25 + 0.25 * 3]
    assert parts(u.times(v, 1)) == [-3, -5, 0, 0.5 * 4.25 + 0.25 * 3 + 2]
    assert [(len(w.parts), w.work) for w in (u.times(v, 1), u.times(v, 9))] == [(2, 3), (3, 4)]
    assert parts(flat(span(1, 4))) == [2.5, 0, 0, 1.5]
    cube = whole_power(line(1, 2), 3, 2)
    assert (parts(cube), cube.work) == ([1, 6, 12, 8], 1 + 2 + 4 + 5)


def test_a_maximum_is_its_chord_or_the_larger_model():
    kink = maximum(line(1, 2), line(0, 0))  # On [-1, 3] the chord has the slope 3/4.
    assert (parts(kink), floats(kink.span), kink.kinked) == ([1.125, 1.5, 0, 0.375], [0, 3], True)
    assert (-kink).kinked
    for other in line(0, 2, 0.5), line(-1, 0):
        for found in maximum(line(1, 2, 0), other), maximum(other, line(1, 2, 0)):
            assert (parts(found), floats(found.span)) == ([1, 2, 0, 0], [-1, 3])
            assert not found.kinked
    narrow = line(1, 2, 0.5)
    narrow.span = span(0.5, 2)  # Its span says more than its polynomial.
    assert parts(maximum(narrow, line(0.25, 0))) == parts(maximum(line(0.25, 0), narrow))
    assert parts(maximum(narrow, line(0.25, 0))) == parts(narrow)
    ends = [(0, None), (None, 1), (0, 2), (-1, 3)]
    assert [floats(clamped(line(1, 2), *e).span) for e in ends] == [
        [0, 3],
        [-1, 1],
        [0, 2],
        [-1, 3],
    ]
    assert parts(clamped(line(1, 2), -1, 3)) == [1, 2, 0, 0]


def test_a_function_of_a_model_is_its_series():
    with ctx.workprec(128):
        found = compose(series.EXP, line(0, 1), 2)
        assert parts(found) == near([1, 1, 0.5, np.e - 2.5])
        assert parts(compose(series.EXP, line(1, 0), 2)) == near([np.e, 0, 0, 0])
        for constant in 0, 1, 3:  # Not inside its span, so the series is about the span's middle.
            u = line(constant, 4)
            u.span = span(0, 1)
            rest, root = np.e - 1.5 * np.e**0.5, np.e**0.5
            expected = [root, 4 * root, 0, rest + root * abs(constant - 0.5)]
            assert parts(compose(series.EXP, u, 1)) == near(expected)


def test_the_order_and_the_precision_of_a_distance():
    f, wide = parse("x11", (1, 1)), parse("+".join(f"x1{k}" for k in range(1, 7)), (1, 6))
    assert [model_order(f, degree) for degree in (0, 2, 3, 9, 250)] == [2, 4, 6, 14, 255]
    assert [model_order(wide, degree) for degree in (4, 6, 7, 9)] == [7, 7, 8, 10]
    g = parse("1024*x11", (1, 1))
    assert [precision(g, 5, F(goal)) - g.spread for goal in (1 / 8, 64)] == [104, 96]


def test_a_domain_in_words():
    assert [variable_name(i, (10, 10)) for i in (1, 88, 9, 90)] == ["x12", "x99", "x1_10", "x10_1"]
    a, b, unit = (F(-1), F(2)), (F(1, 2), F(3)), (F(0), F(1))
    for shape, box, names, ending in [
        ((1, 1), [a], None, "box [-1, 2]"),
        ((1, 2), [a, a], None, "box [-1, 2]^2"),
        ((1, 2), [unit, unit], None, "cube"),
        ((1, 2), [a, b], None, "box x11 in [-1, 2], x12 in [0.5, 3]"),
        ((2, 1), [a, b], None, "box x11 in [-1, 2], x21 in [0.5, 3]"),
        ((2, 2), [a, a, b, b], None, "box x1_k in [-1, 2], x2_k in [0.5, 3]"),
        ((1, 2), [a, a], "pq", "box p in [-1, 2], q in [-1, 2]"),
    ]:
        assert str(Domain.from_columns(shape, box, names)).endswith(ending)
    named = Domain.from_columns((2, 3), [a] * 6, "abcdef")
    assert (named.names, named.columns) == (tuple("acebdf"), tuple("abcdef"))
    assert Domain((2, 1), (a, b)).from_cube([F(1, 3), F(1, 5)]) == (0, 1)
