"""`lemmaformer export`."""

from pathlib import Path
from typing import Annotated

import typer

from lemmaformer.cli.expressions import MaxTokensOption
from lemmaformer.cli.options import WeightFile


def command(
    file: WeightFile,
    output: Annotated[
        Path,
        typer.Option(
            "-o",
            "--output",
            metavar="OUT",
            help="Ends in .onnx or .safetensors, or is a folder for BERT.",
        ),
    ],
    dtype: Annotated[str, typer.Option(metavar="float64|float32")] = "float64",
    eps: Annotated[
        str | None,
        typer.Option(metavar="E", help="The error that the export may have. [default: the file's]"),
    ] = None,
    max_tokens: MaxTokensOption = None,
    architecture: Annotated[
        str | None,
        typer.Option(metavar="bert", help="Rewrite it for Hugging Face's BertModel."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Export without a proof, and claim nothing.")
    ] = False,
) -> None:
    """Write a network as ONNX or safetensors, and prove that rounding keeps its guarantee."""
    from lemmaformer.cli.progress import progress_bar
    from lemmaformer.exchange.files import export_network
    from lemmaformer.network.storage import load

    with progress_bar("Proving") as advance:
        rounding = export_network(
            load(file),
            output,
            dtype=dtype,
            eps=eps,
            max_tokens=max_tokens,
            force=force,
            architecture=architecture,
            progress=advance,
        )
    print(f"Wrote {output}." if rounding else f"Wrote {output}, which claims nothing.")
    print(rounding)
