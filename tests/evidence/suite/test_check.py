import json

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from lemmaformer import check


def declare(id, depends_on=()):
    return (
        "from lemmaformer.evidence import ALL, Statement, equal\n"
        f"s = Statement({id!r}, title='[b]', parts={{'values': 'v'}}, depends_on={depends_on!r})"
    )


TRUE = "s.claim('values', 'one is one', equal(1, 1, sizes=ALL))"


def write(path, *cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    kernel = {"name": "not-installed", "display_name": "Other", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


def test_every_way_to_fail_is_a_failure(cli, tmp_path):
    skipped = new_code_cell("assert False", metadata={"tags": ["skip-execution"]})
    failures = {
        "false": (["s.claim('values', 'one is two', equal(1, 2))"], "one is two"),
        "magic": ([TRUE, "%unknown\nassert False"], "UsageError"),
        "skipped": ([TRUE, skipped], "skip-execution"),
        "silent": ([], "no claim"),
        "dead": ([TRUE, "import os; os._exit(1)"], "did not finish"),
    }
    folder = tmp_path / "proofs"
    for name, (cells, _) in failures.items():
        write(folder / "mine" / f"{name}.ipynb", declare(f"mine/{name}"), *cells)
    write(folder / "mine/good.ipynb", declare("mine/own-id", ["mine/false"]), TRUE)
    write(folder / "minimax/lemma_07_empty.ipynb", "1 + 1")
    write(folder / "overview.ipynb", "assert False")
    (folder / "mine/cut_off.ipynb").write_text('{"cells": [')
    before = (folder / "mine/good.ipynb").read_bytes()

    run = cli("check", "--proofs", folder, "--json", tmp_path / "out.json")

    assert (run.status, run.err) == (1, "")
    assert "8 checked: 1 holds, 7 failed." in run.out and "[b]" in run.out
    found = {s["id"]: s for s in json.loads((tmp_path / "out.json").read_text())["statements"]}
    for name, (_, cause) in failures.items():
        assert found[f"mine/{name}"]["verdict"] == "failed"
        assert cause in found[f"mine/{name}"]["reason"]
    assert "not a notebook" in found["mine/cut-off"]["reason"]
    assert found["minimax/lemma-7"]["verdict"] == "failed"
    good = found["mine/own-id"]
    assert (good["verdict"], good["evidence"], good["rests_on"]) == ("holds", "proof", "failed")
    assert good["claims"][0].items() >= {"role": "support", "assumes": [], "passed": True}.items()
    assert (folder / "mine/good.ipynb").read_bytes() == before


def test_a_refuted_tested_or_open_statement_exits_with_0(cli, tmp_path):
    cells = {
        "refuted": "s.counterexample('values', 'at 2', equal(1, 2), breaks='statement')",
        "tested": "s.claim('values', 'at one float', equal(0.5, 0.5))",
        "open": "s.leave_open('values', 'too hard')",
    }
    for name, cell in cells.items():
        write(tmp_path / f"{name}.ipynb", declare(name), cell, "s.verdict('So.')")
    run = cli("check", "--proofs", tmp_path)
    assert run.status == 0 and "3 checked: 1 tested, 1 open, 1 refuted." in run.out
    assert "open (values): open, too hard" in run.out


def test_kernels_that_are_forked_share_nothing(tmp_path):
    fresh = (
        "import os, sympy, tempfile\n"
        "assert not hasattr(sympy, 'mark') and os.path.exists('a.ipynb')\n"
        "assert tempfile.gettempdir() == os.environ['TMPDIR']\n"
        "sympy.mark = 1"
    )
    for name in "abcd":
        write(tmp_path / f"{name}.ipynb", declare(name), fresh, TRUE)
    before = psutil.Process().children(recursive=True)
    assert [found.verdict for found in check(proofs=tmp_path, jobs=2)] == ["holds"] * 4
    assert set(psutil.Process().children(recursive=True)) <= set(before)


def test_notebooks_use_the_running_environment_whatever_kernels_exist(tmp_path, monkeypatch):
    spec = tmp_path / "jupyter/kernels/python3/kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": ["false"], "display_name": "Broken", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    write(tmp_path / "proofs/a.ipynb", declare("a", ["b"]), TRUE)
    write(tmp_path / "proofs/b.ipynb", declare("b"), "assert False")
    seen = []
    (verdict,) = check(["a"], proofs=tmp_path / "proofs", progress=lambda *n: seen.append(n))
    assert (verdict.verdict, verdict.rests_on, seen) == ("holds", None, [(0, 1), (1, 1)])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["minimax/lemma15"], "The nearest: minimax/lemma-15"),
        (["--proofs", "nowhere"], "no folder"),
        (["--jobs", "0"], "jobs"),
        (["--json", "nowhere/out.json"], "does not exist"),
    ],
)
def test_bad_requests_exit_with_2_before_anything_runs(cli, arguments, cause):
    run = cli("check", *arguments)
    assert run.status == 2 and cause in run.err


def test_copying_notebooks_never_overwrites_a_readers_work(cli, tmp_path):
    assert cli("notebooks", tmp_path).status == cli("notebooks", tmp_path).status == 0
    edited = tmp_path / "minimax/lemma_15_interpolation.ipynb"
    edited.write_text("mine")
    run = cli("notebooks", tmp_path)
    assert run.status == 2 and "lemma_15_interpolation" in run.err
    assert edited.read_text() == "mine"


def test_a_dependency_must_exist_and_check_never_replaces_a_claim(tmp_path, monkeypatch):
    long = tmp_path / ("t" * 120)
    long.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(long))
    caught = "try: s.claim('values', 'one is one', equal(1, 2))\nexcept AssertionError: pass"
    write(tmp_path / "proofs/a.ipynb", declare("a", ["minimax/lemma-15", "b"]), "1", TRUE)
    write(tmp_path / "proofs/b.ipynb", declare("b", ["minimax/lemma-99"]), TRUE)
    write(tmp_path / "proofs/c.ipynb", declare("c"), caught, TRUE)
    a, b, c = check(proofs=tmp_path / "proofs")
    assert (a.verdict, a.proof_kind, a.formal, a.claims[0].cell) == ("holds", "solver", None, 2)
    assert (b.verdict, c.verdict) == ("failed", "failed") and "minimax/lemma-99" in b.reason
    assert list(long.iterdir()) == []


@pytest.mark.parametrize(
    ("ending", "verdict"), [("atexit.register(die)", "holds"), ("die()", "failed")]
)
def test_a_kernels_last_words_show_only_if_it_died_too_early(tmp_path, capfd, ending, verdict):
    die = (
        "import atexit, os, sys\n"
        "def die():\n"
        "    os.write(getattr(sys.stderr, '_original_stdstream_copy', 2), b'last words')\n"
        "    os._exit(1)"
    )
    write(tmp_path / "mine/a.ipynb", declare("mine/a"), TRUE, die, ending)
    assert [found.verdict for found in check(proofs=tmp_path)] == [verdict]
    assert ("last words" in capfd.readouterr().err) == (verdict == "failed")


@pytest.mark.parametrize(("formal", "allowed"), [("off", False), ("auto", True)])
def test_a_notebook_is_told_whether_it_may_run_coq(tmp_path, monkeypatch, formal, allowed):
    monkeypatch.delenv("LEMMAFORMER_FORMAL", raising=False)
    asks = f"from lemmaformer.evidence import coq_may_run\nassert coq_may_run() is {allowed}"
    write(tmp_path / "mine/asks.ipynb", declare("mine/asks"), TRUE, asks)
    (verdict,) = check(proofs=tmp_path, formal=formal)
    assert verdict.verdict == "holds"
