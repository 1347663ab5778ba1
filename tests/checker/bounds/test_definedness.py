"""Limits are taken, poles and jumps are refused, and no missing value is read as 0 in silence."""

import math
from fractions import Fraction as F

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lemmaformer import InputError, approximate, certify_network
from lemmaformer.checker.bounds import require_defined, value_at
from lemmaformer.checker.bounds.tokens import at_token
from lemmaformer.checker.language.parser import parse
from lemmaformer.checker.language.variables import read_domain
from lemmaformer.network import Embedding, block, compose, variables

ZERO = compose(Embedding.identity(1, 1), block(variables(1), [0]))


def read(text, box):
    return parse(text, read_domain(variables=box.split()))


@pytest.mark.parametrize(
    ("text", "box", "place", "limit"),
    [
        ("sin(x)/x", "x=-3:3", [0], 1),
        ("(exp(x)-1)/x", "x=-1:2", [0], 1),
        ("log((x+3)/4)/(x-1)", "x=0:2", [1], 1 / 4),
        ("sin(a-b)^2/(a-b)^2", "a=0:3 b=1:5", [2, 2], 1),
        ("(1-cos(x))/x^2", "x=-1:2", [0], 1 / 2),
        ("(sin(x)-x+x^3/6)/x^5", "x=-1:1", [0], 1 / 120),
        ("x/(exp(x)-1)", "x=-9:9", [0], 1),
        ("sin(pi*x)/(x-1)", "x=0:4", [1], -math.pi),
        ("sin(3*x)/sin(x)", "x=-1:4", [F(math.pi)], 3),
        ("(x^2-1)/(x^3-1)", "x=0:3", [1], 2 / 3),
        ("(1/x-1/3)/(x-3)", "x=1:4", [3], -1 / 9),
        ("(x^2-y^2)/(x+y)", "x=0:3 y=-1:0", [1, -1], 2),
        ("(x^2-y^2)/(x-y)", "x=0:3 y=0:1", [1, 1], 2),
        ("sin(n*t/2)^2/sin(t/2)^2", "n=1:5 t=-1:1", [3, 0], 9),
        ("sin(x)*sin(2*y)/(x*y)", "x=-1:1 y=-1:2", [0, 0], 2),
        ("(a-b)/log(a/b)", "a=1:2 b=1:2", [2, 2], 2),
        ("((1+x)^(1/3)-1)/x", "x=-0.5:1", [0], 1 / 3),
        ("(1-cos(sqrt(x)))/x", "x=0:1", [0], 1 / 2),
        ("1/tanh(x)-1/x+1", "x=-5:5", [0], 1),
        ("(1+x)^(1/x)", "x=-0.5:1", [0], math.e),
        ("x*log(x)+1", "x=0:2", [0], 1),
        ("x^x", "x=0:1", [0], 1),
        ("x*log(x)^2+1", "x=0:1", [0], 1),
        ("x*log(abs(x))+1", "x=-1:2", [0], 1),
        ("p*(log(p)-log(q))+q", "p=0:1 q=0.1:1", [0, 1], 1),
        ("1-p*log(p)-(1-p)*log(1-p)", "p=0:1", [1], 1),
    ],
)
def test_a_removable_singularity_takes_its_limit_and_changes_no_other_value(
    text, box, place, limit
):
    f = read(text, box)
    assert require_defined(f) == ()
    assert list(map(float, value_at(f, list(map(F, place))))) == pytest.approx([limit] * 2)
    for shares in [F(1, 7), F(4, 5)], [F(10, 11), F(2, 7)]:
        point = f.domain.from_cube(shares[: f.dimension])
        names = vars(math) | dict(zip(f.domain.names, map(float, point), strict=True))
        assert float(value_at(f, point)[0]) == pytest.approx(eval(text.replace("^", "**"), names))


@pytest.mark.parametrize(
    ("text", "box", "place"),
    [
        ("sin(x)/x^2", "x=-1:1", "x = 0"),
        ("cos(x)/x", "x=-1:1", "x = 0"),
        ("(sin(x)+1e-50)/x", "x=-1:1", "x = 0"),
        ("sin(x)/(x-3.14159265358979323846)", "x=3:4", "x = 3.14159"),
        ("sin(x)/x + 1/(x-1)", "x=-1:2", "x = 1"),
        ("abs(x-2)/(x-2)", "x=1:4", "x = 2"),
        ("sqrt(x^2)/x", "x=-1:1", "x = 0"),
        ("relu(x)/x", "x=-1:1", "x = 0"),
        ("atan(1/x)", "x=-1:1", "x = 0"),
        ("x*y/(x^2+y^2)", "x=-1:1 y=-1:1", "x = 0, y = 0"),
        ("log(x)/x", "x=0:1", "x = 0"),
        ("x*log(x)", "x=-1:1", "x = -1"),
        ("sqrt(x)/sqrt(x)", "x=-1:1", "x = -1"),
        ("asin(x)", "x=0:2", "x = 2"),
        ("1/(x-1000000.25)", "x=1e6:1000001", "x = 1000000.25"),
        ("1/(x-3e-20)", "x=0:1e-19", "x = 3e-20"),
    ],
)
def test_a_pole_or_a_jump_is_refused_with_its_place(text, box, place):
    with pytest.raises(InputError, match=f"undefined.* {place}\\."):
        require_defined(read(text, box))


def test_limits_are_taken_inside_a_sum_over_tokens():
    f = parse("mean(sin(x1_t-x1_k)/(x1_t-x1_k))", (1, 2))
    assert require_defined(f) == ()
    low, _ = value_at(at_token(f, 0), [F(0), F(1)])
    assert float(low) == pytest.approx((1 + math.sin(1)) / 2)


def test_a_pole_that_only_unrelated_tokens_would_have_is_none():
    assert require_defined(parse("1/(0.5+mean(x1_k)-x1_t/2)", (1, 2))) == ()


@pytest.mark.parametrize(
    ("text", "box"),
    [("sqrt(x-0.1)", "x=0.1:1"), ("asin(x/3)", "x=-3:3"), ("sqrt(x^2-x+0.3)", "x=0:1")],
)
def test_a_sign_that_can_be_proved_leaves_no_condition(text, box):
    assert require_defined(read(text, box)) == ()


def dip(place, depth):
    """0, but for a dip to -1000 that is too narrow for any search."""
    return f"(1000*min(0,1e{depth}*abs(x11-{place})-1))"


PLACES = st.fractions(F(1, 50), F(49, 50), max_denominator=99)
DEPTHS = st.integers(30, 200)


def outcome(target):
    try:
        return certify_network(ZERO, target, eps=1, timeout=1)
    except InputError:
        return None


def test_a_power_with_a_whole_exponent_keeps_its_negative_base():
    target = dip("1/3", 60) + "^sqrt(4)"
    low, high = value_at(parse(target, (1, 1)), [F(1, 3)], bits=400)
    assert low <= 10**6 <= high < 10**6 + 1
    assert not outcome(target)


@settings(max_examples=8)
@given(
    PLACES, DEPTHS, st.sampled_from(["sqrt(2)^2", "log(e^2)", "2*sin(pi/2)", "27^(1/3)", "pi/pi"])
)
def test_no_bound_is_proved_past_an_exponent_that_may_be_whole(place, depth, exponent):
    target = f"{dip(place, depth)}^({exponent})"
    assert not outcome(target)
    with pytest.raises(InputError):
        approximate(target, shape="1x1", eps=1)


@settings(max_examples=8)
@given(PLACES, DEPTHS, st.sampled_from(["sqrt({})", "{}^pi", "{}^1.5", "acos(1-{})"]))
def test_a_missed_hole_is_refused_or_named_in_the_proof(place, depth, form):
    proof = outcome(form.format(dip(place, depth)))
    assert not proof or (proof.conditions and "where the target is defined" in str(proof))


@pytest.mark.parametrize("construction", ["formula", "compact", "paper"])
def test_an_unproved_sign_stands_in_the_result(cli, tmp_path, construction):
    target, file = "sqrt(sin(pi*x11))", tmp_path / "f.json"
    network = approximate(target, shape="1x1", eps=0.4, construction=construction)
    assert network.meta["approximation"]["conditions"] == ["sin(pi*x11) >= 0"]
    assert "where the target is defined" in network.meta["approximation"]["guarantee"]
    if construction != "paper":
        options = ["--shape", "1x1", "--eps", "0.4"]
        built = cli("approximate", target, *options, "--construction", construction, "-o", file)
        for run in built, cli("certify", file, target, *options, "--jobs", "1"):
            assert run.status == 0
            assert "where the target is defined" in run.out
            assert "sin(pi*x11) >= 0" in run.out


@pytest.mark.parametrize(
    "text",
    [
        "x*(0*log(x))",
        "log(x)^0",
        "(1/x)*(0*sqrt(x))*x",
        "(1/x)*(0*asin(2*x))*sqrt(abs(2*x))*x",
        "x^x",
        "x*log(x)^2",
    ],
)
def test_a_part_without_a_value_does_not_cancel_and_is_named(text):
    with pytest.raises(InputError, match=r"^\S+ is (unbounded or )?undefined"):
        require_defined(parse(text, read_domain(variables={"x": (-1, 1)})))
