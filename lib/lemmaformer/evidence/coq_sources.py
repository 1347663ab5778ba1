"""Reading the Coq development as text. Nothing here runs Coq, or knows whether a proof is right."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lemmaformer.errors import InputError
from lemmaformer.files import bundled

ROOT = "Lemmaformer"
SUFFIX = "_holds"
"""The theorem `NAME_holds` proves the statement `NAME`."""

_KEYWORDS = {
    "definition": "Definition|Fixpoint|Record|Inductive",
    "theorem": "Theorem|Lemma|Corollary",
}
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

    def unproved(self) -> str | None:
        """Name a command that takes something without proof, if the file has one."""
        found = _UNPROVED.search(self.code)
        return found and f"{self.place} has `{found[1]}`"


class Development:
    """The Coq files of a folder, as they were when it was read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        places = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.v"))
        self.sources = {
            place: Source(place, (folder / place).read_text(encoding="utf-8", errors="replace"))
            for place in places
            if not any(part.startswith(".") for part in place.split("/"))
        }

    @classmethod
    def near(cls, folder: Path) -> "Development":
        """Read the `formal` folder beside some notebooks or their folder, or else our own."""
        for candidate in (folder / "formal", folder.parent / "formal"):
            if (candidate / "_CoqProject").is_file() or any(candidate.glob("*.v")):
                return cls(candidate)
        return cls(bundled("proofs") / "formal")

    def locate(self, kind: str, name: str) -> tuple[Source, int]:
        """Find the one `"definition"` or `"theorem"` of a name: its file, and where it starts."""
        pattern = re.compile(rf"\b(?:{_KEYWORDS[kind]})\s+{re.escape(name)}(?![\w'])")
        found = [
            (source, match.start())
            for source in self.sources.values()
            if name in source.text
            for match in pattern.finditer(source.code)
        ]
        if not found:
            raise InputError(f"no Coq file has the {kind} {name}. Is a file missing from formal/?")
        if len(found) > 1:
            places = " and ".join(source.place for source, _ in found)
            raise InputError(f"the {kind} {name} stands in {places}. Rename all but one.")
        return found[0]

    def definition(self, name: str) -> str:
        """Return a definition as it is written, with the comment that stands right above it."""
        source, start = self.locate("definition", name)
        end = re.compile(r"\.(?=\s|$)|\Z").search(source.code, start)
        above = source.text[len(source.code[:start].rstrip()) : start]
        comment = re.split(r"\n\s*\n(?=\s*(?:\(\*|$))", above)[-1].lstrip("\n")
        return comment + source.text[start : end and end.end()]
