"""The notebooks as they are committed: nothing in them is hidden from nbval's comparison."""

import re
import subprocess
import sys

import nbformat
import pytest
from markdown_it import MarkdownIt
from nbformat.v4 import new_code_cell, new_notebook, new_output

from lemmaformer.evidence.suite.catalogue import find, read
from lemmaformer.evidence.suite.running import hidden_cells
from lemmaformer.files import bundled

NOTEBOOKS = find()
PAGES = [*(notebook.path for notebook in NOTEBOOKS), *sorted(bundled("docs").glob("*.md"))]
every_notebook = pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda n: n.place.as_posix())


def code_cells(document):
    return [cell for cell in document.cells if cell.cell_type == "code"]


def prose(path):
    if path.suffix == ".md":
        return [path.read_text("utf-8")]
    return [cell.source for cell in read(path).cells if cell.cell_type == "markdown"]


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


def test_every_statement_of_both_works_has_a_notebook():
    numbers = {
        "minimax/lemma": range(1, 31),
        "minimax/proposition": (1, 2),
        "minimax/theorem": (1, 2, 3),
        "lipschitz/lemma": (1, 2, 4),
        "lipschitz/theorem": (3,),
    }
    expected = {f"{kind}-{number}" for kind, each in numbers.items() for number in each}
    assert {n.id for n in NOTEBOOKS if n.id and not n.id.startswith("extensions/")} == expected


@every_notebook
def test_it_was_run_from_top_to_bottom_and_hides_nothing(notebook):
    document = read(notebook.path)
    cells = code_cells(document)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert list(hidden_cells(document)) == []
    for cell in cells:
        compile(cell.source, notebook.path.name, "exec")  # A magic is no Python.
        assert all(o.output_type != "error" and o.get("name") != "stderr" for o in cell.outputs)
    if notebook.id:
        assert any("✗ control" in printed(cell) for cell in cells)
        assert any(f"\n{notebook.id}: " in f"\n{printed(cell)}" for cell in cells)


@every_notebook
def test_its_links_lead_somewhere_in_the_checkout(notebook):
    text = "\n".join(prose(notebook.path))
    links = re.findall(r"\]\(([\w./-]+\.(?:ipynb|md))(?:#[\w-]*)?\)", text)
    assert [link for link in links if not (notebook.path.parent / link).exists()] == []


@every_notebook
def test_an_exercise_gives_its_values_as_python(notebook):
    """A reader who is told $1/12$ types a float, where the notebook needs a Fraction."""
    exercises = [text for text in prose(notebook.path) if "**Try it.**" in text]
    assert re.findall(r"`\w+`\s+(?:to|the\s+\w+\s+entry)\s+\$.*", "\n".join(exercises)) == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_no_sentence_turns_into_a_list_where_its_line_breaks(path):
    for text in prose(path):
        tokens = MarkdownIt().parse(text)
        for words, following in zip(tokens, tokens[2:], strict=False):
            if words.type == "inline" and following.type.endswith(("list_open", "quote_open")):
                assert following.map[0] > words.map[1] or words.content.endswith(":"), words.content


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_a_section_of_the_manual_that_is_linked_has_an_anchor(path):
    """JupyterLab names a heading otherwise than GitHub and the site do. All find an anchor."""
    for page, name in re.findall(r"\]\(([\w./-]+\.md)?#([\w-]+)\)", "\n".join(prose(path))):
        target = path.parent / page if page else path
        assert f'<a id="{name}"></a>' in "\n".join(prose(target)), target.name


def test_nbval_fails_when_a_stored_digit_changes_or_a_cell_writes_to_stderr(tmp_path):
    cells = {
        "same": "print(0.125)",
        "changed": "print(0.126)",
        "noisy": "print(0.125)\nimport warnings\nwarnings.warn('careful')",
    }
    for name, source in cells.items():
        cell = new_code_cell(
            source, execution_count=1, outputs=[new_output("stream", text="0.125\n")]
        )
        nbformat.write(new_notebook(cells=[cell]), tmp_path / f"{name}.ipynb")

    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-rf", "."]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    assert run.returncode == 1
    assert re.findall(r"^FAILED (\w+)", run.stdout, re.MULTILINE) == ["changed", "noisy"]
