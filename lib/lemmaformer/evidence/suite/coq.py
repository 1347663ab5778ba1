"""Running Coq on a development, with a cache that is keyed by content.

All is built in a temporary folder, from the sources as they were read. A result is filed under a
digest of Coq's version, the file's text, and the compiled files that it imports.
"""

import hashlib
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Semaphore, Timer

from platformdirs import user_cache_path

from lemmaformer.evidence.coq_sources import ROOT, Development
from lemmaformer.files import replacing
from lemmaformer.graphs import reached
from lemmaformer.processes import threads

INSTALL = "sudo apt-get install coq libcoq-coquelicot"
TESTED = ("8.16", "8.20")
"""The versions of Coq under which a file that does not compile is a fault of the file."""
SECONDS = 1800
"""The time after which one run of Coq counts as failed."""
_MEMORY = {"OCAMLRUNPARAM": "s=4M,o=400,h=30M", "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
"""Coq's own heap settings suit long files. On short ones, page faults take a third of the time."""

_TIMED = re.compile(r"Chars \d+ - \d+ \[.*\] [\d.]+ secs \(.*\)\s*")


@dataclass(frozen=True)
class CoqOutput:
    """Whether a run of Coq succeeded, and what it printed."""

    ok: bool
    output: str


@dataclass(frozen=True)
class Installation:
    """A Coq `version`, such as 8.16, and a `digest` that identifies it with its Coquelicot."""

    version: str
    digest: str


def installed() -> Installation | None:
    """Return this machine's Coq, or None if it or Coquelicot is missing."""
    if not all(map(shutil.which, ("coqc", "coqchk", "coqdep"))):
        return None
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "Find.v").write_text("Locate Library Coquelicot.Coquelicot.\n")
        library = re.search(r"file\s+(.+\.vo)", _run(folder, "coqc", "Find.v").output)
        if library is None:
            return None
        banner = _run(folder, "coqc", "--version").output
    version = re.search(r"\d+\.\d+", banner)
    digest = _digest(banner, Path(library[1]).read_bytes())
    return Installation(version[0] if version else "of an unknown version", digest)


def cache_folder() -> Path:
    """Return the folder of compiled files, which is safe to delete."""
    return user_cache_path("lemmaformer", appauthor=False) / "coq"


def _nothing() -> None:
    pass


class Build:
    """The compiled files of one development. `faults` says why a file is not among them."""

    def __init__(
        self, development: Development, coq: Installation, folder: Path, jobs: int
    ) -> None:
        self.development, self.faults = development, dict[str, str]()
        self.coq, self._folder, self._jobs, self._turn = coq, folder, jobs, Semaphore(jobs)
        self._cache = cache_folder()
        self._cache.mkdir(parents=True, exist_ok=True)
        self._imports = cache(self._imported_by)
        self._digests: dict[str, str] = {}
        for place, source in development.sources.items():
            self._put(place, source.text)

    def needed(self, places: Iterable[str]) -> list[str]:
        """List some files, and all that they import from the development."""
        return reached(places, self._imports)

    def compile(self, places: Iterable[str], done: Callable[[], None] = _nothing) -> None:
        """Compile some files, and all that they import. `done` is called after each."""
        graph = {place: self._imports(place) for place in self.needed(places)}
        try:
            order = list(TopologicalSorter(graph).static_order())
        except CycleError as cycle:
            self.faults |= dict.fromkeys(graph, f"{' and '.join(cycle.args[1][1:])} form a cycle")
            return
        futures: dict[str, Future[None]] = {}
        with threads(len(order)) as submit:
            for place in order:
                futures[place] = submit(self._compile, place, [futures[p] for p in graph[place]])
            for future in futures.values():
                future.result()
                done()

    def recheck(self, places: Iterable[str]) -> None:
        """Have `coqchk`, the kernel alone, go over compiled files once more."""
        marks = {p: self._mark(p, "checked") for p in self.needed(places) if p in self._digests}
        fresh = [place for place, mark in marks.items() if not mark.exists()]

        def recheck(batch: Sequence[str]) -> None:
            modules = (self.development.sources[place].module for place in batch)
            answer = self._run("coqchk", "-silent", *(w for m in modules for w in ("-norec", m)))
            if answer.ok:
                for place in batch:
                    marks[place].touch()
            elif len(batch) == 1:
                self.faults[batch[0]] = f"coqchk rejects {batch[0]}: {brief(answer.output)}"
            else:
                recheck(batch[::2])
                recheck(batch[1::2])

        with threads(self._jobs) as submit:
            batches = filter(None, (fresh[start :: self._jobs] for start in range(self._jobs)))
            for future in [submit(recheck, batch) for batch in batches]:
                future.result()

    def ask(self, text: str, progress: Callable[[int, int], None] | None = None) -> CoqOutput:
        """Compile a text of one's own against the development, after building what it imports.

        `progress` counts those files, and then the text's proofs.
        """
        place = f"Question{_digest(text)[:16]}.v"
        self._put(place, text)
        _, *imported = self.needed([place])
        fresh, done = [each for each in imported if each not in self._digests], count(1)
        total = len(self.needed(fresh)) + text.count("Qed.") + 1

        def advance() -> None:
            if progress:
                progress(next(done), total)

        self.compile(fresh, advance)
        if faults := [self.faults[each] for each in imported if each in self.faults]:
            return CoqOutput(False, faults[0])
        kept = self._cache / f"{self._key(place, text)}.txt"
        if kept.exists():
            return CoqOutput(True, kept.read_text(encoding="utf-8"))
        answer = self._run("coqc", "-noglob", "-time", place, proved=advance)
        if answer.ok:
            with replacing(kept) as draft:
                draft.write_text(answer.output, encoding="utf-8")
        return answer

    def product(self, place: str, suffix: str) -> Path:
        """Return the `.vo` or the `.glob` of a file that was compiled."""
        return self._cache / f"{self._key(place, self.development.sources[place].text)}{suffix}"

    def _compile(self, place: str, imports: list[Future[None]]) -> None:
        for future in imports:
            future.result()
        if faults := [self.faults[p] for p in (place, *self._imports(place)) if p in self.faults]:
            self.faults[place] = faults[0]
        if place in self.faults or place in self._digests:
            return
        kept = {suffix: self.product(place, suffix) for suffix in (".glob", ".vo")}
        built = self._folder / f"{place}o"
        if all(path.exists() for path in kept.values()):
            shutil.copyfile(kept[".vo"], built)
        elif (answer := self._run("coqc", place)).ok:
            for suffix, path in kept.items():
                with replacing(path) as draft:
                    shutil.copyfile(built.with_suffix(suffix), draft)
        else:
            self.faults[place] = f"Coq rejects {place}: {brief(answer.output)}"
            return
        self._digests[place] = _digest(built.read_bytes())

    def _key(self, place: str, text: str) -> str:
        _, *below = self.needed([place])
        imported = (self._digests[each] for each in sorted(below))
        return _digest(self.coq.digest, place, text, *imported)

    def _mark(self, place: str, kind: str) -> Path:
        return self._cache / f"{self._key(place, self._digests[place])}.{kind}"

    def _imported_by(self, place: str) -> list[str]:
        listed = re.findall(r"(\S+\.v)o\b", self._run("coqdep", place).output.replace("\\", "/"))
        files = dict.fromkeys(name.removeprefix("./") for name in listed)
        return [name for name in files if name != place and name in self.development.sources]

    def _put(self, place: str, text: str) -> None:
        (self._folder / place).parent.mkdir(parents=True, exist_ok=True)
        (self._folder / place).write_text(text, encoding="utf-8")

    def _run(
        self, program: str, *arguments: str, proved: Callable[[], None] = _nothing
    ) -> CoqOutput:
        with self._turn:
            return _run(self._folder, program, "-Q", ".", ROOT, *arguments, proved=proved)


@contextmanager
def building(development: Development, coq: Installation, jobs: int) -> Iterator[Build]:
    """Yield a build that runs `jobs` programs at a time."""
    with TemporaryDirectory(prefix="lemmaformer-") as folder:
        yield Build(development, coq, Path(folder), jobs)


def brief(output: str) -> str:
    """Return Coq's error, with its line, as one short paragraph."""
    errors = re.split(r'File "[^"]*", (?=line \d+, characters [\d-]+:\s*Error)', output)
    return " ".join(errors[-1].split())[:400]


def _run(folder: Path, *command: str, proved: Callable[[], None] = _nothing) -> CoqOutput:
    """Under `-time`, Coq reports each sentence. Those lines are dropped, and call `proved`."""
    lines, start = [], time.monotonic()
    with subprocess.Popen(
        command,
        cwd=folder,
        env=_MEMORY | dict(os.environ),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as run:
        (limit := Timer(SECONDS, run.kill)).start()
        try:
            for line in run.stdout or ():
                if not _TIMED.fullmatch(line):
                    lines.append(line)
                elif "[Qed.]" in line:
                    proved()
            run.wait()
        finally:
            limit.cancel()
            run.kill()
    if time.monotonic() - start >= SECONDS:
        return CoqOutput(False, f"it did not finish in {SECONDS:,} seconds")
    return CoqOutput(run.returncode == 0, "".join(lines))


def _digest(*pieces: str | bytes) -> str:
    each = (hashlib.sha256(p.encode() if isinstance(p, str) else p).digest() for p in pieces)
    return hashlib.sha256(b"".join(each)).hexdigest()
