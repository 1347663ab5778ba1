"""The verdicts of a run."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from typing import Any

from lemmaformer.evidence.judgement import (
    COQ_ASSUMING,
    COQ_PROOF,
    UNSUPPORTED,
    Judgement,
    judge,
    weakest_label,
)
from lemmaformer.evidence.outcome import weakest
from lemmaformer.evidence.records import Claim, Erratum, Record
from lemmaformer.evidence.suite.catalogue import find, select
from lemmaformer.evidence.suite.formal import CoqFault, Formal, coq_for, faults_of, require_answers
from lemmaformer.evidence.suite.running import Run, run_all
from lemmaformer.graphs import reached
from lemmaformer.network.arguments import Progress

_OUR_ID = re.compile(r"(minimax|lipschitz|extensions)/[\w-]+")


@dataclass(frozen=True)
class Verdict(Judgement):
    """What a fresh run found of one statement.

    `rests_on_label` is the weakest label of the statement and all that its proof uses, or the
    verdict of one that is open, refuted or failed. It is None if one was not run. `rests_on` is the
    same in the grades of the notebooks' own claims. `formal` is about the Coq theorems named.
    """

    id: str
    title: str
    rests_on: str | None
    rests_on_label: str | None
    depends_on: tuple[str, ...]
    claims: tuple[Claim, ...]
    errata: tuple[Erratum, ...]
    controlled: bool
    formal: Formal | None


def check(
    ids: Iterable[str] = (),
    *,
    proofs: str | PathLike[str] | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    formal: str = "auto",
) -> list[Verdict]:
    """Run the notebooks with the given IDs afresh, or all of them, and return their verdicts.

    `proofs` is a folder of notebooks, in place of the project's own. They are programs, and run
    with your rights. `jobs` notebooks run at a time, by default one a core, and
    `progress(finished, count)` is called as they finish.

    With `formal="auto"`, Coq then checks the theorems that they name, if it is installed; the
    count starts again for its files. `"require"` refuses to go without Coq, and `"off"` skips it.
    """
    notebooks = select(find(proofs), ids)
    coq_for(formal)
    runs = run_all(notebooks, jobs, progress, formal=formal)
    return verdicts_of(runs, formal, jobs, progress)


def verdicts_of(
    runs: Sequence[Run],
    formal: str = "auto",
    jobs: int | None = None,
    progress: Progress | None = None,
) -> list[Verdict]:
    """Judge each statement that was run, after Coq has checked what it names."""
    statements = {run.notebook.id: run for run in runs if run.notebook.id}
    records = {id: run.record for id, run in statements.items()}
    named = {id: record.theorems for id, record in records.items() if record.theorems}
    coq = coq_for(formal) if named else None
    faults = faults_of(named, coq, jobs, progress) if coq else {}
    if formal == "require":
        require_answers(faults)
    known = _known_ids(runs)
    formals = {id: _formal(record, id in faults, faults.get(id)) for id, record in records.items()}
    judged = {
        id: judge(
            run.record,
            [*run.problems, *_unknown(run.record, known), *_coq(faults.get(id))],
            coq_checked=(found := formals[id]) is not None and found.status == "checked",
        )
        for id, run in statements.items()
    }
    uses = {id: record.depends_on for id, record in records.items()}
    # Coq checks all that its proofs use, so they rest only on what they assume.
    trusts = uses | {
        id: tuple(used for used in uses[id] if used in " ".join(judgement.notes.values()))
        for id, judgement in judged.items()
        if {COQ_PROOF, COQ_ASSUMING} >= set(judgement.labels.values())
    }

    def verdict(id: str, record: Record) -> Verdict:
        used = list(map(judged.get, reached([id], lambda each: uses.get(each, ()))))
        trusted = list(map(judged.get, reached([id], lambda each: trusts.get(each, ()))))
        failed = [each for each in used if each and each.verdict == "failed"]
        word = _weakest_of(used)
        return Verdict(
            **vars(judged[id]),
            id=id,
            title=record.title,
            rests_on=word
            if word in (None, *UNSUPPORTED)
            else weakest(each.evidence for each in used if each),
            rests_on_label=_weakest_of([*trusted, *failed]),
            depends_on=record.depends_on,
            claims=tuple(record.claims),
            errata=tuple(record.errata),
            controlled=record.controlled,
            formal=formals[id],
        )

    return [verdict(id, record) for id, record in records.items()]


def _weakest_of(judgements: Sequence[Judgement | None]) -> str | None:
    """Return the weakest label. If a statement was not run, only a missing label is sure."""
    word = weakest_label(each.label or each.verdict for each in judgements if each)
    return word if all(judgements) or word in UNSUPPORTED else None


def _known_ids(runs: Sequence[Run]) -> set[str | None]:
    """Return the IDs that a statement may depend on: those of its folder, and the project's."""
    roots = {run.notebook.path.parents[len(run.notebook.place.parts) - 1] for run in runs}
    return {notebook.id for root in (*roots, None) for notebook in find(root)}


def _unknown(record: Record, known: set[str | None]) -> list[str]:
    trusted = (fact for claim in record.claims for fact in claim.assumes)
    touched = (id for erratum in record.errata for id in erratum.also)
    used = [*record.depends_on, *filter(_OUR_ID.fullmatch, trusted), *touched]
    return [f"it refers to {id}, and no statement has that ID" for id in used if id not in known]


def _coq(fault: CoqFault | None) -> list[str]:
    return [f"its Coq proof does not count: {fault.text}"] if fault and fault.conclusive else []


def _formal(record: Record, ran: bool, fault: CoqFault | None) -> Formal | None:
    if not record.theorems:
        return None
    excuse = fault.text if fault and not fault.conclusive else ""
    return Formal(
        "not-run" if excuse or not ran else "failed" if fault else "checked",
        tuple(dict.fromkeys(theorem.name for theorem in record.theorems)),
        tuple(part for part in record.parts if any(part in t.parts for t in record.theorems)),
        tuple(dict.fromkeys(fact for theorem in record.theorems for fact in theorem.assumes)),
        excuse,
    )


def as_json(verdicts: Sequence[Verdict]) -> str:
    """Write verdicts, with all their claims, for other programs."""
    statements: list[dict[str, Any]] = [
        {"id": verdict.id, **asdict(verdict)} for verdict in verdicts
    ]
    for claim in (claim for statement in statements for claim in statement["claims"]):
        claim["witness"] = claim["refutation"]  # Released programs read it under this key.
    return json.dumps({"statements": statements}, indent=1) + "\n"
