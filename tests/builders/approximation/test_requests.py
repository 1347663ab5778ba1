"""The command, and the requests that are refused."""

import math
import re

import pytest

from lemmaformer import InputError, LimitError, approximate, constructions, load, measure
from lemmaformer.builders.approximation import builders, request
from lemmaformer.builders.compiler import compiler
from lemmaformer.network import block, compose, rational, variables

SUM = "+".join(f"x{i}{j}" for i in range(1, 5) for j in range(1, 5))
COMPACT = ["--construction", "compact"]


@pytest.fixture
def run(cli, tmp_path):
    def approximate(*words):
        return cli(
            "approximate", "--shape", "1x2", "--eps", "0.1", "-o", tmp_path / "f.json", *words
        )

    return approximate


def test_the_report_is_of_the_written_network(run, tmp_path):
    result = run("sin(x11+2*x12)/2", "--smoothness", "2")
    assert (result.status, result.err) == (0, "")
    report = {line[:25].strip(): line[25:] for line in result.out.splitlines()}
    network = load(tmp_path / "f.json")
    assert report["nonzero weights"] == f"{measure(network).nonzero_parameters:,}"
    assert report["guarantee"] == "within 0.1 at every point of the unit cube"
    assert (report["degree"], report["copies"], report["attention layers"]) == ("1", "5", "1")
    budget = network.meta["approximation"]["budget"]
    assert all(rational(report[name]) >= rational(bound) for name, bound in budget.items())
    assert sum(map(rational, budget.values())) <= rational(report["total"]) <= rational("0.09")


@pytest.mark.parametrize(("norm", "words"), [("inf", "Theorem 2"), ("2", "Theorem 1")])
def test_the_paper_names_its_theorem(run, norm, words):
    result = run("x11*x12", "--construction", "paper", "--norm", norm)
    assert result.status == 0
    assert words in result.out
    assert ("L^2 norm" in result.out) == (norm == "2")


@pytest.mark.parametrize(
    "texts", [["-x11"], ["-cos(x11)"], ["-1/2"], ["-e^x12", "-(x11)"], ["x11", "-exp(x12)"]]
)
def test_an_expression_may_start_with_a_minus_sign(run, tmp_path, texts):
    assert run(*texts).status == 0
    assert load(tmp_path / "f.json").layers == approximate(texts, shape="1x2", eps=0.1).layers


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["x11.__class__"], "'.' at character 4 is not allowed"),
        (["print(1)"], "unknown function 'print'"),
        (["x13"], "unknown variable 'x13'"),
        (["1/x11"], "the denominator x11 reaches 0"),
        (["1/(x11-1/3)"], "near x11 = 0.333333"),
        (["log(x11)"], "log.x11. is unbounded"),
        (["tan(2*x12)"], "odd multiple of pi/2"),
        (["sqrt(x11-x12)"], "x11-x12 is negative"),
        (["exp(exp(exp(9*x11)))"], "too large"),
        (["abs(x11-1/2)", "--smoothness", "3"], "has smoothness 1, not 3, at x11 = 0.5"),
        (["sqrt(x11)", "--smoothness", "1"], "has smoothness 0.5, not 1"),
        (["max(x11,x12)", "--smoothness", "1.5"], "has smoothness 1, not 1.5"),
        (["x11", "--smoothness", "0"], "--smoothness must be above 0"),
        (["x11", "--smoothness", "34"], "past the limit of 33"),
        (["x11", "--eps", "0"], "--eps must be above 0"),
        (["x11", "--eps", "-0.1"], "--eps must be above 0"),
        (["x11", "--eps", "nan"], "--eps: 'nan' is not a number"),
        (["x11", "--norm", "0.5"], "--norm must be inf or a number from 1"),
        (["x11", "--shape", "2"], "cannot read the shape"),
        (["x11", "--shape", "17x16", *COMPACT], "272 entries.* 256"),
        (["x11", "--shape", "999x999"], "998,001 entries"),
        (["x11", "--construction", "formula", "--smoothness", "2"], "no use for a smoothness"),
        (["a", "--var", "a", "--var", "b=0:1"], "a has no interval"),
        (["a", "--var", "a=1", "--var", "b=0:1"], "--var a: '1' is no interval"),
        (["a", "--var", "a=2:1", "--var", "b=0:1"], "--var a: the low end 2 is above"),
        (["a", "--var", "a=0:inf", "--var", "b=0:1"], "'inf' is not a finite number"),
        (["a", "--var", "a=0:1e301", "--var", "b=0:1"], "--var a: .* 1e300"),
        (["a", "--var", "a=0:1", "--var", "a=0:1"], "a is given twice"),
        (["a", "--var", "a=0:1", "--var", "2b=0:1"], "'2b' cannot name"),
        (["a", "--var", "a=0:1"], "takes 2 variables, and there are 1"),
        (["a*c", "--var", "a=0:1", "--var", "b=0:1"], "unknown variable 'c'.* a, b"),
        (["a*x11", "--var", "a=0:1", "--var", "b=0:1"], "unknown variable 'x11'"),
        (["a", "--var", "a=0:1", "--var", "b=0:1", "--domain", "0:2"], "--domain .* named"),
        (["x11", "--var", "x13=0:1"], "x13 lies outside the shape 1x2"),
        (["x11", "--var", "x12=0:1", "--var", "x1_k=0:2"], "x12 and --var x1_k disagree"),
        (["x11", "--domain", "0,1"], "--domain: '0,1' is no interval"),
        (["1/(x11+2)", "--domain", "-3:3"], "reaches 0 near x11 = -2"),
        (["x1_k"], "running token k stands outside"),
        (["mean(x2_k)"], "unknown variable 'x2_k'"),
        (["softmean(x1_k)"], "two arguments, not 1"),
        (["x1_t/sum(x1_k)"], r"sum\(x1_k\) reaches 0 near x11 = 0, x12 = 0"),
        (["x11", "x12", "x11"], "got 3 expressions"),
        (
            ["abs(x11-x12)", "--eps", "1e-6", *COMPACT],
            r"about \d\.\de\+\d+ nonzero weights.*Raise --eps",
        ),
        ([f"sin({SUM})", "--shape", "4x4", "--eps", "1e-12", *COMPACT], "about .* nonzero weights"),
        ([f"sin({SUM})", "--shape", "4x4", "--smoothness", "8"], "terms.*Lower --smoothness"),
        (
            ["sin(x11)", "--shape", "4x4", "--eps", "1e-12", "--construction", "paper"],
            "about .* nonzero weights.*--construction compact",
        ),
    ],
)
def test_bad_input_names_its_cause_and_loses_nothing(run, tmp_path, words, cause):
    (tmp_path / "f.json").write_text("earlier work")
    result = run(*words)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert re.search(cause, result.err)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier work"]


@pytest.mark.parametrize(
    ("text", "smoothness"), [("abs(x11)", 3), ("max(0,x11-1/2)^2", 2), ("sqrt(1+x11)", 4)]
)
def test_a_true_smoothness_is_accepted(text, smoothness):
    network = approximate(text, shape="1x1", eps=0.01, smoothness=smoothness)
    assert network.meta["approximation"]["degree"] < smoothness


def test_many_variables_are_no_obstacle_if_the_terms_are_few():
    network = approximate(f"({SUM})/16 + x11^3", shape="4x4", eps=1e-3, smoothness=8)
    assert network.meta["approximation"]["degree"] == 3


@pytest.mark.parametrize(
    ("target", "options", "cause"),
    [
        (lambda X: X[0, 0], {"holder_constant": None}, "needs its `smoothness` and"),
        (lambda X: 50 * X[0, 0], {}, "faster near .* than `holder_constant` allows"),
        (lambda X: math.nan, {}, "Return finite real numbers"),
        (lambda X: [1, 2, 3], {}, "returned the shape"),
        (lambda X: X[0, 0], {"eps": 1e-17}, "known only to float64"),
        ([math.sin], {}, "a list cannot hold callables"),
        ("x11", {}, "Leave out `holder_constant`"),
        ("x11", {"construction": "small"}, '"compact" or "paper"'),
    ],
)
def test_bad_python_requests(target, options, cause):
    usual = {"shape": "1x1", "eps": 0.1, "smoothness": 1, "holder_constant": 1}
    with pytest.raises(InputError, match=cause):
        approximate(target, **usual | options)


@pytest.mark.parametrize(
    ("text", "shape", "eps"),
    [
        ("max(x11,x12)", "1x2", 0.1),
        ("sin(x11+2*x12)/2", "1x2", 1e-3),
        ("x11*x12", "2x2", 1e-6),
        ("sin(x11*x21)^2 + cos(x11*x21)^2 + x11", "2x1", 1e-2),
        ("(x11+x21)^2*(x11-x21) - x11^3 - x11^2*x21 + x11*x21^2 + x21^3", "2x1", 1e-6),
    ],
)
def test_the_default_compiles_the_formula(text, shape, eps):
    default = approximate(text, shape=shape, eps=eps)
    assert default == approximate(text, shape=shape, eps=eps, construction="formula")


def test_a_grid_serves_where_the_compiler_cannot(monkeypatch):
    monkeypatch.setattr(compiler, "MAX_NONZEROS", 1)
    record = approximate("sin(x11)", shape="1x1", eps=1e-3).meta["approximation"]
    assert (record["construction"], record["checked"]) == ("compact", True)


@pytest.mark.parametrize("builder", ["compact_network", "uniform_approximator"])
def test_weights_that_miss_their_bound_are_never_returned(monkeypatch, builder):
    home = builders if builder == "compact_network" else constructions
    build, (y,) = getattr(home, builder), variables(1)
    faulty = lambda *given, **options: compose(build(*given, **options), block([y], [2 * y]))  # noqa: E731
    monkeypatch.setattr(home, builder, faulty)
    construction = "compact" if builder == "compact_network" else "paper"
    with pytest.raises(RuntimeError, match="more than eps"):
        approximate("x11^2", shape="1x1", eps=0.1, construction=construction)


def test_a_bound_that_was_not_checked_says_so(monkeypatch):
    def guarantee(target="x11^2", **options):
        network = approximate(target, shape="1x1", eps=0.1, **options)
        return network.meta["approximation"]["guarantee"]

    words = "by construction, not checked from the weights"
    assert words not in guarantee(construction="compact") + guarantee(construction="paper")
    assert words in guarantee(construction="paper", norm=2)
    assert words in guarantee(lambda X: X[0, 0], smoothness=1, holder_constant=1)
    monkeypatch.setattr(request, "MAX_CHECKED", 1)
    assert words in guarantee(construction="compact")


def test_a_size_past_the_limit_is_a_limit_error():
    with pytest.raises(LimitError, match=r"limit is 3,000,000.*leave out `smoothness`"):
        approximate("sin(x11*x12)", shape="1x2", eps=1e-12, smoothness=2)
