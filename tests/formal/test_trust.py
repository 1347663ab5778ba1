"""A theorem counts only if Coq proved the very statement shown, from the standard axioms."""

import json
from dataclasses import replace

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from lemmaformer import InputError
from lemmaformer.evidence import Statement
from lemmaformer.evidence.coq_display import UNLISTED
from lemmaformer.evidence.coq_sources import Development
from lemmaformer.evidence.records import Theorem
from lemmaformer.evidence.suite import coq as coq_module
from lemmaformer.evidence.suite import formal as formal_module
from lemmaformer.evidence.suite.formal import faults_of

WEIGHT = "Definition weight := 2.\n"
STATEMENT = "(** Twice the weight is four. *)\nDefinition double : Prop := weight + weight = 4."
PROOF = "Theorem double_holds : double.\nProof. reflexivity. Qed.\n"
IMPORT = "From Lemmaformer Require Import Weight.\n\n"
NOTEBOOK = """
from lemmaformer.evidence import ALL, Statement, equal
s = Statement("mine/double", title="T", parts={"values": "v", "size": "s"})
s.claim("values", "2 + 2", equal(2 + 2, 4, sizes=ALL))
s.claim("size", "one weight", equal(1, 1, sizes="N = 1"))
s.formal("values", "double_holds")
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A folder of proofs: one notebook, and a development of two files and a broken stranger."""
    monkeypatch.setattr(coq_module, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    formal = tmp_path / "proofs/formal"
    (formal / "library").mkdir(parents=True)
    (formal / "library/Weight.v").write_text(WEIGHT)
    (formal / "double.v").write_text(f"{IMPORT}{STATEMENT}\n\n{PROOF}")
    (formal / "stranger.v").write_text("Lemma other : False. Admitted. (* never closed")
    nbformat.write(new_notebook(cells=[new_code_cell(NOTEBOOK)]), formal.parent / "double.ipynb")
    return formal


def fault(folder, coq):
    theorem = Theorem("double_holds", ("values",), (), str(folder), {"double": STATEMENT})
    found = faults_of({"id": [theorem]}, coq, 1, None)["id"]
    return found and found.text


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def checked(cli, folder, *options):
    run = cli("check", "--proofs", folder.parent, "--json", folder / "out.json", *options)
    return run, json.loads((folder / "out.json").read_text())["statements"][0]


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("double.v", "reflexivity. Qed.", "Admitted.", "Admitted"),
        ("double.v", PROOF, f"Axiom magic : False.\n{PROOF}", "Axiom"),
        ("double.v", "holds : double.", "holds : 1 = 1.", "does not prove the statement"),
        ("double.v", "holds : double.\nProof.", "holds : False -> double. easy.", "Coq rejects"),
        ("double.v", ": double.\nProof. reflexivity.", ": False -> double. easy.", "statement"),
        ("double.v", "= 4.", "= 4 \\/ True.", "not the one that the notebook showed"),
        ("double.v", PROOF, f"(* {PROOF} *)", "no Coq file has the theorem double_holds"),
        ("library/Weight.v", "2", "3", "Coq rejects double.v: line 7"),
        ("library/Weight.v", WEIGHT, "Require Lemmaformer.double.", "cycle"),
        (
            "double.v",
            PROOF,
            "Hypothesis classic : False.\nTheorem double_holds : double. case classic. Qed.",
            "classic, which has no proof",
        ),
        (
            "double.v",
            PROOF,
            "Unset Guard Checking.\nFixpoint loop (n : nat) : False := loop n.\n"
            "Theorem double_holds : double. case (loop 0). Qed.",
            "loop",
        ),
    ],
)
def test_no_change_hides_behind_an_earlier_pass(folder, installed_coq, file, old, new, cause):
    assert fault(folder, installed_coq) is None
    change(folder / file, old, new)
    assert cause in fault(folder, installed_coq)


def test_a_missing_file_is_named(folder, installed_coq):
    assert fault(folder, installed_coq) is None
    (folder / "library/Weight.v").unlink()
    assert "Weight" in fault(folder, installed_coq)


def test_the_standard_axioms_are_allowed(folder, installed_coq):
    proof = "Theorem double_holds : double. apply NNPP. intros []; easy. Qed."
    change(folder / "double.v", PROOF, f"Require Import Classical.\n{proof}")
    assert fault(folder, installed_coq) is None


def test_coqchk_sees_each_needed_file_once_and_has_the_last_word(
    folder, installed_coq, monkeypatch
):
    real, calls = coq_module._run, []

    def spy(where, *command, **options):
        calls.append(command)
        return real(where, *command, **options)

    monkeypatch.setattr(coq_module, "_run", spy)
    assert fault(folder, installed_coq) is None
    (rechecked,) = [" ".join(call) for call in calls if call[0] == "coqchk"]
    assert "Lemmaformer.double" in rechecked and "Lemmaformer.library.Weight" in rechecked
    assert not any("stranger.v" in call for call in calls)
    calls.clear()
    assert fault(folder, installed_coq) is None
    assert {call[0] for call in calls} == {"coqdep"}
    assert {path.suffix for path in folder.rglob("*.*")} == {".v"}

    change(folder / "double.v", PROOF, f"Definition more := 1.\n{PROOF}")
    refusal = coq_module.CoqOutput(False, "ill-typed")
    monkeypatch.setattr(
        coq_module,
        "_run",
        lambda where, *c, **more: refusal if c[0] == "coqchk" else real(where, *c, **more),
    )
    assert fault(folder, installed_coq) == "coqchk rejects double.v: ill-typed"


def test_only_checked_parts_get_the_label_and_a_fault_fails_the_verdict(cli, folder, installed_coq):
    run, found = checked(cli, folder, "--formal", "require")
    assert run.status == 0 and "Coq checked 1 of the statements, 0 of them in every part" in run.out
    expected = {"status": "checked", "theorems": ["double_holds"], "parts": ["values"]}
    assert found["formal"].items() >= expected.items()
    assert found["labels"] == {"values": "Coq proof", "size": "proof-at-size"}

    change(folder / "double.v", "reflexivity. Qed.", "Admitted.")
    run, found = checked(cli, folder)
    assert (run.status, found["verdict"], found["formal"]["status"]) == (1, "failed", "failed")
    assert "Coq proof" not in found["labels"].values()


def test_without_coq_nothing_is_called_checked(cli, folder, monkeypatch):
    run, found = checked(cli, folder, "--formal", "off")
    assert (run.status, found["formal"]["status"]) == (0, "not-run")

    monkeypatch.setenv("PATH", str(folder))
    run, found = checked(cli, folder)
    assert (run.status, found["formal"]["status"]) == (0, "not-run")
    assert found["labels"]["values"] == "solver proof"
    assert "not checked here" in run.out and coq_module.INSTALL in run.out
    run = cli("check", "--proofs", folder.parent, "--formal", "require")
    assert run.status == 2 and coq_module.INSTALL in run.err


def test_a_notebook_shows_the_statement_that_coq_reads(folder, monkeypatch, capsys):
    decoy = "(* Definition double : Prop := (* nested *) True. *)\n\n"
    change(folder / "double.v", IMPORT, IMPORT + decoy)
    monkeypatch.chdir(folder.parent)
    statement = Statement("a/b", title="T", parts={"values": "v"})
    statement.formal("values", "double_holds", shows="weight")
    assert capsys.readouterr().out.endswith(f"\n\n{WEIGHT}\n{STATEMENT}\n\n{UNLISTED}\n\n")
    for parts, name, cause in [
        ("size", "double_holds", "not among the parts"),
        ("values", "double", "NAME_holds"),
        ("values", "triple_holds", "definition triple"),
    ]:
        with pytest.raises(InputError, match=cause):
            statement.formal(parts, name)
    (folder / "again.v").write_text(STATEMENT)
    with pytest.raises(InputError, match=r"again\.v and double\.v"):
        Development(folder).definition("double")


def test_under_an_untested_version_a_rejected_file_is_not_checked_and_has_not_failed(
    cli, folder, installed_coq, monkeypatch
):
    monkeypatch.setattr(formal_module, "installed", lambda: replace(installed_coq, version="9.1"))
    assert fault(folder, formal_module.installed()) is None

    change(folder / "double.v", "reflexivity.", "gone_in_this_version.")
    run, found = checked(cli, folder)
    assert (run.status, found["verdict"], found["formal"]["status"]) == (0, "holds", "not-run")
    assert "Coq proof" not in found["labels"].values()
    for words in ("not checked here", "This is Coq 9.1", "Coq rejects double.v: line 7"):
        assert words in run.out
    run = cli("check", "--proofs", folder.parent, "--formal", "require")
    assert run.status == 2 and "This is Coq 9.1" in run.err

    change(folder / "double.v", "gone_in_this_version. Qed.", "Admitted.")
    assert formal_module.faults_of(
        {"id": [Theorem("double_holds", (), (), str(folder), {})]},
        formal_module.installed(),
        1,
        None,
    ) == {"id": formal_module.CoqFault("double.v has `Admitted`", conclusive=True)}
