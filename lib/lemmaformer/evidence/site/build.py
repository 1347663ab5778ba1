"""Running all notebooks and building the site."""

import gzip
import json
import re
import shutil
import subprocess
import sys
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from lemmaformer.errors import InputError
from lemmaformer.evidence.site import coq_pages, graph
from lemmaformer.evidence.site.api_page import api_pages
from lemmaformer.evidence.site.contents import reading_order, toctree
from lemmaformer.evidence.site.errata_document import errata_document
from lemmaformer.evidence.site.errata_page import errata_page
from lemmaformer.evidence.site.front_page import front_page
from lemmaformer.evidence.site.notebook_page import write_notebook
from lemmaformer.evidence.site.pages import Site
from lemmaformer.evidence.site.spreadsheet import verdicts_table
from lemmaformer.evidence.suite.catalogue import Notebook, find
from lemmaformer.evidence.suite.formal import coq_for
from lemmaformer.evidence.suite.running import Run, run_all
from lemmaformer.evidence.suite.verdicts import Verdict, as_json, verdicts_of
from lemmaformer.files import bundled
from lemmaformer.network.arguments import Progress

_RECORD, _GRAPH = "verdicts.json", "graph.svg"


def report(
    folder: str | PathLike[str],
    *,
    proofs: str | PathLike[str] | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    formal: str = "auto",
    title: str | None = None,
) -> list[Verdict]:
    """Do what `check` does, and write a site that works offline, entered at `index.html`.

    Beside it lie `errata.tex`, `verdicts.csv`, `verdicts.json` and `graph.svg`.

    The folder must be new, empty, or hold an earlier site, whose pages are replaced. The `title`
    of a site of your own `proofs` is by default the name of their folder.
    """
    target, notebooks = Path(folder), find(proofs)
    if (
        target.exists()
        and any(target.iterdir())
        and not all((target / name).exists() for name in (_RECORD, _GRAPH))
    ):
        raise InputError(f"{target} holds other files. Name a new or empty folder.")
    coq_for(formal)
    target.mkdir(parents=True, exist_ok=True)
    runs = _run(notebooks, jobs, progress, formal, own=proofs is None)
    verdicts = verdicts_of(runs, formal, jobs, progress)
    write_site(Site(runs, verdicts, own=proofs is None, title=title), target)
    return verdicts


def _run(
    notebooks: Sequence[Notebook],
    jobs: int | None,
    progress: Progress | None,
    formal: str,
    own: bool,
) -> list[Run]:
    """Run the notebooks. Our tour leaves a file beside itself, so a copy runs in its place."""
    with TemporaryDirectory() as scratch:
        stand_ins = [
            replace(notebook, path=Path(shutil.copy(notebook.path, scratch)))
            if own and notebook.place.stem == "start_here"
            else notebook
            for notebook in notebooks
        ]
        runs = run_all(stand_ins, jobs, progress, figures=("retina", "svg"), formal=formal)
    return [replace(run, notebook=notebook) for run, notebook in zip(runs, notebooks, strict=True)]


def write_site(site: Site, target: Path) -> None:
    """Build the site aside, and copy it to `target` once it is whole."""
    with TemporaryDirectory() as scratch:
        source, built = Path(scratch, "source"), Path(scratch, "html")
        shutil.copytree(Path(__file__).with_name("theme"), source)
        _write_sources(site, source)
        _write_twins(source / "extra")
        arguments = ["--quiet", "--doctree-dir", Path(scratch, "doctrees"), source, built]
        subprocess.run([sys.executable, "-m", "sphinx", *map(str, arguments)], check=True)
        shutil.copytree(built, target, ignore=_unused, dirs_exist_ok=True)


def _unused(folder: str, names: list[str]) -> list[str]:
    """List MathJax's bundles other than ours, and its speech in languages other than English."""
    if Path(folder).match("_static/mathjax"):
        return [name for name in names if name.endswith(".js") and name != "tex-chtml.js"]
    if Path(folder).match("_static/mathjax/sre/mathmaps"):
        return [name for name in names if not name.startswith(("base.", "en."))]
    return []


def _write_sources(site: Site, source: Path) -> None:
    for run in site.runs:
        write_notebook(run, site, source, source / "extra")
    order = reading_order(site.runs)
    sidebar = {
        work: [
            f"proofs/{run.notebook.place.with_suffix('').as_posix()}" for run in order.get(work, ())
        ]
        for work in ("", *order)
    }
    coq = coq_pages.coq_pages(site) if coq_pages.shown_files(site) else {}
    sidebar[""] += ["errata", *[coq_pages.INDEX] * bool(coq)]
    if manual := _copy_manual(site, source):
        sidebar["Manual"] = manual + ["docs/api"] * site.own
    works = {page: work for work, pages in sidebar.items() for page in pages}
    in_order = [site.by_id[r.notebook.id] for runs in order.values() for r in runs if r.notebook.id]
    picture = graph.draw(site.verdicts, site.addresses)
    front = front_page(site, picture, graph.draw_narrow(in_order, site.addresses))
    files = {
        "index.md": "\n".join([front, *(toctree(*group) for group in sidebar.items())]),
        "title.txt": escape(site.title),
        "works.js": f"const WORKS = {json.dumps(works)};\n",
        "errata.md": errata_page(site),
        **(api_pages() if site.own else {}),
        **coq,
        f"extra/{_GRAPH}": picture,
        f"extra/{_RECORD}": as_json(site.verdicts),
        "extra/verdicts.csv": verdicts_table(site),
        "extra/errata.tex": errata_document(site),
    }
    for name, content in files.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(content, encoding="utf-8", newline="")


def _copy_manual(site: Site, source: Path) -> list[str]:
    """Copy the manual to where the notebooks' links expect it, and list its pages in order."""
    manual, place = bundled("docs") if site.own else site.root / "docs", site.manual
    if place is None:
        return []
    hidden = shutil.ignore_patterns(".*", "*.ipynb")
    shutil.copytree(manual, source / place, ignore=hidden, dirs_exist_ok=True)
    listed = re.findall(r"\]\(([\w-]+)\.md\)", (manual / "index.md").read_text("utf-8"))
    names = ["index", *listed, *sorted(page.stem for page in manual.glob("*.md"))]
    return [f"{place}/{name}" for name in dict.fromkeys(names)]


def _write_twins(folder: Path) -> None:
    """Write the scripts through which `site.js` saves a file when the site is read from disk."""
    for file in [path for path in folder.rglob("*") if path.is_file()]:
        packed = b64encode(gzip.compress(file.read_bytes(), mtime=0)).decode()
        call = f'saveFile({json.dumps(file.name)}, "{packed}");\n'
        file.with_name(f"{file.name}.js").write_text(call, encoding="ascii")
