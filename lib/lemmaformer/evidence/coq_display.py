"""Showing a Coq statement in a notebook, with every definition that it needs.

The definitions of the statement's own file, and those that it names itself, are shown in full. The
model is too long for that, so it is linked, as are the definitions further down.
"""

import os
import sys
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from lemmaformer.evidence.coq_index import CoqName, UseIndex
from lemmaformer.evidence.coq_sources import STATEMENTS, Development
from lemmaformer.evidence.wording import write
from lemmaformer.graphs import in_order

METADATA = "lemmaformer_coq"
"""The key under which an output tells the site which definitions it holds."""

_MODEL = f"{STATEMENTS}Model.v"
ALSO = "It also rests on these definitions:"
UNLISTED = "To list all the definitions that it uses, run `lemmaformer coq` on the folder formal."


@dataclass(frozen=True)
class Excerpt:
    """The definitions to show in `full`, with the statement last, and those that are `linked`.

    It is `complete` if Coq has listed what the statement uses.
    """

    development: Development
    full: list[CoqName]
    linked: list[CoqName]
    complete: bool

    @classmethod
    def of(
        cls, development: Development, name: str, shows: Iterable[str], earlier: Iterable[str]
    ) -> "Excerpt":
        """Choose for a statement, leaving out what the `earlier` ones of the notebook showed."""
        index, statement = UseIndex(development), _find(development, name)
        before = [_find(development, each) for each in earlier]
        shown = {each for other in before for each in _near(index, other)}
        listed = {each for other in before for each in index.needed(other) or ()}
        full = [each for each in _near(index, statement) if each not in shown]
        full = list(dict.fromkeys([*(_find(development, each) for each in shows), *full]))
        needed = index.needed(statement)
        linked = [each for each in needed or () if each not in full and each not in listed]
        linked.sort(key=lambda each: (each.place, development.locate("definition", str(each))[1]))
        ordered = in_order(
            full, lambda each: filter(set(index.needed(each) or ()).__contains__, full)
        )
        return cls(development, [*ordered, statement], linked, needed is not None)

    @property
    def texts(self) -> dict[str, str]:
        """The definitions that are shown in full, as they are written."""
        return {str(each): self.development.definition(str(each)) for each in self.full}

    def show(self) -> None:
        """Print it. In a notebook, the files' names are links."""
        code = "\n\n".join(map(textwrap.dedent, self.texts.values()))
        files = by_file(self.linked)
        notes = [ALSO] * bool(files) + [UNLISTED] * (not self.complete)
        rows = [f"formal/{place}: {', '.join(names)}" for place, names in files.items()]
        wrapped = [textwrap.fill(row, 88, subsequent_indent="    ") for row in rows]
        plain = "\n".join(["", code, "", *notes, *wrapped]).rstrip() + "\n"
        if not _in_kernel():
            write(plain)
            return
        from IPython.display import publish_display_data

        items = [
            f"- {self._link(place)}: {', '.join(f'`{name}`' for name in names)}"
            for place, names in files.items()
        ]
        markdown = "\n\n".join([f"````coq\n{code}\n````", *notes, "\n".join(items)]).strip()
        names = {"full": list(map(str, self.full)), "linked": list(map(str, self.linked))}
        publish_display_data(
            {"text/plain": plain.strip("\n"), "text/markdown": markdown}, {METADATA: names}
        )

    def _link(self, place: str) -> str:
        """Link a file if it lies beside the notebook, so that the link works on any machine."""
        folder = self.development.folder.resolve()
        if place not in self.development.own or folder.parent not in (
            Path.cwd(),
            Path.cwd().parent,
        ):
            return f"`{place}`"
        return f"[{place}]({quote(Path(os.path.relpath(folder / place)).as_posix())})"


def _in_kernel() -> bool:
    """Say whether a notebook's kernel runs this."""
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


def by_file(definitions: Iterable[CoqName]) -> dict[str, list[str]]:
    """Group names by their file."""
    files: dict[str, list[str]] = {}
    for place, name in definitions:
        files.setdefault(place, []).append(name)
    return files


def _find(development: Development, name: str) -> CoqName:
    return CoqName(development.locate("definition", name)[0].place, name)


def _near(index: UseIndex, statement: CoqName) -> list[CoqName]:
    """List the definitions that are shown in full with a statement."""
    named = set(index.words(statement).values())
    near = [
        each
        for each in index.needed(statement) or ()
        if each.place == statement.place or (each in named and each.place != _MODEL)
    ]
    start = {each: index.development.locate("definition", str(each))[1] for each in near}
    return sorted(near, key=lambda each: (each.place == statement.place, each.place, start[each]))
