"""The errata page, made from the notebooks' records."""

from itertools import groupby

from lemmaformer.evidence.site import labels
from lemmaformer.evidence.site.findings import CONFIRMED, LETTER, WEIGHTS, Finding, refutation
from lemmaformer.evidence.site.labels import literal
from lemmaformer.evidence.site.pages import Site, link
from lemmaformer.evidence.site.prose import markdown


def errata_page(site: Site) -> str:
    """Write the page: the findings by weight, then an index by statement."""
    sections = [
        "# Errata",
        *LETTER * site.own,
        labels.main_results(site.verdicts),
        "\n".join(
            f"- {site.statement(v.id)}, as printed: **{v.as_printed}**. {literal(v.reason)}"
            for v in filter(labels.is_theorem, site.verdicts)
        ),
        f"{CONFIRMED} All of them are also in one LaTeX document, "
        '<a href="errata.tex" download>errata.tex</a>.',
    ]
    for weight, group in groupby(site.findings, key=lambda finding: finding.erratum.weight):
        sections += [f"## {WEIGHTS[weight]}", *(_finding(finding, site) for finding in group)]
    if not site.findings:
        return "\n\n".join([*sections, "The notebooks of this run record no finding.\n"])
    rows = [
        f"| {site.statement(verdict.id)} | {verdict.as_printed} | {', '.join(numbers)} |"
        for verdict in site.verdicts
        if (numbers := [link(f"#{f.anchor}", str(f.number)) for f in site.touching(verdict.id)])
    ]
    index = "\n".join(["| Statement | As printed | Findings |", "|:--|:--|:--|", *rows])
    return "\n\n".join([*sections, "## By statement", index]) + "\n"


def _finding(finding: Finding, site: Site) -> str:
    verdict, erratum = finding.verdict, finding.erratum
    also = ", ".join(map(site.statement, erratum.also))
    about = (
        f"{literal(labels.collection(verdict.id))}. From the notebook of "
        f"{site.statement(verdict.id, beside=verdict.id)}, {labels.badge(verdict.verdict)}."
    )
    title = f"{finding.number}\\. {markdown(erratum.place)} ({finding.status})"
    lines = [
        f"({finding.anchor})=\n### {title}",
        f'<span class="aside">{about}{f" It also touches {also}." * bool(also)}</span>',
    ]
    for heading, words in finding.paragraphs.items():
        lines.append(f"**{heading}.** {markdown(words)}")
        if heading == "What goes wrong":
            lines += [
                f"> **Counterexample:** {literal(claim.text)}.<br>"
                f'<span class="aside">{literal(refutation(claim))}. '
                f"{link(site.cell(verdict.id, claim), 'See the cell')}.</span>"
                for claim in finding.counterexamples
            ]
            if not erratum.confirmed:
                lines[-1] += f" {link(site.argument(finding), 'Read the argument')}."
    return "\n\n".join(lines)
