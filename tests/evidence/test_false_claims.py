"""No prover passes a claim that is false, undefined or empty."""

import math
import re
from fractions import Fraction

import mpmath
import pytest
import sympy
import z3
from hypothesis import given
from hypothesis import strategies as st

from lemmaformer import InputError
from lemmaformer.evidence import (
    ALL,
    Statement,
    all_of,
    at_most,
    below,
    close,
    equal,
    identity,
    mean_at_most,
    on_interval,
    probability_at_most,
    slope,
    smt,
)
from lemmaformer.network import block, relu, variables

x, y = sympy.symbols("x y", real=True)
n = sympy.Symbol("n", integer=True)
u, v = z3.Reals("u v")
ZERO = (x + 1) ** 2 - x**2 - 2 * x - 1
COMPARISONS = [equal, at_most, below, lambda a, b: close(a, b, within=1)]

small = st.integers(-9, 9)
nonzero = small.filter(bool)
polynomials = st.lists(small, min_size=1, max_size=4).map(
    lambda cs: sum(c * x**k for k, c in enumerate(cs))
)
wrappers = st.lists(
    st.sampled_from([lambda a: [a], lambda a: (a, a), lambda a: {0: a}, lambda a: {"k": a}]),
    max_size=3,
)


def passes(prover, *arguments, **options):
    try:
        return bool(prover(*arguments, **options))
    except InputError:
        return False


def wrapped(value, layers):
    for layer in layers:
        value = layer(value)
    return value


@given(small, wrappers, wrappers, st.sampled_from(COMPARISONS))
def test_no_container_hides_a_false_entry(a, left, right, compare):
    assert not passes(compare, wrapped(a + 2, left), wrapped(a, right))
    assert not passes(compare, wrapped(a + 2, left), wrapped(a, left))


@given(small, wrappers, st.sampled_from(COMPARISONS))
def test_no_entry_goes_uncompared(a, layers, compare):
    above = a + (compare is below)
    assert passes(compare, [a, wrapped(a, layers)], [above, above])
    assert not passes(compare, [wrapped([], layers), a], [5, above])
    assert not passes(compare, [5, a], [wrapped([], layers), above])


def test_dictionaries_are_compared_by_key():
    assert at_most({2: 100}, 5).status == equal({1: 2}, {1: 3}).status == "refuted"
    assert equal({1: 2, 3: 4}, {3: 4, 1: 2}) and at_most([[], [1]], 5)
    with pytest.raises(InputError, match="the key 3"):
        equal({1: 2}, {1: 2, 3: 4})
    with pytest.raises(InputError, match="dictionary"):
        equal({1: 2}, [1])


@given(polynomials, nonzero, small)
def test_polynomials_that_differ_are_never_equal(p, c, root):
    other = p + c * (x - root) ** 2 / 10**30
    assert identity(p, other, sizes=ALL).status == "refuted"
    assert smt(sympy.Eq(p, other, evaluate=False), sizes=ALL).status == "refuted"


@given(
    polynomials,
    st.sampled_from(
        [
            ZERO,
            sympy.sin(x) ** 2 + sympy.cos(x) ** 2 - 1,
            sympy.Max(x, y) + sympy.Min(x, y) - x - y,
        ]
    ),
)
def test_nothing_is_proved_by_dividing_by_zero(p, zero):
    assert not passes(identity, sympy.Mul(zero, 1 / zero, evaluate=False), p, sizes=ALL)
    assert not passes(identity, 1 / zero + p, 1 / zero + p, sizes=ALL)
    assert not passes(identity, sympy.log(zero) + p, sympy.log(zero) + p, sizes=ALL)


@given(small, st.sampled_from([lambda d: 1 / d, lambda d: d**-2, lambda d: v / (d * d)]))
def test_a_divisor_is_excluded_or_listed_or_no_pass(a, divide):
    quotient = divide(u - a)
    assert smt(quotient + 1 > quotient, given=[u > a], sizes=ALL).assumes == ()
    free = smt(quotient + 1 > quotient, sizes=ALL)
    assert free and len(free.assumes) == 1 and free.assumes[0].endswith("≠ 0")
    assert not smt(quotient + 1 > quotient, given=[u == a], sizes=ALL)
    assert not smt(quotient == 0, given=[u == a], sizes=ALL)
    assert not smt(v > 0, given=[u == a, quotient > 0, v > 1], sizes=ALL)


@pytest.mark.parametrize(
    ("outcome", "assumes"),
    [
        (lambda: identity((x**2 - y**2) / (x - y), x + y, sizes=ALL), ("x - y ≠ 0",)),
        (lambda: identity((x**2 - y**2) / (x - y), x + y, given=[x > y], sizes=ALL), ()),
        (lambda: identity((x**4 - 1) / (x**2 + 1), x**2 - 1, sizes=ALL), ()),
        (lambda: identity(sympy.tan(x) * sympy.cos(x), sympy.sin(x), sizes=ALL), ("cos(x) ≠ 0",)),
        (lambda: identity([1 / sympy.Max(x - 99, 0)] * 2, 1 / sympy.Max(x - 99, 0), sizes=ALL), 1),
        (lambda: identity(1 / sympy.Function("f")(x), 1 / sympy.Function("f")(x), sizes=ALL), 1),
        (lambda: smt(z3.Implies(u > 0, 1 / u > 0), sizes=ALL), ()),
        (lambda: smt(z3.Or(u == 0, u / u == 1), sizes=ALL), ()),
        (lambda: smt(z3.If(u == 0, 0, 1 / u) == 0, given=[u == 0], sizes=ALL), ()),
        (lambda: smt(z3.Sqrt(u) < z3.Sqrt(u) + 1, sizes=ALL), ("u ≥ 0",)),
        (lambda: smt(z3.Int("k") % z3.Int("m") + 1 > z3.Int("k") % z3.Int("m"), sizes=ALL), 1),
    ],
)
def test_a_true_claim_passes_and_lists_just_what_it_needs(outcome, assumes):
    found = outcome()
    assert found and (len(found.assumes) == 1 if assumes == 1 else found.assumes == assumes)


def test_an_assumed_divisor_reaches_the_reader(capsys):
    statement = Statement("a/b", title="T", parts={"values": "v"})
    outcome = all_of(identity(x, x, sizes=ALL), identity((x**2 + x) / x, x + 1, sizes=ALL))
    assert statement.claim("values", "t", outcome).assumes == ("x ≠ 0",)
    assert "[written proof] sympy\n    on trust: x ≠ 0" in capsys.readouterr().out


def test_hypotheses_of_an_identity_must_be_possible_and_bind_its_refutation():
    assert not identity(1 / x, 1 / x, given=[x > 1, x < 0], sizes=ALL)
    assert not identity(1 / x, 1 / x, given=[sympy.Eq(x, 0)], sizes=ALL)
    assert identity(abs(x), x, given=[x > 0], sizes=ALL).status == "undecided"
    assert identity(abs(x), x, given=[x < 0], sizes=ALL).status == "refuted"


@given(st.integers(9, 40), st.sampled_from([float, mpmath.mpf]))
def test_a_rounded_float_proves_no_identity(digits, kind):
    tiny = 10.0**-digits
    assert not identity(kind(math.sin(tiny)), kind(tiny), sizes=ALL)
    assert identity(kind(math.cos(tiny)), 1, sizes=ALL).evidence == "sample"


def test_a_float_that_is_what_it_shows_still_passes():
    assert identity(0.5, Fraction(1, 2), sizes=ALL)


@given(small, polynomials)
def test_an_empty_range_proves_nothing(a, p):
    assert not passes(smt, n + x > p, given=[n > a, n < a + 1], sizes=ALL)
    assert not passes(smt, n + x > p, given=[sympy.Eq(2 * n, 2 * a + 1)], sizes=ALL)
    assert not smt(z3.Int("k") > 99, given=[z3.Int("k") > a, z3.Int("k") < a + 1], sizes=ALL)
    for goal in (
        z3.Implies(z3.And(u > a, u < a), v > 5),
        z3.Implies(u > a, z3.Implies(u < a, v > 5)),
        z3.ForAll([u], z3.Implies(u * u < 0, v > 5)),
        [v * v >= 0, z3.Implies(u * u < 0, v > 5)],
        sympy.Implies(sympy.And(n > a, n < a + 1), x > 5),
    ):
        assert not smt(goal, sizes=ALL)
    assert not smt(z3.Implies(u < a, v > 5), given=[u > a], sizes=ALL)


@pytest.mark.parametrize(
    ("declared", "true", "false", "refutation"),
    [
        ({"even": True}, lambda k: k * k >= 6 * k - 8, lambda k: (k - 4) ** 2 > 3, "k = 4"),
        ({"odd": True}, lambda k: k * k >= 8 * k - 15, lambda k: (k - 5) ** 2 > 3, "k = 5"),
        ({"prime": True}, lambda k: (k - 9) ** 2 > 3, lambda k: (k - 10) ** 2 > 3, "k = 11"),
    ],
)
def test_a_refutation_is_all_that_its_symbol_was_declared(declared, true, false, refutation):
    k = sympy.Symbol("k", **declared)
    with pytest.raises(InputError, match="all that k was declared"):
        smt(true(k), sizes=ALL)
    assert smt(false(k), sizes=ALL).refutation == refutation
    assert smt(k * x >= 2 * x, given=[x > 0, k > 2], sizes=ALL)


def test_a_symbol_that_is_not_real_is_refused():
    k = sympy.Symbol("k", imaginary=True)
    with pytest.raises(InputError, match="k is not real"):
        smt(sympy.Ne(k**2 + x**2, -1), sizes=ALL)


@given(nonzero, st.fractions(0, 1, max_denominator=10**6))
def test_one_network_gives_no_general_proof_and_hides_no_spike(height, place):
    (t,) = variables(1)
    s = (t - place) * 10**12
    spike = block([t], [height * (relu(s + 1) - 2 * relu(s) + relu(s - 1))])
    assert on_interval(spike, 0, 1, within="1/2", sizes=ALL).status == "refuted"
    assert on_interval(spike, 0, 1, within=9, sizes=ALL).evidence == "proof-at-size"
    assert not passes(on_interval, spike, 1, 0, sizes=ALL)


@given(nonzero)
def test_sampling_passes_nothing_false_or_empty(k):
    xs = [2, 4, 8]
    assert not slope(xs, [Fraction(t) ** k for t in xs], expected=0, within=0.5)
    assert not mean_at_most([k] * 100, k - 1, spread=1)
    assert not probability_at_most([True] * abs(k), 0.99)
    assert not passes(mean_at_most, [], k, spread=1)
    assert not passes(mean_at_most, [math.nan], k, spread=1)


r, t = sympy.Symbol("r", real=True), sympy.Symbol("t", real=True)
a, k = sympy.Symbol("a", positive=True), sympy.Symbol("k", integer=True)
N = sympy.Symbol("N", integer=True, positive=True)


@pytest.mark.parametrize(
    ("goal", "hypotheses", "why"),
    [
        (r + 1e-20 * r <= r, [r > 0], "sympy turned a goal into True"),
        (r + 1e-20 * r > r, [r > 0], "sympy turned a goal into False"),
        ([x >= x - y**2, r + 1e-20 * r <= r], [r > 0], "sympy turned"),
        (r + 1e-20 * r <= r + x, [r > 0, x >= 0], "has a float"),
        (x <= r, [x <= r + 1e-20 * r], "has a float"),
        (u * (1 / 3) < u / 3, [u > 0], r"0.3333333333333333 looks like a rounded float.*z3.Q"),
        (3 * u < 1, [u == 1 / 3], "rounded float"),
        (u * u > 2, [u == math.sqrt(2)], "rounded float"),
        (z3.ForAll([u], u + (0.1 + 0.2) > u + 0.3), [], "rounded float"),
        (z3.If(u > 0, 1, 0) / 2 == 0, [], "rounds .* down.*ToReal"),
        (u == 0, [u == z3.IntVal(1) / 2], "both sides are integers"),
    ],
)
def test_a_formula_that_was_changed_on_its_way_is_refused(goal, hypotheses, why):
    with pytest.raises(InputError, match=why):
        smt(goal, given=hypotheses, sizes=ALL)


def test_exact_numbers_pass_however_long_they_are():
    assert smt(u * z3.Q(1, 3) == u / 3, sizes=ALL) and smt(0.1 * u * 10 == u, sizes=ALL)
    assert smt(u * 2.0**-20 * 2**20 == u, sizes=ALL)
    assert smt(x * sympy.Rational("0.3333333333333333") < x / 3, given=[x > 0], sizes=ALL)
    assert smt(z3.ToReal(z3.If(u > 0, 1, 0)) / 2 == 0, sizes=ALL).status == "refuted"


@pytest.mark.parametrize(
    ("left", "right", "why"),
    [
        (sympy.Integral(t**-2, (t, -a, a)), -2 / a, "pole"),
        (sympy.Integral(a**-2, (a, -1, 1)), -2, "pole"),
        (sympy.Integral(1 / (t - x), (t, 0, 1)), None, "pole"),
        (sympy.Integral(1 / sympy.cos(t) ** 2, (t, 0, sympy.pi)), 0, "pole"),
        (sympy.Integral(1 / (t - x) ** 2, (t, 0, 1), (x, 0, 1)), None, "pole"),
        (sympy.Integral(1 / t, (t, 0, a)), None, "converge"),
        (sympy.Integral(sympy.sin(t), (t, 0, sympy.oo)), None, "converge"),
        (sympy.Sum((-1) ** k, (k, 0, sympy.oo)), None, "pole|converge"),
        (sympy.Sum(1 / k, (k, 1, sympy.oo)), None, "converge"),
        (sympy.Sum(1 / (k * (k + 1)), (k, -3, N)), -1 / (N + 1) - Fraction(1, 3), "pole"),
        (sympy.Limit(sympy.sin(1 / t), t, 0), None, "exist"),
        (sympy.Derivative(abs(x), x), sympy.sign(x), "kink"),
        (sympy.Piecewise((0, r > 100)), 0, "no value unless r > 100"),
        (x + sympy.Piecewise((0, r > 0), (0, r < 0)), x, "no value unless"),
        (sympy.Integral(sympy.Piecewise((0, t > 0)), (t, -1, 1)), 0, "no value unless"),
    ],
)
def test_what_has_no_value_equals_nothing_not_even_itself(left, right, why):
    found = identity(left, left if right is None else right, sizes=ALL)
    assert found.status == "undecided" and re.search(why, found.detail)


@pytest.mark.parametrize(
    ("left", "right", "hypotheses"),
    [
        (sympy.Integral(t**-2, (t, a, 2 * a)), 1 / (2 * a), []),
        (sympy.Integral(1 / sympy.sqrt(t), (t, 0, 1)), 2, []),
        (sympy.Integral(sympy.exp(-a * t), (t, 0, sympy.oo)), 1 / a, []),
        (sympy.Sum(k**-2, (k, 1, sympy.oo)), sympy.pi**2 / 6, []),
        (sympy.Sum(1 / sympy.factorial(k), (k, 0, sympy.oo)), sympy.E, []),
        (sympy.Limit(sympy.sin(t) / t, t, 0), 1, []),
        (sympy.Piecewise((0, r > 100)), 0, [r > 101]),
    ],
)
def test_what_has_a_value_passes_with_nothing_on_trust(left, right, hypotheses):
    found = identity(left, right, given=hypotheses, sizes=ALL)
    assert found and found.assumes == ()
