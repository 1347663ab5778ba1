"""`lemmaformer export`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A weight file.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="OUT", help="Ends in .onnx or .safetensors.")
    ],
    dtype: Annotated[str, typer.Option(metavar="float64|float32")] = "float64",
    force: Annotated[
        bool, typer.Option("--force", help="Export even if rounding loses the guarantee.")
    ] = False,
) -> None:
    """Write a network as ONNX or safetensors, and measure what rounding does."""
    from lemmaformer.exchange.files import describe, export_network
    from lemmaformer.network.storage import load

    rounding = export_network(load(file), output, dtype=dtype, force=force)
    print(f"Wrote {output}. In {dtype}, {describe(rounding)}")
    if rounding.bits_needed:
        print("The guarantee does not hold for this file.")
