import math
from fractions import Fraction as F

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from lemmaformer import InputError, LimitError
from lemmaformer.checker.bounds import value_at
from lemmaformer.checker.bounds.tokens import at_token
from lemmaformer.checker.language.parser import MAX_LENGTH, MAX_NESTING, parse, parse_targets
from lemmaformer.checker.language.variables import read_domain
from lemmaformer.network.shape import parse_shape

POINT = [F(1, 2), F(1, 4), F(3, 4), F(1)]


def value(source):
    low, _ = value_at(parse(source, (2, 2)), POINT)
    return float(low)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x11 + 10*x12 + 100*x21 + 1000*x2_2", 1078),
        ("-x11^2", -0.25),
        ("2^3^2", 512),
        ("2**-x22", 0.5),
        ("1 - 2 - 3", -4),
        ("8/4/2", 1),
        ("1/2*x11", 0.25),
        ("- -+x11", 0.5),
        ("(-x11)^3", -0.125),
        ("x11^0", 1),
        ("x12^0.5 + x12^-1.5", 8.5),
        ("1e2 + .5E-1 + 3.", 103.05),
        ("e^2 * pi", math.e**2 * math.pi),
        (" −2×π·x11\n", -math.pi),
        ("max(x11, x21, x12) - min(x22, x12)", 0.5),
        ("abs(x12 - x21)", 0.5),
        *(
            (f"{name}(x21)", getattr(math, name)(0.75))
            for name in ("sin", "cos", "tan", "atan", "exp", "log", "sqrt", "tanh")
        ),
        *(
            (f"{name}(x21)", getattr(math, name.replace("arc", "a"))(0.75))
            for name in ("asin", "acos", "sinh", "cosh", "erf", "arcsin", "arccos", "arctan")
        ),
        ("ln(x21)", math.log(0.75)),
        ("sigmoid(x21)", 1 / (1 + math.exp(-0.75))),
        ("softplus(x21)", math.log(1 + math.exp(0.75))),
        ("relu(x21) + relu(-x11)", 0.75),
        ("(-x11)^sqrt(4)", 0.25),
    ],
)
def test_values(text, expected):
    assert value(text) == pytest.approx(expected, rel=1e-14)


def test_decimals_are_exact():
    (step,) = parse("0.1 + 0.2 - 0.3", (1, 1)).steps
    assert (step.operation, step.value) == ("number", 0)


def test_variables_are_numbered_row_by_row_also_past_nine():
    assert parse("x1_10 + x2_1 + x23", (2, 12)).variables == (9, 12, 14)


def test_names_may_be_greek_or_those_of_constants_and_functions():
    names = {"θ": "1:2", "e": "2:3", "mean": "3:4", "x1": "4:5", "lambda": "5:6"}
    f = parse("θ + 10*e + 1e2*mean + 1e3*x1 + 1e4*lambda", read_domain(variables=names))
    assert value_at(f, [F(k) for k in range(1, 6)]) == (54321, 54321)


def test_entries_and_features_keep_their_places():
    found = read_domain(shape="2x2", variables=["x2_k=5:6", "x12=2:3"], domain="-1:1")
    assert (found.box, found.names) == (((-1, 1), (2, 3), (5, 6), (5, 6)), None)
    assert read_domain(variables=["x12=2:3", "x11=0:1"]).shape == (1, 2)


@pytest.mark.parametrize(
    ("text", "written_out"),
    [
        ("x2_t - mean(x1_k)", "x22 - (x11+x12)/2"),
        ("sum(x1_k*x2_t) + sum(x11)", "(x11+x12)*x22 + 2*x11"),
        ("max(x1_k) - min(x2_k - x1_t)", "max(x11,x12) - min(x21,x22) + x12"),
        ("sum(x1_k * sum(x2_k))", "(x11+x12)*(x21+x22)"),
        (
            "softmean(x1_t*x1_k, x2_k)",
            "(exp(x12*x11)*x21 + exp(x12^2)*x22) / (exp(x12*x11) + exp(x12^2))",
        ),
    ],
)
def test_what_tokens_mean(text, written_out):
    low, _ = value_at(at_token(parse(text, (2, 2)), 1), POINT)
    assert float(low) == pytest.approx(value(written_out), rel=1e-14)


def test_sympy_expressions_are_read_by_their_text():
    x, y = sympy.symbols("x11 x12")
    f = sympy.Max(x, y) * sympy.E + abs(y - x) + sympy.Min(x, y) ** sympy.Rational(3, 2) + 0.1
    assert value(f) == pytest.approx(float(f.subs({x: 0.5, y: 0.25})), rel=1e-14)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("x11.__class__", "not allowed"),
        ("print(1)", "unknown function 'print'"),
        ("x11[0]", "not allowed"),
        ("x11 < 1", "not allowed"),
        ("x", "unknown variable 'x'"),
        ("x31", "x11 to x22"),
        ("x10", "unknown variable"),
        ("x111", "unknown variable"),
        ("2x11", "an operator is missing before 'x11' at character 2"),
        ("x11(1-x11)", "'\\*' is missing after x11"),
        ("0,5*x11", "Write decimals with a point"),
        ("sin x11", "needs brackets"),
        ("sin(x11, 1)", "one argument, not 2"),
        ("max(x11)", "two or more"),
        ("(x11", "ends where '\\)' should follow"),
        ("x11)", "Check the operators and brackets"),
        ("x11 +", "ends where"),
        ("x11/(1-1)", "divides by zero"),
    ],
)
def test_mistakes_are_named(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text, (2, 2))


@pytest.mark.parametrize(
    ("within", "past"),
    [
        ("x11".ljust(MAX_LENGTH), "x11".ljust(MAX_LENGTH + 1)),
        tuple("(" * k + "x11" + ")" * k for k in (MAX_NESTING, MAX_NESTING + 1)),
        tuple("x11^" * k + "2" for k in (MAX_NESTING, MAX_NESTING + 1)),
        ("x11^1000", "x11^1001"),
        ("1e1000", "1e1001"),
        ("9^9", "9^9^9"),
        ("99^1000", "(99^1000)^2"),
    ],
    ids=["length", "brackets", "powers", "exponent", "number", "tower", "result"],
)
def test_limits(within, past):
    assert parse(within, (1, 1)).steps
    with pytest.raises(LimitError):
        parse(past, (1, 1))


def test_a_long_sum_needs_no_nesting():
    assert value("+".join(["x11"] * 2000)) == 1000


@given(
    st.lists(st.sampled_from([*"+-*/^(),. 019e_", "x11", "x1", "sin", "max", "pi"]), max_size=12)
)
def test_any_text_is_read_or_refused(pieces):
    try:
        assert parse("".join(pieces), (1, 1)).steps
    except InputError as error:
        assert str(error).endswith(".")


def test_there_is_one_target_or_one_an_entry():
    assert len(parse_targets(["x11"] * 6, (2, 3))) == 6
    with pytest.raises(InputError, match="Give one, or 6 row by row"):
        parse_targets(["x11"] * 3, (2, 3))


@pytest.mark.parametrize("shape", ["2x3", " 2 X 3 ", "2×3", (2, 3), [2, 3]])
def test_shapes(shape):
    assert parse_shape(shape) == (2, 3)


@pytest.mark.parametrize("shape", ["2", "0x3", "2x-3", "2x3x4", (2.5, 3), None])
def test_bad_shapes(shape):
    with pytest.raises(InputError, match="cannot read the shape"):
        parse_shape(shape)
