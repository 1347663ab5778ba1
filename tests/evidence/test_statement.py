import io
import json

import flint
import pytest

from lemmaformer import InputError
from lemmaformer.evidence import ALL, ClaimFailed, Statement, at_most, cited, equal
from lemmaformer.evidence.judgement import judge
from lemmaformer.evidence.records import RECORDS_VARIABLE, Record

PROOF, AT_SIZE = equal(1, 1, sizes=ALL), equal(1, 1, sizes="N = 2")
ENCLOSURE, SAMPLE, FALSE = equal(1, 1), equal(1.0, 1), equal(1, 2)


@pytest.fixture
def record(tmp_path, monkeypatch):
    path = tmp_path / "records"
    monkeypatch.setenv(RECORDS_VARIABLE, str(path))
    return lambda: Record.from_json(json.loads(path.read_text().splitlines()[-1])["record"])


@pytest.fixture
def lemma(record):
    statement = Statement("a/b", title="T", parts={"values": "v", "size": "s"}, depends_on="a/c")
    statement.claim("size", "small", PROOF)
    return statement


def summary(record):
    judgement = judge(record())
    return judgement.verdict, judgement.printed, judgement.evidence


def test_a_part_has_its_best_grade_and_the_statement_its_weakest_parts(lemma, record):
    assert summary(record) == ("failed", "unsettled", "sample")
    assert judge(record()).reason == 'the part "values" has no supporting claim'
    for outcome in (SAMPLE, ENCLOSURE, AT_SIZE, PROOF):
        lemma.claim("values", "text", outcome)
        lemma.claim("values", "text", SAMPLE)
        proved = outcome in (AT_SIZE, PROOF)
        expected = ("holds", "true") if proved else ("tested", "unsettled")
        assert summary(record) == (*expected, outcome.evidence)
    assert record().depends_on == ("a/c",)
    assert judge(record(), ["a cell raised"]).verdict == "failed"
    assert repr(lemma) == "a/b: T\n  values: v\n  size: s"


def test_special_cases_never_regrade_a_citation(lemma, record):
    lemma.claim("values", "classical", cited("a book"))
    lemma.claim("values", "a special case", PROOF)
    assert summary(record) == ("holds", "true", "cited")


def test_steps_count_only_through_a_conclusion_as_weak_as_they_are(lemma, record):
    lemma.claim("values", "sampled", SAMPLE)
    base = lemma.step("values", "base", PROOF, assumes=["a fact"])
    lemma.step("values", "step", AT_SIZE)
    lemma.step("size", "another part", PROOF)
    conclusion = lemma.conclude("values", "so", frame="induction", assumes=["a fact", "more"])
    assert conclusion.assumes == ("induction", "a fact", "more")
    assert (conclusion.sizes, conclusion.prover) == ("N = 2", "2 steps")
    assert "no conclusion" in judge(record()).reason
    assert lemma.conclude("size", "so", frame="cases").prover == "1 step"
    assert summary(record) == ("holds", "true", "proof-at-size")
    assert record().claims[2].evidence == "proof-at-size"
    with pytest.raises(InputError, match="steps"):
        lemma.conclude("values", "again", frame="nothing new")
    with pytest.raises(InputError, match="frame"):
        lemma.conclude("values", "again", frame=" ", using=[base])
    with pytest.raises(InputError, match="supporting"):
        lemma.conclude("values", "so", frame="f", using=[lemma.control("values", "c", FALSE)])
    assert lemma.conclude("values", "so", frame="f", using=[base]).sizes == ALL


@pytest.mark.parametrize(
    ("breaks", "repaired", "expected"),
    [
        ("corner", None, ("holds", "true", "proof")),
        ("wording", None, ("holds", "true", "proof")),
        ("step", None, ("failed", "unsettled", "sample")),
        ("step", "proof", ("proof-repaired", "true", "proof-at-size")),
        ("construction", "statement", ("statement-repaired", "unsettled", "proof-at-size")),
        ("statement", None, ("refuted", "false", "sample")),
        ("statement", "proof", ("failed", "unsettled", "sample")),
        ("statement", "statement", ("statement-repaired", "false", "proof-at-size")),
    ],
)
def test_a_broken_part_is_graded_by_its_repair(lemma, record, breaks, repaired, expected):
    lemma.claim("values", "a case where the printed text is fine", PROOF)
    lemma.counterexample("values", "here it fails", FALSE, breaks=breaks)
    lemma.claim("values", "mended", AT_SIZE, repaired=repaired)
    assert summary(record) == expected


@pytest.mark.parametrize(
    "make",
    [
        lambda s: s.claim("values", "t", FALSE),
        lambda s: s.step("values", "t", at_most(float("nan"), 1)),
        lambda s: s.control("values", "t", PROOF),
        lambda s: s.control("values", "t", at_most(float("nan"), 1)),
        lambda s: s.counterexample("values", "t", PROOF, breaks="wording"),
        lambda s: s.counterexample("values", "t", equal(1.0, 2), breaks="wording"),
    ],
)
def test_a_failed_claim_stays_on_record_even_if_it_is_caught(lemma, record, make):
    lemma.claim("values", "fine", PROOF)
    with pytest.raises(ClaimFailed):
        make(lemma)
    assert judge(record()).reason == "a claim failed: t"
    with pytest.raises(ClaimFailed, match="a/b failed"):
        lemma.verdict("all is well")


def test_a_rounded_counterexample_is_told_why_it_fails(lemma):
    with pytest.raises(ClaimFailed, match="a counterexample must be exact"):
        lemma.counterexample("values", "t", equal(1.0, 2), breaks="wording")


def test_errata_are_confirmed_only_by_counterexamples(lemma, record):
    texts = dict.fromkeys(("place", "printed", "problem", "repair", "effect"), "text")
    shown = lemma.counterexample("values", "at 1", FALSE, breaks="wording")
    lemma.erratum(**texts)
    lemma.erratum(**texts, shown_by=shown)
    assert [(e.confirmed, e.shown_by) for e in record().errata] == [(False, ()), (True, ("at 1",))]
    with pytest.raises(InputError, match="shown_by"):
        lemma.erratum(**texts, shown_by=[lemma.control("values", "c", FALSE)])


def test_misuse_is_named(lemma):
    for call, cause in [
        (lambda: lemma.claim("weights", "t", PROOF), "not among the parts"),
        (lambda: lemma.claim("values", "t", True), "prover's outcome"),
        (lambda: lemma.claim("values", "t", PROOF, repaired="yes"), "repaired"),
        (lambda: lemma.counterexample("values", "t", FALSE, breaks="all"), "breaks"),
        (lambda: Statement("a/b", title="T", parts={}), "at least one part"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()


def test_what_the_reader_sees(lemma, record, capsys):
    capsys.readouterr()
    lemma.counterexample("values", "at 0", FALSE, breaks="step")
    lemma.step("values", "base", AT_SIZE)
    lemma.conclude("values", "so", frame="induction", repaired="proof")
    lemma.control("size", "narrower", FALSE)
    lemma.verdict("One step slips.")
    assert record().reason == "One step slips."
    assert capsys.readouterr().out.splitlines() == [
        "✗ counterexample to the printed step: at 0",
        "    [refuted] exact arithmetic",
        "✓ base",
        "    [step, proof-at-size] exact arithmetic · N = 2",
        "✓ values, repaired proof: so",
        "    [proof-at-size] 1 step · N = 2",
        "    on trust: induction",
        "✗ control: narrower",
        "    [refuted] exact arithmetic",
        "a/b: proof-repaired (proof-at-size)",
        "    values  proof-at-size",
        "    size    solver proof",
        "As printed: true, at the sizes named. One step slips.",
    ]


def test_a_proof_is_the_solvers_only_if_nothing_is_on_trust(lemma, record):
    lemma.claim("values", "sampled", SAMPLE, assumes="a seed")
    assert judge(record()).proof_kind is None
    lemma.claim("values", "decided", PROOF)
    assert judge(record()).proof_kind == "solver"
    lemma.step("values", "1 = 1", PROOF)
    lemma.conclude("values", "so", frame="peeling")
    assert judge(record()).proof_kind == "written"
    assert judge(record()).labels == {"values": "written proof", "size": "solver proof"}


def test_a_verdict_without_a_control_says_so(lemma, record, capsys):
    lemma.claim("values", "decided", PROOF)
    lemma.verdict("Fine.")
    assert "no control" in capsys.readouterr().out and "no control" in judge(record()).reason
    lemma.control("values", "altered", FALSE)
    assert judge(record()).reason == "Fine."


def test_a_failure_says_what_to_try(lemma):
    with pytest.raises(ClaimFailed, match=r"control was not refuted.*give it something false"):
        lemma.control("values", "t", PROOF)
    with pytest.raises(ClaimFailed, match="more bits"):
        lemma.claim("values", "t", at_most(flint.arb(1, 1), 1))


def test_a_console_that_is_not_utf8_still_gets_the_claim(lemma, monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr("sys.stdout", console)
    lemma.claim("values", "ε ≤ 1", PROOF)
    assert b"values: ? ? 1" in console.buffer.getvalue()


def test_true_as_printed_says_that_a_corner_is_excluded(lemma, record):
    lemma.counterexample("values", "at ε = 1", FALSE, breaks="corner")
    lemma.claim("values", "for ε < 1", PROOF)
    assert judge(record()).as_printed == "true, but for a corner"
