"""A notebook as a page: its standing on top, an anchor at each claim's cell, figures to save."""

import base64
import copy
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
from nbformat.v4 import new_markdown_cell, new_notebook

from lemmaformer.evidence.judgement import judge
from lemmaformer.evidence.site import labels, standing
from lemmaformer.evidence.site.coq_pages import link_excerpts
from lemmaformer.evidence.site.pages import Site, argument_cell
from lemmaformer.evidence.suite.running import Run
from lemmaformer.evidence.wording import verdict_text

_CLAIM = re.compile("^([✓✗?]|As printed:) ", re.MULTILINE)


def write_notebook(run: Run, site: Site, source: Path, extra: Path) -> None:
    """Write the page into the folder `source`, and the files that lie beside it into `extra`."""
    place = "proofs" / run.notebook.place
    notebook = copy.deepcopy(run.document) if run.document else new_notebook()
    notebook.nbformat_minor = 5
    notebook.metadata = {"language_info": {"name": "python", "pygments_lexer": "ipython3"}}
    for folder in (source, extra):
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
    (extra / place).write_bytes(run.notebook.path.read_bytes())
    _offer_figures(notebook, extra / place.parent, place.stem)
    _count_coq(notebook, run, site)
    link_excerpts(notebook, site, place.parent.as_posix())
    top = _top(run, site, notebook, place)
    linked = {claim.cell for claim in run.record.claims}
    linked |= {argument_cell(run, erratum) for erratum in run.record.errata}
    for index in sorted((cell for cell in linked if cell is not None), reverse=True):
        notebook.cells.insert(index, new_markdown_cell(f'<div id="cell-{index}"></div>'))
    notebook.cells.insert(0, new_markdown_cell(top))
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"
        # On a phone, claims are wrapped as prose is. Other output may be a table, and scrolls.
        if any(_CLAIM.search(output.get("text", "")) for output in cell.get("outputs", ())):
            cell.metadata.tags = ["claims"]
    nbformat.write(notebook, source / place)


def _count_coq(notebook: Any, run: Run, site: Site) -> None:
    """A notebook gives its verdict before Coq runs. Put the one of the whole run in its place."""
    verdict = site.by_id.get(run.notebook.id or "")
    if verdict and verdict.formal and verdict.formal.status != "not-run":
        before = verdict_text(run.record, judge(run.record))
        after = verdict_text(run.record, verdict, coq_checked=True)
        for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
            if "text" in output:
                output.text = output.text.replace(before, after)


def _top(run: Run, site: Site, notebook: Any, place: Path) -> str:
    """Write the title and the standing. A statement's declared title replaces its heading."""
    title = f"# {labels.literal(place.stem)}"
    first = notebook.cells[0] if notebook.cells else None
    if first and first.cell_type == "markdown" and first.source.lstrip().startswith("# "):
        title, _, first.source = first.source.lstrip().partition("\n")
    lines = list(map(labels.literal, run.problems))
    if verdict := site.by_id.get(run.notebook.id or ""):
        title = f"# {labels.literal(labels.heading(verdict))}"
        here = place.parent.as_posix()
        lines = standing.summary(verdict) + standing.details(verdict, site, here)
    lines.append(f'<a href="{quote(place.name)}" download>Download this notebook</a>.')
    return "\n\n".join([title, '<div class="standing">', *lines, "</div>"])


def _offer_figures(notebook: Any, folder: Path, stem: str) -> None:
    """Save each figure as PNG and SVG, and show it with links to both."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    figures = [o for o in outputs if {"image/png", "image/svg+xml"} <= set(o.get("data", ()))]
    for number, output in enumerate(figures, start=1):
        name = f"{stem}-{number}"
        (folder / f"{name}.png").write_bytes(base64.b64decode(output.data["image/png"]))
        (folder / f"{name}.svg").write_text(output.data["image/svg+xml"], encoding="utf-8")
        png, svg = quote(f"{name}.png"), quote(f"{name}.svg")
        output.metadata = {}
        output.data = {
            "text/html": f'<figure class="plot"><a href="{png}"><img src="{png}" '
            f'alt="Figure {number}"></a><figcaption>Figure {number}. Save as '
            f'<a href="{svg}" download>SVG</a> or <a href="{png}" download>PNG</a>.'
            "</figcaption></figure>"
        }
