"""What a notebook has recorded."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from lemmaformer.evidence.outcome import Grade

RECORDS_VARIABLE = "LEMMAFORMER_RECORDS"
"""The environment variable that names the file which a run's records go to."""
FORMAL_VARIABLE = "LEMMAFORMER_FORMAL"
"""The environment variable that is `off` if a notebook is not to run Coq itself."""

Role: TypeAlias = Literal["support", "counterexample", "control"]
Repair: TypeAlias = Literal["proof", "statement"]
Break: TypeAlias = Literal["statement", "construction", "step", "corner", "wording"]
Weight: TypeAlias = Literal["gap", "constant", "corner"]
"""Heaviest first: a gap that matters, a wrong constant, a corner case or a slip of notation."""


@dataclass(frozen=True)
class Claim:
    """One claim, as a prover decided it.

    A counterexample or a control has `passed` if the prover refuted what it was given. A `step`
    counts only through the conclusion that rests on it. `check` fills in `cell`, the index of the
    notebook's cell that made the claim.
    """

    text: str
    part: str
    role: Role
    evidence: Grade
    passed: bool
    prover: str
    sizes: str = ""
    assumes: tuple[str, ...] = ()
    repaired: Repair | None = None
    breaks: Break | None = None
    step: bool = False
    detail: str = ""
    refutation: str = ""
    cell: int | None = None
    by_coq: bool = False

    def _ipython_display_(self) -> None:
        """Show nothing: the claim was printed when it was made."""


@dataclass(frozen=True)
class Erratum:
    """A place where the printed text fails. It is confirmed if a counterexample shows it.

    `check` fills in `cell`, as it does for a claim.
    """

    place: str
    printed: str
    problem: str
    repair: str
    effect: str
    confirmed: bool
    shown_by: tuple[str, ...] = ()
    weight: Weight | None = None
    also: tuple[str, ...] = ()
    cell: int | None = None


@dataclass(frozen=True)
class Theorem:
    """A Coq theorem that a notebook names for some parts, and the definitions that it showed."""

    name: str
    parts: tuple[str, ...]
    assumes: tuple[str, ...]
    folder: str
    shown: dict[str, str]


@dataclass(frozen=True)
class OpenPart:
    """A part that its author could not check, and why."""

    part: str
    why: str


@dataclass
class Record:
    """All that one notebook declared and claimed."""

    id: str
    title: str = ""
    parts: dict[str, str] = field(default_factory=dict)
    depends_on: tuple[str, ...] = ()
    claims: list[Claim] = field(default_factory=list)
    errata: list[Erratum] = field(default_factory=list)
    reason: str = ""
    open_steps: int = 0
    theorems: list[Theorem] = field(default_factory=list)
    left_open: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Record":
        """Undo `dataclasses.asdict`."""

        def frozen(item: dict[str, Any]) -> dict[str, Any]:
            return {k: tuple(v) if isinstance(v, list) else v for k, v in item.items()}

        kinds = {"claims": Claim, "errata": Erratum, "theorems": Theorem}
        lists = {key: [kind(**frozen(item)) for item in data[key]] for key, kind in kinds.items()}
        return cls(**{**frozen(data), **lists})

    @property
    def controlled(self) -> bool:
        """Whether a control shows that a check can fail."""
        return any(claim.role == "control" for claim in self.claims)
