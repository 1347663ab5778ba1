"""The Coq sources as pages, and the statements in notebooks, with each name linked."""

import json
import posixpath
import re
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from html import escape
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, String

from lemmaformer.errors import InputError
from lemmaformer.evidence.coq_display import ALSO, METADATA, by_file
from lemmaformer.evidence.coq_index import CoqName, UseIndex
from lemmaformer.evidence.coq_sources import STATEMENTS, Development, Source, our_folder
from lemmaformer.evidence.site.labels import literal
from lemmaformer.evidence.site.pages import Site, address, coq_address, link
from lemmaformer.graphs import reached

INDEX = "coq"


def coq_pages(site: Site) -> dict[str, str]:
    """Return the pages by their file. `x.v` has the page `x.v.md`, so links to it find that."""
    files = [site.coq.sources[place] for place in shown_files(site)]
    sources = {Path("formal", file.place): file.text for file in files}
    pages = {f"proofs/formal/{file.place}.md": source_page(site.coq_index, file) for file in files}
    sections = [
        "# The Coq sources",
        "These files hold the model, the statements and their proofs. A file's place here does not "
        "say that it was checked: [the verdicts](index.md#verdicts) show what Coq did in this run.",
    ]
    for folder in sorted({place.parent for place in sources}, key=_statements_first):
        sections.append(f"## {literal(folder.as_posix())}")
        items = [
            f"- {link(address(place), literal(place.name))}: {literal(_summary(text))}"
            for place, text in sources.items()
            if place.parent == folder
        ]
        sections.append("\n".join(item.removesuffix(": ") for item in items))
    return {**pages, f"{INDEX}.md": "\n\n".join(sections) + "\n"}


def shown_files(site: Site) -> list[str]:
    """List the files to show. A user's site has only those of ours that its links lead to."""
    development, index = site.coq, site.coq_index
    if site.own:
        return list(development.own)
    ours = Development(our_folder()).sources
    places = [place for place in development.own if development.sources[place] != ours.get(place)]
    for theorem in (theorem for run in site.runs for theorem in run.record.theorems):
        places += [name.rpartition(":")[0] for name in theorem.shown]
        with suppress(InputError):
            places.append(development.locate("theorem", theorem.name)[0].place)
    linked = reached(places, lambda place: chain(*index.files.get(place, {}).values()))
    return sorted(development.sources.keys() & linked)


def link_excerpts(notebook: Any, site: Site, here: str) -> None:
    """In the Coq statements that a notebook showed, link each name of ours to its definition."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    for output in (o for o in outputs if METADATA in o.get("metadata", ())):
        full, linked = (
            [CoqName(*name.rsplit(":", 1)) for name in output.metadata[METADATA][kind]]
            for kind in ("full", "linked")
        )
        if all(each.place in site.coq.sources for each in (*full, *linked)):
            output.data = {"text/html": _excerpt(site.coq_index, full, linked, here)}
        else:
            output.data = {"text/plain": output.data["text/plain"]}


def _excerpt(index: UseIndex, full: list[CoqName], linked: list[CoqName], here: str) -> str:
    pieces = []
    for each in full:
        text = textwrap.dedent(index.development.definition(str(each)))
        pieces.append(_highlight(text, {**index.words(each), each.name: each}, here))
    html = _block("\n\n".join(pieces))
    rows = [
        f"<li>{link(coq_address(place), escape(place), here)}: "
        + ", ".join(link(coq_address(place, n), f"<code>{escape(n)}</code>", here) for n in names)
        for place, names in by_file(linked).items()
    ]
    more = f"<details><summary>{ALSO}</summary><ul>{''.join(rows)}</ul></details>"
    return f'<div class="coq">{html}{more * bool(rows)}</div>'


def source_page(index: UseIndex, source: Source) -> str:
    """Show a file with an anchor at each declaration, and links within each definition."""
    here = posixpath.dirname(f"proofs/formal/{source.place}")
    defined = source.declared("definition")
    pieces, done = [], 0
    for name, start in sorted([*defined, *source.declared("theorem")], key=lambda each: each[1]):
        end, words = source.end_of(start), index.words(CoqName(source.place, name))
        if start >= done:
            sentence = _highlight(source.text[start:end], words, here)
            pieces.append(_highlight(source.text[done:start], {}, here))
            pieces.append(f'<span class="declaration" id="{escape(name)}">{sentence}</span>')
            done = end
    html = _block("".join(pieces) + _highlight(source.text[done:], {}, here))
    back = link(f"{INDEX}.html", "All Coq sources", here)
    names = json.dumps(" ".join(dict(defined)), ensure_ascii=False)
    return (
        f"---\norphan: true\n---\n# {literal(source.place)}\n\n{back}.\n\n"
        f"```{{coq:source}}\n:defines: {names}\n\n{html}\n```\n"
    )


def _highlight(text: str, words: Mapping[str, CoqName], here: str) -> str:
    """Colour Coq's text, and link the given words where they stand outside a comment."""
    pieces = []
    tokens = get_lexer_by_name("coq").get_tokens_unprocessed(text)
    for is_comment, run in groupby(
        tokens, key=lambda token: token[1] in Comment or token[1] in String
    ):
        if is_comment:
            pieces.append(f'<span class="c">{escape("".join(word for *_, word in run))}</span>')
            continue
        for _, kind, word in run:
            if word in words:
                pieces.append(link(coq_address(*words[word]), escape(word), here))
            else:
                pieces.append(
                    f'<span class="k">{escape(word)}</span>' if kind in Keyword else escape(word)
                )
    return "".join(pieces)


def _block(html: str) -> str:
    """Write it on one line, which no reader of Markdown takes apart."""
    return f'<div class="highlight"><pre class="coq">{html}</pre></div>'.replace("\n", "&#10;")


def _statements_first(folder: Path) -> tuple[bool, Path]:
    return not folder.is_relative_to(Path("formal", STATEMENTS)), folder


def _summary(text: str) -> str:
    """Return the first sentence of a file's opening comment."""
    found = re.match(r"\s*\(\*+[\s*]*(.*?)(?:(?<=\w\.)\s|\n\s*\n|\*\))", text, re.DOTALL)
    return found[1].strip() if found else ""
