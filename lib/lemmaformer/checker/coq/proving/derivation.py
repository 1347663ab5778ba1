"""The whole proof: the checker's steps once more, and then the theorem of `Conclusion.v`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from flint import ctx

from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.certify.circuit import Unanalysable
from lemmaformer.checker.certify.compiled.proof import on_built_box, prove
from lemmaformer.checker.coq.proving.expansions import order_of
from lemmaformer.checker.coq.proving.identities import FollowedRewriter
from lemmaformer.checker.coq.proving.lowering import FollowedLowering, renamed
from lemmaformer.checker.coq.proving.parts import PartFacts
from lemmaformer.checker.coq.proving.ranges import FollowedSpans
from lemmaformer.checker.coq.proving.reading import FollowedReader, Ties
from lemmaformer.checker.coq.proving.script import CoqTerm, Fact, Script, record, rule
from lemmaformer.checker.coq.proving.trees import binary, chained, leaf, literal
from lemmaformer.checker.coq.statement import OutputEntry, Proviso, TheoremStatement
from lemmaformer.checker.coq.verbatim import NotInCoq
from lemmaformer.checker.coq.weights import coq_list
from lemmaformer.checker.rewriting.graph import Graph
from lemmaformer.checker.rewriting.lowering import GUARD_BITS
from lemmaformer.checker.rewriting.witness import Witness, read_witness
from lemmaformer.network import Transformer
from lemmaformer.network.boxes import sign_of
from lemmaformer.network.scalars import bits_of

_RANGE_BITS, _SINGULAR_RANGE_BITS = 44, 26
"""Coq computes ranges with so many bits more than eps and the formula's numbers ask for.

Around a removable singularity, each bit costs it more halvings."""

_TEXT = """\
Definition goal := claim T.
Import Conclusion.
Definition named : list positive := {named}%positive.
Definition P := pass_of weights named.
Definition D := wiring_of P.
Strategy -2 [D].
Strategy -1 [P].
{definitions}
{steps}
Definition assumed : list condition := {assumed}.
Definition shown : list condition := {shown}.
Definition claims := {claims}.
Lemma checked : all_checks B weights P {parts} {outputs} {arguments} {eps}
  assumed shown claims = true.
Proof. vm_cast_no_check (eq_refl true). Qed.
Definition result : goal :=
  conclusion B weights named P _ _ _ _ assumed _ _ eq_refl checked."""
_STEP = "Lemma {0}_passed : passed {0} = true. Proof. vm_cast_no_check (eq_refl true). Qed."
"""Coq keeps what it has computed. So these cost nothing, and show how far it has come."""


@dataclass(frozen=True)
class Derivation:
    """Coq's `text` for a proof, called `result`, of the statement with these provisos `assumed`."""

    text: str
    assumed: tuple[Proviso, ...]


def derivations(
    network: Transformer, asked: Sequence[Expression], statement: TheoremStatement
) -> Iterator[Derivation]:
    """A proof, and one that assumes more if Coq's rounding may lose a proviso that barely holds."""
    try:
        if prove(network, asked) > statement.eps:
            raise NotInCoq("the bound that its witness gives is above eps")
        witness = read_witness(network.witness)
        with ctx.workprec(witness.bits + GUARD_BITS):
            facts = _Facts(network, asked, statement, witness)
        yield facts.derivation(facts.shown)
        if facts.barely:
            yield facts.derivation({p: f for p, f in facts.shown.items() if p not in facts.barely})
    except Unanalysable as problem:
        raise NotInCoq(f"its witness is of no use: {problem}") from None
    except RecursionError:
        raise NotInCoq("the formula is too long, or nested too deeply") from None


class _Facts:
    """`shown` has the ranges that prove provisos. Those in `barely` reach the end of theirs."""

    def __init__(
        self,
        network: Transformer,
        asked: Sequence[Expression],
        statement: TheoremStatement,
        witness: Witness,
    ) -> None:
        self.statement = statement
        targets = on_built_box(network, asked)
        order = max(map(order_of, targets))
        bits = _SINGULAR_RANGE_BITS if order else _RANGE_BITS
        bits += max(0, -bits_of(statement.eps)) + max(f.spread for f in targets)
        spans = FollowedSpans(targets[0].domain, witness.effort, bits, order)
        reader, self.rewrite = FollowedReader(spans), FollowedRewriter(spans, witness.strategy)
        terms = {f: reader.read(f) for f in dict.fromkeys(targets)}
        spans.reason = self.rewrite.passed_on
        lowering, n = FollowedLowering(spans, witness.strategy, witness.bits), statement.tokens
        rows = [
            [terms[f] for f in targets[start : start + n]] for start in range(0, len(targets), n)
        ]
        outputs = tuple(lowering.row([self.rewrite(u) for u in row]) for row in rows)
        graph = Graph(spans.domain, tuple(lowering.parts), outputs)
        self.parts = PartFacts(network, lowering, graph, witness.places, statement.eps)
        formulas = dict.fromkeys(entry.formula for entry in statement.entries)
        self.ties = {formula: Ties(formula, reader) for formula in formulas}
        self.outputs = []
        for entry in statement.entries:
            row = [other for other in statement.entries if other.row == entry.row]
            if len({self.rewrite(u) for u in rows[entry.row]}) == 1:
                row, tree = [entry], self._tree(entry)
            else:
                picks = (binary("Mul", leaf("Position", e.token or 0), self._tree(e)) for e in row)
                tree = chained("Add", picks)
            output = renamed(outputs[entry.row], tree, *map(self._rewritten, row))
            self.outputs.append(self.parts.near(output))
        self.shown: dict[Proviso, Fact] = {}
        self.barely: list[Proviso] = []
        for proviso in statement.provisos:
            self._show(proviso)

    def derivation(self, shown: dict[Proviso, Fact]) -> Derivation:
        statement, script = self.statement, Script()
        assumed = tuple(proviso for proviso in statement.provisos if proviso not in shown)
        sides = [
            record("Side", s.feature, _scope(s.token), record("Span", *map(literal, s.span)))
            for s in statement.sides
        ]
        denominators = [
            self.ties[p.formula].trees[p.requirement.step]
            for p in assumed
            if p.formula.is_singular and p.requirement.need == "NonZero"
        ]
        region = script.write(record("Region", statement.tokens, sides, denominators))
        script.lines.append(f"Definition B := {region}.")
        values = {
            "parts": [*self.parts.facts.values()],
            "outputs": self.outputs,
            "arguments": [*shown.values()],
            "eps": literal(statement.eps),
            "assumed": [*map(self._condition, assumed)],
            "shown": [*map(self._condition, shown)],
            "claims": [
                record("Claim", e.row, _scope(e.token), self._tree(e)) for e in statement.entries
            ],
        }
        written = {name: script.write(value) for name, value in values.items()}
        text = _TEXT.format(
            named=coq_list(map(str, self.parts.named)),
            definitions="\n".join(script.lines),
            steps="\n".join(_STEP.format(script.write(f)) for f in self.parts.facts.values()),
            **written,
        )
        return Derivation(text, assumed)

    def _tree(self, entry: OutputEntry) -> CoqTerm:
        return self.ties[entry.formula].trees[entry.formula.last]

    def _rewritten(self, entry: OutputEntry) -> Fact:
        """That the entry's formula equals the term that was lowered."""
        ties, last = self.ties[entry.formula], entry.formula.last
        u = ties.term(last)
        return rule("joined", ties.equal(last), self.rewrite.equal(u, self.rewrite(u)))

    def _show(self, proviso: Proviso) -> None:
        ties, requirement = self.ties[proviso.formula], proviso.requirement
        if (span := ties.range(requirement.step)) is None:
            return
        rooms: dict[str, Fraction | int] = {
            "NonZero": abs(sign_of(span)) or -1,
            "Positive": sign_of(span) or -1,
            "NonNegative": span[0],
            "AtMostOne": min(span[0] + 1, 1 - span[1]),
        }
        room = rooms[requirement.need]
        if room >= 0:
            self.shown[proviso] = rule("transferred", ties.equal(requirement.step), span.fact)
        if room == 0:
            self.barely.append(proviso)

    def _condition(self, proviso: Proviso) -> CoqTerm:
        tree = self.ties[proviso.formula].trees[proviso.requirement.step]
        scopes = _scope(proviso.token), _scope(None if proviso.runs else 0)
        return record("Condition", *scopes, proviso.requirement.need, tree)


def _scope(token: int | None) -> str:
    return "Every" if token is None else f"(Token {token})"
