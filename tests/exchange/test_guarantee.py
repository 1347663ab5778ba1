"""What `export` writes, refuses and says."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import onnx
import pytest
from safetensors import safe_open

from lemmaformer import InputError, approximate, export_network, fit, memorize, save
from lemmaformer.network import (
    ClaimedError,
    Embedding,
    FeedForward,
    block,
    compose,
    relu,
    variables,
)
from runtimes import runner

SQUARE = {"variables": {"x": (0, 1), "y": (0, 1)}, "construction": "formula"}
KERNEL = "softmean(-(x1_t-x1_k)^2/0.1, x2_k)"


def cancelling(size, claim=ClaimedError(("x1_t",), "inf", Fraction(1, 1000))):  # noqa: B008
    """The identity, by way of a large number."""
    (x,) = variables(1)
    network = compose(Embedding.identity(1, 2), block([x], [relu(x + size) - size]))
    return replace(network, claimed_error=claim)


def claim_in(path):
    if path.suffix == ".onnx":
        metadata = {entry.key: entry.value for entry in onnx.load(path).metadata_props}
    else:
        metadata = safe_open(path, "numpy").metadata()
    return metadata.get("lemmaformer.guarantee")


@pytest.mark.parametrize("suffix", [".onnx", ".safetensors"])
def test_a_file_claims_only_what_was_proved(cli, tmp_path, suffix):
    source, out = tmp_path / "n.json", tmp_path / f"n{suffix}"
    save(cancelling(2**20), source)
    out.write_text("old")
    refused = cli("export", source, "-o", out, "--dtype", "float32")
    assert refused.status == 2 and "--dtype float64" in refused.err
    assert out.read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {source.name, out.name}
    kept = cli("export", source, "-o", out)
    assert kept.status == 0 and kept.out.splitlines()[1] == claim_in(out)
    assert claim_in(out).startswith("Proved: in float64")
    forced = cli("export", source, "-o", out, "--dtype", "float32", "--force")
    assert forced.status == 0 and "Proved" not in forced.out and claim_in(out) is None


@pytest.mark.parametrize(
    ("target", "options", "eps", "dtype"),
    [
        ("softmean(1e12*x1_k, x2_k)", {"shape": "2x2"}, 1e-8, "float64"),
        ("softmean(1e6*x1_k, x2_k)", {"shape": "2x2"}, 1e-3, "float32"),
        pytest.param(
            "sqrt((x-0.3)^2+(y-0.7)^2)", SQUARE, 1e-9, "float64", marks=pytest.mark.thorough
        ),
        ("1/(0.0001+(x-0.3)^2+(y-0.7)^2)", SQUARE, 1, "float32"),
        ("tanh(1e7*(x12-0.37))", {"shape": "1x2", "construction": "compact"}, 0.01, "float32"),
    ],
)
def test_errors_that_samples_miss_are_refused(tmp_path, target, options, eps, dtype):
    with pytest.raises(InputError, match=f"{dtype} would lose"):
        export_network(approximate(target, eps=eps, **options), tmp_path / "n.onnx", dtype=dtype)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("target", "shape"), [(KERNEL, "2x64"), ("max(x1_k)", "1x64")])
def test_attention_on_many_tokens_is_proved_in_float32(tmp_path, target, shape):
    network = approximate(target, shape=shape, eps=1e-3)
    rounding = export_network(network, tmp_path / "n.onnx", dtype="float32")
    assert rounding.change < rounding.total <= Fraction(1, 1000)


@pytest.mark.parametrize("eps", [0, -1])
def test_an_eps_that_is_not_positive_is_refused(tmp_path, eps):
    with pytest.raises(InputError, match=f"eps must be above 0, not {eps}. Give a positive"):
        export_network(cancelling(1), tmp_path / "n.onnx", eps=eps)


def test_all_the_room_is_used(tmp_path):
    rounding = export_network(cancelling(2**13), tmp_path / "n.onnx", dtype="float32")
    assert 0.0004 < rounding.change <= rounding.total <= Fraction(1, 1000)


def test_the_advice_to_build_a_finer_network_works(tmp_path):
    def export(built_for, **options):
        network = approximate("x^2 - 1000", variables={"x": (30, 33)}, eps=built_for)
        return export_network(network, tmp_path / "n.onnx", dtype="float32", **options)

    with pytest.raises(InputError, match="build it with eps=") as refusal:
        export("0.00125")
    smaller = str(refusal.value).split("build it with eps=")[1].split()[0]
    assert export(smaller, eps="0.00125").total <= Fraction("0.00125")


@pytest.mark.parametrize("construction", ["formula", "compact"])
def test_a_claim_is_proved_afresh_from_the_weights(tmp_path, construction):
    network = approximate("sin(x11)", shape="1x1", eps=1e-3, construction=construction)
    assert export_network(network, tmp_path / "n.onnx").total <= Fraction(1, 1000)
    *hidden, last = network.layers[-1].affine
    shifted = replace(last, b=last.b.replace((0, 0), last.b[0, 0] + Fraction(1, 100)))
    altered = replace(network, layers=[*network.layers[:-1], FeedForward([*hidden, shifted])])
    with pytest.raises(InputError, match="does not fit the network's weights"):
        export_network(altered, tmp_path / "n.onnx")
    forced = export_network(altered, tmp_path / "n.onnx", force=True)
    assert not forced and forced.total is None and claim_in(tmp_path / "n.onnx") is None


@pytest.mark.parametrize(
    "claim",
    [
        ClaimedError(("import os",), "inf", Fraction(1)),
        ClaimedError((), "points", Fraction(1), points=((Fraction(0),),)),
    ],
)
def test_a_damaged_claim_is_no_proof(tmp_path, claim):
    with pytest.raises(InputError, match="build it again"):
        export_network(cancelling(1, claim), tmp_path / "n.onnx")


def test_an_assumed_claim_gets_a_tenth_of_eps_and_no_total(tmp_path):
    claim = ClaimedError((), "inf", Fraction(1, 1000), "assumed")
    rounding = export_network(cancelling(2**8, claim), tmp_path / "n.onnx", dtype="float32")
    assert rounding.total is None and "Proved" not in str(rounding)
    with pytest.raises(InputError, match="left of ε"):
        export_network(cancelling(2**13, claim), tmp_path / "n.onnx", dtype="float32")


def test_a_table_is_bounded_row_by_row(tmp_path):
    X = np.random.default_rng(0).random((40, 1, 3)).round(3)
    whole, tenths = memorize(X, np.arange(40)), memorize(X, np.arange(40) / 10)
    assert "40 rows" in str(export_network(tenths, tmp_path / "n.onnx"))
    with pytest.raises(InputError, match="float64"):
        export_network(tenths, tmp_path / "n.onnx", dtype="float32")
    assert export_network(whole, tmp_path / "n.onnx", dtype="float32").change < 1e-30
    assert runner(tmp_path / "n.onnx")(X.astype("float32"))[:, 0, 0].tolist() == list(range(40))


def test_a_fit_is_refused_only_where_rounding_may_ruin_it(tmp_path):
    x = np.linspace(0, 1, 60)
    plain, stamps = (fit(t, np.sin(3 * x)).network for t in (x, 1.7e9 + 3000 * x))
    assert export_network(plain, tmp_path / "n.onnx", dtype="float32").total is None
    with pytest.raises(InputError, match=r"spread.*float64"):
        export_network(stamps, tmp_path / "n.onnx", dtype="float32")
    assert export_network(stamps, tmp_path / "n.onnx").change < 1e-4


def test_overflow_is_refused(tmp_path):
    for size, dtype in (10**39, "float32"), (10**400, "float64"):
        with pytest.raises(InputError, match="overflow"):
            export_network(cancelling(size, None), tmp_path / "n.onnx", dtype=dtype)
    assert export_network(cancelling(10**400), tmp_path / "n.onnx", force=True).change == np.inf
