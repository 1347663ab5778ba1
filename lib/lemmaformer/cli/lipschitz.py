"""`lemmaformer lipschitz`: a 1-Lipschitz Transformer through given values."""

from pathlib import Path
from typing import Annotated

import typer

from lemmaformer.cli.options import OutputOption
from lemmaformer.errors import InputError


def command(
    anchors: Annotated[
        Path,
        typer.Argument(
            metavar="ANCHORS",
            help='JSON: [{"context": [[0, 1], [0.5, 0.5]], "query": [0, 0], "value": 0.25}, ...]',
        ),
    ],
    output: OutputOption,
    domain: Annotated[
        str | None,
        typer.Option(
            metavar="LOW:HIGH[,...]",
            help="Bounds for all coordinates, or for each. Default: the anchors' bounding box.",
        ),
    ] = None,
) -> None:
    """Build a 1-Lipschitz Transformer through given values.

    It is 1-Lipschitz in the query and in the context's Wasserstein distance W1, takes contexts
    of any length, and meets every anchor to 1e-9.
    """
    from lemmaformer import save
    from lemmaformer.cli.progress import progress_bar
    from lemmaformer.lipschitz import measure, read_anchors
    from lemmaformer.lipschitz.interpolation import MAX_ANCHORS, interpolate

    given = read_anchors(anchors, limit=MAX_ANCHORS)
    box = None if domain is None else _sides(domain, len(given[0].query))
    with progress_bar("Meeting the anchors") as advance:
        network = interpolate(given, domain=box, progress=advance)
        save(network, output)
    sizes = measure(network)
    print(
        f"Wrote {output}: anchors {len(given):,}, width {sizes.width:,}, "
        f"layers {len(network.layers)}, nonzero weights {sizes.nonzero_parameters:,}."
    )


def _sides(text: str, dimension: int) -> list[list[str]]:
    sides = [side.split(":") for side in text.split(",")]
    if any(len(side) != 2 for side in sides):
        raise InputError(
            f"cannot read the domain {text!r}. Write 0:1 for all coordinates, or 0:1,-2:2 for each."
        )
    return sides * dimension if len(sides) == 1 else sides
