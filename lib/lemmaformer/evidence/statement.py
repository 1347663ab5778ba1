"""A statement under test, and the claims that a notebook makes about it."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, get_args

from lemmaformer.errors import InputError
from lemmaformer.evidence.cells import Session, session
from lemmaformer.evidence.coq_display import Excerpt
from lemmaformer.evidence.coq_sources import SUFFIX, Development
from lemmaformer.evidence.judgement import judge
from lemmaformer.evidence.ledger import Conclusion, Item, Ledger
from lemmaformer.evidence.outcome import Answer, Outcome, outcome_of
from lemmaformer.evidence.records import (
    FORMAL_VARIABLE,
    RECORDS_VARIABLE,
    Break,
    Claim,
    Erratum,
    OpenPart,
    Record,
    Repair,
    Theorem,
    Weight,
)
from lemmaformer.evidence.wording import BLIND, failure, out_of_date, say, show, verdict_text, write
from lemmaformer.network.arguments import one_of

session()  # Follow the cells from the first on, since any of them may feed a claim.


class ClaimFailed(AssertionError):
    """A prover did not give the answer that a claim needs."""

    def _render_traceback_(self) -> list[str]:
        """In a notebook the message says it all."""
        return [f"ClaimFailed: {self}"]


def coq_may_run() -> bool:
    """Whether a notebook may run Coq itself, which it may not under `--formal off`."""
    return os.environ.get(FORMAL_VARIABLE) != "off"


class Statement:
    """A lemma or theorem, split into `parts`: each a short name and what it says.

    Every method takes a prover's outcome, prints what was found, records it, and raises
    `ClaimFailed` unless the claim passed. The verdict is computed from these records.

    `repaired="proof"` marks a claim about a changed construction or step, and
    `repaired="statement"` one about a changed statement. `assumes` lists what is taken on
    trust: earlier statements by their ID, and classical facts by their name.

    In a notebook, a cell that is run again replaces what it recorded before. `check` runs each
    cell once, and there nothing is ever replaced.
    """

    def __init__(
        self, id: str, *, title: str, parts: Mapping[str, str], depends_on: Iterable[str] = ()
    ) -> None:
        if not parts:
            raise InputError("a statement needs at least one part.")
        self._record = Record(id, title, dict(parts), _texts(depends_on))
        self._session = Session() if RECORDS_VARIABLE in os.environ else session()
        self._session.declare(id)
        self._ledger = Ledger(self._record, self._session)
        self._write()

    def __repr__(self) -> str:
        parts = (f"  {name}: {text}" for name, text in self._record.parts.items())
        return "\n".join([f"{self._record.id}: {self._record.title}", *parts])

    def claim(
        self,
        part: str,
        text: str,
        outcome: Outcome | Answer,
        *,
        assumes: Iterable[str] = (),
        repaired: Repair | None = None,
    ) -> Claim:
        """Support a whole part. The outcome must hold, and gives the part its grade."""
        return self._add(part, text, outcome, "support", assumes, repaired=repaired)

    def step(
        self, part: str, text: str, outcome: Outcome | Answer, *, assumes: Iterable[str] = ()
    ) -> Claim:
        """Check one step of an argument. It grades nothing until `conclude` draws on it."""
        return self._add(part, text, outcome, "support", assumes, step=True)

    def conclude(
        self,
        part: str,
        text: str,
        *,
        frame: str,
        assumes: Iterable[str] = (),
        using: Iterable[Claim] = (),
        repaired: Repair | None = None,
    ) -> Claim:
        """Support a whole part by its steps so far, and the earlier claims in `using`.

        The `frame`, such as "induction on N", says how they fit together, and is taken on
        trust. The conclusion has the grade of its weakest step.
        """
        self._require(part, repaired)
        conclusion = Conclusion(part, text, (frame, *_texts(assumes)), tuple(using), repaired)
        steps = self._ledger.open_steps(part)
        if not (steps or conclusion.using) or not frame.strip():
            raise InputError(f'a conclusion needs a frame, and steps for the part "{part}".')
        if not all(step.passed and step.role == "support" for step in conclusion.using):
            raise InputError("a conclusion can only use supporting claims that passed.")
        self._enter(conclusion)
        claim = conclusion.drawn_from(steps)
        show(claim)
        return claim

    def formal(
        self,
        parts: Iterable[str],
        theorem: str,
        *,
        shows: Iterable[str] = (),
        assumes: Iterable[str] = (),
    ) -> None:
        """Name the Coq theorem `NAME_holds` that proves some parts whole, and print `NAME`.

        The statement is read from the folder `formal` among the notebooks, with the definitions
        that `lemmaformer coq` found it to use, and any others that `shows` names. Coq is not run
        here: `check` runs it, and only then is a part labelled a Coq proof. With no parts, the
        theorem is checked and labels none. `assumes` lists what lies between the theorem and the
        parts, which makes a "Coq proof with assumptions".
        """
        parts, assumes = _texts(parts), _texts(assumes)
        for part in parts:
            self._require(part)
        if not theorem.endswith(SUFFIX):
            raise InputError(f"the theorem of a statement NAME is NAME{SUFFIX}, not {theorem}.")
        development, name = Development.near(Path.cwd()), theorem.removesuffix(SUFFIX)
        named = [each.name.removesuffix(SUFFIX) for each in self._ledger.record("").theorems]
        earlier = takewhile(lambda each: each != name, named)
        excerpt = Excerpt.of(development, name, _texts(shows), earlier)
        self._enter(Theorem(theorem, parts, assumes, str(development.folder), excerpt.texts))
        place = excerpt.full[-1].place
        say(f"In Coq, {theorem}{' is for: ' * bool(parts)}{', '.join(parts)}")
        say(f"stated in formal/{place}; `lemmaformer check` runs Coq on it", indent="    ")
        if assumes:
            say(f"on trust: {'; '.join(assumes)}", indent="    ")
        excerpt.show()

    def counterexample(
        self,
        part: str,
        text: str,
        outcome: Outcome | Answer,
        *,
        breaks: Break,
        assumes: Iterable[str] = (),
    ) -> Claim:
        """Show that the printed text fails. Give the prover the printed claim: it must refute it.

        `breaks` says what fails: the `"statement"` itself (for an existence statement, that
        takes an argument over all allowed networks), its `"construction"`, a `"step"` of its
        proof, the statement only at a `"corner"` of its parameters that no theorem reaches, or only
        some `"wording"`. With no repair, a broken statement is `refuted`, and a broken construction
        or step must be left open.
        """
        one_of("`breaks`", breaks, *get_args(Break))
        outcome = outcome_of(outcome)
        if outcome.evidence == "sample":
            outcome = replace(outcome, status="undecided", detail="a counterexample must be exact")
        return self._add(part, text, outcome, "counterexample", assumes, breaks=breaks)

    def control(self, part: str, text: str, outcome: Outcome | Answer) -> Claim:
        """Show that a check can fail: with altered weights or a hypothesis less, it is refuted."""
        return self._add(part, text, outcome, "control", ())

    def leave_open(self, part: str, why: str) -> None:
        """Say that you could not check a part, whatever steps or samples it has.

        The verdict is then `open`. A part that is neither supported nor left open fails.
        """
        self._require(part)
        if not why.strip():
            raise InputError(f'say why the part "{part}" is left open.')
        self._enter(OpenPart(part, why))
        say(f"? {part} is left open: {why}")

    def erratum(
        self,
        *,
        place: str,
        printed: str,
        problem: str,
        repair: str,
        effect: str,
        shown_by: Claim | Sequence[Claim] = (),
        weight: Weight | None = None,
        also: Iterable[str] = (),
    ) -> None:
        """Record a finding for the errata page, in Markdown with `$…$` for mathematics.

        It gives the place in the paper, the printed text restated, the counterexample or gap,
        the repair, and the effect on the theorems. It is confirmed if it is `shown_by` a
        counterexample. Otherwise it is only argued, and the site links to the text above its cell.
        Its `weight` is a `"gap"` that matters, a wrong `"constant"`, or a `"corner"` case. `also`
        has the IDs of other statements that it touches.
        """
        one_of("`weight`", weight, None, *get_args(Weight))
        shown = [shown_by] if isinstance(shown_by, Claim) else list(shown_by)
        if not all(claim.role == "counterexample" and claim.passed for claim in shown):
            raise InputError("`shown_by` takes what `counterexample` returned.")
        texts = tuple(claim.text for claim in shown)
        self._enter(
            Erratum(
                place, printed, problem, repair, effect, bool(shown), texts, weight, _texts(also)
            )
        )
        say(f"Erratum recorded, {'confirmed' if shown else 'only argued'}: {place}")

    def verdict(self, reason: str) -> None:
        """Print the verdict that the claims give. `reason` says in one line why, as printed.

        Once a cell has run again, there is none until the cells below it have run again too.
        """
        self._record.reason = reason
        self._write()
        if cell := self._session.ask_verdict(self._ledger.recording()):
            raise ClaimFailed(out_of_date(self._record.id, cell.source))
        record = self._ledger.record(reason)
        judgement = judge(record)
        if judgement.verdict == "failed":
            raise ClaimFailed(f"{record.id} failed: {judgement.reason}")
        write(verdict_text(record, judgement))
        if self._session.blind:
            say(BLIND)

    def _require(self, part: str, repaired: Repair | None = None) -> None:
        if part not in self._record.parts:
            raise InputError(f'"{part}" is not among the parts {list(self._record.parts)}.')
        one_of("`repaired`", repaired, None, *get_args(Repair))

    def _add(
        self,
        part: str,
        text: str,
        outcome: Outcome | Answer,
        role: Any,
        assumes: Iterable[str],
        **more: Any,
    ) -> Claim:
        self._require(part, more.get("repaired"))
        outcome = outcome_of(outcome)
        claim = Claim(
            text,
            part,
            role,
            outcome.evidence,
            outcome.status == ("holds" if role == "support" else "refuted"),
            outcome.prover,
            outcome.sizes,
            (*_texts(assumes), *outcome.assumes),
            detail=outcome.detail,
            refutation=outcome.refutation,
            by_coq=outcome.by_coq,
            **more,
        )
        self._enter(claim)
        if not claim.passed:
            # With no IDs, the mended cell will come as a new one, and must be told from them.
            self._session.revising |= self._session.current.id is None
            raise ClaimFailed(failure(claim, outcome))
        show(claim)
        return claim

    def _enter(self, item: Item) -> None:
        self._ledger.add(item)
        self._write()

    def _write(self) -> None:
        if path := os.environ.get(RECORDS_VARIABLE):
            record = asdict(self._ledger.record(self._record.reason))
            with open(path, "a", encoding="utf-8") as file:
                print(json.dumps({"key": id(self), "record": record}), file=file)


def _texts(texts: Iterable[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)
