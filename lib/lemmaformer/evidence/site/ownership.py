"""What belongs on a user's site: their own files, and of ours only those that they lead to."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lemmaformer.errors import InputError
from lemmaformer.evidence.coq_index import CoqName, UseIndex
from lemmaformer.evidence.coq_sources import Development, Source, our_folder
from lemmaformer.evidence.records import Theorem
from lemmaformer.evidence.suite.running import Run
from lemmaformer.files import bundled


def has_manual(root: Path, runs: Sequence[Run]) -> bool:
    """Say whether a folder has a manual that is its own, or a copy to which a notebook links."""
    index = root / "docs/index.md"
    if not index.is_file():
        return False
    cells = [cell.source for run in runs if run.document for cell in run.document.cells]
    linked = any("](docs/" in source or "../docs/" in source for source in cells)
    return linked or index.read_bytes() != (bundled("docs") / "index.md").read_bytes()


def coq_files(index: UseIndex, theorems: Sequence[Theorem]) -> dict[str, Source]:
    """Keep the user's files, those of the named theorems, and those that define their words."""
    development, ours = index.development, Development(our_folder()).sources
    kept = [place for place, source in development.sources.items() if source != ours.get(place)]
    for theorem in theorems:
        with suppress(InputError):  # It may lie in another folder, and then has no link.
            kept.append(development.locate("theorem", theorem.name)[0].place)
            kept += [development.locate("definition", name)[0].place for name in theorem.shown]
    for place in kept:
        used = (index.words(CoqName(place, name)) for name in index.files.get(place, ()))
        kept += {name.place for words in used for name in words.values()} - set(kept)
    return {place: source for place, source in development.sources.items() if place in kept}
