"""The errata of a run, by weight, and the words that the page and the document share."""

from collections.abc import Sequence
from dataclasses import dataclass

from docutils.nodes import make_id

from lemmaformer.evidence.records import Claim, Erratum
from lemmaformer.evidence.site import labels
from lemmaformer.evidence.suite.verdicts import Verdict

WEIGHTS = {
    "gap": "Gaps that matter",
    "constant": "Wrong constants",
    "corner": "Corner cases and slips of notation",
    None: "Other findings",
}
LETTER = (
    "Dear authors,",
    "We built your constructions as real weights, and learned a great deal by doing so. On the way "
    "we met the places below, where the printed text and our computation part ways. Each comes "
    "with a repair, and with what it means for the theorems. We hope that they are of use for a "
    "later version.",
    "We worked from text that a machine extracted from your PDFs, not from the PDFs themselves. A "
    "radical or an index may have moved in that extraction, so a finding may be our misreading, "
    "and we would be glad to be corrected. Where you quote a lemma from another work, we judge it "
    "as it is quoted, and say nothing of the original. We call an existence statement false only "
    "if no allowed network meets it; a construction that misses its statement is a gap in the "
    "proof.",
)
CONFIRMED = (
    "A finding is **confirmed** if its notebook checks an exact counterexample, and **only "
    "argued** if it rests on reasoning alone."
)


@dataclass(frozen=True)
class Finding:
    """An erratum with its number in the run, and the statement whose notebook records it.

    The `anchor` does not change when another notebook gains an erratum.
    """

    number: int
    anchor: str
    erratum: Erratum
    verdict: Verdict

    @property
    def status(self) -> str:
        """Whether a counterexample shows it, in a word or two."""
        return "confirmed" if self.erratum.confirmed else "only argued"

    @property
    def paragraphs(self) -> dict[str, str]:
        """The erratum's Markdown, by heading."""
        return {
            "As printed": self.erratum.printed,
            "What goes wrong": self.erratum.problem,
            "The repair": self.erratum.repair,
            "The effect": self.erratum.effect,
        }

    @property
    def counterexamples(self) -> list[Claim]:
        """The claims that show it."""
        refuted = [claim for claim in self.verdict.claims if claim.role == "counterexample"]
        return [claim for claim in refuted if claim.text in self.erratum.shown_by]

    def touches(self, id: str) -> bool:
        """Say whether it belongs under a statement."""
        return id == self.verdict.id or id in self.erratum.also


def findings(verdicts: Sequence[Verdict]) -> list[Finding]:
    """Number the errata: by weight, and within one weight the main results' first."""
    found = [
        (make_id(f"erratum {verdict.id} {index}"), erratum, verdict)
        for verdict in sorted(verdicts, key=labels.rank)
        for index, erratum in enumerate(verdict.errata, start=1)
    ]
    found.sort(key=lambda item: list(WEIGHTS).index(item[1].weight))
    return [Finding(number, *item) for number, item in enumerate(found, start=1)]


def refutation(claim: Claim) -> str:
    """Say in plain text what refuted a counterexample's claim, and at which numbers."""
    numbers = "; ".join(filter(None, (claim.detail, claim.refutation))).removesuffix(".")
    return f"Checked by {claim.prover}{': ' * bool(numbers)}{numbers}"
