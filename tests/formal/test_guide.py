"""The manual's Coq: the guide's proof earns its label, and the library has what its page names."""

import json
import re
import shlex

import nbformat

from lemmaformer.evidence.coq_sources import Development, our_folder
from lemmaformer.evidence.suite.coq import building
from lemmaformer.files import bundled
from lemmaformer.processes import cores


def blocks(language, text):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_guides_lemma_becomes_a_coq_proof(cli, installed_coq, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (bundled("docs") / "own-lemma.md").read_text(encoding="utf-8")
    _, guide = page.split("\n## A lemma for every n, in Coq\n")
    source, notebook = (tmp_path / name for name in re.findall(r"`(my_proofs/\S+\.\w+)`", guide))
    source.parent.mkdir(parents=True)
    source.write_text(*blocks("coq", guide))
    cells = [*map(nbformat.v4.new_code_cell, blocks("python", guide))]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), notebook)
    index, check = (shlex.split(command)[1:] for command in blocks("sh", guide))

    assert cli(*index).status == 0
    assert cli(*check, "--json", "verdicts.json").status == 0
    (found,) = json.loads((tmp_path / "verdicts.json").read_text())["statements"]
    assert (found["verdict"], found["label"]) == ("holds", "Coq proof")
    assert [path.name for path in tmp_path.rglob("*.v*")] == [source.name]


def test_each_documented_name_comes_with_the_file_beside_it(installed_coq):
    page = (bundled("docs") / "coq-library.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*?`) \| (\w+) \|", page, re.MULTILINE)
    assert len(rows) > 10
    modules = [
        f"Module Row{index}. Import {file}. "
        + " ".join(f"Check {name}." for name in re.findall(r"`(\w+)`", names))
        + f" End Row{index}."
        for index, (names, file) in enumerate(rows)
    ]
    (opening,) = blocks("coq", page)
    text = opening.replace("Lemmaformer Require Import", "Lemmaformer Require") + "\n".join(modules)
    with building(Development(our_folder()), installed_coq, cores()) as build:
        answer = build.ask(text + "\n")
    assert answer.ok, answer.output
