"""The lowest versions that we declare must work. This downloads them, so it takes minutes."""

import re
import sys
import tomllib

import pytest

from installation import ROOT, Installation

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = ("onnx", "safetensors", "dask")


@pytest.fixture(scope="module")
def oldest(tmp_path_factory):
    if sys.version_info[:2] != (3, 11):
        pytest.skip("the lowest versions have wheels for the lowest Python")
    extras = (each for name in EXTRAS for each in PROJECT["optional-dependencies"][name])
    needs = [*PROJECT["dependencies"], *extras]
    return Installation(tmp_path_factory.mktemp("oldest"), *(n.replace(">=", "==") for n in needs))


def test_every_command_works(oldest):
    rows = "".join(f"{k},{k % 3},{k * k}\n" for k in range(12))
    (oldest.folder / "t.csv").write_text(f"x11,x12,y\n{rows}", encoding="utf-16")
    (oldest.folder / "a.json").write_text('[{"context": [0, 1], "query": 0, "value": 0}]')
    for command in [
        "--help",
        "approximate --help",
        "approximate -sin(x11*x12) --shape 1x2 --eps 0.01 -o f.json",
        "certify f.json -sin(x11*x12) --eps 0.01",
        "approximate -sin(x11*x12) --shape 1x2 --eps 0.01 --construction compact -o c.json",
        "certify c.json -sin(x11*x12) --eps 0.01",
        "info f.json",
        "export f.json -o f.onnx",
        "export f.json -o f.safetensors",
        "import f.onnx -o i.json",
        "import f.safetensors -o i.json",
        "memorize t.csv -o m.json",
        "eval m.json t.csv",
        "fit t.csv --ignore x12 -o r.json",
        "lipschitz a.json -o l.json",
    ]:
        done = oldest("lemmaformer", *command.split())
        assert done.stdout and not done.stderr, command
    refused = oldest("lemmaformer", "memorize", "t.csv", status=2)
    assert refused.stderr.endswith("Missing option '-o' / '--output'.\n")
    assert "\\[" not in oldest("lemmaformer", "check", "--help").stdout


def test_notebooks_run_and_become_a_site(oldest):
    (oldest.folder / "some").mkdir()
    for name in ("lemma_11_identity_block.ipynb", "lemma_18_soft_maximum.ipynb"):
        text = (ROOT / "proofs/minimax" / name).read_bytes()
        (oldest.folder / "some" / name).write_bytes(text)
    done = oldest("lemmaformer", "report", "site", "--proofs", "some", "--formal", "off")
    assert "2 checked" in done.stdout and (oldest.folder / "site/index.html").exists()


def test_the_conda_environment_asks_for_the_same_versions():
    listed = re.findall(r"- (\S+>=\S+)", (ROOT / "environment.yml").read_text("utf-8"))
    named = {need.replace("matplotlib-base", "matplotlib") for need in listed}
    missing = {need.split(">=")[0] for need in set(PROJECT["dependencies"]) - named}
    assert missing == {"sphinx-mathjax-offline"}  # which conda-forge lacks, so pip brings it
