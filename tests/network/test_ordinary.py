"""Ordinary Transformers: what they compute, and their files."""

import json
import math
import random
from fractions import Fraction

import numpy as np
import pytest

import random_networks as rn
from lemmaformer import InputError, describe, forward, load, predict, save, trace
from lemmaformer.evaluate import Floats, Mp, forward_batch
from lemmaformer.network import (
    Activation,
    Affine,
    Embedding,
    Matrix,
    Norm,
    OrdinaryTransformer,
    Readout,
    Residual,
    SelfAttention,
)
from lemmaformer.network.storage import from_document, to_document

SAME = Affine(Matrix.identity(2), Matrix((2, 1)))
NONE = Affine(Matrix((2, 2)), Matrix((2, 1)))


def of(*layers):
    return OrdinaryTransformer(Embedding.identity(2, 2), layers)


def norm(centred):
    return Norm(Matrix.column([2, 1]), Matrix.column([0, 5]), 3, centred)


def gelu(x):
    return x * (1 + math.erf(x / 2**0.5)) / 2


def by_tanh(x):
    return x * (1 + math.tanh((2 / math.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2


@pytest.mark.parametrize(
    ("layer", "expected"),
    [
        (norm(True), [[1, 0], [4.5, 5]]),
        (norm(False), [[1, 2 * 3 / 12**0.5], [4.5, 5 + 3 / 12**0.5]]),
        (Activation("relu"), [[1, 3], [0, 3]]),
        (Activation("gelu"), [[gelu(1), gelu(3)], [gelu(-1), gelu(3)]]),
        (Activation("gelu_tanh"), [[by_tanh(1), by_tanh(3)], [by_tanh(-1), by_tanh(3)]]),
        (SelfAttention(NONE, NONE, SAME, SAME, 2), [[2, 2], [1, 1]]),
        (SelfAttention(NONE, NONE, SAME, SAME, 2, causal=True), [[1, 2], [-1, 1]]),
        (Residual([Activation("relu")]), [[2, 6], [-1, 6]]),
        (Residual([Readout()]), [[3, 5], [0, 4]]),
        (Residual([Readout(0)], [Readout(1)]), [[4], [2]]),
    ],
)
def test_each_layer_computes_its_formula(layer, expected):
    X = [[1, 3], [-1, 3]]
    for found in (
        forward(of(layer), X, Mp(60)),
        forward(of(layer), X, Floats()),
        forward_batch(of(layer), [X])[0],
        predict(of(layer), [X], digits=16)[0],
    ):
        np.testing.assert_allclose(np.array(found, dtype=float), expected, atol=1e-14)


@pytest.mark.parametrize("seed", range(8))
def test_a_network_survives_its_file_and_runs_alike_in_arrays(seed, tmp_path):
    rng = random.Random(seed)
    network, X = rn.ordinary(rng, length=2), rn.point(rng, 2, 3)
    save(network, tmp_path / "n.json")
    assert load(tmp_path / "n.json") == network
    found = np.array(forward(network, X, Mp(80)), dtype=float)
    assert list(found.shape) == describe(network)["output_shape"]
    np.testing.assert_allclose(forward_batch(network, np.array([X], float))[0], found, atol=1e-12)


def test_a_residual_block_is_one_step_of_a_trace():
    causal = SelfAttention(NONE, NONE, SAME, SAME, 1, causal=True)
    _, step = trace(of(Residual([SAME, causal])), [[1, 3], [-1, 3]])
    assert step.attention == [[[1, Fraction(1, 2)], [0, Fraction(1, 2)]]]


def test_exact_numbers_say_what_they_lack():
    with pytest.raises(InputError, match=r"no sqrt.*Use Balls"):
        forward(of(norm(True)), [[1, 3], [-1, 3]])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"eps": "3"', '"eps": "0"', "above 0"),
        ('"centred": true', '"centred": 1', "true or false"),
        ('"gelu"', '"silu"', "silu"),
        ('"heads": 2', '"heads": 3', "3 heads"),
        ('"token": 1', '"token": 2', "from 0 to 1"),
        ('"readout"', '"pool"', "pool"),
        ('"causal"', '"window": 3, "causal"', "window"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(old, new, cause):
    heads = SelfAttention(SAME, SAME, SAME, SAME, 2)
    text = json.dumps(
        to_document(of(Residual([norm(True), heads, Activation("gelu")]), Readout(1)))
    )
    with pytest.raises(InputError, match=cause):
        from_document(json.loads(text.replace(old, new)))


def test_layers_that_do_not_fit_are_named():
    with pytest.raises(InputError, match=r"layer 1.*dimensions 1 and 2"):
        of(SAME, Residual([Affine(Matrix((1, 2)), Matrix((1, 1)))]))
    with pytest.raises(InputError, match="2 tokens, but gets 1"):
        of(Readout(), Embedding.identity(2, 2))


def test_the_commands_take_it(cli, tmp_path):
    file, points = tmp_path / "n.json", tmp_path / "points.csv"
    save(of(Residual([Activation("gelu")]), Readout(1)), file)
    points.write_text("x11,x12,x21,x22\n5,0,5,1\n")
    assert "x + [GELU]" in cli("info", file).out
    assert cli("eval", file, points, "--digits", 3).out.split() == ["y11,y21", "0,1.8413"]
    done = cli("certify", file, "1.8*x12", "1.8*x22", "--eps", "0.1", "--jobs", 1)
    assert done.status == 0 and done.out.startswith("Proved")
