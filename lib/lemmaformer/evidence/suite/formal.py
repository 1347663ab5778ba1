"""When a theorem that a notebook names counts as checked by Coq.

Coq accepts `Admitted` and new axioms without complaint. So a theorem counts only if it has the type
of the statement that the notebook showed, it rests on no axiom but those below, and `coqchk`
accepts every file of ours that it needs.

A version of Coq that we do not test may reject a correct file. Its theorems are then not checked,
and nothing has failed.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

from lemmaformer.errors import InputError
from lemmaformer.evidence.coq_sources import SUFFIX, Development, Source
from lemmaformer.evidence.records import Theorem
from lemmaformer.evidence.suite.coq import (
    INSTALL,
    TESTED,
    Build,
    Installation,
    brief,
    building,
    installed,
)
from lemmaformer.network.arguments import Progress, one_of
from lemmaformer.processes import job_count, threads

MODES = ("auto", "require", "off")
AXIOMS = {
    "sig_forall_dec": "Reals.ClassicalDedekindReals",
    "sig_not_dec": "Reals.ClassicalDedekindReals",
    "classic": "Logic.Classical_Prop",
    "constructive_indefinite_description": "Logic.ClassicalEpsilon",
    "functional_extensionality_dep": "Logic.FunctionalExtensionality",
    "propositional_extensionality": "Logic.PropExtensionality",
}
"""The standard library's axioms for the reals, classical logic, choice and extensionality."""


@dataclass(frozen=True)
class Formal:
    """What Coq says of a statement: its `theorems`, the `parts` that they are for, and what
    lies between the two. `reason` says why a Coq that is installed did not check them."""

    status: Literal["checked", "not-run", "failed"]
    theorems: tuple[str, ...]
    parts: tuple[str, ...]
    assumes: tuple[str, ...] = ()
    reason: str = ""


@dataclass(frozen=True)
class CoqFault:
    """Why theorems do not count. It is `conclusive` unless Coq's version may be the cause."""

    text: str
    conclusive: bool = True


def coq_for(mode: str) -> Installation | None:
    """Return the Coq to use in a mode, as `installed` does, or None if it is not to be run."""
    one_of("`formal`", mode, *MODES)
    coq = None if mode == "off" else installed()
    if coq is None and mode == "require":
        raise InputError(f"Coq and Coquelicot are required, and not installed. Run: {INSTALL}")
    return coq


def require_answers(faults: Mapping[str, CoqFault | None]) -> None:
    """Refuse a run in which Coq's version left a theorem unchecked."""
    for id, fault in faults.items():
        if fault and not fault.conclusive:
            raise InputError(f"Coq is required, and could not check {id}. {fault.text}")


def faults_of(
    named: Mapping[str, Sequence[Theorem]],
    coq: Installation,
    jobs: int | None,
    progress: Progress | None,
) -> dict[str, CoqFault | None]:
    """Check the theorems that each statement names. Say why they do not count, or give None."""
    faults: dict[str, CoqFault | None] = {}
    workers = job_count(jobs)
    for folder in {theorems[0].folder for theorems in named.values()}:
        here = {id: theorems for id, theorems in named.items() if theorems[0].folder == folder}
        with building(Development(Path(folder)), coq, workers) as build:
            faults |= _faults(build, here, workers, progress or (lambda done, total: None))
    return faults


def _faults(
    build: Build, named: Mapping[str, Sequence[Theorem]], jobs: int, progress: Progress
) -> dict[str, CoqFault | None]:
    faults: dict[str, CoqFault | None] = {}
    files: dict[str, list[str]] = {}
    for id, theorems in named.items():
        try:
            files[id] = _files(build, theorems)
        except InputError as error:
            faults[id] = CoqFault(str(error))
    needed = build.needed(place for places in files.values() for place in places)
    done = count(1)

    def advance() -> None:
        progress(next(done), len(needed) + len(files))

    build.compile(needed, advance)
    build.recheck(needed)
    with threads(jobs) as submit:
        for id, future in [(id, submit(_fault, build, named[id])) for id in files]:
            faults[id] = future.result()
            advance()
    return faults


def _files(build: Build, theorems: Sequence[Theorem]) -> list[str]:
    """List the files that theorems need. Refuse those whose text already rules them out."""
    development = build.development
    for name, text in (item for theorem in theorems for item in theorem.shown.items()):
        if development.definition(name) != text:
            word = name.rpartition(":")[2]
            raise InputError(f"the definition of {word} is not the one that the notebook showed")
    needed = build.needed(source.place for t in theorems for source in _homes(development, t))
    for place in needed:
        if unproved := development.sources[place].unproved():
            raise InputError(unproved)
    return needed


def _homes(development: Development, theorem: Theorem) -> tuple[Source, Source]:
    """Return the files of a theorem's statement and of its proof."""
    statement, _ = development.locate("definition", theorem.name.removesuffix(SUFFIX))
    return statement, development.locate("theorem", theorem.name)[0]


def _fault(build: Build, theorems: Sequence[Theorem]) -> CoqFault | None:
    """Ask Coq for the types and the axioms of compiled theorems."""
    lines, proofs = [], "I"
    for index, theorem in enumerate(theorems):
        statement, proof = _homes(build.development, theorem)
        for place in build.needed([statement.place, proof.place]):
            if place in build.faults:
                return _rejection(build.coq, build.faults[place])
        claim = f"{statement.module}.{theorem.name.removesuffix(SUFFIX)}"
        lines += [
            f"Require {statement.module} {proof.module}.",
            f"Definition proof{index} : {claim} := {proof.module}.{theorem.name}.",
        ]
        proofs = f"(conj proof{index} {proofs})"
    return proof_fault(build, lines, proofs, ", ".join(theorem.name for theorem in theorems))


def proof_fault(
    build: Build, lines: Sequence[str], term: str, names: str, progress: Progress | None = None
) -> CoqFault | None:
    """Compile some lines, and see that a term rests on no axiom but those allowed.

    `names` is what a message calls the term.
    """
    # Only these modules are imported, so an axiom from anywhere else prints with a prefix.
    imports = [f"Require Import Coq.{module}." for module in dict.fromkeys(AXIOMS.values())]
    question = [*lines, *imports, f"Definition proofs := {term}.", "Print Assumptions proofs."]
    answer = build.ask("\n".join(question) + "\n", progress)
    if not answer.ok:
        text = f"{names} does not prove the statement shown: {brief(answer.output)}"
        return _rejection(build.coq, text)
    if answer.output.rstrip().endswith("Closed under the global context"):
        return None
    _, found, listed = answer.output.partition("Axioms:\n")
    assumed = re.findall(r"^(?!used in )[^\s:]+", listed, re.MULTILINE)
    foreign = [name for name in assumed if name not in AXIOMS]
    if foreign or not found:
        axioms = ", ".join(foreign) or brief(answer.output)
        return CoqFault(f"{names} assumes {axioms}, which has no proof")
    return None


def _rejection(coq: Installation, text: str) -> CoqFault:
    if coq.version in TESTED:
        return CoqFault(text)
    versions = f"This is Coq {coq.version}, and the proofs are tested on {' and '.join(TESTED)}."
    return CoqFault(f"{versions} {text}", conclusive=False)
