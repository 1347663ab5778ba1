"""`errata.tex`: the findings as one document, which an author could take as a draft corrigendum."""

from collections.abc import Iterator
from itertools import groupby

from lemmaformer.evidence.site import labels
from lemmaformer.evidence.site.findings import CONFIRMED, LETTER, WEIGHTS, Finding, refutation
from lemmaformer.evidence.site.pages import Site
from lemmaformer.evidence.site.tex import plain, prose

PREAMBLE = r"""% Compile with pdflatex.
\documentclass[11pt]{article}
\usepackage[T1]{fontenc}
\usepackage[utf8]{inputenc}
\usepackage{amsmath,amssymb}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage[a4paper,margin=27mm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5\baselineskip plus 2pt}
\setlength{\emergencystretch}{4em}
\setcounter{secnumdepth}{0}

\begin{document}
\begin{center}\LARGE Errata and proposed repairs\end{center}"""


def errata_document(site: Site) -> str:
    """Write the document. The findings have the numbers that they have on the page."""
    parts = [PREAMBLE, *map(prose, LETTER * site.own)]
    parts += [prose(labels.main_results(site.verdicts)), prose(CONFIRMED)]
    for work, statements in labels.by_collection(site.verdicts).items():
        found = [f for f in site.findings if labels.collection(f.verdict.id) == work]
        theorems = list(filter(labels.is_theorem, statements))
        if not (found or theorems):
            continue
        parts += [rf"\section{{{plain(work)}}}", prose(labels.SOURCES.get(work, ""))]
        parts += [
            rf"\textbf{{{plain(labels.name(v.id))}}} (as printed: {v.as_printed}). "
            + plain(v.reason)
            for v in theorems
        ]
        for weight, group in groupby(found, key=lambda finding: finding.erratum.weight):
            parts.append(rf"\subsection{{{WEIGHTS[weight]}}}")
            parts += [paragraph for finding in group for paragraph in _finding(finding)]
    if not site.findings:
        parts.append("The notebooks of this run record no finding.")
    return "\n\n".join([*filter(None, parts), r"\end{document}"]) + "\n"


def _finding(finding: Finding) -> Iterator[str]:
    erratum, id = finding.erratum, finding.verdict.id
    yield rf"\subsubsection*{{{finding.number}. {prose(erratum.place)} ({finding.status})}}"
    for heading, words in finding.paragraphs.items():
        yield rf"\emph{{{heading}.}} {prose(words)}"
    notes = [f"Counterexample: {c.text}. {refutation(c)}." for c in finding.counterexamples]
    also = ", ".join(labels.name(other, beside=id) for other in erratum.also)
    notes.append(f"From the notebook {id}." + f" It also touches {also}." * bool(also))
    yield r"{\footnotesize " + "\\newline\n".join(map(plain, notes)) + r"\par}"
