"""How statements, verdicts and labels are named and coloured. All text is escaped here."""

import re
from collections import defaultdict
from collections.abc import Sequence
from html import escape

from lemmaformer.evidence.judgement import COQ_ASSUMING, COQ_PROOF, TESTS, UNSUPPORTED
from lemmaformer.evidence.suite.verdicts import Verdict

VERDICTS = {
    "holds": ("#c9ecd3", "The printed statement and its construction pass."),
    "proof-repaired": ("#cfe3fa", "The printed statement passes, through a changed step."),
    "statement-repaired": ("#fde3b0", "A changed statement passes."),
    "tested": ("#ece6c4", "A part was only tried at finitely many points."),
    "open": ("#e2e2e8", "Its author could not check a part, and says why."),
    "refuted": ("#f0c8e4", "An exact counterexample rules it out, and there is no repair."),
    "failed": ("#f7bcbc", "A claim or a Coq proof failed, a cell raised, or a part has no claim."),
}
LABELS = {
    COQ_PROOF: (
        "#0b5c3f",
        "In this run, Coq checked a proof, for all sizes unless some are named.",
    ),
    "solver proof": ("#2f2a66", "A prover decided the whole part, and nothing is on trust."),
    COQ_ASSUMING: ("#2b7074", "Coq checked a theorem, and the way from it to the part is assumed."),
    "written proof": ("#28649e", "Checked steps hang on a frame, which is on trust and is listed."),
    "cited": ("#5b6470", "A classical theorem, taken from its source. Special cases are checked."),
    "proof-at-size": ("#6750b5", "Proved for all real inputs, at the sizes that are named."),
    "enclosure": ("#a1459a", "Rigorous, at finitely many points."),
    "sample": ("#9c5a1a", "Seeded numerical evidence."),
}
INK = "#1b1b1f"
EXTENSIONS = "Extensions"
COLLECTIONS = {
    "minimax": "Lai & Sun",
    "lipschitz": "Furuya, Murari & Schönlieb",
    "extensions": EXTENSIONS,
}
SOURCES = {
    COLLECTIONS["minimax"]: "*Standard Transformers Achieve the Minimax Rate in Nonparametric "
    r"Regression with $C^{s,\lambda}$ Targets* (arXiv 2602.20555).",
    COLLECTIONS["lipschitz"]: "Slides on *Approximation Theory for Lipschitz Continuous "
    "Transformers* (the paper is arXiv 2602.15503).",
}
_CAVEATS = {
    "minimax/theorem-3": "In Lai and Sun's Theorem 3 we change a hypothesis: the target is "
    "bounded, in place of the noisy observations.",
    "lipschitz/theorem-3": "The Lipschitz Theorem 3 uses an affine lift of our own and a readout, "
    "whose norms we do not restrict. So its networks are 1-Lipschitz as a whole, and not layer by "
    "layer.",
}


def collection(id: str) -> str:
    """Return the name of the work that a statement is from."""
    folder = id.rpartition("/")[0]
    return COLLECTIONS.get(folder, folder or "Statements")


def by_collection(verdicts: Sequence[Verdict]) -> dict[str, list[Verdict]]:
    """Group statements by their work."""
    groups = defaultdict(list)
    for verdict in verdicts:
        groups[collection(verdict.id)].append(verdict)
    return groups


def name(id: str, beside: str | None = None) -> str:
    """Return `Lemma 15` for `minimax/lemma-15`, and its work if that is not the one of `beside`."""
    short = id.rpartition("/")[2].replace("-", " ").capitalize()
    if beside is None or collection(id) == collection(beside):
        return short
    return f"{short} ({collection(id)})"


def heading(verdict: Verdict) -> str:
    """Return a statement's number and title, or its title alone if it has no number."""
    if not verdict.title:
        return name(verdict.id)
    return f"{name(verdict.id)}: {verdict.title}" if verdict.id[-1].isdigit() else verdict.title


def is_theorem(verdict: Verdict) -> bool:
    """Say whether a statement is one of a work's numbered theorems."""
    return bool(re.fullmatch(r"(?!extensions/)(.*/)?theorem-\d+", verdict.id))


def rank(verdict: Verdict) -> tuple[bool, bool, bool]:
    """Sort by this to put Lai & Sun's main results first, and the other works' after theirs."""
    return not verdict.id.startswith("minimax/"), "lemma-" in verdict.id, not is_theorem(verdict)


def main_results(verdicts: Sequence[Verdict]) -> str:
    """Say how the theorems fared, if there are several, and on what terms they stand."""
    theorems = list(filter(is_theorem, verdicts))
    founded = [v for v in theorems if v.rests_on_label not in (None, *TESTS, *UNSUPPORTED)]
    standing = [v for v in founded if v.printed == "true"]
    if len(theorems) < 2:
        return ""
    repaired = sum(verdict.verdict == "proof-repaired" for verdict in standing)
    changed = sum(verdict.verdict == "statement-repaired" for verdict in founded)
    assuming = sum(verdict.rests_on_label == COQ_ASSUMING for verdict in standing)
    share = "All" if standing == theorems else f"{len(standing)} of the"
    return (
        f"**{share} {len(theorems)} theorems stand as printed**"
        + (f", {repaired} of them through a repaired proof." if repaired else ".")
        + f" Coq's proof of {assuming} needs an assumption, which is listed." * bool(assuming)
        + f" {changed} more stand{'s' * (changed == 1)} with a changed statement." * bool(changed)
        + "".join(f" {_CAVEATS[v.id]}" for v in founded if v.id in _CAVEATS)
    )


def text(words: str) -> str:
    """Return plain text as one line of HTML."""
    return escape(" ".join(words.split()))


def literal(words: str) -> str:
    """Return plain text as Markdown that shows it unchanged."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", re.sub(r"\s+", " ", words))


def badge(word: str | None) -> str:
    """Return a verdict or a label of evidence, coloured."""
    if word is None:
        return "not run"
    colour, meaning = {**VERDICTS, **LABELS}[word]
    style = f"background:{colour};color:{INK if word in VERDICTS else 'white'}"
    return f'<span class="badge" style="{style}" title="{meaning}">{word}</span>'
