import json
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given

import random_networks as rn
from lemmaformer import InputError, forward, load, save
from lemmaformer.network import ClaimedError, Embedding, Matrix, compose

ONE = {"shape": [1, 1], "entries": [[0, 0, "1"]]}
ZERO = {"shape": [1, 1], "entries": []}
BLOCK = {"kind": "feedforward", "affine": [{"W": ONE, "b": ZERO}]}
VERSION_1 = json.dumps(
    {
        "format": "lemmaformer-transformer",
        "version": 1,
        "tokens": 2,
        "embedding": {"W": ONE, "B": {"shape": [1, 2], "entries": [[0, 1, "-7/16"]]}},
        "layers": [
            BLOCK,
            {"kind": "attention", "heads": [{"O": ONE, "V": ONE, "K": ZERO, "Q": ONE}]},
            BLOCK,
        ],
        "meta": {},
    }
)


def test_a_version_1_file_written_by_another_program_evaluates(tmp_path):
    (tmp_path / "n.json").write_text(VERSION_1, encoding="utf-8-sig")
    assert forward(load(tmp_path / "n.json"), [[1, "7/16"]]) == [[Fraction(3, 2), Fraction(1, 2)]]


@given(rng=rn.generators)
def test_a_round_trip_keeps_everything(tmp_path_factory, rng):
    network = replace(
        rn.transformer(rng, d=1, n=2),
        columns=("größe", "=1+1"),
        domain=((Fraction(-1, 3), Fraction(2)),) * 2,
        claimed_error=ClaimedError(("x11",), "points", Fraction(1, 7), "assumed", ((1, 2),)),
        meta={"note": [1, "two"], "activation": "gelu"},
        witness={"neurons": [[0, "1/2"]]},
    )
    path = tmp_path_factory.getbasetemp() / "round.json"
    save(network, path)
    assert load(path) == network
    assert (load(path).meta, load(path).witness) == (network.meta, network.witness)


def test_weights_of_any_length_survive(tmp_path):
    long = Fraction(7**9000, 3**11000)
    network = compose(Embedding(Matrix.from_rows([[long]]), Matrix((1, 1))))
    save(network, tmp_path / "n.json")
    assert load(tmp_path / "n.json").embedding.W[0, 0] == long


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"meta": {}}', "", "cut off"),
        ('"version": 1', '"version": 3', "newer"),
        ('"tokens": 2', '"tokens": 3', "tokens"),
        ('"tokens": 2,', "", '"tokens" is missing'),
        ("lemmaformer-transformer", "other", "format"),
        (
            '[0, 1, "-7/16"]',
            '[0, 1, "1"], [0, 1, "0"]',
            r"embedding: B: .*\(0, 1\) is listed twice",
        ),
        ('[0, 1, "-7/16"]', '[0, 2, "1"]', "outside"),
        ('[0, 1, "-7/16"]', '[0, -1, "1"]', "outside"),
        ('"-7/16"', "0.5", "in a string"),
        ('"-7/16"', '"1/0"', "zero"),
        ('"shape": [1, 2]', '"shape": [1, 10000000000]', "limit"),
        ('"K": {"shape": [1, 1]', '"K": {"shape": [2, 1]', "layer 1: head 0"),
        ('"kind": "attention"', '"kind": "pooling"', "pooling"),
        ('"kind": "attention"', '"kind": "attention", "mask": []', 'layer 1: .*"mask"'),
        ('"affine": [', '"activation": "gelu", "affine": [', 'layer 0: .*"activation"'),
        ('{"O":', '{"scale": "1/2", "O":', 'head 0: .*"scale"'),
        ('"shape": [1, 2]', '"shape": [1, 2], "transposed": true', 'B: .*"transposed"'),
        ('"meta": {}', '"causal": true', '"causal"'),
        ('"meta": {}', '"witness": []', "witness"),
        ('"meta": {}', '"columns": ["a"]', "columns"),
        ('"meta": {}', '"domain": [[1, 0], [0, 1]]', "lower bound"),
    ],
)
def test_a_damaged_file_is_named_with_its_cause(tmp_path, old, new, cause):
    (tmp_path / "n.json").write_text(VERSION_1.replace(old, new))
    with pytest.raises(InputError, match=f"n.json: .*{cause}"):
        load(tmp_path / "n.json")


def test_a_failed_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "n.json"
    path.write_text("old")
    with pytest.raises(TypeError):
        save(replace(compose(Embedding.identity(1, 1)), meta={"no json": object()}), path)
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("n.json", "old")]
