"""Finding the notebooks, and the ID of each."""

import ast
import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

import nbformat

from lemmaformer.errors import InputError
from lemmaformer.evidence import coq_index
from lemmaformer.files import bundled

GUIDES = ("start_here", "overview", "fine_tuning")
_NUMBERED = re.compile(r"(lemma|proposition|theorem|corollary)_0*(\d+)(?:_.*)?")
_FOLDERS = ("minimax", "lipschitz", "extensions")


@dataclass(frozen=True)
class Notebook:
    """A notebook's file, its place within its folder of proofs, and its ID. A guide has none."""

    path: Path
    place: Path
    id: str | None

    @property
    def lacks_pytorch(self) -> bool:
        """Whether this is the guide that needs PyTorch, on a machine without it."""
        return self.place.stem == "fine_tuning" and find_spec("torch") is None


def read(path: Path) -> Any:
    """Read a notebook."""
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"{path.name} is not a notebook ({error!s:.80}).") from None


def find(folder: str | PathLike[str] | None = None) -> list[Notebook]:
    """List the notebooks of a folder, or the project's own, in reading order."""
    root = bundled("proofs") if folder is None else Path(folder)
    if not root.is_dir():
        raise InputError(f"there is no folder {root}. Name a folder of notebooks.")
    places = [path.relative_to(root) for path in root.rglob("*.ipynb")]
    notebooks = [
        Notebook(root.resolve() / place, place, _id(root, place))
        for place in sorted(places, key=_order)
        if not any(part.startswith(".") for part in place.parts)
    ]
    seen: dict[str, Path] = {}
    for notebook in notebooks:
        if notebook.id and seen.setdefault(notebook.id, notebook.place) != notebook.place:
            raise InputError(
                f"{seen[notebook.id]} and {notebook.place} both have the ID {notebook.id}. "
                "Give one another ID."
            )
    if not seen:
        raise InputError(f"{root} holds no notebook of a statement. Name a folder that does.")
    return notebooks


def select(notebooks: list[Notebook], ids: Iterable[str]) -> list[Notebook]:
    """Keep the statements with the given IDs, or all statements if none is given."""
    statements = {notebook.id: notebook for notebook in notebooks if notebook.id}
    wanted = [ids] if isinstance(ids, str) else list(ids)
    for id in wanted:
        if id not in statements:
            nearest = difflib.get_close_matches(id, statements, n=3, cutoff=0)
            raise InputError(f"no statement has the ID {id!r}. The nearest: {', '.join(nearest)}.")
    return [notebook for id, notebook in statements.items() if not wanted or id in wanted]


def copy_notebooks(folder: str | PathLike[str]) -> list[Path]:
    """Copy the project's notebooks into a folder, and return the copies.

    The Coq sources come along, in `formal`, and so does the manual, in `docs`. If a copy is there
    already and was changed, nothing is written.
    """
    proofs, docs, notebooks = bundled("proofs"), bundled("docs"), find()
    formal = [*proofs.glob("formal/**/*.v"), *proofs.glob("formal/_CoqProject")]
    formal += proofs.glob(f"formal/{coq_index.FILE}")
    places = {
        **{notebook.path: notebook.place for notebook in notebooks},
        **{path: path.relative_to(proofs) for path in formal},
        **{path: Path("docs", path.name) for path in docs.glob("[!.]*.*")},
    }
    copies = {Path(folder, place): relinked(path) for path, place in places.items()}
    for copy, content in copies.items():
        if copy.exists() and copy.read_bytes() != content:
            raise InputError(f"{copy} exists and differs. Move it, or name another folder.")
    for copy, content in copies.items():
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
    return [Path(folder, notebook.place) for notebook in notebooks]


def relinked(path: Path) -> bytes:
    """Return a file for a copy, where the manual lies among the notebooks and not beside them."""
    content = path.read_bytes()
    if path.suffix == ".ipynb":
        return re.sub(rb"\]\(\.\./((?:\.\./)*docs/)", rb"](\1", content)
    return content.replace(b"](../proofs/", b"](../") if path.suffix == ".md" else content


def _order(place: Path) -> tuple[Any, ...]:
    folder = place.parent.as_posix()
    rank = -1 if folder == "." else _FOLDERS.index(folder) if folder in _FOLDERS else len(_FOLDERS)
    words = [int(w) if i % 2 else w for i, w in enumerate(re.split(r"(\d+)", place.stem))]
    return rank, folder, (*GUIDES, place.stem).index(place.stem), words


def _id(root: Path, place: Path) -> str | None:
    """Return the ID that a notebook declares or, failing that, the one that its name gives."""
    if place.stem in GUIDES:
        return None
    try:
        cells = [cell.source for cell in read(root / place).cells if cell.cell_type == "code"]
    except InputError:
        cells = []
    for source in cells:
        if declared := _declared(source):
            return declared
    numbered = _NUMBERED.fullmatch(place.stem)
    name = "-".join(numbered.groups()) if numbered else place.stem.replace("_", "-")
    return (place.parent / name).as_posix()


def _declared(source: str) -> str | None:
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return None
    for node in ast.walk(tree):
        match node:
            case ast.Call(
                func=ast.Name(id="Statement") | ast.Attribute(attr="Statement"),
                args=[ast.Constant(value=str(declared)), *_],
            ):
                return declared
    return None
