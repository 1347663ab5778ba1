"""`lemmaformer fit`."""

from typing import Annotated

import typer

from lemmaformer.cli.options import (
    IgnoreOption,
    LabelOption,
    OutputOption,
    TableFile,
    TableShapeOption,
)


def command(
    table: TableFile,
    output: OutputOption,
    shape: TableShapeOption = None,
    label: LabelOption = None,
    smoothness: Annotated[
        str | None,
        typer.Option(
            metavar="GAMMA",
            help="Follow Theorem 3's schedule for this smoothness. [default: cross-validate]",
        ),
    ] = None,
    ignore: IgnoreOption = None,
) -> None:
    """Fit a Transformer to noisy samples, and print its held-out error.

    The estimator is piecewise-polynomial least squares, compiled to weights.
    """
    from lemmaformer import fit, measure, save
    from lemmaformer.cli.progress import progress_bar
    from lemmaformer.files import replacing

    with replacing(output) as draft, progress_bar("Fitting") as advance:
        result = fit(
            table,
            shape=shape,
            label=label,
            ignore=ignore or (),
            smoothness=smoothness,
            progress=advance,
        )
        save(result.network, draft)
    network, K = result.network, result.intervals
    grid = f"{K} interval{'s' * (K > 1)} an axis" if K else "one cell"
    method = (
        "cross-validation" if smoothness is None else f"the schedule for smoothness {smoothness}"
    )
    for name, text in [
        ("samples", f"{result.rows:,} of shape {network.inputs}x{network.tokens}"),
        ("estimator", f"degree {result.degree} on {grid}, by {method}"),
        ("held-out error", f"{result.held_out_rmse:.4g} (RMS on {result.held_out_rows:,} rows)"),
        ("mean's error", f"{result.baseline_rmse:.4g} (of always predicting the labels' mean)"),
        ("network", f"{measure(network).nonzero_parameters:,} nonzero weights, in {output}"),
    ]:
        print(f"{name:16}{text}")
