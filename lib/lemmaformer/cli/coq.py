"""`lemmaformer coq`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of Coq files.")],
) -> None:
    """List the definitions that a folder's Coq statements use, for notebooks to show.

    If the folder loads files of our Coq library, this also compiles them for your editor.
    """
    from lemmaformer.cli.progress import progress_bar
    from lemmaformer.errors import InputError
    from lemmaformer.evidence.coq_index import FILE
    from lemmaformer.evidence.coq_sources import ROOT, Development
    from lemmaformer.evidence.suite.coq import INSTALL, building, installed
    from lemmaformer.evidence.suite.indexing import compiled_library, fresh_index
    from lemmaformer.files import replacing
    from lemmaformer.processes import cores

    development = Development(folder)
    if not development.own:
        raise InputError(
            f"{folder} holds no Coq file. Name the folder `formal` with your .v files."
        )
    if (coq := installed()) is None:
        raise InputError(f"this needs Coq and Coquelicot. Run: {INSTALL}")
    with building(development, coq, cores()) as build:
        with progress_bar("Compiling the library") as progress:
            library = compiled_library(build, progress)
        if library:
            print("An editor finds the library with these two lines in _CoqProject:")
            print(f'    -Q "{library}" {ROOT}\n    -Q . {ROOT}')
        with progress_bar("Compiling") as progress:
            index = fresh_index(build, progress)
    with replacing(folder / FILE) as draft:
        draft.write_text(index, encoding="utf-8")
    print(f"{folder / FILE} now lists the definitions that each statement uses.")
