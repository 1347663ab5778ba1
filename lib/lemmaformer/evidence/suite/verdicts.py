"""The verdicts of a run."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from os import PathLike

from lemmaformer.evidence.outcome import Grade, weakest
from lemmaformer.evidence.records import (
    COQ_PROOF,
    LABELS,
    Claim,
    Erratum,
    Judgement,
    ProofKind,
    Record,
    judge,
)
from lemmaformer.evidence.suite.catalogue import find, select
from lemmaformer.evidence.suite.formal import Formal, coq_for, faults_of
from lemmaformer.evidence.suite.running import Progress, Run, run_all

_OUR_ID = re.compile(r"(minimax|lipschitz|extensions)/[\w-]+")


@dataclass(frozen=True)
class Verdict:
    """What a fresh run found of one statement.

    `evidence` is the grade of its weakest part. `rests_on` is the weakest grade of the statement
    and all that it depends on: `"failed"` if one of them failed, and None if one was not run.
    `labels` has what readers see for each part, and `label` the weakest of them. `proof_kind` is
    about the notebook's own claims, and `formal` about the Coq theorems that it names.
    """

    id: str
    title: str
    verdict: str
    printed: str
    reason: str
    evidence: Grade
    rests_on: str | None
    depends_on: tuple[str, ...]
    parts: dict[str, Grade]
    claims: tuple[Claim, ...]
    errata: tuple[Erratum, ...]
    proof_kind: ProofKind | None = None
    label: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    controlled: bool = True
    formal: Formal | None = None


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
    return verdicts_of(run_all(notebooks, jobs, progress), formal, jobs, progress)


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
    known = _known_ids(runs)
    judged = {
        id: judge(run.record, [*run.problems, *_unknown(run.record, known), *_coq(faults.get(id))])
        for id, run in statements.items()
    }

    def rests_on(id: str) -> str | None:
        below = [id]
        for each in below:
            below += (
                [d for d in records[each].depends_on if d not in below] if each in records else []
            )
        found = [judged[each] for each in below if each in judged]
        if any(judgement.verdict == "failed" for judgement in found):
            return "failed"
        return weakest(j.evidence for j in found) if len(found) == len(below) else None

    return [
        _verdict(
            id, record, judged[id], rests_on(id), _formal(record, id in faults, faults.get(id))
        )
        for id, record in records.items()
    ]


def _known_ids(runs: Sequence[Run]) -> set[str | None]:
    """Return the IDs that a statement may depend on: those of its folder, and the project's."""
    roots = {run.notebook.path.parents[len(run.notebook.place.parts) - 1] for run in runs}
    return {notebook.id for root in (*roots, None) for notebook in find(root)}


def _unknown(record: Record, known: set[str | None]) -> list[str]:
    trusted = (fact for claim in record.claims for fact in claim.assumes)
    touched = (id for erratum in record.errata for id in erratum.also)
    used = [*record.depends_on, *filter(_OUR_ID.fullmatch, trusted), *touched]
    return [f"it refers to {id}, and no statement has that ID" for id in used if id not in known]


def _coq(fault: str | None) -> list[str]:
    return [f"its Coq proof does not count: {fault}"] if fault else []


def _formal(record: Record, ran: bool, fault: str | None) -> Formal | None:
    if not record.theorems:
        return None
    return Formal(
        "failed" if fault else "checked" if ran else "not-run",
        tuple(dict.fromkeys(theorem.name for theorem in record.theorems)),
        tuple(part for part in record.parts if any(part in t.parts for t in record.theorems)),
        tuple(dict.fromkeys(fact for theorem in record.theorems for fact in theorem.assumes)),
    )


def _verdict(
    id: str, record: Record, judgement: Judgement, rests_on: str | None, formal: Formal | None
) -> Verdict:
    labels = dict(judgement.labels)
    if formal and formal.status == "checked":
        labels |= dict.fromkeys(formal.parts, COQ_PROOF)
    return Verdict(
        **{**vars(judgement), "labels": labels},
        id=id,
        title=record.title,
        rests_on=rests_on,
        depends_on=record.depends_on,
        claims=tuple(record.claims),
        errata=tuple(record.errata),
        label=None if judgement.verdict == "failed" else max(labels.values(), key=LABELS.index),
        controlled=record.controlled,
        formal=formal,
    )


def as_json(verdicts: Sequence[Verdict]) -> str:
    """Write verdicts, with all their claims, for other programs."""
    return json.dumps({"statements": [asdict(verdict) for verdict in verdicts]}, indent=1) + "\n"
