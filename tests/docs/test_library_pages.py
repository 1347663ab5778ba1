"""The pages on the library and on one's own lemma: their code runs, and prints what they show."""

import json
import re
import shlex

import nbformat
import pytest

from lacking import pytorch
from lemmaformer import constructions
from lemmaformer.evidence.suite.catalogue import bundled

EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


def page(name):
    """A page, up to the part that needs Coq and that tests/formal runs."""
    text = (bundled("docs") / name).read_text(encoding="utf-8")
    return text.partition("\n## A lemma for every n, in Coq\n")[0]


@pytest.mark.parametrize("name", ["library.md", "own-lemma.md"])
def test_the_examples_print_what_the_page_shows(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples, session = EXAMPLE.findall(page(name)), {}
    assert len(examples) == page(name).count("```python") > 0
    for code, shown in examples:
        if "torch" in code:
            pytorch()
        exec(code, session)
        assert capsys.readouterr().out == shown


def test_every_builder_is_in_the_manual():
    assert [name for name in constructions.__all__ if f"`{name}" not in page("library.md")] == []


@pytest.mark.parametrize(
    ("votes", "status", "verdict"), [("votes=2", 0, "holds"), ("votes=1", 1, "failed")]
)
def test_the_users_notebook_is_checked_under_its_own_id(
    votes, status, verdict, tmp_path, monkeypatch, cli
):
    monkeypatch.chdir(tmp_path)
    writing, checking = page("own-lemma.md").split("\n## Check it\n")
    cells = [code.replace("votes=2", votes) for code, _ in EXAMPLE.findall(writing)]
    path = tmp_path / re.search(r"`(\S+\.ipynb)`", writing)[1]
    path.parent.mkdir()
    nbformat.write(nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)]), path)

    _, *arguments = shlex.split(re.search(r"```sh\n(.*)\n", checking)[1])
    assert cli(*arguments, "--json", "verdicts.json").status == status
    (statement,) = json.loads((tmp_path / "verdicts.json").read_text())["statements"]
    assert (statement["id"], statement["verdict"]) == ("mine/two-out-of-three", verdict)
    assert statement["evidence"] == "proof-at-size" or verdict == "failed"
