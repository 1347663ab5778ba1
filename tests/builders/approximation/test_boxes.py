"""Named variables, boxes and tokens, through every construction, `certify`, `eval` and `export`."""

import math
import random
from fractions import Fraction as F

import pytest
import sympy

from lemmaformer import InputError, approximate, certify_network, export_network, predict

SMALL = ["formula", "compact"]
MASSES = {"m": (1, 5), "v": (-3, 0.5)}


def largest_error(network, function, count=12):
    """`function` takes the rows of X and a token, and gives that token's outputs."""
    rng, n = random.Random(0), network.tokens
    shares = [lambda: 0, lambda: 1, *[lambda: F(rng.randrange(1001), 1000)] * count]
    flat = [[low + (high - low) * share() for low, high in network.domain] for share in shares]
    points = [[x[i : i + n] for i in range(0, len(x), n)] for x in flat]
    return max(
        abs(float(row[t]) - wanted)
        for X, Y in zip(points, predict(network, points, digits=12), strict=True)
        for t in range(n)
        for row, wanted in zip(Y, function(X, t), strict=True)
    )


@pytest.mark.parametrize("construction", SMALL)
@pytest.mark.parametrize("shape", [None, "1x2"])
def test_the_network_takes_raw_values_and_is_certified_on_the_box(construction, shape):
    box = {"variables": MASSES, "shape": shape}
    network = approximate("m*v^2/2 + sin(v)", eps=0.01, construction=construction, **box)
    assert (network.columns, network.tokens) == (("m", "v"), 2 if shape else 1)

    def energy(X, t):
        m, v = (x for row in X for x in row)
        return [m * v**2 / 2 + math.sin(v)]

    assert largest_error(network, energy) <= 0.009
    proof = certify_network(network, "m*v^2/2 + sin(v)", eps=0.01, **box)
    assert proof
    assert "m in [1, 5], v in [-3, 0.5]" in str(proof)
    wider = certify_network(
        network, "m*v^2/2 + sin(v)", eps=0.01, variables=MASSES | {"v": (-3, 9)}
    )
    assert wider.outcome == "refuted"
    assert F(1, 2) < wider.point[-1][-1] <= 9


@pytest.mark.parametrize("construction", SMALL)
def test_a_grid_of_several_cells_is_certified_when_tokens_differ_in_scale(construction):
    box = {"variables": {"a": (-2, 1), "b": (10, 10.5), "c": (7, 7)}, "shape": "1x3"}
    network = approximate("abs(a)+b*c", eps=0.05, construction=construction, **box)
    assert largest_error(network, lambda X, t: [abs(X[0][0]) + X[0][1] * 7]) <= 0.045
    assert certify_network(network, "abs(a)+b*c", eps=0.05, **box)


@pytest.mark.parametrize(
    ("box", "norm"),
    [
        ({"variables": {"a": (-2, 1)}}, "inf"),
        ({"variables": {"a": (-2, 1), "b": (10, 10.5)}, "shape": "1x2"}, "inf"),
        ({"variables": {"a": (-2, 1), "b": (10, 10.5)}}, 2),
    ],
)
def test_the_papers_network_takes_raw_values(box, norm):
    text = "+".join(box["variables"])
    network = approximate(text, eps=0.1, construction="paper", smoothness=2, norm=norm, **box)
    assert largest_error(network, lambda X, t: [sum(map(sum, X))], count=1) <= 0.09


@pytest.mark.parametrize("construction", SMALL)
def test_a_box_may_be_a_single_point(construction):
    network = approximate("x+1", variables={"x": (2, 2)}, eps=0.1, construction=construction)
    assert largest_error(network, lambda X, t: [3], count=0) <= 0.09


def test_a_callable_gets_raw_values():
    network = approximate(
        lambda X: math.sin(X[0, 0]),
        shape="1x1",
        domain=(10, 16),
        eps=0.02,
        smoothness=3,
        holder_constant=1,
    )
    assert largest_error(network, lambda X, t: [math.sin(X[0][0])], count=40) <= 0.018


def test_variables_fill_a_shape_token_by_token():
    variables = {name: (k, k + 1) for k, name in enumerate("abcd")}
    network = approximate("b", variables=variables, shape="2x2", eps=0.01)
    assert [low for low, _ in network.domain] == [0, 2, 1, 3]
    assert largest_error(network, lambda X, t: [X[1][0]]) <= 0.009


def test_sympy_symbols_stay_apart_from_the_constants_that_they_are_named_like():
    E, e, theta = sympy.symbols("E e theta")
    f = E * sympy.E + e * sympy.cos(theta)
    variables = {E: (1, 2), e: (0, sympy.Rational(1, 2)), theta: (0, sympy.pi)}
    network = approximate(f, variables=variables, eps=0.01)
    assert math.pi < network.domain[2][1] < F(math.pi) + F(1, 10**15)

    def wanted(a, b, c):
        return a * math.e + b * math.cos(c)

    assert largest_error(network, lambda X, t: [wanted(*(x for (x,) in X))]) <= 0.009
    assert certify_network(network, f, variables=variables, eps=0.01)


def kernel(X, t):
    weights = [math.exp(-((X[0][t] - x) ** 2) / 8) for x in X[0]]
    return [sum(w * y for w, y in zip(weights, X[1], strict=True)) / sum(weights)]


@pytest.mark.parametrize("construction", SMALL)
@pytest.mark.parametrize(
    ("target", "shape", "function"),
    [
        ("x1_t - mean(x1_k)", "1x3", lambda X, t: [X[0][t] - sum(X[0]) / 3]),
        ("x2_t * sum(x1_k) + x11", "2x2", lambda X, t: [X[1][t] * sum(X[0]) + X[0][0]]),
        ("max(x1_k) - min(x1_k)", "1x2", lambda X, t: [max(X[0]) - min(X[0])]),
        ("mean((x1_k - mean(x1_k))^2)", "1x2", lambda X, t: [(X[0][0] - X[0][1]) ** 2 / 4]),
        (["x2_t", "mean(x1_k)"], "2x2", lambda X, t: [X[1][t], sum(X[0]) / 2]),
        ("softmean(-(x1_t-x1_k)^2/8, x2_k)", "2x2", kernel),
    ],
)
def test_tokens(target, shape, function, construction):
    box = {"shape": shape, "domain": "-0.5:0.5"}
    network = approximate(target, eps=0.1, construction=construction, **box)
    assert largest_error(network, function) <= 0.09
    assert certify_network(network, target, eps=0.1, **box)


def test_the_wrong_token_is_refuted():
    network = approximate("x1_t - mean(x1_k)", shape="1x3", eps=0.01)
    assert certify_network(network, "x11 - mean(x1_k)", eps=0.01).outcome == "refuted"


@pytest.mark.parametrize("construction", SMALL)
@pytest.mark.parametrize(
    ("target", "interval", "place", "limit"),
    [
        ("sin(x)/x", "-3:3", 0, 1),
        ("x*log(x)", "0:2", 0, 0),
        ("log((x+3)/4)/(x-1)", "0:2", 1, 0.25),
        ("asin(x)/x", "-1:1", 0, 1),
    ],
)
def test_a_removable_singularity_takes_its_limit(target, interval, place, limit, construction):
    network = approximate(target, variables={"x": interval}, eps=0.01, construction=construction)
    assert abs(float(predict(network, [[[place]]])[0][0][0]) - limit) <= 0.009
    assert certify_network(network, target, variables={"x": interval}, eps=0.01)


def test_the_box_is_the_users_and_not_the_files():
    network = approximate("x11^2", shape="1x1", domain=(2, 3), eps=0.01, construction="compact")
    answer = certify_network(network, "x11^2", eps=0.01)
    assert not answer
    assert "built for the box [2, 3]" in str(answer)
    named = approximate("m*v", variables=MASSES, eps=0.01)
    with pytest.raises(InputError, match=r"unknown variable 'm'.*m in \[1, 5\]"):
        certify_network(named, "m*v", eps=0.01)
    with pytest.raises(InputError, match="2x1, not 1x2"):
        certify_network(named, "m*v", variables=MASSES, shape="1x2", eps=0.01)


def test_export_bounds_on_the_box(tmp_path):
    far = approximate("x - 1e6", variables={"x": (1e6, 1e6 + 1)}, eps=1e-3)
    with pytest.raises(InputError, match="float32"):
        export_network(far, tmp_path / "far.safetensors", dtype="float32")
    near = approximate("1/x", variables={"x": (2, 3)}, eps=1e-3)
    assert export_network(near, tmp_path / "near.safetensors", dtype="float32").change < 1e-4


def test_the_commands_agree_on_names(cli, tmp_path):
    file, table = tmp_path / "net.json", tmp_path / "points.csv"
    options = ["--var", "y=-1:1", "--var", "omega=0:2*pi", "--var=Y=1:2", "--eps", "0.01"]
    built = cli("approximate", "-omega*y+Y", *options, "-o", file)
    assert "y in [-1, 1], omega in [0, 6.28318" in built.out
    assert cli("certify", file, "-omega*y+Y", *options).out.startswith("Proved")
    table.write_text("note,Y,omega,y\nfirst,2,3,-0.5\n")
    assert float(cli("eval", file, table).out.split()[1]) == pytest.approx(3.5, abs=0.01)
    table.write_text("omega,y\n3,-0.5\n")
    missing = cli("eval", file, table)
    assert missing.status == 2
    assert "'Y'" in missing.err
