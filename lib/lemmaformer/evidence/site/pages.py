"""What all pages of a site know: its statements and findings, and where each lies."""

import posixpath
from collections.abc import Sequence
from html import escape
from pathlib import Path
from urllib.parse import quote

from lemmaformer.errors import InputError
from lemmaformer.evidence.coq_index import UseIndex
from lemmaformer.evidence.coq_sources import Development
from lemmaformer.evidence.records import Claim, Erratum
from lemmaformer.evidence.site import labels
from lemmaformer.evidence.site.findings import Finding, findings
from lemmaformer.evidence.suite.catalogue import relinked
from lemmaformer.evidence.suite.running import Run
from lemmaformer.evidence.suite.verdicts import Verdict
from lemmaformer.files import bundled


class Site:
    """A run, to be shown. `own` says that the notebooks are the project's.

    An address is a URL from the site's root. `here` is the folder of the page that links to it.
    """

    def __init__(
        self, runs: Sequence[Run], verdicts: Sequence[Verdict], own: bool, title: str | None = None
    ) -> None:
        self.runs, self.verdicts, self.own = runs, verdicts, own
        self.by_id = {verdict.id: verdict for verdict in verdicts}
        self.findings = findings(verdicts)
        self.addresses = {
            run.notebook.id: address(run.notebook.place.with_suffix(""))
            for run in runs
            if run.notebook.id
        }
        first = runs[0].notebook
        self.root = first.path.parents[len(first.place.parts) - 1]
        self.title = title or ("lemmaformer" if own else self.root.name)
        self.manual = "docs" if own else "proofs/docs" if _has_manual(self.root, runs) else None
        theorems = [theorem for run in runs for theorem in run.record.theorems]
        beside = self.root / "formal"
        self.coq = Development(
            beside if beside.is_dir() or not theorems else Path(theorems[0].folder)
        )
        self.coq_index = UseIndex(self.coq)
        self._coq_folders = {
            run.notebook.id: {Path(theorem.folder).resolve() for theorem in run.record.theorems}
            for run in runs
        }

    def statement(self, id: str, here: str = ".", beside: str = "minimax/") -> str:
        """Link a statement by its name, with its work if that is not the work of `beside`."""
        if id not in self.addresses:
            return labels.literal(id)
        name = labels.name(id, beside=beside if self.own else id)
        return link(self.addresses[id], labels.literal(name), here)

    def coq_theorem(self, id: str, name: str, here: str) -> str:
        """Link one of a statement's Coq theorems to its source, if that is among those shown."""
        words = f"<code>{labels.literal(name)}</code>"
        if self._coq_folders[id] != {self.coq.folder.resolve()}:
            return words
        try:
            source, _ = self.coq.locate("theorem", name)
        except InputError:
            return words
        return link(coq_address(source.place, name), words, here)

    def cell(self, id: str, claim: Claim) -> str:
        """Return the address of the cell that made a claim."""
        return self.addresses[id] + (f"#cell-{claim.cell}" if claim.cell is not None else "")

    def argument(self, finding: Finding) -> str:
        """Return the address of the text that stands above an erratum's cell."""
        run = next(run for run in self.runs if run.notebook.id == finding.verdict.id)
        cell = argument_cell(run, finding.erratum)
        return self.addresses[finding.verdict.id] + f"#cell-{cell}" * (cell is not None)

    def touching(self, id: str) -> list[Finding]:
        """List the findings that belong under a statement."""
        return [finding for finding in self.findings if finding.touches(id)]


def _has_manual(root: Path, runs: Sequence[Run]) -> bool:
    """Say whether a folder has a manual that is its own, or a copy to which a notebook links."""
    index = root / "docs/index.md"
    if not index.is_file():
        return False
    cells = [cell.source for run in runs if run.document for cell in run.document.cells]
    linked = any("](docs/" in source or "../docs/" in source for source in cells)
    return linked or index.read_bytes() != relinked(bundled("docs") / "index.md")


def argument_cell(run: Run, erratum: Erratum) -> int | None:
    """Return the last cell of prose before an erratum, or else its own cell."""
    above = run.document.cells[: erratum.cell or 0]
    prose = [index for index, cell in enumerate(above) if cell.cell_type == "markdown"]
    return max(prose, default=erratum.cell)


def address(place: Path) -> str:
    """Return the address of the page that shows a file of the folder of proofs."""
    return quote(f"proofs/{place.as_posix()}.html")


def coq_address(place: str, name: str = "") -> str:
    """Return the address of a Coq file, or of the line at which it declares a name."""
    return address(Path("formal", place)) + f"#{quote(name)}" * bool(name)


def link(target: str, words: str, here: str = ".") -> str:
    """Return a link to an address, around words that are ready for the page."""
    url = target if target.startswith("#") else posixpath.relpath(target, quote(here))
    return f'<a href="{escape(url)}">{words}</a>'
