"""`lemmaformer report`."""

from pathlib import Path
from typing import Annotated

import typer

from lemmaformer.cli.check import FormalOption, Jobs, Mode, Proofs
from lemmaformer.errors import InputError


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    jobs: Jobs = None,
    proofs: Proofs = None,
    formal: FormalOption = Mode.auto,
    title: Annotated[
        str | None, typer.Option(help="The site's title. By default, the name of --proofs.")
    ] = None,
) -> None:
    """Run the notebooks afresh, print the verdicts, and write a site that works offline."""
    from lemmaformer.cli.progress import progress_bar
    from lemmaformer.cli.verdict_table import print_verdicts
    from lemmaformer.evidence.site.build import report

    if proofs and proofs.resolve().is_relative_to(folder.resolve()):
        raise InputError(
            f"the site would overwrite the notebooks of {proofs}. Name another folder."
        )
    with progress_bar("Checking") as progress:
        verdicts = report(
            folder, proofs=proofs, jobs=jobs, progress=progress, formal=formal.value, title=title
        )
    print_verdicts(verdicts, formal.value)
    print(f"The site: {(folder / 'index.html').resolve().as_uri()}")
    if any(verdict.verdict == "failed" for verdict in verdicts):
        raise typer.Exit(1)
