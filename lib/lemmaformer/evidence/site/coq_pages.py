"""The Coq sources as pages: one for each file, and a list of them."""

import re
from pathlib import Path

from lemmaformer.evidence.coq_sources import Development
from lemmaformer.evidence.site.labels import literal
from lemmaformer.evidence.site.pages import address, link

INDEX = "coq"


def coq_pages(development: Development) -> dict[str, str]:
    """Return the pages by their file. `x.v` has the page `x.v.md`, so links to it find that."""
    sources = {Path("formal", place): file.text for place, file in development.sources.items()}
    pages = {f"proofs/{place.as_posix()}.md": _page(place, text) for place, text in sources.items()}
    sections = [
        "# The Coq sources",
        "These files hold the model, the statements and their proofs. A file's place here does not "
        "say that it was checked: [the verdicts](index.md#verdicts) show what Coq did in this run.",
    ]
    for folder in sorted({place.parent for place in sources}):
        sections.append(f"## {literal(folder.as_posix())}")
        items = [
            f"- {link(address(place), literal(place.name))}: {literal(_summary(text))}"
            for place, text in sources.items()
            if place.parent == folder
        ]
        sections.append("\n".join(item.removesuffix(": ") for item in items))
    return {**pages, f"{INDEX}.md": "\n\n".join(sections) + "\n"}


def _page(place: Path, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    back = link(f"{INDEX}.html", "All Coq sources", f"proofs/{place.parent.as_posix()}")
    return (
        f"---\norphan: true\nno-search: true\n---\n# {literal(place.name)}\n\n{back}.\n\n"
        f"{fence}{{code-block}} coq\n:force:\n\n{text}\n{fence}\n"
    )


def _summary(text: str) -> str:
    """Return the first sentence of a file's opening comment."""
    found = re.match(r"\s*\(\*+[\s*]*(.*?)(?:(?<=\w\.)\s|\n\s*\n|\*\))", text, re.DOTALL)
    return found[1].strip() if found else ""
