"""The arguments and options that several commands have."""

from pathlib import Path
from typing import Annotated

import typer

WeightFile = Annotated[Path, typer.Argument(metavar="FILE", help="A weight file.")]
OutputOption = Annotated[
    Path, typer.Option("-o", "--output", metavar="FILE", help="The weight file to write.")
]

TableFile = Annotated[
    Path,
    typer.Argument(metavar="TABLE", help="A CSV or Excel table with a header, one sequence a row."),
]
TableShapeOption = Annotated[
    str | None,
    typer.Option(metavar="DxN", help="Features by tokens. [default: as x11, ... say, or 1 token]"),
]
LabelOption = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The column to predict. [default: y]")
]
IgnoreOption = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Leave out a column, such as an ID. Repeat it for more."),
]
