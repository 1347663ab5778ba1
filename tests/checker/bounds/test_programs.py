"""Expressions as programs: how they are written down, written out, surveyed and rewritten."""

import math
from fractions import Fraction as F

import pytest

from lemmaformer import InputError, LimitError
from lemmaformer.checker.bounds import definedness, ranges, require_defined, tokens, value_at
from lemmaformer.checker.bounds.definedness import proviso, survey
from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.expression import Steps
from lemmaformer.checker.bounds.tokens import at_token, entries
from lemmaformer.checker.language.parser import parse
from lemmaformer.checker.language.variables import read_domain


def read(text, box="x=0:1 y=0:1"):
    return parse(text, read_domain(variables=box.split()))


def written(f, index=-1):
    """The program in prefix form, which shows every step."""
    step = f.steps[index]
    if not step.arguments:
        return str(step.value) if step.operation == "number" else step.text
    name = step.operation + (str(step.value) if step.value else "")
    return f"{name}({' '.join(written(f, a) for a in step.arguments)})"


def texts(f):
    return {step.text for step in f.steps if step.arguments}


@pytest.mark.parametrize(
    ("text", "program"),
    [
        ("x*x", "power2(x)"),
        ("x/y", "*(x power-1(y))"),
        ("x^-3", "power-3(x)"),
        ("x^1000", "power1000(x)"),
        ("x^y", "exp(*(y log(x)))"),
        ("x^pi", "root(x pi)"),
        ("sqrt(x)", "root(x 1/2)"),
        ("relu(x)", "max(x 0)"),
        ("(2/3)^-2 + 0^0 + 0^2", "13/4"),
        ("sqrt(9/4) + cos(0) + sin(0) + abs(-2)", "9/2"),
        ("sqrt(2)", "root(2 1/2)"),
        ("sqrt(-4)", "root(-4 1/2)"),
        ("log(0)", "log(0)"),
        ("(2^1000)^6.5", str(2**6500)),
        ("(2^1000)^7.5", f"root({2**1000} 15/2)"),
        ("(2^-1000)^6.5", f"1/{2**6500}"),
        ("(2^-1000)^7.5", f"root(1/{2**1000} 15/2)"),
    ],
    ids=lambda text: text[:20],
)
def test_a_program_has_few_operations_and_folds_only_exact_constants(text, program):
    f = read(text, "x=1:2 y=1:2")
    assert written(f) == program and f.text == text
    assert f.steps[-1].operation == "number" or texts(f) == {text}
    assert all(step.text == str(step.value) for step in f.steps if step.operation == "number")


def test_numbers_past_the_limits_are_refused():
    steps = Steps()
    assert steps.number(10**2000) != steps.number(F(1, 10**2000))
    for value in -(10**2000) - 1, F(1, 10**2000 + 1):
        with pytest.raises(LimitError, match="2,000 digits"):
            steps.number(value)
    with pytest.raises(LimitError, match=r"x\^-1001 .* 1,000"):
        read("x^-1001")
    with pytest.raises(InputError, match=r"x/0 divides by zero"):
        read("x/0")
    with pytest.raises(InputError, match=r"x1_t .*at_token"):
        value_at(parse("x1_t", (1, 2)), [F(0)] * 2)


def test_a_function_on_the_cube_keeps_its_values_its_names_and_its_words():
    f = read("sin(x)/x + y^2", "x=-1:3 y=2:5")
    g = f.on_cube()
    assert g.scaled and g.on_cube() is g and (g.text, g.domain) == (f.text, f.domain)
    assert texts(g) == texts(f) | {"x", "y"} and list(g.box) == [(0, 1)] * 2
    assert float(value_at(g, [F(3, 4), F(1, 3)])[0]) == pytest.approx(math.sin(2) / 2 + 9)
    assert g.describe([F(3, 4), F(1, 3)]) == f.describe([F(2), F(3)]) == "x = 2, y = 3"
    plain = parse("x11", (1, 1))
    assert plain.on_cube() is plain and plain.part(0, "other").text == "other"


@pytest.mark.parametrize(
    ("box", "x", "shown"),
    [
        ("x=0:1", F(1, 3), "0.333333"),
        ("x=0:1", F(1, 3000000), "3.33e-07"),
        ("x=1000:1001", 1000 + F(1, 3), "1000.33333"),
        ("x=1e30:2e30", 10**30 * F(4, 3), "1.33333e+30"),
        ("x=0:1e30", 10**24 * F(1, 3), "3.333e+23"),
        ("x=1:1.000000000000000000000000000001", 1 + F(1, 3 * 10**30), "1." + "0" * 30 + "3333"),
    ],
)
def test_a_place_has_six_digits_of_its_side(box, x, shown):
    assert F(read("x", box).describe([x]).removeprefix("x = ")) == F(shown)


TOKENS = [
    ("x2_t", "x22"),
    ("sum(x2_k)", "+(+(x21 x22) x23)"),
    ("mean(x1_k*x2_t)", "*(1/3 +(+(*(x11 x22) *(x12 x22)) *(x13 x22)))"),
    ("max(x1_k)", "max(max(x11 x12) x13)"),
    ("min(x1_k)", "min(min(x11 x12) x13)"),
    (
        "softmean(x1_k,x2_k)",
        "*(+(+(*(exp(x11) x21) *(exp(x12) x22)) *(exp(x13) x23)) "
        "power-1(+(+(exp(x11) exp(x12)) exp(x13))))",
    ),
]


@pytest.mark.parametrize(("text", "program"), TOKENS)
def test_a_reduction_is_written_out(text, program):
    f = parse(text, (2, 3))
    g = at_token(f, 1)
    assert (written(g), g.text, g.domain) == (program, text, f.domain) and at_token(g, 0) is g
    assert texts(g) <= texts(f) and f.steps[-1].tokens == ({"t"} if "_t" in text else set())
    assert set(f.variables) == {i for t in range(3) for i in at_token(f, t).variables}


def test_entries_run_row_by_row_up_to_a_limit(monkeypatch):
    own, other, whole, plain = (parse(t, (2, 2)) for t in ["x1_t", "x2_t", "sum(x1_k)", "x11+x12"])
    assert [*map(written, entries([own]))] == ["x11", "x12"] and len(entries([whole])) == 1
    assert [*map(written, entries([own, own, other, other]))] == ["x11", "x12", "x21", "x22"]
    monkeypatch.setattr(tokens, "MAX_STEPS", 4)
    assert len(entries([whole, own, plain, plain])) == 4
    with pytest.raises(LimitError, match=r"2 tokens.* 5 operations.* 4\."):
        entries([whole, own, own, plain])


def test_a_survey_gives_each_feature_and_reduction_a_variable():
    box = tuple((F(a), F(b)) for a, b in [(1, 2), (-1, 0), (3, 4), (2, 7)])
    found = survey(parse("sum(x1_k*x2_t) + softmean(x1_k,x2_k)", Domain((2, 2), box)))
    plain = found.plain
    assert found.fault is None and plain.domain.shape == (1, 9) and not plain.has_tokens
    assert dict(zip(plain.domain.names[3:], plain.box[3:], strict=True)) == {
        "x22": (2, 7),
        "x1_k": (-1, 2),
        "x2_t": (2, 7),
        "sum(x1_k*x2_t)": (-14, 28),
        "x2_k": (2, 7),
        "softmean(x1_k,x2_k)": (2, 7),
    }
    assert plain.variables == (6, 8) and found.spans[-1] == (-12, 35)
    assert all(step.tokens == frozenset() for step in plain.steps)
    assert [s.variables for s in plain.steps if s.operation == "*"] == [{4, 5}]


@pytest.mark.parametrize(
    ("text", "box", "conditions"),
    [
        ("sqrt(x-0.1)", "x=0.1:1", []),
        ("sqrt(x^2-0.01)", "x=0.1:1", []),
        ("sqrt(x^1-0.1)", "x=0.1:1", []),
        ("sqrt(1/x-0.1)", "x=1:10", ["1/x-0.1 >= 0"]),
        ("asin(x/3)", "x=-3:3", []),
        ("sqrt(x^2-x+0.3)", "x=0:1", []),
        ("asin(3.9*x*(1-x))", "x=0:1", []),
        ("sqrt(x*y-x+0.01+(1-y)*x)", "x=0:1 y=0:9", []),
        ("sqrt(x-0.1)+sqrt(sin(pi*x))", "x=0.1:1", ["sin(pi*x) >= 0"]),
        ("asin(x/pi)", "x=0:3", []),
        ("asin(x*pi/pi)", "x=-1:1", ["x*pi/pi >= -1", "x*pi/pi <= 1"]),
        ("acos(x*pi/pi)", "x=0:1", ["x*pi/pi <= 1"]),
        ("x+sqrt(pi-pi)", "x=0:1", ["pi-pi >= 0"]),
        ("sqrt(min((x^1000)^3,0)+x-0.1)", "x=0.1:1", ["min((x^1000)^3,0)+x-0.1 >= 0"]),
    ],
)
def test_the_conditions_that_stay_open_after_a_bounded_search(monkeypatch, text, box, conditions):
    boxes, cover = [], ranges.cover
    monkeypatch.setattr(definedness, "EFFORT", 6000)
    monkeypatch.setattr(ranges, "cover", lambda f, box: boxes.append(box) or cover(f, box))
    found = require_defined(read("1", box), read(text, box))
    assert found == tuple(conditions)
    assert len(boxes) <= 2 * 2 * 6000 // 32


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("sqrt(x-y+2.9)", "x = 0, y = 3"),
        ("sqrt(y-x)", "x = 1, y = 0"),
        ("asin(x/2-y/5+0.6)", "x = 1, y = 0"),
        ("asin(x/2-y/5-0.5)", "x = 0, y = 3"),
        ("sqrt((x-0.5)^2-0.01)", "x = 0.5"),
        ("sqrt(abs(x-0.375)-0.01)", "x = 0.375"),
    ],
)
def test_a_point_past_an_end_is_found(text, place):
    with pytest.raises(InputError, match=f"undefined.* at {place}\\."):
        require_defined(read(text, "x=0:1 y=0:3"))


def test_every_token_is_checked_unless_all_are_alike(monkeypatch):
    seen = []
    monkeypatch.setattr(ranges, "EFFORT", 600)
    monkeypatch.setattr(definedness, "at_token", lambda f, t: seen.append(t) or at_token(f, t))
    related, unit, wide = "1/(0.5+mean(x1_k)-x1_t/2)", (F(0), F(1)), (F(0), F(2))
    for text, box, checked in [
        (related, [unit, unit, wide, wide], [0]),
        (related, [unit, unit, unit, wide], [0, 1]),
        (related + "+x21", [unit] * 4, [0, 1]),
        ("1/(0.5+mean(x1_k)-x11/2)", [unit] * 4, [0]),
    ]:
        seen.clear()
        assert require_defined(parse(text, Domain((2, 2), tuple(box)))) == () and seen == checked
    with pytest.raises(InputError, match="x12"):
        require_defined(parse("1/(0.5+x1_t-x11)", (1, 2)))


def test_a_proviso_lists_its_conditions():
    assert proviso([]) == "" and "a >= 0 and b <= 1 " in proviso(["a >= 0", "b <= 1"])


LIMITS = [
    ("sin(x)/x", "x=-1:2", 0, 1),
    ("x/x", "x=-1:2", 0, 1),
    ("x^3/x", "x=-1:2", 0, 0),
    ("(x+x^2)/x", "x=-1:2", 0, 1),
    ("(2*x-x*3+sin(x))/x^3", "x=-1:2", 0, -1 / 6),
    ("sin(2*x-1)/(x*4-2)", "x=0:2", 1 / 2, 1 / 2),
    ("sin(x-1)/(3-x-2*x)", "x=0:2", 1, -1 / 3),
    ("(x^3-8)/(x^2-4)", "x=1:3", 2, 3),
    ("(x^-2-1/4)/(x-2)", "x=1:3", 2, -1 / 4),
    ("(x*exp(x)-exp(1))/(x-1)", "x=0:2", 1, 2 * math.e),
    ("((x+1)^3-1)/x", "x=-0.5:2", 0, 3),
    ("(exp(x^3)-1)/x^3", "x=-1:1", 0, 1),
    ("sin(x)/(x-pi)", "x=3:4", math.pi, -1),
    ("cos(3*x)/cos(x)", "x=1:2", math.pi / 2, -3),
    ("(x-1/3)/(9*x^2-1)", "x=0:1", F(1, 3), 1 / 6),
    ("(x^(1/3)-2)/(x-8)", "x=1:9", 8, 1 / 12),
    ("sin(x^(1/3))^3/x", "x=0:1", 0, 1),
    ("(1-cos(sqrt(x)))/x", "x=0:1", 0, 1 / 2),
    ("sin(x^1.5)/x^1.5", "x=0:1", 0, 1),
    ("1/x-1/(exp(x)-1)", "x=-1:1", 0, 1 / 2),
    ("1/x^2-1/sin(x)^2", "x=-1:1", 0, -1 / 3),
    ("exp(sin(x)/x)+cos(x)", "x=-1:1", 0, math.e + 1),
    ("sin(x)/x+sin(x-1)/(x-1)", "x=-1:2", 1, 1 + math.sin(1)),
    ("sqrt(x)*sin(x)/x", "x=0:1", 0, 0),
    ("sqrt(sin(pi*x))*x/x", "x=0:1", 0, 0),
    ("x*abs(x-1)/x", "x=-1:2", 0, 1),
    ("x*log(x)", "x=0:2", 0, 0),
    ("x*log(3*x)", "x=0:2", 0, 0),
    ("x*log(sin(x))", "x=0:2", 0, 0),
    ("x*log(x^3)", "x=0:2", 0, 0),
    ("x*log(2*x^2)", "x=-1:2", 0, 0),
    ("x*log(abs(x))", "x=-1:2", 0, 0),
    ("abs(x)*log(abs(x))", "x=-1:2", 0, 0),
    ("x*log(x)^2", "x=0:2", 0, 0),
    ("sqrt(x)*log(x)", "x=0:2", 0, 0),
    ("log(1+x)/x", "x=-0.5:2", 0, 1),
    ("sin(x-2*y)/(x-2*y)", "x=0:2 y=0:1", 0, 1),
    ("(x^2-y^2)/(x-y)", "x=0:2 y=0:1", 1, 2),
    ("((x+y)^2-y^2)/x", "x=-1:2 y=1:2", 0, 0),
    ("((x+y+1)^2-y^2-2*y-1)/x", "x=-1:2 y=0:2", 0, 2),
    ("sin(x*y)/x", "x=-1:2 y=0:3", 0, 0),
    ("(x-y)/log(x/y)", "x=1:2 y=1:2", 2, 2),
]


@pytest.mark.parametrize(("text", "box", "place", "limit"), LIMITS)
def test_a_limit_is_taken_by_an_identity(text, box, place, limit):
    f = read(text, box)
    assert survey(f).fault is None and f.text == text
    assert float(value_at(f, [F(place)] * f.dimension)[0]) == pytest.approx(limit, abs=1e-12)
    for shares in [F(1, 7), F(4, 5)], [F(10, 11), F(2, 7)]:
        point = f.domain.from_cube(shares[: f.dimension])
        names = vars(math) | dict(zip(f.domain.names, map(float, point), strict=True))
        assert float(value_at(f, point)[0]) == pytest.approx(eval(text.replace("^", "**"), names))


@pytest.mark.parametrize(
    ("text", "box"),
    [
        ("sin(x)/x^2", "x=-1:1"),
        ("(sin(x)+1e-30)/x", "x=-1:1"),
        ("abs(x)/x", "x=-1:1"),
        ("sqrt(x)/x", "x=0:1"),
        ("(asin(x)-pi/2)/(x-1)", "x=0:1"),
        ("atan(1/x)*x", "x=-1:1"),
        ("log(x)", "x=0:1"),
        ("log(x)/log(2*x)", "x=0:0.25"),
        ("x*sqrt(x)/x*sqrt(x)/sqrt(x)^2", "x=-1:1"),
        ("(sin(x)-sin(y))/(x-y)^2", "x=0:1 y=0:1"),
        ("x+log(0)", "x=0:1"),
    ],
)
def test_what_has_no_limit_stays_refused(text, box):
    with pytest.raises(InputError, match="undefined"):
        require_defined(read(text, box))


def test_a_limit_inside_and_beside_a_reduction():
    point = [F(0), F(1)]
    for text, value in [
        ("mean(sin(x1_t-x1_k)/(x1_t-x1_k))", (1 + math.sin(1)) / 2),
        ("sin(x1_t*sum(x1_k))/x1_t", 1),
        ("sin(mean(x1_k))/mean(x1_k)", 2 * math.sin(0.5)),
    ]:
        f = parse(text, (1, 2))
        assert float(value_at(at_token(f, 0), point)[0]) == pytest.approx(value)
