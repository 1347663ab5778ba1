"""`lemmaformer eval`."""

from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A weight file.")],
    points: Annotated[
        Path,
        typer.Argument(
            metavar="POINTS", help="A CSV table of inputs; for a Lipschitz network, anchors' JSON."
        ),
    ],
    digits: Annotated[
        int, typer.Option(metavar="N", help="The accuracy: 10^-N times max(1, the value's size).")
    ] = 30,
) -> None:
    """Print a network's outputs as CSV, one row a point.

    The digits are rigorous: the network runs in ball arithmetic, at the precision it needs.
    """
    from lemmaformer import OrdinaryTransformer, Transformer, load, predict
    from lemmaformer.builders.tables import table
    from lemmaformer.builders.tables.columns import entry_name
    from lemmaformer.network.lipschitz import anchors

    network = load(file)
    if isinstance(network, Transformer | OrdinaryTransformer):
        shape = (network.inputs, network.tokens)
        inputs = table.read_points(points, shape=shape, columns=network.columns).points
        rows, tokens = range(1, network.outputs + 1), range(1, network.output_tokens + 1)
        header = [entry_name("y", row, token) for row in rows for token in tokens]
        with closing(_tracked(inputs)) as tracked:
            matrices = predict(network, tracked, digits=digits)
        outputs = [[value for row in matrix for value in row] for matrix in matrices]
    else:
        header = [f"y{k + 1}" for k in range(network.outputs)] if network.outputs > 1 else ["y"]
        with closing(_tracked(anchors.read_points(points))) as tracked:
            outputs = predict(network, tracked, digits=digits)
    print(",".join(header))
    for values in outputs:
        print(",".join(map(str, values)))


def _tracked(points: Sequence[Any]) -> Generator[Any, None, None]:
    from lemmaformer.cli.progress import progress_bar

    with progress_bar("Evaluating") as advance:
        for done, point in enumerate(points):
            advance(done, len(points))
            yield point
