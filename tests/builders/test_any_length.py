"""`--shape 2xn`: one network for every number of tokens, from building it to exporting it."""

import json
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from lacking import pytorch
from lemmaformer import (
    InputError,
    approximate,
    certify_network,
    export_network,
    from_torch,
    import_network,
    load,
    predict,
    save,
    to_encoder,
    to_torch,
)
from lemmaformer.evaluate import Mp, forward, forward_batch
from lemmaformer.network import Embedding, Matrix, compose, parallel

KERNEL = "softmean(-(x1_t - x1_k)^2 / 0.1, x2_k)"
BOX = {"x1_k": (-1, 1)}


def kernel_regression(X):
    weights = np.exp(-((X[:, 0, :, None] - X[:, 0, None]) ** 2) / 0.1)
    return ((weights * X[:, 1, None]).sum(2) / weights.sum(2))[:, None]


def inputs(tokens, features=2):
    return np.random.default_rng(tokens).random((3, features, tokens))


@pytest.fixture(scope="module")
def kernel():
    return approximate(KERNEL, shape="2xn", eps="1e-3", variables=BOX)


@pytest.fixture(scope="module")
def peak():
    return approximate("max(x1_k)", shape="1xn", eps="0.01", max_tokens=4)


@pytest.mark.parametrize("tokens", [1, 2, 3, 40])
def test_every_pass_takes_every_length(kernel, tokens):
    X = inputs(tokens)
    Y = forward_batch(kernel, X)
    assert abs(Y - kernel_regression(X)).max() <= 1e-3
    assert np.allclose(np.array(predict(kernel, X, digits=12), float), Y)
    assert np.allclose(np.array(predict(kernel, [X[0].T.ravel()], digits=12), float), Y[:1])
    assert np.allclose(np.array(forward(kernel, X[0], Mp(64)), float), Y[0])
    assert np.allclose(forward_batch(kernel.at_length(tokens), X), Y)


@pytest.mark.parametrize(
    ("formulas", "wanted"),
    [
        ("x1_t - mean(x1_k)", lambda x, y: [x - x.mean()]),
        ("sqrt(mean((x1_k - mean(x1_k))^2) + 0.1)", lambda x, y: [np.sqrt(x.var() + 0.1)]),
        ("mean(cos(x1_t - x2_k))", lambda x, y: [np.cos(x[:, None] - y).mean(1)]),
        (["x1_t * x2_t", "max(x1_k) - min(x2_k)"], lambda x, y: [x * y, x.max() - y.min()]),
        (["1", "pi"], lambda x, y: [1, np.pi]),
    ],
)
def test_formulas_that_serve_every_length(formulas, wanted):
    network = approximate(formulas, shape=(2, "n"), eps="0.01")
    assert certify_network(network, formulas, eps="0.01")
    for tokens in 1, 5, 300:
        X = inputs(tokens)[:1]
        for row, truth in zip(forward_batch(network, X)[0], wanted(*X[0]), strict=True):
            assert abs(row - truth).max() <= 0.01


@pytest.mark.parametrize(
    ("formula", "options", "reason"),
    [
        ("sum(x1_k)", {}, "grows with the number of tokens"),
        ("x1_t / sum(1)", {}, "grows with the number of tokens"),
        ("x11 + x1_t", {}, "x11 names one token"),
        ("mean(abs(x1_t - x1_k))", {}, "written out token by token"),
        ("max(x1_t * x1_k)", {}, "written out token by token"),
        ("1 / (1.5 * mean(x1_k) - x1_t + 0.3)", {}, "always has a value"),
        (["x1_t", "-x1_t"], {}, "a whole row"),
        ("mean(x1_k)", {"construction": "compact"}, "a grid has an axis"),
        ("mean(x1_k)", {"variables": {"x12": (0, 2)}}, "no feature of the shape 1xn"),
        ("mean(x1_k)", {"max_tokens": 0}, "whole number from 1"),
        ("mean(x1_k)", {"max_tokens": 10**9}, "past the limit"),
        ("mean(x1_k)", {"shape": "1x3", "max_tokens": 5}, "is fixed"),
    ],
)
def test_what_cannot_serve_every_length_is_refused_with_the_reason(formula, options, reason):
    with pytest.raises(InputError, match=reason):
        approximate(formula, **{"shape": "1xn", "eps": "0.1", **options})


def test_a_certificate_is_for_every_length_or_for_the_one_asked(kernel):
    assert kernel.meta["approximation"]["guarantee"].endswith("for every number of tokens")
    proof = certify_network(kernel, KERNEL, eps="1e-3", variables=BOX)
    assert str(proof).endswith("x2_k in [0, 1], for every number of tokens.")
    for tokens in 1, 2, 200:
        fixed = certify_network(kernel, KERNEL, eps="1e-3", shape=(2, tokens), timeout=0)
        assert fixed.bound == proof.bound and "every number" not in fixed.reason
    enclosure = certify_network(kernel, KERNEL, variables=BOX)
    assert 0 < enclosure.error < enclosure.bound == proof.bound


def test_a_target_that_agrees_only_at_some_lengths_is_refuted():
    mean = approximate("mean(x1_k)", shape="1xn", eps="1e-6")
    midrange = "(max(x1_k) + min(x1_k)) / 2"
    assert len(certify_network(mean, midrange, eps="0.01").point[0]) == 3
    assert certify_network(mean, "(x11 + x12) / 2", eps="1e-6", shape="1x2")
    assert certify_network(mean, "sum(x1_k) / 3", eps="1e-6", shape="1x3")
    assert certify_network(mean, "sum(x1_k) / 3", eps="0.1", shape="1x2").outcome == "refuted"
    with pytest.raises(InputError, match="cannot serve every length"):
        certify_network(mean, "sum(x1_k) / 2", eps="0.1")
    with pytest.raises(InputError, match="takes the shape 1x2"):
        certify_network(mean.at_length(2), "mean(x1_k)", eps="0.1", shape="1xn")


def test_a_maximum_has_a_largest_length_which_matters(peak):
    default = approximate("max(x1_k)", shape="1xn", eps="0.01")
    assert default.meta["approximation"]["guarantee"].endswith("for up to 1,024 tokens")
    assert str(certify_network(default, "max(x1_k)", eps="0.01")).endswith("up to 1,024 tokens.")

    def worst(network, tokens):
        """One token leads, and all the others are the same distance behind."""
        X = np.ones((40, 1, tokens))
        X[:, 0, 1:] -= np.geomspace(1e-3, 0.1, 40)[:, None]
        return (1 - forward_batch(network, X)).max()

    assert worst(peak, 4) <= 0.01 < worst(peak, 200) and worst(default, 200) <= 0.01
    assert certify_network(peak, "max(x1_k)", eps="0.01", max_tokens=4)
    for network in peak, replace(peak, max_tokens=None), replace(peak, max_tokens=1024):
        assert not certify_network(network, "max(x1_k)", eps="0.01")
    assert "built for the unit cube, for up to 4 tokens" in str(
        certify_network(peak, "max(x1_k)", eps="0.01")
    )


def test_a_longer_input_is_refused_like_one_outside_the_box(kernel, peak):
    with pytest.raises(InputError, match=r"point 2 has 5 tokens.*up to 4\."):
        predict(peak, [[[0] * 4], [[0] * 5]])
    assert len(predict(peak, [[[0] * 5]], outside=True)[0][0]) == 5
    assert peak.at_length(4).claimed_error and not peak.at_length(5).claimed_error
    with pytest.raises(InputError, match=r"x23 is -0\.5, below 0"):
        predict(kernel, [[[-1, -1, -1], [0, 0, -0.5]]])
    for bad in [[], []], [[0, 0], [0]], [0, 0, 0]:
        with pytest.raises(InputError, match="2xn matrix"):
            predict(kernel, [bad])


def test_the_file_has_a_new_version_and_others_keep_theirs(peak, tmp_path):
    save(peak, path := tmp_path / "n.json")
    document = json.loads(path.read_text())
    assert (document["version"], document["tokens"], document["max_tokens"]) == (2, "any", 4)
    assert load(path) == peak
    for damage in {"version": 1}, {"max_tokens": 0}, {"tokens": 1}, {"columns": ["x"]}:
        path.write_text(json.dumps(document | damage))
        with pytest.raises(InputError):
            load(path)
    save(peak.at_length(3), path)
    assert json.loads(path.read_text())["version"] == 1
    with pytest.raises(InputError, match="one column of B"):
        replace(peak, embedding=Embedding(peak.embedding.W, Matrix((peak.embedding.outputs, 2))))


def test_combining_keeps_the_length_open_unless_a_part_fixes_it(peak):
    assert compose(peak, peak).any_length and parallel(peak, peak).any_length
    fixed = peak.at_length(3)
    assert compose(peak, fixed) == compose(fixed, fixed)
    assert parallel(peak, fixed) == parallel(fixed, fixed)


def test_the_commands(cli, tmp_path):
    network, table = tmp_path / "n.json", tmp_path / "points.csv"
    formula = "max(x1_k) + x2_t"
    options = "--eps", "0.01", "--max-tokens", 12
    assert (
        "2xn to 1xn" in cli("approximate", formula, "--shape", "2xn", *options, "-o", network).out
    )
    assert "for up to 12 tokens" in cli("certify", network, formula, *options).out
    assert "from 2xn to 1xn" in (info := cli("info", network).out) and "up to 12 tokens" in info

    def evaluated(names):
        table.write_text(",".join(names) + "\n" + ",".join(["0.25"] * len(names)) + "\n")
        return cli("eval", network, table, "--digits", 3)

    def columns(tokens):
        return [f"x{i}_{t + 1}" for t in range(tokens) for i in (1, 2)]

    assert evaluated(["id", "x11", "x21"]).out == "y11\n0.5\n"
    assert evaluated(columns(12)).out.endswith("y1_12\n" + ",".join(["0.5"] * 12) + "\n")
    assert "row 2 has 13 tokens" in evaluated(columns(13)).err
    assert "x23 is missing" in evaluated(columns(3)[:-1]).err
    assert "'x110' does not say" in evaluated([*columns(9), "x110"]).err
    assert "do not say which token" in evaluated(["a", "b"]).err


@pytest.mark.parametrize("suffix", ["onnx", "safetensors"])
def test_an_export_takes_any_length_and_comes_back(kernel, tmp_path, suffix):
    pytest.importorskip(suffix)
    rounding = export_network(kernel, path := tmp_path / f"n.{suffix}")
    assert "for up to 1,024 tokens" in str(rounding)
    longer = export_network(kernel, path, max_tokens=100_000)
    assert "for up to 100,000 tokens" in str(longer) and longer.change > rounding.change
    back = import_network(path)
    assert back.any_length and back.domain == kernel.domain
    for X in map(inputs, (1, 2, 200)):
        assert abs(forward_batch(back, X) - forward_batch(kernel, X)).max() <= rounding.change
        if suffix == "onnx":
            from runtimes import runner

            assert abs(runner(path)(X) - kernel_regression(X)).max() <= rounding.total


def test_an_export_cannot_promise_more_tokens_than_the_weights_serve(peak, tmp_path):
    pytest.importorskip("safetensors")
    path = tmp_path / "n.safetensors"
    assert "up to 4 tokens" in str(export_network(peak, path))
    with pytest.raises(InputError, match="build it again with max_tokens=500"):
        export_network(peak, path, max_tokens=500)
    export_network(peak, tmp_path / "bert", architecture="bert")
    config = json.loads((tmp_path / "bert" / "config.json").read_text())
    assert config["max_position_embeddings"] == 4


def test_pytorch_takes_any_length(kernel, tmp_path):
    torch = pytorch()
    from safetensors.torch import save_file

    modules = [to_torch(kernel), to_torch(kernel, trainable=True)]
    encoder = to_encoder(kernel)
    assert encoder.rounding.total <= Fraction(1, 1000) and "1,024 tokens" in str(encoder.rounding)
    for X in map(inputs, (1, 7, 200)):
        outputs = [module(X) for module in modules] + [encoder(torch.tensor(X).mT).mT]
        assert all(abs(Y.detach().numpy() - kernel_regression(X)).max() <= 1e-3 for Y in outputs)
    assert from_torch(modules[0]).any_length and from_torch(modules[0], tokens=3).tokens == 3
    save_file(modules[1].state_dict(), path := tmp_path / "bare.safetensors")
    assert import_network(path).any_length
