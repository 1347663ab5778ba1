"""No runtime exceeds the bound, and each of its terms is needed for that."""

import inspect
import random
import sys
import textwrap
from dataclasses import replace
from fractions import Fraction as F
from importlib.util import find_spec

import numpy as np
import onnx
import onnxruntime
import pytest

import random_networks as rn
from lemmaformer import approximate, export_network, forward, lipschitz, memorize, to_torch
from lemmaformer.checker.rounding import Format, RoundingBound, norms, outwards, propagation
from lemmaformer.checker.rounding.comparators import Comparators
from lemmaformer.checker.rounding.formats import EXP_ULPS, GELU_ROUNDINGS
from lemmaformer.checker.rounding.lines import Reading
from lemmaformer.checker.rounding.propagation import ErrorPass
from lemmaformer.checker.rounding.rows import RowPass
from lemmaformer.checker.rounding.sums import RoundedSums
from lemmaformer.checker.rounding.values import Tracked
from lemmaformer.constructions.compact.approximator import median_of
from lemmaformer.evaluate import Mp
from lemmaformer.exchange.onnx_file import OPERATORS
from lemmaformer.exchange.tensors import round_network
from lemmaformer.network import (
    Activation,
    Affine,
    Attention,
    Embedding,
    Matrix,
    Norm,
    OrdinaryTransformer,
    block,
    compose,
    head,
    rational,
    variables,
)
from lemmaformer.network.layers import layers_of
from runtimes import runner

DTYPES = ["float32", "float64"]


def measured(network, points, dtype, folder):
    """The largest change in onnxruntime, NumPy and PyTorch, at exact points (d, n)."""
    export_network(replace(network, claimed_error=None), folder / "n.onnx", dtype=dtype, force=True)
    X = np.array(points, dtype=float).astype(dtype)
    outputs = [runner(folder / "n.onnx")(X), round_network(network, dtype).run(X)]
    if isinstance(network, lipschitz.LipschitzTransformer):
        tokens = [list(zip(*point, strict=True)) for point in points]
        truth = [[[y] for y in lipschitz.forward(network, t[:-1], t[-1], Mp(200))] for t in tokens]
        arguments = X[..., :-1].mT, X[..., -1]
    else:
        truth, arguments = [forward(network, point, Mp(200)) for point in points], (X,)
    if find_spec("torch"):
        outputs.append(to_torch(folder / "n.onnx")(*arguments).detach().numpy())
    if not all(np.isfinite(Y).all() for Y in outputs):
        return np.inf
    exact = [rational(y) for rows in truth for row in rows for y in row]
    return max(abs(F(float(a)) - b) for Y in outputs for a, b in zip(Y.flat, exact, strict=True))


def bound(network, dtype, goal=np.inf):
    return RoundingBound(network, Format.named(dtype)).on_domain(goal)


def aimed(rng, d, n, count=12, centre=None):
    """Points of the cube: anywhere, in corners, and with tokens or a centre all but tied."""
    points = []
    for k in range(count):
        near = centre or [F(rng.random()) for _ in range(d)]
        gap = F(1, 2 ** rng.randint(8, 50))
        draw = [
            lambda x: F(rng.random()),
            lambda x: F(rng.randint(0, 1)),
            lambda x, gap=gap: x * (1 - gap * F(rng.random())),
        ][min(k % 4, 2)]
        points.append([[draw(x) for _ in range(n)] for x in near])
    return points


def random_lipschitz(rng, width=3):
    layers = [
        lipschitz.Mlp(rn.matrix(rng, 4, width), rn.matrix(rng, 4, 1), F(1, 19)),
        lipschitz.InContextAttention(rn.matrix(rng, width, width), F(1, 30)),
        lipschitz.Mlp(Matrix.from_rows([[1, -1, 0]]), rn.matrix(rng, 1, 1), 1),
    ]
    lift = Affine(rn.matrix(rng, width, 2, 1), rn.matrix(rng, width, 1))
    readout = Affine(rn.matrix(rng, 1, width, 1), rn.matrix(rng, 1, 1))
    return lipschitz.LipschitzTransformer(lift, layers, readout)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("draw", [rn.transformer, random_lipschitz])
def test_random_networks_stay_within_the_bound(tmp_path, draw, seed, dtype):
    rng = random.Random(seed)
    network = draw(rng)
    change = measured(network, aimed(rng, 2, 3), dtype, tmp_path)
    assert change <= bound(network, dtype) < 1e5 * np.finfo(dtype).eps
    if draw is not random_lipschitz:
        point = aimed(rng, 2, 3, 3)[-1:]
        at_point = RoundingBound(network, Format.named(dtype)).at_points([np.ravel(point)])
        assert measured(network, point, dtype, tmp_path) <= at_point


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("target", "shape", "construction"),
    [
        ("sqrt((x11-0.3)^2+(x21-0.7)^2)", (2, 1), "formula"),
        ("softmean(1e5*x1_k, x2_k)", (2, 2), "formula"),
        ("max(x1_k)", (1, 5), "formula"),
        ("abs(x11-0.3)*exp(x11)", (1, 1), "compact"),
    ],
)
def test_tips_and_ties_stay_within_the_bound(tmp_path, target, shape, construction, dtype):
    network = approximate(target, shape=shape, eps=1e-3, construction=construction)
    points = aimed(random.Random(0), *shape, 40, [F(3, 10), F(7, 10)][: shape[0]])
    whole = bound(network, dtype)
    assert measured(network, points, dtype, tmp_path) <= bound(network, dtype, whole * 0.9) <= whole


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("seed", range(8))
def test_ordinary_transformers_stay_within_the_bound(tmp_path, seed, dtype):
    rng = random.Random(seed)
    network, points = rn.ordinary(rng), aimed(rng, 2, 3, 4)
    change = measured(network, points, dtype, tmp_path)
    near = RoundingBound(network, Format.named(dtype)).at_points([np.ravel(X) for X in points])
    assert change <= min(near, bound(network, dtype), 1e3 * np.finfo(dtype).eps)
    assert near < 1e-6 or dtype == "float32"


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("function", ["gelu", "gelu_tanh"])
def test_gelu_is_as_good_as_assumed(tmp_path, function, dtype):
    network = OrdinaryTransformer(Embedding.identity(1, 1), [Activation(function)])
    rng = random.Random(0)
    for size in (1, 4, 12):
        points = [[[F(rng.randint(2**15, 2**16) * size, 2**16) * s]] for s in (1, -1) * 40]
        allowed = GELU_ROUNDINGS * Format.named(dtype).unit * size / 2
        assert measured(network, points, dtype, tmp_path) <= allowed


def on(box, *layers):
    """A network of one token, from the rows of its maps."""
    network = compose(Embedding.identity(len(box), 1), rn.layered(*layers))
    return replace(network, domain=tuple((F(a), F(b)) for a, b in box))


def at(point, *layers):
    return on([(x, x) for x in point], *layers), [[F(x)] for x in point]


def one_head(keys, values, query=1, shift=0):
    """The softmax mean of these values, with the logits query * keys."""
    k, v, q, y = stream = variables(4)
    layer = Attention(4, [head(stream, values=[v], into=[y], keys=[k], queries=[q])])
    first = block([k, v], [k - shift, v, query, 0])
    network = compose(Embedding.identity(2, len(keys)), first, layer, block(stream, [y]))
    point = [list(map(F, keys)), list(map(F, values))]
    return replace(network, domain=tuple((x, x) for row in point for x in row)), point


def descending(x):
    """A step that amplifies nothing, after a lift that loses digits."""
    step = lipschitz.Mlp(Matrix.identity(1), Matrix.column([-5]), 1)
    lift, readout = (Affine(Matrix.identity(1), Matrix.column([b])) for b in (-1000, 0))
    box = [(1000, 1001)]
    return lipschitz.LipschitzTransformer(lift, [step], readout, domain=box), [[x, x]]


def normed(x, y):
    """RMSNorm at one point."""
    norm = Norm(Matrix.column([1, 1]), Matrix((2, 1)), F(1, 10**20), centred=False)
    shift = Embedding(Matrix.identity(2), Matrix.column([-1, 0]))
    return OrdinaryTransformer(shift, [norm], domain=((x, x), (y, y))), [[x], [y]]


U = F(1, 2**24)
HALF = 1 + U - U**2  # It rounds to 1, and loses almost all that one rounding can.
SUMS, ATTENDED, LOGITS = (
    (RoundedSums, "rounding"),
    *[(propagation, f) for f in ("attended", "logit_error")],
)
TERMS = {
    "inputs": (
        RoundingBound,
        "_inputs",
        "low, high), rounded)",
        "low, high), 0)",
        (on([(1, F(3, 2))], [[1, 0]]), [[HALF]]),
    ),
    "weights": (*SUMS, "times(self._stored, X.reach)", "0", at([0], [[0, 1]], [[HALF, 0]])),
    "bias": (*SUMS, "+ bias.error", "", at([-1], [[1, HALF]])),
    "products": (
        *SUMS,
        "times(self._products, np.where(is_one, 0, X.reach))",
        "0",
        at([1 + 2 * U], [[3, 0]]),
    ),
    "partial sums": (*SUMS, "np.maximum(terms - 2, 0)", "0", at([1, U / 2], [[1, 1, -1]])),
    "last addition": (*SUMS, "(terms > 1)", "0", at([1], [[1, U / 2]])),
    "underflow": (*SUMS, "2 * terms * format.tiny", "0", at([F(1, 2**100)], [[F(1, 2**100), 0]])),
    "overflow": (
        ErrorPass,
        "watch",
        "~(size <= self.format.huge)",
        "(size < 0)",
        at([2**100], [[2**100, 0]]),
    ),
    "incoming": (
        Reading,
        "__call__",
        "times(self._alone, X.error)",
        "0 * low",
        at([HALF], [[1, -1]]),
    ),
    "slopes": (
        Reading,
        "__call__",
        "times(self._lines, lines.error)",
        "0",
        at([HALF], [[1, -1], [-1, 1]], [[1, -1, 0]]),
    ),
    "units": (
        Reading,
        "__call__",
        "times(self._together, X.own)",
        "0",
        at([U / 2], [[1, 1], [-1, 1]], [[1, -1, 0]]),
    ),
    "comparators": (
        Comparators,
        "tighten",
        "np.maximum(a.error, b.error)",
        "a.error",
        at([4, 1024 * HALF], [[1, 0, 0], [0, 1, -1024]], [[1, 0, 0], [1, -1, 0]], [[1, -1, 0]]),
    ),
    "norm": (norms, "normalized", "up(incoming + own)", "own", normed(HALF, 1000 * U)),
    "descent": (ErrorPass, "_mlp", "stretch(X.error)", "0", descending(1000 + 511 * U)),
    "keys": (*LOGITS, "queries.reach * keys.error", "0", one_head([HALF, 1], [0, 1], 2**20, 1)),
    "products of logits": (
        *LOGITS,
        "+ summing + inside",
        "+ inside",
        one_head([2**20 + F(1, 8), 2**20], [0, 1], 3),
    ),
    "moved weights": (*ATTENDED, "up(moved + ", "up(", one_head([2**20 * HALF, 2**20], [0, 1])),
    "long sums": (*ATTENDED, " + sums", "", one_head([0] * 41, [F(3, 2) + 30 * U] * 41)),
}


@pytest.mark.parametrize("term", TERMS)
def test_a_runtime_exceeds_the_bound_without_any_one_term(tmp_path, monkeypatch, term):
    owner, name, written, instead, (network, point) = TERMS[term]
    change = measured(network, [point], "float32", tmp_path)
    assert change <= bound(network, "float32")
    function = getattr(owner, name)
    source, names = textwrap.dedent(inspect.getsource(function)), {}
    assert source.count(written) == 1
    exec(source.replace(written, instead), vars(sys.modules[function.__module__]), names)
    monkeypatch.setattr(owner, name, names[name])
    assert change > bound(network, "float32")


def test_a_fold_has_the_slope_one_however_many_follow():
    fold = [[1, -2, 0], [1, -2, F(-1, 3)]]
    network = on([(0, 1)], [[1, 0], [1, F(-1, 2)]], *[fold] * 40, [[1, -2, 0]])
    assert bound(network, "float32") < 200 * U


def test_a_sorting_network_keeps_the_largest_error():
    votes = variables(9)
    median = block(votes, [median_of([vote - 1000 for vote in votes])])
    network = replace(compose(Embedding.identity(9, 1), median), domain=((F(1001), F(1002)),) * 9)
    assert 512 * U <= bound(network, "float32") < 4000 * U


@pytest.mark.parametrize("positions", [True, False])
def test_leaving_out_dead_units_keeps_each_rows_bound(positions):
    rng = np.random.default_rng(0)
    table = memorize(rng.random((150, 1, 2)), rng.random(150), positions=positions)
    points = np.array(table.claimed_error.points, float).T[None].transpose(0, 2, 1)
    X = Tracked(points, points, np.full_like(points, 1e-7))
    with np.errstate(divide="ignore"):
        whole, pruned = (
            errors(Format(53), 2).run(layers_of(table), X) for errors in (ErrorPass, RowPass)
        )
    assert len(np.unique(whole.low)) > 100
    for key in ("low", "high", "error"):
        np.testing.assert_allclose(getattr(pruned, key), getattr(whole, key), 1e-3, 1e-12)


def test_the_bound_halves_with_each_bit():
    network = approximate("sin(x11)*x12", shape="1x2", eps=1e-3)
    scaled = [RoundingBound(network, Format(p)).on_domain() * 2**p for p in (24, 40, 53, 64, 113)]
    assert max(scaled) < 2 * min(scaled)


def test_the_bounds_own_arithmetic_rounds_outwards():
    rng = random.Random(0)
    numbers = [
        F(rng.randint(-(10**30), 10**30), 7) * F(2) ** rng.randint(-1250, 900) for _ in range(300)
    ]
    low, high = outwards.around(numbers)
    assert all(F(a) <= q <= F(b) for a, q, b in zip(low, numbers, high, strict=True))
    for dtype in DTYPES:
        with np.errstate(over="ignore"):
            errors = Format.named(dtype).storing(low, high)
            stored = outwards.nearest(numbers).astype(dtype).tolist()
        for q, x, error in zip(numbers, stored, errors, strict=True):
            assert error == np.inf or abs(F(x) - q) <= error
    x, y = np.array(
        [[rng.uniform(-1, 1) * 2 ** rng.randint(-60, 0) for _ in range(300)] for _ in "xy"]
    )
    assert all(F(a) + F(b) <= c for a, b, c in zip(x, y, outwards.plus_up(x, y), strict=True))
    exact = sum(abs(F(a) * F(b)) for a, b in zip(x, y, strict=True))
    assert outwards.down(abs(x) @ abs(y)).item() <= exact <= outwards.up(abs(x) @ abs(y)).item()


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_runtimes_exponentials_are_as_good_as_assumed(tmp_path, dtype):
    """Beside a logit of 0, one below -40 gets the weight exp(logit) and no other rounding."""
    network, _ = one_head([0, 0], [0, 1])
    logits = np.random.default_rng(0).uniform(-80, -40, 300).astype(dtype)
    X = np.array([[[0, s], [0, 1]] for s in logits], dtype)
    export_network(network, tmp_path / "n.onnx", dtype=dtype)
    outputs = [runner(tmp_path / "n.onnx")(X)]
    if find_spec("torch"):
        outputs.append(to_torch(tmp_path / "n.onnx")(X).detach().numpy())
    with Mp(100).active():
        exact = [rational(Mp(100).exp(float(s))) for s in logits]
    for Y in outputs:
        for y, e in zip(Y[:, 0, 0], exact, strict=True):
            assert abs(F(float(y)) - e) <= EXP_ULPS * F(float(np.spacing(y)))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("draw", [rn.transformer, rn.ordinary, random_lipschitz])
def test_onnxruntimes_optimiser_changes_no_weight_and_scales_no_product(tmp_path, draw, dtype):
    export_network(draw(random.Random(5)), tmp_path / "n.onnx", dtype=dtype, force=True)
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.optimized_model_filepath = 4, str(tmp_path / "fast.onnx")
    onnxruntime.InferenceSession(tmp_path / "n.onnx", options)
    before, after = (onnx.load(tmp_path / name).graph for name in ("n.onnx", "fast.onnx"))

    def weights(graph):
        arrays = map(onnx.numpy_helper.to_array, graph.initializer)
        return {x for array in arrays if array.dtype == dtype for x in array.flat}

    assert weights(after) <= weights(before)
    assert {node.op_type for node in after.node} <= OPERATORS | {"FusedMatMul", "Gemm", "Split"}
    assert all(
        a.f == 1 for node in after.node for a in node.attribute if a.name in ("alpha", "beta")
    )
