"""The package's own files, reading JSON, and writing a file so that nothing is lost."""

import json
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lemmaformer.errors import InputError


def read_json(source: str | PathLike[str] | bytes, remedy: str, **options: Any) -> Any:
    """Read a JSON file, or its content. `remedy` ends the message if it is not JSON."""
    try:
        content = source if isinstance(source, bytes) else Path(source).read_bytes()
        return json.loads(content, **options)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.") from None
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(f"it is cut off, or is not JSON ({error}). {remedy}") from None


def bundled(name: str) -> Path:
    """Return the project's `proofs` or `docs`: inside an installed package, or in the checkout."""
    package = Path(__file__).parent
    installed = package / "_bundled" / name
    return installed if installed.is_dir() else package.parents[1] / name


def require_apart(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write over a file that is read, by whatever spelling or link it is named."""
    target = output.resolve()
    for source in inputs:
        if target.exists() and source.exists() and target.samefile(source):
            raise InputError(
                f"cannot write {output}: it is the input {source}, which would be lost. "
                "Name another file."
            )


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds.

    A read-only file is refused, also for root, and any other keeps its permissions.
    """
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file. Name a file.")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: its folder does not exist. Create it first.")
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise InputError(f"cannot write {path}: it is read-only. Name another file.")
    with TemporaryDirectory(dir=target.parent, prefix=".lemmaformer-") as folder:
        draft = Path(folder, target.name)
        yield draft
        if target.exists():
            _keep_permissions(target.stat(), draft)
        draft.replace(target)


def _keep_permissions(old: os.stat_result, draft: Path) -> None:
    """Nobody may read the new file who could not read the old."""
    mode, new = stat.S_IMODE(old.st_mode), draft.stat()
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        try:
            os.chown(draft, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
        except PermissionError:
            mode &= ~stat.S_IRWXG
    draft.chmod(mode)
