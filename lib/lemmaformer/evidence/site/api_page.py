"""The API reference: a page for each public package, which Sphinx's autodoc fills."""

import inspect
import pkgutil
from importlib import import_module
from types import ModuleType

import lemmaformer
from lemmaformer.network.layers import TransformerBase

_TOOLS = ("lemmaformer.__main__", "lemmaformer.cli")
_RESULTS = """
What ``check`` and ``report`` return:

.. autoclass:: lemmaformer.evidence.suite.verdicts.Verdict

.. autoclass:: lemmaformer.evidence.suite.formal.Formal
"""


def public_packages(package: ModuleType = lemmaformer) -> list[ModuleType]:
    """List the packages and top-level modules that have an `__all__`, parents first."""
    found = [package] * hasattr(package, "__all__")
    for child in pkgutil.iter_modules(getattr(package, "__path__", []), f"{package.__name__}."):
        if (child.ispkg or package is lemmaformer) and child.name not in _TOOLS:
            found += public_packages(import_module(child.name))
    return found


def api_pages() -> dict[str, str]:
    """Return the pages by their file. A name that two packages export is described once."""
    packages = public_packages()
    homes: dict[int, str] = {}
    pages = {f"docs/api/{p.__name__}.rst": _page(p, homes) for p in packages}
    pages["docs/api/lemmaformer.rst"] += _RESULTS
    rows = [
        f"| [`{p.__name__}`](api/{p.__name__}.rst) | {' '.join(_summary(p).split())} |"
        for p in packages
    ]
    index = [
        "# API reference\n",
        "These are the names that the notebooks use. Only those that the manual shows are sure "
        "to stay the same in later releases.\n",
        "| Package | What it holds |\n|:--|:--|",
        *rows,
        "\n```{toctree}\n:hidden:\n",
        *(f"api/{package.__name__}" for package in packages),
        "```\n",
    ]
    return {**pages, "docs/api.md": "\n".join(index)}


def _summary(package: ModuleType) -> str:
    return (inspect.getdoc(package) or "").split("\n\n")[0]


def _page(package: ModuleType, homes: dict[int, str]) -> str:
    """Write one page. `homes` says where each function and class is described, and grows."""
    title = package.__name__
    blocks, again = [f"{title}\n{'=' * len(title)}", f".. automodule:: {title}"], []
    for name in sorted(package.__all__, key=str.lower):
        item = getattr(package, name)
        if inspect.ismodule(item):
            continue
        if not inspect.isclass(item) and not inspect.isroutine(inspect.unwrap(item)):
            blocks.append(f".. autodata:: {name}")
        elif homes.setdefault(id(item), f"{title}.{name}") != f"{title}.{name}":
            again.append(f":py:obj:`{name} <{homes[id(item)]}>`")
        elif inspect.isclass(item):
            kind = "exception" if issubclass(item, BaseException) else "class"
            blocks.append(f".. auto{kind}:: {name}\n   :members:\n   :special-members: __call__")
            blocks[-1] += "\n   :inherited-members:" * issubclass(item, TransformerBase)
        else:
            blocks.append(f".. autofunction:: {name}")
    if again:
        blocks.insert(2, f"Also here, and described elsewhere: {', '.join(again)}.")
    return "\n\n".join(blocks) + "\n"
