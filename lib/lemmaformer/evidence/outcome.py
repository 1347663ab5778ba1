"""What a prover finds, and the grades of evidence."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Protocol, TypeAlias, runtime_checkable

from lemmaformer.errors import InputError

Grade: TypeAlias = Literal["proof", "cited", "proof-at-size", "enclosure", "sample"]
GRADES: tuple[Grade, ...] = ("proof", "cited", "proof-at-size", "enclosure", "sample")
"""Strongest first."""

ALL = "all"
"""The `sizes` of a check that leaves no size or parameter of its claim fixed."""

TOO_WIDE = "the balls are too wide"


@dataclass(frozen=True)
class Outcome:
    """A prover's answer. `detail` is stable enough to print; a `refutation` may vary by version.

    `assumes` lists what the answer needs and the prover could not show, such as `"y ≠ 0"`.
    `by_coq` says that Coq has just checked the answer, which earns the label "Coq proof".
    """

    status: Literal["holds", "refuted", "undecided"]
    evidence: Grade
    prover: str
    sizes: str = ""
    detail: str = ""
    refutation: str = ""
    assumes: tuple[str, ...] = ()
    by_coq: bool = False

    def __bool__(self) -> bool:
        return self.status == "holds"

    def __repr__(self) -> str:
        answer = f"{self.status} ({self.prover}{': ' if self.detail else ''}{self.detail})"
        return f"{answer} where {' and '.join(self.assumes)}" if self.assumes else answer


@runtime_checkable
class Answer(Protocol):
    """The result of a prover from outside this package, such as a `Certificate`."""

    def as_outcome(self) -> Outcome:
        """Say what it shows."""


def outcome_of(answer: Outcome | Answer) -> Outcome:
    """Return what a prover found. A bare True or False is refused, since it has no grade."""
    if isinstance(answer, Answer):
        return answer.as_outcome()
    if not isinstance(answer, Outcome):
        raise InputError("a claim needs a prover's outcome, such as `equal(a, b)`.")
    return answer


def grade_at(sizes: str) -> Grade:
    """Return the grade of a proof for all real inputs at the given sizes."""
    if not isinstance(sizes, str) or not sizes.strip():
        raise InputError('name the sizes that are fixed, as in sizes="N = 4", or pass sizes=ALL.')
    return "proof" if sizes == ALL else "proof-at-size"


def weakest(grades: Iterable[Grade]) -> Grade:
    """Return the weakest of some grades."""
    return max(grades, key=GRADES.index)


def strongest(grades: Iterable[Grade]) -> Grade:
    """Return the strongest of some grades."""
    return min(grades, key=GRADES.index)


def all_of(*outcomes: Outcome | Answer | Iterable[Outcome | Answer]) -> Outcome:
    """Join outcomes into one, which holds if each does and has the weakest of their grades."""
    groups = (item if isinstance(item, Iterable) else [item] for item in outcomes)
    parts = [outcome_of(answer) for group in groups for answer in group]
    if not parts:
        raise InputError("`all_of` got nothing to check.")
    for status in ("refuted", "undecided"):
        for part in parts:
            if part.status == status:
                return part
    named = list(dict.fromkeys(part.sizes for part in parts if part.sizes not in ("", ALL)))
    return replace(
        parts[0],
        evidence=weakest(part.evidence for part in parts),
        prover=", ".join(dict.fromkeys(p for part in parts for p in part.prover.split(", "))),
        sizes="; ".join(named) or (ALL if all(part.sizes == ALL for part in parts) else ""),
        detail=parts[0].detail if len(parts) == 1 else "",
        assumes=tuple(dict.fromkeys(fact for part in parts for fact in part.assumes)),
        by_coq=all(part.by_coq for part in parts),
    )


def cited(source: str) -> Outcome:
    """Take a classical or quoted theorem from `source`. Nothing is checked."""
    if not source.strip():
        raise InputError("a citation needs its source.")
    return Outcome("holds", "cited", "citation", detail=source)
