"""An erratum's text: Markdown with emphasis, code and formulas. All else stays as it is typed."""

from collections.abc import Iterator

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from lemmaformer.evidence.site.labels import literal

_PARSER = MarkdownIt("zero").enable(["backticks", "emphasis", "escape", "link"])
_PARSER.use(dollarmath_plugin, double_inline=True)


def pieces(words: str) -> Iterator[tuple[str, str]]:
    """Yield the kind and the content of each piece. Of a link, only its words are kept."""
    (line,) = _PARSER.parseInline(" ".join(words.split()))
    for token in line.children or ():
        if not token.type.startswith("link"):
            yield token.type.removesuffix("_double"), token.content


def markdown(words: str) -> str:
    """Return the text as one line for a page."""
    marks = {"em_open": "<em>", "em_close": "</em>"}
    marks |= {"strong_open": "<strong>", "strong_close": "</strong>"}
    forms = {
        "math_inline": lambda formula: f"${formula}$",
        "code_inline": lambda code: f"<code>{literal(code)}</code>",
    }
    return "".join(
        marks.get(kind) or forms.get(kind, literal)(content) for kind, content in pieces(words)
    )
