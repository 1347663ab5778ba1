"""What `lemmaformer coq` does: renew a folder's index, and lend it our compiled library."""

import shutil
from collections.abc import Callable
from itertools import count
from pathlib import Path

from lemmaformer.errors import InputError
from lemmaformer.evidence.coq_index import index_line, indexed
from lemmaformer.evidence.suite.coq import Build, cache_folder
from lemmaformer.network.arguments import Progress


def fresh_index(build: Build, progress: Progress | None = None) -> str:
    """Compile the files that the index covers, and return what `uses.jsonl` must hold."""
    places = indexed(build.development)
    _compiled(build, places, progress)
    globs = {place: build.product(place, ".glob").read_text(encoding="utf-8") for place in places}
    return "".join(index_line(build.development, place, globs[place]) for place in places)


def compiled_library(build: Build, progress: Progress | None = None) -> Path | None:
    """Put the files of ours that a folder loads where an editor can load them too, if any."""
    development = build.development
    borrowed = [place for place in development.sources if place not in development.own]
    if not borrowed:
        return None
    folder = cache_folder() / f"library-{build.coq.version}"
    for place in _compiled(build, borrowed, progress):
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(build.product(place, ".vo"), folder / f"{place}o")
    return folder


def _compiled(build: Build, places: list[str], progress: Progress | None) -> list[str]:
    needed, done = build.needed(places), count(1)
    report: Callable[[int, int], None] = progress or (lambda done, total: None)
    build.compile(needed, lambda: report(next(done), len(needed)))
    if faults := [build.faults[place] for place in needed if place in build.faults]:
        raise InputError(faults[0])
    return needed
