"""The site of a user's own notebooks. tests/test_installed.py reads the project's."""

import re
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from browser import DESK, PHONE, chromium, installed, read_site, visit
from lemmaformer import copy_notebooks, report
from lemmaformer.evidence.site.labels import main_results
from lemmaformer.evidence.suite.coq import INSTALL

TOPS = """async (selector) => {
    const tops = [];
    while (tops.length < 30) {
        await new Promise(requestAnimationFrame);
        tops.push(document.querySelector(selector).getBoundingClientRect().top);
    }
    return tops;
}"""


@pytest.fixture
def page(site):
    with chromium(DESK) as page:
        visit(page, site / "index.html")
        yield page


def follow(page, link):
    with page.expect_navigation():
        page.click(link)
    page.wait_for_selector("html.typeset")


@pytest.mark.parametrize("viewport", [PHONE, DESK], ids=["phone", "desk"])
def test_every_page_is_whole_and_only_a_formula_wider_than_its_line_scrolls(site, viewport):
    with chromium(viewport) as page:
        assert read_site(page, site) == ([], 8)
        visit(page, site / "proofs/mine/lemma_20.html")
        assert page.locator(".math.wide").count() == 2


def test_the_front_page_begins_with_the_theorems_and_the_repairs(page):
    assert page.locator("article h2").all_inner_texts()[:2] == [
        "Which theorems stand",
        "What had to be repaired",
    ]
    front = page.inner_text("article")
    assert "0 of the 2 theorems stand as printed. 1 more stands with a changed statement" in front
    assert "Evidence: solver proof. It rests on: written proof" in front
    assert "We bound f in place of Y." in front
    assert "3 findings: 1 gap that matters, 1 wrong constant, 1 corner case" in front
    assert "Coq: not checked here" in page.inner_text("tr:has-text('Lemma 2:')")
    assert INSTALL in front and page.locator("svg a:has-text('Coq proof')").count() == 0


def test_a_failure_is_shown_and_users_text_stays_text(page, users_text):
    assert f"Theorem 1: {users_text}" in page.inner_text("article")
    follow(page, ".scroll svg a:has-text('Theorem 1')")
    assert f"As printed: true. {users_text}" in page.inner_text(".standing")
    assert "It rests on: failed" in page.inner_text(".standing")
    assert page.evaluate("window.ran") is None
    follow(page, ".standing a:has-text('Bad')")
    assert f"a cell raised ValueError: {users_text}" in page.inner_text(".standing")


def test_an_erratum_has_its_numbers_its_cell_and_its_statements(page, site):
    visit(page, site / "errata.html")
    assert page.locator("article h3").all_inner_texts() == [
        "1. The bound (confirmed)",
        "2. Line 2 (only argued)",
        "3. An empty range (only argued)",
    ]
    assert "We bound f in place of Y." in page.inner_text("article")
    assert "731" in page.inner_text("blockquote")
    follow(page, "a:has-text('See the cell')")
    assert "s.counterexample(" in page.inner_text(":target + .cell")

    visit(page, site / "proofs/mine/theorem_2.html")
    follow(page, ".standing a:has-text('The bound')")
    assert page.inner_text(":target").startswith("1. The bound")


def test_a_click_lands_on_its_cell_even_on_a_busy_machine(page, site):
    throttle = page.context.new_cdp_session(page)
    for slowdown in (1, 3, 6):
        throttle.send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
        visit(page, site / "errata.html")
        follow(page, "a:has-text('See the cell')")
        assert all(0 <= top < 150 for top in page.evaluate(TOPS, ":target + .cell"))


def test_an_erratum_that_is_only_argued_leads_to_its_argument(page, site):
    visit(page, site / "errata.html")
    assert page.locator("a:text-is('Read the argument')").count() == 2
    follow(page, "section:has(> h3:has-text('An empty range')) a:text-is('Read the argument')")
    assert page.url.endswith("lemma_02.html#cell-1")
    expect(page.get_by_text("The range is empty.")).to_be_in_viewport()


def test_the_top_of_the_front_page_has_the_users_title_and_leads_to_the_graph(page, users_text):
    assert page.inner_text("h1") == page.inner_text(".sidebar-brand").strip() == users_text
    assert page.evaluate("window.ran") is None
    expect(page.locator(".signposts")).to_be_in_viewport()
    page.click(".signposts a:has-text('The graph')")
    expect(page.locator(".graph:visible")).to_be_in_viewport()


def test_copies_of_our_manual_and_coq_files_stay_off_a_users_site(proofs, tmp_path):
    folder = tmp_path / "My paper"
    for notebook in copy_notebooks(folder):
        notebook.unlink()
    shutil.copy(proofs / "formal/two.v", folder / "formal")
    shutil.copy(proofs / "mine/lemma_02.ipynb", folder)
    report(tmp_path / "site", proofs=folder, formal="off")
    files = [path for path in (tmp_path / "site").rglob("*") if path.is_file()]
    pages = {path.stem for path in files if path.suffix == ".html"}
    assert pages == {"index", "errata", "coq", "search", "genindex", "lemma_02", "two.v"}
    assert "<title>My paper</title>" in (tmp_path / "site/index.html").read_text("utf-8")
    assert sum(path.stat().st_size for path in files) < 8e6


def test_a_statement_has_one_title_and_the_sidebar_is_in_the_order_of_reading(page):
    entries = page.locator(".sidebar-tree a").all_inner_texts()
    names = [entry.partition(":")[0] for entry in entries]
    assert names[2:] == ["Guide", "Lemma 20", "Lemma 2", "Bad", "Theorem 1", "Theorem 2"]
    follow(page, "table.verdicts a:text-is('Lemma 20: Sums')")
    assert page.locator("article h1").all_inner_texts() == ["Lemma 20: Sums"] == [entries[3]]
    assert "solver proof for w; written proof for v." in page.inner_text(".standing")


def test_the_links_that_save_a_file_save_it_from_disk(page, site, proofs):
    def saved(words):
        with page.expect_download() as download:
            page.click(f"a[download]:text-is('{words}')")
        return download.value.suggested_filename, download.value.path().read_bytes()

    assert saved("CSV") == ("verdicts.csv", (site / "verdicts.csv").read_bytes())
    visit(page, site / "proofs/mine/my theorem.html")
    notebook = proofs / "mine/my theorem.ipynb"
    assert saved("Download this notebook") == (notebook.name, notebook.read_bytes())
    assert saved("PNG")[1].startswith(b"\x89PNG") and b"<svg" in saved("SVG")[1]


def test_search_finds_a_statement_by_its_number_and_a_word_without_its_accent(page):
    for query, first in {
        "Lemma 20": "Lemma 20: Sums",
        "lemma 2": "Lemma 2: =1+1",
        "Holder": "Lemma 20: Sums",
        "Hölder": "Lemma 20: Sums",
    }.items():
        page.fill(".sidebar-search", query)
        with page.expect_navigation():
            page.press(".sidebar-search", "Enter")
        assert page.locator("ul.search a").first.inner_text() == first, query
        assert page.locator("ul.search li").first.inner_text().strip() == f"{first} (mine)"


def test_the_graph_can_be_read_on_a_phone(page):
    page.set_viewport_size(PHONE)
    sizes = page.locator(".graph:visible a text").evaluate_all(
        "all => all.map(t => t.getAttribute('font-size') * t.getScreenCTM().a)"
    )
    assert page.locator(".graph:visible a").count() == 5 and min(sizes) >= 11


def test_what_coq_checked_is_a_coq_proof_in_the_table_the_graph_and_on_its_page(
    cli, proofs, tmp_path, monkeypatch
):
    installed("coqc")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    shutil.copytree(proofs / "formal", tmp_path / "proofs/formal")
    for name in ("lemma_02.ipynb", "bad.ipynb"):
        shutil.copy(proofs / "mine" / name, tmp_path / "proofs")
    site = tmp_path / "site"
    run = cli("report", site, "--proofs", tmp_path / "proofs")
    assert run.status == 1 and run.out.endswith(f"{(site / 'index.html').as_uri()}\n")
    with chromium(DESK) as page:
        visit(page, site / "index.html")
        assert "not checked here" not in page.inner_text("article")
        assert "Coq proof" in page.inner_text("tr:has-text('Lemma 2:')")
        follow(page, ".scroll svg a:has-text('Coq proof')")
        assert re.search(
            "Evidence: Coq proof.*Coq checked", page.inner_text(".standing"), re.DOTALL
        )
        assert "mine/lemma-2: holds (Coq proof)" in page.inner_text("article")
        follow(page, ".standing a:has-text('two_holds')")
        assert "Proof. reflexivity. Qed." in page.inner_text("article")


def test_a_theorem_stands_only_if_it_is_true_as_printed_and_rests_on_nothing_that_failed():
    def theorem(verdict, printed, rests_on):
        return SimpleNamespace(
            id="a/theorem-1", verdict=verdict, printed=printed, rests_on_label=rests_on
        )

    good = [theorem("holds", "true", "Coq proof"), theorem("proof-repaired", "true", "cited")]
    bad = [theorem("holds", "true", "failed"), theorem("statement-repaired", "false", "failed")]
    assert main_results(good) == (
        "**All 2 theorems stand as printed**, 1 of them through a repaired proof."
    )
    assuming = theorem("holds", "true", "Coq proof with assumptions")
    assert "proof of 1 needs an assumption" in main_results([*good, assuming])
    assert main_results(good[:1] + bad) == "**1 of the 3 theorems stand as printed**."


def test_the_sentence_that_the_theorems_stand_names_their_caveats():
    found = [("minimax", "statement-repaired", "unsettled"), ("lipschitz", "holds", "true")]
    both = [
        SimpleNamespace(
            id=f"{paper}/theorem-3", verdict=verdict, printed=printed, rests_on_label="Coq proof"
        )
        for paper, verdict, printed in found
    ]
    assert main_results(both).startswith("**1 of the 2 theorems stand as printed**. 1 more stands")
    assert "change a hypothesis" in main_results(both) and "lift" in main_results(both)


def test_reading_a_site_finds_each_kind_of_fault(tmp_path):
    (tmp_path / "index.html").write_text(
        '<html class="typeset"><article><div class="math" style="overflow:scroll">x</div> $y$'
        '<a href="gone.html">a</a><a href="#gone">b</a><img src="gone.png"> `z`'
        '<table><td><code><span class="pre">a<br>b</span></code></table>'
        '<img src="https://example.invalid/"><div style="width:900px">wide</div></article>'
    )
    with chromium() as page:
        page.route("https://**", lambda route: route.fulfill(body=""))  # Nothing is sent.
        faults = "\n".join(read_site(page, tmp_path)[0])
    kinds = ["network request", "not rendered", "TeX in", "gone.html", "#gone", "no image"]
    assert [
        kind
        for kind in [*kinds, "wider", "scrollbar", "backtick", "broken name"]
        if kind not in faults
    ] == []


def test_a_folder_with_other_files_is_left_alone(cli, proofs, tmp_path):
    for name in ("index.html", "verdicts.json"):
        (tmp_path / name).write_text("mine")
    run = cli("report", tmp_path, "--proofs", proofs)
    assert run.status == 2 and "holds other files" in run.err
    assert (tmp_path / "index.html").read_text() == "mine"
