"""Reading what `report` writes: the site in real Chromium, and the document through TeX."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import pytest
from playwright.sync_api import sync_playwright

PHONE, DESK = {"width": 375, "height": 800}, {"width": 1280, "height": 900}
FACTS = r"""() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const hasScrollbar = (box) => box.clientHeight && (box.offsetWidth > box.clientWidth + 4
        || (box.offsetHeight > box.clientHeight + 4 && box.scrollWidth <= box.clientWidth + 1));
    const prose = document.querySelector('article').cloneNode(true);
    prose.querySelectorAll('pre, code, .math, script').forEach((node) => node.remove());
    return {
        ids: all('[id]').map((node) => node.id),
        links: all('a[href]').map((a) => new URL(a.getAttribute('href'), location).href),
        formulas: all('mjx-container').length,
        faults: [
            ...all('.math').filter((m) => !m.querySelector('mjx-container'))
                .map((m) => 'not rendered: ' + m.textContent),
            ...all('mjx-merror').map((m) => 'bad formula: ' + m.textContent),
            ...all('.math, .math-wrapper, mjx-container').filter(hasScrollbar)
                .map((m) => 'a needless scrollbar: ' + m.textContent),
            ...(prose.textContent.match(/.{0,30}(\$|\\[a-zA-Z]{2,}).{0,30}/g) || [])
                .map((text) => 'TeX in the prose: ' + text),
            ...all('.output.stderr').map((o) => 'a cell wrote to stderr: ' + o.textContent),
            ...(prose.textContent.match(/.{0,30}`.{0,30}/g) || [])
                .map((text) => 'a raw backtick: ' + text),
            ...all('table code .pre').filter((name) => name.getClientRects().length > 1)
                .map((name) => 'a broken name in a table: ' + name.textContent),
            ...all('img').filter((i) => !i.naturalWidth).map((i) => 'no image: ' + i.src),
            ...all('.xref.myst').map((link) => 'link to nowhere: ' + link.textContent),
            ...[document.documentElement].filter((root) => root.scrollWidth > root.clientWidth)
                .map(() => 'wider than the window'),
        ],
    };
}"""


def installed(*names):
    """Find a program. Without it the test is skipped, except in CI."""
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return program


@contextmanager
def chromium(viewport=PHONE, offline=True):
    """Yield a page."""
    program = installed("chromium", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, ignore_default_args=["--hide-scrollbars"]
        )
        page = browser.new_context(viewport=viewport, offline=offline).new_page()
        page.set_default_timeout(120_000)
        yield page
        browser.close()


def visit(page, path):
    """Open a page of a site, and wait for its formulas."""
    page.goto(path.as_uri())
    page.wait_for_selector("html.typeset")


def read_site(page, site):
    """Open every page. Return all that is wrong, and the number of formulas rendered."""
    faults, facts = [], {}

    def requested(request):
        if not request.url.startswith(("file:", "data:")):
            faults.append(f"{page.url}: a network request for {request.url}")

    page.on("request", requested)
    page.on("requestfailed", lambda request: faults.append(f"{page.url}: no {request.url}"))
    page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
    for path in sorted(site.rglob("*.html")):
        visit(page, path)
        facts[path] = page.evaluate(FACTS)
    for path, found in facts.items():
        faults += [f"{path.name}: {fault}" for fault in found["faults"]]
        for link in map(urlsplit, set(found["links"])):
            target = site / url2pathname(link.path)
            if link.scheme == "file" and not (
                target.is_file()
                and (not link.fragment or unquote(link.fragment) in facts[target]["ids"])
            ):
                faults.append(f"{path.name}: a broken link to {link.geturl()}")
    return faults, sum(found["formulas"] for found in facts.values())


def typeset(document, folder):
    """Compile a LaTeX file in a folder, and return the text of its pages."""
    shutil.copy(document, folder / "document.tex")
    for command in (
        [installed("pdflatex"), "-interaction=nonstopmode", "-no-shell-escape", "document.tex"],
        [installed("pdftotext"), "document.pdf", "-"],
    ):
        run = subprocess.run(
            command, cwd=folder, capture_output=True, errors="replace", check=False
        )
        assert run.returncode == 0, run.stdout[-3000:]
    return " ".join(run.stdout.split())
