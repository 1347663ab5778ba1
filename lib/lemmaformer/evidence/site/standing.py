"""How a statement stands, in the same words on the front page and on its own."""

from lemmaformer.evidence.site.labels import badge, literal
from lemmaformer.evidence.site.pages import Site, link
from lemmaformer.evidence.site.prose import markdown
from lemmaformer.evidence.suite.coq import INSTALL
from lemmaformer.evidence.suite.verdicts import Verdict

NOT_CHECKED = "not checked here"
HOW_TO_CHECK = f"Install Coq with `{INSTALL}`, and run `report` with `--formal require`."


def summary(verdict: Verdict) -> list[str]:
    """Give the verdict, how sure it is, and the reason, which holds any caveat."""
    if verdict.verdict == "failed":
        return [f"{badge('failed')} {literal(verdict.reason)}"]
    rests_on = verdict.rests_on_label
    resting = f" It rests on: {badge(rests_on)}." * (rests_on != (verdict.label or verdict.verdict))
    unchecked = f" Coq: {NOT_CHECKED}." * is_unchecked(verdict)
    groups = verdict.parts_by_label
    evidence = "; ".join(
        badge(word)
        + f" for {literal(', '.join(parts))}" * (len(groups) > 1)
        + f" ({literal(note)})" * bool(note)
        for (word, note), parts in groups.items()
    )
    printed = f"As printed: **{verdict.as_printed}**. " * bool(verdict.printed)
    return [
        f"{badge(verdict.verdict)} Evidence: {evidence}.{resting}{unchecked}",
        printed + literal(verdict.reason),
    ]


def details(verdict: Verdict, site: Site, here: str) -> list[str]:
    """Give the Coq theorems, the errata, and the statements next to this one."""
    lines = _coq(verdict, site, here)
    users = [v.id for v in site.verdicts if verdict.id in v.depends_on]
    lines += [
        f"{words} {', '.join(site.statement(id, here, verdict.id) for id in ids)}."
        for words, ids in (("Uses", verdict.depends_on), ("Used by", users))
        if ids
    ]
    errata = [
        link(f"errata.html#{f.anchor}", f"{f.number}\\. {markdown(f.erratum.place)}", here)
        for f in site.touching(verdict.id)
    ]
    return lines + [f"Errata: {'; '.join(errata)}."] * bool(errata)


def is_unchecked(verdict: Verdict) -> bool:
    """Say whether a statement names Coq theorems, and Coq was not run on them."""
    return verdict.formal is not None and verdict.formal.status == "not-run"


def _coq(verdict: Verdict, site: Site, here: str) -> list[str]:
    formal = verdict.formal
    if formal is None:
        return []
    theorems = ", ".join(site.coq_theorem(verdict.id, name, here) for name in formal.theorems)
    if formal.status == "not-run":
        return [f"In Coq, {NOT_CHECKED}: {theorems}. {literal(formal.reason) or HOW_TO_CHECK}"]
    if formal.status == "failed":
        return [f"Coq did not accept all of {theorems}."]
    assumed = f" That takes on trust: {literal('; '.join(formal.assumes))}." * bool(formal.assumes)
    return [f"Coq checked {theorems}.{assumed}"]
