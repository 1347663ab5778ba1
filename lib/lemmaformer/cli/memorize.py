"""`lemmaformer memorize`: weights that reproduce every label of a table."""

from enum import StrEnum
from typing import Annotated

import typer

from lemmaformer.cli.options import (
    IgnoreOption,
    LabelOption,
    OutputOption,
    TableFile,
    TableShapeOption,
)


class Memorizer(StrEnum):
    compact = "compact"
    paper = "paper"


def command(
    table: TableFile,
    output: OutputOption,
    shape: TableShapeOption = None,
    label: LabelOption = None,
    no_positions: Annotated[
        bool, typer.Option("--no-positions", help="Build a network blind to the order of tokens.")
    ] = False,
    construction: Annotated[
        Memorizer, typer.Option(help="compact runs in float64; paper is Lai & Sun's Lemma 7.")
    ] = Memorizer.compact,
    ignore: IgnoreOption = None,
) -> None:
    """Build weights that reproduce every label of a table."""
    from lemmaformer import measure, memorize, save
    from lemmaformer.cli.progress import progress_bar
    from lemmaformer.network.scalars import short_text

    with progress_bar("Building, and checking the rows") as advance:
        network = memorize(
            table,
            shape=shape,
            label=label,
            ignore=ignore or (),
            positions=not no_positions,
            construction=construction.value,
            progress=advance,
        )
        save(network, output)
    claim, sizes = network.claimed_error, measure(network)
    assert claim is not None
    eps, order = short_text(claim.eps), "without" if no_positions else "with"
    checked = f"within {eps}" if construction == "paper" else f"exact, and within {eps} in float64"
    print(f"rows              {len(claim.points):,} of shape {network.inputs}x{network.tokens}")
    print(f"construction      {construction}, {order} positions")
    print(f"labels            {checked}")
    print(f"attention layers  {len(network.attentions):,}")
    print(f"nonzero weights   {sizes.nonzero_parameters:,}")
    print(f"largest weight    {short_text(sizes.weight_bound)}")
    print(f"written to        {output}")
