"""`lemmaformer certify`."""

from pathlib import Path
from typing import Annotated

import typer

from lemmaformer.cli.expressions import (
    DomainOption,
    ExpressionCommand,
    MaxTokensOption,
    ShapeOption,
    VariableOption,
)
from lemmaformer.cli.options import WeightFile

CLASS = ExpressionCommand


def command(
    file: WeightFile,
    expressions: Annotated[
        list[str],
        typer.Argument(metavar="EXPR...", help="The target, or one for each entry, row by row."),
    ],
    eps: Annotated[
        str | None,
        typer.Option(metavar="E", help="The bound to prove. [default: enclose the largest error]"),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Local processes. [default: one a core]")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="The time for sampling, and branch and bound.")
    ] = 120,
    coq: Annotated[
        Path | None,
        typer.Option(metavar="FILE.v", help="Have Coq check the bound, and save the theorem."),
    ] = None,
    var: VariableOption = None,
    shape: ShapeOption = None,
    max_tokens: MaxTokensOption = None,
    domain: DomainOption = None,
) -> None:
    """Prove from the weights that the error is at most E on the whole box.

    The answer is proved (exit status 0), refuted (1) or undecided (1).
    """
    from lemmaformer import certify_network, load
    from lemmaformer.cli.progress import progress_bar
    from lemmaformer.processes import job_count

    with progress_bar("Proving" if coq else "Settling the box") as advance:
        certificate = certify_network(
            load(file),
            expressions,
            eps=eps,
            shape=shape,
            max_tokens=max_tokens,
            variables=var,
            domain=domain,
            timeout=timeout,
            jobs=job_count(jobs),
            scheduler=scheduler,
            progress=advance,
            coq=coq,
        )
    print(certificate)
    if certificate.coq:
        print(f"\n{certificate.coq.statement}")
    raise typer.Exit(0 if certificate else 1)
