"""The package as users get it: in a clean environment outside the checkout, with no extras.

These tests download the dependencies and run every notebook, so they take minutes.
"""

import json
import re
from collections import Counter

import pytest

from browser import chromium, read_site, typeset, visit
from installation import ROOT, Installation, run

README = " ".join((ROOT / "README.md").read_text("utf-8").split())


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="module")
def site(installed):
    done = installed("lemmaformer", "report", "site")
    assert done.stderr == ""
    assert done.stdout.endswith(f"{(installed.folder / 'site/index.html').as_uri()}\n")
    return installed.folder / "site"


@pytest.fixture(scope="module")
def statements(site):
    return {s["id"]: s for s in json.loads((site / "verdicts.json").read_text())["statements"]}


def test_the_builders_work_and_a_missing_extra_is_named(installed):
    (installed.folder / "table.csv").write_text("x11,x12,y\n0,1,5\n1,0,7\n")
    installed("lemmaformer", "memorize", "table.csv", "-o", "m.json")
    rows = installed("lemmaformer", "eval", "m.json", "table.csv").stdout.splitlines()[1:]
    assert [float(row.split(",")[0]) for row in rows] == [5, 7]
    installed("lemmaformer", "approximate", "x11*x12", "--shape=1x2", "--eps=0.01", "-o", "f.json")
    installed("lemmaformer", "certify", "f.json", "x11*x12", "--eps=0.01")
    for extra in ("onnx", "safetensors"):
        refused = installed("lemmaformer", "export", "f.json", "-o", f"f.{extra}", status=2)
        assert extra in refused.stderr and "extra" in refused.stderr
    script = "import lemmaformer; lemmaformer.to_torch(lemmaformer.load('f.json'))"
    assert "extra" in installed("python", "-c", script, status=1).stderr.splitlines()[-1]


def test_the_notebooks_are_copied_out_whole_and_check_runs_them(installed):
    installed("lemmaformer", "notebooks", "copies")

    def contents(folder):
        # Among the copies, the manual lies one folder further in.
        return {
            path.relative_to(folder): re.sub(rb"\((\.\./)*docs/", b"(docs/", path.read_bytes())
            for path in folder.rglob("[!.]*.ipynb")
        }

    assert contents(installed.folder / "copies") == contents(installed.source / "proofs")
    checked = installed("lemmaformer", "check", "minimax/lemma-11", "--proofs", "copies")
    assert "1 checked: 1 holds." in checked.stdout


def test_a_git_url_installs_the_same_files_as_the_wheel(installed):
    from_wheel = installed.files()
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for arguments in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "All"]):
        run("git", *arguments, cwd=installed.source)
    installed("pip", "uninstall", "--yes", "lemmaformer")
    installed("pip", "install", f"git+{installed.source.as_uri()}")
    assert installed.files() == from_wheel


def test_every_statement_passes_and_rests_on_more_than_samples(statements):
    assert len([id for id in statements if not id.startswith("extensions/")]) == 39
    for statement in statements.values():
        assert statement["rests_on"] in ("proof", "cited", "proof-at-size"), statement["id"]
        assert "control" in {claim["role"] for claim in statement["claims"]}


def test_a_statement_depends_on_those_that_its_claims_assume(statements):
    def below(id):
        return {each for d in statements[id]["depends_on"] for each in {d} | below(d)}

    for id, statement in statements.items():
        facts = " ".join(fact for claim in statement["claims"] for fact in claim["assumes"])
        assumed = set(re.findall(r"(?:minimax|lipschitz|extensions)/[\w-]+", facts))
        assert assumed - {id} <= below(id), id


@pytest.fixture(scope="module")
def papers(statements):
    return [s for id, s in statements.items() if not id.startswith("extensions/")]


def test_the_readme_counts_what_a_fresh_run_finds(papers):
    verdicts = Counter(s["verdict"] for s in papers)
    assert (
        f"{verdicts['holds']} hold as printed, {verdicts['proof-repaired']} with a repaired proof "
        f"and {verdicts['statement-repaired']} with a repaired statement"
    ) in README


def test_the_readme_shows_what_coq_checks(installed_coq, site, papers):
    assert {s["id"]: s["label"] for s in papers if s["label"] != "Coq proof"} == {}
    assert f"Coq proves all {len(papers)} statements" in README
    # To renew the picture: make proofs && cp site/graph.svg docs/graph.svg
    assert (ROOT / "docs/graph.svg").read_text("utf-8") == (site / "graph.svg").read_text("utf-8")


def test_the_site_is_whole_and_works_offline_on_a_phone(site, statements):
    with chromium() as page:
        faults, formulas = read_site(page, site)
        visit(page, site / "index.html")
        assert "39 statements of the papers" in page.inner_text("article")
        assert page.locator(".scroll svg a").count() == len(statements)
        assert page.locator("table.verdicts tbody tr").count() == len(statements)
    assert faults == [] and formulas > 1000
    reference = (site / "docs/api/lemmaformer.html").read_text("utf-8")
    assert 'id="lemmaformer.report"' in reference and "PathLike" in reference


def test_the_errata_compile_and_every_formula_in_them_is_typeset(site, statements, tmp_path):
    text = typeset(site / "errata.tex", tmp_path)
    assert text.count("The repair.") == sum(len(s["errata"]) for s in statements.values())
    assert re.findall(r".{0,30}(?:\$|\[U\+|\w\.\.\s).{0,30}", text) == []
