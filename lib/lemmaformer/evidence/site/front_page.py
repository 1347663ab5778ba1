"""The front page: which theorems stand, how surely, what was repaired, and then every verdict."""

from collections import Counter
from collections.abc import Sequence
from html import escape

from lemmaformer.evidence.judgement import COQ_ASSUMING, COQ_PROOF
from lemmaformer.evidence.records import Weight
from lemmaformer.evidence.site import coq_pages, labels, standing
from lemmaformer.evidence.site.labels import badge, literal, text
from lemmaformer.evidence.site.pages import Site, link
from lemmaformer.evidence.site.prose import markdown
from lemmaformer.evidence.suite.verdicts import Verdict

_INTRODUCTION = (
    "Two theory papers prove that Transformers with certain weights exist. Here those weights are "
    "built, and each statement is checked."
)
_COQ_CHECKS = (
    "Coq checks a theorem's statement, with a proof of our own. It does not check the paper's "
    "proof of it."
)
_LIGHTER: dict[Weight | None, str] = {
    "constant": "wrong constant",
    "corner": "corner case",
    None: "other finding",
}


def front_page(site: Site, graph: str, phone_graph: str) -> str:
    """Write the page, with the graph for a wide screen and the one for a narrow."""
    sections = [
        f"# {literal(site.title)}",
        _INTRODUCTION * site.own,
        _signposts(site),
        *_theorems(site),
        *_repairs(site),
        "## Verdicts",
        *_totals(site),
        "*Evidence* is the label of a statement's weakest part. *Rests on* is the weakest label "
        "among the statement and all that its proof uses. The words are [explained "
        'below](#the-words). Save the table as <a href="verdicts.csv" download>CSV</a>, or every '
        'claim as <a href="verdicts.json" download>JSON</a>.',
    ]
    for title, group in labels.by_collection(site.verdicts).items():
        sections += [f"### {literal(title)}", _table(group, site)]
    sections += [
        "## What rests on what",
        "An arrow leads from a statement to one that uses it. A box has the colour of its verdict, "
        "and a band that gives its evidence. Click one to read its notebook, or "
        '<a href="graph.svg" download>save the picture</a>.',
        f'<div class="graph scroll">\n{graph}</div>',
        f'<div class="graph phone">\n{phone_graph}</div>',
        *_words(site),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _signposts(site: Site) -> str:
    places = {
        ("proofs/start_here.html", "Take the tour", "Five minutes, for a newcomer"): site.own,
        ("#what-rests-on-what", "The graph", "Which statement rests on which"): True,
        ("#verdicts", "The verdicts", "Each statement, with its evidence"): True,
        ("errata.html", "The errata", "Where the printed text fails"): bool(site.findings),
        ("docs/trust.html", "What you must trust", "What a proof here rests on"): site.own,
        (f"{site.manual}/index.html", "The manual", "How to use it yourself"): bool(site.manual),
    }
    links = [
        link(target, f'{name}<span class="aside">{about}</span>')
        for (target, name, about), present in places.items()
        if present
    ]
    return f'<nav class="signposts">{"".join(links)}</nav>'


def _theorems(site: Site) -> list[str]:
    theorems = list(filter(labels.is_theorem, site.verdicts))
    failed = [site.statement(v.id) for v in site.verdicts if v.verdict == "failed"]
    sections = [f"{badge('failed')} in this run: {', '.join(failed)}."] * bool(failed)
    if theorems:
        sections += ["## Which theorems stand", labels.main_results(site.verdicts)]
    for work, group in labels.by_collection(theorems).items():
        source = labels.SOURCES.get(work, "") * site.own
        sections.append(f"**{literal(work)}**{', ' * bool(source)}{source}")
        for verdict in group:
            title = link(site.addresses[verdict.id], literal(labels.heading(verdict)))
            first, *rest = standing.summary(verdict)
            sections += ['<div class="standing">', f"{title}<br>{first}", *rest, "</div>"]
    if any(map(_parts_in_coq, theorems)):
        sections.append(_COQ_CHECKS)
    if unchecked := sum(map(standing.is_unchecked, site.verdicts)):
        sections.append(
            f"The Coq proofs of {_count(unchecked, 'statement')} were **{standing.NOT_CHECKED}**, "
            f"so the labels rest on the notebooks alone. {standing.HOW_TO_CHECK}"
        )
    return sections


def _repairs(site: Site) -> list[str]:
    if not site.findings:
        return []
    weights = Counter(finding.erratum.weight for finding in site.findings)
    kinds = [f"{_count(weights['gap'], 'gap')} that matter{'s' * (weights['gap'] == 1)}"]
    kinds += [_count(weights[weight], noun) for weight, noun in _LIGHTER.items() if weights[weight]]
    confirmed = sum(finding.erratum.confirmed for finding in site.findings)
    sections = [
        "## What had to be repaired",
        f"The [errata](errata.md) list {_count(len(site.findings), 'finding')}: "
        f"{', '.join(kinds)}. An exact counterexample confirms {confirmed} of them."
        + " These are the gaps."
        * bool(weights["gap"]),
    ]
    for finding in site.findings[: weights["gap"]]:
        erratum, work = finding.erratum, labels.collection(finding.verdict.id)
        title = link(f"errata.html#{finding.anchor}", markdown(erratum.place))
        *story, _ = (f"**{head}.** {markdown(words)}" for head, words in finding.paragraphs.items())
        sections.append(
            f'{finding.number}. {title} <span class="aside">{literal(work)}; {finding.status}'
            f"</span><br>{' '.join(story)}"
        )
    return sections


def _totals(site: Site) -> list[str]:
    ours = [v for v in site.verdicts if labels.collection(v.id) == labels.EXTENSIONS]
    others = [v for v in site.verdicts if v not in ours]
    groups = {
        _count(len(others), "statement") + " of the papers" * site.own: others,
        _count(len(ours), "extension") + " of our own" * site.own: ours,
    }
    return [
        f"**{name}**: {_tally([v.verdict for v in group])}. "
        f"Evidence: {_tally([v.label for v in group if v.label]) or 'none'}."
        for name, group in groups.items()
        if group
    ]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _tally(words: Sequence[str]) -> str:
    return ", ".join(
        f'<span style="white-space:nowrap">{words.count(word)} {badge(word)}</span>'
        for word in (*labels.VERDICTS, *labels.LABELS)
        if word in words
    )


def _table(verdicts: Sequence[Verdict], site: Site) -> str:
    printed = "As printed" * any(verdict.printed for verdict in verdicts)
    titles = ("Statement", "Verdict", printed, "Evidence", "Rests on")
    head = "".join(f"<th>{title}</th>" for title in titles)
    rows = [
        f'<tr><td><a href="{escape(site.addresses[v.id])}">{text(labels.heading(v))}</a></td>'
        f"<td>{badge(v.verdict)}</td>"
        f"{_printed(v)}"
        f'<td data-label="evidence">{_evidence(v)}</td>'
        f'<td data-label="rests on">{badge(v.rests_on_label)}</td></tr>'
        for v in verdicts
    ]
    table = f'<table class="verdicts"><thead><tr>{head}</tr></thead><tbody>'
    return "\n".join([table, *rows, "</tbody></table>"])


def _printed(verdict: Verdict) -> str:
    if verdict.printed is None:
        return "<td></td>"
    caveat = f' <span class="aside">{verdict.caveat}</span>' * bool(verdict.caveat)
    title = text(verdict.reason)
    return f'<td data-label="as printed" title="{title}">{verdict.printed}{caveat}</td>'


def _parts_in_coq(verdict: Verdict) -> int:
    return sum(word in (COQ_PROOF, COQ_ASSUMING) for word in verdict.labels.values())


def _evidence(verdict: Verdict) -> str:
    if verdict.label is None:
        return "a counterexample" if verdict.verdict == "refuted" else "none"
    in_coq = _parts_in_coq(verdict)
    notes = {
        f"Coq: {standing.NOT_CHECKED}": standing.is_unchecked(verdict),
        f"{in_coq} of {len(verdict.labels)} parts in Coq": 0 < in_coq < len(verdict.labels),
        "no control": not verdict.controlled,
    }
    asides = (f' <span class="aside">{note}</span>' for note, holds in notes.items() if holds)
    noted = (
        f'<div class="note">{text(note)}</div>' for note in dict.fromkeys(verdict.notes.values())
    )
    return badge(verdict.label) + "".join([*asides, *noted])


def _words(site: Site) -> list[str]:
    sections = ["## The words"]
    for title, words in {
        "Verdict": labels.VERDICTS,
        "Evidence, strongest first": labels.LABELS,
    }.items():
        rows = [f"| {badge(word)} | {meaning} |" for word, (_, meaning) in words.items()]
        sections.append("\n".join([f"| {title} | Meaning |", "|:--|:--|", *rows]))
    return [
        *sections,
        "*As printed* is **false** only where a counterexample rules out the statement itself, and "
        "**unsettled** where it was neither established nor ruled out."
        + " [The glossary](docs/glossary.md) has our other words." * site.own
        + f" [The Coq sources]({coq_pages.INDEX}.md) can be read here."
        * bool(coq_pages.shown_files(site)),
    ]
