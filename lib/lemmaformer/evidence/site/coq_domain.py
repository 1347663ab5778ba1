"""Coq sources in Sphinx: search finds a file's definitions, and none of its other words."""

from collections.abc import Iterator, Set
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.domains import Domain, ObjType
from sphinx.util.docutils import SphinxDirective

_AFTER_PAGES = 2
"""The priority that lists a definition after the pages that have the word in their title."""


class CoqSource(SphinxDirective):
    """A file as finished HTML, which has an anchor for each name that it `defines`."""

    has_content = True
    option_spec: ClassVar[dict[str, Any]] = {"defines": directives.unchanged}

    def run(self) -> list[nodes.Node]:
        """Note the definitions, and return the HTML."""
        self.env.domaindata["coq"]["pages"][self.env.docname] = self.options["defines"].split()
        html = nodes.raw("", "\n".join(self.content), format="html")
        return [nodes.container("", html, classes=["no-search"])]


class CoqDomain(Domain):
    """The definitions of all Coq pages."""

    name, label = "coq", "Coq"
    object_types: ClassVar[dict[str, ObjType]] = {"definition": ObjType("definition")}
    directives: ClassVar[dict[str, Any]] = {"source": CoqSource}
    initial_data: ClassVar[dict[str, Any]] = {"pages": {}}

    def get_objects(self) -> Iterator[tuple[str, str, str, str, str, int]]:
        """List the definitions for the search index."""
        for page, names in self.data["pages"].items():
            yield from ((name, name, "definition", page, name, _AFTER_PAGES) for name in names)

    def merge_domaindata(self, docnames: Set[str], otherdata: dict[str, Any]) -> None:
        """Take over what another process read."""
        self.data["pages"] |= otherdata["pages"]

    def resolve_any_xref(self, *_: Any) -> list[Any]:
        """Resolve nothing: links to a definition are written as addresses."""
        return []
