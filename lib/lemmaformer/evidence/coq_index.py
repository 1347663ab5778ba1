"""Which definitions each Coq definition uses, as Coq resolved its names.

Coq writes this into `.glob` files. `lemmaformer coq` keeps it in the file `uses.jsonl`, so that a
notebook prints the same where Coq is not installed. Each line of that file is about one source, and
counts only while that source's code has the digest that the line gives.
"""

import json
import re
from typing import NamedTuple

from lemmaformer.errors import InputError
from lemmaformer.evidence.coq_sources import ROOT, STATEMENTS, Development, Source, our_folder
from lemmaformer.graphs import reached

FILE = "uses.jsonl"

_DEFINITIONS = {"def", "rec", "ind"}
_MEMBERS = {"proj", "constr"}

Uses = dict[str, dict[str, list[str]]]
"""For each definition of a file, the names that it uses from each file. A record's field or a
constructor is written `record.field`."""


class CoqName(NamedTuple):
    """A definition, and the file that holds it."""

    place: str
    name: str

    def __str__(self) -> str:
        return f"{self.place}:{self.name}"


class UseIndex:
    """The lines of `uses.jsonl` that fit a development as it now is."""

    def __init__(self, development: Development) -> None:
        self.development = development
        self.files: dict[str, Uses] = {}
        for path in (our_folder() / FILE, development.folder / FILE):
            lines = path.read_text(encoding="utf-8").splitlines() if path.is_file() else []
            try:
                for entry in map(json.loads, filter(str.strip, lines)):
                    source = development.sources.get(entry["file"])
                    if source and source.digest == entry["digest"]:
                        self.files[source.place] = entry["uses"]
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{path} is damaged. `lemmaformer coq` writes it anew.") from None

    def words(self, definition: CoqName) -> dict[str, CoqName]:
        """Map each of our names in a definition to the definition that gives it its meaning."""
        used = self.files.get(definition.place, {}).get(definition.name, {})
        return {
            name.rpartition(".")[2]: CoqName(place, name.partition(".")[0])
            for place, names in used.items()
            for name in names
        }

    def needed(self, definition: CoqName) -> list[CoqName] | None:
        """List all that a definition uses, directly or not. None says that this is not known."""
        found = reached([definition], lambda each: self.words(each).values())
        return (
            found[1:] if all(name in self.files.get(place, {}) for place, name in found) else None
        )


def indexed(development: Development) -> list[str]:
    """List the files that the index covers: those of `statements/`, or else all."""
    return [p for p in development.own if p.startswith(STATEMENTS)] or list(development.own)


def index_line(development: Development, place: str, glob: str) -> str:
    """Write the line of one file, from its `.glob`."""
    used: dict[str, set[tuple[str, str]]] = {}
    current: set[tuple[str, str]] = set()
    for event in _events(glob):
        if event.home is None and event.kind not in _MEMBERS:
            current = used.setdefault(event.name, set()) if event.kind in _DEFINITIONS else set()
        elif event.home and event.kind in _MEMBERS:
            owner = _owner(development.sources[event.home], event.name)
            current.add((event.home, f"{owner}.{event.name}"))
        elif event.home and event.kind in _DEFINITIONS:
            current.add((event.home, event.name))
    uses: Uses = {definition: {} for definition in used}
    for definition, names in used.items():
        for home, name in sorted(names):
            uses[definition].setdefault(home, []).append(name)
    line = {"file": place, "digest": development.sources[place].digest, "uses": uses}
    return json.dumps(line, separators=(",", ":")) + "\n"


class _Event(NamedTuple):
    """A declaration, or a use of a name from the file `home`."""

    offset: int
    kind: str
    name: str
    home: str | None


def _events(glob: str) -> list[_Event]:
    """Read lines such as `def 10:12 <> run` and `R20:22 Lemmaformer.Model <> Sum def`."""
    events = []
    for words in map(str.split, glob.splitlines()):
        if len(words) == 5 and words[0][0] == "R" and words[1].startswith(f"{ROOT}."):
            if ":" in words[3]:  # A bound variable, or a function within its own recursion.
                continue
            home = words[1].removeprefix(f"{ROOT}.").replace(".", "/") + ".v"
            events.append(_Event(int(words[0][1:].split(":")[0]), words[4], words[3], home))
        elif len(words) == 4 and words[0] not in ("binder", "scheme"):
            events.append(_Event(int(words[1].split(":")[0]), words[0], words[3], None))
    return sorted(events, key=lambda event: event.offset)


def _owner(source: Source, member: str) -> str:
    """Name the record or the inductive type that has a field or a constructor."""
    mention = re.compile(rf"(?<![\w']){re.escape(member)}(?![\w'])")
    for name, start in source.declared("definition"):
        sentence = source.code[start : source.end_of(start)]
        if sentence.startswith(("Record", "Inductive")) and mention.search(sentence):
            return name
    return member.removeprefix("Build_")
