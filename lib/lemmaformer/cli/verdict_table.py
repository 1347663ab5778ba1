"""Verdicts in a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Console
from rich.text import Text

from lemmaformer.evidence.judgement import UNSUPPORTED
from lemmaformer.evidence.suite.coq import INSTALL

_COLOURS = {
    "holds": "green",
    "proof-repaired": "blue",
    "statement-repaired": "yellow",
    "tested": "cyan",
    "open": "magenta",
    "refuted": "red",
    "failed": "bold red",
}


def print_verdicts(verdicts: Sequence[Any], formal: str) -> None:
    """Print a line for each statement, what must be read with it, and the totals."""
    rows = [("statement", "verdict", "as printed", "evidence", "title")]
    rows += [(v.id, v.verdict, v.as_printed, v.label or "", v.title) for v in verdicts]
    widths = [max(len(row[column]) for row in rows) + 2 for column in range(4)]
    console = Console(soft_wrap=True, highlight=False)
    for index, row in enumerate(rows):
        line = Text(style="" if index else "bold")
        for cell, width in zip(row, [*widths, 0], strict=True):
            line.append(cell.ljust(width), _COLOURS.get(cell))
        console.print(line)
    print()
    for verdict in verdicts:
        for remark in _remarks(verdict):
            print(remark)
    _print_coq([v for v in verdicts if v.formal], formal)
    counts = Counter(v.verdict for v in verdicts)
    totals = ", ".join(f"{counts[name]} {name}" for name in _COLOURS if counts[name])
    print(f"{len(verdicts)} checked: {totals}.")


def _remarks(verdict: Any) -> Iterator[str]:
    if verdict.verdict == "failed":
        yield f"{verdict.id} failed: {verdict.reason}"
        return
    for (word, note), parts in verdict.parts_by_label.items():
        if note:
            yield f"{verdict.id} ({', '.join(parts)}): {word}, {note}"
    if verdict.rests_on_label in UNSUPPORTED and verdict.rests_on_label != verdict.verdict:
        yield f"{verdict.id} uses a statement whose verdict is {verdict.rests_on_label}."
    if verdict.label and not verdict.controlled:
        yield f"{verdict.id} has no control, so nothing shows that its checks can fail."


def _print_coq(verdicts: Sequence[Any], formal: str) -> None:
    checked = [v for v in verdicts if v.formal.status == "checked"]
    if checked:
        whole = sum(set(v.formal.parts) == set(v.parts) for v in checked)
        print(f"Coq checked {len(checked)} of the statements, {whole} of them in every part.")
    reasons = Counter(v.formal.reason for v in verdicts if v.formal.status == "not-run")
    for reason, left in reasons.items():
        remedy = "Leave out --formal off." if formal == "off" else f"To install Coq: {INSTALL}"
        remedy = reason or remedy
        print(f"The Coq proofs of {left} of the statements were not checked here. {remedy}")
