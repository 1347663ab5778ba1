"""No command loses a file or leaves litter, however it is called or stopped."""

import io
import os
import subprocess
import sys
import time

import nbformat
import psutil
import pytest

from lemmaformer import memorize, save
from lemmaformer.cli import main

TABLE = "x11,y\n" + "".join(f"{k},{k * k}\n" for k in range(12))
ANCHORS = '[{"context": [0], "query": 0, "value": 0}, {"context": [1], "query": 1, "value": 1}]'
CLAIM = """
from lemmaformer.evidence import Statement, equal
lemma = Statement("mine/one", title="Größe ≤ 1", parts={"a": "b"})
lemma.claim("a", "one is one", equal(1, 1))
lemma.verdict("It is ✓.")
"""


def notebook(path, source):
    path.parent.mkdir(exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)]), path)
    return path


def spelled(path, how):
    other = path.with_stem("other")
    if how == "symbolic link":
        other.symlink_to(path)
    elif how == "hard link":
        other.hardlink_to(path)
    elif how == "detour":
        return path.parent / "absent" / ".." / path.name
    else:
        return path.name
    return other


@pytest.mark.parametrize("how", ["relative", "detour", "symbolic link", "hard link"])
@pytest.mark.parametrize("command", ["memorize", "fit", "lipschitz", "export", "check"])
def test_the_output_is_never_the_input(cli, tmp_path, monkeypatch, command, how):
    monkeypatch.chdir(tmp_path)
    source = tmp_path / {"export": "input.onnx", "check": "input.ipynb"}.get(command, "input")
    arguments = [source, "-o"]
    if command == "export":
        save(memorize([[[0]], [[1]]], [0, 1]), source)
    elif command == "check":
        arguments = ["--proofs", notebook(source, CLAIM).parent, "--json"]
    else:
        source.write_text(ANCHORS if command == "lipschitz" else TABLE)
    before = source.read_bytes()
    refused = cli(command, *arguments, spelled(source, how))
    assert refused.status == 2 and "it is the input" in refused.err
    assert source.read_bytes() == before


def test_a_site_is_not_written_over_its_own_notebooks(cli, tmp_path):
    refused = cli("report", tmp_path, "--proofs", notebook(tmp_path / "p/a.ipynb", CLAIM).parent)
    assert refused.status == 2 and "overwrite the notebooks" in refused.err


def test_a_console_need_not_have_every_sign(tmp_path, monkeypatch):
    notebook(tmp_path / "one.ipynb", CLAIM.replace("equal(1, 1)", "equal(1, 2)").replace("is", "≟"))
    console = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr(sys, "stdout", console)
    exec(CLAIM, {})
    with pytest.raises(SystemExit, match="1"):
        main(["check", "--proofs", str(tmp_path)])
    assert b"one is one" in console.buffer.getvalue() and b"failed" in console.buffer.getvalue()


WORKERS = """
import sys
from lemmaformer.cli import _tidy_on_sigterm
from lemmaformer.checker.executors import run_tasks
with _tidy_on_sigterm():
    list(run_tasks(exec, [sys.argv[1]] * 3, jobs=2))
"""


@pytest.mark.skipif(os.name != "posix", reason="only POSIX lets a program answer SIGTERM")
@pytest.mark.parametrize("helpers", ["kernels", "workers"])
def test_sigterm_leaves_nothing_behind(tmp_path, helpers):
    scratch, output, started = tmp_path / "scratch", tmp_path / "output", tmp_path / "started"
    scratch.mkdir()
    output.mkdir()
    waiting = f"import pathlib, time; pathlib.Path({str(started)!r}).touch(); time.sleep(600)"
    arguments = ["-c", WORKERS, waiting]
    if helpers == "kernels":
        folder = notebook(tmp_path / "proofs/slow.ipynb", waiting).parent
        arguments = ["-m", "lemmaformer", "check", "--proofs", folder, "--json", output / "v.json"]
    environment = {**os.environ, "TMPDIR": str(scratch)}
    with subprocess.Popen([sys.executable, *arguments], env=environment) as program:
        while not started.exists():
            assert program.poll() is None
            time.sleep(0.1)
        children = psutil.Process(program.pid).children(recursive=True)
        program.terminate()
        assert program.wait(120) == 143
    _, left = psutil.wait_procs(children, timeout=10)
    assert children and all(child.status() == psutil.STATUS_ZOMBIE for child in left)
    assert [*scratch.iterdir(), *output.iterdir()] == []


def test_an_output_keeps_its_permissions_and_a_read_only_one_is_refused(cli, tmp_path):
    words = "approximate", "x", "--var", "x=0:1", "--eps", 1, "-o", (path := tmp_path / "f.json")
    path.write_text("old")
    path.chmod(0o444)
    run = cli(*words)
    assert (run.status, path.read_text()) == (2, "old") and "read-only" in run.err
    path.chmod(0o600)
    assert cli(*words).status == 0
    assert path.stat().st_mode & 0o777 == 0o600 and path.read_text() != "old"
