import ast
from dataclasses import dataclass, replace

import nbformat
import pytest

from lemmaformer.evidence.judgement import judge
from lemmaformer.evidence.suite.catalogue import find, read
from lemmaformer.evidence.suite.running import run


@dataclass
class Page:
    """All that an edited notebook printed, its verdict, and what stopped it if anything did."""

    text: str
    verdict: str
    error: str


def assign(cells, name, value):
    """Give another value to the first top-level assignment of a name."""
    for cell in cells:
        for node in ast.parse(cell.source).body:
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
                lines = cell.source.splitlines()
                lines[node.lineno - 1 : node.end_lineno] = [f"{name} = {value}"]
                cell.source = "\n".join(lines)
                return
    pytest.fail(f"the notebook has no parameter {name}")


@pytest.fixture(scope="session")
def notebooks():
    return {notebook.id or notebook.place.stem: notebook for notebook in find()}


@pytest.fixture
def exercise(notebooks, tmp_path):
    """Run a notebook as a reader edited it: `exercise(id, {"old": "new"}, NAME="value")`."""

    def edited(id, replacements=None, /, **values):
        document = read(notebooks[id].path)
        cells = [cell for cell in document.cells if cell.cell_type == "code"]
        for old, new in (replacements or {}).items():
            assert any(old in cell.source for cell in cells), f"no cell has {old!r}"
            for cell in cells:
                cell.source = cell.source.replace(old, new)
        for name, value in values.items():
            assign(cells, name, value)
        path = tmp_path / notebooks[id].path.name
        nbformat.write(document, path)
        done = run(replace(notebooks[id], path=path), ("png",))
        outputs = [output for cell in done.document.cells for output in cell.get("outputs", ())]
        text = "".join(o.get("text") or o.get("data", {}).get("text/plain", "") for o in outputs)
        return Page(text, judge(done.record, done.problems).verdict, "\n".join(done.problems))

    return edited
