import json
from dataclasses import replace
from fractions import Fraction

import pytest

from lemmaformer import InputError, Transformer, describe, save
from lemmaformer.lipschitz import LipschitzTransformer, Mlp
from lemmaformer.network import (
    Affine,
    Attention,
    ClaimedError,
    Embedding,
    FeedForward,
    Head,
    Matrix,
)

rows, column = Matrix.from_rows, Matrix.column
HEAD = Head(rows([[1], [0]]), rows([[0, "-7/2"]]), rows([[0, 0]]), rows([[0, 0]]))
NETWORK = Transformer(
    Embedding(rows([[1], [0]]), rows([[0, 0], [0, 2]])),
    [
        FeedForward([Affine(Matrix.identity(2), column([0, 0]))]),
        Attention(2, [HEAD]),
        FeedForward(
            [
                Affine(rows([[1, 0], [0, 5], [0, 0]]), column([0, 0, 1])),
                Affine(rows([[1, 1, 0]]), column([0])),
            ]
        ),
    ],
)


@pytest.fixture
def info(cli, tmp_path):
    def run(network, *options):
        save(network, tmp_path / "weights.json")
        return cli("info", tmp_path / "weights.json", *options)

    return run


def test_the_json_holds_what_is_measured(info):
    facts = json.loads(info(NETWORK, "--json").out)
    assert facts == describe(NETWORK)
    capacity = facts.pop("capacity")
    assert facts == {
        "format": "lemmaformer-transformer",
        "tokens": 2,
        "size_tuple": [[1, 0], [1, 1], [2, 3]],
        "dimension_vector": [1, 2, 2, 1],
        "weight_bound": "5",
        "weight_bounds": {"embedding": "2", "feedforward": "5", "attention": "7/2"},
        "dense_parameters": 33,
        "parameter_counts": {"embedding": 6, "feedforward": 19, "attention": 8},
        "nonzero_parameters": 11,
        "columns": None,
        "domain": None,
        "claimed_error": None,
    }
    # √2 · 8 · 20√2 · 49√2 · 600 = 13,304,921.2
    assert (capacity["input_norm"], capacity["output_norm"]) == ("1.415", "1.331e+7")


def test_the_text_shows_the_same(info):
    run = info(NETWORK, "--resolution", "1e-3")
    capacity = describe(NETWORK, resolution="1/1000")["capacity"]
    assert (run.status, run.err) == (0, "")
    assert [" ".join(line.split()) for line in run.out.splitlines()] == [
        "Standard Transformer, from 1x2 to 1x2",
        "size tuple (L=1, W=0) (H=1, S=1) (L=2, W=3)",
        "dimension vector (1, 2, 2, 1)",
        "weight bounds embedding 2, feedforward 5, attention 3.5",
        "dense parameters 33 (embedding 6, feedforward 19, attention 8)",
        "nonzero parameters 11",
        "claimed error none",
        "All networks of these sizes and weight bounds, on the unit cube",
        "output norm <= 1.331e+7",
        f"Lipschitz in the weights <= {capacity['parameter_lipschitz']}",
        f"the paper's constant (3) {capacity['printed_lipschitz']} (not always a bound)",
        f"entropy at radius 0.001 <= {capacity['entropy']} nats",
    ]


def test_a_files_text_stays_text(info):
    claim = ClaimedError(("[bold]x11[/]",), "inf", Fraction(1, 20), "assumed")
    network = replace(
        NETWORK, columns=("[/red] kg", "\x1b[2J"), claimed_error=claim, domain=((0, 1), (-2, 3))
    )
    text = info(network).out
    assert "[/red] kg, '\\x1b[2J'" in text and "\x1b" not in text
    assert "[bold]x11[/]" in text and "[0, 1], [-2, 3]" in text
    assert "0.05 in the L^inf norm (assumed by its builder, not checked here)" in text


def test_a_claim_at_points_is_counted(info):
    claim = ClaimedError((), "points", Fraction(0), points=((0, 1), (1, 0), (1, 1)))
    network = replace(NETWORK, claimed_error=claim)
    assert "0 at 3 given points" in info(network).out
    assert describe(network)["claimed_error"]["points"] == 3


def test_weights_of_any_length(info):
    network = replace(NETWORK, embedding=Embedding(rows([[7 * 10**9000], [0]]), Matrix((2, 2))))
    assert "embedding 7e+9000," in info(network).out
    facts = json.loads(info(network, "--json").out)
    assert facts["weight_bound"] == "7" + "0" * 9000
    assert facts["capacity"]["output_norm"] == "4.657e+9007"


def test_a_lipschitz_network(info):
    lift = Affine(rows([[1], [3]]), column([0, 0]))
    readout = Affine(rows([[1, 0]]), column([0]))
    network = LipschitzTransformer(lift, [Mlp(rows([[1, -1]]), column([0]), 1)], readout)
    facts = json.loads(info(network, "--json").out)
    assert facts["format"] == "lemmaformer-lipschitz" and "capacity" not in facts
    assert (facts["nonzero_parameters"], facts["weight_bound"]) == (5, "3")
    assert "1 MLP, 0 attention" in info(network).out


def test_bad_input_gets_one_message(cli, info, tmp_path):
    for run, cause in [
        (info(NETWORK, "--resolution", "0"), "resolution must be above 0"),
        (cli("info", tmp_path / "absent.json"), "No such file"),
    ]:
        assert (run.status, run.out) == (2, "") and cause in run.err
    with pytest.raises(InputError, match="whole network"):
        describe(NETWORK.embedding)
