"""Reading the Coq development as text. Nothing here runs Coq, or knows whether a proof is right."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lemmaformer.errors import InputError
from lemmaformer.files import bundled

ROOT = "Lemmaformer"
SUFFIX = "_holds"
"""The theorem `NAME_holds` proves the statement `NAME`."""

STATEMENTS = "statements/"
"""The folder that holds every statement and its definitions, and no proof."""

_KEYWORDS = {
    "definition": "Definition|Fixpoint|Record|Inductive",
    "theorem": "Theorem|Lemma|Corollary",
}
_REQUIRE = re.compile(
    r"(?:From\s+(\S+)\s+)?Require\s+(?:(?:Im|Ex)port\s+)?(.*?)\.(?:\s|$)", re.DOTALL
)
_UNPROVED = re.compile(r"\b(Admitted|Axioms?|Parameters?|Conjectures?)\b")


@dataclass(frozen=True)
class Source:
    """A Coq file, at its place within the development."""

    place: str
    text: str

    @property
    def module(self) -> str:
        """Its logical name, such as `Lemmaformer.library.Sums`."""
        return ".".join([ROOT, *self.place.removesuffix(".v").split("/")])

    @cached_property
    def code(self) -> str:
        """The text, with blanks for every comment and string."""
        pieces, depth = [], 0
        for token in re.split(r'("[^"]*"|\(\*|\*\))', self.text):
            depth += token == "(*"
            pieces.append(re.sub(r"\S", " ", token) if depth or token[:1] == '"' else token)
            depth -= token == "*)" and depth > 0
        return "".join(pieces)

    @property
    def digest(self) -> str:
        """What identifies its code, whatever its comments and its layout are."""
        return hashlib.sha256(" ".join(self.code.split()).encode()).hexdigest()[:16]

    @property
    def requires(self) -> list[str]:
        """The names, whole or in part, of the modules under `ROOT` that it loads."""
        names = (
            f"{prefix}.{name}" if prefix else name
            for prefix, listed in _REQUIRE.findall(self.code)
            for name in listed.split()
        )
        return [name.removeprefix(f"{ROOT}.") for name in names if name.startswith(f"{ROOT}.")]

    def declared(self, kind: str) -> list[tuple[str, int]]:
        """List the name and the start of each `"definition"`, or of each `"theorem"`."""
        found = re.finditer(rf"\b(?:{_KEYWORDS[kind]})\s+([\w']+)", self.code)
        return [(match[1], match.start()) for match in found]

    def end_of(self, start: int) -> int:
        """Return where the sentence that begins at `start` ends."""
        end = re.compile(r"\.(?=\s|$)").search(self.code, start)
        return end.end() if end else len(self.code)

    def quote(self, start: int) -> str:
        """Return a sentence as it is written, with the comment that stands right above it."""
        above = self.text[len(self.code[:start].rstrip()) : start]
        comment = re.split(r"\n\s*\n(?=\s*(?:\(\*|$))", above)[-1].lstrip("\n")
        return comment + self.text[start : self.end_of(start)]

    def unproved(self) -> str | None:
        """Name a command that takes something without proof, if the file has one."""
        found = _UNPROVED.search(self.code)
        return found and f"{self.place} has `{found[1]}`"


class Development:
    """The Coq files of a folder, as they were when it was read.

    `own` lists those that lie in the folder. `sources` also has the files of ours that they load
    and that the folder lacks, so nobody has to copy our library.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sources = _read(folder)
        self.own = tuple(self.sources)
        if folder.resolve() != our_folder().resolve():
            self._borrow(_read(our_folder()))

    @classmethod
    def near(cls, folder: Path) -> "Development":
        """Read the `formal` folder beside some notebooks or their folder, or else our own."""
        for candidate in (folder / "formal", folder.parent / "formal"):
            if (candidate / "_CoqProject").is_file() or any(candidate.glob("*.v")):
                return cls(candidate)
        return cls(our_folder())

    def imports(self, place: str) -> list[str]:
        """List the files of the development that one of them loads by name."""
        names = self.sources[place].requires
        return [found for name in names for found in _named(name, self.sources)]

    def locate(self, kind: str, name: str) -> tuple[Source, int]:
        """Find the one `"definition"` or `"theorem"` of a name: its file, and where it starts.

        The folder's own files come first. `place:name` looks in one file only.
        """
        place, _, name = name.rpartition(":")
        found = [
            (source, start)
            for source in self.sources.values()
            if place in ("", source.place) and name in source.text
            for declared, start in source.declared(kind)
            if declared == name
        ]
        found = [each for each in found if each[0].place in self.own] or found
        if not found:
            raise InputError(f"no Coq file has the {kind} {name}. Is a file missing from formal/?")
        if len(found) > 1:
            places = " and ".join(source.place for source, _ in found)
            raise InputError(f"the {kind} {name} stands in {places}. Rename all but one.")
        return found[0]

    def definition(self, name: str) -> str:
        """Return a definition as it is written, with the comment that stands right above it."""
        source, start = self.locate("definition", name)
        return source.quote(start)

    def _borrow(self, library: Mapping[str, Source]) -> None:
        wanted = [name for source in self.sources.values() for name in source.requires]
        for name in wanted:
            if not _named(name, self.sources):
                for place in _named(name, library):
                    self.sources[place] = library[place]
                    wanted += library[place].requires


def our_folder() -> Path:
    """Return the folder of the project's own Coq files."""
    return bundled("proofs") / "formal"


def _read(folder: Path) -> dict[str, Source]:
    places = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.v"))
    return {
        place: Source(place, (folder / place).read_text(encoding="utf-8", errors="replace"))
        for place in places
        if not any(part.startswith(".") for part in place.split("/"))
    }


def _named(name: str, places: Iterable[str]) -> list[str]:
    """List the files whose logical name ends in `name`."""
    ending = f"/{name.replace('.', '/')}.v"
    return [place for place in places if f"/{place}".endswith(ending)]
