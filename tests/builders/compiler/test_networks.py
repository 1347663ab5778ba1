"""What the compiler builds: its errors at samples, its sizes, and what it refuses."""

from fractions import Fraction

import pytest
from flint import ctx

from compiled_formulas import compiled, points, random_formula, sampled_error
from lemmaformer import LimitError, measure
from lemmaformer.checker.bounds import value_at
from lemmaformer.checker.certify.compiled.proof import prove
from lemmaformer.evaluate import forward

BOREHOLE = "2*pi*Tu*(Hu-Hl)/(log(r/rw)*(1+2*L*Tu/(log(r/rw)*rw^2*Kw)+Tu/Tl))"
WELL = [
    "rw=0.05:0.15",
    "r=100:50000",
    "Tu=63070:115600",
    "Hu=990:1110",
    "Tl=63.1:116",
    "Hl=700:820",
    "L=1120:1680",
    "Kw=9855:12045",
]
KERNEL = "softmean(-(x1_t-x1_k)^2/0.1, x2_k)"


def size(text, eps, dtype="float64", **options):
    """The number of weights of a network that is proved, and that keeps its bound at samples."""
    result, targets = compiled(text, eps, **options)
    assert prove(result.network, targets) == result.bound <= Fraction(9, 10) * Fraction(eps)
    rounding = 1e-12 if dtype == "float64" else float(Fraction(eps)) / 10
    assert sampled_error(result.network, targets, dtype) <= result.bound + rounding
    return measure(result.network).nonzero_parameters


def box(*sides):
    return {"variables": list(sides)}


@pytest.mark.parametrize("tokens", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_random_formulas_keep_their_bound(seed, tokens):
    text, options = random_formula(seed, tokens)
    assert size(text, ["1e-2", "1e-5"][seed % 2], **options) < 30_000


@pytest.mark.parametrize(
    ("text", "eps", "options", "most"),
    [
        ("G*m1*m2/r^2", "0.05", box("G=1:2", "m1=1:5", "m2=1:5", "r=1:2"), 400),
        (BOREHOLE, "0.3", {"variables": WELL}, 570),
        ("6.674e-11*M*m/r^2", "1e17", box("M=1e24:6e24", "m=1e22:8e22", "r=3.6e8:4.1e8"), 400),
        ("sin(1000*x)", "2e-3", box("x=0:1"), 150),
        ("sin(a-b)^2/(a-b)^2", "1e-3", box("a=1:5", "b=1:5"), 150),
        ("-p*log(p)-(1-p)*log(1-p)", "1e-3", box("p=0:1"), 100),
        ("asin(n*sin(t))", "3e-3", box("n=0:1", "t=1:5"), 1000),
        ("sqrt(a^2+b^2-2*a*b*cos(t))", "1e-2", box("a=1:5", "b=1:5", "t=-4:4"), 1500),
        ("1/(x^2-2*x*y+y^2+0.1)", "1e-2", box("x=0:1", "y=0:1"), 400),
        ("exp(-1000*x)", "1e-3", box("x=0:1"), 100),
        ("mean(sin(x1_k))", "8e-4", {"shape": "1x64"}, 30),
        ("max(x11,x12)", "1e-3", {"shape": "1x2"}, 20),
        ("max(x1_k)-min(x1_k)", "1e-3", {"shape": "1x64"}, 30),
        (KERNEL, "1e-3", {"shape": "2x16"}, 100),
    ],
)
def test_networks_are_small_and_run_in_float32(text, eps, options, most):
    assert size(text, eps, "float32", **options) <= most


def test_a_spike_between_the_samples_is_built():
    result, _ = compiled("x+exp(-1e20*(x-1/3)^2)", "1e-2", **box("x=0:1"))
    [[top]] = forward(result.network, [[Fraction(1, 3)]])
    assert abs(top - Fraction(4, 3)) <= result.bound


def test_a_maximum_is_exact():
    text = f"max({','.join(f'x{i}_1' for i in range(1, 17))})"
    assert size(text, "1e-3", shape="16x1") <= 84
    assert compiled(text, "1e-3", shape="16x1")[0].bound == 0


@pytest.mark.parametrize("text", ["mean(sin(x1_k))*x2_t", "max(x1_k)", KERNEL])
def test_sizes_do_not_grow_with_the_tokens(text):
    assert size(text, "1e-3", shape="2x4") == size(text, "1e-3", shape="2x48")


def test_a_softmean_is_one_real_head():
    [attention] = compiled(KERNEL, "1e-3", shape="2x16")[0].network.attentions
    [head] = attention.heads
    assert head.K.entries and head.Q.entries


@pytest.mark.parametrize(
    ("texts", "options"),
    [
        ("pi", {"shape": "1x1"}),
        ("0", {"shape": "2x3"}),
        ("x+1e-9*sin(y)", box("x=-5:-1", "y=0:1")),
        ("x+1e-33*sin(exp(x*y)*cos(3*y)+tanh(x-y*sin(x+y)))", box("x=0:1", "y=0:1")),
        ("abs(x)-x+y*(sin(x)^2+cos(x)^2-1)", box("x=0:1", "y=0:1")),
        ("x*y", box("x=2:2", "y=0:1")),
        (["x*y", "x-y"], box("x=0:1", "y=-1:1")),
        (["x11*x12", "sin(x11)", "2", "x22-x11"], {"shape": "2x2", "domain": (-1, 3)}),
        (["x1_t-mean(x1_k)", "x2_t"], {"shape": "2x3"}),
        ("a*b+c/d", {"shape": "2x2", **box("a=1:2", "b=-9:-8", "c=100:101", "d=1:3")}),
        ("(x1_t-mean(x1_k))/sqrt(mean((x1_k-mean(x1_k))^2)+0.1)", {"shape": "1x5"}),
        ("softmean(-abs(x1_t-x1_k), x1_k^2)", {"shape": "1x3"}),
    ],
)
def test_shapes_and_corner_cases(texts, options):
    assert size(texts, "1e-3", **options) < 3000


@pytest.mark.parametrize(
    ("text", "eps", "most"),
    [("x*y", "1e-60", 1500), ("exp(x)*y", "1e-25", 7000), ("sqrt(x)", "1e-8", 15_000)],
)
def test_errors_far_below_floating_point(text, eps, most):
    result, [f] = compiled(text, eps, **box("x=0:1", "y=0:1"))
    assert measure(result.network).nonzero_parameters <= most
    for x, y in points(f.domain, 8).tolist():
        point = Fraction(x) ** 9, Fraction(y)
        [[output]] = forward(result.network, [[point[0]], [point[1]]])
        assert all(abs(output - end) <= result.bound for end in value_at(f, point, bits=400))


def test_the_size_grows_with_the_length():
    def terms(count):
        text = "+".join(f"x{k}_1*sin({k + 40}*x{k + 1}_1/50)" for k in range(1, count + 1))
        return size(text, Fraction(count, 1000), shape=(count + 1, 1))

    assert terms(30) <= 11 * terms(3)


def test_the_working_precision_is_left_alone():
    before = ctx.prec
    compiled("sin(x)", "1e-9", **box("x=0:1"))
    assert ctx.prec == before


@pytest.mark.parametrize(
    ("text", "eps", "options", "cause"),
    [
        ("exp(1000*x)", "1", box("x=0:1"), "no gadget was found for exp"),
        ("x*y", "1e-400", box("x=0:1", "y=0:1"), "1e-300"),
        ("mean(abs(x1_t-x1_k)*sin(x1_t*x1_k))", "1e-3", {"shape": "1x4000"}, "4,000 tokens"),
    ],
)
def test_refusals_name_their_cause(text, eps, options, cause):
    with pytest.raises(LimitError, match=cause):
        compiled(text, eps, **options)
