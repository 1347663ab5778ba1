"""Which tests `make test` runs, and which it leaves to `make test-all`."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

from lemmaformer.processes import collect_seldom

ROOT = Path(__file__).parent
THOROUGH = (
    *("tests/exercises", "tests/test_installed.py", "tests/test_lowest_versions.py"),
    *("tests/evidence/site", "tests/evidence/suite/test_lab.py"),  # These drive a browser.
    *(f"tests/formal/test_{name}" for name in ("model", "lipschitz_model", "witnesses", "trust")),
)

collect_seldom()
pytest_plugins = ["forked_kernels"]
collect_ignore = ["tests/mutants.py", "tests/mutation.py", "lib/lemmaformer/evidence/site/theme"]


@cache
def _has(path: Path, pattern: str) -> bool:
    return bool(re.search(pattern, path.read_text(encoding="utf-8"), re.MULTILINE))


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    """Without PyTorch, leave out the modules and notebooks that begin by importing it."""
    if collection_path.suffix in (".py", ".ipynb") and find_spec("torch") is None:
        return _has(collection_path, r'^( +")?(import|from) (torch|transformers)\b') or None
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if item.path.relative_to(ROOT).as_posix().startswith(THOROUGH):
            item.add_marker("thorough")
        if _has(item.path, r"\btorch\b|\bpytorch\(\)"):
            item.add_marker("pytorch")
