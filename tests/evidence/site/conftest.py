import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lemmaformer import report

TEXT = '<img src=x onerror="window.ran=1"> *stars* [link](nowhere.md)'
START = "from lemmaformer.evidence import ALL, Statement, at_most, equal\n"
ERRATUM = "printed='$a^2$', problem='b', repair='c', effect='d'"
LONG = " + ".join(f"x_{{{i}}}" for i in range(40))
FILLER = "## More\n\n" + "Words that make a page long.\n\n" * 150
NOTEBOOKS = {
    "overview": ["# Guide\n\n| [Twenty](lemma_20.ipynb) | [Two](lemma_02.ipynb) |\n|-|-|"],
    "lemma_02": [
        "# Two\n\nLemma 20 follows, and Lemma 20 helps. Read Lemma 20.\n\n"
        f"| Option | Meaning |\n|-|-|\n| `--holder-constant` | {'Many words. ' * 30}|",
        "## Why\n\nThe range is empty.",
        f"""{START}
s = Statement("mine/lemma-2", title="=1+1", parts={{"v": "v"}})
s.claim("v", "v", equal(1, 1, sizes=ALL))
s.erratum(place="An empty range", {ERRATUM}, weight="corner")
s.formal("v", "two_holds")
s.verdict("@home")""",
    ],
    "lemma_20": [
        "# Another title\n\nA Hölder bound on "
        rf"$\|f\|_{{L^\infty}}^2$ and $\sum_j^n \frac1j$, ${LONG}$ and"
        f"\n\n$${LONG}$$",
        f"""{START}
s = Statement("mine/lemma-20", title="Sums", parts={{"v": "v", "w": "w"}})
s.claim("w", "w", equal(1, 1, sizes=ALL))""",
        FILLER,
        "wrong = s.counterexample('v', 'the bound', at_most(731, 730), breaks='statement')",
        f"""
s.step("v", "base", equal(1, 1, sizes=ALL))
s.conclude("v", "v", frame="induction", repaired="statement")
s.erratum(place="The bound", {ERRATUM}, shown_by=wrong, weight="gap", also=["mine/theorem-2"])
s.verdict("It is 731.")""",
        FILLER,
    ],
    "my theorem": [
        f"""{START}
from lemmaformer.evaluate.plots import plt
s = Statement("mine/theorem-1", title={TEXT!r}, parts={{"v": "v"}}, depends_on=["mine/bad"])
s.claim("v", {TEXT!r}, equal(1, 1, sizes=ALL))
s.erratum(place="Line 2", {ERRATUM}, weight="constant")
s.verdict({TEXT!r})
plt.plot([0, 1])
plt.show()"""
    ],
    "theorem_2": [
        f"""{START}
s = Statement("mine/theorem-2", title="Rates", parts={{"v": "v"}}, depends_on=["mine/lemma-20"])
s.claim("v", "v", equal(1, 1, sizes=ALL), repaired="statement")
s.verdict("We bound f in place of Y.")"""
    ],
    "bad": [f"raise ValueError({TEXT!r})"],
}
COQ = """(** One and one. *)
Definition two : Prop := 1 + 1 = 2.

Theorem two_holds : two.
Proof. reflexivity. Qed.
"""


@pytest.fixture(scope="package")
def users_text():
    return TEXT


@pytest.fixture(scope="package")
def proofs(tmp_path_factory):
    """A user's folder, with a failure, two theorems, errata of each weight, and a Coq file."""
    root = tmp_path_factory.mktemp("proofs")
    for folder in ("mine", "formal"):
        (root / folder).mkdir()
    (root / "formal/two.v").write_text(COQ)
    for name, sources in NOTEBOOKS.items():
        cells = [(new_markdown_cell if s.startswith("#") else new_code_cell)(s) for s in sources]
        nbformat.write(new_notebook(cells=cells), root / f"mine/{name}.ipynb")
    return root


@pytest.fixture(scope="package")
def site(proofs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    report(folder, proofs=proofs, formal="off", title=TEXT)
    return folder
