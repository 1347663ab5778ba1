"""`errata.tex` and `verdicts.csv`. Text stays text in both."""

import csv
import re

import pytest

from browser import typeset
from lemmaformer.evidence.site import errata_document, tex


def test_the_table_has_a_row_for_each_statement_and_no_formula(site, users_text):
    with (site / "verdicts.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["id"]: row for row in csv.DictReader(file)}
    assert {id: (row["verdict"], row["label"], row["errata"]) for id, row in rows.items()} == {
        "mine/bad": ("failed", "", ""),
        "mine/lemma-2": ("holds", "solver proof", "3"),
        "mine/lemma-20": ("statement-repaired", "written proof", "1"),
        "mine/theorem-1": ("holds", "solver proof", "2"),
        "mine/theorem-2": ("statement-repaired", "solver proof", "1"),
    }
    assert [rows["mine/lemma-2"][key] for key in ("title", "reason")] == [
        "'=1+1",
        "'@home It has no control, so nothing shows that its checks can fail.",
    ]
    assert rows["mine/theorem-2"]["rests_on"] == "written proof"
    assert rows["mine/theorem-1"]["title"] == users_text


def test_the_document_compiles_with_the_findings_by_weight(site, users_text, tmp_path):
    text = typeset(site / "errata.tex", tmp_path)
    assert re.search(r"1\. The bound.*731.*touches Theorem 2.*2\. Line 2.*3\. An empty", text)
    assert users_text in text


def test_whatever_a_notebook_says_is_typeset_as_it_was_typed(tmp_path):
    typed = [r"50% of #3 & {x} ~ y^2 -- \input{x}", r"$\input{x}$", "$^^5cinput x$", "$a}{b$"]
    body = "\n\n".join([*map(tex.prose, typed), tex.plain("Hölder ε₀ ≤ √2 f̂ 中")])
    (tmp_path / "a.tex").write_text(f"{errata_document.PREAMBLE}\n{body}\n\\end{{document}}\n")
    text = typeset(tmp_path / "a.tex", tmp_path)
    assert [words for words in [*typed, "Hölder", "≤", "[U+4E2D]"] if words not in text] == []


@pytest.mark.parametrize(
    ("markdown", "latex"),
    [
        (r"$\frac{a}{b} \le 2^{-n}$", r"$\frac{a}{b} \le 2^{-n}$"),
        ("**all** of `x_1`", r"\textbf{all} of \texttt{x\_1}"),
        ("[Lemma 2](lemma_02.ipynb)", "Lemma 2"),
    ],
)
def test_formulas_and_emphasis_are_kept(markdown, latex):
    assert tex.prose(markdown) == latex
