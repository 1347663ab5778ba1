"""`lemmaformer check`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Mode(StrEnum):
    auto = "auto"
    require = "require"
    off = "off"


FormalOption = Annotated[
    Mode, typer.Option(help="Run Coq if it is installed, refuse to go without it, or skip it.")
]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Notebooks to run at a time. [default: one a core]")
]
Proofs = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Run the notebooks of this folder instead.")
]


def command(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID]...", help="Such as minimax/lemma-15. [default: all]"),
    ] = None,
    json_file: Annotated[
        Path | None, typer.Option("--json", metavar="FILE", help="Write every claim here too.")
    ] = None,
    jobs: Jobs = None,
    proofs: Proofs = None,
    formal: FormalOption = Mode.auto,
) -> None:
    """Run the notebooks afresh and print a verdict for each statement."""
    from contextlib import nullcontext

    from lemmaformer.cli.progress import progress_bar
    from lemmaformer.cli.verdict_table import print_verdicts
    from lemmaformer.evidence.suite.verdicts import as_json, check
    from lemmaformer.files import bundled, replacing, require_apart

    if json_file:
        folder = proofs or bundled("proofs")
        require_apart(json_file, [*folder.rglob("*.ipynb"), *folder.rglob("*.v")])
    with (
        replacing(json_file) if json_file else nullcontext() as draft,
        progress_bar("Checking") as progress,
    ):
        verdicts = check(
            ids or (), proofs=proofs, jobs=jobs, progress=progress, formal=formal.value
        )
        if draft:
            draft.write_text(as_json(verdicts), encoding="utf-8")
    print_verdicts(verdicts, formal.value)
    if any(verdict.verdict == "failed" for verdict in verdicts):
        raise typer.Exit(1)
