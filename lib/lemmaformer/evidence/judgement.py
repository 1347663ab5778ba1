"""The verdict that follows from a notebook's record, and the label of each part."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from lemmaformer.evidence.outcome import ALL, GRADES, Grade, strongest, weakest
from lemmaformer.evidence.records import Break, Claim, Record

VerdictName: TypeAlias = Literal[
    "holds", "proof-repaired", "statement-repaired", "tested", "open", "refuted", "failed"
]
Printed: TypeAlias = Literal["true", "false", "unsettled"]
ProofKind: TypeAlias = Literal["solver", "written"]

COQ_PROOF, COQ_ASSUMING = "Coq proof", "Coq proof with assumptions"
LABELS = (COQ_PROOF, "solver proof", COQ_ASSUMING, "written proof", *GRADES[1:])
"""What readers see in place of a grade, strongest first."""
UNSUPPORTED: tuple[VerdictName, ...] = ("open", "refuted", "failed")
"""The verdicts of a statement that has no label. They stand in for one, and are weaker than all."""
TESTS = ("enclosure", "sample")
"""The labels of evidence from finitely many points, which establishes nothing."""

NO_CONTROL = "It has no control, so nothing shows that its checks can fail."
_ORDER = (*LABELS, *UNSUPPORTED)
_AT_SIZE = "at the sizes named"
_CORNER = "but for a corner"
_CAVEATS = {
    COQ_ASSUMING: "resting on assumptions",
    "written proof": "resting on prose",
    "cited": "resting on a citation",
    "proof-at-size": _AT_SIZE,
}


@dataclass(frozen=True)
class Judgement:
    """The verdict on a statement, and how sure it is.

    `labels` has each part's label, or `"open"` or `"refuted"`, and `label` the weakest. `notes`
    has what must be read with a part's label, such as what Coq assumed. An extension's `printed`
    is None, and a `"true"` may come with a `caveat`. `evidence`, `parts` and `proof_kind` grade
    the notebook's own claims, for programs.
    """

    verdict: VerdictName
    printed: Printed | None
    caveat: str
    reason: str
    label: str | None
    labels: dict[str, str]
    notes: dict[str, str]
    evidence: Grade
    parts: dict[str, Grade]
    proof_kind: ProofKind | None

    @property
    def as_printed(self) -> str:
        """Whether the printed statement is true, in the words that readers see."""
        return ", ".join(filter(None, (self.printed, self.caveat)))

    @property
    def parts_by_label(self) -> dict[tuple[str, str], list[str]]:
        """The parts that share a label and its note, strongest first."""
        groups: dict[tuple[str, str], list[str]] = {}
        for part in sorted(self.labels, key=lambda part: _ORDER.index(self.labels[part])):
            groups.setdefault((self.labels[part], self.notes.get(part, "")), []).append(part)
        return groups


def judge(record: Record, problems: Sequence[str] = (), *, coq_checked: bool = False) -> Judgement:
    """Compute the verdict. `problems` are those of the run, such as an error.

    `coq_checked` says that Coq has accepted the theorems that the record names.
    """
    support = {part: _support(record, part) for part in record.parts}
    grades = {part: _grade(claims) for part, claims in support.items() if claims}
    found = {part: _standing(record, part, coq_checked) for part in record.parts}
    labels = {part: word for part, (word, _) in found.items() if word}
    notes = {part: note for part, (_, note) in found.items() if note}
    faults = [*problems, *_faults(record, labels)]
    word = "failed" if faults else weakest_label(labels.values())
    verdict = _verdict(record, word)
    printed = _printed(record, verdict)
    in_coq = {part for theorem in record.theorems if coq_checked for part in theorem.parts}
    at_size = any(grade == "proof-at-size" for part, grade in grades.items() if part not in in_coq)
    corner = _CORNER * any(claim.breaks == "corner" for claim in record.claims)
    caveats = (corner, _CAVEATS.get(word, _AT_SIZE * at_size))
    caveat = ", ".join(filter(None, caveats)) * (printed == "true")
    if word in UNSUPPORTED:
        reason = faults[0] if faults else record.reason
        return Judgement(verdict, printed, "", reason, None, labels, notes, "sample", grades, None)

    reason = record.reason if record.controlled else f"{record.reason} {NO_CONTROL}".strip()
    grade = weakest(grades.values())
    prose = any(label(each, support[part]) == "written proof" for part, each in grades.items())
    kind: ProofKind | None = None if grade != "proof" else "written" if prose else "solver"
    return Judgement(verdict, printed, caveat, reason, word, labels, notes, grade, grades, kind)


def label(grade: Grade, claims: Sequence[Claim]) -> str:
    """Name for readers what some claims show, of which the best have the given grade."""
    best = [claim for claim in claims if claim.evidence == grade]
    if by_coq := [claim for claim in best if claim.by_coq]:
        return COQ_ASSUMING if all(claim.assumes for claim in by_coq) else COQ_PROOF
    if grade != "proof":
        return grade
    return "written proof" if any(claim.assumes for claim in best) else "solver proof"


def weakest_label(words: Iterable[str]) -> str:
    """Return the weakest of some labels, or of the verdicts that stand in for one."""
    return max(words, key=_ORDER.index)


def _verdict(record: Record, word: str) -> VerdictName:
    if word in UNSUPPORTED:
        return word
    if word in TESTS:
        return "tested"
    repairs = {claim.repaired for claim in record.claims if claim.role == "support"}
    if "statement" in repairs:
        return "statement-repaired"
    return "proof-repaired" if "proof" in repairs else "holds"


def _printed(record: Record, verdict: VerdictName) -> Printed | None:
    if record.id.startswith("extensions/"):
        return None
    if verdict != "failed" and any(claim.breaks == "statement" for claim in record.claims):
        return "false"
    return "true" if verdict in ("holds", "proof-repaired") else "unsettled"


def _faults(record: Record, labels: dict[str, str]) -> list[str]:
    faults = [f"a claim failed: {claim.text}" for claim in record.claims if not claim.passed]
    if not (record.claims or record.left_open):
        faults.append("the notebook makes no claim")
    if record.open_steps:
        faults.append("a proof has steps and no conclusion")
    for part in (part for part in record.parts if part not in labels):
        repaired = "repaired " if _broken(record, part) else ""
        faults.append(f'the part "{part}" has no {repaired}supporting claim')
    return faults


def _standing(record: Record, part: str, coq_checked: bool) -> tuple[str | None, str]:
    """Return a part's label and its note. A part that was forgotten has no label."""
    claims = _support(record, part)
    if not claims and "statement" in _broken(record, part):
        # A false statement has no repaired proof, so a notebook that claims one is at fault.
        if any(claim.repaired == "proof" for claim in record.claims if claim.part == part):
            return None, ""
        return "refuted", record.left_open.get(part, "")
    if part in record.left_open:
        return "open", record.left_open[part]
    if not claims:
        return None, ""
    grade = _grade(claims)
    word = label(grade, claims)
    theorems = [theorem for theorem in record.theorems if part in theorem.parts]
    if coq_checked and theorems:
        # Several theorems may share a part between them, so what any one assumes counts.
        assumed = [fact for theorem in theorems for fact in theorem.assumes]
        if not (assumed and word == "solver proof"):
            return COQ_ASSUMING if assumed else COQ_PROOF, _listed("assuming ", assumed)
    if word not in (COQ_PROOF, COQ_ASSUMING):
        return word, ""
    by_coq = [claim for claim in claims if claim.by_coq and claim.evidence == grade]
    sizes = _listed("for ", [claim.sizes for claim in by_coq if claim.sizes != ALL])
    assumed = [fact for claim in by_coq for fact in claim.assumes if word == COQ_ASSUMING]
    return word, ", ".join(filter(None, (sizes, _listed("assuming ", assumed))))


def _listed(opening: str, texts: Sequence[str]) -> str:
    return opening + "; ".join(dict.fromkeys(texts)) if texts else ""


def _broken(record: Record, part: str) -> set[Break]:
    breaks = (claim.breaks for claim in record.claims if claim.part == part and claim.passed)
    return {each for each in breaks if each and each not in ("corner", "wording")}


def _support(record: Record, part: str) -> list[Claim]:
    """Return the claims that grade a part. Once it is broken, only those of a repair do."""
    about = [claim for claim in record.claims if claim.part == part]
    found = [
        claim for claim in about if claim.role == "support" and claim.passed and not claim.step
    ]
    broken = _broken(record, part)
    if "statement" in broken:
        return [claim for claim in found if claim.repaired == "statement"]
    return [claim for claim in found if claim.repaired] if broken else found


def _grade(claims: Sequence[Claim]) -> Grade:
    """Return a part's best grade. Special cases of a cited theorem never regrade it."""
    grades = [claim.evidence for claim in claims]
    return "cited" if "cited" in grades else strongest(grades)
