"""Every bound is held against mpmath, on random expressions, boxes and points."""

import random
from fractions import Fraction as F
from itertools import product
from math import prod

import mpmath
import numpy as np
import pytest
import sympy
from flint import ctx

from lemmaformer.checker.bounds import distance, modulus, taylor, value_at, value_range
from lemmaformer.checker.bounds.expression import Steps
from lemmaformer.checker.bounds.intervals import NoBound, above, below
from lemmaformer.checker.bounds.meaning import Operation
from lemmaformer.checker.bounds.models import intervals, model, step_models
from lemmaformer.checker.bounds.operations import FUNCTIONS
from lemmaformer.checker.bounds.patches import Patch
from lemmaformer.checker.bounds.polynomials import unpack
from lemmaformer.checker.language.parser import parse
from lemmaformer.errors import InputError

mp = mpmath.mp.clone()
mp.prec = 600
SLACK = mp.mpf(2) ** -180  # mpmath's own rounding, after a cube root.

UNARY = {
    "sin({})": mp.sin,
    "cos(3*{})": lambda u: mp.cos(3 * u),
    "tan({})": mp.tan,
    "atan(4*{})": lambda u: mp.atan(4 * u),
    "tanh(4*{})": lambda u: mp.tanh(4 * u),
    "exp({})": mp.exp,
    "log({})": mp.log,
    "abs({}-1/2)": lambda u: abs(u - 0.5),
    "sqrt({})": lambda u: mp.sqrt(max(u, 0)),
    "{}^(1/3)": lambda u: mp.cbrt(max(u, 0)),
    "{}^1.5": lambda u: max(u, 0) ** 1.5,
    "{}^pi": lambda u: max(u, 0) ** mp.pi,
    "{}^-0.5": lambda u: u**-0.5,
    "{}^2": lambda u: u**2,
    "{}^5": lambda u: u**5,
    "{}^-2": lambda u: u**-2,
    "-{}": lambda u: -u,
    "asin({})": lambda u: mp.asin(max(-1, min(u, 1))),
    "acos(2*{}-1)": lambda u: mp.acos(max(-1, min(2 * u - 1, 1))),
    "sinh(3*{}-1)": lambda u: mp.sinh(3 * u - 1),
    "cosh(3*{}-1)": lambda u: mp.cosh(3 * u - 1),
    "erf(4*{}-1)": lambda u: mp.erf(4 * u - 1),
    "sigmoid(9*{}-3)": lambda u: 1 / (1 + mp.exp(3 - 9 * u)),
    "softplus(9*{}-3)": lambda u: mp.log(1 + mp.exp(9 * u - 3)),
    "relu({}-1/4)": lambda u: max(u - 0.25, 0),
}


def limit(quotient, at, value):
    return lambda u: mp.mpf(value) if abs(u - at) < SLACK else quotient(u)


THIRD = mp.mpf(1) / 3
REMOVABLE = {
    "sin(9*{0})/{0}": limit(lambda u: mp.sin(9 * u) / u, 0, 9),
    "(1-cos(4*{0}-2))/(4*{0}-2)^2": limit(
        lambda u: (1 - mp.cos(4 * u - 2)) / (4 * u - 2) ** 2, 0.5, 0.5
    ),
    "{0}/(exp(5*{0})-1)": limit(lambda u: u / mp.expm1(5 * u), 0, mp.mpf(1) / 5),
    "(sqrt({0})-sqrt(1/3))/({0}-1/3)": lambda u: 1 / (mp.sqrt(u) + mp.sqrt(THIRD)),
    "asin(2*{0}-1)/(2*{0}-1)": limit(lambda u: mp.asin(2 * u - 1) / (2 * u - 1), 0.5, 1),
    "(asin(2*{0}-1)-pi/6)/({0}-3/4)": limit(
        lambda u: (mp.asin(2 * u - 1) - mp.pi / 6) / (u - 0.75), 0.75, 4 / mp.sqrt(3)
    ),
    "sin(pi*{0})/({0}*(1-{0}))": limit(
        limit(lambda u: mp.sin(mp.pi * u) / (u * (1 - u)), 0, mp.pi), 1, mp.pi
    ),
    "tanh(6*{0}-2)/({0}-1/3)": limit(lambda u: mp.tanh(6 * u - 2) / (u - THIRD), THIRD, 6),
    "{0}*log({0})": limit(lambda u: u * mp.log(u), 0, 0),
}
BINARY = {
    "{}+{}": lambda u, v: u + v,
    "{}-{}": lambda u, v: u - v,
    "{}*{}": lambda u, v: u * v,
    "{}/{}": lambda u, v: u / v,
    "min({},{})": min,
    "max({},{})": max,
}
LEAVES = {
    "x11": lambda x: x[0],
    "x12": lambda x: x[1],
    "1-x11": lambda x: 1 - x[0],
    "x11-x12": lambda x: x[0] - x[1],
    "x12+0.25": lambda x: x[1] + 0.25,
    "1/3": lambda x: THIRD,
    **{form.format("x11"): lambda x, g=g: g(x[0]) for form, g in REMOVABLE.items()},
}


def real(q):
    return mp.mpf(q.numerator) / q.denominator


def formula(rng, depth):
    """Text, and the same function in mpmath."""
    if depth == 0:
        text = rng.choice(list(LEAVES))
        return f"({text})", LEAVES[text]
    table, count = rng.choice([(UNARY, 1), (BINARY, 2)])
    form = rng.choice(list(table))
    parts = [formula(rng, rng.randrange(depth)) for _ in range(count)]
    text = form.format(*(text for text, _ in parts))
    return f"({text})", lambda x: table[form](*(g(x) for _, g in parts))


@pytest.fixture(
    scope="module", params=[1, *(pytest.param(k, marks=pytest.mark.thorough) for k in (2, 3, 6))]
)
def formulas(request):
    """Reading a formula takes longer than checking it, so the tests share these."""
    return list(draw(random.Random(request.param), 150))


def cases(formulas, seed, count):
    rng = random.Random(seed)
    return ((rng, *case) for case in formulas[:count])


def draw(rng, count):
    for _ in range(count):
        text, g = formula(rng, rng.randint(1, 4))
        width = F(1, rng.choice([1, 2, 3, 10, 100]))
        starts = [(1 - width) * F(rng.randint(0, 4), 4) for _ in range(2)]
        box = [(start, start + width) for start in starts]
        try:
            f = parse(text, (1, 2))
            with ctx.workprec(64):
                model(f, box, 2)
            [g([real(c) for c in x]) for x, _ in points(None, box)]
        except (InputError, NoBound, ZeroDivisionError):
            continue
        yield f, (lambda x, g=g: g([real(c) for c in x])), box


def points(rng, box):
    shares = [(a, b) for a in (0, F(1, 2), 1) for b in (0, F(1, 2), 1)]
    if rng:
        shares += [(F(rng.randrange(1, 97), 97), F(rng.randrange(1, 89), 89)) for _ in range(4)]
    for share in shares:
        point = [low + s * (high - low) for s, (low, high) in zip(share, box, strict=True)]
        yield point, [2 * F(s) - 1 for s in share]


def evaluate(polynomial, t):
    return sum(c * prod(map(pow, t, exponents)) for exponents, c in polynomial.items())


@pytest.mark.parametrize("order", [1, 2, 3, 6])
def test_a_model_holds_the_function(formulas, order):
    checked = 0
    for rng, f, g, box in cases(formulas, order, 150):
        with ctx.workprec(64):
            try:
                m = model(f, box, order)
            except NoBound:
                continue
            middle = {unpack(k, 2): above(c.mid()) for k, c in m.terms.items()}
            radius = above(m.remainder) + sum(above(c.rad()) for c in m.terms.values())
            low, high = below(m.span[0]), above(m.span[1])
        for x, t in points(rng, box):
            value = g(x)
            assert abs(value - real(F(evaluate(middle, t)))) <= real(radius) + SLACK, (f, box, x)
            assert real(low) - SLACK <= value <= real(high) + SLACK, (f, box, x)
        checked += 1
    assert checked > 90


def outside_a_domain(f, x):
    limited = [step for step in f.steps if step.meaning and step.meaning.domain.low is not None]
    with ctx.workprec(64):
        spans = intervals(f, [(c, c) for c in x])
    return not all(step.meaning.domain.holds(spans[step.arguments[0]]) for step in limited)


def test_values_and_ranges_hold_the_function(formulas):
    for rng, f, g, box in cases(formulas, 10, 60):
        low, high = value_range(f, box, splits=3)
        for x, _ in points(rng, box):
            try:
                a, b = value_at(f, x)
            except InputError:
                assert outside_a_domain(f, x)
                continue
            assert real(max(a, low)) - SLACK <= g(x) <= real(min(b, high)) + SLACK, (f, box, x)


def test_distance_lies_between_its_two_bounds(formulas):
    for rng, f, g, box in cases(formulas, 11, 100):
        centre, scale = [F(rng.randrange(5), 4), F(1, 3)], [F(1, 2), F(3)]
        p = {(rng.randrange(3), rng.randrange(3)): F(rng.randint(-9, 9), 7) for _ in range(3)}

        def gap(x, g=g, p=p, centre=centre, scale=scale):
            t = [(a - c) / s for a, c, s in zip(x, centre, scale, strict=True)]
            return abs(g(x) - real(F(evaluate(p, t))))

        seen = max(gap(x) for x, _ in points(rng, box))
        goal = F(float(seen)) * F(101, 100)
        found = distance(f, p, box, centre=centre, scale=scale, goal=goal, splits=8)
        assert found.upper is None or seen <= real(found.upper) + SLACK, (f, box)
        assert gap(found.point) >= real(found.lower) - SLACK, (f, box)
        assert all(low <= x <= high for x, (low, high) in zip(found.point, box, strict=True))


def test_a_patch_holds_the_function_on_each_cell(formulas):
    checked = 0
    for rng, f, g, box in cases(formulas, 13, 60):
        patch = Patch.of(f, box, {}, F(10**9))  # So coarse that its remainder counts.
        for _ in range(3 if patch else 0):
            shares = [sorted(F(k, 5) for k in rng.sample(range(6), 2)) for _ in box]
            cell = [
                tuple(a + s * (b - a) for s in ends)
                for (a, b), ends in zip(box, shares, strict=True)
            ]
            p = {(0, 0): F(float(g([(a + b) / 2 for a, b in cell]))), (1, 2): F(1, 999)}
            bound = above(patch.distance(p, F(1, 8), cell)) - F(1, 8)
            for x, t in points(rng, cell):
                assert abs(g(x) - real(F(evaluate(p, t)))) <= real(bound) + SLACK, (f, cell, x)
            checked += 1
    assert checked > 100


def test_a_patch_says_nothing_outside_its_box():
    patch = Patch.of(parse("sin(x11)", (1, 1)), [(F(0), F(1, 2))], {}, F(1))
    with pytest.raises(ValueError, match="not a part"):
        patch.distance({}, 0, [(F(1, 4), F(3, 4))])


def test_models_that_were_kept_are_those_of_the_same_side():
    f, seen = parse("sqrt(abs(x11-1/3))*exp(x12)+pi*sin(x11)", (1, 2)), {}
    sides = [(F(0), F(1, 2)), (F(1, 2), F(1)), (F(0), F(1))]
    for bits, order, *box in product([64, 80], [1, 3], sides, sides):
        with ctx.workprec(bits):
            kept, fresh = step_models(f, box, order, seen), step_models(f, box, order)
            assert repr(kept) == repr(fresh)


def test_the_modulus_bounds_every_move(formulas):
    checked = 0
    for rng, f, g, box in cases(formulas, 12, 100):
        delta = box[0][1] - box[0][0]
        try:
            bound = modulus(f, delta)
        except InputError:
            continue
        values = [g(x) for x, _ in points(rng, box)]
        assert max(values) - min(values) <= real(bound) + SLACK, (f, box)
        checked += 1
    assert checked > 60


@pytest.mark.parametrize("form", [*UNARY, *REMOVABLE])
def test_the_modulus_of_each_function_holds_and_shrinks(form):
    f, g = parse(form.format("x11"), (1, 1)), (UNARY | REMOVABLE)[form]
    if form in ("log({})", "{}^-0.5", "{}^-2"):
        with pytest.raises(InputError, match="x11 = 0"):
            modulus(f, F(1, 10))
        return
    for delta in F(1, 3), F(1, 1000), F(1, 10**12):
        bound = modulus(f, delta)
        for x in [F(k, 12) * (1 - delta) for k in range(13)]:
            assert abs(g(real(x + delta)) - g(real(x))) <= real(bound) + SLACK
    assert bound < 1e-3


@pytest.mark.parametrize("form", [*UNARY, *REMOVABLE])
def test_the_other_pieces_of_each_entry_agree_with_its_enclosure(form):
    f = parse(form.format("x11"), (1, 1))
    for x in F(3, 10), F(1, 2), F(1, 2) + F(1, 10**9), F(9, 10):
        with ctx.workprec(128):
            spans = intervals(f, [(x, x)])
            for step, (expected, _) in zip(f.steps, spans, strict=True):
                if step.meaning:
                    operands = [spans[a][0] for a in step.arguments]
                    exact = [sympy.Rational(above(u)) for u in operands]
                    found = [
                        step.meaning.value(*operands),
                        step.meaning.floats(*(np.array(float(u)) for u in operands)),
                        step.meaning.symbolic(*exact).evalf(30, maxn=500),
                    ]
                    assert list(map(float, found)) == pytest.approx(
                        [float(expected)] * 3, abs=1e-10
                    )


def test_an_entry_with_a_piece_missing_does_not_load():
    pieces = vars(FUNCTIONS["sin"])
    for missing in pieces:
        with pytest.raises(TypeError, match=missing):
            Operation(**{name: piece for name, piece in pieces.items() if name != missing})
    with pytest.raises(KeyError, match="sec"):
        Steps().apply("sec", (), "sec()")


@pytest.mark.parametrize("form", [*UNARY, *REMOVABLE])
def test_taylor_coefficients_are_mpmaths(form):
    found = taylor(parse(form.format("x11"), (1, 1)), [F(3, 10)], 5)
    for k, expected in enumerate(mp.taylor((UNARY | REMOVABLE)[form], mp.mpf(3) / 10, 5)):
        assert abs(real(found.get((k,), F(0))) - expected) <= 1e-17 * max(1, abs(expected))
