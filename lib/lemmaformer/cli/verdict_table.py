"""Verdicts in a terminal."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from rich.console import Console
from rich.text import Text

from lemmaformer.evidence.suite.coq import INSTALL

_COLOURS = {
    "holds": "green",
    "proof-repaired": "blue",
    "statement-repaired": "yellow",
    "failed": "bold red",
}


def print_verdicts(verdicts: Sequence[Any], formal: str) -> None:
    """Print a line for each statement, the reason for each failure, and the totals."""
    rows = [("statement", "verdict", "as printed", "evidence", "title")]
    rows += [(v.id, v.verdict, v.printed, v.label or "", v.title) for v in verdicts]
    widths = [max(len(row[column]) for row in rows) + 2 for column in range(4)]
    console = Console(soft_wrap=True, highlight=False)
    for index, row in enumerate(rows):
        line = Text(style="" if index else "bold")
        for cell, width in zip(row, [*widths, 0], strict=True):
            line.append(cell.ljust(width), _COLOURS.get(cell))
        console.print(line)
    print()
    for v in verdicts:
        if v.verdict == "failed":
            print(f"{v.id} failed: {v.reason}")
        elif not v.controlled:
            print(f"{v.id} has no control, so nothing shows that its checks can fail.")
    _print_coq([v for v in verdicts if v.formal], formal)
    counts = Counter(v.verdict for v in verdicts)
    totals = ", ".join(f"{counts[name]} {name}" for name in _COLOURS if counts[name])
    print(f"{len(verdicts)} checked: {totals}.")


def _print_coq(verdicts: Sequence[Any], formal: str) -> None:
    checked = [v for v in verdicts if v.formal.status == "checked"]
    if checked:
        whole = sum(set(v.formal.parts) == set(v.parts) for v in checked)
        print(f"Coq checked {len(checked)} of the statements, {whole} of them in every part.")
    if left := sum(v.formal.status == "not-run" for v in verdicts):
        remedy = "Leave out --formal off." if formal == "off" else f"To install Coq: {INSTALL}"
        print(f"The Coq proofs of {left} of the statements were not checked here. {remedy}")
