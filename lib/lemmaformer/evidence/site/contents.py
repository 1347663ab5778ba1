"""The order of reading, which the sidebar and the links to the next page follow."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from lemmaformer.evidence.site import labels
from lemmaformer.evidence.suite.running import Run
from lemmaformer.graphs import in_order


def reading_order(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Group the notebooks by work. Those outside any folder have the empty name.

    A folder's guides come first, then the notebooks in the order of its overview's tables, then
    the others, each after those that it uses.
    """
    folders: dict[Path, list[Run]] = defaultdict(list)
    for run in runs:
        folders[run.notebook.place.parent].append(run)
    return {
        labels.collection(f"{folder.as_posix()}/") if folder.parts else "": _in_order(group)
        for folder, group in folders.items()
    }


def toctree(caption: str, pages: Sequence[str]) -> str:
    """Write a group of the sidebar."""
    options = [":hidden:", *[f":caption: {caption!r}"] * bool(caption)]
    return "\n".join(["```{toctree}", *options, "", *pages, "```"])


def _in_order(runs: Sequence[Run]) -> list[Run]:
    by_name = {run.notebook.place.name: run for run in runs}
    names = {run.notebook.id: name for name, run in by_name.items()}
    guides = [name for name, run in by_name.items() if not run.notebook.id]
    order = [*guides, *(name for name in _listed(by_name.get("overview.ipynb")) if name in by_name)]

    def uses(name: str) -> list[str]:
        return (
            [] if name in order else [names.get(id, name) for id in by_name[name].record.depends_on]
        )

    return [by_name[name] for name in in_order([*order, *by_name], uses)]


def _listed(overview: Run | None) -> list[str]:
    """Return the notebooks that a guide's tables link to, each where it is last named."""
    cells = overview.document.cells if overview and overview.document else []
    rows = [line for cell in cells for line in cell.source.splitlines() if line.startswith("|")]
    named = re.findall(r"\]\(([^/()]+\.ipynb)\)", "\n".join(rows))
    return list(dict.fromkeys(named[::-1]))[::-1]
