"""What `approximate` promises, checked through the forward pass against mpmath."""

import math
import random
from fractions import Fraction as F
from itertools import pairwise, product

import flint
import mpmath
import numpy as np
import pytest
import sympy

from lemmaformer import approximate, certify_network, forward, load, measure, predict, save
from lemmaformer.builders.approximation import builders, request
from lemmaformer.network import rational

WAVE = "sin(x11+2*x12)/2"


def error(network, texts, points):
    """The largest error at these points, given row by row. sympy reads the targets afresh."""
    d, n = network.inputs, network.tokens
    names = [f"x{i + 1}{j + 1}" for i in range(d) for j in range(n)]
    formulas = sympy.sympify(texts * (n if len(texts) == 1 else 1), rational=True)
    truth = sympy.lambdify(sympy.symbols(names), formulas, "mpmath")
    outputs = predict(
        network, [[p[i * n : i * n + n] for i in range(d)] for p in points], digits=50
    )
    with mpmath.workprec(200):
        return max(
            abs(F(found) - rational(true))
            for point, rows in zip(points, outputs, strict=True)
            for found, true in zip(
                (y for row in rows for y in row),
                truth(*(mpmath.mpf(x.numerator) / x.denominator for x in point)),
                strict=True,
            )
        )


def awkward(marks, count=60):
    """The corners, and seeded points each of whose coordinates is one of its axis's marks."""
    rng = random.Random(0)
    corners = list(product((F(0), F(1)), repeat=len(marks)))[-16:]
    return corners + [tuple(rng.choice(axis) for axis in marks) for _ in range(count)]


def spent(network):
    return sum(map(rational, network.meta["approximation"]["budget"].values()))


@pytest.fixture
def tables(monkeypatch):
    """The tables that the compact builder is given, to learn where its strips are."""
    seen, build = [], builders.compact_network

    def spy(shape, given, **options):
        seen.extend(given)
        return build(shape, given, **options)

    monkeypatch.setattr(builders, "compact_network", spy)
    return seen


@pytest.mark.parametrize(
    ("texts", "shape", "eps", "smoothness"),
    [
        ([WAVE], "1x2", "1e-6", None),
        ([WAVE], "1x2", "0.02", 2),
        (["x11*x12"], "1x2", "0.2", "0.5"),
        (["sqrt(1-x11)"], "1x2", "0.01", None),
        (["sqrt(x11)"], "1x1", "1e-4", None),
        (["sqrt(x11-x11^2)"], "1x1", "0.02", None),
        (["abs(x11-1/3)"], "1x1", "1e-6", None),
        (["max(x11,x12)"], "1x2", "0.1", 1),
        (["abs(x11-1/2)", "x11*x12"], "1x2", "0.02", None),
        (["x11*x22", "sin(x12)", "x21-x11", "exp(-x22)"], "2x2", "1e-3", None),
        (["sin(30*x11)"], "1x1", "1e-3", None),
        (["log(x11+1e-6)"], "1x1", "0.01", None),
        (["1e9+1e6*atan(x11)"], "1x1", 1, None),
        (["1e-12*tanh(x21)"], "2x1", "1e-18", None),
        (["2^x11"], "1x1", "1e-25", None),
        (["pi"], "2x2", "1e-9", None),
    ],
)
def test_the_compact_network_holds_at_strips_and_is_certified(
    tables, texts, shape, eps, smoothness
):
    network = approximate(
        texts, shape=shape, eps=eps, smoothness=smoothness, construction="compact"
    )
    marks = []
    for axes in zip(*(table.grid.axes for table in tables), strict=True):
        edges = sorted({end for axis in axes for span in axis for end in (span.low, span.high)})
        marks.append([*edges, *((a + b) / 2 for a, b in pairwise(edges)), F(1, 3), F(5, 7)])
    assert error(network, texts, awkward(marks)) <= spent(network) <= F(9, 10) * F(eps)
    assert len(network.attentions) == 1
    assert (network.claimed_error.eps, network.claimed_error.basis) == (F(eps), "bounded")
    assert certify_network(network, texts, eps=eps).outcome == "proved"


@pytest.mark.parametrize(
    ("texts", "shape", "eps", "smoothness"),
    [
        ([WAVE], "1x2", "0.2", 2),
        (["x11*x12", "-x12"], "1x2", "0.3", None),
        (["sqrt(1-x11)"], "1x1", "0.2", None),
        (["abs(x11-1/3)"], "1x1", "0.1", 1),
        (["exp(x11)"], "1x1", "1e-3", 3),
    ],
)
def test_theorem_2s_network_holds_at_strips(texts, shape, eps, smoothness):
    network = approximate(texts, shape=shape, eps=eps, smoothness=smoothness, construction="paper")
    record = network.meta["approximation"]
    K, delta = record["intervals"][0], rational(record["delta"])
    steps = [j * width / 2 for width in (delta, delta / K) for j in range(-4, 5)]
    marks = [x for k in range(K + 1) for step in steps if 0 <= (x := F(k, K) + step) <= 1]
    points = awkward([marks] * network.tokens, 16)
    assert error(network, texts, points) <= spent(network) <= F(9, 10) * F(eps)
    assert record["copies"] == 3**network.tokens


@pytest.mark.parametrize("t", [1, 2])
def test_theorem_1s_network_holds_with_its_strips_integrated(t):
    network = approximate("exp(x11)", shape="1x1", eps="0.1", norm=t, construction="paper")
    record = network.meta["approximation"]
    K, delta = record["intervals"][0], rational(record["delta"])
    edges = sorted({F(0)} | {F(k - gap, K) for k in range(1, K + 1) for gap in (delta, 0)})
    integral = sum(
        (b - a) / 8 * error(network, ["exp(x11)"], [(a + (b - a) * F(2 * j + 1, 16),)]) ** t
        for a, b in pairwise(edges)
        for j in range(8)
    )
    assert integral <= spent(network) ** t <= F(9, 100) ** t
    assert (record["copies"], network.claimed_error.norm) == (1, str(t))


@pytest.mark.parametrize(
    ("text", "shape", "eps", "most"),
    [
        (WAVE, "1x2", "1e-3", 12_000),
        (WAVE, "1x2", "1e-6", 60_000),
        ("sin(x11+x12*x21)*exp(-x22)", "2x2", "1e-3", 600_000),
        ("sin((x11+x12+x13+x21+x22+x23)/3)", "2x3", "1e-2", 2_000_000),
    ],
)
def test_sizes(text, shape, eps, most):
    network = approximate(text, shape=shape, eps=eps, construction="compact")
    assert measure(network).nonzero_parameters <= most


def test_compact_is_ten_times_smaller_than_the_paper(monkeypatch):
    monkeypatch.setattr(request, "MAX_CHECKED", 0)
    compact, paper = (
        measure(approximate(WAVE, shape="1x2", eps=0.02, smoothness=2, construction=name))
        for name in ("compact", "paper")
    )
    assert 10 * compact.nonzero_parameters <= paper.nonzero_parameters


@pytest.mark.parametrize("text", ["sin(12*x11)", "sqrt(x11)"])
def test_the_chosen_degree_is_about_the_best(text):
    def size(**options):
        network = approximate(text, shape="1x1", eps="0.01", construction="compact", **options)
        return measure(network).nonzero_parameters

    fixed = [0.5] if "sqrt" in text else range(1, 9)
    assert size() <= 1.1 * min(size(smoothness=gamma) for gamma in fixed)


def test_spellings_of_a_request_agree():
    x, y = sympy.symbols("x11 x12")
    networks = [
        approximate("abs(x11-1/2)+exp(x12)", shape="1x2", eps="0.9", smoothness="1"),
        approximate(["abs(x1_1 - 0.5) + exp(x1_2)"], shape=(1, 2), eps=0.9, smoothness=1.0),
        approximate(
            abs(x - sympy.S.Half) + sympy.exp(y), shape=[1, 2], eps=F(9, 10), smoothness=F(1)
        ),
    ]
    assert networks[0].layers == networks[1].layers == networks[2].layers


def test_a_sympy_matrix_gives_its_entries_row_by_row():
    X = sympy.Matrix(2, 2, sympy.symbols("x11 x12 x21 x22"))
    network = approximate(X.T, shape="2x2", eps="1e-9")
    found = forward(network, [[0, F(1, 4)], [F(1, 2), 1]])
    assert np.allclose(np.array(found, dtype=float), [[0, 0.5], [0.25, 1]], atol=1e-9, rtol=0)


@pytest.mark.parametrize("construction", ["formula", "compact", "paper"])
def test_the_callers_precision_is_neither_used_nor_changed(construction):
    networks = []
    for bits in (8, 700):
        with mpmath.workprec(bits), flint.ctx.workprec(bits):
            text = "sqrt(x11)+sin(pi*x11)/7"
            networks.append(approximate(text, shape="1x1", eps=0.2, construction=construction))
            assert (mpmath.mp.prec, flint.ctx.prec) == (bits, bits)
    assert networks[0] == networks[1]


@pytest.mark.parametrize("construction", ["compact", "paper"])
@pytest.mark.parametrize(
    ("code", "texts", "shape", "smoothness", "eps"),
    [
        (lambda X: math.sqrt(X[0, 0]), ["sqrt(x11)"], "1x1", 0.5, 0.2),
        (lambda X: math.sin(X[0, 0]), ["sin(x11)"], "1x1", 3, 1e-3),
        (lambda X: np.cos(X[:, ::-1]), ["cos(x12)", "cos(x11)"], "1x2", 2, 0.9),
    ],
)
def test_a_callables_guarantee_is_assumed(construction, code, texts, shape, smoothness, eps):
    network = approximate(
        code,
        shape=shape,
        eps=eps,
        smoothness=smoothness,
        holder_constant=1,
        construction=construction,
    )
    points = awkward([[F(k, 96) for k in range(97)]] * network.tokens, 12)
    assert error(network, texts, points) <= spent(network) <= F(9, 10) * rational(eps)
    assert network.claimed_error.basis == "assumed"


def test_the_claim_and_the_budget_survive_the_weight_file(tmp_path):
    network = approximate("sqrt(x11)", shape="1x1", eps=0.1, norm=2)
    save(network, tmp_path / "f.json")
    again = load(tmp_path / "f.json")
    assert (again, again.meta, again.claimed_error) == (
        network,
        network.meta,
        network.claimed_error,
    )


def test_progress_reaches_its_total():
    calls = []
    approximate(WAVE, shape="1x2", eps=0.1, smoothness=2, progress=lambda *call: calls.append(call))
    assert calls[-1][0] == calls[-1][1] > 5


def test_a_sum_over_many_variables_is_certified_at_a_high_degree():
    text = "sin(x11)+sin(x12)+sin(x13)+sin(x21)+cos(x22)+cos(x23)"
    network = approximate(text, shape="2x3", eps="1e-12", construction="compact")
    assert certify_network(network, text, eps="1e-12").outcome == "proved"
