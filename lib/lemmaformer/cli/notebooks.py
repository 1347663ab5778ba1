"""`lemmaformer notebooks`."""

from pathlib import Path
from typing import Annotated

import typer


def command(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Copy the notebooks into a folder to open in Jupyter, with the manual and the Coq sources."""
    from lemmaformer.evidence.suite.catalogue import copy_notebooks

    copies = copy_notebooks(folder)
    print(
        f"{len(copies)} notebooks are in {folder}, with the manual in docs and the Coq "
        f"sources in formal.\nBegin with {copies[0]}."
    )
