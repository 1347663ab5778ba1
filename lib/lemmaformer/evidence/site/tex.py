"""Text as LaTeX that shows it, and runs none of it. It needs only amsmath and amssymb."""

import re
import unicodedata
from pathlib import Path

from docutils.utils.math.tex2unichar import mathaccent
from docutils.utils.math.unichar2tex import uni2tex_table

from lemmaformer.evidence.site.prose import pieces

# The commands that a formula may use. Each of them only typesets.
_COMMANDS = frozenset(Path(__file__).with_name("tex_commands.txt").read_text("ascii").split())
_COMMAND = re.compile(r"\\([a-zA-Z]+|.?)")
_SIGNS = {
    **{sign: rf"\{sign}" for sign in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"},
    **{"`": r"\textasciigrave{}", '"': r"\textquotedbl{}"},
}
_SYMBOLS = {**uni2tex_table, **str.maketrans({"∛": r"{}^3\!\surd", "′": "'", "⁄": "/"})}
_ACCENTS = {mark: name for name, mark in mathaccent.items() if name in _COMMANDS}
_ACCENTS |= {"\N{COMBINING MACRON}": "bar", "\N{COMBINING CIRCUMFLEX ACCENT}": "hat"}
_IN_THE_FONT = "ßæÆøØłŁœŒ–—‘’“”«»…§°·½¼¾€£"
_MARKS = {"em_open": r"\emph{", "em_close": "}", "strong_open": r"\textbf{", "strong_close": "}"}


def plain(words: str) -> str:
    r"""Return plain text as LaTeX.

    >>> print(plain("50% of ε₀"))
    50\% of \ensuremath{\varepsilon}\textsubscript{0}
    """
    line = unicodedata.normalize("NFC", re.sub(r"\s+", " ", words))
    text = "".join(map(_letter, re.findall(r".[\u0300-\u036f]?", line)))
    # TeX would join these pairs into one sign.
    return re.sub(r"([-<>,'])(?=\1)", r"\1{}", text)


def prose(words: str) -> str:
    """Return an erratum's Markdown as LaTeX."""
    forms = {"math_inline": formula, "code_inline": code}
    return "".join(
        _MARKS.get(kind) or forms.get(kind, plain)(content) for kind, content in pieces(words)
    )


def code(words: str) -> str:
    """Return plain text in typewriter type."""
    return rf"\texttt{{{plain(words)}}}"


def formula(source: str) -> str:
    """Return a formula to typeset or, if it could do more than typeset, its source as text."""
    if not _only_typesets(source):
        return code(f"${source}$")
    return "$" + re.sub(r"[^ -~]", lambda sign: rf"\text{{{plain(sign[0])}}}", source) + "$"


def _only_typesets(source: str) -> bool:
    known = all(name in _COMMANDS or name in {*"{}|,;:! %#&_"} for name in _COMMAND.findall(source))
    rest = _COMMAND.sub("c", source)
    # To TeX, ^^5c is a backslash.
    stray = re.search(r"\^\^|[%#&$]", rest)
    while (inner := re.sub(r"\{[^{}]*\}", "", rest)) != rest:
        rest = inner
    return known and not stray and not re.search("[{}]", rest) and bool(source.strip())


def _letter(letter: str) -> str:
    if len(letter) == 2:
        base, mark = letter[0], letter[1]
        if mark in _ACCENTS:
            return rf"\ensuremath{{\{_ACCENTS[mark]}{{\text{{{_letter(base)}}}}}}}"
        return _letter(base) + _letter(mark)
    if " " <= letter <= "~" or letter in _IN_THE_FONT:
        return _SIGNS.get(letter, letter)
    if letter < "ſ" and letter != unicodedata.normalize("NFD", letter):
        return letter
    kind = {"<super>": "super", "<sub>": "sub"}.get(unicodedata.decomposition(letter).split(" ")[0])
    if kind:
        return rf"\text{kind}script{{{plain(unicodedata.normalize('NFKC', letter))}}}"
    symbol = _SYMBOLS.get(ord(letter), "").strip()
    if symbol and _only_typesets(symbol):
        return rf"\ensuremath{{{symbol}}}"
    return f"{{[U+{ord(letter):04X}]}}"
