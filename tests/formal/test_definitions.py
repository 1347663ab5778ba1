"""A notebook shows or links all that its statement needs, and so does the site."""

import re
from html import unescape

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from lemmaformer import InputError
from lemmaformer.evidence import Statement
from lemmaformer.evidence.coq_display import UNLISTED, Excerpt
from lemmaformer.evidence.coq_index import FILE, CoqName, UseIndex
from lemmaformer.evidence.coq_sources import Development, our_folder
from lemmaformer.evidence.site.coq_pages import source_page

OURS = Development(our_folder())
MINE = """From Lemmaformer Require Import Model.

(** Not the width of Model.v. *)
Definition width := 2%nat.
Definition unused := 3%nat.

(** A bound variable, [depth], is no use of the definition. *)
Definition lemma_7 : Prop := forall (depth : nat) A, inputs A = width -> inputs A = 2%nat.

Theorem lemma_7_holds : lemma_7.
Proof. easy. Qed.
"""
NOTEBOOK = """
from lemmaformer.evidence import ALL, Statement, equal
s = Statement("mine/seven", title="T", parts={"values": "v"})
s.claim("values", "2", equal(2, 2, sizes=ALL))
s.formal("values", "lemma_7_holds")
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A user's folder, with one file that loads our model and reuses two of our names."""
    (tmp_path / "formal").mkdir()
    (tmp_path / "formal/mine.v").write_text(MINE)
    nbformat.write(new_notebook(cells=[new_code_cell(NOTEBOOK)]), tmp_path / "seven.ipynb")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "formal"


def printed(capsys):
    capsys.readouterr()
    Statement("a/b", title="T", parts={"values": "v"}).formal("values", "lemma_7_holds")
    return capsys.readouterr().out


def test_each_needed_definition_is_shown_or_linked_once_in_a_notebook():
    first = Excerpt.of(OURS, "lemma_7", (), ())
    second = Excerpt.of(OURS, "lemma_7_one_network", (), ["lemma_7"])
    index = UseIndex(OURS)
    assert sorted(first.full[:-1] + first.linked) == sorted(index.needed(first.full[-1]))
    assert {*first.full, *first.linked, *second.full, *second.linked} >= {
        *index.needed(second.full[-1])
    }
    assert not {*first.full} & {*second.full} and not {*first.linked} & {*second.linked}
    assert "memorizable" in [each.name for each in first.full]
    assert {"softmax", "id_radius", "magnitude"} <= {each.name for each in first.linked}


def test_a_name_with_two_meanings_leads_to_the_one_that_coq_reads():
    index = UseIndex(OURS)
    block = index.words(CoqName("statements/minimax/Lemma10.v", "folded_product"))["layer"]
    slides = index.words(CoqName("statements/extensions/StepRule.v", "obeys_rule"))["layer"]
    assert block.place == "statements/vocabulary/Networks.v"
    assert slides.place == "statements/Lipschitz.v"


def test_a_folder_borrows_only_the_files_that_it_loads_and_lacks(folder):
    assert list(Development(folder).sources) == ["mine.v", "statements/Model.v"]
    (folder / "Model.v").write_text("")
    assert list(Development(folder).sources) == ["Model.v", "mine.v"]


def test_a_users_statement_is_listed_by_coq_until_its_code_changes(
    cli, folder, installed_coq, capsys
):
    assert UNLISTED in printed(capsys)
    run = cli("coq", folder)
    assert run.status == 0 and sorted(p.name for p in folder.iterdir()) == ["mine.v", FILE]
    library = re.search(r'-Q "(.*)" Lemmaformer', run.out)[1]
    assert (folder / library / "statements/Model.vo").is_file()

    (folder / "mine.v").write_text(f"(* A comment changes nothing. *)\n{MINE}")
    text = printed(capsys)
    assert "Definition width := 2" in text and "unused" not in text and UNLISTED not in text
    assert text.endswith("formal/statements/Model.v: vec, mat, affine\n\n")

    (folder / "mine.v").write_text(MINE.replace("A = width", "A = unused"))
    assert UNLISTED in printed(capsys)
    (folder / FILE).write_text("<<<<<<<")
    with pytest.raises(InputError, match="damaged"):
        printed(capsys)
    run = cli("coq", folder)
    assert run.status == 2 and "Coq rejects mine.v: line 11" in run.err


def test_the_command_needs_a_folder_of_coq_files(cli, tmp_path):
    run = cli("coq", tmp_path)
    assert run.status == 2 and "holds no Coq file" in run.err


@pytest.mark.thorough
def test_on_the_site_names_lead_to_their_lines_and_search_finds_them(cli, folder, installed_coq):
    (folder / "mine.v").write_text(MINE.replace("Import Model", "Import Model Sums"))
    assert cli("coq", folder).status == 0
    site = folder.parent / "site"
    assert cli("report", site, "--proofs", folder.parent, "--formal", "require").status == 0
    page = (site / "proofs/seven.html").read_text()
    links = set(re.findall(r'href="(formal/[^"#]*)#([^"]*)">(?:<code>)?(\w+)', page))
    assert links >= {
        ("formal/mine.v.html", "lemma_7_holds", "lemma_7_holds"),
        ("formal/mine.v.html", "width", "width"),
        ("formal/statements/Model.v.html", "affine", "inputs"),
    }
    assert "depth" not in [word for *_, word in links]
    for file, anchor, _ in links:
        assert f'id="{anchor}"' in (site / "proofs" / file).read_text()
    assert sorted(path.name for path in site.rglob("*.v.html")) == ["Model.v.html", "mine.v.html"]
    search = (site / "searchindex.js").read_text()
    assert '"run_attention"]' in search and '"rpower"' not in search


def test_a_page_holds_the_very_text_of_its_file():
    source = OURS.sources["statements/Theorems.v"]
    shown = re.search("<pre[^>]*>(.*)</pre>", source_page(UseIndex(OURS), source))[1]
    assert unescape(re.sub("<[^>]*>", "", shown)) == source.text
