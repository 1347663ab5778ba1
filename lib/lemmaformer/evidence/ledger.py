"""What each cell has put on record. Running a cell again replaces its entries."""

from dataclasses import dataclass, replace
from typing import TypeAlias

from lemmaformer.evidence.cells import NotebookCell, Session
from lemmaformer.evidence.outcome import ALL, weakest
from lemmaformer.evidence.records import Claim, Erratum, OpenPart, Record, Repair, Theorem


@dataclass(frozen=True)
class Conclusion:
    """A frame on which the open steps of a part hang, with the earlier claims in `using`."""

    part: str
    text: str
    trusted: tuple[str, ...]
    using: tuple[Claim, ...]
    repaired: Repair | None

    def drawn_from(self, steps: list[Claim]) -> Claim:
        """Return the claim that this makes of some steps. It is as weak as the weakest."""
        steps = [*steps, *self.using]
        grade = weakest(step.evidence for step in steps)
        sizes = "; ".join(dict.fromkeys(s.sizes for s in steps if s.sizes not in ("", ALL)))
        trusted = [*self.trusted, *(fact for step in steps for fact in step.assumes)]
        return Claim(
            self.text,
            self.part,
            "support",
            grade,
            passed=True,
            prover=f"{len(steps)} step{'s' * (len(steps) > 1)}",
            sizes=sizes or (ALL if grade == "proof" else ""),
            assumes=tuple(dict.fromkeys(trusted)),
            repaired=self.repaired,
        )


Item: TypeAlias = Claim | Conclusion | Erratum | Theorem | OpenPart


class Ledger:
    """The entries about one statement, in the order of their cells."""

    def __init__(self, declared: Record, session: Session) -> None:
        self._declared, self._session = declared, session
        self._entries: list[tuple[NotebookCell, int, Item]] = []

    def add(self, item: Item) -> None:
        """Enter an item under the cell that is running."""
        cell = self._session.current
        if cell.id is None and cell.late:
            self._take_over(cell, item)
        self._entries.append((cell, cell.run, item))

    def open_steps(self, part: str) -> list[Claim]:
        """Return the steps on which a conclusion would draw, if the running cell made one now."""
        here, cells = self._session.current, self._session.cells
        # An open step of a cell that first ran after this one was put in above it.
        for cell, step in self._replay(self._live())[1]:
            if step.part == part and cells.index(cell) > cells.index(here):
                self._session.move(cell, before=here)
        above = [(c, item) for c, item in self._live() if cells.index(c) <= cells.index(here)]
        return [step for _, step in self._replay(above)[1] if step.part == part]

    def record(self, reason: str = "") -> Record:
        """Return all that is on record."""
        entries = self._live()
        claims, waiting = self._replay(entries)
        left_open = {item.part: item.why for _, item in entries if isinstance(item, OpenPart)}
        return replace(
            self._declared,
            claims=claims,
            errata=[item for _, item in entries if isinstance(item, Erratum)],
            theorems=[item for _, item in entries if isinstance(item, Theorem)],
            reason=reason,
            open_steps=sum(step.part not in left_open for _, step in waiting),
            left_open=left_open,
        )

    def recording(self) -> set[NotebookCell]:
        """Return the cells that have entries."""
        return {cell for cell, _ in self._live()}

    def _live(self) -> list[tuple[NotebookCell, Item]]:
        places = {cell: place for place, cell in enumerate(self._session.cells)}
        self._entries = [e for e in self._entries if e[0] in places and e[0].run == e[1]]
        return [(c, item) for c, _, item in sorted(self._entries, key=lambda e: places[e[0]])]

    def _take_over(self, cell: NotebookCell, item: Item) -> None:
        """Without cell IDs, an edited cell is known by the claim that it makes again or mends."""
        for old, other in self._live():
            if old is not cell and old.id is None and _revises(item, other):
                self._session.replace(old, by=cell)
                return

    @staticmethod
    def _replay(
        entries: list[tuple[NotebookCell, Item]],
    ) -> tuple[list[Claim], list[tuple[NotebookCell, Claim]]]:
        """Draw the conclusions. Return all claims, and the steps that none has used."""
        claims: list[Claim] = []
        waiting: dict[int, NotebookCell] = {}
        for cell, item in entries:
            if isinstance(item, Claim):
                if item.step and item.passed:
                    waiting[len(claims)] = cell
                claims.append(item)
            elif isinstance(item, Conclusion):
                used = [index for index in waiting if claims[index].part == item.part]
                if used or item.using:
                    drawn = item.drawn_from([claims[index] for index in used])
                    for i in used:
                        claims[i] = replace(
                            claims[i], evidence=drawn.evidence, repaired=drawn.repaired
                        )
                        del waiting[i]
                    claims.append(drawn)
        return claims, [(cell, claims[index]) for index, cell in waiting.items()]


def _revises(new: Item, old: Item) -> bool:
    if isinstance(new, Claim) and isinstance(old, Claim):
        alike = (new.part, new.role, new.step) == (old.part, old.role, old.step)
        return alike and (new.text == old.text or not old.passed)
    if isinstance(new, Conclusion) and isinstance(old, Conclusion):
        return (new.part, new.text) == (old.part, old.text)
    return isinstance(new, Erratum) and isinstance(old, Erratum) and new.place == old.place
