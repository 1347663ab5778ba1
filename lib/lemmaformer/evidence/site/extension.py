"""The site's extension of Sphinx: a search for "Lemma 20" or "Holder", and plain docstrings."""

import re
import unicodedata
from typing import Any

from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish

from lemmaformer.evidence.site.coq_domain import CoqDomain

_NUMBERED = r"\b(lemma|proposition|theorem|corollary)s?\s*(\d+)"


class Search(SearchEnglish):
    """English without accents, in which a statement's kind and number are one word."""

    js_splitter_code = rf"""
    var splitQuery = (query) => query.normalize("NFD").replace(/\p{{M}}/gu, "")
        .replace(/{_NUMBERED}/gi, "$1$2").match(/[\p{{L}}\p{{N}}_]+/gu) || [];
    """

    def split(self, input: str) -> list[str]:
        """Split a page's text as the script above splits a query."""
        letters = unicodedata.normalize("NFD", input)
        plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
        return super().split(re.sub(_NUMBERED, r"\1 \1\2", plain, flags=re.IGNORECASE))


def as_restructured_text(_app: Sphinx, *arguments: Any) -> None:
    """Rewrite a docstring, whose only markup is `code`, examples and indented formulas."""
    lines: list[str] = arguments[-1]
    paragraphs = re.split(r"\n{2,}", "\n".join(lines))
    lines[:] = "\n\n".join(map(_paragraph, paragraphs)).split("\n")


def _paragraph(text: str) -> str:
    if text.startswith(">>>"):
        return text
    if text.startswith(" "):
        return f"::\n\n{text}"
    pieces = re.split(r"`([^`]+)`", text)
    pieces[::2] = [re.sub(r"([\\*|_`])", r"\\\1", prose) for prose in pieces[::2]]
    pieces[1::2] = [f"\\ ``{code.strip()}``\\ " for code in pieces[1::2]]
    return "".join(pieces)


def setup(app: Sphinx) -> None:
    """Register them with Sphinx."""
    app.add_search_language(Search)
    app.add_domain(CoqDomain)
    app.connect("autodoc-process-docstring", as_restructured_text)
