"""`lemmaformer eval`."""

import sys
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from lemmaformer.cli.options import WeightFile


def command(
    file: WeightFile,
    points: Annotated[
        Path,
        typer.Argument(
            metavar="POINTS", help="A table of inputs; for a Lipschitz network, anchors' JSON."
        ),
    ],
    digits: Annotated[
        int, typer.Option(metavar="N", help="The accuracy: 10^-N times max(1, the value's size).")
    ] = 30,
    outside: Annotated[
        bool, typer.Option("--outside", help="Also take points outside the guarantee's box.")
    ] = False,
) -> None:
    """Print a network's outputs as CSV, one row a point.

    The digits are rigorous: the network runs in ball arithmetic, at the precision it needs.
    """
    from lemmaformer import OrdinaryTransformer, Transformer, load, predict
    from lemmaformer.builders.tables import table
    from lemmaformer.evaluate.points import require_inside, stray
    from lemmaformer.network.layers import fixed_length
    from lemmaformer.network.lipschitz import anchors
    from lemmaformer.network.shape import entry_name

    network = load(file)
    if isinstance(network, Transformer | OrdinaryTransformer):
        shape = (network.inputs, fixed_length(network))
        read = table.read_points(points, shape=shape, columns=network.columns)
        inputs: Sequence[Any] = read.points
        places = [f"{points}: row {line}" for line in read.lines]
        columns = network.output_tokens if shape[1] else read.shape[1]
        rows, tokens = range(1, network.outputs + 1), range(1, columns + 1)
        header = [entry_name("y", row, token) for row in rows for token in tokens]
    else:
        inputs = anchors.read_points(points)
        places = [f"{points}: point {k + 1}" for k in range(len(inputs))]
        header = [f"y{k + 1}" for k in range(network.outputs)] if network.outputs > 1 else ["y"]
    for point, place in () if outside else zip(inputs, places, strict=True):
        require_inside(network, point, place, "--outside")
    with closing(_tracked(inputs)) as tracked:
        outputs = predict(network, tracked, digits=digits, outside=True)
    print(",".join(header))
    for output in outputs:
        values = [y for row in output for y in row] if isinstance(output[0], list) else output
        print(",".join(map(str, values)))
    if network.meta.get("builder") == "fit" and network.domain:
        faults = [fault for point in inputs if (fault := stray(network, point, network.domain))]
        if faults:
            print(
                f"Clamped {len(faults):,} of {len(inputs):,} rows to the range that the network "
                f"was fitted on. In the first, {faults[0]}.",
                file=sys.stderr,
            )


def _tracked(points: Sequence[Any]) -> Generator[Any, None, None]:
    from lemmaformer.cli.progress import progress_bar

    with progress_bar("Evaluating") as advance:
        for done, point in enumerate(points):
            advance(done, len(points))
            yield point
