"""What a reader is told about a claim, and about a verdict."""

import sys
import textwrap

from lemmaformer.evidence.judgement import Judgement, label
from lemmaformer.evidence.outcome import ALL, TOO_WIDE, Outcome
from lemmaformer.evidence.records import Claim, Record

_NOT_REFUTED = {
    "control": "This control was not refuted: the prover found that what it was given holds. A "
    "control shows that a check can fail, so give it something false. Change the weights by more, "
    "or drop a hypothesis that matters.",
    "counterexample": "This counterexample was not refuted: the prover found that the printed "
    "claim holds here. Go back to values at which it fails.",
}
BLIND = (
    "This front end does not say which cell it runs, so an edit may have gone unseen. To be sure, "
    "restart the kernel and run all cells."
)


def show(claim: Claim) -> None:
    """Print a claim that passed."""
    how = [claim.prover, "" if claim.sizes == ALL else claim.sizes, claim.detail]
    if claim.role == "support":
        repair = f", repaired {claim.repaired}" if claim.repaired else ""
        say(f"✓ {claim.text}" if claim.step else f"✓ {claim.part}{repair}: {claim.text}")
        grade = "step, " * claim.step + label(claim.evidence, [claim])
    else:
        against = f" to the printed {claim.breaks}" if claim.breaks else ""
        against = " at a corner" if claim.breaks == "corner" else against
        say(f"✗ {claim.role}{against}: {claim.text}")
        grade = "refuted"
    say(f"[{grade}] {' · '.join(filter(None, how))}", indent="    ")
    if claim.assumes:
        say(f"on trust: {'; '.join(claim.assumes)}", indent="    ")


def failure(claim: Claim, outcome: Outcome) -> str:
    """Say why a claim did not pass, and what to try."""
    if outcome.status == "holds":
        advice = _NOT_REFUTED[claim.role]
    elif outcome.status == "refuted":
        advice = "The claim is false as it stands. Mend it or its values, and run this cell again."
    elif TOO_WIDE in outcome.detail:
        advice = (
            "Rounding has blurred the numbers, so the claim is neither shown nor refuted. Compute "
            "with more bits: double the number in Balls(bits). If the two sides are equal, no "
            "ball can show it: use exact numbers, or `close`."
        )
    else:
        advice = "The claim is neither shown nor refuted. Add a hypothesis, or take smaller steps."
    found = f"{claim.text}: the prover's answer is {outcome!r}. {outcome.refutation}"
    return f"{found.strip()}\n{advice}"


def out_of_date(id: str, source: str) -> str:
    """Say why there is no verdict, given the first cell that must run again."""
    opening = source.strip().partition("\n")[0]
    return (
        f"no verdict on {id}: earlier cells have been run since its claims were made, or a later "
        "cell has changed what they set.\n"
        f"Run the notebook again from the cell that begins `{opening}`. If that does not help, "
        "import lemmaformer.evidence in the first cell, restart the kernel and run all cells."
    )


def verdict_text(record: Record, judgement: Judgement, *, coq_checked: bool = False) -> str:
    """Write a verdict as it stands at the end of a notebook, with each part's label."""
    evidence = f" ({judgement.label})" if judgement.label else ""
    lines = [f"{record.id}: {judgement.verdict}{evidence}"]
    room = max(map(len, judgement.labels), default=0)
    for part, word in judgement.labels.items():
        lines.append(f"    {part:{room}}  {word}")
        if part in judgement.notes:
            lines.append(_filled(judgement.notes[part], " " * 8))
    named = [part for part in record.parts if any(part in t.parts for t in record.theorems)]
    if named and not coq_checked:
        lines.append(
            _filled(f"Not counted until `check` runs Coq: the proof of {', '.join(named)}.")
        )
    printed = f"As printed: {judgement.as_printed}. " if judgement.printed else ""
    return "\n".join([*lines, _filled(printed + judgement.reason)])


def say(text: str, indent: str = "") -> None:
    """Print a paragraph."""
    write(_filled(text, indent))


def _filled(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, 88, initial_indent=indent, subsequent_indent=indent + "  ", break_on_hyphens=False
    )


def write(text: str) -> None:
    """Print text, with a question mark for each sign that the console lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))
