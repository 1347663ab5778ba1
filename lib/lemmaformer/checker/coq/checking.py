"""Writing the theorem's file, and having Coq check it."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from lemmaformer.checker.certify.question import Question
from lemmaformer.checker.coq.proving import derivations
from lemmaformer.checker.coq.statement import TheoremStatement
from lemmaformer.checker.coq.verbatim import NotInCoq
from lemmaformer.checker.coq.weights import weights_text
from lemmaformer.errors import InputError
from lemmaformer.evidence.coq_sources import Development, our_folder
from lemmaformer.evidence.suite.coq import INSTALL, building, installed
from lemmaformer.evidence.suite.formal import proof_fault
from lemmaformer.evidence.suite.running import Progress
from lemmaformer.files import replacing
from lemmaformer.network import Transformer

_MISSING = (
    "--coq needs Coq with its libraries Coquelicot and Interval. Install them with "
    f"`{INSTALL} libcoq-interval`, or with `opam install coq-interval`."
)

_FILE = """\
(** A network is within a bound of its formula, on a whole box. Written by lemmaformer.

    To check it again, build proofs/formal and run
      coqc -Q proofs/formal Lemmaformer FILE.v
    What it says rests on statements/Model.v and statements/Written.v, on [claim] below,
    and on the weights. Nobody needs to read the module [Derivation]. *)

From Coq Require Import QArith Reals List.
From Lemmaformer Require Import Model Written.
From Lemmaformer Require Conclusion.
Import ListNotations.
Open Scope R_scope.

(** * The statement *)

{statement}

(** * The network *)

Open Scope Q_scope.
{weights}
Definition T : transformer := transformer_of weights.

(** * The proof *)

Module Derivation.
{proof}
End Derivation.

Theorem certified : claim T.
Proof. exact Derivation.result. Qed.
"""


class CoqMissing(InputError):
    """Coq, or a library that the theorem needs, is not installed."""


@dataclass(frozen=True)
class CoqTheorem:
    """The `statement` of a theorem about a network, and the `source` of a file that proves it.

    The statement has the conditions in `assumes` as hypotheses.
    """

    statement: str
    assumes: tuple[str, ...]
    source: str


def require_coq(path: Path) -> None:
    """Refuse a file name that Coq would, and a machine without Coq, before any long work."""
    if path.suffix != ".v" or not (path.stem.isidentifier() and path.stem.isascii()):
        raise InputError(
            f"Coq cannot load a file called {path.name!r}. Give a name of letters, digits and _ "
            "that begins with a letter and ends in .v, like Gravity.v."
        )
    if not path.parent.is_dir():
        raise InputError(f"the folder {path.parent} does not exist. Make it, or change the name.")
    if not shutil.which("coqc"):
        raise CoqMissing(_MISSING)


def theorems(question: Question, eps: Fraction) -> Iterator[CoqTheorem]:
    """Files to try, of which a later one assumes more. Nothing here runs Coq."""
    if not (isinstance(question.network, Transformer) and question.network.witness):
        raise NotInCoq("Coq checks only networks that the formula compiler built")
    statement = TheoremStatement(question.targets, eps)
    weights = weights_text(question.network)
    for derivation in derivations(question.network, question.targets, statement):
        text = statement.text(derivation.assumed)
        yield CoqTheorem(
            text,
            tuple(map(statement.condition, derivation.assumed)),
            _FILE.format(statement=text, weights=weights, proof=derivation.text),
        )


def checked_theorem(
    question: Question, eps: Fraction, path: Path, jobs: int, progress: Progress | None
) -> CoqTheorem:
    """Save a file that Coq accepts, with no axiom but the usual ones, or raise `NotInCoq`."""
    if (coq := installed()) is None:
        raise CoqMissing(_MISSING)
    with building(Development(our_folder()), coq, jobs) as build:
        for theorem in theorems(question, eps):
            fault = proof_fault(
                build, [theorem.source], "(certified : claim T)", "the file", progress
            )
            if fault is None:
                with replacing(path) as draft:
                    draft.write_text(theorem.source, encoding="utf-8")
                return theorem
            if not build.ask("From Interval Require Xreal.\n").ok:
                raise CoqMissing(_MISSING)
    assert fault
    if 'Unable to unify "true" with "false"' in fault.text or "true = true" in fault.text:
        raise NotInCoq("the bounds that Coq computes for its parts do not add up to eps")
    raise NotInCoq(fault.text.rstrip("."))
