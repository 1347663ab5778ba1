"""`lemmaformer import`."""

from pathlib import Path
from typing import Annotated

import typer

from lemmaformer.cli.options import OutputOption


def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="Ends in .onnx or .safetensors.")],
    output: OutputOption,
) -> None:
    """Read an ONNX or safetensors model into a weight file.

    It takes this program's exports, also after fine-tuning, and ONNX ReLU networks. Each float
    becomes the exact fraction that it is. The result claims no error bound: ask `certify`.
    """
    from lemmaformer import OrdinaryTransformer, Transformer, import_network, measure, save
    from lemmaformer.cli.progress import progress_bar
    from lemmaformer.exchange.files import optional
    from lemmaformer.files import require_apart

    with progress_bar("Reading the model"):
        network = import_network(model)
    if model.suffix.lower() == ".onnx":
        require_apart(output, optional("onnx_file", "onnx").external_files(model))
    save(network, output)
    if isinstance(network, Transformer):
        n = "n" if network.any_length else network.tokens
        what = f"a standard Transformer from {network.inputs}x{n} to {network.outputs}x{n}"
    elif isinstance(network, OrdinaryTransformer):
        what = f"an ordinary Transformer on {network.inputs}x{network.tokens} inputs"
    else:
        what = f"a Lipschitz Transformer on tokens of dimension {network.dimension}"
    print(f"Wrote {output}: {what}, with {measure(network).nonzero_parameters:,} nonzero weights.")
    if "dropped_domain" in network.meta:
        print("Some eta is not certified on the domain, so `eval` checks each context instead.")
    if lowered := network.meta.get("lowered_tau"):
        print(f"Rounding had lifted tau past its bound in the layers {lowered}, so it was lowered.")
