"""A reader in real JupyterLab, started as `make lab` starts it, in a copy of the checkout."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

from browser import DESK, chromium
from lemmaformer import copy_notebooks

ROOT = Path(__file__).parents[3]
CELLS = {
    "declare": "from lemmaformer.evidence import ALL, Statement, at_most, equal\n"
    "s = Statement('a/b', title='T', parts={'values': 'v', 'size': 's'})",
    "network": "width = 3",
    "claim": "s.claim('size', 'narrow', at_most(width, 2, sizes=ALL))",
    "step": "s.step('values', 'base', equal(1, 1, sizes=ALL))",
    "conclude": "s.conclude('values', 'so', frame='induction')",
    "verdict": "s.verdict('Fine.')",
}
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}
SHOWN = ".jp-MainAreaWidget:not(.lm-mod-hidden)"
PATIENCE = {"timeout": 120_000}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Yield the address that `make lab` prints. `copies` is from `lemmaformer notebooks`."""
    checkout, home = tmp_path_factory.mktemp("checkout"), tmp_path_factory.mktemp("jupyter")
    for name in ("proofs", "docs"):
        shutil.copytree(ROOT / name, checkout / name)
    copy_notebooks(checkout / "copies")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [new_code_cell(source) for source in CELLS.values()]
    nbformat.write(new_notebook(cells=cells, metadata=kernel), checkout / "mine.ipynb")
    cells = [new_markdown_cell("[far down](docs/library.md#number-types)")]
    nbformat.write(new_notebook(cells=cells, metadata=kernel), checkout / "links.ipynb")
    for name, values in SETTINGS.items():
        file = home / f"lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(values))

    programs = str(Path(sys.executable).parent)
    plan = ["make", "--dry-run", "--always-make", "--no-print-directory", "lab", f"BIN={programs}"]
    recipe = subprocess.check_output(plan, cwd=ROOT, text=True).replace("\\\n", "")
    *setup, last = recipe.splitlines()
    assert any(".[lab]" in line for line in setup)
    options = "--no-browser --allow-root --port=0 --LabApp.extension_manager=readonly"
    places = {f"JUPYTER_{kind}_DIR": str(home) for kind in ("CONFIG", "DATA", "RUNTIME")}
    path = os.pathsep.join(folder for folder in os.get_exec_path() if folder != programs)
    variables = {**os.environ, **places, "PATH": path}
    command = ["sh", "-c", f"exec env {last} {options}"]
    with subprocess.Popen(command, cwd=checkout, env=variables) as server:
        try:
            while not list(home.glob("jpserver-*-open.html")):
                assert server.poll() is None
                time.sleep(0.2)
            about = json.loads(next(home.glob("jpserver-*.json")).read_text())
            yield f"{about['url']}{{}}?token={about['token']}"
        finally:
            server.terminate()


@pytest.fixture
def page():
    with chromium(DESK, offline=False) as page:
        yield page


def manual_opens(page):
    page.locator(f"{SHOWN} a:text-is('the glossary')").first.click()
    expect(page.locator(".jp-MarkdownViewer h1")).to_contain_text("Glossary", **PATIENCE)
    page.click(f"{SHOWN} a:text-is('the guide to Lai & Sun')")
    expect(page.locator(".lm-TabBar-tab.jp-mod-current")).to_have_text("overview.ipynb", **PATIENCE)


def test_it_opens_at_the_tour_whose_pictures_show_untrusted_and_whose_links_work(lab, page):
    page.goto(lab.format(""))
    expect(page.locator(f"{SHOWN} h1")).to_contain_text("Start here", **PATIENCE)
    page.wait_for_selector("[data-icon='ui-components:not-trusted']")
    for pictures in ("table img", ".jp-RenderedImage img"):
        picture = page.locator(f"{SHOWN} {pictures}").first
        picture.scroll_into_view_if_needed()
        assert picture.evaluate("image => image.decode().then(() => image.width)") > 20
    manual_opens(page)


def test_the_manual_is_in_reach_of_copied_notebooks(lab, page):
    page.goto(lab.format("lab/workspaces/copies/tree/copies/start_here.ipynb"))
    manual_opens(page)
    page.wait_for_url("**/tree/copies/minimax/overview.ipynb")


def test_a_link_to_a_section_of_the_manual_jumps_there(lab, page):
    page.goto(lab.format("lab/workspaces/links/tree/links.ipynb"))
    page.click(f"{SHOWN} a:text-is('far down')")
    heading = page.locator(f"{SHOWN} :is(h2, h3)", has_text="Number types")
    expect(heading).to_be_in_viewport(**PATIENCE)
    expect(page.locator(f"{SHOWN} h1")).not_to_be_in_viewport()


def test_a_terminal_finds_the_command(lab, page):
    page.goto(lab.format("lab/workspaces/terminal/tree/links.ipynb"))
    # The notebook would cover a terminal that opened before it.
    page.wait_for_selector(".jp-Notebook-ExecutionIndicator[data-status=idle]")
    page.click(".lm-MenuBar-itemLabel:text-is('File')")
    page.click(".lm-Menu-itemLabel:text-is('New')")
    with page.expect_websocket(lambda socket: "/terminals/" in socket.url) as opened:
        page.click(".lm-Menu-itemLabel:text-is('Terminal')")
    opened.value.wait_for_event("framereceived", lambda frame: "stdout" in frame)
    page.click(".jp-Terminal")
    with opened.value.expect_event("framereceived", lambda frame: "found=" in frame) as answer:
        page.keyboard.type("printf '%s=%s' found $(command -v lemmaformer)\n")
    assert f"found={Path(sys.executable).with_name('lemmaformer')}" in answer.value


def test_a_reader_mends_a_claim_runs_a_step_again_and_changes_the_network(lab, page):
    page.goto(lab.format("lab/workspaces/mine/tree/mine.ipynb"))
    page.wait_for_selector(".jp-Notebook-ExecutionIndicator[data-status=idle]")
    runs = iter(range(1, 99))

    def run(name, source=None):
        cell = page.locator(f"{SHOWN} .jp-CodeCell").nth(list(CELLS).index(name))
        cell.locator(".cm-content").click()
        if source:
            page.keyboard.press("ControlOrMeta+A")
            page.keyboard.insert_text(source)
        page.keyboard.press("Control+Enter")
        expect(cell.locator(".jp-InputPrompt")).to_have_text(f"[{next(runs)}]:", **PATIENCE)
        page.wait_for_selector(".jp-Notebook-ExecutionIndicator[data-status=idle]")
        return cell.locator(".jp-OutputArea").inner_text()

    printed = {name: run(name) for name in CELLS}
    assert "false as it stands" in printed["claim"] and "a claim failed" in printed["verdict"]

    def run_from(first):
        return [run(name) for name in list(CELLS)[list(CELLS).index(first) :]][-1]

    run("claim", "s.claim('size', 'not too wide', at_most(width, 4, sizes=ALL))")
    verdict = run_from("step")
    assert verdict.startswith("a/b: holds")

    run("network", "width = 4")
    assert "from the cell that begins `s.claim(" in run("verdict")
    assert run_from("claim") == verdict
