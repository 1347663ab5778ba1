"""Running notebooks and storing their outputs, for `make refresh`."""

import sys
from pathlib import Path

import nbformat

from lemmaformer.evidence.suite.kernel import execute
from lemmaformer.files import replacing


def refresh(path: Path) -> None:
    """Run a notebook in place. Nothing that depends on the machine is stored with it."""
    notebook = nbformat.read(path, as_version=4)
    execute(notebook, path.parent)
    notebook.metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"
    with replacing(path) as draft:
        nbformat.write(notebook, draft)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        refresh(Path(argument))
