"""What a referee gets for a lemma that is false, only tested, unchecked, or assumed."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from lemmaformer import InputError, approximate, certify_network
from lemmaformer.cli.verdict_table import print_verdicts
from lemmaformer.evidence import ALL, ClaimFailed, Statement, all_of, at_most, cited, equal
from lemmaformer.evidence.judgement import judge
from lemmaformer.evidence.records import Theorem
from lemmaformer.evidence.suite.catalogue import Notebook
from lemmaformer.evidence.suite.running import Run
from lemmaformer.evidence.suite.verdicts import as_json, verdicts_of

PROOF, SAMPLE, FALSE = equal(1, 1, sizes=ALL), at_most(0.25, 0.5), equal(1, 2)


def lemma(id="a/b", uses=()):
    statement = Statement(id, title="T", parts={"v": "v", "w": "w"}, depends_on=uses)
    statement.claim("w", "w", PROOF)
    statement.control("w", "altered", FALSE)
    return statement


def judged(statement, assumes=None):
    """Judge it. With `assumes`, Coq has checked a theorem for the part v."""
    record = statement._ledger.record()
    if assumes is not None:
        record.theorems.append(Theorem("t_holds", ("v",), assumes, "", {}))
    return judge(record, coq_checked=assumes is not None)


def words(statement, assumes=None):
    found = judged(statement, assumes)
    return found.verdict, found.as_printed, found.label


def test_a_counterexample_with_no_repair_refutes(capsys):
    s = lemma()
    s.counterexample("v", "at 2", FALSE, breaks="statement")
    s.claim("v", "a case that is fine", PROOF)
    s.verdict("It fails at 2.")
    assert capsys.readouterr().out.endswith(
        "a/b: refuted\n    v  refuted\n    w  solver proof\nAs printed: false. It fails at 2.\n"
    )
    assert words(s, assumes=()) == ("refuted", "false", None)
    s.claim("v", "a repair, at one float", SAMPLE, repaired="statement")
    assert words(s) == ("tested", "false", "sample")


def test_one_float_only_tests_until_coq_has_checked_a_proof():
    s = lemma()
    s.claim("v", "x² ≤ x for all real x", SAMPLE)
    assert words(s) == ("tested", "unsettled", "sample")
    assert words(s, assumes=()) == ("holds", "true", "solver proof")


def test_a_part_may_be_left_open_and_not_forgotten(capsys):
    s = lemma()
    s.counterexample("v", "the third line", FALSE, breaks="step")
    with pytest.raises(ClaimFailed, match="no repaired supporting claim"):
        s.verdict("")
    with pytest.raises(InputError, match="say why"):
        s.leave_open("v", " ")
    s.step("v", "as far as I got", PROOF)
    s.leave_open("v", "I see no way round it")
    s.verdict("A gap.")
    assert "a/b: open\n    v  open\n        I see no way round it\n" in capsys.readouterr().out
    assert words(s) == ("open", "unsettled", None)


def test_what_a_coq_theorem_assumes_is_in_its_label():
    s = lemma()
    s.claim("v", "v", SAMPLE)
    found = judged(s, assumes=("the statement itself",))
    assert (found.label, found.notes) == (
        "Coq proof with assumptions",
        {"v": "assuming the statement itself"},
    )
    assert found.as_printed == "true, resting on assumptions"
    s.claim("v", "v", PROOF)
    assert words(s, assumes=("more",)) == ("holds", "true", "solver proof")


def test_true_says_what_it_rests_on_and_an_extension_was_never_printed(capsys):
    for id, expected in [("a/b", "true, resting on prose"), ("extensions/b", "")]:
        s = lemma(id)
        s.step("v", "base", PROOF)
        s.conclude("v", "so", frame="induction")
        s.verdict("Fine.")
        assert words(s) == ("holds", expected, "written proof")
        assert ("As printed" in capsys.readouterr().out) == bool(expected)


def test_a_certificate_is_an_outcome():
    network = approximate("x^2", variables={"x": (0, 1)}, eps="0.01")

    def certificate(target, eps):
        return certify_network(network, target, variables={"x": (0, 1)}, eps=eps)

    s, good = lemma(), certificate("x^2", "0.01")
    s.control("v", "another target", certificate("x", "0.01"))
    assert s.claim("v", "within 0.01", all_of(good, [good])).sizes == "this network"
    assert words(s) == ("holds", "true, at the sizes named", "proof-at-size")
    with pytest.raises(InputError, match="eps"):
        s.claim("v", "within something", replace(good, eps=None))

    in_coq = replace(good.as_outcome(), by_coq=True)
    assert not all_of(in_coq, good).by_coq
    s.claim("v", "within 0.01", in_coq)
    found = judged(s)
    assert (found.labels["v"], found.notes["v"]) == ("Coq proof", "for this network")
    assert found.as_printed == "true, at the sizes named"
    s.claim("v", "for every network", PROOF, assumes="an induction")
    assert judged(s).labels["v"] == "written proof"
    with pytest.raises(ClaimFailed):
        s.claim("v", "too tight", certificate("x^2", "1e-9"))


def test_a_run_says_what_each_statement_rests_on(monkeypatch, capsys):
    false, quoted = lemma("false"), lemma("quoted")
    false.counterexample("v", "at 2", FALSE, breaks="statement")
    quoted.claim("v", "v", cited("a book"))
    users = [lemma(f"after-{id}", [id]) for id in ("false", "quoted")]
    for user in users:
        user.claim("v", "v", PROOF)
    records = [s._ledger.record() for s in (false, quoted, *users)]
    runs = [Run(Notebook(Path("/a"), Path("a"), r.id), None, r, []) for r in records]
    monkeypatch.setattr(
        "lemmaformer.evidence.suite.verdicts._known_ids", lambda _: {"false", "quoted"}
    )

    verdicts = verdicts_of(runs)

    found = json.loads(as_json(verdicts))["statements"]
    assert [s["rests_on_label"] for s in found] == ["refuted", "cited"] * 2
    assert [s["rests_on"] for s in found] == ["refuted", "cited"] * 2
    assert found[0]["claims"][-1]["witness"] == found[0]["claims"][-1]["refutation"] == "not 1 = 2"
    print_verdicts(verdicts, "off")
    printed = capsys.readouterr().out
    assert "after-false uses a statement whose verdict is refuted." in printed
    assert "4 checked: 3 holds, 1 refuted." in printed
