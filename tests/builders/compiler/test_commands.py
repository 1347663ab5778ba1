"""From the command line to a file and back, and files whose witness has version 1."""

import json
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from lemmaformer import approximate, certify_network, load

GRAVITY = ["G*m1*m2/r^2", *(f"--var={side}" for side in ("G=1:2", "m1=1:5", "m2=1:5", "r=1:2"))]
STORED = sorted((Path(__file__).parent / "files").glob("*.json"))


def run(*words):
    command = [sys.executable, "-m", "lemmaformer", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_file_is_proved_until_a_weight_in_it_changes(tmp_path):
    path = tmp_path / "gravity.json"
    assert "formula" in run("approximate", *GRAVITY, "--eps=0.05", "-o", path).stdout
    assert run("certify", path, *GRAVITY, "--eps=0.05", "--timeout=0").stdout.startswith("Proved")

    document = json.loads(path.read_text())
    entry = document["layers"][0]["affine"][1]["W"]["entries"][0]
    entry[2] = str(2 * Fraction(entry[2]))
    path.write_text(json.dumps(document))
    answer = run("certify", path, *GRAVITY, "--eps=0.05", "--timeout=0")
    assert answer.returncode == 1 and answer.stdout.startswith("Refuted")


def test_a_good_witness_does_not_prove_too_small_an_eps():
    options = {"variables": {"x": (0, 3)}}
    network = approximate("sin(x)", eps="1e-2", construction="formula", **options)
    assert certify_network(network, "sin(x)", eps="1e-3", timeout=0, **options).outcome == "refuted"
    boastful = json.loads(json.dumps(network.witness))
    boastful["parts"][-1]["error"] = "1e-4"
    answer = certify_network(replace(network, witness=boastful), "sin(x)", eps="1e-3", **options)
    assert answer.outcome == "refuted"


def test_a_thousand_tokens_are_proved_by_the_witness():
    kernel = "softmean(-(x1_t-x1_k)^2/0.1, x2_k)"
    network = approximate(kernel, shape="2x1000", eps="1e-4")
    assert certify_network(network, kernel, eps="1e-4", timeout=0)


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_stored_witnesses_still_prove(path):
    """A change to the rewriting that alters these graphs needs a new version of the witness."""
    network = load(path)
    claim, options = network.claimed_error, network.meta["options"]
    assert certify_network(network, list(claim.target), eps=claim.eps, timeout=0, **options)
